"""Turn records into a stream of answers, whether from JSON, a data frame or an annotation tool."""

from __future__ import annotations

import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard

from konkyo._core.errors import InputError
from konkyo._core.messages import join, tr
from konkyo._files.decoding import choose_encoding, encoding_name, text_lines
from konkyo._files.refusals import (
    MAX_JSON_CONTAINERS,
    MAX_JSON_DOCUMENT_BYTES,
    MAX_LINE_LENGTH,
    MAX_NESTING,
    MEGABYTE,
    SAMPLE_ROWS,
    located,
    long_line,
    shown,
    too_large,
)
from konkyo._files.sheets.annotation_tools import dialect_of, is_one_annotation
from konkyo._files.sheets.json_records import parse_record, renamed, score_cells, settled_by_values
from konkyo._files.sheets.layout.cell_values import SeenIds, plain_id, repeated_id
from konkyo._files.sheets.layout.columns import Row, cell_at, describe_keys
from konkyo._files.sheets.layout.headers import fold, meaning_of
from konkyo._files.sheets.layout.rows import ROWS_SEARCHED
from konkyo._files.sheets.mark_cells import NUMBERS, Notation, given_notation, guess_notations
from konkyo._files.sheets.options import ReadOptions
from konkyo._files.sheets.row_reader import open_table
from konkyo._files.sheets.sheet import Entry, SheetStream
from konkyo._files.sheets.students import StudentHints
from konkyo._text.words import language_of

if TYPE_CHECKING:
    import pandas


Records = Callable[[], Iterator[tuple[int, Any]]]
"""Gives each record with its number."""

_PLAIN_KEYS = frozenset(("id", "question", "text", "scores", "second_scores", "evidence"))

_FRAME_NAME = Path("the data frame")

_CONTROL = ('[{"', '{"choices"')
_LABEL_STUDIO_KEYS = {"annotationid": "annotation_id", "annotator": "annotator", "id": "id"}


def _rewritten(record: Any) -> Any:
    is_plain = isinstance(record, dict) and record.keys() <= _PLAIN_KEYS
    return dialect[1](record) if not is_plain and (dialect := dialect_of(record)) else record


def _leading(records: Iterable[Any], change: Callable[[Any], Any]) -> list[Any]:
    """Up to the first that is refused, which is refused again, with its place, when the answers are read."""
    changed = []
    with suppress(InputError):
        for record in islice(records, SAMPLE_ROWS):
            changed.append(change(record))
    return changed


def leading_records(records: Iterable[Any]) -> list[Any]:
    """Take the first records, with an annotation tool's rewritten in Konkyo's shape."""
    return _leading(records, _rewritten)


def _notations(sample: Iterable[Any], options: ReadOptions) -> Mapping[str, Notation]:
    cells: dict[str, list[str]] = {}
    for found in _leading(sample, lambda record: score_cells(renamed(record, options))):
        for criterion, cell in found:
            cells.setdefault(criterion, []).append(cell)
    return guess_notations(cells, options.grades)


