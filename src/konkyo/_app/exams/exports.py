"""The files that an exam gives back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from konkyo._app.exams.automatic import showing
from konkyo._app.exams.carried import with_records
from konkyo._app.exams.criteria import criteria_of
from konkyo._app.exams.errors import not_started
from konkyo._app.exams.exam import Exam, Transaction
from konkyo._app.exams.exported_sheet import sheet_to_export
from konkyo._app.exams.grid.confirming import with_agreed_grounds
from konkyo._app.exams.history import history_rows
from konkyo._app.exams.results import CARDS_WITH_RESULTS, result_of
from konkyo._app.exams.signing import marking_of_exam, write_exam_report
from konkyo._app.exams.students import COPIES
from konkyo._core.records import Answer, Result
from konkyo._files import Sheet, write_gradebook, write_results
from konkyo._files.formats.delimited import write_delimited
from konkyo._files.formats.json_file import write_json_lines
from konkyo._files.rubrics import rubric_to_yaml
from konkyo._reports import write_class_page, write_feedback_pages, write_results_page
from konkyo._reports.marking import without_failed_marks

ExportName = Literal[
    "marks.xlsx",
    "marks.csv",
    "marks.jsonl",
    "marks.html",
    "gradebook.xlsx",
    "feedback.html",
    "class.html",
    "report.html",
    "history.csv",
    "rubric.yaml",
]


def _results(db: Transaction, sheet: Sheet) -> list[Result]:
    criteria = {question["id"]: criteria_of(db, question["name"]) for question in db.questions()}
    cards = {card["id"]: card for card in db.run(CARDS_WITH_RESULTS)}
    stored = db.all(f"{COPIES} ORDER BY position")
    found = {
        (card, own): result_of(cards[card], criteria[cards[card]["question"]], own)
        for card, own in {(row["card"], row["own"]) for row in stored}
    }
    return [
        replace(found[row["card"], row["own"]], id=a.id, question=a.question)
        for row, a in zip(stored, sheet, strict=True)
    ]


def _record(answer: Answer, result: Result, needed: Sequence[str]) -> dict[str, Any]:
    """It has no total unless it has the `needed` criteria."""
    record = result.to_record() | ({"comment": answer.comment} if answer.comment else {})
    return record if all(name in result.criteria for name in needed) else record | {"total": None}


def _write(path: Path, exam: Exam, db: Transaction, language: str | None) -> None:
    rubric = db.rubric
    if path.name == "rubric.yaml":
        path.write_text(rubric_to_yaml(rubric), encoding="utf-8")
        return
    if not db.settings["started"]:
        raise not_started()
    if path.name == "history.csv":
        write_delimited(path, history_rows(db))
        return
    sheet = sheet_to_export(db)
    results, criteria = _results(db, sheet), {name: list(own.criteria) for name, own in rubric.questions.items()}
    if path.name == "report.html":
        write_exam_report(path, exam, db, sheet, results, language)
    elif path.name == "marks.html":
        notes = marking_of_exam(db, sheet, results).findings
        write_results_page(path, sheet, with_agreed_grounds(db, results), rubric=rubric, notes=notes, language=language)
    elif path.name == "feedback.html":
        results = without_failed_marks(with_agreed_grounds(db, results), marking_of_exam(db, sheet, results))
        write_feedback_pages(path, sheet, results, rubric=rubric, language=language, exam=db.settings["name"])
    elif path.name == "class.html":
        write_class_page(path, sheet, results, rubric=rubric, language=language, exam=db.settings["name"])
    elif path.name == "gradebook.xlsx":
        write_gradebook(path, sheet, without_failed_marks(results, marking_of_exam(db, sheet, results)), rubric)
    elif path.name == "marks.jsonl":
        pairs = zip(sheet, results, strict=True)
        write_json_lines(path, (_record(a, own, criteria[a.question]) for a, own in pairs))
    else:
        write_results(path, with_records(db, sheet), results, criteria=criteria)


def export(exam: Exam, name: ExportName, language: str | None = None) -> bytes:
    """Made inside the exam's folder, so that even a crash leaves no student's words anywhere else."""
    with (
        showing(exam, "?", name != "rubric.yaml") as db,
        TemporaryDirectory(prefix="export-", dir=exam.folder) as scratch,
    ):
        path = Path(scratch, name)
        _write(path, exam, db, language)
        return path.read_bytes()
