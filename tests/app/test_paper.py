"""An exam on paper, through the API. The pile is read when a test says so, in this process."""

import io
import json
import stat
from dataclasses import asdict
from functools import cache

import numpy as np
import pytest
from app.classroom import Marker, as_csv
from PIL import Image

from konkyo._demo.synthetic_pile import NAMES, SyntheticTest, scanned
from konkyo._exam.paper.reader import PileReader, has_work, record_failure, take_turn
from konkyo._scans.recogniser_files import find_recogniser

TEST = SyntheticTest(rows=1)
TERM = "3(1)"
needs_recogniser = pytest.mark.skipif(find_recogniser(download=False) is None, reason="There is no recogniser.")


def saved(pictures, kind="PDF"):
    first, *others = map(Image.fromarray, pictures)
    first.save(file := io.BytesIO(), kind, **({"save_all": True, "append_images": others} if others else {}))
    return file.getvalue()


@cache
def sheet_of(number, seed=0, is_named=True):
    filled = TEST.filled(number).copy()
    if not is_named:
        filled[180:290] = TEST.blank()[180:290]
    return scanned(filled, number + seed)


def foreign():
    return np.kron(np.random.default_rng(0).integers(0, 2, (44, 31), np.uint8) * 255, np.ones((40, 40), np.uint8))


class Desk(Marker):
    @classmethod
    def with_blank(cls, client, library, students=4, test=TEST):
        desk = cls(client, client.post("/v1/exams/empty", params={"name": "Paper"}).json()["id"])
        desk.exam_folder, desk.stored = library.folder / desk.id, library.exam(desk.id)
        desk.ok("PUT", "rubric", params={"file": "rubric.json"}, content=json.dumps(test.rubric()))
        if students:
            desk.give_roster(students)
        desk.add("blank.tif", saved([test.blank(page + 1) for page in range(test.page_count)], "TIFF"))
        desk.ok("PUT", "paper/blank", json={"files": ["blank.tif"]})
        return desk

    def give_roster(self, students):
        rows = [("番号", "氏名"), *((n + 1, NAMES[n]) for n in range(students))]
        self.ok("PUT", "roster", params={"file": "roster.csv"}, content=as_csv(rows))

    def add(self, name, content, **params):
        return self.ok("POST", "paper/files", params={"file": name, **params}, content=content)

    def view(self):
        return self.ok("GET", "paper")

    def accept(self, boxes=None, **more):
        return self.call("PUT", "paper/boxes", json={"boxes": boxes or self.view()["boxes"], "marker": "T", **more})

    def read(self):
        while has_work(self.stored):
            if failure := take_turn(self.stored):
                record_failure(self.stored, failure)
        return self.view()

    def say(self, *words, agreed=False, **more):
        body = {"decisions": words, "marker": "T", **more}
        return self.call("POST", "paper/decisions", params={"agreed": agreed}, json=body)

    def students(self):
        return {one["id"]: one for one in self.ok("GET", "students")["students"]}

    def terms(self):
        """By student, the card of their answer to the term, and a person's score on it."""
        with self.stored.snapshot() as db:
            copies = db.copies.of_question(db.question_named(TERM).id)
            cards = {copy.student: db.card(copy.card) for copy in copies}
        return {who: (card, [mark.score for mark in card.marks.values()]) for who, card in cards.items()}

    def mark_term(self, student, score):
        card = self.terms()[student][0]
        self.mark({"id": card.id, "version": card.version}, {"score": score}).raise_for_status()


@pytest.fixture(autouse=True)
def no_background(monkeypatch):
    monkeypatch.setattr(PileReader, "check", lambda self, exam: None)


def fates(view):
    return [page["fate"] for page in view["pages"]]


