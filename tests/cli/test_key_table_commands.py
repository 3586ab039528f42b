"""A teacher's table at the command line. The table and the answers are synthetic and model-labelled."""

import json
from pathlib import Path

import pytest

from konkyo import Grader, read_sheet
from konkyo._files.rubrics import read_rubric

TABLE = """大問,小問,正答,配点,備考
1,(1),ウ,2,
,(2),12cm,3,単位なしは−1
2,(1),24,3,途中式も見る
,(2),ア,2,
合計,,,12,
"""


@pytest.fixture(autouse=True)
def files(konkyo):
    Path("key.csv").write_text(TABLE, encoding="cp932")
    Path("class.csv").write_text(
        "氏名,問1-1 解答,問1-2 解答,問2-1 解答\n青木,ウ,12,24\n井上,ア,12 cm,25\n", encoding="utf-8"
    )


def test_mark_takes_the_table_and_says_what_it_could_not_use(konkyo):
    status, said = konkyo("mark class.csv --rubric key.csv --model quick -o marked.jsonl")
    results = [json.loads(line) for line in Path("marked.jsonl").read_text(encoding="utf-8").splitlines()]
    automatic = sorted((each["question"], each["total"]) for each in results if each["decision"] == "auto")
    assert (status, automatic) == (0, [("問1-1", 0), ("問1-1", 2), ("問1-2", 2), ("問1-2", 3)])
    for words in ("add up to 10, but the stated total is 12", "no question like 2(2)", "may affect: 途中式も見る"):
        assert words in said


def test_python_takes_the_table_and_warns_of_its_total():
    with pytest.warns(UserWarning, match="stated total is 12"):
        grader = Grader.fit(read_sheet("class.csv"), rubric="key.csv", model="quick")
    assert "rubric.unread" in [note.code for note in grader.notes()["問2-1"]]


def test_rubric_prints_the_table_and_writes_a_file_that_means_the_same(konkyo):
    status, said = konkyo("rubric key.csv -o key.yaml")
    assert (status, read_rubric("key.yaml")) == (0, read_rubric("key.csv"))
    assert "NOT UNDERSTOOD: 途中式も見る" in said
    assert "記号選択" in konkyo("rubric class.csv --rubric key.csv --language ja")[1]
    assert konkyo("rubric class.csv")[0] == 2


def test_a_circled_part_keeps_its_name_in_the_results_and_is_read_back(run):
    rows = [{"氏名": f"生徒{n}", "4①": "ア", "4②": "光合性"} for n in "一二"]
    Path("key.csv").write_text("問題,正答,配点\n4①,ア,2\n4②,光合成,2\n", encoding="utf-8")
    first = run("mark class.csv --rubric key.csv -o first.csv", rows)
    (score,) = [header for header in first[0] if header.startswith("Konkyo: 4②") and header.endswith("得点")]
    first[0][score] = "2"
    assert run("mark first.csv --rubric key.csv -o second.csv", first)[0][score] == "2"


def test_a_rubric_files_guides_are_shown_as_understood(konkyo):
    guide = "①気圧が低いことに触れている（1点）。②沸点が下がることが書けている（1点）。"
    Path("rubric.yaml").write_text(f"questions:\n  q1:\n    criteria:\n      A:\n        description: {guide}", "utf-8")
    status, said = konkyo("rubric rubric.yaml")
    assert status == 0 and "気圧が低い。" in said and "沸点が下がる。" in said
