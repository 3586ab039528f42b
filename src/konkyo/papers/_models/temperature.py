"""Temperature scaling of a predictive distribution."""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize_scalar

from konkyo.papers._models.classifier import predictive
from konkyo.scorers._base import Array

_LOG_BOUNDS = (-2.0, 5.0)


def fit_temperature(draws: Array, targets: Array) -> float:
    """From held-out logits [answers, draws, levels].

    Targets are smoothed as Platt's are, so that a few answers, all right, do not pass for certainty.
    """
    count, _, levels = draws.shape
    wanted = (np.eye(levels)[targets] * count + 1) / (count + levels)

    def surprise(log_temperature: float) -> float:
        return float(-(wanted * np.log(predictive(draws, np.exp(log_temperature)) + 1e-300)).sum())

    return float(np.exp(minimize_scalar(surprise, bounds=_LOG_BOUNDS, method="bounded").x))
