"""Give the marks that need neither a person nor a model: those of blank answers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from konkyo._core.records import Answer, Result
from konkyo._exam.ledger import criteria_of, scores_of
from konkyo._exam.store import Transaction
from konkyo._exam.store.records import Card, Question
from konkyo._marking.blanks import blank_verdict, is_blank_settled
from konkyo._marking.results import build_result
from konkyo.scorers._choice import KEY_MODEL


def settled_marks(db: Transaction, question: Question, cards: Sequence[Card]) -> dict[int, Result]:
    """By card, the settled marks among all of a question's `cards`, with their criteria by key."""
    criteria = criteria_of(db, question.name)
    levels = {name: criterion.scores for name, criterion in criteria.rubric.criteria.items()}
    blanks = [(card, scores_of(criteria.named(card.marks))) for card in cards if card.blank]
    is_settled = is_blank_settled(levels, [scores for _, scores in blanks])
    verdict = blank_verdict(levels, is_settled, db.budget_of(question))
    results = {
        card.id: build_result(Answer(text=card.text, scores=scores), criteria.rubric, verdict)
        for card, scores in blanks
        if verdict.automatic and question.allow_automatic and not (card.done or card.by_hand)
    }
    return {card: replace(result, criteria=criteria.keyed(result.criteria)) for card, result in results.items()}


def enter_settled(db: Transaction, action: int, marks: Mapping[int, Result]) -> None:
    """Give cards their settled marks, where they do not have them already."""
    for number, result in marks.items():
        if not ((card := db.card(number)).automatic and db.ledger.is_same_mark(card.given, result)):
            db.ledger.enter(action, card, given=db.ledger.add_automatic_mark(result.model, result))


def settle(db: Transaction, question: Question) -> None:
    """Give a question's settled marks to the cards that have no mark, as one action."""
    cards = db.cards.of(question.id)
    waiting = {card.id for card in cards if not card.automatic}
    if marks := {card: mark for card, mark in settled_marks(db, question, cards).items() if card in waiting}:
        enter_settled(db, db.ledger.begin("automatic", question.name, KEY_MODEL.name), marks)
