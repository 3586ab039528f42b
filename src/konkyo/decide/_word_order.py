"""Tells written sentences from the same words in random order, by learning the question's own answers."""

from __future__ import annotations

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from konkyo._text.batch import Script, TextBatch
from konkyo._text.words import word_spans

Array = NDArray[Any]

_TABLE_BITS = 18
_SHUFFLES = 6
_TEXTS_AT_ONCE = 500
_SMOOTHING = 0.3
_FUNCTION_WORD_LENGTH = 3
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def _mix(*parts: Array | int) -> Array:
    mixed = np.zeros(1, np.uint64)
    for part in parts:
        mixed = ((mixed ^ (mixed >> np.uint64(31))) + np.asarray(part).astype(np.uint64)) * _MULTIPLIER
    return mixed


def _units(batch: TextBatch, language: str) -> tuple[Array, Array, Array]:
    """Each unit as it is, its rough grammatical shape, and its text. Units are characters in Japanese, else words."""
    if language == "ja":
        grammatical = (batch.scripts == Script.HIRAGANA) | (batch.scripts <= Script.PUNCTUATION)
        return batch.codes, np.where(grammatical, batch.codes, batch.scripts), batch.owners
    words, codes = batch.chunks, batch.codes
    sizes, last = words.ends - words.starts, words.ends - 1
    ending = _mix(codes[last], codes[np.maximum(last - 1, words.starts)])
    exact = _mix(ending, sizes, *(codes[np.minimum(words.starts + step, last)] for step in range(3)))
    return exact, np.where(sizes <= _FUNCTION_WORD_LENGTH, exact, ending), words.owners


def _patterns(batch: TextBatch, language: str) -> tuple[Array, Array]:
    """Table slots [views, joints] for each joint between two units, and the text of each joint."""
    exact, shape, owners = _units(batch, language)
    inside = owners[1:] == owners[:-1]
    before = np.where(np.r_[False, inside][:-1], np.roll(shape, 1)[:-1], 0)
    views = [(exact[:-1], exact[1:]), (shape[:-1], shape[1:]), (exact[:-1], shape[1:]), (shape[:-1], exact[1:])]
    views.append((_mix(before, shape[:-1]), shape[1:]))
    slots = np.array([_mix(view + 1, *pair)[inside] >> np.uint64(64 - _TABLE_BITS) for view, pair in enumerate(views)])
    return slots.view(np.int64), owners[1:][inside]


def _counts(texts: Sequence[str], language: str) -> Array:
    return np.bincount(_patterns(TextBatch(texts), language)[0].ravel(), minlength=1 << _TABLE_BITS)


def shuffled(texts: Sequence[str], language: str, rng: random.Random) -> list[str]:
    """Each text in several random orders: of words, and in Japanese also of runs of one script."""
    batch = TextBatch(texts)
    runs: list[list[str]] = [[] for _ in texts]
    for start, end, owner in zip(batch.chunks.starts, batch.chunks.ends, batch.chunks.owners, strict=True):
        runs[owner].append(texts[owner][start - batch.starts[owner] : end - batch.starts[owner]])
    orders = []
    for text, own_runs in zip(texts, runs, strict=True):
        words = [text[start:end] for start, end in word_spans(text, "ja")] if language == "ja" else text.split()
        for turn in range(_SHUFFLES):
            pieces = own_runs if language == "ja" and turn % 2 else words
            orders.append(("" if language == "ja" else " ").join(rng.sample(pieces, len(pieces))))
    return orders


def count_patterns(texts: Sequence[str], language: str, rng: random.Random) -> Array:
    """How often each pattern occurs as written, and how often it would in random order: [2, slots]."""
    counts = np.zeros((2, 1 << _TABLE_BITS))
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        part = texts[start : start + _TEXTS_AT_ONCE]
        counts += _counts(part, language), _counts(shuffled(part, language, rng), language)
    return counts / [[1], [_SHUFFLES]]


def log_odds(counts: Array) -> Array:
    """Each pattern's evidence for random order."""
    return np.asarray(np.log((counts[1] + _SMOOTHING) / (counts[0] + _SMOOTHING)), np.float32)


def disorder(table: Array, batch: TextBatch, language: str) -> Array:
    """Above zero where a text reads more like shuffled words than like writing; larger where that is surer."""
    slots, owners = _patterns(batch, language)
    return np.asarray(batch.count(owners, table[slots].mean(axis=0)) / np.sqrt(batch.count(owners) + 4))
