"""Extremely randomised trees on telling n-grams: they learn "this and that, but not the other", as ridge cannot."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy import sparse

from konkyo.scorers._base import Array

_FOLDS = 5
_TREES_A_FOLD = 40
_NGRAMS = 600
_MOST_DEPTH = 24


def _telling_ngrams(presence: sparse.csr_array, targets: Array) -> Array:
    """Those that correlate most with the score, among those in three answers or more."""
    counts = np.asarray(presence.sum(axis=0))
    spread = np.sqrt(counts * (1 - counts / len(targets))) + 1e-3
    strength = np.abs((targets - targets.mean()) @ presence) / spread * (counts >= 3)
    return np.argsort(-strength.round(6), kind="stable")[:_NGRAMS]


@dataclass(frozen=True)
class Forest:
    """Every tree's nodes in flat arrays, since scikit-learn can only store itself as a pickle."""

    roots: Array
    features: Array
    """A dense feature's column or, past those, an n-gram's."""
    thresholds: Array
    children: Array
    """[nodes, 2]. A leaf is its own child."""
    values: Array

    @classmethod
    def fit(cls, presence: sparse.csr_array, dense: Array, targets: Array, seed: int) -> tuple[Forest, Array]:
        """The folds' trees together are the model, and each fold's predict the answers that it left out."""
        from sklearn.ensemble import ExtraTreesRegressor

        marked, held_out = ~np.isnan(targets), np.zeros(len(targets))
        folds = np.random.default_rng(seed).permutation(len(targets)).argsort(kind="stable")
        folds[marked] = folds[marked].argsort().argsort()
        parts, roots = [], [0]
        for fold in range(_FOLDS):
            own = folds % _FOLDS == fold
            rows = np.flatnonzero(marked & ~own)
            ngrams = _telling_ngrams(presence[rows], targets[rows])
            table = np.hstack([dense, presence[:, ngrams].toarray()], dtype=np.float32)
            trees = ExtraTreesRegressor(
                _TREES_A_FOLD, max_features=0.2, min_samples_leaf=max(2, len(rows) // 500), max_depth=_MOST_DEPTH,
                random_state=(seed + fold) % 2**32, n_jobs=-1,
            ).fit(table[rows], targets[rows])  # fmt: skip
            # Threads would add the trees up in any order, and so round differently from run to run.
            held_out[own] = trees.set_params(n_jobs=1).predict(table[own]) if own.any() else 0
            columns = np.r_[np.arange(dense.shape[1]), dense.shape[1] + ngrams]
            for tree in (estimator.tree_ for estimator in trees.estimators_):
                children = np.column_stack([tree.children_left, tree.children_right])
                children = np.where(children < 0, np.arange(tree.node_count)[:, None], children) + roots[-1]
                parts.append((columns[np.maximum(tree.feature, 0)], tree.threshold, children, tree.value[:, 0, 0]))
                roots.append(roots[-1] + tree.node_count)
        return cls(np.array(roots[:-1]), *map(np.concatenate, zip(*parts, strict=True))), held_out

    @cached_property
    def _used(self) -> tuple[Array, Array]:
        used, positions = np.unique(self.features, return_inverse=True)
        return used, positions

    def predict(self, presence: sparse.csr_array, dense: Array) -> Array:
        (used, positions), width = self._used, dense.shape[1]
        columns = [dense[:, used[used < width]], presence[:, used[used >= width] - width].toarray()]
        table, rows = np.hstack(columns, dtype=np.float32), np.arange(len(dense))[:, None]
        nodes = np.tile(self.roots, (len(dense), 1))
        for _ in range(_MOST_DEPTH):
            nodes = self.children[nodes, (table[rows, positions[nodes]] > self.thresholds[nodes]).view(np.int8)]
        return np.asarray(self.values[nodes].mean(axis=1))

    def to_arrays(self) -> dict[str, Array]:
        return {part.name: getattr(self, part.name) for part in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Forest:
        return cls(**arrays)
