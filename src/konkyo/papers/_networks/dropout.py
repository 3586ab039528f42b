"""Monte Carlo dropout (Gal and Ghahramani, 2016), a rival of the Bayesian CNN."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from konkyo.papers._networks.network import Network, NetworkOutput
from konkyo.papers._networks.networks import DRAWS


class MonteCarloDropout(Network):
    """A trained network, whose draws keep its dropout on. They come from torch's own seed."""

    def __init__(self, trained: Network) -> None:
        super().__init__(trained.embedding)
        self.trained = trained

    def read(self, vectors: Tensor, mask: Tensor) -> NetworkOutput:
        return self.trained.read(vectors, mask)

    def draws(self, vectors: Tensor, mask: Tensor, seeds: Sequence[int]) -> Tensor:
        self.trained.train()
        try:
            return torch.stack([self.logits(vectors, mask) for _ in range(DRAWS)], 1)
        finally:
            self.trained.eval()
