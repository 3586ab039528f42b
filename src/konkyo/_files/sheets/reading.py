"""Open a sheet in any of `FORMATS`, or sample a file that cannot be read as one."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, NamedTuple

from konkyo._core.errors import InputError, as_path, cause_of
from konkyo._core.messages import join, tr
from konkyo._core.records import Answer
from konkyo._files.decoding import most_occurrences
from konkyo._files.refusals import MAX_CELLS, MAX_FILE_BYTES, MAX_ROWS, MEGABYTE, SAMPLE_ROWS, located, shown, too_large
from konkyo._files.sheets.delimited import open_delimited
from konkyo._files.sheets.file_kinds import Format, format_of, sheet_names, unpack_sheet
from konkyo._files.sheets.json_records import as_table
from konkyo._files.sheets.layout.columns import Layout, Row, TableSample
from konkyo._files.sheets.layout.guessing import layout_of
from konkyo._files.sheets.layout.rows import find_header
from konkyo._files.sheets.matching import check_matches, match_roster
from konkyo._files.sheets.options import Blanks, ReadOptions, Repeats, WorksheetKind, Zeros
from konkyo._files.sheets.record_sources import (
    annotation_records,
    holds_annotations,
    is_frame,
    json_records,
    leading_records,
    open_frame,
    open_json,
    open_records,
    record_lines,
)
from konkyo._files.sheets.roster import read_roster
from konkyo._files.sheets.row_reader import joined_sample, open_table, open_worksheets
from konkyo._files.sheets.sheet import Sheet, SheetStream, check_size, no_answers
from konkyo._files.sheets.worksheets import open_workbook
from konkyo._files.xlsx.workbook import Workbook, refusing_damage

if TYPE_CHECKING:
    import pandas


@dataclass
class FileSample:
    """As much of a file as comes before its first fault, for a person to say what the guesses could not."""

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


class FileFormat(NamedTuple):
    suffixes: Sequence[str]
    open: Callable[[Path, ReadOptions], SheetStream]
    sample: Callable[[FileSample, Path, ReadOptions], None]
    stream: Callable[[Path, ReadOptions], SheetStream] | None = None
    """Opens a file of any size in bounded memory, where the format allows that."""


def read_sheet(
    path: str | os.PathLike[str] | pandas.DataFrame,
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    worksheet: str | None = None,
    worksheets_are: WorksheetKind | None = None,
    header_row: int | None = None,
    id_columns: Sequence[str] = (),
    student_columns: Sequence[str] = (),
    name_columns: Sequence[str] = (),
    keep_apart: bool = False,
    question_column: str | None = None,
    text_columns: Sequence[str] = (),
    score_columns: Sequence[str] = (),
    evidence_columns: Sequence[str] = (),
    second_score_columns: Sequence[str] = (),
    ignore_columns: Sequence[str] = (),
    marks_only: Sequence[str] = (),
    blanks: Blanks | None = None,
    grades: str | None = None,
    repeats: Repeats | None = None,
    zeros: Zeros | None = None,
    roster: str | os.PathLike[str] | None = None,
) -> Sheet:
    """Read the answers in a CSV, XLSX, JSON or JSON Lines file, zipped or not, or in a pandas data frame.

    NaN is an empty cell. Everything is guessed, and `Sheet.description` says how; each keyword overrides one guess.
    A column is named by its header or its letter, and "A=column" also gives the name of its criterion or question.
    `roster` is the school's list of students, which may say who was absent.
    A file that is damaged or can be read in two ways raises `InputError`. docs/reference/sheets.md has the rules.

    >>> import pandas
    >>> sheet = read_sheet(pandas.DataFrame({"解答": ["気圧が低いから。", "寒いから。"], "得点": [1, None]}))
    >>> [dict(answer.scores) for answer in sheet]
    [{'score': 1}, {}]
    """
    options = ReadOptions(
        encoding=encoding,
        delimiter=delimiter,
        worksheet=worksheet,
        worksheets_are=worksheets_are,
        header_row=header_row,
        id_columns=_names(id_columns),
        student_columns=_names(student_columns),
        name_columns=_names(name_columns),
        keep_apart=keep_apart,
        question_column=question_column,
        text_columns=_names(text_columns),
        score_columns=_names(score_columns),
        evidence_columns=_names(evidence_columns),
        second_score_columns=_names(second_score_columns),
        ignore_columns=_names(ignore_columns),
        marks_only=_names(marks_only),
        blanks=blanks,
        grades=grades,
        repeats=repeats,
        zeros=zeros,
    )
    sheet = Sheet(open_frame(path, options)) if is_frame(path) else load_sheet(as_path("path", path), options)
    return sheet if roster is None else on_roster(sheet, as_path("roster", roster))


def on_roster(sheet: Sheet, roster: Path) -> Sheet:
    """The sheet with the roster's students. Anyone who cannot be placed on it for certain is refused."""
    students = match_roster(sheet.roster, read_roster(roster))
    try:
        if students.question:
            raise students.question
        check_matches(students)
        if all(student.unlisted for student in students.students if student.answers):
            raise InputError(
                tr(
                    "none of its students is in {roster}. Give the roster of this class, with the ids, or the "
                    "numbers, or the names that the answers have.",
                    roster=roster.name,
                )
            )
    except InputError as error:
        raise located(error, sheet.path.name) from None
    return sheet.with_roster(students)