@needs_recogniser
def test_a_pile_is_accounted_for_and_put_right_and_marks_follow_their_paper(client, library):
    desk = Desk.with_blank(client, library)
    view = desk.view()
    assert [box["question"] for box in view["boxes"]] == [box.question for box in TEST.boxes]
    assert view["standing"]["step"] == "boxes"
    desk.add("pile.pdf", saved([sheet_of(1), foreign(), sheet_of(2, is_named=False), sheet_of(1, seed=9)]))
    desk.add("broken.pdf", b"%PDF-1.4 and no more")
    assert desk.accept().json()["standing"]["is_busy"]
    view = desk.read()
    assert fates(view) == ["placed", "foreign", "unconfirmed", "doubled", "unreadable"]
    first, other, nameless, twin, broken = (page["key"] for page in view["pages"])
    assert (view["standing"]["step"], view["pages"][3]["twin"]) == ("pile", first)
    assert desk.call("GET", f"paper/pages/{other}").headers["content-type"] == "image/jpeg"
    students = desk.students()
    assert not any(one["absent"] for one in students.values())
    assert [name for name, one in students.items() if not one["in_doubt"]] == ["1"]

    desk.mark_term("1", 2), desk.mark_term("paper-1", 0)
    assert desk.say({"pages": [other, broken], "skip": True}).json()["standing"]["step"] == "names"
    one, two = students["1"]["number"], students["2"]["number"]
    assert desk.say({"pages": [first], "student": one}).status_code == 200
    assert desk.say({"pages": [nameless], "student": one}).json()["error"]["code"] == "two_papers"
    assert desk.say({"pages": [nameless], "student": two}).json()["standing"]["step"] == "done"
    assert [(name, one["absent"]) for name, one in desk.students().items()] == [(n, n in "34") for n in "1234"]
    desk.say({"pages": [first], "student": two}, {"pages": [nameless], "student": one})
    assert {who: scores for who, (_, scores) in desk.terms().items()} == {"1": [0], "2": [2]}

    assert desk.say({"pages": [first], "skip": True}).json()["error"]["code"] == "marks_affected"
    view = desk.say({"pages": [first], "skip": True}, {"pages": [twin], "student": two}, agreed=True).json()
    assert (fates(view)[3], view["pages"][0]["marks"], desk.terms()["2"][1]) == ("placed", 1, [])
    assert fates(desk.say({"pages": [first], "skip": False}).json())[::3] == ["placed", "doubled"]
    assert desk.terms()["2"][1] == [2]

    # The Students page has the last word too.
    desk.signed(f"students/{two}/move", to=students["4"]["number"])
    assert desk.read()["papers"][0]["id"] == "4" and desk.students()["2"]["absent"]

    # A late paper, and a new scan of a page.
    desk.add("image.jpg", saved([sheet_of(3)], "JPEG"))
    desk.add("image.jpg", saved([sheet_of(2, seed=5, is_named=False)], "JPEG"), replaces=nameless, agreed=True)
    view = desk.read()
    assert sorted(paper["id"] for paper in view["papers"]) == ["1", "3", "4"]
    assert [page["file"] for page in view["pages"]][3] == "image (2).jpg"


@needs_recogniser
def test_a_corrected_box_is_read_again_and_takes_a_mark_only_with_consent(client, library):
    desk = Desk.with_blank(client, library, students=0)
    desk.add("pile.pdf", saved([sheet_of(1), sheet_of(2)]))
    desk.accept()
    view = desk.read()
    assert view["standing"]["step"] == "done" and sorted(desk.students()) == ["paper-1", "paper-2"]
    desk.mark_term("paper-1", 2)
    before = desk.terms()

    def nudged(by):
        return [box | {"width": box["width"] - by * (box["question"] == TERM)} for box in view["boxes"]]

    assert desk.ok("POST", "paper/boxes/preview", json={"boxes": nudged(0.01)}) == {
        "questions": [TERM],
        "answers": 2,
        "marked": 1,
    }
    assert desk.accept(nudged(0.01)).json()["error"]["code"] == "marks_affected"
    assert desk.accept(nudged(0.01), marks="keep", version=0).json()["error"]["code"] == "conflict"
    desk.accept(nudged(0.01), marks="keep"), desk.read()
    after = desk.terms()
    assert after["paper-1"] == before["paper-1"] and after["paper-2"][0].id != before["paper-2"][0].id

    # A roster that comes later finds the students, and their marks go with them.
    desk.say({"pages": view["papers"][0]["pages"], "name": "Somebody"})
    assert desk.students()["paper-1"]["name"] == "Somebody"
    desk.give_roster(3), desk.read()
    assert {who: scores for who, (_, scores) in desk.terms().items()} == {"1": [2], "2": []}
    desk.accept(nudged(0.02), marks="reopen"), desk.read()
    assert desk.terms()["1"][1] == []


