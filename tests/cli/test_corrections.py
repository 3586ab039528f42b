"""`mark` on its own output, after a rubric was corrected or a person's marks were withdrawn."""

import json
from pathlib import Path

import pytest
from cli.spreadsheets import (
    BOILING,
    CELLS,
    DECISION,
    ODD,
    PRESSURE,
    RECORD,
    TOTAL,
    audited,
    exam,
    having,
    marks,
    save,
    type_reviews,
)

SCORE, REASONS = "Konkyo: score", "Konkyo: reasons"
USER_CELLS = ("pressure_score", "boiling_score")


def rubric(criteria, rules=()):
    question = {"criteria": criteria, "rules": list(rules)}
    Path("rubric.json").write_text(json.dumps({"questions": {"q1": question}}))
    return "--rubric rubric.json"


def keyed(*accept, scores=(0, 1), rules=()):
    return rubric({"score": {"scores": scores, "key": {"accept": accept}}}, rules)


def learned(rules=(), **boiling):
    return rubric({"pressure": {"scores": [0, 1]}, "boiling": {"scores": [0, 1], **boiling}}, rules)


def short_answers(*texts):
    return [{"id": f"s{n}", "answer": text} for n, text in enumerate(texts)]


def totals(rows):
    return [row[TOTAL] for row in rows]


def models(rows):
    return {json.loads(row[RECORD].split(":", 2)[2])["model"] for row in having(rows, "auto")}


def test_a_corrected_key_lists_everyone_with_both_marks_and_leaves_the_input(run):
    first = run(f"mark exam.csv -o first.csv {keyed('イ')}", short_answers(*"イウア" * 12))
    before = Path("first.csv").read_bytes()
    second = run(f"mark first.csv -o second.csv {keyed('ウ')}")
    assert (totals(first), totals(second)) == ([*"100"] * 12, [*"010"] * 12)
    assert all(f"s{n} ({'1 to 0' if n % 3 == 0 else '0 to 1'})" in run.said for n in range(36) if n % 3 < 2)
    assert ["total was" in row[REASONS] for row in second] == [True, True, False] * 12
    assert Path("first.csv").read_bytes() == before
    assert totals(run(f"mark second.csv -o third.csv {keyed('ウ')}")) == totals(second)
    assert "corrected" not in run.said


def test_a_typed_mark_stands_but_is_listed_and_no_longer_copied(run):
    rows = [row | {"score": ""} for row in short_answers("イ", "イ", "ウ", *"アエ" * 5)]
    rows[0]["score"] = 1
    assert totals(run(f"mark exam.csv -o first.csv {keyed('イ')}", rows))[:3] == ["1", "1", "0"]
    second = run(f"mark first.csv -o second.csv {keyed('ウ')}")
    assert "contradicts, and that stand: 1. They are s0 (1; the key suggests 0)." in run.said
    assert "suggests 0" in second[0][REASONS]
    for name, later in (("second", "third"), ("third", "fourth")):
        assert (second[0][TOTAL], second[0]["score"], second[1][DECISION]) == ("1", "1", "review")
        second = run(f"mark {name}.csv -o {later}.csv {keyed('ウ')}")


def test_an_added_spelling_settles_what_awaited_review(run):
    first = run(f"mark exam.csv -o first.csv {keyed('光合成')}", short_answers("光合成", "こうごうせい"))
    second = run(f"mark first.csv -o second.csv {keyed('光合成', 'こうごうせい')}")
    assert (totals(first), totals(second), "s1 (review to 1)" in run.said) == (["1", ""], ["1", "1"], True)


def test_another_scale_moves_automatic_marks_and_counts_the_typed_ones_that_it_lacks(run, refusal):
    first = run(f"mark exam.csv -o first.csv {keyed('イ')}", short_answers("イ", "ウ", "イ"))
    assert totals(run(f"mark first.csv -o second.csv {keyed('イ', scores=(0, 3))}")) == ["3", "0", "3"]
    first[0][DECISION] = first[2][DECISION] = "reviewed"
    assert "2 marks by people are off" in refusal("mark typed.csv --rubric rubric.json", typed=first)


