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

_SAMPLED_POINTS = 3
"""With one, the gradient's cosine to the literal form's falls to .85 as the network learns; with three, to .997."""
_LITERAL_POINTS = 50


@dataclass(frozen=True)
class Loss:
    """Which feature maps are drawn towards the marker's evidence."""

    attention: bool = False
    points: int = 0
    """On the path of Integrated Gradients; 0 leaves that term out."""
    sampled: bool = True
    """Whether the points are drawn anew at every step, or are Gauss-Legendre's."""
    objective: Objective = "logit"
    weight: float = 1
    """Of each map's term, where the score's weighs 1."""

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


def attention_loss(attention: Tensor, gold: Tensor) -> Tensor:
    """Σ (aₜ - gₜ)² over answers and tokens (Sato et al., appendix A.2).

    Both are [B, T]. Each row of `gold` spreads a weight of 1 evenly over the tokens that the marker underlined.

    >>> attention_loss(torch.tensor([[0.5, 0.5]]), torch.tensor([[1.0, 0.0]])).item()
    0.5
    """
    if attention.shape != gold.shape:
        raise InputError(f"The map is {list(attention.shape)} and gold is {list(gold.shape)}. Give both as [B, T].")
    return (attention - gold).square().sum()


def gradient_loss(
    network: Network,
    vectors: Tensor,
    mask: Tensor,
    targets: Tensor,
    gold: Tensor,
    *,
    points: int = _LITERAL_POINTS,
    sampled: bool = False,
    objective: Objective = "logit",
) -> Tensor:
    """`attention_loss`, on the feature map of Integrated Gradients for the `targets` (Sato et al., appendix A.2).

    The integral takes Gauss-Legendre's `points`; or, with `sampled`, that many drawn anew, so that far fewer will do.

    >>> from konkyo.papers import CnnAttention
    >>> network, ids = CnnAttention(torch.nn.Embedding(9, 4), inputs=4, classes=2), torch.tensor([[3, 5]])
    >>> gold = torch.tensor([[1.0, 0.0]])
    >>> gradient_loss(network, network.embed(ids), ids > 0, torch.tensor([1]), gold, points=4).requires_grad
    True
    """
    path = sampled_path(points, len(gold)) if sampled else gauss_legendre(points)
    with _steady(network):
        found = feature_map(
            network.logits, vectors, mask, targets, "integrated-gradients",
            points=path, objective=objective, differentiable=True, tokens_at_once=gold.numel() * points,
        )  # fmt: skip
    return attention_loss(found, gold)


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
        total = total + loss.weight * attention_loss(attention[annotated], gold)
    if loss.points:
        total = total + loss.weight * gradient_loss(
            network, vectors[annotated], batch.mask[annotated], batch.targets[annotated], gold,
            points=loss.points, sampled=loss.sampled, objective=loss.objective,
        )  # fmt: skip
    return total
