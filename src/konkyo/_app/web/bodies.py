"""The bodies of requests, and of the replies that the store has no type for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import Depends, Request
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from konkyo._app.exams.audit import USUAL_SIZE
from konkyo._app.exams.views import ExamSummary
from konkyo._core.budget import Budget
from konkyo._core.records import Decision, Reason, Span
from konkyo._files import ReadOptions

LARGEST_NUMBER = 2**31
Whole = Annotated[int, Field(ge=0, le=LARGEST_NUMBER, strict=True)]
Size = Annotated[int, Field(ge=1, le=LARGEST_NUMBER, strict=True)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]


async def _raw_body(request: Request) -> bytes:
    return await request.body()


RawBody = Annotated[bytes, Depends(_raw_body)]
FILE_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


class _Request(BaseModel):
    # A maximum length also makes Pydantic refuse half a character, which SQLite could not store.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_max_length=10_000)


class ExamChanges(_Request):
    """Whatever is left out stays. `reading` and `marks_are_random` can change only before marking starts."""

    name: Name | None = None
    reading: ReadOptions | None = None
    marks_are_random: bool | None = None
    model: str | None = None
    budget: Budget | None = None


class QuestionChanges(_Request):
    """Whatever is left out stays. The sample can only grow."""

    sample_size: Size | None = None
    allow_automatic: bool | None = None


class NewAudit(_Request):
    size: Size = USUAL_SIZE


class SeenAnswer(_Request):
    """An answer's id, and the `version` that it had when the marker saw it."""

    answer: Whole
    version: Whole


class NewMarks(SeenAnswer):
    """A score for every criterion. Evidence is in code points. The answers in `together` get the same scores."""

    marker: Name
    scores: dict[str, Annotated[float, Field(strict=True)]]
    evidence: dict[str, Annotated[list[tuple[Whole, Whole]], Field(max_length=200)]] = {}
    together: Annotated[list[SeenAnswer], Field(max_length=200)] = []


@dataclass(frozen=True)
class Saved:
    """The marks are on the disk. The id undoes them."""

    id: int


@dataclass(frozen=True)
class Exams:
    exams: list[ExamSummary]


@dataclass(frozen=True)
class Health:
    status: Literal["ok"]
    version: str
    grader: bool


@dataclass(frozen=True)
class MarkRecord:
    score: float
    confidence: float
    probabilities: dict[str, float]
    evidence: list[Span]
    by_person: bool = False
    epistemic_variance: float | None = None


@dataclass(frozen=True)
class ResultRecord:
    id: str
    question: str
    total: float
    decision: Decision
    reasons: list[Reason]
    criteria: dict[str, MarkRecord]
    confidence: float
    model: str


@dataclass(frozen=True)
class GradeReply:
    results: list[ResultRecord]
