"""Answers that contradict a claim. This check stands apart from the ridge, whose learning would wear it down."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from konkyo._core.records import Span
from konkyo._text.clauses import clause_spans
from konkyo.decide._reversal_record import Reversal
from konkyo.decide._reversals import Reversals
from konkyo.scorers._base import Array
from konkyo.scorers._reader.overlap import overlap
from konkyo.scorers._reader.readings import Readings
from konkyo.scorers._reader.support import SAME_SUBJECT, Support

_LIKELY = 0.5
_COST_OF_DOUBT = 0.4
"""The share of the top score that is lost from no chance of contradiction to certainty."""
_FALSE_ALARMS = 0.15
_SLIPS = 2


def _sensed(support: Support, readings: Readings) -> Array:
    """[texts, claims]: where the entailment model finds a contradiction. Of alternatives, only the nearest counts."""
    sensed = readings.denials(support.claims) > _LIKELY
    if support.are_alternatives:
        sensed &= support.log_odds(readings).argmax(axis=1)[:, None] == np.arange(len(support.claims))
    for row, column in np.argwhere(sensed).tolist():
        claim = support.claims[column]
        passage = readings.texts[row][slice(*readings.stances[claim][row].denying)]
        # The reader calls much that is merely beside the point a contradiction. A real one shares words with the claim.
        sensed[row, column] = overlap(passage, claim, "") > SAME_SUBJECT
    return np.asarray(sensed)


def _clause_about(text: str, passage: Span, claim: str) -> Span:
    start, end = passage
    clauses = [(start + first, start + last) for first, last in clause_spans(text[start:end])]
    return max(clauses, key=lambda clause: overlap(text[slice(*clause)], claim, ""), default=passage)


def _plain(name: str, words: Reversals, readings: Readings, row: int) -> list[Reversal]:
    """What the words show beyond doubt, or with the entailment model's agreement.

    That model cannot see a hedge, or a cause and its effect swapped, so there the words decide alone.
    """

    def is_plain(found: Reversal) -> bool:
        agreed = found.against in readings.stances and readings.stances[found.against][row].denial > _LIKELY
        return found.sure or found.kind in ("both", "cause") or agreed

    return [replace(found, sure=True) for found in words.find(readings.texts[row], name) if is_plain(found)]


def _seldom(alarms: Array) -> Array:
    """Over the answers with full marks, which are the rows."""
    return np.asarray(alarms.sum(axis=0) <= max(_SLIPS, _FALSE_ALARMS * len(alarms)))


@dataclass(frozen=True)
class Denials:
    """Which signs of contradiction have not cried wolf on a criterion's right answers."""

    by_reader: Sequence[bool]
    """For each claim."""
    by_words: bool
    usual: float | None
    """The mean chance of contradiction in right answers. None where there are none to see, or they may say both."""

    @classmethod
    def fit(cls, name: str, support: Support, words: Reversals, seen: Readings, right: Array, models: Array) -> Denials:
        """`right` and `models` pick from `seen` the answers with full marks and the rubric's model answers."""
        sensed = _sensed(support, seen)
        plain = np.array([bool(_plain(name, words, seen, row)) for row in np.flatnonzero(right).tolist()], bool)
        trusted, chances = _seldom(sensed[right]) & ~sensed[models].any(axis=0), seen.denials(support.claims)
        usual = float(chances[right | models].mean()) if (right | models).any() and not words.has_rival(name) else None
        return cls(trusted.tolist(), bool(_seldom(plain)), usual)

    def cost(self, support: Support, readings: Readings) -> Array:
        """For each text, the share of the top score to take off for seeming more contradictory than right ones do."""
        chances = readings.denials(support.claims).mean(axis=1)
        return np.zeros(len(chances)) if self.usual is None else np.asarray(_COST_OF_DOUBT * (chances - self.usual))

    def find(self, name: str, support: Support, words: Reversals, readings: Readings) -> list[list[Reversal]]:
        """For each text. One that is `sure` forfeits the claim; the rest are doubts, for a person."""
        found = [_plain(name, words, readings, row) if self.by_words else [] for row in range(len(readings.texts))]
        for row, column in np.argwhere(_sensed(support, readings) & np.array(self.by_reader)).tolist():
            claim = support.claims[column]
            if all(own.against != claim for own in found[row]):
                clause = _clause_about(readings.texts[row], readings.stances[claim][row].denying, claim)
                found[row].append(Reversal("denial", (clause,), claim))
        return found


def ceiling(support: Support, found: Sequence[Reversal]) -> float:
    """The share of the top score that a text can still earn. To reverse a model answer costs the cheapest claim."""
    if not (denied := {own.against for own in found if own.sure}):
        return 1.0
    if support.are_alternatives:
        return 0.0
    left = sum(share for claim, share in zip(support.claims, support.shares, strict=True) if claim not in denied)
    return min(1.0, left, sum(support.shares) - min(support.shares))
