"""A small question with known causes. It is synthetic and model-labelled."""

import random

import pytest

from konkyo import Grader
from konkyo._core.records import Answer

OPENINGS = ["I think the air", "The air", "In my view the air", "The warm air", "Clearly the air", "Up there the air"]
CLOSINGS = ["as it rises", "over the hills", "in the morning", "near the sea", "high in the sky", "after a while"]


def compose(count, seed):
    """A is earned by "expands" or "swells", and B by "cools". "Rapidly" comes with A, but is never underlined."""
    rng, answers = random.Random(seed), []
    for number in range(count):
        a, b = rng.random() < 0.5, rng.random() < 0.5
        first = rng.choice(["expands", "swells"] if a else ["moves", "turns"])
        second = "cools" if b else rng.choice(["drifts", "spins"])
        text = f"{rng.choice(OPENINGS)} {'rapidly ' * a}{first} and {second} {rng.choice(CLOSINGS)}."
        spans = [((text.index(word), text.index(word) + len(word)),) for word in (first, second)]
        answers.append(
            Answer(
                id=f"{seed}-{number}",
                question="clouds",
                text=text,
                scores={"A": 2 * a, "B": int(b)},
                evidence={"A": spans[0] if a else (), "B": spans[1] if b else ()},
                extra={"Class": f"class {rng.choice([2, 10])}"},
            )
        )
    return answers


@pytest.fixture(scope="session")
def cloud_training():
    return compose(80, seed=1)


@pytest.fixture(scope="session")
def cloud_exam():
    return compose(90, seed=2)


@pytest.fixture(scope="session")
def cloud_grader(cloud_training):
    return Grader.fit(cloud_training, model="quick")


@pytest.fixture
def no_curve(monkeypatch):
    """The learning curve refits a model 13 times, which most tests need not wait for."""
    monkeypatch.setattr("konkyo._reports.signoff.report.learning_curve", lambda *_: None)
