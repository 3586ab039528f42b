"""`POST /v1/grade`: instant marks from a saved model."""

from __future__ import annotations

import json
import threading
from dataclasses import dataclass, field
from typing import Any

from fastapi import APIRouter, Response

from konkyo._app.routes import refusal
from konkyo._app.routes.bodies import GradeReply, RawBody
from konkyo._core.budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import Answer
from konkyo._exam.store import ConflictError
from konkyo._files import answer_from_record
from konkyo._files.sheets.layout.cell_values import repeated_id
from konkyo._grading.grader import Grader
from konkyo._marking.likeness import Traits

MOST_ANSWERS = 1000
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
    "properties": {"answers": {"type": "array", "items": _SHEET_RECORD, "maxItems": MOST_ANSWERS}},
}


@dataclass(frozen=True)
class Service:
    """A model, with the options that `konkyo grade` would be given."""

    grader: Grader
    budget: Budget
    method: str | None = None
    _recent: dict[str, Traits] = field(default_factory=dict)
    """The traits of each question's latest answers, by which a drift shows although they come one at a time."""
    _turn: threading.Lock = field(default_factory=threading.Lock)

    def _check_marks(self, answer: Answer) -> None:
        """A mark on a criterion of its own would be added to the model's, for a total past full marks."""
        question = self.grader.model_of(answer)
        criteria = dict.fromkeys((*question.rubric.criteria, *question.scales))
        if unknown := [name for name in answer.scores if name not in criteria]:
            known = ", ".join(criteria)
            raise InputError(
                tr(
                    "{where}: it has a mark for {unknown!r}, but the model's criteria are {known}. Leave the mark "
                    'out, or put other fields under "extra".',
                    where=answer.where,
                    unknown=unknown[0],
                    known=known,
                )
            )

    def grade(self, answers: list[Answer]) -> list[dict[str, Any]]:
        for answer in answers:
            self._check_marks(answer)
        # An encoder's tokeniser cannot serve two threads at once.
        with self._turn:
            results = self.grader.checked_results(answers, self.budget, self.method, recent=self._recent)
        return [result.to_record() for result in results]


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
            raise InputError(f"answers[{index}] is nested too deeply. Send a flat record.") from None
        if answers.setdefault((answer.question, answer.id), answer) is not answer:
            raise repeated_id(answer.question, answer.id)
    return list(answers.values())


def _example(service: Service | None) -> dict[str, Any]:
    """One that this server's model accepts."""
    question = {"question": str(next(iter(service.grader.by_question)))} if service else {}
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
        if len(records) > MOST_ANSWERS:
            message = f"There are {len(records):,} answers, and the limit is {MOST_ANSWERS:,}. Send them in parts."
            return refusal(
                413, "too_large", message, f"答案は一度に {MOST_ANSWERS:,} 件までです。分けて送ってください。"
            )
        if service is None:
            raise ConflictError(
                "no_grader",
                "This server has no model. Start it with `konkyo serve --grader MODEL`.",
                "モデルが読み込まれていません。konkyo serve --grader MODEL で起動してください。",
            )
        reply = json.dumps({"results": service.grade(_answers(records))}, ensure_ascii=False)
        return Response(reply, media_type="application/json")

    return router
