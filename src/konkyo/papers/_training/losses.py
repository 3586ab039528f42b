"""Sato's losses (appendix A.2): on the score, on attention, and on Integrated Gradients."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from konkyo._core.errors import InputError
from konkyo.explain._attributions import Objective, feature_map, gauss_legendre, sampled_path
from konkyo.papers._networks.network import Network
from konkyo.papers._training.batches import Batch

_SAMPLED_POINTS = 1
_LITERAL_POINTS = 50


@dataclass(frozen=True)
class Loss:
    """Which feature maps are drawn towards the marker's evidence. Every term weighs 1."""

    attention: bool = False
    points: int = 0
    """On the path of Integrated Gradients; 0 leaves that term out."""
    sampled: bool = True
    """Whether the points are drawn anew at every step, or are Gauss-Legendre's."""
    objective: Objective = "logit"

    @property
    def needs_evidence(self) -> bool:
        return self.attention or self.points > 0


LOSSES = {
    "uns": Loss(),
    "attn": Loss(attention=True),
    "grad": Loss(points=_SAMPLED_POINTS),
    "attn+grad": Loss(attention=True, points=_SAMPLED_POINTS),
    "grad50": Loss(points=_LITERAL_POINTS, sampled=False),
    "attn+grad50": Loss(attention=True, points=_LITERAL_POINTS, sampled=False),
}


def loss_named(name: str) -> Loss:
    if name not in LOSSES:
        raise InputError(f"There is no loss {name!r}. The losses are: {', '.join(LOSSES)}.")
    return LOSSES[name]


@contextmanager
def _steady(network: Network) -> Iterator[None]:
    """No dropout or noise, so the whole path is of one function. oneDNN slows an LSTM's second derivative."""
    training, onednn = network.training, torch.backends.mkldnn.enabled
    network.eval()
    torch.backends.mkldnn.enabled = onednn and not network.recurrent  # type: ignore[assignment]
    try:
        yield
    finally:
        network.train(training)
        torch.backends.mkldnn.enabled = onednn


def summed_loss(network: Network, batch: Batch, loss: Loss) -> Tensor:
    """The sum over the batch's answers. Those that are not annotated teach only the score."""
    vectors = network.embed(batch.ids)
    logits, attention = network.read(vectors, batch.mask)
    total = cross_entropy(logits, batch.targets, reduction="sum")
    annotated = batch.gold.any(-1)
    if not annotated.any():
        return total
    gold = batch.gold[annotated]
    if loss.attention and attention is not None:
        total = total + (attention[annotated] - gold).square().sum()
    if loss.points:
        path = sampled_path(loss.points, len(gold)) if loss.sampled else gauss_legendre(loss.points)
        with _steady(network):
            found = feature_map(
                network.logits, vectors[annotated], batch.mask[annotated], batch.targets[annotated],
                "integrated-gradients", points=path, objective=loss.objective, differentiable=True,
                tokens_at_once=gold.numel() * loss.points,
            )  # fmt: skip
        total = total + (found - gold).square().sum()
    return total
