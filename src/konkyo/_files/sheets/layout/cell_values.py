"""Read what cells hold, whatever their header says: numbers, ids, prose or full marks."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from statistics import fmean

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import DEFAULT_QUESTION, LONE_CRITERION
from konkyo._files.refusals import AmbiguityError, Choice, shown
from konkyo._files.sheets.layout.columns import QuestionColumns, TableSample, cell_at
from konkyo._files.sheets.layout.headers import fold, question_number, split_question_number, tidy
from konkyo._files.sheets.mark_cells import guess_notation, is_unmarked, parse_number

Rows = Sequence[Sequence[str]]

_DATE_OR_ADDRESS = re.compile(r"\d+[-/.年]\d+[-/.月]\d+.{0,20}|\S+@\S+|https?://\S+")
_MOST = 0.8
"""The share of rows that must bear a guess out. A slip, or a row of averages, should not undo it."""
_HIGHEST_USUAL_MARK = 20

_NARROW_DIGITS = str.maketrans("０１２３４５６７８９", "0123456789")
_DRESSED_ID = re.compile(r'="(.*)"|\'([0-9]+)|([0-9]+)\.0')

_STATED = re.compile(
    r"(?:/|out of|max\.?|満点|配点)[\s:]*([0-9.,]+)\s*(?:点|points?|pts|marks?)?[)\]]?$|([0-9.]+)点(?:満点|中|\))"
    r"|\(([0-9.]+) (?:points?|pts|marks?)\)$",
    re.I,
)
_HEADER = re.compile(
    "(?:max(?:imum)?|full|possible)(?:scores?|points?|marks?|grade)|(?:points?|marks?)(?:possible|available)|outof|配点|満点"
)


def is_prose(cells: Sequence[str], shortest: int = 2) -> bool:
    wordy = [
        cell
        for cell in cells
        if len(cell) >= shortest
        and re.search(r"[^\W\d]", cell)
        and (len(cell) > 60 or (parse_number(cell) is None and not _DATE_OR_ADDRESS.fullmatch(cell)))
        and (len(cell) > 60 or split_question_number(tidy(cell))[1])
    ]
    return len(wordy) * 2 > len(cells)


def is_free_writing(cells: Sequence[str]) -> bool:
    """Whether cells are sentences that differ from row to row, as answers are, and rooms or prompts are not."""
    sentences = {cell for cell in cells if (cell.count(" ") > 2 if cell.isascii() else len(cell) >= 8)}
    return len(sentences) * 2 > len(cells) > 1 and is_prose(cells)


def are_grades(cells: Sequence[str]) -> bool:
    try:
        return bool(guess_notation(cells, None).points)
    except InputError:
        return True  # "1/2" beside "1": marks, though it is open what they are worth.


def look_like_marks(cells: Sequence[str]) -> bool:
    """Grades, or small numbers."""
    marks = [cell for cell in cells if not is_unmarked(cell)]
    numbers = [number for cell in marks if (number := parse_number(cell)) is not None]
    small = sum(abs(number) <= _HIGHEST_USUAL_MARK and number * 4 % 1 == 0 for number in numbers)
    return bool(marks) and (small >= _MOST * len(marks) or are_grades(marks))


def are_numbers(cells: Sequence[str]) -> bool:
    marks = [cell for cell in cells if not is_unmarked(cell)]
    return bool(marks) and sum(parse_number(cell) is not None for cell in marks) >= _MOST * len(marks)


def _numbers(rows: Rows, whole: int, parts: Sequence[int]) -> list[tuple[float, list[float]]]:
    """Of the rows that have a number under `whole`, that number and those that its parts have."""
    return [
        (given, [number for index in parts if (number := parse_number(cell_at(cells, index))) is not None])
        for cells in rows
        if (given := parse_number(cell_at(cells, whole))) is not None
    ]


def _share(rows: Rows, whole: int, parts: Sequence[int], fits: Callable[[float, list[float]], bool]) -> float:
    verdicts = [fits(given, numbers) for given, numbers in _numbers(rows, whole, parts) if numbers]
    return fmean(verdicts) if verdicts else 0


def share_summed(rows: Rows, total: int, parts: Sequence[int]) -> float:
    """Of the rows with parts. Deductions stop at 0."""
    return _share(rows, total, parts, lambda given, numbers: given in (added := round(sum(numbers), 6), max(0, added)))


def is_sum(rows: Rows, total: int, parts: Sequence[int]) -> bool:
    """Zeros add up to zero by chance."""
    scored = [cells for cells in rows if parse_number(cell_at(cells, total))]
    return min(share_summed(rows, total, parts), share_summed(scored, total, parts)) >= _MOST


def is_mean(rows: Rows, mean: int, parts: Sequence[int], fewest: int) -> bool:
    """To one decimal place. Columns that always agree equal their mean, so `fewest` rows must differ."""

    def fits(given: float, numbers: list[float]) -> bool:
        return abs(given - fmean(numbers)) <= 0.051

    differing = [cells for cells in rows if len({parse_number(cell_at(cells, at)) for at in parts} - {None}) > 1]
    samples = (rows, differing) if differing else (rows,)
    return len(differing) >= fewest and all(_share(sample, mean, parts, fits) >= _MOST for sample in samples)


def totals_without_parts(rows: Rows, total: int, parts: Sequence[int]) -> list[float]:
    return [given for given, numbers in _numbers(rows, total, parts) if not numbers]


def plain_id(cell: str) -> str:
    """Without the ="001" or '001 that keeps a spreadsheet from dropping zeros, or the .0 that a script adds."""
    cell = cell.strip() if cell.isascii() else cell.strip().translate(_NARROW_DIGITS)
    dressed = _DRESSED_ID.fullmatch(cell)
    return "".join(dressed.groups("")) if dressed else cell


