"""Predictions for marked answers that the model did not learn from: what the error budget rests on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from konkyo._core.error_budget import Budget
from konkyo._core.records import Answer
from konkyo._core.rubric import QuestionRubric
from konkyo._grading.scales import Scale
from konkyo.decide._rules import apply_rules
from konkyo.decide._threshold import (
    NOTHING_AUTOMATIC,
    chance_within,
    confidence_threshold,
    cross_fitted_thresholds,
    is_wrong,
)
from konkyo.scorers._base import Array, Prediction


def confidences(predictions: Mapping[str, Prediction], scales: Mapping[str, Scale], tolerance: float) -> Array:
    levels = {name: scales[name].levels for name in predictions}
    scores = {name: np.array(levels[name])[prediction.chosen] for name, prediction in predictions.items()}
    tables = {name: prediction.probabilities for name, prediction in predictions.items()}
    return chance_within(tables, levels, scores, tolerance)


def difference_from_marker(answer: Answer, suggested: Mapping[str, float], rubric: QuestionRubric) -> float:
    """How far suggested scores are from a person's, summed over criteria, once the rules have acted on both."""
    both = suggested, {**suggested, **answer.scores}
    given, wanted = (apply_rules(rubric, answer.text, scores).scores for scores in both)
    return sum(abs(given[name] - wanted[name]) for name in suggested)


@dataclass(frozen=True)
class Outlook:
    """What a budget makes of the answers that may calibrate."""

    budget: Budget
    confidences: Array
    missed: Array

    @property
    def answers(self) -> int:
        return len(self.missed)

    @cached_property
    def threshold(self) -> float:
        return confidence_threshold(self.confidences, self.missed, self.budget)

    @property
    def passing(self) -> int:
        """How many lie above the threshold. They chose it, so their errors flatter it and must never be shown."""
        return int((self.confidences > self.threshold).sum())

    @cached_property
    def fair_thresholds(self) -> Array:
        """For each answer, the threshold that the others would have chosen."""
        if self.threshold == NOTHING_AUTOMATIC:
            return np.full(self.answers, NOTHING_AUTOMATIC)
        return cross_fitted_thresholds(self.confidences, self.missed, self.budget)

    @property
    def automatic(self) -> int:
        """How many are automatic when each is kept out of choosing the threshold: a figure to show."""
        return int((self.confidences > self.fair_thresholds).sum())

    @property
    def wrong(self) -> int:
        """Among the automatic ones."""
        return int(self.missed[self.confidences > self.fair_thresholds].sum())

    def enlarged(self, factor: int) -> Outlook:
        """A sample `factor` times as large, with each error's copies spread evenly since the error before it."""
        order = np.argsort(-self.confidences, kind="stable")
        places = factor * np.r_[0, np.flatnonzero(self.missed[order]) + 1]
        so_far = np.interp(np.arange(factor * self.answers + 1), places, factor * np.arange(len(places))).round()
        return Outlook(self.budget, np.repeat(self.confidences[order], factor), np.diff(so_far) > 0)


@dataclass(frozen=True)
class HeldOut:
    """One row for each marked answer that is not blank."""

    predictions: Mapping[str, Prediction]
    differences: Array
    """From the marker's scores, summed over criteria; NaN for an answer that must not calibrate."""
    texts: Array
    ids: Array
    stopped: Array
    """Whether the scorer itself objected to each, so that no threshold would make it automatic."""
    repeated: Array
    """Whether each text is twice in the sample of a model that leaves copies to a person's mark."""

    @cached_property
    def in_sample(self) -> Array:
        """Whether each row belongs to the random sample."""
        return ~np.isnan(self.differences)

    @cached_property
    def calibrating(self) -> Array:
        """Whether each row has a part in choosing the threshold."""
        return np.asarray(self.in_sample & ~self.repeated)

    def outlook(self, scales: Mapping[str, Scale], budget: Budget) -> Outlook:
        usable = self.calibrating
        sure = confidences(self.predictions, scales, budget.tolerance)[usable] if usable.any() else np.zeros(0)
        sure = np.where(self.stopped[usable], -np.inf, sure)
        return Outlook(budget, sure, is_wrong(self.differences[usable], budget.tolerance))

    def fair_thresholds(self, scales: Mapping[str, Scale], budget: Budget) -> Array:
        """For every row, a threshold that it had no part in choosing."""
        outlook = self.outlook(scales, budget)
        thresholds = np.full(len(self.differences), outlook.threshold)
        thresholds[self.calibrating] = outlook.fair_thresholds
        return np.where(self.stopped, NOTHING_AUTOMATIC, thresholds)

    def to_arrays(self) -> dict[str, Array]:
        arrays = {"differences": self.differences, "texts": self.texts, "ids": self.ids, "stopped": self.stopped}
        if self.repeated.any():
            arrays["repeated"] = self.repeated
        for index, prediction in enumerate(self.predictions.values()):
            arrays |= {f"probabilities{index}": prediction.probabilities, f"chosen{index}": prediction.chosen}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], criteria: Sequence[str]) -> HeldOut:
        predictions = {
            name: Prediction(arrays[f"probabilities{index}"], arrays[f"chosen{index}"])
            for index, name in enumerate(criteria)
        }
        stopped, repeated = (arrays.get(name, np.zeros(len(arrays["ids"]), bool)) for name in ("stopped", "repeated"))
        return cls(predictions, arrays["differences"], arrays["texts"], arrays["ids"], stopped, repeated)
