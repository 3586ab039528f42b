"""An answer as the words that a network reads."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from konkyo._core.records import Answer, Span
from konkyo._text.words import Dictionary, word_spans
from konkyo.metrics._evidence import word_flags
from konkyo.scorers._base import Array

UNKNOWN, DUMMY = 0, 1
SPECIAL_TOKENS = 2


@dataclass(frozen=True)
class Tokens:
    answer: Answer
    spans: Sequence[Span]
    words: Sequence[str]
    new_vectors: Mapping[str, Array] = field(default_factory=dict)
    """For words that a network's table lacks."""

    @classmethod
    def of(cls, answer: Answer, language: str, dictionary: Dictionary) -> Tokens:
        """Cut an answer into words, as its sheet does if it says. Nothing is dropped, but capitals are lowered."""
        spans = answer.words or word_spans(answer.text, language, dictionary)
        return cls(answer, spans, [answer.text[start:end].lower() for start, end in spans])

    @cached_property
    def seed(self) -> int:
        """A seed from the words alone, so that nothing random depends on an answer's batch."""
        return zlib.crc32(ascii(self.words).encode())

    def underlined(self, criterion: str) -> Array | None:
        evidence = self.answer.evidence.get(criterion)
        return None if evidence is None else word_flags(self.spans, evidence)


class Vocabulary:
    def __init__(self, words: Iterable[str]) -> None:
        self.words = list(dict.fromkeys(words))
        self._ids = {word: index for index, word in enumerate(self.words, SPECIAL_TOKENS)}

    def __contains__(self, word: str) -> bool:
        return word in self._ids

    def ids(self, tokens: Tokens) -> Array:
        """The words' ids, and last the dummy token's, where a feature map can point when no word is evidence."""
        return np.array([*(self._ids.get(word, UNKNOWN) for word in tokens.words), DUMMY], np.int64)
