"""Read a batch of answers against each claim: by passage, by wording, and as the chance that the claim is made."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logsumexp, softmax

from konkyo._core.progress import Progress, silent
from konkyo._core.records import Span
from konkyo._core.rubric import Claim
from konkyo._core.stored import stored_as
from konkyo._text.claims import most_points
from konkyo._text.phrases import clause_spans
from konkyo._text.statements import statements_of
from konkyo._text.words import language_of
from konkyo.scorers._base import Array
from konkyo.scorers._reader.entailment import Entailment, Pair, Reading

_LONGEST_PASSAGE = 56
"""In tokens. Shorter passages read short answers no better, and lose what a clause takes from the one before."""

_WEIGHT_IN_PROMPT = 0.3
"""Every answer repeats words of the question, right or wrong."""
_HIRAGANA = re.compile("[ぁ-ゖ]")

# The log odds of credit, fitted on half of the questions of the suites in docs/reference/accuracy.md.
_BIAS, _PER_SUPPORT, _PER_DENIAL, _PER_OVERLAP = -1.95, 0.45, 0.4, 3.5
_USUAL_SUPPORT, _LEAST_SUPPORT, _MOST_SUPPORT = 1.0, -1.0, 5.0
_ANSWERS_TO_HALF_TRUST = 10
SAME_SUBJECT = 0.2
"""The least share of a claim's wording that shows a text to be about it."""

_HOLDS_WORDING, _PER_REFUSED, _PER_NEUTRAL = 0.8, 2.0, 0.3
_NO_CHANCE = -20.0
_SHARPNESS, _ALLOWANCE = 3.0, 0.7


