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


@dataclass(frozen=True, kw_only=True)
class Recipe:
    width: int
    depths: int
    """How many, from the input to the last layer. Low ones tell spellings apart, and high ones join synonyms."""
    whitening: float
    """From 0, which leaves each principal component its spread, to 1, which gives them all the same."""
    size: float
    """The root mean square of a vector's numbers. From small ones, an LSTM cannot even fit its training spans."""


@torch.no_grad()
def _read_alone(encoder: Encoder, words: Sequence[str], count: int) -> Array:
    """[words, count, width]: the mean of each word's pieces, at evenly spaced depths."""
    found, depths = [], np.linspace(0, encoder.stack.depth, count).round().astype(int).tolist()
    for start in range(0, len(words), _WORDS_AT_ONCE):
        pieces = encoder.tokenize([word[:_LONGEST_WORD] for word in words[start : start + _WORDS_AT_ONCE]])
        windows = [encoder.windows(encoder.embed(own.ids)) for own in pieces]
        found += [own.joined().mean(0) for own in read(encoder.stack, windows, 0, depths)]
    return torch.stack(found).cpu().numpy()


def _directions(states: Array, centre: Array) -> Array:
    return np.hstack([normalize(states[:, depth] - centre[depth]) for depth in range(len(centre))])


@dataclass(frozen=True)
class Derivation:
    encoder: Encoder
    centre: Array
    axes: Array
    """Onto the principal components of one question's words."""
    size: float

    @classmethod
    def fit(cls, encoder: Encoder, words: Sequence[str], recipe: Recipe) -> tuple[Derivation, Array]:
        """Also the vectors of `words`, which are narrower than the recipe's where they are few."""
        states = _read_alone(encoder, words, recipe.depths)
        centre = states.mean(axis=0)
        _, spreads, axes = np.linalg.svd(_directions(states, centre), full_matrices=False)
        width = max(1, min(recipe.width, int(np.sum(spreads > _FAINTEST_AXIS))))
        axes = axes[:width].T / spreads[:width].clip(_FAINTEST_AXIS) ** recipe.whitening
        derivation = cls(encoder, centre, axes, recipe.size)
        return derivation, derivation._projected(states)

    def _projected(self, states: Array) -> Array:
        length = self.size * self.axes.shape[1] ** 0.5
        return np.asarray(normalize(_directions(states, self.centre) @ self.axes) * length)

    def vectors(self, words: Sequence[str]) -> Array:
        return self._projected(_read_alone(self.encoder, words, len(self.centre)))
