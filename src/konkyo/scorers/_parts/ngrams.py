"""Character n-grams: which ones a text holds, and where."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from konkyo._text.batch import HashIndex, TextBatch
from konkyo.scorers._base import Array

_SIZES = {"ja": (1, 2, 3, 4), "en": (2, 3, 4, 5, 6)}
_MOST_NGRAMS = 400_000


@dataclass(frozen=True)
class NgramMatches:
    """Every known n-gram in a batch."""

    batch: TextBatch
    sizes: tuple[int, ...]
    ids: Array
    """[positions, sizes]: the n-gram that starts there, or `known` for one outside the vocabulary."""
    known: int

    @cached_property
    def presence(self) -> sparse.csr_array:
        """0 or 1, [texts, n-grams]."""
        width = np.int64(self.known + 1)
        cells = np.sort((self.batch.owners[:, None] * width + self.ids)[self.ids < self.known])
        cells = cells[np.diff(cells, prepend=-1) > 0]
        row_starts = np.searchsorted(cells, np.arange(len(self.batch) + 1) * width)
        values = np.ones(len(cells), np.float32)
        return sparse.csr_array((values, cells % width, row_starts), shape=(len(self.batch), self.known))

    def spread(self, weights: Array) -> Array:
        """Share each n-gram's weight evenly among its characters, giving one value a position."""
        padded, values = np.r_[weights, 0].astype(np.float32), np.zeros(len(self.ids), np.float32)
        started = np.zeros_like(values)
        for shift in reversed(range(max(self.sizes))):
            if shift + 1 in self.sizes:
                started += padded[self.ids[:, self.sizes.index(shift + 1)]] / np.float32(shift + 1)
            values[shift:] += started[: max(0, len(values) - shift)]
        return values

    def coverage(self) -> sparse.csr_array:
        """The matrix [positions, n-grams] that `spread` multiplies by."""
        starts, columns = np.nonzero(self.ids < self.known)
        sizes = np.array(self.sizes)[columns]
        shifts = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        cells = (np.repeat(starts, sizes) + shifts, np.repeat(self.ids[starts, columns], sizes))
        return sparse.csr_array((np.repeat(1 / sizes, sizes), cells), shape=(len(self.ids), self.known))


class Vocabulary:
    """The n-grams of the marked answers. Only their hashes are kept."""

    def __init__(self, keys: Array, language: str) -> None:
        self.keys, self.sizes = keys, _SIZES[language]
        self._index = HashIndex(keys)

    @classmethod
    def of(cls, batch: TextBatch, language: str) -> Vocabulary:
        hashes = np.concatenate([batch.hashes(size) for size in _SIZES[language]])
        keys, counts = np.unique(hashes[hashes != 0], return_counts=True)
        return cls(np.sort(keys[np.argsort(-counts, kind="stable")[:_MOST_NGRAMS]]), language)

    def match(self, batch: TextBatch) -> NgramMatches:
        ids = np.empty((len(batch.codes), len(self.sizes)), np.int32, order="F")
        for column, size in enumerate(self.sizes):
            ids[:, column] = self._index.find(batch.hashes(size))
        return NgramMatches(batch, self.sizes, ids, len(self.keys))
