"""The phrases that make a claim, and the claims that an answer leaves unmet."""

from __future__ import annotations

import random
from collections.abc import Collection, Mapping

import numpy as np

from konkyo._core.records import Span, UnmetClaim
from konkyo._text.phrases import phrase_spans
from konkyo.scorers._base import Array
from konkyo.scorers._reader.entailment import Entailment, Pair
from konkyo.scorers._reader.readings import Stance
from konkyo.scorers._reader.support import Support

_NEAR_THE_BEST = 0.75
_LENGTH_BY_CLAIM = 1.5
_ROUNDING = 1e-6


def made_claims(support: Support, log_odds: Array, share: float, denied: Collection[str]) -> list[str]:
    """The likeliest claims that account for this share of the top score. Any credit has at least one."""
    made: list[str] = []
    spent = 0.0
    order = np.lexsort((-log_odds, np.array([claim in denied for claim in support.claims])))
    for index in order.tolist() if share > 0 else ():
        if not made or (spent < 1 - _ROUNDING and (share == 1 or spent + support.shares[index] <= share + _ROUNDING)):
            made.append(support.claims[index])
            spent += support.shares[index]
    return made


def unmet_claims(
    support: Support, log_odds: Array, share: float, denied: Mapping[str, tuple[Span, ...]]
) -> tuple[UnmetClaim, ...]:
    """Of alternatives, only the one that the answer denies or comes nearest to is named."""
    if share == 1:
        return ()
    if support.are_alternatives:
        nearest = next(iter(denied), support.claims[int(log_odds.argmax())])
        # Part marks on one claim mean that part of it is there.
        unmet = [nearest] if share <= 0 or nearest in denied else []
    else:
        made = made_claims(support, log_odds, share, denied)
        unmet = [claim for claim in support.claims if claim not in made]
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
    """A phrase is judged by its better half, since endings and small words weigh little in any phrase."""
    phrases = phrase_spans(text, language) or [(0, len(text))]
    weights = np.array([np.sort(values[start:end])[(end - start) // 2 :].mean() for start, end in phrases])
    taken, room = [], _LENGTH_BY_CLAIM * len(claim)
    for index in np.argsort(-weights, kind="stable").tolist():
        if room <= 0 or weights[index] < _NEAR_THE_BEST * weights.max():
            break
        taken.append(phrases[index])
        room -= phrases[index][1] - phrases[index][0]
    return taken
