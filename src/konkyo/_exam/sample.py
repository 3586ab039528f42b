"""A question's random sample: draw one, or take the one that the sheet brings.

The sample is a fixed number of answers from the head of a random order, whoever marked them and why.
"""

from __future__ import annotations

import random
from collections.abc import Sequence

from konkyo._core.records import Answer
from konkyo._core.rubric import QuestionRubric
from konkyo._exam.ledger import Criteria
from konkyo._exam.store import Transaction
from konkyo._exam.store.records import Card, Question
from konkyo._grading.budget_notes import redrawn_note
from konkyo._marking import sample as rule


def has_keys_only(rubric: QuestionRubric) -> bool:
    """Whether answer keys give every score, which leaves no model for a sample or an audit to test."""
    return all(criterion.key for criterion in rubric.criteria.values())


def usual_sample_size(db: Transaction, question: int) -> int:
    """About twice what the budget needs with no error at all, and more where there is more to gain."""
    if has_keys_only(rubric := db.rubric_of(question)) or rubric.marks_only:
        return 0
    return rule.usual_size(db.samples.population(question), db.budget)


def take_sample(db: Transaction, question: int, answers: Sequence[Answer], criteria: Criteria) -> list[int]:
    """Find the answers that the sheet brings as a random sample, and return their rows, to head the random order."""
    needed = [key for name, key in criteria.keys.items() if not criteria.rubric.criteria[name].key]
    rows, basis, fault, is_tested = rule.uploaded_sample(
        answers, needed, db.budget, stated=db.settings.marks_are_random
    )
    if rows:
        db.update_question(question, basis=basis, untested=not is_tested)
    elif basis == "together" and needed:
        db.update_question(question, no_sample=[redrawn_note(basis, fault)])
    return rows


def draw_afresh(db: Transaction, question: int, basis: rule.Basis, fault: str) -> None:
    """Give up the sheet's sample, which proved unlike the other answers, and draw one from the unmarked ones."""
    include_late_answers(db, question)
    db.samples.put_marked_last(question)
    db.samples.clear(question)
    db.update_question(question, basis="drawn", untested=False, no_sample=[redrawn_note(basis, fault)])
    draw_sample(db, question, usual_sample_size(db, question))


def draw_sample(db: Transaction, question: int, size: int) -> None:
    """Take students in the random order until they have written `size` different answers."""
    drawn = db.samples.first_draws(question, size)
    # A question in groups has no sample, and only keeps the size.
    if drawn and not db.question(question).in_groups:
        db.samples.take_up_to(question, drawn[-1])
    db.update_question(question, sample_size=len(drawn))


def late_draw(db: Transaction, question: int) -> int:
    """The next place in the random order, for answers that come after the sample was drawn."""
    draw = db.samples.next_draw(question)
    if db.question(question).late_from is None:
        db.update_question(question, late_from=draw)
    return draw


def is_late(question: Question, card: Card) -> bool:
    """Whether the card had no chance of being in the sample, so that the error budget says nothing of it."""
    return question.late_from is not None and card.draw >= question.late_from


def include_late_answers(db: Transaction, number: int) -> None:
    """Deal the late answers into the random order, and take the sample from its new head.

    The earlier answers keep their order, so most of the sample's marks still count. No model may rest on it.
    """
    if (question := db.question(number)).late_from is None:
        return
    order = db.samples.order(number)
    earlier = [each.position for each in order if not each.came_marked and each.draw < question.late_from]
    late = [each.position for each in order if not each.came_marked and each.draw >= question.late_from]
    rng = random.Random(f"{db.settings.seed} late {number} {db.ledger.version()}")
    rng.shuffle(late)
    places, queues = set(rng.sample(range(len(earlier) + len(late)), len(late))), (iter(earlier), iter(late))
    dealt = [next(queues[place in places]) for place in range(len(earlier) + len(late))]
    db.samples.reorder(number, [*dealt, *(each.position for each in order if each.came_marked)])
    db.samples.clear(number)
    db.update_question(number, late_from=None)
    draw_sample(db, number, max(question.sample_size, usual_sample_size(db, number)))


def refit_sample(db: Transaction, question: int, old: QuestionRubric) -> None:
    """Fit the sample to a new rubric: it goes with the last criterion that had no key, and comes back with one."""
    if has_keys_only(old) != has_keys_only(db.rubric_of(question)):
        db.samples.clear(question)
        draw_sample(db, question, usual_sample_size(db, question))
