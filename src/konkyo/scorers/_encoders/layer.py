"""A transformer layer as BERT and DeBERTa have it, over texts laid end to end, so that no work goes on padding."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import gelu, layer_norm

from konkyo.scorers._encoders.arithmetic import Arithmetic, Weights, affine

Attention = Callable[[Tensor, Tensor, Tensor], Tensor]
"""From queries, keys and values to what each query gathers. All are [texts, heads, tokens, head width]."""

_TOKENS_IN_CACHE, _TOKENS_ON_A_GPU = 320, 8192


class Run(NamedTuple):
    """Neighbouring texts of one length, which attend in one call."""

    texts: int
    length: int


def runs_of(lengths: Sequence[int]) -> list[Run]:
    return [Run(len(list(same)), length) for length, same in groupby(lengths)]


def by_run(rows: Tensor, runs: Sequence[Run]) -> list[Tensor]:
    """From [tokens, width] to each run's [texts, length, width]."""
    parts = torch.split(rows, [run.texts * run.length for run in runs])
    return [part.view(*run, -1) for part, run in zip(parts, runs, strict=True)]


def batches(lengths: Sequence[int], device: torch.device) -> Iterator[list[int]]:
    """Indices, shortest first, in batches small enough to stay in a CPU's cache."""
    most = _TOKENS_IN_CACHE * torch.get_num_threads() if device.type == "cpu" else _TOKENS_ON_A_GPU
    batch: list[int] = []
    tokens = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and tokens + lengths[index] > most:
            yield batch
            batch, tokens = [], 0
        batch.append(index)
        tokens += lengths[index]
    if batch:
        yield batch


def normalise(states: Tensor, norm: Weights, epsilon: float) -> Tensor:
    return layer_norm(states, states.shape[-1:], *norm, epsilon)


class Layer:
    def __init__(
        self,
        named: Callable[[str], Weights],
        index: int,
        projections: Sequence[str],
        shape: tuple[int, float],
        arithmetic: Arithmetic,
    ) -> None:
        """`named` finds weights by their name in transformers. `shape` is the heads, and the norms' epsilon."""
        self._heads, self._epsilon = shape
        own = f"encoder.layer.{index}"
        before = named(f"encoder.layer.{index - 1}.output.LayerNorm" if index else "embeddings.LayerNorm")
        self._norms = named(f"{own}.attention.output.LayerNorm"), named(f"{own}.output.LayerNorm")
        self._project = affine([named(f"{own}.attention.self.{name}") for name in projections], arithmetic, before)
        self._mix = affine([named(f"{own}.attention.output.dense")], arithmetic)
        self._widen = affine([named(f"{own}.intermediate.dense")], arithmetic, self._norms[0])
        self._narrow = affine([named(f"{own}.output.dense")], arithmetic)

    def attend(self, states: Tensor, runs: Sequence[Run], attention: Attention) -> Tensor:
        gathered = []
        for projected in by_run(self._project(states), runs):
            queries, keys, values = projected.view(*projected.shape[:2], 3, self._heads, -1).permute(2, 0, 3, 1, 4)
            gathered.append(attention(queries, keys, values).transpose(1, 2).reshape(-1, states.shape[1]))
        return gathered[0] if len(gathered) == 1 else torch.cat(gathered)

    def finish(self, states: Tensor, gathered: Tensor) -> Tensor:
        """The rest of the layer, which treats each token alone."""
        mixed = normalise(self._mix(gathered) + states, self._norms[0], self._epsilon)
        return normalise(self._narrow(gelu(self._widen(mixed))) + mixed, self._norms[1], self._epsilon)
