"""A head of marking works in `mark`'s output, run after run: reviews, corrections, second markers and the audit."""

import json
import random
import shutil
from pathlib import Path

import openpyxl
import pytest
from cli.spreadsheets import (
    ANSWERS,
    BOILING,
    CELLS,
    CRITERIA,
    DECISION,
    ODD,
    PRESSURE,
    RECORD,
    TOTAL,
    TRUTH,
    audited,
    exam,
    flipped,
    having,
    marks,
    rows_of,
    save,
    type_reviews,
)

from konkyo import Grader, read_sheet

ONLY_IF = {
    "questions": {
        "q1": {
            "criteria": {name: {"scores": [0, 1]} for name in CRITERIA},
            "rules": [{"criterion": "boiling", "only_if": "pressure"}],
        }
    }
}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_typing_the_reviews_finishes_and_no_automatic_mark_moves(run, suffix, monkeypatch):
    first = run(f"mark exam{suffix} -o first{suffix}", exam())
    monkeypatch.delattr("konkyo._grading.learning.learn")
    waiting = having(first, "review")
    type_reviews(waiting[:2])
    random.Random(0).shuffle(first)
    second = run(f"mark first{suffix} -o second{suffix}", first)
    assert marks(having(second, "review")) == marks(waiting[2:])
    type_reviews(second)
    third = run(f"mark second{suffix} -o third{suffix} --gradebook book.csv", second)
    assert "Every answer has a mark" in run.said
    assert (having(third, "auto"), having(third, "review")) == (having(first, "auto"), [])
    assert {row["id"] for row in having(third, "reviewed")} == {row["id"] for row in waiting}
    assert all(row["total"] for row in rows_of("book.csv"))
    assert run(f"mark third{suffix} -o fourth{suffix}") == third


def test_a_kept_mark_keeps_its_model_evidence_and_probabilities(run, first):
    run("mark exam.csv -o first.jsonl")
    run("mark first.csv -o second.jsonl")
    before, after = (
        [line for line in Path(name).read_text().splitlines() if '"decision": "review"' not in line]
        for name in ("first.jsonl", "second.jsonl")
    )
    assert list(map(json.loads, before)) == list(map(json.loads, after))


@pytest.mark.parametrize("command", ["mark", "grade model"])
@pytest.mark.parametrize("way", ["score", "score and total", "own column", "no record"])
def test_an_overwritten_mark_wins_and_changes_one_student(run, command, way):
    first = run("mark exam.csv -o first.csv --save-model model", exam())
    expected, row = marks(first), having(first, "auto")[0]
    given = [flipped(row[PRESSURE]), row[BOILING]]
    total = str(sum(map(int, given)))
    row.update(zip([f"{name}_score" for name in CRITERIA] if way == "own column" else CELLS, given, strict=True))
    row |= {TOTAL: total} if way == "score and total" else {}
    if way == "no record":
        first = [{name: cell for name, cell in own.items() if name != RECORD} for own in first]
    expected[row["id"]] = ["reviewed", total, *given]
    assert marks(run(f"{command} first.csv -o second.csv", first)) == expected
    assert marks(run(f"{command} second.csv -o third.csv")) == expected


def test_a_persons_own_mark_can_be_corrected_on_either_side(run, refusal, first):
    one, other = having(first, "marked")[:2]
    one["pressure_score"], other[PRESSURE] = wanted = flipped(one[PRESSURE]), flipped(other[PRESSURE])
    second = run("mark first.csv -o second.csv", first)
    assert [(row["pressure_score"], row[PRESSURE], row[DECISION]) for row in second[:2]] == [
        (score, score, "marked") for score in wanted
    ]
    second[0] |= {"pressure_score": 5, PRESSURE: 7}
    assert "different marks" in refusal("mark both.csv", both=second)


def test_an_automatic_mark_can_be_confirmed_or_withdrawn(run, first):
    confirmed, emptied, doubted = rows = having(first, "auto")[:3]
    confirmed[DECISION], emptied[PRESSURE], doubted[DECISION] = "reviewed", "", "review"
    save("first.csv", first)
    for command in ("mark first.csv -o second.csv", "mark second.csv -o third.csv --learn-again"):
        found = marks(run(command))
        assert [found[row["id"]][:2] for row in rows] == [["reviewed", confirmed[TOTAL]], *[["review", ""]] * 2]