def _pieces(clause: Span, starts: Array, longest: int) -> Iterator[Span]:
    """A clause, or even parts of one that has no end."""
    inside = starts[(starts >= clause[0]) & (starts < clause[1])]
    cuts = [int(part[0]) for part in np.array_split(inside, max(1, -(-len(inside) // longest)))[1:]]
    return pairwise(sorted({*clause, *cuts}))


def passage_spans(text: str, offsets: Array, longest: int = _LONGEST_PASSAGE) -> list[Span]:
    """Cover a text with runs of whole clauses, since one denial is lost among many. `offsets` are its tokens'."""
    starts = offsets[:, 0]
    passages: list[Span] = []
    for start, end in (piece for clause in clause_spans(text) for piece in _pieces(clause, starts, longest)):
        if passages and np.diff(np.searchsorted(starts, [passages[-1][0], end]))[0] <= longest:
            passages[-1] = (passages[-1][0], end)
        else:
            passages.append((start, end))
    return passages or [(0, len(text))]


def _ngrams(text: str, language: str) -> set[str]:
    """Japanese: each letter but hiragana, alone and with the next. English: 4 letters of a word, with its edges."""
    words = re.findall(r"\w+", unicodedata.normalize("NFKC", text).lower())
    if language == "ja":
        starts = ((word, start) for word in words for start in range(len(word)) if not _HIRAGANA.match(word, start))
        return {word[start : start + size] for word, start in starts for size in (1, 2)}
    return {f" {word} "[start : start + 4] for word in words for start in range(max(1, len(word) - 1))}


@lru_cache(maxsize=1024)
def _weights(claim: str, prompt: str) -> tuple[str, dict[str, float]]:
    language = language_of([claim])
    asked = _ngrams(prompt, language)
    return language, {gram: _WEIGHT_IN_PROMPT if gram in asked else 1 for gram in sorted(_ngrams(claim, language))}


@lru_cache(maxsize=4096)
def _denied_clauses(text: str, language: str) -> list[Span]:
    """The clauses that are denied. In Japanese the last word decides: 「赤くない車がある」 says that there is a car."""
    asserted = [statement for statement in statements_of(text, language) if not (statement.names or statement.supposed)]
    asserted.sort(key=lambda statement: statement.span[1])
    denied = []
    for start, end in clause_spans(text):
        denials = [statement.denied for statement in asserted if start < statement.span[1] <= end + 1]
        if any(denials[-1:] if language == "ja" else denials):
            denied.append((start, end))
    return denied


def affirmed_overlap(text: str, claim: str, prompt: str) -> float:
    """`overlap`, without the words that the answer only denies, unless the claim is a denial too."""
    language = _weights(claim, prompt)[0]
    for start, end in () if _denied_clauses(claim, language) else _denied_clauses(text, language):
        text = text[:start] + " " * (end - start) + text[end:]
    return overlap(text, claim, prompt)


def overlap(text: str, claim: str, prompt: str) -> float:
    """The share of the claim's n-grams that the text holds. It tells the subject, which the reader is careless of."""
    language, weights = _weights(claim, prompt)
    held = _ngrams(text, language)
    return sum(weight for gram, weight in weights.items() if gram in held) / max(1.0, sum(weights.values()))


class Stance(NamedTuple):
    """What one answer says of one claim."""

    passage: Span
    """The passage that comes nearest to making the claim."""
    reading: Reading
    overlap: float
    denial: float
    """The chance of contradiction, in the passage where it is highest."""
    denying: Span
    wording: str
    """The wording of the claim that was read."""


def _stance(text: str, claim: str, prompt: str, passages: Sequence[Span], readings: Sequence[Reading]) -> Stance:
    chances = softmax([reading.logits for reading in readings], axis=1)
    best, worst = chances[:, 0].argmax(), chances[:, 2].argmax()
    shared = affirmed_overlap(text[slice(*passages[best])], claim, prompt)
    return Stance(passages[best], readings[best], shared, chances[worst, 2], passages[worst], claim)


def _nearest(text: str, wordings: Sequence[str], prompt: str) -> str:
    return wordings[0] if len(wordings) == 1 else max(wordings, key=lambda wording: overlap(text, wording, prompt))


@dataclass(frozen=True)
class Readings:
    """Each text is read against the nearest of a claim's wordings, so that more wordings take no more time."""

    texts: Sequence[str]
    stances: dict[str, list[Stance]]
    """By claim, one for each text."""
    lesser: Mapping[tuple[int, str], Stance]
    """By a text's row and a statement that earns part marks. A text that is not about it has none."""
    prompt: str

    @classmethod
    def of(
        cls,
        reader: Entailment,
        texts: Sequence[str],
        supports: Sequence[Support],
        prompt: str,
        progress: Progress = silent,
    ) -> Readings:
        wordings: dict[str, list[str]] = {}
        for support in supports:
            for claim, terms in zip(support.claims, support.each_terms, strict=True):
                wordings.setdefault(claim, [claim]).extend(terms.get("also", ()))
        nearest = {claim: [_nearest(text, listed, prompt) for text in texts] for claim, listed in wordings.items()}
        lesser = [
            (row, wording)
            for support in supports
            for terms in support.terms
            for _, listed in terms.get("partly", ())
            for row, text in enumerate(texts)
            if overlap(text, wording := _nearest(text, listed, prompt), prompt) >= SAME_SUBJECT
        ]
        wanted = list(dict.fromkeys([*(pair for chosen in nearest.values() for pair in enumerate(chosen)), *lesser]))
        passages = [passage_spans(text, reader.offsets(text)) for text in texts]
        pairs = [Pair(texts[row][start:end], wording) for row, wording in wanted for start, end in passages[row]]
        read = iter(reader.read(pairs, progress))
        found = {
            (row, wording): _stance(texts[row], wording, prompt, passages[row], [next(read) for _ in passages[row]])
            for row, wording in wanted
        }
        stances = {claim: [found[pair] for pair in enumerate(chosen)] for claim, chosen in nearest.items()}
        return cls(texts, stances, {pair: found[pair] for pair in lesser}, prompt)

    @cached_property
    def features(self) -> dict[str, Array]:
        """By claim: [3, texts, width]."""
        return {
            claim: np.stack([stance.reading.features for stance in stances], axis=1).astype(np.float32)
            for claim, stances in self.stances.items()
        }

    def logits(self, claims: Sequence[str]) -> Array:
        """[3, texts, claims]: entailment, neutral, contradiction."""
        found = [[stance.reading.logits for stance in self.stances[claim]] for claim in claims]
        return np.reshape(found, (len(claims), len(self.texts), 3)).T

    def overlaps(self, claims: Sequence[str]) -> Array:
        return np.array([[stance.overlap for stance in self.stances[claim]] for claim in claims]).T

    def denials(self, claims: Sequence[str]) -> Array:
        return np.array([[stance.denial for stance in self.stances[claim]] for claim in claims]).T


def _log_odds(logits: Array, wording: Array, leniency: Array | float) -> Array:
    entailed, neutral, contradicted = logits
    # A neutral verdict is often given to a right answer in other words, so it counts only against another subject.
    off_topic = np.minimum(entailed - neutral, 0) * (wording < SAME_SUBJECT)
    support = entailed - contradicted - leniency + off_topic
    # -log(1 - chance of contradiction): nothing until a contradiction is likely, and then steep.
    denial = logsumexp(logits, axis=0) - logsumexp(logits[:2], axis=0)
    return np.asarray(_BIAS + _PER_SUPPORT * support - _PER_DENIAL * denial + _PER_OVERLAP * wording)


def _terms(claim: Claim, whole: float, count: int) -> dict[str, Any]:
    """What a claim has besides its text, as a model folder keeps it. `whole` is the points of the top score."""
    levels: dict[float, list[str]] = {}
    for level in claim.partly:
        levels.setdefault(min(1, level.points / claim.points), []).append(level.text)
    terms = {
        "also": list(claim.also),
        "partly": [[part, listed] for part, listed in sorted(levels.items(), reverse=True)],
        "reject": list(claim.reject),
        "only_if": [place - 1 for place in claim.only_if if place <= count],
        "cap": claim.at_most and [claim.group, claim.at_most / whole],
    }
    return {key: value for key, value in terms.items() if value}


@stored_as("claims shares leniency terms sharpness allowance")
@dataclass(frozen=True)
class Support:
    """One criterion's claims, and from the rubric alone the chance that an answer makes each."""

    claims: Sequence[str]
    shares: Sequence[float]
    """Of the top score. They sum to at least 1."""
    leniency: Sequence[float]
    """How much more readily than usual the reader finds each claim in this question's answers, in log odds."""
    terms: Sequence[Mapping[str, Any]] = ()
    """Each claim's other wordings, lesser levels, conditions and cap. An older model has none."""
    sharpness: float = 1.0
    """Above 1, a likely claim counts as nearly made, since two likely claims of 2 points are seldom marked 3."""
    allowance: float = 0.0
    """In log odds. A guide sums up in an examiner's words, which right answers share less than a model answer's."""

    @classmethod
    def of(cls, claims: Sequence[Claim], top: float) -> Support:
        whole = min(top, most_points(claims))
        shares = [min(1.0, claim.points / whole) for claim in claims]
        terms = [_terms(claim, whole, len(claims)) for claim in claims]
        # Plain claims are read better without either correction.
        is_guide = any(terms)
        sharpness = _SHARPNESS if is_guide and (min(shares) < 1 or any(claim.partly for claim in claims)) else 1.0
        return cls(
            [claim.text for claim in claims], shares, [0.0] * len(claims), terms, sharpness, _ALLOWANCE * is_guide
        )

    @property
    def each_terms(self) -> Sequence[Mapping[str, Any]]:
        return self.terms or [{}] * len(self.claims)

    def fitted(self, readings: Readings, of_students: Array) -> Support:
        """Estimate how readily the reader finds each claim. Uses no marks.

        A claim that it finds in every answer, or in none, is worded too loosely or too exactly for it, more often than
        the whole class is right or wrong.
        """
        if not (count := int(of_students.sum())):
            return self
        entailed, _, contradicted = readings.logits(self.claims)
        support = (entailed - contradicted)[of_students]
        mean = support.mean(axis=0)
        if self.are_alternatives:
            mean = np.full(len(self.claims), support.max(axis=1).mean())
        excess = mean.clip(_LEAST_SUPPORT, _MOST_SUPPORT) - _USUAL_SUPPORT
        return replace(self, leniency=(excess * count / (count + _ANSWERS_TO_HALF_TRUST)).tolist())

    @property
    def are_alternatives(self) -> bool:
        return min(self.shares) == 1

    def log_odds(self, readings: Readings) -> Array:
        """The log odds that each text makes each claim: [texts, claims]."""
        wording = readings.overlaps(self.claims)
        found = _log_odds(readings.logits(self.claims), wording, np.array(self.leniency)) + self.allowance
        for column, terms in enumerate(self.terms):
            lesser = [text for _, listed in terms.get("partly", ()) for text in listed]
            for row, text in enumerate(readings.texts if lesser or "reject" in terms else ()):
                # An answer that is nearer to what the guide refuses, or gives less for, is likely to be that.
                held = max(affirmed_overlap(text, other, "") for other in (*terms.get("reject", ()), *lesser))
                if held >= _HOLDS_WORDING and held > wording[row, column]:
                    entailed, neutral, _ = readings.stances[self.claims[column]][row].reading.logits
                    found[row, column] -= _PER_REFUSED * (held - wording[row, column])
                    found[row, column] -= _PER_NEUTRAL * max(0, neutral - entailed)
        return found

    def _chances(self, log_odds: Array) -> Array:
        return np.asarray(expit(self.sharpness * log_odds))

    def _lesser_credit(self, readings: Readings, levels: Sequence[Any]) -> Array:
        """The share of a claim's points that each text is expected to earn, if it does not make the claim."""
        credit = np.zeros(len(readings.texts))
        for part, listed in reversed(levels):
            log_odds = np.full(len(credit), _NO_CHANCE)
            for (row, wording), stance in readings.lesser.items():
                if wording in listed:
                    found = _log_odds(np.asarray(stance.reading.logits, float), np.array(stance.overlap), 0.0)
                    log_odds[row] = max(log_odds[row], float(found))
            credit += self._chances(log_odds) * (part - credit)
        return credit

    def share(self, readings: Readings) -> Array:
        """The expected share of the top score. Alternatives are not independent chances, so the best counts."""
        credits = self._chances(self.log_odds(readings))
        begun = credits.copy()
        for column, terms in enumerate(self.terms):
            if levels := terms.get("partly"):
                lesser = (1 - credits[:, column]) * self._lesser_credit(readings, levels)
                begun[:, column] += lesser / levels[0][0]
                credits[:, column] += lesser
        for column, terms in enumerate(self.terms):
            begun[:, column] *= (needed := begun[:, terms.get("only_if", [])].prod(axis=1))
            credits[:, column] *= needed
        return np.asarray(credits.max(axis=1) if self.are_alternatives else self.total(credits))

    def total(self, credits: Array) -> Array:
        """The share of the top score that these shares of each claim's points add up to: [texts, claims] to [texts]."""
        earned, caps = credits * self.shares, [terms.get("cap") for terms in self.each_terms]
        total = earned[:, [cap is None for cap in caps]].sum(axis=1)
        for group, most in dict(filter(None, caps)).items():
            total = total + np.minimum(most, earned[:, [bool(cap and cap[0] == group) for cap in caps]].sum(axis=1))
        return np.asarray(np.minimum(1, total))
