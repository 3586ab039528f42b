"""The one place where a mark changes: an action adds entries, and a card's latest entry is its mark."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from konkyo._app.exams.criteria import Criteria
from konkyo._app.exams.errors import ConflictError
from konkyo._app.exams.exam import Transaction, now, to_json
from konkyo._app.exams.views import ActionKind

Marks = dict[str, Any]
"""By criterion, the fields of a `PersonMark`."""

STATE = ("marks", "aside", "given", "done", "version", "leader")
"""The columns of an entry that say what a card or a student has."""
NO_ENTRY: Mapping[str, Any] = {
    "entry": None, "marks": "{}", "aside": "[]", "given": None, "done": False, "version": 0, "leader": None,
}  # fmt: skip


def scores_of(marks: Marks) -> dict[str, float]:
    return {name: mark["score"] for name, mark in marks.items()}


def begin(
    db: Transaction,
    kind: ActionKind,
    question: str | None,
    author: str = "",
    reason: str = "",
    *,
    target: int | None = None,
    detail: Mapping[str, object] | None = None,
) -> int:
    """`author` is a person or a model."""
    return db.insert(
        "actions",
        kind=kind,
        at=now(),
        question=question,
        author=author,
        reason=reason,
        target=target,
        detail=to_json(detail or {}),
    )


def by_a_person(action: int, criteria: Criteria, marks: Marks) -> dict[str, Any]:
    """The state that goes with these marks, which are by key. A model never changes a version."""
    return {"marks": to_json(marks), "done": criteria.are_all_in(marks), "version": action}


def enter(db: Transaction, action: int, card: Any, **changes: Any) -> None:
    """Give a card an entry that differs from its latest by `changes`."""
    state = {column: card[column] for column in STATE} | changes
    entry = db.insert("entries", action=action, card=card["id"], previous=card["entry"], **state)
    repeated = {column: state[column] for column in ("done", "version", "leader")}
    db.update("cards", card["id"], entry=entry, automatic=state["given"] is not None, **repeated)


def appeal_of(db: Transaction, answer: Any) -> Any:
    """One student's own latest entry."""
    return db.one("SELECT *, id AS entry FROM entries WHERE id = ?", answer["appeal"]) or NO_ENTRY


def enter_appeal(db: Transaction, action: int, answer: Any, **changes: Any) -> None:
    """As `enter`, for one student alone."""
    latest = appeal_of(db, answer)
    state = {column: latest[column] for column in STATE} | changes
    place = {"card": answer["card"], "answer": answer["position"], "previous": latest["entry"]}
    db.update("answers", answer["position"], appeal=db.insert("entries", action=action, **place, **state))


APPEALS = "answers INDEXED BY answers_on_appeal JOIN entries AS own ON own.id = appeal AND appeal IS NOT NULL"
"""The students who have an entry of their own, with the latest as `own`."""


def appealed_counts(db: Transaction, question: int) -> list[Any]:
    """Each card on which some students have all their marks from an appeal, with their number as `students`."""
    return db.all(
        f"SELECT cards.id, cards.done, automatic, count(*) AS students FROM {APPEALS}"
        " CROSS JOIN cards ON cards.id = answers.card WHERE own.done AND question = ? GROUP BY cards.id",
        question,
    )


def latest(db: Transaction, kind: ActionKind, question: str | None = None) -> int:
    """The last action of a kind, on one question or on any; 0 if there has been none."""
    if question is None:
        return int(db.one("SELECT coalesce(max(id), 0) FROM actions WHERE kind = ?", kind)[0])
    return int(db.one("SELECT coalesce(max(id), 0) FROM actions WHERE kind = ? AND question = ?", kind, question)[0])


def require_open(question: Any) -> None:
    if question["finalised"]:
        raise ConflictError(
            "finalised",
            f"{question['name']} has been finalised, so nothing was changed. Only an appeal changes a mark now.",
            f"{question['name']} は確定済みのため、変更していません。点を直すには「この生徒だけ訂正」を使います。",
        )


def require_rubric(db: Transaction, question: str, version: int | None) -> None:
    """`version` is the `rubric_version` that the page had; None does not ask."""
    if version is not None and latest(db, "rubric", question) > version:
        raise ConflictError(
            "conflict",
            f"The rubric of {question} has changed since this page was opened, so nothing was saved. Look at it again.",
            f"{question} の採点基準が、この画面を開いた後に変更されました。今回の操作は保存していません。"
            "新しい採点基準を確認してください。",
        )


def markers_of(marks: str) -> str:
    return ", ".join(dict.fromkeys(mark["marker"] for mark in json.loads(marks).values()))
