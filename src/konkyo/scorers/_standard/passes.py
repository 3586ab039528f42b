"""Which of the encoder's layers the pooler and the tagger read. Any that they share are run once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from konkyo._core.progress import Progress, silent
from konkyo.scorers._encoders.arithmetic import Arithmetic, best_arithmetic
from konkyo.scorers._encoders.encoder import Encoder, Tokens
from konkyo.scorers._encoders.windows import Windows, read

_FROZEN, _FROZEN_UNDER_A_TAGGER = 2 / 3, 1 / 3
"""As shares of the encoder's depth."""
_FEWEST_MARKS_TO_CUT = 200
"""Fewer marks cannot make up for what the top layers already know."""


@dataclass(frozen=True)
class Passes:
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
        """With enough marks, one pass. The top layers then add little to a pooled mark, but a tagger needs them."""
        if not encoder.stack.can_be_cut:
            return cls.whole(encoder)
        arithmetic, depth = best_arithmetic(encoder.device), encoder.stack.depth
        if marks < _FEWEST_MARKS_TO_CUT:
            return replace(cls.whole(encoder), arithmetic=arithmetic)
        frozen = max(1, round((_FROZEN_UNDER_A_TAGGER if tagging else _FROZEN) * depth))
        return cls(arithmetic, [(frozen + 1) // 2, frozen], min(frozen, depth - 1), depth)

    @classmethod
    def restore(cls, stored: Mapping[str, Any] | None, encoder: Encoder) -> Passes:
        return cls(**stored) if stored else cls.whole(encoder)

    @torch.no_grad()
    def frozen(
        self, encoder: Encoder, texts: Sequence[Tokens], pooling: bool, tagging: bool, progress: Progress = silent
    ) -> tuple[list[Tensor], list[Windows]]:
        """For each text: the pooler's [tokens, 2, width], and the states from which the tagger starts."""
        depths = [*(self.pooled if pooling else ()), *([self.shared] if tagging else ())]
        windows = [encoder.windows(encoder.embed(tokens.ids)) for tokens in texts]
        found = read(encoder.stack_in(self.arithmetic), windows, 0, depths, progress)
        return [own.at(slice(2)).joined() for own in found if pooling], [own.at(-1) for own in found if tagging]
