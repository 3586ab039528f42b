"""What the ledger holds for a card or a student, as a result record."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

from konkyo._app.exams import ledger
from konkyo._app.exams.criteria import Criteria
from konkyo._app.exams.exam import CARD_COLUMNS, CARD_TABLES
from konkyo._core.records import Answer, Reason, Result
from konkyo._grading.results import Verdict, build_result
from konkyo._marking.audit import FOR_A_SECOND_PERSON

_UNMARKED = Reason("unmarked", "Nobody has marked it yet.", "まだ採点されていません。")
_FOR_A_PERSON = Reason("by_hand", "This answer is kept for a person to mark.", "この答案は人が採点します。")

CARDS_WITH_RESULTS = (
    f"SELECT {CARD_COLUMNS}, coalesce(given.result, predictions.result) AS result FROM {CARD_TABLES}"
    " JOIN questions ON questions.id = cards.question LEFT JOIN given ON given.id = given"
    " LEFT JOIN predictions ON predictions.run = questions.run AND predictions.card = cards.id"
)
"""`result` is the automatic mark, or failing that the latest model's suggestion."""


def person_marks(card: Any, criteria: Criteria, appeal: str = "{}") -> ledger.Marks:
    """By name. `appeal` holds one student's own marks, which win."""
    return criteria.named(json.loads(card["marks"]) | json.loads(appeal))


def _dispute(card: Any) -> tuple[Reason, ...]:
    reason = Reason(**json.loads(card["dispute"])) if card["dispute"] and not card["automatic"] else None
    return (reason, FOR_A_SECOND_PERSON) if reason else ()


def _predicted(card: Any, criteria: Criteria) -> Result:
    stored = Result.from_record(json.loads(card["result"]))
    found = replace(stored, criteria=criteria.named(stored.criteria))
    if dispute := _dispute(card):
        return replace(found, decision="review", reasons=(*dispute, *found.reasons))
    if found.decision == "auto" and not card["automatic"]:
        return replace(found, decision="review", reasons=(_FOR_A_PERSON, *found.reasons))
    return found


def result_of(card: Any, criteria: Criteria, appeal: str = "{}") -> Result:
    """For a row of `CARDS_WITH_RESULTS`, without an id or question. Only the ledger makes a prediction automatic."""
    marks = person_marks(card, criteria, appeal)
    evidence = {name: tuple(map(tuple, mark["evidence"] or ())) for name, mark in marks.items()}
    answer = Answer(text=card["text"], question="", scores=ledger.scores_of(marks), evidence=evidence)
    if marks.keys() == criteria.keys.keys():
        return build_result(answer, criteria.rubric)
    if not card["result"]:
        return build_result(answer, criteria.rubric, Verdict({}, 0.0, _dispute(card) or (_UNMARKED,), automatic=False))
    predicted = _predicted(card, criteria)
    if appeal == "{}":
        return predicted
    reasons = tuple(reason for reason in predicted.reasons if not reason.code.startswith("rule."))
    verdict = Verdict(predicted.criteria, predicted.confidence, reasons, predicted.decision == "auto")
    return build_result(answer, criteria.rubric, verdict, predicted.model)
