"""A table on its way to a file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from konkyo._core.records import Span

Cell = str | float
Highlights = Sequence[tuple[Span, str]]
"""Stretches of a cell's text, each with its colour."""

# Dark enough to read as text, and apart for most colour-blind readers.
_COLOURS = ("0072B2", "D55E00", "007A5A", "A6367F", "8A6A00", "5B4FC4", "B2182B", "00798C")


class Corrected(str):
    """One of the user's own cells that now holds something else, and so is rewritten even in their workbook."""


class Total(Corrected):
    """A total of the user's that follows a corrected mark. Where it is a formula, only its saved value changes."""


class Stale(str):
    """A total of the user's that could not be made to follow a corrected mark."""


class Aside(str):
    """A cell that is for Konkyo to read, and so takes little room."""


def criterion_colour(position: int) -> str:
    return _COLOURS[position % len(_COLOURS)]


@dataclass(frozen=True, slots=True)
class OutputRow:
    number: int
    cells: Sequence[Cell]
    is_header: bool = False
    highlights: Mapping[int, Highlights] = field(default_factory=dict)
    """By column."""
    for_review: frozenset[int] = frozenset()
    """The columns to shade."""


def coloured_runs(text: str, highlights: Highlights) -> list[tuple[str, str | None]]:
    """The text in pieces, each with its colour or None. Where two overlap, the first wins."""
    cuts = sorted({0, len(text), *(min(edge, len(text)) for span, _ in highlights for edge in span)})
    return [
        (text[start:end], next((colour for span, colour in highlights if span[0] <= start < span[1]), None))
        for start, end in pairwise(cuts)
    ]
