"""Comments for students. Each is stored once, so an edit reaches everybody who has it. None is part of a mark."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from konkyo._app.exams.criteria import criteria_of
from konkyo._app.exams.errors import ConflictError, NotFoundError
from konkyo._app.exams.exam import Exam, Transaction, to_json
from konkyo._app.exams.grid.variants import hidden_variants
from konkyo._core.errors import InputError
from konkyo._core.records import Answer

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
        raise InputError(
            "The rubric has no such criterion or score. It may have changed, so reload the page.",
            "その観点や点は採点基準にありません。採点基準が変わった場合は、再読み込みしてください。",
        )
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
            raise InputError("Those answers are another question's.", "ほかの設問の答案が含まれています。")
        if comment["key"] is not None:
            raise InputError(
                "That comment goes by a criterion's score, and cannot be given to chosen answers.",
                "観点の点に付けたコメントは、答案を選んで付けることができません。",
            )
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
