import math

import numpy as np
import pytest

from konkyo.metrics._evidence import (
    comprehensiveness,
    pooled_f1,
    removal_ratio,
    removal_ratios,
    sufficiency,
    word_flags,
)
from konkyo.scorers._base import Probe


def adding(worth, start=0.1):
    """A model whose chance of the higher score is `start` plus the worth of the words that are kept."""
    return lambda keeps: np.stack([1 - start - keeps @ worth, start + keeps @ worth], axis=1)


def test_span_f1_of_the_papers_example():
    assert pooled_f1([[1, 1, 0, 0]], [[0, 1, 1, 1]]) == pytest.approx(0.4)


def test_span_f1_is_pooled_over_answers():
    assert pooled_f1([[1], [1, 1, 1], [0, 0]], [[1], [0, 0, 0], [1, 0]]) == pytest.approx(2 * 1 / (4 + 2))
    assert math.isnan(pooled_f1([[0, 0]], [[0, 0]]))


def test_a_word_is_flagged_by_any_overlap():
    assert word_flags([(0, 2), (2, 5), (5, 6)], [(1, 2), (5, 6)]).tolist() == [True, False, True]
    assert word_flags([], [(0, 1)]).tolist() == []


@pytest.mark.parametrize(
    ("weights", "start", "ratio"),
    [
        ([0.1, 0.6, 0.2, 0.1], 0.1, 1 / 4),
        ([0.4, 0.1, 0.3, 0.2], 0.1, 1),
        ([0.25] * 4, 0.1, 2 / 4),
        ([0.25] * 4, 0.6, 1),
    ],
)
def test_removal_ratio(weights, start, ratio):
    worth = np.array([0.05, 0.5, 0.1, 0.15]) * (0.9 - start) / 0.8
    assert removal_ratio(Probe([], np.array(weights), adding(worth, start))) == ratio


def test_comprehensiveness_and_sufficiency_round_up_to_whole_words():
    # Of 10 words, 1, 5, 10, 20 and 50 % are 1, 1, 1, 2 and 5.
    worth = np.array([0.3, 0.2, 0.1, 0.05, 0.05, 0.1, 0, 0, 0, 0])
    probe = Probe([], np.arange(10, 0, -1) / 55, adding(worth))
    assert comprehensiveness(probe) == pytest.approx((0.3 * 3 + 0.5 + 0.7) / 5)
    assert sufficiency(probe) == pytest.approx((0.5 * 3 + 0.3 + 0.1) / 5)


def test_batched_removal_ratios_equal_one_pass_a_word():
    rng = np.random.default_rng(0)
    maps = [rng.random(length) for length in rng.integers(0, 60, 50)]
    tables = [rng.normal(size=(len(weights), 3)) + np.array([0.3, 0, 0]) for weights in maps]

    def one_by_one(weights, table):
        keep, label = np.ones(len(weights)), table.sum(0).argmax()
        for count, word in enumerate(np.argsort(-weights), 1):
            keep[word] = 0
            if (keep @ table).argmax() != label:
                return count / len(weights)
        return 1.0

    found = removal_ratios(
        maps, lambda rows, keeps: np.array([k @ tables[r] for r, k in zip(rows, keeps, strict=True)])
    )
    assert found.tolist() == [one_by_one(*pair) for pair in zip(maps, tables, strict=True)]
    assert 0.1 < np.mean(found < 1) < 1
