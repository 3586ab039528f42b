"""Character n-grams, and ridge regression on them with exact leave-one-out predictions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from konkyo._core.stored import from_stored, stored_as, to_stored
from konkyo._text.batch import HashIndex, TextBatch
from konkyo.scorers._base import Array

_SIZES = {"ja": (1, 2, 3, 4), "en": (2, 3, 4, 5, 6)}
_MOST_NGRAMS = 400_000

_LONGEST_TO_COMPARE = 1000

_LENGTH_WEIGHT = 0.3
_MOST_ROWS = 3000
"""The solution is cubic in the rows. Marked answers beyond these still calibrate."""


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


def likeness(texts: Sequence[str], language: str, leading: int | None = None) -> Array:
    """[the leading texts, texts]: the cosine of their n-grams, each weighed by its rarity among the texts."""
    batch = TextBatch([text[:_LONGEST_TO_COMPARE] for text in texts])
    presence = Vocabulary.of(batch, language).match(batch).presence
    rarity = np.log((1 + len(batch)) / (1 + presence.sum(axis=0))) + 1
    products = (presence[:leading] @ sparse.diags_array(rarity**2) @ presence.T).toarray()
    lengths = np.sqrt(np.maximum(presence @ rarity**2, 1))
    return np.asarray(products / lengths / lengths[:leading, None], np.float32)


@dataclass(frozen=True)
class Shrinkage:
    """What the weights and the intercept are drawn towards, and how hard."""

    penalties: Sequence[float] = (0.3, 1, 3, 10)
    intercept_freedom: float = 10.0
    """A constant in the kernel. It lets the intercept move, so that leaving an answer out also leaves out its pull."""
    towards_mean: bool = True
    """Otherwise towards 0, for targets that are corrections to an earlier guess."""


_PLAIN = Shrinkage()


def _damping(matches: NgramMatches) -> Array:
    return np.asarray(1 / np.sqrt(matches.batch.lengths[:, None] + 2.0))


def _with_length(matches: NgramMatches, blocks: Sequence[Array]) -> Array:
    return np.hstack([np.log1p(matches.batch.lengths)[:, None], *blocks])


def learning_rows(targets: Array) -> Array:
    """The rows that are learned from: evenly spread, and at least one for each criterion."""
    spread = np.linspace(0, len(targets) - 1, min(len(targets), _MOST_ROWS)).round().astype(int)
    return np.union1d(spread, np.isnan(targets).argmin(axis=0))


def _solve(kernel: Array, targets: Array, shrinkage: Shrinkage) -> tuple[Array, float, Array]:
    """Dual weights, the intercept, and a held-out prediction for every row."""
    usable = ~np.isnan(targets)
    known = targets[usable]
    values, vectors = np.linalg.eigh(kernel[np.ix_(usable, usable)] + shrinkage.intercept_freedom)
    centre = known.mean() if shrinkage.towards_mean else 0
    projected = vectors.T @ (known - centre)
    fits = []
    for penalty in shrinkage.penalties:
        dual = vectors @ (projected / (values + penalty))
        fits.append((dual / (vectors**2 @ (1 / (values + penalty))), dual))
    residuals, dual = min(fits, key=lambda fit: float(fit[0] @ fit[0]))
    weights = np.zeros(len(targets))
    weights[usable] = dual
    intercept = float(centre + shrinkage.intercept_freedom * dual.sum())
    held_out = kernel @ weights + intercept
    held_out[usable] = known - residuals
    return weights, intercept, held_out


@stored_as("plain damped dense intercepts")
@dataclass(frozen=True)
class Ridge:
    """One column of weights a criterion. An n-gram counts twice: as it is, and by its rarity over the text's length."""

    plain: Array
    damped: Array
    dense: Array
    """For the text's length, then the caller's blocks."""
    intercepts: Array

    @classmethod
    def fit(
        cls,
        matches: NgramMatches,
        targets: Array,
        blocks: Sequence[tuple[Array, float]] = (),
        shrinkage: Shrinkage = _PLAIN,
    ) -> tuple[Ridge, Array]:
        """Fit, and give the model with its held-out predictions.

        `targets` is [texts, criteria], NaN where unmarked; each block is features with their share of the kernel.
        """
        presence, damping, count = matches.presence.astype(np.float64), _damping(matches), len(targets)
        support = learning_rows(targets)
        texts_with = presence.sum(axis=0)
        plain_scale = count / max(1.0, texts_with[texts_with > 1].sum())
        rarity = (1 + np.log((1 + count) / (1 + texts_with))) ** 2
        rarity /= np.mean((presence @ rarity)[:, None] * damping**2)

        dense = _with_length(matches, [block for block, _ in blocks])
        centre, variances = dense.mean(axis=0), dense.var(axis=0)
        widths, shares = [1, *(block.shape[1] for block, _ in blocks)], [_LENGTH_WEIGHT, *(s for _, s in blocks)]
        totals = np.add.reduceat(variances, np.cumsum(widths) - widths)
        dense_scale = np.repeat(np.array(shares) / (totals + 1e-4), widths)
        dense = dense - centre

        rows, learned, damped = presence[support], presence[support].T.tocsr(), damping[support]
        kernel = (rows @ learned).toarray() * plain_scale + (dense[support] * dense_scale) @ dense[support].T
        kernel += (rows @ (sparse.diags_array(rarity) @ learned)).toarray() * damped * damped.T
        duals, intercepts, left_out = (np.array(part).T for part in zip(
            *(_solve(kernel, column, shrinkage) for column in targets[support].T), strict=True
        ))  # fmt: skip
        dense_weights = dense_scale[:, None] * (dense[support].T @ duals)
        model = cls(
            plain=(learned @ duals * plain_scale).astype(np.float32),
            damped=(learned @ (duals * damped) * rarity[:, None]).astype(np.float32),
            dense=dense_weights,
            intercepts=intercepts - centre @ dense_weights,
        )
        held_out = model.predict(matches, [block for block, _ in blocks])
        held_out[support] = left_out
        return model, held_out

    def predict(self, matches: NgramMatches, blocks: Sequence[Array] = ()) -> Array:
        presence = matches.presence
        from_ngrams = presence @ self.plain + presence @ self.damped * _damping(matches)
        return np.asarray(from_ngrams + _with_length(matches, blocks) @ self.dense + self.intercepts)

    def columns(self, kept: slice) -> Ridge:
        return from_stored(Ridge, {key: array[..., kept].copy() for key, array in to_stored(self).items()})

    def contributions(self, matches: NgramMatches, column: int) -> Array:
        """How much each character's n-grams add to one criterion."""
        damping = _damping(matches)[matches.batch.owners, 0]
        return np.asarray(matches.spread(self.plain[:, column]) + matches.spread(self.damped[:, column]) * damping)
