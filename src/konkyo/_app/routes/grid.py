"""The routes behind the grid. They follow its pages, so they are no part of the documented API."""

from __future__ import annotations

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from konkyo._app.routes import Marker, Number, OpenExam, TheDesk, TheTrainer
from konkyo._app.routes.bodies import RequestId, Saved, Scores, SeenAnswer, Signed, Whole
from konkyo._exam.grid import Kindred, LastLook, Proposal, Screen, last_look
from konkyo._exam.grid.screens import Confirmed, confirm, screen_of
from konkyo._exam.marks import Seen
from konkyo._exam.settings import MOST_IN_GROUPS, Way, change_way, start_by

router = APIRouter(prefix="/exams/{exam_id}/grid", include_in_schema=False)
_Cards = Annotated[list[int] | None, Query(max_length=500)]


class ConfirmedCard(SeenAnswer):
    scores: Scores
    suggested: dict[str, Proposal] = Field(default_factory=dict)


class Confirmation(Signed):
    cards: Annotated[list[ConfirmedCard], Field(min_length=1, max_length=MOST_IN_GROUPS)]
    rubric_version: Whole
    request_id: RequestId = ""


@router.post("/start", status_code=204)
def start(exam: OpenExam, trainer: TheTrainer, way: Way = "by_size") -> None:
    start_by(exam, way)
    trainer.check(exam.id)


@router.put("/{question}/way", status_code=204)
def choose_way(exam: OpenExam, trainer: TheTrainer, question: Number, groups: bool, marker: Marker = "") -> None:
    change_way(exam, question, groups, marker)
    trainer.check(exam.id, question)


@router.get("/{question}/screen")
def get_screen(
    exam: OpenExam,
    trainer: TheTrainer,
    desk: TheDesk,
    question: Number,
    later: _Cards = None,
    card: _Cards = None,
    marker: Marker = "",
) -> Screen:
    screen = screen_of(exam, question, set(later or ()), card or (), desk.with_others(exam.id, marker))
    desk.hold(exam.id, marker, [own.id for own in screen.cards])
    trainer.check(exam.id, question)
    return screen


@router.post("/{question}/marks", status_code=201)
def save(exam: OpenExam, trainer: TheTrainer, question: Number, wanted: Confirmation) -> Saved:
    group = [Confirmed(Seen(own.answer, own.version), own.scores, own.suggested) for own in wanted.cards]
    action = confirm(exam, question, group, wanted.marker, wanted.rubric_version, wanted.reason, wanted.request_id)
    trainer.check(exam.id, question)
    return Saved(action)


@router.get("/{question}/class")
def get_class(exam: OpenExam, question: Number) -> LastLook:
    return last_look.last_look(exam, question)


@router.get("/{question}/with")
def find_words(exam: OpenExam, question: Number, words: Annotated[str, Query(max_length=200)]) -> list[Kindred]:
    return last_look.answers_with(exam, question, words)


@router.get("/{question}/like/{answer}")
def find_like(exam: OpenExam, question: Number, answer: Number) -> list[Kindred]:
    return last_look.answers_like(exam, question, answer)
