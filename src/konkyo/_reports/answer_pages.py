"""Write the pages that list marked answers: the marker's page of results, and each student's feedback."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from konkyo._core.records import Answer, Reason, Result
from konkyo._core.rubric import Rubric
from konkyo._files import Roster, Student, roster_of
from konkyo._marking.essays import are_essays, is_trait
from konkyo._reports.page import page_language, write_page
from konkyo._reports.questions import QuestionView, Row, aspect_views, questions_of, rows_of
from konkyo.decide._rules import headings_of

_ROWS_A_PAGE = 100
_DECISIONS = ("review", "auto", "marked")

_SHOWN_BY_KONKYO = "evidence.agreed"


def write_results_page(
    path: str | os.PathLike[str],
    answers: Iterable[Answer],
    results: Iterable[Result],
    *,
    rubric: Rubric | None = None,
    notes: Sequence[Reason] = (),
    language: str | None = None,
    roster: Roster | None = None,
) -> None:
    """Write one self-contained HTML page. `language` is the one it opens in: by default, that of the answers."""
    answers = answers if isinstance(answers, Sequence) else list(answers)
    rows = rows_of(answers, results, rubric)
    students = (roster or roster_of(answers)).by_position()
    rows = [replace(row, student=student.label) for row, student in zip(rows, students, strict=True)]
    write_page(
        path,
        "results.html",
        language=page_language(language, (row.answer.text for row in rows)),
        rows=sorted(rows, key=_doubtful_first),
        rows_a_page=_ROWS_A_PAGE,
        questions=questions_of(rows),
        decisions=_DECISIONS,
        counts=Counter(row.result.decision for row in rows),
        notes=list(dict.fromkeys(notes)),
        models=sorted({row.result.model for row in rows} - {""}),
    )


def _doubtful_first(row: Row) -> tuple[int, float]:
    result = row.result
    return _DECISIONS.index(result.decision), result.confidence if result.decision == "review" else 0


@dataclass(frozen=True, slots=True)
class _Page:
    student: Student
    sections: Sequence[tuple[QuestionView, Row | None]]
    """The student's questions in the exam's order, with None for an answer that is missing."""

    @property
    def awaiting(self) -> int:
        return sum(row.result.decision == "review" for _, row in self.sections if row)

    @property
    def total(self) -> float:
        return sum(row.result.total for _, row in self.sections if row)

    @property
    def full_marks(self) -> float | None:
        each = [question.full_marks for question, _ in self.sections]
        return None if None in each else sum(marks or 0 for marks in each)


def _without_false_reasons(row: Row) -> Row:
    """On an essay's traits, keep only what a person underlined. A model marks wording that better essays share."""
    reasons = tuple(reason for reason in row.result.reasons if reason.code != _SHOWN_BY_KONKYO)
    is_konkyos = len(reasons) < len(row.result.reasons)
    marks = dict(row.result.criteria)
    for name, mark in marks.items():
        if is_trait(row.question.rubric, name) and (is_konkyos or not mark.by_person):
            marks[name] = replace(mark, evidence=(), unmet=())
    if any(mark.evidence or mark.unmet for mark in marks.values()):
        reasons = row.result.reasons
    return replace(row, result=replace(row.result, criteria=marks, reasons=reasons))


def write_feedback_pages(
    path: str | os.PathLike[str],
    answers: Iterable[Answer],
    results: Iterable[Result],
    *,
    rubric: Rubric | None = None,
    language: str | None = None,
    exam: str = "",
    roster: Roster | None = None,
) -> None:
    """Write one HTML file that prints a page a student. An answer that awaits review shows no score.

    `exam` is the name on every page. Give a sheet's `roster` with answers that were copied out of it.
    """
    answers = answers if isinstance(answers, Sequence) else list(answers)
    rows = rows_of(answers, results, rubric)
    questions = questions_of(rows)
    essays = {one.name for one in questions if are_essays(row.answer.text for row in rows if row.question is one)}
    rows = [_without_false_reasons(row) if row.question.name in essays else row for row in rows]
    pages = [
        _Page(
            student,
            [
                (question, rows[student.answers[question.name]] if question.name in student.answers else None)
                for question in questions
                if question.name in student.answers or question.name in student.missing
            ],
        )
        for student in (roster or roster_of(answers)).students
    ]
    language = page_language(language, (row.answer.text for row in rows))
    aspects = partial(aspect_views, headings_of(question.rubric for question in questions))
    write_page(path, "feedback.html", language=language, pages=pages, exam=exam, aspects=aspects)
