"""How much of a claim's wording an answer has. It tells the subject, which entailment models are careless of."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

from konkyo._core.records import Span
from konkyo._text.clauses import clause_spans
from konkyo._text.statements import statements_of
from konkyo._text.words import language_of

_WEIGHT_IN_PROMPT = 0.3
"""Every answer repeats words of the question, right or wrong."""
_HIRAGANA = re.compile("[ぁ-ゖ]")


def _grams(text: str, language: str) -> set[str]:
    """Japanese: each letter but hiragana, alone and with the next. English: 4 letters of a word, with its edges."""
    words = re.findall(r"\w+", unicodedata.normalize("NFKC", text).lower())
    if language == "ja":
        starts = ((word, start) for word in words for start in range(len(word)) if not _HIRAGANA.match(word, start))
        return {word[start : start + size] for word, start in starts for size in (1, 2)}
    return {f" {word} "[start : start + 4] for word in words for start in range(max(1, len(word) - 1))}


@lru_cache(maxsize=1024)
def _weights(claim: str, prompt: str) -> tuple[str, dict[str, float]]:
    language = language_of([claim])
    asked = _grams(prompt, language)
    return language, {gram: _WEIGHT_IN_PROMPT if gram in asked else 1 for gram in sorted(_grams(claim, language))}


@lru_cache(maxsize=4096)
def _denied_clauses(text: str, language: str) -> list[Span]:
    """A Japanese clause is denied by its last word: 「赤くない車がある」 still says that there is a car."""
    asserted = [own for own in statements_of(text, language) if not (own.names or own.supposed)]
    asserted.sort(key=lambda statement: statement.span[1])
    denied = []
    for start, end in clause_spans(text):
        own = [statement.denied for statement in asserted if start < statement.span[1] <= end + 1]
        if any(own[-1:] if language == "ja" else own):
            denied.append((start, end))
    return denied


def affirmed_overlap(text: str, claim: str, prompt: str) -> float:
    """Words that the answer only denies are no sign of a claim, unless the claim is a denial too."""
    language = _weights(claim, prompt)[0]
    for start, end in () if _denied_clauses(claim, language) else _denied_clauses(text, language):
        text = text[:start] + " " * (end - start) + text[end:]
    return overlap(text, claim, prompt)


def overlap(text: str, claim: str, prompt: str) -> float:
    """The share of the claim's n-grams that the text holds."""
    language, weights = _weights(claim, prompt)
    held = _grams(text, language)
    return sum(weight for gram, weight in weights.items() if gram in held) / max(1.0, sum(weights.values()))
