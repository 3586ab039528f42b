"""The blind audit: a person marks a random sample of the automatic marks without seeing them."""

from __future__ import annotations

import json
import random
from collections import Counter
from collections.abc import Mapping
from typing import Any

from konkyo._app.exams.errors import ConflictError
from konkyo._app.exams.exam import Exam, Transaction, now, to_json
from konkyo._app.exams.models import forget_model
from konkyo._app.exams.views import Audit
from konkyo.decide._routing import error_upper_bound
from konkyo.decide._rules import apply_rules

CONFIDENCE = 0.95
USUAL_SIZE = 59
"""With no error among them, the bound is 5 %."""


def start_audit(exam: Exam, number: int, size: int = USUAL_SIZE) -> None:
    """Fix the model, the automatic set and the size of the sample, before any of it is looked at."""
    with exam.writing() as db:
        question = db.question(number)
        cards = db.all("SELECT id, copies, automatic FROM cards WHERE question = ? AND done = 0 ORDER BY id", number)
        if question["audit"] or not cards or not all(card["automatic"] for card in cards):
            raise ConflictError(
                "not_ready",
                "An audit needs automatic marks that have had none yet, and no answer left for a person.",
                "抜き取り検査は、人の採点がすべて終わり、未検査の自動採点があるときに始められます。",
            )
        # Students are drawn, not texts: a wrong mark on ten identical answers is ten wrong marks.
        students = [card["id"] for card in cards for _ in range(card["copies"])]
        (model,) = db.one("SELECT model FROM runs WHERE id = ?", question["run"])
        audit = db.insert("audits", question=number, model=model, population=len(students), at=now())
        rng = random.Random(f"{db.settings['seed']} audit {audit}")
        for card, draws in Counter(rng.sample(students, min(size, len(students)))).items():
            (result,) = db.one("SELECT result FROM predictions WHERE run = ? AND card = ?", question["run"], card)
            scores = {name: mark["score"] for name, mark in json.loads(result)["criteria"].items()}
            db.insert("audited", audit=audit, card=card, draws=draws, scores=to_json(scores))
        db.update("questions", number, audit=audit, epoch=question["epoch"] + 1)


def learn_afresh(exam: Exam, number: int) -> None:
    """Give up the model and its audit. The audited marks stay, and teach the next model."""
    with exam.writing() as db:
        forget_model(db, db.question(number)["id"])


def is_being_audited(db: Transaction, question: Any, card: int) -> bool:
    """Once an audit's result has been shown it stands: a mark that is corrected then is no longer blind."""
    unfinished = db.one("SELECT 1 FROM audited WHERE audit = ? AND wrong IS NULL", question["audit"])
    return bool(unfinished and db.one("SELECT 1 FROM audited WHERE audit = ? AND card = ?", question["audit"], card))


def record_check(db: Transaction, question: Any, card: Any, scores: Mapping[str, float] | None) -> None:
    """Compare a person's scores, or with None take the comparison back."""
    audit, wrong = question["audit"], None
    if scores is not None:
        automatic = json.loads(db.one("SELECT scores FROM audited WHERE audit = ? AND card = ?", audit, card["id"])[0])
        wanted = apply_rules(db.rubric_of(question["id"]), card["text"], scores).scores
        wrong = round(sum(abs(automatic[name] - wanted[name]) for name in wanted), 9) > db.budget.tolerance
    db.run("UPDATE audited SET wrong = ? WHERE audit = ? AND card = ?", (wrong, audit, card["id"]))


def audit_of(db: Transaction, question: Any) -> Audit | None:
    """The errors stay hidden until the end, so that nobody can stop at a good moment."""
    if (audit := db.one("SELECT * FROM audits WHERE id = ?", question["audit"])) is None:
        return None
    size, checked, errors = db.one(
        "SELECT sum(draws), sum(draws * (wrong IS NOT NULL)), sum(draws * wrong) FROM audited WHERE audit = ?",
        audit["id"],
    )
    bound = None
    if checked == size:
        bound = errors / size if size == audit["population"] else float(error_upper_bound(errors, size, CONFIDENCE))
    (earlier,) = db.one("SELECT count(*) FROM audits WHERE question = ? AND id < ?", question["id"], audit["id"])
    errors = None if bound is None else errors
    return Audit(audit["model"], audit["at"], audit["population"], size, checked, errors, bound, earlier)
