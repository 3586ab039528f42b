"""An exam's sources, its students and their answers, as the store keeps them."""

import sqlite3
from contextlib import closing

import pytest
from app.classroom import Marker, as_csv

from konkyo._core.scan import Scan

ROWS = [
    ("学籍番号", "氏名", "設問", "解答", "得点"),
    ("A2", "井上", "問1", "寒いから。", 0),
    ("A1", "青木", "問1", "気圧が低いから。", 2),
    ("A3", "上田", "問1", "気圧が低いから。", 2),
    ("A1", "青木", "問2", "凝固点が下がるから。", 2),
    ("A2", "井上", "問2", "塩が溶けるから。", 1),
]


@pytest.fixture
def started(client):
    questions = {name: {"criteria": {"score": {"scores": [0, 1, 2]}}} for name in ("問1", "問2")}
    return Marker.starting(client, as_csv(ROWS), {"questions": questions})


@pytest.fixture
def exam(started, library):
    return library.exam(started.id)


def test_starting_gives_the_exam_its_source_and_its_students(exam):
    with exam.snapshot() as db:
        assert [(source.kind, source.file) for source in db.sources.all()] == [("sheet", "class.csv")]
        assert [(student.id, student.name, student.missing, student.absent) for student in db.students.roster()] == [
            ("A2", "井上", (), False),
            ("A1", "青木", (), False),
            ("A3", "上田", ("問2",), False),
        ]
        assert [answer.student for answer in db.copies.all()] == [row[0] for row in ROWS[1:]]
        assert list(db.sources.sheet(db.sources.all()[0])) == list(exam.load_sheet(db))


def test_search_appeals_and_exports_take_a_students_name_from_the_roster(started, exam):
    with closing(sqlite3.connect(exam.folder / "exam.sqlite")) as db, db:
        db.execute("UPDATE students SET name = '青山', name_key = '青山' WHERE id = 'A1'")
    assert started.answers(search="青木") == []
    assert started.student("青山")["copy"]["name"] == "青山"
    assert started.appeal("青山", {"score": 1}).is_success
    for name in ("history.csv", "feedback.html"):
        assert "青山" in started.export(name).decode()


def test_an_answers_image_is_kept_until_another_replaces_it(exam):
    image = Scan(file="scans/pile.pdf", page=2, box=(0.1, 0.25, 0.8, 0.25))
    with exam.writing() as db:
        assert db.answers.scans([0]) == {}
        db.answers.attach_scan(0, image)
    with exam.writing() as db:
        assert db.answers.scans([0, 1]) == {0: image}
        db.answers.attach_scan(0, Scan(file="scans/pile.pdf", page=3))
        assert db.answers.scans([0])[0].page == 3
