"""Each model as its paper gives it, and as it does best on development data."""

from __future__ import annotations

from dataclasses import dataclass, replace

from konkyo._core.errors import InputError
from konkyo._text.words import Dictionary
from konkyo.explain._methods import GRADIENT_METHODS
from konkyo.papers._models.derived import Recipe
from konkyo.papers._models.vectors import DIMENSIONS
from konkyo.papers._networks.networks import BayesianCnn, BiLstmAttention, CnnAttention, LstmAttention
from konkyo.papers._training.loop import Schedule
from konkyo.papers._training.losses import LOSSES, Loss, loss_named
from konkyo.scorers._base import Settings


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
