"""Marked answers paired with what the model gives them: the rows that every figure is computed from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Literal

import numpy as np

from konkyo._core.error_budget import Budget
from konkyo._core.progress import Progress
from konkyo._core.records import Answer, Result
from konkyo._files import Sheet
from konkyo._grading.grader import Grader
from konkyo._grading.question import QuestionModel
from konkyo._grading.scales import check_answer
from konkyo._text.batch import fingerprints
from konkyo.decide._rules import apply_rules

Oddity = Literal["unmarked", "unknown_criteria", "not_held_out", "not_random", "picked", "learned_from", "same_text"]

Students = Mapping[tuple[str, str], str]
"""Each student's id, by the question and id of their answer."""

_TOO_LONG_TO_COINCIDE = 60


@dataclass(frozen=True)
class Scores:
    """A person's marks under the rubric's rules, which the model's have been through as well."""

    criteria: Mapping[str, float]
    total: float | None
    """None unless every criterion is marked."""

    def on(self, criterion: str | None) -> float | None:
        return self.total if criterion is None else self.criteria.get(criterion)


@dataclass(frozen=True)
class Case:
    answer: Answer
    result: Result
    first: Scores
    second: Scores

    def machine(self, criterion: str | None) -> float:
        """Here and throughout the package, the criterion None is the total."""
        return self.result.total if criterion is None else self.result.criteria[criterion].score

    @property
    def differences(self) -> list[float]:
        return [self.machine(name) - score for name, score in self.first.criteria.items()]


@dataclass(frozen=True)
class Cases:
    """One question's cases."""

    measured: list[Case]
    unseen: list[Case]
    """Every case, with a prediction that never saw its mark. These may cast doubt on a mark."""
    oddities: Counter[Oddity]
    """How many answers were left out, or make the figures look too good, by cause."""

    def named(self, students: Students) -> Cases:
        """With each student's id for the answer's own, which may only be its number."""

        def renamed(case: Case) -> Case:
            answer = case.answer
            return replace(case, answer=replace(answer, id=students.get((answer.question, answer.id), answer.id)))

        return replace(self, measured=list(map(renamed, self.measured)), unseen=list(map(renamed, self.unseen)))


def students_of(answers: Iterable[Answer]) -> Students:
    if not isinstance(answers, Sheet):
        return {}
    writers = zip(answers, answers.roster.by_position(), strict=True)
    return {(answer.question, answer.id): student.id or student.name or answer.id for answer, student in writers}


def marked_on(cases: Sequence[Case], criterion: str | None) -> list[Case]:
    return [case for case in cases if case.first.on(criterion) is not None]


def _scores(question: QuestionModel, text: str, given: Mapping[str, float]) -> Scores:
    known = {name: given[name] for name in question.scales if name in given}
    if len(known) < len(question.scales):
        # A rule that ties criteria together cannot be applied to some of them.
        return Scores(known, None)
    ruling = apply_rules(question.rubric, text, known)
    return Scores(ruling.scores, ruling.total)


def _case(question: QuestionModel, answer: Answer, result: Result) -> Case:
    first, second = (_scores(question, answer.text, given) for given in (answer.scores, answer.second_scores))
    return Case(answer, result, first, second)


def _comparable(question: QuestionModel, answers: Sequence[Answer]) -> tuple[list[Answer], Counter[Oddity]]:
    marked = [answer for answer in answers if answer.scores]
    for answer in marked:
        check_answer(answer, question.rubric)
    oddities: Counter[Oddity] = Counter()
    oddities["unmarked"] = len(answers) - len(marked)
    oddities["unknown_criteria"] = sum(not answer.scores.keys() <= question.scales.keys() for answer in marked)
    return [answer for answer in marked if answer.scores.keys() & question.scales.keys()], oddities


def graded_cases(
    grader: Grader, answers: Sequence[Answer], budget: Budget, method: str | None, progress: Progress
) -> Cases:
    """Grade one question's marked answers as if they were unmarked."""
    question = grader.model_of(answers[0])
    marked, oddities = _comparable(question, answers)
    results = grader.predict(marked, budget=budget, method=method, progress=progress)
    cases = [_case(question, answer, result) for answer, result in zip(marked, results, strict=True)]
    learned = question.learned_from(marked)
    familiar = np.isin(fingerprints([answer.text for answer in marked]), question.held_out.texts)
    oddities["learned_from"] = sum(learned)
    oddities["picked"] = sum(answer.picked for answer in marked)
    oddities["same_text"] = sum(
        not seen and len(answer.text) >= _TOO_LONG_TO_COINCIDE
        for answer, seen in compress(zip(marked, learned, strict=True), familiar)
    )
    held_out = question.held_out_results(marked, budget) if any(learned) else [None] * len(marked)
    unseen = [
        replace(case, result=unseen_result) if unseen_result else case
        for case, unseen_result in zip(cases, held_out, strict=True)
    ]
    return Cases(cases, unseen, oddities)


def held_out_cases(question: QuestionModel, answers: Sequence[Answer], budget: Budget) -> Cases:
    """The predictions that were made for one question's marked answers while each was left out of the learning."""
    marked, oddities = _comparable(question, answers)
    results = question.held_out_results(marked, budget) if marked else []
    cases = [_case(question, answer, result) for answer, result in zip(marked, results, strict=True) if result]
    # An answer marked in full is barred from calibrating only if it was picked, for being hard, and not drawn.
    barred = np.isnan(question.held_out.differences)
    picked = set(zip(question.held_out.ids[barred], question.held_out.texts[barred], strict=True))
    drawn = [
        case
        for case in cases
        if case.first.total is None or tuple(fingerprints([case.answer.id, case.answer.text])) not in picked
    ]
    oddities["unmarked"] = 0
    oddities["not_held_out"], oddities["not_random"] = len(marked) - len(cases), len(cases) - len(drawn)
    return Cases(drawn, cases, oddities)
