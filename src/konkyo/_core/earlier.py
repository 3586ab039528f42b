"""What a spreadsheet's row remembers from run to run: the parts of `Earlier`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

MARKERS_DISAGREE = "markers_disagree"
HANDED_BACK = "handed_back"


class Automatic(NamedTuple):
    model: str
    scores: Mapping[str, float]


class Check(NamedTuple):
    """An answer's part in its question's `number`th blind audit, of `size` of `population` marks by `models`."""

    number: int
    at: str
    models: str
    population: int
    size: int
    difference: float = 0
    """Between the auditor's scores and the automatic ones, summed over criteria."""
    redone: int = 0
