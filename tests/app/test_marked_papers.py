"""Marked papers in the app: their files, their look and its preview. The papers are synthetic."""

import base64
import io
import zipfile
from contextlib import closing
from dataclasses import asdict

import pypdfium2 as pdfium
import pytest
from app.classroom import Marker, as_csv, server
from app.test_paper import Desk, saved
from PIL import Image
from playwright.sync_api import expect

from konkyo._core.records import Answer
from konkyo._core.scan import Scan
from konkyo._demo.synthetic_pile import SyntheticTest, scanned
from konkyo._exam.additions import Incoming, add_answers, new_student
from konkyo._exam.paper.reader import PileReader
from konkyo._exam.standing import Signer
from konkyo._exam.store import Exam

TEST = SyntheticTest(rows=1)
BOXES = [box for box in TEST.boxes if box.role == "answer"]
STYLE = {"size": 9, "place": "left", "total_x": 0.2, "total_y": 0.9, "paper": "B5", "one_sided": True}


def scanned_exam(client, folder, image="paper/{}/page.jpg"):
    """Two students' marked papers, and one whose name is not confirmed."""
    teacher = Marker(client, client.post("/v1/exams/empty?name=理科").json()["id"])
    teacher.ok(
        "PUT", "rubric", json={"questions": {key: {"criteria": {"score": {"scores": [0, 2]}}} for key in TEST.options}}
    )
    teacher.ok("PUT", "roster?file=名簿.csv", content=as_csv([("番号", "氏名"), (1, "山田"), (2, "川口")]))
    teacher.call("POST", "grid/start").raise_for_status()
    assert not teacher.ok("GET", "marked-papers")["has_scans"]
    with closing(Exam(folder / teacher.id)) as exam, exam.writing() as db:
        students = [student.number for student in db.students.roster()]
        students.append(new_student(db, id="paper-3", name="", in_doubt=True))
        incoming = []
        for place, student in enumerate(students, 1):
            (path := exam.folder / image.format(place)).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(TEST.filled(place)).save(path)
            for index, box in enumerate(BOXES):
                area = (box.left, box.top, box.width, box.height)
                scan = Scan(file="pile.pdf", page=place, box=area, image=image.format(place), unconfirmed=place == 3)
                answer = Answer(text="答え", question=box.question, scores={"score": 2 * (index >= place)}, scan=scan)
                incoming.append(Incoming(student, answer))
        add_answers(db, db.sources.add("scans", "pile.pdf"), incoming, Signer())
    return teacher


def texts(pdf):
    return [page.get_textpage().get_text_range() for page in pdfium.PdfDocument(pdf)]


def test_the_papers_follow_the_exams_style_which_its_copy_keeps(client, library):
    teacher = scanned_exam(client, library.folder)
    first, back, second, _, nameless = texts(teacher.export("papers.pdf"))
    assert ("山田" in first, "10/12" in first, back, "川口" in second, "8/12" in second) == (True, True, "", True, True)
    assert "/12" not in nameless
    assert teacher.call("PUT", "marked-papers", json=STYLE | {"size": 40}).status_code in (400, 422)
    assert teacher.call("PUT", "marked-papers", json=STYLE).is_success
    document = pdfium.PdfDocument(teacher.export("papers.pdf"))
    assert (len(document), round(document[0].get_height() * 25.4 / 72)) == (3, 257)
    with zipfile.ZipFile(io.BytesIO(teacher.export("papers.zip"))) as archive:
        assert ["山田" in texts(archive.read(name))[0] for name in archive.namelist()] == [True, False, False]
    preview = teacher.ok("GET", "marked-papers/preview?paper=9&page=9")
    assert (preview["paper"], preview["page"], preview["names"][2], preview["unfinished"]) == (2, 0, "", 1)
    assert Image.open(io.BytesIO(base64.b64decode(preview["jpeg"]))).mode == "RGB"
    copy = teacher.call("POST", "copy?name=来年").json()
    assert Marker(client, copy["id"]).ok("GET", "marked-papers") == {"style": STYLE, "has_scans": False}


def test_a_picture_outside_the_exams_own_is_refused(client, library):
    teacher = scanned_exam(client, library.folder, "paper/../elsewhere/{}.jpg")
    for part in ("exports/papers.pdf", "marked-papers/preview"):
        assert "no picture of pile.pdf" in teacher.call("GET", part).json()["error"]["message"]


def test_a_pile_goes_back_whole_and_under_the_name_that_a_person_gave(client, library, monkeypatch):
    monkeypatch.setattr(PileReader, "check", lambda self, exam: None)
    test = SyntheticTest(page_count=2, rows=1)
    desk = Desk(client, client.post("/v1/exams/empty?name=理科").json()["id"])
    desk.stored = library.exam(desk.id)
    desk.ok("PUT", "rubric", json=TEST.rubric())
    desk.give_roster(2)
    desk.add("blank.pdf", saved([test.blank(1), test.blank(2)]))
    desk.ok("PUT", "paper/blank", json={"files": ["blank.pdf"]})
    desk.add("pile.pdf", saved([scanned(test.filled(1, page), page) for page in (1, 2)]))
    desk.accept([asdict(box) for box in test.boxes if box.page == 1]).raise_for_status()
    (paper,) = desk.read()["papers"]
    desk.say({"pages": paper["pages"], "student": desk.students()["2"]["number"]}).raise_for_status()
    document = pdfium.PdfDocument(desk.export("papers.pdf"))
    assert [len(list(page.get_objects(filter=[pdfium.raw.FPDF_PAGEOBJ_IMAGE]))) for page in document] == [1, 1]
    assert "川口" in document[0].get_textpage().get_text_range()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="module")
def link(browser, folder):
    with server(folder) as (_, printed):
        yield printed


@pytest.mark.parametrize("locale", ["ja"])
def test_the_total_is_placed_in_the_preview_and_the_papers_are_downloaded(page, api, link, folder):
    teacher = scanned_exam(api, folder / "exams")
    page.goto(f"{link.split('#')[0]}#/exams/{teacher.id}/export")
    page.click(".marked-papers summary")
    layer = page.locator(".total-layer")
    expect(page.locator(".paper-preview img")).not_to_have_js_property("naturalWidth", 0)
    size = layer.bounding_box()
    layer.click(position={"x": 0.2 * size["width"], "y": 0.45 * size["height"]})
    page.keyboard.press("Shift+ArrowRight")
    page.fill("[name=size]", "9")
    page.get_by_text("次の生徒").click()
    expect(page.locator("[name=student] option:checked")).to_contain_text("川口")
    page.uncheck("[name=two_sided]")
    with page.expect_download() as download:
        page.click("[data-file='papers.pdf']")
    style = teacher.ok("GET", "marked-papers")["style"]
    assert (style["total_x"], style["total_y"], style["size"]) == pytest.approx((0.25, 0.45, 9), abs=0.01)
    document = pdfium.PdfDocument(download.value.path().read_bytes())
    text = (second := document[1]).get_textpage()
    left, bottom, *_ = text.get_charbox(text.search("8/12").get_next()[0] + 2)
    place = (left / second.get_width(), 1 - bottom / second.get_height())
    assert (len(document), place) == (3, pytest.approx((0.25, 0.45), abs=0.09))
