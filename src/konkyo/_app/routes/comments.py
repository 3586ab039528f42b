"""The routes behind comments. They follow the pages, so they are no part of the documented API."""

from __future__ import annotations

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field, StringConstraints

from konkyo._app.routes import Number, OpenExam
from konkyo._app.routes.bodies import Saved, Whole, _Request
from konkyo._exam import comments
from konkyo._exam.comments import Audience, Comment, Reader

router = APIRouter(prefix="/exams/{exam_id}", include_in_schema=False)
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]


class NewComment(_Request):
    text: _Text
    audience: Audience | None = None


class SeenComment(_Request):
    seen: Annotated[str, StringConstraints(max_length=1_000_000)]


class Rewording(SeenComment):
    text: _Text


class Giving(_Request):
    given: bool
    cards: list[Whole] = Field(default_factory=list)
    students: list[Whole] = Field(default_factory=list)


@router.get("/questions/{question}/comments")
def list_comments(exam: OpenExam, question: Number, counted: bool = False) -> list[Comment]:
    return comments.list_comments(exam, question, counted=counted)


@router.post("/questions/{question}/comments", status_code=201)
def write_comment(exam: OpenExam, question: Number, wanted: NewComment) -> Saved:
    return Saved(comments.write_comment(exam, question, wanted.text, wanted.audience))


@router.get("/comments/{comment}/students")
def list_readers(exam: OpenExam, comment: Number) -> list[Reader]:
    return comments.readers_of(exam, comment)


@router.post("/comments/{comment}/students")
def give_comment(exam: OpenExam, comment: Number, wanted: Giving) -> list[int]:
    return comments.give_comment(exam, comment, wanted.cards, wanted.students, given=wanted.given)


@router.put("/comments/{comment}", status_code=204)
def reword_comment(exam: OpenExam, comment: Number, wanted: Rewording) -> None:
    comments.reword_comment(exam, comment, wanted.seen, wanted.text)


@router.delete("/comments/{comment}", status_code=204)
def delete_comment(exam: OpenExam, comment: Number, wanted: SeenComment) -> None:
    comments.delete_comment(exam, comment, wanted.seen)
