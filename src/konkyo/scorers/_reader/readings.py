"""A batch of answers, each read against each claim of a question."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from konkyo._core.progress import Progress, silent
from konkyo._core.records import Span
from konkyo.scorers._base import Array
from konkyo.scorers._reader.entailment import Entailment, Pair, Reading
from konkyo.scorers._reader.overlap import affirmed_overlap
from konkyo.scorers._reader.passages import passage_spans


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
        parts = [text[start:end] for text, own in zip(texts, passages, strict=True) for start, end in own]
        read = iter(reader.read([Pair(part, claim) for claim in claims for part in parts], progress))
        stances = {
            claim: [
                _stance(text, claim, prompt, own, [next(read) for _ in own])
                for text, own in zip(texts, passages, strict=True)
            ]
            for claim in claims
        }
        return cls(texts, stances)

    @cached_property
    def features(self) -> dict[str, Array]:
        """By claim: [3, texts, width]."""
        return {
            claim: np.stack([stance.reading.features for stance in own], axis=1).astype(np.float32)
            for claim, own in self.stances.items()
        }

    def logits(self, claims: Sequence[str]) -> Array:
        """[3, texts, claims]: entailment, neutral, contradiction."""
        found = [[stance.reading.logits for stance in self.stances[claim]] for claim in claims]
        return np.reshape(found, (len(claims), len(self.texts), 3)).T

    def overlaps(self, claims: Sequence[str]) -> Array:
        return np.array([[stance.overlap for stance in self.stances[claim]] for claim in claims]).T

    def denials(self, claims: Sequence[str]) -> Array:
        return np.array([[stance.denial for stance in self.stances[claim]] for claim in claims]).T
