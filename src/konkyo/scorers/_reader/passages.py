"""A long answer is read a few clauses at a time: one denial is lost among many sentences. Nothing is cut off."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from konkyo._core.records import Span
from konkyo._text.clauses import clause_spans
from konkyo.scorers._base import Array

LONGEST_PASSAGE = 56
"""In tokens. Shorter passages read short answers no better, and lose what a clause takes from the one before."""


def _pieces(clause: Span, starts: Array, longest: int) -> Iterator[Span]:
    """A clause, or even parts of one that has no end."""
    own = starts[(starts >= clause[0]) & (starts < clause[1])]
    cuts = [int(part[0]) for part in np.array_split(own, max(1, -(-len(own) // longest)))[1:]]
    return pairwise(sorted({*clause, *cuts}))


def passage_spans(text: str, offsets: Array, longest: int = LONGEST_PASSAGE) -> list[Span]:
    """Runs of whole clauses that cover the text. `offsets` are its tokens'."""
    starts = offsets[:, 0]
    passages: list[Span] = []
    for start, end in (piece for clause in clause_spans(text) for piece in _pieces(clause, starts, longest)):
        if passages and np.diff(np.searchsorted(starts, [passages[-1][0], end]))[0] <= longest:
            passages[-1] = (passages[-1][0], end)
        else:
            passages.append((start, end))
    return passages or [(0, len(text))]
