"""One criterion: the rubric gives a first guess at the score, and a ridge learns from marks what that guess misses."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from konkyo._core.records import neutral_level
from konkyo._core.rubric import Claim
from konkyo.decide._ordinal import OrdinalHead
from konkyo.decide._reversal_record import Reversal
from konkyo.decide._reversals import Reversals
from konkyo.scorers._base import Array, TrainingSet
from konkyo.scorers._calibrated import Prediction
from konkyo.scorers._parts.arrays import under, within
from konkyo.scorers._parts.examples import cross_fit_head, soft_targets, targets_on_whole_scale
from konkyo.scorers._parts.ngrams import NgramMatches
from konkyo.scorers._parts.ridge import Ridge, Shrinkage
from konkyo.scorers._parts.rubric_head import fit_rubric_head
from konkyo.scorers._reader.denials import Denials, ceiling
from konkyo.scorers._reader.readings import Readings
from konkyo.scorers._reader.support import Support

_BLOCK_SHARES = (1.0, 1.5, 6.0, 1.0)
"""In the kernel, where n-grams have 2: the summary, the passage, the claim as the passage has coloured it, and the
first guess itself, which marks can thus show to be too bold.
"""
_CORRECTION = Shrinkage(penalties=(1.0,), intercept_freedom=1.2, towards_mean=False)
_ROUNDING = 1e-6


class Batch(NamedTuple):
    """Texts, as each part of the model sees them."""

    readings: Readings
    matches: NgramMatches
    words: Reversals


def _blocks(support: Support, readings: Readings) -> list[Array]:
    features = np.concatenate([readings.features[claim] for claim in support.claims], axis=2)
    return [*features, support.share(support.log_odds(readings))[:, None]]


def _reach(levels: Array) -> float:
    return float(levels[-1] - neutral_level(levels))


def _points(levels: Array, shares: Array) -> Array:
    return np.asarray(neutral_level(levels) + _reach(levels) * shares)


def _signals(own: Array, second_opinion: Array | None) -> Array:
    return own[:, None] if second_opinion is None else np.column_stack([own[: len(second_opinion)], second_opinion])


def _capped(prediction: Prediction, levels: Array, support: Support, found: Sequence[Sequence[Reversal]]) -> Prediction:
    """The chances stay as they are, so a mark that a reversal has lowered is a doubtful one."""
    most = _points(levels, np.array([ceiling(support, own) for own in found[: len(prediction.chosen)]]))
    return replace(prediction, chosen=np.minimum(prediction.chosen, levels.searchsorted(most + _ROUNDING) - 1))


@dataclass(frozen=True)
class CriterionReader:
    name: str
    support: Support
    denials: Denials
    ridge: Ridge | None
    """None with no marks."""
    head: OrdinalHead

    @classmethod
    def cross_fit(
        cls, name: str, data: TrainingSet, claims: Sequence[Claim], seen: Batch, second_opinion: Array | None
    ) -> tuple[CriterionReader, Prediction]:
        """`seen` holds the marked answers, then others that show how widely answers vary, then the model answers.

        `second_opinion` is another model's held-out expected score for each marked answer.
        """
        marked, readings, levels = data.marked, seen.readings, np.array(data.rubric.criteria[name].scores, float)
        targets = targets_on_whole_scale(data, name)
        rows = np.arange(len(readings.texts))
        models = rows >= len(rows) - len(data.rubric.model_answers)
        support = Support.fit(claims, _reach(levels), readings, ~models)
        right = np.isin(rows, np.flatnonzero(targets == len(levels) - 1))
        denials = Denials.fit(name, support, seen.words, readings, right, models)
        ridge, expected = None, _points(levels, support.share(support.log_odds(readings)))
        if (targets >= 0).any():
            scores = np.where(models, levels[-1], np.nan)[:, None]
            scores[: len(marked)] = soft_targets(marked, [name])
            blocks = list(zip(_blocks(support, readings), _BLOCK_SHARES, strict=True))
            ridge, corrections = Ridge.fit(seen.matches, scores - expected[:, None], blocks, _CORRECTION)
            expected = expected + corrections[:, 0] - _reach(levels) * denials.cost(support, readings)
        head, held_out = cross_fit_head(
            _signals(expected, second_opinion), targets, partial(fit_rubric_head, levels=levels)
        )
        reversals = denials.find(name, support, seen.words, readings)
        return cls(name, support, denials, ridge, head), _capped(held_out, levels, support, reversals)

    def predict(self, batch: Batch, second_opinion: Array | None) -> tuple[Prediction, list[list[Reversal]]]:
        """With what each text says against the claims."""
        support, levels, readings = self.support, self.head.levels, batch.readings
        expected = _points(levels, support.share(support.log_odds(readings)))
        if self.ridge is not None:
            correction = self.ridge.predict(batch.matches, _blocks(support, readings))[:, 0]
            expected = expected + correction - _reach(levels) * self.denials.cost(support, readings)
        reversals = self.denials.find(self.name, support, batch.words, readings)
        prediction = Prediction(*self.head.predict(_signals(expected, second_opinion)))
        return _capped(prediction, levels, support, reversals), reversals

    def shares(self, prediction: Prediction) -> Array:
        """Each suggested score as a share of the top one."""
        levels = self.head.levels
        return np.asarray((levels[prediction.chosen] - neutral_level(levels)) / _reach(levels))

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        config = {"name": self.name, "support": asdict(self.support), "denials": asdict(self.denials)}
        return config, under("head", self.head.to_arrays()) | under(
            "ridge", self.ridge.to_arrays() if self.ridge else {}
        )

    @classmethod
    def restore(cls, config: Mapping[str, Any], arrays: Mapping[str, Array]) -> CriterionReader:
        learned, head = within("ridge", arrays), OrdinalHead.from_arrays(within("head", arrays))
        ridge = Ridge.from_arrays(learned) if learned else None
        return cls(config["name"], Support(**config["support"]), Denials(**config["denials"]), ridge, head)
