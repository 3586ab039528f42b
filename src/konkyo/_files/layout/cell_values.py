"""What a column's cells show it to be, whatever its header says."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from statistics import fmean

from konkyo._core.errors import InputError
from konkyo._files.layout.columns import cell_at
from konkyo._files.layout.headers import split_question_number, tidy
from konkyo._files.scores import guess_notation, is_unmarked, parse_number

Rows = Sequence[Sequence[str]]

_DATE_OR_ADDRESS = re.compile(r"\d+[-/.年]\d+[-/.月]\d+.{0,20}|\S+@\S+|https?://\S+")
_MOST = 0.8
"""The share of rows that must bear a guess out. A slip, or a row of averages, should not undo it."""
_HIGHEST_USUAL_MARK = 20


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
    return _share(rows, total, parts, lambda given, own: given in (added := round(sum(own), 6), max(0, added)))


def is_sum(rows: Rows, total: int, parts: Sequence[int]) -> bool:
    """Zeros add up to zero by chance."""
    scored = [cells for cells in rows if parse_number(cell_at(cells, total))]
    return min(share_summed(rows, total, parts), share_summed(scored, total, parts)) >= _MOST


def is_mean(rows: Rows, mean: int, parts: Sequence[int], fewest: int) -> bool:
    """To one decimal place. Columns that always agree equal their mean, so `fewest` rows must differ."""

    def fits(given: float, own: list[float]) -> bool:
        return abs(given - fmean(own)) <= 0.051

    differing = [cells for cells in rows if len({parse_number(cell_at(cells, at)) for at in parts} - {None}) > 1]
    samples = (rows, differing) if differing else (rows,)
    return len(differing) >= fewest and all(_share(sample, mean, parts, fits) >= _MOST for sample in samples)


def totals_without_parts(rows: Rows, total: int, parts: Sequence[int]) -> list[float]:
    return [given for given, numbers in _numbers(rows, total, parts) if not numbers]
