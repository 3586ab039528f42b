"""The error budget, on simulated markers whose true error rates are known exactly."""

import itertools

import numpy as np
import pytest

from konkyo import Budget, InputError
from konkyo.decide._threshold import (
    NOTHING_AUTOMATIC,
    answers_needed,
    chance_within,
    confidence_threshold,
    error_upper_bound,
)


def true_rates(budget, marked=300, runs=600):
    """Confidence c is uniform, and wrong with chance 0.6 (1 - c): badly calibrated, which must not matter.

    Returns, for each run: the share automatic, wrong as a share of all, and wrong as a share of the automatic.
    """
    rng, shares = np.random.default_rng(0), []
    for _ in range(runs):
        confidence = rng.random(marked)
        threshold = confidence_threshold(confidence, rng.random(marked) < 0.6 * (1 - confidence), budget)
        shares.append(1 - np.clip(threshold, 0, 1))
    shares = np.array(shares)
    return shares, 0.3 * shares**2, 0.3 * shares


@pytest.mark.parametrize("limit", [0.02, 0.05, 0.10])
@pytest.mark.parametrize("marked", [60, 300])
def test_max_error_holds_on_average_and_is_not_wasted(limit, marked):
    _, of_all, _ = true_rates(Budget(max_error=limit, max_auto_error=1), marked)
    assert limit - 1 / marked - 0.003 <= of_all.mean() <= limit + 0.003


def test_both_limits_apply():
    _, of_all, of_automatic = true_rates(Budget(max_error=0.02, max_auto_error=0.10))
    assert of_all.mean() <= 0.023
    assert of_automatic.mean() <= 0.10


@pytest.mark.parametrize("confidence", [0.8, 0.95])
def test_confidence_holds_as_often_as_it_says(confidence):
    shares, of_all, _ = true_rates(Budget(max_error=0.05, max_auto_error=1, confidence=confidence))
    assert confidence - 0.02 <= (of_all <= 0.05).mean() < 1
    assert shares.mean() > 0.25
    shares, _, of_automatic = true_rates(Budget(max_error=1, max_auto_error=0.15, confidence=confidence))
    assert (of_automatic <= 0.15).mean() >= confidence - 0.02
    assert shares.mean() > 0.15


@pytest.mark.parametrize(
    ("budget", "needed"),
    [
        (Budget(), 21),
        (Budget(max_auto_error=1), 19),
        (Budget(confidence=0.95), 59),
        (Budget(max_error=0.01, confidence=0.95), 299),
    ],
)
def test_the_fewest_answers_that_allow_anything(budget, needed):
    def threshold(count):
        return confidence_threshold(np.linspace(0.9, 0.99, count), np.zeros(count, bool), budget)

    assert answers_needed(budget) == needed
    assert threshold(needed - 1) == NOTHING_AUTOMATIC
    assert threshold(needed) < 0.9


def test_equal_confidences_stay_out_together():
    wrong = np.arange(100) >= 50
    assert confidence_threshold(np.full(100, 0.7), wrong, Budget()) >= 0.7


def test_audit_bound():
    assert error_upper_bound(0, 58) > 0.05 > error_upper_bound(0, 59)
    assert error_upper_bound(3, 3) == 1


@pytest.mark.parametrize("tolerance", [0, 0.5, 1, 2.5])
def test_chance_within_a_tolerance_matches_enumeration(tolerance):
    rng = np.random.default_rng(1)
    levels = {"A": [0, 0.5, 2], "B": [-1, 0], "C": [1, 2, 3]}
    tables = {name: rng.dirichlet(np.ones(len(own)), 4) for name, own in levels.items()}
    scores = {name: rng.choice(own, 4) for name, own in levels.items()}
    expected = np.zeros(4)
    for picks in itertools.product(*(range(len(own)) for own in levels.values())):
        distance = sum(abs(levels[name][pick] - scores[name]) for name, pick in zip(levels, picks, strict=True))
        chance = np.prod([tables[name][:, pick] for name, pick in zip(levels, picks, strict=True)], axis=0)
        expected += chance * (distance <= tolerance)
    assert chance_within(tables, levels, scores, tolerance) == pytest.approx(expected)


@pytest.mark.parametrize(
    "limits", [{"max_error": 5}, {"confidence": 1}, {"tolerance": -1}, {"max_error": float("nan")}]
)
def test_impossible_limits_name_their_flag(limits):
    with pytest.raises(InputError, match="--" + next(iter(limits)).replace("_", "-")):
        Budget(**limits)
