"""The commands ask about a sheet, or refuse it, before they learn or mark. The answers are synthetic."""

from pathlib import Path

import pytest
from cli.spreadsheets import ANSWERS, exam, save


def lettered(letters):
    return [{"id": a.id, "answer": a.text, "grade": letters[sum(a.scores.values())]} for a in ANSWERS[:40]]


def test_a_later_sheets_d_shifts_no_letter(konkyo, run, refusal):
    save("old.csv", lettered("CBA"))
    assert konkyo("train old.csv -o model --model quick")[0] == 0
    later = [*lettered("CCB")[:10], {"id": "low", "answer": "No idea.", "grade": "D"}]
    assert "--grades" in refusal("grade model later.csv", later=later)
    rows = run("grade model later.csv -o out.csv --grades D=0,C=0,B=1,A=2")
    assert {row["grade"]: row["Konkyo: total"] for row in rows} == {"D": "0", "C": "0", "B": "1"}


@pytest.mark.parametrize("command", ["train slip.csv -o model", "rubric slip.csv -o rubric.yaml"])
def test_a_slip_reaches_no_scale(konkyo, command):
    rows = exam()
    rows[5]["pressure_score"] = 11
    save("slip.csv", rows)
    status, said = konkyo(command)
    assert (status, Path(command.split()[-1]).exists()) == (2, False)
    assert "slip.csv, row 7" in said
    assert "--accept-scores" in said


def test_ticks_and_points_add_up_as_the_teacher_says_in_every_run(run, refusal):
    rows = [{"id": "s1", "Q1": "b", "Q1_score": "○", "Q2": "thin air", "Q2_score": 1}]
    rows.append({"id": "s2", "Q1": "a", "Q1_score": "×", "Q2": "cold air", "Q2_score": 0})
    assert '--grades "×=0,○=1"' in refusal("mark test.csv", test=rows)
    for command in ("mark test.csv -o first.csv --grades ×=0,○=1", "mark first.csv -o second.csv"):
        assert [row["Konkyo: Q1 total"] for row in run(command)] == ["1", "0"]


def test_a_cell_that_no_workbook_holds_is_refused_before_learning(konkyo, monkeypatch):
    monkeypatch.setattr("konkyo._cli.learning.learn_from_flags", lambda *_, **__: pytest.fail("It learned."))
    save("long.csv", [*exam(), {"id": "long", "answer": "word " * 7_000}])
    status, said = konkyo("mark long.csv -o out.xlsx")
    assert status == 2
    assert "long.csv: Row 226 has a cell of 35,000" in said
