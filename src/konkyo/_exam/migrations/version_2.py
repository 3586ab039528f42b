"""The students of a database of version 2, which were part of its kept sheet, as rows of their own."""

from __future__ import annotations

import json
import sqlite3
import zlib
from pathlib import Path
from typing import Any

from konkyo._exam.formats import pack_sheet
from konkyo._exam.migrations.version_1 import recover_sheet
from konkyo._files.sheets.students import comparable


def _students(db: sqlite3.Connection, folder: Path) -> list[Any]:
    """Take the students out of the kept sheet. An exam that began in version 1 gets its kept sheet here."""
    if row := db.execute("SELECT reading FROM kept_sheet").fetchone():
        kept = json.loads(zlib.decompress(row[0]))
        students = kept.pop("students")
        db.execute("UPDATE kept_sheet SET reading = ?", (zlib.compress(json.dumps(kept).encode(), 1),))
        return [(s["id"], s["name"], s["answers"], s["missing"], s["in_doubt"]) for s in students]
    sheet = recover_sheet(db, folder)
    db.execute("INSERT INTO kept_sheet VALUES (1, ?, ?)", pack_sheet(sheet))
    return [(s.id, s.name, s.answers, s.missing, s.in_doubt) for s in sheet.roster.students]


def fill_the_roster(db: sqlite3.Connection, folder: Path) -> None:
    """Make the exam's one sheet its first source, and give every answer its student."""
    if db.execute("SELECT 1 FROM exam WHERE started").fetchone() is None:
        return
    db.execute("INSERT INTO sources (id, kind, file, added) SELECT 1, 'sheet', file, created FROM exam")
    for number, (identifier, name, answers, missing, in_doubt) in enumerate(_students(db, folder), 1):
        db.execute(
            "INSERT INTO students (number, place, id, name, id_key, name_key, missing, in_doubt)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (number, number, identifier, name, comparable(identifier), comparable(name), json.dumps(missing), in_doubt),
        )
        db.executemany(
            "UPDATE answers SET source = 1, writer = ? WHERE position = ?",
            [(number, position) for position in answers.values()],
        )
