"""Reading the boxes of an aligned page: ink, lines, choices and numbers."""

import json
import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from handwriting_glyphs import SYMBOLS

from konkyo import Answer
from konkyo._core.scan import UNREAD, Scan
from konkyo._files.rubrics import rubric_from_dict
from konkyo._marking.readings import doubts_about
from konkyo._scans.boxes import Box
from konkyo._scans.ink import Form
from konkyo._scans.lines import layouts
from konkyo._scans.reading import PageReader
from konkyo._scans.recogniser import Recogniser
from konkyo._scans.recogniser_files import find_recogniser

CHOICE = {"accept": ["ア"], "among": list("アイウエ")}
NUMBER = {"number": 7}
BOX = Box("answer", "q", 1, 0.1, 0.25, 0.8, 0.5)


@pytest.fixture(scope="module")
def recogniser():
    return Recogniser(find_recogniser(download=False))


def typed(page, text, x, y=118, size=1.6, ink=0):
    return cv2.putText(page, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, size, ink, 2, cv2.LINE_AA)


def drawn(page, text, x=150, y=80, ink=0, step=(56, 0)):
    for at, char in enumerate(text):
        for stroke in SYMBOLS[char].split("/")[0].split("|"):
            points = np.array([[int(p[0]), int(p[1])] for p in stroke.split()]) * 4.5 + [x, y] + np.multiply(step, at)
            cv2.polylines(page, [points.astype(np.int32)], False, ink, 3, cv2.LINE_AA)
    return page


def line(page, start, end, ink=0):
    return cv2.line(page, start, end, ink, 3, cv2.LINE_AA)


def dot(page, x, y, ink=0):
    return cv2.circle(page, (x, y), 3, ink, -1)


def blank(unit="cm"):
    page = cv2.rectangle(np.full((200, 500), 255, np.uint8), (48, 48), (452, 152), 0, 2)
    return typed(typed(page, "(1)", 56, 76, 0.7), unit, 390, 140, 0.9)


def read(recogniser, key, page, form=None):
    """The reading, and the codes of the reasons why it needs a person. The scan lies two pixels out."""
    rubric = rubric_from_dict({"questions": {"q": {"criteria": {"A": {"scores": [0, 1], "key": key}}}}}, "a rubric")
    reader = PageReader([blank() if form is None else form], [BOX], rubric, recogniser)
    (record,) = json.loads(json.dumps(reader.read(1, np.roll(page, (2, -2), (0, 1)))))
    answer = Answer(text=record["text"], scan=Scan.from_record({"file": "a.jpg", **record}))
    assert len(answer.scan.characters) == len(answer.text)
    return answer.text, [reason.code[5:] for reason in doubts_about(answer, rubric.questions["q"])]


def fraction():
    return line(typed(typed(blank(), "3", 200, 92, 1.2), "4", 200, 138, 1.2), (190, 101), (232, 101))


@pytest.mark.parametrize(
    ("key", "page", "text"),
    [
        (CHOICE, blank(), ""),
        (CHOICE, cv2.circle(blank(), (200, 100), 1, 0, -1), ""),
        (CHOICE, drawn(blank(), "ア"), "ア"),
        (CHOICE, drawn(blank(), "エ", ink=170), "エ"),
        ({"in_order": list("ウアイ")}, drawn(blank(), "ウイア"), "ウ,イ,ア"),
        ({"accept": ["○"]}, drawn(blank(), "×"), "×"),
        ({"accept": ["b"]}, drawn(blank(), "b"), "b"),
        (NUMBER, typed(blank(), "24", 300), "24"),
        (NUMBER, typed(blank(), "-3.5", 150), "-3.5"),
        (NUMBER, fraction(), "3/4"),
        ({"number": -0.75}, line(fraction(), (160, 102), (178, 101)), "-3/4"),
        ({"number": 24, "unit": "cm"}, typed(blank(), "24", 200), "24cm"),
    ],
)
def test_plain_choices_numbers_and_empty_boxes_need_no_person(recogniser, key, page, text):
    assert read(recogniser, key, page) == (text, [])


