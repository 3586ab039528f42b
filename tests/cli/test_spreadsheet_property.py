"""After any sequence of edits and runs, the output and the gradebook equal a plain model of who has which mark."""

import random

import pytest
from cli.spreadsheets import CELLS, CRITERIA, DECISION, TOTAL, exam, rows_of, save

OWN = [f"{name}_score" for name in CRITERIA]


def state_of(row):
    return row[DECISION], [row[name] for name in CELLS]


def edit(rng, row):
    """Does one thing that a person may do to a row, and returns what the row must become."""
    decision, scores = state_of(row)
    typed, at = [rng.choice("01") for _ in CELLS], rng.randrange(len(CELLS))
    move = rng.choice(["type", "type in own columns", "overwrite", "confirm", "withdraw"])
    by_a_person = "marked" if decision == "marked" else "reviewed"
    if move == "overwrite" and decision != "review":
        row[CELLS[at]] = scores[at] = str(1 - int(scores[at]))
        return by_a_person, scores
    if move == "confirm" and decision == "auto":
        row[DECISION] = "reviewed"
        return "reviewed", scores
    if move == "withdraw" and decision == "auto":
        row[CELLS[at]] = ""
        return "review", ["", ""]
    if decision == "review" or move == "type in own columns":
        row.update(zip(CELLS if move == "type" else OWN, typed, strict=True))
        return by_a_person, typed
    return decision, scores


@pytest.mark.parametrize(("seed", "suffix"), [(0, ".csv"), (1, ".xlsx")])
def test_edits_sorts_and_an_audit_change_only_the_students_whom_they_name(run, seed, suffix):
    rng = random.Random(seed)
    rows = run(f"mark exam{suffix} -o 0{suffix}", exam())
    plain = {row["id"]: state_of(row) for row in rows}
    writer = {row["answer"]: row["id"] for row in rows}
    for step in range(6):
        flags = "--gradebook book.csv"
        for row in rng.sample(rows, 20):
            plain[row["id"]] = edit(rng, row)
        rng.shuffle(rows)
        save(f"{step}{suffix}", rows)
        if step == 2:
            drawn = run(f"audit {step}{suffix} -o audit{suffix} --size 12")
            for row in drawn:
                decision, automatic = plain[writer[row["answer"]]]
                assert decision == "auto"
                typed = [rng.choice("01") for _ in OWN]
                plain[writer[row["answer"]]] = ("reviewed", typed) if typed == automatic else ("review", ["", ""])
                row.update(zip(OWN, typed, strict=True))
            save(f"audit{suffix}", drawn)
            flags += f" --audit audit{suffix}"
        rows = run(f"mark {step}{suffix} -o {step + 1}{suffix} {flags}")
        assert {row["id"]: state_of(row) for row in rows} == plain
        totals = {key: "" if "" in scores else str(sum(map(int, scores))) for key, (_, scores) in plain.items()}
        assert {row["id"]: row[TOTAL] for row in rows} == totals
        if "The audit failed" in run.said:
            totals |= {key: "" for key, (decision, _) in plain.items() if decision == "auto"}
        assert {row["id"]: row["total"] for row in rows_of("book.csv")} == totals
        assert ("wrong among 12" in run.said) == (step >= 2)
