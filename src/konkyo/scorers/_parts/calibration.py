"""From a training set's held-out signals to calibrated predictions, starting from the rubric where marks are few."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from konkyo._core.records import Answer
from konkyo.decide._ordinal import OrdinalHead, level_chances
from konkyo.scorers._base import Array, Prediction, TrainingSet

# A training set as the rows that `quick` and `standard` learn from, and their held-out signals as calibrated heads.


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


# Calibration that starts from the rubric, and so works with any number of marks, or none.


_IMAGINED_MARKS = 12
_GRID = 13
_STEEPNESS = 7.0
"""In log odds, from no points to full points, on a scale of two scores."""


def fit_rubric_head(signals: Array, targets: Array, levels: Array) -> OrdinalHead:
    """The first signal is an expected score. A few imagined marks say that it can be taken at its word; real marks
    soon outweigh them, and alone decide what the other signals are worth.
    """
    expected = np.linspace(levels[0], levels[-1], _GRID)
    slope = _STEEPNESS * np.sqrt(len(levels) - 1) / np.ptp(levels)
    chances = level_chances(slope * (levels[1:] + levels[:-1]) / 2, slope * expected)
    imagined = np.tile(signals.sum(axis=0) / max(1, len(signals)), (chances.size, 1))
    imagined[:, 0] = np.repeat(expected, len(levels))
    return OrdinalHead.fit(
        np.vstack([signals, imagined]),
        np.r_[targets, np.tile(np.arange(len(levels)), _GRID)],
        levels,
        np.r_[np.ones(len(targets)), chances.ravel() * _IMAGINED_MARKS / _GRID],
    )
