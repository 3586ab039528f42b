"""A typed test and a test on paper, as version 4 of the database stored them, with the app's replies at the time.

They have a roster, absence, a late paper, marks alone, a question given to everyone, an appeal after finalising, and
a pile. Never remake the archive: add one for a new format. The answers are synthetic and model-labelled.
"""

import json
import tarfile
from pathlib import Path

import pypdfium2
import pytest
from app.classroom import Marker, app_of, client_of

from konkyo._cli.main import main
from konkyo._exam.library import Library
from konkyo._exam.paper.reader import PileReader, has_work, take_turn
from konkyo._exam.trainer import Trainer


@pytest.fixture
def replies(tmp_path):
    with tarfile.open(Path(__file__).with_name("whole_tests") / "version-4.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "replies"


def as_far_as(found, stored):
    """A reply without the keys that have been added since."""
    if isinstance(stored, dict) and isinstance(found, dict):
        return {key: as_far_as(found[key], value) for key, value in stored.items()}
    if isinstance(stored, list) and isinstance(found, list):
        return [as_far_as(*pair) for pair in zip(found, stored, strict=True)]
    return found


def marks(content):
    return [[one[key] for key in ("id", "question", "total")] for one in map(json.loads, content.splitlines())]


@pytest.mark.parametrize("kind", ["typed", "paper"])
def test_an_exam_opens_as_it_was_left(replies, tmp_path, monkeypatch, kind):
    for worker in (Trainer, PileReader):
        monkeypatch.setattr(worker, "check", lambda self, exam, watched=None: None)
    with client_of(app_of(library := Library(tmp_path / "exams"))) as client:
        exam = Marker(client, (replies / kind / "exam").read_text())
        while has_work(library.exam(exam.id)):  # A later version may sort the pile afresh, to the same end.
            assert take_turn(library.exam(exam.id)) is None
        for path in {*(replies / kind).glob("*.json")} - {replies / kind / "rubric.json"}:
            stored = json.loads(path.read_bytes())
            assert as_far_as(exam.ok("GET", path.stem), stored) == stored, path.stem
        assert marks(exam.export("marks.jsonl")) == marks((replies / kind / "marks.jsonl").read_bytes())
        if kind == "paper":
            assert len(pypdfium2.PdfDocument(exam.export("papers.pdf"))) == 3  # An empty back parts the two.


def test_a_finalised_export_keeps_its_marks_and_its_appeal(replies, monkeypatch, capsys):
    monkeypatch.chdir(replies / "typed")
    with pytest.raises(SystemExit) as stopped:
        main(["mark", "marks.csv", "--rubric", "rubric.json", "--model", "quick", "-o", "again.jsonl"])
    assert stopped.value.code == 0, capsys.readouterr().err
    assert sorted(marks(Path("again.jsonl").read_bytes())) == sorted(marks(Path("marks.jsonl").read_bytes()))
