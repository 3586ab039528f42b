"""`quick`: ridge regression on character n-grams. It needs no download and no torch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from konkyo._core.progress import Progress
from konkyo._core.records import Answer
from konkyo._text.batch import TextBatch
from konkyo.decide._ordinal import OrdinalHead
from konkyo.scorers._base import Array, Lesson, Prediction, Probe, Scorer, Settings
from konkyo.scorers._parts import evidence
from konkyo.scorers._parts.arrays import criteria_arrays, criteria_parts, under, within
from konkyo.scorers._parts.examples import examples, fit_head, soft_targets
from konkyo.scorers._parts.ngrams import Sightings, Vocabulary
from konkyo.scorers._parts.ridge import Ridge
from konkyo.scorers._parts.underlining import fit_underliners, underlining_chances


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
        heads, held_out = {}, {}
        for column, criterion in enumerate(lesson.levels):
            heads[criterion], held_out[criterion] = fit_head(lesson, criterion, signals[:, [column]])
            progress("Learning", (column + 1) / len(lesson.levels))
        underliners = fit_underliners(sightings, answers, lesson.levels)
        return cls(lesson.language, vocabulary, ridge, heads, underliners), held_out

    def _score(self, sightings: Sightings) -> dict[str, Prediction]:
        signals = self.ridge.predict(sightings)
        return {name: Prediction(*head.predict(signals[:, [i]])) for i, (name, head) in enumerate(self.heads.items())}

    def _character_values(self, sightings: Sightings, criterion: str, method: str) -> evidence.CharacterValues:
        if method == "random":
            return "size", evidence.random_values(sightings.batch)
        if (weights := self.underliners.get(criterion)) is not None:
            return "chance", underlining_chances(sightings, weights)
        return "push", self.ridge.contributions(sightings, list(self.heads).index(criterion))

    def predict(self, answers: Sequence[Answer], method: str | None) -> dict[str, Prediction]:
        sightings = self.vocabulary.sight(TextBatch([answer.text for answer in answers]))
        predictions = self._score(sightings)
        if method is None:
            return predictions
        return evidence.with_evidence(
            predictions, self.heads, sightings.batch, self.language,
            lambda criterion, _: self._character_values(sightings, criterion, method),
        )  # fmt: skip

    def probe(self, answer: Answer, criterion: str, method: str) -> Probe:
        sightings = self.vocabulary.sight(TextBatch([answer.text]))
        values = self._character_values(sightings, criterion, method)

        def predict(texts: list[str]) -> Array:
            return self._score(self.vocabulary.sight(TextBatch(texts)))[criterion].probabilities

        return evidence.text_probe(answer, self.language, self.heads[criterion], values, predict)

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays = {"ngrams": self.vocabulary.keys} | under("ridge", self.ridge.to_arrays())
        arrays |= criteria_arrays(self.heads, self.underliners)
        return {"language": self.language, "criteria": list(self.heads)}, arrays

    @classmethod
    def restore(cls, config: Mapping[str, Any], arrays: Mapping[str, Array], settings: Settings) -> Self:
        vocabulary = Vocabulary(arrays["ngrams"], config["language"])
        ridge = Ridge.from_arrays(within("ridge", arrays))
        return cls(config["language"], vocabulary, ridge, *criteria_parts(config["criteria"], arrays))
