"""A sheet that has been opened, as a stream or whole."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, overload

from konkyo._core.earlier import Options
from konkyo._core.errors import InputError
from konkyo._core.messages import Text, join, tr
from konkyo._core.records import Answer
from konkyo._files.refusals import MAX_CELLS, MAX_ROWS, located, shown, too_large
from konkyo._files.sheets.layout.columns import Column, Layout
from konkyo._files.sheets.mark_cells import NUMBERS, Notation
from konkyo._files.sheets.students import EXAMPLES, Roster, StudentHints, describe_students, gather

if TYPE_CHECKING:
    from konkyo._files.xlsx.workbook import Worksheet


class Entry(NamedTuple):
    """A row or record, and the answers in it: none in a title or a header, several side by side in an export."""

    number: int
    cells: Sequence[str]
    answers: Sequence[Answer]
    not_asked: Sequence[int] = ()
    """Of the questions that stand side by side, the positions of those that have no answer here."""

    def by_column(self) -> list[Answer | None]:
        spread: list[Answer | None] = list(self.answers)
        for position in self.not_asked if spread else ():
            spread.insert(position, None)
        return spread


@dataclass(frozen=True, slots=True, kw_only=True)
class SheetStream:
    """A sheet whose layout is known. Each iteration reads its answers afresh."""

    path: Path
    description: str = ""
    """How the file was read, as a `Text`."""
    language: str
    """Of the headers, or of the answers where there are no headers."""
    entries: Callable[[], Iterator[Entry]]
    layout: Layout | None = None
    """None unless it is a table."""
    notations: Mapping[tuple[str, str], Notation] = field(default_factory=dict)
    """By question and criterion; the question is "" where a column holds many."""
    given_notation: Notation = NUMBERS
    """For a criterion that has no column."""
    student_hints: StudentHints = field(default_factory=StudentHints)
    worksheet: Worksheet | None = None
    parts: Sequence[SheetStream] = ()
    """Where several worksheets are read together, each with its own rows."""
    has_new_comments: bool = False
    """Its answers may have comments that no column holds, so its results need one."""
    options: Mapping[str, Options] = field(default_factory=dict)
    """By question, what its results' records are to say. Otherwise a row keeps what its record said."""
    index: Any = None
    """A data frame's own, whose first label is that of row 2."""
    roster: Roster | None = None
    """Its students, once more is known of them than its rows say."""

    def __iter__(self) -> Iterator[Answer]:
        for entry in self.entries():
            yield from entry.answers

    def notation(self, question: str, criterion: str) -> Notation:
        return self.notations.get((question, criterion)) or self.notations.get(("", criterion)) or self.given_notation


