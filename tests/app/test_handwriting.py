"""Handwritten answers in an exam: each image is marked on its own, and its reading can be corrected."""

import ast
import io
import json
import zipfile
from pathlib import Path

import pytest
from app.classroom import Marker, texts, truth
from PIL import Image

import konkyo._exam
from konkyo._cli.commands.serve import _exam_for
from konkyo._exam.rubric_changes import change_rubric
from konkyo._exam.training import train_question
from konkyo._files import ReadOptions, load_sheet
from konkyo._files.rubrics import rubric_from_dict
from konkyo._grading.model_folder import read_folder
from konkyo._text.batch import fingerprints
from konkyo.scorers._base import Settings

CHOICE = {"accept": ["ア"], "among": list("アイウエ")}
TERM = {"accept": ["細胞壁"]}
PHRASE = {"criteria": {"score": {"scores": [0, 2], "key_phrases": ["気圧"]}}}


def keyed(key, **more):
    return {"criteria": {"score": {"scores": [0, 2], "key": key}}, **more}


def write_sheet(folder, readings, /, **scan):
    folder.mkdir(exist_ok=True)
    Image.new("L", (60, 20), 200).save(folder / "crop.jpg")
    Image.new("L", (60, 90), 200).save(folder / "page.jpg")
    lines = []
    for number, text in enumerate(readings):
        read = {"confidence": 0.999, "empty": not text, "kind": "choice" if len(text) == 1 else "text"}
        read["characters"] = [[at / 50, 0, 0.02, 1] for at in range(len(text))]
        read["doubts"] = ["unreadable"] * (text == "〓")
        record = {"file": "pile.pdf", "page": number + 1, "crop": "crop.jpg", "image": "page.jpg"} | read | scan
        lines.append(json.dumps({"id": f"s{number}", "question": "q", "text": text, "scan": record}))
    (folder / "answers.jsonl").write_text("\n".join(lines))
    return folder / "answers.jsonl"


class Reader(Marker):
    def screen(self):
        return self.ok("GET", "grid/1/screen")

    def card(self, student):
        (answer,) = self.ok("GET", f"questions/1/answers?students=true&search={student}")["answers"]
        return answer

    def totals(self):
        answers = self.ok("GET", "questions/1/answers?students=true")["answers"]
        return [one["total"] for one in sorted(answers, key=lambda one: one["handwriting"]["copy"])]

    def give(self, student, score, **more):
        card = self.card(student)
        body = {"marker": "T", "answer": card["id"], "version": card["version"], "scores": {"score": score}}
        return self.call("POST", "marks", json=body | more)

    def correct(self, student, text, seen=None):
        card = self.card(student)
        body = {"marker": "T", "seen": seen or card["text"], "text": text}
        return self.call("PUT", f"answers/{card['id']}/reading", json=body)

    def move(self, reply, verb):
        self.ok("POST", f"history/{reply.json()['id']}/{verb}", json={"marker": "T"})


@pytest.fixture
def opened(client, library, tmp_path):
    def open_(question, readings, way="groups", **scan):
        sheet = write_sheet(tmp_path / "scanned", readings, **scan)
        exam = _exam_for(sheet, library, ReadOptions())
        change_rubric(exam, rubric_from_dict({"questions": {"q": question}}))
        reader = Reader(client, exam.id)
        reader.call("POST", f"grid/start?way={way}").raise_for_status()
        return reader

    return open_


def test_equal_readings_are_neighbours_and_each_takes_only_its_own_mark(opened):
    reader = opened(keyed(TERM), ["細胞壁", "核", "細胞壁", "細胞壁。", "核", "", ""])
    cards = reader.screen()["cards"]
    assert [card["text"][0] for card in cards] == list("細細細核核")
    assert {(card["copies"], len(card["variants"]), card["handwriting"]["by_stroke"]) for card in cards} == {
        (1, 0, True)
    }
    assert reader.card("s0")["similar"] == []
    twin = reader.card("s2")
    assert reader.give("s0", 2, together=[{"answer": twin["id"], "version": twin["version"]}]).status_code == 422
    assert reader.give("s0", 2).is_success
    assert reader.give("s5", 2).is_success
    assert reader.totals()[:6] == [2, None, None, None, None, 2]
    assert reader.card("s6")["decision"] == "auto"
    picture = reader.call("GET", f"scans/{twin['handwriting']['copy']}/crop")
    assert Image.open(io.BytesIO(picture.content)).size == (60, 20)


