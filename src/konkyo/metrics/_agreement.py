"""Measure how closely two sets of marks agree, and whether a stated confidence comes true.

Agreement follows RSMTool's definitions. An undefined figure is NaN.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from konkyo._core.errors import InputError

Array = NDArray[Any]

_ROUNDING = 1e-9

_BINS = 10


def _pair(human: ArrayLike, machine: ArrayLike) -> tuple[Array, Array]:
    try:
        first, second = np.asarray(human, dtype=float), np.asarray(machine, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError("The marks are not numbers. Give two lists of scores, such as each result's total.") from error
    if first.shape != second.shape:
        raise InputError(f"{first.size} marks cannot be compared with {second.size}. Give both one score an answer.")
    return first, second


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan


def _deviation(scores: Array) -> float:
    """The sample standard deviation: exactly 0 for equal scores, which 0.1 three times would not give."""
    return float(scores.std(ddof=1)) if scores.size and np.ptp(scores) else 0.0


def qwk(human: ArrayLike, machine: ArrayLike) -> float:
    """Quadratic weighted kappa on the scores' values, so gaps and fractions in a scale weigh what they are worth.

    κ = 1 - E[(h - m)²] / (Var[h] + Var[m] + (E[h] - E[m])²) (Cohen, 1968, in Haberman's form, as RSMTool has it).
    It is NaN where both sides are one constant.

    >>> round(qwk([0, 1, 2, 2], [0, 1, 1, 2]), 3)
    0.8
    """
    first, second = _pair(human, machine)
    if np.isnan([first, second]).any():
        raise InputError("Some marks are missing (NaN). Leave out the answers that either side has not marked.")
    if not first.size or np.ptp([first, second]) == 0:
        return math.nan
    by_chance = first.var() + second.var() + (first.mean() - second.mean()) ** 2
    observed = np.mean((first - second) ** 2)
    return float(1 - observed / by_chance)


def qwk_interval(human: ArrayLike, machine: ArrayLike, resamples: int = 2000, seed: int = 0) -> tuple[float, float]:
    """The 95 % percentile interval of QWK over resampled answers."""
    if math.isnan(qwk(human, machine)):
        return math.nan, math.nan
    # Resampling the counts of each pair of scores costs the same for any number of answers.
    pairs, counts = np.unique(np.column_stack(_pair(human, machine)), axis=0, return_counts=True)
    shares = np.random.default_rng(seed).multinomial(counts.sum(), counts / counts.sum(), resamples) / counts.sum()
    first, second = (pairs - pairs.mean()).T
    by_chance = shares @ (first**2 + second**2) - 2 * (shares @ first) * (shares @ second)
    defined = by_chance > _ROUNDING * by_chance.max()
    low, high = np.quantile(1 - (shares @ (first - second) ** 2)[defined] / by_chance[defined], [0.025, 0.975])
    return float(low), float(high)


def agreement(human: ArrayLike, machine: ArrayLike, within: float = 0) -> float:
    """The share of marks that differ by at most `within` points: 0 for exact agreement, 1 for adjacent."""
    first, second = _pair(human, machine)
    return ratio(int(np.count_nonzero(np.abs(first - second) <= within + _ROUNDING)), first.size)


def rmse(human: ArrayLike, machine: ArrayLike) -> float:
    first, second = _pair(human, machine)
    return math.sqrt(ratio(np.sum((first - second) ** 2), first.size))


def smd(human: ArrayLike, machine: ArrayLike, *, pooled: bool = False) -> float:
    """The machine's mean less the human's, in the human's standard deviations; or, for two humans, in pooled ones."""
    first, second = _pair(human, machine)
    spread = math.hypot(_deviation(first), _deviation(second)) / math.sqrt(2) if pooled else _deviation(first)
    return ratio(ratio(np.sum(second - first), first.size), spread)


def standardised_differences(human: ArrayLike, machine: ArrayLike) -> Array:
    """Each answer's machine z-score less its human z-score. Their mean over a group is RSMTool's DSM."""
    first, second = _pair(human, machine)
    if not _deviation(first) or not _deviation(second):
        return np.full(first.size, np.nan)
    return np.asarray((second - second.mean()) / _deviation(second) - (first - first.mean()) / _deviation(first))


def prmse(human: ArrayLike, second_human: ArrayLike, machine: ArrayLike) -> float:
    """The share of the true scores' variance that the machine explains (Loukina et al., 2020).

    `second_human` is NaN where an answer was marked once. The answers marked twice tell how noisy the markers are.
    """
    first, second = _pair(human, second_human)
    twice = ~np.isnan(second)
    if not twice.any() or first.size < 2:
        return math.nan
    noise = np.mean((first - second)[twice] ** 2) / 2
    means, ratings = np.where(twice, (first + second) / 2, first), 1 + twice
    between = ratings @ (means - np.average(means, weights=ratings)) ** 2 - (first.size - 1) * noise
    true_variance = between / (ratings.sum() - ratings @ ratings / ratings.sum())
    true_error = (ratings @ (means - _pair(human, machine)[1]) ** 2 - first.size * noise) / ratings.sum()
    # Markers who agree no better than chance leave no true score to explain.
    return float(1 - true_error / true_variance) if true_variance > _ROUNDING**2 else math.nan


def confusion(human: ArrayLike, machine: ArrayLike) -> tuple[Array, Array]:
    """The scores that occur, and the counts of each pair: a row for the human's score, a column for the machine's."""
    levels, places = np.unique(np.concatenate(_pair(human, machine)).round(9), return_inverse=True)
    counts = np.zeros((len(levels), len(levels)), int)
    np.add.at(counts, tuple(places.reshape(2, -1)), 1)
    return levels, counts


@dataclass(frozen=True)
class Bin:
    answers: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Calibration:
    ece: float
    """Expected calibration error: the mean gap between confidence and accuracy, over ten equal bands."""
    confidence: float
    accuracy: float
    bins: list[Bin]
    """The bands that hold an answer."""


def calibration(confidences: ArrayLike, right: ArrayLike) -> Calibration:
    stated, outcomes = np.asarray(confidences, dtype=float), np.asarray(right, dtype=float)
    bands = np.minimum(stated * _BINS, _BINS - 1).astype(int)
    members = [bands == band for band in np.unique(bands)]
    bins = [Bin(int(rows.sum()), float(stated[rows].mean()), float(outcomes[rows].mean())) for rows in members]
    gaps = sum(band.answers * abs(band.confidence - band.accuracy) for band in bins)
    count = stated.size
    return Calibration(ratio(gaps, count), ratio(stated.sum(), count), ratio(outcomes.sum(), count), bins)
