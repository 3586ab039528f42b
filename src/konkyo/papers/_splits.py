"""Seeded ways to deal answers out."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

_MOST_ANSWERS = 500


def train_dev_test(count: int, seed: int) -> tuple[Array, Array, Array]:
    """Sato's 200, 100 and 200 answers, drawn at random; with fewer than 500, the same proportions."""
    drawn = np.random.default_rng(seed).permutation(count)[:_MOST_ANSWERS]
    train, dev, test = np.split(drawn, [round(0.4 * len(drawn)), round(0.6 * len(drawn))])
    return train, dev, test


def folds_of(scores: ArrayLike, folds: int, seed: int) -> Array:
    """Each answer's fold. Every score is dealt round the folds in turn, so each fold has its share of the rare ones."""
    values = np.asarray(scores)
    order = np.lexsort((np.random.default_rng(seed).random(len(values)), values))
    return np.argsort(order) % folds
