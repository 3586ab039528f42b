"""Does a feature map point at the words that the model relies on? Mask them, and watch the prediction.

The predicted label is the likeliest level. Words of equal weight are taken in reading order.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
PredictMany = Callable[[Sequence[int], Sequence[Array]], Array]
"""From answers' indices, and a keep-mask for each, to probabilities [trials, levels]."""

PERCENTAGES = (1, 5, 10, 20, 50)


class Probed(Protocol):
    """A feature map, and the function from keep-masks [trials, words] to probabilities that it claims to explain."""

    @property
    def weights(self) -> Array: ...

    @property
    def predict(self) -> Callable[[Array], Array]: ...


def _ranks(weights: Array) -> Array:
    """0 for the weightiest word."""
    return np.argsort(np.argsort(-np.asarray(weights), kind="stable"))


def _alone(probe: Probed) -> PredictMany:
    return lambda _, keeps: probe.predict(np.array(keeps))


def removal_ratios(maps: Sequence[Array], predict: PredictMany, trials_at_once: int = 32) -> Array:
    """For each answer, the share of its words masked, weightiest first, when the label changes; 1 if it never does.

    All undecided answers advance together, so batches are full and few trials are spent past a change.
    """
    ranks, ratios = [_ranks(weights) for weights in maps], np.ones(len(maps))
    labels: dict[int, int] = {}
    undecided, first = [index for index, rank in enumerate(ranks) if len(rank)], 0
    while undecided:
        stride = max(1, min(trials_at_once // len(undecided), first + 4))
        trials = [(i, masked) for i in undecided for masked in range(first, min(first + stride, len(ranks[i])))]
        found = predict([i for i, _ in trials], [ranks[i] >= masked for i, masked in trials]).argmax(1)
        for (index, masked), label in zip(trials, found, strict=True):
            if label != labels.setdefault(index, label):
                ratios[index] = min(ratios[index], masked / len(ranks[index]))
        first += stride
        undecided = [index for index in undecided if ratios[index] == 1 and first < len(ranks[index])]
    return ratios


def probability_drops(maps: Sequence[Array], predict: PredictMany, *, keep_top: bool) -> Array:
    """How far the predicted label's probability falls with the top k % of words masked, or alone kept; mean over k."""
    owners: list[int] = []
    keeps: list[Array] = []
    layouts = []
    for index, weights in enumerate(maps):
        ranks = _ranks(weights)
        sizes, slots = np.unique([-(-len(ranks) * k // 100) for k in PERCENTAGES], return_inverse=True)
        layouts.append((len(keeps), len(keeps) + 1 + slots))
        keeps += [ranks >= 0, *((ranks < size) == keep_top for size in sizes)]
        owners += [index] * (1 + len(sizes))
    if not keeps:
        return np.zeros(0)
    found = predict(owners, keeps)
    return np.array([found[whole].max() - found[parts, found[whole].argmax()].mean() for whole, parts in layouts])


def removal_ratio(probe: Probed) -> float:
    """Lower is more faithful."""
    return float(removal_ratios([probe.weights], _alone(probe))[0])


def comprehensiveness(probe: Probed) -> float:
    """Higher is more faithful: the prediction needs the top words."""
    return float(probability_drops([probe.weights], _alone(probe), keep_top=False)[0])


def sufficiency(probe: Probed) -> float:
    """Lower is more faithful: the top words are enough."""
    return float(probability_drops([probe.weights], _alone(probe), keep_top=True)[0])
