"""The routes behind the sheet screen. They follow the page, so they are no part of the documented API."""

from __future__ import annotations

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import StringConstraints

from konkyo._app.column_roles import Role, Use
from konkyo._app.routes import OpenExam
from konkyo._app.routes.bodies import RawBody, Whole
from konkyo._app.sheet_form import SheetView, replace_file, set_reading, set_use, use_spare_rubric, view_of
from konkyo._app.typed_values import Fields
from konkyo._files import ReadOptions

router = APIRouter(prefix="/exams/{exam_id}/sheet-form", include_in_schema=False)
Trimmed = Annotated[str, StringConstraints(strip_whitespace=True)]


class NewReading(Fields):
    """With `fresh_roles`, the columns are guessed again if it gives the sheet other headers."""

    reading: ReadOptions
    fresh_roles: bool = False


class NewUse(Fields):
    """`header` is the one that the page shows at `index`."""

    index: Whole
    header: str
    role: Role
    question: Trimmed = ""
    criterion: Trimmed = ""


class SpareRubric(Fields):
    spare: str
    question: str


@router.get("")
def get_sheet(exam: OpenExam) -> SheetView:
    return view_of(exam)


@router.put("/reading")
def put_reading(exam: OpenExam, new: NewReading) -> SheetView:
    return set_reading(exam, new.reading, fresh_roles=new.fresh_roles)


@router.put("/column")
def put_column(exam: OpenExam, new: NewUse) -> SheetView:
    return set_use(exam, new.index, new.header, Use(new.role, new.question, new.criterion))


@router.put("/rubric")
def put_spare_rubric(exam: OpenExam, new: SpareRubric) -> SheetView:
    return use_spare_rubric(exam, new.spare, new.question)


@router.put("/file")
def put_file(exam: OpenExam, file: Annotated[str, Query(max_length=1000)], body: RawBody) -> SheetView:
    return replace_file(exam, file, body)
