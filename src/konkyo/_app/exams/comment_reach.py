"""Whom each comment reaches: the one answer to that, for the pages and the exports alike."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from konkyo._app.exams.automatic import showing
from konkyo._app.exams.comments import Audience, comment_row
from konkyo._app.exams.criteria import criteria_of
from konkyo._app.exams.exam import Exam, Transaction
from konkyo._app.exams.results import CARDS_WITH_RESULTS, result_of
from konkyo._app.exams.students import COPIES
from konkyo.decide._rules import counted_scores

_MOST_LISTED = 500


@dataclass(frozen=True)
class Comment:
    id: int
    text: str
    from_sheet: bool
    by_score: bool
    audience: Audience | None
    """None too where its criterion has left the rubric. It reaches nobody until that comes back."""
    given: list[tuple[int, int]]
    """The card and the number of each student whom a person chose."""
    students: int | None
    """How many it reaches; None where that takes reading every mark, and was not asked for."""


@dataclass(frozen=True)
class Reader:
    number: int
    id: str
    name: str
    text: str


class _Reach:
    def __init__(self, db: Transaction, question: int) -> None:
        self._db, self._question = db, question
        self._criteria = criteria_of(db, db.question(question)["name"])
        self.comments = db.all("SELECT * FROM comments WHERE question = ? ORDER BY id", question)

    @cached_property
    def _scores(self) -> dict[int, Mapping[str, float]]:
        """By student, as their feedback page shows them. A suggestion is no score."""
        cards = {card["id"]: card for card in self._db.all(f"{CARDS_WITH_RESULTS} WHERE question = ?", self._question)}
        students = [row for row in self._db.run(f"{COPIES} ORDER BY position") if row["card"] in cards]
        found = {}
        for card, own in {(row["card"], row["own"]) for row in students}:
            result = result_of(cards[card], self._criteria, own)
            found[card, own] = {} if result.decision == "review" else counted_scores(self._criteria.rubric, result)
        return {row["position"]: found[row["card"], row["own"]] for row in students}

    def audience(self, comment: Any) -> Audience | None:
        names = (name for name, key in self._criteria.keys.items() if key == comment["key"])
        return next((Audience(name, comment["score"]) for name in names), None)

    def given(self, comment: Any) -> list[tuple[int, int]]:
        chosen = "SELECT card, position FROM commented JOIN answers ON position = answer WHERE comment = ? ORDER BY 2"
        return [(card, position) for card, position in self._db.all(chosen, comment["id"])]

    def students(self, comment: Any) -> list[int]:
        if (audience := self.audience(comment)) is None:
            return [position for _, position in self.given(comment)]
        scale = self._criteria.rubric.criteria[audience.criterion].scores
        wanted = scale[:-1] if audience.score is None else (audience.score,)
        return [position for position, scores in self._scores.items() if scores.get(audience.criterion) in wanted]


def list_comments(exam: Exam, question: int, *, counted: bool = False) -> list[Comment]:
    with exam.reading() as db:
        reach = _Reach(db, question)
        return [
            Comment(
                id=own["id"],
                text=own["text"],
                from_sheet=bool(own["from_sheet"]),
                by_score=own["key"] is not None,
                audience=reach.audience(own),
                given=reach.given(own),
                students=len(reach.students(own)) if counted else None,
            )
            for own in reach.comments
        ]


def readers_of(exam: Exam, number: int) -> list[Reader]:
    """To list those with a score is to show their automatic marks."""
    with showing(exam, "question = (SELECT question FROM comments WHERE id = ? AND key IS NOT NULL)", number) as db:
        comment = comment_row(db, number)
        student = "SELECT position, student, name, text FROM answers JOIN contents USING (card) WHERE position = ?"
        positions = _Reach(db, comment["question"]).students(comment)
        return [Reader(*db.one(student, position)) for position in positions[:_MOST_LISTED]]


def comments_by_student(db: Transaction) -> dict[int, str]:
    """By position in the sheet, a student's comments on that answer, each once, in the order they were written."""
    texts: dict[int, dict[str, None]] = {}
    for question in db.questions():
        reach = _Reach(db, question["id"])
        for comment in reach.comments:
            for position in reach.students(comment):
                texts.setdefault(position, {})[comment["text"]] = None
    return {position: "\n".join(own) for position, own in texts.items()}
