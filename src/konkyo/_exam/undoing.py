"""Taking an action back, and doing it again. Each is an action too, so nothing leaves the ledger."""

from __future__ import annotations

import json
from typing import Any

from konkyo._exam import ledger
from konkyo._exam.marks import Seen, change_card, unchanged_cards
from konkyo._exam.rubric_changes import restore_rubric
from konkyo._exam.store import ConflictError, Exam, NotFoundError, Transaction

UNDOABLE = ("mark", "appeal", "rubric")
_RESTORED = tuple(column for column in ledger.STATE if column != "given")
"""The automatic mark lies beneath a person's, and so comes back by itself unless it has been withdrawn."""


def _require_same_criteria(db: Transaction, action: Any) -> None:
    later = "SELECT detail FROM actions WHERE kind = 'rubric' AND id > ? AND coalesce(question, ?2) = ?2"
    if any(json.loads(detail)["redefines"] for (detail,) in db.all(later, action["id"], action["question"])):
        raise ConflictError(
            "conflict",
            "The criteria have changed since, so this cannot be undone. Open the answer and mark it again.",
            "その後に採点基準が変わったため、取り消せません。答案を開いて採点し直してください。",
        )


def _move_marks(db: Transaction, action: Any, marker: str, reason: str, *, back: bool) -> None:
    _require_same_criteria(db, action)
    moving = ledger.begin(db, "undo" if back else "redo", action["question"], marker, reason, target=action["id"])
    for after in db.all("SELECT * FROM entries WHERE action = ? ORDER BY id", action["id"]):
        before = db.one("SELECT * FROM entries WHERE id = ?", after["previous"]) or ledger.NO_ENTRY
        expected, wanted = (after, before) if back else (before, after)
        state = {column: wanted[column] for column in _RESTORED}
        if after["answer"] is None:
            (card,) = unchanged_cards(db, [Seen(after["card"], expected["version"])])
            change_card(db, moving, card, **state)
            continue
        answer = db.one("SELECT * FROM answers WHERE position = ?", after["answer"])
        if ledger.appeal_of(db, answer)["version"] != expected["version"]:
            raise ConflictError(
                "conflict",
                "This student's mark has been changed again since, so nothing was changed.",
                "この生徒の点は、その後にもう一度訂正されています。今回の操作は行っていません。",
            )
        ledger.enter_appeal(db, moving, answer, **state)
    db.update("actions", action["id"], undone=back)


def _move(exam: Exam, number: int, marker: str, reason: str, kinds: tuple[str, ...], *, back: bool) -> int | None:
    with exam.writing() as db:
        action = db.one("SELECT * FROM actions WHERE id = ?", number)
        question = action and db.one("SELECT * FROM questions WHERE name = ?", action["question"])
        if question is None or action["kind"] not in kinds:
            raise NotFoundError("save to undo or redo", "操作")
        if action["kind"] != "appeal" or action["id"] < (question["finalised"] or 0):
            ledger.require_open(question)
        if action["undone"] == back:
            raise ConflictError(
                "conflict",
                "That has been undone already." if back else "That is in effect already.",
                "その操作はすでに取り消されています。" if back else "その操作は取り消されていません。",
            )
        if action["kind"] == "rubric":
            restore_rubric(db, action, marker, reason)
            return None
        _move_marks(db, action, marker, reason, back=back)
        return int(db.one("SELECT card FROM entries WHERE action = ? ORDER BY id", number)[0])


def undo(exam: Exam, action: int, marker: str = "", reason: str = "", kinds: tuple[str, ...] = UNDOABLE) -> int | None:
    """Put back all that an action replaced, unless somebody has built on it since. Returns its first card."""
    return _move(exam, action, marker, reason, kinds, back=True)


def redo(exam: Exam, action: int, marker: str = "", reason: str = "") -> int | None:
    """The reverse of `undo`. The undoing of a rubric is itself a change of rubric, and is undone in its turn."""
    return _move(exam, action, marker, reason, ("mark", "appeal"), back=False)
