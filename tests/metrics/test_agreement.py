import math

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from konkyo.metrics import _agreement as ours
from konkyo.metrics._agreement import calibration

HUMAN = np.array([0, 1, 2, 3, 2, 1, 0, 3, 2, 2.0])
SECOND = np.array([0, 2, 2, 3, np.nan, 1, 1, np.nan, 2, np.nan])
MACHINE = np.array([0, 1, 1, 3, 2, 2, 0, 2, 1, 2.0])


def noisy_pair(seed, count=200, levels=(0, 1, 2, 5)):
    rng = np.random.default_rng(seed)
    human = rng.choice(levels, count)
    return human, np.where(rng.random(count) < 0.7, human, rng.choice(levels, count))


@pytest.mark.parametrize("seed", range(3))
def test_figures_match_scikit_learn_on_a_scale_with_a_gap(seed):
    human, machine = noisy_pair(seed)
    kappa = metrics.cohen_kappa_score(human, machine, weights="quadratic", labels=range(6))
    assert ours.qwk(human, machine) == pytest.approx(kappa, abs=1e-12)
    assert ours.qwk(human / 4 - 1, machine / 4 - 1) == pytest.approx(kappa, abs=1e-12)
    assert ours.agreement(human, machine) == metrics.accuracy_score(human, machine)
    assert ours.rmse(human, machine) == pytest.approx(metrics.root_mean_squared_error(human, machine))
    scores, counts = ours.confusion(human, machine)
    assert scores.tolist() == [0, 1, 2, 5]
    assert counts.tolist() == metrics.confusion_matrix(human, machine).tolist()


def test_figures_match_those_of_rsmtool_12():
    twice = ~np.isnan(SECOND)
    assert ours.prmse(HUMAN, SECOND, MACHINE) == pytest.approx(0.5758702022728897)
    assert ours.smd(HUMAN, MACHINE) == pytest.approx(-0.18605210188381283)
    assert ours.smd(HUMAN[twice], SECOND[twice], pooled=True) == pytest.approx(0.2730094531159739)
    assert ours.standardised_differences(HUMAN, MACHINE)[:4].mean() == pytest.approx(-0.06223869991012321)


def test_adjacent_means_within_one_point():
    assert ours.agreement([1.2, 0, 0, 3], [2.2, 2, 0, 1.5], within=1) == 0.5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scores", [[], [2], [0.1, 0.1, 0.1]])
def test_undefined_figures_are_nan(scores):
    figures = [ours.qwk(scores, scores), ours.smd(scores, scores), ours.prmse(scores, scores, scores)]
    assert np.isnan(
        [*figures, *ours.qwk_interval(scores, scores), *ours.standardised_differences(scores, scores)]
    ).all()


def test_a_constant_guess_has_no_agreement_and_one_marker_has_no_prmse():
    assert ours.qwk(HUMAN, np.ones(10)) == pytest.approx(0)
    assert math.isnan(ours.prmse(HUMAN, np.full(10, np.nan), MACHINE))


def test_the_interval_is_that_of_resampling_answers():
    human, machine = noisy_pair(0)
    draws = np.random.default_rng(1).integers(0, 200, (1500, 200))
    plain = np.quantile([ours.qwk(human[rows], machine[rows]) for rows in draws], [0.025, 0.975])
    assert ours.qwk_interval(human, machine) == pytest.approx(plain, abs=0.015)


def test_calibration_matches_scikit_learn():
    rng = np.random.default_rng(0)
    stated = rng.random(500)
    right = rng.random(500) < stated**2
    accuracy, confidence = calibration_curve(right, stated, n_bins=10)
    found = calibration(stated, right)
    assert [band.accuracy for band in found.bins] == pytest.approx(accuracy)
    assert [band.confidence for band in found.bins] == pytest.approx(confidence)
    assert calibration([1, 1, 1, 0.25], [1, 1, 0, 0]).ece == pytest.approx(0.75 / 3 + 0.25 * 0.25)
