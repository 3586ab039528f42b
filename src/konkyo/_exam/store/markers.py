"""The queries on who marked what. Second marks and withdrawals are actions in the ledger, with all in their detail."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from konkyo._exam.store.rows import Tables

_WITHDRAWN = (
    "FROM actions, json_each(detail, '$.cards') AS card WHERE kind = 'unmark' AND NOT undone"
    " AND json_extract(detail, '$.marker') = ?1"
)


class GivenMark(NamedTuple):
    """One person's scores for a card, by key."""

    action: int
    marker: str
    card: int
    scores: dict[str, float]
    purpose: str = ""
    """Empty for a mark that counts or once did. Otherwise "blind", "slipped" or "deciding"."""


class StoredWithdrawal(NamedTuple):
    action: int
    by: str
    at: str
    reason: str
    detail: dict[str, Any]


class Markers(Tables):
    def marks(self, question: int, since: int) -> list[GivenMark]:
        """What people have saved, or a sheet has brought, since an action and has not been undone, in order."""
        rows = self._all(
            "SELECT action, kind, author, card, marks FROM entries JOIN actions ON actions.id = action"
            " JOIN cards ON cards.id = card WHERE cards.question = ? AND answer IS NULL AND action > ? AND NOT undone"
            " AND (kind = 'mark' OR previous IS NULL) AND marks != '{}' ORDER BY entries.id",
            question,
            since,
        )
        found = []
        for action, kind, author, card, stored in rows:
            marks = json.loads(stored)
            marker = author if kind == "mark" else next(iter(marks.values()))["marker"]
            found.append(GivenMark(action, marker, card, {key: mark["score"] for key, mark in marks.items()}))
        return found

    def second_marks(self, question: str, since: int) -> list[GivenMark]:
        query = (
            "SELECT id, author, detail FROM actions WHERE kind = 'second' AND question = ? AND id > ? AND NOT undone"
        )
        rows = (
            (action, by, json.loads(detail))
            for action, by, detail in self._all(f"{query} ORDER BY id", question, since)
        )
        return [GivenMark(action, by, said["card"], said["scores"], said["purpose"]) for action, by, said in rows]

    def saves_since(self, question: str, marker: str, action: int) -> int:
        query = (
            "SELECT count(*) FROM actions WHERE kind = 'mark' AND question = ? AND author = ? AND id > ? AND NOT undone"
        )
        return self._count(query, question, marker, action)

    def slipping_since(self, question: str) -> int:
        """The action since which agreed answers are slipped into a question's queue, or 0."""
        query = "SELECT id, detail FROM actions WHERE kind = 'slipping' AND question = ? ORDER BY id DESC LIMIT 1"
        row = self._one(query, question)
        return int(row["id"]) if row and json.loads(row["detail"])["on"] else 0

    def withdrawals(self) -> list[StoredWithdrawal]:
        """Those that are in effect."""
        rows = self._all(
            "SELECT id, author, at, reason, detail FROM actions WHERE kind = 'unmark' AND NOT undone ORDER BY id"
        )
        return [StoredWithdrawal(row[0], row[1], row[2], row[3], json.loads(row[4])) for row in rows]

    def withdrawn_from(self, marker: str, *, by_others: bool = False) -> set[int]:
        """The cards whose marks by this marker have been withdrawn."""
        query = f"SELECT card.value {_WITHDRAWN} {'AND author != ?1' * by_others}"
        return {card for (card,) in self._all(query, marker)}

    def has_undone_second_mark(self, marker: str, card: int) -> bool:
        query = (
            "SELECT min(undone) FROM actions WHERE kind = 'second' AND author = ?"
            " AND json_extract(detail, '$.card') = ? AND json_extract(detail, '$.purpose') != 'deciding'"
        )
        return bool(self._count(query, marker, card))

    def auditors(self, audit: int | None) -> list[str]:
        query = (
            "SELECT DISTINCT author FROM audited JOIN actions ON actions.id = action WHERE audit = ? ORDER BY author"
        )
        return [author for (author,) in self._all(query, audit)]
