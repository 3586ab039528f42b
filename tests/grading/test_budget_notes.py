"""What a user is told about the error budget, for held-out answers whose errors are known."""

import re

import numpy as np
import pytest

from konkyo import Budget
from konkyo._grading.budget_notes import budget_notes
from konkyo._grading.held_out import HeldOut
from konkyo._grading.scales import Scale
from konkyo._marking.sample import Sample
from konkyo.scorers._base import Prediction

SCALES = {"A": Scale((0, 1, 2, 3), (9, 9, 9, 9))}


def held_out(wrong, by=1):
    """Answers from the surest down, all given 0."""
    sure = np.linspace(0.99, 0.5, len(wrong))
    table = np.c_[sure, np.outer(1 - sure, [0.6, 0.3, 0.1])]
    rows = np.arange(len(wrong))
    never = rows < 0
    return HeldOut(
        {"A": Prediction(table, np.zeros(len(wrong), int))}, np.where(wrong, by, 0.0), rows, rows, never, never
    )


def notes(wrong, by=1, **limits):
    found = budget_notes(held_out(wrong, by), SCALES, Sample("drawn"), Budget(**limits), None)
    return {note.code: note for note in found}


def test_the_error_shown_is_not_flattered_by_the_choice_of_threshold():
    rng, shown, chosen, true = np.random.default_rng(0), np.zeros(2), np.zeros(2), np.zeros(2)
    chances = np.linspace(0, 0.3, 100)
    for _ in range(300):
        outlook = held_out(rng.random(100) < chances).outlook(SCALES, Budget())
        above = outlook.confidences > outlook.threshold
        shown += outlook.wrong, outlook.automatic
        chosen += outlook.missed[above].sum(), above.sum()
        true += chances[above].sum(), above.sum()
    shown, chosen, true = (wrong / automatic for wrong, automatic in (shown, chosen, true))
    assert chosen < 0.6 * true
    assert abs(shown - true) < abs(chosen - true) / 1.5


def test_the_note_gives_those_figures_and_the_promise():
    wrong = np.isin(np.arange(100), [45, 58, 59, 60, 70, 80, 81, 85, 90])
    outlook, note = held_out(wrong).outlook(SCALES, Budget()), notes(wrong)["outlook"]
    assert outlook.wrong > outlook.missed[: outlook.passing].sum()
    assert f"{outlook.automatic} alone, {outlook.wrong} of them wrongly" in note.message
    assert "9 questions in 10, at most 10%" in note.message
    assert "95% sure" in notes(np.zeros(100, bool), confidence=0.95)["outlook"].message
    assert "9 questions" not in notes(wrong, max_auto_error=1)["outlook"].message


def test_a_sample_with_none_to_spare_shows_no_error_rate():
    assert "wrongly" not in notes(np.zeros(21, bool))["outlook"].message


def test_the_marks_advised_are_enough_at_the_same_error_rate():
    advice = notes(np.arange(40) % 40 == 18)["little_automatic"].message
    more = int(re.search(r"About (\d+) more marks.*a quarter", advice)[1])
    assert set(notes(np.arange(40 + more) % 40 == 18)) == {"outlook"}


@pytest.mark.parametrize(("marked", "advice"), [(100, "About 200 more marks"), (300, "only slowly")])
def test_a_hard_question_is_promised_nothing(marked, advice):
    message = notes(np.arange(marked) % 3 == 0)["little_automatic"].message
    assert advice in message
    assert "a quarter" not in message


@pytest.mark.parametrize(("by", "advice"), [(1, ["1"]), (2, ["2"]), (3, [])])
def test_it_names_the_smallest_tolerance_that_helps_and_never_the_whole_scale(by, advice):
    message = notes(np.arange(100) % 3 == 0, by)["little_automatic"].message
    assert re.findall(r"--tolerance (\d)", message) == advice
