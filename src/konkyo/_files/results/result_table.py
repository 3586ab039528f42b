"""Append the results to the user's rows, and bring their columns of marks and totals up to date."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, islice

from konkyo._core.messages import tr
from konkyo._core.records import LONE_CRITERION, Answer, Reason, Result, plain_number
from konkyo._files.refusals import SAMPLE_ROWS, shown
from konkyo._files.results.record import Records, StudentKeys, shown_scores
from konkyo._files.results.tables import (
    TEXT_COLUMN,
    Cell,
    CleanTable,
    Corrected,
    Highlights,
    OutputRow,
    Stale,
    Total,
    criterion_colour,
)
from konkyo._files.sheets.layout.columns import Layout, QuestionColumns, cell_at, result_header, word
from konkyo._files.sheets.layout.headers import meaning_of, tidy
from konkyo._files.sheets.layout.rows import UNCALCULATED
from konkyo._files.sheets.mark_cells import is_unmarked, parse_number
from konkyo._files.sheets.sheet import SheetStream

_OUT_OF = re.compile(r"\s*[/／]\s*[0-9０-９.,]+\s*$")
_AWAITS_A_MARK = re.compile(r"-+\s*/|grad(?:ed|ing)|unmarked|未(?:採点|評定|評価|$)|評定", re.I)
"""Unlike 欠席 or "n/a", which tell something that a mark must not replace."""
_TOTAL = re.compile("total|合計|総", re.I)

Criteria = Mapping[str, Sequence[str]]
"""The names of each question's criteria."""


def _retyped(cell: str, value: Cell) -> str:
    """The cell with another number, still out of what it was out of."""
    out_of = None if isinstance(value, str) else _OUT_OF.search(cell)
    return f"{value}{out_of[0] if out_of else ''}"


def _sum(cells: Sequence[str], parts: Sequence[int]) -> float:
    """Deductions stop at 0."""
    return max(0, plain_number(sum(parse_number(cell_at(cells, index)) or 0 for index in parts)))


class UserColumns:
    """Brings the user's columns up to date: a person's marks reach their cells, and totals follow them."""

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
            is_subtotal = (meaning.subject or len(found) > 1) and not any(
                total[0] in on_left for total in totals.values()
            )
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
                tr(
                    "A mark on this row has changed, and the total under {name} may not have followed. Check it.",
                    name=name,
                ),
            )
            for name in names
        ]


def criteria_of(results: Iterable[Result]) -> Criteria:
    criteria: dict[str, dict[str, None]] = {}
    for result in results:
        criteria.setdefault(result.question, {}).update(dict.fromkeys(result.criteria))
    return {question: list(names) for question, names in criteria.items()}


def result_for(answer: Answer, results: Iterator[Result]) -> Result:
    result = next(results, None)
    if result is None or (result.id, result.question) != (answer.id, answer.question):
        raise ValueError(
            tr("The results are not in the sheet's order: the one for {where} is not next.", where=answer.where)
        )
    return result


