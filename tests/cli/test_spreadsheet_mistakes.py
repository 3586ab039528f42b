"""Slips and second thoughts between two runs of `mark`. None may lose a mark, or give it to another student."""

import json
from pathlib import Path

import pytest
from cli.spreadsheets import (
    DECISION,
    PRESSURE,
    TOTAL,
    audited,
    exam,
    flipped,
    having,
    marks,
    rows_of,
    save,
    type_reviews,
)

from konkyo._files.results.record import text_key


def keyed(**key):
    criteria = {"score": {"scores": [0, 1], "key": key}}
    Path("rubric.json").write_text(json.dumps({"questions": {"q1": {"criteria": criteria}}}))
    return "--rubric rubric.json"


def short_answers(*texts):
    return [{"id": f"s{n}", "answer": text} for n, text in enumerate(texts)]


@pytest.mark.parametrize("command", ["mark exam.csv --model quick", "grade model exam.csv"])
@pytest.mark.parametrize("decision", ["review", "auto", "marked"])
def test_repeating_a_command_does_not_erase_what_was_typed_into_its_output(run, konkyo, command, decision):
    first = run("mark exam.csv -o first.csv --save-model model", exam())
    assert konkyo(f"{command} -o first.csv")[0] == 0
    row = having(first, decision)[0]
    row[PRESSURE] = flipped(row[PRESSURE] or "0")
    save("first.csv", first)
    status, said = konkyo(f"{command} -o first.csv")
    assert (status, "would erase" in said, rows_of("first.csv")) == (2, True, first)


def test_two_files_can_take_turns_and_the_first_sheet_can_be_corrected(run, first):
    rows = exam()
    rows[0]["pressure_score"] = flipped(rows[0]["pressure_score"])
    first = run("mark exam.csv -o first.csv", rows)
    type_reviews(first)
    second = run("mark first.csv -o second.csv", first)
    assert run("mark second.csv -o first.csv") == second


@pytest.mark.parametrize(
    ("before", "after"), [("25 g/cm3", "2.5 g/cm3"), ("25", "2.5"), ("-2.5 g/cm3", "2.5 g/cm3"), ("", "2.5 g/cm3")]
)
def test_a_mark_does_not_stay_beside_another_number_or_a_filled_blank(run, refusal, before, after):
    rubric = keyed(number=2.5, unit="g/cm3")
    first = run(f"mark exam.csv -o first.csv {rubric}", short_answers("4 g/cm3", before))
    first[1]["answer"] = after
    assert "another answer" in refusal(f"mark edited.csv {rubric}", edited=first)


@pytest.mark.parametrize(
    ("typed", "respelt"),
    [
        ("2.50", "2.5"),
        ("007", "7"),
        ("２．５", "2.5"),
        ("123456789012", "1.23457E+11"),
        ("1/2", "2-Jan"),
        ("a\r\nb", "a\nb"),
    ],
)
def test_what_a_spreadsheet_respells_is_still_the_same_answer(typed, respelt):
    assert text_key(typed) in ("", text_key(respelt))


@pytest.mark.parametrize("column", ["id", "name"])
def test_ids_or_names_that_moved_without_their_answers_are_refused_but_can_be_corrected(run, refusal, column):
    rows = [row | {"id": f"{n:04}", "name": f"Pupil {n}"} for n, row in enumerate(exam(), 1)]
    first = run("mark exam.csv -o first.csv", rows)
    totals = [row[TOTAL] for row in first]
    for row in first:
        row["id"] = row["id"].lstrip("0")
    first[5][column] = "9999"
    second = run("mark first.csv -o second.csv", first)
    one, other = having(second, "auto")[:2]
    one[column], other[column] = other[column], one[column]
    assert "an id or a name" in refusal("mark swapped.csv", swapped=second)
    one[DECISION] = other[DECISION] = ""
    assert [row[TOTAL] for row in run("mark meant.csv -o third.csv", second)] == totals


def test_a_corrected_key_marks_again_what_it_marked_and_nothing_that_a_person_did(run):
    first = run(f"mark exam.csv -o first.csv {keyed(number=25)}", short_answers("25", "2.5", "2.50", "2.500", "4"))
    first[2][DECISION], first[3][DECISION] = "reviewed", "review"
    second = run(f"mark first.csv -o second.csv {keyed(number=2.5)}", first)
    assert [row[TOTAL] for row in second] == ["0", "1", "0", "", "0"]
    assert "They are s0 (1 to 0); s1 (0 to 1)." in run.said


def test_a_score_beyond_all_earlier_ones_is_asked_about_or_pointed_out_where_no_rubric_refuses_it(run, refusal, first):
    type_reviews(first)
    run("mark first.csv -o second.csv", first)
    assert "slips" not in run.said
    first[100][PRESSURE] = 11
    assert 'first.csv, row 102: "q1" has a score of 11' in refusal("mark first.csv", first=first)
    run("mark first.csv -o meant.csv --accept-scores", first)
    run("mark meant.csv -o third.csv")
    first[100][PRESSURE] = 2
    run("mark first.csv -o fourth.csv", first)
    assert "may be slips: 2 in first.csv, row 102." in run.said


def with_headers(rows, before, after):
    return [{name.replace(before, after): cell for name, cell in row.items()} for row in rows]


@pytest.mark.parametrize("beside_another_question", [False, True])
def test_a_criterion_renamed_in_the_headers_keeps_its_marks_and_whose_they_are(run, beside_another_question):
    rows = [{"question": "Q1", **row, "style_score": ""} for row in exam()]
    rows += [{"question": "Q2", "id": row["id"], "answer": "Fine.", "style_score": n % 2} for n, row in enumerate(rows)]
    first = run("mark exam.csv -o first.csv", rows if beside_another_question else exam())
    second = run("mark first.csv -o second.csv", with_headers(first, "pressure", "air"))
    assert [marks([row]) for row in with_headers(second, "air", "pressure")] == [marks([row]) for row in first]
    assert "overwritten" not in run.said


def test_a_rename_that_is_half_done_or_comes_during_an_audit_is_refused(run, refusal, first):
    half = with_headers(first, "pressure_score", "air_score")
    assert "in every header" in refusal("mark half.csv --model quick", half=half)
    save("audit.csv", audited(run("audit first.csv -o audit.csv"), 0))
    renamed = with_headers(first, "pressure", "air")
    assert "criteria were called" in refusal("mark renamed.csv --audit audit.csv", renamed=renamed)
