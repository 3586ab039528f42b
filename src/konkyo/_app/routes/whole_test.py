"""The routes of the pages that show a whole test. They follow those pages, so are no part of the documented API."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from konkyo._app.routes import (
    LARGEST_NUMBER,
    Body,
    Marker,
    Number,
    OpenExam,
    RequestId,
    Signed,
    TheTrainer,
    Whole,
    Why,
)
from konkyo._app.routes.marking import ConfirmedCard
from konkyo._core.rubric import Award
from konkyo._exam.grid import short_answers
from konkyo._exam.grid.short_answers import ConfirmedGroup, CountedQuestion, KeyWarning, LeftOver
from konkyo._exam.remarking import Affected
from konkyo._exam.rubric_changes import change_award, change_rubric, preview_rubric
from konkyo._exam.views import Remarking

whole_test = APIRouter(prefix="/exams/{exam_id}", include_in_schema=False)

_Questions = Annotated[list[Annotated[int, Field(ge=0, le=LARGEST_NUMBER)]], Query(max_length=500)]


class QuestionsCards(Body):
    question: Whole
    rubric_version: Whole
    cards: Annotated[list[ConfirmedCard], Field(min_length=1, max_length=200)]


class Confirmations(Signed):
    questions: Annotated[list[QuestionsCards], Field(min_length=1, max_length=200)]
    request_id: RequestId = ""


class Accepting(Body):
    """With `alone`, the answer replaces the key's. The rest is as for any change of rubric."""

    alone: bool = False
    marks: Affected = "remark"
    previewed: Whole | None = None
    reopening: Why = ""


class NewAward(Signed):
    award: Award | None


@dataclass(frozen=True)
class SavedForEach:
    """Each question's action."""

    id: list[int]


@whole_test.get("/short/left")
def get_left_over(exam: OpenExam, question: _Questions) -> list[LeftOver]:
    return short_answers.left_over(exam, question)


@whole_test.post("/short/marks", status_code=201)
def save_left_over(exam: OpenExam, wanted: Confirmations) -> SavedForEach:
    groups = [
        ConfirmedGroup(group.question, group.rubric_version, [card.confirmed for card in group.cards])
        for group in wanted.questions
    ]
    return SavedForEach(short_answers.confirm_all(exam, groups, wanted.marker, wanted.request_id))


@whole_test.get("/short/counts")
def get_counts(exam: OpenExam) -> list[CountedQuestion]:
    return short_answers.counted_answers(exam)


@whole_test.get("/short/warnings")
def get_warnings(exam: OpenExam) -> list[KeyWarning]:
    return short_answers.key_warnings(exam)


@whole_test.post("/short/accept/{answer}/preview")
def preview_accepting(exam: OpenExam, answer: Number, wanted: Accepting) -> Remarking:
    return preview_rubric(exam, short_answers.rubric_accepting(exam, answer, alone=wanted.alone), wanted.marks)


@whole_test.post("/short/accept/{answer}", status_code=204)
def accept(exam: OpenExam, trainer: TheTrainer, answer: Number, wanted: Accepting, marker: Marker = "") -> None:
    rubric = short_answers.rubric_accepting(exam, answer, alone=wanted.alone)
    change_rubric(exam, rubric, wanted.marks, previewed=wanted.previewed, reopening=wanted.reopening, marker=marker)
    trainer.check(exam.id)


@whole_test.put("/questions/{question}/award", status_code=204)
def set_award(exam: OpenExam, trainer: TheTrainer, question: Number, wanted: NewAward) -> None:
    change_award(exam, question, wanted.award, wanted.marker, wanted.reason)
    trainer.check(exam.id)
