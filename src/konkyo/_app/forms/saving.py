"""An exam's rubric to its forms, and back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from konkyo._app.exams.errors import ConflictError
from konkyo._app.exams.exam import Exam, Transaction
from konkyo._app.exams.preparing import exam_view
from konkyo._app.exams.remarking import Affected
from konkyo._app.exams.renames import likely_renames
from konkyo._app.exams.rubric_changes import Renames, present_name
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


def _renamed(
    db: Transaction, form: QuestionForm, new: QuestionRubric, marks: Affected | None, version: int | None
) -> dict[str, str]:
    """From each criterion's present name to the form's, even if another page has renamed it since `version`.

    To keep the marks, a criterion that was deleted and then typed in again is taken for the same one.
    """
    old, rows = db.rubric.questions[form.name].criteria, dict(zip(new.criteria, form.criteria, strict=True))
    renamed = {
        present: name
        for name, row in rows.items()
        if row.saved_as is not None and (present := present_name(db, form.name, row.saved_as, version)) is not None
    }
    if marks != "keep":
        return renamed
    gone = {name: old[name] for name in old if name not in renamed and name not in rows}
    added = {name: new.criteria[name] for name, row in rows.items() if row.saved_as is None and name not in old}
    return renamed | likely_renames(QuestionRubric(criteria=gone), QuestionRubric(criteria=added))


def rubric_of_forms(
    exam: Exam, forms: Sequence[QuestionForm], marks: Affected | None, version: int | None
) -> tuple[Rubric, Renames]:
    """The rubric that the forms hold, and its renamings. `version` is the exam's when the forms were filled."""
    questions = {form.name: rubric_in(form) for form in forms}
    with exam.reading() as db:
        if gone := next((name for name in questions if name not in db.rubric.questions), None):
            raise ConflictError(
                "no_question",
                f"The sheet no longer has the question {gone}. Check its columns.",
                f"設問 {gone} が答案ファイルになくなっています。列の指定を確かめてください。",
            )
        renamed = {form.name: _renamed(db, form, questions[form.name], marks, version) for form in forms}
    return Rubric(questions), renamed
