"""The limit on errors among automatic marks, on error curves whose true rates are known exactly."""

import itertools

import numpy as np
import pytest
from scipy.stats import binom

from konkyo import Budget
from konkyo.decide import threshold
from konkyo.decide._threshold import chance_of_passing, confidence_threshold, cross_fitted_thresholds, errors_allowed

# The chance of a wrong mark, by the share u of the answers that are surer.
CURVES = {
    "flat just above the limit": lambda u: 0.11 + 0 * u,
    "rising": lambda u: 0.4 * u,
    "rising slowly": lambda u: 0.05 + 0.2 * u,
    "steep": lambda u: np.where(u < 0.4, 0.01, 0.6),
    "easy": lambda u: 0.02 + 0.6 * u**3,
}
GRID = (np.arange(2000) + 0.5) / 2000


def released_rule(confidences, wrong, budget):
    """The widest set whose own error rate, with one error added, is within the limit."""
    order = np.argsort(-confidences)
    errors, sizes = np.cumsum(wrong[order]), np.arange(1, len(wrong) + 1)
    fits = (errors + 1 <= budget.max_auto_error * (sizes + 1)) & (errors + 1 <= budget.max_error * (len(wrong) + 1))
    return np.r_[confidences[order], -np.inf][sizes[fits][-1]] if fits.any() else np.inf


def simulate(curve, marked, rule=confidence_threshold, budget=None, runs=1500, confidence=lambda u: 1 - u):
    """The mean share automatic, and the share of runs whose true error among automatic marks is over the limit."""
    rng, budget, shares, over = np.random.default_rng(0), budget or Budget(), [], 0
    sure, chances = confidence(GRID), CURVES[curve](GRID)
    for _ in range(runs):
        u = rng.random(marked)
        automatic = sure > rule(confidence(u), rng.random(marked) < CURVES[curve](u), budget)
        shares.append(automatic.mean())
        over += automatic.any() and chances[automatic].mean() > budget.max_auto_error
    return np.mean(shares), over / runs


@pytest.mark.parametrize("marked", [40, 100, 300])
@pytest.mark.parametrize("curve", CURVES)
def test_the_limit_is_exceeded_in_at_most_one_run_of_ten(curve, marked):
    assert simulate(curve, marked)[1] <= 0.10


@pytest.mark.parametrize("curve", ["flat just above the limit", "rising", "rising slowly"])
def test_an_estimate_with_no_margin_fails_that_test(curve):
    assert simulate(curve, 100, released_rule, runs=300)[1] > 0.25


@pytest.mark.parametrize(("marked", "share"), [(100, 0.45), (300, 0.65)])
def test_an_easy_question_is_still_mostly_automatic(marked, share):
    assert simulate("easy", marked, runs=4000)[0] >= share


@pytest.mark.parametrize("limit", [0.10, 0.15])
def test_it_holds_without_the_help_of_the_first_limit(limit):
    share, over = simulate("rising", 300, budget=Budget(max_error=1, max_auto_error=limit), runs=600)
    assert over <= 0.10
    assert share > 2 * limit


@pytest.mark.parametrize("curve", ["flat just above the limit", "rising"])
def test_it_holds_where_confidences_tie(curve):
    assert simulate(curve, 100, runs=300, confidence=lambda u: 1 - np.floor(u * 8) / 8)[1] <= 0.10


def test_only_the_order_of_the_confidences_matters():
    rng = np.random.default_rng(0)
    for _ in range(30):
        sure = rng.random(150).round(2)
        wrong, order = rng.random(150) < CURVES["easy"](1 - sure), rng.permutation(150)
        automatic = sure > threshold(sure, wrong)
        assert (automatic == (sure**8 > threshold(sure**8, wrong))).all()
        assert (automatic == (sure > threshold(sure[order], wrong[order]))).all()


def test_it_never_lets_through_what_the_released_rule_stopped():
    rng = np.random.default_rng(0)
    for marked, rate in itertools.product(range(20, 400, 7), (0.02, 0.1, 0.4)):
        sure = rng.random(marked)
        wrong = rng.random(marked) < rate * (1 - sure)
        assert threshold(sure, wrong) >= released_rule(sure, wrong, Budget())


def test_an_answer_has_no_say_in_the_threshold_that_tests_it():
    rng = np.random.default_rng(3)
    sure = rng.random(100)
    wrong = rng.random(100) < CURVES["easy"](1 - sure)
    before = cross_fitted_thresholds(sure, wrong, Budget())
    for row in np.argsort(-sure)[:60:6]:
        after = cross_fitted_thresholds(sure, wrong ^ (np.arange(100) == row), Budget())
        assert after[row] == before[row]
        assert (after != before).any()


@pytest.mark.parametrize(("limit", "risk"), [(0.1, 0.1), (0.01, 0.002), (0.5, 0.03)])
def test_the_errors_allowed_are_the_binomial_quantile(limit, risk):
    sizes = np.r_[1:700, 50_000]
    assert (errors_allowed(sizes, limit, risk) == binom.ppf(risk, sizes, limit) - 1).all()


def test_the_joint_risk_matches_enumeration():
    sizes, allowed = np.array([3, 7, 10]), np.array([0, 1, 3])
    outcomes = np.array(list(itertools.product([0, 1], repeat=10)))
    passing = (outcomes.cumsum(axis=1)[:, sizes - 1] <= allowed).any(axis=1)
    chances = np.where(outcomes, 0.3, 0.7).prod(axis=1)
    assert chance_of_passing(sizes, allowed, 0.3) == pytest.approx(chances[passing].sum())
