"""An exam's marked papers: how they look, and a preview of one page."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from konkyo._core.errors import InputError
from konkyo._core.marked_paper_style import PaperStyle
from konkyo._core.messages import tr
from konkyo._core.records import Result
from konkyo._core.scan import Area, Scan
from konkyo._exam.paper.pictures import picture_path
from konkyo._exam.paper.plan import account_of
from konkyo._exam.store import Exam, NotFoundError, Transaction
from konkyo._files import Sheet
from konkyo._reports.marked_papers.contents import MarkedPaper, marked_papers
from konkyo._reports.student_marks import class_marks

if TYPE_CHECKING:
    from konkyo._reports.marked_papers.layout import Page


@dataclass(frozen=True)
class HandingBack:
    style: PaperStyle
    has_scans: bool


@dataclass(frozen=True)
class PaperPreview:
    """One page as it will print. `paper` and `page` count from 0."""

    paper: int
    page: int
    names: list[str]
    """Of every paper, in order. One with no student's name has none."""
    pages: int
    unfinished: int
    """How many papers have no total."""
    scan: Area | None
    """The part of the page that the scan covers, unless it is a further page."""
    jpeg: str
    """In Base64."""


def handing_back(exam: Exam) -> HandingBack:
    with exam.snapshot() as db:
        return HandingBack(db.setup.paper_style(), db.setup.has_scans())


def set_style(exam: Exam, style: PaperStyle) -> None:
    with exam.writing() as db:
        db.setup.keep_paper_style(style)


class _Pictures:
    def __init__(self, exam: Exam, db: Transaction) -> None:
        account, self._folder = account_of(db), exam.folder
        self._pictures = {page.key: page.picture for page in account.pages}
        self._papers = {key: paper for paper in account.papers for key in paper.pages}

    def page(self, scan: Scan) -> Path:
        try:
            return picture_path(self._folder, scan.image)
        except NotFoundError:
            refusal = tr(
                "This exam has no picture of {file}, page {page}. Add the scan itself.", file=scan.file, page=scan.page
            )
            raise InputError(refusal) from None

    def whole_paper(self, scan: Scan) -> dict[int, Path]:
        paper = self._papers.get(PurePosixPath(scan.image).parent.name)
        pages = zip(paper.sheets, paper.pages, strict=True) if paper else ()
        return {sheet: picture_path(self._folder, self._pictures[key]) for sheet, key in pages}


def papers_of(exam: Exam, db: Transaction, sheet: Sheet, results: Sequence[Result], language: str) -> list[MarkedPaper]:
    return marked_papers(class_marks(sheet, results, db.rubric), _Pictures(exam, db), language)


def _as_jpeg(exam: Exam, page: Page) -> bytes:
    """Draw the page of the PDF itself, so that the preview cannot differ from it."""
    from PIL import Image

    from konkyo._reports.marked_papers.pdf import write_pdf
    from konkyo._scans.pages import Source, load

    with TemporaryDirectory(prefix="export-", dir=exam.folder) as scratch:
        with (path := Path(scratch, "page.pdf")).open("wb") as file:
            write_pdf(file, [("", [page])], "", one_sided=True)
        Image.fromarray(load(Source(str(path), 1, ""))).save(picture := path.with_suffix(".jpg"), quality=85)
        return picture.read_bytes()


def preview_of(
    exam: Exam, db: Transaction, papers: Sequence[MarkedPaper], paper: int, page: int, language: str
) -> PaperPreview:
    """Show a page. Past the last paper or page it shows the last, since either may have gone meanwhile."""
    from konkyo._reports.marked_papers.layout import lay_out

    paper = min(paper, len(papers) - 1)
    pages = lay_out(papers[paper], db.setup.paper_style(), db.settings.name, language)
    shown = pages[page := min(page, len(pages) - 1)]
    (left, top, width, height), (_, _, across, down) = shown.scan, shown.rect
    return PaperPreview(
        paper=paper,
        page=page,
        names=[one.name for one in papers],
        pages=len(pages),
        unfinished=sum(not one.is_final for one in papers),
        scan=(left / across, top / down, width / across, height / down) if shown.picture else None,
        jpeg=base64.b64encode(_as_jpeg(exam, shown)).decode(),
    )
