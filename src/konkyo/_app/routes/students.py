"""The routes for an exam's students: the roster, absence, late papers, and answers under the wrong name."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field, StringConstraints, TypeAdapter, ValidationError

from konkyo._app.routes import (
    FILE_BODY,
    Body,
    FileName,
    Marker,
    Number,
    OpenExam,
    RawBody,
    Saved,
    Signed,
    TheLibrary,
    TheTrainer,
    Whole,
    Why,
)
from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._exam import late_papers
from konkyo._exam import students as steps
from konkyo._exam.late_papers import Addition, Choice
from konkyo._exam.rosters import set_roster
from konkyo._exam.standing import Signer
from konkyo._exam.students import MarkRow, Students
from konkyo._files import ReadOptions, Student, is_roster, read_roster
from konkyo._files.rubrics import is_key_table

students = APIRouter(prefix="/exams/{exam_id}", tags=["Students"])
# It follows the home page, so it is no part of the documented API.
files = APIRouter(include_in_schema=False)

_REOPENING = "Why the finalised questions that this touches are to be reopened."
_CHOICES = "For each of the preview's `arrivals`, between commas: add, skip, new, replace, or a student's `number`."
_Reopening = Annotated[Why, Query(description=_REOPENING)]
_Reading = Annotated[
    str | None, Query(max_length=20_000, description="The `reading` of one of a doubt's choices, as JSON.")
]
_Short = Annotated[str, StringConstraints(strip_whitespace=True, max_length=100)]


class StudentChange(Signed):
    """A change to who sat the test is refused with 409 `finalised` unless it gives a reason for `reopening`."""

    reopening: Why = ""

    @property
    def signer(self) -> Signer:
        return Signer(self.marker, self.reopening)


class Attendance(StudentChange):
    """Whatever is left out stays. An `estimate` is an absent student's, and null takes it away."""

    absent: bool | None = None
    estimate: float | None = None


class Move(StudentChange):
    """With `exchange`, the other student's answers come the opposite way. `to` themselves ends a doubt about them."""

    to: Whole
    exchange: bool = False


class Newcomer(Body):
    class_name: _Short = ""
    seat: _Short = ""
    name: _Short = ""


class TypedPaper(StudentChange):
    """What a `student` on the list wrote, or a `new` one, by each question's name."""

    student: Whole | None = None
    new: Newcomer = Field(default_factory=Newcomer)
    answers: dict[str, str]


@dataclass(frozen=True)
class FileKind:
    kind: Literal["answers", "rubric", "roster"]


@files.post("/file-kind")
def tell_file_kind(library: TheLibrary, file: FileName, body: RawBody) -> FileKind:
    with library.upload(file, body) as path:
        return FileKind("rubric" if is_key_table(path) else "roster" if is_roster(path) else "answers")


@students.get("/students")
def list_students(exam: OpenExam) -> Students:
    """The students in the roster's order, each with a total or an absence, and the sources of their answers."""
    return steps.students_view(exam)


@students.put("/roster", openapi_extra=FILE_BODY)
def put_roster(
    library: TheLibrary, exam: OpenExam, file: FileName, body: RawBody, marker: Marker = "", reopening: _Reopening = ""
) -> Students:
    """Send a roster as the body, at any time. It replaces any earlier one, and no answer changes hands."""
    with library.upload(file, body) as path:
        set_roster(exam, path.name, read_roster(path), Signer(marker, reopening))
    return list_students(exam)


@students.patch("/students/{student}")
def change_attendance(exam: OpenExam, trainer: TheTrainer, student: Number, wanted: Attendance) -> Students:
    """Say that a student was absent or was not, or give an absent one an estimated mark."""
    with exam.writing() as db:
        if wanted.absent is not None:
            steps.set_absent(db, student, wanted.absent, wanted.signer, wanted.reason)
        if "estimate" in wanted.model_fields_set:
            steps.set_estimate(db, student, wanted.estimate, wanted.signer, wanted.reason)
    trainer.check(exam.id)
    return list_students(exam)


