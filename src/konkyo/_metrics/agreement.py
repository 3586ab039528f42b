"""How closely two sets of marks agree, by RSMTool's definitions. Undefined figures are NaN."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike


def qwk(human: ArrayLike, machine: ArrayLike) -> float:
    """Quadratic weighted kappa on the scores' values, so gaps and fractions in a scale weigh what they are worth."""
    first, second = np.asarray(human, dtype=float), np.asarray(machine, dtype=float)
    if first.shape != second.shape:
        raise ValueError(f"{first.size} marks cannot be compared with {second.size}.")
    if not first.size or np.ptp([first, second]) == 0:
        return math.nan
    by_chance = first.var() + second.var() + (first.mean() - second.mean()) ** 2
    return float(1 - np.mean((first - second) ** 2) / by_chance)