def _names(columns: Sequence[str]) -> tuple[str, ...]:
    return (columns,) if isinstance(columns, str) else tuple(columns)


def load_sheet(path: Path, options: ReadOptions) -> Sheet:
    """`read_sheet`, for a caller that holds its overrides as one value."""
    return Sheet(_open(path, options, whole=True))


def open_stream(path: Path, options: ReadOptions) -> SheetStream:
    """Delimited text and JSON Lines are read as they are iterated, in bounded memory; other files at once."""
    return _open(path, options, whole=False)


def stream_answers(path: Path, options: ReadOptions) -> Iterator[Answer]:
    answers = iter(open_stream(path, options))
    first = next(answers, None)
    if first is None:
        raise no_answers(path.name)
    yield first
    yield from answers


def _by_suffix() -> dict[str, Format]:
    return {suffix: name for name, known in FORMATS.items() for suffix in known.suffixes}


@contextmanager
def _readable(path: Path, options: ReadOptions) -> Iterator[tuple[Path, Format, ReadOptions, str]]:
    """Give the file to read, its format and its options; and its name in the archive, if it had to be unpacked."""
    if not path.is_file():
        if path.exists():
            raise InputError(tr("{path} is not a file. Check the name and the folder.", path=path))
        raise InputError(tr("{path} does not exist. Check the name and the folder.", path=path))
    try:
        with ExitStack() as cleanup:
            file, member = path, ""
            try:
                if (kind := format_of(path, path.suffix, _by_suffix())) == "archive":
                    # Under the archive's name, which messages then give.
                    file = Path(cleanup.enter_context(tempfile.TemporaryDirectory())) / path.name
                    member = unpack_sheet(path, _by_suffix(), options.worksheet, file)
                    kind = format_of(file, PurePosixPath(member).suffix, _by_suffix())
            except InputError as error:
                raise located(error, path.name) from None
            if member and options.worksheet == member:
                options = replace(options, worksheet=None)
            yield file, "workbook" if kind == "archive" else kind, options, member
    except OSError as error:
        raise InputError(
            tr(
                "Cannot read {path}: {strerror}. Check that you may open it.",
                path=path,
                strerror=cause_of(error),
            )
        ) from error


def _open(path: Path, options: ReadOptions, *, whole: bool) -> SheetStream:
    with _readable(path, options) as (file, kind, options, member):
        if not whole and not member and (open_as_stream := FORMATS[kind].stream):
            return open_as_stream(file, options)
        if file.stat().st_size > MAX_FILE_BYTES:
            raise located(too_large(tr("the file §size"), f"{MAX_FILE_BYTES // MEGABYTE} MB"), path.name)
        stream = FORMATS[kind].open(file, options)
        if not member:
            return stream
        unpacked = tr("unpacked {name}", name=shown(member))
        return replace(Sheet(stream).stream, path=path, description=join([stream.description, unpacked], "; ", "、"))


