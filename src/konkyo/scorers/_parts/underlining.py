"""The markers' own evidence as a target, and a linear model of it on n-grams."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from konkyo._core.records import Answer, neutral_level
from konkyo._text.batch import TextBatch
from konkyo.scorers._base import Array, Levels
from konkyo.scorers._parts.ngrams import NgramMatches

_FEWEST_UNDERLINED = 3
_MOST_CHARACTERS = 100_000


def gold_characters(batch: TextBatch, answers: Sequence[Answer], criterion: str, neutral: float) -> Array:
    """1 inside the marker's evidence, 0 outside it, and NaN in answers that say nothing of it.

    An answer at the neutral score has no evidence, whatever is underlined in it.
    """
    gold = np.full(len(batch.codes), np.nan, np.float32)
    for answer, start in zip(answers, batch.starts, strict=True):
        score = answer.scores.get(criterion)
        spans = answer.evidence.get(criterion, ()) if score not in (None, neutral) else ()
        if spans or score == neutral:
            gold[start - 1 : start + len(answer.text) + 1] = 0
            for first, last in spans:
                gold[start + first : start + last] = 1
    return gold


def has_gold(answers: Sequence[Answer], criterion: str, neutral: float) -> bool:
    """Whether enough answers are underlined to learn underlining from."""
    credited = [a for a in answers if a.scores.get(criterion, neutral) != neutral]
    return sum(any(end > start for start, end in a.evidence.get(criterion, ())) for a in credited) >= _FEWEST_UNDERLINED


def _fit_underliner(matches: NgramMatches, gold: Array) -> Array:
    """Logistic weights for "is this character evidence?" from the n-grams over it, with the intercept last."""
    from sklearn.linear_model import LogisticRegression

    positions = np.flatnonzero(~np.isnan(gold))
    positions = positions[:: len(positions) // _MOST_CHARACTERS + 1]
    # The spaces around each text are never evidence, so there are always two classes.
    positions = np.union1d(positions, [np.nanargmin(gold), np.nanargmax(gold)])
    fitted = LogisticRegression(C=1.0, class_weight={0: 1, 1: 3}, max_iter=300)
    fitted.fit(matches.coverage()[positions], gold[positions].astype(int))
    return np.asarray(np.r_[fitted.coef_[0], fitted.intercept_], np.float32)


def fit_underliners(matches: NgramMatches, answers: Sequence[Answer], levels: Levels) -> dict[str, Array]:
    """One for each criterion whose markers underlined evidence."""
    neutrals = {criterion: neutral_level(own) for criterion, own in levels.items()}
    return {
        criterion: _fit_underliner(matches, gold_characters(matches.batch, answers, criterion, neutral))
        for criterion, neutral in neutrals.items()
        if has_gold(answers, criterion, neutral)
    }


def underlining_chances(matches: NgramMatches, weights: Array) -> Array:
    return np.asarray(expit(matches.spread(weights[:-1]) + weights[-1]))
