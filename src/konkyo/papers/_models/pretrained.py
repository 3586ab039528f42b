"""The frozen word vectors that one question's networks share, and where they come from."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from konkyo._core.errors import InputError
from konkyo._core.records import Reason
from konkyo.papers._models.derived import Derivation
from konkyo.papers._models.specs import NetworkSpec
from konkyo.papers._models.vectors import WordVectors, read_vectors, train_vectors
from konkyo.papers._networks.tokens import Tokens, Vocabulary
from konkyo.scorers._base import Array, Settings
from konkyo.scorers._encoders.encoder import Encoder, load_encoder
from konkyo.scorers._encoders.hub import ENCODER


@dataclass(frozen=True)
class Pretrained:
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


def _note(english: str, japanese: str) -> Reason:
    return Reason("word_vectors", f"Word vectors: {english}.", f"単語ベクトル: {japanese}。")


@dataclass(frozen=True)
class Sources:
    """Settles where each network's word vectors come from, and reads each source once."""

    settings: Settings
    _files: dict[str, WordVectors] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        own = self.settings
        flags = {"--vectors": own.vectors, "--corpus": own.corpus, "--learn-embeddings": own.learn_embeddings}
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
        """None where embeddings are to be learned; and a note that says which it is."""
        words = {word for tokens in answers for word in tokens.words}
        if self.takes_file(spec):
            note = _note("word2vec, from your file", "指定したファイルの word2vec")
            return Pretrained.of(self._from_file(language), words, spare_bytes), note
        if self.settings.learn_embeddings or spec.recipe is None:
            return None, _note("learned from the marked answers", "採点済みの答案から学習")
        if self._encoder is None:
            return None, _note(
                "learned from the marked answers, since the encoder cannot be had. It marks better with one: "
                "see `konkyo download`",
                "言語モデルを入手できないため、採点済みの答案から学習。`konkyo download` で入手すると精度が上がります",
            )
        derivation, table = Derivation.fit(self._encoder, sorted(words), spec.recipe)
        note = _note("derived from the encoder", "言語モデルから導出")
        return Pretrained(sorted(words), table.astype(np.float16), derivation), note
