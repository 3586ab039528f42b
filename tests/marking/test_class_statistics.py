"""A test's statistics, against a case worked by hand and against SciPy."""

import random

import numpy as np
import pytest
from scipy import stats

from konkyo._marking import statistics

# The totals are 3, 2, 1 and 0, of variance 5/4. The questions' variances are 3/16, 4/16 and 3/16.
BY_HAND = [dict(zip("abc", row, strict=True)) for row in ((1, 1, 1), (1, 1, 0), (1, 0, 0), (0, 0, 0))]


def test_a_case_worked_by_hand():
    assert statistics.alpha(BY_HAND) == pytest.approx(3 / 2 * (1 - (10 / 16) / (5 / 4)))
    # The rest of the test is 2, 1, 1, 0: a covariance of 1/4, over deviations of 1/2 and the root of 1/2.
    assert statistics.discrimination(BY_HAND, "b") == pytest.approx(0.5**0.5)
    assert statistics.standings([70, 70, 30, 30]) == [(1, 4, 60), (1, 4, 60), (3, 4, 40), (3, 4, 40)]
    assert statistics.summarise([70, 70, 30, 30]) == (4, 50, 20, 50, 30, 70)


def test_random_marks_agree_with_scipy():
    rng = random.Random(0)
    table = np.array([[min(4, rng.randint(0, 2 + ability % 5)) / 2 for _ in range(12)] for ability in range(60)])
    scores, totals = [dict(enumerate(row)) for row in table.tolist()], table.sum(axis=1)
    for question in range(12):
        expected = stats.pearsonr(table[:, question], totals - table[:, question]).statistic
        assert statistics.discrimination(scores, question) == pytest.approx(expected)
    # α is also the mean covariance of two questions, times the square of their number, over the totals' variance.
    covariances = np.cov(table.T)
    assert statistics.alpha(scores) == pytest.approx(
        144 * covariances[~np.eye(12, dtype=bool)].mean() / covariances.sum()
    )
    ranks, _, standard_scores = zip(*statistics.standings(totals.tolist()), strict=True)
    assert list(ranks) == stats.rankdata(-totals, method="min").tolist()
    assert standard_scores == pytest.approx(50 + 10 * stats.zscore(totals))


def test_a_figure_that_the_marks_do_not_define_is_none():
    same = [{"a": 0.1, "b": 0.2}] * 5
    assert (statistics.alpha(same), statistics.discrimination(same, "a")) == (None, None)
    assert (statistics.alpha([]), statistics.alpha([{"a": n} for n in range(5)])) == (None, None)
    assert (statistics.summarise([]), statistics.correct_rate([None], 1), statistics.correct_rate([], 1)) == (None,) * 3
    assert statistics.standings([0.1] * 3) == [(1, 3, 50)] * 3


def test_unfinished_marks_flatter_nothing():
    assert statistics.correct_rate([2, 2, 1, None, None], 2) == (0.4, 0.8)
    assert (statistics.mean_points([2, 2, None]), statistics.mean_points([2] * 9 + [None])) == (None, 2)
    done, waiting = {"a": 1, "b": 1}, {"a": 0, "b": None}
    assert statistics.finished_part([done] * 9 + [waiting]) == (list(range(9)), {"a", "b"})
    assert statistics.finished_part([done, done, waiting]) == ([0, 1, 2], {"a"})
