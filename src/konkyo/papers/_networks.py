"""The papers' networks, each cut at its token vectors, with their layers and Kato's variance."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.functional import softplus

from konkyo._core.errors import InputError
from konkyo.explain._attributions import attributions
from konkyo.papers._tokens import DUMMY, SPECIAL_TOKENS, UNKNOWN, Tokens
from konkyo.scorers._base import Array

_EMBEDDING_SPREAD = 0.5

FIRST_LOG_ALPHA = -5.0
_EPSILON = 1e-12

_DRAWS = 30
_SATO_WIDTH = 300
_KATO_WIDTH = 200
_FILTER_WIDTHS = (3, 4, 5)
_FEATURES = _KATO_WIDTH * len(_FILTER_WIDTHS)
_POSITIONS_AT_ONCE = 256

_LEAST_SPREAD = 1e-20


class LearnedEmbedding(nn.Embedding):
    """Word vectors that are learned. A word never seen in training is a zero vector, like a masked one."""

    def __init__(self, words: int, width: int) -> None:
        super().__init__(words + SPECIAL_TOKENS, width, padding_idx=UNKNOWN)
        with torch.no_grad():
            self.weight.mul_(_EMBEDDING_SPREAD)


class FrozenEmbedding(nn.Module):
    """Pretrained vectors, which many networks share and none stores. Only the dummy token's is learned."""

    table: Tensor

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        self.register_buffer("table", table, persistent=False)
        self.dummy = nn.Parameter(torch.randn(table.shape[1]) * _EMBEDDING_SPREAD)

    def forward(self, ids: Tensor) -> Tensor:
        words = self.table[(ids - SPECIAL_TOKENS).clamp_min(0)] * (ids >= SPECIAL_TOKENS)[..., None]
        return words + self.dummy * (ids == DUMMY)[..., None]


class SelfAttention(nn.Module):
    """Sato's appendix A.1: a = softmax(w tanh(W h)), with padding left out."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.rate = nn.Sequential(nn.Linear(inputs, width, bias=False), nn.Tanh(), nn.Linear(width, 1, bias=False))

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The weighted mean of the states [B, H], and the weights [B, T]."""
        weights = self.rate(states).squeeze(-1).masked_fill(~mask, -torch.inf).softmax(-1)
        return (weights[..., None] * states).sum(1), weights


def _reversed_rows(sequences: Tensor, mask: Tensor) -> Tensor:
    """Each row back to front, with its padding still on the right. It is its own inverse."""
    positions = torch.arange(mask.shape[1], device=mask.device)
    mirrored = torch.where(mask, mask.sum(1, keepdim=True) - 1 - positions, positions)
    return sequences.gather(1, mirrored[..., None].expand_as(sequences))


