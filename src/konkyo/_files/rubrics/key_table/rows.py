"""Gather a table's blocks into one row for each question, with its whole name."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from konkyo._core.messages import Text, join, tr
from konkyo._core.question_names import leading_path, name_path
from konkyo._core.rubric import ASPECT_NAMES, UnreadNote
from konkyo._files.rubrics.key_table.columns import Block, as_label, aspect_in, is_label
from konkyo._files.rubrics.key_table.grids import DateCell, Grid
from konkyo._files.rubrics.key_table.notes import MARKING_WORDS, NOTE_LEAD
from konkyo._files.rubrics.key_table.points import Entry, Totals, stated_points
from konkyo._files.rubrics.key_table.table import TableRow
from konkyo._files.sheets.layout.columns import ErrorValue, column_letter
from konkyo._text.wording import fold, in_one_width

_TOTAL = re.compile(
    r"(?:配点)?(?:総?合計点?|総計|総得点|満点|(?:grand|overall)?total(?:marks?|points?|score)?)[:=(]?[\d.]*\D{0,6}"
)
_SUBTOTAL = re.compile(r"(?:.{0,12}[小合]|.{0,8}[\d)】の問能現度知思主])?計[:=(]?[\d.]*[点)]*|.{0,16}total.{0,16}")
_HEADING = re.compile(r"大問|第.{1,3}問|[【\[■□◆]|(?:section|part)\b")
_SUB_LABEL = re.compile(r"[(（]\w{1,4}[)）]|[①-⒇]")
_STATED_POINTS = re.compile(r"\s*[(（【\[][^()（）]*\d\s*(?:点|points?|pts?|marks?)[^()（）]*[)）】\]]")
_TICK = re.compile(r"[○〇◯●◎✓✔レ*1xy]|yes|true")
_NOTHING = re.compile(r"[-−–—―ー/・]+|なし|特になし|n/?a|none")
_DITTO = re.compile(r"〃|同上|同左|ditto|as above")
_LEADS = {"accept": "別解: ", "further answer": "別解: ", "reject": "誤答例: "}


@dataclass
class Heading:
    """A row that opens a 大問, and what it says of the questions under it."""

    label: str = ""
    prompt: str = ""
    note: str = ""
    points: str = ""
    aspect: str = ""


@dataclass
class _Line:
    """One row of one block."""

    grid: Grid
    block: Block
    row: int

    def cell(self, column: int, *, merged: bool = False) -> str:
        own = self.grid.cells.get((self.row, column), "")
        if _DITTO.fullmatch(fold(own)):
            above = (self.grid.cells.get((row, column), "") for row in reversed(self.block.rows) if row < self.row)
            return next((text for text in above if text and not _DITTO.fullmatch(fold(text))), own)
        return own or (self.grid.merged_from_above(self.row, column) if merged else "")

    def texts(self, *roles: str, merged: bool = False) -> list[str]:
        return [text for column in self.block.columns(*roles) if (text := self.cell(column, merged=merged))]

    def first(self, role: str, *, merged: bool = False) -> str:
        return next(iter(self.texts(role, merged=merged)), "")

    @property
    def everything(self) -> list[str]:
        return [text for column in self.block.roles if (text := self.cell(column))]

    @property
    def place(self) -> Text:
        if self.grid.is_turned:
            place = tr("column {letter} §table", letter=column_letter(self.row))
        else:
            place = tr("row {row} §table", row=self.row)
        return join([self.grid.name, place], ", ", " ")

    @property
    def points_column(self) -> int | None:
        """The fullest column of points. Another holds each 大問's."""
        columns = self.block.columns("points")
        return max(columns, key=lambda at: sum((row, at) in self.grid.cells for row in self.block.rows), default=None)

    @property
    def points(self) -> str:
        """From its column, or from under a 観点 where the table has a column for each."""
        if self.points_column is not None and (text := self.cell(self.points_column)):
            return text
        given = [text for text in self.texts(*ASPECT_NAMES) if re.search(r"\d", text)]
        return "+".join(given) if self.points_column is None or len(self.block.columns("points")) == 1 else ""

    @property
    def aspect(self) -> str:
        ticked = [aspect for aspect in ASPECT_NAMES if self.texts(aspect, merged=True)]
        return self.first("aspect", merged=True) or "・".join(ticked)

    def notes(self, *, merged: bool = True) -> Iterator[str]:
        for column in self.block.columns("note", "labelled note", *_LEADS):
            text, role = self.cell(column, merged=merged), self.block.roles[column]
            if not text or _NOTHING.fullmatch(fold(text)):
                continue
            if role == "labelled note":
                header = self.block.headers[column]
                yield header if _TICK.fullmatch(fold(text)) and not re.search("数|差", header) else f"{header}: {text}"
            elif role in _LEADS:
                yield from (part if MARKING_WORDS.search(part) else _LEADS[role] + part for part in text.splitlines())
            else:
                yield text