@pytest.mark.parametrize(
    ("key", "page", "doubt"),
    [
        (CHOICE, drawn(blank(), "ア", ink=222), "faint"),
        (CHOICE, drawn(drawn(blank(), "ア"), "イ", 230, ink=190), "faint"),
        (CHOICE, drawn(blank(), "ア", y=130), "overflow"),
        (CHOICE, drawn(blank(), "エ", y=134), "overflow"),
        (CHOICE, drawn(blank(), "ア", y=160), "overflow"),
        (CHOICE, drawn(blank(), "ケ"), "unsure"),
        (CHOICE, drawn(blank(), "イア"), "crossed_out"),
        (CHOICE, np.full((200, 500), 255, np.uint8), "unreadable"),
        (NUMBER, line(typed(blank(), "246", 150), (140, 102), (260, 100)), "crossed_out"),
        ({"accept": ["水素"]}, cv2.circle(drawn(blank(), "ア"), (260, 100), 22, 0, -1), "crossed_out"),
        (NUMBER, dot(typed(typed(blank(), "2", 150), "4", 196), 187, 116, ink=185), "point"),
        ({"number": 24, "unit": "m"}, typed(blank(), "24", 200), "unit"),
    ],
)
def test_doubtful_writing_goes_to_a_person(recogniser, key, page, doubt):
    text, doubts = read(recogniser, key, page)
    assert text and doubt in doubts


@pytest.mark.parametrize("unit", ["°", "度"])
def test_a_printed_degree_sign_is_the_unit(recogniser, unit):
    form = cv2.circle(blank(""), (425, 120), 4, 0, 1, cv2.LINE_AA)
    assert read(recogniser, {"number": 24, "unit": unit}, typed(form.copy(), "24", 200), form) == ("24" + unit, [])


def test_a_ring_round_a_printed_choice_is_not_the_answer_true(recogniser):
    form = drawn(blank(), "○×", step=(110, 0))
    assert read(recogniser, {"accept": ["○"]}, cv2.circle(form.copy(), (280, 100), 40, 0, 3), form)[1]


def test_with_no_recogniser_empty_boxes_are_still_told():
    assert read(None, CHOICE, blank()) == ("", [])
    assert read(None, CHOICE, drawn(blank(), "ア")) == (UNREAD, ["unreadable"])


def test_lines_are_read_in_order_with_each_character_in_its_place(recogniser):
    white = np.full((260, 520), 255, np.uint8)
    page = typed(typed(white.copy(), "the air is", 30, 90), "very thin", 30, 180)
    (record,) = PageReader([white], [Box("answer", "q", 1, 0, 0, 1, 1)], None, recogniser).read(1, page)
    assert record["text"] == "the air is very thin"
    left, top, width, height = np.multiply(record["characters"][record["text"].index("v")], [520, 260] * 2)
    assert 25 < left < 40 and 15 < width < 45 and 135 < top < top + height < 200


@pytest.mark.parametrize("is_vertical", [False, True])
def test_the_direction_of_writing_in_squares_is_told_from_how_they_are_filled(is_vertical):
    form = np.full((400, 400), 255, np.uint8)
    form[20:381:60, 20:381] = form[20:381, 20:381:60] = 0
    page = form.copy()
    for at, text in enumerate(["アイウエオカ", "キクケコサシ", "スナマ"]):
        drawn(page, text, *((330 - 60 * at, 30, 0, (0, 60)) if is_vertical else (30, 30 + 60 * at, 0, (60, 0))))
    lines = layouts(Form(form, [(20, 20, 380, 380)]).inks(page)[0])[0].lines
    assert [one.is_vertical for one in lines] == [is_vertical] * 3
    assert [round((one.bounds[2] - one.bounds[0]) / 60 + 0.3) for one in lines] == [6, 6, 3]


def test_the_recogniser_starts_no_telemetry(tmp_path):
    """ONNX Runtime keeps an identifier and a queue of events under the user's home, unless it is told not to."""
    load = f"import pathlib, {Recogniser.__module__} as m; m.Recogniser(pathlib.Path(input()))"
    home = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"), str(tmp_path))
    kept = {name: value for name, value in os.environ.items() if name not in ("CI", "ORT_DISABLE_TELEMETRY")}
    model = str(find_recogniser(download=False))
    subprocess.run([sys.executable, "-c", load], input=model, text=True, env=kept | home, check=True)
    assert list(tmp_path.rglob("*onnxruntime*")) == []
