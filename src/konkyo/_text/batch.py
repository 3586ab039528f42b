"""Many texts as one array of characters, so that n-grams, guards and evidence need no Python loop over them."""

from __future__ import annotations

import hashlib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from konkyo._core.records import Span

Array = NDArray[Any]

_SPACE = ord(" ")
_PLANE = 0x10000
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Script(IntEnum):
    SPACE = 0
    PUNCTUATION = 1
    DIGIT = 2
    LATIN = 3
    HIRAGANA = 4
    KATAKANA = 5
    KANJI = 6
    OTHER = 7


_RANGES = {
    Script.DIGIT: [(0x30, 0x39)],
    Script.LATIN: [(0x41, 0x5A), (0x61, 0x7A), (0xC0, 0xD6), (0xD8, 0xF6), (0xF8, 0x24F)],
    Script.HIRAGANA: [(0x3041, 0x309F)],
    Script.KATAKANA: [(0x30A1, 0x30FA), (0x30FC, 0x30FF)],
    Script.KANJI: [(0x3005, 0x3007), (0x3400, 0x9FFF), (0xF900, 0xFAFF)],
    Script.OTHER: [(0x370, 0x1FFF), (0xAC00, 0xD7A3)],
    Script.SPACE: [(_SPACE, _SPACE)],
}


@cache
def _tables() -> tuple[Array, Array]:
    """Case and width folding that keeps every length, and the script of each folded character."""
    folded = np.arange(_PLANE, dtype=np.uint32)
    for code in (*range(0x500), *range(0x2000, 0x2500), 0x3000, *range(0xFEFF, 0xFFF0)):
        char = chr(code)
        simple = unicodedata.normalize("NFKC", char).lower()
        if char.isspace() or not char.isprintable():
            folded[code] = _SPACE
        elif len(simple) == 1:
            folded[code] = ord(simple)
    scripts = np.full(_PLANE, Script.PUNCTUATION, np.uint8)
    for script, ranges in _RANGES.items():
        for first, last in ranges:
            scripts[first : last + 1] = script
    return folded, scripts


@dataclass(frozen=True)
class Words:
    """Half-open positions in a `TextBatch`, in order, and the text that each belongs to."""

    starts: Array
    ends: Array
    owners: Array

    def where(self, selection: Array) -> Words:
        return Words(self.starts[selection], self.ends[selection], self.owners[selection])

    def sums(self, values: Array) -> Array:
        """Add up one value a character into one a word."""
        if not len(self.starts):
            return np.zeros(0)
        return np.add.reduceat(values, np.column_stack([self.starts, self.ends]).ravel())[::2]


class TextBatch:
    """Texts laid end to end, each with a space before and after. Character i of text t is at `starts[t] + i`."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        self.lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        self.starts = np.cumsum(self.lengths + 2) - self.lengths - 1
        self.owners = np.repeat(np.arange(len(texts), dtype=np.int32), self.lengths + 2)
        joined = "".join([f" {text} " for text in texts])
        raw = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32)
        folded, scripts = _tables()
        beyond = raw >= _PLANE
        self.codes = np.where(beyond, raw, folded[raw % _PLANE])
        self.scripts = scripts[self.codes % _PLANE]
        self.scripts[beyond] = np.where(raw[beyond] >= 2 * _PLANE, Script.KANJI, Script.PUNCTUATION)
        self._hashes = [(self.codes.astype(np.uint64) + np.uint64(1)) * _MULTIPLIER]

    def __len__(self) -> int:
        return len(self.texts)

    def hashes(self, size: int) -> Array:
        """A 64-bit hash of the `size` characters from each position; 0 where they would run past their text.

        Model folders store these values, so the function must never change.
        """
        while len(self._hashes) < size:
            shift, shorter = len(self._hashes), self._hashes[-1]
            longer = np.zeros_like(shorter)
            mixed = (shorter ^ (shorter >> np.uint64(29)))[:-shift]
            longer[:-shift] = (mixed + self.codes[shift:]) * _MULTIPLIER
            longer[:-shift][self.owners[:-shift] != self.owners[shift:]] = 0
            self._hashes.append(longer)
        return self._hashes[size - 1]

    @cached_property
    def chunks(self) -> Words:
        """Runs of one script, and single punctuation marks: words in English, and close to them in Japanese."""
        scripts = self.scripts
        changes = np.flatnonzero((scripts[1:] != scripts[:-1]) | (scripts[1:] == Script.PUNCTUATION)) + 1
        starts, ends = changes[:-1], changes[1:]
        printed = scripts[starts] != Script.SPACE
        return Words(starts[printed], ends[printed], self.owners[starts[printed]])

    def words_at(self, spans: Sequence[Sequence[Span]]) -> Words:
        """Turn each text's word offsets into positions in the batch."""
        owners = np.repeat(np.arange(len(spans)), [len(words) for words in spans])
        flat = (
            np.array([span for words in spans for span in words], np.int64).reshape(-1, 2) + self.starts[owners, None]
        )
        return Words(flat[:, 0], flat[:, 1], owners)

    def count(self, owners: Array, weights: Array | None = None) -> Array:
        """Count the items of each text, or add up their weights."""
        return np.bincount(owners, weights, minlength=len(self))


class HashIndex:
    """Finds hashes among fixed keys in constant time."""

    def __init__(self, keys: Array) -> None:
        bits = max(8, (8 * len(keys)).bit_length())
        self.keys = keys
        self._shift = np.uint64(64 - bits)
        self._slots = np.full(1 << bits, len(keys), np.int32)
        self._slots[keys >> self._shift] = np.arange(len(keys), dtype=np.int32)
        self._padded = np.r_[keys, np.ones(1, np.uint64)]
        # Keys are sorted, so those that share a slot are neighbours, and the slot holds the last of them.
        self._shares_slot = np.r_[False, keys[1:] >> self._shift == keys[:-1] >> self._shift, False]

    def find(self, hashes: Array) -> Array:
        """Each hash's index in the sorted keys, or `len(keys)` where it is not one of them."""
        found = self._slots[(hashes >> self._shift).view(np.int64)]
        missed = np.flatnonzero(self._padded[found] != hashes)
        while len(missed):
            more = self._shares_slot[found[missed]]
            found[missed[~more]] = len(self.keys)
            missed = missed[more]
            found[missed] -= 1
            missed = missed[self._padded[found[missed]] != hashes[missed]]
        return found


def fingerprints(texts: Sequence[str]) -> Array:
    """Hash each text, so that it can be recognised again without being stored."""
    digests = (hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<u8").copy()
