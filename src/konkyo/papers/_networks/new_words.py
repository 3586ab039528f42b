"""Doubt about the vectors of words that a network has seldom or never learned from.

Kato's noise is in proportion to each weight, so it is no larger for a strange answer than for a familiar one. Here a
word that stood in n training answers is given a normal spread around its vector, 1 / (1 + n) times a new word's. It is
carried to the logits through the network's gradient: sampled before the max-pooling, it would bias the mark.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from konkyo.explain._attributions import attributions
from konkyo.papers._networks.network import Network
from konkyo.papers._networks.tokens import Tokens
from konkyo.scorers._base import Array

_EPSILON = 1e-20


@dataclass(frozen=True)
class NewWords:
    prior: float
    """The standard deviation of the logits for an answer of nothing but new words."""
    counts: Mapping[str, int]

    @classmethod
    def after(cls, answers: Sequence[Tokens], prior: float) -> NewWords:
        return cls(prior, Counter(word for tokens in answers for word in dict.fromkeys(tokens.words)))

    def widths(self, tokens: Tokens) -> Array:
        """For each word, and then the dummy token."""
        return np.array([*(self.prior / (1 + self.counts.get(word, 0)) for word in tokens.words), 0], np.float32)


def shifts(
    network: Network, vectors: Tensor, mask: Tensor, widths: Tensor, seeds: Sequence[int], shape: Sequence[int]
) -> Tensor:
    """Logits [B, *shape] to add to a network's draws, where `shape` is [draws, classes] and `widths` is [B, T]."""
    draws, classes = shape
    each = torch.arange(classes, device=vectors.device)[:, None].expand(-1, len(vectors))
    slopes = torch.stack([attributions(network.logits, vectors, mask, own, "saliency") for own in each], 1)
    slopes = slopes - slopes.mean(1, keepdim=True)
    spread = (slopes * widths[:, None, :, None]).flatten(2)
    usual = slopes.square().sum((1, 2, 3)) / classes + _EPSILON
    variances, axes = torch.linalg.eigh((spread @ spread.mT / usual[:, None, None]).cpu().double())
    root: Tensor = axes * variances.clamp_min(0).sqrt()[:, None] @ axes.mT
    half = torch.from_numpy(np.array([np.random.default_rng(s).normal(size=(-(-draws // 2), classes)) for s in seeds]))
    # Opposite pairs, so that chance does not move the mean.
    return (torch.cat([half, -half], 1)[:, :draws] @ root).to(vectors)
