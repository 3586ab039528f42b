"""Does a stated confidence come true as often as it says?"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from konkyo.metrics._agreement import ratio

_BINS = 10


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
    bins = [Bin(int(own.sum()), float(stated[own].mean()), float(outcomes[own].mean())) for own in members]
    gaps = sum(band.answers * abs(band.confidence - band.accuracy) for band in bins)
    count = stated.size
    return Calibration(ratio(gaps, count), ratio(stated.sum(), count), ratio(outcomes.sum(), count), bins)
