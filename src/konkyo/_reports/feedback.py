"""Write the feedback: a sheet of A4 for each student, as one file or a file each."""

from __future__ import annotations

import os
import re
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from konkyo._core.files import atomic_file
from konkyo._core.records import Answer, Result
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._core.scan import UNREAD
from konkyo._files import Roster, Student
from konkyo._marking.statistics import FEWEST_TO_SHOW
from konkyo._reports.handwriting import handwriting_of
from konkyo._reports.page import page_language, shared_environment, write_page
from konkyo._reports.student_marks import class_marks

FEEDBACK_SUFFIXES = (".html", ".zip")

_UNSAFE_IN_A_NAME = re.compile(r"[^\w\-]+")
_LONGEST_NAME = 50


def right_answer(rubric: QuestionRubric) -> str:
    """Give the answer that a student is shown: the keys', which follow a correction, or else the model answer."""
    keys = [criterion.key.right_answer() for criterion in rubric.criteria.values() if criterion.key]
    is_keyed = keys and len(keys) == len(rubric.criteria)
    return rubric.model_answers[0].strip() if rubric.model_answers and not is_keyed else " / ".join(keys)


def file_name(student: Student, place: int, students: int, suffix: str) -> str:
    """Name a student's own file. The number in front keeps the roster's order, and namesakes apart."""
    label = _UNSAFE_IN_A_NAME.sub("_", student.label)[:_LONGEST_NAME]
    return f"{place:0{len(str(students))}}_{label}{suffix}"


def write_feedback_pages(
    path: str | os.PathLike[str],
    answers: Iterable[Answer],
    results: Iterable[Result],
    *,
    rubric: Rubric | None = None,
    language: str | None = None,
    exam: str = "",
    roster: Roster | None = None,
    right_answers: bool = False,
    rank: bool = False,
) -> None:
    """Write one HTML file that prints a sheet a student, or a .zip with a file for each.

    An answer that awaits review shows no score, and an absent student gets no sheet. `exam` is the name on every page,
    and `rank` adds the rank and 偏差値. Give a sheet's `roster` with answers that were copied out of it.
    """
    answers = answers if isinstance(answers, Sequence) else list(answers)
    marks = class_marks(answers, results, rubric, roster)
    shown = {question.name: right_answer(question.rubric) for question in marks.questions if right_answers}
    context = {
        "exam": exam,
        "right_answers": shown if any(shown.values()) else {},
        "rates": {name: rate for name, rate in marks.rates.items() if len(marks.lines[name]) >= FEWEST_TO_SHOW},
        "means": marks.means,
        "mean": marks.mean,
        "rank": rank,
        "handwriting_of": handwriting_of,
        "UNREAD": UNREAD,
    }
    language = page_language(language, (answer.text for answer in answers))
    if Path(path).suffix.lower() != ".zip":
        papers, absent = marks.students, marks.absent
        write_page(
            path, "feedback.html", language=language, papers=papers, absent=absent, is_one_student=False, **context
        )
        return
    template = shared_environment().get_template("feedback.html")
    with atomic_file(Path(path)) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive:
        for place, paper in enumerate(marks.students, 1):
            page = template.render(language=language, papers=[paper], is_one_student=True, **context)
            archive.writestr(file_name(paper.student, place, len(marks.students), ".html"), page)
