"""Second thoughts about an exam on paper: its keys, its questions, its blank, its order and its late pages."""

import hashlib
import json
import threading
from dataclasses import asdict
from http.server import HTTPServer

import pypdfium2 as pdfium
import pytest
from app.test_paper import TERM, TEST, Desk, fates, needs_recogniser, no_background, saved, sheet_of  # noqa: F401
from huggingface_hub import constants
from scorers.test_pretrained_files import Hub

from konkyo._demo.synthetic_pile import SyntheticTest, scanned
from konkyo._scans import recogniser_files

pytestmark = needs_recogniser
BOXES = [asdict(box) for box in TEST.boxes]
DRAWING = {"marks_only": True, "criteria": {"score": {"scores": [0, 1, 2, 3]}}}


def desk_with(client, library, questions, students=3):
    desk = Desk(client, client.post("/v1/exams/empty", params={"name": "Paper"}).json()["id"])
    desk.stored = library.exam(desk.id)
    put_rubric(desk, questions).raise_for_status()
    desk.give_roster(students)
    desk.add("blank.png", saved([TEST.blank()], "PNG"))
    desk.ok("PUT", "paper/blank", json={"files": ["blank.png"]})
    return desk


def put_rubric(desk, questions, **params):
    return desk.call("PUT", "rubric", params={"file": "r.json", **params}, content=json.dumps({"questions": questions}))


def cards(desk, question):
    with desk.stored.snapshot() as db:
        return {copy.student: db.card(copy.card) for copy in db.copies.of_question(db.question_named(question).id)}


def mark(desk, card, score):
    desk.mark({"id": card.id, "version": card.version}, {"score": score}).raise_for_status()


def scores(desk, question):
    return {who: [one.score for one in card.marks.values()] for who, card in cards(desk, question).items()}


def test_a_new_key_reads_again_only_what_no_person_marked_and_a_question_can_be_added(client, library, monkeypatch):
    monkeypatch.setattr("konkyo._exam.paper.reader._ANSWERS_AT_ONCE", 1)
    questions = TEST.rubric()["questions"]
    first = {name: one for name, one in questions.items() if name != "2(2)"}
    first["2(1)"] = {"criteria": {"score": {"scores": [0, 2], "key": {"accept": ["日光"]}}}}
    desk = desk_with(client, library, first)
    desk.add("pile.pdf", saved([sheet_of(1), sheet_of(2)]))
    desk.accept([box for box in BOXES if box["question"] != "2(2)"]).raise_for_status()
    desk.read()
    mark(desk, cards(desk, "2(1)")["1"], 0)
    before = cards(desk, "1(1)")
    assert cards(desk, "2(1)")["2"].scan.kind == "text"

    put_rubric(desk, first | {"2(1)": questions["2(1)"]}, marks="keep").raise_for_status()
    assert desk.view()["standing"]["is_busy"] and fates(desk.read()) == ["placed", "placed"]
    again = cards(desk, "2(1)")["2"]
    assert (again.scan.kind, again.text, again.automatic) == ("number", TEST.answers(2)["2(1)"], True)
    assert scores(desk, "2(1)")["1"] == [0] and cards(desk, "1(1)") == before
    assert [one["missing"] for one in desk.students().values() if not one["absent"]] == [[], []]

    mistyped = {name.replace("1(1)", "1(7)"): one for name, one in questions.items()}
    assert "lacks '1(1)'" in put_rubric(desk, mistyped).json()["error"]["message"]
    put_rubric(desk, questions | {"Oral": DRAWING}).raise_for_status()
    assert desk.view()["standing"]["step"] == "boxes" and desk.students()["1"]["missing"] == ["2(2)"]
    desk.accept(BOXES).raise_for_status(), desk.read()
    assert {who: card.text for who, card in cards(desk, "2(2)").items()} == {
        str(n): TEST.answers(n)["2(2)"] for n in (1, 2)
    }
    assert all(card.automatic for card in cards(desk, "2(2)").values()) and set(cards(desk, "Oral")) == {"1", "2"}
    assert desk.students()["1"]["missing"] == [] and scores(desk, "2(1)")["1"] == [0]
    assert all(map(desk.export, ("gradebook.xlsx", "marks.xlsx", "papers.pdf", "history.csv")))


def test_a_drawing_is_marked_from_its_box_and_a_typed_mark_stays_with_its_student(client, library):
    desk = desk_with(client, library, TEST.rubric()["questions"] | {TERM: DRAWING})
    desk.add("pile.pdf", saved([sheet_of(1), sheet_of(2, is_named=False)]))
    desk.accept(BOXES).raise_for_status()
    named, nameless = (page["key"] for page in desk.read()["pages"])
    number = {who: one["number"] for who, one in desk.students().items()}
    drawn = cards(desk, TERM)
    assert drawn["1"].scan and drawn["paper-1"].scan and not drawn["2"].scan
    mark(desk, drawn["1"], 3), mark(desk, drawn["2"], 1)
    desk.say({"pages": [nameless], "student": number["2"]}).raise_for_status()
    assert scores(desk, TERM) == {"1": [3], "2": [1]}
    desk.say({"pages": [nameless], "student": number["3"]}).raise_for_status()
    assert scores(desk, TERM) == {"1": [3], "3": []} and cards(desk, TERM)["3"].scan.page == 2

    # A page that was left out brings its marks back, even to somebody else.
    desk.say({"pages": [named], "skip": True}, agreed=True).raise_for_status()
    desk.say({"pages": [named], "skip": False, "student": number["2"]}).raise_for_status()
    assert scores(desk, TERM) == {"2": [3], "3": []} and set(cards(desk, "1(1)")) == {"2", "3"}
    page = pdfium.PdfDocument(desk.export("papers.pdf"))[0].get_textpage().get_text_range()
    assert "川口" in page and "3" in page.split() and TERM not in page


