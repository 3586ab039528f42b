"""A question that is dropped or given to everyone, at the command line and in Python."""

import csv
import json
from pathlib import Path

import pytest

from konkyo import Answer, Grader, InputError
from konkyo._cli.main import main
from konkyo._files.rubrics import read_rubric

SHEET = "id,question,answer,score\na,q1,光合成,\nb,q1,光合成か呼吸,\nc,q1,,\nd,q1,こうごうせい,1\n"
MARKED = {"a": ("auto", "2"), "b": ("review", ""), "c": ("auto", "0"), "d": ("marked", "1")}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("0.csv").write_text(SHEET, encoding="utf-8")


def rubric(award, scores=(0, 1, 2)):
    criterion = {"scores": scores, "key": {"accept": ["光合成"]}} if scores else {"description": "Right."}
    question = {"criteria": {"score": criterion}, "aspect": "knowledge"} | ({"award": award} if award else {})
    Path("rubric.json").write_text(json.dumps({"questions": {"q1": question}}))
    return "rubric.json"


def run(*arguments, output):
    with pytest.raises(SystemExit) as stopped:
        main([*arguments, "-o", output])
    assert stopped.value.code == 0
    with Path(output).open(encoding="utf-8-sig") as file:
        return {row["id"]: (row["Konkyo: decision"], row["Konkyo: total"]) for row in csv.DictReader(file)}


@pytest.mark.parametrize(("award", "total"), [("everyone", "2"), ("dropped", "0")])
def test_an_award_gives_every_total_and_is_taken_back_with_no_mark_lost(award, total):
    awarded = {student: ("marked" if student == "d" else "auto", total) for student in MARKED}
    assert run("mark", "0.csv", "--rubric", rubric(None), output="1.csv") == MARKED
    assert run("mark", "1.csv", "--rubric", rubric(award), "--save-model", "model", output="2.csv") == awarded
    assert run("mark", "2.csv", "--rubric", rubric(award), output="3.csv") == awarded
    assert run("grade", "model", "0.csv", output="graded.csv") == awarded
    assert run("mark", "3.csv", "--rubric", rubric(None), "--save-model", "kept", output="4.csv") == awarded
    assert run("grade", "kept", "4.csv", output="graded.csv") == awarded
    assert run("mark", "4.csv", "--rubric", rubric(None), "--count-again", "q1", output="5.csv") == MARKED
    assert run("mark", "5.csv", "--rubric", rubric(None), "--save-model", "plain", output="6.csv") == MARKED
    with pytest.raises(SystemExit) as stopped:
        main(["grade", "plain", "4.csv", "-o", "lost.csv"])
    assert stopped.value.code and not Path("lost.csv").exists()
    assert [result.total for result in Grader.load("model").grade([Answer(text="呼吸かも")])] == [float(total)]


def test_the_gradebook_tells_a_dropped_question_from_a_zero():
    run("mark", "0.csv", "--rubric", rubric("dropped"), "--gradebook", "book.csv", output="1.csv")
    with Path("book.csv").open(encoding="utf-8-sig") as file:
        cells = [row["q1"] for row in csv.DictReader(file)]
    assert cells in (["dropped"] * 4, ["採点除外"] * 4)


def test_full_marks_cannot_be_given_where_nobody_has_said_what_they_are():
    with pytest.raises(InputError, match="list the scores"):
        read_rubric(rubric("everyone", scores=None))


def test_mark_warns_of_a_wrong_key_and_gives_an_absent_student_nothing(capsys):
    question = {"criteria": {"score": {"scores": [0, 1], "key": {"accept": ["ア"], "among": list("アイウ")}}}}
    questions = {f"q{n}": question for n in range(1, 7)} | {"q7": question | {"award": "everyone"}}
    Path("test.json").write_text(json.dumps({"questions": questions}))
    rows = [f"s{s},q{n},{'イ' if n == 6 else 'アウ'[s >= 3 * n]}" for s in range(15) for n in range(1, 8)]
    Path("test.csv").write_text("\n".join(["id,question,answer", *rows, *(f"away,{q}," for q in questions)]), "utf-8")
    assert run("mark", "test.csv", "--rubric", "test.json", output="1.csv")["away"] == ("absent", "")
    assert [line[:20] for line in capsys.readouterr().err.splitlines() if "Check" in line] == ["- q6: Check the key."]
