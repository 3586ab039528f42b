"""Show what a rubric that is still being typed would do to its model answers and to the students' answers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from konkyo._core.records import Reason
from konkyo._core.rubric import (
    Criterion,
    OnlyIf,
    QuestionRubric,
)
from konkyo._exam.upload import Written
from konkyo._text.words import is_blank
from konkyo.decide._keys import judge
from konkyo.decide._rules import apply_rules

_ANSWERS_SHOWN = 50
_LONGEST_SHOWN = 400


@dataclass(frozen=True)
class RuleReach:
    text: str
    copies: int
    reason: Reason


@dataclass(frozen=True)
class Effect:
    """Of the answers that are not blank, or for a condition of those that a person has marked."""

    count: int
    total: int
    answers: list[RuleReach]


def effect_of(rubric: QuestionRubric, answers: Sequence[Written], names: Mapping[str, str]) -> Effect:
    """Find the answers that break the one rule of `rubric`. `names` maps saved criteria's names to the form's."""
    (rule,) = rubric.rules
    needed = {rule.criterion, *rule.requires} if isinstance(rule, OnlyIf) else set()
    total, affected = 0, []
    for answer in answers:
        scores = {names[name]: score for name, score in answer.scores.items() if name in names}
        if not is_blank(answer.text) and needed <= scores.keys():
            total += answer.copies
            for reason in apply_rules(rubric, answer.text, scores).reasons:
                shown = answer.text[:_LONGEST_SHOWN] + "…" * (len(answer.text) > _LONGEST_SHOWN)
                affected.append(RuleReach(shown, answer.copies, reason))
    return Effect(sum(reach.copies for reach in affected), total, affected[:_ANSWERS_SHOWN])


def mismatch(criterion: Criterion, text: str) -> Reason | None:
    """Say why the criterion's key, if it has one, would not simply accept a text."""
    return judge(criterion.key, criterion.scores, text).reason if criterion.key else None


def breaches(rubric: QuestionRubric, text: str) -> Sequence[Reason]:
    return apply_rules(rubric, text, {}).reasons
