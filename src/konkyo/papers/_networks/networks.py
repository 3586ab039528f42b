"""The four networks, at the papers' sizes."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from konkyo.papers._networks.bayesian import BayesianLayer
from konkyo.papers._networks.layers import SelfAttention, aligned, reversed_rows
from konkyo.papers._networks.network import Network, NetworkOutput

DRAWS = 30
_SATO_WIDTH = 300
_KATO_WIDTH = 200
_FILTER_WIDTHS = (3, 4, 5)
_FEATURES = _KATO_WIDTH * len(_FILTER_WIDTHS)
_POSITIONS_AT_ONCE = 256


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
        states = self.forwards(vectors)[0] + reversed_rows(self.backwards(reversed_rows(vectors, mask))[0], mask)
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
        found = [layer(aligned(vectors, mask, w)) for w, layer in zip(_FILTER_WIDTHS, self.filters, strict=True)]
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
        found = [layer(aligned(vectors, mask, w)) for w, layer in zip(_FILTER_WIDTHS, self._filters, strict=True)]
        pooled = torch.cat(found, 1).masked_fill(~mask[:, None], -torch.inf).max(-1).values
        return NetworkOutput(self.output(self.dense(softplus(pooled))), None)

    def draws(self, vectors: Tensor, mask: Tensor, seeds: Sequence[int]) -> Tensor:
        moments = [f.moments(aligned(vectors, mask, w)) for w, f in zip(_FILTER_WIDTHS, self._filters, strict=True)]
        means, deviations = (torch.cat(parts, 1).transpose(1, 2) for parts in zip(*moments, strict=True))
        rows = zip(means, deviations, mask.sum(1).tolist(), seeds, strict=True)
        return torch.stack([self._draw(mean[:length], spread[:length], seed) for mean, spread, length, seed in rows])

    def _draw(self, means: Tensor, deviations: Tensor, seed: int) -> Tensor:
        """One answer's logits [draws, classes]. The noise is made on the CPU, to be the same on every device."""
        generator = torch.Generator().manual_seed(seed)

        def noise(*shape: int) -> Tensor:
            return torch.randn(shape, generator=generator).to(means)

        stretches = zip(means.split(_POSITIONS_AT_ONCE), deviations.split(_POSITIONS_AT_ONCE), strict=True)
        peaks = [torch.addcmul(mean, spread, noise(DRAWS, *mean.shape)).amax(1) for mean, spread in stretches]
        logits, spreads = self.output.moments(self.dense(softplus(torch.stack(peaks).amax(0))))
        return logits + spreads * noise(*logits.shape)

    def divergence(self) -> Tensor:
        return torch.stack([layer.divergence() for layer in (*self._filters, self.output)]).sum()
