import numpy as np
import pytest
from english import english_answers
from scipy.special import softmax

from konkyo import Answer, Grader
from konkyo.metrics import qwk
from konkyo.scorers import TrainingSet
from konkyo.scorers._base import Prediction
from konkyo.scorers._cascade import least_sureness

LEVELS = np.arange(4.0)


def simulated(rng, count, cheap_noise):
    """Marks, and two calibrated models that see each mark through their own noise. The strong one sees both views."""
    marks = rng.choice(LEVELS, count)
    cheap, extra = (
        -0.5 * ((marks + rng.normal(0, noise, count))[:, None] - LEVELS) ** 2 / noise**2 for noise in (cheap_noise, 0.7)
    )
    cheap, strong = softmax(cheap, axis=1), softmax(cheap + extra, axis=1)
    return marks, *(Prediction(own, (own @ LEVELS).round().astype(int)) for own in (cheap, strong))


def share_and_loss(seed, cheap_noise):
    rng = np.random.default_rng(seed)
    marks, cheap, strong = simulated(rng, 300, cheap_noise)
    data = TrainingSet(
        marked=[Answer(text="a", scores={"A": m}) for m in marks], levels={"A": tuple(LEVELS)}, language="en"
    )
    bar = least_sureness(data, cheap.probabilities.max(axis=1), {"A": cheap}, {"A": strong})
    marks, cheap, strong = simulated(rng, 20_000, cheap_noise)
    kept = cheap.probabilities.max(axis=1) > bar
    return kept.mean(), qwk(marks, strong.chosen) - qwk(marks, np.where(kept, cheap.chosen, strong.chosen))


@pytest.mark.parametrize(("cheap_noise", "least_share"), [(0.4, 0.6), (0.7, 0.15), (1.5, 0)])
def test_its_share_follows_the_cheap_models_worth_and_keeps_the_stated_loss(cheap_noise, least_share):
    shares, losses = np.transpose([share_and_loss(seed, cheap_noise) for seed in range(20)])
    assert shares.mean() >= least_share
    assert np.mean(losses > 0.015) <= 0.1


def test_it_keeps_quicks_surest_marks_and_passes_on_the_rest(encoder_folder):
    marked, new = english_answers(80), [answer.text for answer in english_answers(100, seed=7)]
    graders = [Grader.fit(marked, model=model, encoder=encoder_folder) for model in ("cascade", "standard")]
    graders.append(Grader.fit(marked, model="quick"))
    cascade, standard, quick = ([result.confidence for result in grader.predict(new)] for grader in graders)
    kept = [row for row in range(100) if cascade[row] == quick[row]]
    passed = [row for row in range(100) if row not in kept]
    assert 50 < len(kept) < 100
    assert [cascade[row] for row in passed] == pytest.approx([standard[row] for row in passed], abs=2e-4)
    assert max(quick[row] for row in passed) <= np.median([quick[row] for row in kept])