def test_a_rule_that_is_added_or_dropped_moves_every_total_and_says_whose(run):
    rules = [{"full_stop": True, "penalty": 1}]
    first = run(f"mark exam.csv -o first.csv {keyed('光合成')}", short_answers("光合成", "光合成。", "光合成 "))
    first[2][DECISION] = "reviewed"
    second = run(f"mark first.csv -o second.csv {keyed('光合成', rules=rules)}", first)
    assert (totals(second), second[2][SCORE]) == (["0", "1", "0"], "1")
    assert ("s0 (1 to 0)" in run.said, "s2 (1 to 0)" in run.said) == (True, True)
    assert totals(run(f"mark second.csv -o third.csv {keyed('光合成')}")) == ["1", "1", "1"]


def test_a_dropped_condition_gives_back_the_points_that_it_took(run):
    plain = run(f"mark exam.csv -o plain.csv {learned()}", exam())
    rule = {"criterion": "boiling", "only_if": "pressure"}
    first = run(f"mark exam.csv -o first.csv {learned([rule])}")
    assert totals(having(first, "auto")) != totals(having(plain, "auto"))
    assert marks(run(f"mark first.csv -o second.csv {learned()}")) == marks(plain)


@pytest.mark.parametrize(
    ("change", "is_afresh"), [({"claims": ["Water boils sooner."]}, True), ({"aspect": "thinking"}, False)]
)
def test_a_corrected_claim_decides_afresh_and_keeps_the_reviews(run, change, is_afresh):
    first = run(f"mark exam.csv -o first.csv {learned()}", exam())
    type_reviews(first)
    second = run(f"mark first.csv -o second.csv {learned()}", first)
    third = run(f"mark second.csv -o third.csv {learned(**change)}")
    assert (models(third).isdisjoint(models(second)), "rubric has been corrected" in run.said) == (is_afresh, is_afresh)
    assert marks(having(third, "reviewed")) == marks(having(second, "reviewed"))


def test_rewording_the_rubric_does_not_bury_a_failed_audit(run):
    run(f"mark exam.csv -o first.csv {learned()}", exam())
    save("audit.csv", audited(run("audit first.csv -o audit.csv"), 20))
    run(f"mark first.csv --audit audit.csv -o second.csv {learned()}")
    run(f"mark second.csv -o third.csv {learned(description='The boiling point falls.')}")
    assert ("rubric has been corrected" in run.said, "The audit failed" in run.said) == (True, True)


def test_leaving_the_rubric_off_is_no_correction(run):
    first = run(f"mark exam.csv -o first.csv {keyed('イ')}", short_answers("イ", "ウ"))
    assert totals(run("mark first.csv -o second.csv")) == totals(first) == ["1", "0"]
    run(f"mark second.csv -o third.csv {keyed('イ')}")
    assert "corrected" not in run.said


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("emptied", [USER_CELLS, (*USER_CELLS, *CELLS)])
def test_emptied_marks_are_withdrawn_and_so_are_their_copies(run, suffix, emptied):
    texts = ["気圧が低いから", ODD[1]]
    sources = [{"id": f"by{n}", "answer": text} | dict.fromkeys(USER_CELLS, 1) for n, text in enumerate(texts)]
    rows = [row | {"answer": texts[0]} if row["id"] == "odd0" else row for row in exam()]
    first = run(f"mark exam.{suffix} -o first.{suffix}", [*rows[:80], *sources, *rows[80:]])
    assert [marks(first)[name][:2] for name in ("odd0", "odd1")] == [["auto", "2"]] * 2
    for row in (*first[:5], first[80]):
        row.update(dict.fromkeys(emptied, ""))
    second = run(f"mark first.{suffix} -o second.{suffix}", first)
    assert len(having(second, "marked")) == 76
    assert [marks(second)[name][:2] for name in ("by0", "odd0", "odd1")] == [["review", ""]] * 2 + [["auto", "2"]]
    assert ("withdrawn: 6." in run.said, "odd0 (2 to review)" in run.said) == (True, True)
    assert marks(run(f"mark second.{suffix} -o third.{suffix}")) == marks(second)


