"""Which of a model's sure marks may be automatic, given that earlier models were tested on the same sample.

A test that a model may fail by chance is passed sooner or later if enough models take it. So the first model on a
sample takes the budget's own test. A later one may mark more only if it passes a stricter test, and otherwise never
more than a test has already earned.
"""

from __future__ import annotations

import hashlib
import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

from konkyo._core.earlier import SampleTests
from konkyo._core.error_budget import Budget
from konkyo._core.records import Answer

_CHANCE_FOR_LATER_TESTS = 0.05
"""The chance of passing by luck, over all later tests together: the nth gets 1 / (n (n + 1)) of it."""
_ROUNDING = 1e-4

Key = TypeVar("Key", bound=Hashable)
Threshold = Callable[[Budget], float]
"""The confidence that a model's marks must exceed under a budget."""


class Earned(NamedTuple, Generic[Key]):
    """What a model's test has earned, with the sample's count of tests and its allowance afterwards."""

    automatic: set[Key] | None
    """None leaves the automatic marks as they stand."""
    tests: int
    allowance: int


def sample_checksum(answers: Iterable[Answer]) -> str:
    """A checksum of one question's random sample, which changes with its marks and not with their order or names."""
    marks = {(a.text, *sorted(map(float, a.scores.values()))) for a in answers if a.scores and not a.picked}
    return hashlib.blake2b(ascii(sorted(marks)).encode(), digest_size=4).hexdigest()


def _stricter_threshold(threshold: Threshold, budget: Budget, earlier: int) -> float:
    if budget.confidence is not None:
        return math.inf  # The first test has spent all the chance that the user allows.
    chance = _CHANCE_FOR_LATER_TESTS / (earlier * (earlier + 1))
    return threshold(replace(budget, max_error=1, confidence=1 - chance)) + _ROUNDING


def choose_automatic(
    threshold: Threshold, budget: Budget, sure: Mapping[Key, float], earlier: SampleTests, standing: int | None = None
) -> Earned[Key]:
    """Choose among the texts that pass the budget's own test, which `sure` gives with their confidences.

    `earlier` are the tests on this very sample. With `standing`, that many texts are automatic already, and are
    replaced only by more.
    """
    if not earlier.taken:
        return Earned(set(sure), 1, len(sure))
    stricter = _stricter_threshold(threshold, budget, earlier.taken)
    proved = {text for text, confidence in sure.items() if confidence > stricter}
    if len(proved) > (earlier.allowance if standing is None else standing):
        return Earned(proved, earlier.taken + 1, max(earlier.allowance, len(proved)))
    surest = set(sorted(sure, key=lambda text: -sure[text])[: earlier.allowance])
    return Earned(surest if standing is None else None, earlier.taken + 1, earlier.allowance)
