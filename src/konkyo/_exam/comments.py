"""Comments for students, and whom each reaches. Each is stored once, and none is part of a mark."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._exam.handwriting import handwriting_of
from konkyo._exam.ledger import criteria_of, result_of
from konkyo._exam.similar_answers import hidden_variants
from konkyo._exam.store import ConflictError, Exam, NotFoundError, Transaction
from konkyo._exam.store.comments import StoredComment
from konkyo._exam.views import Handwriting
from konkyo.decide._rules import counted_scores

_MOST_LISTED = 500


@dataclass(frozen=True)
class Audience:
    """Whoever has `score` on a criterion, now or later; with None, whoever is short of its full marks."""

    criterion: str
    score: float | None = None


def _comment(db: Transaction, number: int) -> StoredComment:
    if (comment := db.comments.find(number)) is None:
        raise NotFoundError(tr("comment §missing"))
    return comment


def _key_of(db: Transaction, question: int, audience: Audience) -> str:
    criteria = criteria_of(db, db.question(question).name)
    criterion = criteria.rubric.criteria.get(audience.criterion)
    if criterion is None or audience.score not in (None, *criterion.scores):
        raise InputError(tr("The rubric has no such criterion or score. It may have changed, so reload the page."))
    return criteria.keys[audience.criterion]


def write_comment(exam: Exam, question: int, text: str, audience: Audience | None = None) -> int:
    """Store a comment, and return its number. With no audience, it reaches nobody until it is given."""
    with exam.writing() as db:
        db.question(question)
        if audience is None:
            return db.comments.add(question, text)
        return db.comments.add(question, text, _key_of(db, question, audience), audience.score)


def give_comment(exam: Exam, number: int, cards: Sequence[int], students: Sequence[int], *, given: bool) -> list[int]:
    """Give a comment to all who wrote `cards` and to `students`, or take it back. Returns those whom that changed."""
    with exam.writing() as db:
        comment = _comment(db, number)
        hidden = hidden_variants(db, comment.question, cards)
        cards = [*cards, *(variant.id for variants in hidden.values() for variant in variants)]
        chosen = db.comments.chosen(comment.question, cards, students)
        if set(cards) - set(chosen.values()) or set(students) - chosen.keys():
            raise InputError(tr("Those answers are another question's."))
        if comment.key is not None:
            raise InputError(tr("That comment goes by a criterion's score, and cannot be given to chosen answers."))
        having = {position for _, position in db.comments.given_to(number)}
        changed = [position for position in chosen if (position in having) != given]
        (db.comments.give if given else db.comments.take_back)(number, changed)
        return changed


def _require_as_seen(comment: StoredComment, *texts: str) -> None:
    if comment.text not in texts:
        raise ConflictError(
            "conflict",
            tr("Nothing was changed, because somebody has since made this comment read: {text}", text=comment.text),
        )


def reword_comment(exam: Exam, number: int, seen: str, text: str) -> None:
    with exam.writing() as db:
        _require_as_seen(_comment(db, number), seen, text)
        db.comments.reword(number, text)


def delete_comment(exam: Exam, number: int, seen: str) -> None:
    with exam.writing() as db:
        _require_as_seen(_comment(db, number), seen)
        db.comments.delete(number)


# Whom each comment reaches: the one answer to that, for the pages and the exports alike.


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
    handwriting: Handwriting | None


class _Reach:
    """The students whom each of a question's comments reaches."""

    def __init__(self, db: Transaction, question: int) -> None:
        self._db, self._question = db, question
        self._criteria = criteria_of(db, db.question(question).name)
        self.comments = db.comments.of(question)

    @cached_property
    def _scores(self) -> dict[int, Mapping[str, float]]:
        """By student, as their feedback page shows them. A suggestion is no score."""
        cards = {card.id: card for card in self._db.cards.graded_of(self._question)}
        found: dict[tuple[int, int | None], Mapping[str, float]] = {}
        scores = {}
        for answer in self._db.copies.of_question(self._question):
            if (state := (answer.card, answer.appeal.entry)) not in found:
                result = result_of(cards[answer.card], self._criteria, answer.appeal.marks)
                found[state] = {} if result.decision == "review" else counted_scores(self._criteria.rubric, result)
            scores[answer.position] = found[state]
        return scores

    def audience(self, comment: StoredComment) -> Audience | None:
        names = (name for name, key in self._criteria.keys.items() if key == comment.key)
        return next((Audience(name, comment.score) for name in names), None)

    def students(self, comment: StoredComment) -> list[int]:
        if (audience := self.audience(comment)) is None:
            return [position for _, position in self._db.comments.given_to(comment.id)]
        scale = self._criteria.rubric.criteria[audience.criterion].scores
        wanted = scale[:-1] if audience.score is None else (audience.score,)
        return [position for position, scores in self._scores.items() if scores.get(audience.criterion) in wanted]


def list_comments(exam: Exam, question: int, *, counted: bool = False) -> list[Comment]:
    with exam.snapshot() as db:
        reach = _Reach(db, question)
        return [
            Comment(
                id=comment.id,
                text=comment.text,
                from_sheet=comment.from_sheet,
                by_score=comment.key is not None,
                audience=reach.audience(comment),
                given=db.comments.given_to(comment.id),
                students=len(reach.students(comment)) if counted else None,
            )
            for comment in reach.comments
        ]


def readers_of(exam: Exam, number: int) -> list[Reader]:
    """List the students whom a comment reaches. Where it goes by a score, that shows their automatic marks."""
    with exam.snapshot() as db:
        comment = _comment(db, number)
    with exam.snapshot() if comment.key is None else exam.showing(question=comment.question) as db:
        positions = _Reach(db, comment.question).students(comment)[:_MOST_LISTED]
        answers = map(db.copy, positions)
        cards = ((answer, db.card(answer.card)) for answer in answers)
        return [
            Reader(one.position, one.student, one.name, card.text, handwriting_of(card, db.rubric_of(card.question)))
            for one, card in cards
        ]


def comments_by_student(db: Transaction) -> dict[int, str]:
    """By position in the sheet, a student's comments on that answer, each once, in the order they were written."""
    texts: dict[int, dict[str, None]] = {}
    for question in db.questions():
        reach = _Reach(db, question.id)
        for comment in reach.comments:
            for position in reach.students(comment):
                texts.setdefault(position, {})[comment.text] = None
    return {position: "\n".join(lines) for position, lines in texts.items()}
