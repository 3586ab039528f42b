"""Picking the worksheet that holds the answers."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from konkyo._core.errors import InputError
from konkyo._files.formats.xlsx.workbook import Workbook, Worksheet, refusing_damage
from konkyo._files.layout.columns import Row, cell_at
from konkyo._files.layout.guessing import guess_layout
from konkyo._files.layout.header_row import header_fit
from konkyo._files.layout.headers import fold, meaning_of
from konkyo._files.limits import SAMPLE_ROWS, located, shown
from konkyo._files.options import ReadOptions


def open_workbook(path: Path, options: ReadOptions) -> tuple[Worksheet, tuple[str, str], list[Row]]:
    """The worksheet, how to describe it in English and Japanese, and its rows, all of one width."""
    data = path.read_bytes()
    try:
        with refusing_damage():
            book = Workbook(data)
            offered = {sheet.name: (sheet, book.rows(sheet)) for sheet in _offered(book.worksheets, options.worksheet)}
        worksheet, rows = offered[_with_answers({name: rows for name, (_, rows) in offered.items()}, options)]
    except InputError as error:
        raise located(error, path.name) from None
    # Columns with no header are carried too, so the leading rows, among which the header is, take the full width.
    width = max((len(cells) for _, cells in rows), default=0)
    for _, cells in rows[:100]:
        cells.extend([""] * (width - len(cells)))
    name, count = shown(worksheet.name), len(book.worksheets)
    form = (f"worksheet {name}{f' of {count}' * (count > 1)}", f"{f'{count} 枚中の' * (count > 1)}シート {name}")
    return worksheet, form, rows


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
        raise InputError(
            f"there is no worksheet {shown(wanted)}. Give --worksheet one of {names}.",
            f"シート {shown(wanted)} はありません。--worksheet に {names} のいずれかを指定してください。",
        )
    return found[:1]


def _likelihood(rows: Sequence[Row], options: ReadOptions) -> int:
    """2 where a header names a column of answers, 1 where one can only be inferred, and 0 otherwise."""
    try:
        layout = guess_layout(rows[:SAMPLE_ROWS], options)
    except InputError:
        # A table that needs a flag still counts, or its answers would be passed over in silence.
        headers = max((cells for _, cells in rows[:40]), key=lambda cells: header_fit(cells, options), default=[])
        return (
            2 if sum(meaning_of(header).kind == "text" and not meaning_of(header).subject for header in headers) else 0
        )
    texts = [question.text for question in layout.questions]
    if not any(cell_at(cells, index) for number, cells in rows if number > layout.header_row for index in texts):
        return 0
    is_named = layout.export or options.text_columns or meaning_of(layout.headers[texts[0]]).kind == "text"
    return 2 if is_named else 1


def _with_answers(worksheets: dict[str, list[Row]], options: ReadOptions) -> str:
    filled = [name for name, rows in worksheets.items() if rows] or list(worksheets)[:1]
    if len(filled) == 1:
        return filled[0]
    # A worksheet called 模範解答 or "Answer key" has answers too, but not the students'.
    likelihoods = {name: (_likelihood(worksheets[name], options), meaning_of(name).kind != "other") for name in filled}
    best = [name for name in filled if likelihoods[name] == max(likelihoods.values())]
    if len(best) > 1:
        names = ", ".join(map(shown, best))
        raise InputError(
            f"the answers could be in the worksheets {names}. Name one with --worksheet.",
            f"解答のシートの候補が複数あります: {names}。--worksheet で指定してください。",
        )
    return best[0]
