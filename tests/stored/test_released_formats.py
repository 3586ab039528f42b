"""What each release stored, with the results that it gave. Never remake an archive: add one for a new version.

The answers are synthetic and model-labelled, and the encoder is a tiny BERT with random weights.
"""

import csv
import json
import tarfile
from pathlib import Path

import pytest
from app.classroom import Marker, app_of, client_of

from konkyo import Grader, read_sheet
from konkyo._exam.library import Library
from konkyo._files.rubrics import read_rubric


@pytest.fixture(scope="module", params=sorted(Path(__file__).parent.glob("*.tar.xz")), ids=lambda path: path.name)
def stored(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(request.param) as archive:
        archive.extractall(folder, filter="data")
    return folder


def records(content):
    return [json.loads(line) for line in content.splitlines()]


def reasons(record):
    """Whether the threshold or the reversal guard stopped the answer, and every other reason."""
    codes = [why["code"] for why in record["reasons"]]
    others = [code for code in codes if code not in ("low_confidence", "budget", "guard.reversal")]
    return len(others) < len(codes), others


@pytest.mark.parametrize("name", ["quick", "standard-frozen", "standard-tuned"])
def test_a_model_folder_gives_the_results_that_it_gave(stored, name):
    grader = Grader.load(stored / name, device="cpu", encoder=None if name == "quick" else stored / "encoder")
    results = grader.grade(read_sheet(stored / "answers.jsonl"))
    for result, expected in zip(results, records((stored / f"{name}.jsonl").read_bytes()), strict=True):
        found = result.to_record()
        assert [found["total"], found["model"]] == [expected["total"], expected["model"]]
        (doubted, others), (was_doubted, others_before) = reasons(found), reasons(expected)
        assert others == others_before
        # A stricter threshold or a new guard may send more to review, never fewer.
        assert doubted >= was_doubted
        assert found["decision"] == ("review" if doubted else expected["decision"])
        for criterion, mark in expected["criteria"].items():
            # Evidence may get better, but is there for the same marks.
            assert bool(found["criteria"][criterion]["evidence"]) == bool(mark["evidence"])
            assert found["criteria"][criterion]["probabilities"] == pytest.approx(mark["probabilities"], abs=2e-3)


def test_a_rubric_file_means_what_it_meant(stored):
    (inside_the_model,) = (question.rubric for question in Grader.load(stored / "quick").by_question.values())
    assert list(read_rubric(stored / "rubric.yaml").questions.values()) == [inside_the_model]


def test_an_exam_keeps_its_marks_and_their_history(stored):
    library = Library(stored / "exams")
    with client_of(app_of(library)) as client:
        marker = Marker(client, *library.ids())
        assert records(marker.export("marks.jsonl")) == records((stored / "exam-marks.jsonl").read_bytes())
        expected = list(csv.DictReader((stored / "exam-history.csv").read_text(encoding="utf-8-sig").splitlines()))
        # A history may gain columns.
        assert [{name: row[name] for name in expected[0]} for row in marker.table("history.csv")] == expected
