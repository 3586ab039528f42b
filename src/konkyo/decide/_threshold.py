"""Turn an error budget into the confidence that an automatic mark must exceed.

The limit on errors among automatic marks is tested on nested sets of the surest answers: `sizes` rising, and the
`errors` in each.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import bdtr, bdtrik, betaincinv

from konkyo._core.error_budget import Budget, as_budget
from konkyo._core.errors import InputError

Array = NDArray[Any]

_OPENING_RISK = 0.12
"""The chance that anything becomes automatic where every confidence is wrong at exactly the limit."""
_WIDENING_RISK = 0.10
_OPENING_SHARE = 0.6
"""Every set that is tried makes the others' tests stricter, so the opening tries only the surest answers."""
_OPENING_STEP = 1.01
"""Sets that differ by less than this factor say the same, so only one of them is tried."""
_TEST_LEVELS: list[float] = np.geomspace(_OPENING_RISK, _OPENING_RISK / 1000, 128).tolist()

NOTHING_AUTOMATIC = math.inf
ALL_AUTOMATIC = -math.inf
_ROUNDING = 1e-9


def errors_allowed(sizes: Array, limit: float, risk: float) -> Array:
    """The largest e with P(Binomial(size, limit) ≤ e) ≤ risk for each size, or -1: an exact one-sided test."""
    return np.where(bdtr(0, sizes, limit) <= risk, np.floor(bdtrik(risk, sizes, limit)), -1).astype(int)


def _checkpoints(allowed: Array) -> Array:
    """Where one more error is first allowed. The sets in between have the same test with more to go wrong."""
    return np.flatnonzero(np.diff(allowed, prepend=-1) > 0)


def chance_of_passing(sizes: Array, allowed: Array, rate: float) -> float:
    """The chance that at least one of some nested sets has no more errors than it is allowed."""
    undecided, passed = np.ones(1), 0.0  # By the number of errors so far.
    for added, most in zip(np.diff(sizes, prepend=0), allowed, strict=True):
        further = np.diff(bdtr(np.arange(min(added, allowed[-1]) + 1), added, rate), prepend=0)
        undecided = np.convolve(undecided, further)[: allowed[-1] + 1]
        passed += undecided[: most + 1].sum()
        undecided[: most + 1] = 0
    return passed


def _opening_tests(every: Array, limit: float) -> tuple[Array, Array]:
    """The sets to try and the errors that each may have, at one level that keeps their joint risk (Pocock, 1977)."""
    distinct = np.flatnonzero(np.diff(np.floor(np.log(every) / np.log(_OPENING_STEP)), append=np.inf))
    sizes = every[distinct]

    def tests(risk: float) -> tuple[Array, Array]:
        allowed = errors_allowed(sizes, limit, risk)
        tried = _checkpoints(allowed)
        tried = tried[: max(1, (sizes[tried] <= _OPENING_SHARE * sizes[-1]).sum())]
        return tried, allowed[tried]

    def is_safe(risk: float) -> bool:
        tried, allowed = tests(risk)
        return chance_of_passing(sizes[tried], allowed, limit) <= _OPENING_RISK

    tried, allowed = tests(
        _TEST_LEVELS[0] if is_safe(_TEST_LEVELS[0]) else _TEST_LEVELS[bisect_left(_TEST_LEVELS, True, key=is_safe)]
    )
    return distinct[tried], allowed


@lru_cache(maxsize=64)
def _tests(sizes: tuple[int, ...], limit: float) -> tuple[Array, Array, Array]:
    """The opening tests and the widening ones. All are fixed before any error is looked at."""
    return *_opening_tests(np.array(sizes), limit), errors_allowed(np.array(sizes), limit, _WIDENING_RISK)


def _widest_set(sizes: Array, errors: Array, limit: float) -> int:
    """The index of the largest set that may be automatic, or -1. It uses the confidences' order, never their values."""
    tried, allowed_to_open, allowed = _tests(tuple(sizes.tolist()), limit)
    opened = tried[errors[tried] <= allowed_to_open]
    if not len(opened):
        return -1
    # A fixed sequence of tests that stops at its first failure needs no correction for their number.
    passing, ahead = errors <= allowed, _checkpoints(allowed)
    failed = ahead[(ahead > opened[-1]) & ~passing[ahead]]
    return int(np.flatnonzero(passing[: failed[0] if len(failed) else None]).max(initial=opened[-1]))


def error_upper_bound(errors: Any, trials: Any, confidence: float = 0.95) -> Any:
    """The one-sided Clopper-Pearson bound on a rate. Takes numbers or arrays."""
    right = np.asarray(trials) - errors
    return np.where(right > 0, betaincinv(np.asarray(errors) + 1, np.maximum(right, _ROUNDING), confidence), 1.0)[()]


def chance_within(
    probabilities: Mapping[str, Array],
    levels: Mapping[str, Sequence[float]],
    scores: Mapping[str, Array],
    tolerance: float,
) -> Array:
    """Each answer's chance that its differences from the marker's sum to at most `tolerance`.

    Criteria are taken as independent. That affects the order of the answers, never the budget's guarantee.
    """
    chances: dict[float, Any] = {0.0: 1.0}
    for name, table in probabilities.items():
        gaps = np.abs(np.asarray(levels[name]) - scores[name][:, None]).round(9)
        steps = {gap: (table * (gaps == gap)).sum(axis=1) for gap in np.unique(gaps[gaps <= tolerance + _ROUNDING])}
        extended: dict[float, Any] = {}
        for so_far, chance in chances.items():
            for gap, step in steps.items():
                if (distance := round(so_far + gap, 9)) <= tolerance + _ROUNDING:
                    extended[distance] = extended.get(distance, 0.0) + chance * step
        chances = extended
    return np.asarray(sum(chances.values()))


