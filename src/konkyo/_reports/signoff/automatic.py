"""What the error budget does: how much is automatic, how much of it is wrong, and in which direction."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from konkyo._core.budget import Budget
from konkyo._core.records import Result
from konkyo._reports.signoff.cases import Case
from konkyo.decide._routing import error_upper_bound, is_wrong
from konkyo.metrics._agreement import Array, ratio
from konkyo.metrics._calibration import Calibration, calibration

_CURVE_POINTS = 100
_ROUNDING = 1e-9
_NEVER_AUTOMATIC = ("guard.", "rare_score", "not_learned", "blank")


@dataclass(frozen=True)
class Rates:
    """Both error rates. "Under-marked" is the part of "wrong" that gave fewer points than the marker."""

    share: float
    wrong_of_all: float
    wrong_of_automatic: float
    under_marked_of_all: float
    under_marked_of_automatic: float

    @classmethod
    def of(cls, answers: int, automatic: int, wrong: int, under: int) -> Rates:
        return Rates(
            ratio(automatic, answers),
            ratio(wrong, answers),
            ratio(wrong, automatic),
            ratio(under, answers),
            ratio(under, automatic),
        )


@dataclass(frozen=True)
class Automatic(Rates):
    answers: int
    automatic: int
    wrong: int
    under_marked: int
    over_marked: int
    guarded: int
    wrong_of_all_interval: tuple[float, float]
    wrong_of_automatic_interval: tuple[float, float]
    curve: list[Rates]
    """The rates as more and more answers are automatic, the surest first."""
    calibration: Calibration
    """Of the confidence in the whole answer, which the budget's threshold is set on."""


def wrong_marks(cases: Sequence[Case], budget: Budget) -> Array:
    return is_wrong(np.array([np.abs(case.differences).sum() for case in cases]), budget.tolerance)


def automatic_marks(cases: Sequence[Case]) -> Array:
    return np.array([case.result.decision == "auto" for case in cases], bool)


def _rate_interval(errors: int, trials: int) -> tuple[float, float]:
    """Clopper and Pearson's two-sided 95 % interval."""
    if not trials:
        return math.nan, math.nan
    return 1 - float(error_upper_bound(trials - errors, trials, 0.975)), float(error_upper_bound(errors, trials, 0.975))


def _could_be_automatic(result: Result) -> bool:
    return result.decision == "auto" or not any(reason.code.startswith(_NEVER_AUTOMATIC) for reason in result.reasons)


def _curve(cases: Sequence[Case], wrong: Array, under: Array) -> list[Rates]:
    rows = np.flatnonzero([_could_be_automatic(case.result) for case in cases])
    if not len(rows):
        return []
    confidences = np.array([case.result.confidence for case in cases])
    rows = rows[np.argsort(-confidences[rows], kind="stable")]
    # No threshold can part equal confidences.
    ends = np.flatnonzero(np.diff(confidences[rows], append=-1))
    ends = ends[np.unique(np.linspace(0, len(ends) - 1, _CURVE_POINTS).round().astype(int))]
    errors, too_low = np.cumsum(wrong[rows]), np.cumsum(under[rows])
    return [Rates.of(len(cases), int(end) + 1, errors[end], too_low[end]) for end in ends]


def measure_automatic(cases: Sequence[Case], budget: Budget) -> Automatic:
    """`cases` are marked on every criterion."""
    wrong, automatic = wrong_marks(cases, budget), automatic_marks(cases)
    surplus = np.array([sum(case.differences) for case in cases])
    under, over = wrong & (surplus < -_ROUNDING), wrong & (surplus > _ROUNDING)
    count, errors, too_low = int(automatic.sum()), int(wrong[automatic].sum()), int(under[automatic].sum())
    return Automatic(
        **vars(Rates.of(len(cases), count, errors, too_low)),
        answers=len(cases),
        automatic=count,
        wrong=errors,
        under_marked=too_low,
        over_marked=int(over[automatic].sum()),
        guarded=sum(any(reason.code.startswith("guard.") for reason in case.result.reasons) for case in cases),
        wrong_of_all_interval=_rate_interval(errors, len(cases)),
        wrong_of_automatic_interval=_rate_interval(errors, count),
        curve=_curve(cases, wrong, under),
        calibration=calibration([case.result.confidence for case in cases], ~wrong),
    )
