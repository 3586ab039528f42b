"""Kato's predictive variance, in its two parts."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from konkyo._core.errors import InputError
from konkyo.scorers._base import Array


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
