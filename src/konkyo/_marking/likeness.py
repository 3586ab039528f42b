"""Whether a batch of answers is like a sample: in suggested score, confidence, length and wording.

A model that has learned from weak answers alone gives every answer the same score, so its own view is not enough.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtr

from konkyo._text.batch import TextBatch

Array = NDArray[Any]
Traits = Mapping[str, Array]
"""For each of `TRAITS`, a value for every answer."""

TRAITS = ("score", "confidence", "length", "wording")
RISK = 0.003
"""The chance that the test of one trait turns down a random sample."""
RISK_IF_TRUSTED = 0.0001
"""Where only an evident difference counts."""

_HARMLESS = {"score": 0.02, "confidence": 0.03, "length": 0.08, "wording": 0.003}
"""Large samples detect anything, such as the gap between the final model and those that held answers out."""
_FEWEST_TO_COMPARE = 20
_STEM = 5
_COMMON_SHARE, _MOST_WORDS = 0.04, 200


class Profile(NamedTuple):
    """All that is kept of a sample."""

    values: Traits
    """Without the wording."""
    words: Mapping[int, int] | None


def words_of(texts: Sequence[str]) -> Array:
    """For each text, the hashes of its different words' first letters. Model folders store them, so they are fixed."""
    batch, found = TextBatch(texts), np.empty(len(texts), object)
    if texts:
        chunks = batch.chunks
        sizes, hashes = np.minimum(chunks.ends - chunks.starts, _STEM), np.zeros(len(chunks.starts), np.uint64)
        for size in range(1, _STEM + 1):
            hashes[sizes == size] = batch.hashes(size)[chunks.starts[sizes == size]] >> np.uint64(32)
        for row, words in enumerate(np.split(hashes, np.searchsorted(chunks.owners, range(1, len(texts))))):
            found[row] = np.unique(words).astype(np.int64)
    return found


def word_counts(words: Array) -> dict[int, int]:
    """How many answers have each word, without the words that are too rare ever to be compared."""
    hashes, counts = np.unique(np.concatenate([np.zeros(0, np.int64), *words]), return_counts=True)
    kept = counts * 200 >= len(words)
    return dict(zip(hashes[kept].tolist(), counts[kept].tolist(), strict=True))


def values_of(tables: Sequence[tuple[Sequence[float], Array]], lengths: Sequence[int] | None) -> Traits:
    """The traits that are numbers. `tables` has each criterion's levels, and every answer's chances of them.

    The score is the expected total as a share of the scale, and the length is on a logarithmic scale.
    """
    width = sum(max(levels) - min(levels) for levels, _ in tables) or 1
    values = {
        "score": np.sum([chances @ np.asarray(levels) for levels, chances in tables], axis=0) / width,
        "confidence": np.mean([chances.max(axis=1) for _, chances in tables], axis=0),
    }
    return values if lengths is None else values | {"length": np.log1p(np.asarray(lengths, float))}


def profile_of(traits: Traits) -> Profile:
    return Profile({name: traits[name] for name in TRAITS if name != "wording"}, word_counts(traits["wording"]))


def joined(first: Traits, second: Traits) -> Traits:
    return {trait: np.concatenate([values, second[trait]]) for trait, values in first.items()}


def _gap_in_means(ours: Array, theirs: Array) -> tuple[float, float]:
    """The gap, and its chance if these answers had been dealt into the two groups at random."""
    gap = abs(ours.mean() - theirs.mean())
    spread = np.concatenate([ours, theirs]).std(ddof=1) * math.sqrt(1 / len(ours) + 1 / len(theirs))
    return gap, 2 * ndtr(-gap / spread) if spread else 1.0


def _gap_in_wording(ours: Mapping[int, int], size: int, words: Array) -> tuple[float, float]:
    """The mean squared gap in how often the common words are used, less what chance gives; and its chance.

    Words come in company, so the sum is a scaled chi-square with fewer degrees of freedom (Satterthwaite).
    """
    theirs, total, scale = word_counts(words), size + len(words), 1 / size + 1 / len(words)
    pooled = {word: ours.get(word, 0) + theirs.get(word, 0) for word in sorted({*ours, *theirs})}
    common = [word for word, count in pooled.items() if max(5, _COMMON_SHARE * total) <= count < total]
    if not (common := sorted(sorted(common, key=pooled.__getitem__)[-_MOST_WORDS:])):
        return 0.0, 1.0
    shares = np.array([pooled[word] for word in common]) / total
    gaps = np.array([ours.get(word, 0) / size - theirs.get(word, 0) / len(words) for word in common])
    statistic = (gaps**2 / (shares * (1 - shares) * scale)).sum()
    used, rows = np.concatenate(list(words)), np.repeat(np.arange(len(words)), list(map(len, words)))
    present, is_common = np.zeros((len(words), len(common))), np.isin(used, common)
    present[rows[is_common], np.searchsorted(common, used[is_common])] = 1
    standard = (present - present.mean(axis=0)) / np.maximum(present.std(axis=0), 1e-9)
    correlations = standard.T @ standard / len(words)
    np.fill_diagonal(correlations, 1)
    company = (correlations**2).sum() / len(common)
    return (statistic / len(common) - 1) * scale, chdtrc(len(common) / company, statistic / company)


def difference_between(sample: Profile, batch: Traits, risk: float) -> str | None:
    """The trait in which a batch differs from the sample by more than chance and more than is harmless, if any."""
    size = len(sample.values["score"])
    if min(size, len(batch["score"])) < _FEWEST_TO_COMPARE:
        return None
    gaps = {trait: _gap_in_means(values, batch[trait]) for trait, values in sample.values.items()}
    if sample.words is not None:
        gaps["wording"] = _gap_in_wording(sample.words, size, batch["wording"])
    return next((trait for trait, (gap, chance) in gaps.items() if gap > _HARMLESS[trait] and chance < risk), None)
