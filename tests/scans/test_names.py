"""Whose a paper is, and what `mark` does with one that is nobody's yet."""

import csv
import json

import pytest

from konkyo._cli.main import main
from konkyo._files import read_roster
from konkyo._scans.boxes import Box
from konkyo._scans.names import identify

ROSTER = "組,番号,氏名\n1,1,大田 花子\n1,2,太田 花子\n1,3,髙橋 一郎\n1,4,佐藤 健\n2,4,佐藤 健\n1,5,山田 太郎\n"


@pytest.fixture
def roster(tmp_path):
    (tmp_path / "roster.csv").write_text(ROSTER, encoding="utf-8")
    return read_roster(tmp_path / "roster.csv")


def heading(name, *numbers, page=1, confidence=0.999):
    """A name is a string, or a list with the probabilities of each character. None is a sheet with no box for it."""
    frames = [{char: 0.99} if isinstance(char, str) else char for char in name or ""]
    reads = [("number", {"text": number}) for number in numbers]
    reads += [("name", {"text": "".join(next(iter(one)) for one in frames), "frames": frames})] * (name is not None)
    return [(Box(role, "", page, 0, 0, 1, 1), read | {"confidence": confidence, "doubts": []}) for role, read in reads]


@pytest.mark.parametrize(
    ("written", "student"),
    [
        (heading("高橋一郎"), "1-3"),
        (heading("高橋", "3"), "1-3"),
        (heading("1組5番山田太郎"), "1-5"),
        (heading([{"大": 0.7, "太": 0.3}, *"田花子"], "1"), "1-1"),
        (heading("佐藤健", "2", "4"), "2-4"),
        (heading(None, "2", "04"), "2-4"),
        (heading([{"大": 0.9, "太": 0.1}, *"田花子"]), None),
        (heading("大田花子", "2"), None),
        (heading("山田太郎", "3"), None),
        (heading("山田二郎"), None),
        (heading("佐藤健", "4"), None),
        (heading("高橋"), None),
        (heading("", "3"), None),
        (heading(None, "3", confidence=0.9), None),
        (heading(""), None),
    ],
)
def test_a_doubtful_name_is_never_guessed(roster, written, student):
    (identity,) = identify([written], roster)
    assert identity.student == student
    assert bool(identity.doubt) == (student is None) and identity.candidates


def test_two_papers_never_go_to_one_student_but_two_pages_may(roster):
    pile = [heading("山田太郎"), heading("山田太郎"), heading("高橋一郎"), heading("高橋一郎", page=2)]
    assert [identity.student for identity in identify(pile, roster)] == [None, None, "1-3", "1-3"]


def test_a_student_who_has_a_paper_is_not_offered_first_for_another(roster):
    _, doubtful = identify([heading("大田花子", "1"), heading([{"大": 0.6, "太": 0.4}, *"田花子"])], roster)
    assert (doubtful.student, doubtful.candidates[:2]) == (None, ("1-2", "1-1"))


def test_an_unconfirmed_paper_is_nobodys_and_makes_nobody_absent(roster, tmp_path):
    scan = {"file": "1-3.jpg", "kind": "number", "confidence": 1}
    records = [
        {"id": id, "question": question, "text": "7", "scan": scan} for id in ("1-5", "paper-1-3") for question in "ab"
    ]
    (tmp_path / "answers.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    key = {"criteria": {"score": {"key": {"number": 7}}}}
    (tmp_path / "rubric.json").write_text(json.dumps({"questions": {"a": key, "b": key}}))
    files = {"--rubric": "rubric.json", "--roster": "roster.csv", "--gradebook": "book.csv", "-o": "marks.csv"}
    with pytest.raises(SystemExit) as stopped:
        main(["mark", str(tmp_path / "answers.jsonl"), *(f"{x}" for f, n in files.items() for x in (f, tmp_path / n))])
    assert stopped.value.code == 0
    book = (tmp_path / "book.csv").read_text(encoding="utf-8-sig")
    rows = {
        next((cell for cell in row if " " in cell or "paper" in cell), ""): row for row in csv.reader(book.splitlines())
    }
    assert "2" in rows["山田 太郎"] and "2" in rows["paper-1-3"]
    assert "2" not in rows["髙橋 一郎"] and "absent" not in book and "欠席" not in book
