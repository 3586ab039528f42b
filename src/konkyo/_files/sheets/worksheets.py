"""Pick the worksheets that hold the answers, and read those of one shape as one table."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, zip_longest
from pathlib import Path

from konkyo._core.errors import InputError
from konkyo._core.messages import Text, join, tr
from konkyo._files.refusals import SAMPLE_ROWS, AmbiguityError, Choice, located, shown
from konkyo._files.sheets.layout.cell_values import is_prose
from konkyo._files.sheets.layout.columns import Layout, Row, TableSample, cell_at
from konkyo._files.sheets.layout.guessing import guess_layout
from konkyo._files.sheets.layout.headers import fold, meaning_of, names_a_person, split_question_number, tidy
from konkyo._files.sheets.layout.rows import OddRows, find_header, header_fit
from konkyo._files.sheets.layout.rows import filled as filled_cells
from konkyo._files.sheets.options import ReadOptions, WorksheetKind
from konkyo._files.xlsx.workbook import Workbook, Worksheet, refusing_damage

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
    personal_ids = [at for at, kind in enumerate(kinds) if kind == "id" and names_a_person(layout.headers[at])]
    people = layout.names or personal_ids or [at for at, kind in enumerate(kinds) if kind == "account"]
    if people and all(part.cells_under(layout, people) for part in parts):
        return None if _overlap(parts, layout, people) else "classes"
    are_copies = _overlap(parts, layout, [*layout.ids, *(question.text for question in layout.questions)])
    return "classes" if all(map(_CLASS_NAME.fullmatch, names)) and not are_copies else None


def _may_be_questions(layout: Layout) -> bool:
    return len(layout.questions) == 1 and not layout.question_names


def _with_shared_headers(parts: Sequence[Part]) -> Sequence[Part]:
    """One class may have a column of notes or marks where the others have nothing. They are lent its header."""
    essentials = [
        part.layout and (part.layout.ids, [question.text for question in part.layout.questions]) for part in parts
    ]
    if not all(found and found == essentials[0] for found in essentials) or len({part.shape for part in parts}) == 1:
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


def _read_together(parts: Sequence[Part], options: ReadOptions) -> tuple[list[Part], WorksheetKind]:
    """Of several worksheets with answers, those to read, and what each one is. It asks unless that is plain."""
    parts = _with_shared_headers(parts)
    alike = max(([other for other in parts if other.shape == part.shape] for part in parts[:_MOST_OFFERED]), key=len)
    layout = next((part.layout for part in alike if part.layout), None)
    kind = options.worksheets_are or (_guessed_kind(alike, layout) if layout and len(alike) == len(parts) else None)
    if kind and alike[1:]:
        return alike, kind
    choices = [
        Choice(tr("To read only {name} §worksheet", name=name), {"worksheet": part.worksheet.name})
        for part in parts[:_MOST_OFFERED]
        for name in [shown(part.worksheet.name)]
    ]
    are_all_alike = len(alike) == len(parts)
    if alike[1:]:
        each = tr("each §worksheet") if are_all_alike else tr("each of {names}", names=_worksheet_names(alike))
        if layout is None or _may_be_questions(layout):
            choices.insert(0, Choice(tr("If {each} is a question", each=each), {"worksheets_are": "questions"}))
        choices.insert(0, Choice(tr("If {each} has other students", each=each), {"worksheets_are": "classes"}))
    question = tr("the answers could be in the worksheets {names}.", names=_worksheet_names(parts))
    mend = "" if are_all_alike else tr("They can be read together once their columns are the same.")
    raise AmbiguityError(join([question, mend]), choices)


def _worksheet_names(parts: Sequence[Part]) -> str:
    return ", ".join(shown(part.worksheet.name) for part in parts[:_MOST_OFFERED]) + ", …" * bool(parts[_MOST_OFFERED:])


def name_column(parts: Sequence[Part], kind: WorksheetKind, language: str) -> str | None:
    """The header of a column to add for the worksheets' names; None where the rows give their class themselves."""
    if kind == "questions":
        return "設問" if language == "ja" else "question"
    headers = parts[0].header[1]
    classes = [index for index, header in enumerate(headers) if meaning_of(header).kind in ("year", "class")]
    held = [{tuple(cell_at(cells, index).strip() for index in classes) for cells in part.body()} for part in parts]
    held = [{key for key in keys if any(key)} for keys in held]
    if all(held) and len(set().union(*held)) == sum(map(len, held)):
        return None
    taken = {meaning_of(headers[index]).kind for index in classes}
    # With a 組 on every row, worksheets that repeat its values are school years.
    return ("学年" if language == "ja" else "year") if "class" in taken else "クラス" if language == "ja" else "class"


