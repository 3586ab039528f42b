"""Does the evidence shown agree with what the marker underlined?"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from konkyo._core.errors import InputError
from konkyo._core.records import Span


def word_flags(words: Sequence[Span], spans: Iterable[Span]) -> NDArray[Any]:
    """Whether each word overlaps a span."""
    starts, ends = np.array(words, int).reshape(-1, 2).T
    flags = np.zeros(len(words), bool)
    for start, end in spans:
        flags |= (starts < end) & (start < ends)
    return flags


def pooled_f1(gold: Iterable[ArrayLike], shown: Iterable[ArrayLike]) -> float:
    """F1 over words, pooled across answers, from one array of flags an answer. NaN where neither side flags any."""
    both = flagged = 0
    for gold_flags, shown_flags in zip(gold, shown, strict=True):
        both += int(np.count_nonzero(np.logical_and(gold_flags, shown_flags)))
        flagged += int(np.count_nonzero(gold_flags)) + int(np.count_nonzero(shown_flags))
    return 2 * both / flagged if flagged else math.nan


def _spans(spans: Iterable[Span]) -> list[Span]:
    try:
        return [(int(start), int(end)) for start, end in spans]
    except (TypeError, ValueError) as error:
        raise InputError("Give one list of spans an answer, such as [[(0, 5)], []] for two answers.") from error


def span_f1(
    gold: Iterable[Iterable[Span]], shown: Iterable[Iterable[Span]], words: Iterable[Sequence[Span]] | None = None
) -> float:
    """How plausible evidence is: F1 = 2 |G ∩ S| / (|G| + |S|), pooled over answers (Sato et al., section 3.5).

    Each argument holds one list of spans an answer. G and S are the characters that the marker underlined and that
    were shown; or, given each answer's `words`, the words that they touch. It is NaN where both are empty.

    >>> span_f1(gold=[[(0, 2)], []], shown=[[(1, 4)], []])
    0.4
    """
    underlined, highlighted = [_spans(own) for own in gold], [_spans(own) for own in shown]
    if words is None:
        ends = (max((end for _, end in [*a, *b]), default=0) for a, b in zip(underlined, highlighted, strict=False))
        words = ([(start, start + 1) for start in range(end)] for end in ends)
    units = [_spans(own) for own in words]
    if not len(underlined) == len(highlighted) == len(units):
        raise InputError("gold, shown and words are of different lengths. Give each one list of spans an answer.")
    return pooled_f1(map(word_flags, units, underlined), map(word_flags, units, highlighted))
