"""Answers that contradict a claim. This check stands apart from the ridge, whose learning would wear it down."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from konkyo._core.records import Span
from konkyo._text.clauses import clause_spans
from konkyo.decide._reversal_record import Reversal
from konkyo.decide._reversals import Reversals
from konkyo.scorers._base import Array
from konkyo.scorers._reader.overlap import overlap
from konkyo.scorers._reader.readings import Readings
from konkyo.scorers._reader.support import Support

_LIKELY = 0.5
_SAME_SUBJECT = 0.2
"""The reader calls much that is merely beside the point a contradiction. A real one shares words with the claim."""
_FALSE_ALARMS = 0.15
_SLIPS = 2


def _sensed(support: Support, readings: Readings) -> Array:
    """[texts, claims]: where the entailment model finds a contradiction. Of alternatives, only the nearest counts."""
    sensed = (readings.denials(support.claims) > _LIKELY) & (readings.overlaps(support.claims) > _SAME_SUBJECT)
    if support.are_alternatives:
        sensed &= support.log_odds(readings).argmax(axis=1)[:, None] == np.arange(len(support.claims))
    return np.asarray(sensed)


def _clause_about(text: str, passage: Span, claim: str) -> Span:
    start, end = passage
    clauses = [(start + first, start + last) for first, last in clause_spans(text[start:end])]
    return max(clauses, key=lambda clause: overlap(text[slice(*clause)], claim, ""), default=passage)


def _plain(words: Reversals, name: str, text: str) -> list[Reversal]:
    return [reversal for reversal in words.find(text, name) if reversal.sure]


def _seldom(alarms: Array) -> Array:
    """By column, over the answers with full marks."""
    return np.asarray(alarms.sum(axis=0) <= max(_SLIPS, _FALSE_ALARMS * len(alarms)))


@dataclass(frozen=True)
class Denials:
    """For each claim of a criterion, which signs of contradiction have not cried wolf on right answers."""

    by_reader: Sequence[bool]
    by_words: Sequence[bool]

    @classmethod
    def fit(cls, name: str, support: Support, words: Reversals, seen: Readings, right: Array, models: Array) -> Denials:
        """`right` and `models` pick from `seen` the answers with full marks and the rubric's model answers."""
        sensed = _sensed(support, seen)
        against = [
            {own.against for own in _plain(words, name, seen.texts[row])} for row in np.flatnonzero(right).tolist()
        ]
        plain = np.array([[claim in own for claim in support.claims] for own in against], bool)
        by_reader = _seldom(sensed[right]) & ~sensed[models].any(axis=0)
        return cls(by_reader.tolist(), _seldom(plain.reshape(-1, len(support.claims))).tolist())

    def find(self, name: str, support: Support, words: Reversals, readings: Readings) -> list[list[Reversal]]:
        """For each text. One that is `sure` is told by its words, and forfeits the claim; the rest are doubts."""
        heeded = {claim for claim, trusted in zip(support.claims, self.by_words, strict=True) if trusted}
        found = [[own for own in _plain(words, name, text) if own.against in heeded] for text in readings.texts]
        for row, column in np.argwhere(_sensed(support, readings) & np.array(self.by_reader)).tolist():
            claim = support.claims[column]
            if all(own.against != claim for own in found[row]):
                clause = _clause_about(readings.texts[row], readings.stances[claim][row].denying, claim)
                found[row].append(Reversal("denial", (clause,), claim))
        return found


def ceilings(support: Support, found: Sequence[Sequence[Reversal]]) -> Array:
    """For each text, the share of the top score that is left once it forfeits the claims that it plainly denies."""
    denied = [{own.against for own in reversals if own.sure} for reversals in found]
    lost = np.array([[claim in own for claim in support.claims] for own in denied], bool)
    lost = lost.reshape(-1, len(support.claims))
    return np.asarray(1.0 - lost.any(axis=1) if support.are_alternatives else np.minimum(1, ~lost @ support.shares))
