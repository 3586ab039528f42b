"""The files that an exam gives back."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from konkyo._app.exams.automatic import showing
from konkyo._app.exams.criteria import criteria_of
from konkyo._app.exams.errors import ConflictError, not_started
from konkyo._app.exams.exam import Exam, Transaction
from konkyo._app.exams.history import history_rows
from konkyo._app.exams.progress import question_progress
from konkyo._app.exams.results import CARDS_WITH_RESULTS, result_of
from konkyo._app.exams.students import COPIES
from konkyo._app.exams.training import answer_of
from konkyo._core.records import Reason, Result
from konkyo._files import Sheet, write_gradebook, write_results
from konkyo._files.formats.delimited import write_delimited
from konkyo._files.rubrics import rubric_to_yaml
from konkyo._grading.folder import read_folder
from konkyo._grading.grader import Grader
from konkyo._grading.question import QuestionModel
from konkyo._reports import write_feedback_pages, write_results_page
from konkyo.scorers._base import Settings

ExportName = Literal[
    "marks.xlsx",
    "marks.csv",
    "marks.jsonl",
    "marks.html",
    "gradebook.xlsx",
    "feedback.html",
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
    if [row["id"] for row in stored] != [answer.id for answer in sheet]:
        raise ConflictError(
            "sheet_changed",
            f"{sheet.path} no longer holds the answers that were marked. Put the original back, or export history.csv.",
            f"{sheet.path} が採点時から変わっています。元のファイルに戻すか、history.csv を書き出してください。",
        )
    return [
        replace(found[row["card"], row["own"]], id=a.id, question=a.question)
        for row, a in zip(stored, sheet, strict=True)
    ]


def audit_notes(db: Transaction) -> Iterator[Reason]:
    for (number,) in db.all("SELECT id FROM questions"):
        progress = question_progress(db, number)
        name, audit = progress.name, progress.audit
        if audit and audit.bound is not None:
            bound, attempt = f"{math.ceil(audit.bound * 1000) / 10:g} %", audit.earlier_audits + 1
            yield Reason(
                "audit",
                f"{name}: blind audit {attempt} found {audit.errors} wrong among {audit.size} of the "
                f"{audit.population} automatic marks by {audit.model}. "
                f"At 95 % confidence, at most {bound} of those marks were wrong.",
                f"{name}: {audit.model} による自動採点 {audit.population} 件から {audit.size} 件を抜き取り検査し"
                f"（{attempt} 回目）、誤りは {audit.errors} 件でした。"
                f"自動採点分の誤り率は、信頼度 95 % で {bound} 以下です。",
            )
        elif progress.automatic:
            yield Reason(
                "unaudited",
                f"{name}: the {progress.automatic} automatic marks have not been audited.",
                f"{name}: 自動採点 {progress.automatic} 件の抜き取り検査は済んでいません。",
            )


def _write_report(path: Path, exam: Exam, db: Transaction, language: str | None) -> None:
    """On the random sample alone: the answers that were picked for being hard say nothing of the rest."""
    from konkyo._reports.signoff import write_report

    models: dict[str, QuestionModel] = {}
    answers = []
    for name, run, calibrating in db.all(
        "SELECT name, run, calibrating FROM questions JOIN runs ON runs.id = coalesce(decider, run)"
    ):
        if cards := [card for card in map(db.card, json.loads(calibrating)) if card["done"]]:
            models |= read_folder(exam.model_folder(run), Settings())[0]
            answers += [answer_of(card, name, criteria_of(db, name)) for card in cards]
    if not models:
        raise ConflictError(
            "not_ready",
            "The report is about the model, and none has been tested yet. Mark the random sample first.",
            "報告書はモデルの精度をまとめたものですが、検証済みのモデルがまだありません。先に無作為標本を採点してください。",
        )
    write_report(path, Grader(models, db.budget), answers, held_out=True, language=language)


def _write(path: Path, exam: Exam, db: Transaction, language: str | None) -> None:
    if path.name == "rubric.yaml":
        path.write_text(rubric_to_yaml(db.rubric), encoding="utf-8")
    elif not db.settings["started"]:
        raise not_started()
    elif path.name == "history.csv":
        write_delimited(path, history_rows(db))
    elif path.name == "report.html":
        _write_report(path, exam, db, language)
    else:
        sheet, rubric = exam.load_sheet(db), db.rubric
        results = _results(db, sheet)
        if path.name == "marks.html":
            write_results_page(path, sheet, results, rubric=rubric, notes=list(audit_notes(db)), language=language)
        elif path.name == "feedback.html":
            write_feedback_pages(path, sheet, results, rubric=rubric, language=language)
        elif path.name == "gradebook.xlsx":
            write_gradebook(path, sheet, results)
        else:
            criteria = {name: list(question.criteria) for name, question in rubric.questions.items()}
            write_results(path, sheet, results, criteria=criteria)


def export(exam: Exam, name: ExportName, language: str | None = None) -> bytes:
    """Made inside the exam's folder, so that even a crash leaves no student's words anywhere else."""
    with (
        showing(exam, "?", name != "rubric.yaml") as db,
        TemporaryDirectory(prefix="export-", dir=exam.folder) as scratch,
    ):
        path = Path(scratch, name)
        _write(path, exam, db, language)
        return path.read_bytes()
