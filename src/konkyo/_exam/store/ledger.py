"""The queries on the ledger: its actions, their entries, and the keys of the criteria that those name."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator, Mapping
from typing import NamedTuple, Unpack

from konkyo._core.records import Result
from konkyo._exam.store.records import (
    Action,
    AutomaticMark,
    Card,
    Entry,
    State,
    StateChanges,
    StudentAnswer,
)
from konkyo._exam.store.rows import (
    Tables,
    now,
    scores_to_json,
    state_fields,
    to_json,
)
from konkyo._exam.views import ActionKind

_ENTRIES = "SELECT *, id AS entry FROM entries"
_EVENTS = (
    "SELECT entries.*, entries.id AS entry, kind, actions.at, author, reason, model, given.at AS given_at, scores"
    " FROM entries JOIN actions ON actions.id = action LEFT JOIN given ON given.id = given"
)
_COUNTED_ACTIONS = (
    "SELECT actions.*, questions.id AS number, (SELECT total(CASE WHEN answer IS NULL THEN copies ELSE 1 END)"
    " FROM (SELECT DISTINCT card, answer FROM entries WHERE action = actions.id AND (kind != 'sheet' OR marks != '{}'))"
    " JOIN cards ON cards.id = card) AS students FROM actions LEFT JOIN questions ON name = actions.question"
)


class Event(NamedTuple):
    """An entry, with what its action says of itself and the automatic mark that it gives."""

    entry: Entry
    kind: ActionKind
    at: str
    author: str
    reason: str
    automatic_mark: AutomaticMark | None


class CountedAction(NamedTuple):
    """An action, its question's number, and how many students wrote the answers that it touched."""

    action: Action
    question: int | None
    students: int


class CriterionKey(NamedTuple):
    """The key under which a criterion's marks are stored. A criterion that has none has its name for its key."""

    question: str
    key: str
    name: str
    retired: bool


def _entry_from(row: sqlite3.Row) -> Entry:
    return Entry(**state_fields(row), **{name: row[name] for name in ("action", "card", "answer", "previous")})


def _event_from(row: sqlite3.Row) -> Event:
    given = None if row["given"] is None else AutomaticMark(row["model"], row["given_at"], json.loads(row["scores"]))
    return Event(_entry_from(row), row["kind"], row["at"], row["author"], row["reason"], given)


def _counted_from(row: sqlite3.Row) -> CountedAction:
    return CountedAction(_action_from(row), row["number"], int(row["students"]))


def _action_from(row: sqlite3.Row) -> Action:
    plain = {name: row[name] for name in ("id", "kind", "at", "question", "author", "reason", "target")}
    return Action(**plain, undone=bool(row["undone"]), detail=json.loads(row["detail"]))


