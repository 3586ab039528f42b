"""DeBERTa-v3 for entailment (He et al. 2021, arXiv:2006.03654), for reading only.

It gives the logits of the `transformers` class at less cost: relative positions are projected once and not on every
call, only the distances in use are multiplied, and the last layer works on the first token alone.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, linear, scaled_dot_product_attention

_ARCHITECTURE = {
    "model_type": "deberta-v2",
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "hidden_act": "gelu",
    "type_vocab_size": 0,
}
_LABELS = ("entailment", "neutral", "contradiction")
_DEPTH_OF_STATES = 3 / 4
"""The upper layers keep little but the verdict. Three quarters of the way up, tokens still tell what was said."""

_Affine = tuple[Tensor, Tensor]


class Outputs(NamedTuple):
    logits: Tensor
    """[pairs, 3]: entailment, neutral, contradiction."""
    summary: Tensor
    """[pairs, width]: the first token's last state."""
    states: Tensor
    """[pairs, tokens, width]."""


@dataclass(frozen=True)
class _Layer:
    query: _Affine
    key: _Affine
    value: _Affine
    mix: _Affine
    mix_norm: _Affine
    widen: _Affine
    narrow: _Affine
    narrow_norm: _Affine
    position_queries: Tensor
    """[heads, head width, distances]."""
    position_keys: Tensor


class Deberta:
    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, Tensor], device: torch.device) -> None:
        if any(config.get(key) != value for key, value in _ARCHITECTURE.items()):
            raise ValueError("it is not a DeBERTa-v3 model.")
        labels = {name.lower(): int(index) for index, name in config.get("id2label", {}).items()}
        if labels.keys() != set(_LABELS):
            raise ValueError(f"its labels are not {', '.join(_LABELS)}.")

        def affine(name: str) -> _Affine:
            return weights[f"{name}.weight"].to(device, torch.float32), weights[f"{name}.bias"].to(
                device, torch.float32
            )

        self.device, self._heads, self._epsilon = device, config["num_attention_heads"], config["layer_norm_eps"]
        self._buckets, self._farthest = config["position_buckets"], config["max_position_embeddings"]
        # Two thirds of the weights, and only ever looked up: it stays at the precision it was stored in.
        self._table = weights["deberta.embeddings.word_embeddings.weight"]
        self._table_norm, self._pooler = affine("deberta.embeddings.LayerNorm"), affine("pooler.dense")
        order = [labels[name] for name in _LABELS]
        self._classifier = affine("classifier")[0][order], affine("classifier")[1][order]
        positions = weights["deberta.encoder.rel_embeddings.weight"].to(device, torch.float32)
        positions = self._normalise(positions, affine("deberta.encoder.LayerNorm"))[None]
        self._layers = []
        for index in range(config["num_hidden_layers"]):
            layer = f"deberta.encoder.layer.{index}"
            query, key, value = (affine(f"{layer}.attention.self.{part}_proj") for part in ("query", "key", "value"))
            rest = ("attention.output.dense", "attention.output.LayerNorm", "intermediate.dense", "output.dense")
            mix, mix_norm, widen, narrow = (affine(f"{layer}.{part}") for part in rest)
            projected = [self._by_head(linear(positions, *part))[0].mT.contiguous() for part in (query, key)]
            norm = affine(f"{layer}.output.LayerNorm")
            self._layers.append(_Layer(query, key, value, mix, mix_norm, widen, narrow, norm, *projected))

    def _normalise(self, states: Tensor, norm: _Affine) -> Tensor:
        return layer_norm(states, states.shape[-1:], *norm, self._epsilon)

    def _by_head(self, states: Tensor) -> Tensor:
        return states.reshape(*states.shape[:2], self._heads, -1).transpose(1, 2)

    def _distances(self, length: int) -> Tensor:
        """The row of the position table for each pair of tokens: exact when near, and logarithmic when far."""
        apart = torch.arange(length)[:, None] - torch.arange(length)
        near = self._buckets // 2
        growth = (apart.abs().clamp(min=near) / near).log() / math.log((self._farthest - 1) / near)
        far = ((growth * (near - 1)).ceil() + near).long() * apart.sign()
        return torch.clamp(torch.where(apart.abs() <= near, apart, far) + self._buckets, 0, 2 * self._buckets - 1)

    def _layer(self, layer: _Layer, states: Tensor, wanted: int, distances: Tensor, padding: Tensor) -> Tensor:
        """The next states of the first `wanted` tokens."""
        query = self._by_head(linear(states[:, :wanted], *layer.query))
        key, value = (self._by_head(linear(states, *part)) for part in (layer.key, layer.value))
        in_use = slice(int(distances.min()), int(distances.max()) + 1)
        index = (distances[:wanted] - in_use.start).to(self.device).expand(*query.shape[:2], -1, -1)
        # Disentangled attention: content to content, plus content to position, plus position to content.
        to_position = (query @ layer.position_keys[..., in_use]).gather(3, index)
        from_position = (key @ layer.position_queries[..., in_use]).gather(3, index.mT).mT
        scale = 1 / math.sqrt(3 * query.shape[-1])
        bias = (to_position + from_position) * scale + padding
        attended = scaled_dot_product_attention(query, key, value, bias, scale=scale).transpose(1, 2).flatten(2)
        mixed = self._normalise(linear(attended, *layer.mix) + states[:, :wanted], layer.mix_norm)
        return self._normalise(linear(gelu(linear(mixed, *layer.widen)), *layer.narrow) + mixed, layer.narrow_norm)

    def embed(self, ids: Tensor) -> Tensor:
        """The seam: token vectors before any context. Attributions start here."""
        return self._table[ids].to(self.device, torch.float32)

    def read(self, vectors: Tensor, mask: Tensor) -> Outputs:
        """`vectors` is [pairs, tokens, width], and `mask` is False on padding."""
        length = vectors.shape[1]
        distances, padding = self._distances(length), torch.where(mask, 0.0, -torch.inf)[:, None, None]
        kept = states = self._normalise(vectors, self._table_norm)
        for depth, layer in enumerate(self._layers, 1):
            states = self._layer(layer, states, 1 if depth == len(self._layers) else length, distances, padding)
            if depth <= _DEPTH_OF_STATES * len(self._layers):
                kept = states
        return Outputs(linear(gelu(linear(states[:, 0], *self._pooler)), *self._classifier), states[:, 0], kept)
