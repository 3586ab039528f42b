"""What the routes are handed."""

from __future__ import annotations

from typing import Annotated, Literal

from fastapi import Depends, Path, Query, Request

from konkyo._app.exams.exam import Exam
from konkyo._app.exams.library import Library
from konkyo._app.exams.ordering import Desk
from konkyo._app.exams.trainer import Trainer
from konkyo._app.web.bodies import LARGEST_NUMBER


async def _library(request: Request) -> Library:
    library: Library = request.app.state.library
    return library


async def _trainer(request: Request) -> Trainer:
    trainer: Trainer = request.app.state.trainer
    return trainer


async def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


TheLibrary = Annotated[Library, Depends(_library)]
TheTrainer = Annotated[Trainer, Depends(_trainer)]
TheDesk = Annotated[Desk, Depends(_desk)]


def _exam(exam_id: str, library: TheLibrary) -> Exam:
    return library.exam(exam_id)


OpenExam = Annotated[Exam, Depends(_exam)]
Marker = Annotated[str, Query(max_length=100, description="Who does it, for the history.")]
Withdrawing = Annotated[Literal["reopen"] | None, Query(description="Agrees to withdraw the automatic marks.")]
Count = Annotated[int, Query(ge=0, le=LARGEST_NUMBER)]
Number = Annotated[int, Path(ge=0, le=LARGEST_NUMBER)]
