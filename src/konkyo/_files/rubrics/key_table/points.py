"""Give each question its points, where the table states them for several at once, and find the table's total."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from konkyo._core.messages import Text, tr
from konkyo._core.records import Reason, plain_number
from konkyo._core.rubric import UnreadNote
from konkyo._files.rubrics.key_table.answers import has_arrows, items_in, split_answer
from konkyo._files.rubrics.key_table.table import TableRow
from konkyo._text.wording import fold

_N = r"\d{1,4}(?:\.\d{1,3})?"
_UNIT = r"(?: ?(?:点|points?|pts?\.?|marks?))"
_TIMES = re.compile(rf"各?({_N})({_UNIT})? ?[×x*✕] ?(\d{{1,3}})({_UNIT})?(?:問|つ|個)?(?: ?= ?{_N}{_UNIT}?)?")
_EACH = re.compile(rf"(?:各問?|1問|1つ|each ?)({_N}){_UNIT}?|({_N}){_UNIT}? ?(?:ずつ|each|/ ?each|per \w+)")
_SUM = re.compile(rf"(?<![\d.])(?:{_N}{_UNIT}? ?\+ ?)*{_N}{_UNIT}?")
_STATED_TOTAL = re.compile(
    rf"({_N}) ?点満点|(?:満点|合計|配点|total(?: marks| points)?|out of|maximum marks?)[ :=は]*({_N})(?![\d.]|[問分]"
    r"| ?(?:q|min))"
    rf"|({_N}) (?:marks|points)(?: in)? total|\(({_N}) ?(?:点|marks|points)\)$"
)
_LONGEST_ITEM = 12
_USUAL_TOTALS = (100, 50, 200)


class Points(NamedTuple):
    value: float
    is_each: bool = False
    times: int | None = None
    rest: str = ""
    """Any other words in the cell, such as 完答."""


@dataclass
class Entry:
    """A question while the table is being read."""

    row: TableRow
    block: object
    place: Text
    last_label: str
    points: str
    is_merged: bool
    """Its cell of points is part of the one above."""
    section_points: str


@dataclass
class Totals:
    stated: list[float] = field(default_factory=list)
    subtotals: list[float] = field(default_factory=list)


def stated_points(text: str) -> Points | None:
    """Read 2, 2点, 各2点, 2点×3 or 2+2.

    >>> stated_points("２点×３"), stated_points("3（完答）").rest
    (Points(value=2.0, is_each=True, times=3, rest=''), '完答')
    """
    folded = re.sub(r"\A-(?=\d+\Z)", "", fold(text))  # A spreadsheet takes (2) for -2.
    if re.fullmatch(r"\d{1,3},[27]?50?|\d(?:\.\d+)?e[-+]0\d", folded):
        return Points(float(folded.replace(",", ".")))
    if found := _TIMES.search(folded):
        value, times = (found[3], found[1]) if found[4] and not found[2] else (found[1], found[3])
        points = Points(float(value), True, int(float(times)))
    elif found := _EACH.search(folded):
        points = Points(float(found[1] or found[2]), True)
    elif found := _SUM.search(folded):
        points = Points(sum(map(float, re.findall(_N, found[0]))))
    else:
        return None
    rest = f"{folded[: found.start()]} {folded[found.end() :]}"
    return points._replace(
        rest=re.sub(rf"[()\[\]【】]|(?:合?計|total:?) ?{_N}{_UNIT}?|配点", " ", rest).strip(" ,、・:")
    )


@dataclass
class _Run:
    """The questions that one cell gives points to."""

    entries: list[Entry]
    text: str
    points: Points | None
    is_subtotal: bool = False
    is_general: bool = False
    """The points are a heading's or a title's, rather than a cell's of these rows."""

    @property
    def is_for_one(self) -> bool:
        return not (self.entries[1:] or self.is_general)

    def items(self) -> list[int]:
        """Count each answer's items. A 完答 is one, and so is an ordering or a sentence among other questions."""
        counts = []
        for row in (entry.row for entry in self.entries):
            answer = split_answer(row.answer)[0]
            items = items_in(answer, is_list=self.is_for_one or "順不同" in row.note + row.answer)
            is_one = not self.is_for_one and (has_arrows(answer) or max(map(len, items)) > _LONGEST_ITEM)
            counts.append(1 if is_one or "完答" in row.note + row.answer else len(items))
        return counts

    @property
    def is_open(self) -> bool:
        """Whether a plain number over several rows may be for each of them, or for all together."""
        return bool(self.points and not self.points.is_each and self.entries[1:] and not self.is_subtotal)

    def shares(self, together: bool, by_item: bool) -> list[float]:
        count, points = len(self.entries), self.points
        if points is None:
            return [1.0] * count
        if not points.is_each:
            is_shared = self.is_subtotal or together or "完答" in points.rest
            return [round(points.value / count, 2) if is_shared else points.value] * count
        if count == 1 and points.times:
            return [points.value * points.times]
        per_item = points.times == sum(self.items()) if points.times else by_item or self.is_for_one
        return [points.value * (items if per_item else 1) for items in self.items()]