def _joined(parts: Sequence[str]) -> str:
    """Write a name from its 大問 down, as in 1(2)①."""
    name = ""
    for part in filter(None, parts):
        before, path = name_path(name), name_path(part)
        if not name or (before and path[1:] and path[: len(before)] == before):
            name = part
        elif re.fullmatch(r"[0-9A-Za-zア-ン]{1,3}\.?", in_one_width(part)):
            name += f"({in_one_width(part).rstrip('.')})"
        else:
            name += part if _SUB_LABEL.match(part) else f" {part}"
    return name


def label_and_rest(text: str) -> tuple[str, str]:
    """Part 大問1 from the title or the points that follow it."""
    text = as_label(text)
    bare = _STATED_POINTS.sub("", text).strip()
    if not (path := leading_path(bare)) or name_path(bare):
        return bare, "".join(_STATED_POINTS.findall(text)).strip()
    end = max((end for end in range(1, min(len(bare), 60)) if name_path(bare[:end]) == path), default=len(bare))
    return bare[:end].strip(" .:、．：(（"), text[end:].strip()


@dataclass
class RowReader:
    """Goes through the lines in the order of the test. A name's higher levels carry on to the lines below."""

    language: str
    entries: list[Entry] = field(default_factory=list)
    totals: Totals = field(default_factory=Totals)
    loose: list[str] = field(default_factory=list)
    heading: Heading = field(default_factory=Heading)
    levels: list[str] = field(default_factory=list)

    def read(self, grid: Grid, blocks: Sequence[Block]) -> None:
        lines = [line for block in blocks for row in block.rows if (line := _Line(grid, block, row)).everything]
        if any(block.continues_rows for block in blocks):
            lines = sorted((line for line in lines if line.texts("name", "answer")), key=lambda line: line.row)
        by_block = {id(block): _name_columns(grid, block) for block in blocks}
        for line, after in zip(lines, [*lines[1:], None], strict=False):
            block, columns = line.block, by_block[id(line.block)]
            names, following = (
                [line.cell(column) for column in columns],
                after if after and after.block is block else None,
            )
            if self._is_total(line, names):
                continue
            filled = line.everything
            if NOTE_LEAD.match(filled[0]) and not line.points and not is_label(filled[0]):
                self.loose.append(" ".join(filled))
            elif self._is_heading(line, names, [following.cell(column) for column in columns] if following else None):
                self._open_section(line, names)
            elif not any(names) and self.entries and self.entries[-1].block is block:
                self._continue(line)
            elif filled[1:] or is_label(filled[0]):
                self._add(line, names, columns)
            else:
                self.loose.append(filled[0])

    def _is_total(self, line: _Line, names: Sequence[str]) -> bool:
        if any(map(is_label, names[-1:])) and line.first("answer"):
            return False
        if not line.first("answer") and aspect_in(line.everything[0], by_symbol=False) and any(names):
            return True  # The subtotal of a 観点.
        words = ["".join(fold(text).split()) for text in line.everything[:3]]
        is_total = any(map(_TOTAL.fullmatch, words[:1]))
        if not is_total and not any(map(_SUBTOTAL.fullmatch, words)):
            return False
        stated = [stated_points(text) for text in (line.points, *reversed(line.everything))]
        if (points := next((found.value for found in stated if found), None)) is not None:
            (self.totals.stated if is_total else self.totals.subtotals).append(points)
        return True

    def _is_heading(self, line: _Line, names: Sequence[str], following: Sequence[str] | None) -> bool:
        first = line.everything[0]
        if (line.first("answer") and line.everything[1:]) or not following or not any(following):
            return False
        if len(names) > 1 and names[0] and not any(names[1:]):
            return not following[0] or following[0] == names[0]
        path, below = leading_path(as_label(first)), as_label(next(filter(None, following)))
        if not path or (not any(names) and not _HEADING.match(fold(first))) or any(names[1:]):
            return False
        is_above = name_path(below)[: len(path)] == path and name_path(below) != path
        opens_others = bool(_HEADING.match(fold(first))) and not _HEADING.match(fold(below))
        is_titled = bool(label_and_rest(first)[1]) and not line.everything[1:] and is_label(below)
        return (
            is_above
            or opens_others
            or is_titled
            or (bool(_SUB_LABEL.match(below)) and not _SUB_LABEL.match(as_label(first)))
        )

    def _open_section(self, line: _Line, names: Sequence[str]) -> None:
        label, rest = label_and_rest(line.everything[0])
        prompt = " ".join(filter(None, [rest, *line.texts("prompt")[not any(names) :]]))
        points = line.points or "".join(_STATED_POINTS.findall(prompt))
        self.heading = Heading(label, prompt, "\n".join(line.notes(merged=False)), points, line.aspect)
        self.levels = []

    def _continue(self, line: _Line) -> None:
        """Add a line with no name to the question above it: more of its guide, or another part of its answer."""
        entry = self.entries[-1]
        row, notes, points = entry.row, list(line.notes(merged=False)), line.points
        if (answer := line.first("answer")) and re.match(r"[(（【※]?(?:別解|または|or\b)", answer):
            notes.append(answer)
        elif answer:
            row.answer = "\n".join(filter(None, [row.answer, answer]))
        if points and entry.points:
            if not answer and notes and "+" not in entry.points:
                row.note += f" ({entry.points})"
            notes[-1:] = [f"{note} ({points})" for note in notes[-1:]]
        entry.points = "+".join(filter(None, [entry.points, points]))
        row.note = "\n".join(filter(None, [row.note, *notes]))
        row.prompt = "\n".join(filter(None, [row.prompt, *line.texts("prompt")]))

    def _parts(self, line: _Line, names: Sequence[str], columns: Sequence[int]) -> list[str]:
        """Give the levels of the line's name, and keep them for the lines below."""
        labels = [label_and_rest(name)[0] if name else "" for name in names]
        for at, column in enumerate(columns):
            if re.search("配点|marks|points", fold(line.block.headers[column])):
                labels[at] = re.sub(r"(?<=\S)\s*[(（]\d+[)）]$", "", labels[at])
        first = next((at for at, label in enumerate(labels) if label), 0)
        above = self.levels if len(self.levels) == len(labels) else [""] * len(labels)
        if len(labels) > 1 and first == 0 and labels[0] != above[0] and labels[0] != self.heading.label:
            rest = label_and_rest(names[0])[1]
            self.heading = Heading(prompt=rest, points="".join(_STATED_POINTS.findall(rest)))
        if len(labels) == 1 and _SUB_LABEL.fullmatch(labels[0]):
            # (2) after 1(1) is 1(2), and ② after (1)① is (1)②.
            kind = (
                "[①-⒇]"
                if len(labels[0]) == 1
                else r"[(（]\d+[)）]"
                if labels[0][1].isdigit()
                else r"[(（][^\W\d]+[)）]"
            )
            if re.fullmatch(r"[(（][ivx]+[)）]", labels[0]) and re.search(r"[(（][ivx]+[)）]$", above[0]):
                kind = r"[(（][ivx]+[)）]"
            elif kind != "[①-⒇]":
                kind += r"(?:[(（][ivx]+[)）])?"
            if stem := re.fullmatch(rf"(.+?)\s*{kind}[①-⑳]?", above[0]):
                labels = [stem[1] + labels[0]]
        elif len(labels) == 1 and above[0].endswith(".9") and labels[0] == above[0][:-1] + "1":
            labels = [labels[0] + "0"]  # A spreadsheet shows 1.10 as 1.1.
        elif len(labels) == 1 and self.entries and self._leaves_section(labels[0]):
            self.heading = Heading()
        self.levels = [*above[:first], *labels[first:]]
        heading = self.heading.label
        return [heading, *self.levels] if heading and heading != self.levels[0] else self.levels

    def _leaves_section(self, label: str) -> bool:
        """Whether a name is of the heading's own level or in another 大問, as 問3 is after 問2 with its (1) and (2)."""
        heading, path = self.heading.label, name_path(label)
        is_sibling = re.sub(r"\d+", "", label) == re.sub(r"\d+", "", heading)
        return bool(heading) and (is_sibling or (bool(path[1:]) and path[:1] != name_path(heading)[:1]))

    def _add(self, line: _Line, names: Sequence[str], columns: Sequence[int]) -> None:
        parts = [part for part in self._parts(line, names, columns) if part]
        in_name = label_and_rest(names[-1])[1] if names[-1] else ""
        row = TableRow(
            name=_joined(parts),
            prompt=" ".join(filter(None, [self.heading.prompt, line.first("prompt", merged=True) or in_name])),
            aspect=line.aspect or self.heading.aspect,
            kind=line.first("kind", merged=True),
            choices=line.first("choices", merged=True),
            note="\n".join(filter(None, [self.heading.note, *line.notes()])),
        )
        if parts[1:] or (parts and line.block.roles[columns[0]] == "section" and columns[1:]):
            row.section = str(path[0]).upper() if len(path := name_path(parts[0])) == 1 else parts[0]
        _set_answer(row, line, self.language)
        column = line.points_column
        is_merged = column is not None and bool(line.grid.merged_from_above(line.row, column))
        points = line.points or "".join(_STATED_POINTS.findall(in_name))
        last = parts[-1] if parts else ""
        self.entries.append(Entry(row, line.block, line.place, last, points, is_merged, self.heading.points))