def test_results_under_the_wrong_student_or_a_lone_total_are_refused(run, refusal, first):
    one, other = having(first, "auto")[:2]
    one[TOTAL], total = 9, one[TOTAL]
    assert "but no score" in refusal("mark total.csv", total=first)
    one[TOTAL], one["answer"], other["answer"] = total, other["answer"], one["answer"]
    assert "another answer" in refusal("mark sorted.csv", sorted=first)
    one[DECISION] = other[DECISION] = ""
    found = marks(run("mark corrected.csv -o second.csv", first))
    assert found[one["id"]][2:] == [str(score) for score in TRUTH[one["answer"]].values()]


def test_late_answers_and_a_late_saved_model_are_the_first_models_even_after_sorting(run, first):
    type_reviews(first)
    first.sort(key=lambda row: row["answer"])
    late = {"id": "late", "answer": "I think that the air pressure is lower and it is very cold there in the pot!"}
    second = run("mark first.csv -o second.csv --save-model model", [*first, late])
    assert having(second, "auto")[:-1] == having(first, "auto")
    assert second[-1][DECISION] == "auto"
    assert "another model" not in run.said
    model = Grader.load("model").predict(["air"])[0].model
    assert all(model in row[RECORD] for row in having(second, "auto"))


def test_learning_again_is_asked_for_and_names_whom_it_affects(run, first):
    type_reviews(first)
    assert marks(having(run("mark first.csv -o kept.csv --max-error 0.001", first), "auto")) == marks(
        having(first, "auto")
    )
    again = run("mark first.csv -o again.csv --max-error 0.001 --learn-again")
    row = having(first, "auto")[0]
    assert not having(again, "auto")
    assert f"{row['id']} ({row[TOTAL]} to review)" in run.said


def test_grade_keeps_automatic_marks_unless_told_to_replace_them(run):
    first = run("mark exam.csv -o first.csv --save-model model", exam())
    assert having(run("grade model first.csv -o kept.csv --max-error 0.001"), "auto") == having(first, "auto")
    assert not having(run("grade model first.csv -o new.csv --max-error 0.001 --replace-automatic"), "auto")


def test_with_nothing_automatic_yet_more_random_marks_are_learned_from(run):
    rows = [row if n < 10 else {"id": row["id"], "answer": row["answer"]} for n, row in enumerate(exam())]
    first = run("mark exam.csv -o first.csv", rows)
    assert not having(first, "auto")
    type_reviews(first[:80])
    for row in first[:80]:
        row[DECISION] = "marked"
    assert having(run("mark first.csv -o second.csv", first), "auto")


def test_the_same_text_takes_a_mark_only_if_people_agree_and_only_in_mark(run):
    def row(name, text, *scores):
        return {"id": name, "answer": text} | dict(zip(("pressure_score", "boiling_score"), scores, strict=False))

    more = [row("a", ODD[0], 1, 0), row("b", ODD[1], 1, 0), row("c", ODD[1], 0, 0), row("d", ODD[2], 1)]
    more += [row("one", "気圧が低いから"), row("twin", "気圧が低いから"), row("near", f"{ODD[0]} ")]
    first = run("mark exam.csv -o first.csv --save-model model", exam() + more)
    copied = {own["id"]: marks(first)[own["id"]] for own in first if "same_text" in own[RECORD]}
    assert copied == {"odd0": ["auto", "1", "1", "0"]}
    assert "same_text" not in str(run("grade model exam.csv -o graded.csv"))
    assert "same_text" not in str(Grader.load("model").predict(read_sheet("exam.csv")))
    assert "same_text" not in str(run("mark exam.csv -o none.csv --max-error 0"))
    next(own for own in first if own["id"] == "one").update({PRESSURE: 0, BOILING: 1})
    assert marks(run("mark first.csv -o second.csv", first))["twin"] == ["auto", "1", "0", "1"]
    assert [answer.scores for answer in read_sheet("second.csv") if answer.id == "twin"] == [{}]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
def test_picked_survives_convert_and_another_run(run, first, suffix):
    type_reviews(first)
    picked = {row["id"] for row in having(first, "review")}
    run(f"convert first.csv -o clean{suffix}", first)
    run(f"mark clean{suffix} -o again.xlsx")
    assert "Tried on 80 marked" in run.said
    for name in ("first.csv", f"clean{suffix}", "again.xlsx"):
        assert {answer.id for answer in read_sheet(name) if answer.picked} == picked


