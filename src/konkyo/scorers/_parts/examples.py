"""A training set as the rows that `quick` and `standard` learn from, and their held-out signals as calibrated heads."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from konkyo._core.records import Answer
from konkyo.decide._ordinal import OrdinalHead
from konkyo.scorers._base import Array, TrainingSet
from konkyo.scorers._calibrated import Prediction

_HEAD_FOLDS = 10


def examples(data: TrainingSet) -> list[Answer]:
    """The marked answers, then the rubric's model answers as examples of full marks."""
    best = {criterion: levels[-1] for criterion, levels in data.levels.items()}
    return [*data.marked, *(Answer(text=text, scores=best) for text in data.rubric.model_answers if text.strip())]


def soft_targets(answers: Sequence[Answer], criteria: Sequence[str]) -> Array:
    """[answers, criteria], NaN where unmarked. Two markers' mean is nearer the truth than either's score."""

    def target(answer: Answer, criterion: str) -> float:
        first = answer.scores.get(criterion, np.nan)
        return (first + answer.second_scores.get(criterion, first)) / 2

    return np.array([[target(answer, criterion) for criterion in criteria] for answer in answers])


def targets_on_whole_scale(data: TrainingSet, criterion: str) -> Array:
    """For a model that reads the rubric, and so may give a score that no marked answer has."""
    return replace(data, levels={criterion: data.rubric.criteria[criterion].scores}).targets(criterion)


def cross_fit_head(
    signals: Array, targets: Array, fit: Callable[[Array, Array], OrdinalHead]
) -> tuple[OrdinalHead, Prediction]:
    """Calibrate held-out signals. The head is cross-fitted too, so no answer's own mark touches its prediction."""
    signals, marked = signals[: len(targets)], targets >= 0
    head = fit(signals[marked], targets[marked])
    probabilities, chosen = head.predict(signals)
    folds = np.cumsum(marked) % _HEAD_FOLDS
    for fold in np.unique(folds[marked]):
        others, own = marked & (folds != fold), marked & (folds == fold)
        probabilities[own], chosen[own] = fit(signals[others], targets[others]).predict(signals[own])
    return head, Prediction(probabilities, chosen)


def fit_head(data: TrainingSet, criterion: str, signals: Array) -> tuple[OrdinalHead, Prediction]:
    levels = np.array(data.levels[criterion], float)
    return cross_fit_head(signals, data.targets(criterion), partial(OrdinalHead.fit, levels=levels))