def open_workbook(path: Path, options: ReadOptions) -> tuple[list[Part], WorksheetKind, Text]:
    """Pick the worksheets to read, and give what each of several is and their description."""
    data = path.read_bytes()
    try:
        with refusing_damage():
            book = Workbook(data)
            offered = [
                Part(sheet, book.rows(sheet), book.total_rows(sheet), options)
                for sheet in _offered(book.worksheets, options.worksheet)
            ]
        parts = _with_answers(offered)
        parts, kind = _read_together(parts, options) if parts[1:] else (parts, "classes")
    except InputError as error:
        raise located(error, path.name) from None
    # Columns with no header are carried too, so the leading rows, among which the header is, take the full width.
    width = max((len(cells) for part in parts for _, cells in part.rows), default=0)
    for part in parts:
        for _, cells in part.rows[:100]:
            cells.extend([""] * (width - len(cells)))
    names, count = _worksheet_names(parts), len(book.worksheets)
    of_all = tr(" of {count} §worksheets", count=count) if count > len(parts) else ""
    if not parts[1:]:
        return parts, kind, tr("worksheet {names}{of_all}", names=names, of_all=of_all)
    each = tr("a class each") if kind == "classes" else tr("a question each")
    return parts, kind, tr("worksheets {names}{of_all}, {each}", names=names, of_all=of_all, each=each)


def _offered(worksheets: Sequence[Worksheet], wanted: str | None) -> Sequence[Worksheet]:
    if wanted is None:
        return [sheet for sheet in worksheets if not sheet.is_hidden] or worksheets
    wanted = str(wanted)
    found = (
        [sheet for sheet in worksheets if sheet.name == wanted]
        or [sheet for sheet in worksheets if fold(sheet.name) == fold(wanted)]
        or [sheet for number, sheet in enumerate(worksheets, 1) if str(number) == wanted]
    )
    if not found:
        names = ", ".join(shown(sheet.name) for sheet in worksheets)
        raise AmbiguityError(
            tr("there is no worksheet {wanted}. Choose one of {names}.", wanted=shown(wanted), names=names),
            fields=["worksheet"],
        )
    return found[:1]


def _with_layout(part: Part) -> Part:
    try:
        return replace(part, layout=guess_layout(part.rows[:SAMPLE_ROWS], part.options))
    except InputError:
        return part


def _likelihood(part: Part) -> int:
    """2 where a header names a column of answers, 1 where one can only be inferred, and 0 otherwise."""
    layout, rows, options = part.layout, part.rows, part.options
    if layout is None:
        # A table that needs a flag still counts, or its answers would be passed over in silence.
        headers = max((cells for _, cells in rows[:40]), key=lambda cells: header_fit(cells, options), default=[])
        columns = TableSample.of(headers, [cells for _, cells in rows[:SAMPLE_ROWS]]).values
        return 2 * any(
            meaning.kind == "text" and (not meaning.subject or is_prose(values))
            for meaning, values in zip(map(meaning_of, headers), columns, strict=True)
        )
    texts = [question.text for question in layout.questions]
    if not any(cell_at(cells, index) for number, cells in rows if number > layout.header_row for index in texts):
        return 0
    is_named = layout.export or options.text_columns or meaning_of(layout.headers[texts[0]]).kind == "text"
    return 2 if is_named else 1


def _with_answers(parts: Sequence[Part]) -> list[Part]:
    filled = [part for part in parts if any(map(filled_cells, (cells for _, cells in part.rows)))] or list(parts[:1])
    if len(filled) == 1:
        return filled
    filled = [_with_layout(part) for part in filled]
    # A worksheet called 模範解答 or "Answer key" has answers too, but not the students'.
    likelihoods = [(_likelihood(part), meaning_of(part.worksheet.name).kind != "other") for part in filled]
    best = max(likelihoods)
    return [part for part, likelihood in zip(filled, likelihoods, strict=True) if likelihood == best]
