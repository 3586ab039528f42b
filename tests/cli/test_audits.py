"""An audit in the spreadsheet route: its limits, its verdict, and the answers on which the auditor differs."""

import json
from pathlib import Path

from cli.spreadsheets import (
    CELLS,
    DECISION,
    PRESSURE,
    TOTAL,
    audited,
    exam,
    flipped,
    having,
    rows_of,
    save,
    type_reviews,
)

from konkyo import Grader, read_sheet


def audit_of(run, command):
    run(f"{command} --report report.json")
    return json.loads(Path("report.json").read_text())["marking"]["questions"]["q1"]["audit"]


def with_audit(run, first, size, wrong):
    type_reviews(first)
    save("audit.csv", audited(run(f"audit first.csv -o audit.csv --size {size}", first), wrong))
    return run("mark first.csv -o final.csv --audit audit.csv")


def test_an_audit_is_judged_by_the_limits_that_it_was_drawn_under(run, first):
    with_audit(run, first, 40, wrong=12)
    audit = audit_of(run, "mark final.csv -o later.csv --tolerance 1")
    assert (audit["errors"], audit["outcome"], audit["budget"]["tolerance"]) == (12, "failed", 0)
    run("mark final.csv -o afresh.csv --tolerance 1 --learn-again")
    assert "found 12 wrong among 40" in run.said
    run("mark first.csv -o lenient.csv --audit audit.csv --tolerance 1")
    assert "The audit failed" in run.said


def test_a_tolerance_is_named_wherever_it_decides_the_count(run, first):
    lenient = run("mark first.csv -o lenient.csv --tolerance 1 --learn-again")
    with_audit(run, lenient, 59, wrong=12)
    assert "found 0 wrong among 59" in run.said
    assert "A difference of up to 1 is not counted" in run.said


def test_a_second_person_decides_where_a_careless_auditor_differs_and_the_count_stands(run, first):
    before = {row["id"]: row[PRESSURE] for row in having(first, "auto")}
    final = with_audit(run, first, 59, wrong=19)
    waiting = having(final, "review")
    assert [row[TOTAL] for row in waiting] == [""] * 19
    assert all("and the auditor gave pressure" in row["Konkyo: reasons"] for row in waiting)
    run("mark final.csv -o afresh.csv --learn-again")
    assert {row["id"] for row in waiting} <= {row["id"] for row in having(rows_of("afresh.csv"), "review")}
    type_reviews(final)
    save("final.csv", final)
    audit = audit_of(run, "mark final.csv -o decided.csv --audit audit.csv")
    assert (audit["errors"], audit["overruled"], audit["outcome"]) == (19, 19, "failed")
    assert {row["id"]: row[PRESSURE] for row in rows_of("decided.csv") if row["id"] in before} == before


def test_an_auditor_who_corrects_a_check_is_counted_and_the_row_follows(run, first):
    with_audit(run, first, 20, wrong=1)
    drawn = rows_of("audit.csv")
    for row in drawn[:2]:
        row["pressure_score"] = flipped(row["pressure_score"])
    save("audit.csv", drawn)
    decisions = {row["answer"]: row[DECISION] for row in run("mark final.csv -o again.csv --audit audit.csv")}
    assert [decisions[row["answer"]] for row in drawn[:3]] == ["reviewed", "review", "reviewed"]
    assert "after the result was shown: 2" in run.said


def test_marks_that_failed_their_audit_are_not_given_out_as_final(run, first):
    final = with_audit(run, first, 40, wrong=12)
    run("mark final.csv -o later.csv --feedback pages.html --gradebook book.csv")
    assert "Marked automatically" not in Path("pages.html").read_text(encoding="utf-8")
    with_total = {row["id"] for row in rows_of("book.csv") if row["total"]}
    assert with_total == {row["id"] for row in final if row[DECISION] in ("marked", "reviewed")}


def test_a_pass_goes_when_the_sample_is_marked_otherwise_or_people_find_more_errors(run, first):
    final = with_audit(run, first, 59, wrong=0)
    assert "the audit puts the automatic marks within the limit" in run.said
    for row in having(final, "marked")[:27]:
        row["pressure_score"] = flipped(row["pressure_score"])
    save("revised.csv", final)
    audit = audit_of(run, "mark revised.csv -o later.csv")
    assert (audit["outcome"], audit["revised"]) == ("unproven", 27)
    assert "follow the earlier standard" in run.said
    corrected = rows_of("final.csv")
    for row in having(corrected, "auto")[:20]:
        row[CELLS[0]] = flipped(row[CELLS[0]])
    run("mark corrected.csv -o corrected-later.csv", corrected)
    assert "could not show" in run.said
    assert "corrected 20 more" in run.said


