"""What a student and a class are shown of handwritten answers. The crops are synthetic."""

import re
from dataclasses import replace

import pytest
from PIL import Image

from konkyo import Answer, Grader
from konkyo._core.scan import UNREAD, Scan
from konkyo._reports import write_class_page, write_feedback_pages

READING = "日光が当たってでんぷんが作られるため"
PLACES = tuple((at / 20, 0.25, 0.05, 0.5) for at in range(len(READING)))
RUBRIC = {
    "questions": {
        "term": {"criteria": {"score": {"scores": [0, 1], "key": {"accept": ["葉緑体"]}}}},
        "why": {"criteria": {"A": {"scores": [0, 1]}, "B": {"scores": [0, 1]}}},
    }
}


@pytest.fixture
def pages(tmp_path):
    Image.new("L", (400, 80), 255).save(tmp_path / "crop.jpg")
    scan = Scan(file="pile.pdf", folder=str(tmp_path), crop="crop.jpg")

    def written(term, why=READING, crop="crop.jpg"):
        answers = [
            Answer(
                id="1", question="term", text=term, scores={"score": 0}, scan=replace(scan, crop=crop, reading=term)
            ),
            Answer(
                id="1",
                question="why",
                text=why,
                scores={"A": 1, "B": 0},
                evidence={"A": [(0, 2)]},
                scan=replace(scan, crop=crop, reading=READING, characters=PLACES),
            ),
        ]
        results = Grader.fit(answers, rubric=RUBRIC, model="quick").grade(answers)
        write_feedback_pages(tmp_path / "feedback.html", answers, results, language="en")
        write_class_page(tmp_path / "class.html", answers, results, language="en")
        return [(tmp_path / f"{name}.html").read_text(encoding="utf-8") for name in ("feedback", "class")]

    return written


def test_feedback_shows_the_writing_with_its_evidence_and_never_the_reading(pages):
    feedback, _ = pages("葉縁体")
    assert feedback.count('<img src="data:image/jpeg') == 2
    assert re.findall(r'<i class="c0" style="left: ([\d.]+)%', feedback) == ["0.0", "5.0"]
    assert "葉縁体" not in feedback and "日光" not in feedback


def test_words_that_a_person_typed_are_quoted(pages):
    assert "<q>月光</q>" in pages("葉縁体", READING.replace("日", "月"))[0]


def test_unread_writing_is_no_wording_and_a_reading_with_no_image_says_what_it_is(pages):
    feedback, class_page = pages(UNREAD, crop="gone.jpg")
    assert UNREAD not in feedback + class_page and "<img" not in feedback
    assert "See your paper" in feedback and "Read as: " in feedback and "read from handwriting" in class_page
