"""Read a batch of answers against each claim: by passage, by wording, and as the chance that the claim is made."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp, softmax

from konkyo._core.progress import Progress, silent
from konkyo._core.records import Span
from konkyo._core.rubric import Claim
from konkyo._core.stored import stored_as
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


def _stance(text: str, claim: str, prompt: str, passages: Sequence[Span], readings: Sequence[Reading]) -> Stance:
    chances = softmax([reading.logits for reading in readings], axis=1)
    best, worst = chances[:, 0].argmax(), chances[:, 2].argmax()
    shared = affirmed_overlap(text[slice(*passages[best])], claim, prompt)
    return Stance(passages[best], readings[best], shared, chances[worst, 2], passages[worst])


@dataclass(frozen=True)
class Readings:
    texts: Sequence[str]
    stances: dict[str, list[Stance]]
    """By claim, one for each text."""

    @classmethod
    def of(
        cls, reader: Entailment, texts: Sequence[str], claims: Sequence[str], prompt: str, progress: Progress = silent
    ) -> Readings:
        claims = list(dict.fromkeys(claims))
        passages = [passage_spans(text, reader.offsets(text)) for text in texts]
        parts = [text[start:end] for text, spans in zip(texts, passages, strict=True) for start, end in spans]
        read = iter(reader.read([Pair(part, claim) for claim in claims for part in parts], progress))
        stances = {
            claim: [
                _stance(text, claim, prompt, spans, [next(read) for _ in spans])
                for text, spans in zip(texts, passages, strict=True)
            ]
            for claim in claims
        }
        return cls(texts, stances)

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


@stored_as("claims shares leniency")
@dataclass(frozen=True)
class Support:
    """One criterion's claims, and from the rubric alone the chance that an answer makes each."""

    claims: Sequence[str]
    shares: Sequence[float]
    """Of the top score. They sum to at least 1."""
    leniency: Sequence[float]
    """How much more readily than usual the reader finds each claim in this question's answers, in log odds."""

    @classmethod
    def fit(cls, claims: Sequence[Claim], top: float, readings: Readings, of_students: Array) -> Support:
        """Estimate how readily the reader finds each claim. Uses no marks.

        A claim that it finds in every answer, or in none, is worded too loosely or too exactly for it, more often than
        the whole class is right or wrong.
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
        """The log odds that each text makes each claim: [texts, claims]."""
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
