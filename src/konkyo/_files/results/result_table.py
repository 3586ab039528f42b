"""The user's own rows with the results appended."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice

from konkyo._core.records import LONE_CRITERION, Answer, Result, plain_number
from konkyo._files.layout.columns import QuestionColumns
from konkyo._files.layout.headers import tidy
from konkyo._files.layout.odd_rows import UNCALCULATED
from konkyo._files.layout.result_headers import result_header, word
from konkyo._files.results.clean_table import TEXT_COLUMN, CleanTable
from konkyo._files.results.output_table import Cell, Corrected, Highlights, OutputRow, criterion_colour
from konkyo._files.results.record import Records, shown_scores
from konkyo._files.results.record_students import StudentKeys
from konkyo._files.sheet import SheetStream

Criteria = Mapping[str, Sequence[str]]
"""The names of each question's criteria."""


def criteria_of(results: Iterable[Result]) -> Criteria:
    criteria: dict[str, dict[str, None]] = {}
    for result in results:
        criteria.setdefault(result.question, {}).update(dict.fromkeys(result.criteria))
    return {question: list(names) for question, names in criteria.items()}


def result_for(answer: Answer, results: Iterator[Result]) -> Result:
    result = next(results, None)
    if result is None or (result.id, result.question) != (answer.id, answer.question):
        raise ValueError(f"The results are not in the sheet's order: the one for {answer.where} is not next.")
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
        marks = [result.criteria.get(name) for name in self.criteria]
        return [
            word("reviewed" if answer.picked and result.decision == "marked" else result.decision, language),
            plain_number(result.total) if is_final else "",
            *(scores.get(name, "") for name in self.criteria),
            *("|".join(answer.text[start:end] for start, end in mark.evidence) if mark else "" for mark in marks),
            "" if is_final else self._suggestion(result),
            "" if result.decision == "marked" else round(float(result.confidence), 3),
            " ".join(reason.in_language(language) for reason in result.reasons),
            *[answer.comment] * self.has_comments,
        ]

    def corrected(self, answer: Answer) -> Iterator[tuple[int, Cell]]:
        """A mark that a person overwrote among the results is changed in their own column too, so the two agree."""
        for name, index in answer.earlier.outdated.items() if answer.earlier else ():
            if name in answer.scores:
                yield index, Corrected(self.sheet.notation(answer.question, name).write(answer.scores[name]))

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

    def __init__(self, sheet: SheetStream, criteria: Criteria, records: Records, add_records: bool) -> None:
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
                )
                for one in layout.questions
            ]
        else:
            self._blocks = [_Block(sheet, "", layout.questions[0].text, everything, has_comments(layout.questions[0]))]
        own = self._clean.headers() if self._clean else layout.headers if layout else ()
        self._students = StudentKeys(own)
        self.header_row = layout.header_row if layout else 1
        self.earlier = layout.results if layout else ()
        self.first_column = len(own)
        earlier = {tidy(own[index]): index for index in self.earlier}
        fresh = count(self.first_column)
        self._headers = [header for block in self._blocks for header in block.headers()]
        # The records come last, where they are out of the way and shift no other column.
        last = [result_header("record", sheet.language, block.question) for block in self._blocks]
        has_records = add_records or tidy(last[0]) in earlier
        self._headers += [(header, None) for header in last if has_records]
        self._places = [
            earlier.pop(tidy(header)) if tidy(header) in earlier else next(fresh) for header, _ in self._headers
        ]
        self.width = next(fresh)
        self._records: Sequence[int | None] = self._places[-len(last) :] if has_records else [None] * len(last)

    def _own_rows(self) -> Iterator[tuple[int, Sequence[Cell], Sequence[Answer | None]]]:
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
        for number, own, answers in self._own_rows():
            cells: list[Cell] = list(own)
            if UNCALCULATED in cells:
                cells = ["" if cell == UNCALCULATED else cell for cell in cells]
            if not answers and number != self.header_row:
                yield OutputRow(number, cells)
                continue
            cells = cells[: self.first_column]
            cells += [""] * (self.width - len(cells))
            yield self._answer_row(number, cells, answers, remaining) if answers else self._header_row(number, cells)
        if next(remaining, None) is not None:
            raise ValueError("There are more results than answers.")

    def _header_row(self, number: int, cells: list[Cell]) -> OutputRow:
        highlights: dict[int, Highlights] = {}
        for place, (header, colour) in zip(self._places, self._headers, strict=True):
            cells[place] = header
            highlights[place] = [((0, len(header)), colour)] if colour else []
        return OutputRow(number, cells, True, highlights)

    def _answer_row(
        self, number: int, cells: list[Cell], answers: Sequence[Answer | None], results: Iterator[Result]
    ) -> OutputRow:
        for index in self.earlier:
            cells[index] = ""
        highlights: dict[int, Highlights] = {}
        for_review: set[int] = set()
        places: Iterator[int] = iter(self._places)
        student = self._students.of(cells)
        for block, answer, record in zip(self._blocks, answers, self._records, strict=True):
            if answer is None:
                places = islice(places, len(block.headers()), None)
                continue
            result = result_for(answer, results)
            # A cell that holds the answer as HTML stays as it is.
            highlights[block.text_column] = block.highlights(result) if cells[block.text_column] == answer.text else ()
            for index, cell in block.corrected(answer):
                cells[index] = cell
            if record is not None:
                scores = block.scores(result)
                cells[record] = self._recorder.of(
                    answer, result, self._sheet.language, scores, block.criteria, student, number
                )
            for cell, place in zip(block.cells(answer, result), places, strict=False):
                cells[place] = cell
                if result.decision == "review":
                    for_review.add(place)
        return OutputRow(number, cells, False, highlights, frozenset(for_review))
