"""From marks that are no sample to final marks, by doing only what the commands print."""

import json
import random
from pathlib import Path

import pytest
from cli.spreadsheets import CELLS, CRITERIA, DECISION, having, marks, save
from english import english_answers

from konkyo._run import grading

POOL = list({answer.text: answer for answer in english_answers(3000)}.values())
WEAK = [answer for answer in POOL[600:] if not answer.scores["pressure"]]
TRUTH = {answer.id: list(answer.scores.values()) for answer in POOL}


def sheet(answers, marked=0):
    return [
        {"id": a.id, "answer": a.text} | {f"{name}_score": a.scores[name] if n < marked else "" for name in CRITERIA}
        for n, a in enumerate(answers)
    ]


def flagged(rows):
    return [row for row in rows if row["Konkyo: reasons"].startswith("MARK NEXT")]


def type_scores(rows):
    for row in rows:
        row.update(zip(CELLS, TRUTH[row["id"]], strict=True))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_first_class_leads_to_a_drawn_sample_and_that_to_final_marks(run, suffix):
    first = run(f"mark exam{suffix} -o first{suffix}", sheet(POOL[:500], 100), stated=False)
    assert (len(having(first, "auto")), len(flagged(first))) == (0, 80)
    assert all(row["Konkyo: suggestion"] for row in having(first, "review"))
    assert f"Next: in first{suffix}, type scores for the 80 answers" in run.said
    assert "at most" not in run.said

    # Leaving out some of the draw, or marking others in their place, finishes nothing.
    left = {row["id"] for row in flagged(first)[70:]}
    type_scores([*flagged(first)[:70], *[row for row in first[100:] if row not in flagged(first)][:30]])
    first.sort(key=lambda row: row["Konkyo: reasons"])
    second = run(f"mark first{suffix} -o second{suffix}", first, stated=False)
    assert (having(second, "auto"), {row["id"] for row in flagged(second)}) == ([], left)

    type_scores(flagged(second))
    third = run(f"mark second{suffix} -o third{suffix}", second, stated=False)
    assert "Tried on 80 marked answers" in run.said
    assert "Konkyo drew the marked answers at random. For about 9 questions in 10, at most 10%" in run.said
    assert len(having(third, "auto")) > 220
    assert (len(having(third, "marked")), len(having(third, "reviewed"))) == (80, 130)
    type_scores(having(third, "review"))
    final = run(f"mark third{suffix} -o final{suffix} --save-model model", third, stated=False)
    assert (having(final, "review"), marks(having(final, "auto"))) == ([], marks(having(third, "auto")))
    assert "another model" not in run.said


def test_stating_it_on_second_thoughts_needs_no_draw_and_is_remembered(run):
    run("mark exam.csv -o first.csv", sheet(POOL[:300], 100), stated=False)
    second = run("mark first.csv -o second.csv --marks-are-random", stated=False)
    assert (len(having(second, "auto")) > 150, flagged(second)) == (True, [])
    assert len(having(run("mark second.csv -o third.csv --learn-again", stated=False), "auto")) > 150


def test_train_remembers_that_its_marks_lay_together(run):
    run("train exam.csv -o model --model quick", sheet(POOL[:300], 100), stated=False)
    assert "lie together" in run.said
    assert not having(run("grade model later.csv -o out.csv", sheet(POOL[300:500])), "auto")
    assert having(run("grade model later.csv -o out.csv --marks-are-random"), "auto")


def test_late_answers_that_differ_get_a_sample_of_their_own_and_move_no_other_mark(run):
    rows = sheet(POOL[:500], 150)
    random.Random(0).shuffle(rows)
    first = run("mark exam.csv -o first.csv", rows, stated=False)
    assert "Checked: the marked answers lie scattered" in run.said
    second = run("mark first.csv -o second.csv", first + sheet(WEAK[:150]), stated=False)
    assert (marks(second[:500]), having(second[500:], "auto")) == (marks(first), [])
    assert flagged(second) == flagged(second[500:]) != []
    type_scores(flagged(second))
    third = run("mark second.csv -o third.csv", second, stated=False)
    assert (marks(third[:500]), len(having(third[500:], "auto")) > 70) == (marks(first), True)


@pytest.mark.parametrize("largest_whole", [0, grading.LARGEST_WHOLE], ids=["streamed", "whole"])
def test_grade_asks_for_a_fresh_sample_and_finishes_on_its_own_output(run, monkeypatch, largest_whole):
    monkeypatch.setattr(grading, "LARGEST_WHOLE", largest_whole)
    monkeypatch.setattr("konkyo._run.work_folder.SHARD_ANSWERS", 40)
    run("train exam.csv -o model --model quick", sheet(POOL[:200], 200), stated=False)
    assert len(having(run("grade model alike.csv -o alike-out.csv", sheet(POOL[200:400])), "auto")) > 150
    assert "Checked: these answers are like" in run.said

    # The first shards are like the sample, and must not be written as automatic before the rest are seen.
    save("later.csv", sheet([*POOL[200:280], *WEAK[:150]]))
    run("grade model later.csv -o out.jsonl")
    assert {json.loads(line)["decision"] for line in Path("out.jsonl").read_bytes().splitlines()} == {"review"}
    first = run("grade model later.csv -o first.csv")
    assert ("0 marked automatically" in run.said, len(flagged(first))) == (True, 60)
    type_scores(flagged(first))
    second = run("grade model first.csv -o second.csv", first)
    assert "Checked on a fresh random sample of 60" in run.said
    assert len(having(second, "auto")) > 120
    third = run("grade model second.csv -o third.csv")
    assert [row[DECISION] for row in third] == [row[DECISION] for row in second]
    assert not flagged(third)
