"""Writing sheets and results, in the format that the output's extension names."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from konkyo._core.errors import InputError
from konkyo._core.files import atomic_file, refuse_overwriting
from konkyo._core.records import Answer, Result
from konkyo._files.formats.delimited import write_delimited
from konkyo._files.formats.json_file import write_json_lines
from konkyo._files.results.clean_table import CleanTable
from konkyo._files.results.output_table import OutputRow
from konkyo._files.results.record import Records
from konkyo._files.results.result_table import Criteria, ResultTable, criteria_of
from konkyo._files.results.workbook_output import write_new_workbook, write_own_workbook
from konkyo._files.sheet import Sheet, SheetStream

SHEET_SUFFIXES = (".jsonl", ".csv", ".xlsx")


def output_suffix(path: Path, allowed: Sequence[str] = SHEET_SUFFIXES) -> str:
    """Refuse a name whose format cannot be written. Call it before long work."""
    if path.suffix.lower() not in allowed:
        raise InputError(
            f"Cannot write {path.name}: its name must end in {' or '.join(allowed)}.",
            f"{path.name} には書き出せません。名前の末尾を {'、'.join(allowed)} のいずれかにしてください。",
        )
    return path.suffix.lower()


def write_table(path: Path, rows: Iterable[OutputRow]) -> None:
    with atomic_file(path) as scratch:
        if path.suffix.lower() == ".csv":
            write_delimited(scratch, (row.cells for row in rows))
        else:
            write_new_workbook(scratch, rows)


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
            write_own_workbook(scratch, stream.parts or [stream], criteria, results, Records(stream))
    else:
        write_table(path, ResultTable(stream, criteria, Records(stream)).rows(results))