def _runs(entries: Sequence[Entry], default: str) -> Iterator[_Run]:
    run = None
    for entry in entries:
        in_note = re.search(rf"各{_N}点|{_N}{_UNIT} each", fold(entry.row.note + entry.row.answer))
        is_below = run is not None and not entry.points and entry.row.section == run.entries[0].row.section
        is_full = run is not None and run.points is not None and sum(run.items()) >= (run.points.times or math.inf)
        if run and (entry.is_merged or (is_below and not (is_full and run.entries[1:]) and not in_note)):
            run.entries.append(entry)
            continue
        if run:
            yield run
        text = entry.points or (in_note[0] if in_note else "") or entry.section_points or default
        run = _Run([entry], text, stated_points(text), is_subtotal=text == entry.section_points and not entry.points)
        run.is_general = not (entry.points or in_note)
    if run:
        yield run


def _stated_totals(totals: Totals, loose: Sequence[str]) -> list[float]:
    """List what the table may mean for its total, the likeliest first. Each block may have a total of its own."""
    lines = [fold(line) for line in loose]
    in_title = [float(next(filter(None, found.groups()))) for line in lines if (found := _STATED_TOTAL.search(line))]
    if rows := totals.stated:
        return [max(rows), sum(rows)] if 2 * max(rows) == sum(rows) else [sum(rows), max(rows)]
    parts = totals.subtotals
    return [max(in_title), sum(in_title)] if in_title else [sum(parts), max(parts)] if parts else []


def share_points(
    entries: Sequence[Entry], totals: Totals, loose: Sequence[str], language: str
) -> tuple[float | None, list[Reason]]:
    """Set each row's points, by the reading that gives the table's total. Give that total, and what to know."""
    default = next((found[0] for line in loose if (found := _EACH.search(fold(line))) and "減" not in line), "")
    runs, stated = list(_runs(entries, default)), _stated_totals(totals, loose)
    sums = {
        reading: round(sum(sum(run.shares(*reading)) for run in runs), 1)
        for reading in product((False, True), repeat=2)
    }
    proven = next((reading for total in stated or _USUAL_TOTALS for reading in sums if sums[reading] == total), None)
    # Points that cannot be shared out evenly show that the table gives them for each row.
    is_plain = any(run.points and run.is_open and run.points.value % len(run.entries) for run in runs)
    for run in runs:
        shares = run.shares(*(proven or (False, False)))
        is_doubtful = not proven and run.is_open and not is_plain
        # 各2点 over several questions may be for each item of an answer too.
        by_item = shares if proven else run.shares(False, True)
        for entry, share, other in zip(run.entries, shares, by_item, strict=True):
            _set_points(entry.row, run, share)
            is_uneven = run.points and not run.points.is_each and run.entries[1:] and share % 0.5
            if is_doubtful or share != other or is_uneven or (run.text and run.points is None) or _miscounts(run):
                doubt = tr("Check how many points this has: the table says “{points}”.", points=run.text)
                entry.row.doubts.append(UnreadNote(doubt.in_language(language)))
    total = sums[proven] if proven and stated else next(iter(stated), None)
    remarks = []
    if lacking := [entry.row.name for run in runs if not run.text for entry in run.entries]:
        names = ", ".join(lacking[:10]) + ", …" * bool(lacking[10:])
        remarks.append(Reason("table.no_points", tr("No points are given for {names}, so each has 1.", names=names)))
        if len(lacking) < len(entries) and not proven:
            for entry in (entry for run in runs if not run.text for entry in run.entries):
                entry.row.doubts.append(UnreadNote(tr("The table gives this no points.").in_language(language)))
    return total, remarks


def _miscounts(run: _Run) -> bool:
    """Whether 2点×3 stands over other than three questions or items."""
    times = run.points.times if run.points else None
    return bool(times and run.entries[1:] and times not in (len(run.entries), sum(run.items())))


def _set_points(row: TableRow, run: _Run, share: float) -> None:
    row.points = str(plain_number(share))
    if not (points := run.points):
        return
    each = f"各{plain_number(points.value)}点" if points.is_each and share != points.value else ""
    added = [words for words in (each, points.rest) if words and words not in fold(row.note + row.answer)]
    row.note = "\n".join(filter(None, [row.note, *added]))
