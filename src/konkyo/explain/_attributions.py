"""Gradient attributions, as plain functions of `read(vectors, mask) -> logits`.

Explanations and the loss on Integrated Gradients share this code: the loss passes `differentiable=True`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from konkyo._core.errors import InputError
from konkyo.explain._explanation import GRADIENT_METHODS

Read = Callable[[Tensor, Tensor], Tensor]
"""From vectors [B, T, D] and a boolean mask [B, T] to logits [B, classes]. Rows must not affect each other."""
Objective = Literal["logit", "loss"]
Path = tuple[Tensor, Tensor]
"""Positions between the zero baseline and the input, [points, 1] or [points, B], and their weights, [points]."""

_EPSILON = 1e-20
FIRST_POINTS = 12
_COMPLETE_WITHIN = 0.2


@cache
def gauss_legendre(points: int) -> Path:
    nodes, weights = np.polynomial.legendre.leggauss(points)
    with torch.inference_mode(False):
        return torch.tensor((nodes + 1) / 2)[:, None], torch.tensor(weights / 2)


def sampled_path(points: int, answers: int) -> Path:
    """A random position in each of `points` equal stretches, anew for each answer: an unbiased integral."""
    positions = (torch.arange(points)[:, None] + torch.rand(points, answers)) / points
    return positions, torch.full((points,), 1 / points)


@contextmanager
def _differentiating() -> Iterator[None]:
    """Allow gradients, without cuDNN: its LSTM has no second derivative, and no first one in eval mode."""
    enabled, torch.backends.cudnn.enabled = torch.backends.cudnn.enabled, False
    try:
        with torch.enable_grad():
            yield
    finally:
        torch.backends.cudnn.enabled = enabled


def _gradient(
    read: Read, vectors: Tensor, mask: Tensor, targets: Tensor, objective: Objective, differentiable: bool
) -> Tensor:
    with _differentiating():
        if not (differentiable and vectors.requires_grad):
            vectors = vectors.detach().requires_grad_()
        logits = read(vectors, mask)
        values = logits if objective == "logit" else -logits.log_softmax(-1)
        return torch.autograd.grad(values.gather(1, targets[:, None]).sum(), vectors, create_graph=differentiable)[0]


def attributions(
    read: Read,
    vectors: Tensor,
    mask: Tensor,
    targets: Tensor,
    method: str,
    *,
    points: int | Path = 50,
    objective: Objective = "logit",
    differentiable: bool = False,
    tokens_at_once: int = 2048,
) -> Tensor:
    """Signed attributions [B, T, D] of each row's target class, for f = `read(vectors, mask)` -> logits [B, classes].

    - "saliency": ∂f/∂x (Simonyan et al., 2014).
    - "input-x-gradient": x ⊙ ∂f/∂x (Shrikumar et al., 2016).
    - "integrated-gradients": x ⊙ ∫₀¹ ∂f(αx)/∂x dα, by Gauss-Legendre's rule on `points` (Sundararajan et al., 2017).

    The `objective` "loss" differentiates the cross-entropy instead of the logit. With `differentiable`, a loss can be
    put on the result. `read` sees about `tokens_at_once` tokens a call.

    >>> vectors, mask = torch.tensor([[[1.0], [3.0]]]), torch.ones(1, 2, dtype=torch.bool)
    >>> squares = lambda vectors, mask: vectors.square().sum(1)
    >>> attributions(squares, vectors, mask, torch.tensor([0]), "integrated-gradients").round().tolist()
    [[[1.0], [9.0]]]
    """
    if method not in GRADIENT_METHODS:
        raise InputError(f"There is no gradient method {method!r}. Give one of: {', '.join(GRADIENT_METHODS)}.")
    if vectors.ndim != 3 or mask.shape != vectors.shape[:2] or targets.shape != vectors.shape[:1]:
        shapes = ", ".join(str(list(tensor.shape)) for tensor in (vectors, mask, targets))
        raise InputError(f"The shapes are {shapes}. Give vectors [B, T, D], a mask [B, T] and targets [B].")
    count, length, _ = vectors.shape
    if method != "integrated-gradients":
        points = torch.ones(1, 1), torch.ones(1)
    positions, weights = (
        part.to(vectors.dtype).to(vectors.device)
        for part in (gauss_legendre(points) if isinstance(points, int) else points)
    )
    if not differentiable:
        vectors = vectors.detach()
    positions = positions.expand(-1, count)
    # The integral as a weighted sum over pairs of an answer and a point on its path.
    integral = torch.zeros_like(vectors)
    for pairs in torch.arange(count * len(weights), device=vectors.device).split(max(1, tokens_at_once // length)):
        answers, steps = pairs // len(weights), pairs % len(weights)
        scaled = vectors[answers] * positions[steps, answers, None, None]
        gradient = _gradient(read, scaled, mask[answers], targets[answers], objective, differentiable)
        integral = integral.index_add(0, answers, gradient * weights[steps, None, None])
    return (integral if method == "saliency" else integral * vectors) * mask[..., None]


def normalised_norms(signed: Tensor, mask: Tensor) -> Tensor:
    """Each token's L2 norm as a share of its answer's. The epsilon keeps the derivative finite at a zero vector."""
    norms = (signed.square().sum(-1) + _EPSILON).sqrt() * mask
    return norms / norms.sum(-1, keepdim=True).clamp_min(_EPSILON)


def feature_map(
    read: Read,
    vectors: Tensor,
    mask: Tensor,
    targets: Tensor,
    method: str,
    *,
    points: int | Path = 50,
    objective: Objective = "logit",
    differentiable: bool = False,
    tokens_at_once: int = 2048,
) -> Tensor:
    """A weight for each token, [B, T]: ‖aₜ‖ / Σₛ ‖aₛ‖ over its `attributions` a (Sato et al., section 3.3).

    It is zero on padding, and sums to 1 in each row.

    >>> vectors, mask = torch.tensor([[[1.0], [3.0]]]), torch.ones(1, 2, dtype=torch.bool)
    >>> feature_map(lambda vectors, mask: vectors.sum(1), vectors, mask, torch.tensor([0]), "input-x-gradient").tolist()
    [[0.25, 0.75]]
    """
    signed = attributions(
        read, vectors, mask, targets, method,
        points=points, objective=objective, differentiable=differentiable, tokens_at_once=tokens_at_once,
    )  # fmt: skip
    return normalised_norms(signed, mask)


def checked_integrated_map(
    read: Read, vectors: Tensor, mask: Tensor, targets: Tensor, *, tokens_at_once: int = 2048
) -> Tensor:
    """Integrated Gradients' `feature_map` of the logit, with few points where few will do.

    Exact attributions add up to the logit's rise from the baseline. Rows that miss it get the paper's 50 points.
    """
    integrate = partial(attributions, read, method="integrated-gradients", tokens_at_once=tokens_at_once)
    signed = integrate(vectors, mask, targets, points=FIRST_POINTS)
    with torch.no_grad():
        rise = (read(vectors, mask) - read(0 * vectors, mask)).gather(1, targets[:, None])[:, 0]
    rough = (signed.sum((1, 2)) - rise).abs() > _COMPLETE_WITHIN * rise.abs()
    if rough.any():
        signed[rough] = integrate(vectors[rough], mask[rough], targets[rough])
    return normalised_norms(signed, mask)
