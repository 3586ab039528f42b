"""Calibration that starts from the rubric, and so works with any number of marks, or none."""

from __future__ import annotations

import numpy as np

from konkyo.decide._ordinal import OrdinalHead, level_chances
from konkyo.scorers._base import Array

_IMAGINED_MARKS = 12
_GRID = 13
_STEEPNESS = 7.0
"""In log odds, from no points to full points, on a scale of two scores."""


def fit_rubric_head(signals: Array, targets: Array, levels: Array) -> OrdinalHead:
    """The first signal is an expected score. A few imagined marks say that it can be taken at its word; real marks
    soon outweigh them, and alone decide what the other signals are worth.
    """
    expected = np.linspace(levels[0], levels[-1], _GRID)
    slope = _STEEPNESS * np.sqrt(len(levels) - 1) / np.ptp(levels)
    chances = level_chances(slope * (levels[1:] + levels[:-1]) / 2, slope * expected)
    imagined = np.tile(signals.sum(axis=0) / max(1, len(signals)), (chances.size, 1))
    imagined[:, 0] = np.repeat(expected, len(levels))
    return OrdinalHead.fit(
        np.vstack([signals, imagined]),
        np.r_[targets, np.tile(np.arange(len(levels)), _GRID)],
        levels,
        np.r_[np.ones(len(targets)), chances.ravel() * _IMAGINED_MARKS / _GRID],
    )
