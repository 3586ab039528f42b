"""Freezing questions, with their model, rubric, budget and audit."""

from __future__ import annotations

from dataclasses import asdict

from konkyo._app.exams import ledger
from konkyo._app.exams.audit import is_unfinished
from konkyo._app.exams.errors import ConflictError, not_started
from konkyo._app.exams.exam import Exam, to_json
from konkyo._app.exams.models import anything_left


def finalise(exam: Exam, number: int | None, marker: str, reason: str = "", version: int | None = None) -> None:
    """One question, or with None all that are open. `version` is the exam's, as the page had it."""
    with exam.writing() as db:
        if not db.settings["started"]:
            raise not_started()
        for question in db.questions() if number is None else [db.question(number)]:
            name = question["name"]
            if question["finalised"]:
                continue
            if anything_left(db, question["id"]) or is_unfinished(db, question):
                raise ConflictError(
                    "not_ready",
                    f"{name} still has answers for a person, or an unfinished audit. Finish it, then finalise.",
                    f"{name} には、未採点の答案か、途中の抜き取り検査があります。終えてから確定してください。",
                )
            since = "SELECT 1 FROM actions WHERE id > ? AND question = ? AND kind != 'finalise'"
            if version is not None and db.one(since, version, name):
                raise ConflictError(
                    "conflict",
                    f"{name} has changed since this page was opened, so nothing was finalised. Look at it again.",
                    f"{name} は、この画面を開いた後に変更されました。確定していません。もう一度確認してください。",
                )
            detail = {"budget": asdict(db.budget_of(question)), "model": db.settings["model"]}
            action = ledger.begin(db, "finalise", name, marker, reason, detail=detail)
            db.update(
                "questions", question["id"], finalised=action, offer=None, asked=False, epoch=question["epoch"] + 1
            )
            db.run("UPDATE cards SET shown = automatic WHERE question = ?", (question["id"],))


def reopen(exam: Exam, number: int, marker: str, reason: str) -> None:
    """For a question that was finalised by mistake. The ledger and the report say who reopened it, and why.

    Its marks keep their limits, whatever the exam's have since become, until they are withdrawn.
    """
    with exam.writing() as db:
        question = db.question(number)
        if not question["finalised"]:
            return
        ledger.begin(db, "reopen", question["name"], marker, reason, target=question["finalised"])
        has_automatic = db.one("SELECT 1 FROM cards WHERE question = ? AND automatic", number)
        db.update("questions", number, finalised=None, budget=to_json(asdict(db.budget_of(question))))
        if not has_automatic and db.budget_of(question) != db.budget:
            db.update("questions", number, budget=None, looks=0, allowance=0)