@pytest.mark.parametrize("command", ["mark", "grade model"])
def test_markers_who_disagree_are_counted_and_a_third_decides(run, command):
    rows = exam()
    for n, row in enumerate(rows[:40]):
        row["pressure_second_score"] = flipped(row["pressure_score"]) if n < 5 else row["pressure_score"]
        row["boiling_second_score"] = flipped(row["boiling_score"]) if n < 2 else row["boiling_score"]
    plain = run("mark exam.csv -o plain.csv --save-model model", rows)
    assert "marked 40 answers, and differ on 5 (3 by 1, 2 by 2). The first mark counts" in run.said
    first = run(f"{command} exam.csv -o first.csv --max-gap 1")
    assert [marks(first)[row["id"]] for row in first[:3]] == [*[["review", "", "", ""]] * 2, marks(plain)["s2"]]
    third = [rows[0]["pressure_second_score"], str(rows[0]["boiling_score"])]
    first[0].update(zip(CELLS, third, strict=True))
    second = run(f"{command} first.csv -o second.csv", first)
    assert "A third person has decided 1. 1 await" in run.said
    assert [second[0][name] for name in (DECISION, *CELLS, "pressure_score")] == [
        "marked", *third, str(rows[0]["pressure_score"])
    ]  # fmt: skip
    assert second[1][DECISION] == "review"
    assert run(f"{command} second.csv -o third.csv --max-gap 1") == second
    run("train second.csv -o taught --model quick")
    assert len({Grader.load(folder).predict(["air"])[0].model for folder in ("model", "taught")}) == 1


def test_the_report_counts_the_disagreements_that_stand(run):
    rows = [row | {"pressure_second_score": "", "boiling_second_score": ""} for row in exam()]
    for n, row in enumerate(rows[:5]):
        row["pressure_second_score"] = flipped(row["pressure_score"])
        row["boiling_second_score"] = flipped(row["boiling_score"]) if n < 2 else row["boiling_score"]
    run("mark exam.csv -o first.csv --max-gap 1 --report report.json", rows)
    assert "two markers differ, and the first mark counts: 3." in run.said


def test_evaluating_on_reviews_says_that_they_are_no_random_sample(run, konkyo):
    first = run("mark exam.csv -o first.csv --save-model model", exam())
    waiting = len(having(first, "review"))
    type_reviews(first)
    save("first.csv", first)
    assert f"{waiting} of these answers were reviewed" in konkyo("evaluate model first.csv -o r.json --sample 0")[1]


def test_a_condition_acts_on_a_persons_mark_as_on_an_automatic_one(run, refusal):
    Path("rubric.json").write_text(json.dumps(ONLY_IF))
    first = run("mark exam.csv -o first.csv --rubric rubric.json", exam())
    first[-1].update({PRESSURE: 0, BOILING: 1})
    second = run("mark first.csv -o second.csv --rubric rubric.json", first)
    own = next(row for row in second if (row["pressure_score"], row["boiling_score"]) == ("0", "1"))
    assert [[row[name] for name in (TOTAL, *CELLS)] for row in (own, second[-1])] == [["0", "0", "0"]] * 2
    assert read_sheet("second.csv")[-1].scores == {"pressure": 0, "boiling": 1}
    assert having(second, "auto") == having(first, "auto")
    assert "Give the same --rubric" in refusal("mark second.csv")


def test_a_new_letter_grade_moves_no_mark_and_the_audit_reads_grades_alike(run):
    rows = [
        {"id": a.id, "answer": a.text, "grade": "CBA"[sum(a.scores.values())] * (n < 120)}
        for n, a in enumerate(ANSWERS)
    ]
    first = run("mark exam.csv -o first.csv", [*rows, {"id": "odd", "answer": ODD[0]}])
    first[-1]["Konkyo: score"] = "D"
    second = run("mark first.csv -o second.csv", first)
    before, after = ({row["answer"]: row["Konkyo: score"] for row in having(own, "auto")} for own in (first, second))
    assert before == after != {}
    drawn = run("audit second.csv -o audit.csv --size 8")
    save("audit.csv", [row | {"score": after[row["answer"]]} for row in drawn])
    run("mark second.csv -o final.csv --audit audit.csv")
    assert "found 0 wrong among 8" in run.said


