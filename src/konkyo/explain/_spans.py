"""Sato's rule from a feature map to evidence (section 2): the words within a threshold of the weightiest."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_THRESHOLDS = np.arange(1, 1001) / 1000


def shortfalls(weights: Array) -> Array:
    """How far each token is below the weightiest. One of no weight is never evidence."""
    return np.where(weights > 0, weights.max(initial=0) - weights, np.inf)


def flagged(weights: Array, threshold: float) -> Array:
    return shortfalls(weights) < threshold


def _counts_below(gaps: Array) -> Array:
    return np.searchsorted(np.sort(gaps), _THRESHOLDS)


def best_threshold(maps: Sequence[Array], gold: Sequence[Array]) -> float:
    """The threshold with the best pooled F1. A map may be longer than its gold: a dummy token counts in the maximum."""
    gaps = np.concatenate([shortfalls(weights)[: len(flags)] for weights, flags in zip(maps, gold, strict=True)])
    wanted = np.concatenate(gold).astype(bool)
    scores = _counts_below(gaps[wanted]) / np.maximum(_counts_below(gaps) + wanted.sum(), 1)
    return float(_THRESHOLDS[scores.argmax()])


def threshold_for_share(maps: Sequence[Array], share: float) -> float:
    """For want of gold: the threshold that comes nearest to flagging this share of all the words."""
    gaps = np.concatenate([np.zeros(0), *map(shortfalls, maps)])
    return float(_THRESHOLDS[np.abs(_counts_below(gaps) - share * len(gaps)).argmin()])
