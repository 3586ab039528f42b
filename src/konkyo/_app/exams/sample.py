"""The random sample, and which marks may teach the model or calibrate its error budget.

The sample is a fixed number of answers from the head of a random order, whoever marked them and why. The model will
mark only answers that nobody marked along with a sampled one, so it is tested on just such answers.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from konkyo._app.exams.exam import Transaction
from konkyo._core.rubric import QuestionRubric
from konkyo.decide._routing import answers_needed

_SMALLEST, _LARGEST = 40, 300


def has_keys_only(rubric: QuestionRubric) -> bool:
    """Answer keys give every score, so there is no model for a sample or an audit to test."""
    return all(criterion.key for criterion in rubric.criteria.values())


def usual_sample_size(db: Transaction, question: int) -> int:
    """About twice what the budget needs with no error at all, and more where there is more to gain."""
    if has_keys_only(db.rubric_of(question)):
        return 0
    (distinct,) = db.one("SELECT count(*) FROM cards WHERE question = ? AND NOT blank", question)
    for_gain = min(_LARGEST, 10 * round(0.4 * math.sqrt(distinct)))
    return min(int(distinct), max(_SMALLEST, 10 * ((answers_needed(db.budget) or 0) // 5), for_gain))


def draw_sample(db: Transaction, question: int, size: int) -> None:
    """Take students in the random order until they have written `size` different answers."""
    drawn = db.all("SELECT draw FROM cards WHERE question = ? AND NOT blank ORDER BY draw LIMIT ?", question, size)
    # A question in groups has no sample, and only keeps the size.
    last = drawn[-1][0] if drawn and not db.question(question)["in_groups"] else -1
    db.run(
        "UPDATE cards SET sampled = (SELECT count(*) FROM answers WHERE card = cards.id AND answers.draw <= :last)"
        " WHERE question = :question AND NOT blank AND draw <= :last",
        {"last": last, "question": question},
    )
    db.update("questions", question, sample_size=len(drawn))


def refit_sample(db: Transaction, question: int, old: QuestionRubric) -> None:
    """After a change of rubric: the sample goes with the last criterion that had no key, and comes back with one."""
    if has_keys_only(old) != has_keys_only(db.rubric_of(question)):
        db.run("UPDATE cards SET sampled = 0 WHERE question = ?", (question,))
        draw_sample(db, question, usual_sample_size(db, question))


class Roles(NamedTuple):
    teaching: list[Any]
    calibrating: set[int]


def roles_of(cards: Sequence[Any]) -> Roles:
    """Sort one question's cards, which must come in the random order.

    An answer outside the sample that was marked in a group does not teach, and a text teaches once: either would
    hand the model a near copy of an answer that it is then tested on.
    """
    by_text: Counter[str] = Counter()
    by_group: Counter[int] = Counter()
    teaching: dict[str, Any] = {}
    for card in cards:
        by_text[card["text"]] += card["sampled"]
        by_group[card["leader"] or card["id"]] += card["sampled"]
    for card in cards:
        group = card["leader"] or card["id"]
        if card["done"] and (card["sampled"] or not (card["leader"] or by_group[group])):
            teaching.setdefault(card["text"], card)
    calibrating = {
        card["id"]
        for card in teaching.values()
        if card["sampled"] == by_text[card["text"]] == by_group[card["leader"] or card["id"]] == 1
    }
    return Roles(list(teaching.values()), calibrating)
