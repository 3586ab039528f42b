"""The pages that students get back: one printed page each, across questions."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from konkyo._core.records import Answer, Result
from konkyo._core.rubric import Rubric
from konkyo._files import Roster, Student, roster_of
from konkyo._reports.page import page_language, write_page
from konkyo._reports.questions import QuestionView, Row, aspect_views, questions_of, rows_of
from konkyo.decide._aspects import headings_of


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
