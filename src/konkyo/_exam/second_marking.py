"""Blind second marks: on the most doubtful marks, and on agreed answers that are slipped into a marker's queue.

A second mark never changes the mark that counts. Where the two differ, a person decides.
"""

from __future__ import annotations

import random
from collections.abc import Collection, Mapping

from konkyo._core.messages import tr
from konkyo._exam.handwriting import handwriting_of
from konkyo._exam.hints import rubric_suggestion
from konkyo._exam.ledger import require_rubric, scores_of
from konkyo._exam.marks import Seen, check_scores, unchanged_cards
from konkyo._exam.store import ConflictError, Exam, Transaction
from konkyo._exam.store.records import Action, Card
from konkyo._exam.team import QuestionMarks
from konkyo._exam.views import AnswerView
from konkyo._marking.second_markers import SLIPPED_EVERY
from konkyo.decide._rules import apply_rules

BLIND = 2**31
"""The version of an answer that is shown without its mark. A save with this version is a second mark."""


def blind_view(db: Transaction, card: Card) -> AnswerView:
    """A marked answer, as one of the random sample looks before anybody has marked it."""
    question, rubric = db.question(card.question), db.rubric_of(card.question)
    return AnswerView(
        id=card.id,
        question=question.id,
        version=BLIND,
        text=card.text,
        copies=card.copies,
        decision="review",
        purpose="sample" if db.cards.left_in_sample(question.id) else "review",
        total=None,
        marks={},
        suggestion=None if card.is_by_eye else rubric_suggestion(rubric, card.text, question.language),
        reasons=list(apply_rules(rubric, card.text, {}).reasons),
        handwriting=handwriting_of(card, rubric),
    )


def _new_to(marks: QuestionMarks, marker: str) -> set[int]:
    """The marked cards that a marker has had no part in."""
    others = {card for card, given in marks.by_card.items() if all(mark.marker != marker for mark in given)}
    return others - marks.db.markers.withdrawn_from(marker)


def to_mark_again(exam: Exam, number: int, marker: str) -> AnswerView | None:
    """An answer stays blind to whoever has undone their second mark on it."""
    with exam.snapshot() as db:
        card = db.card(number)
        return blind_view(db, card) if card.done and db.markers.has_undone_second_mark(marker, number) else None


def due_a_second_mark(exam: Exam, db: Transaction, number: int, marker: str) -> list[Card]:
    """Other people's marks to look at: those that two markers dispute, and then the most doubtful of the rest."""
    marks = QuestionMarks(db, db.question(number))
    if not (wanted := _new_to(marks, marker)):
        return []
    disputed = [card for card in marks.cards if marks.standings[card] == "disputed" and not marks.by_card[card][2:]]
    return [
        marks.cards[card] for card in (*disputed, *marks.doubts(marks.opinions(exam, may_lag=True))) if card in wanted
    ]


def slipped_in(db: Transaction, number: int, marker: str, skipped: Collection[int]) -> AnswerView | None:
    """An agreed answer, if one is due to this marker. The gaps vary, and a reload brings the same one."""
    question = db.question(number)
    if not (marker and (since := db.markers.slipping_since(question.name))):
        return None
    marks = QuestionMarks(db, question)
    last = max((mark.action for mark in marks.second if (mark.marker, mark.purpose) == (marker, "slipped")), default=0)
    rng = random.Random(f"{db.settings.seed} {marker} {max(since, last)}")
    if db.markers.saves_since(question.name, marker, max(since, last)) < SLIPPED_EVERY + rng.randint(-5, 3):
        return None
    agreed = sorted(card for card in _new_to(marks, marker) if marks.standings[card] == "agreed")
    return blind_view(db, marks.cards[card]) if agreed and (card := rng.choice(agreed)) not in skipped else None


def set_slipping(exam: Exam, number: int, marker: str, *, on: bool) -> None:
    with exam.writing() as db:
        name = db.question(number).name
        if on != bool(db.markers.slipping_since(name)):
            db.ledger.begin("slipping", name, marker, detail={"on": on})


def _enter(db: Transaction, card: Card, marker: str, scores: Mapping[str, float], purpose: str) -> int:
    detail = {"card": card.id, "scores": scores, "purpose": purpose}
    return db.ledger.begin("second", db.question(card.question).name, marker, detail=detail)


def save_second_mark(
    exam: Exam, number: int, marker: str, scores: Mapping[str, float], rubric_version: int | None
) -> int:
    """Returns the action. The same marks sent again, as when a reply was lost, get the first one's."""
    with exam.writing() as db:
        card = db.card(number)
        marks = QuestionMarks(db, question := db.question(card.question))
        require_rubric(db, question.name, rubric_version)
        check_scores(card, marks.criteria.rubric, scores, {})
        keyed = marks.criteria.keyed(scores)
        for mark in marks.second:
            if (mark.card, mark.marker, mark.scores) == (number, marker, keyed):
                return mark.action
        if number not in _new_to(marks, marker):
            raise ConflictError(
                "conflict", tr("Answer {id} needs no second mark from you now, so nothing was saved.", id=number)
            )
        return _enter(db, card, marker, keyed, "slipped" if marks.standings[number] == "agreed" else "blind")


def uphold(exam: Exam, seen: Seen, marker: str) -> int:
    """Decide that a mark stands, although it is doubtful or a second marker gave another."""
    with exam.writing() as db:
        (card,) = unchanged_cards(db, [seen])
        if not card.done:
            raise ConflictError("not_ready", tr("This answer has no mark yet, or is being audited. Mark it first."))
        return _enter(db, card, marker, scores_of(card.marks), "deciding")


def move_second_mark(db: Transaction, action: Action, marker: str, reason: str, *, back: bool) -> int:
    """Undo or redo a second mark. Returns its card."""
    db.ledger.begin("undo" if back else "redo", action.question, marker, reason, target=action.id)
    db.ledger.set_undone(action.id, back)
    return int(action.detail["card"])
