"""Grade answers that are stored nowhere: those sent to `/v1/grade`, and one that is typed to try a rubric."""

from __future__ import annotations

import threading
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

from konkyo._core.error_budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import Answer, Reason, Span
from konkyo._core.rubric import (
    QuestionRubric,
    Rubric,
)
from konkyo._exam.library import exam_caches
from konkyo._exam.store import Exam
from konkyo._grading.grader import Grader
from konkyo._grading.learning import learn
from konkyo._marking.likeness import Traits
from konkyo._text.claims import claims_by_criterion
from konkyo.decide._rules import apply_rules
from konkyo.scorers._base import Settings
from konkyo.scorers._registry import AUTO_MODEL

_READING = threading.Lock()
"""Two impatient clicks must not load the reader twice."""


@dataclass(frozen=True)
class Service:
    """A model, with the options that `konkyo grade` would be given."""

    grader: Grader
    budget: Budget
    method: str | None = None
    _recent: dict[str, Traits] = field(default_factory=dict)
    """The traits of each question's latest answers, by which a drift shows although they come one at a time."""
    _turn: threading.Lock = field(default_factory=threading.Lock)

    @property
    def first_question(self) -> str:
        return str(next(iter(self.grader.by_question)))

    def _check_marks(self, answer: Answer) -> None:
        """Refuse a mark on an unknown criterion, which would be added to the model's for a total past full marks."""
        question = self.grader.model_of(answer)
        criteria = dict.fromkeys((*question.rubric.criteria, *question.scales))
        if unknown := [name for name in answer.scores if name not in criteria]:
            known = ", ".join(criteria)
            raise InputError(
                tr(
                    "{where}: it has a mark for {unknown!r}, but the model's criteria are {known}. Leave the mark "
                    'out, or put other fields under "extra".',
                    where=answer.where,
                    unknown=unknown[0],
                    known=known,
                )
            )

    def grade(self, answers: list[Answer]) -> list[dict[str, Any]]:
        for answer in answers:
            self._check_marks(answer)
        # An encoder's tokeniser cannot serve two threads at once.
        with self._turn:
            results = self.grader.checked_results(answers, self.budget, self.method, recent=self._recent)
        return [result.to_record() for result in results]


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


def try_answer(exam: Exam, rubric: QuestionRubric, text: str) -> Tried:
    """Mark one typed answer by a rubric that need not be saved, with no marks to learn from."""
    read = claims_by_criterion(rubric)
    criteria = {name: TriedCriterion(name, max(criterion.scores)) for name, criterion in rubric.criteria.items()}
    if not (judged := [name for name, criterion in rubric.criteria.items() if criterion.key or name in read]):
        return Tried(list(criteria.values()), None, False, list(apply_rules(rubric, text, {}).reasons))
    answer = Answer(text=text)
    with exam.snapshot() as db:
        budget = db.budget
    with exam_caches(exam.folder), _READING if read else nullcontext():
        learned = learn([answer], model=AUTO_MODEL, rubric=Rubric({answer.question: rubric}), settings=Settings())
        (result,) = Grader(learned, budget).grade([answer])
    for name in judged:
        mark = result.criteria[name]
        unmet = (Unmet(claim.claim, [text[start:end] for start, end in claim.contradicted_by]) for claim in mark.unmet)
        criteria[name] = replace(criteria[name], score=mark.score, evidence=mark.evidence, unmet=tuple(unmet))
    total = result.total if len(judged) == len(criteria) else None
    return Tried(list(criteria.values()), total, result.decision == "auto", list(result.reasons))
