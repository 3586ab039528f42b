"""The bodies of requests, and of the replies that the store has no type for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import Depends, Request
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from konkyo._core.budget import Budget
from konkyo._core.records import Decision, Reason, Span
from konkyo._exam.views import ExamSummary
from konkyo._files import ReadOptions
from konkyo._marking.audit import USUAL_SIZE

LARGEST_NUMBER = 2**31
Whole = Annotated[int, Field(ge=0, le=LARGEST_NUMBER, strict=True)]
Size = Annotated[int, Field(ge=1, le=LARGEST_NUMBER, strict=True)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Why = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]
RequestId = Annotated[str, StringConstraints(max_length=100)]
Scores = dict[str, Annotated[float, Field(strict=True)]]
Evidence = dict[str, Annotated[list[tuple[Whole, Whole]], Field(max_length=200)]]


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
    version: Whole | None = None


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


class Signed(_Request):
    """Who does it and, if they care to say, why."""

    marker: Name
    reason: Why = ""


class _Saving(Signed):
    rubric_version: Whole | None = None


class MarkedAnswer(SeenAnswer):
    """A score for every criterion. Evidence is in code points."""

    scores: Scores
    evidence: Evidence = {}


class NewMarks(MarkedAnswer, _Saving):
    """A score for every criterion. Evidence is in code points. The answers in `together` get the same scores.

    With the question's `rubric_version`, a save from a page that shows an older rubric is refused. Those in `together`
    must have no marks, unless `replacing` is true. A save that is sent again with the same `request_id`, a random
    text, gets the first one's reply.
    """

    together: Annotated[list[SeenAnswer], Field(max_length=200)] = []
    replacing: bool = False
    request_id: RequestId = ""


class NewGroup(_Saving):
    """Answers to one question, each with its own scores."""

    answers: Annotated[list[MarkedAnswer], Field(min_length=1, max_length=2000)]


class NewAppeal(_Saving):
    """A score for every criterion, for the one student whose copy has this `number`."""

    number: Whole
    version: Whole
    scores: Scores
    evidence: Evidence = {}


class Finalising(Signed):
    """With no `question`, the whole exam. With the exam's `version`, it is refused if anything has changed since."""

    question: Whole | None = None
    version: Whole | None = None


class Reopening(Signed):
    """The reason stands in the history and the report."""

    reason: Annotated[Why, Field(min_length=1)]


class OfferAnswer(Signed):
    """Whether to take the offer that has this `id`."""

    id: Whole
    take: bool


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
