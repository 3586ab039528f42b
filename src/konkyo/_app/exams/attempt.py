"""One try at reading an uploaded sheet: the answers that it gives, or as much as shows before it fails."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from itertools import islice
from pathlib import Path

from konkyo._app.exams.views import Preview
from konkyo._core.errors import InputError
from konkyo._core.records import Reason, by_question
from konkyo._files import AmbiguityError, Column, ReadOptions, Sheet, load_sheet
from konkyo._files.asking import without_flags
from konkyo._files.layout.columns import Layout, column_letter
from konkyo._files.peeking import Peek, peek
from konkyo._files.score_checks import check_marks

ROWS_SHOWN = 5
CELL_LENGTH = 120


class Attempt:
    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path, self.options = path, options
        self.sheet: Sheet | None = None
        self.error: InputError | None = None
        try:
            sheet = load_sheet(path, options)
            check_marks(sheet, options, {})
            self.doubt = sheet.roster.question
            self.sheet = sheet
        except InputError as error:
            if isinstance(error.__cause__, OSError):
                raise error.__cause__ from None  # No other reading mends the disk.
            self.error, self.doubt = error, None

    @cached_property
    def peek(self) -> Peek:
        return peek(self.path, self.options)

    @property
    def layout(self) -> Layout | None:
        """A table's columns are often known though a row is at fault."""
        return self.sheet.stream.layout if self.sheet else self.peek.layout

    @property
    def headers(self) -> list[str]:
        return list(self.layout.headers if self.layout else self.peek.table.headers)

    def require_mendable(self, ask: bool) -> None:
        """Refuse a file that is no use to keep."""
        can_ask = ask and (isinstance(self.error, AmbiguityError) or self.headers or self.peek.worksheets[1:])
        if self.error and not can_ask and not self.peek.rows:
            raise self.error

    def preview(self) -> Preview:
        if self.error:
            rows = [[cell[:CELL_LENGTH] for cell in cells] for _, cells in self.peek.rows[: ROWS_SHOWN + 1]]
            columns = [Column("", "carried", column_letter(index)) for index in range(max(map(len, rows), default=0))]
            return Preview(problem=Reason("unreadable", *without_flags(self.error)), columns=columns, rows=rows)
        sheet = self.sheet
        assert sheet is not None
        by_name = by_question(sheet)
        return Preview(
            description=Reason("read", sheet.description, sheet.description_ja),
            columns=sheet.columns,
            rows=[[cell[:CELL_LENGTH] for cell in row] for row in leading_rows(sheet)],
            answers=len(sheet),
            marked=sum(bool(answer.scores) for answer in sheet),
            questions=list(by_name),
            marked_on={name: dict(Counter(key for a in own for key in a.scores)) for name, own in by_name.items()},
            doubt=Reason("students", *without_flags(self.doubt)) if self.doubt else None,
        )


def leading_rows(sheet: Sheet) -> list[list[str]]:
    if not sheet.columns:
        return [[answer.id, answer.question, answer.text] for answer in sheet[:ROWS_SHOWN]]
    return [list(entry.cells) for entry in islice((e for e in sheet.stream.entries() if e.answers), ROWS_SHOWN)]
