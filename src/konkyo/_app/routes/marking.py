"""The routes that a marker uses."""

from __future__ import annotations

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from konkyo._app.routes import Marker, Number, OpenExam, TheDesk, TheTrainer, Withdrawing
from konkyo._app.routes.bodies import LARGEST_NUMBER, NewAudit, NewGroup, NewMarks, QuestionChanges, Saved
from konkyo._core.records import Decision
from konkyo._exam import audit, models
from konkyo._exam.answer_views import list_answers, show_answer
from konkyo._exam.marks import Marked, Seen, save_group, save_marks
from konkyo._exam.progress import question_progress
from konkyo._exam.queue import put_off
from konkyo._exam.settings import change_question
from konkyo._exam.undoing import undo
from konkyo._exam.views import AnswerPage, AnswerView, Next, QuestionProgress

router = APIRouter(prefix="/exams/{exam_id}", tags=["Marking"])
_Whole = Annotated[int, Field(ge=0, le=LARGEST_NUMBER)]


@router.get("/questions/{question}")
def get_question(exam: OpenExam, trainer: TheTrainer, question: Number) -> QuestionProgress:
    """How far a question has come. Questions are numbered from 1."""
    with exam.reading() as db:
        progress = question_progress(db, question)
    if progress.learning:
        trainer.check(exam.id)
    return progress


@router.patch("/questions/{question}")
def change_question_settings(
    exam: OpenExam,
    trainer: TheTrainer,
    question: Number,
    changes: QuestionChanges,
    marker: Marker = "",
    marks: Withdrawing = None,
) -> QuestionProgress:
    """Enlarge the random sample, or leave every answer to a person. Either withdraws the model and its audit.

    Where a larger sample would withdraw automatic marks, the reply is 409 `marks_affected` until `marks` is given.
    """
    change_question(exam, question, **dict(changes), marker=marker, withdrawing=bool(marks))
    return get_question(exam, trainer, question)


@router.get("/questions/{question}/next")
def next_answer(
    exam: OpenExam,
    trainer: TheTrainer,
    desk: TheDesk,
    question: Number,
    marker: Annotated[str, Query(max_length=100, description="Different markers get different answers.")] = "",
    skip: Annotated[list[_Whole] | None, Query(max_length=500, description="Answers to put off.")] = None,
) -> Next:
    """The answer to mark now: the random sample first, then the least sure, then the audit."""
    found = desk.next_for(exam, question, marker, skip or ())
    if found.progress.learning:
        trainer.check(exam.id)
    return found


@router.get("/questions/{question}/answers")
def find_answers(
    exam: OpenExam,
    question: Number,
    decision: Decision | None = None,
    search: Annotated[str, Query(max_length=200, description="A student's whole id, a name, or words.")] = "",
    offset: _Whole = 0,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
    students: Annotated[bool, Query(description="Also say who wrote each.")] = False,
) -> AnswerPage:
    """A page of a question's answers, the latest marked first."""
    return list_answers(exam, question, decision, search, offset, limit, students=students)


@router.post("/questions/{question}/audit", status_code=201)
def start_audit(
    exam: OpenExam, trainer: TheTrainer, question: Number, wanted: NewAudit, marker: Marker = ""
) -> QuestionProgress:
    """Stop retraining, and draw automatic marks at random for `next` to hand out blind."""
    audit.start_audit(exam, question, wanted.size, marker)
    return get_question(exam, trainer, question)


@router.delete("/questions/{question}/model")
def withdraw_model(exam: OpenExam, trainer: TheTrainer, question: Number, marker: Marker = "") -> QuestionProgress:
    """Withdraw the automatic marks and their audit, and learn again from the marks so far."""
    models.learn_afresh(exam, question, marker)
    return get_question(exam, trainer, question)


@router.post("/questions/{question}/model", status_code=202)
def learn_again(exam: OpenExam, trainer: TheTrainer, question: Number) -> QuestionProgress:
    """Learn again from the marks so far. The automatic marks stay, and any change to them comes as an offer."""
    models.learn_again(exam, question)
    return get_question(exam, trainer, question)


@router.get("/answers/{answer}")
def get_answer(exam: OpenExam, answer: Number) -> AnswerView:
    """One answer, with its marks or suggestion."""
    return show_answer(exam, answer)


@router.post("/answers/{answer}/later", status_code=204)
def keep_for_later(exam: OpenExam, answer: Number, marker: Marker = "") -> None:
    """Keep an answer for a person: no model will mark it. `next?skip=` passes over it meanwhile."""
    put_off(exam, answer, marker)


@router.post("/marks", status_code=201)
def save(exam: OpenExam, trainer: TheTrainer, marks: NewMarks) -> Saved:
    """Save a person's marks. If any of the answers has changed since its `version`, the reply is 409 `conflict`."""
    together = [Seen(other.answer, other.version) for other in marks.together]
    marked = Seen(marks.answer, marks.version), marks.marker, marks.scores, marks.evidence, together
    action = save_marks(
        exam,
        *marked,
        reason=marks.reason,
        rubric_version=marks.rubric_version,
        replacing=marks.replacing,
        request_id=marks.request_id,
    )
    trainer.check(exam.id)
    return Saved(action)


@router.post("/groups", status_code=201)
def save_many(exam: OpenExam, trainer: TheTrainer, group: NewGroup) -> Saved:
    """Save the marks of many answers as one action: all of them, or with 409 `conflict` none."""
    marked = [Marked(Seen(own.answer, own.version), own.scores, own.evidence) for own in group.answers]
    action = save_group(exam, marked, group.marker, reason=group.reason, rubric_version=group.rubric_version)
    trainer.check(exam.id)
    return Saved(action)


@router.delete("/marks/{saved}")
def undo_save(exam: OpenExam, saved: Number, marker: Marker = "") -> AnswerView:
    """Undo a save, unless its answers have changed since. The reply is the answer as it was before."""
    return get_answer(exam, undo(exam, saved, marker, kinds=("mark",)) or 0)
