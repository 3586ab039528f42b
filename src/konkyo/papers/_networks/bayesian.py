"""Kato's equation 1: weights distributed as N(μ, αμ²), sampled through their activations."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

FIRST_LOG_ALPHA = -5.0
_EPSILON = 1e-12


class BayesianLayer(nn.Module):
    """A convolution or linear layer, whose weights serve as the means μ. Every weight has its own α."""

    def __init__(self, mean: nn.Conv1d | nn.Linear) -> None:
        super().__init__()
        self.mean = mean
        self.log_alpha = nn.Parameter(torch.full_like(mean.weight, FIRST_LOG_ALPHA))

    def moments(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Each activation's mean, A * μ, and standard deviation, sqrt(A² * αμ²)."""
        apply = functional.conv1d if isinstance(self.mean, nn.Conv1d) else functional.linear
        variance = apply(inputs.square(), self.log_alpha.exp() * self.mean.weight.square())
        return self.mean(inputs), (variance + _EPSILON).sqrt()

    def forward(self, inputs: Tensor) -> Tensor:
        """A sample in training; in eval mode, the mean."""
        if not self.training:
            means: Tensor = self.mean(inputs)
            return means
        means, deviations = self.moments(inputs)
        return means + deviations * torch.randn_like(means)

    def divergence(self) -> Tensor:
        """½ Σ log(1 + 1/α)."""
        return functional.softplus(-self.log_alpha).sum() / 2
