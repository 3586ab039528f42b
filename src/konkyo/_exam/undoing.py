"""Take an action back, or do it again. Each is an action too, so nothing leaves the ledger."""

from __future__ import annotations

from konkyo._core.messages import tr
from konkyo._exam.ledger import require_open
from konkyo._exam.marks import Seen, change_card, unchanged_cards
from konkyo._exam.readings import move_reading
from konkyo._exam.rubric_changes import restore_rubric
from konkyo._exam.second_marking import move_second_mark
from konkyo._exam.standing import STUDENT_ACTIONS, Signer, restore_standings
from konkyo._exam.store import ConflictError, Exam, NotFoundError, Transaction
from konkyo._exam.store.records import Action, State, StateChanges
from konkyo._exam.withdrawing import move_withdrawal

_UNDOABLE = ("mark", "appeal", "rubric", "reading", "second", "unmark", *STUDENT_ACTIONS)


def _require_same_criteria(db: Transaction, action: Action) -> None:
    questions = [action.question or ""]
    if action.kind == "unmark":
        questions = [name for name, students in action.detail["students"].items() if students]
    later = db.ledger.rubric_changes_since(action.id)
    if any(change.detail["redefines"] for change in later if change.question in (None, *questions)):
        raise ConflictError(
            "conflict",
            tr("The criteria have changed since, so this cannot be undone. Open the answer and mark it again."),
        )


def _restoring(state: State) -> StateChanges:
    """All of a state but its automatic mark, which lies beneath a person's and comes back unless it was withdrawn."""
    return StateChanges(
        marks=state.marks, aside=state.aside, done=state.done, version=state.version, leader=state.leader
    )


def _move_marks(db: Transaction, action: Action, marker: str, reason: str, *, back: bool) -> int:
    """Put each card or appeal as it was before the action, or after it. Returns the first card."""
    _require_same_criteria(db, action)
    moving = db.ledger.begin("undo" if back else "redo", action.question, marker, reason, target=action.id)
    entries = db.ledger.entries_by(action.id)
    for entry in entries:
        before = db.ledger.before(entry)
        expected, wanted = (entry, before) if back else (before, entry)
        if entry.answer is None:
            (card,) = unchanged_cards(db, [Seen(entry.card, expected.version)])
            change_card(db, moving, card, **_restoring(wanted))
            continue
        answer = db.copy(entry.answer)
        if answer.appeal.version != expected.version:
            raise ConflictError(
                "conflict", tr("This student's mark has been changed again since, so nothing was changed.")
            )
        db.ledger.enter_appeal(moving, answer, **_restoring(wanted))
    db.ledger.set_undone(action.id, back)
    return entries[0].card


def _move(exam: Exam, number: int, marker: str, reason: str, kinds: tuple[str, ...], *, back: bool) -> int | None:
    with exam.writing() as db:
        action = db.ledger.action(number)
        question = db.question_named(action.question if action else None)
        if action is None or action.kind not in kinds or not (question or action.kind in ("unmark", *STUDENT_ACTIONS)):
            raise NotFoundError(tr("save to undo or redo §missing"))
        if question and action.kind != "second" and (action.kind != "appeal" or action.id < (question.finalised or 0)):
            require_open(question)
        if action.undone == back:
            raise ConflictError(
                "conflict", tr("That has been undone already.") if back else tr("That is in effect already.")
            )
        if action.kind == "unmark":
            _require_same_criteria(db, action)
            move_withdrawal(db, action, marker, reason, back=back)
            return None
        if action.kind == "second":
            return move_second_mark(db, action, marker, reason, back=back)
        if question is None:
            restore_standings(db, action, Signer(marker, reason), reason, back=back)
            return None
        if action.kind == "rubric":
            restore_rubric(db, question, action, marker, reason)
            return None
        if action.kind == "reading":
            return move_reading(db, action, marker, reason, back=back)
        return _move_marks(db, action, marker, reason, back=back)


def undo(exam: Exam, action: int, marker: str = "", reason: str = "", kinds: tuple[str, ...] = _UNDOABLE) -> int | None:
    """Put back all that an action replaced, unless somebody has built on it since. Returns its first card."""
    return _move(exam, action, marker, reason, kinds, back=True)


def redo(exam: Exam, action: int, marker: str = "", reason: str = "") -> int | None:
    """Reverse an `undo`. The undoing of a rubric is itself a change of rubric, and is undone in its turn."""
    return _move(
        exam, action, marker, reason, ("mark", "appeal", "reading", "second", "unmark", *STUDENT_ACTIONS), back=False
    )
