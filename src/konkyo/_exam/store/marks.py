"""The queries on cards, on the students who wrote them, and on the ledger of their marks."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple, Unpack

from konkyo._core.records import Result
from konkyo._exam.store.records import (
    Action,
    AppealedCard,
    AutomaticMark,
    Card,
    CardChanges,
    GradedCard,
    State,
    StateChanges,
    StudentAnswer,
)
from konkyo._exam.store.rows import (
    AMONG,
    APPEALED_STUDENTS,
    APPEALS,
    CARD_COLUMNS,
    CARD_TABLES,
    GRADED_CARDS,
    STUDENT_ANSWERS,
    Tables,
    card_from,
    graded_card_from,
    now,
    scores_to_json,
    student_answer_from,
    to_json,
)
from konkyo._exam.views import ActionKind

_CARDS = f"SELECT {CARD_COLUMNS} FROM {CARD_TABLES}"


class CardScope(NamedTuple):
    """The cards that meet every condition that is given."""

    numbers: Collection[int] | None
    question: int | None
    only_appealed: bool


def _unseen(scope: CardScope) -> tuple[str, list[object]]:
    condition, values = "done = 0 AND automatic = 1 AND NOT shown", list[object]()
    if scope.numbers is not None:
        condition, values = f"{condition} AND id {AMONG}", [to_json(list(scope.numbers))]
    if scope.question is not None:
        condition, values = f"{condition} AND question = ?", [*values, scope.question]
    return f"{condition} AND {APPEALED_STUDENTS}" if scope.only_appealed else condition, values


class Cards(Tables):
    """Each question's different answers. Lists are in the order of the cards' numbers."""

    def __call__(self, where: str, *values: object) -> list[Any]:  # BRIDGE
        return list(map(card_from, self._all(f"{_CARDS} WHERE {where}", *values)))

    def find(self, number: int) -> Card | None:
        row = self._one(f"{_CARDS} WHERE cards.id = ?", number)
        return card_from(row) if row else None

    def of(self, question: int) -> list[Card]:
        return list(map(card_from, self._all(f"{_CARDS} WHERE question = ? ORDER BY cards.id", question)))

    def automatic(self, question: int) -> list[Card]:
        """Those that have an automatic mark, even beneath a person's."""
        return list(map(card_from, self._all(f"{_CARDS} WHERE question = ? AND automatic ORDER BY cards.id", question)))

    def graded(self, numbers: Iterable[int]) -> list[GradedCard]:
        rows = self._all(f"{GRADED_CARDS} WHERE cards.id {AMONG} ORDER BY cards.id", to_json(list(numbers)))
        return list(map(graded_card_from, rows))

    def graded_of(self, question: int) -> list[GradedCard]:
        return list(map(graded_card_from, self._all(f"{GRADED_CARDS} WHERE question = ? ORDER BY cards.id", question)))

    def count(self, question: int) -> int:
        return self._count("SELECT count(*) FROM cards WHERE question = ?", question)

    def appealed(self, question: int) -> list[AppealedCard]:
        rows = self._all(
            f"SELECT cards.id, cards.done, automatic, count(*) FROM {APPEALS}"
            " CROSS JOIN cards ON cards.id = answers.card WHERE appeals.done AND question = ? GROUP BY cards.id",
            question,
        )
        return [AppealedCard(card, bool(done), bool(automatic), students) for card, done, automatic, students in rows]

    def update(self, number: int, **changes: Unpack[CardChanges]) -> None:
        self._update("cards", number, changes)

    def has_unseen_marks(self, scope: CardScope) -> bool:
        condition, values = _unseen(scope)
        return self._exists(f"SELECT 1 FROM cards WHERE {condition}", *values)

    def hold_unseen_marks(self, scope: CardScope) -> None:
        condition, values = _unseen(scope)
        self._run(f"UPDATE cards SET shown = 1 WHERE {condition}", values)

    def hold_automatic_marks(self, question: int) -> None:
        """Count all of a question's automatic marks as seen, so that no model changes them unasked."""
        self._run("UPDATE cards SET shown = automatic WHERE question = ?", (question,))


class Copies(Tables):
    """Each student's copy of a card, with their appeal. Lists are in the sheet's order."""

    def _where(self, condition: str, *values: object) -> list[StudentAnswer]:
        rows = self._all(f"{STUDENT_ANSWERS} WHERE {condition} ORDER BY position", *values)
        return list(map(student_answer_from, rows))

    def find(self, position: int) -> StudentAnswer | None:
        return next(iter(self._where("position = ?", position)), None)

    def all(self) -> list[StudentAnswer]:
        return self._where("1")

    def of_cards(self, cards: Iterable[int]) -> list[StudentAnswer]:
        return self._where(f"answers.card {AMONG}", to_json(list(cards)))

    def of_question(self, question: int) -> list[StudentAnswer]:
        return self._where("answers.card IN (SELECT id FROM cards WHERE question = ?)", question)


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
