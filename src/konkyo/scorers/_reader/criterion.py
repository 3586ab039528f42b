"""One criterion for `reader`: its score from the rubric and the marks, its evidence, and contradicted claims."""

from __future__ import annotations

import random
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from konkyo._core.records import Span, UnmetClaim, neutral_level
from konkyo._core.stored import from_stored, stored_as, to_stored
from konkyo._text.phrases import clause_spans, phrase_spans
from konkyo.decide._reversals import Reversals
from konkyo.decide._reversed_claims import Reversal
from konkyo.scorers._base import Array, Prediction, TrainingSet, under, within
from konkyo.scorers._calibration import (
    OrdinalHead,
    cross_fit_head,
    fit_rubric_head,
    soft_targets,
    targets_on_whole_scale,
)
from konkyo.scorers._reader.entailment import Entailment, Pair
from konkyo.scorers._reader.readings import SAME_SUBJECT, Readings, Stance, Support, overlap
from konkyo.scorers._ridge import NgramMatches, Ridge, Shrinkage

# Contradiction.
_LIKELY = 0.5
_COST_OF_DOUBT = 0.4
"""The share of the top score that is lost from no chance of contradiction to certainty."""
_FALSE_ALARMS = 0.15
_SLIPS = 2

# Evidence.
_NEAR_THE_BEST = 0.75
_LENGTH_BY_CLAIM = 1.5
_ROUNDING = 1e-6

_BLOCK_SHARES = (1.0, 1.5, 6.0, 1.0)
"""In the kernel, where n-grams have 2: the summary, the passage, the claim as the passage has coloured it, and the
first guess itself, which marks can thus show to be too bold.
"""
_CORRECTION = Shrinkage(penalties=(1.0,), intercept_freedom=1.2, towards_mean=False)


def _sensed(support: Support, readings: Readings) -> Array:
    """[texts, claims]: where the entailment model finds a contradiction. Of alternatives, only the nearest counts."""
    sensed = readings.denials(support.claims) > _LIKELY
    if support.are_alternatives:
        sensed &= support.log_odds(readings).argmax(axis=1)[:, None] == np.arange(len(support.claims))
    for row, column in np.argwhere(sensed).tolist():
        stance = readings.stances[support.claims[column]][row]
        passage = readings.texts[row][slice(*stance.denying)]
        # The reader calls much that is merely beside the point a contradiction. A real one shares words with the claim.
        sensed[row, column] = overlap(passage, stance.wording, "") > SAME_SUBJECT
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
    """Whether each alarm is rare among the answers with full marks, which are the rows."""
    return np.asarray(alarms.sum(axis=0) <= max(_SLIPS, _FALSE_ALARMS * len(alarms)))


@stored_as("by_reader by_words usual")
@dataclass(frozen=True)
class _Denials:
    """Which signs of contradiction have not cried wolf on a criterion's right answers.

    This check stands apart from the ridge, whose learning would wear it down.
    """

    by_reader: Sequence[bool]
    """For each claim."""
    by_words: bool
    usual: float | None
    """The mean chance of contradiction in right answers. None where there are none to see, or they may say both."""

    @classmethod
    def fit(
        cls, name: str, support: Support, words: Reversals, seen: Readings, right: Array, models: Array
    ) -> _Denials:
        """Learn from the answers with full marks and the model answers, which `right` and `models` pick out."""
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
        """Each text's reversals. One that is `sure` forfeits the claim; the rest are doubts, for a person."""
        found = [_plain(name, words, readings, row) if self.by_words else [] for row in range(len(readings.texts))]
        for row, column in np.argwhere(_sensed(support, readings) & np.array(self.by_reader)).tolist():
            claim = support.claims[column]
            if all(reversal.against != claim for reversal in found[row]):
                clause = _clause_about(readings.texts[row], readings.stances[claim][row].denying, claim)
                found[row].append(Reversal("denial", (clause,), claim))
        return found


def _ceiling(support: Support, found: Sequence[Reversal]) -> float:
    """The share of the top score that a text can still earn. To reverse a model answer costs the cheapest claim."""
    if not (denied := {reversal.against for reversal in found if reversal.sure}):
        return 1.0
    if support.are_alternatives:
        return 0.0
    left = support.total(np.array([[claim not in denied for claim in support.claims]]))[0]
    return min(float(left), sum(support.shares) - min(support.shares))


