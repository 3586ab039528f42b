"""Static word vectors from the encoder that `standard` reads with, for any word, seen or not."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.preprocessing import normalize

from konkyo.scorers._base import Array
from konkyo.scorers._encoders.encoder import Encoder
from konkyo.scorers._encoders.windows import read

_LONGEST_WORD = 64
_WORDS_AT_ONCE = 1000
_FAINTEST_AXIS = 1e-3


@torch.no_grad()
def _read_alone(encoder: Encoder, words: Sequence[str]) -> Array:
    """[words, 2, width]: the mean of each word's pieces as they enter the encoder, and as they leave it.

    The first tells spellings apart and the second brings synonyms together. Either alone marks worse.
    """
    found = []
    for start in range(0, len(words), _WORDS_AT_ONCE):
        pieces = encoder.tokenize([word[:_LONGEST_WORD] for word in words[start : start + _WORDS_AT_ONCE]])
        windows = [encoder.windows(encoder.embed(own.ids)) for own in pieces]
        found += [own.joined().mean(0) for own in read(encoder.stack, windows, 0, [0, encoder.stack.depth])]
    return torch.stack(found).cpu().numpy()


def _directions(states: Array, centre: Array) -> Array:
    return np.hstack([normalize(states[:, depth] - centre[depth]) for depth in range(len(centre))])


@dataclass(frozen=True)
class Derivation:
    encoder: Encoder
    centre: Array
    axes: Array
    """Onto the principal components of one question's words, half whitened."""

    @classmethod
    def fit(cls, encoder: Encoder, words: Sequence[str], width: int) -> tuple[Derivation, Array]:
        """Also the vectors of `words`, which are narrower than `width` where they are few."""
        states = _read_alone(encoder, words)
        centre = states.mean(axis=0)
        _, spreads, axes = np.linalg.svd(_directions(states, centre), full_matrices=False)
        width = max(1, min(width, int(np.sum(spreads > _FAINTEST_AXIS))))
        derivation = cls(encoder, centre, axes[:width].T / np.sqrt(spreads[:width].clip(_FAINTEST_AXIS)))
        return derivation, derivation._projected(states)

    def _projected(self, states: Array) -> Array:
        """Each number has a mean square of 1. An LSTM learns too slowly from smaller ones."""
        return np.asarray(normalize(_directions(states, self.centre) @ self.axes) * self.axes.shape[1] ** 0.5)

    def vectors(self, words: Sequence[str]) -> Array:
        return self._projected(_read_alone(self.encoder, words))
