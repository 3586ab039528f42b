"""Comments for students, and whom each reaches. Each is stored once, and none is part of a mark."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import Answer
from konkyo._exam.answer_views import COPIES
from konkyo._exam.hints import hidden_variants
from konkyo._exam.ledger import CARDS_WITH_RESULTS, criteria_of, result_of
from konkyo._exam.models import showing
from konkyo._exam.store import ConflictError, Exam, NotFoundError, Transaction, to_json
from konkyo.decide._rules import counted_scores

# Comments for students. Each is stored once, so an edit reaches everybody who has it. None is part of a mark.


_AMONG = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Audience:
    """Whoever has `score` on a criterion, now or later; with None, whoever is short of its full marks."""

    criterion: str
    score: float | None = None


def comment_row(db: Transaction, number: int) -> Any:
    if (row := db.one("SELECT * FROM comments WHERE id = ?", number)) is None:
        raise NotFoundError("comment", "コメント")
    return row


def _stored(db: Transaction, question: int, text: str, key: str | None = None, score: float | None = None) -> int:
    """The same words for the same audience are the same comment, so a request can safely be sent again."""
    same = "SELECT id FROM comments WHERE question = ? AND text = ? AND key IS ? AND score IS ?"
    if found := db.one(same, question, text, key, score):
        return int(found[0])
    return db.insert("comments", question=question, text=text, key=key, score=score)


def take_from_sheet(db: Transaction, sheet: Iterable[Answer]) -> None:
    """A sheet's comment goes to its own student, and not to others who wrote the same answer."""
    questions = {question["name"]: question["id"] for question in db.questions()}
    numbers: dict[tuple[int, str], int] = {}
    for position, answer in enumerate(sheet):
        if answer.comment.strip():
            question, text = own = questions[answer.question], answer.comment
            if own not in numbers:
                numbers[own] = db.insert("comments", question=question, text=text, from_sheet=True)
            db.insert("commented", comment=numbers[own], answer=position)


def _key_of(db: Transaction, question: int, audience: Audience) -> str:
    criteria = criteria_of(db, db.question(question)["name"])
    criterion = criteria.rubric.criteria.get(audience.criterion)
    if criterion is None or audience.score not in (None, *criterion.scores):
        raise InputError(tr("The rubric has no such criterion or score. It may have changed, so reload the page."))
    return criteria.keys[audience.criterion]


def write_comment(exam: Exam, question: int, text: str, audience: Audience | None = None) -> int:
    """With no audience, it reaches nobody until it is given."""
    with exam.writing() as db:
        db.question(question)
        if audience is None:
            return _stored(db, question, text)
        return _stored(db, question, text, _key_of(db, question, audience), audience.score)


def give_comment(exam: Exam, number: int, cards: Sequence[int], students: Sequence[int], *, given: bool) -> list[int]:
    """To all who wrote `cards` and to `students`, or with `given` false from them. Returns those whom that changed."""
    with exam.writing() as db:
        comment = comment_row(db, number)
        hidden = hidden_variants(db, comment["question"], cards)
        cards = [*cards, *(variant["id"] for variants in hidden.values() for variant in variants)]
        rows = db.all(
            "SELECT position, card, question, EXISTS (SELECT 1 FROM commented WHERE comment = ? AND answer = position)"
            f" AS has FROM answers JOIN cards ON cards.id = card WHERE card {_AMONG} OR position {_AMONG}",
            number,
            to_json(cards),
            to_json(students),
        )
        own = [row for row in rows if row["question"] == comment["question"]]
        if set(cards) - {row["card"] for row in own} or set(students) - {row["position"] for row in own}:
            raise InputError(tr("Those answers are another question's."))
        if comment["key"] is not None:
            raise InputError(tr("That comment goes by a criterion's score, and cannot be given to chosen answers."))
        changed = [row["position"] for row in own if row["has"] != given]
        give, take = "INSERT INTO commented VALUES (?, ?)", "DELETE FROM commented WHERE comment = ? AND answer = ?"
        db.run_many(give if given else take, [(number, position) for position in changed])
        return changed


def _require_as_seen(comment: Any, *texts: str) -> None:
    if comment["text"] not in texts:
        raise ConflictError(
            "conflict",
            f"Nothing was changed, because somebody has since made this comment read: {comment['text']}",
            f"このコメントは、表示した後に「{comment['text']}」に変更されました。今回の操作は保存していません。",
        )


def reword_comment(exam: Exam, number: int, seen: str, text: str) -> None:
    with exam.writing() as db:
        _require_as_seen(comment_row(db, number), seen, text)
        db.update("comments", number, text=text)


def delete_comment(exam: Exam, number: int, seen: str) -> None:
    with exam.writing() as db:
        _require_as_seen(comment_row(db, number), seen)
        db.run("DELETE FROM commented WHERE comment = ?", (number,))
        db.run("DELETE FROM comments WHERE id = ?", (number,))


# Whom each comment reaches: the one answer to that, for the pages and the exports alike.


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
