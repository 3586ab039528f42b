"""The routes for marks that have been given: their history, appeals, finalising, comments and exports."""

from __future__ import annotations

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import Field, StringConstraints

from konkyo._app.routes import (
    Body,
    Count,
    Evidence,
    Number,
    OpenExam,
    Saved,
    Saving,
    Scores,
    Signed,
    TheTrainer,
    Whole,
    Why,
)
from konkyo._app.routes.marking import get_question
from konkyo._app.routes.preparing import checked_view
from konkyo._core.marked_paper_style import LARGEST_SIGN, SMALLEST_SIGN, PaperSize, PaperStyle, Place
from konkyo._exam import answer_views, comments, history, marks, settings, undoing
from konkyo._exam.comments import Audience, Comment, Reader
from konkyo._exam.exports import ExportName, export, preview_paper
from konkyo._exam.models import answer_offer
from konkyo._exam.paper.handing_back import HandingBack, PaperPreview, handing_back, set_style
from konkyo._exam.views import ActionPage, CopyView, Effects, ExamView, Offer, QuestionProgress

ledger = APIRouter(prefix="/exams/{exam_id}", tags=["History and appeals"])
exports = APIRouter(prefix="/exams", tags=["Exams"])
# The routes behind comments follow the pages, so they are no part of the documented API.
commenting = APIRouter(prefix="/exams/{exam_id}", include_in_schema=False)

_STUDENTS_SHOWN = 200
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]


# History, appeals, a newer model's offers, and finalising.


class NewAppeal(Saving):
    """A score for every criterion, for the one student whose copy has this `number`."""

    number: Whole
    version: Whole
    scores: Scores
    evidence: Evidence = Field(default={})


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


@ledger.get("/history")
def list_actions(
    exam: OpenExam,
    question: Count | None = None,
    marker: Annotated[str | None, Query(max_length=100, description="Only what this marker did.")] = None,
    offset: Count = 0,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
) -> ActionPage:
    """A page of all that has been done to the marks, the latest first."""
    return history.list_actions(exam, question, offset, limit, marker)


@ledger.get("/history/{action}")
def get_action(exam: OpenExam, action: Number, limit: Count = _STUDENTS_SHOWN) -> Effects:
    """One action, with the scores of each student before and after it. The id of a save is that of its action."""
    return history.action_view(exam, action, limit)


@ledger.post("/history/{action}/undo")
def undo_action(exam: OpenExam, trainer: TheTrainer, action: Number, signed: Signed) -> Effects:
    """Undo a save, a group, an appeal or a change of rubric, unless somebody has built on it since."""
    undoing.undo(exam, action, signed.marker, signed.reason)
    trainer.check(exam.id)
    return get_action(exam, action)


@ledger.post("/history/{action}/redo")
def redo_action(exam: OpenExam, trainer: TheTrainer, action: Number, signed: Signed) -> Effects:
    """Put an undone save, group or appeal back, unless its answers have changed since."""
    undoing.redo(exam, action, signed.marker, signed.reason)
    trainer.check(exam.id)
    return get_action(exam, action)


@ledger.get("/copies/{number}")
def get_copy(exam: OpenExam, number: Number) -> CopyView:
    """One student's answer, its history, and who else wrote it. `answers?students=true` gives the numbers."""
    return answer_views.copy_view(exam, number)


@ledger.post("/appeals", status_code=201)
def appeal(exam: OpenExam, wanted: NewAppeal) -> Saved:
    """Change one student's marks, and nobody else's. It is the only way to change a finalised mark."""
    marked = wanted.number, wanted.version, wanted.marker, wanted.scores, wanted.evidence
    return Saved(marks.appeal(exam, *marked, reason=wanted.reason, rubric_version=wanted.rubric_version))


@ledger.get("/questions/{question}/offer")
def get_offer(exam: OpenExam, question: Number) -> Offer:
    """Whose automatic marks a newer model would change, and how."""
    return history.offer_view(exam, question)


@ledger.post("/questions/{question}/offer")
def settle_offer(exam: OpenExam, trainer: TheTrainer, question: Number, answer: OfferAnswer) -> QuestionProgress:
    """Take the newer model's marks, or keep the present ones."""
    answer_offer(exam, question, answer.id, answer.marker, take=answer.take, reason=answer.reason)
    return get_question(exam, trainer, question)


