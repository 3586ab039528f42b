import random
from dataclasses import replace

import numpy as np
import pytest
from english import english_answers
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from konkyo import Grader, InputError
from konkyo.scorers import Scorer

MARKED, NEW = english_answers(120), english_answers(30, seed=1)


class Keyword(Scorer):
    """Looks for each criterion's description."""

    def __init__(self, words):
        self.words = words

    @classmethod
    def fit(cls, data, settings):
        return cls({name: data.rubric.criteria[name].description for name in data.levels})

    def probabilities(self, texts):
        return {name: np.eye(2)[[int(word in text) for text in texts]] for name, word in self.words.items()}


class StoredKeyword(Keyword):
    def state(self):
        return self.words, {}

    @classmethod
    def restore(cls, config, arrays, settings):
        return cls(config)


RUBRIC = {"questions": {"q1": {"criteria": {name: {"description": name} for name in ("pressure", "boiling")}}}}


@pytest.mark.parametrize("last", [LogisticRegression(), LinearSVC(), Ridge(), None], ids=repr)
def test_it_gets_the_budget_the_guards_and_evidence(last):
    model = Keyword if last is None else make_pipeline(TfidfVectorizer(), last)
    grader = Grader.fit(MARKED, model=model, rubric=RUBRIC)
    results = grader.predict(NEW)
    assert [result.total for result in results] == [sum(answer.scores.values()) for answer in NEW]
    assert sum(result.decision == "auto" for result in results) > 20
    text = "it is very cold there and the air pressure is lower"
    explained, repeated = grader.predict([text, "the air pressure is lower " * 4])
    assert "pressure" in "".join(text[start:end] for start, end in explained.criteria["pressure"].evidence)
    assert "guard.repetition" in [reason.code for reason in repeated.reasons]


def test_a_model_that_only_memorises_marks_nothing_alone():
    rng = random.Random(0)
    noise = [replace(a, text=f"{a.text} n{a.id}", scores={"A": rng.choice([0, 0.5, 2])}) for a in MARKED]
    grader = Grader.fit(noise, model=make_pipeline(TfidfVectorizer(), KNeighborsClassifier(1)))
    assert {result.decision for result in grader.predict(noise)} == {"review"}


def test_a_score_given_once_does_not_stop_cross_validation():
    marked = [replace(answer, scores={"A": int(row == 0)}) for row, answer in enumerate(MARKED[:20])]
    grader = Grader.fit(marked, model=make_pipeline(TfidfVectorizer(), LogisticRegression()))
    assert grader.predict(NEW[:1])[0].total == 0


def test_a_scorer_with_state_is_saved_and_needs_its_class_to_open(tmp_path):
    grader = Grader.fit(MARKED, model=StoredKeyword, rubric=RUBRIC)
    grader.save(tmp_path / "model")
    assert Grader.load(tmp_path / "model", scorer=StoredKeyword).predict(NEW) == grader.predict(NEW)
    with pytest.raises(InputError, match="scorer=StoredKeyword"):
        Grader.load(tmp_path / "model")


@pytest.mark.parametrize("model", [Keyword, make_pipeline(TfidfVectorizer(), Ridge())], ids=["scorer", "pipeline"])
def test_what_would_take_a_pickle_is_not_saved(model, tmp_path):
    with pytest.raises(InputError, match="pickle"):
        Grader.fit(MARKED, model=model, rubric=RUBRIC).save(tmp_path / "model")
    assert list(tmp_path.iterdir()) == []


class Misshapen(Keyword):
    def probabilities(self, texts):
        return np.zeros(len(texts))


@pytest.mark.parametrize(
    ("model", "mend"),
    [
        (LogisticRegression(), "TfidfVectorizer"),
        (Keyword({}), "the class itself"),
        (Scorer, "fit, probabilities"),
        (Misshapen, "a row a text"),
    ],
)
def test_a_model_that_cannot_work_is_refused_with_the_mend(model, mend):
    with pytest.raises(InputError, match=mend):
        Grader.fit(MARKED, model=model, rubric=RUBRIC)
