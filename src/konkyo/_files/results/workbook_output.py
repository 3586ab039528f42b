"""Writing .xlsx, by editing a copy of the user's workbook or of a blank one.

Loading and saving with openpyxl would drop charts, shapes and the saved value of every formula.
"""

from __future__ import annotations

import io
import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

from konkyo._core.errors import InputError
from konkyo._core.records import Result
from konkyo._files.formats.archive import part_key
from konkyo._files.formats.xlsx.cell_text import check_cell_length
from konkyo._files.formats.xlsx.rich_text import SharedStrings
from konkyo._files.formats.xlsx.workbook import LAST_ROW, Workbook, Worksheet, refusing_damage
from konkyo._files.formats.xlsx.workbook_styles import Style, StylesRewriter
from konkyo._files.formats.xlsx.worksheet_editor import Extent, NewCell, TableEditor, WorksheetEditor
from konkyo._files.limits import located
from konkyo._files.results.output_table import Aside, Corrected, OutputRow, Total
from konkyo._files.results.record import Records
from konkyo._files.results.result_table import Criteria, ResultTable
from konkyo._files.scores import parse_number
from konkyo._files.sheet import SheetStream

_Edits = Iterator[tuple[int, dict[int, NewCell]]]
_WIDEST = 60
# An optional index of formulas. Excel rebuilds it, and would object if it named a cell that was overwritten.
_CALCULATION_CHAIN = re.compile(rb"<(?:\w+:)?(?:Override|Relationship)\b[^<>]*calcChain[^<>]*/>", re.I)
_CALCULATION = re.compile(rb"(<(?:\w+:)?calcPr)\b(?![^<>]*fullCalcOnLoad)")


def _width(cells: Iterable[object]) -> int:
    """Japanese characters are twice as wide as Latin ones."""
    lengths = (
        sum(1 + (char > "\u2e7f") for char in str(cell)[:_WIDEST]) for cell in cells if not isinstance(cell, Aside)
    )
    return min(_WIDEST, max(8, max(lengths, default=0) + 2))


def _new_cell(row: OutputRow, index: int, style: Style) -> NewCell:
    value, highlights = row.cells[index], row.highlights.get(index, ())
    if row.is_header:
        return NewCell(value, highlights or [((0, len(str(value))), "000000")], "header")
    return NewCell(value, highlights, "review" if index in row.for_review else style)


def _check_row_count(rows: int) -> None:
    if rows > LAST_ROW:
        raise InputError(
            f"A workbook holds at most {LAST_ROW:,} rows. Write .csv or .jsonl instead.",
            f"ブックには {LAST_ROW:,} 行までしか入りません。.csv か .jsonl に書き出してください。",
        )


def check_fits_a_workbook(sheet: SheetStream) -> None:
    """Refuse a sheet whose own rows or cells no workbook can hold, before any work is spent on it."""
    try:
        for count, entry in enumerate(sheet.entries(), 1 if sheet.layout else 2):
            _check_row_count(count)
            in_records = (cell for a in entry.answers for cell in (a.text, a.comment, *a.extra.values()))
            for cell in entry.cells or in_records:
                check_cell_length(cell, entry.number)
    except InputError as error:
        raise located(error, sheet.path.name) from None


def write_new_workbook(path: Path, rows: Iterable[OutputRow]) -> None:
    from openpyxl import Workbook as BlankWorkbook

    rows = iter(rows)
    leading = list(islice(rows, 200))
    header_row = next((number for number, row in enumerate(leading, 1) if row.is_header), 1)
    table = leading[header_row - 1 :]
    widths = {
        index: _width(row.cells[index] for row in table if index < len(row.cells))
        for index in range(len(table[0].cells))
    }
    book, blank = BlankWorkbook(), io.BytesIO()
    book.worksheets[0].freeze_panes = f"A{header_row + 1}"
    book.save(blank)

    def edits() -> _Edits:
        for number, row in enumerate(chain(leading, rows), 1):
            _check_row_count(number)
            wraps = number > header_row
            yield (
                number,
                {
                    index: _new_cell(row, index, "wrapped" if wraps and widths.get(index) == _WIDEST else "plain")
                    for index in range(len(row.cells))
                },
            )

    _copy_with_edits(path, {Workbook(blank.getvalue()).worksheets[0]: (edits(), Extent(header_row, 0, {}, widths))})


