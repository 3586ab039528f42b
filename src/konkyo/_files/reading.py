"""Opening a sheet of any format."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from konkyo._core.arguments import as_path
from konkyo._core.errors import InputError
from konkyo._core.records import Answer
from konkyo._files.formats.annotation_table import annotation_records, holds_annotations
from konkyo._files.formats.archive import unpack_sheet
from konkyo._files.formats.decoding import most_occurrences
from konkyo._files.formats.delimited import open_delimited
from konkyo._files.formats.frame import is_frame, open_frame
from konkyo._files.formats.json_file import open_json, record_lines
from konkyo._files.formats.recognising import Format, format_of
from konkyo._files.formats.record_stream import open_records
from konkyo._files.layout.columns import Row
from konkyo._files.layout.table import open_table, open_worksheets
from konkyo._files.layout.worksheet_choice import open_workbook
from konkyo._files.limits import MAX_CELLS, MAX_FILE_BYTES, MAX_ROWS, MEGABYTE, SAMPLE_ROWS, located, shown, too_large
from konkyo._files.options import Blanks, ReadOptions, Repeats, WorksheetKind, Zeros
from konkyo._files.sheet import Sheet, SheetStream, check_size, no_answers

if TYPE_CHECKING:
    import pandas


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
    blanks: Blanks | None = None,
    grades: str | None = None,
    repeats: Repeats | None = None,
    zeros: Zeros | None = None,
) -> Sheet:
    """Read the answers in a CSV, XLSX, JSON or JSON Lines file, zipped or not, or in a pandas data frame.

    NaN is an empty cell. Everything is guessed, and `Sheet.description` says how; each keyword overrides one guess.
    A column is named by its header or its letter, and "A=column" also gives the name of its criterion or question.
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
        blanks=blanks,
        grades=grades,
        repeats=repeats,
        zeros=zeros,
    )
    return Sheet(open_frame(path, options)) if is_frame(path) else load_sheet(as_path("path", path), options)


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


@contextmanager
def readable(path: Path, options: ReadOptions) -> Iterator[tuple[Path, Format, ReadOptions, str]]:
    """The file to read, its format and its options; and its name in the archive, if it had to be unpacked."""
    if not path.is_file():
        raise InputError(
            f"{path} is not a file. Check the name and the folder."
            if path.exists()
            else f"{path} does not exist. Check the name and the folder.",
            f"{path} というファイルがありません。名前とフォルダーを確認してください。",
        )
    try:
        with ExitStack() as cleanup:
            file, member = path, ""
            try:
                if (kind := format_of(path, path.suffix)) == "archive":
                    # Under the archive's name, which messages then give.
                    file = Path(cleanup.enter_context(tempfile.TemporaryDirectory())) / path.name
                    member = unpack_sheet(path, options.worksheet, file)
                    kind = format_of(file, PurePosixPath(member).suffix)
            except InputError as error:
                raise located(error, path.name) from None
            if member and options.worksheet == member:
                options = replace(options, worksheet=None)
            yield file, "workbook" if kind == "archive" else kind, options, member
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror or error}. Check that you may open it.",
            f"{path} を読めません（{error.strerror or error}）。開く権限があるか確認してください。",
        ) from error


def _open(path: Path, options: ReadOptions, *, whole: bool) -> SheetStream:
    with readable(path, options) as (file, kind, options, member):
        whole = whole or bool(member) or kind == "workbook"
        if whole and file.stat().st_size > MAX_FILE_BYTES:
            raise located(too_large("the file", "ファイルの大きさ", f"{MAX_FILE_BYTES // MEGABYTE} MB"), path.name)
        if whole and kind != "workbook":
            _check_size_first(file, kind, options)
        if kind == "workbook":
            stream = open_worksheets(file, *open_workbook(file, options), options)
        else:
            stream = open_json(file, options) if kind == "json" else _open_text_table(file, options, whole)
        if not member:
            return stream
        return replace(
            Sheet(stream).stream,
            path=path,
            description=f"{stream.description}; unpacked {shown(member)}",
            description_ja=f"{stream.description_ja}、zip の中の {shown(member)}",
        )


def _check_size_first(path: Path, kind: Format, options: ReadOptions) -> None:
    """Refuse too many rows or cells before any are held in memory. Only a file that may have so many is counted."""
    lines = most_occurrences(path, b"\n", b"\r") + 1
    if kind == "json":
        check_size(path.name, record_lines(path, options) if lines > MAX_ROWS else 0, 0)
    elif lines > MAX_ROWS or lines + most_occurrences(path, b",", b"\t", b";", b"|") > MAX_CELLS:
        check_size(path.name, *open_delimited(path, options).size())


def _open_text_table(path: Path, options: ReadOptions, whole: bool) -> SheetStream:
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
            path, file.describe()[0], "row", lambda: annotation_records(rows(), sample, path.name), options
        )
    return open_table(path, file.describe(), rows, sample, options, is_delimited=True)
