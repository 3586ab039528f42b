"""As much as can be seen of a file that may not be readable, for a person to say what the guesses could not."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from konkyo._core.errors import InputError
from konkyo._files.formats.annotation_table import annotation_records, holds_annotations
from konkyo._files.formats.archive import sheet_names
from konkyo._files.formats.delimited import open_delimited
from konkyo._files.formats.json_file import json_records
from konkyo._files.formats.recognising import Format, format_of
from konkyo._files.formats.record_keys import as_table
from konkyo._files.formats.record_stream import leading_records
from konkyo._files.formats.xlsx.workbook import Workbook, refusing_damage
from konkyo._files.layout.columns import Layout, Row, TableSample
from konkyo._files.layout.guessing import layout_of
from konkyo._files.layout.header_row import find_header
from konkyo._files.layout.table import joined_sample
from konkyo._files.layout.worksheet_choice import open_workbook
from konkyo._files.limits import SAMPLE_ROWS
from konkyo._files.options import ReadOptions
from konkyo._files.reading import readable


@dataclass
class Peek:
    """Filled in as far as the file's first fault."""

    form: Format | None = None
    worksheets: Sequence[str] = ()
    """Or the files in an archive of several."""
    rows: list[Row] = field(default_factory=list)
    """The leading ones, titles and headers too. Records have none."""
    header_row: int = 0
    table: TableSample = field(default_factory=lambda: TableSample.of([], []))
    has_keys: bool = False
    """The table's columns are the keys of records."""
    layout: Layout | None = None


def peek(path: Path, options: ReadOptions) -> Peek:
    seen = Peek()
    with suppress(InputError, OSError):
        if format_of(path, path.suffix) == "archive" and (names := sheet_names(path))[1:]:
            seen.worksheets = names
        with readable(path, options) as (file, seen.form, options, _):
            if seen.form == "json":
                _see_records(seen, (record for _, record in json_records(file, options)[2]()))
            elif seen.form == "workbook":
                _see_workbook(seen, file, options)
            else:
                _see_text_table(seen, file, options)
        if not seen.has_keys:
            seen.layout = layout_of(seen.header_row, seen.table, options)
    return seen


def _see_records(seen: Peek, records: Iterable[Any]) -> None:
    seen.table, seen.has_keys = as_table(leading_records(records)), True


def _see_header(seen: Peek, options: ReadOptions) -> None:
    seen.header_row, headers = find_header(seen.rows, options)
    seen.table = TableSample.of(headers, [cells for number, cells in seen.rows if number > seen.header_row])


def _see_workbook(seen: Peek, file: Path, options: ReadOptions) -> None:
    with refusing_damage():
        seen.worksheets = seen.worksheets or [own.name for own in Workbook(file.read_bytes()).worksheets]
    parts, kind, _ = open_workbook(file, options)
    seen.rows = parts[0].rows[:SAMPLE_ROWS]
    if parts[1:]:
        seen.header_row, seen.table, _ = joined_sample(parts, kind)
    else:
        _see_header(seen, options)


def _see_text_table(seen: Peek, file: Path, options: ReadOptions) -> None:
    with suppress(InputError):
        seen.rows.extend(islice(open_delimited(file, options).rows(), SAMPLE_ROWS))
    if holds_annotations(seen.rows):
        _see_records(seen, (record for _, record in annotation_records(seen.rows, seen.rows, file.name)))
    else:
        _see_header(seen, options)
