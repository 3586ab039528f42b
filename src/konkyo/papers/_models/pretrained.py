"""The frozen word vectors that one question's networks share."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from konkyo._core.errors import InputError
from konkyo.papers._models.vectors import WordVectors, read_vectors, train_vectors
from konkyo.papers._networks.tokens import Vocabulary
from konkyo.scorers._base import Array, Settings


def vectors_for(settings: Settings, language: str) -> WordVectors | None:
    if settings.vectors is not None and settings.corpus is not None:
        raise InputError("--vectors and --corpus are two sources of the same word vectors. Give only one.")
    if settings.vectors is not None:
        return read_vectors(Path(settings.vectors))
    return None if settings.corpus is None else train_vectors(Path(settings.corpus), language, settings.seed)


@dataclass(frozen=True)
class Pretrained:
    words: Sequence[str]
    halves: Array
    """The vectors in half precision, as they are stored."""

    @classmethod
    def of(cls, vectors: WordVectors, needed: Collection[str], spare_bytes: int = 0) -> Pretrained:
        """The vectors of the needed words, and of as many of the commonest as fit in `spare_bytes`."""
        if not any(word in needed for word in vectors.words):
            raise InputError(
                "No word of the answers has a word vector. Give --vectors or --corpus a file in the answers' language."
            )
        kept = vectors.cut_to(needed, spare_bytes // (2 * vectors.table.shape[1]))
        largest = np.finfo(np.float16).max
        return cls(kept.words, kept.table.clip(-largest, largest).astype(np.float16))

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words)

    @cached_property
    def table(self) -> Tensor:
        return torch.from_numpy(self.halves.astype(np.float32))