@ledger.post("/finalise")
def finalise(exam: OpenExam, trainer: TheTrainer, wanted: Finalising) -> ExamView:
    """Freeze a question or the whole exam, with its marks, model, rubric, budget and audit."""
    settings.finalise(exam, wanted.question, wanted.marker, wanted.reason, wanted.version)
    return checked_view(exam, trainer)


@ledger.post("/questions/{question}/reopen")
def reopen(exam: OpenExam, trainer: TheTrainer, question: Number, wanted: Reopening) -> QuestionProgress:
    """Take back the finalising of a question."""
    settings.reopen(exam, question, wanted.marker, wanted.reason)
    return get_question(exam, trainer, question)


# Giving the work back.


class NewComment(Body):
    text: _Text
    audience: Audience | None = None


class SeenComment(Body):
    seen: Annotated[str, StringConstraints(max_length=1_000_000)]


class Rewording(SeenComment):
    text: _Text


class Giving(Body):
    given: bool
    cards: list[Whole] = Field(default_factory=list)
    students: list[Whole] = Field(default_factory=list)


@commenting.get("/questions/{question}/comments")
def list_comments(exam: OpenExam, question: Number, counted: bool = False) -> list[Comment]:
    return comments.list_comments(exam, question, counted=counted)


@commenting.post("/questions/{question}/comments", status_code=201)
def write_comment(exam: OpenExam, question: Number, wanted: NewComment) -> Saved:
    return Saved(comments.write_comment(exam, question, wanted.text, wanted.audience))


@commenting.get("/comments/{comment}/students")
def list_readers(exam: OpenExam, comment: Number) -> list[Reader]:
    return comments.readers_of(exam, comment)


@commenting.post("/comments/{comment}/students")
def give_comment(exam: OpenExam, comment: Number, wanted: Giving) -> list[int]:
    return comments.give_comment(exam, comment, wanted.cards, wanted.students, given=wanted.given)


@commenting.put("/comments/{comment}", status_code=204)
def reword_comment(exam: OpenExam, comment: Number, wanted: Rewording) -> None:
    comments.reword_comment(exam, comment, wanted.seen, wanted.text)


@commenting.delete("/comments/{comment}", status_code=204)
def delete_comment(exam: OpenExam, comment: Number, wanted: SeenComment) -> None:
    comments.delete_comment(exam, comment, wanted.seen)


@exports.get("/{exam_id}/exports/{name}", response_class=Response)
def export_exam(
    exam: OpenExam,
    name: ExportName,
    language: Literal["ja", "en"] | None = None,
    right_answers: Annotated[bool, Query(description="In the feedback, show the right answers.")] = False,
    rank: Annotated[bool, Query(description="In the feedback, show the rank and standard score.")] = False,
) -> Response:
    """Download a file. An answer that is left for a person has no mark in it."""
    headers = {"content-disposition": f'attachment; filename="{name}"'}
    content = export(exam, name, language, right_answers=right_answers, rank=rank)
    return Response(content, headers=headers, media_type="application/octet-stream")


class WantedPaperStyle(Body):
    """`size` is in millimetres. The total's place is in shares of the first page, from its top left."""

    size: Annotated[float, Field(ge=SMALLEST_SIGN, le=LARGEST_SIGN)]
    place: Place
    total_x: Annotated[float, Field(ge=0, le=1)]
    total_y: Annotated[float, Field(ge=0, le=1)]
    paper: PaperSize
    one_sided: bool


@exports.get("/{exam_id}/marked-papers")
def get_paper_style(exam: OpenExam) -> HandingBack:
    """How the marked papers look, and whether there are any."""
    return handing_back(exam)


@exports.put("/{exam_id}/marked-papers", status_code=204)
def put_paper_style(exam: OpenExam, wanted: WantedPaperStyle) -> None:
    """Set how `papers.pdf` and `papers.zip` look."""
    set_style(exam, PaperStyle(**wanted.model_dump()))


@exports.get("/{exam_id}/marked-papers/preview")
def get_paper_preview(
    exam: OpenExam,
    paper: Count = 0,
    page: Count = 0,
    language: Literal["ja", "en"] | None = None,
    same_marks: Annotated[bool, Query(description="Quicker: use the last preview's marks and language.")] = False,
) -> PaperPreview:
    """One page of the marked papers, as a picture."""
    return preview_paper(exam, paper, page, language, same_marks=same_marks)
