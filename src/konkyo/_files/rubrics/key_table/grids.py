"""Read a table's file as grids of cells, with their merges, and undo what a spreadsheet made of typed text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._files.refusals import MEGABYTE, located
from konkyo._files.sheets.delimited import open_delimited
from konkyo._files.sheets.file_kinds import format_of
from konkyo._files.sheets.layout.columns import FormattedCell, Row, as_shown
from konkyo._files.sheets.layout.rows import UNCALCULATED
from konkyo._files.sheets.options import ReadOptions
from konkyo._files.xlsx.workbook import Workbook, refusing_damage
from konkyo._text.wording import visible

Cell = tuple[int, int]
"""A row, numbered as a spreadsheet shows it, and a column, from 0."""

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_LARGEST_FILE = 20 * MEGABYTE
_MOST_ROWS = 2000
_MOST_CELLS = 20_000
_LONGEST_CELL = 5000
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_STORED_DATE = re.compile(r"(?:19|20)\d\d[-/](\d\d?)[-/](\d\d?)|(\d\d?)月(\d\d?)日")
_ENGLISH_DATE = re.compile(rf"(\d\d?)-({'|'.join(_MONTHS)})", re.I)


class DateCell(str):
    """A date as it is shown, which may have been typed as 1/2 or 1-2."""

    month: int
    day: int


@dataclass(frozen=True)
class Grid:
    """One worksheet. A merged cell's text stands only in its first cell."""

    name: str
    cells: Mapping[Cell, str]
    merges: Mapping[Cell, Cell] = field(default_factory=dict)
    """From each merge's first cell to its last."""
    is_turned: bool = False

    @cached_property
    def rows(self) -> dict[int, dict[int, str]]:
        rows: dict[int, dict[int, str]] = {}
        for (row, column), text in sorted(self.cells.items()):
            rows.setdefault(row, {})[column] = text
        return rows

    @cached_property
    def _anchors(self) -> dict[int, list[tuple[int, int]]]:
        """By column, the first and last row of each merge that has text."""
        anchors: dict[int, list[tuple[int, int]]] = {}
        for (top, left), (bottom, _) in self.merges.items():
            if (top, left) in self.cells:
                anchors.setdefault(left, []).append((top, bottom))
        return anchors

    def merged_from_above(self, row: int, column: int) -> str:
        """Give the text of a cell that is merged down over this one."""
        return next((self.cells[top, column] for top, end in self._anchors.get(column, ()) if top < row <= end), "")

    def turned(self) -> Grid:
        """Swap rows and columns, for a table whose questions run across."""
        cells = {(column, row): text for (row, column), text in self.cells.items()}
        merges = {(left, top): (right, bottom) for (top, left), (bottom, right) in self.merges.items()}
        return Grid(self.name, cells, merges, not self.is_turned)

    def without(self, rows: Iterable[int]) -> Grid:
        gone = set(rows)
        return replace(self, cells={cell: text for cell, text in self.cells.items() if cell[0] not in gone})


def _text(cell: str) -> str:
    """Give what the teacher sees in a cell."""
    text = "" if cell == UNCALCULATED else visible(as_shown(cell)).replace("\r\n", "\n").replace("\r", "\n").strip()
    if found := _STORED_DATE.fullmatch(cell if isinstance(cell, FormattedCell) else text):
        month, day = map(int, filter(None, found.groups()))
    elif found := _ENGLISH_DATE.fullmatch(text):
        month, day = _MONTHS.index(found[2].lower()) + 1, int(found[1])
    else:
        return text
    date = DateCell(text)
    date.month, date.day = month, day
    return date


def _grid(name: str, rows: Iterable[Row], merges: Mapping[Cell, Cell]) -> Grid | None:
    """Give None for a worksheet that is far larger than any test's table."""
    kept = list(islice(((number, cells) for number, cells in rows if any(cells)), _MOST_ROWS + 1))
    cells = {(number, column): cell for number, row in kept for column, cell in enumerate(row) if cell}
    if len(kept) > _MOST_ROWS or max(len(cells), len(merges)) > _MOST_CELLS:
        return None
    if any(len(cell) > _LONGEST_CELL for cell in cells.values()):
        return None
    # The workbook's reader repeats a merged cell down its rows.
    for (top, left), (bottom, _) in merges.items():
        for number, _ in kept if bottom > top else ():
            if top < number <= bottom:
                cells.pop((number, left), None)
    return Grid(name, {place: text for place, cell in cells.items() if (text := _text(cell))}, merges)


def _grids(path: Path) -> Iterator[Grid | None]:
    if path.stat().st_size > _LARGEST_FILE:
        yield None
    elif format_of(path, path.suffix, dict.fromkeys(_WORKBOOK_SUFFIXES, "workbook")) in ("workbook", "archive"):
        with refusing_damage():
            book = Workbook(path.read_bytes())
            for sheet in [sheet for sheet in book.worksheets if not sheet.is_hidden] or book.worksheets:
                yield _grid(sheet.name, book.rows(sheet), book.merges(sheet))
    else:
        yield _grid("", open_delimited(path, ReadOptions()).rows(), {})


def read_grids(path: Path) -> list[Grid | None]:
    """Read each visible worksheet, or a text table. One that is too large to be a test's table is None."""
    try:
        return [grid for grid in _grids(path) if grid is None or grid.cells]
    except InputError as error:
        raise (error if error.message.startswith(path.name) else located(error, path.name)) from None
    except OSError as error:
        raise InputError(
            tr(
                "Cannot read {path}: {strerror}. Check that you may open it.",
                path=path,
                strerror=error.strerror or error,
            )
        ) from error