def test_a_blank_is_computed_from_three_papers(client, library):
    desk = Desk(client, client.post("/v1/exams/empty", params={"name": "Paper"}).json()["id"])
    desk.stored = library.exam(desk.id)
    put_rubric(desk, TEST.rubric()["questions"]), desk.give_roster(3)
    desk.add("pile.pdf", saved([sheet_of(1), sheet_of(2)]))
    assert "page 1 has 2" in desk.call("PUT", "paper/blank", json={}).json()["error"]["message"]
    desk.add("third.pdf", saved([sheet_of(3)]))
    view = desk.ok("PUT", "paper/blank", json={})
    assert [box["question"] for box in view["boxes"]] == [box["question"] for box in BOXES]
    desk.accept().raise_for_status()
    assert fates(desk.read()) == ["placed"] * 3
    for name in ("1(1)", "2(1)"):
        read = {who: card.text for who, card in cards(desk, name).items()}
        assert read == {str(n): TEST.answers(n)[name] for n in (1, 2, 3)}


def test_backs_follow_a_corrected_order_even_after_the_names_were_confirmed(client, library):
    test = SyntheticTest(page_count=2, rows=1)
    desk = Desk.with_blank(client, library, students=2, test=test)
    desk.add(
        "pile.pdf", saved([scanned(test.filled(n, page), n + page) for n, page in ((1, 1), (2, 1), (2, 2), (1, 2))])
    )
    desk.accept().raise_for_status()
    assert fates(desk.read()) == ["placed", "placed", "loose", "loose"]

    def order(backs):
        view = desk.ok("PUT", "paper/backs", json={"backs": backs, "marker": "T"})
        return view, {who: card.scan.page for who, card in cards(desk, "6(1)").items()}

    view, pages = order("same")
    assert pages == {"1": 3, "2": 4}
    desk.say(*({"pages": paper["pages"], "student": paper["student"]} for paper in view["papers"])).raise_for_status()
    mark(desk, cards(desk, "6(1)")["1"], 2)
    assert order("reversed")[1] == {"1": 4, "2": 3} and scores(desk, "6(1)") == {"1": [], "2": [2]}
    assert not any(one["in_doubt"] or one["missing"] for one in desk.students().values())


def test_a_late_page_waits_until_a_person_reopens_what_was_finalised(client, library):
    desk = desk_with(client, library, {TERM: TEST.rubric()["questions"][TERM]})
    desk.add("first.pdf", saved([sheet_of(1)]))
    desk.accept([box for box in BOXES if box["question"] in ("", TERM)]).raise_for_status(), desk.read()
    desk.mark_term("1", 2)
    desk.signed("finalise").raise_for_status()
    desk.add("late.pdf", saved([sheet_of(2)]))
    view = desk.read()
    assert (view["failure"]["code"], view["standing"]["step"], scores(desk, TERM)) == ("finalised", "pile", {"1": [2]})
    assert desk.say().json()["error"]["code"] == "finalised"
    view = desk.say(reopening="A late paper").json()
    assert (view["failure"], fates(view), scores(desk, TERM)) == (None, ["placed"] * 2, {"1": [2], "2": []})
    assert "A late paper" in [action["reason"] for action in desk.ok("GET", "history")["actions"]]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A hub on this machine with the installed recogniser for the makers' file. No other can be found."""
    found = recogniser_files.find_recogniser(download=False)
    folder, model = (found, found / "inference.onnx") if found.is_dir() else (found.parent, found)
    settings = folder / "inference.yml"
    server = HTTPServer(("127.0.0.1", 0), Hub)
    server.files = {
        "inference.onnx": model.read_bytes(),
        "inference.yml": settings.read_bytes() if settings.exists() else b"{}",
    }
    server.asked, server.is_down, address = [], False, f"http://127.0.0.1:{server.server_port}"
    for name, value in {
        "ENDPOINT": address,
        "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "cache"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
    }.items():
        monkeypatch.setattr(constants, name, value)
    monkeypatch.delenv("KONKYO_RECOGNISER", raising=False)
    monkeypatch.setattr(recogniser_files, "_in_wheel", lambda: None)
    monkeypatch.setattr(recogniser_files, "MAKERS_SHA256", hashlib.sha256(server.files["inference.onnx"]).hexdigest())
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown(), server.server_close()


def test_the_recogniser_is_downloaded_and_then_reads_the_pile(client, library, hub):
    desk = desk_with(client, library, TEST.rubric()["questions"])
    desk.add("pile.pdf", saved([sheet_of(1)]))
    desk.accept(BOXES).raise_for_status()
    assert fates(desk.read()) == ["unconfirmed"] and not hub.asked
    desk.mark_term("paper-1", 2)
    hub.is_down = True
    assert "Cannot download" in desk.call("POST", "paper/recogniser").json()["error"]["message"]
    hub.is_down = False
    assert desk.ok("POST", "paper/recogniser")["has_recogniser"] and fates(desk.read()) == ["placed"]
    assert cards(desk, "2(1)")["1"].text == TEST.answers(1)["2(1)"] and scores(desk, TERM) == {"1": [2]}
    assert set(desk.students()) == {"1", "2", "3"}
