"""The parts that the networks share."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from konkyo.papers._networks.tokens import DUMMY, SPECIAL_TOKENS, UNKNOWN

_SPREAD = 0.5


class LearnedEmbedding(nn.Embedding):
    """A word that was never seen in training is a zero vector, like a masked one."""

    def __init__(self, words: int, width: int) -> None:
        super().__init__(words + SPECIAL_TOKENS, width, padding_idx=UNKNOWN)
        with torch.no_grad():
            self.weight.mul_(_SPREAD)


class FrozenEmbedding(nn.Module):
    """Pretrained vectors, which many networks share and none stores. Only the dummy token's is learned."""

    table: Tensor

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        self.register_buffer("table", table, persistent=False)
        self.dummy = nn.Parameter(torch.randn(table.shape[1]) * _SPREAD)

    def forward(self, ids: Tensor) -> Tensor:
        words = self.table[(ids - SPECIAL_TOKENS).clamp_min(0)] * (ids >= SPECIAL_TOKENS)[..., None]
        return words + self.dummy * (ids == DUMMY)[..., None]


class SelfAttention(nn.Module):
    """Sato's appendix A.1: a = softmax(w tanh(W h)), with padding left out."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.rate = nn.Sequential(nn.Linear(inputs, width, bias=False), nn.Tanh(), nn.Linear(width, 1, bias=False))

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The weighted mean of the states [B, H], and the weights [B, T]."""
        weights = self.rate(states).squeeze(-1).masked_fill(~mask, -torch.inf).softmax(-1)
        return (weights[..., None] * states).sum(1), weights


def reversed_rows(sequences: Tensor, mask: Tensor) -> Tensor:
    """Each row back to front, with its padding still on the right. It is its own inverse."""
    positions = torch.arange(mask.shape[1], device=mask.device)
    mirrored = torch.where(mask, mask.sum(1, keepdim=True) - 1 - positions, positions)
    return sequences.gather(1, mirrored[..., None].expand_as(sequences))


def aligned(vectors: Tensor, mask: Tensor, width: int) -> Tensor:
    """[B, D, T + width - 1], with zeros around each answer, so that a convolution has one output a token."""
    return functional.pad((vectors * mask[..., None]).transpose(1, 2), ((width - 1) // 2, width // 2))
