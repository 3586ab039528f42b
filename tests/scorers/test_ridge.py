import numpy as np
import pytest
from english import english_answers

from konkyo._text.batch import TextBatch
from konkyo.scorers import _ridge
from konkyo.scorers._ridge import Vocabulary


@pytest.fixture
def problem():
    answers = english_answers(40)
    batch = TextBatch([answer.text for answer in answers])
    rng = np.random.default_rng(0)
    targets = np.array([[answer.scores["boiling"] + rng.normal(0, 0.3)] for answer in answers])
    return Vocabulary.of(batch, "en").match(batch), targets, rng.normal(size=(40, 3))


@pytest.mark.parametrize("shrinkage", [_ridge.Shrinkage((1,)), _ridge.Shrinkage((1,), 1.2, towards_mean=False)])
def test_leave_one_out_equals_really_leaving_one_out(problem, shrinkage):
    matches, targets, block = problem
    _, held_out = _ridge.Ridge.fit(matches, targets, [(block, 0.5)], shrinkage)
    for row in (0, 17):
        without = np.where(np.arange(40)[:, None] == row, np.nan, targets)
        model, _ = _ridge.Ridge.fit(matches, without, [(block, 0.5)], shrinkage)
        assert model.predict(matches, [block])[row, 0] == pytest.approx(held_out[row, 0], abs=2e-3)


def test_rows_beyond_the_cap_are_predicted_as_new_answers(problem, monkeypatch):
    monkeypatch.setattr(_ridge, "_MOST_ROWS", 14)
    matches, targets, _ = problem
    model, held_out = _ridge.Ridge.fit(matches, targets)
    assert model.predict(matches)[1::3] == pytest.approx(held_out[1::3], abs=1e-4)
