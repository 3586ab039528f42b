import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from konkyo.scorers._calibration import OrdinalHead


def test_it_recovers_a_true_ordered_logit_and_ignores_noise():
    rng = np.random.default_rng(0)
    signals = rng.normal(size=(6000, 2))
    targets = np.searchsorted([-1, 0.5, 2], 2 * signals[:, 0] + rng.logistic(size=6000))
    head = OrdinalHead.fit(signals, targets, np.array([0, 0.5, 2, 3]))
    assert head.weights == pytest.approx([2, 0], abs=0.12)
    assert head.cuts == pytest.approx([-1, 0.5, 2], abs=0.12)
    chances, chosen = head.predict(signals)
    assert chances[np.arange(6000), chosen].mean() == pytest.approx((chosen == targets).mean(), abs=0.02)


def test_two_levels_are_logistic_regression():
    rng = np.random.default_rng(1)
    signals = rng.normal(size=(2000, 1))
    targets = (rng.random(2000) < expit(1.5 * signals[:, 0] - 1)).astype(int)
    chances, _ = OrdinalHead.fit(signals, targets, np.array([0.0, 1.0])).predict(signals)
    assert chances == pytest.approx(LogisticRegression().fit(signals, targets).predict_proba(signals), abs=0.01)


def test_ten_perfectly_separated_answers_give_no_certainty():
    targets = np.arange(10) % 2
    chances, _ = OrdinalHead.fit(targets[:, None] * 1.0, targets, np.array([0.0, 1.0])).predict(np.array([[50.0]]))
    assert 0.8 < chances[0, 1] < 0.93


def test_a_signal_that_points_the_wrong_way_gets_no_weight():
    """Leave-one-out predictions of pure noise do this."""
    targets = np.arange(40) % 2
    assert OrdinalHead.fit(-targets[:, None] * 1.0, targets, np.array([0.0, 1.0])).weights[0] == 0
