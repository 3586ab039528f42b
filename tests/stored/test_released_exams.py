"""Exams that each format's release made, one for each layout of sheet, with what it exported from them.

Never remake an archive: add one for a new format. The answers are synthetic and model-labelled.
"""

import csv
import io
import json
import os
import re
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from app.classroom import Marker, app_of, client_of, totals
from openpyxl import load_workbook

from konkyo._exam import migrations
from konkyo._exam.library import Library

ARCHIVES = sorted(Path(__file__).with_name("exams").glob("*.tar.xz"))
STALE = 'A mark on this row has changed, and the total under "Total {}" may not have followed. Check it.'
BROUGHT_UP_TO_DATE = {
    "canvas-not-asked.csv": {(1, 11): "2", (1, 14): "4", (2, 9): "1", (2, 14): "1", (3, 9): "1", (3, 14): "3"},
    "google-forms.csv": {(3, 4): "0 / 2"},
    "google-zero-point.csv": {(1, 3): "0 / 0", (2, 3): "1 / 0", (3, 3): "2 / 0", (3, 9): "2 / 2"}
    | {(1, 6): "1 / 0", (2, 6): "1 / 0", (3, 6): "2 / 0"}
    | {(row, 17): STALE.format("score") for row in (1, 2, 3)},
    "msforms-id.csv": {(3, 12): "0", (3, 20): STALE.format("points")},
}
"""In format 1's exams, by row and column: a person's mark now reaches its cell, and the total follows or is flagged."""


def sheets_in(archive):
    with tarfile.open(archive) as opened:
        return [Path(name).name for name in opened.getnames() if Path(name).parent == Path("exports")]


@pytest.fixture
def stored(tmp_path):
    """Opens one exam of an archive."""
    library = Library(tmp_path / "exams")

    def unpack(archive, file):
        with tarfile.open(archive) as opened:
            (exam,) = (Path(name).parts[1] for name in opened.getnames() if name.endswith(f"/sheet/{file}"))
            opened.extractall(
                tmp_path, [part for part in opened if exam in part.name or file in part.name], filter="data"
            )
        return Marker(client, exam)

    with client_of(app_of(library)) as client:
        yield unpack


def rows(content):
    table = list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))
    # An export now ends in a record for each question.
    records = {at for row in table for at, cell in enumerate(row) if re.fullmatch("Konkyo: .*(record|記録)", cell)}
    table = [[cell for at, cell in enumerate(row) if at not in records] for row in table]
    return [row if any(row[1:]) else row[:1] for row in table]


def records(content):
    return [json.loads(line) for line in content.splitlines()]


def with_null_totals(released):
    """An answer with no mark and no suggestion used to have the total 0."""
    return [record if record["criteria"] else record | {"total": None} for record in released]


def without_decisions(table):
    """An export now also tells a sampled answer's decision from a picked one's."""
    return [["marked" if cell in ("reviewed", "確認済み", "採点済み") else cell for cell in row] for row in table]


