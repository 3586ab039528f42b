"""How much of a claim's wording an answer has. It tells the subject, which entailment models are careless of."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from konkyo._text.words import language_of
from konkyo.scorers._base import Array

_WEIGHT_IN_PROMPT = 0.3
"""Every answer repeats words of the question, right or wrong."""
_HIRAGANA = re.compile("[ぁ-ゖ]")


def _grams(text: str, language: str) -> Iterator[tuple[str, int, int]]:
    """With their offsets. Japanese: each letter but hiragana, alone and with the next. English: 4 letters of a word."""
    folded = "".join(unicodedata.normalize("NFKC", character).lower()[:1] for character in text)
    for word in re.finditer(r"\w+", folded):
        if language == "ja":
            for start in range(*word.span()):
                if not _HIRAGANA.match(folded, start):
                    ends = range(start + 1, min(start + 2, word.end()) + 1)
                    yield from ((folded[start:end], start, end) for end in ends)
        else:
            padded = f" {word[0]} "
            yield from ((padded[shift : shift + 4], *word.span()) for shift in range(max(1, len(padded) - 3)))


@lru_cache(maxsize=1024)
def _weights(claim: str, prompt: str) -> tuple[str, dict[str, float]]:
    language = language_of([claim])
    asked = {gram for gram, _, _ in _grams(prompt, language)}
    return language, {gram: _WEIGHT_IN_PROMPT if gram in asked else 1 for gram, _, _ in _grams(claim, language)}


def overlap(text: str, claim: str, prompt: str) -> float:
    """The share of the claim's n-grams that the text holds."""
    language, weights = _weights(claim, prompt)
    held = {gram for gram, _, _ in _grams(text, language)}
    return sum(weight for gram, weight in weights.items() if gram in held) / max(1.0, sum(weights.values()))


def shared_characters(text: str, claim: str, prompt: str) -> Array:
    """For each character of the text, from 0 to 1: whether it is part of the claim's wording."""
    language, weights = _weights(claim, prompt)
    shared, counts = np.zeros(len(text)), np.zeros(len(text))
    for gram, start, end in _grams(text, language):
        shared[start:end] += weights.get(gram, 0)
        counts[start:end] += 1
    return np.asarray(shared / counts.clip(min=1))
