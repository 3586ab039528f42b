"""A card's standing as a result record."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

from konkyo._app.exams.marking import scores_of
from konkyo._core.records import Mark, Reason, Result
from konkyo._core.rubric import QuestionRubric
from konkyo.decide._rules import apply_rules

_UNMARKED = Reason("unmarked", "Nobody has marked it yet.", "まだ採点されていません。")
_FOR_A_PERSON = Reason("by_hand", "This answer is kept for a person to mark.", "この答案は人が採点します。")

CARDS_WITH_RESULTS = (
    "SELECT cards.*, text, marks, result FROM cards JOIN contents ON contents.card = cards.id"
    " JOIN questions ON questions.id = cards.question"
    " LEFT JOIN predictions ON predictions.run = questions.run AND predictions.card = cards.id"
)


def result_of(card: Any, rubric: QuestionRubric) -> Result:
    """For a row of `CARDS_WITH_RESULTS`, without an id or question. Only the card can make a prediction automatic."""
    if card["result"] and not card["done"]:
        predicted = Result.from_record(json.loads(card["result"]))
        if predicted.decision == "auto" and not card["automatic"]:
            return replace(predicted, decision="review", reasons=(_FOR_A_PERSON, *predicted.reasons))
        return predicted
    marks = json.loads(card["marks"])
    ruling = apply_rules(rubric, card["text"], scores_of(marks))
    criteria = {
        name: Mark(mark["score"], 1.0, {mark["score"]: 1.0}, tuple(map(tuple, mark["evidence"] or ())), by_person=True)
        for name in rubric.criteria
        if (mark := marks.get(name))
    }
    result = Result(
        id="", question="", total=ruling.total, decision="marked", criteria=criteria, reasons=ruling.reasons
    )
    if card["done"]:
        return result
    return replace(result, decision="review", reasons=(_UNMARKED, *ruling.reasons), confidence=0.0)
