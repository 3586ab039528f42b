"""Predictions for marked answers that the model did not learn from: what the error budget rests on."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from konkyo._core.budget import Budget
from konkyo._grading.scales import Scale
from konkyo.decide._routing import chance_within, confidence_threshold, is_wrong
from konkyo.scorers._base import Array
from konkyo.scorers._calibrated import Prediction


def fingerprints(texts: Sequence[str]) -> Array:
    """Enough to recognise a text again without storing it."""
    digests = (hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<u8").copy()


def confidences(predictions: Mapping[str, Prediction], scales: Mapping[str, Scale], tolerance: float) -> Array:
    levels = {name: scales[name].levels for name in predictions}
    scores = {name: np.array(levels[name])[prediction.chosen] for name, prediction in predictions.items()}
    tables = {name: prediction.probabilities for name, prediction in predictions.items()}
    return chance_within(tables, levels, scores, tolerance)


@dataclass(frozen=True)
class Outlook:
    """What a budget does to the held-out answers, and so, about, to new ones."""

    threshold: float
    answers: int
    automatic: int
    wrong: int
    """Among the automatic ones."""


@dataclass(frozen=True)
class HeldOut:
    """One row for each marked answer that is not blank."""

    predictions: Mapping[str, Prediction]
    differences: Array
    """From the marker's scores, summed over criteria; NaN for an answer that must not calibrate."""
    texts: Array
    ids: Array

    def outlook(self, scales: Mapping[str, Scale], budget: Budget) -> Outlook:
        usable = ~np.isnan(self.differences)
        sure = confidences(self.predictions, scales, budget.tolerance)[usable] if usable.any() else np.zeros(0)
        wrong = is_wrong(self.differences[usable], budget.tolerance)
        threshold = confidence_threshold(sure, wrong, budget)
        return Outlook(threshold, len(wrong), int((sure > threshold).sum()), int(wrong[sure > threshold].sum()))

    def to_arrays(self) -> dict[str, Array]:
        arrays = {"differences": self.differences, "texts": self.texts, "ids": self.ids}
        for index, prediction in enumerate(self.predictions.values()):
            arrays |= {f"probabilities{index}": prediction.probabilities, f"chosen{index}": prediction.chosen}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], criteria: Sequence[str]) -> HeldOut:
        predictions = {
            name: Prediction(arrays[f"probabilities{index}"], arrays[f"chosen{index}"])
            for index, name in enumerate(criteria)
        }
        return cls(predictions, arrays["differences"], arrays["texts"], arrays["ids"])
