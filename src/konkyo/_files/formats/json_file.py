"""JSON Lines, and JSON files that hold a list of records."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from konkyo._core.errors import InputError
from konkyo._files.formats.decoding import choose_encoding, encoding_name, text_lines
from konkyo._files.formats.record_stream import Records, open_records
from konkyo._files.limits import (
    MAX_JSON_CONTAINERS,
    MAX_JSON_DOCUMENT_BYTES,
    MAX_LINE_LENGTH,
    MAX_NESTING,
    MEGABYTE,
    located,
    long_line,
    shown,
    too_large,
)
from konkyo._files.options import ReadOptions
from konkyo._files.sheet import SheetStream


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        seen: set[str] = set()
        key = shown(next(key for key, _ in pairs if key in seen or seen.add(key)))  # type: ignore[func-returns-value]
        raise InputError(
            f"the key {key} appears twice. Keep one.", f"キー {key} が重複しています。一つにしてください。"
        )
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_unique_keys)


def _too_deep() -> InputError:
    return InputError(
        f"the JSON is nested deeper than the limit of {MAX_NESTING} levels. Flatten it.",
        f"JSON の入れ子が上限の {MAX_NESTING} 段を超えています。浅くしてください。",
    )


def _check_nesting(value: object) -> None:
    level: list[Any] = [value]
    for _ in range(MAX_NESTING + 1):
        level = [item for item in level if isinstance(item, dict | list)]
        if not level:
            return
        level = [item for holder in level for item in (holder.values() if isinstance(holder, dict) else holder)]
    raise _too_deep()


def json_values(text: str, name: str, first_line: int) -> Iterator[Any]:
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
            f"this is not valid JSON ({fault.msg.removesuffix(' at')} at character {fault.colno}). "
            "Mend its quotes, commas and brackets.",
            f"JSON として読めません（{fault.colno} 文字目）。引用符、カンマ、括弧を確認してください。",
        )
        raise located(error, name, first_line + text.count("\n", 0, min(fault.pos, end - 1)), "line") from None
    except RecursionError:
        raise located(_too_deep(), name, first_line, "line") from None
    except InputError as error:
        raise located(error, name, first_line, "line") from None
    except ValueError:
        too_long = InputError("a number is far too long. Correct it.", "桁数が多すぎる数値があります。直してください。")
        raise located(too_long, name, first_line, "line") from None


def _is_json_lines(path: Path, encoding: str) -> bool:
    lines = (line.strip() for line in text_lines(path, encoding, MAX_JSON_DOCUMENT_BYTES))
    first, second = [*islice(filter(None, lines), 2), "", ""][:2]
    return first.startswith("{") and second.startswith("{") and not first.endswith("[")


def _line_records(path: Path, encoding: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(text_lines(path, encoding), 1):
        for value in json_values(line, path.name, number):
            yield number, value


def _document_records(path: Path, encoding: str) -> list[Any]:
    if path.stat().st_size > MAX_JSON_DOCUMENT_BYTES:
        limit = f"{MAX_JSON_DOCUMENT_BYTES // MEGABYTE} MB"
        raise located(too_large("a JSON file that is not JSON Lines", "JSON ファイルの大きさ", limit), path.name)
    text = "".join(text_lines(path, encoding, MAX_JSON_DOCUMENT_BYTES))
    if text.count("[") + text.count("{") > MAX_JSON_CONTAINERS:
        most = f"{MAX_JSON_CONTAINERS:,}"
        raise located(too_large("the JSON", "JSON の要素の数", f"{most} lists and objects", f"{most} 個"), path.name)
    values = list(json_values(text, path.name, 1))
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