@dataclass(frozen=True, slots=True)
class _Block:
    """The result columns of one answer column."""

    sheet: SheetStream
    question: str
    """Its name in headers: empty unless questions stand side by side."""
    text_column: int
    criteria: Sequence[str]
    has_comments: bool = False
    columns: QuestionColumns | None = None
    """The user's."""
    marks_only: bool = False

    def headers(self) -> list[tuple[str, str | None]]:
        """Each with its colour, so that the headers are the key to the coloured evidence."""

        def header(field: str, criterion: str = "") -> str:
            return result_header(field, self.sheet.language, self.question, criterion)

        coloured = [
            (header(field, criterion), criterion_colour(position))
            for field in ("score", "evidence")
            for position, criterion in enumerate(self.criteria)
        ]
        return [
            *((header(field), None) for field in ("decision", "total")),
            *coloured,
            *((header(field), None) for field in ("suggestion", "confidence", "reasons")),
            *[(header("comment"), None)] * self.has_comments,
        ]

    def scores(self, result: Result) -> dict[str, Cell]:
        shown = shown_scores(result).items()
        return {name: self.sheet.notation(result.question, name).write(score) for name, score in shown}

    def cells(self, answer: Answer, result: Result) -> list[Cell]:
        language, is_final, scores = self.sheet.language, result.decision != "review", self.scores(result)
        if result.decision == "absent":
            empty, why = (
                [""] * (3 + 2 * len(self.criteria)),
                [reason.in_language(language) for reason in result.reasons],
            )
            return [word("absent", language), *empty, " ".join(why), *[answer.comment] * self.has_comments]
        marks = [result.criteria.get(name) for name in self.criteria]
        return [
            word("reviewed" if answer.picked and result.decision == "marked" else result.decision, language),
            plain_number(result.total) if is_final else "",
            *(scores.get(name, "") for name in self.criteria),
            *("|".join(answer.text[start:end] for start, end in mark.evidence) if mark else "" for mark in marks),
            "" if is_final or self.marks_only else self._suggestion(result),
            "" if result.decision == "marked" or self.marks_only else round(float(result.confidence), 3),
            " ".join(reason.in_language(language) for reason in result.reasons),
            *[answer.comment] * self.has_comments,
        ]

    def _user_scores(self, answer: Answer, cells: Sequence[Cell]) -> Iterator[tuple[str, int]]:
        """The criteria that a person has marked, each with the user's column for it."""
        columns = self.columns.on_row(cells).scores if self.columns else {}
        return ((name, index) for name, index in columns.items() if name in answer.scores)

    def new_marks(self, answer: Answer, cells: Sequence[Cell]) -> Iterator[tuple[int, Cell]]:
        """By the user's column, the marks that a person gave among the results, which that column lacks."""
        for name, index in self._user_scores(answer, cells) if answer.earlier and not answer.earlier.first else ():
            if (answer.earlier and name in answer.earlier.outdated) or is_unmarked(str(cells[index])):
                yield index, self.sheet.notation(answer.question, name).write(answer.scores[name])

    def in_user_columns(self, answer: Answer, cells: Sequence[Cell]) -> list[str]:
        """The criteria whose marks the user's columns hold. Emptying one of those cells withdraws the mark."""
        if self.sheet.layout is None:
            return list(answer.scores)
        return [name for name, index in self._user_scores(answer, cells) if not is_unmarked(str(cells[index]))]

    def _suggestion(self, result: Result) -> Cell:
        scores = {
            name: self.sheet.notation(result.question, name).write(mark.score) for name, mark in result.criteria.items()
        }
        if list(scores) == [LONE_CRITERION] and result.criteria[LONE_CRITERION].score == result.total:
            return scores[LONE_CRITERION]
        parts = ", ".join(f"{name} {score}" for name, score in scores.items())
        return f"{plain_number(result.total)} ({parts})" if parts else ""

    def highlights(self, result: Result) -> Highlights:
        return [
            (span, criterion_colour(position))
            for position, name in enumerate(self.criteria)
            if name in result.criteria
            for span in result.criteria[name].evidence
        ]


