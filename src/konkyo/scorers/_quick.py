"""`quick`: ridge regression on character n-grams. It needs no download and no torch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from konkyo._core.messages import tr
from konkyo._core.progress import Progress
from konkyo._core.records import Answer, Span, neutral_level
from konkyo._core.stored import from_stored, to_stored
from konkyo._text.batch import TextBatch
from konkyo.scorers._base import Array, CalibratedScorer, Prediction, Probe, Settings, TrainingSet, under, within
from konkyo.scorers._calibration import OrdinalHead, criteria_arrays, criteria_parts, examples, fit_head, soft_targets
from konkyo.scorers._evidence import (
    CharacterValues,
    fit_underliners,
    random_values,
    text_probe,
    underlining_chances,
    with_evidence,
)
from konkyo.scorers._registry import ModelInfo
from konkyo.scorers._ridge import NgramMatches, Ridge, Vocabulary, learning_rows

_TEXTS_AT_ONCE = 1000


@dataclass(frozen=True)
class QuickScorer(CalibratedScorer):
    methods: ClassVar[tuple[str, ...]] = ("contribution", "random")
    info: ClassVar[ModelInfo] = ModelInfo(
        title=tr("Quick §model"),
        summary=tr("Learns from wording, in seconds. Nothing to download."),
        characters_a_second=150_000,
        retrain_after=(8, 0.2),
    )

    language: str
    vocabulary: Vocabulary
    ridge: Ridge
    heads: Mapping[str, OrdinalHead]
    underliners: Mapping[str, Array]
    """For the criteria whose markers underlined evidence."""

    @classmethod
    def cross_fit(cls, data: TrainingSet, settings: Settings, progress: Progress) -> tuple[Self, dict[str, Prediction]]:
        every = examples(data)
        targets = soft_targets(every, list(data.levels))
        rows, signals = learning_rows(targets), np.zeros(targets.shape)
        answers = [every[row] for row in rows]
        batch = TextBatch([answer.text for answer in answers])
        vocabulary = Vocabulary.of(batch, data.language)
        matches = vocabulary.match(batch)
        ridge, signals[rows] = Ridge.fit(matches, targets[rows])
        rest = np.setdiff1d(np.arange(len(every)), rows)
        for start in range(0, len(rest), _TEXTS_AT_ONCE):
            part = rest[start : start + _TEXTS_AT_ONCE]
            signals[part] = ridge.predict(vocabulary.match(TextBatch([every[row].text for row in part])))
        learned = cls.calibrated(data, vocabulary, ridge, signals, matches, answers)
        progress(tr("Learning §progress"), 1)
        return learned

    @classmethod
    def calibrated(
        cls, data: TrainingSet, vocabulary: Vocabulary, ridge: Ridge, signals: Array, matches: NgramMatches,
        answers: Sequence[Answer],
    ) -> tuple[Self, dict[str, Prediction]]:  # fmt: skip
        """Calibrate a ridge on its held-out signals, and learn to underline from `answers` and their `matches`."""
        heads, held_out = {}, {}
        for column, criterion in enumerate(data.levels):
            heads[criterion], held_out[criterion] = fit_head(data, criterion, signals[:, [column]])
        underliners = fit_underliners(matches, answers, data.levels)
        return cls(data.language, vocabulary, ridge, heads, underliners), held_out

    def _score(self, matches: NgramMatches) -> dict[str, Prediction]:
        signals = self.ridge.predict(matches)
        return {name: Prediction(*head.predict(signals[:, [i]])) for i, (name, head) in enumerate(self.heads.items())}

    def _character_values(self, matches: NgramMatches, criterion: str, method: str) -> CharacterValues:
        if method == "random":
            return "size", random_values(matches.batch)
        if (weights := self.underliners.get(criterion)) is not None:
            return "chance", underlining_chances(matches, weights)
        return "push", self.ridge.contributions(matches, list(self.heads).index(criterion))

    def predict(self, answers: Sequence[Answer], method: str | None) -> dict[str, Prediction]:
        matches = self.vocabulary.match(TextBatch([answer.text for answer in answers]))
        predictions = self._score(matches)
        if method is None:
            return predictions
        return with_evidence(
            predictions, self.heads, matches.batch, self.language,
            lambda criterion, _: self._character_values(matches, criterion, method),
        )  # fmt: skip

    def evidence_in(self, text: str, criterion: str) -> tuple[Span, ...]:
        """The words that speak most for a score other than the neutral one, whichever it would give itself."""
        matches, levels = self.vocabulary.match(TextBatch([text])), self.heads[criterion].levels
        farthest = Prediction(
            np.zeros((1, len(levels))), np.abs(levels - neutral_level(levels)).argmax(0, keepdims=True)
        )
        found = with_evidence(
            {criterion: farthest}, self.heads, matches.batch, self.language,
            lambda name, _: self._character_values(matches, name, self.methods[0]),
        )  # fmt: skip
        return (found[criterion].evidence or [()])[0]

    def probe(self, answer: Answer, criterion: str, method: str) -> Probe:
        matches = self.vocabulary.match(TextBatch([answer.text]))
        values = self._character_values(matches, criterion, method)

        def predict(texts: list[str]) -> Array:
            return self._score(self.vocabulary.match(TextBatch(texts)))[criterion].probabilities

        return text_probe(answer, self.language, self.heads[criterion], values, predict)

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays = {"ngrams": self.vocabulary.keys} | under("ridge", to_stored(self.ridge))
        arrays |= criteria_arrays(self.heads, self.underliners)
        return {"language": self.language, "criteria": list(self.heads)}, arrays

    @classmethod
    def restore(cls, config: Mapping[str, Any], arrays: Mapping[str, Array], settings: Settings) -> Self:
        vocabulary = Vocabulary(arrays["ngrams"], config["language"])
        ridge = from_stored(Ridge, within("ridge", arrays))
        return cls(config["language"], vocabulary, ridge, *criteria_parts(config["criteria"], arrays))
