"""Picking the worksheets that hold the answers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from konkyo._core.errors import InputError
from konkyo._files.asking import AmbiguityError
from konkyo._files.formats.xlsx.workbook import Workbook, Worksheet, refusing_damage
from konkyo._files.layout.cell_values import is_prose
from konkyo._files.layout.columns import TableSample, cell_at
from konkyo._files.layout.guessing import guess_layout
from konkyo._files.layout.header_row import filled as filled_cells
from konkyo._files.layout.header_row import header_fit
from konkyo._files.layout.headers import fold, meaning_of
from konkyo._files.layout.worksheets import Part, read_together, worksheet_names
from konkyo._files.limits import SAMPLE_ROWS, located, shown
from konkyo._files.options import ReadOptions, WorksheetKind


def open_workbook(path: Path, options: ReadOptions) -> tuple[list[Part], WorksheetKind, tuple[str, str]]:
    """The worksheets to read, what each of several is, and how to describe them in English and Japanese."""
    data = path.read_bytes()
    try:
        with refusing_damage():
            book = Workbook(data)
            offered = [
                Part(sheet, book.rows(sheet), book.total_rows(sheet), options)
                for sheet in _offered(book.worksheets, options.worksheet)
            ]
        parts = _with_answers(offered)
        parts, kind = read_together(parts, options) if parts[1:] else (parts, "classes")
    except InputError as error:
        raise located(error, path.name) from None
    # Columns with no header are carried too, so the leading rows, among which the header is, take the full width.
    width = max((len(cells) for part in parts for _, cells in part.rows), default=0)
    for part in parts:
        for _, cells in part.rows[:100]:
            cells.extend([""] * (width - len(cells)))
    names, count = worksheet_names(parts), len(book.worksheets)
    of_all, of_all_ja = (f" of {count}", f"{count} 枚中の") if count > len(parts) else ("", "")
    if not parts[1:]:
        return parts, kind, (f"worksheet {names}{of_all}", f"{of_all_ja}シート {names}")
    each, each_ja = ("a class each", "クラス別") if kind == "classes" else ("a question each", "設問別")
    return parts, kind, (f"worksheets {names}{of_all}, {each}", f"{of_all_ja}シート {names}、{each_ja}")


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
            f"there is no worksheet {shown(wanted)}. Choose one of {names}.",
            f"シート {shown(wanted)} はありません。{names} のいずれかを指定してください。",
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
