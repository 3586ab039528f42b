from types import SimpleNamespace

import numpy as np
import pytest
from english import english_answers

from konkyo import Answer, Grader
from konkyo._core.progress import silent
from konkyo.scorers import Settings, TrainingSet
from konkyo.scorers._cascade import lessons, taught_quick
from konkyo.scorers._quick import QuickScorer


def words(rng, count):
    return ["".join(rng.choice(list("abcdefghijklmnopqrstuvwxyz"), 7)) for _ in range(count)]


def teacher(meaning):
    """In place of an encoder, which knows what a word means before any answer with it is marked."""
    return SimpleNamespace(pooled_blocks=lambda texts, _: [(np.array([meaning(text) for text in texts]), 1.0)])


def training_set(texts, marks, unmarked=()):
    marked = [Answer(text=text, scores={"A": mark}) for text, mark in zip(texts, marks, strict=True)]
    return TrainingSet(marked=marked, levels={"A": (0, 1)}, language="en", unmarked=unmarked)


def test_it_learns_wordings_that_only_unmarked_answers_have():
    rng = np.random.default_rng(0)
    worth = dict(zip(words(rng, 200), rng.integers(0, 2, 200).tolist(), strict=True))
    seen, unseen = list(worth)[:60], list(worth)[60:]
    data = training_set(seen, [worth[word] for word in seen])
    taught, _ = taught_quick(data, teacher(lambda text: [worth[text]]), list(worth), silent)
    plain, _ = QuickScorer.cross_fit(data, Settings(), silent)

    def right(scorer):
        chosen = scorer.predict([Answer(text=f"{word}.") for word in unseen], None)["A"].chosen
        return np.mean(chosen == [worth[word] for word in unseen])

    assert right(plain) < 0.65
    assert right(taught) > 0.9


def test_no_mark_reaches_its_own_held_out_prediction_through_the_teacher():
    """The marks are coin tosses, and each marked answer has an unmarked twin that could carry its mark."""
    rng = np.random.default_rng(0)
    texts, marks = words(rng, 200), rng.integers(0, 2, 200)
    meanings = {text: rng.normal(size=300) for text in texts}
    twins = [f"{text}." for text in texts]
    _, held_out = taught_quick(training_set(texts, marks), teacher(lambda text: meanings[text[:7]]), twins, silent)
    assert np.mean(held_out["A"].chosen == marks) < 0.62


@pytest.mark.parametrize(
    ("unmarked", "length", "count"), [(0, 9, 0), (49, 9, 0), (50, 9, 50), (5000, 9, 1000), (5000, 2000, 200)]
)
def test_its_lessons_are_distinct_and_bounded(unmarked, length, count):
    texts = [str(number).rjust(length, "x") for number in range(unmarked)]
    assert len(set(lessons(training_set(["a"] * 50, [0, 1] * 25, texts * 2)))) == count


def test_a_taught_cascade_is_stored_whole(encoder_folder, tmp_path):
    marked, unmarked = english_answers(40), [Answer(text=f"{a.text} {i}") for i, a in enumerate(english_answers(90, 3))]
    grader, plain = (Grader.fit(own, model="cascade", encoder=encoder_folder) for own in (marked + unmarked, marked))
    grader.save(tmp_path / "model")
    results = grader.predict(unmarked)
    assert Grader.load(tmp_path / "model").predict(unmarked) == results
    assert plain.predict(unmarked) != results
