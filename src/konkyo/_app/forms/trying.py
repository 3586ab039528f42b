"""Marking one typed answer by a rubric that need not be saved, with no marks to learn from."""

from __future__ import annotations

import threading
from contextlib import nullcontext
from dataclasses import dataclass, replace

from konkyo._core.budget import Budget
from konkyo._core.records import Answer, Reason, Span
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._grading.grader import Grader
from konkyo._grading.learning import learn
from konkyo._text.claims import claims_by_criterion
from konkyo.decide._rules import apply_rules
from konkyo.scorers._base import Settings
from konkyo.scorers._registry import AUTO_MODEL

_READING = threading.Lock()
"""Two impatient clicks must not load the reader twice."""


@dataclass(frozen=True)
class Unmet:
    claim: str
    contradicted_by: list[str]


@dataclass(frozen=True)
class TriedCriterion:
    name: str
    top: float
    score: float | None = None
    """None where the rubric gives nothing to go on."""
    evidence: tuple[Span, ...] = ()
    unmet: tuple[Unmet, ...] = ()


@dataclass(frozen=True)
class Tried:
    criteria: list[TriedCriterion]
    total: float | None
    automatic: bool
    reasons: list[Reason]


def try_answer(rubric: QuestionRubric, text: str, budget: Budget) -> Tried:
    read = claims_by_criterion(rubric)
    criteria = {name: TriedCriterion(name, max(own.scores)) for name, own in rubric.criteria.items()}
    if not (judged := [name for name, own in rubric.criteria.items() if own.key or name in read]):
        return Tried(list(criteria.values()), None, False, list(apply_rules(rubric, text, {}).reasons))
    answer = Answer(text=text)
    with _READING if read else nullcontext():
        learned = learn([answer], model=AUTO_MODEL, rubric=Rubric({answer.question: rubric}), settings=Settings())
        (result,) = Grader(learned, budget).grade([answer])
    for name in judged:
        mark = result.criteria[name]
        unmet = (Unmet(own.claim, [text[start:end] for start, end in own.contradicted_by]) for own in mark.unmet)
        criteria[name] = replace(criteria[name], score=mark.score, evidence=mark.evidence, unmet=tuple(unmet))
    total = result.total if len(judged) == len(criteria) else None
    return Tried(list(criteria.values()), total, result.decision == "auto", list(result.reasons))
