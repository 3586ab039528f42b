"""Worksheets of one shape, a class or a question each, read as one table."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, zip_longest

from konkyo._files.asking import AmbiguityError, Choice
from konkyo._files.formats.xlsx.workbook import Worksheet
from konkyo._files.layout.columns import Layout, Row, cell_at
from konkyo._files.layout.header_row import find_header
from konkyo._files.layout.headers import fold, meaning_of, names_a_person, split_question_number, tidy
from konkyo._files.layout.odd_rows import OddRows
from konkyo._files.limits import SAMPLE_ROWS, shown
from konkyo._files.options import ReadOptions, WorksheetKind

_CLASS_NAME = re.compile(
    r".*(?:組|年|クラス|学級|校|class|group|period|section|set).*|\d{1,2}[- ]?[a-z]|\d-\d+|[a-z]", re.I
)
_MOST_OFFERED = 12


@dataclass(frozen=True)
class Part:
    """One worksheet. Its layout is None where it cannot be guessed from these rows alone."""

    worksheet: Worksheet
    rows: list[Row]
    total_rows: frozenset[int]
    options: ReadOptions
    layout: Layout | None = None

    @cached_property
    def header(self) -> tuple[int, list[str]]:
        return find_header(self.rows[:SAMPLE_ROWS], self.options)

    @cached_property
    def shape(self) -> str:
        return "\t".join(map(fold, self.header[1])).rstrip("\t")

    def body(self) -> list[list[str]]:
        return [cells for number, cells in self.rows if number > self.header[0]]

    def odd_rows(self, layout: Layout) -> OddRows:
        return OddRows(replace(layout, header_row=self.header[0]), self.rows, False, self.total_rows)

    def cells_under(self, layout: Layout, columns: Sequence[int]) -> set[tuple[str, ...]]:
        odd_rows = self.odd_rows(layout)
        rows = (cells for number, cells in self.rows if odd_rows.holds_answers(number, cells))
        found = {tuple(fold(cell_at(cells, index)) for index in columns) for cells in rows}
        return {key for key in found if any(key)}


def _overlap(parts: Sequence[Part], layout: Layout, columns: Sequence[int]) -> bool:
    """Whether two worksheets mostly hold the same things in these columns."""
    held = [part.cells_under(layout, [*columns, *layout.question_names]) for part in parts]
    return any(len(one & other) * 2 > min(len(one), len(other)) for one, other in combinations(held, 2))


def _guessed_kind(parts: Sequence[Part], layout: Layout) -> WorksheetKind | None:
    names = [tidy(part.worksheet.name) for part in parts]
    if _may_be_questions(layout) and all(split_question_number(name)[0] for name in names):
        return "questions"
    kinds = [meaning_of(header).kind for header in layout.headers]
    own_ids = [at for at, kind in enumerate(kinds) if kind == "id" and names_a_person(layout.headers[at])]
    people = layout.names or own_ids or [at for at, kind in enumerate(kinds) if kind == "account"]
    if people and all(part.cells_under(layout, people) for part in parts):
        return None if _overlap(parts, layout, people) else "classes"
    are_copies = _overlap(parts, layout, [*layout.ids, *(question.text for question in layout.questions)])
    return "classes" if all(map(_CLASS_NAME.fullmatch, names)) and not are_copies else None


def _may_be_questions(layout: Layout) -> bool:
    return len(layout.questions) == 1 and not layout.question_names


def _with_shared_headers(parts: Sequence[Part]) -> Sequence[Part]:
    """One class may have a column of notes or marks where the others have nothing. They are lent its header."""
    essentials = [part.layout and (part.layout.ids, [own.text for own in part.layout.questions]) for part in parts]
    if not all(own and own == essentials[0] for own in essentials) or len({part.shape for part in parts}) == 1:
        return parts
    columns = list(zip_longest(*(part.header[1] for part in parts), fillvalue=""))
    for index, headers in enumerate(columns):
        lacking = [part for part, header in zip(parts, headers, strict=True) if any(headers) and not header]
        in_use = any(cell_at(cells, index).strip() for part in lacking for cells in part.body())
        if in_use or len({fold(header) for header in headers if header}) > 1:
            return parts

    def lent(part: Part) -> Part:
        shared = [next(filter(None, headers), "") for headers in columns]
        rows = [
            (number, [cell_at(cells, at) or header for at, header in enumerate(shared)])
            if number == part.header[0]
            else (number, cells)
            for number, cells in part.rows
        ]
        return replace(part, rows=rows)

    return [lent(part) for part in parts]


def read_together(parts: Sequence[Part], options: ReadOptions) -> tuple[list[Part], WorksheetKind]:
    """Of several worksheets with answers, those to read, and what each one is. It asks unless that is plain."""
    parts = _with_shared_headers(parts)
    alike = max(([other for other in parts if other.shape == part.shape] for part in parts[:_MOST_OFFERED]), key=len)
    layout = next((part.layout for part in alike if part.layout), None)
    kind = options.worksheets_are or (_guessed_kind(alike, layout) if layout and len(alike) == len(parts) else None)
    if kind and alike[1:]:
        return alike, kind
    choices = [
        Choice(f"To read only {name}", f"{name} だけを読む", {"worksheet": part.worksheet.name})
        for part in parts[:_MOST_OFFERED]
        for name in [shown(part.worksheet.name)]
    ]
    if alike[1:]:
        each = "each" if len(alike) == len(parts) else f"each of {worksheet_names(alike)}"
        each_ja = "" if len(alike) == len(parts) else f"{worksheet_names(alike)} は"
        if layout is None or _may_be_questions(layout):
            label, label_ja = f"If {each} is a question", f"{each_ja}シートごとに別の設問"
            choices.insert(0, Choice(label, label_ja, {"worksheets_are": "questions"}))
        label, label_ja = f"If {each} has other students", f"{each_ja}シートごとに別の生徒（クラス別）"
        choices.insert(0, Choice(label, label_ja, {"worksheets_are": "classes"}))
    mend, mend_ja = (
        (" They can be read together once their columns are the same.", "列の並びをそろえると、まとめて読めます。")
        if len(alike) < len(parts)
        else ("", "")
    )
    raise AmbiguityError(
        f"the answers could be in the worksheets {worksheet_names(parts)}.{mend}",
        f"解答のシートの候補が複数あります: {worksheet_names(parts)}。{mend_ja}",
        choices,
    )


def worksheet_names(parts: Sequence[Part]) -> str:
    return ", ".join(shown(part.worksheet.name) for part in parts[:_MOST_OFFERED]) + ", …" * bool(parts[_MOST_OFFERED:])


def name_column(parts: Sequence[Part], kind: WorksheetKind, language: str) -> str | None:
    """The header of a column to add for the worksheets' names; None where the rows give their class themselves."""
    if kind == "questions":
        return "設問" if language == "ja" else "question"
    headers = parts[0].header[1]
    classes = [index for index, header in enumerate(headers) if meaning_of(header).kind in ("year", "class")]
    held = [{tuple(cell_at(cells, index).strip() for index in classes) for cells in part.body()} for part in parts]
    held = [{key for key in own if any(key)} for own in held]
    if all(held) and len(set().union(*held)) == sum(map(len, held)):
        return None
    taken = {meaning_of(headers[index]).kind for index in classes}
    # With a 組 on every row, worksheets that repeat its values are school years.
    return ("学年" if language == "ja" else "year") if "class" in taken else "クラス" if language == "ja" else "class"
