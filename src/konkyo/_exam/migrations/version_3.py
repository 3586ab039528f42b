"""The classes and numbers of a version 3 database's students, which only its kept sheet had."""

from __future__ import annotations

import sqlite3
from pathlib import Path

from konkyo._core.errors import InputError
from konkyo._exam.formats import unpack_sheet
from konkyo._files import Student
from konkyo._files.sheets.students import StudentColumns


def describe_students(db: sqlite3.Connection, folder: Path) -> None:
    """Nobody becomes absent, since that would change marks."""
    if (kept := db.execute("SELECT reading FROM kept_sheet WHERE id = 1").fetchone()) is None:
        return
    sheet = unpack_sheet(folder, kept[0], b"")
    try:
        columns = StudentColumns(sheet, sheet.stream.student_hints)
    except InputError:
        return
    for number, position in db.execute("SELECT writer, min(position) FROM answers GROUP BY writer").fetchall():
        student = columns.described(Student("", "", {}), [sheet[position]])
        db.execute(
            "UPDATE students SET kana = ?, year = ?, homeroom = ?, seat = ?, account = ? WHERE number = ?",
            (student.kana, student.year, student.homeroom, student.number, student.account, number),
        )
