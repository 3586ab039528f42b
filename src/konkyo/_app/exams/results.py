"""A card's standing as a result record."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

from konkyo._app.exams.marking import scores_of
from konkyo._core.records import Answer, Reason, Result
from konkyo._core.rubric import QuestionRubric
from konkyo._grading.results import Verdict, build_result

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
    stored = json.loads(card["marks"])
    marks = {name: stored[name] for name in rubric.criteria if name in stored}
    evidence = {name: tuple(map(tuple, mark["evidence"] or ())) for name, mark in marks.items()}
    answer = Answer(text=card["text"], question="", scores=scores_of(marks), evidence=evidence)
    return build_result(answer, rubric, None if card["done"] else Verdict({}, 0.0, (_UNMARKED,), automatic=False))
