"""Train any network that is cut at its token vectors: splits, batches, Sato's losses and the loop."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from konkyo._core.errors import InputError
from konkyo._core.progress import Progress, silent
from konkyo.explain._attributions import Objective, feature_map, gauss_legendre, sampled_path
from konkyo.papers._networks import FIRST_LOG_ALPHA, BayesianLayer, Network
from konkyo.scorers._base import Array

_MOST_ANSWERS = 500

_LIKE_LENGTH = 0.7
_WORTH_A_PASS = 10
"""With fewer rows than this, a matrix product waits on memory, and a pass costs more than the padding that it saves."""

_SAMPLED_POINTS = 3
"""With one, the gradient's cosine to the literal form's falls to .85 as the network learns; with three, to .997."""
_LITERAL_POINTS = 50

_TOKENS_AT_ONCE = 4096


def train_dev_test(count: int, seed: int) -> tuple[Array, Array, Array]:
    """Sato's 200, 100 and 200 answers, drawn at random; with fewer than 500, the same proportions."""
    drawn = np.random.default_rng(seed).permutation(count)[:_MOST_ANSWERS]
    train, dev, test = np.split(drawn, [round(0.4 * len(drawn)), round(0.6 * len(drawn))])
    return train, dev, test


def folds_of(scores: ArrayLike, folds: int, seed: int) -> Array:
    """Each answer's fold. Every score is dealt round the folds in turn, so each fold has its share of the rare ones."""
    values = np.asarray(scores)
    order = np.lexsort((np.random.default_rng(seed).random(len(values)), values))
    return np.argsort(order) % folds


@dataclass(frozen=True)
class Example:
    ids: Array
    """The answer's words, then the dummy token."""
    target: int
    underlined: Array | None = None
    """A flag a word; None where the answer is not annotated."""

    @property
    def gold(self) -> Array:
        """The marker's evidence as a map that sums to 1, on the dummy token where there is none. 0 if not annotated."""
        if self.underlined is None:
            return np.zeros(len(self.ids), np.float32)
        flags = np.append(self.underlined, not self.underlined.any())
        return np.asarray(flags / flags.sum(), np.float32)


def padded(rows: Sequence[Array], device: torch.device) -> Tensor:
    return pad_sequence([torch.from_numpy(row) for row in rows], batch_first=True).to(device)


def mask_of(rows: Sequence[Array], device: torch.device) -> Tensor:
    return padded([np.ones(len(row), bool) for row in rows], device)


class Batch(NamedTuple):
    ids: Tensor
    mask: Tensor
    targets: Tensor
    gold: Tensor

    @classmethod
    def of(cls, examples: Sequence[Example], device: torch.device) -> Batch:
        ids = [example.ids for example in examples]
        targets = torch.tensor([example.target for example in examples], device=device)
        return cls(padded(ids, device), mask_of(ids, device), targets, padded([e.gold for e in examples], device))


def length_buckets(lengths: Sequence[int], most_tokens: int, copies: int = 1) -> Iterator[list[int]]:
    """Indices in groups of like length. Each row is to be read `copies` times, within `most_tokens` a group."""
    bucket: list[int] = []
    order = sorted(range(len(lengths)), key=lambda row: -lengths[row])
    for position, row in enumerate(order):
        if bucket:
            longest, smaller_side = lengths[bucket[0]], min(len(bucket), len(order) - position)
            unlike = lengths[row] < _LIKE_LENGTH * longest and smaller_side * copies >= _WORTH_A_PASS
            if unlike or (len(bucket) + 1) * longest * copies > most_tokens:
                yield bucket
                bucket = []
        bucket.append(row)
    if bucket:
        yield bucket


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
    """Turn off dropout and noise, so that a path is of one function; and oneDNN, which slows an LSTM's derivatives."""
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
    """The loss, summed over the batch's answers. Those that are not annotated teach only the score."""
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


@dataclass(frozen=True, kw_only=True)
class Schedule:
    optimiser: Literal["rmsprop", "adam"]
    epochs: int
    batch_size: int
    learning_rate: float = 1e-3
    kl_weight: float = 0.0
    first_log_alpha: float = FIRST_LOG_ALPHA
    log_alpha_rate: float = 1e-3


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch inside the block, and give the caller's random state back after it."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield


def _log_alphas(network: Network) -> list[torch.Tensor]:
    return [layer.log_alpha for layer in network.modules() if isinstance(layer, BayesianLayer)]


def _optimiser(network: Network, schedule: Schedule) -> torch.optim.Optimizer:
    if schedule.optimiser == "rmsprop":
        return torch.optim.RMSprop(network.parameters(), schedule.learning_rate, alpha=0.9, eps=1e-6)
    alphas = _log_alphas(network)
    means = [weights for weights in network.parameters() if not any(weights is alpha for alpha in alphas)]
    groups: list[dict[str, Any]] = [{"params": means}, {"params": alphas, "lr": schedule.log_alpha_rate}]
    return torch.optim.Adam(groups, schedule.learning_rate, fused=True)


def accumulate_gradient(network: Network, examples: Sequence[Example], loss: Loss) -> None:
    """The gradient of one batch's mean loss. Length buckets inside it save time and memory, and change nothing."""
    device = next(network.parameters()).device
    for bucket in length_buckets([len(e.ids) for e in examples], _TOKENS_AT_ONCE, copies=max(1, loss.points)):
        batch = Batch.of([examples[row] for row in bucket], device)
        (summed_loss(network, batch, loss) / len(examples)).backward()


def train(
    network: Network,
    examples: Sequence[Example],
    loss: Loss,
    schedule: Schedule,
    judge: Callable[[], float] | None = None,
    progress: Progress = silent,
) -> None:
    """Train, and leave the network in eval mode: at the last epoch, or the latest that `judge` rates highest."""
    for log_alpha in _log_alphas(network):
        torch.nn.init.constant_(log_alpha, schedule.first_log_alpha)
    optimiser = _optimiser(network, schedule)
    best, kept = -math.inf, None
    # Apart from other chance, so that under one seed every loss meets the same batches.
    dealer = torch.Generator().manual_seed(int(torch.randint(2**62, ())))
    for epoch in range(schedule.epochs):
        network.train()
        for rows in torch.randperm(len(examples), generator=dealer).split(schedule.batch_size):
            optimiser.zero_grad()
            accumulate_gradient(network, [examples[row] for row in rows.tolist()], loss)
            if isinstance(divergence := network.divergence(), torch.Tensor):
                (schedule.kl_weight * divergence / len(examples)).backward()
            optimiser.step()
        network.eval()
        if judge is not None and (rating := judge()) >= best:
            best, kept = rating, deepcopy(network.state_dict())
        progress("Learning", (epoch + 1) / schedule.epochs)
    optimiser.zero_grad()
    if kept is not None:
        network.load_state_dict(kept)
