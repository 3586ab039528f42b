"""The routes for marks that have been given: their history, appeals, a newer model's offers, and finalising."""

from __future__ import annotations

from typing import Annotated

from fastapi import APIRouter, Query

from konkyo._app.routes import Count, Number, OpenExam, TheTrainer
from konkyo._app.routes.bodies import Finalising, NewAppeal, OfferAnswer, Reopening, Saved, Signed
from konkyo._app.routes.exams import get_exam
from konkyo._app.routes.marking import get_question
from konkyo._exam import history as journal
from konkyo._exam import marks as appeals
from konkyo._exam import settings, undoing
from konkyo._exam.models import answer_offer
from konkyo._exam.views import ActionPage, CopyView, Effects, ExamView, Offer, QuestionProgress

router = APIRouter(prefix="/exams/{exam_id}", tags=["History and appeals"])
_STUDENTS_SHOWN = 200


@router.get("/history")
def list_actions(
    exam: OpenExam, question: Count | None = None, offset: Count = 0, limit: Annotated[int, Query(ge=1, le=200)] = 50
) -> ActionPage:
    """A page of all that has been done to the marks, the latest first."""
    return journal.list_actions(exam, question, offset, limit)


@router.get("/history/{action}")
def get_action(exam: OpenExam, action: Number, limit: Count = _STUDENTS_SHOWN) -> Effects:
    """One action, with the scores of each student before and after it. The id of a save is that of its action."""
    return journal.action_view(exam, action, limit)


@router.post("/history/{action}/undo")
def undo_action(exam: OpenExam, trainer: TheTrainer, action: Number, signed: Signed) -> Effects:
    """Undo a save, a group, an appeal or a change of rubric, unless somebody has built on it since."""
    undoing.undo(exam, action, signed.marker, signed.reason)
    trainer.check(exam.id)
    return get_action(exam, action)


@router.post("/history/{action}/redo")
def redo_action(exam: OpenExam, trainer: TheTrainer, action: Number, signed: Signed) -> Effects:
    """Put an undone save, group or appeal back, unless its answers have changed since."""
    undoing.redo(exam, action, signed.marker, signed.reason)
    trainer.check(exam.id)
    return get_action(exam, action)


@router.get("/copies/{number}")
def get_copy(exam: OpenExam, number: Number) -> CopyView:
    """One student's answer, its history, and who else wrote it. `answers?students=true` gives the numbers."""
    return appeals.copy_view(exam, number)


@router.post("/appeals", status_code=201)
def appeal(exam: OpenExam, wanted: NewAppeal) -> Saved:
    """Change one student's marks, and nobody else's. It is the only way to change a finalised mark."""
    marked = wanted.number, wanted.version, wanted.marker, wanted.scores, wanted.evidence
    return Saved(appeals.appeal(exam, *marked, reason=wanted.reason, rubric_version=wanted.rubric_version))


@router.get("/questions/{question}/offer")
def get_offer(exam: OpenExam, question: Number) -> Offer:
    """Whose automatic marks a newer model would change, and how."""
    return journal.offer_view(exam, question)


@router.post("/questions/{question}/offer")
def settle_offer(exam: OpenExam, trainer: TheTrainer, question: Number, answer: OfferAnswer) -> QuestionProgress:
    """Take the newer model's marks, or keep the present ones."""
    answer_offer(exam, question, answer.id, answer.marker, take=answer.take, reason=answer.reason)
    return get_question(exam, trainer, question)


@router.post("/finalise")
def finalise(exam: OpenExam, trainer: TheTrainer, wanted: Finalising) -> ExamView:
    """Freeze a question or the whole exam, with its marks, model, rubric, budget and audit."""
    settings.finalise(exam, wanted.question, wanted.marker, wanted.reason, wanted.version)
    return get_exam(exam, trainer)


@router.post("/questions/{question}/reopen")
def reopen(exam: OpenExam, trainer: TheTrainer, question: Number, wanted: Reopening) -> QuestionProgress:
    """Take back the finalising of a question."""
    settings.reopen(exam, question, wanted.marker, wanted.reason)
    return get_question(exam, trainer, question)
