"""Answers on which an auditor and the automatic mark differ. Neither mark counts until a second person decides."""

from __future__ import annotations

import json
from typing import Any

from konkyo._core.messages import tr
from konkyo._exam import ledger
from konkyo._exam.ledger import criteria_of
from konkyo._exam.store import ConflictError, Transaction, to_json
from konkyo._marking.audit import disagreement

_AS_THE_AUDITOR_LEFT_THEM = (
    "SELECT card, scores, author FROM audited JOIN cards ON cards.id = card JOIN actions ON actions.id = action"
    " WHERE audit = ? AND difference > 0 AND done AND version = action"
)


def open_disputes(db: Transaction, question: Any) -> None:
    """Call it when the audit ends or is given up. Any sooner, it would tell the auditor how the audit is going."""
    if not (rows := db.all(_AS_THE_AUDITOR_LEFT_THEM, question["audit"])):
        return
    criteria, action = criteria_of(db, question["name"]), ledger.begin(db, "dispute", question["name"])
    for number, automatic, auditor in rows:
        card = db.card(number)
        marks = json.loads(card["marks"])
        reason = disagreement(criteria.named(json.loads(automatic)), ledger.scores_of(criteria.named(marks)))
        others = {key: mark for key, mark in marks.items() if mark["how"] != "audit"}
        # The version stays, so that the auditor can still undo a slip.
        ledger.enter(db, action, card, marks=to_json(others), done=False, given=None)
        db.update("cards", number, by_hand=True, auditor=auditor, dispute=to_json(reason.to_record()))


def disputed(db: Transaction, question: int) -> int:
    query = (
        "SELECT count(*) FROM cards INDEXED BY cards_disputed WHERE question = ? AND auditor IS NOT NULL AND NOT done"
    )
    return int(db.one(query, question)[0])


def has_colleagues(db: Transaction, marker: str) -> bool:
    """Whoever marks an exam alone has nobody to ask, and so looks again, with both marks in view."""
    return db.one("SELECT 1 FROM actions WHERE kind = 'mark' AND author NOT IN (?, '')", marker) is not None


def require_a_second_person(db: Transaction, card: Any, marker: str) -> None:
    if card["auditor"] == marker and not card["done"] and has_colleagues(db, marker):
        raise ConflictError(
            "conflict",
            tr(
                "Your audit of answer {id} differs from its automatic mark, so another marker must decide it. Nothing "
                "was saved.",
                id=card["id"],
            ),
        )