def is_wrong(differences: Array, tolerance: float) -> Array:
    """From summed absolute differences to the budget's notion of a wrong mark."""
    return differences > tolerance + _ROUNDING


def _errors_allowed(count: int, budget: Budget) -> int:
    """How many of `count` held-out answers may be both automatic and wrong; negative where they are too few to tell."""
    if budget.confidence is None:
        return math.floor(budget.max_error * (count + 1) + _ROUNDING) - 1
    return int((bdtr(np.arange(count + 1), count, budget.max_error) <= 1 - budget.confidence).sum()) - 1


def _faultless_answers_needed(limit: float, risk: float) -> int:
    return 1 if limit == 1 else math.ceil(math.log(risk) / math.log(1 - limit))


def answers_needed(budget: Budget) -> int | None:
    """The fewest marked answers with which anything can be automatic, even if none is predicted wrongly."""
    rate = min(budget.max_error, budget.max_auto_error)
    if not rate:
        return None
    if budget.confidence is not None:
        return _faultless_answers_needed(rate, 1 - budget.confidence)
    on_average = math.ceil(1 / budget.max_error - 1 - _ROUNDING)
    return max(on_average, _faultless_answers_needed(budget.max_auto_error, _OPENING_RISK))


def _widest_set_with_confidence(confidences: Array, sizes: Array, errors: Array, limit: float, level: float) -> int:
    # A fixed sequence of tests needs no correction. Its start must not be chosen by looking at the errors,
    # so it starts where the confidences alone promise the tightest bound.
    expected = np.cumsum(1 - confidences)[sizes - 1]
    start = int(np.argmin(error_upper_bound(expected, sizes, level)))
    passed = int(np.cumprod(error_upper_bound(errors[start:], sizes[start:], level) <= limit).sum())
    return start + passed - 1 if passed else -1


def confidence_threshold(confidences: Array, wrong: Array, budget: Budget) -> float:
    """The confidence that a mark must exceed to be automatic, from predictions for answers not learned from."""
    allowed = _errors_allowed(len(wrong), budget)
    if allowed < 0 or not len(wrong) or not budget.max_auto_error:
        return NOTHING_AUTOMATIC
    order = np.argsort(-confidences, kind="stable")
    ranked, errors = confidences[order], np.cumsum(wrong[order])
    # Conformal risk control: stop just above the first error that the budget cannot pay for.
    overall = float(ranked[np.argmax(errors > allowed)]) if errors[-1] > allowed else ALL_AUTOMATIC
    if budget.max_auto_error == 1:
        return overall
    # Equal confidences go in or stay out together.
    sizes = np.flatnonzero(np.r_[ranked[1:] < ranked[:-1], True]) + 1
    within = sizes[ranked[sizes - 1] > overall]
    if not len(within):
        return NOTHING_AUTOMATIC
    if budget.confidence is None:
        last = min(_widest_set(sizes, errors[sizes - 1], budget.max_auto_error), len(within) - 1)
    else:
        last = _widest_set_with_confidence(ranked, within, errors[within - 1], budget.max_auto_error, budget.confidence)
    if last < 0:
        return NOTHING_AUTOMATIC
    return float(ranked[sizes[last]]) if sizes[last] < len(ranked) else ALL_AUTOMATIC


def cross_fitted_thresholds(confidences: Array, wrong: Array, budget: Budget) -> Array:
    """For each answer, a threshold that was chosen without it, and so one that it can fairly test."""
    # A small sample can spare few answers at a time. Each fold is dealt its share of the sure ones.
    count = min(len(wrong), 20) if len(wrong) < 1000 else 5
    folds = np.argsort(np.argsort(-confidences, kind="stable")) % count
    others = (folds != fold for fold in range(count))
    return np.array([confidence_threshold(confidences[rest], wrong[rest], budget) for rest in others])[folds]


def threshold(confidences: ArrayLike, wrong: ArrayLike, budget: Budget | None = None) -> float:
    """The confidence that an automatic mark must exceed, for any model's predictions.

    Give the confidence of each prediction for a random sample of marked answers that the model did not learn from, and
    whether it was wrong. The threshold t is the lowest with (errors above t + 1) / (n + 1) ≤ `budget.max_error`
    (conformal risk control: Angelopoulos et al., 2024) that also keeps within `budget.max_auto_error`. That limit
    is on the errors as a share of the marks above t, and exact binomial tests keep it for about 9 samples in 10,
    provided that surer marks are no more often wrong. t is `inf` where nothing may be automatic, and `-inf` where
    everything may.

    >>> confidences = np.arange(100) / 100
    >>> threshold(confidences, wrong=confidences < 0.3, budget=Budget(max_error=0.05, max_auto_error=1))
    0.25
    """
    try:
        sure, missed = np.asarray(confidences, float), np.asarray(wrong, float)
    except (TypeError, ValueError) as error:
        raise InputError("Give confidences as numbers, and wrong as True or False, one of each an answer.") from error
    if sure.ndim != 1 or sure.shape != missed.shape:
        raise InputError(f"confidences has shape {sure.shape} and wrong {missed.shape}. Give one of each an answer.")
    if not ((sure >= 0) & (sure <= 1)).all():
        raise InputError("Each confidence must be a chance from 0 to 1. Rescale them, and leave out any NaN.")
    if not np.isin(missed, (0, 1)).all():
        raise InputError("wrong must hold True or False for each answer, as `predicted != marked` gives.")
    return confidence_threshold(sure, missed.astype(bool), as_budget(budget, Budget()))