def _aligned(vectors: Tensor, mask: Tensor, width: int) -> Tensor:
    """[B, D, T + width - 1], with zeros around each answer, so that a convolution has one output a token."""
    return functional.pad((vectors * mask[..., None]).transpose(1, 2), ((width - 1) // 2, width // 2))


class BayesianLayer(nn.Module):
    """Kato's equation 1: a convolution or linear layer whose weights are N(μ, αμ²), each with an α of its own."""

    def __init__(self, mean: nn.Conv1d | nn.Linear) -> None:
        super().__init__()
        self.mean = mean
        self.log_alpha = nn.Parameter(torch.full_like(mean.weight, FIRST_LOG_ALPHA))

    def moments(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Each activation's mean, A * μ, and standard deviation, sqrt(A² * αμ²)."""
        apply = functional.conv1d if isinstance(self.mean, nn.Conv1d) else functional.linear
        variance = apply(inputs.square(), self.log_alpha.exp() * self.mean.weight.square())
        return self.mean(inputs), (variance + _EPSILON).sqrt()

    def forward(self, inputs: Tensor) -> Tensor:
        """A sample in training; in eval mode, the mean."""
        if not self.training:
            means: Tensor = self.mean(inputs)
            return means
        means, deviations = self.moments(inputs)
        return means + deviations * torch.randn_like(means)

    def divergence(self) -> Tensor:
        """½ Σ log(1 + 1/α)."""
        return functional.softplus(-self.log_alpha).sum() / 2


class NetworkOutput(NamedTuple):
    """What `Network.read` gives.

    >>> import torch
    >>> logits, attention = NetworkOutput(torch.zeros(1, 3), None)
    """

    logits: Tensor
    """[B, classes]."""
    attention: Tensor | None
    """[B, T], where the network has any."""


class Network(nn.Module, ABC):
    """A classifier cut at its token vectors: `embed` gives them, and `read` does the rest (Sato et al., section 3.3).

    `logits` is what `konkyo.explain.feature_map` takes. Padding is on the right, and changes nothing. In eval mode
    `read` is deterministic.

    >>> import torch
    >>> class Bag(Network):
    ...     def read(self, vectors, mask):
    ...         return NetworkOutput((vectors * mask[..., None]).sum(1), None)
    >>> network, ids = Bag(nn.Embedding(9, 2)), torch.tensor([[3, 5, 0]])
    >>> network.logits(network.embed(ids), ids > 0).shape
    torch.Size([1, 2])
    """

    attends: ClassVar[bool] = True
    recurrent: ClassVar[bool] = False

    def __init__(self, embedding: nn.Module) -> None:
        super().__init__()
        self.embedding = embedding

    def embed(self, ids: Tensor) -> Tensor:
        vectors: Tensor = self.embedding(ids)
        return vectors

    @abstractmethod
    def read(self, vectors: Tensor, mask: Tensor) -> NetworkOutput:
        """From vectors [B, T, D] and a boolean mask [B, T]."""

    def logits(self, vectors: Tensor, mask: Tensor) -> Tensor:
        return self.read(vectors, mask).logits

    def draws(self, vectors: Tensor, mask: Tensor, seeds: Sequence[int]) -> Tensor:
        """Logits [B, draws, classes], whose softmaxes average to the prediction. Each row has its own seed."""
        return self.logits(vectors, mask)[:, None]

    def divergence(self) -> Tensor | float:
        """The KL divergence of the weights' posterior from their prior."""
        return 0.0


class BiLstmAttention(Network):
    """Sato et al., section 3.2 and table 7: the sum of two LSTMs' states, pooled by self-attention.

    They are two one-way LSTMs, as packed sequences are far slower on a CPU.

    >>> network, ids = BiLstmAttention(nn.Embedding(9, 4), inputs=4, classes=3).eval(), torch.tensor([[3, 5]])
    >>> network.read(network.embed(ids), mask=ids > 0).logits.shape
    torch.Size([1, 3])
    """

    recurrent = True

    def __init__(self, embedding: nn.Module, inputs: int, classes: int) -> None:
        super().__init__(embedding)
        self.forwards = nn.LSTM(inputs, _SATO_WIDTH, batch_first=True)
        self.backwards = nn.LSTM(inputs, _SATO_WIDTH, batch_first=True)
        self.attention = SelfAttention(_SATO_WIDTH, _SATO_WIDTH)
        self.output = nn.Linear(_SATO_WIDTH, classes)

    def read(self, vectors: Tensor, mask: Tensor) -> NetworkOutput:
        states = self.forwards(vectors)[0] + _reversed_rows(self.backwards(_reversed_rows(vectors, mask))[0], mask)
        pooled, weights = self.attention(states, mask)
        return NetworkOutput(self.output(pooled), weights)


class LstmAttention(Network):
    """Kato, section 3.2: a one-way LSTM, pooled by self-attention.

    >>> network, ids = LstmAttention(nn.Embedding(9, 4), inputs=4, classes=3).eval(), torch.tensor([[3, 5]])
    >>> network.read(network.embed(ids), mask=ids > 0).attention.shape
    torch.Size([1, 2])
    """

    recurrent = True

    def __init__(self, embedding: nn.Module, inputs: int, classes: int) -> None:
        super().__init__(embedding)
        self.lstm = nn.LSTM(inputs, _KATO_WIDTH, batch_first=True)
        self.attention = SelfAttention(_KATO_WIDTH, _KATO_WIDTH)
        self.output = nn.Linear(_KATO_WIDTH, classes)

    def read(self, vectors: Tensor, mask: Tensor) -> NetworkOutput:
        pooled, weights = self.attention(self.lstm(vectors)[0], mask)
        return NetworkOutput(self.output(pooled), weights)


class CnnAttention(Network):
    """Kato, section 3.2: convolutions of widths 3, 4 and 5, pooled by self-attention.

    >>> network, ids = CnnAttention(nn.Embedding(9, 4), inputs=4, classes=3).eval(), torch.tensor([[3, 5]])
    >>> network.read(network.embed(ids), mask=ids > 0).attention.shape
    torch.Size([1, 2])
    """

    def __init__(self, embedding: nn.Module, inputs: int, classes: int) -> None:
        super().__init__(embedding)
        self.filters = nn.ModuleList(nn.Conv1d(inputs, _KATO_WIDTH, width) for width in _FILTER_WIDTHS)
        self.attention = SelfAttention(_FEATURES, _KATO_WIDTH)
        self.output = nn.Sequential(
            nn.Linear(_FEATURES, _KATO_WIDTH), nn.ReLU(), nn.Dropout(0.5), nn.Linear(_KATO_WIDTH, classes)
        )

    def read(self, vectors: Tensor, mask: Tensor) -> NetworkOutput:
        found = [layer(_aligned(vectors, mask, w)) for w, layer in zip(_FILTER_WIDTHS, self.filters, strict=True)]
        pooled, weights = self.attention(torch.cat(found, 1).relu().transpose(1, 2), mask)
        return NetworkOutput(self.output(pooled), weights)


class BayesianCnn(Network):
    """Kato, sections 2.1 and 3.2: a CNN whose weights are distributed as N(μ, αμ²). Add `divergence()` to its loss.

    Softplus only rises, so pooling before it gives the same for less work.

    >>> network, ids = BayesianCnn(nn.Embedding(9, 4), inputs=4, classes=3).eval(), torch.tensor([[3, 5]])
    >>> network.draws(network.embed(ids), ids > 0, seeds=[0]).shape
    torch.Size([1, 30, 3])
    """

    attends = False

    def __init__(self, embedding: nn.Module, inputs: int, classes: int) -> None:
        super().__init__(embedding)
        self._filters = [BayesianLayer(nn.Conv1d(inputs, _KATO_WIDTH, width)) for width in _FILTER_WIDTHS]
        self.filters = nn.ModuleList(self._filters)
        self.dense = nn.Linear(_FEATURES, _KATO_WIDTH)
        self.output = BayesianLayer(nn.Linear(_KATO_WIDTH, classes))

    def read(self, vectors: Tensor, mask: Tensor) -> NetworkOutput:
        found = [layer(_aligned(vectors, mask, w)) for w, layer in zip(_FILTER_WIDTHS, self._filters, strict=True)]
        pooled = torch.cat(found, 1).masked_fill(~mask[:, None], -torch.inf).max(-1).values
        return NetworkOutput(self.output(self.dense(softplus(pooled))), None)

    def draws(self, vectors: Tensor, mask: Tensor, seeds: Sequence[int]) -> Tensor:
        moments = [f.moments(_aligned(vectors, mask, w)) for w, f in zip(_FILTER_WIDTHS, self._filters, strict=True)]
        means, deviations = (torch.cat(parts, 1).transpose(1, 2) for parts in zip(*moments, strict=True))
        rows = zip(means, deviations, mask.sum(1).tolist(), seeds, strict=True)
        return torch.stack([self._draw(mean[:length], spread[:length], seed) for mean, spread, length, seed in rows])

    def _draw(self, means: Tensor, deviations: Tensor, seed: int) -> Tensor:
        """One answer's logits [draws, classes]. The noise is made on the CPU, to be the same on every device."""
        generator = torch.Generator().manual_seed(seed)

        def noise(*shape: int) -> Tensor:
            return torch.randn(shape, generator=generator).to(means)

        stretches = zip(means.split(_POSITIONS_AT_ONCE), deviations.split(_POSITIONS_AT_ONCE), strict=True)
        peaks = [torch.addcmul(mean, spread, noise(_DRAWS, *mean.shape)).amax(1) for mean, spread in stretches]
        logits, spreads = self.output.moments(self.dense(softplus(torch.stack(peaks).amax(0))))
        return logits + spreads * noise(*logits.shape)

    def divergence(self) -> Tensor:
        return torch.stack([layer.divergence() for layer in (*self._filters, self.output)]).sum()


class MonteCarloDropout(Network):
    """A trained network whose draws keep its dropout on, under torch's seed (Gal and Ghahramani, 2016)."""

    def __init__(self, trained: Network) -> None:
        super().__init__(trained.embedding)
        self.trained = trained

    def read(self, vectors: Tensor, mask: Tensor) -> NetworkOutput:
        return self.trained.read(vectors, mask)

    def draws(self, vectors: Tensor, mask: Tensor, seeds: Sequence[int]) -> Tensor:
        self.trained.train()
        try:
            return torch.stack([self.logits(vectors, mask) for _ in range(_DRAWS)], 1)
        finally:
            self.trained.eval()


@dataclass(frozen=True)
class NewWords:
    """Doubt about the vectors of words that a network has seldom or never learned from.

    Kato's noise is in proportion to each weight, so it is no larger for a strange answer than for a familiar one. Here
    a word that stood in n training answers is given a normal spread around its vector, 1 / (1 + n) times a new word's.
    It is carried to the logits through the network's gradient: sampled before the max-pooling, it would bias the mark.
    """

    prior: float
    """The standard deviation of the logits for an answer of nothing but new words."""
    counts: Mapping[str, int]

    @classmethod
    def after(cls, answers: Sequence[Tokens], prior: float) -> NewWords:
        return cls(prior, Counter(word for tokens in answers for word in dict.fromkeys(tokens.words)))

    def widths(self, tokens: Tokens) -> Array:
        """The spread of each word, and then of the dummy token."""
        return np.array([*(self.prior / (1 + self.counts.get(word, 0)) for word in tokens.words), 0], np.float32)


def shifts(
    network: Network, vectors: Tensor, mask: Tensor, widths: Tensor, seeds: Sequence[int], shape: Sequence[int]
) -> Tensor:
    """Logits [B, *shape] to add to a network's draws, where `shape` is [draws, classes] and `widths` is [B, T]."""
    draws, classes = shape
    each = torch.arange(classes, device=vectors.device)[:, None].expand(-1, len(vectors))
    slopes = torch.stack([attributions(network.logits, vectors, mask, targets, "saliency") for targets in each], 1)
    slopes = slopes - slopes.mean(1, keepdim=True)
    spread = (slopes * widths[:, None, :, None]).flatten(2)
    usual = slopes.square().sum((1, 2, 3)) / classes + _LEAST_SPREAD
    variances, axes = torch.linalg.eigh((spread @ spread.mT / usual[:, None, None]).cpu().double())
    root: Tensor = axes * variances.clamp_min(0).sqrt()[:, None] @ axes.mT
    half = torch.from_numpy(np.array([np.random.default_rng(s).normal(size=(-(-draws // 2), classes)) for s in seeds]))
    # Opposite pairs, so that chance does not move the mean.
    return (torch.cat([half, -half], 1)[:, :draws] @ root).to(vectors)


def variance_parts(probabilities: ArrayLike, levels: ArrayLike) -> tuple[Array, Array]:
    """The epistemic and the aleatoric variance of each answer's score, in squared points.

    By the law of total variance over draws w of the weights, Var[y] = Var_w(E[y | w]) + E_w(Var[y | w]): the first term
    is epistemic, and the second aleatoric. `probabilities` is [answers, draws, levels].

    >>> sure_but_divided, agreed_but_unsure = [[1, 0], [0, 1]], [[0.5, 0.5], [0.5, 0.5]]
    >>> [part.tolist() for part in variance_parts([sure_but_divided, agreed_but_unsure], [0, 2])]
    [[1.0, 0.0], [0.0, 1.0]]
    """
    chances, scores = np.asarray(probabilities, float), np.asarray(levels, float)
    if chances.ndim != 3 or chances.shape[2:] != scores.shape:
        raise InputError(f"probabilities has shape {chances.shape}. Give [answers, draws, {scores.size}].")
    mean_of_draw = chances @ scores
    variance_of_draw = (chances * (scores - mean_of_draw[..., None]) ** 2).sum(axis=2)
    return mean_of_draw.var(axis=1), variance_of_draw.mean(axis=1)
