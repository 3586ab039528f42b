"""The seam: every network is cut at its token vectors."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from torch import Tensor, nn


class NetworkOutput(NamedTuple):
    logits: Tensor
    """[B, classes]."""
    attention: Tensor | None
    """[B, T], where the network has any."""


class Network(nn.Module, ABC):
    """Padding is on the right, and changes nothing. In eval mode `read` is deterministic."""

    attends: ClassVar[bool] = True
    recurrent: ClassVar[bool] = False

    def __init__(self, embedding: nn.Module) -> None:
        super().__init__()
        self.embedding = embedding

    def embed(self, ids: Tensor) -> Tensor:
        vectors: Tensor = self.embedding(ids)
        return vectors

    @abstractmethod
    def read(self, vectors: Tensor, mask: Tensor) -> NetworkOutput:
        """From vectors [B, T, D] and a boolean mask [B, T]."""

    def logits(self, vectors: Tensor, mask: Tensor) -> Tensor:
        return self.read(vectors, mask).logits

    def draws(self, vectors: Tensor, mask: Tensor, seeds: Sequence[int]) -> Tensor:
        """Logits [B, draws, classes], whose softmaxes average to the prediction. Each row has its own seed."""
        return self.logits(vectors, mask)[:, None]

    def divergence(self) -> Tensor | float:
        """The KL divergence of the weights' posterior from their prior."""
        return 0.0
