"""The random sample, and which marks may teach the model or calibrate its error budget.

The sample is a fixed number of answers from the head of a random order, whoever marked them and why. The model will
mark only answers that nobody marked along with a sampled one, so it is tested on just such answers.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from konkyo._core.records import Answer
from konkyo._core.rubric import QuestionRubric
from konkyo._exam.ledger import Criteria
from konkyo._exam.store import Transaction
from konkyo._exam.store.records import Card
from konkyo._grading.budget_notes import own_sample_note
from konkyo._marking import sample as rule
from konkyo._text.words import is_blank


def has_keys_only(rubric: QuestionRubric) -> bool:
    """Whether answer keys give every score, which leaves no model for a sample or an audit to test."""
    return all(criterion.key for criterion in rubric.criteria.values())


def usual_sample_size(db: Transaction, question: int) -> int:
    """About twice what the budget needs with no error at all, and more where there is more to gain."""
    if has_keys_only(db.rubric_of(question)):
        return 0
    return rule.usual_size(db.samples.population(question), db.budget)


def take_sample(db: Transaction, question: int, answers: Sequence[Answer], criteria: Criteria) -> list[int]:
    """Find the answers that the sheet brings as a random sample, and return their rows, to head the random order."""
    needed = [key for name, key in criteria.keys.items() if not criteria.rubric.criteria[name].key]
    options = next((answer.earlier.options for answer in answers if answer.earlier and answer.earlier.options), None)
    stated = bool(db.settings.marks_are_random or (options and options.marks_are_random))
    # An uploaded audit stands on these, whatever has been drawn or added since.
    if audited := [row for row, a in enumerate(answers) if a.earlier and a.earlier.sample_scores and not a.picked]:
        is_drawn = all(rule.draw_number(answers[row]) for row in audited)
        db.update_question(question, basis="drawn" if is_drawn else "stated" if stated else "scattered")
        return audited
    order = sorted(range(len(answers)), key=lambda row: rule.first_place(answers[row]))
    found, sample = rule.find_sample([answers[row] for row in order], needed, stated=stated)
    if sample.basis in ("drawn", "unfinished"):
        latest = max(map(rule.draw_number, answers))
        db.update_question(question, untested=True)
        return [row for row, answer in enumerate(answers) if rule.draw_number(answer) == latest]
    rows = [row for row, a in zip(order, found, strict=True) if rule.calibrates(a, needed)]
    size = rule.usual_size(len({answer.text for answer in answers if not is_blank(answer.text)}), db.budget)
    if rows and (sample.basis == "stated" or (sample.basis == "scattered" and len(rows) >= size)):
        db.update_question(question, basis=sample.basis, untested=True)
        return rows
    if sample.basis == "together" and needed:
        db.update_question(question, no_sample=[own_sample_note(*sample[:2])])
    return []


def draw_afresh(db: Transaction, question: int, basis: rule.Basis, fault: str) -> None:
    """Give up the sheet's sample, which proved unlike the other answers, and draw one from the unmarked ones."""
    db.samples.put_marked_last(question)
    db.samples.clear(question)
    db.update_question(question, basis="drawn", untested=False, no_sample=[own_sample_note(basis, fault)])
    draw_sample(db, question, usual_sample_size(db, question))


def draw_sample(db: Transaction, question: int, size: int) -> None:
    """Take students in the random order until they have written `size` different answers."""
    drawn = db.samples.first_draws(question, size)
    # A question in groups has no sample, and only keeps the size.
    if drawn and not db.question(question).in_groups:
        db.samples.take_up_to(question, drawn[-1])
    db.update_question(question, sample_size=len(drawn))


def refit_sample(db: Transaction, question: int, old: QuestionRubric) -> None:
    """Fit the sample to a new rubric: it goes with the last criterion that had no key, and comes back with one."""
    if has_keys_only(old) != has_keys_only(db.rubric_of(question)):
        db.samples.clear(question)
        draw_sample(db, question, usual_sample_size(db, question))


class Roles(NamedTuple):
    """The cards that a model learns from, and the numbers of those that also calibrate it."""

    teaching: list[Card]
    calibrating: set[int]


def roles_of(cards: Sequence[Card]) -> Roles:
    """Choose the cards that teach, and those of them that calibrate. They must come in the random order.

    An answer outside the sample that was marked in a group does not teach, and a text teaches once: either would
    hand the model a near copy of an answer that it is then tested on.
    """
    by_text: Counter[str] = Counter()
    by_group: Counter[int] = Counter()
    teaching: dict[str, Card] = {}
    for card in cards:
        by_text[card.text] += card.sampled
        by_group[card.leader or card.id] += card.sampled
    for card in cards:
        group = card.leader or card.id
        if card.done and (card.sampled or not (card.leader or by_group[group])):
            teaching.setdefault(card.text, card)
    calibrating = {
        card.id
        for card in teaching.values()
        if card.sampled == by_text[card.text] == by_group[card.leader or card.id] == 1
    }
    return Roles(list(teaching.values()), calibrating)