def test_a_corrected_key_reopens_a_persons_mark_and_credits_no_unseen_image(opened):
    reader = opened(keyed(TERM), ["細胞壁", "細胞膜", "細胞膜", "核", "〓", "〓"])
    for student, score in {"s0": 2, "s1": 0, "s3": 0, "s4": 0, "s5": 2}.items():
        assert reader.give(student, score).is_success
    path = f"short/accept/{reader.card('s1')['id']}"
    listed = reader.ok("POST", f"{path}/preview", json={})
    assert (listed["changed"], [one["handwriting"]["copy"] for one in listed["students"]]) == (0, [1, 4])
    reader.call("POST", path, json={}).raise_for_status()
    assert reader.totals() == [2, None, None, 0, None, 2]
    assert reader.call("POST", f"short/accept/{reader.card('s4')['id']}", json={}).is_client_error


def test_unread_writing_gets_no_suggestion_and_breaks_no_rule(opened):
    reader = opened(keyed(TERM, rules=[{"min_length": 3, "penalty": "zero"}]), ["〓"] * 20)
    assert reader.give("s0", 2).is_success
    assert reader.give("s1", 0).is_success
    screen, look = reader.screen(), reader.ok("GET", "grid/1/class")
    assert (screen["kind"], [card["suggested"] for card in screen["cards"]]) == ("by_eye", [{}] * 18)
    assert (reader.card("s2")["suggestion"], reader.totals()[:2], look["mismatches"]) == (None, [2, 0], [])


def test_correcting_a_reading_hands_its_automatic_mark_to_a_person_until_it_is_undone(opened):
    reader = opened(keyed(CHOICE), ["ア", "イ", "イ"])
    assert reader.totals() == [2, 0, 0]
    corrected = reader.correct("s1", "ア")
    assert reader.totals() == [2, None, 0]
    assert [card["suggested"]["score"]["score"] for card in reader.screen()["cards"]] == [2]
    assert reader.correct("s1", "ウ", seen="イ").status_code == 409
    assert reader.ok("GET", "history")["actions"][0]["reading"] == ["イ", "ア"]
    reader.move(corrected, "undo")
    assert (reader.card("s1")["text"], reader.totals()) == ("イ", [2, 0, 0])
    reader.move(corrected, "redo")
    assert reader.give("s1", 2).is_success
    reader.move(corrected, "undo")
    assert (reader.card("s1")["text"], reader.totals()) == ("イ", [2, 2, 0])


def test_a_corrected_reading_keeps_the_mark_and_its_evidence_and_is_exported(opened, tmp_path):
    reader = opened(PHRASE, ["気庄が低い", "寒いから"])
    marked = reader.give("s0", 2, evidence={"score": [[0, 2]]})
    corrected = reader.correct("s0", "山は気圧が低い")
    card = reader.card("s0")
    assert (card["total"], card["marks"]["score"]["evidence"]) == (2, [[2, 4]])
    assert [place and place[0] for place in card["handwriting"]["characters"][:4]] == [None, None, 0, 0.02]
    assert reader.correct("s1", "寒いからだ").is_success
    feedback = reader.export("feedback.html").decode()
    assert feedback.count('<img src="data:image/jpeg') == 2 and "気庄" not in feedback
    for name in ("marks.csv", "marks.xlsx"):
        (tmp_path / name).write_bytes(reader.export(name))
        first = load_sheet(tmp_path / name, ReadOptions())[0]
        assert (first.text, first.scan.reading) == ("山は気圧が低い", "気庄が低い")
    reader.move(corrected, "undo")
    reader.move(marked, "undo")
    assert reader.totals() == [None, None]


