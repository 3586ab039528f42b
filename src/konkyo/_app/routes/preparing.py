"""The routes that set an exam up: its sheet, settings, model and rubric."""

from __future__ import annotations

import pathlib
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field, StringConstraints, TypeAdapter, ValidationError

from konkyo._app.key_form import KeyKind, key_kinds
from konkyo._app.key_table_form import TableCheck, TableForm, Upload, check_table, upload_of
from konkyo._app.routes import (
    FILE_BODY,
    LARGEST_NUMBER,
    Body,
    FileName,
    Marker,
    Name,
    OpenExam,
    RawBody,
    TheLibrary,
    TheReader,
    TheTrainer,
    Whole,
    Why,
    Withdrawing,
)
from konkyo._app.rubric_checks import Check, Forms, check_form, forms_of, rubric_in, rubric_of_forms
from konkyo._app.rubric_form import Fields, QuestionForm
from konkyo._core.error_budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.messages import Text
from konkyo._core.rubric import Rubric
from konkyo._exam.column_roles import Role, Use
from konkyo._exam.copying import copy_exam
from konkyo._exam.instant_grading import Tried, try_answer
from konkyo._exam.library import Server, choose_server, chosen_server, offered_server, safe_file_name
from konkyo._exam.remarking import Affected
from konkyo._exam.rubric_changes import Renames, change_rubric, preview_rubric
from konkyo._exam.settings import change_settings, exam_view
from konkyo._exam.sheet_screen import SheetView, replace_file, set_reading, set_use, use_spare_rubric, view_of
from konkyo._exam.start_marking import start_marking
from konkyo._exam.upload import written_for
from konkyo._exam.views import ExamSummary, ExamView, ModelView, Remarking, model_views
from konkyo._files import ReadOptions
from konkyo._files.rubrics import is_key_table, read_rubric

exams = APIRouter(prefix="/exams", tags=["Exams"])
models = APIRouter(tags=["Exams"])
# The routes behind the two forms follow their pages, so they are no part of the documented API.
sheet_form = APIRouter(prefix="/exams/{exam_id}/sheet-form", include_in_schema=False)
rubric_form = APIRouter(prefix="/exams/{exam_id}/rubric-form", include_in_schema=False)

_ASK = "Keep, with a `problem`, a file that shows no rows until its worksheet or encoding is named."
_RENAMED = 'Give every criterion that has a new name, as JSON: {"QUESTION": {"OLD": "NEW"}}.'
_MARKS = "What happens to people's marks on a changed criterion."
_RenamedText = Annotated[str | None, Query(max_length=20_000, description=_RENAMED)]
_Trimmed = Annotated[str, StringConstraints(strip_whitespace=True)]
_LONGEST_TRIAL = 2000


# The exam and its settings.


class ExamChanges(Body):
    """Whatever is left out stays. `reading` and `marks_are_random` can change only before marking starts."""

    name: Name | None = None
    reading: ReadOptions | None = None
    marks_are_random: bool | None = None
    model: str | None = None
    budget: Budget | None = None
    version: Whole | None = None


@dataclass(frozen=True)
class Exams:
    exams: list[ExamSummary]


@exams.get("")
def list_exams(library: TheLibrary) -> Exams:
    """Every exam, the newest first."""
    return Exams(library.summaries())


@exams.post("", status_code=201, openapi_extra=FILE_BODY)
def create_exam(
    library: TheLibrary, file: FileName, body: RawBody, ask: Annotated[bool, Query(description=_ASK)] = False
) -> ExamView:
    """Upload a sheet as the body. The reply's `preview` says how it was read."""
    return exam_view(library.create(file, body, ask=ask))


@exams.post("/empty", status_code=201)
def create_empty_exam(library: TheLibrary, name: Annotated[Name, Query()]) -> ExamView:
    """Make an exam with no sheet. It can start once it has a rubric, and its answers are then added as sources."""
    return exam_view(library.create_empty(name))


@exams.post("/{exam_id}/copy", status_code=201)
def create_copy(library: TheLibrary, exam: OpenExam, name: Annotated[Name, Query()]) -> ExamView:
    """Make an exam with this one's rubric, settings and comments, and none of its students or their words."""
    return exam_view(copy_exam(library, exam, name))


def checked_view(exam: OpenExam, trainer: TheTrainer) -> ExamView:
    trainer.check(exam.id)
    return exam_view(exam)


