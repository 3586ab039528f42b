"""Answers as padded tensors, grouped so that little work goes on padding."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

Array = NDArray[Any]

_LIKE_LENGTH = 0.7
_WORTH_A_PASS = 10
"""With fewer rows than this, a matrix product waits on memory, and a pass costs more than the padding that it saves."""


@dataclass(frozen=True)
class Example:
    ids: Array
    """The answer's words, then the dummy token."""
    target: int
    underlined: Array | None = None
    """A flag a word; None where the answer is not annotated."""

    @property
    def gold(self) -> Array:
        """The marker's evidence as a map that sums to 1, on the dummy token where there is none. 0 if not annotated."""
        if self.underlined is None:
            return np.zeros(len(self.ids), np.float32)
        flags = np.append(self.underlined, not self.underlined.any())
        return np.asarray(flags / flags.sum(), np.float32)


def padded(rows: Sequence[Array], device: torch.device) -> Tensor:
    return pad_sequence([torch.from_numpy(row) for row in rows], batch_first=True).to(device)


def mask_of(rows: Sequence[Array], device: torch.device) -> Tensor:
    return padded([np.ones(len(row), bool) for row in rows], device)


class Batch(NamedTuple):
    ids: Tensor
    mask: Tensor
    targets: Tensor
    gold: Tensor

    @classmethod
    def of(cls, examples: Sequence[Example], device: torch.device) -> Batch:
        ids = [example.ids for example in examples]
        targets = torch.tensor([example.target for example in examples], device=device)
        return cls(padded(ids, device), mask_of(ids, device), targets, padded([e.gold for e in examples], device))


def length_buckets(lengths: Sequence[int], most_tokens: int, copies: int = 1) -> Iterator[list[int]]:
    """Indices in groups of like length. Each row is to be read `copies` times, within `most_tokens` a group."""
    bucket: list[int] = []
    order = sorted(range(len(lengths)), key=lambda row: -lengths[row])
    for position, row in enumerate(order):
        if bucket:
            longest, smaller_side = lengths[bucket[0]], min(len(bucket), len(order) - position)
            unlike = lengths[row] < _LIKE_LENGTH * longest and smaller_side * copies >= _WORTH_A_PASS
            if unlike or (len(bucket) + 1) * longest * copies > most_tokens:
                yield bucket
                bucket = []
        bucket.append(row)
    if bucket:
        yield bucket
