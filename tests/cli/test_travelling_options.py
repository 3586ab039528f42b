"""The limits, and the options that decide marks, travel in the records from run to run."""

import json
from dataclasses import replace
from pathlib import Path

from cli.spreadsheets import ANSWERS, CRITERIA, DECISION, ODD, PRESSURE, exam, having, rows_of, save, type_reviews

from konkyo import Budget, Reason, read_sheet
from konkyo._files import write_results


def options(path):
    [found] = {id(answer.earlier.options): answer.earlier.options for answer in read_sheet(path)}.values()
    return found


def test_options_left_off_a_later_run_do_not_revert(run, konkyo):
    first = run("mark exam.csv -o first.csv --max-error 0 --seed 7", exam())
    assert not having(first, "auto")
    status, said = konkyo("mark first.csv -o second.csv --report report.json")
    assert (status, having(rows_of("second.csv"), "auto")) == (0, [])
    assert "As in the earlier run: --model quick --seed 7 --max-error 0." in said
    assert (options("second.csv").budget, options("second.csv").flags) == (
        Budget(max_error=0),
        {"model": "quick", "seed": 7},
    )
    assert having(run("mark second.csv -o third.csv --max-error 0.05 --seed 0"), "auto")
    assert options("third.csv").flags["seed"] == 0


def test_limits_stay_with_the_automatic_marks_until_they_are_decided_afresh(run, first):
    run("mark first.csv -o second.csv --tolerance 1")
    assert options("second.csv").budget == Budget()
    assert "afresh with --tolerance 1, add --learn-again" in run.said
    run("mark second.csv -o third.csv --tolerance 1 --learn-again")
    assert options("third.csv").budget == Budget(tolerance=1)


def test_a_run_that_has_to_learn_asks_for_the_rubric_that_was_left_off(run, refusal):
    criteria = {name: {"scores": [0, 1]} for name in CRITERIA}
    Path("scale.json").write_text(json.dumps({"questions": {"q1": {"criteria": criteria}}}))
    first = run("mark exam.csv -o first.csv --rubric scale.json", exam())
    type_reviews(first)
    second = run("mark first.csv -o second.csv", first)
    assert "--rubric scale.json" in refusal("mark late.csv", late=[*second, {"id": "late", "answer": "It is cold."}])


def test_the_points_of_grades_travel(run):
    rows = [
        {"id": a.id, "answer": a.text, "grade": "CBA"[sum(a.scores.values())] * (n < 120)}
        for n, a in enumerate(ANSWERS)
    ]
    first = run("mark exam.csv -o first.csv --grades C=0,B=3,A=10", rows)
    totals = [[row["Konkyo: total"] for row in each] for each in (first, run("mark first.csv -o second.csv"))]
    assert totals[0] == totals[1]
    assert {"0", "3", "10"} <= set(totals[1])


def test_a_row_keeps_the_number_of_its_draw_once_it_is_marked(run, first):
    def draw(source, target, text):
        sheet, why = read_sheet(source), (Reason("sample", "Drawn.", "抽出。"),)
        marked = read_sheet("first.csv")
        results = [
            replace(answer.earlier.result, reasons=why) if answer.text == text else answer.earlier.result
            for answer in marked[80:]
        ]
        by_people = [replace(results[0], id=a.id, decision="marked", criteria={}, reasons=()) for a in sheet[:80]]
        write_results(target, sheet, by_people + results)

    draw("first.csv", "one.csv", ODD[0])
    draw("one.csv", "two.csv", ODD[1])
    draw("two.csv", "again.csv", ODD[0])
    rows = rows_of("again.csv")
    type_reviews(rows)
    save("again.csv", rows)
    last = run("mark again.csv -o last.csv")
    assert (last[-4][DECISION], last[-4][PRESSURE]) == ("reviewed", "0")
    assert {a.text: a.earlier.drawn for a in read_sheet("last.csv") if a.earlier.drawn} == {ODD[0]: 1, ODD[1]: 2}


def test_the_limits_of_grade_travel_to_its_audit_and_to_a_later_run(run):
    run("mark exam.csv -o first.csv --save-model model --max-error 0.04", exam())
    run("grade model new.csv -o graded.csv --tolerance 1", [{"id": a.id, "answer": a.text} for a in ANSWERS[80:]])
    run("audit graded.csv -o audit.csv")
    assert "and 4 % of all answers, with a tolerance of 1" in run.said
    run("grade model graded.csv -o again.csv --replace-automatic")
    assert options("again.csv").budget == Budget(max_error=0.04, tolerance=1)
