"""From the rubric alone: the chance that an answer makes each claim, and the share of the points that it earns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logsumexp

from konkyo._core.rubric import Claim
from konkyo.scorers._base import Array
from konkyo.scorers._reader.readings import Readings

# The log odds of credit, fitted on half of the questions of the suites in docs/reference/accuracy.md.
_BIAS, _PER_SUPPORT, _PER_DENIAL, _PER_OVERLAP = -1.95, 0.45, 0.4, 3.5
_USUAL_SUPPORT, _LEAST_SUPPORT, _MOST_SUPPORT = 1.0, -1.0, 5.0
_ANSWERS_TO_HALF_TRUST = 10
SAME_SUBJECT = 0.2
"""The least share of a claim's wording that shows a text to be about it."""


@dataclass(frozen=True)
class Support:
    """One criterion's claims."""

    claims: Sequence[str]
    shares: Sequence[float]
    """Of the top score. They sum to at least 1."""
    leniency: Sequence[float]
    """How much more readily than usual the reader finds each claim in this question's answers, in log odds."""

    @classmethod
    def fit(cls, claims: Sequence[Claim], top: float, readings: Readings, of_students: Array) -> Support:
        """It looks at no mark. A claim that the reader finds in every answer, or in none, is worded too loosely or
        too exactly for it, more often than the whole class is right or wrong.
        """
        points = np.array([claim.points for claim in claims], float)
        shares = np.minimum(1, points / min(top, points.sum()))
        plain = cls([claim.text for claim in claims], shares.tolist(), [0.0] * len(claims))
        if not (count := int(of_students.sum())):
            return plain
        entailed, _, contradicted = readings.logits(plain.claims)
        support = (entailed - contradicted)[of_students]
        mean = np.full(len(claims), support.max(axis=1).mean()) if plain.are_alternatives else support.mean(axis=0)
        excess = mean.clip(_LEAST_SUPPORT, _MOST_SUPPORT) - _USUAL_SUPPORT
        return replace(plain, leniency=(excess * count / (count + _ANSWERS_TO_HALF_TRUST)).tolist())

    @property
    def are_alternatives(self) -> bool:
        return min(self.shares) == 1

    def log_odds(self, readings: Readings) -> Array:
        """[texts, claims]."""
        entailed, neutral, contradicted = logits = readings.logits(self.claims)
        wording = readings.overlaps(self.claims)
        # A neutral verdict is often given to a right answer in other words, so it counts only against another subject.
        off_topic = np.minimum(entailed - neutral, 0) * (wording < SAME_SUBJECT)
        support = entailed - contradicted - self.leniency + off_topic
        # -log(1 - chance of contradiction): nothing until a contradiction is likely, and then steep.
        denial = logsumexp(logits, axis=0) - logsumexp(logits[:2], axis=0)
        return np.asarray(_BIAS + _PER_SUPPORT * support - _PER_DENIAL * denial + _PER_OVERLAP * wording)

    def share(self, log_odds: Array) -> Array:
        """The expected share of the top score. Alternatives are not independent chances, so the best counts."""
        chances = expit(log_odds)
        return np.asarray(chances.max(axis=1) if self.are_alternatives else np.minimum(1, chances @ self.shares))
