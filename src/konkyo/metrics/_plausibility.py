"""Does the evidence shown agree with what the marker underlined?"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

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
