"""`POST /v1/grade`: instant marks from a saved model."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Response

from konkyo._app.refusals import refusal
from konkyo._app.routes import (
    RawBody,
)
from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import Answer, Decision, Reason, Span
from konkyo._exam.instant_grading import Service
from konkyo._exam.store import ConflictError
from konkyo._files import answer_from_record
from konkyo._files.sheets.layout.cell_values import repeated_id

_MOST_ANSWERS = 1000
_SHEET_RECORD = {
    "type": "object",
    "title": "SheetRecord",
    "required": ["text"],
    "properties": {name: {"type": "string"} for name in ("id", "question", "text")}
    | {"scores": {"type": "object", "additionalProperties": {"type": "number"}}},
}
_REQUEST = {
    "type": "object",
    "required": ["answers"],
    "properties": {"answers": {"type": "array", "items": _SHEET_RECORD, "maxItems": _MOST_ANSWERS}},
}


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


def _records(body: bytes) -> list[object]:
    try:
        request = json.loads(body)
    except (ValueError, RecursionError):
        request = None
    if not isinstance(request, dict) or not isinstance(records := request.get("answers"), list):
        shape = '{"answers": [{"text": "…"}]}'
        raise InputError(tr("The body must be JSON that looks like {shape}.", shape=shape))
    return records


def _answers(records: list[object]) -> list[Answer]:
    """By the reader that `konkyo grade` uses, so that the two cannot differ."""
    answers: dict[tuple[str, str], Answer] = {}
    for index, record in enumerate(records):
        try:
            answer = answer_from_record(record, f"answers[{index}]", str(index + 1))
        except RecursionError:
            raise InputError(tr("answers[{index}] is nested too deeply. Send a flat record.", index=index)) from None
        if answers.setdefault((answer.question, answer.id), answer) is not answer:
            raise repeated_id(answer.question, answer.id)
    return list(answers.values())


def _example(service: Service | None) -> dict[str, Any]:
    """One that this server's model accepts."""
    question = {"question": service.first_question} if service else {}
    return {"answers": [{"id": "001", **question, "text": "The air pressure is lower."}]}


def grading_routes(service: Service | None) -> APIRouter:
    router = APIRouter(tags=["Instant feedback"])
    content = {"application/json": {"schema": _REQUEST, "example": _example(service)}}

    @router.post(
        "/grade", response_model=GradeReply, openapi_extra={"requestBody": {"required": True, "content": content}}
    )
    def grade(body: RawBody) -> Response:
        """Mark answers with the model given to `--grader`, as `konkyo grade` would. Nothing is stored.

        Under the decision `review` the scores are only a suggestion. Every answer gets it while the recent ones are
        unlike the model's sample.

        A request holds at most 1,000 answers, and 8 MB. `question` may be left out where the model knows only one.
        """
        records = _records(body)
        if len(records) > _MOST_ANSWERS:
            message = tr(
                "There are {count:,} answers, and the limit is {limit:,}. Send them in parts.",
                count=len(records),
                limit=_MOST_ANSWERS,
            )
            return refusal(413, "too_large", message)
        if service is None:
            raise ConflictError(
                "no_grader", tr("This server has no model. Start it with `konkyo serve --grader MODEL`.")
            )
        reply = json.dumps({"results": service.grade(_answers(records))}, ensure_ascii=False)
        return Response(reply, media_type="application/json")

    return router