def _with_second_markers(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Label Studio's flat exports repeat a task for each annotation. The second with marks is a second marker's."""
    tasks: dict[tuple[str, str, str], Entry] = {}
    for entry in entries:
        (answer,) = entry.answers
        key = answer.question, answer.id, answer.text
        (first,) = tasks.setdefault(key, entry).answers
        if answer.scores and not first.scores:
            tasks[key] = entry._replace(answers=[replace(answer, evidence=answer.evidence or first.evidence)])
        elif answer is not first and not first.second_scores:
            tasks[key] = tasks[key]._replace(answers=[replace(first, second_scores=answer.scores)])
    return iter(tasks.values())


def open_records(path: Path, form: str, unit: str, records: Records, options: ReadOptions) -> SheetStream:
    """Open records as a sheet. `unit` says what a record's number counts."""
    name, sample = path.name, _leading((record for _, record in records()), lambda record: record)
    try:
        if options.text_columns[1:]:
            raise InputError(tr("a record holds one answer, so name one key for the answers."))
        rewritten = leading_records(sample)
        options, unused_marks = settled_by_values(rewritten, options)
        notations = _notations(rewritten, options)
        given = NUMBERS if options.grades is None else given_notation(options.grades)
    except InputError as error:
        raise located(error, name) from None
    has_flags = options != ReadOptions(encoding=options.encoding)
    has_repeats = any(map(is_one_annotation, sample))

    def notation(criterion: str) -> Notation:
        return notations.get(criterion, given)

    def parsed() -> Iterator[Entry]:
        for count, (number, record) in enumerate(records(), 1):
            try:
                standard = renamed(_rewritten(record), options) if has_flags else _rewritten(record)
                answer = parse_record(standard, f"{name}, {unit} {number}", str(count), notation)
            except InputError as error:
                raise located(error, name, number, unit) from None
            yield Entry(number, (), (replace(answer, scan=answer.scan.beside(path)) if answer.scan else answer,))

    def entries() -> Iterator[Entry]:
        seen = SeenIds()
        for entry in _with_second_markers(parsed()) if has_repeats else parsed():
            (answer,) = entry.answers
            if not seen.add(answer.question, answer.id):
                raise located(repeated_id(answer.question, answer.id), name, entry.number, unit)
            yield entry

    dialect = next(filter(None, map(dialect_of, sample[:50])), None)
    form = ", ".join([form, *([dialect[0]] if dialect else [])])
    keys = describe_keys(options, unused_marks, notations.values())
    return SheetStream(
        path=path,
        description=join([tr("Read {name} ({form})", name=name, form=form), keys], ": ", ": "),
        language=language_of(entry.answers[0].text for entry in islice(parsed(), 50)),
        entries=entries,
        student_hints=StudentHints(
            student_columns=["id" if key in options.id_columns else key for key in options.student_columns],
            name_columns=options.name_columns,
            ignored=options.ignore_columns,
            keep_apart=options.keep_apart,
        ),
    )


# A pandas data frame as a sheet.


def is_frame(value: object) -> TypeGuard[pandas.DataFrame]:
    """Tell a data frame without importing pandas: whoever holds one has already done so."""
    module = sys.modules.get("pandas")
    return module is not None and isinstance(value, module.DataFrame)


def is_missing(value: object) -> bool:
    """None, NaN, and pandas' own two."""
    module = sys.modules.get("pandas")
    is_pandas_null = module is not None and (value is module.NA or value is module.NaT)
    return is_pandas_null or value is None or (isinstance(value, float) and math.isnan(value))


def _cell(value: object) -> str:
    # One missing score makes a whole column floats, and 1.0 must still read as the 1 that was typed.
    return "" if is_missing(value) else f"{value:.15g}" if isinstance(value, float) else str(value)


def _column_label(label: object) -> str:
    return " ".join(filter(None, map(_cell, label))) if isinstance(label, tuple) else _cell(label)


def _plain(value: Any) -> Any:
    """As JSON would hold it. Parquet gives arrays for lists, and None for a key that a row lacks."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items() if not is_missing(item)}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def open_frame(frame: pandas.DataFrame, options: ReadOptions) -> SheetStream:
    """Rows are numbered as in a saved file, with the header as row 1. A named index counts as a column."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    table = frame.reset_index(named) if named else frame
    headers, values = [_column_label(label) for label in table.columns], table.astype(object).to_numpy().tolist()
    if any(isinstance(cell, dict) for row in values for cell in row):
        blank = {"text": ""} if "text" in headers else {}
        records = [blank | _plain(dict(zip(headers, row, strict=True))) for row in values]
        stream = open_records(_FRAME_NAME, "pandas", "row", lambda: enumerate(records, 2), options)
    else:
        rows = [(1, headers), *((number, [_cell(cell) for cell in row]) for number, row in enumerate(values, 2))]
        stream = open_table(_FRAME_NAME, "pandas", rows.__iter__, rows, options, is_delimited=False)
    return replace(stream, index=frame.index)


# JSON Lines, and JSON files that hold a list of records.


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        seen: set[str] = set()
        key = shown(next(key for key, _ in pairs if key in seen or seen.add(key)))  # type: ignore[func-returns-value]
        raise InputError(tr("the key {key} appears twice. Keep one.", key=key))
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_unique_keys)


def _too_deep() -> InputError:
    return InputError(
        tr("the JSON is nested deeper than the limit of {max_nesting} levels. Flatten it.", max_nesting=MAX_NESTING)
    )


def _check_nesting(value: object) -> None:
    level: list[Any] = [value]
    for _ in range(MAX_NESTING + 1):
        level = [item for item in level if isinstance(item, dict | list)]
        if not level:
            return
        level = [item for holder in level for item in (holder.values() if isinstance(holder, dict) else holder)]
    raise _too_deep()


def _json_values(text: str, name: str, first_line: int) -> Iterator[Any]:
    """The JSON values in `text`, one after another."""
    position, end = len(text) - len(text.lstrip()), len(text.rstrip())
    try:
        while position < end:
            value, stop = _DECODER.raw_decode(text, position)
            if text.count("[", position, stop) + text.count("{", position, stop) > MAX_NESTING:
                _check_nesting(value)
            yield value
            position = stop
            while position < end and text[position].isspace():
                position += 1
    except json.JSONDecodeError as fault:
        error = InputError(
            tr(
                "this is not valid JSON ({value} at character {colno}). Mend its quotes, commas and brackets.",
                value=fault.msg.removesuffix(" at"),
                colno=fault.colno,
            )
        )
        raise located(error, name, first_line + text.count("\n", 0, min(fault.pos, end - 1)), "line") from None
    except RecursionError:
        raise located(_too_deep(), name, first_line, "line") from None
    except InputError as error:
        raise located(error, name, first_line, "line") from None
    except ValueError:
        too_long = InputError(tr("a number is far too long. Correct it."))
        raise located(too_long, name, first_line, "line") from None


