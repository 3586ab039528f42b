"""Calibration: from a model's held-out signals to each score's chance, and the score to suggest."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import expit, logit

from konkyo._core.records import Answer
from konkyo._core.stored import from_stored, stored_as, to_stored
from konkyo.scorers._base import Array, Prediction, TrainingSet, under, within

_WEIGHT_PENALTY = 0.15
_PLAIN_FAVOURITE = 0.65
_MOST_STRETCH = 1.6

_HEAD_FOLDS = 10

# Calibration that starts from the rubric.
_IMAGINED_MARKS = 12
_GRID = 13
_STEEPNESS = 7.0
"""In log odds, from no points to full points, on a scale of two scores."""


def _level_chances(cuts: Array, latent: Array) -> Array:
    below = expit(np.r_[-np.inf, cuts, np.inf] - latent[:, None])
    chances: Array = np.diff(below, axis=1).clip(min=1e-12)
    return chances


def _deviation(values: Array, counts: Array) -> Array:
    return np.asarray(np.sqrt(np.average((values - np.average(values, 0, counts)) ** 2, 0, counts)))


def _fit_proportional_odds(signals: Array, targets: Array, counts: Array, level_count: int) -> tuple[Array, Array]:
    """Penalised maximum likelihood. Weights cannot be negative: each signal rises with the score, or is noise."""
    from scipy.optimize import minimize

    width = signals.shape[1]
    # A trace of every level at the average signal keeps the cuts finite and apart, however rare a level is.
    signals = np.vstack([signals, np.zeros((level_count, width))])
    counts = np.r_[counts, np.full(level_count, 0.05)]
    targets = np.r_[targets, np.arange(level_count)]

    def loss(parameters: Array) -> tuple[float, Array]:
        weights, cuts = parameters[:width], np.r_[-np.inf, np.cumsum(parameters[width:]), np.inf]
        latent = signals @ weights
        upper, lower = expit(cuts[targets + 1] - latent), expit(cuts[targets] - latent)
        chance = np.maximum(upper - lower, 1e-12)
        by_upper, by_lower = counts * upper * (1 - upper) / chance, counts * lower * (1 - lower) / chance
        by_cut = np.bincount(targets, by_lower, level_count + 1) - np.bincount(targets + 1, by_upper, level_count + 1)
        by_weight = signals.T @ (by_upper - by_lower) + 2 * _WEIGHT_PENALTY * weights
        value = -counts @ np.log(chance) + _WEIGHT_PENALTY * weights @ weights
        return float(value), np.r_[by_weight, np.cumsum(by_cut[-2:0:-1])[::-1]]

    start = logit(np.cumsum(np.bincount(targets, counts))[:-1] / counts.sum())
    bounds = [(0, None)] * width + [(None, None)] + [(1e-4, None)] * (level_count - 2)
    initial = np.r_[np.full(width, 1 / width), np.diff(start, prepend=0)]
    best = minimize(loss, initial, jac=True, method="L-BFGS-B", bounds=bounds).x
    return best[:width], np.cumsum(best[width:])


@stored_as("levels weights cuts base_rates doubt stretch")
@dataclass(frozen=True)
class OrdinalHead:
    """An ordered logit that blends a model's signals for one criterion."""

    levels: Array
    weights: Array
    cuts: Array
    base_rates: Array
    doubt: Array
    """The share of belief that goes to the base rates: no sample of n answers shows certainty beyond 1 in n."""
    stretch: Array

    @classmethod
    def fit(cls, signals: Array, targets: Array, levels: Array, counts: Array | None = None) -> OrdinalHead:
        """Fit to `signals` [answers, parts], which must be held out: made without learning from the answer.

        `counts` says how many answers each row stands for; one, unless given.
        """
        counts = np.ones(len(targets)) if counts is None else counts
        centre, spread = np.average(signals, 0, counts), _deviation(signals, counts) + 1e-9
        weights, cuts = _fit_proportional_odds((signals - centre) / spread, targets, counts, len(levels))
        weights = np.where(spread > 1e-6, weights / spread, 0)
        cuts = cuts + centre @ weights
        base_rates = (np.bincount(targets, counts, len(levels)) + 0.5) / (counts.sum() + len(levels) / 2)
        expected = _level_chances(cuts, signals @ weights) @ levels
        stretch = np.clip(_deviation(levels[targets], counts) / (_deviation(expected, counts) + 1e-9), 1, _MOST_STRETCH)
        return cls(levels, weights, cuts, base_rates, np.array([2 / (counts.sum() + 2)]), np.array([stretch]))

    def predict(self, signals: Array) -> tuple[Array, Array]:
        """Each level's chance, and the index of the level to suggest.

        A plain favourite is always suggested. Otherwise the expected score is stretched to the markers' own spread,
        since the likeliest level shuns the ends of the scale and so agrees less with them.
        """
        chances = _level_chances(self.cuts, (signals * self.weights).sum(axis=1))
        chances = (1 - self.doubt) * chances + self.doubt * self.base_rates
        mean = self.base_rates @ self.levels
        stretched = mean + (chances @ self.levels - mean) * self.stretch
        nearest = np.abs(stretched[:, None] - self.levels).argmin(axis=1)
        return chances, np.where(chances.max(axis=1) >= _PLAIN_FAVOURITE, chances.argmax(axis=1), nearest)