@pytest.mark.parametrize(
    ("archive", "file"),
    [
        pytest.param(archive, file, id=f"{archive.name[:9]}-{file}")
        for archive in ARCHIVES
        for file in sheets_in(archive)
    ],
)
def test_an_exam_exports_what_it_did_whatever_todays_reader_makes_of_its_sheet(stored, tmp_path, archive, file):
    marker, then = stored(archive, file), tmp_path / "exports" / file
    assert records(marker.export("marks.jsonl")) == with_null_totals(records((then / "marks.jsonl").read_bytes()))
    now, before = (
        without_decisions(rows(own)) for own in (marker.export("marks.csv"), (then / "marks.csv").read_bytes())
    )
    if file.endswith((".json", ".jsonl")):
        # Records have no rows to give back, so the fields that their table carries are the reader's choice.
        kept = [header for header in before[0] if header in ("id", "question", "text") or "Konkyo" in header]
        now, before = ([[row[table[0].index(header)] for header in kept] for row in table] for table in (now, before))
    changes = {
        (number, at): new
        for number, both in enumerate(zip(before, now, strict=True))
        for at, (old, new) in enumerate(zip(*both, strict=True))
        if old != new
    }
    assert changes == (BROUGHT_UP_TO_DATE.get(file, {}) if archive == ARCHIVES[0] else {})
    header, *history = rows((then / "history.csv").read_bytes())
    assert {*map(tuple, history)} <= {tuple(row[: len(header)]) for row in rows(marker.export("history.csv"))}
    for found, expected in zip(
        marker.ok("GET", "")["questions"], json.loads((then / "progress.json").read_bytes()), strict=True
    ):
        found["audit"] = found["audit"] and {key: found["audit"][key] for key in expected["audit"]}
        if (expected["audit"] or {}).get("standing_wrong", 0) > 0.05 * expected["answers"]:
            # It was called passed without having proved the limit on all answers.
            expected["audit"]["outcome"] = "unproven"
        assert {key: found[key] for key in expected} == expected
    for name in ("marks.xlsx", "marks.html", "gradebook.xlsx", "feedback.html", "report.html"):
        assert marker.export(name)


def test_an_exam_of_format_1_joins_its_students_rightly_and_takes_appeals(stored):
    marker = stored(ARCHIVES[0], "restarting.csv")
    marker.appeal("A1", {"score": 2})
    second = {
        own["students"][0]["id"]: own["total"] for own in marker.ok("GET", "questions/2/answers?students=1")["answers"]
    }
    _, first_row, _ = load_workbook(io.BytesIO(marker.export("gradebook.xlsx"))).active.values
    assert first_row[-6:-2] == ("A1", "青木", 2, second["A1"])


def test_a_save_of_format_1_can_be_undone_and_its_marks_outlast_its_sheet(stored, tmp_path):
    marker = stored(ARCHIVES[0], "audited.csv")
    (tmp_path / "exams" / marker.id / "sheet" / "audited.csv").write_text("id,answer\nother,other\n")
    before = totals(marker)
    last = next(own for own in marker.ok("GET", "history")["actions"] if own["kind"] == "mark")
    assert marker.ok("DELETE", f"marks/{last['id']}")["decision"] == "auto"
    assert (len(before), totals(marker)) == (129, before)


def test_a_migration_that_fails_leaves_format_1_as_it_was(stored, tmp_path, monkeypatch):
    marker = stored(ARCHIVES[0], "audited.csv")
    with monkeypatch.context() as broken:
        broken.setattr(
            migrations, "MIGRATIONS", (migrations.MIGRATIONS[0], (*migrations.MIGRATIONS[1], "DROP TABLE absent;"))
        )
        assert not marker.call("GET", "").is_success
    assert marker.export("marks.jsonl") == (tmp_path / "exports/audited.csv/marks.jsonl").read_bytes()


def contents(database):
    with closing(sqlite3.connect(database)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0], list(db.iterdump())


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_exam_is_copied_and_then_converted_once(stored, tmp_path, version):
    marker = stored(ARCHIVES[0].with_name(f"version-{version}.tar.xz"), "restarting.csv")
    folder = tmp_path / "exams" / marker.id
    before, copy = contents(folder / "exam.sqlite"), folder / f"exam.version-{version}.sqlite"
    marker.ok("GET", "")
    assert os.name == "nt" or copy.stat().st_mode & 0o777 == 0o600
    assert before[0] == version
    assert contents(copy) == before
    copy.write_bytes(b"not copied again")
    with closing(Library(tmp_path / "exams")) as library, library.exam(marker.id).snapshot() as db:
        assert [source.file for source in db.sources.all()] == ["restarting.csv"]
        assert [(student.id, student.name) for student in db.students.roster()] == [("A1", "青木"), ("A2", "井上")]
        assert [answer.student for answer in db.copies.all()] == ["A1", "A2", "A2", "A1"]
    assert [path.read_bytes() for path in folder.glob("exam.version-*")] == [b"not copied again"]
    assert marker.call("DELETE", "").is_success
    assert list(folder.parent.iterdir()) == []
