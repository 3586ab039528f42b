"""The seam: every network is cut at its token vectors."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from torch import Tensor, nn


class NetworkOutput(NamedTuple):
    """What `Network.read` gives.

    >>> import torch
    >>> logits, attention = NetworkOutput(torch.zeros(1, 3), None)
    """

    logits: Tensor
    """[B, classes]."""
    attention: Tensor | None
    """[B, T], where the network has any."""


class Network(nn.Module, ABC):
    """A classifier cut at its token vectors: `embed` gives them, and `read` does the rest (Sato et al., section 3.3).

    `logits` is what `konkyo.explain.feature_map` takes. Padding is on the right, and changes nothing. In eval mode
    `read` is deterministic.

    >>> import torch
    >>> class Bag(Network):
    ...     def read(self, vectors, mask):
    ...         return NetworkOutput((vectors * mask[..., None]).sum(1), None)
    >>> network, ids = Bag(nn.Embedding(9, 2)), torch.tensor([[3, 5, 0]])
    >>> network.logits(network.embed(ids), ids > 0).shape
    torch.Size([1, 2])
    """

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
