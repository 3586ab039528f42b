"""The blind audit: a person marks a random sample of the automatic marks without seeing them."""

from __future__ import annotations

import json
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from konkyo._core.budget import Budget
from konkyo._core.messages import tr
from konkyo._exam import ledger
from konkyo._exam.disputes import open_disputes
from konkyo._exam.ledger import CARDS_WITH_RESULTS, Criteria, criteria_of, result_of
from konkyo._exam.models import anything_left
from konkyo._exam.store import ConflictError, Exam, Transaction, now, to_json
from konkyo._marking.audit import USUAL_SIZE, Audit, Since, difference, is_error, judged, rests_on_a_model
from konkyo.decide._rules import apply_rules

_REPLACED = (
    "SELECT text, marks, in_audit - coalesce(draws, 0), coalesce(audited.scores, given.scores) FROM cards"
    " INDEXED BY cards_replaced JOIN contents ON contents.card = cards.id JOIN entries ON entries.id = entry"
    " LEFT JOIN given ON given.id = given LEFT JOIN audited ON audited.card = cards.id AND audit = ?"
    " WHERE question = ? AND cards.done AND in_audit"
)
_APPEALED = (
    f"SELECT text, own.marks, 1, scores FROM {ledger.APPEALS} CROSS JOIN cards ON cards.id = answers.card"
    " JOIN contents ON contents.card = cards.id JOIN entries AS shared ON shared.id = entry"
    " JOIN given ON given.id = shared.given"
    " WHERE own.version > ? AND question = ? AND own.done AND NOT cards.done AND in_audit"
)
"""Each gives a text, a person's marks, how many of the population have them and were not drawn, and the model's."""


def start_audit(exam: Exam, number: int, size: int = USUAL_SIZE, marker: str = "") -> None:
    """Fix the automatic marks and the size of the sample, before any of it is looked at."""
    with exam.writing() as db:
        ledger.require_open(question := db.question(number))
        appealed = {card["id"]: card["students"] for card in ledger.appealed_counts(db, number)}
        waiting = db.all(f"{CARDS_WITH_RESULTS} WHERE question = ? AND cards.done = 0 ORDER BY cards.id", number)
        criteria = criteria_of(db, question["name"])
        cards = {card["id"]: card for card in waiting if rests_on_a_model(result_of(card, criteria))}
        counts = {key: card["copies"] - appealed.get(key, 0) for key, card in cards.items()}
        # Students are drawn, not texts: a wrong mark on ten identical answers is ten wrong marks.
        students = list(Counter(counts).elements())
        if question["audit"] or not students or anything_left(db, number):
            raise ConflictError(
                "not_ready",
                tr("An audit needs automatic marks that have had none yet, and no answer left for a person."),
            )
        model = ", ".join(models_of(db, number))
        limits = to_json(asdict(db.budget_of(question)))
        audit = db.insert("audits", question=number, model=model, population=len(students), at=now(), budget=limits)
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


def _difference(criteria: Criteria, text: str, marks: str, automatic: str) -> float:
    """Between an automatic mark and the one that a person has since given the same text."""
    by_person = apply_rules(criteria.rubric, text, ledger.scores_of(criteria.named(json.loads(marks)))).scores
    return difference(criteria.named(json.loads(automatic)), by_person)


def _limits(db: Transaction, question: Any, audit: Any) -> Budget:
    """Those that it was drawn under. Version 2 of the database kept only the question's."""
    return Budget(**json.loads(audit["budget"])) if audit["budget"] else db.budget_of(question)


def record_check(db: Transaction, question: Any, number: int) -> None:
    """Follow a change to a card. Once the result is out, a correction is no longer blind, and only undoing counts."""
    if (drawn := db.one("SELECT * FROM audited WHERE audit = ? AND card = ?", question["audit"], number)) is None:
        return
    card, audit = db.card(number), db.one("SELECT * FROM audits WHERE id = ?", question["audit"])
    is_undone = not card["done"] if drawn["action"] is None else card["version"] < drawn["action"]
    is_out = not is_unfinished(db, question)
    if not is_undone and (is_out or card["dispute"]):
        return
    db.update("audits", audit["id"], redone=audit["redone"] + is_out)
    db.update("cards", number, auditor=None, dispute=None)
    checked: tuple[Any, ...] = (None, None, None)
    if card["done"]:
        gap = _difference(criteria_of(db, question["name"]), card["text"], card["marks"], drawn["scores"])
        checked = is_error(gap, _limits(db, question, audit)), gap, card["version"]
    change = "UPDATE audited SET wrong = ?, difference = ?, action = ? WHERE audit = ? AND card = ?"
    db.run(change, (*checked, audit["id"], number))
    if not is_unfinished(db, question):
        open_disputes(db, question)


