"""`konkyo check`, and sheets that name their markers. The answers are synthetic and model-labelled."""

import json
import shlex
from pathlib import Path

import pytest
from cli.spreadsheets import ANSWERS, DECISION, rows_of, save

from konkyo import read_sheet

TEAM = ["田中", "佐藤", "鈴木", "高橋", "伊藤"]


def marked(count=200):
    return [{"id": one.id, "answer": one.text, "score": sum(one.scores.values())} for one in ANSWERS[:count]]


def records(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def with_a_lenient_marker():
    rows = [row | {"採点者": TEAM[at % 5]} for at, row in enumerate(marked(220))]
    return [row | {"score": min(2, row["score"] + 1)} if row["採点者"] == "田中" else row for row in rows]


def test_a_slip_comes_first_although_its_copies_repeat_it(run):
    rows = marked()
    slip = next(row for row in rows if row["score"] == 2)
    slip["score"] = 0
    copies = [slip | {"id": f"copy{n}", "answer": slip["answer"].upper() + " " * n} for n in range(8)]
    run(
        "check in.csv -o out.jsonl --model quick",
        [*rows, *copies, {"id": "blank", "answer": "", "score": 2}, {"id": "unmarked", "answer": "Thin air."}],
    )
    ranked = records("out.jsonl")
    assert {one["id"] for one in ranked[:10]} == {"blank", slip["id"], *(copy["id"] for copy in copies)}
    assert (len(ranked), ranked) == (209, sorted(ranked, key=lambda one: -one["doubt"]))
    found = next(one for one in ranked if one["id"] == slip["id"])
    assert (found["scores"], found["model"]["score"]["score"]) == ({"score": 0}, 2)
    assert found["model"]["score"]["evidence"]
    assert {like["scores"]["score"] for like in found["like"]} <= {1, 2} and found["like"]


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx"])
def test_the_table_says_who_marked_and_the_sheet_is_untouched(run, konkyo, output):
    save("in.csv", with_a_lenient_marker())
    before = Path("in.csv").read_bytes()
    table = run(f"check in.csv -o {output} --model quick")
    assert [row["marker"] for row in table[:20]].count("田中") >= 15
    assert "田中 gives higher marks" in run.said and run.said.count(" gives ") == 1
    assert konkyo("check in.csv -o in.csv --model quick")[0] == 2
    assert Path("in.csv").read_bytes() == before


def test_a_sheet_with_no_marks_is_refused(refusal):
    assert "no marks by a person" in refusal("check bare.csv", bare=[{"id": 1, "answer": "Thin air."}])


def test_the_report_names_the_marker_and_takes_markers_for_no_group_of_students(run):
    run("mark in.csv -o out.csv --report report.json --group 採点者", with_a_lenient_marker())
    report = json.loads(Path("report.json").read_text(encoding="utf-8"))
    assert [(one["name"], one["marks"], one["named"]) for one in report["markers"] if one["named"]] == [
        ("田中", 44, "lenient")
    ]
    assert (len(report["markers"]), report["group_column"]) == (5, None)
    assert run.said.count("Have others mark") == 1
    run("mark in.csv -o again.csv")
    assert "田中 gives higher marks" in run.said


def a_column_each(headers):
    rows = [{"id": row["id"], "answer": row["answer"]} | dict.fromkeys(headers, "") for row in marked(60)]
    for at, (row, given) in enumerate(zip(rows, marked(50), strict=False)):
        row |= dict.fromkeys(headers if at == 0 else [headers[at % len(headers)]], given["score"])
    return rows


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
@pytest.mark.parametrize("team", [TEAM, TEAM[:2]])
def test_the_suggested_flags_keep_every_marker_s_column(konkyo, suffix, team):
    rows = a_column_each([f"{name}_得点" for name in team])
    save("in.csv", rows)
    Path("in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    status, said = konkyo(f"convert in.{suffix} -o out.jsonl")
    flags = shlex.split(said.split("If they are markers: ")[1].split(". If")[0])
    assert (status, konkyo(" ".join([f"convert in.{suffix} -o out.jsonl", *flags]))[0]) == (2, 0)
    sheet = read_sheet("out.jsonl")
    assert [one.scores for one in sheet[:50]] == [{"score": row["score"]} for row in marked(50)]
    assert [list(one.markers) for one in sheet[:2]] == [team, team[1:2]]


def test_a_correction_reaches_the_column_of_whoever_marked_the_row(run):
    first = run("mark in.csv -o first.csv", a_column_each([f"Marker {n}" for n in range(1, 6)]))
    assert [row[DECISION] for row in first[:50]] == ["marked"] * 50
    first[3]["Konkyo: score"] = corrected = str((int(first[3]["Marker 4"]) + 1) % 3)
    run("mark first.csv -o second.csv", first)
    assert [rows_of("second.csv")[3][f"Marker {n}"] for n in range(1, 6)] == ["", "", "", corrected, ""]


@pytest.mark.parametrize("headers", [("Q1", "Q1 score", "Q1 marker"), ("問1", "問1 得点", "問1 採点者名")])
def test_questions_side_by_side_each_have_their_marker(run, headers):
    row = dict(zip(headers, ("Thin air.", 2, "Ann"), strict=True))
    row |= dict(zip((header.replace("1", "2") for header in headers), ("Salt.", 1, "Bo"), strict=True))
    run("check in.csv -o out.jsonl --model quick", [{"id": 1} | row])
    assert {one["text"]: one["marker"] for one in records("out.jsonl")} == {"Thin air.": "Ann", "Salt.": "Bo"}
