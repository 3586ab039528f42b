"""The tests of a sample keep their stated risk, and find what people really do."""

import random
from dataclasses import replace

import numpy as np
import pytest
from english import english_answers

from konkyo import Answer
from konkyo._marking.likeness import RISK, difference_between, profile_of, words_of
from konkyo._marking.sample import find_sample

ROWS = [Answer(id=str(n), text=f"answer {n}", extra={"組": str(n % 8), "seat": str(n // 8)}) for n in range(400)]


def found(marked, rows=ROWS, stated=False):
    sheet = [replace(row, scores={"A": 1}) if n in marked else row for n, row in enumerate(rows)]
    return find_sample(sheet, ["A"], stated=stated)


@pytest.mark.parametrize("count", [25, 100, 380])
def test_a_random_sample_is_seldom_said_to_lie_together(count):
    bases = [found(set(random.Random(seed).sample(range(400), count)))[1].basis for seed in range(300)]
    assert bases.count("scattered") >= 296


@pytest.mark.parametrize(
    ("marked", "fault"),
    [
        (range(100), ""),
        (range(399), ""),
        (range(160, 240), ""),
        ([n for n in range(120) if n % 7], ""),
        ([n for n in range(400) if n % 80 < 16], ""),
        (random.Random(0).sample(range(200), 80), ""),
        (range(0, 400, 8), "組"),
    ],
    ids=["top", "all but the last", "middle", "a class with gaps", "the top of each class", "one half", "one class"],
)
def test_marks_that_lie_together_are_no_sample_unless_that_is_stated(marked, fault):
    rows = [replace(row, extra={"組": row.extra["組"]}) for row in ROWS]
    assert found(set(marked), rows)[1][:2] == ("together", fault)
    assert found(set(marked), rows, stated=True)[1].basis == "stated"


def test_every_fifth_row_is_a_sample_and_so_is_a_sheet_with_no_unmarked_row():
    assert found(set(range(0, 400, 5)))[1].basis == "scattered"
    assert found(set(range(400)))[1].basis == "unchecked"


def test_a_column_that_is_filled_in_while_marking_is_no_class():
    marked = set(random.Random(1).sample(range(400), 100))
    rows = [replace(row, extra={"marker": "AB"[n % 2] if n in marked else ""}) for n, row in enumerate(ROWS)]
    assert found(marked, rows)[1].basis == "scattered"


def test_a_first_class_beside_scattered_marks_only_teaches():
    scattered = set(random.Random(2).sample(range(101, 400), 60))
    answers, sample = found(set(range(100)) | scattered)
    assert sample.basis == "scattered"
    assert {int(answer.id) for answer in answers if answer.scores and not answer.picked} == scattered


def traits(answers, rng):
    """Of a model that has seen no good answer, and so tells none apart."""
    texts = [answer.text for answer in answers]
    flat = {name: rng.normal(0.5, 0.2, len(texts)) for name in ("score", "confidence", "length")}
    return flat | {"wording": words_of(texts)}


def test_likeness_keeps_its_risk_and_sees_weak_answers_by_their_wording_alone():
    pool, rng = english_answers(3000), np.random.default_rng(0)
    everything = traits(pool, rng)
    weak = np.array([0.6 if answer.scores["pressure"] else 1 for answer in pool]) ** 2

    def difference(chances=None):
        ours = rng.choice(len(pool), 150, replace=False, p=chances)
        theirs = rng.choice(np.setdiff1d(np.arange(len(pool)), ours), 400, replace=False)
        sample, batch = ({name: values[rows] for name, values in everything.items()} for rows in (ours, theirs))
        return difference_between(profile_of(sample), batch, RISK)

    assert sum(difference() is not None for _ in range(500)) <= 10
    assert sum(difference(weak / weak.sum()) == "wording" for _ in range(50)) >= 40
