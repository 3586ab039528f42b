"""The training loop."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal

import torch

from konkyo._core.progress import Progress, silent
from konkyo.papers._networks.bayesian import FIRST_LOG_ALPHA, BayesianLayer
from konkyo.papers._networks.network import Network
from konkyo.papers._training.batches import Batch, Example, length_buckets
from konkyo.papers._training.losses import Loss, summed_loss

_TOKENS_AT_ONCE = 4096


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
    means = [weights for weights in network.parameters() if not any(weights is own for own in alphas)]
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
    """Leave the network in eval mode, at the last epoch; or at the latest of those that `judge` rates highest."""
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