class SeenIds:
    """Remembers 64-bit hashes in a flat table: 16 MB for a million answers, where a set of ids takes over 100."""

    def __init__(self) -> None:
        self._slots = memoryview(bytearray(8 * 1024)).cast("q")
        self._count = 0
        self.rows = 0
        """Counted by the reader, to number the answers that have no id."""

    def add(self, question: str, identifier: str) -> bool:
        """Whether the id is new."""
        if not self._insert(hash((question, identifier)) or 1):
            return False
        self._count += 1
        if self._count * 3 > len(self._slots) * 2:
            old, self._slots = self._slots, memoryview(bytearray(16 * len(self._slots))).cast("q")
            for key in filter(None, old):
                self._insert(key)
        return True

    def _insert(self, key: int) -> bool:
        slots = self._slots
        mask = len(slots) - 1
        position = key & mask
        while held := slots[position]:
            if held == key:
                return False
            position = (position + 1) & mask
        slots[position] = key
        return True


def repeated_id(question: str, identifier: str, choices: Sequence[Choice] = ()) -> AmbiguityError:
    if question == DEFAULT_QUESTION:
        where = tr("in question {question} §the only one", question=shown(question))
    else:
        where = tr("in question {question} §of several", question=shown(question))
    return AmbiguityError(
        tr("duplicate id {id} {where}. Give each answer its own id.", id=shown(identifier), where=where),
        choices,
        ["id_columns", "question_column"],
    )


@lru_cache(maxsize=4096)
def _stated_in(words: str) -> float | None:
    match = _STATED.search(tidy(words[-60:]))
    return parse_number(next(filter(None, match.groups()))) if match else None


def _stated_in_header(header: str) -> float | None:
    """Canvas heads a question's marks with the number alone."""
    return _stated_in(header) if (number := parse_number(header)) is None else number


def attach_full_marks(questions: Sequence[QuestionColumns], table: TableSample, *, is_export: bool) -> None:
    for question in questions:
        for criterion, index in question.scores.items():
            header = table.headers[index]
            # In a form, the header is mostly the prompt, whose numbers may be anything.
            in_header = _stated_in_header(header) if is_export and "[" not in header else _stated_in(header)
            if in_header is not None:
                question.full_marks[criterion] = in_header
    for index, header in enumerate(table.headers):
        number, rest = split_question_number(tidy(header))
        if match := re.fullmatch(f"(?:{_HEADER.pattern})([0-9]*)", fold(rest)):
            wanted = question_number(number) or match[1]
            owners = [one for one in questions if not wanted or question_number(one.name) == wanted]
            if len(owners) == 1 and list(owners[0].scores) in ([], [LONE_CRITERION]):
                owners[0].full_marks_column = index


def full_marks(question: QuestionColumns, cells: Sequence[str]) -> dict[str, float]:
    stated: dict[str, float | None] = dict(question.full_marks)
    if question.full_marks_column is not None:
        stated[LONE_CRITERION] = parse_number(cells[question.full_marks_column])
    for criterion, index in question.scores.items():
        stated[criterion] = _stated_in(cells[index]) or stated.get(criterion)
    return {criterion: most for criterion, most in stated.items() if most and most > 0}


def without_unscored(questions: Sequence[QuestionColumns], table: TableSample) -> list[QuestionColumns]:
    """Beside questions that are worth points, one that is worth none asks for a class or an opinion."""

    def worth(question: QuestionColumns) -> set[float | None]:
        in_cells = {_stated_in(cell) for index in question.scores.values() for cell in table.values[index]}
        return (in_cells | set(question.full_marks.values())) - {None}

    worths = [worth(question) for question in questions]
    if not any(map(any, worths)):
        return list(questions)
    return [question for question, points in zip(questions, worths, strict=True) if points != {0}]