def test_late_answers_do_not_take_the_place_of_confirmed_marks_under_an_audit(run, first):
    final = with_audit(run, first, 59, wrong=0)
    confirmed = having(final, "auto")[:30]
    late = [{"id": f"late{n}", "answer": row["answer"] + " "} for n, row in enumerate(confirmed)]
    for row in confirmed:
        row[DECISION] = "reviewed"
    save("late.csv", final + late)
    audit = audit_of(run, "mark late.csv -o later.csv")
    assert audit["later"] == len(having(rows_of("later.csv")[-30:], "auto")) > 20
    assert audit["outcome"] == "unproven"


def test_learning_again_on_the_same_sample_marks_no_more_than_a_test_has_earned(run):
    """Fifty marks pass the budget's own test, and cannot pass the stricter one of a fourth look."""
    rows = [row if n < 50 else {"id": row["id"], "answer": row["answer"]} for n, row in enumerate(exam())]
    marked = run("mark exam.csv -o 0.csv --marks-are-random", rows[:90])
    earned = len(having(marked, "auto"))
    for look in (1, 2, 3):
        having(marked, "auto")[0][DECISION] = "reviewed"
        marked = run(f"mark {look - 1}.csv -o {look}.csv --learn-again", marked + rows[90:] * (look == 3))
    assert 20 < len(having(marked, "auto")) <= earned <= 40
    assert sum("stricter test" in row["Konkyo: reasons"] for row in marked) > 80
    assert read_sheet("3.csv")[0].earlier.options.tests[:2] == (4, earned)
    assert having(run("mark 3.csv -o same.csv --learn-again"), "auto") == having(marked, "auto")
    assert read_sheet("same.csv")[0].earlier.options.tests.taken == 4
    assert len(having(run("mark 3.csv -o other.csv --learn-again --max-error 0.06"), "auto")) > 100


def test_copies_of_an_answer_that_two_markers_dispute_wait_until_a_third_decides(run):
    rows = [row | {"pressure_score2": row.get("pressure_score", "")} for row in exam()]
    rows[0]["pressure_score2"] = flipped(rows[0]["pressure_score"])
    rows += [{"id": f"twin{n}", "answer": rows[n]["answer"]} for n in (0, 1)]
    flags = "--marks-are-random --second-score-column pressure=pressure_score2"
    first = run(f"mark exam.csv -o first.csv --max-gap 0 {flags}", rows)
    assert [row[DECISION] for row in first[-2:]] == ["review", "auto"]
    assert "different marks" in first[-2]["Konkyo: reasons"]
    first[0][PRESSURE] = rows[0]["pressure_score2"]
    second = run(f"mark first.csv -o second.csv {flags}", first)
    assert (second[-2][DECISION], second[-2][PRESSURE]) == ("auto", rows[0]["pressure_score2"])


def test_learning_again_does_not_clear_a_failed_audit_and_a_new_audit_does(run, first):
    final = with_audit(run, first, 40, wrong=12)
    type_reviews(final)
    afresh = run("mark final.csv -o afresh.csv --learn-again --feedback pages.html --gradebook book.csv", final)
    assert ("The audit failed" in run.said, "the last audit failed" in run.said) == (True, True)
    automatic = {row["id"] for row in having(afresh, "auto") if row["Konkyo: confidence"] != "1"}
    assert len(automatic) > 20
    assert not automatic & {row["id"] for row in rows_of("book.csv") if row["total"]}
    assert "Marked automatically" not in Path("pages.html").read_text(encoding="utf-8")
    type_reviews(afresh)
    run("mark afresh.csv -o later.csv --report report.html", afresh)
    assert "the last audit failed" in Path("report.html").read_text(encoding="utf-8")
    assert "konkyo audit later.csv" in run.said
    save("second.csv", audited(run("audit later.csv -o second.csv --size 59"), 0))
    run("mark later.csv -o cleared.csv --audit second.csv --gradebook book.csv")
    assert "audit failed" not in run.said
    assert all(row["total"] for row in rows_of("book.csv"))


def test_a_saved_model_keeps_to_the_stricter_test(run):
    rows = [row if n < 50 else {"id": row["id"], "answer": row["answer"]} for n, row in enumerate(exam())]
    marked = run("mark exam.csv -o 0.csv --marks-are-random", rows[:90])
    for look in (1, 2, 3):
        having(marked, "auto")[0][DECISION] = "reviewed"
        command = f"mark {look - 1}.csv -o {look}.csv --learn-again --save-model model"
        marked = run(command, marked + rows[90:] * (look == 3))
    least = read_sheet("3.csv")[0].earlier.options.tests.least_confidence
    results = Grader.load("model").grade([answer for answer in read_sheet("3.csv") if not answer.scores])
    unearned = [result for result in results if result.confidence < least]
    assert len(unearned) > 20
    assert {result.decision for result in unearned} == {"review"}
    run("mark 3.csv -o 4.csv")
    assert read_sheet("4.csv")[0].earlier.options.tests.least_confidence == least
