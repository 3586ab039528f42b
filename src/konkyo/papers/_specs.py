"""Each model's settings, as its paper gives them and as tuned, and the word vectors that they call for."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from konkyo._core.errors import InputError
from konkyo._core.messages import Text, tr
from konkyo._core.records import Reason
from konkyo._text.words import Dictionary
from konkyo.explain._explanation import GRADIENT_METHODS
from konkyo.papers._networks import BayesianCnn, BiLstmAttention, CnnAttention, LstmAttention
from konkyo.papers._tokens import Tokens, Vocabulary
from konkyo.papers._training import LOSSES, Loss, Schedule, loss_named
from konkyo.papers._word_vectors import DIMENSIONS, Derivation, Recipe, WordVectors, read_vectors, train_vectors
from konkyo.scorers._base import Array, Settings
from konkyo.scorers._encoder import Encoder, load_encoder
from konkyo.scorers._hub import ENCODER


@dataclass(frozen=True, kw_only=True)
class NetworkSpec:
    name: str
    network: type[BiLstmAttention | BayesianCnn | CnnAttention | LstmAttention]
    dictionary: Dictionary
    embedding_width: int
    schedule: Schedule
    picks_epoch: bool
    """Whether it keeps the epoch with the best dev QWK, rather than the last."""
    default_loss: str = "uns"
    reads_word2vec: bool = False
    recipe: Recipe | None = None
    """For word vectors from the encoder. Without one, embeddings are learned."""
    evidence_weight: float = 1
    relative_spans: bool = False
    """Whether the span rule's threshold is a share of the weightiest word's weight."""
    new_word_prior: float = 0

    @property
    def methods(self) -> tuple[str, ...]:
        return (*(["attention"] * self.network.attends), *GRADIENT_METHODS, "random")

    def can_learn(self, loss: Loss) -> bool:
        return self.network.attends or not loss.attention

    def loss(self, name: str) -> Loss:
        if not self.can_learn(loss := loss_named(name)):
            possible = ", ".join(other for other in LOSSES if self.can_learn(LOSSES[other]))
            raise InputError(f"The model {self.name} has no attention for the loss {name} to teach. Use: {possible}.")
        return loss

    def with_epochs(self, epochs: int | None) -> NetworkSpec:
        if epochs is not None and epochs < 1:
            raise InputError(f"--epochs is {epochs}, but must be 1 or more.")
        return replace(self, schedule=replace(self.schedule, epochs=epochs or self.schedule.epochs))


def _kato(name: str, network: type[BayesianCnn | CnnAttention | LstmAttention], kl_weight: float = 0.0) -> NetworkSpec:
    schedule = Schedule(optimiser="adam", epochs=100, batch_size=16, kl_weight=kl_weight)
    return NetworkSpec(
        name=name, network=network, dictionary="juman", embedding_width=200, schedule=schedule, picks_epoch=False
    )


_SATO = NetworkSpec(
    name="bilstm-attention",
    network=BiLstmAttention,
    dictionary="unidic",
    embedding_width=DIMENSIONS,
    schedule=Schedule(optimiser="rmsprop", epochs=50, batch_size=32),
    picks_epoch=True,
    default_loss="attn",
    reads_word2vec=True,
    recipe=Recipe(width=200, depths=4, whitening=0, size=2),
)
# With a much larger KL weight, every log α rises by one of Adam's steps at a time, whatever the data.
_KATO = (
    _kato("bayesian-cnn", BayesianCnn, kl_weight=1e-5),
    _kato("cnn-attention", CnnAttention),
    _kato("lstm-attention", LstmAttention),
)
_PUBLISHED = {spec.name: spec for spec in (_SATO, *_KATO)}

BILSTM_ATTENTION = replace(_SATO, evidence_weight=5, relative_spans=True).with_epochs(30)
_FOR_KATO = Recipe(width=100, depths=2, whitening=0.5, size=1)
_BAYESIAN, CNN_ATTENTION, LSTM_ATTENTION = (
    replace(spec, recipe=_FOR_KATO, relative_spans=True).with_epochs(15) for spec in _KATO
)
# At the weights' own rate, log α moves by a few tenths in the whole of training, and so stays where it started.
BAYESIAN_CNN = replace(
    _BAYESIAN,
    schedule=replace(_BAYESIAN.schedule, kl_weight=1e-4, first_log_alpha=-1, log_alpha_rate=0.03),
    new_word_prior=6,
)
SPECS = {spec.name: spec for spec in (BILSTM_ATTENTION, BAYESIAN_CNN, CNN_ATTENTION, LSTM_ATTENTION)}


def spec_for(name: str, settings: Settings) -> NetworkSpec:
    return (_PUBLISHED if settings.as_published else SPECS)[name].with_epochs(settings.epochs)


@dataclass(frozen=True)
class Pretrained:
    """The frozen word vectors that one question's networks share."""

    words: Sequence[str]
    halves: Array
    """The vectors in half precision, as they are stored."""
    derivation: Derivation | None = None
    """Gives a vector to any other word."""

    @classmethod
    def of(cls, vectors: WordVectors, needed: Collection[str], spare_bytes: int = 0) -> Pretrained:
        """The vectors of the needed words, and of as many of the commonest as fit in `spare_bytes`."""
        if not any(word in needed for word in vectors.words):
            raise InputError(
                "No word of the answers has a word vector. Give --vectors or --corpus a file in the answers' language."
            )
        kept = vectors.cut_to(needed, spare_bytes // (2 * vectors.table.shape[1]))
        largest = np.finfo(np.float16).max
        return cls(kept.words, kept.table.clip(-largest, largest).astype(np.float16))

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words)

    @cached_property
    def table(self) -> Tensor:
        return torch.from_numpy(self.halves.astype(np.float32))

    def _derived(self, answers: Sequence[Tokens]) -> dict[str, Array]:
        new = sorted({word for tokens in answers for word in tokens.words if word not in self.vocabulary})
        return dict(zip(new, self.derivation.vectors(new), strict=True)) if new and self.derivation else {}

    def completed(self, answers: Sequence[Tokens]) -> list[Tokens]:
        """The answers, with vectors for their words that the table lacks."""
        derived = self._derived(answers)
        return [replace(tokens, new_vectors=derived) for tokens in answers]

    def portable(self, answers: Sequence[Tokens]) -> Pretrained:
        """With the words of `answers` in the table, and no further need of the encoder."""
        derived = self._derived(answers)
        return Pretrained([*self.words, *derived], np.vstack([self.halves, *derived.values()]).astype(np.float16))


