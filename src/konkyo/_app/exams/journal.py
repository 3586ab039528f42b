"""An exam's actions, the latest first, and the students whom an action or a model's offer affects."""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from konkyo._app.exams import history
from konkyo._app.exams.audit import is_unfinished
from konkyo._app.exams.automatic import differing, showing
from konkyo._app.exams.criteria import criteria_of
from konkyo._app.exams.errors import NotFoundError
from konkyo._app.exams.exam import Exam, Transaction
from konkyo._app.exams.students import COPIES
from konkyo._app.exams.views import Action, ActionPage, Effect, Effects, Offer
from konkyo._core.records import Result

_COUNTED = (
    "SELECT actions.*, questions.id AS number, (SELECT total(CASE WHEN answer IS NULL THEN copies ELSE 1 END)"
    " FROM (SELECT DISTINCT card, answer FROM entries WHERE action = actions.id AND (kind != 'sheet' OR marks != '{}'))"
    " JOIN cards ON cards.id = card) AS students FROM actions LEFT JOIN questions ON name = actions.question"
)


def _action(row: Any) -> Action:
    return Action(
        id=row["id"],
        kind=row["kind"],
        at=row["at"],
        by=row["author"],
        reason=row["reason"],
        question=row["number"],
        students=int(row["students"]),
        undone=bool(row["undone"]),
        target=row["target"],
        renamed=json.loads(row["detail"]).get("renamed", {}),
    )


def list_actions(exam: Exam, question: int | None, offset: int, limit: int) -> ActionPage:
    with exam.reading() as db:
        name = None if question is None else db.question(question)["name"]
        # Before the sheet's own marks there is only the setting up.
        where = (
            "WHERE actions.id >= (SELECT min(id) FROM actions WHERE kind = 'sheet')"
            " AND (?1 IS NULL OR coalesce(actions.question, ?1) = ?1)"
        )
        (total,) = db.one(f"SELECT count(*) FROM actions {where}", name)
        rows = db.all(f"{_COUNTED} {where} ORDER BY actions.id DESC LIMIT ?2 OFFSET ?3", name, limit, offset)
        return ActionPage(total, list(map(_action, rows)))


def _effect(answer: Any, text: str, before: dict[str, float], after: dict[str, float]) -> Effect:
    return Effect(answer["position"], answer["student"], answer["name"], text, before, after)


def _effects(db: Transaction, action: int) -> Iterator[Effect]:
    for (number,) in db.all("SELECT DISTINCT card FROM entries WHERE action = ? ORDER BY card", action):
        card, entries = db.card(number), history.entries_of(db, number)
        question = db.question(card["question"])
        if card["automatic"] and not card["done"] and is_unfinished(db, question):
            continue  # The audit is blind.
        names = history.names_by_key(db, question["name"])
        for answer in db.all("SELECT * FROM answers WHERE card = ? ORDER BY position", number):
            if own := [step for step in history.steps(entries, answer["position"]) if step.entry["action"] == action]:
                change = history.change_of(own[-1]._replace(before=own[0].before), names)
                yield _effect(answer, card["text"], change.before, change.after)


def action_view(exam: Exam, number: int, limit: int) -> Effects:
    with showing(exam, "id IN (SELECT card FROM entries WHERE action = ?)", number) as db:
        if (row := db.one(f"{_COUNTED} WHERE actions.id = ?", number)) is None:
            raise NotFoundError("action", "操作")
        return Effects(_action(row), list(islice(_effects(db, number), limit)))


def offer_view(exam: Exam, number: int) -> Offer:
    """Every student whose mark would change. A student who has appealed keeps theirs."""
    with exam.reading() as db:
        question, effects = db.question(number), []
        if question["offer"] is None:
            raise NotFoundError("offer", "提案")
        criteria = criteria_of(db, question["name"])

        def scores(record: str | None) -> dict[str, float]:
            marks = Result.from_record(json.loads(record)).criteria if record else {}
            return {name: mark.score for name, mark in criteria.named(marks).items()}

        for card in differing(db, question, question["offer"]):
            before, after = scores(card["standing"]), scores(card["result"] if card["wanted"] else None)
            students = db.all(
                f"{COPIES} WHERE answers.card = ? AND NOT coalesce(done, 0) ORDER BY position", card["id"]
            )
            effects += [_effect(answer, card["text"], before, after) for answer in students]
        (model,) = db.one("SELECT model FROM runs WHERE id = ?", question["offer"])
        return Offer(question["offer"], model, bool(question["audit"]), effects)
