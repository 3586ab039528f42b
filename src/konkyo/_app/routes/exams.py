"""The routes that set an exam up, export it and delete it."""

from __future__ import annotations

import pathlib
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import TypeAdapter, ValidationError

from konkyo._app.routes import Marker, OpenExam, TheLibrary, TheTrainer, Withdrawing
from konkyo._app.routes.bodies import FILE_BODY, LARGEST_NUMBER, ExamChanges, Exams, RawBody
from konkyo._core.errors import InputError
from konkyo._core.rubric import Rubric
from konkyo._exam.exports import ExportName, export
from konkyo._exam.library import safe_file_name
from konkyo._exam.rubric_changes import Affected, Renames, change_rubric, preview_rubric
from konkyo._exam.settings import change_settings, exam_view
from konkyo._exam.starting import start_marking
from konkyo._exam.views import ExamView, Remarking
from konkyo._files.rubrics import read_rubric

router = APIRouter(prefix="/exams", tags=["Exams"])
FileName = Annotated[str, Query(max_length=1000, description="The file's name, for its format and for messages.")]
_ASK = "Keep, with a `problem`, a file that shows no rows until its worksheet or encoding is named."
_RENAMED = 'Give every criterion that has a new name, as JSON: {"QUESTION": {"OLD": "NEW"}}.'
_MARKS = "What happens to people's marks on a changed criterion."
RenamedText = Annotated[str | None, Query(max_length=20_000, description=_RENAMED)]


@router.get("")
def list_exams(library: TheLibrary) -> Exams:
    """Every exam, the newest first."""
    return Exams(library.summaries())


@router.post("", status_code=201, openapi_extra=FILE_BODY)
def create_exam(
    library: TheLibrary, file: FileName, body: RawBody, ask: Annotated[bool, Query(description=_ASK)] = False
) -> ExamView:
    """Upload a sheet as the body. The reply's `preview` says how it was read."""
    return exam_view(library.create(file, body, ask=ask))


@router.get("/{exam_id}")
def get_exam(exam: OpenExam, trainer: TheTrainer) -> ExamView:
    """The settings, the rubric and each question's progress."""
    trainer.check(exam.id)
    return exam_view(exam)


@router.patch("/{exam_id}")
def change_exam(
    exam: OpenExam, trainer: TheTrainer, changes: ExamChanges, marker: Marker = "", marks: Withdrawing = None
) -> ExamView:
    """Change settings. Another model or budget withdraws the automatic marks and their audit.

    Where there are any, the reply is 409 `marks_affected`, with their number, until `marks` is given.
    """
    change_settings(exam, **dict(changes), marker=marker, withdrawing=bool(marks))
    return get_exam(exam, trainer)


@router.delete("/{exam_id}", status_code=204)
def delete_exam(exam_id: str, library: TheLibrary, trainer: TheTrainer) -> None:
    """Delete the exam for good, with its sheet, marks, history and models."""
    with trainer.keeping_off(exam_id):
        library.delete(exam_id)


def _rubric_in(body: bytes, name: str, folder: pathlib.Path) -> Rubric:
    """By way of a file, whose reader knows the encodings that rubrics are saved in."""
    with TemporaryDirectory(prefix="rubric-", dir=folder) as scratch:
        path = pathlib.Path(scratch, name)
        path.write_bytes(body)
        try:
            return read_rubric(path)
        except InputError as error:
            raise InputError(*(text.replace(str(path), name) for text in (error.message, error.message_ja))) from None


def _renames_in(text: str | None) -> Renames:
    try:
        return None if text is None else TypeAdapter(dict[str, dict[str, str]]).validate_json(text)
    except ValidationError:
        raise InputError(f"renamed: {_RENAMED}") from None


@router.post("/{exam_id}/rubric/preview", openapi_extra=FILE_BODY)
def list_affected(
    exam: OpenExam,
    body: RawBody,
    file: FileName = "rubric",
    marks: Annotated[Affected, Query(description=_MARKS)] = "remark",
    renamed: RenamedText = None,
) -> Remarking:
    """Whom this rubric would affect, each with the old and the new mark. It changes nothing."""
    rubric = _rubric_in(body, safe_file_name(file), exam.folder)
    return preview_rubric(exam, rubric, marks, renamed=_renames_in(renamed))


@router.put("/{exam_id}/rubric", openapi_extra=FILE_BODY)
def replace_rubric(
    exam: OpenExam,
    trainer: TheTrainer,
    body: RawBody,
    file: FileName = "rubric",
    marks: Annotated[Affected | None, Query(description=_MARKS)] = None,
    renamed: RenamedText = None,
    version: Annotated[int | None, Query(ge=0, le=LARGEST_NUMBER, description="The exam's, as last seen.")] = None,
    previewed: Annotated[int | None, Query(ge=0, le=LARGEST_NUMBER, description="The preview's `version`.")] = None,
    marker: Marker = "",
) -> ExamView:
    """Send a rubric in YAML or JSON as the body.

    If it would change, reopen or withdraw a mark, the reply is 409 `marks_affected` until `marks` is given. `remark`
    gives the new mark where it is certain and reopens those in doubt, and `reopen` leaves both to a person. With
    `keep`, only marks off the new scale are reopened, and a criterion that seems to have a new name keeps its marks.
    """
    rubric = _rubric_in(body, safe_file_name(file), exam.folder)
    change_rubric(
        exam, rubric, marks, renamed=_renames_in(renamed), version=version, previewed=previewed, marker=marker
    )
    return get_exam(exam, trainer)


@router.post("/{exam_id}/start")
def start_exam(exam: OpenExam, trainer: TheTrainer) -> ExamView:
    """Fix how the sheet is read, and draw each question's random sample."""
    start_marking(exam)
    return get_exam(exam, trainer)


@router.get("/{exam_id}/exports/{name}", response_class=Response)
def export_exam(
    exam: OpenExam,
    name: ExportName,
    language: Literal["ja", "en"] | None = None,
) -> Response:
    """Download a file. An answer that is left for a person has no mark in it."""
    headers = {"content-disposition": f'attachment; filename="{name}"'}
    content = export(exam, name, language)
    return Response(content, headers=headers, media_type="application/octet-stream")
