"""Turn rows into records and values into columns. Only the store's files use this."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from konkyo._core.records import Reason, Result
from konkyo._core.scan import Scan
from konkyo._exam.formats import dump, load
from konkyo._exam.store.records import Card, GradedCard, Image, Marks, SetAside, State, StudentAnswer
from konkyo._exam.views import PersonMark

_IMAGE = "SELECT position || ' ' || scan FROM answers AS own JOIN scans ON answer = position WHERE own.card = cards.id"
CARD_COLUMNS = f"cards.*, text, second, marks, aside, given, CASE WHEN unshared THEN ({_IMAGE}) END AS image"
CARD_TABLES = "cards JOIN contents ON contents.card = cards.id JOIN entries ON entries.id = cards.entry"
"""Each card with its text and its latest entry in the ledger."""
GRADED_CARDS = (
    f"SELECT {CARD_COLUMNS}, coalesce(given.result, predictions.result) AS result FROM {CARD_TABLES}"
    " JOIN questions ON questions.id = coalesce(idle_in, cards.question)"
    " LEFT JOIN given ON given.id = given"
    " LEFT JOIN predictions ON predictions.run = questions.run AND predictions.card = cards.id"
)
STUDENT_ANSWERS = (
    "SELECT answers.*, appeal AS entry, marks, aside, given, done, version, leader"
    " FROM named_answers AS answers LEFT JOIN entries ON entries.id = appeal"
)
APPEALS = "answers INDEXED BY answers_on_appeal JOIN entries AS appeals ON appeals.id = appeal AND appeal IS NOT NULL"
"""The students who have appealed, each with their latest entry as `appeals`."""
APPEALED_STUDENTS = f"(SELECT count(*) FROM {APPEALS} WHERE answers.card = cards.id AND appeals.done)"
"""How many of a card's students have all their marks from an appeal."""
AMONG = "IN (SELECT value FROM json_each(?))"
"""Takes a list in JSON, which may be longer than SQLite allows a list of parameters to be."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def to_json(value: object) -> str:
    """Compact JSON, in which a record has the keys that `formats` gives it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=dump)


def scores_to_json(result: Result) -> str:
    """A result's scores in the one form in which a query can compare them as text."""
    return json.dumps({key: float(mark.score) for key, mark in result.criteria.items()}, sort_keys=True)


def _column(value: object) -> object:
    return value if value is None or isinstance(value, str | int | float | bytes) else to_json(value)


class Tables:
    """A group of queries within one transaction. Whatever is not a number, a string or bytes is stored as JSON."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute
        self._run_many = connection.executemany

    def _one(self, query: str, *values: object) -> Any:
        return self._run(query, values).fetchone()

    def _all(self, query: str, *values: object) -> list[Any]:
        return self._run(query, values).fetchall()

    def _exists(self, query: str, *values: object) -> bool:
        return self._one(query, *values) is not None

    def _count(self, query: str, *values: object) -> int:
        return int(self._one(query, *values)[0] or 0)

    def _insert(self, table: str, **values: object) -> int:
        query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        return self._run(query, tuple(map(_column, values.values()))).lastrowid or 0

    def _update(self, table: str, row: int, values: Mapping[str, object]) -> None:
        columns = ", ".join(f"{column} = ?" for column in values)
        self._run(f"UPDATE {table} SET {columns} WHERE rowid = ?", (*map(_column, values.values()), row))


def reason_from(text: str | None) -> Reason | None:
    return load(Reason, json.loads(text)) if text else None


def result_from(text: str | None) -> Result | None:
    return Result.from_record(json.loads(text)) if text else None


def marks_from(text: str) -> Marks:
    return {} if text == "{}" else {key: load(PersonMark, mark) for key, mark in json.loads(text).items()}


def _aside_from(text: str) -> tuple[SetAside, ...]:
    items = () if text == "[]" else json.loads(text)
    return tuple(load(SetAside, item) for item in items)


def state_fields(row: sqlite3.Row) -> dict[str, Any]:
    return {
        "entry": row["entry"],
        "marks": marks_from(row["marks"]),
        "aside": _aside_from(row["aside"]),
        "given": row["given"],
        "done": bool(row["done"]),
        "version": row["version"],
        "leader": row["leader"],
    }


@lru_cache(maxsize=4096)
def _image_from(text: str) -> Image:
    position, _, scan = text.partition(" ")
    return Image(int(position), Scan.from_record(json.loads(scan)))


def card_fields(row: sqlite3.Row) -> dict[str, Any]:
    """The fields of a `Card`, from a row that has `CARD_COLUMNS`."""
    return state_fields(row) | {
        "id": row["id"],
        "question": row["question"] or row["idle_in"],
        "text": row["text"],
        "copies": row["copies"],
        "draw": row["draw"],
        "blank": bool(row["blank"]),
        "second": {} if row["second"] == "{}" else json.loads(row["second"]),
        "by_hand": bool(row["by_hand"]),
        "unshared": bool(row["unshared"]),
        "sampled": row["sampled"],
        "automatic": bool(row["automatic"]),
        "confidence": row["confidence"],
        "shown": bool(row["shown"]),
        "in_audit": row["in_audit"],
        "dispute": reason_from(row["dispute"]),
        "auditor": row["auditor"],
        "image": _image_from(row["image"]) if row["image"] else None,
    }


def card_from(row: sqlite3.Row) -> Card:
    return Card(**card_fields(row))


def graded_card_from(row: sqlite3.Row) -> GradedCard:
    return GradedCard(**card_fields(row), result=result_from(row["result"]))


def student_answer_from(row: sqlite3.Row) -> StudentAnswer:
    """For a row of `STUDENT_ANSWERS`."""
    return StudentAnswer(
        position=row["position"],
        card=row["card"],
        id=row["id"],
        source=row["source"],
        writer=row["writer"],
        student=row["student"],
        name=row["name"],
        draw=row["draw"],
        is_copy=bool(row["is_copy"]),
        appeal=State() if row["entry"] is None else State(**state_fields(row)),
    )
