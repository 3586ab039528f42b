"""The warning on a key, in synthetic classes whose students follow a Rasch model with guessing."""

import math
import random
from dataclasses import replace

import pytest

from konkyo import Result
from konkyo._files.rubrics import rubric_from_dict
from konkyo._marking.doubtful_keys import doubtful_keys

NAMES = [f"q{number}" for number in range(20)]
QUESTION = {"criteria": {"score": {"scores": [0, 1], "key": {"accept": ["ア"]}}}}
QUESTIONS = rubric_from_dict({"questions": dict.fromkeys(NAMES, QUESTION)}).questions
RESULTS = [Result(id="", question="", total=total, decision="auto", criteria={}) for total in (0, 1)]


def papers(rng, students, difficulty, truth="ア", lure=1):
    """Every key says ア. The first question has this difficulty and truth, and its ウ draws `lure` times its share."""
    difficulties = [difficulty, *(rng.gauss(-0.5, 1) for _ in NAMES[1:])]
    for _ in range(students):
        ability, paper = rng.gauss(0, 1.2), {}
        for name, hardness in zip(NAMES, difficulties, strict=True):
            right, weight = (truth, lure) if name == "q0" else ("ア", 1)
            knows = rng.random() < 1 / (1 + math.exp(hardness - ability))
            text = right if knows else rng.choices("アイウエ", [1, 1, weight, 1])[0]
            paper[name] = (rng.choice([text, f"({text})"]), RESULTS[text == "ア"])
        yield paper


def share_flagged(students, difficulties, **more):
    rng = random.Random(students)
    found = [doubtful_keys(papers(rng, students, rng.uniform(*difficulties), **more), QUESTIONS) for _ in range(100)]
    assert sum(len(doubts.keys() - {"q0"}) for doubts in found) <= 5
    return sum("q0" in doubts for doubts in found) / len(found)


@pytest.mark.parametrize(("students", "least"), [(30, 0.8), (120, 0.9)])
def test_a_wrong_key_is_found(students, least):
    assert share_flagged(students, (-2.5, 0.5), truth="イ") >= least


@pytest.mark.parametrize(("students", "lure", "most"), [(30, 1, 0.03), (30, 4, 0.1), (120, 4, 0.03)])
def test_a_hard_question_is_seldom_flagged_even_where_one_wrong_answer_lures_most(students, lure, most):
    assert share_flagged(students, (1.5, 3.5), lure=lure) <= most


def test_the_warning_names_the_answer_and_a_small_class_gets_none():
    (doubt,) = doubtful_keys(papers(random.Random(0), 40, -2, "イ"), QUESTIONS).values()
    assert "イ" in doubt.warning.ja
    assert not doubtful_keys(papers(random.Random(0), 8, -2, "イ"), QUESTIONS)


def test_right_answers_that_await_a_person_are_no_sign_of_a_wrong_key():
    held = [
        paper | {"q0": (paper["q0"][0], replace(paper["q0"][1], decision="review"))}
        for paper in papers(random.Random(0), 40, -2)
    ]
    assert not doubtful_keys(held, QUESTIONS)