@exams.get("/{exam_id}")
def get_exam(exam: OpenExam, trainer: TheTrainer, reader: TheReader) -> ExamView:
    """The settings, the rubric and each question's progress."""
    if (view := checked_view(exam, trainer)).paper and view.paper.is_busy:
        reader.check(exam.id)
    return view


@exams.patch("/{exam_id}")
def change_exam(
    exam: OpenExam, trainer: TheTrainer, changes: ExamChanges, marker: Marker = "", marks: Withdrawing = None
) -> ExamView:
    """Change settings. Another model or budget withdraws the automatic marks and their audit.

    Where there are any, the reply is 409 `marks_affected`, with their number, until `marks` is given.
    """
    change_settings(exam, **dict(changes), marker=marker, withdrawing=bool(marks))
    return checked_view(exam, trainer)


@exams.delete("/{exam_id}", status_code=204)
def delete_exam(exam_id: str, library: TheLibrary, trainer: TheTrainer, reader: TheReader) -> None:
    """Delete the exam for good, with its sheet, scans, marks, history and models."""
    with reader.keeping_off(exam_id), trainer.keeping_off(exam_id):
        library.delete(exam_id)


@exams.post("/{exam_id}/start")
def start_exam(exam: OpenExam, trainer: TheTrainer) -> ExamView:
    """Fix how the sheet is read, and draw each question's random sample."""
    start_marking(exam)
    return checked_view(exam, trainer)


# Its model, and the server of the user's own language model.


@dataclass(frozen=True)
class Models:
    models: list[ModelView]


@dataclass(frozen=True)
class ServerView:
    server: Server
    chosen: bool


@models.get("/models")
def list_models() -> Models:
    """The values of an exam's `model`."""
    return Models(model_views())


@models.get("/exams/{exam_id}/llm")
def get_server(exam: OpenExam) -> ServerView:
    """Where the model `llm` sends this exam's answers. Until one is `chosen` it sends none, and this is an offer."""
    server = chosen_server(exam)
    return ServerView(server or offered_server(), server is not None)


@models.put("/exams/{exam_id}/llm")
def set_server(exam: OpenExam, trainer: TheTrainer, server: Server) -> ServerView:
    """Choose it. For an address off this machine, `allow` must be its host."""
    with trainer.keeping_off(exam.id):
        choose_server(exam, server)
    trainer.check(exam.id)
    return get_server(exam)


# The sheet screen.


class NewReading(Fields):
    """With `fresh_roles`, the columns are guessed again if it gives the sheet other headers."""

    reading: ReadOptions
    fresh_roles: bool = False


class NewUse(Fields):
    """`header` is the one that the page shows at `index`."""

    index: Whole
    header: str
    role: Role
    question: _Trimmed = ""
    criterion: _Trimmed = ""


class SpareRubric(Fields):
    spare: str
    question: str


@sheet_form.get("")
def get_sheet(exam: OpenExam) -> SheetView:
    return view_of(exam)


@sheet_form.put("/reading")
def put_reading(exam: OpenExam, new: NewReading) -> SheetView:
    return set_reading(exam, new.reading, fresh_roles=new.fresh_roles)


@sheet_form.put("/column")
def put_column(exam: OpenExam, new: NewUse) -> SheetView:
    return set_use(exam, new.index, new.header, Use(new.role, new.question, new.criterion))


@sheet_form.put("/rubric")
def put_spare_rubric(exam: OpenExam, new: SpareRubric) -> SheetView:
    return use_spare_rubric(exam, new.spare, new.question)


@sheet_form.put("/file")
def put_file(exam: OpenExam, file: Annotated[str, Query(max_length=1000)], body: RawBody) -> SheetView:
    return replace_file(exam, file, body)


# The rubric, as a file and as a form.


def _rubric_in(body: bytes, name: str, folder: pathlib.Path) -> Rubric:
    """By way of a file, whose reader knows the encodings that rubrics are saved in."""
    with TemporaryDirectory(prefix="rubric-", dir=folder) as scratch:
        path = pathlib.Path(scratch, name)
        path.write_bytes(body)
        try:
            return read_rubric(path)
        except InputError as error:
            message = Text(*(text.replace(str(path), name) for text in (error.message, error.message_ja)))
            raise InputError(message) from None


@models.post("/key-tables", include_in_schema=False)
def read_table(file: FileName, body: RawBody, meant: bool = False) -> Upload:
    """Read a teacher's table for the page to correct. Unless it is `meant` as one, another file is no fault."""
    from konkyo._files.rubrics.key_table.reading import read_key_table

    with TemporaryDirectory(prefix="konkyo-table-") as scratch:
        path = pathlib.Path(scratch, safe_file_name(file))
        path.write_bytes(body)
        return upload_of(read_key_table(path)) if meant or is_key_table(path) else Upload()


