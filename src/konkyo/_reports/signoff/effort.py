"""A bound on the checks that predict an answer many times over. It counts text, not time, so reports repeat."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")

_CHARACTERS_A_CHECK = {"quick": 12_000_000}
_CHARACTERS_FOR_A_NETWORK = 450_000
"""About 45 seconds of an encoder on a laptop."""


@dataclass(frozen=True)
class Effort:
    """What one check may spend on one criterion."""

    characters: float
    sample: int | None
    """The user's own number of answers, which overrides `characters`."""
    removal_steps: int

    @classmethod
    def shared(cls, model: str, criteria: int, sample: int | None) -> Effort:
        characters = _CHARACTERS_A_CHECK.get(model, _CHARACTERS_FOR_A_NETWORK)
        return cls(characters / max(1, criteria), sample, 100 if model in _CHARACTERS_A_CHECK else 20)


def shuffled(items: Sequence[Item], seed: int = 0) -> list[Item]:
    return [items[index] for index in np.random.default_rng(seed).permutation(len(items))]
