"""`--papers`: its flags, where a sheet's pictures may lie, and what is said of the papers."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from konkyo._core.errors import InputError
from konkyo._core.marked_paper_style import LARGEST_SIGN, SMALLEST_SIGN, PaperSize, PaperStyle, Place
from konkyo._core.messages import Text, tr
from konkyo._core.records import Result
from konkyo._core.rubric import Rubric
from konkyo._core.scan import Scan
from konkyo._files import Sheet

_PANEL = tr("Marked papers")
Papers = Annotated[
    Path | None,
    typer.Option(
        help=tr("Also write the scans with their marks: .pdf, or .zip for a file each."), rich_help_panel=_PANEL
    ),
]
MarkSize = Annotated[
    float, typer.Option(metavar="MM", help=tr("The size of ○, △ and ×, from 3 to 15."), rich_help_panel=_PANEL)
]
MarkPlace = Annotated[Place, typer.Option(help=tr("Where in its box a mark goes."), rich_help_panel=_PANEL)]
TotalAt = Annotated[
    str | None,
    typer.Option(
        metavar="X,Y", help=tr("The total's place, as shares of the page from its top left."), rich_help_panel=_PANEL
    ),
]
Size = Annotated[
    PaperSize,
    typer.Option(case_sensitive=False, help=tr("By default, the size that was scanned."), rich_help_panel=_PANEL),
]
OneSided = Annotated[
    bool,
    typer.Option(
        "--one-sided",
        help=tr("Leave out the empty pages that keep students apart in two-sided printing."),
        rich_help_panel=_PANEL,
    ),
]


def style_of(
    papers: Path | None, size: float, place: Place, total_at: str | None, paper: PaperSize, one_sided: bool
) -> PaperStyle:
    if not SMALLEST_SIGN <= size <= LARGEST_SIGN:
        raise InputError(tr("Give --mark-size in millimetres, from 3 to 15."))
    style = PaperStyle(size=size, place=place, paper=paper, one_sided=one_sided)
    if total_at is not None:
        x = y = -1.0
        with suppress(ValueError):
            x, y = map(float, unicodedata.normalize("NFKC", total_at).split(","))
        if not (0 <= x <= 1 and 0 <= y <= 1):
            raise InputError(tr("Give --total-at two shares of the page, from 0 to 1. The top right is 0.85,0.05."))
        style = replace(style, total_x=x, total_y=y)
    if papers is None and style != PaperStyle():
        raise InputError(tr("The options for marked papers need --papers FILE. Add it, or leave them out."))
    return style


def scanned_page(scan: Scan) -> Path:
    """Find a page in a folder that `konkyo scan` wrote. A sheet may name any file, and no other is given."""
    from konkyo._scans.batch import PAGES_FILE

    parts = Path(scan.image).parts
    with suppress(OSError, ValueError, RuntimeError):
        if len(parts) == 3 and parts[0].endswith("-scans") and parts[2] == "page.jpg":
            folder = Path(scan.folder, parts[0]).resolve()
            path = Path(scan.folder, scan.image).resolve()
            is_scanned = (folder / PAGES_FILE).is_file() or path.with_name("record.json").is_file()
            if path.parent.parent == folder and path.name == parts[2] and path.is_file() and is_scanned:
                return path
    if not scan.image:
        raise InputError(
            tr(
                "A row has lost its cell under Konkyo scan, so its page is not known. Copy the cell back from the "
                "first output."
            )
        )
    raise InputError(
        tr(
            "{image} is not among the pages that `konkyo scan` wrote. Keep their folder beside the sheet.",
            image=repr(scan.image[:200]),
        )
    )


class _ScannedPages:
    """The pictures beside a sheet, and the papers that their pages.csv gathers them into."""

    page = staticmethod(scanned_page)

    def __init__(self) -> None:
        self._papers: dict[Path, dict[str, dict[int, str]]] = {}

    def whole_paper(self, scan: Scan) -> dict[int, Path]:
        from konkyo._scans.batch import PAGES_FILE, read_papers

        own = scanned_page(scan)
        if (table := own.parent.with_name(PAGES_FILE)) not in self._papers:
            self._papers[table] = read_papers(table) if table.is_file() else {}
        images = self._papers[table].get(own.parent.name, {}).items()
        folder = Path(scan.image).parts[0]
        return {sheet: scanned_page(replace(scan, image=f"{folder}/{image}")) for sheet, image in images}


def check_pages(sheet: Sheet) -> None:
    """Refuse before the long work a sheet whose pages are not all there."""
    from konkyo._reports.marked_papers.contents import no_scans

    if not (scans := {(one.scan.folder, one.scan.image): one.scan for one in sheet if one.scan}):
        raise no_scans()
    for scan in scans.values():
        scanned_page(scan)


def write_papers(
    path: Path, sheet: Sheet, results: Sequence[Result], rubric: Rubric, style: PaperStyle, exam: str
) -> list[Text]:
    """Write the papers, and give what to know before printing them."""
    from konkyo._reports.marked_papers.contents import marked_papers
    from konkyo._reports.marked_papers.pdf import write_marked_papers
    from konkyo._reports.page import page_language
    from konkyo._reports.student_marks import class_marks

    language = page_language(None, (answer.text for answer in sheet))
    papers = marked_papers(class_marks(sheet, results, rubric), _ScannedPages(), language)
    write_marked_papers(path, papers, style, exam, language)
    remarks = []
    if count := sum(paper.student is not None and not paper.is_final for paper in papers):
        remarks.append(tr("Papers with no total, because an answer awaits its mark: {count:,}.", count=count))
    if count := sum(paper.student is None for paper in papers):
        remarks.append(
            tr(
                "Papers with no name or total, because a name or a page is in doubt: {count:,}. They come last.",
                count=count,
            )
        )
    if path.suffix.lower() == ".pdf" and papers[1:] and not style.one_sided:
        remarks.append(tr("Print the papers on both sides, or add --one-sided to leave out the empty backs."))
    return remarks
