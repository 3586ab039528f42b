"""Label Studio's CSV: its JSON-MIN records, with the controls' values as JSON in the cells."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from konkyo._core.errors import InputError
from konkyo._files.formats.json_file import json_values
from konkyo._files.layout.columns import Row, cell_at
from konkyo._files.layout.headers import meaning_of

_CONTROL = ('[{"', '{"choices"')


def holds_annotations(sample: Sequence[Row]) -> bool:
    """An export with plain cells and a row a task is an ordinary table, and is better read as one."""
    headers = sample[0][1] if sample else []
    if not {"annotation_id", "annotator", "id"} <= set(headers):
        return False
    ids = [cell_at(cells, headers.index("id")) for _, cells in sample if any(cells)]
    return len(set(ids)) < len(ids) or any(cell.startswith(_CONTROL) for _, cells in sample for cell in cells)


def annotation_records(rows: Iterable[Row], name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    filled = (row for row in rows if any(row[1]))
    _, headers = next(filled)
    for number, cells in filled:
        record: dict[str, Any] = {header: cell_at(cells, index) for index, header in enumerate(headers)}
        for header, cell in record.items():
            if cell.startswith(_CONTROL) and meaning_of(header).kind != "text":
                with suppress(InputError):  # Then it is only text.
                    record[header] = next(json_values(cell, name, number))
        yield number, record
