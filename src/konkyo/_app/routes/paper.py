"""The routes for an exam on paper: its files, its blank and boxes, its pile, and whose each paper is."""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse
from pydantic import Field, StringConstraints

from konkyo._app.routes import FILE_BODY, Body, FileName, Number, OpenExam, RawBody, TheLibrary, TheReader, Whole
from konkyo._app.routes.students import StudentChange
from konkyo._exam.paper import sheet, sorting
from konkyo._exam.paper.pictures import answer_picture
from konkyo._exam.paper.sheet import BoxChange, Marks
from konkyo._exam.paper.views import PaperView, blank_page, paper_view, pile_page
from konkyo._scans.boxes import MAX_BOXES, Box, Role
from konkyo._scans.page_order import Backs

paper = APIRouter(prefix="/exams/{exam_id}", tags=["Paper"])

_Words = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]
_Replaces = Annotated[str, Query(max_length=100, description="The `key` of the page that this is a new scan of.")]
_Agreed = Annotated[bool, Query(description="Agrees that a person's marks on a page that goes stop counting.")]


class NewBlank(Body):
    """The `files` that hold the blank or the model answer, in order. With none, one of so many `pages` is computed."""

    files: Annotated[list[_Words], Field(max_length=20, default_factory=list)]
    pages: Annotated[int, Field(ge=1, le=20)] = 1


class DrawnBox(Body):
    """Its sizes are shares of the page's sides."""

    role: Role
    question: _Words = ""
    page: Whole = 1
    left: float
    top: float
    width: float
    height: float


class Drawing(Body):
    boxes: Annotated[list[DrawnBox], Field(max_length=MAX_BOXES)]
    version: Whole | None = None

    @property
    def drawn(self) -> list[Box]:
        return [replace(Box(**dict(box)), question=box.question if box.role == "answer" else "") for box in self.boxes]


class NewBoxes(Drawing, StudentChange):
    """`marks` says what becomes of a person's marks in a box that changes. It is needed only if there are any."""

    marks: Marks | None = None


class PageWord(Body):
    """Whatever is left out stays, and a `student` or a `use_as` of 0 takes back what was said.

    A `name` is that of somebody whom the roster lacks. With an empty one, the paper is nobody's.
    """

    pages: Annotated[list[_Words], Field(min_length=1, max_length=5000)]
    student: Whole | None = None
    name: _Words | None = None
    use_as: Whole | None = None
    skip: bool | None = None


class Decisions(StudentChange):
    decisions: Annotated[list[PageWord], Field(max_length=5000)]


class Order(StudentChange):
    """Each back lies `after` its front or comes `first`, or all follow the fronts in the `same` order or `reversed`."""

    backs: Backs | None


@paper.get("/paper")
def get_paper(exam: OpenExam, reader: TheReader) -> PaperView:
    """The files, the boxes, how far the pile has been read, and what became of every page and paper."""
    if (view := paper_view(exam)).standing.is_busy:
        reader.check(exam.id)
    return view


@paper.post("/paper/files", status_code=201, openapi_extra=FILE_BODY)
def add_scans(
    library: TheLibrary,
    exam: OpenExam,
    reader: TheReader,
    file: FileName,
    body: RawBody,
    replaces: _Replaces = "",
    agreed: _Agreed = False,
) -> PaperView:
    """Send a PDF or an image as the body, at any time. It is read in the background once the boxes are accepted."""
    with library.upload(file, body) as path:
        sheet.add_file(exam, path, replaces, is_agreed=agreed)
    return get_paper(exam, reader)


@paper.delete("/paper/files")
def remove_scans(exam: OpenExam, reader: TheReader, file: FileName) -> PaperView:
    """Delete a file from which no answer has been taken."""
    sheet.remove_file(exam, file)
    return get_paper(exam, reader)


@paper.put("/paper/blank")
def set_blank(exam: OpenExam, reader: TheReader, wanted: NewBlank) -> PaperView:
    """Choose the blank among the files, or compute one from them, and find its boxes."""
    sheet.set_blank(exam, wanted.files, wanted.pages)
    return get_paper(exam, reader)


@paper.put("/paper/draft", include_in_schema=False)
def keep_draft(exam: OpenExam, reader: TheReader, wanted: Drawing) -> PaperView:
    sheet.keep_draft(exam, wanted.drawn, wanted.version)
    return get_paper(exam, reader)


@paper.post("/paper/boxes/preview")
def preview_boxes(exam: OpenExam, wanted: Drawing) -> BoxChange:
    """The answers that these boxes would cut out anew, and how many of them a person has marked."""
    return sheet.preview_boxes(exam, wanted.drawn)


@paper.put("/paper/boxes")
def set_boxes(exam: OpenExam, reader: TheReader, wanted: NewBoxes) -> PaperView:
    """Accept the boxes, start marking, and read the pile. With no rubric, the boxes' names make the questions."""
    sheet.set_boxes(exam, wanted.drawn, wanted.version, wanted.marks, wanted.signer)
    return get_paper(exam, reader)


@paper.post("/paper/decisions")
def decide(exam: OpenExam, reader: TheReader, wanted: Decisions, agreed: _Agreed = False) -> PaperView:
    """Say whose pages are, which page of the blank one is, or that it is left out. With none, retry after a failure."""
    words = [sorting.Word(**dict(word)) for word in wanted.decisions]
    sorting.decide(exam, words, wanted.signer, is_agreed=agreed)
    reader.check(exam.id)
    return paper_view(exam)


@paper.put("/paper/backs")
def set_backs(exam: OpenExam, reader: TheReader, wanted: Order) -> PaperView:
    """Say how a two-sided pile was scanned, where its backs bear no name."""
    sorting.set_backs(exam, wanted.backs, wanted.signer)
    reader.check(exam.id)
    return paper_view(exam)


@paper.post("/paper/recogniser")
def download_recogniser(exam: OpenExam, reader: TheReader) -> PaperView:
    """Download the handwriting recogniser, and read again the pages that were read without it."""
    sheet.take_recogniser(exam)
    return get_paper(exam, reader)


@paper.get("/paper/blank/{page}", response_class=FileResponse)
def get_blank_page(exam: OpenExam, page: Number) -> FileResponse:
    """The image of a page of the blank, from 1."""
    return FileResponse(blank_page(exam, page))


@paper.get("/paper/pages/{key}", response_class=FileResponse)
def get_pile_page(exam: OpenExam, key: str) -> FileResponse:
    """The image of a page of the pile: aligned with the blank, or as it came if it fits none."""
    return FileResponse(pile_page(exam, key))


@paper.get("/scans/{copy}/{part}", response_class=FileResponse)
def get_scan(exam: OpenExam, copy: Number, part: Literal["crop", "page"]) -> FileResponse:
    """The image of one student's handwritten answer, or of the whole page that it is on."""
    return FileResponse(answer_picture(exam, copy, part))
