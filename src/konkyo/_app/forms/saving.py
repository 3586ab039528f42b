"""An exam's rubric to its forms, and back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from konkyo._app.exams.errors import ConflictError
from konkyo._app.exams.exam import Exam
from konkyo._app.exams.preparing import exam_view
from konkyo._app.exams.rubric_changes import Affected, change_rubric
from konkyo._app.forms.checking import check_form
from konkyo._app.forms.fields import QuestionForm
from konkyo._app.forms.filling import question_form
from konkyo._app.forms.reading import read_form
from konkyo._core.errors import InputError
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._files.rubrics import rubric_from_dict, rubric_to_dict


@dataclass(frozen=True)
class Forms:
    questions: list[QuestionForm]
    version: int


def forms_of(exam: Exam) -> Forms:
    view = exam_view(exam)
    questions = rubric_from_dict(view.rubric).questions
    return Forms([question_form(name, questions[name]) for name in view.preview.questions], view.version)


def rubric_in(form: QuestionForm) -> QuestionRubric:
    if fault := next((own for own in check_form(form, []).remarks if own.level == "fault"), None):
        raise InputError(f"{form.name}: {fault.message}", f"{form.name}: {fault.message_ja}")
    # What could not be read back must never be stored.
    return rubric_from_dict(rubric_to_dict(Rubric({"q": read_form(form).rubric})), form.name).questions["q"]


def save_forms(
    exam: Exam, forms: Sequence[QuestionForm], marks: Affected | None, version: int | None, marker: str
) -> None:
    questions = {form.name: rubric_in(form) for form in forms}
    with exam.reading() as db:
        saved = db.rubric.questions
    if gone := next((name for name in questions if name not in saved), None):
        raise ConflictError(
            "no_question",
            f"The sheet no longer has the question {gone}. Check its columns.",
            f"設問 {gone} が答案ファイルになくなっています。列の指定を確かめてください。",
        )
    renamed = {
        form.name: {
            own.saved_as: name
            for own, name in zip(form.criteria, questions[form.name].criteria, strict=True)
            if own.saved_as is not None and own.saved_as in saved[form.name].criteria
        }
        for form in forms
    }
    change_rubric(exam, Rubric(questions), marks, renamed=renamed, version=version, marker=marker)