def test_a_workbook_with_a_class_a_worksheet_and_two_questions_finishes(run):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for part, name in enumerate(("1組", "2組")):
        worksheet = book.create_sheet(name)
        worksheet.append(["番号", "氏名", "問1", "問1 得点", "問2", "問2 得点"])
        for n, a in enumerate(ANSWERS[part::2], 1):
            scores = [a.scores[name] if n <= 40 else None for name in CRITERIA]
            worksheet.append([n, f"生徒{a.id}", a.text, scores[0], ODD[part] if n == 50 else a.text, scores[1]])
    book.save("exam.xlsx")

    def fill(name, columns):
        book = openpyxl.load_workbook(name)
        for worksheet in book:
            header, *body = worksheet.rows
            for row in ({title.value: cell for title, cell in zip(header, own, strict=True)} for own in body):
                for cell, score in columns(row):
                    cell.value = score if cell.value in (None, "") else cell.value
        book.save(name)

    def truth(text, question):
        return TRUTH.get(text, dict.fromkeys(CRITERIA, 0))[CRITERIA[question == "問2"]]

    run("mark exam.xlsx -o first.xlsx")
    fill("first.xlsx", lambda row: [(row[f"Konkyo: {q} 得点"], truth(row[q].value, q)) for q in ("問1", "問2")])
    run("audit first.xlsx -o audit.xlsx")
    fill("audit.xlsx", lambda row: [(row["得点"], truth(row["解答"].value, row["設問"].value))])
    run("mark first.xlsx --audit audit.xlsx -o final.xlsx --gradebook book.csv")
    assert "Every answer is marked, and the audit" in run.said
    assert sum(bool(answer.earlier.check) for answer in read_sheet("final.xlsx")) == 2 * 59
    expected = {f"生徒{a.id}": str(a.scores["pressure"]) for a in ANSWERS}
    assert {row["氏名"]: row["問1"] for row in rows_of("book.csv")} == expected


def test_marks_by_a_key_alone_finish_with_a_report_and_need_no_audit(run, refusal):
    key = {"scores": [0, 1], "key": {"number": 2.5, "unit": "g/cm3"}}
    Path("rubric.json").write_text(json.dumps({"questions": {"q1": {"criteria": {"density": key}}}}))
    rows = [{"id": n, "answer": text} for n, text in enumerate(["2.5 g/cm3", "4 g/cm3", "50÷20"], 1)]
    first = run("mark exam.csv -o first.csv --rubric rubric.json", rows)
    first[2]["Konkyo: density score"] = 1
    second = run("mark first.csv -o second.csv --rubric rubric.json --report report.html", first)
    assert [(row[DECISION], row[TOTAL]) for row in second] == [("auto", "1"), ("auto", "0"), ("reviewed", "1")]
    assert "no mark rests on a model" in Path("report.html").read_text(encoding="utf-8")
    assert "no automatic marks that await" in refusal("audit second.csv")


@pytest.mark.parametrize(("suffix", "wrong", "outcome"), [(".xlsx", 0, "passed"), (".csv", 20, "failed")])
def test_a_blind_audit_goes_out_comes_back_and_leads_every_later_report(run, first, suffix, wrong, outcome):
    type_reviews(first)
    drawn = run(f"audit first.csv -o audit{suffix}", first)
    automatic = {row["answer"] for row in having(first, "auto")}
    assert len({row["answer"] for row in drawn} & automatic) == len(drawn) == 59
    assert "passes with at most 1 wrong" in run.said
    assert {row[f"{name}_score"] for row in drawn for name in CRITERIA} == {""}
    assert not any(word in str(drawn) for word in ("'s1", "confidence"))
    again = run("audit reversed.csv -o again.csv --size 10", first[::-1])
    assert [row["answer"] for row in again] == [row["answer"] for row in drawn[:10]]

    save(f"audit{suffix}", audited(drawn, wrong)[::-1])
    final = run(f"mark first.csv -o final.csv --audit audit{suffix}")
    assert f"found {wrong} wrong among 59" in run.said
    given = {row["answer"]: (row[DECISION], row[PRESSURE]) for row in final}
    assert [given[row["answer"]] for row in drawn[:wrong]] == [("review", "")] * wrong
    assert all(given[row["answer"]] == ("reviewed", str(row["pressure_score"])) for row in drawn[wrong:])
    assert run(f"mark final.csv -o twice.csv --audit audit{suffix}") == final
    run("mark final.csv -o signed.html --report report.json --exam Autumn --feedback pages.html")
    marking = json.loads(Path("report.json").read_text())["marking"]
    assert f"found {wrong} wrong among 59" in Path("signed.html").read_text(encoding="utf-8")
    assert marking["exam"] == "Autumn" and "Autumn" in Path("pages.html").read_text(encoding="utf-8")
    audit = marking["questions"]["q1"]["audit"]
    assert (marking["headline"]["code"], audit["errors"]) == (f"audit_{outcome}", wrong)
    assert (audit["population"], audit["standing"]) == (len(automatic), len(automatic) - 59)


