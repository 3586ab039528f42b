"""How well a measure of doubt finds wrong marks, and answers to other questions."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from sklearn.metrics import roc_auc_score

from konkyo.papers._networks.variance import variance_parts
from konkyo.scorers._base import Array

Figure = tuple[str, str, float]
"""A method, a metric and its value."""


def error_by_coverage(doubts: Array, errors: Array) -> Array:
    """The mean error of the n least doubtful answers, for each n. Answers of equal doubt share their mean error."""
    _, groups, sizes = np.unique(doubts, return_inverse=True, return_counts=True)
    shared = np.repeat(np.bincount(groups, errors) / sizes, sizes)
    return np.asarray(np.cumsum(shared) / np.arange(1, len(shared) + 1))


def doubt_figures(kind: str, chances: Array, chosen: Array, levels: Array, scores: Array) -> Iterator[Figure]:
    """`chances` is [answers, draws, levels]: first the answers that have `scores`, and then the strangers."""
    epistemic, aleatoric = variance_parts(chances, levels)
    doubts = {"confidence": -chances.mean(axis=1)[np.arange(len(chosen)), chosen]}
    if chances.shape[1] > 1:
        doubts |= {"variance": epistemic + aleatoric, "epistemic": epistemic}
    is_stranger = np.arange(len(chosen)) >= len(scores)
    wrong = levels[chosen[~is_stranger]] != scores
    for name, own in doubts.items():
        yield kind + name, "wrong", float(wrong.mean())
        yield kind + name, "aurc", float(error_by_coverage(own[~is_stranger], wrong).mean())
        if is_stranger.any():
            yield kind + name, "auroc", float(roc_auc_score(is_stranger, own))
