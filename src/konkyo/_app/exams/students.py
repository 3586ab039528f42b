"""Who wrote a card, and what each of them has."""

from __future__ import annotations

from typing import Any

from konkyo._app.exams.criteria import Criteria
from konkyo._app.exams.errors import NotFoundError
from konkyo._app.exams.exam import Transaction
from konkyo._app.exams.results import result_of
from konkyo._app.exams.views import Copy

COPIES = "SELECT answers.*, coalesce(marks, '{}') AS own FROM answers LEFT JOIN entries ON entries.id = appeal"
"""Each student's answer, with the marks that they have on appeal as `own`."""


def copy_row(db: Transaction, number: int) -> Any:
    if (row := db.one(f"{COPIES} WHERE position = ?", number)) is None:
        raise NotFoundError("answer", "答案")
    return row


def copy_of(answer: Any, card: Any, criteria: Criteria, *, is_hidden: bool = False) -> Copy:
    """`card` is a row of `CARDS_WITH_RESULTS`. A mark that is being audited is hidden."""
    result = result_of(card, criteria, answer["own"])
    is_known = result.decision == "marked" or (result.decision == "auto" and not is_hidden)
    return Copy(
        number=answer["position"],
        answer=card["id"],
        id=answer["student"],
        name=answer["name"],
        decision=result.decision,
        total=result.total if is_known else None,
        scores={name: mark.score for name, mark in result.criteria.items()} if is_known else {},
        appealed=answer["own"] != "{}",
    )