def test_an_audit_cannot_be_cut_short_repeated_or_moved_to_other_marks(run, refusal, first):
    drawn = audited(run("audit first.csv -o drawn.csv --size 20"), wrong=9)
    command = "mark first.csv --model quick --audit audit.csv"
    assert "not finished" in refusal(command, audit=[*drawn[:-1], drawn[-1] | {"boiling_score": ""}])
    assert "20 answers" in refusal(command, audit=drawn[9:])
    assert "no row of an audit" in refusal(command, audit=exam())
    save("audit.csv", drawn)
    type_reviews(first)
    run("mark first.csv -o final.csv --audit audit.csv", first)
    assert "no automatic marks that await" in refusal("audit final.csv")
    run("mark first.csv -o other.csv --learn-again")
    assert "does not hold the automatic mark" in refusal("mark other.csv --audit audit.csv")
    run("mark final.csv -o relearned.csv --learn-again")
    assert "the last audit failed" in run.said
    assert "found 9 wrong among 20" in run.said


@pytest.mark.parametrize(
    ("wrong", "late", "outcome"), [(20, 1, "audit_failed"), (0, 1, "audit_passed"), (0, 30, "audit_unproven")]
)
def test_late_answers_neither_bury_an_audit_nor_shelter_under_it(run, first, wrong, late, outcome):
    type_reviews(first)
    save("audit.csv", audited(run("audit first.csv -o audit.csv", first), wrong))
    final = run("mark first.csv -o final.csv --audit audit.csv")
    final += [{"id": f"late{n}", "answer": row["answer"]} for n, row in enumerate(having(final, "auto")[:late])]
    run("mark final.csv -o late.csv --report report.json", final)
    marking = json.loads(Path("report.json").read_text())["marking"]
    assert (marking["headline"]["code"], marking["questions"]["q1"]["audit"]["later"]) == (outcome, late)
    assert "withdrawn" not in run.said


def test_a_correction_is_named_with_the_same_texts_and_reaches_the_report(run):
    twins = [{"id": f"twin{n}", "answer": ANSWERS[n].text} for n in (0, 100)]
    first = run("mark exam.csv -o first.csv", exam() + twins)
    sampled, automatic = first[0], first[100]
    sampled["pressure_score"], automatic[PRESSURE] = flipped(sampled["pressure_score"]), flipped(automatic[PRESSURE])
    second = run("mark first.csv -o second.csv --report report.html", first)
    assert second[-2:] == having(first[-2:], "auto")
    assert f"overwritten: 1. They are {automatic['id']} (now {second[100][TOTAL]})" in run.said
    assert "worth a look: twin0; twin100." in run.said
    report = Path("report.html").read_text(encoding="utf-8")
    assert "Changed on appeal: 1." in report
    assert "not of the one that gave the marks" in report


def test_outputs_of_earlier_versions_still_finish(run):
    """Written by version 0.1, which kept no record, and with the first version of the record."""
    for name in ("marked-0.1.csv", "marked-record-1.csv"):
        shutil.copy(Path(__file__).parents[1] / "stored" / name, "first.csv")
        first = rows_of("first.csv")
        type_reviews(first)
        second = run("mark first.csv -o second.csv", first)
        assert having(first, "auto")
        assert (marks(having(second, "auto")), having(second, "review")) == (marks(having(first, "auto")), [])
