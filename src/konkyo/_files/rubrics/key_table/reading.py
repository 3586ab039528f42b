"""Read a file as one table of right answers, whichever way round its worksheets run."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from konkyo._core.errors import InputError
from konkyo._core.messages import join, tr
from konkyo._core.question_names import leading_path, name_path
from konkyo._core.records import Reason
from konkyo._files.refusals import shown
from konkyo._files.rubrics.key_table.columns import (
    Block,
    as_label,
    aspect_in,
    find_blocks,
    guess_blocks,
    has_students,
    is_label,
)
from konkyo._files.rubrics.key_table.grids import Grid, read_grids
from konkyo._files.rubrics.key_table.notes import MARKING_WORDS, NOTE_LEAD
from konkyo._files.rubrics.key_table.points import Entry, share_points
from konkyo._files.rubrics.key_table.rows import Heading, RowReader, label_and_rest
from konkyo._files.rubrics.key_table.table import MOST_QUESTIONS, KeyTable
from konkyo._text.wording import fold

_RIGHT = re.compile("模範|正[答解]|例|model|right|correct|expected|key|scheme|solution")


def read_key_table(path: Path) -> KeyTable:
    """Read the table in a workbook or a text file. Worksheets of students or their answers are passed over."""
    grids = [grid for grid in read_grids(path) if grid and not has_students(grid)]
    if table := _table_of(grids, path.name) or _table_of(grids, path.name, guessing=True):
        return table
    raise InputError(
        tr(
            "{file}: no table of right answers was found. Give it headers such as Question, Answer and Points, with "
            "a row or a column for each question.",
            file=path.name,
        )
    )


def holds_only_right_answers(path: Path) -> bool:
    """Whether a worksheet has the headers of right answers, and none has students."""
    try:
        grids = read_grids(path)
    except InputError:
        return False
    readable = [grid for grid in grids if grid and not has_students(grid)]
    return len(readable) == len(grids) and any(map(_heads_right_answers, readable))


def _apart_from_titles(grid: Grid) -> tuple[Grid, list[str]]:
    """Take out the lone lines above and below the table, and any that is marked as a note."""
    wide = [row for row, cells in grid.rows.items() if len(cells) > 1] or [0]
    left = min(column for _, column in grid.cells)
    lone = {
        row: text
        for row, cells in grid.rows.items()
        for column, text in cells.items()
        if len(cells) == 1 and not leading_path(as_label(text)) and len(text) > 3
        if row < wide[0] or (column == left and (row > wide[-1] or NOTE_LEAD.match(text)))
    }
    return grid.without(lone), list(lone.values())


def _best_reading(grid: Grid, *, guessing: bool) -> tuple[Grid, list[Block]]:
    """Give the blocks of whichever way round finds more questions."""

    def questions(found: tuple[Grid, list[Block]]) -> int:
        turned, blocks = found
        return sum(
            (row, at) in turned.cells for b in blocks for row in b.rows for at in b.columns("answer", "points")[:1]
        )

    if guessing:
        return (grid, blocks) if (blocks := guess_blocks(grid)) else (grid.turned(), guess_blocks(grid.turned()))
    return max(((each, find_blocks(each)) for each in (grid, grid.turned())), key=questions)


def _fills_in(entry: Entry, other: Entry) -> bool:
    """Whether only one of two entries has an answer, and their names are one name written in two ways."""
    if bool(entry.row.answer) == bool(other.row.answer):
        return False
    return bool(path := name_path(entry.row.name)) and path == name_path(other.row.name)


def _without_repeats(entries: Sequence[Entry], file: str) -> list[Entry]:
    """Keep one entry for each name. A worksheet of points alone, or a copy, fills in what the first lacks."""
    lasts = Counter(entry.last_label for entry in entries)
    kept: dict[object, Entry] = {}
    for entry in entries:
        row = entry.row
        # A 大問 with a title and no number is no part of the name, where the questions are numbered straight through.
        if row.section and not name_path(row.name) and is_label(entry.last_label) and max(lasts.values()) == 1:
            row.name = entry.last_label
        alike = [other for other in kept.values() if other.block is not entry.block and _fills_in(entry, other)]
        if (first := alike[0] if alike else kept.setdefault(fold(row.name), entry)) is entry:
            continue
        if first.block is entry.block or (first.row.answer and row.answer not in ("", first.row.answer)):
            raise InputError(
                tr(
                    "{file}: the question {name} stands twice, in {first} and in {second}. Give each question a name "
                    "of its own, such as 1(2), and each test a file of its own.",
                    file=file,
                    name=shown(row.name),
                    first=first.place,
                    second=entry.place,
                )
            )
        if not first.points and not first.is_merged:
            first.points, first.is_merged = entry.points, entry.is_merged
        for name in ("answer", "aspect", "prompt", "kind", "choices"):
            setattr(first.row, name, getattr(first.row, name) or getattr(row, name))
        first.row.note = "\n".join(filter(None, dict.fromkeys([first.row.note, row.note])))
    return list(kept.values())


def _carry_aspects(entries: Sequence[Entry]) -> None:
    """Where only the first row of each 大問 has a 観点, as a merge leaves it in a CSV file, give it to the rest."""
    for above, entry in pairwise(entries):
        if not entry.row.aspect and entry.row.section and entry.row.section == above.row.section:
            entry.row.aspect = above.row.aspect
    for entry in entries:
        entry.row.aspect = aspect_in(entry.row.aspect) or entry.row.aspect


def _table_of(grids: Sequence[Grid], file: str, *, guessing: bool = False) -> KeyTable | None:
    """Read the worksheets that hold right answers as one table. With `guessing`, they have no headers."""
    is_japanese = any(re.search("[ぁ-ヿ一-鿿]", text) for grid in grids for text in grid.cells.values())
    reader, unknown = RowReader("ja" if is_japanese else "en"), dict[str, None]()
    for whole in grids:
        body, titles = _apart_from_titles(whole)
        grid, blocks = _best_reading(body, guessing=guessing)
        if not blocks:
            continue
        above = (" ".join(cells.values()) for row, cells in grid.rows.items() if row < blocks[0].header_row)
        reader.loose += [*titles, *above]
        reader.levels = []
        label = label_and_rest(whole.name)[0]
        is_section = bool(grids[1:]) and len(name_path(label)) == 1 and not blocks[0].columns("section")
        reader.heading = Heading(label if is_section else "")
        reader.read(grid, blocks)
        for block in blocks:
            unknown |= dict.fromkeys(block.headers[column] for column in block.columns("unknown"))
    entries = _without_repeats([entry for entry in reader.entries if entry.row.name], file)
    if not any(entry.row.answer for entry in entries):
        return None
    if len(entries) > MOST_QUESTIONS:
        raise InputError(tr("{file}: the table has more than {most} questions.", file=file, most=MOST_QUESTIONS))
    _carry_aspects(entries)
    notes = [line for line in reader.loose if NOTE_LEAD.match(line) or MARKING_WORDS.search(line)]
    table = KeyTable([entry.row for entry in entries], language=reader.language, notes=list(dict.fromkeys(notes)))
    table.total, table.remarks = share_points(entries, reader.totals, reader.loose, reader.language)
    if unknown:
        headers = join(map(shown, unknown), ", ", "、")
        table.remarks.append(Reason("table.columns", tr("These columns were not used: {headers}.", headers=headers)))
    return table


def _heads_right_answers(whole: Grid) -> bool:
    """Whether a worksheet's headers are those of right answers. 番号, 解答 and 得点 alone may be a class's answers."""
    grid, blocks = _best_reading(_apart_from_titles(whole)[0], guessing=False)
    for block in (block for block in blocks if block.columns("answer")):
        answers, points, names = (
            [fold(block.headers[column]) for column in block.columns(*roles)]
            for roles in (("answer", "further answer"), ("points",), ("section", "name", "prompt"))
        )
        columns = block.columns("section", "name", "prompt")
        distinct = {tuple(grid.rows[row].get(column) for column in columns) for row in block.rows}
        is_right = [bool(_RIGHT.search(header)) for header in answers]
        is_allotted = any(re.search("配点|marks?|points|pts", header) for header in points)
        is_numbered = (is_allotted or (re.search("問|question|item|^q", names[0]) and not points)) and not answers[1:]
        if (all(is_right) or (is_numbered and "id" not in names)) and len(distinct) > max(1, len(block.rows) / 3):
            return True
    return False
