"""Correct what a handwritten answer was read as. It is an action in the ledger, and changes no person's scores.

The card takes the new text, and its scan keeps the recogniser's, from which models learn.
"""

from __future__ import annotations

from dataclasses import replace

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._exam.handwriting import carried_spans
from konkyo._exam.ledger import require_open
from konkyo._exam.standing import has_model_ended
from konkyo._exam.store import ConflictError, Exam, Transaction
from konkyo._exam.store.records import Action, Card, State, StateChanges
from konkyo._exam.views import PersonMark
from konkyo._text.words import is_blank


def _carried(state: State, old: str, new: str, version: int) -> StateChanges:
    """A state's marks, with their evidence on the same words of the new text."""

    def moved(mark: PersonMark) -> PersonMark:
        return replace(mark, evidence=mark.evidence and carried_spans(mark.evidence, old, new))

    marks = {key: moved(mark) for key, mark in state.marks.items()}
    aside = [replace(item, mark=moved(item.mark)) for item in state.aside]
    return StateChanges(marks=marks, aside=aside, version=version)


def _require_correctable(db: Transaction, card: Card, seen: str) -> None:
    require_open(question := db.question(card.question))
    if card.text != seen or not card.copies:
        raise ConflictError("conflict", tr("This reading has been changed since, so nothing was saved. Look again."))
    if card.automatic and not card.done and question.audit:
        raise ConflictError("not_ready", tr("An audit covers this automatic mark. Mark the answer yourself first."))


def _set_text(db: Transaction, card: Card, text: str) -> None:
    """Give a card its text, and drop what models made of the old one, even one that is still learning."""
    assert card.scan is not None
    db.cards.set_text(card.id, text, blank=is_blank(text) and is_blank(card.scan.reading))
    for number, key, proposal in db.suggestions.grounds(card.question):
        if number == card.id:
            unmet = tuple(
                replace(claim, contradicted_by=tuple(carried_spans(claim.contradicted_by, card.text, text)))
                for claim in proposal.unmet
            )
            evidence = tuple(carried_spans(proposal.evidence, card.text, text))
            db.suggestions.keep_grounds(number, key, replace(proposal, evidence=evidence, unmet=unmet))
    db.models.forget_card(card.id)
    db.update_question(card.question, epoch=db.question(card.question).epoch + 1, suggested=None)


def correct_reading(exam: Exam, number: int, seen: str, text: str, marker: str, reason: str = "") -> int:
    """Replace the `seen` reading, and return the action. An automatic mark rested on it, so goes back to a person."""
    with exam.writing() as db:
        card = db.card(number)
        if card.scan is None or db.rubric_of(card.question).marks_only:
            raise InputError(tr("Only the reading of a handwritten answer can be corrected."))
        _require_correctable(db, card, seen)
        if text == seen:
            raise InputError(tr("That is the reading already."))
        detail = {"card": number, "reading": [seen, text], "by_hand": card.by_hand}
        action = db.ledger.begin("reading", db.question(card.question).name, marker, reason, detail=detail)
        changes = _carried(card, seen, text, action)
        db.ledger.enter(action, card, **changes | {"given": card.given if card.done else None})
        for answer in db.copies.of_cards([number]):
            if answer.appeal.marks:
                db.ledger.enter_appeal(action, answer, **_carried(answer.appeal, seen, text, action))
        db.cards.update(number, by_hand=True)
        _set_text(db, card, text)
        return action


def move_reading(db: Transaction, action: Action, marker: str, reason: str, *, back: bool) -> int:
    """Undo or redo a correction, and return its card. Marks that were given since then stay."""
    card = db.card(action.detail["card"])
    old, new = action.detail["reading"][:: -1 if back else 1]
    _require_correctable(db, card, old)
    moving = db.ledger.begin("undo" if back else "redo", action.question, marker, reason, target=action.id)
    entries = {entry.answer: entry for entry in db.ledger.entries_by(action.id)}

    def moved(state: State, position: int | None) -> StateChanges:
        if entry := entries.get(position):
            expected, wanted = (entry, db.ledger.before(entry))[:: 1 if back else -1]
            if state.version == expected.version:
                return StateChanges(marks=wanted.marks, aside=wanted.aside, version=wanted.version)
        return _carried(state, old, new, moving)

    changes = moved(card, None)
    is_as_it_was = back and card.version == action.id
    if not card.done:
        returns = is_as_it_was and not has_model_ended(db, db.question(card.question), action.id)
        changes["given"] = db.ledger.before(entries[None]).given if returns else None
    db.ledger.enter(moving, card, **changes)
    for answer in db.copies.of_cards([card.id]):
        if answer.appeal.marks:
            db.ledger.enter_appeal(moving, answer, **moved(answer.appeal, answer.position))
    db.cards.update(card.id, by_hand=action.detail["by_hand"] or not is_as_it_was)
    _set_text(db, card, new)
    db.ledger.set_undone(action.id, back)
    return card.id