def sample_at_the_audit(db: Transaction, question: Any) -> Iterator[tuple[Any, dict[str, float], dict[str, float]]]:
    """Each card of the random sample, with its scores by key when the audit was drawn, and now."""
    query = (
        "SELECT cards.id, sampled, marks, (SELECT marks FROM entries AS past WHERE past.card = cards.id"
        " AND past.answer IS NULL AND past.action < ? ORDER BY past.id DESC LIMIT 1) AS past"
        " FROM cards INDEXED BY cards_in_sample JOIN entries ON entries.id = entry WHERE question = ? AND sampled > 0"
    )
    for card in db.all(query, ledger.latest(db, "audit", question["name"]), question["id"]):
        if then := ledger.scores_of(json.loads(card["past"] or card["marks"])):
            yield card, then, ledger.scores_of(json.loads(card["marks"]))


def _since(db: Transaction, question: Any, audit: Any) -> Since:
    number, criteria, limits = question["id"], criteria_of(db, question["name"]), _limits(db, question, audit)
    begun = ledger.latest(db, "audit", question["name"])
    changed = [*db.all(_REPLACED, audit["id"], number), *db.all(_APPEALED, begun, number)]
    corrected = sum(
        students
        for text, marks, students, automatic in changed
        if automatic and is_error(_difference(criteria, text, marks, automatic), limits)
    )
    automatic = "SELECT total(copies) FROM cards WHERE question = ? AND done = 0 AND automatic = 1"
    standing = int(db.one(automatic, number)[0])
    standing -= sum(card["students"] for card in ledger.appealed_counts(db, number) if card["automatic"] > card["done"])
    gaps = [difference(*scores) for card, *scores in sample_at_the_audit(db, question) for _ in range(card["sampled"])]
    revised = audit["revised"] + sum(map(bool, gaps))
    return Since(standing, corrected=audit["corrected"] + corrected, sample=max(len(gaps), revised), revised=revised)


def _overruled(db: Transaction, question: Any, audit: Any) -> int:
    criteria = criteria_of(db, question["name"])
    decided = (
        "SELECT text, marks, scores, draws FROM audited JOIN cards ON cards.id = audited.card"
        " JOIN contents ON contents.card = cards.id JOIN entries ON entries.id = entry"
        " WHERE audit = ? AND difference > 0 AND cards.done"
    )
    return sum(draws for *marked, draws in db.all(decided, audit["id"]) if not _difference(criteria, *marked))


def _audit(db: Transaction, question: Any, audit: Any) -> Audit:
    size, checked, errors = db.one(
        "SELECT sum(draws), sum(draws * (wrong IS NOT NULL)), sum(draws * wrong) FROM audited WHERE audit = ?",
        audit["id"],
    )
    (earlier,) = db.one("SELECT count(*) FROM audits WHERE question = ? AND id < ?", question["id"], audit["id"])
    drawn = audit["model"], audit["at"], audit["population"], size, checked
    begun = Audit(*drawn, None, None, earlier, redone=audit["redone"], budget=_limits(db, question, audit))
    if checked < size:
        return begun
    (answers,) = db.one("SELECT sum(copies) FROM cards WHERE question = ?", question["id"])
    if audit["id"] != question["audit"]:
        return judged(replace(begun, errors=errors), answers)
    finished = replace(begun, errors=errors, overruled=_overruled(db, question, audit))
    return judged(finished, answers, _since(db, question, audit))


def audit_of(db: Transaction, question: Any) -> Audit | None:
    """The errors stay hidden until the end, so that nobody can stop at a good moment."""
    audit = db.one("SELECT * FROM audits WHERE id = ?", question["audit"])
    return None if audit is None else _audit(db, question, audit)


def audits_set_aside(db: Transaction, question: Any) -> list[Audit]:
    query = "SELECT * FROM audits WHERE question = ? AND id IS NOT ? ORDER BY id"
    return [_audit(db, question, audit) for audit in db.all(query, question["id"], question["audit"])]