def _is_json_lines(path: Path, encoding: str) -> bool:
    lines = (line.strip() for line in text_lines(path, encoding, MAX_JSON_DOCUMENT_BYTES))
    first, second = [*islice(filter(None, lines), 2), "", ""][:2]
    return first.startswith("{") and second.startswith("{") and not first.endswith("[")


def _line_records(path: Path, encoding: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(text_lines(path, encoding), 1):
        for value in _json_values(line, path.name, number):
            yield number, value


def _document_records(path: Path, encoding: str) -> list[Any]:
    if path.stat().st_size > MAX_JSON_DOCUMENT_BYTES:
        limit = f"{MAX_JSON_DOCUMENT_BYTES // MEGABYTE} MB"
        raise located(too_large(tr("a JSON file that is not JSON Lines"), limit), path.name)
    text = "".join(text_lines(path, encoding, MAX_JSON_DOCUMENT_BYTES))
    if text.count("[") + text.count("{") > MAX_JSON_CONTAINERS:
        most = tr("{count:,} lists and objects", count=MAX_JSON_CONTAINERS)
        raise located(too_large(tr("the JSON §size"), most), path.name)
    values = list(_json_values(text, path.name, 1))
    if len(values) == 1 and isinstance(values[0], dict) and isinstance(values[0].get("answers"), list):
        return list(values[0]["answers"])
    if len(values) == 1 and isinstance(values[0], list):
        return values[0]
    # Bare records are JSON Lines, even if there is only one.
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > MAX_LINE_LENGTH:
            raise located(long_line(MAX_LINE_LENGTH), path.name, number, "line")
    return values


def record_lines(path: Path, options: ReadOptions) -> int:
    """How many records JSON Lines holds, without parsing them; 0 for other JSON."""
    encoding = choose_encoding(path, options.encoding)
    return sum(not line.isspace() for line in text_lines(path, encoding)) if _is_json_lines(path, encoding) else 0


def open_json(path: Path, options: ReadOptions) -> SheetStream:
    return open_records(path, *json_records(path, options), options)


def json_records(path: Path, options: ReadOptions) -> tuple[str, str, Records]:
    """The file's description, what a record's number counts, and the records."""
    encoding = choose_encoding(path, options.encoding)
    document = None if _is_json_lines(path, encoding) else _document_records(path, encoding)
    form, unit = ("JSON Lines", "line") if document is None else ("JSON", "record")

    def records() -> Iterator[tuple[int, Any]]:
        return _line_records(path, encoding) if document is None else enumerate(document, 1)

    return f"{encoding_name(encoding)}, {form}", unit, records


def write_json_lines(path: Path, records: Iterable[Mapping[str, Any]]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for record in records:
            # Many readers would take these three for line ends.
            line = encode(record).replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
            file.write(line + "\n")


# Label Studio's CSV, which holds its JSON-MIN records.


def _annotation_header(sample: Sequence[Row]) -> Row | None:
    """Its number, and its keys, with Label Studio's own in their usual spelling."""
    for number, cells in sample[:ROWS_SEARCHED]:
        keys = [_LABEL_STUDIO_KEYS.get(fold(cell[:40]), cell.strip()) for cell in cells]
        if set(_LABEL_STUDIO_KEYS.values()) <= set(keys):
            return number, keys
    return None


def holds_annotations(sample: Sequence[Row]) -> bool:
    """Tell Label Studio's CSV, whose cells hold the controls' values as JSON.

    An export with plain cells and a row a task is an ordinary table, and is better read as one.
    """
    if not (header := _annotation_header(sample)):
        return False
    ids = [task for _, cells in sample if (task := plain_id(cell_at(cells, header[1].index("id"))))]
    return len(set(ids)) < len(ids) or any(cell.startswith(_CONTROL) for _, cells in sample for cell in cells)


def annotation_records(rows: Iterable[Row], sample: Sequence[Row], name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    header_row, keys = _annotation_header(sample) or (0, [])
    for number, cells in rows:
        record: dict[str, Any] = {key: cell_at(cells, index) for index, key in enumerate(keys)}
        record["id"] = plain_id(record["id"])
        has_answer = any(record[key].strip() for key in keys if meaning_of(key).kind == "text")
        is_task = record["id"].isdecimal() and not re.search(r"[^\W\d]", record["annotation_id"])
        if number <= header_row or fold(record["id"]) == "id" or not (has_answer or is_task):
            continue
        for key, cell in record.items():
            if cell.startswith(_CONTROL) and meaning_of(key).kind != "text":
                with suppress(InputError):  # Then it is only text.
                    record[key] = next(_json_values(cell, name, number))
        yield number, record
