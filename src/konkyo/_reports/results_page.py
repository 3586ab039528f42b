"""Write the marker's page of results, with the doubtful answers first."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from konkyo._core.messages import join, tr
from konkyo._core.records import Answer, Reason, Result
from konkyo._core.rubric import Rubric
from konkyo._files import Roster, roster_of
from konkyo._reports.handwriting import handwriting_of
from konkyo._reports.page import page_language, write_page
from konkyo._reports.questions import Row, questions_of, rows_of

_ROWS_A_PAGE = 100
_DECISIONS = ("review", "auto", "marked")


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
    if absent := dict.fromkeys(row.student for row in rows if row.result.decision == "absent"):
        names = join(absent, ", ", "、")
        notes = [*notes, Reason("absent", tr("Absent, and left out of this page: {names}.", names=names))]
        rows = [row for row in rows if row.result.decision != "absent"]
    write_page(
        path,
        "results.html",
        crop_of=_crop_of,
        language=page_language(language, (row.answer.text for row in rows)),
        rows=sorted(rows, key=_doubtful_first),
        rows_a_page=_ROWS_A_PAGE,
        questions=questions_of(rows),
        decisions=_DECISIONS,
        counts=Counter(row.result.decision for row in rows),
        notes=list(dict.fromkeys(notes)),
        models=sorted({row.result.model for row in rows} - {""}),
    )


def _crop_of(row: Row) -> str:
    """The image of a handwritten answer that awaits review, as an address that holds it. Empty for any other."""
    found = handwriting_of(row.answer) if row.result.decision == "review" else None
    return found.address if found else ""


def _doubtful_first(row: Row) -> tuple[int, float]:
    result = row.result
    return _DECISIONS.index(result.decision), result.confidence if result.decision == "review" else 0