def test_marks_stay_when_the_users_column_is_deleted_or_never_held_them(run, first):
    type_reviews(first)
    second = run("mark first.csv -o second.csv", first)
    assert marks(run("mark second.csv -o third.csv")) == marks(second)
    without = [{name: cell for name, cell in row.items() if name not in USER_CELLS} for row in second]
    assert (marks(run("mark fewer.csv -o fourth.csv", without)), "withdrawn" in run.said) == (marks(second), False)


def test_a_mark_that_is_emptied_only_among_the_results_is_asked_about(refusal, first):
    first[0][PRESSURE] = ""
    assert "still holds the mark" in refusal("mark half.csv", half=first)


def test_the_users_total_follows_a_correction_and_a_review_reaches_a_waiting_cell(run):
    rows = [row | {"total": sum(row.get(name) or 0 for name in USER_CELLS)} for row in exam()]
    rows[-1] |= dict.fromkeys(USER_CELLS, "-- / 1")
    rows[-2] |= dict.fromkeys(USER_CELLS, "absent")
    first = run("mark exam.csv -o first.csv", rows)
    corrected = next(row for row in having(first, "marked") if row[TOTAL] == "0")
    for row in (corrected, *first[-2:]):
        row.update({PRESSURE: 1, BOILING: 1})
    second = {row["id"]: row for row in run("mark first.csv -o second.csv", first)}
    found = [[second[row["id"]][name] for name in (*USER_CELLS, "total")] for row in (corrected, *first[-2:])]
    assert found == [["1", "1", "2"], ["absent", "absent", "0"], ["1 / 1", "1 / 1", "2"]]


def test_blanks_that_become_unasked_are_counted_and_a_typed_mark_stays(run):
    question = {"criteria": {"score": {"scores": [0, 1], "key": {"accept": ["イ"]}}}}
    Path("rubric.json").write_text(json.dumps({"questions": {"Q1": question, "Q2": question}}))
    rows = [{"id": f"s{n}", "Q1 answer": "イ", "Q2 answer": text} for n, text in enumerate(["イ", "ウ", "ア", "", ""])]
    first = run("mark exam.csv -o first.csv --rubric rubric.json", rows)
    first[3]["Konkyo: Q2 score"] = 1
    second = run("mark first.csv -o second.csv --rubric rubric.json --blanks unasked", first)
    assert [row["Konkyo: Q2 total"] for row in second[3:]] == ["1", ""]
    assert "were not asked: 1." in run.said


def test_grade_counts_the_automatic_marks_that_it_replaces(run):
    run(f"mark exam.csv -o first.csv {keyed('イ')}", short_answers("イ", "ウ", "ア"))
    run(f"train exam.csv -o model {keyed('ウ')}")
    run("grade model first.csv -o second.csv --replace-automatic")
    assert "2 now have another total, and 0 go to review" in run.said


def test_an_exports_other_points_are_no_total_though_zeros_add_up(run):
    rows = [
        {"uid": f"s{n}@example.org", "qid": "q1", "old_score_perc": 0, "old_auto_points": 0, "submission_id": n}
        | {"submitted_answer": json.dumps({"answer": text}), "score_perc": "", "feedback": ""}
        for n, text in enumerate(ODD)
    ]
    first = run(f"mark exam.csv -o first.csv {keyed('heat', scores=(0, 50, 100))}", rows)
    first[0][SCORE] = 50
    second = run("mark first.csv -o second.csv --rubric rubric.json", first)
    assert (second[0][TOTAL], second[0]["old_auto_points"]) == ("50", "0")
