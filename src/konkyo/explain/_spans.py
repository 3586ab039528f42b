"""Sato's rule from a feature map to evidence (section 2): the words within a threshold of the weightiest."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from konkyo._core.errors import InputError

Array = NDArray[Any]

_THRESHOLDS = np.arange(1, 1001) / 1000


def shortfalls(weights: Array) -> Array:
    """How far each token is below the weightiest. One of no weight is never evidence."""
    return np.where(weights > 0, weights.max(initial=0) - weights, np.inf)


def flagged(weights: ArrayLike, threshold: float) -> Array:
    """Which words are evidence: those with max(w) - wᵢ < `threshold`, and wᵢ > 0 (Sato et al., section 2).

    >>> flagged([0.5, 0.4, 0.1], threshold=0.2).tolist()
    [True, True, False]
    """
    return shortfalls(np.asarray(weights)) < threshold


def _counts_below(gaps: Array) -> Array:
    return np.searchsorted(np.sort(gaps), _THRESHOLDS)


def best_threshold(maps: Sequence[Array], gold: Sequence[Array]) -> float:
    """The threshold for `flagged`, in steps of 0.001, with the best F1 pooled over all words (Sato et al., section 2).

    `gold` holds a flag a word. A map may be longer than its gold: a dummy token counts in the maximum.

    >>> best_threshold([np.array([0.5, 0.375, 0.125])], [np.array([True, True, False])])
    0.126
    """
    if not len(maps) or len(maps) != len(gold) or any(len(m) < len(g) for m, g in zip(maps, gold, strict=True)):
        raise InputError("maps and gold do not match. Give both one array an answer, with one value a word.")
    gaps = np.concatenate(
        [shortfalls(np.asarray(weights))[: len(flags)] for weights, flags in zip(maps, gold, strict=True)]
    )
    wanted = np.concatenate(gold).astype(bool)
    scores = _counts_below(gaps[wanted]) / np.maximum(_counts_below(gaps) + wanted.sum(), 1)
    return float(_THRESHOLDS[scores.argmax()])


def threshold_for_share(maps: Sequence[Array], share: float) -> float:
    """For want of gold: the threshold that comes nearest to flagging this share of all the words."""
    gaps = np.concatenate([np.zeros(0), *map(shortfalls, maps)])
    return float(_THRESHOLDS[np.abs(_counts_below(gaps) - share * len(gaps)).argmin()])


def of_the_weightiest(weights: Array) -> Array:
    """Each weight as a share of the largest. A long span's words weigh little each, so no one gap suits all answers."""
    return weights / weights.max() if weights.any() else weights