def _note(source: Text) -> Reason:
    return Reason("word_vectors", tr("Word vectors: {source}.", source=source))


@dataclass(frozen=True)
class Sources:
    """Settles where each network's word vectors come from, and reads each source once."""

    settings: Settings
    _files: dict[str, WordVectors] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        chosen = self.settings
        flags = {"--vectors": chosen.vectors, "--corpus": chosen.corpus, "--learn-embeddings": chosen.learn_embeddings}
        if len(given := [flag for flag, value in flags.items() if value]) > 1:
            raise InputError(f"{given[0]} and {given[1]} are two sources of the same word vectors. Give only one.")

    def _from_file(self, language: str) -> WordVectors:
        if language not in self._files:
            vectors, corpus = self.settings.vectors, self.settings.corpus
            self._files[language] = (
                train_vectors(Path(corpus), language, self.settings.seed)
                if corpus is not None
                else read_vectors(Path(vectors or ""))
            )
        return self._files[language]

    @cached_property
    def _encoder(self) -> Encoder | None:
        try:
            return load_encoder(self.settings.encoder or ENCODER.repository, self.settings.device)
        except InputError:
            if self.settings.encoder is not None:
                raise
            return None

    def takes_file(self, spec: NetworkSpec) -> bool:
        return spec.reads_word2vec and (self.settings.vectors is not None or self.settings.corpus is not None)

    def vectors(
        self, spec: NetworkSpec, answers: Sequence[Tokens], language: str, spare_bytes: int = 0
    ) -> tuple[Pretrained | None, Reason]:
        """A network's word vectors, or None where it is to learn them; and a note that says which it is."""
        words = {word for tokens in answers for word in tokens.words}
        if self.takes_file(spec):
            note = _note(tr("word2vec, from your file"))
            return Pretrained.of(self._from_file(language), words, spare_bytes), note
        if self.settings.learn_embeddings or spec.recipe is None:
            return None, _note(tr("learned from the marked answers"))
        if self._encoder is None:
            return None, _note(
                tr(
                    "learned from the marked answers, since the encoder cannot be had. It marks better with one: see "
                    "`konkyo download`"
                )
            )
        derivation, table = Derivation.fit(self._encoder, sorted(words), spec.recipe)
        note = _note(tr("derived from the encoder"))
        return Pretrained(sorted(words), table.astype(np.float16), derivation), note
