"""Which of a model's sure marks may be automatic, given that earlier models were tested on the same sample.

A test that a model may fail by chance is passed sooner or later if enough models take it. So the first model on a
sample takes the budget's own test. A later one may mark more only if it passes a stricter test, and otherwise never
more than a test has already earned.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from konkyo._core.budget import Budget
from konkyo._grading.question import QuestionModel

CHANCE_FOR_LATER_LOOKS = 0.05
"""The chance of passing by luck, over all later looks together: the nth gets 1 / (n (n + 1)) of it."""
_ROUNDING = 1e-4


class Look(NamedTuple):
    automatic: set[int] | None
    """The cards; None leaves the automatic marks as they stand."""
    looks: int
    allowance: int


def _stricter_threshold(model: QuestionModel, budget: Budget, look: int) -> float:
    if budget.confidence is not None:
        return math.inf  # The first look has spent all the chance that the user allows.
    chance = CHANCE_FOR_LATER_LOOKS / (look * (look + 1))
    stricter = replace(budget, max_error=1, confidence=1 - chance)
    return model.held_out.outlook(model.scales, stricter).threshold + _ROUNDING


def take_look(
    model: QuestionModel, budget: Budget, sure: Mapping[int, float], question: Any, *, standing: int, is_new: bool
) -> Look:
    """`sure` has the confidence of each card that passes the budget's own test, and `standing` cards are automatic.

    `is_new` says that a score in the sample has changed since the last look.
    """
    looks, allowance = question["looks"], question["allowance"]
    if is_new or not looks:
        return Look(set(sure), 1, len(sure))
    threshold = _stricter_threshold(model, budget, looks)
    proved = {card for card, confidence in sure.items() if confidence > threshold}
    is_wanted = question["asked"] or question["decider"] is None
    if len(proved) > (allowance if is_wanted else standing):
        return Look(proved, looks + 1, max(allowance, len(proved)))
    surest = set(sorted(sure, key=lambda card: -sure[card])[:allowance])
    return Look(surest if is_wanted else None, looks + 1, allowance)