class ResultTable:
    """Results follow the last column, or take the place of an earlier run's."""

    def __init__(self, sheet: SheetStream, criteria: Criteria, records: Records) -> None:
        self._sheet, self._recorder = sheet, records
        layout = sheet.layout
        everything = list(dict.fromkeys(name for names in criteria.values() for name in names))
        self._clean = None if layout else CleanTable(sheet)

        def has_comments(one: QuestionColumns) -> bool:
            """A comment column of the user's own holds them already."""
            return sheet.has_new_comments if one.comment is None else bool(layout and one.comment in layout.results)

        if layout is None:
            self._blocks = [_Block(sheet, "", TEXT_COLUMN, everything)]
        elif layout.questions[1:]:
            self._blocks = [
                _Block(
                    sheet,
                    one.name,
                    one.text,
                    criteria.get(one.name, ()) if one.prompt is None else everything,
                    has_comments(one),
                    one,
                    one.marks_only,
                )
                for one in layout.questions
            ]
        else:
            (only,) = layout.questions
            self._blocks = [_Block(sheet, "", only.text, everything, has_comments(only), only, only.marks_only)]
        user_headers = self._clean.headers() if self._clean else layout.headers if layout else ()
        self._user_columns = UserColumns(sheet, layout) if layout else None
        self._students = StudentKeys(user_headers)
        self.header_row = layout.header_row if layout else 1
        self.earlier = layout.results if layout else ()
        self.first_column = len(user_headers)
        earlier = {tidy(user_headers[index]): index for index in self.earlier}
        fresh = count(self.first_column)
        self._headers = [header for block in self._blocks for header in block.headers()]
        # The records come last, where they are out of the way and shift no other column.
        last = [result_header("record", sheet.language, block.question) for block in self._blocks]
        self._headers += [(header, None) for header in last]
        self._places = [
            earlier.pop(tidy(header)) if tidy(header) in earlier else next(fresh) for header, _ in self._headers
        ]
        self.width = next(fresh)
        self._records = self._places[-len(last) :]

    def _user_rows(self) -> Iterator[tuple[int, Sequence[Cell], Sequence[Answer | None]]]:
        if self._clean is None:
            if self.header_row == 0:
                yield 0, (), ()
            yield from ((entry.number, entry.cells, entry.by_column()) for entry in self._sheet.entries())
            return
        yield 1, self._clean.headers(), ()
        for number, answer in enumerate(self._sheet, 2):
            yield number, self._clean.cells(answer), (answer,)

    def rows(self, results: Iterable[Result]) -> Iterator[OutputRow]:
        remaining = iter(results)
        for number, user_cells, answers in self._user_rows():
            cells: list[Cell] = list(user_cells)
            if UNCALCULATED in cells:
                cells = ["" if cell == UNCALCULATED else cell for cell in cells]
            if not answers and number != self.header_row:
                yield OutputRow(number, cells)
                continue
            cells = cells[: self.first_column]
            cells += [""] * (self.width - len(cells))
            yield self._answer_row(number, cells, answers, remaining) if answers else self._header_row(number, cells)
        if next(remaining, None) is not None:
            raise ValueError(tr("There are more results than answers."))

    def _header_row(self, number: int, cells: list[Cell]) -> OutputRow:
        highlights: dict[int, Highlights] = {}
        for place, (header, colour) in zip(self._places, self._headers, strict=True):
            cells[place] = header
            highlights[place] = [((0, len(header)), colour)] if colour else []
        return OutputRow(number, cells, True, highlights)

    def _follow_marks(self, cells: list[Cell], answers: Sequence[Answer | None]) -> list[Reason]:
        """Put a person's new marks into the user's columns, and tell of each total there that could not follow."""
        if self._user_columns is None:
            return []
        pairs = zip(self._blocks, answers, strict=True)
        if marks := dict(mark for block, answer in pairs if answer for mark in block.new_marks(answer, cells)):
            for index, cell in self._user_columns.updated([str(cell) for cell in cells], marks).items():
                cells[index] = cell
        return self._user_columns.notes(cells)

    def _answer_row(
        self, number: int, cells: list[Cell], answers: Sequence[Answer | None], results: Iterator[Result]
    ) -> OutputRow:
        for index in self.earlier:
            cells[index] = ""
        highlights: dict[int, Highlights] = {}
        for_review: set[int] = set()
        places: Iterator[int] = iter(self._places)
        student = self._students.of(cells)
        stale = self._follow_marks(cells, answers)
        asked = [(block, answer) for block, answer in zip(self._blocks, answers, strict=True) if answer]
        noted = next((block for block, answer in asked if answer.scores), asked[0][0])
        for block, answer, record in zip(self._blocks, answers, self._records, strict=True):
            if answer is None:
                places = islice(places, len(block.headers()), None)
                continue
            result = result_for(answer, results)
            # A cell that holds the answer as HTML stays as it is.
            is_plain = not block.marks_only and cells[block.text_column] == answer.text
            highlights[record if block.marks_only else block.text_column] = block.highlights(result) if is_plain else ()
            if stale and block is noted:
                result = replace(result, reasons=(*result.reasons, *stale))
            scores, held = block.scores(result), block.in_user_columns(answer, cells)
            cells[record] = self._recorder.of(
                answer, result, self._sheet.language, scores, block.criteria, student, number, held
            )
            for cell, place in zip(block.cells(answer, result), places, strict=False):
                cells[place] = cell
                if result.decision == "review":
                    for_review.add(place)
        return OutputRow(number, cells, False, highlights, frozenset(for_review))