def examples(data: TrainingSet) -> list[Answer]:
    """The marked answers, then the rubric's model answers as examples of full marks."""
    best = {criterion: levels[-1] for criterion, levels in data.levels.items()}
    return [*data.marked, *(Answer(text=text, scores=best) for text in data.rubric.model_answers if text.strip())]


def soft_targets(answers: Sequence[Answer], criteria: Sequence[str]) -> Array:
    """Scores to learn, [answers, criteria], NaN where unmarked. Two markers' mean is nearer the truth than one's."""

    def target(answer: Answer, criterion: str) -> float:
        first = answer.scores.get(criterion, np.nan)
        return (first + answer.second_scores.get(criterion, first)) / 2

    return np.array([[target(answer, criterion) for criterion in criteria] for answer in answers])


def targets_on_whole_scale(data: TrainingSet, criterion: str) -> Array:
    """Each mark's index on the rubric's whole scale, for a model that may give a score that no marked answer has."""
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
        others, in_fold = marked & (folds != fold), marked & (folds == fold)
        probabilities[in_fold], chosen[in_fold] = fit(signals[others], targets[others]).predict(signals[in_fold])
    return head, Prediction(probabilities, chosen)


def fit_head(data: TrainingSet, criterion: str, signals: Array) -> tuple[OrdinalHead, Prediction]:
    levels = np.array(data.levels[criterion], float)
    return cross_fit_head(signals, data.targets(criterion), partial(OrdinalHead.fit, levels=levels))


def fit_rubric_head(signals: Array, targets: Array, levels: Array) -> OrdinalHead:
    """Calibrate from the rubric, with any number of marks or none.

    The first signal is an expected score. A few imagined marks say that it can be taken at its word; real marks soon
    outweigh them, and alone decide what the other signals are worth.
    """
    expected = np.linspace(levels[0], levels[-1], _GRID)
    slope = _STEEPNESS * np.sqrt(len(levels) - 1) / np.ptp(levels)
    chances = _level_chances(slope * (levels[1:] + levels[:-1]) / 2, slope * expected)
    imagined = np.tile(signals.sum(axis=0) / max(1, len(signals)), (chances.size, 1))
    imagined[:, 0] = np.repeat(expected, len(levels))
    return OrdinalHead.fit(
        np.vstack([signals, imagined]),
        np.r_[targets, np.tile(np.arange(len(levels)), _GRID)],
        levels,
        np.r_[np.ones(len(targets)), chances.ravel() * _IMAGINED_MARKS / _GRID],
    )


def criteria_arrays(heads: Mapping[str, OrdinalHead], underliners: Mapping[str, Array]) -> dict[str, Array]:
    """Each criterion's arrays, named by its position, since its name can hold anything."""
    arrays: dict[str, Array] = {}
    for index, (criterion, head) in enumerate(heads.items()):
        arrays |= under(f"head{index}", to_stored(head))
        if criterion in underliners:
            arrays[f"underliner{index}"] = underliners[criterion]
    return arrays


def criteria_parts(
    criteria: Sequence[str], arrays: Mapping[str, Array]
) -> tuple[dict[str, OrdinalHead], dict[str, Array]]:
    """The inverse of `criteria_arrays`."""
    heads = {name: from_stored(OrdinalHead, within(f"head{index}", arrays)) for index, name in enumerate(criteria)}
    return heads, {name: arrays[key] for index, name in enumerate(criteria) if (key := f"underliner{index}") in arrays}