def made_claims(support: Support, log_odds: Array, share: float, denied: Collection[str]) -> list[str]:
    """The likeliest claims that account for this share of the top score. Any credit has at least one."""
    made: list[str] = []
    spent = 0.0
    order = np.lexsort((-log_odds, np.array([claim in denied for claim in support.claims])))
    for index in order.tolist() if share > 0 else ():
        fits = spent < 1 - _ROUNDING and (share == 1 or spent + support.shares[index] <= share + _ROUNDING)
        if not made or (fits and _would_add(support, made, support.claims[index])):
            made.append(support.claims[index])
            spent += support.shares[index]
    return made


def _would_add(support: Support, made: Collection[str], claim: str) -> bool:
    """False for the third item of "any two of", once two are there."""
    if "cap" not in support.each_terms[support.claims.index(claim)]:
        return True
    before, after = support.total(
        np.array([[each in some for each in support.claims] for some in (made, [*made, claim])])
    )
    return bool(after > before + _ROUNDING)


def unmet_claims(
    support: Support, log_odds: Array, share: float, denied: Mapping[str, tuple[Span, ...]]
) -> tuple[UnmetClaim, ...]:
    """The claims that an answer leaves unmet. Of alternatives, only the one that it denies or comes nearest to."""
    if share == 1:
        return ()
    if support.are_alternatives:
        nearest = next(iter(denied), support.claims[int(log_odds.argmax())])
        # Part marks on one claim mean that part of it is there.
        unmet = [nearest] if share <= 0 or nearest in denied else []
    else:
        made = made_claims(support, log_odds, share, denied)
        unmet = [claim for claim in support.claims if claim not in made and _would_add(support, made, claim)]
    return tuple(UnmetClaim(claim, denied.get(claim, ())) for claim in unmet)


def character_values(reader: Entailment, text: str, claim: str, stance: Stance, method: str) -> Array:
    """How much each character has to do with the claim. It is 0 outside the passage that makes it."""
    start, end = stance.passage
    offsets = reader.offsets(text[start:end]) + start
    if method == "contribution":
        by_token = stance.reading.likeness
    elif method == "random":
        noise = random.Random(ascii(text))
        by_token = np.array([noise.random() for _ in offsets])
    else:
        by_token = reader.gradient_map(Pair(text[start:end], claim), method)
    values = np.zeros(len(text))
    for (first, last), value in zip(offsets.tolist(), by_token.tolist(), strict=True):
        # Spaces and stops are like their twins in any claim.
        values[first:last] = [max(0, value) * character.isalnum() for character in text[first:last]]
    return values


