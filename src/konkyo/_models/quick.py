"""`quick`: ridge regression on character n-grams. It needs no download and no torch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit

from konkyo._core.progress import Progress
from konkyo._core.records import Answer, neutral_level
from konkyo._decide.ordinal import OrdinalHead
from konkyo._models import evidence
from konkyo._models.arrays import under, within
from konkyo._models.base import Array, Lesson, Prediction, Probe, Scorer, Settings
from konkyo._models.examples import examples, fit_head, soft_targets
from konkyo._models.ngrams import Sightings, Vocabulary
from konkyo._models.ridge import Ridge
from konkyo._text.batch import TextBatch

_MOST_CHARACTERS = 100_000


def _fit_underliner(sightings: Sightings, gold: Array) -> Array:
    """Logistic weights for "is this character evidence?" from the n-grams over it, with the intercept last."""
    from sklearn.linear_model import LogisticRegression

    positions = np.flatnonzero(~np.isnan(gold))
    positions = positions[:: len(positions) // _MOST_CHARACTERS + 1]
    # The spaces around each text are never evidence, so there are always two classes.
    positions = np.union1d(positions, [np.nanargmin(gold), np.nanargmax(gold)])
    fitted = LogisticRegression(C=1.0, class_weight={0: 1, 1: 3}, max_iter=300)
    fitted.fit(sightings.coverage()[positions], gold[positions].astype(int))
    return np.r_[fitted.coef_[0], fitted.intercept_].astype(np.float32)


@dataclass(frozen=True)
class QuickScorer(Scorer):
    methods: ClassVar[tuple[str, ...]] = ("contribution", "random")

    language: str
    vocabulary: Vocabulary
    ridge: Ridge
    heads: Mapping[str, OrdinalHead]
    underliners: Mapping[str, Array]
    """For the criteria whose markers underlined evidence."""

    @classmethod
    def fit(cls, lesson: Lesson, settings: Settings, progress: Progress) -> tuple[Self, dict[str, Prediction]]:
        answers = examples(lesson)
        batch = TextBatch([answer.text for answer in answers])
        vocabulary = Vocabulary.of(batch, lesson.language)
        sightings = vocabulary.sight(batch)
        ridge, signals = Ridge.fit(sightings, soft_targets(answers, list(lesson.levels)))
        heads, held_out, underliners = {}, {}, {}
        for column, (criterion, levels) in enumerate(lesson.levels.items()):
            heads[criterion], held_out[criterion] = fit_head(lesson, criterion, signals[:, [column]])
            if evidence.has_gold(answers, criterion, neutral := neutral_level(levels)):
                gold = evidence.gold_characters(batch, answers, criterion, neutral)
                underliners[criterion] = _fit_underliner(sightings, gold)
            progress("Learning", (column + 1) / len(lesson.levels))
        return cls(lesson.language, vocabulary, ridge, heads, underliners), held_out

    def _score(self, sightings: Sightings) -> dict[str, Prediction]:
        signals = self.ridge.predict(sightings)
        return {name: Prediction(*head.predict(signals[:, [i]])) for i, (name, head) in enumerate(self.heads.items())}

    def _character_values(self, sightings: Sightings, criterion: str, method: str) -> tuple[Array, bool]:
        """One value a character, and whether it is the chance of being underlined rather than a push on the score."""
        if method == "random":
            return evidence.random_values(sightings.batch), False
        if (weights := self.underliners.get(criterion)) is not None:
            return expit(sightings.spread(weights[:-1]) + weights[-1]), True
        return self.ridge.contributions(sightings, list(self.heads).index(criterion)), False

    def predict(self, answers: Sequence[Answer], method: str | None) -> dict[str, Prediction]:
        sightings = self.vocabulary.sight(TextBatch([answer.text for answer in answers]))
        predictions = self._score(sightings)
        if method is None:
            return predictions
        return evidence.with_evidence(
            predictions, self.heads, sightings.batch, self.language,
            lambda criterion: self._character_values(sightings, criterion, method),
        )  # fmt: skip

    def probe(self, answer: Answer, criterion: str, method: str) -> Probe:
        sightings = self.vocabulary.sight(TextBatch([answer.text]))
        values, _ = self._character_values(sightings, criterion, method)

        def predict(texts: list[str]) -> Array:
            return self._score(self.vocabulary.sight(TextBatch(texts)))[criterion].probabilities

        return evidence.text_probe(answer, self.language, values[1:-1], predict)

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays = {"ngrams": self.vocabulary.keys} | under("ridge", self.ridge.to_arrays())
        for index, (criterion, head) in enumerate(self.heads.items()):
            arrays |= under(f"head{index}", head.to_arrays())
            if criterion in self.underliners:
                arrays[f"underliner{index}"] = self.underliners[criterion]
        return {"language": self.language, "criteria": list(self.heads)}, arrays

    @classmethod
    def restore(cls, config: Mapping[str, Any], arrays: Mapping[str, Array], settings: Settings) -> Self:
        criteria = list(enumerate(config["criteria"]))
        return cls(
            config["language"],
            Vocabulary(arrays["ngrams"], config["language"]),
            Ridge.from_arrays(within("ridge", arrays)),
            {name: OrdinalHead.from_arrays(within(f"head{index}", arrays)) for index, name in criteria},
            {name: arrays[key] for index, name in criteria if (key := f"underliner{index}") in arrays},
        )
