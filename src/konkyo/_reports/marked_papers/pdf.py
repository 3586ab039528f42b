"""Draw marked papers as one PDF, or as a ZIP with a PDF for each student."""

from __future__ import annotations

import io
import threading
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from reportlab import rl_config
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas

from konkyo._core.files import atomic_file
from konkyo._core.marked_paper_style import PaperStyle
from konkyo._core.messages import tr
from konkyo._files import Student
from konkyo._reports.feedback import file_name
from konkyo._reports.marked_papers.contents import MarkedPaper
from konkyo._reports.marked_papers.layout import LEADING, Page, Stamp, lay_out, text_size
from konkyo._reports.marked_papers.lettering import runs

_RED, _UNFINISHED = (0.86, 0.05, 0.08), (0.1, 0.3, 0.75)
_ASCENT = 0.86
_saving = threading.Lock()
"""Documents share a font, which cuts one subset at a time."""

# Otherwise each JPEG is spelt out in ASCII, which is slow and a quarter longer.
rl_config.useA85 = 0


def _draw_sign(canvas: Canvas, stamp: Stamp, top: float) -> None:
    stroke = 0.15 + 0.055 * stamp.sign_size
    side, left, top = stamp.sign_size - stroke, stamp.rect.left + stroke / 2, top - stroke / 2
    canvas.setLineWidth(stroke)
    if stamp.sign == "right":
        canvas.circle(left + side / 2, top - side / 2, side / 2)
    elif stamp.sign == "partly":
        corners = [(left, top - 0.93 * side), (left + side / 2, top - 0.03 * side), (left + side, top - 0.93 * side)]
        canvas.lines([(*corners[index - 1], *corners[index]) for index in range(3)])
    else:
        near, far = 0.1 * side, 0.9 * side
        canvas.lines(
            [(left + near, top - near, left + far, top - far), (left + near, top - far, left + far, top - near)]
        )


def _draw_stamp(canvas: Canvas, stamp: Stamp, page_height: float) -> None:
    colour, top = _RED if stamp.is_final else _UNFINISHED, page_height - stamp.rect.top
    canvas.setFillColorRGB(*colour)
    if stamp.sign_size:
        _draw_sign(canvas, stamp, top)
    width, height = text_size(stamp.lines, stamp.letter)
    left, top = stamp.rect.left + stamp.rect.width - width, top - stamp.rect.height + height
    text = canvas.beginText()
    for index, line in enumerate(stamp.lines):
        text.setTextOrigin(left, top - stamp.letter * (_ASCENT + LEADING * index))
        for font, stretch in runs(line):
            text.setFont(font, stamp.letter)
            text.textOut(stretch)
    canvas.drawText(text)


def _draw_page(canvas: Canvas, page: Page) -> None:
    canvas.setPageSize((page.rect.width * mm, page.rect.height * mm))
    canvas.scale(mm, mm)
    if page.picture:
        left, top, width, height = page.scan
        # Given a JPEG's path, ReportLab copies its bytes.
        canvas.drawImage(str(page.picture.absolute()), left, page.rect.height - top - height, width, height)
    canvas.setStrokeColorRGB(*_RED)
    canvas.setLineCap(1)
    for stamp in page.stamps:
        _draw_stamp(canvas, stamp, page.rect.height)
    canvas.showPage()


def write_pdf(file: IO[bytes], papers: Sequence[tuple[str, Sequence[Page]]], title: str, one_sided: bool) -> None:
    """Draw papers that are laid out, each under its bookmark."""
    # Its usual first font is not embedded.
    canvas = Canvas(file, invariant=True, initialFontName=runs("0")[0][0])  # type: ignore[arg-type]
    canvas.setTitle(title)
    canvas.setAuthor("")
    canvas.setSubject("")
    canvas.setCreator("Konkyo")
    for place, (name, pages) in enumerate(papers):
        if papers[1:]:
            canvas.bookmarkPage(str(place))
            canvas.addOutlineEntry(name, str(place))
        for page in pages:
            _draw_page(canvas, page)
        if len(pages) % 2 and papers[place + 1 :] and not one_sided:
            _draw_page(canvas, Page(pages[-1].rect))
    with _saving:
        canvas.save()


def write_marked_papers(path: Path, papers: Sequence[MarkedPaper], style: PaperStyle, exam: str, language: str) -> None:
    """Write one PDF, or a .zip with one for each paper."""
    nobody = Student("", tr("to check §paper").in_language(language), {})
    students = [paper.student or nobody for paper in papers]
    laid_out = [
        (student.label, lay_out(paper, style, exam, language)) for student, paper in zip(students, papers, strict=True)
    ]
    with atomic_file(path) as scratch, scratch.open("wb") as file:
        if path.suffix.lower() != ".zip":
            write_pdf(file, laid_out, exam, style.one_sided)
            return
        with zipfile.ZipFile(file, "w") as archive:
            for place, (student, paper) in enumerate(zip(students, laid_out, strict=True), 1):
                write_pdf(own := io.BytesIO(), [paper], exam, style.one_sided)
                archive.writestr(file_name(student, place, len(papers), ".pdf"), own.getvalue())