def _set_answer(row: TableRow, line: _Line, language: str) -> None:
    answer = cell = line.first("answer", merged=True)
    if more := line.texts("more of the answer"):
        answer = "、".join([answer, *more])
    elif isinstance(answer, DateCell) and not re.search(r"\d{4}", answer):
        fraction = f"{answer.month}/{answer.day}"
        if re.search("計算|求め|確率|分数|数値|約分|calculat|fraction|probabilit|number", fold(row.prompt + row.kind)):
            answer = fraction
        elif answer != fraction and not re.search("日|いつ|date|when", fold(row.prompt)):
            row.note = "\n".join(filter(None, [row.note, f"別解: 「{fraction}」"]))
        # Which of its numbers became the month depends on the computer's country.
        if re.search("[A-Za-z]", cell) and fraction in answer + row.note:
            doubt = tr("The cell holds the date {date}. Was it typed as {fraction}?", date=cell, fraction=fraction)
            row.doubts.append(UnreadNote(doubt.in_language(language)))
    if isinstance(answer, ErrorValue) or re.fullmatch(r"#[A-Z/0]+[?!]", answer):
        row.doubts.append(UnreadNote(answer))
    unit = line.first("unit", merged=True)
    row.answer = f"{answer} {unit}" if unit and answer and not _NOTHING.fullmatch(fold(unit)) else str(answer)


def _name_columns(grid: Grid, block: Block) -> list[int]:
    """Give the columns that make a name, without one that only numbers the rows beside a 大問 and a 小問."""
    columns = block.columns("section") + block.columns("name") or block.columns("prompt")[:1]
    answers = block.columns("answer", "points")[0]
    rows = [
        row for row in block.rows if (row, answers) in grid.cells and any((row, at) in grid.cells for at in columns)
    ]
    for column in block.columns("name") if len(block.columns("name")) > 1 else ():
        numbers = [int(text) for row in rows if (text := grid.rows[row].get(column, "")).isdecimal()]
        is_serial = len(numbers) > max(2, len(rows) - 2) and numbers == list(
            range(numbers[0], numbers[0] + len(numbers))
        )
        others = [at for at in columns if at != column]
        if is_serial and all(any((row, at) in grid.cells for at in others) for row in rows[: len(numbers)]):
            return others
    return columns