def test_scans_are_private_and_a_copy_has_only_the_blank_and_boxes(client, library, monkeypatch):
    monkeypatch.setattr("konkyo._scans.recogniser_files.find_recogniser", lambda download: None)
    desk = Desk.with_blank(client, library)
    desk.add("pile.jpg", content := saved([sheet_of(1)], "JPEG"))
    again = desk.call("POST", "paper/files", params={"file": "again.jpg"}, content=content)
    assert again.status_code == 409
    desk.accept([asdict(box) for box in TEST.boxes])
    view = desk.read()
    assert not view["has_recogniser"] and fates(view) == ["unconfirmed"]
    with desk.stored.snapshot() as db:
        position = db.copies.all()[0].position
    assert Image.open(io.BytesIO(desk.call("GET", f"scans/{position}/crop").content)).width > 400
    assert client.get(f"/v1/exams/{desk.id}/scans/{position}/crop", headers={"authorization": ""}).status_code == 401
    assert desk.call("GET", "paper/pages/..%2Fexam.sqlite").status_code == 404
    assert not any(path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO) for path in desk.exam_folder.glob("paper/**/*"))
    assert desk.call("DELETE", "paper/files", params={"file": "pile.jpg"}).status_code == 409

    copy = desk.ok("POST", "copy", params={"name": "Next year"})
    copied = client.get(f"/v1/exams/{copy['id']}/paper").json()
    assert (copied["boxes"], copied["files"], copy["paper"]["step"]) == (view["boxes"], [], "boxes")
    assert [path.suffix for path in (library.folder / copy["id"]).glob("paper/**/*.*")] == [".png"]
    desk.call("DELETE", "")
    assert not desk.exam_folder.exists()


def test_a_pile_over_the_limit_is_refused_before_it_is_decoded(client, library, monkeypatch):
    desk = Marker(client, client.post("/v1/exams/empty", params={"name": "Paper"}).json()["id"])
    monkeypatch.setattr("konkyo._scans.pages.MAX_PAGES", 2)
    reply = desk.call("POST", "paper/files", params={"file": "p.pdf"}, content=saved([foreign()[:99, :99]] * 3))
    assert reply.json()["error"]["message"].startswith("With p.pdf, the pile has over 2 pages")
    assert desk.ok("GET", "")["paper"] is None


@needs_recogniser
def test_backs_join_their_fronts_across_slices_and_nobody_is_named_or_absent_too_soon(client, library, monkeypatch):
    monkeypatch.setattr("konkyo._exam.paper.reader._FIRST_SLICE", 3)
    test = SyntheticTest(page_count=2, rows=1)
    desk = Desk.with_blank(client, library, students=3, test=test)
    front, back = ([scanned(test.filled(number, page), 10 * page + number) for number in (1, 2, 3)] for page in (1, 2))
    desk.add("pile.pdf", saved([front[0], back[0], front[1], back[1]]))
    desk.accept()
    assert take_turn(desk.stored) is None
    view = desk.view()
    assert fates(view) == ["placed", "placed", "waiting", "waiting"] and view["standing"]["is_busy"]
    assert not any(one["absent"] for one in desk.students().values())
    desk.mark_term("1", 2)
    assert [paper["sheets"] for paper in desk.read()["papers"]] == [[1, 2], [1, 2]]
    assert desk.students()["3"]["absent"]

    desk.add("back.pdf", saved([back[2], foreign()]))
    loose, other = desk.read()["pages"][4:]
    assert loose["fate"] == "loose" and not desk.students()["3"]["absent"]
    rows = [row for row in desk.table("marks.csv") if row["id"] not in ("1", "2")]
    assert {row["id"] for row in rows} == {desk.view()["papers"][2]["id"]}
    three = desk.students()["3"]["number"]
    view = desk.say({"pages": [loose["key"]], "student": three}, {"pages": [other["key"]], "skip": True}).json()
    assert view["papers"][2]["missing"] == [1]

    # History takes that back, and the pile follows.
    moved = next(action for action in desk.ok("GET", "history")["actions"] if action["kind"] == "moved")
    desk.signed(f"history/{moved['id']}/undo").raise_for_status()
    assert desk.read()["pages"][4]["fate"] == "loose" and desk.terms()["1"][1] == [2]


def test_the_rubrics_form_has_the_questions_of_an_exam_with_no_sheet(client, library):
    desk = Desk.with_blank(client, library)
    before = desk.ok("GET", "rubric-form")["questions"]
    desk.accept().raise_for_status()
    after = desk.ok("GET", "rubric-form")
    assert [form["name"] for form in before] == list(TEST.options) and after["questions"] == before
    form = after["questions"][0] | {"prompt": "選べ。"}
    assert (
        desk.ok("PUT", "rubric-form", json={"questions": [form], "version": after["version"]})["questions"][0] == form
    )
