"""Gradient maps of the encoder's part in a score. N-grams and trees have no gradient."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from konkyo.explain._attributions import feature_map
from konkyo.scorers._base import Array
from konkyo.scorers._encoders.encoder import Encoder, Tokens
from konkyo.scorers._encoders.stacks import Stack
from konkyo.scorers._encoders.windows import read

_PATH_POINTS = 16
"""For Integrated Gradients. Each point costs three passes of the encoder."""


def gradient_map(
    encoder: Encoder, stack: Stack, depths: Sequence[int], tokens: Tokens, part: Callable[[Tensor], Tensor], method: str
) -> Array:
    """A weight a token. `part` goes from one text's states at `depths` to its share in the score, of shape [1]."""
    smooth = stack.variant("float32")

    def score(vectors: Tensor, mask: Tensor) -> Tensor:
        found = read(smooth, [encoder.windows(own) for own in vectors.unbind()], 0, depths)
        return torch.stack([part(windows.joined()) for windows in found]).to(vectors.device)

    vectors = encoder.embed(tokens.ids)[None]
    everything = torch.ones(vectors.shape[:2], dtype=torch.bool, device=vectors.device)
    target = torch.zeros(1, dtype=torch.long, device=vectors.device)
    return feature_map(score, vectors, everything, target, method, points=_PATH_POINTS)[0].cpu().numpy()
