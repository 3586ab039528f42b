"""The routes behind the rubric form. They follow the page, so they are no part of the documented API."""

from __future__ import annotations

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from konkyo._app.exams.caches import exam_caches
from konkyo._app.exams.remarking import Affected
from konkyo._app.exams.rubric_changes import change_rubric, preview_rubric
from konkyo._app.exams.views import Remarking
from konkyo._app.exams.written import written_for
from konkyo._app.forms.checking import Check, check_form
from konkyo._app.forms.fields import Fields, QuestionForm
from konkyo._app.forms.saving import Forms, forms_of, rubric_in, rubric_of_forms
from konkyo._app.forms.trying import Tried, try_answer
from konkyo._app.web.bodies import Whole
from konkyo._app.web.resources import Marker, OpenExam, TheTrainer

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