@rubric_form.post("/table")
def understand_table(exam: OpenExam, table: TableForm) -> TableCheck:
    return check_table(exam, table)


def _renames_in(text: str | None) -> Renames:
    try:
        return None if text is None else TypeAdapter(dict[str, dict[str, str]]).validate_json(text)
    except ValidationError:
        raise InputError(f"renamed: {_RENAMED}") from None


@exams.post("/{exam_id}/rubric/preview", openapi_extra=FILE_BODY)
def list_affected(
    exam: OpenExam,
    body: RawBody,
    file: FileName = "rubric",
    marks: Annotated[Affected, Query(description=_MARKS)] = "remark",
    renamed: _RenamedText = None,
) -> Remarking:
    """Whom this rubric would affect, each with the old and the new mark. It changes nothing."""
    rubric = _rubric_in(body, safe_file_name(file), exam.folder)
    return preview_rubric(exam, rubric, marks, renamed=_renames_in(renamed))


@exams.put("/{exam_id}/rubric", openapi_extra=FILE_BODY)
def replace_rubric(
    exam: OpenExam,
    trainer: TheTrainer,
    body: RawBody,
    file: FileName = "rubric",
    marks: Annotated[Affected | None, Query(description=_MARKS)] = None,
    renamed: _RenamedText = None,
    version: Annotated[int | None, Query(ge=0, le=LARGEST_NUMBER, description="The exam's, as last seen.")] = None,
    previewed: Annotated[int | None, Query(ge=0, le=LARGEST_NUMBER, description="The preview's `version`.")] = None,
    reopening: Annotated[Why, Query(description="Why the preview's `finalised` questions are to be reopened.")] = "",
    marker: Marker = "",
) -> ExamView:
    """Send a rubric in YAML or JSON, or a table of right answers, as the body.

    If it would change, reopen or withdraw a mark, the reply is 409 `marks_affected` until `marks` is given. `remark`
    gives the new mark where it is certain and reopens those in doubt, and `reopen` leaves both to a person. With
    `keep`, only marks off the new scale are reopened, and a criterion that seems to have a new name keeps its marks.
    """
    rubric = _rubric_in(body, safe_file_name(file), exam.folder)
    change_rubric(
        exam,
        rubric,
        marks,
        renamed=_renames_in(renamed),
        version=version,
        previewed=previewed,
        reopening=reopening,
        marker=marker,
    )
    return checked_view(exam, trainer)


class Edited(Fields):
    """The questions that were edited. With no `version`, or `replacing`, they replace whatever has been saved since."""

    questions: Annotated[list[QuestionForm], Field(min_length=1)]
    version: Whole | None = None
    replacing: bool = False
    marks: Affected | None = None
    previewed: Whole | None = None
    reopening: Why = ""


class Trial(Fields):
    question: QuestionForm
    text: Annotated[str, Field(max_length=_LONGEST_TRIAL)]


@rubric_form.get("/key-kinds")
def list_key_kinds() -> list[KeyKind]:
    return key_kinds()


@rubric_form.get("")
def get_forms(exam: OpenExam) -> Forms:
    return forms_of(exam)


@rubric_form.put("")
def save_forms(exam: OpenExam, trainer: TheTrainer, edited: Edited, marker: Marker = "") -> Forms:
    rubric, renamed = rubric_of_forms(exam, edited.questions, edited.marks, edited.version)
    version = None if edited.replacing else edited.version
    change_rubric(
        exam,
        rubric,
        edited.marks,
        renamed=renamed,
        version=version,
        previewed=edited.previewed,
        reopening=edited.reopening,
        marker=marker,
    )
    trainer.check(exam.id)
    return forms_of(exam)


@rubric_form.post("/preview")
def preview_forms(exam: OpenExam, edited: Edited) -> Remarking:
    rubric, renamed = rubric_of_forms(exam, edited.questions, edited.marks, edited.version)
    return preview_rubric(exam, rubric, edited.marks or "remark", renamed=renamed)


@rubric_form.post("/check")
def check(exam: OpenExam, form: QuestionForm) -> Check:
    needs_answers = form.rules or any(criterion.ignored for criterion in form.criteria)
    return check_form(form, written_for(exam, form.name) if needs_answers else [])


@rubric_form.post("/try")
def try_one(exam: OpenExam, trial: Trial) -> Tried:
    return try_answer(exam, rubric_in(trial.question), trial.text)
