"""The pages that students get back: one printed page each, across questions."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from konkyo._core.records import Answer, Result
from konkyo._core.rubric import Rubric
from konkyo._reports.page import page_language, write_page
from konkyo._reports.questions import Row, rows_of

_NAME_HEADERS = (
    *((header,) for header in ("氏名", "名前", "生徒名", "生徒氏名", "name", "fullname", "studentname", "student")),
    ("姓", "名"),
    ("firstname", "lastname"),
    ("firstname", "surname"),
)


@dataclass(frozen=True, slots=True)
class _Student:
    rows: Sequence[Row]

    @property
    def id(self) -> str:
        return self.rows[0].answer.id

    @property
    def names(self) -> set[str]:
        return {_name(row.answer) for row in self.rows} - {""}

    @property
    def awaiting(self) -> int:
        return sum(row.result.decision == "review" for row in self.rows)

    @property
    def total(self) -> float:
        return sum(row.result.total for row in self.rows)

    @property
    def full_marks(self) -> float | None:
        each = [row.question.full_marks for row in self.rows]
        return None if None in each else sum(marks or 0 for marks in each)


def write_feedback_pages(
    path: str | os.PathLike[str],
    answers: Iterable[Answer],
    results: Iterable[Result],
    *,
    rubric: Rubric | None = None,
    language: str | None = None,
) -> None:
    """Write one HTML file that prints a page a student. An answer that awaits review shows no score."""
    rows = rows_of(answers, results, rubric)
    language = page_language(language, (row.answer.text for row in rows))
    write_page(path, "feedback.html", language=language, students=_students(rows))


def _students(rows: Sequence[Row]) -> list[_Student]:
    by_id: dict[str | int, list[Row]] = {}
    for position, row in enumerate(rows):
        by_id.setdefault(row.answer.id or position, []).append(row)
    students = []
    for group in by_id.values():
        student = _Student(sorted(group, key=lambda row: row.question.number))
        # Ids are unique only within a question: never put two people's answers on one page.
        students += _split_by_name(student) if len(student.names) > 1 else [student]
    return students


def _split_by_name(student: _Student) -> list[_Student]:
    by_name: dict[str, list[Row]] = {}
    for row in student.rows:
        by_name.setdefault(_name(row.answer), []).append(row)
    return [_Student(rows) for rows in by_name.values()]


def _name(answer: Answer) -> str:
    cells = {
        re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", key)).lower(): cell for key, cell in answer.extra.items()
    }
    for headers in _NAME_HEADERS:
        if all(cells.get(header, "").strip() for header in headers):
            return " ".join(part for header in headers for part in cells[header].split())
    return ""
