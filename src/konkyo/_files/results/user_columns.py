"""Bringing the user's columns up to date in an output: a person's marks reach their cells, and totals follow them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice

from konkyo._core.records import Reason, plain_number
from konkyo._files.layout.columns import Layout, cell_at
from konkyo._files.layout.headers import meaning_of
from konkyo._files.limits import SAMPLE_ROWS, shown
from konkyo._files.results.output_table import Cell, Corrected, Stale, Total
from konkyo._files.scores import is_unmarked, parse_number
from konkyo._files.sheet import SheetStream

_OUT_OF = re.compile(r"\s*[/／]\s*[0-9０-９.,]+\s*$")
_AWAITS_A_MARK = re.compile(r"-+\s*/|grad(?:ed|ing)|unmarked|未(?:採点|評定|評価|$)|評定", re.I)
"""Unlike 欠席 or "n/a", which tell something that a mark must not replace."""
_TOTAL = re.compile("total|合計|総", re.I)


def _retyped(cell: str, value: Cell) -> str:
    """The cell with another number, still out of what it was out of."""
    out_of = None if isinstance(value, str) else _OUT_OF.search(cell)
    return f"{value}{out_of[0] if out_of else ''}"


def _sum(cells: Sequence[str], parts: Sequence[int]) -> float:
    """Deductions stop at 0."""
    return max(0, plain_number(sum(parse_number(cell_at(cells, index)) or 0 for index in parts)))


class UserColumns:
    def __init__(self, sheet: SheetStream, layout: Layout) -> None:
        self._sheet, self._layout = sheet, layout

    @cached_property
    def _totals(self) -> dict[int, tuple[Sequence[int], bool]]:
        """Each column of totals, with the columns of marks behind it, and whether it is known to be their plain sum."""
        layout = self._layout
        rows = [entry.cells for entry in islice(self._sheet.entries(), SAMPLE_ROWS) if entry.answers]
        by_question = {question.text: [*question.scores.values()] for question in layout.questions}
        everything = [index for parts in by_question.values() for index in parts]
        found = {
            index: (meaning, meaning.kind == "total" or bool(_TOTAL.search(column.header)))
            for index, column in enumerate(layout.columns())
            if column.role == "carried" and (meaning := meaning_of(column.header)).kind in ("total", "score", "grade")
        }
        totals: dict[int, tuple[Sequence[int], bool]] = {}
        for index, (meaning, is_so_headed) in found.items():
            on_left = [parts for text, parts in sorted(by_question.items(), reverse=True) if text < index][:1]
            is_subtotal = (meaning.subject or len(found) > 1) and not any(own[0] in on_left for own in totals.values())
            likeliest = [*on_left, everything] if is_subtotal else [everything, *on_left]
            given = [(total, cells) for cells in rows if (total := parse_number(cell_at(cells, index))) is not None]
            is_total = is_so_headed or bool(layout.export and not meaning.subject)
            fits = [
                (sum(total == _sum(cells, parts) for total, cells in given), parts)
                for parts in (*likeliest, *by_question.values())
                # A score that equals one other may be the student's guess, and zeros add up by chance.
                if is_total or (parts[1:] and any(total for total, _ in given))
            ]
            count, parts = max(fits, key=lambda fit: fit[0], default=(0, everything))
            if count * 2 > len(given):
                totals[index] = parts, True
            elif is_total:
                totals[index] = everything, False
        return totals

    def _takes_a_mark(self, cells: Sequence[str], index: int) -> bool:
        """An empty cell is left empty, unless a total on its row counts it."""
        if cell := cell_at(cells, index).strip():
            return not is_unmarked(cell) or bool(_AWAITS_A_MARK.search(cell))
        return any(index in parts and not is_unmarked(cell_at(cells, at)) for at, (parts, _) in self._totals.items())

    def updated(self, cells: Sequence[str], marks: Mapping[int, Cell]) -> dict[int, str]:
        """The cells of a row that change with `marks`, which are by column and empty where one is withdrawn.

        A total that was the sum of its marks is their sum again. Any other is left as it is, and comes back `Stale`.
        """
        changes: dict[int, str] = {
            index: Corrected(_retyped(cell_at(cells, index), mark))
            for index, mark in marks.items()
            if self._takes_a_mark(cells, index)
        }
        if not changes:
            return changes
        after = [changes.get(index, cell_at(cells, index)) for index in range(len(self._layout.headers))]
        for index, (parts, is_sum) in self._totals.items():
            cell = cell_at(cells, index)
            total = 0 if _AWAITS_A_MARK.search(cell) and "/" in cell else parse_number(cell)
            if total is None or not changes.keys() & set(parts):
                continue
            are_numbers = all(is_unmarked(after[at]) or parse_number(after[at]) is not None for at in parts)
            if not (is_sum and are_numbers and total in (_sum(cells, parts), _sum(after, parts))):
                changes[index] = Stale(cell)
            elif parse_number(cell) != _sum(after, parts):
                changes[index] = Total(_retyped(cell, _sum(after, parts)))
        return changes

    def notes(self, cells: Sequence[Cell]) -> list[Reason]:
        """What to say on a row of each total that is `Stale`."""
        if Stale not in map(type, cells):
            return []
        names = [shown(self._layout.label(at), 40) for at, cell in enumerate(cells) if isinstance(cell, Stale)]
        return [
            Reason(
                "stale_total",
                f"A mark on this row has changed, and the total under {name} may not have followed. Check it.",
                f"この行の得点が変わりましたが、{name} の列には反映されていない可能性があります。確かめてください。",
            )
            for name in names
        ]
