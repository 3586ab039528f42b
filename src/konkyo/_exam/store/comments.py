"""The queries on comments."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from konkyo._exam.store.rows import AMONG, Tables, to_json


@dataclass(frozen=True)
class StoredComment:
    """With a criterion's `key`, it reaches whoever has `score` on it, or with no score is short of its full marks."""

    id: int
    question: int
    text: str
    key: str | None
    score: float | None
    from_sheet: bool


class CopiedComment(NamedTuple):
    """A comment from last year's exam, which waits for marking to start. Its question and criterion go by name."""

    question: str
    text: str
    criterion: str | None
    score: float | None


class Comments(Tables):
    """Comments, and the answers that a person gave them to."""

    def _where(self, condition: str, *values: object) -> list[StoredComment]:
        rows = self._all(
            f"SELECT id, question, text, key, score, from_sheet FROM comments WHERE {condition} ORDER BY id", *values
        )
        return [
            StoredComment(number, question, text, key, score, bool(from_sheet))
            for number, question, text, key, score, from_sheet in rows
        ]

    def find(self, number: int) -> StoredComment | None:
        return next(iter(self._where("id = ?", number)), None)

    def of(self, question: int) -> list[StoredComment]:
        return self._where("question = ?", question)

    def add(self, question: int, text: str, key: str | None = None, score: float | None = None) -> int:
        """The same words for the same audience are the same comment, so a request can safely be sent again."""
        if same := self._where("question = ? AND text = ? AND key IS ? AND score IS ?", question, text, key, score):
            return same[0].id
        return self._insert("comments", question=question, text=text, key=key, score=score)

    def add_from_sheet(self, question: int, text: str, positions: Iterable[int]) -> None:
        self.give(self._insert("comments", question=question, text=text, from_sheet=True), positions)

    def copied(self) -> list[CopiedComment]:
        return [CopiedComment(*comment) for comment in json.loads(self._one("SELECT comments FROM exam")[0])]

    def keep_copied(self, comments: Sequence[CopiedComment]) -> None:
        self._update("exam", 1, {"comments": list(map(list, comments))})

    def reword(self, number: int, text: str) -> None:
        self._update("comments", number, {"text": text})

    def rescale(self, question: int, key: str, scores: Mapping[float, float]) -> None:
        """Move the comments on a criterion's old scores to the new ones."""
        for number, score in self._all("SELECT id, score FROM comments WHERE question = ? AND key = ?", question, key):
            self._update("comments", number, {"score": scores.get(score, score)})

    def delete(self, number: int) -> None:
        self._run("DELETE FROM commented WHERE comment = ?", (number,))
        self._run("DELETE FROM comments WHERE id = ?", (number,))

    def give(self, number: int, positions: Iterable[int]) -> None:
        self._run_many("INSERT INTO commented VALUES (?, ?)", [(number, position) for position in positions])

    def take_back(self, number: int, positions: Iterable[int]) -> None:
        pairs = [(number, position) for position in positions]
        self._run_many("DELETE FROM commented WHERE comment = ? AND answer = ?", pairs)

    def given_to(self, number: int) -> list[tuple[int, int]]:
        """The card and the position of each answer that has been given the comment."""
        query = "SELECT card, position FROM commented JOIN answers ON position = answer WHERE comment = ? ORDER BY 2"
        return list(map(tuple, self._all(query, number)))

    def chosen(self, question: int, cards: Collection[int], positions: Collection[int]) -> dict[int, int]:
        """By position, the card of each of a question's answers that is among `positions` or on one of `cards`."""
        query = (
            "SELECT position, card FROM answers CROSS JOIN cards ON cards.id = card"
            f" WHERE (card {AMONG} OR position {AMONG}) AND question = ?"
        )
        return dict(self._all(query, to_json(list(cards)), to_json(list(positions)), question))
