"""An exam's sources, its students and their answers, as the store keeps them."""

import sqlite3
from contextlib import closing

import pytest
from app.classroom import Marker, as_csv, totals

from konkyo._exam.store.students import Image, NewAnswer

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
        assert db.sources.sheet(1, db.students.roster()).roster.students == exam.load_sheet(db).roster.students


def test_search_appeals_and_exports_take_a_students_name_from_the_roster(started, exam):
    with closing(sqlite3.connect(exam.folder / "exam.sqlite")) as db, db:
        db.execute("UPDATE students SET name = '青山', name_key = '青山' WHERE id = 'A1'")
    assert started.answers(search="青木") == []
    assert started.student("青山")["copy"]["name"] == "青山"
    assert started.appeal("青山", {"score": 1}).is_success
    for name in ("history.csv", "feedback.html"):
        assert "青山" in started.export(name).decode()


def test_an_absent_student_takes_a_place_on_the_roster_and_changes_no_mark(started, exam):
    before = totals(started)
    with exam.writing() as db:
        db.students.add("A9", "渡辺")
        absent = db.students.add("A0", "相川", before=db.students.roster()[1].number)
        db.students.set_absent(absent, absent=True)
        roster = db.students.roster()
        assert [student.id for student in roster] == ["A2", "A0", "A1", "A3", "A9"]
        assert [student.id for student in roster if student.absent] == ["A0"]
        db.students.set_absent(absent, absent=False)
        assert not any(student.absent for student in db.students.roster())
    assert totals(started) == before


def test_a_late_answer_comes_from_another_source_and_waits_for_a_person(started, exam):
    with exam.writing() as db:
        source, student = db.sources.add("scans", "late.pdf"), db.students.add("A4", "遠藤")
        late = NewAnswer(db.answers.next_position(), "A4", student, source, draw=3)
        card = db.setup.add_card(1, "空気が薄いから。", [late], blank=False, by_hand=True)
        db.ledger.enter_first(db.ledger.begin("sheet", None, "late.pdf"), card)
        assert [source.file for source in db.sources.all()] == ["class.csv", "late.pdf"]
        assert db.answers.counts() == (6, 1)
        assert len(db.sources.sheet(1, db.students.roster()).roster.students) == 3
    copy = started.student("遠藤")["copy"]
    assert (copy["number"], copy["id"], copy["decision"]) == (5, "A4", "review")


def test_a_persons_reading_of_an_image_outlasts_a_recognisers(exam):
    image = Image("scans/pile.pdf", 2, (0.1, 0.25, 0.9, 0.5))
    with exam.writing() as db:
        assert (db.answers.image(0), db.answers.readings(0)) == (None, [])
        db.answers.attach_image(0, image)
        db.answers.add_reading(0, "塞いから。", "recogniser", 0.6)
        db.answers.add_reading(0, "寒いから。", "teacher")
        db.answers.add_reading(0, "寒いがら。", "recogniser", 0.7)
    with exam.writing() as db:
        assert (db.answers.image(0), db.answers.image(1)) == (image, None)
        assert [(reading.text, reading.confidence) for reading in db.answers.readings(0)] == [
            ("寒いから。", None),
            ("寒いがら。", 0.7),
            ("塞いから。", 0.6),
        ]
        db.answers.attach_image(0, Image("scans/pile.pdf", 3, image.box))
        assert (db.answers.image(0).page, db.answers.readings(0)) == (3, [])
