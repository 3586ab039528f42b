"""The blind audit: a person marks a random sample of the automatic marks without seeing them."""

from __future__ import annotations

import json
import math
import random
from collections import Counter
from dataclasses import replace
from typing import Any

from konkyo._app.exams import ledger
from konkyo._app.exams.criteria import Criteria, criteria_of
from konkyo._app.exams.errors import ConflictError
from konkyo._app.exams.exam import Exam, Transaction, now
from konkyo._app.exams.models import anything_left
from konkyo._reports.marking import Audit, outcome_of
from konkyo.decide._routing import error_upper_bound
from konkyo.decide._rules import apply_rules

CONFIDENCE = 0.95
USUAL_SIZE = 59
"""With no error among them, the bound is 5 %."""


def start_audit(exam: Exam, number: int, size: int = USUAL_SIZE, marker: str = "") -> None:
    """Fix the automatic marks and the size of the sample, before any of it is looked at."""
    with exam.writing() as db:
        ledger.require_open(question := db.question(number))
        appealed = {card["id"]: card["students"] for card in ledger.appealed_counts(db, number)}
        cards = {card["id"]: card for card in db.cards("question = ? AND cards.done = 0 ORDER BY cards.id", number)}
        counts = {key: card["copies"] - appealed.get(key, 0) for key, card in cards.items()}
        # Students are drawn, not texts: a wrong mark on ten identical answers is ten wrong marks.
        students = list(Counter(counts).elements())
        if question["audit"] or not students or anything_left(db, number):
            raise ConflictError(
                "not_ready",
                "An audit needs automatic marks that have had none yet, and no answer left for a person.",
                "抜き取り検査は、人の採点がすべて終わり、未検査の自動採点があるときに始められます。",
            )
        model = ", ".join(models_of(db, number))
        audit = db.insert("audits", question=number, model=model, population=len(students), at=now())
        rng = random.Random(f"{db.settings['seed']} audit {audit}")
        for card, draws in Counter(rng.sample(students, min(size, len(students)))).items():
            db.insert("audited", audit=audit, card=card, draws=draws, scores=_given_scores(db, cards[card]))
        db.run("UPDATE cards SET in_audit = 0 WHERE question = ?", (number,))
        db.run_many("UPDATE cards SET in_audit = ? WHERE id = ?", [(count, card) for card, count in counts.items()])
        db.update("questions", number, audit=audit, offer=None, asked=False, epoch=question["epoch"] + 1)
        ledger.begin(db, "audit", question["name"], marker)


def models_of(db: Transaction, question: int) -> list[str]:
    """Those whose automatic marks count now, the earliest first."""
    query = (
        "SELECT model FROM cards JOIN entries ON entries.id = entry JOIN given ON given.id = given"
        " WHERE question = ? AND cards.done = 0 GROUP BY model ORDER BY min(given.id)"
    )
    return [model for (model,) in db.all(query, question)]


def is_unfinished(db: Transaction, question: Any) -> bool:
    return db.one("SELECT 1 FROM audited WHERE audit = ? AND wrong IS NULL", question["audit"]) is not None


def _is_drawn(db: Transaction, question: Any, card: int) -> bool:
    return db.one("SELECT 1 FROM audited WHERE audit = ? AND card = ?", question["audit"], card) is not None


def is_being_audited(db: Transaction, question: Any, card: int) -> bool:
    return _is_drawn(db, question, card) and is_unfinished(db, question)


def _given_scores(db: Transaction, card: Any) -> str:
    return str(db.one("SELECT scores FROM given WHERE id = ?", card["given"])[0])


def _is_wrong(given: str, card: Any, criteria: Criteria, tolerance: float) -> bool:
    """Whether an automatic mark differs from the one that a person has since given the card."""
    automatic = criteria.named(json.loads(given))
    scores = ledger.scores_of(criteria.named(json.loads(card["marks"])))
    wanted = apply_rules(criteria.rubric, card["text"], scores).scores
    return bool(round(sum(abs(automatic[name] - wanted[name]) for name in wanted), 9) > tolerance)


def record_check(db: Transaction, question: Any, number: int) -> None:
    """Follow a change to a card. Once the result is out, a correction is no longer blind, and only undoing counts."""
    if not _is_drawn(db, question, number):
        return
    card, audit = db.card(number), question["audit"]
    if not is_unfinished(db, question):
        if card["done"]:
            return
        db.run("UPDATE audits SET redone = redone + 1 WHERE id = ?", (audit,))
    criteria, tolerance = criteria_of(db, question["name"]), db.budget_of(question).tolerance
    (given,) = db.one("SELECT scores FROM audited WHERE audit = ? AND card = ?", audit, number)
    wrong = _is_wrong(given, card, criteria, tolerance) if card["done"] else None
    db.run("UPDATE audited SET wrong = ? WHERE audit = ? AND card = ?", (wrong, audit, number))


def _still_wrong(db: Transaction, question: Any, most_wrong: float) -> tuple[int, int]:
    """How many of the population's marks still stand, and at most how many of those are wrong."""
    number = question["id"]
    criteria, tolerance = criteria_of(db, question["name"]), db.budget_of(question).tolerance
    replaced = db.cards("cards.id IN (SELECT id FROM cards WHERE question = ? AND done AND in_audit)", number)
    corrected = sum(
        card["in_audit"] for card in replaced if _is_wrong(_given_scores(db, card), card, criteria, tolerance)
    )
    automatic = "SELECT total(copies) FROM cards WHERE question = ? AND done = 0 AND automatic = 1"
    standing = int(db.one(automatic, number)[0])
    standing -= sum(own["students"] for own in ledger.appealed_counts(db, number) if own["automatic"] > own["done"])
    return standing, min(standing, max(0, math.floor(most_wrong + 1e-9) - corrected))


def _audit(db: Transaction, question: Any, audit: Any) -> Audit:
    size, checked, errors = db.one(
        "SELECT sum(draws), sum(draws * (wrong IS NOT NULL)), sum(draws * wrong) FROM audited WHERE audit = ?",
        audit["id"],
    )
    (earlier,) = db.one("SELECT count(*) FROM audits WHERE question = ? AND id < ?", question["id"], audit["id"])
    found = audit["model"], audit["at"], audit["population"], size, checked
    if checked < size:
        return Audit(*found, None, None, earlier, redone=audit["redone"])
    bound = errors / size if size == audit["population"] else float(error_upper_bound(errors, size, CONFIDENCE))
    standing = wrong = None
    if audit["id"] == question["audit"]:
        standing, wrong = _still_wrong(db, question, bound * audit["population"])
    finished = Audit(*found, errors, bound, earlier, standing, wrong, audit["redone"])
    (answers,) = db.one("SELECT sum(copies) FROM cards WHERE question = ?", question["id"])
    return replace(finished, outcome=outcome_of(finished, db.budget_of(question), answers))


def audit_of(db: Transaction, question: Any) -> Audit | None:
    """The errors stay hidden until the end, so that nobody can stop at a good moment."""
    audit = db.one("SELECT * FROM audits WHERE id = ?", question["audit"])
    return None if audit is None else _audit(db, question, audit)


def audits_set_aside(db: Transaction, question: Any) -> list[Audit]:
    query = "SELECT * FROM audits WHERE question = ? AND id IS NOT ? ORDER BY id"
    return [_audit(db, question, audit) for audit in db.all(query, question["id"], question["audit"])]
