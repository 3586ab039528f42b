"""Opening a sheet of any format."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from konkyo._core.arguments import as_path
from konkyo._core.errors import InputError
from konkyo._core.records import Answer
from konkyo._files.formats.delimited import open_delimited
from konkyo._files.formats.frame import is_frame, open_frame
from konkyo._files.formats.json_file import open_json
from konkyo._files.layout.columns import Row
from konkyo._files.layout.table import open_table
from konkyo._files.layout.worksheet_choice import open_workbook
from konkyo._files.limits import MAX_FILE_BYTES, MEGABYTE, SAMPLE_ROWS, located, too_large
from konkyo._files.options import ReadOptions
from konkyo._files.sheet import Sheet, SheetStream, check_size, no_answers

if TYPE_CHECKING:
    import pandas

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": ("an old .xls workbook, or one with a password", "古い .xls 形式か、パスワード付きのブック"),
    b"%PDF-": ("a PDF", "PDF"),
    b"\x89PNG": ("a picture", "画像"),
    b"\xff\xd8\xff": ("a picture", "画像"),
    b"\x1f\x8b": ("a compressed file", "圧縮ファイル"),
}


def read_sheet(
    path: str | os.PathLike[str] | pandas.DataFrame,
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    worksheet: str | None = None,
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
    grades: str | None = None,
) -> Sheet:
    """Read the answers in a CSV, XLSX, JSON or JSON Lines file, or in a pandas data frame, where NaN is an empty cell.

    Everything is guessed, and `Sheet.description` says how; each keyword overrides one guess. A column is named by its
    header or its letter, and "A=column" also gives the name of its criterion or question. A file that is damaged or
    can be read in two ways raises `InputError`. docs/reference/sheets.md has the rules.

    >>> import pandas
    >>> sheet = read_sheet(pandas.DataFrame({"解答": ["気圧が低いから。", "寒いから。"], "得点": [1, None]}))
    >>> [dict(answer.scores) for answer in sheet]
    [{'score': 1}, {}]
    """
    options = ReadOptions(
        encoding=encoding,
        delimiter=delimiter,
        worksheet=worksheet,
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
        grades=grades,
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


def _first_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(
            f"{path} is not a file. Check the name and the folder."
            if path.exists()
            else f"{path} does not exist. Check the name and the folder.",
            f"{path} というファイルがありません。名前とフォルダーを確認してください。",
        )
    with path.open("rb") as file:
        return file.read(64)


def _open(path: Path, options: ReadOptions, *, whole: bool) -> SheetStream:
    try:
        start = _first_bytes(path)
        for magic, (kind, kind_ja) in _OTHER_FORMATS.items():
            if start.startswith(magic):
                error = InputError(
                    f"this is {kind}. Save the answers as .xlsx without a password, or as .csv.",
                    f"これは{kind_ja}です。パスワードなしの .xlsx か .csv で保存してください。",
                )
                raise located(error, path.name)
        is_workbook = start.startswith(b"PK\x03\x04") or path.suffix.lower() in (".xlsx", ".xlsm")
        if (whole or is_workbook) and path.stat().st_size > MAX_FILE_BYTES:
            raise located(too_large("the file", "ファイルの大きさ", f"{MAX_FILE_BYTES // MEGABYTE} MB"), path.name)
        if is_workbook:
            worksheet, form, rows = open_workbook(path, options)
            return replace(
                open_table(path, form, rows.__iter__, rows, options, is_delimited=False), worksheet=worksheet
            )
        opening = b"".join(start.lstrip(b"\xef\xbb\xbf").split())
        if path.suffix.lower() in (".json", ".jsonl", ".ndjson") or opening.startswith((b'{"', b'[{"')):
            return open_json(path, options)
        return _open_text_table(path, options, whole)
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror or error}. Check that you may open it.",
            f"{path} を読めません（{error.strerror or error}）。開く権限があるか確認してください。",
        ) from error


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
    return open_table(path, file.describe(), rows, sample, options, is_delimited=True)