def test_a_model_learns_from_the_readings_as_the_recogniser_gave_them(opened, library):

    readings = texts(120)
    reader = opened({"criteria": {"score": {"scores": [0, 2]}}}, readings, "sample")
    first = reader.ok("GET", "questions/1/next")
    assert len(first["ahead"]) == 1
    student = f"s{first['answer']['handwriting']['copy']}"
    assert reader.correct(student, first["answer"]["text"] + "（直した）").is_success
    while (answer := reader.ok("GET", "questions/1/next")["answer"])["purpose"] == "sample":
        reader.give(f"s{answer['handwriting']['copy']}", truth(answer["text"])["B"])
    train_question(exam := library.exam(reader.id), 1)
    model = read_folder(exam.model_folder(1), Settings())[0]["q"]
    assert model.tested_on_scans
    assert set(model.held_out.texts) <= set(fingerprints(readings))
    assert reader.progress()["automatic"] > 0


def test_every_answer_that_is_made_from_a_card_has_its_scan():
    made = [
        (path.name, ast.unparse(call))
        for path in Path(konkyo._exam.__file__).parent.rglob("*.py")
        if path.parent.name != "migrations"
        for call in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(call, ast.Call) and ast.unparse(call.func) == "Answer" and "card" in ast.unparse(call)
    ]
    assert len(made) > 5
    assert [place for place in made if "scan=" not in place[1]] == []


@pytest.mark.parametrize("how", ["parent", "absolute", "folder", "link", "no_picture"])
def test_serve_takes_only_pictures_from_the_sheets_own_folder(opened, library, tmp_path, how):
    Image.new("L", (9, 9)).save(other := tmp_path / "other.jpg")
    (folder := tmp_path / "scanned").mkdir()
    (folder / "link.jpg").symlink_to(other)
    (folder / "notes.jpg").write_text("notes")
    names = {"parent": "../other.jpg", "absolute": str(other), "folder": "other.jpg", "link": "link.jpg"}
    name = names.get(how, "notes.jpg")
    reader = opened(keyed(CHOICE), ["ア"], crop=name, image=name, folder=str(tmp_path))
    assert not (library.exam(reader.id).folder / "paper").exists()
    assert reader.call("GET", "scans/0/crop").status_code == 404
    assert "data:image/jpeg" not in reader.export("marks.html").decode()
    assert not [name for name in zipfile.ZipFile(io.BytesIO(reader.export("marks.xlsx"))).namelist() if "media" in name]


def test_an_uploaded_sheet_says_that_it_has_no_pictures_and_its_readings_settle_nothing(client, library, tmp_path):
    sheet = write_sheet(tmp_path, ["ア", "イ", ""], folder=str(tmp_path))
    exam = library.create(sheet.name, sheet.read_bytes())
    change_rubric(exam, rubric_from_dict({"questions": {"q": keyed(CHOICE)}}))
    reader = Reader(client, exam.id)
    assert [warning["code"] for warning in reader.ok("GET", "sheet-form")["warnings"]] == ["no_picture"]
    reader.call("POST", "grid/start?way=groups").raise_for_status()
    assert (reader.totals(), [card["suggested"] for card in reader.screen()["cards"]]) == ([None] * 3, [{}] * 3)
    assert "data:image/jpeg" not in reader.export("marks.html").decode()


def test_a_keys_marks_on_readings_can_be_audited(opened):
    reader = opened(keyed(CHOICE), ["ア"] * 6 + [""])
    (question,) = reader.ok("GET", "")["questions"]
    assert (question["stage"], question["audit_size"]) == ("done", 6)
    reader.ok("POST", "questions/1/audit", json={"size": 3})
    (question,) = reader.ok("GET", "")["questions"]
    assert (question["stage"], question["audit"]["population"]) == ("audit", 6)


def test_a_rule_waits_for_a_person_to_check_the_reading(opened):
    reader = opened(keyed(TERM, rules=[{"max_length": 2, "penalty": "zero"}]), ["細胞壁", "核"])
    assert reader.give("s0", 2).is_success
    assert reader.totals()[0] == 2
    assert reader.correct("s0", "細胞壁*").is_success
    assert reader.totals()[0] == 0