def write_own_workbook(
    path: Path,
    parts: Sequence[SheetStream],
    criteria: Criteria,
    results: Iterable[Result],
    records: Records,
) -> None:
    """Each worksheet that was read gets the results of its own answers."""
    remaining, changes = iter(results), {}
    for part in parts:
        table = ResultTable(part, criteria, records)
        own = remaining if part is parts[-1] else islice(remaining, sum(1 for _ in part))
        if part.worksheet:
            changes[part.worksheet] = _changes(table, table.rows(own))
    with refusing_damage(while_writing=True):
        _copy_with_edits(path, changes)


def _corrected(row: OutputRow, index: int) -> NewCell:
    cell = str(row.cells[index])
    number = None if "/" in cell else parse_number(cell)
    if isinstance(row.cells[index], Total):
        return NewCell(cell if number is None else number, is_total=True)
    return _new_cell(row, index, "plain") if number is None else NewCell(number, (), "plain")


def _changes(table: ResultTable, rows: Iterable[OutputRow]) -> tuple[_Edits, Extent]:
    edited = [row for row in rows if row.is_header or row.highlights]
    appended = range(table.first_column, table.width)
    extent = Extent(
        table.header_row,
        table.first_column,
        {index: str(edited[0].cells[index]) for index in appended},
        {index: min(40, _width(row.cells[index] for row in edited[:200])) for index in appended},
        any(isinstance(cell, Corrected) for row in edited for cell in row.cells),
    )

    def cells(row: OutputRow) -> dict[int, NewCell]:
        # An answer with no evidence is rewritten only to take an earlier run's colours off it.
        answers = {at: NewCell(row.cells[at], spans) for at, spans in row.highlights.items() if spans or table.earlier}
        corrected = {at: _corrected(row, at) for at, cell in enumerate(row.cells) if isinstance(cell, Corrected)}
        own = corrected if row.is_header else corrected | answers
        ours = appended if row.is_header else (*table.earlier, *appended)
        return own | {index: _new_cell(row, index, "plain") for index in ours}

    return ((row.number, cells(row)) for row in edited), extent


def _copy_with_edits(path: Path, changes: Mapping[Worksheet, tuple[_Edits, Extent]]) -> None:
    worksheet = next(iter(changes))
    edited = {own.part: change for own, change in changes.items()}
    tables = {part: extent for own, (_, extent) in changes.items() for part in own.table_parts}
    source = zipfile.ZipFile(io.BytesIO(worksheet.workbook))
    is_corrected = any(extent.corrects_cells for _, extent in changes.values())
    new_styles = io.BytesIO()
    styles = StylesRewriter(new_styles)
    if worksheet.styles_part:
        styles.read(source.open(worksheet.styles_part))
    strings = SharedStrings(with_furigana=True)
    if worksheet.strings_part:
        strings.read(source.open(worksheet.strings_part))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as copy:
        for name in dict.fromkeys(source.namelist()):
            if part_key(name).endswith(("/", "calcchain.xml")):
                continue
            with source.open(name) as old, copy.open(name.replace("\\", "/"), "w") as new:
                if name in edited:
                    WorksheetEditor(new, *edited[name], styles, strings.rich).read(old)
                elif name == worksheet.styles_part:
                    new.write(new_styles.getvalue())
                elif name in tables:
                    TableEditor(new, tables[name]).read(old)
                elif part_key(name).endswith(("[content_types].xml", ".rels")):
                    new.write(_CALCULATION_CHAIN.sub(b"", old.read()))
                elif is_corrected and part_key(name).endswith("workbook.xml"):
                    # The values that are saved with formulas, such as a class's mean, are out of date.
                    new.write(_CALCULATION.sub(rb'\1 fullCalcOnLoad="1"', old.read()))
                else:
                    shutil.copyfileobj(old, new)
