"""Which columns make an answer's id."""

from __future__ import annotations

import re
from collections.abc import Sequence

from konkyo._files.layout.cell_values import are_numbers
from konkyo._files.layout.columns import TableSample, cell_at
from konkyo._files.layout.headers import Kind, Meaning, fold, names_a_person
from konkyo._files.layout.lms_exports import MICROSOFT_FORMS


def id_columns(
    meanings: Sequence[Meaning], table: TableSample, question_names: Sequence[int], export: str
) -> list[int]:
    """An id, else class and number, else a number or an address. A running number gives way to the student's own."""
    headers, values = table.headers, table.values

    def usable(kind: Kind) -> list[int]:
        return [index for index, meaning in enumerate(meanings) if meaning.kind == kind and values[index]]

    def most_distinct(indexes: Sequence[int]) -> list[int]:
        return sorted(indexes, key=lambda index: (-len(values[index]), -len(set(values[index]))))[:1]

    def distinct(indexes: Sequence[int]) -> int:
        return len({tuple(cell_at(cells, index).strip() for index in indexes) for cells in table.rows})

    classes, numbers = usable("year")[:1] + usable("class")[:1], usable("number")
    # A running number may stand before the class; the number within the class comes after it.
    after_class = [index for index in numbers if classes and index > classes[-1]]
    seats = [*classes, (after_class or numbers)[0]] if classes and numbers else []
    chosen = most_distinct(usable("id")) or seats or most_distinct(numbers) or most_distinct(usable("account"))
    if not chosen:
        return []
    if chosen != seats and distinct(chosen + classes + [*question_names]) > distinct([*chosen, *question_names]):
        chosen = classes + chosen  # Each class counts from 1.
    if names_a_person(headers[chosen[-1]]):
        return chosen
    personal = [[index for index in usable(kind) if names_a_person(headers[index])] for kind in ("id", "number")]
    own = most_distinct(personal[0]) or (classes + personal[1][:1] if personal[1] else [])
    if export:
        # Microsoft Forms counts its responses under "ID". An LMS puts the name first, and then the student's id.
        addresses = [index for index in usable("account") if all("@" in cell for cell in values[index])]
        is_placed = chosen == [0] or (export == MICROSOFT_FORMS and [fold(headers[at]) for at in chosen] == ["id"])
        counts_responses = is_placed and are_numbers([cell for cell in values[chosen[0]] if re.search(r"\d", cell)])
        return (own or seats or addresses[:1] or chosen) if counts_responses else chosen
    restarts = distinct(chosen + own) > distinct(chosen)
    tells_rows_apart = distinct([*own, *question_names]) >= distinct([*chosen, *question_names])
    return own if own and restarts and tells_rows_apart else chosen