def weightiest_phrases(text: str, claim: str, values: Array, language: str) -> list[Span]:
    """The phrases that make a claim. Each is judged by its better half, since small words weigh little in any."""
    phrases = phrase_spans(text, language) or [(0, len(text))]
    weights = np.array([np.sort(values[start:end])[(end - start) // 2 :].mean() for start, end in phrases])
    taken, room = [], _LENGTH_BY_CLAIM * len(claim)
    for index in np.argsort(-weights, kind="stable").tolist():
        if room <= 0 or weights[index] < _NEAR_THE_BEST * weights.max():
            break
        taken.append(phrases[index])
        room -= phrases[index][1] - phrases[index][0]
    return taken


class Batch(NamedTuple):
    """Texts, as each part of the model sees them."""

    readings: Readings
    matches: NgramMatches
    words: Reversals


def _blocks(support: Support, readings: Readings) -> list[Array]:
    features = np.concatenate([readings.features[claim] for claim in support.claims], axis=2)
    return [*features, support.share(readings)[:, None]]


def reach(levels: Array) -> float:
    return float(levels[-1] - neutral_level(levels))


def _points(levels: Array, shares: Array) -> Array:
    return np.asarray(neutral_level(levels) + reach(levels) * shares)


def _signals(expected: Array, second_opinion: Array | None) -> Array:
    return (
        expected[:, None]
        if second_opinion is None
        else np.column_stack([expected[: len(second_opinion)], second_opinion])
    )


def _capped(prediction: Prediction, levels: Array, support: Support, found: Sequence[Sequence[Reversal]]) -> Prediction:
    """Lower each score to what its reversals leave. The chances stay, so a lowered mark is a doubtful one."""
    most = _points(levels, np.array([_ceiling(support, reversals) for reversals in found[: len(prediction.chosen)]]))
    return replace(prediction, chosen=np.minimum(prediction.chosen, levels.searchsorted(most + _ROUNDING) - 1))


@dataclass(frozen=True)
class CriterionReader:
    """The rubric gives a first guess at a criterion's score, and a ridge learns from marks what that guess misses."""

    name: str
    support: Support
    denials: _Denials
    ridge: Ridge | None
    """None with no marks."""
    head: OrdinalHead

    @classmethod
    def cross_fit(
        cls, name: str, data: TrainingSet, support: Support, seen: Batch, second_opinion: Array | None
    ) -> tuple[CriterionReader, Prediction]:
        """Learn one criterion, and predict each marked answer as if it had not been learned from.

        `seen` holds the marked answers, then others that show how widely answers vary, then the model answers.
        `second_opinion` is another model's held-out expected score for each marked answer.
        """
        marked, readings, levels = data.marked, seen.readings, np.array(data.rubric.criteria[name].scores, float)
        targets = targets_on_whole_scale(data, name)
        rows = np.arange(len(readings.texts))
        models = rows >= len(rows) - len(data.rubric.model_answers)
        support = support.fitted(readings, ~models)
        right = np.isin(rows, np.flatnonzero(targets == len(levels) - 1))
        denials = _Denials.fit(name, support, seen.words, readings, right, models)
        ridge, expected = None, _points(levels, support.share(readings))
        if (targets >= 0).any():
            scores = np.where(models, levels[-1], np.nan)[:, None]
            scores[: len(marked)] = soft_targets(marked, [name])
            blocks = list(zip(_blocks(support, readings), _BLOCK_SHARES, strict=True))
            ridge, corrections = Ridge.fit(seen.matches, scores - expected[:, None], blocks, _CORRECTION)
            expected = expected + corrections[:, 0] - reach(levels) * denials.cost(support, readings)
        head, held_out = cross_fit_head(
            _signals(expected, second_opinion), targets, partial(fit_rubric_head, levels=levels)
        )
        reversals = denials.find(name, support, seen.words, readings)
        return cls(name, support, denials, ridge, head), _capped(held_out, levels, support, reversals)

    def predict(self, batch: Batch, second_opinion: Array | None) -> tuple[Prediction, list[list[Reversal]]]:
        """Predict, and tell what each text says against the claims."""
        support, levels, readings = self.support, self.head.levels, batch.readings
        expected = _points(levels, support.share(readings))
        if self.ridge is not None:
            correction = self.ridge.predict(batch.matches, _blocks(support, readings))[:, 0]
            expected = expected + correction - reach(levels) * self.denials.cost(support, readings)
        reversals = self.denials.find(self.name, support, batch.words, readings)
        prediction = Prediction(*self.head.predict(_signals(expected, second_opinion)))
        return _capped(prediction, levels, support, reversals), reversals

    def shares(self, prediction: Prediction) -> Array:
        """Each suggested score as a share of the top one."""
        levels = self.head.levels
        return np.asarray((levels[prediction.chosen] - neutral_level(levels)) / reach(levels))

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        config = {"name": self.name, "support": to_stored(self.support), "denials": to_stored(self.denials)}
        return config, under("head", to_stored(self.head)) | under("ridge", to_stored(self.ridge) if self.ridge else {})

    @classmethod
    def restore(cls, config: Mapping[str, Any], arrays: Mapping[str, Array]) -> CriterionReader:
        learned, head = within("ridge", arrays), from_stored(OrdinalHead, within("head", arrays))
        ridge = from_stored(Ridge, learned) if learned else None
        support, denials = from_stored(Support, config["support"]), from_stored(_Denials, config["denials"])
        return cls(config["name"], support, denials, ridge, head)
