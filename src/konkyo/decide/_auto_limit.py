"""The second limit: how many of the surest answers can be automatic with few enough of them wrong.

Each function takes the candidate sets, the surest answers first: `sizes` rising, and the `errors` in each.
"""

from __future__ import annotations

from bisect import bisect_left
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, bdtrik

Array = NDArray[Any]

OPENING_RISK = 0.12
"""The chance that anything becomes automatic where every confidence is wrong at exactly the limit."""
_WIDENING_RISK = 0.10
_OPENING_SHARE = 0.6
"""Every set that is tried makes the others' tests stricter, so the opening tries only the surest answers."""
_OPENING_STEP = 1.01
"""Sets that differ by less than this factor say the same, so only one of them is tried."""
_LEVELS: list[float] = np.geomspace(OPENING_RISK, OPENING_RISK / 1000, 128).tolist()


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
        return chance_of_passing(sizes[tried], allowed, limit) <= OPENING_RISK

    tried, allowed = tests(_LEVELS[0] if is_safe(_LEVELS[0]) else _LEVELS[bisect_left(_LEVELS, True, key=is_safe)])
    return distinct[tried], allowed


@lru_cache(maxsize=64)
def _tests(sizes: tuple[int, ...], limit: float) -> tuple[Array, Array, Array]:
    """All of them are fixed before any error is looked at."""
    return *_opening_tests(np.array(sizes), limit), errors_allowed(np.array(sizes), limit, _WIDENING_RISK)


def widest_set(sizes: Array, errors: Array, limit: float) -> int:
    """The index of the largest set that may be automatic, or -1. It uses the confidences' order, never their values."""
    tried, allowed_to_open, allowed = _tests(tuple(sizes.tolist()), limit)
    opened = tried[errors[tried] <= allowed_to_open]
    if not len(opened):
        return -1
    # A fixed sequence of tests that stops at its first failure needs no correction for their number.
    passing, ahead = errors <= allowed, _checkpoints(allowed)
    failed = ahead[(ahead > opened[-1]) & ~passing[ahead]]
    return int(np.flatnonzero(passing[: failed[0] if len(failed) else None]).max(initial=opened[-1]))
