"""Which cell of a table holds what."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from konkyo._files.layout.headers import CARRIED_SUFFIX

Row = tuple[int, list[str]]
"""A row's number, as a spreadsheet shows it, and its cells."""

Role = Literal["id", "question", "text", "score", "second_score", "evidence", "result", "carried"]


class ErrorValue(str):
    """What a spreadsheet shows in place of a formula that fails, such as #NAME?."""

    __slots__ = ()


class FormattedCell(str):
    """A workbook's stored value, where its formatting shows something else: 103 as 10³, or 45 as $45."""

    shown: str


def formatted(stored: str, shown: str | None) -> str:
    if shown is None or shown == stored:
        return stored
    cell = FormattedCell(stored)
    cell.shown = shown
    return cell


def as_shown(cell: str) -> str:
    return cell.shown if isinstance(cell, FormattedCell) else cell


def column_letter(index: int) -> str:
    return (column_letter(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def column_index(letters: str) -> int:
    return ord(letters[-1]) - ord("A") + (26 * (column_index(letters[:-1]) + 1) if letters[:-1] else 0)


def cell_at(cells: Sequence[str], index: int) -> str:
    return cells[index] if index < len(cells) else ""


@dataclass(frozen=True, slots=True)
class TableSample:
    """The headers and the leading rows under them."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    values: Sequence[Sequence[str]]
    """By column, the cells that are not empty."""

    @classmethod
    def of(cls, headers: Sequence[str], rows: Sequence[Sequence[str]]) -> TableSample:
        values = [[cell for cells in rows if (cell := cell_at(cells, index).strip())] for index in range(len(headers))]
        return cls(headers, rows, values)

    def answered(self, text: int) -> list[Sequence[str]]:
        """The rows with an answer in that column, which leaves out totals and repeated headers."""
        return [cells for cells in self.rows if cell_at(cells, text).strip() not in ("", self.headers[text])]


@dataclass(frozen=True, slots=True)
class Column:
    """A header and the role that it was given. Its letter names it in `ReadOptions` even where headers repeat."""

    header: str
    role: Role
    letter: str
    question: str = ""
    criterion: str = ""


@dataclass(slots=True)
class QuestionColumns:
    """An answer column and, by criterion, the columns that mark it."""

    name: str
    text: int
    scores: dict[str, int] = field(default_factory=dict)
    second_scores: dict[str, int] = field(default_factory=dict)
    evidence: dict[str, int] = field(default_factory=dict)
    comment: int | None = None
    prompt: int | None = None
    """Where students drew different questions under one number, the column whose wording names each."""
    full_marks: dict[str, float] = field(default_factory=dict)
    """By criterion, as headers state them."""
    full_marks_column: int | None = None
    decision: int | None = None
    """Where an earlier run wrote its decision; the rest are the results beside it."""
    result_total: int | None = None
    result_scores: dict[str, int] = field(default_factory=dict)
    result_evidence: dict[str, int] = field(default_factory=dict)
    result_confidence: int | None = None
    result_reasons: int | None = None
    result_record: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Layout:
    header_row: int
    headers: Sequence[str]
    ids: Sequence[int]
    question_names: Sequence[int]
    """The columns that say which question a row answers. Without any, each answer column is one question."""
    questions: Sequence[QuestionColumns]
    results: Sequence[int]
    """Columns that an earlier run appended."""
    export: str = ""
    """The service whose export this is, if any."""
    picked: int | None = None
    """The column that says which marks are no part of the random sample."""
    own_columns: frozenset[int] = frozenset()
    """Those of a clean sheet that hold a field of the answer, and so are not carried."""
    names: Sequence[int] = ()
    blanks_are_absent: bool = False
    """A question with neither an answer nor a mark was not asked of that student."""
    unused_marks: Sequence[int] = ()
    """Columns that look like marks, and are not read as any."""

    def carried_labels(self) -> list[str]:
        """Each column's key in `Answer.extra`."""
        repeats = Counter(self.headers)
        return [
            f"{header} ({column_letter(index)})"
            if header and repeats[header] > 1
            else self.label(index).removesuffix(CARRIED_SUFFIX)
            for index, header in enumerate(self.headers)
        ]

    def label(self, index: int) -> str:
        return self.headers[index] or f"column {column_letter(index)}"

    def assigned(self) -> Iterator[tuple[int, Role, str, str]]:
        yield from ((index, "id", "", "") for index in self.ids)
        yield from ((index, "result", "", "") for index in self.results)
        yield from ((index, "question", "", "") for index in self.question_names)
        for question in self.questions:
            name = "" if self.question_names else question.name
            yield question.text, "text", name, ""
            marks: Mapping[Role, dict[str, int]] = {
                "score": question.scores,
                "second_score": question.second_scores,
                "evidence": question.evidence,
            }
            for role, columns in marks.items():
                yield from ((index, role, name, criterion) for criterion, index in columns.items())

    def columns(self) -> list[Column]:
        columns = [Column(header, "carried", column_letter(index)) for index, header in enumerate(self.headers)]
        for index, role, question, criterion in self.assigned():
            columns[index] = Column(self.headers[index], role, column_letter(index), question, criterion)
        return columns
