"""Give the marks that need neither a person nor a model: those of blanks, and those that answer keys settle."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from konkyo._core.error_budget import Budget
from konkyo._core.records import Result
from konkyo._core.rubric import Rubric
from konkyo._exam.ledger import Criteria, answer_of, criteria_of, scores_of
from konkyo._exam.sample import has_keys_only
from konkyo._exam.store import Transaction
from konkyo._exam.store.records import Card, Question
from konkyo._grading.learning import learn
from konkyo._marking.blanks import blank_verdict, is_blank_settled
from konkyo._marking.readings import held_to_reading
from konkyo._marking.results import build_result
from konkyo.scorers._base import Settings
from konkyo.scorers._choice import KEY_MODEL
from konkyo.scorers._registry import LIGHTEST_MODEL


def _open(cards: Sequence[Card]) -> list[Card]:
    """Those that may have a settled mark. One that lies beneath a person's stays, in case theirs is undone."""
    free = [card for card in cards if not card.by_hand and (card.automatic or not card.done)]
    return [replace(card, marks={}) if card.done else card for card in free]


def _of_blanks(cards: Sequence[Card], criteria: Criteria, budget: Budget) -> dict[int, Result]:
    levels = {name: criterion.scores for name, criterion in criteria.rubric.criteria.items()}
    blanks = [card for card in cards if card.blank]
    is_settled = is_blank_settled(levels, [scores_of(criteria.named(card.marks)) for card in blanks])
    verdict = blank_verdict(levels, is_settled, budget)
    rubric, answers = criteria.rubric, {card.id: answer_of(card, "", criteria) for card in _open(blanks)}
    return {
        card: build_result(answer, rubric, held_to_reading(verdict, answer, rubric, tested_on_scans=False))
        for card, answer in answers.items()
    }


def _by_keys(question: Question, cards: Sequence[Card], criteria: Criteria, budget: Budget) -> dict[int, Result]:
    """A key settles nothing once people have often marked against it, so it is given their marks too.

    In groups, that means the sheet's marks. The others are exceptions that a teacher picked out, and say nothing of
    how often the key is right.
    """
    name = question.name
    if not (waiting := [card for card in _open(cards) if not card.blank]):
        return {}
    marked = [card for card in cards if card.done]
    if question.in_groups:
        marked = [card for card in marked if all(mark.how == "sheet" for mark in card.marks.values())]
    answers = [answer_of(card, name, criteria) for card in (*waiting, *marked)]
    model = learn(answers, model=LIGHTEST_MODEL, rubric=Rubric({name: criteria.rubric}), settings=Settings())[name]
    return dict(zip((card.id for card in waiting), model.grade(answers[: len(waiting)], budget, None), strict=True))


def settled_marks(
    question: Question, cards: Sequence[Card], criteria: Criteria, budget: Budget, *, with_keys: bool = False
) -> dict[int, Result]:
    """By card, the settled marks among all of a question's `cards`, with their criteria by key.

    A cohort's answers are too many to wait for, so the worker applies their keys, unless `with_keys` asks for it now.
    """
    if not question.allow_automatic:
        return {}
    results = _of_blanks(cards, criteria, budget)
    if (with_keys or question.in_groups) and has_keys_only(criteria.rubric):
        results |= _by_keys(question, cards, criteria, budget)
    return {
        card: replace(result, criteria=criteria.keyed(result.criteria))
        for card, result in results.items()
        if result.decision == "auto"
    }


def enter_settled(db: Transaction, action: int, marks: Mapping[int, Result]) -> None:
    """Give cards their settled marks, where they do not have them already."""
    for number, result in marks.items():
        if not ((card := db.card(number)).automatic and db.ledger.is_same_mark(card.given, result)):
            db.ledger.enter(action, card, given=db.ledger.add_automatic_mark(result.model, result))


def settle(db: Transaction, question: Question) -> None:
    """Give a question's settled marks to the cards that have no mark, as one action."""
    cards = db.cards.to_settle(question.id)
    settled = settled_marks(question, cards, criteria_of(db, question.name), db.budget_of(question))
    if marks := {card.id: settled[card.id] for card in cards if card.id in settled and not card.automatic}:
        enter_settled(db, db.ledger.begin("automatic", question.name, KEY_MODEL.name), marks)
