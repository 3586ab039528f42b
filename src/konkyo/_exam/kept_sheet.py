"""The sheet as it was read when marking started. Exports use this, so a newer reader cannot change or lock an exam."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from konkyo._exam.comments import take_from_sheet
from konkyo._exam.store import Transaction
from konkyo._files import Roster, Sheet, SheetStream, Student
from konkyo._files.sheets.layout.columns import Layout
from konkyo._files.sheets.mark_cells import Notation
from konkyo._files.sheets.sheet import Entry
from konkyo._files.sheets.students import StudentHints, comparable
from konkyo._files.xlsx.workbook import Worksheet


@dataclass(frozen=True, kw_only=True)
class _Stream:
    language: str
    entries: list[Entry]
    layout: Layout | None
    notations: list[tuple[tuple[str, str], Notation]]
    given_notation: Notation
    student_hints: StudentHints
    worksheet: Worksheet | None
    parts: list[_Stream]

    @classmethod
    def of(cls, stream: SheetStream) -> _Stream:
        return cls(
            language=stream.language,
            entries=list(stream.entries()),
            layout=stream.layout,
            notations=list(stream.notations.items()),
            given_notation=stream.given_notation,
            student_hints=stream.student_hints,
            worksheet=stream.worksheet and replace(stream.worksheet, workbook=b""),
            parts=list(map(cls.of, stream.parts)),
        )

    def opened(self, path: Path, workbook: bytes) -> SheetStream:
        return SheetStream(
            path=path,
            description="",
            description_ja="",
            language=self.language,
            entries=self.entries.__iter__,
            layout=self.layout,
            notations=dict(self.notations),
            given_notation=self.given_notation,
            student_hints=self.student_hints,
            worksheet=self.worksheet and replace(self.worksheet, workbook=workbook),
            parts=[part.opened(path, workbook) for part in self.parts],
        )


@dataclass(frozen=True, kw_only=True)
class _Kept:
    """Stored as JSON under these names, and those of each part's fields. A new field needs a default."""

    stream: _Stream
    students: Sequence[Student]
    questions: Sequence[str]
    joined_by: Sequence[str]
    names: Sequence[str]
    details: Sequence[str]


_JSON = TypeAdapter(_Kept)
_OF_ROSTER = ("students", "questions", "joined_by", "names", "details")


def keep_sheet(db: Transaction, sheet: Sheet) -> None:
    """Also puts each student's id, name and comment beside their answers."""
    stream, roster = sheet.stream, sheet.roster
    kept = _Kept(stream=_Stream.of(stream), **{name: getattr(roster, name) for name in _OF_ROSTER})
    reading, workbook = zlib.compress(_JSON.dump_json(kept), 1), stream.worksheet.workbook if stream.worksheet else b""
    db.run("INSERT OR REPLACE INTO kept_sheet VALUES (1, ?, ?)", (reading, workbook))
    db.run_many(
        "UPDATE answers SET student = ?, name = ?, student_key = ?, name_key = ? WHERE position = ?",
        [
            (student.id, student.name, comparable(student.id), comparable(student.name), position)
            for position, student in enumerate(roster.by_position())
        ],
    )
    take_from_sheet(db, sheet)


def is_sheet_kept(db: Transaction) -> bool:
    return db.one("SELECT 1 FROM kept_sheet") is not None


def kept_sheet(db: Transaction) -> Sheet:
    reading, workbook = db.one("SELECT reading, workbook FROM kept_sheet")
    kept = _JSON.validate_json(zlib.decompress(reading))
    sheet = Sheet(kept.stream.opened(Path(db.settings["file"]), workbook))
    sheet.roster = Roster(**{name: getattr(kept, name) for name in _OF_ROSTER})
    return sheet
