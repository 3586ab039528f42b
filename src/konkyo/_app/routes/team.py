"""The routes for a team of markers: how each marks, blind second marks, and withdrawing somebody's work."""

from __future__ import annotations

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from konkyo._app.routes import Name, Number, OpenExam, Saved, Signed, TheTrainer, Whole, Why
from konkyo._exam import second_marking
from konkyo._exam.marks import Seen
from konkyo._exam.team import SecondLook, Team, second_look, team_view
from konkyo._exam.withdrawing import withdraw_marker

team = APIRouter(prefix="/exams/{exam_id}", tags=["Markers"])


class NewWithdrawal(Signed):
    """`whose` marks to withdraw, on one question or else on all. The reason stands in the history and the report."""

    whose: Name
    question: Whole | None = None
    reason: Annotated[Why, Field(min_length=1)]


class Slipping(Signed):
    on: bool


class Upholding(Signed):
    answer: Whole
    version: Whole


@team.get("/markers")
def list_markers(exam: OpenExam) -> Team:
    """How each marker marks, and who is named as lenient, harsh or careless."""
    return team_view(exam)


@team.post("/withdrawals", status_code=201)
def withdraw(exam: OpenExam, trainer: TheTrainer, wanted: NewWithdrawal) -> Saved:
    """Withdraw a marker's marks, with the models and audits that rest on them. `history` can undo it."""
    action = withdraw_marker(exam, wanted.whose, wanted.question, wanted.marker, wanted.reason)
    trainer.check(exam.id)
    return Saved(action)


@team.get("/questions/{question}/second-look")
def get_second_look(exam: OpenExam, question: Number) -> SecondLook:
    """The doubtful marks, and those that a second marker disputes."""
    return second_look(exam, question)


@team.post("/upheld", status_code=201)
def uphold(exam: OpenExam, wanted: Upholding) -> Saved:
    """Let a doubtful or disputed mark stand."""
    return Saved(second_marking.uphold(exam, Seen(wanted.answer, wanted.version), wanted.marker))


@team.put("/questions/{question}/slipping", status_code=204)
def set_slipping(exam: OpenExam, question: Number, wanted: Slipping) -> None:
    """Have `next` hand each marker an answer with an agreed mark, about one time in ten."""
    second_marking.set_slipping(exam, question, wanted.marker, on=wanted.on)
