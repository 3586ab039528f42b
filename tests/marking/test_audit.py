"""What an audit may be said to have proved."""

import numpy as np
import pytest
from scipy.stats import hypergeom

from konkyo import Answer, Budget, Mark, Reason, Result
from konkyo._core.earlier import SampleTests
from konkyo._grading.held_out import Outlook
from konkyo._marking.audit import Audit, Since, errors_allowed, judged, source_of, suggested_size
from konkyo._marking.repeated_testing import choose_automatic
from konkyo._marking.second_markers import is_disputed


def audit(errors, size, population, answers, budget=None, **since):
    found = Audit("quick", "", population, size, size, errors, None, 0, budget=budget or Budget())
    return judged(found, answers, Since(**{"standing": population - size} | since))


@pytest.mark.parametrize(
    ("errors", "answers", "outcome"),
    [
        (0, 1000, "passed"),
        (1, 2000, "passed"),
        (1, 1000, "unproven"),
        (3, 2000, "unproven"),
        (7, 9000, "failed"),
        (4, 1000, "failed"),
    ],
)
def test_an_audit_passes_on_both_limits_and_fails_on_either(errors, answers, outcome):
    assert audit(errors, 59, 900, answers).outcome == outcome


def test_a_bound_within_one_limit_does_not_prove_the_other():
    found = audit(4, 100, 916, 1500)
    assert (found.bound < 0.1, found.standing_wrong, found.outcome) == (True, 77, "unproven")
    assert audit(4, 100, 916, 1540).outcome == "passed"
    assert audit(4, 100, 916, 1500, standing=814, corrected=2).outcome == "passed"


@pytest.mark.parametrize(
    ("size", "population", "answers"), [(59, 900, 1000), (100, 916, 1500), (300, 5000, 5500), (59, 900, 9000)]
)
def test_marks_over_either_limit_pass_at_most_once_in_twenty(size, population, answers):
    """Exactly, over every number of wrong marks that the population might hold."""
    passing = np.array([e for e in range(size + 1) if audit(e, size, population, answers).outcome == "passed"])
    for wrong in range(population // 5):
        is_over = (wrong - passing > 0.05 * answers) | (wrong > 0.1 * population)
        assert hypergeom.pmf(passing[is_over], population, wrong, size).sum() <= 0.05
    assert errors_allowed(size, population, answers, Budget()) == passing.max()


def test_what_people_do_afterwards_can_take_a_pass_away_but_confirming_cannot_rescue_a_failure():
    assert audit(0, 59, 900, 1000, standing=500).outcome == "passed"
    assert audit(0, 59, 900, 1000, standing=700, corrected=141).outcome == "unproven"
    assert audit(0, 59, 900, 1000, sample=100, revised=2).outcome == "passed"
    assert audit(0, 59, 900, 1000, sample=100, revised=33).outcome == "unproven"
    assert audit(12, 40, 900, 1000, standing=10).outcome == "failed"


@pytest.mark.parametrize(("population", "answers"), [(80, 120), (30, 200), (5, 50), (150, 160)])
def test_a_small_class_is_offered_the_fewest_checks_that_can_pass(population, answers):
    size = suggested_size(population, answers, Budget())
    assert [audit(0, n, population, answers).outcome for n in (size - 1, size)] == ["unproven", "passed"]


def test_blanks_keys_and_copies_do_not_dilute_an_audit():
    def source(code=None, by_key=False):
        reasons, marks = (Reason(code, "", ""),) * bool(code), {"A": Mark(1, 1, {1: 1}, by_key=by_key)}
        return source_of(Result(id="1", question="q", total=1, decision="auto", criteria=marks, reasons=reasons))

    assert [source(), source("blank"), source("same_text"), source(by_key=True)] == [
        "automatic",
        "by_key",
        "by_person",
        "by_key",
    ]


def test_a_text_is_disputed_across_rows_or_between_two_markers():
    one, other = Answer(text="a", scores={"A": 1, "B": 0}), Answer(text="a", scores={"A": 1})
    assert not is_disputed([one, other])
    assert is_disputed([one, Answer(text="a", scores={"B": 1})])
    assert is_disputed([Answer(text="a", scores={"A": 1}, second_scores={"A": 0})])


def share_of_runs_with_automatic_marks(rates, runs=150):
    """With the rule, and with every model taking the budget's own test. Each errs at its rate, on 100 answers."""
    rng, waiting, guarded, shopping = np.random.default_rng(0), np.linspace(0.98, 1, 50), 0, 0
    for _ in range(runs):
        tests, standing, is_passed = SampleTests(), 0, False
        for rate in rates:
            confidences, wrong = 1 - rng.random(100) / 50, rng.random(100) < rate

            def threshold(budget, confidences=confidences, wrong=wrong):
                return Outlook(budget, confidences, wrong).threshold

            least = threshold(Budget())
            sure = {text: confidence for text, confidence in enumerate(waiting) if confidence > least}
            earned = choose_automatic(threshold, Budget(), sure, tests)
            tests = SampleTests(earned.tests, earned.allowance)
            standing, is_passed = max(standing, len(earned.automatic)), is_passed or bool(sure)
        guarded, shopping = guarded + bool(standing), shopping + is_passed
    return guarded / runs, shopping / runs


def test_retraining_does_not_shop_for_a_lucky_threshold_but_a_better_model_is_let_through():
    guarded, shopping = share_of_runs_with_automatic_marks([0.12] * 8)
    assert guarded <= 0.1 < 0.25 < shopping
    assert share_of_runs_with_automatic_marks([0.3, 0.3, 0.01], runs=20)[0] > 0.8