class Sheet(Sequence[Answer]):
    """The answers in a file, in order, with what it takes to give the file's own rows back."""

    def __init__(self, stream: SheetStream) -> None:
        entries: list[Entry] = []
        cells, width = 0, len(stream.layout.headers) if stream.layout else 0
        for entry in stream.entries():
            entries.append(entry)
            cells += max(len(entry.cells), width if entry.answers else 0)
            check_size(stream.path.name, len(entries), cells)
        self._answers = [answer for entry in entries for answer in entry.answers]
        if not self._answers:
            raise no_answers(stream.path.name)
        self.stream = replace(stream, entries=entries.__iter__)
        self.path = stream.path
        self.columns: list[Column] = stream.layout.columns() if stream.layout else []

    @cached_property
    def roster(self) -> Roster:
        return self.stream.roster or gather(self._answers, self.stream.student_hints)

    @cached_property
    def description(self) -> Text:
        """How the file was read and what it holds, so that a wrong guess is seen."""
        layout = self.stream.layout
        counts = _counts(self._answers, bool(layout and layout.export))
        return join([self.stream.description, self._students(), _passed_over(self.stream), counts], "; ", "。")

    def _students(self) -> str:
        hints = self.stream.student_hints
        if not hints.is_row_a_student and len({answer.question for answer in self._answers}) > 1:
            return describe_students(self.roster, len(self.roster.students))
        rows = [entry.answers for entry in self.stream.entries() if entry.answers]
        is_guessed = not (hints.student_columns or hints.name_columns)
        leading = gather([answer for row in rows[:EXAMPLES] for answer in row], hints) if is_guessed else self.roster
        return describe_students(leading, len(rows)) if hints.id_columns or leading.names else ""

    @overload
    def __getitem__(self, index: int) -> Answer: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Answer]: ...
    def __getitem__(self, index: int | slice) -> Answer | Sequence[Answer]:
        return self._answers[index]

    def __iter__(self) -> Iterator[Answer]:
        return iter(self._answers)

    def __len__(self) -> int:
        return len(self._answers)

    def with_answers(self, answers: Sequence[Answer]) -> Sheet:
        """The same rows, with these in place of its answers, one for one."""

        def holding(stream: SheetStream, remaining: Iterator[Answer]) -> SheetStream:
            entries = [entry._replace(answers=[next(remaining) for _ in entry.answers]) for entry in stream.entries()]
            return replace(stream, entries=entries.__iter__)

        across_parts = iter(answers)
        parts = [holding(part, across_parts) for part in self.stream.parts]
        return Sheet(replace(holding(self.stream, iter(answers)), parts=parts))

    def with_options(self, options: Mapping[str, Options]) -> Sheet:
        """The same sheet, whose results will record these options of each question."""
        sheet = copy(self)
        sheet.stream = replace(self.stream, options=options)
        return sheet

    def with_roster(self, roster: Roster) -> Sheet:
        """The same sheet, with these as its students, even after its answers are replaced."""
        sheet = copy(self)
        sheet.stream, sheet.roster = replace(self.stream, roster=roster), roster
        return sheet

    def frame_index(self) -> Any:
        """Each answer's label in the data frame that it was read from; None for a file."""
        if self.stream.index is None:
            return None
        return self.stream.index[[entry.number - 2 for entry in self.stream.entries() for _ in entry.answers]]

    def __repr__(self) -> str:
        return f"<Sheet {self.description}>"


def roster_of(answers: Sequence[Answer]) -> Roster:
    """A sheet's students, or those that the ids and carried columns of bare answers show."""
    return answers.roster if isinstance(answers, Sheet) else gather(answers, StudentHints())


def _passed_over(stream: SheetStream) -> str:
    """Name the rows under the header that hold something and were not read, so that a wrong guess is seen."""
    numbers = [
        tr("{row} of {worksheet}", row=entry.number, worksheet=shown(part.worksheet.name))
        if stream.parts and part.worksheet
        else str(entry.number)
        for part in stream.parts or [stream]
        for entry in (part.entries() if part.layout else ())
        if not (entry.answers or entry.not_asked) and part.layout and entry.number > part.layout.header_row
        if "".join(entry.cells).strip()
    ]
    rows, more = join(numbers[:6], ", ", ", "), f" +{len(numbers) - 6}" if numbers[6:] else ""
    return tr("rows not read: {rows}{more}", rows=rows, more=more) if numbers else ""


def _counts(answers: Sequence[Answer], is_export: bool) -> Text:
    count, marked = len(answers), sum(bool(answer.scores) for answer in answers)
    text = tr("{count:,} answers §read", count=count) if count > 1 else tr("1 answer §read")
    if (questions := len({answer.question for answer in answers})) > 1:
        text = tr("{answers} to {count} questions", answers=text, count=questions)
    if is_export and (repeats := sum(answer.id.endswith(")") for answer in answers)):
        text = tr("{answers}, {count:,} from a student's further rows and kept apart", answers=text, count=repeats)
    return tr("{answers}, {count:,} marked", answers=text, count=marked)


def check_size(name: str, rows: int, cells: int) -> None:
    if rows > MAX_ROWS or cells > MAX_CELLS:
        limit = tr("{rows:,} rows or {cells:,} cells", rows=MAX_ROWS, cells=MAX_CELLS)
        raise located(too_large(tr("the sheet §size"), limit), name)


def no_answers(name: str) -> InputError:
    error = InputError(tr("there are no answers in it. Add a row for each."))
    return located(error, name)
