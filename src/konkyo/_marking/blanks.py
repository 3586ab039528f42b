"""What a blank answer earns, and when that needs no person."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from konkyo._core.error_budget import Budget
from konkyo._core.messages import tr
from konkyo._core.records import Mark, Reason, neutral_level
from konkyo._marking.results import Verdict

BLANK = Reason("blank", tr("The answer is blank."))
Levels = Mapping[str, Sequence[float]]
"""Each criterion's scores."""


def is_blank_settled(levels: Levels, marked: Sequence[Mapping[str, float]]) -> bool:
    """Whether a blank certainly earns nothing, given the scores of the blanks that people have `marked`.

    It does not once a marker has credited one. Where a scale has no 0, only a marker can say what "nothing" is.
    """
    nothing = {name: neutral_level(scores) for name, scores in levels.items()}
    if any(score != nothing[name] for scores in marked for name, score in scores.items()):
        return False
    return bool(levels) and all(score == 0 or any(name in m for m in marked) for name, score in nothing.items())


def blank_verdict(levels: Levels, is_settled: bool, budget: Budget) -> Verdict:
    """Give a blank nothing. The mark is automatic if it is settled, unless the budget allows no automatic mark."""
    marks = {}
    for name, scores in levels.items():
        nothing = neutral_level(scores)
        chances = {score: float(score == nothing) if is_settled else 1 / len(scores) for score in scores}
        marks[name] = Mark(nothing, 1.0 if is_settled else min(0.5, chances[nothing]), chances)
    automatic = is_settled and min(budget.max_error, budget.max_auto_error) > 0
    return Verdict(marks, float(is_settled), (BLANK,), automatic)