class Ledger(Tables):
    """The one place where a mark changes: an action adds entries, and a card's latest entry is its mark."""

    def begin(
        self,
        kind: ActionKind,
        question: str | None,
        author: str = "",
        reason: str = "",
        *,
        target: int | None = None,
        detail: Mapping[str, object] | None = None,
    ) -> int:
        """Add an action, and return its number."""
        said = {"author": author, "reason": reason, "target": target, "detail": detail or {}}
        return self._insert("actions", kind=kind, at=now(), question=question, **said)

    def describe(self, action: int, detail: Mapping[str, object]) -> None:
        """Give an action that is still being made the detail that is known only at its end."""
        self._update("actions", action, {"detail": detail})

    def _add_entry(self, action: int, card: int, answer: int | None, latest: State, changes: StateChanges) -> int:
        state = {name: changes.get(name, getattr(latest, name)) for name in StateChanges.__annotations__}
        entry = self._insert("entries", action=action, card=card, answer=answer, previous=latest.entry, **state)
        if answer is None:
            repeated = {name: state[name] for name in ("done", "version", "leader")}
            self._update("cards", card, {"entry": entry, "automatic": state["given"] is not None, **repeated})
        return entry

    def enter_first(self, action: int, card: int, **state: Unpack[StateChanges]) -> None:
        """Give a new card its first entry."""
        self._add_entry(action, card, None, State(), state)

    def enter(self, action: int, card: Card, **changes: Unpack[StateChanges]) -> None:
        """Give a card an entry that differs from its latest by `changes`."""
        self._add_entry(action, card.id, None, card, changes)

    def enter_appeal(self, action: int, answer: StudentAnswer, **changes: Unpack[StateChanges]) -> None:
        """As `enter`, for one student alone."""
        entry = self._add_entry(action, answer.card, answer.position, answer.appeal, changes)
        self._update("answers", answer.position, {"appeal": entry})

    def add_automatic_mark(self, model: str, result: Result, at: str | None = None) -> int:
        """Store a model's mark, and return the number by which an entry gives it to a card."""
        stored = {"scores": scores_to_json(result), "result": result.to_record()}
        return self._insert("given", model=model, at=at or now(), **stored)

    def automatic_mark(self, given: int | None) -> AutomaticMark | None:
        row = self._one("SELECT model, at, scores FROM given WHERE id = ?", given)
        return AutomaticMark(row["model"], row["at"], json.loads(row["scores"])) if row else None

    def action(self, number: int | None) -> Action | None:
        row = self._one("SELECT * FROM actions WHERE id = ?", number)
        return _action_from(row) if row else None

    def latest(self, kind: ActionKind, question: str | None = None) -> int:
        """The last action of a kind, on one question or on any; 0 if there has been none."""
        if question is None:
            return self._count("SELECT max(id) FROM actions WHERE kind = ?", kind)
        return self._count("SELECT max(id) FROM actions WHERE kind = ? AND question = ?", kind, question)

    def version(self) -> int:
        """The last action of any kind."""
        return self._count("SELECT max(id) FROM actions")

    def set_undone(self, action: int, undone: bool) -> None:
        self._update("actions", action, {"undone": undone})

    def kinds_since(self, action: int, question: str) -> set[ActionKind]:
        """What has been done to a question since an action, changes to who answered it included."""
        on_students = "question IS NULL AND kind NOT IN ('settings', 'estimate', 'roster')"
        query = f"SELECT DISTINCT kind FROM actions WHERE id > ? AND (question = ? OR {on_students})"
        return {kind for (kind,) in self._all(query, action, question)}

    def is_marked_since(self, action: int, question: str) -> bool:
        """Whether a person's later mark or appeal is still in effect."""
        query = "SELECT 1 FROM actions WHERE kind IN ('mark', 'appeal') AND question = ? AND id > ? AND NOT undone"
        return self._exists(query, question, action)

    def reopenings(self, question: str) -> list[Action]:
        query = "SELECT * FROM actions WHERE kind = 'reopen' AND question = ? ORDER BY id"
        return list(map(_action_from, self._all(query, question)))

    def rubric_changes_since(self, action: int) -> list[Action]:
        query = "SELECT * FROM actions WHERE kind = 'rubric' AND id > ? ORDER BY id"
        return list(map(_action_from, self._all(query, action)))

    def counted(self, action: int) -> CountedAction | None:
        row = self._one(f"{_COUNTED_ACTIONS} WHERE actions.id = ?", action)
        return _counted_from(row) if row else None

    def page(
        self, question: str | None, author: str | None, offset: int, limit: int
    ) -> tuple[int, list[CountedAction]]:
        """How many actions there are, on any `question` and by any `author` given, and a page, the latest first."""
        # Before the sheet's marks there is only the setting up.
        where = (
            "WHERE actions.id >= (SELECT min(id) FROM actions WHERE kind = 'sheet')"
            " AND (?1 IS NULL OR coalesce(actions.question, ?1) = ?1) AND (?2 IS NULL OR author = ?2)"
        )
        rows = self._all(
            f"{_COUNTED_ACTIONS} {where} ORDER BY actions.id DESC LIMIT ?3 OFFSET ?4", question, author, limit, offset
        )
        return self._count(f"SELECT count(*) FROM actions {where}", question, author), list(map(_counted_from, rows))

    def entries_by(self, action: int) -> list[Entry]:
        return list(map(_entry_from, self._all(f"{_ENTRIES} WHERE action = ? ORDER BY id", action)))

    def before(self, entry: Entry) -> State:
        """The state that an entry replaced."""
        row = self._one(f"{_ENTRIES} WHERE id = ?", entry.previous)
        return _entry_from(row) if row else State()

    def cards_touched_by(self, action: int) -> list[int]:
        query = "SELECT DISTINCT card FROM entries WHERE action = ? ORDER BY card"
        return [card for (card,) in self._all(query, action)]

    def events_of(self, card: int) -> list[Event]:
        """All that happened to a card and to its students, in order."""
        return list(map(_event_from, self._all(f"{_EVENTS} WHERE card = ? ORDER BY entries.id", card)))

    def events(self) -> Iterator[Event]:
        return map(_event_from, self._run(f"{_EVENTS} ORDER BY entries.id"))

    def is_same_mark(self, given: int | None, result: Result) -> bool:
        """Whether a stored automatic mark differs from a result in nothing but its model and its names."""
        (stored,) = self._one("SELECT result FROM given WHERE id = ?", given)
        names = {"id": result.id, "question": result.question, "model": result.model}
        return bool(json.loads(stored) | names == json.loads(to_json(result.to_record())))

    def criterion_keys(self, question: str | None = None) -> list[CriterionKey]:
        """Those of one question or of all, in the order in which they were last stored."""
        query = "SELECT question, key, name, retired FROM criteria"
        rows = (
            self._all(f"{query} ORDER BY rowid")
            if question is None
            else self._all(f"{query} WHERE question = ? ORDER BY rowid", question)
        )
        return [CriterionKey(row["question"], row["key"], row["name"], bool(row["retired"])) for row in rows]

    def replace_criterion_keys(self, question: str, old: Mapping[str, str], new: Mapping[str, str]) -> None:
        """Store the `new` keys, which are by name, and retire the `old` ones that are not among them."""
        rows = [(question, key, name, True) for name, key in old.items()]
        rows += [(question, key, name, False) for name, key in new.items()]
        self._run_many("INSERT OR REPLACE INTO criteria VALUES (?, ?, ?, ?)", rows)
