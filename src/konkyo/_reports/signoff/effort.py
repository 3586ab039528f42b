"""A bound on the checks that predict an answer many times over. It counts text, not time, so reports repeat."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")

_SECONDS_A_CHECK = 45
_CHEAP = 5_000_000
"""With this many characters to spend, words can be removed in finer steps."""


@dataclass(frozen=True)
class Effort:
    """What one check may spend on one criterion."""

    characters: float
    sample: int | None
    """The user's own number of answers, which overrides `characters`."""
    removal_steps: int

    @classmethod
    def shared(cls, characters_a_second: int, criteria: int, sample: int | None) -> Effort:
        characters = _SECONDS_A_CHECK * characters_a_second
        return cls(characters / max(1, criteria), sample, 100 if characters >= _CHEAP else 20)


def shuffled(items: Sequence[Item], seed: int = 0) -> list[Item]:
    return [items[index] for index in np.random.default_rng(seed).permutation(len(items))]
