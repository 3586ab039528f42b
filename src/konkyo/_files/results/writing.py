"""Write sheets, results and gradebooks as .csv, .jsonl or a copy of the user's workbook.

Loading and saving with openpyxl would drop charts, shapes and the saved value of every formula.
"""

from __future__ import annotations

import io
import os
import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

from konkyo._core.errors import InputError
from konkyo._core.files import atomic_file, refuse_overwriting
from konkyo._core.messages import join, tr
from konkyo._core.records import Answer, Result
from konkyo._core.rubric import Rubric
from konkyo._files.refusals import located
from konkyo._files.results.crops import CROP_WIDTH, add_crops
from konkyo._files.results.gradebook import Gradebook
from konkyo._files.results.record import Records
from konkyo._files.results.result_table import Criteria, ResultTable, criteria_of
from konkyo._files.results.tables import Aside, CleanTable, Corrected, Crop, OutputRow, Total
from konkyo._files.sheets.delimited import write_delimited
from konkyo._files.sheets.file_kinds import part_key
from konkyo._files.sheets.mark_cells import parse_number
from konkyo._files.sheets.record_sources import write_json_lines
from konkyo._files.sheets.sheet import Sheet, SheetStream
from konkyo._files.xlsx.cells import SharedStrings, check_cell_length
from konkyo._files.xlsx.editing import Extent, NewCell, TableEditor, WorksheetEditor
from konkyo._files.xlsx.workbook import LAST_ROW, Style, StylesRewriter, Workbook, Worksheet, refusing_damage

_Edits = Iterator[tuple[int, dict[int, NewCell]]]
_WIDEST = 60
# An optional index of formulas. Excel rebuilds it, and would object if it named a cell that was overwritten.
_CALCULATION_CHAIN = re.compile(rb"<(?:\w+:)?(?:Override|Relationship)\b[^<>]*calcChain[^<>]*/>", re.I)
_CALCULATION = re.compile(rb"(<(?:\w+:)?calcPr)\b(?![^<>]*fullCalcOnLoad)")


def _width(cells: Iterable[object]) -> int:
    """Japanese characters are twice as wide as Latin ones."""
    cells = list(cells)
    if any(isinstance(cell, Crop) for cell in cells):
        return CROP_WIDTH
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
            tr("A workbook holds at most {last_row:,} rows. Write .csv or .jsonl instead.", last_row=LAST_ROW)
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


def _write_new_workbook(path: Path, rows: Iterable[OutputRow]) -> None:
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
    if any(isinstance(cell, Crop) for row in table for cell in row.cells):
        leading += rows
        add_crops(book.worksheets[0], leading)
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
                    if row.cells[index] != "" or row.is_header or index in row.for_review
                },
            )

    _copy_with_edits(path, {Workbook(blank.getvalue()).worksheets[0]: (edits(), Extent(header_row, 0, {}, widths))})


def _write_user_workbook(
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
        of_part = remaining if part is parts[-1] else islice(remaining, sum(1 for _ in part))
        if part.worksheet:
            changes[part.worksheet] = _changes(table, table.rows(of_part))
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
        changed = corrected if row.is_header else corrected | answers
        # A class that was added on a worksheet of its own lacks the earlier results' headers.
        ours = (*table.earlier, *appended)
        return changed | {index: _new_cell(row, index, "plain") for index in ours if index < len(row.cells)}

    return ((row.number, cells(row)) for row in edited), extent


def _copy_with_edits(path: Path, changes: Mapping[Worksheet, tuple[_Edits, Extent]]) -> None:
    worksheet = next(iter(changes))
    edited = {sheet.part: change for sheet, change in changes.items()}
    tables = {part: extent for sheet, (_, extent) in changes.items() for part in sheet.table_parts}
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


def _write_csv(path: Path, rows: Iterable[OutputRow]) -> None:
    write_delimited(path, (row.cells for row in rows))


_TABLE_WRITERS = {".csv": _write_csv, ".xlsx": _write_new_workbook}
"""A line here lets every sheet, result and gradebook be written in another format."""
GRADEBOOK_SUFFIXES = tuple(_TABLE_WRITERS)
SHEET_SUFFIXES = (".jsonl", *_TABLE_WRITERS)


def output_suffix(path: Path, allowed: Sequence[str] = SHEET_SUFFIXES) -> str:
    """Refuse a name whose format cannot be written. Call it before long work."""
    if path.suffix.lower() not in allowed:
        raise InputError(
            tr(
                "Cannot write {name}: its name must end in {suffixes}.",
                name=path.name,
                suffixes=join(allowed, " or ", "、"),
            )
        )
    return path.suffix.lower()


def write_table(path: Path, rows: Iterable[OutputRow]) -> None:
    with atomic_file(path) as scratch:
        _TABLE_WRITERS.get(path.suffix.lower(), _write_new_workbook)(scratch, rows)


def write_sheet(path: str | os.PathLike[str], sheet: Sequence[Answer] | SheetStream) -> None:
    """Write answers as a clean sheet: .jsonl, .csv or .xlsx."""
    path = Path(path)
    refuse_overwriting(path, getattr(sheet, "path", None))
    if output_suffix(path) == ".jsonl":
        with atomic_file(path) as scratch:
            write_json_lines(scratch, (answer.to_record() for answer in sheet))
        return
    table = CleanTable(sheet)
    body = (OutputRow(number, table.cells(answer)) for number, answer in enumerate(sheet, 2))
    write_table(path, chain([OutputRow(1, table.headers(), is_header=True)], body))


def write_results(
    path: str | os.PathLike[str],
    sheet: Sheet | SheetStream,
    results: Iterable[Result],
    *,
    criteria: Criteria | None = None,
) -> None:
    """Write one result for each answer, in the sheet's order: as .jsonl records, or beside the sheet's own rows.

    .jsonl takes results as they come. So does a table, given `criteria`: the names of each question's criteria.
    """
    path = Path(path)
    refuse_overwriting(path, sheet.path)
    if output_suffix(path) == ".jsonl":
        with atomic_file(path) as scratch:
            write_json_lines(scratch, (result.to_record() for result in results))
        return
    if criteria is None:
        results = list(results)
        criteria = criteria_of(results)
    stream = sheet.stream if isinstance(sheet, Sheet) else sheet
    has_header = bool(stream.layout and stream.layout.header_row)
    if output_suffix(path) == ".xlsx" and stream.worksheet and has_header and not stream.worksheet.has_macros:
        with atomic_file(path) as scratch:
            _write_user_workbook(scratch, stream.parts or [stream], criteria, results, Records(stream))
    else:
        write_table(path, ResultTable(stream, criteria, Records(stream)).rows(results))


def write_gradebook(
    path: str | os.PathLike[str], sheet: Sheet, results: Iterable[Result], rubric: Rubric | None = None
) -> None:
    """Write .csv or .xlsx. A student who has an answer awaiting review has no mark for it, and no total.

    Nor has an absent student. The rubric's aspects and sections get a subtotal each, and comments follow those.
    """
    path = Path(path)
    output_suffix(path, GRADEBOOK_SUFFIXES)
    refuse_overwriting(path, sheet.path)
    write_table(path, Gradebook(sheet, iter(results), rubric or Rubric()).rows())
