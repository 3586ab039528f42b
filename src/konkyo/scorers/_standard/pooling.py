"""From a frozen encoder's token vectors to a row of features for each answer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize

from konkyo._core.progress import Progress, portion, silent
from konkyo._core.stored import from_stored, stored_as, to_stored
from konkyo.scorers._base import Array
from konkyo.scorers._encoder import Encoder, Tokens, Windows, read
from konkyo.scorers._layers import Arithmetic, best_arithmetic

_FROZEN, _FROZEN_UNDER_A_TAGGER = 2 / 3, 1 / 3
"""As shares of the encoder's depth."""
_FEWEST_MARKS_TO_CUT = 200
"""Fewer marks cannot make up for what the top layers already know."""

BLOCK_SHARES = (1.0, 0.5, 0.5, 0.5)
"""In the ridge's kernel: concepts, the last layer's maximum, its mean, and the middle layer's mean."""
_CONCEPTS = 512
_TOKENS_HELD = 40_000
_TOKENS_A_CONCEPT = 30
_ANSWERS_FOR_CONCEPTS = 300
_ROUNDS = 4
_LOOSE_MATCH = 0.3


@stored_as("arithmetic pooled shared tuned")
@dataclass(frozen=True)
class Passes:
    """Which of the encoder's layers the pooler and the tagger read. Any that they share are run once."""

    arithmetic: Arithmetic
    pooled: Sequence[int]
    """The two depths that the pooler reads."""
    shared: int
    """The tagger has layers of its own above this depth..."""
    tuned: int
    """...up to this one."""

    @classmethod
    def whole(cls, encoder: Encoder) -> Passes:
        """Every layer, in floats, as in a model folder of version 1."""
        depth = encoder.stack.depth
        return cls("float32", [(depth + 1) // 2, depth], 0, depth)

    @classmethod
    def fastest(cls, encoder: Encoder, marks: int, tagging: bool) -> Passes:
        """The cheapest layers that will do. With enough marks the top ones add little, except to a tagger."""
        if not encoder.stack.can_be_cut:
            return cls.whole(encoder)
        arithmetic, depth = best_arithmetic(encoder.device), encoder.stack.depth
        if marks < _FEWEST_MARKS_TO_CUT:
            return replace(cls.whole(encoder), arithmetic=arithmetic)
        frozen = max(1, round((_FROZEN_UNDER_A_TAGGER if tagging else _FROZEN) * depth))
        return cls(arithmetic, [(frozen + 1) // 2, frozen], min(frozen, depth - 1), depth)

    @classmethod
    def restore(cls, stored: Mapping[str, Any] | None, encoder: Encoder) -> Passes:
        return from_stored(cls, stored) if stored else cls.whole(encoder)

    @torch.no_grad()
    def frozen(
        self, encoder: Encoder, texts: Sequence[Tokens], pooling: bool, tagging: bool, progress: Progress = silent
    ) -> tuple[list[Tensor], list[Windows]]:
        """For each text: the pooler's [tokens, 2, width], and the states from which the tagger starts."""
        depths = [*(self.pooled if pooling else ()), *([self.shared] if tagging else ())]
        windows = [encoder.windows(encoder.embed(tokens.ids)) for tokens in texts]
        found = read(encoder.stack_in(self.arithmetic), windows, 0, depths, progress)
        return [text.at(slice(2)).joined() for text in found if pooling], [text.at(-1) for text in found if tagging]


@stored_as("centre spread concepts")
@dataclass(frozen=True)
class Pooler:
    """Pools tokens by concept: a cluster of the answers' tokens. An answer has it as much as its nearest token does."""

    centre: Tensor
    spread: Tensor
    concepts: Tensor

    @classmethod
    def fit(cls, states: Sequence[Tensor], seed: int) -> Pooler:
        tokens = torch.cat(list(states)).cpu()
        centre, spread = tokens.mean(dim=0), tokens.std(dim=0, correction=0) + 1e-3
        last = normalize((tokens[:, -1] - centre[-1]) / spread[-1], dim=1)
        # A cluster of few tokens would match the marked answers better than any new one, and mislead the calibration.
        count = min(_CONCEPTS, len(last) // _TOKENS_A_CONCEPT + 1)
        concepts = last[torch.randperm(len(last), generator=torch.Generator().manual_seed(seed))[:count]]
        # Spherical k-means, stopped early: the clusters need only cover the tokens.
        for _ in range(_ROUNDS):
            concepts = normalize((0.01 * concepts).index_add(0, (last @ concepts.T).argmax(dim=1), last), dim=1)
        return cls(centre, spread, concepts)

    def _per_token(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """The features that are pooled by their maximum, and those that are pooled by their mean."""
        middle, last = normalize((states.cpu() - self.centre) / self.spread, dim=2).unbind(dim=1)
        return torch.cat([(last @ self.concepts.T - _LOOSE_MATCH).relu(), last], 1), torch.cat([last, middle], 1)

    def pool(self, states: Tensor) -> Tensor:
        peaks, means = self._per_token(states)
        return torch.cat([peaks.amax(dim=0), means.mean(dim=0)])

    def blocks(self, pooled: Array) -> list[Array]:
        count, width = self.concepts.shape
        return [pooled[:, :count], *(pooled[:, count + i * width : count + (i + 1) * width] for i in range(3))]

    def contributions(self, states: Tensor, weights: Tensor) -> Tensor:
        """What each token adds to `pool(states) @ weights`, [tokens, criteria]. A maximum goes to its token."""
        peaks, means = self._per_token(states)
        highest, where = peaks.max(dim=0)
        of_peaks, of_means = weights.split([peaks.shape[1], means.shape[1]])
        shares: Tensor = means @ of_means / len(means)
        return shares.index_add(0, where, highest[:, None] * of_peaks)

    def to_arrays(self) -> dict[str, Array]:
        return {key: tensor.numpy() for key, tensor in to_stored(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Pooler:
        return from_stored(cls, {key: torch.tensor(array) for key, array in arrays.items()})


def _topping_up(encoder: Encoder, marked: Sequence[Tokens], unmarked: Sequence[str]) -> list[Tokens]:
    """Unmarked answers to draw concepts from, where the marked ones are too few to show what students write."""
    places = max(0, _ANSWERS_FOR_CONCEPTS - len(marked))
    room = _CONCEPTS * _TOKENS_A_CONCEPT - sum(len(tokens.ids) for tokens in marked)
    if not (places and unmarked) or room <= 0:
        return []
    drawn = encoder.tokenize(unmarked[:: max(1, len(unmarked) // places)][:places])
    totals = accumulate(len(tokens.ids) for tokens in drawn)
    return [tokens for tokens, total in zip(drawn, totals, strict=True) if total <= room]


def fit_pooler(
    encoder: Encoder, passes: Passes, texts: Sequence[Tokens], tagging: bool, unmarked: Sequence[str], seed: int,
    progress: Progress,
) -> tuple[Pooler, Array, list[Windows]]:  # fmt: skip
    """A pooler, each text's features and, with `tagging`, the states from which a tagger starts.

    Texts are dealt into parts to bound memory; the first part fits the pooler.
    """
    parts = min(len(texts), sum(len(tokens.ids) for tokens in texts) // _TOKENS_HELD + 1)
    pooler = None
    pooled: dict[int, Tensor] = {}
    starts: dict[int, Windows] = {}
    for part in range(parts):
        rows, reading = range(part, len(texts), parts), portion(progress, part / parts, (part + 1) / parts)
        extra = [] if part else _topping_up(encoder, texts, unmarked)
        states, lower = passes.frozen(encoder, [*texts[part::parts], *extra], True, tagging, reading)
        pooler = pooler or Pooler.fit(states, seed)
        pooled.update(zip(rows, map(pooler.pool, states), strict=False))
        # Copied, so that the pooler's states can be freed.
        starts.update(
            (row, text._replace(states=[s.clone() for s in text.states]))
            for row, text in zip(rows, lower, strict=False)
        )
    assert pooler is not None
    return pooler, torch.stack([pooled[row] for row in sorted(pooled)]).numpy(), [starts[row] for row in sorted(starts)]