@students.post("/students/{student}/move", status_code=201)
def move_answers(exam: OpenExam, trainer: TheTrainer, student: Number, wanted: Move) -> Saved:
    """Give a student's answers, with their marks, to the student who wrote them."""
    with exam.writing() as db:
        action = steps.move_answers(
            db, student, wanted.to, wanted.signer, exchange=wanted.exchange, reason=wanted.reason
        )
    trainer.check(exam.id)
    return Saved(action)


@students.post("/students/{student}/remove", status_code=201)
def remove_answers(exam: OpenExam, trainer: TheTrainer, student: Number, wanted: StudentChange) -> Saved:
    """Take a student's answers away. Undoing the action brings them back."""
    with exam.writing() as db:
        action = steps.remove_answers(db, wanted.signer, student=student, reason=wanted.reason)
    trainer.check(exam.id)
    return Saved(action)


@students.post("/sources/{source}/remove", status_code=201)
def remove_source(exam: OpenExam, trainer: TheTrainer, source: Number, wanted: StudentChange) -> Saved:
    """Take away all the answers that came in one file. Undoing the action brings them back."""
    with exam.writing() as db:
        action = steps.remove_answers(db, wanted.signer, source=source, reason=wanted.reason)
    trainer.check(exam.id)
    return Saved(action)


def _reading_in(text: str | None) -> ReadOptions | None:
    try:
        return None if text is None else TypeAdapter(ReadOptions).validate_json(text)
    except ValidationError:
        raise InputError(tr("reading: send the `reading` of one of the doubt's choices, as JSON.")) from None


def _choices_in(text: str | None) -> list[Choice] | None:
    if text is None:
        return None
    words = [int(word) if re.fullmatch("[0-9]{1,9}", word) else word for word in text.split(",")]
    try:
        return TypeAdapter(list[Choice]).validate_python(words, strict=True)
    except ValidationError:
        raise InputError(tr("choices: give add, skip, new, replace or a student's number for each.")) from None


@students.post("/sources/preview", openapi_extra=FILE_BODY)
def preview_source(
    library: TheLibrary, exam: OpenExam, file: FileName, body: RawBody, reading: _Reading = None
) -> Addition:
    """What a further sheet of answers would add, student by student. It changes nothing."""
    with library.upload(file, body) as path:
        return late_papers.preview_file(exam, path, _reading_in(reading))


@students.post("/sources", status_code=201, openapi_extra=FILE_BODY)
def add_source(
    library: TheLibrary,
    exam: OpenExam,
    trainer: TheTrainer,
    file: FileName,
    body: RawBody,
    choices: Annotated[str | None, Query(max_length=60_000, description=_CHOICES)] = None,
    reading: _Reading = None,
    marker: Marker = "",
    reopening: _Reopening = "",
) -> Saved:
    """Add a late paper or another class. With no `choices`, a student in conflict or not on the roster is refused."""
    with library.upload(file, body) as path:
        action = late_papers.add_file(exam, path, Signer(marker, reopening), _choices_in(choices), _reading_in(reading))
    trainer.check(exam.id)
    return Saved(action)


@students.post("/papers", status_code=201)
def add_paper(exam: OpenExam, trainer: TheTrainer, paper: TypedPaper) -> Saved:
    """Add one student's answers as text."""
    newcomer = Student("", paper.new.name, {}, homeroom=paper.new.class_name, number=paper.new.seat)
    action = late_papers.add_typed_paper(
        exam, newcomer if paper.student is None else paper.student, paper.answers, paper.signer
    )
    trainer.check(exam.id)
    return Saved(action)


@students.get("/questions/{question}/roster")
def list_for_marks(exam: OpenExam, question: Number) -> list[MarkRow]:
    """For a question with marks alone, each student's answer (`card`) and its `version`, to save marks on."""
    return steps.rows_for_marks(exam, question)