def _open_workbook(path: Path, options: ReadOptions) -> SheetStream:
    return open_worksheets(path, *open_workbook(path, options), options)


def _open_whole_json(path: Path, options: ReadOptions) -> SheetStream:
    """Refuse too many records before any are held in memory. Only a file that may have so many is counted."""
    if most_occurrences(path, b"\n", b"\r") + 1 > MAX_ROWS:
        check_size(path.name, record_lines(path, options), 0)
    return open_json(path, options)


def _open_whole_text_table(path: Path, options: ReadOptions) -> SheetStream:
    """Refuse too many rows or cells before any are held in memory. Only a file that may have so many is counted."""
    lines = most_occurrences(path, b"\n", b"\r") + 1
    if lines > MAX_ROWS or lines + most_occurrences(path, b",", b"\t", b";", b"|") > MAX_CELLS:
        check_size(path.name, *open_delimited(path, options).size())
    return _open_text_table(path, options, whole=True)


def _open_text_table(path: Path, options: ReadOptions, whole: bool = False) -> SheetStream:
    file = open_delimited(path, options)
    sample: list[Row] = []
    cells = 0
    for row in file.rows():
        sample.append(row)
        cells += len(row[1])
        check_size(path.name, len(sample), cells)
        if not whole and len(sample) == SAMPLE_ROWS:
            break
    rows = sample.__iter__ if whole else file.rows
    if holds_annotations(sample):
        return open_records(
            path, str(file.describe()), "row", lambda: annotation_records(rows(), sample, path.name), options
        )
    return open_table(path, file.describe(), rows, sample, options, is_delimited=True)


def sample_file(path: Path, options: ReadOptions) -> FileSample:
    """Read a file as far as it can be read, refusing nothing."""
    seen = FileSample()
    with suppress(InputError, OSError):
        if format_of(path, path.suffix, _by_suffix()) == "archive" and (names := sheet_names(path, _by_suffix()))[1:]:
            seen.worksheets = names
        with _readable(path, options) as (file, seen.form, options, _):
            FORMATS[seen.form].sample(seen, file, options)
        if not seen.has_keys:
            seen.layout = layout_of(seen.header_row, seen.table, options)
    return seen


def _sample_records(seen: FileSample, records: Iterable[Any]) -> None:
    seen.table, seen.has_keys = as_table(leading_records(records)), True


def _sample_json(seen: FileSample, file: Path, options: ReadOptions) -> None:
    _sample_records(seen, (record for _, record in json_records(file, options)[2]()))


def _sample_header(seen: FileSample, options: ReadOptions) -> None:
    seen.header_row, headers = find_header(seen.rows, options)
    seen.table = TableSample.of(headers, [cells for number, cells in seen.rows if number > seen.header_row])


def _sample_workbook(seen: FileSample, file: Path, options: ReadOptions) -> None:
    with refusing_damage():
        seen.worksheets = seen.worksheets or [sheet.name for sheet in Workbook(file.read_bytes()).worksheets]
    parts, kind, _ = open_workbook(file, options)
    seen.rows = parts[0].rows[:SAMPLE_ROWS]
    if parts[1:]:
        seen.header_row, seen.table, _ = joined_sample(parts, kind)
    else:
        _sample_header(seen, options)


def _sample_text_table(seen: FileSample, file: Path, options: ReadOptions) -> None:
    with suppress(InputError):
        seen.rows.extend(islice(open_delimited(file, options).rows(), SAMPLE_ROWS))
    if holds_annotations(seen.rows):
        _sample_records(seen, (record for _, record in annotation_records(seen.rows, seen.rows, file.name)))
    else:
        _sample_header(seen, options)


FORMATS = {
    "delimited": FileFormat((".csv", ".tsv"), _open_whole_text_table, _sample_text_table, _open_text_table),
    "workbook": FileFormat((".xlsx", ".xlsm"), _open_workbook, _sample_workbook),
    "json": FileFormat((".json", ".jsonl", ".ndjson"), _open_whole_json, _sample_json, open_json),
}
