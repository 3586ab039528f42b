"""Label Studio's CSV: its JSON-MIN records, with the controls' values as JSON in the cells."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from konkyo._core.errors import InputError
from konkyo._files.formats.json_file import json_values
from konkyo._files.layout.columns import Row, cell_at
from konkyo._files.layout.header_row import ROWS_SEARCHED
from konkyo._files.layout.headers import fold, meaning_of
from konkyo._files.layout.identity import plain_id

_CONTROL = ('[{"', '{"choices"')
_OWN_KEYS = {"annotationid": "annotation_id", "annotator": "annotator", "id": "id"}


def _header(sample: Sequence[Row]) -> Row | None:
    """Its number, and its keys, with Label Studio's own in their usual spelling."""
    for number, cells in sample[:ROWS_SEARCHED]:
        keys = [_OWN_KEYS.get(fold(cell[:40]), cell.strip()) for cell in cells]
        if set(_OWN_KEYS.values()) <= set(keys):
            return number, keys
    return None


def holds_annotations(sample: Sequence[Row]) -> bool:
    """An export with plain cells and a row a task is an ordinary table, and is better read as one."""
    if not (header := _header(sample)):
        return False
    ids = [task for _, cells in sample if (task := plain_id(cell_at(cells, header[1].index("id"))))]
    return len(set(ids)) < len(ids) or any(cell.startswith(_CONTROL) for _, cells in sample for cell in cells)


def annotation_records(rows: Iterable[Row], sample: Sequence[Row], name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    header_row, keys = _header(sample) or (0, [])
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
                    record[key] = next(json_values(cell, name, number))
        yield number, record
