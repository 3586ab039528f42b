"""An exam's sign-off report: what the ledger says of its marks, and then how each model did on the random sample."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from konkyo._app.exams import ledger
from konkyo._app.exams.audit import audit_of, audits_set_aside, models_of
from konkyo._app.exams.criteria import Criteria, criteria_of
from konkyo._app.exams.exam import Exam, Transaction
from konkyo._app.exams.training import answer_of
from konkyo._core.records import Result
from konkyo._files import Sheet
from konkyo._grading.folder import read_folder
from konkyo._grading.grader import Grader
from konkyo._grading.markers import is_disputed
from konkyo._reports.marking import Marking, QuestionMarking, Signature, judge_marking, sources_of
from konkyo.scorers._base import Settings

if TYPE_CHECKING:
    from konkyo._reports.signoff import Report

_AS_IN_THE_SHEET = (
    "SELECT position FROM answers JOIN cards ON cards.id = card"
    " WHERE question = ? AND done AND version = 0 AND appeal IS NULL"
)


def _run_of(db: Transaction, question: Any) -> Any:
    """The one that gave the automatic marks, or else the latest."""
    return db.one("SELECT * FROM runs WHERE id = ?", question["decider"] or question["run"])


def _keys_known_to(run: Any, criteria: Criteria) -> dict[str, str]:
    """By the names that the criteria had when the model learned."""
    return dict(json.loads(run["keys"])) if run["keys"] else {key: key for key in criteria.keys.values()}


def _question_marking(db: Transaction, question: Any, sheet: Sheet, results: Sequence[Result]) -> QuestionMarking:
    name, number, run = question["name"], question["id"], _run_of(db, question)
    criteria, signed = criteria_of(db, name), "SELECT author, at, reason FROM actions WHERE"
    final = db.one(f"{signed} id = ?", question["finalised"])
    earlier = criteria.named({key: own for own, key in _keys_known_to(run, criteria).items()}) if run else {}
    return QuestionMarking(
        *sources_of(result for result in results if result.question == name),
        budget=db.budget_of(question),
        models=models_of(db, number),
        audit=audit_of(db, question),
        audits_set_aside=audits_set_aside(db, question),
        appeals=sum(card["students"] for card in ledger.appealed_counts(db, number)),
        finalised=Signature(*final) if final else None,
        reopened=[Signature(*own) for own in db.all(f"{signed} kind = 'reopen' AND question = ?", name)],
        renamed={before: after for after, before in earlier.items() if before != after},
        disputed=sum(is_disputed(sheet[position]) for (position,) in db.all(_AS_IN_THE_SHEET, number)),
    )


def marking_of_exam(db: Transaction, sheet: Sheet, results: Sequence[Result]) -> Marking:
    questions = {own["name"]: _question_marking(db, own, sheet, results) for own in db.questions()}
    return judge_marking(db.settings["name"], questions, db.settings["created"])


def _model_report(exam: Exam, db: Transaction, question: Any) -> Report | None:
    """On the random sample alone: the answers that were picked for being hard say nothing of the rest."""
    from konkyo._reports.signoff import build_report

    name, run = question["name"], _run_of(db, question)
    cards = [card for card in map(db.card, json.loads(run["calibrating"])) if card["done"]] if run else []
    if not cards:
        return None
    # With no server, whatever the environment names: an exam must not cause its answers to be sent.
    models, _ = read_folder(exam.model_folder(run["id"]), Settings(llm_url="", llm_name=""))
    criteria = Criteria(models[name].rubric, _keys_known_to(run, criteria_of(db, name)))
    drawn = "SELECT coalesce(nullif(student, ''), nullif(name, ''), id) FROM answers WHERE card = ? ORDER BY draw"
    return build_report(
        Grader(models, db.budget_of(question)),
        [answer_of(card, name, criteria) for card in cards],
        held_out=True,
        students={(name, str(card["id"])): db.one(drawn, card["id"])[0] for card in cards},
    )


def write_exam_report(
    path: Path, exam: Exam, db: Transaction, sheet: Sheet, results: Sequence[Result], language: str | None
) -> None:
    from konkyo._reports.signoff import joined_reports, save_report

    questions = db.questions()
    reports = [report for question in questions if (report := _model_report(exam, db, question))]
    report = replace(
        joined_reports(reports, db.budget), sheet=db.settings["file"], marking=marking_of_exam(db, sheet, results)
    )
    save_report(path, report, language or questions[0]["language"])
