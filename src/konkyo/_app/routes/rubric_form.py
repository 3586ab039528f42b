"""The routes behind the rubric form. They follow the page, so they are no part of the documented API."""

from __future__ import annotations

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from konkyo._app.routes import Marker, OpenExam, TheTrainer
from konkyo._app.routes.bodies import Whole
from konkyo._app.rubric_checks import Check, Forms, Tried, check_form, forms_of, rubric_in, rubric_of_forms, try_answer
from konkyo._app.typed_values import Fields, QuestionForm
from konkyo._exam.library import exam_caches
from konkyo._exam.rubric_changes import Affected, change_rubric, preview_rubric
from konkyo._exam.upload import written_for
from konkyo._exam.views import Remarking

router = APIRouter(prefix="/exams/{exam_id}/rubric-form", include_in_schema=False)
_LONGEST_TRIAL = 2000


class Edited(Fields):
    """The questions that were edited. With no `version`, or `replacing`, they replace whatever has been saved since."""

    questions: Annotated[list[QuestionForm], Field(min_length=1)]
    version: Whole | None = None
    replacing: bool = False
    marks: Affected | None = None
    previewed: Whole | None = None


class Trial(Fields):
    question: QuestionForm
    text: Annotated[str, Field(max_length=_LONGEST_TRIAL)]


@router.get("")
def get_forms(exam: OpenExam) -> Forms:
    return forms_of(exam)


@router.put("")
def save(exam: OpenExam, trainer: TheTrainer, edited: Edited, marker: Marker = "") -> Forms:
    rubric, renamed = rubric_of_forms(exam, edited.questions, edited.marks, edited.version)
    version = None if edited.replacing else edited.version
    change_rubric(
        exam, rubric, edited.marks, renamed=renamed, version=version, previewed=edited.previewed, marker=marker
    )
    trainer.check(exam.id)
    return forms_of(exam)


@router.post("/preview")
def list_affected(exam: OpenExam, edited: Edited) -> Remarking:
    rubric, renamed = rubric_of_forms(exam, edited.questions, edited.marks, edited.version)
    return preview_rubric(exam, rubric, edited.marks or "remark", renamed=renamed)


@router.post("/check")
def check(exam: OpenExam, form: QuestionForm) -> Check:
    needs_answers = form.rules or any(criterion.ignored for criterion in form.criteria)
    return check_form(form, written_for(exam, form.name) if needs_answers else [])


@router.post("/try")
def try_one(exam: OpenExam, trial: Trial) -> Tried:
    with exam.reading() as db:
        budget = db.budget
    with exam_caches(exam.folder):
        return try_answer(rubric_in(trial.question), trial.text, budget)
