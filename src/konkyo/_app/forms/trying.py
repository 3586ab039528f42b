"""Marking one typed answer by a rubric that need not be saved."""

from __future__ import annotations

from dataclasses import dataclass

from konkyo._core.records import Reason, Span
from konkyo._core.rubric import QuestionRubric
from konkyo.decide._keys import judge
from konkyo.decide._rules import apply_rules


@dataclass(frozen=True)
class TriedCriterion:
    name: str
    score: float | None
    """None where the rubric gives nothing to go on."""
    top: float
    evidence: tuple[Span, ...] = ()


@dataclass(frozen=True)
class Tried:
    criteria: list[TriedCriterion]
    total: float | None
    automatic: bool
    reasons: list[Reason]


def try_answer(rubric: QuestionRubric, text: str) -> Tried:
    judged = {name: judge(own.key, own.scores, text) for name, own in rubric.criteria.items() if own.key}
    ruling = apply_rules(rubric, text, {name: own.score for name, own in judged.items()})
    criteria = [
        TriedCriterion(name, ruling.scores.get(name), max(own.scores), judged[name].evidence if own.key else ())
        for name, own in rubric.criteria.items()
    ]
    is_whole = len(judged) == len(criteria)
    reasons = [*(own.reason for own in judged.values() if own.reason), *ruling.reasons]
    automatic = is_whole and all(own.settled for own in judged.values())
    return Tried(criteria, ruling.total if is_whole else None, automatic, reasons)
