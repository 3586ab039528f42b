"""A text of any length, as overlapping windows that an encoder can read."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from konkyo._core.progress import Progress, silent
from konkyo.scorers._encoders.layer import batches
from konkyo.scorers._encoders.stacks import Stack

_OVERLAP = 12


class Windows(NamedTuple):
    states: Sequence[Tensor]
    """Each with the encoder's special tokens."""
    keeps: Sequence[slice]
    """The tokens that each answers for. The rest is context, which a neighbouring window answers for."""

    @classmethod
    def of(cls, vectors: Tensor, size: int, before: Tensor, after: Tensor) -> Windows:
        count, overlap, states, keeps = len(vectors), min(_OVERLAP, size // 4), [], []
        pieces = 1 if count <= size else -(-count // (size - 2 * overlap))
        for piece in range(pieces):
            first, last = count * piece // pieces, count * (piece + 1) // pieces
            start = max(0, first - overlap)
            states.append(torch.cat([before, vectors[start : last + overlap], after]))
            keeps.append(slice(len(before) + first - start, len(before) + last - start))
        return cls(states, keeps)

    def at(self, depths: int | slice) -> Windows:
        """Some of the depths that `read` was asked for, by their places."""
        return self._replace(states=[states[:, depths] for states in self.states])

    def joined(self) -> Tensor:
        """A row for each of the text's own tokens."""
        return torch.cat([states[keep] for states, keep in zip(self.states, self.keeps, strict=True)])


def read(
    stack: Stack, texts: Sequence[Windows], first: int, depths: Sequence[int], progress: Progress = silent
) -> list[Windows]:
    """From states at the depth `first` to [tokens, depths, width]."""
    every = [states for text in texts for states in text.states]
    if set(depths) == {first}:
        done = {index: states[:, None].expand(-1, len(depths), -1) for index, states in enumerate(every)}
    else:
        done = {}
        for batch in batches([len(states) for states in every], every[0].device) if every else ():
            done.update(zip(batch, stack.run([every[index] for index in batch], first, depths), strict=True))
            progress("Reading", len(done) / len(every))
    in_order = (done[index] for index in range(len(every)))
    return [text._replace(states=[next(in_order) for _ in text.states]) for text in texts]
