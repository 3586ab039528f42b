"""The HTTP routes, one module for each stage of marking. Here are the parameters and bodies that they share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import Depends, Path, Query, Request
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from konkyo._exam.library import Library
from konkyo._exam.paper.reader import PileReader
from konkyo._exam.queue import Desk
from konkyo._exam.store import Exam
from konkyo._exam.trainer import Trainer

LARGEST_NUMBER = 2**31
Whole = Annotated[int, Field(ge=0, le=LARGEST_NUMBER, strict=True)]
Size = Annotated[int, Field(ge=1, le=LARGEST_NUMBER, strict=True)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Why = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]
RequestId = Annotated[str, StringConstraints(max_length=100)]
Scores = dict[str, Annotated[float, Field(strict=True)]]
Evidence = dict[str, Annotated[list[tuple[Whole, Whole]], Field(max_length=200)]]
Marker = Annotated[str, Query(max_length=100, description="Who does it, for the history.")]
Withdrawing = Annotated[Literal["reopen"] | None, Query(description="Agrees to withdraw the automatic marks.")]
Count = Annotated[int, Query(ge=0, le=LARGEST_NUMBER)]
Number = Annotated[int, Path(ge=0, le=LARGEST_NUMBER)]
FileName = Annotated[str, Query(max_length=1000, description="The file's name, for its format and for messages.")]
FILE_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


async def _library(request: Request) -> Library:
    library: Library = request.app.state.library
    return library


async def _trainer(request: Request) -> Trainer:
    trainer: Trainer = request.app.state.trainer
    return trainer


async def _reader(request: Request) -> PileReader:
    reader: PileReader = request.app.state.reader
    return reader


async def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


async def _raw_body(request: Request) -> bytes:
    return await request.body()


TheLibrary = Annotated[Library, Depends(_library)]
TheTrainer = Annotated[Trainer, Depends(_trainer)]
TheReader = Annotated[PileReader, Depends(_reader)]
TheDesk = Annotated[Desk, Depends(_desk)]
RawBody = Annotated[bytes, Depends(_raw_body)]


def _exam(exam_id: str, library: TheLibrary) -> Exam:
    return library.exam(exam_id)


OpenExam = Annotated[Exam, Depends(_exam)]


class Body(BaseModel):
    # A maximum length also makes Pydantic refuse half a character, which SQLite could not store.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_max_length=10_000)


class Signed(Body):
    """Who does it and, if they care to say, why."""

    marker: Name
    reason: Why = ""


class Saving(Signed):
    rubric_version: Whole | None = None


@dataclass(frozen=True)
class Saved:
    """The marks are on the disk. The id undoes them."""

    id: int
