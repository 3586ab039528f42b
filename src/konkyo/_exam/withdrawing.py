"""Withdraw one marker's work in one action, so that others mark those answers, and take that back."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from konkyo._core.earlier import Signature
from konkyo._core.messages import tr
from konkyo._exam.ledger import by_a_person, criteria_of, require_open
from konkyo._exam.marks import change_card
from konkyo._exam.models import forget_model
from konkyo._exam.store import ConflictError, Exam, Transaction
from konkyo._exam.store.records import Action, Card, Marks, Question
from konkyo._marking.record import Withdrawal


def authors_of(db: Transaction, card: Card) -> dict[str, str]:
    """Who judged each criterion. A mark that followed a corrected rubric is still that of whoever first gave it."""
    authors = {key: mark.marker for key, mark in card.marks.items()}
    for key in (key for key, mark in card.marks.items() if mark.how == "rubric"):
        earlier = (
            event.entry.marks.get(key) for event in db.ledger.events_of(card.id)[::-1] if event.entry.answer is None
        )
        authors[key] = next((mark.marker for mark in earlier if mark and mark.how != "rubric"), authors[key])
    return authors


def _others_marks(db: Transaction, card: Card, marker: str) -> Marks:
    return {key: card.marks[key] for key, author in authors_of(db, card).items() if author != marker}


def _questions_of(db: Transaction, cards: Iterable[Card]) -> list[Question]:
    questions = [db.question(number) for number in dict.fromkeys(card.question for card in cards)]
    for question in questions:
        require_open(question)
    return questions


def _unmark(db: Transaction, action: int, cards: Sequence[Card], marker: str, by: str) -> None:
    """The models go too, with their automatic marks and audits: those marks taught or tested them."""
    for question in _questions_of(db, cards):
        criteria, own = criteria_of(db, question.name), [card for card in cards if card.question == question.id]
        for card in own:
            change_card(db, action, card, **by_a_person(action, criteria, _others_marks(db, card, marker)))
            # What a person once marked, only a person marks again.
            db.cards.update(card.id, by_hand=True)
        is_learned = question.run or question.decider or question.audit
        forgetting = db.ledger.begin("withdraw", question.name, by) if is_learned else action
        forget_model(db, question.id, forgetting, new_test=any(card.sampled for card in own))


def withdraw_marker(exam: Exam, marker: str, number: int | None, by: str, reason: str) -> int:
    """Withdraw a marker's marks and second marks, on one question or on all. Appeals stand. Returns the action."""
    with exam.writing() as db:
        questions = db.questions() if number is None else [db.question(number)]
        cards = [card for one in questions for card in db.cards.of(one.id) if marker in authors_of(db, card).values()]
        second = [mark for one in questions for mark in db.markers.second_marks(one.name, 0) if mark.marker == marker]
        if not (cards or second):
            raise ConflictError("not_ready", tr("{marker} has no marks to withdraw.", marker=marker))
        detail = {
            "marker": marker,
            "cards": [card.id for card in cards],
            "were_free": [card.id for card in cards if not card.by_hand],
            "second": [mark.action for mark in second],
            "students": {one.name: sum(card.copies for card in cards if card.question == one.id) for one in questions},
        }
        action = db.ledger.begin("unmark", None, by, reason, detail=detail)
        _unmark(db, action, cards, marker, by)
        for mark in second:
            db.ledger.set_undone(mark.action, True)
        return action


def move_withdrawal(db: Transaction, action: Action, by: str, reason: str, *, back: bool) -> None:
    """Undo or redo a withdrawal. An answer that somebody has marked since keeps that mark. No audit comes back."""
    moving = db.ledger.begin("undo" if back else "redo", None, by, reason, target=action.id)
    entries = reversed(db.ledger.entries_by(action.id))
    before = {entry.card: db.ledger.before(entry) for entry in entries}
    cards = list(map(db.card, action.detail["cards"]))
    if back:
        cards, were_free = [card for card in cards if card.version == action.id], set(action.detail["were_free"])
        _questions_of(db, cards)
        for card in cards:
            state = before[card.id]
            change_card(db, moving, card, marks=state.marks, done=state.done, version=state.version)
            db.cards.update(card.id, by_hand=card.id not in were_free)
    else:
        cards = [card for card in cards if card.version == before[card.id].version]
        _unmark(db, moving, cards, action.detail["marker"], by)
        for card in cards:
            db.ledger.enter(moving, db.card(card.id), version=action.id)
    for second in action.detail["second"]:
        db.ledger.set_undone(second, not back)
    db.ledger.set_undone(action.id, back)


def withdrawals_of(db: Transaction, question: str) -> list[Withdrawal]:
    return [
        Withdrawal(one.detail["marker"], count, Signature(one.by, one.at, one.reason))
        for one in db.markers.withdrawals()
        if (count := one.detail["students"].get(question))
    ]
