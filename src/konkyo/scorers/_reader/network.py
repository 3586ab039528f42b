"""DeBERTa-v3 for entailment (He et al. 2021, arXiv:2006.03654), for reading only.

In float32 it gives the logits of the `transformers` class at less cost: nothing is padded, relative positions are
projected once and not on every call, only the distances in use are multiplied, and the last layer works on the first
token alone.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import gelu, linear, scaled_dot_product_attention

from konkyo._core.messages import tr
from konkyo.scorers._layers import Arithmetic, Layer, Weights, normalise, runs_of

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
_PROJECTIONS = ("query_proj", "key_proj", "value_proj")

_Distances = Callable[[int], tuple[slice, Tensor]]


class Outputs(NamedTuple):
    logits: Tensor
    """[pairs, 3]: entailment, neutral, contradiction."""
    summary: Tensor
    """[pairs, width]: the first token's last state."""
    states: Sequence[Tensor]
    """Each pair's [tokens, width]."""


class _Positions(NamedTuple):
    """One layer's view of each distance: [heads, head width, distances]."""

    queries: Tensor
    keys: Tensor


def _attention(
    positions: _Positions, distances: _Distances, wanted: slice, queries: Tensor, keys: Tensor, values: Tensor
) -> Tensor:
    """Disentangled attention: content to content, plus content to position, plus position to content."""
    pairs, heads, length, width = keys.shape
    (in_use, index), queries = distances(length), queries[:, :, wanted]

    def against(contents: Tensor, table: Tensor) -> Tensor:
        # All the pairs' tokens at once for each head, so that the table is not copied for each pair.
        products = contents.transpose(0, 1).reshape(heads, -1, width) @ table[..., in_use]
        return products.view(heads, pairs, contents.shape[2], -1).transpose(0, 1)

    index, scale = index[wanted].expand(pairs, heads, -1, length), 1 / math.sqrt(3 * width)
    to_position = against(queries, positions.keys).gather(3, index)
    from_position = against(keys, positions.queries).gather(3, index.mT).mT
    return scaled_dot_product_attention(queries, keys, values, (to_position + from_position) * scale, scale=scale)


class Deberta:
    def __init__(
        self, config: Mapping[str, Any], weights: Mapping[str, Tensor], device: torch.device, arithmetic: Arithmetic
    ) -> None:
        if any(config.get(key) != value for key, value in _ARCHITECTURE.items()):
            raise ValueError(tr("it is not a DeBERTa-v3 model."))
        labels = {name.lower(): int(index) for index, name in config.get("id2label", {}).items()}
        if labels.keys() != set(_LABELS):
            raise ValueError(tr("its labels are not {labels}.", labels=", ".join(_LABELS)))

        def stored(name: str) -> Weights:
            matrix, bias = (weights[f"{name}.{part}"].to(device, torch.float32) for part in ("weight", "bias"))
            return matrix, bias

        def named(name: str) -> Weights:
            return stored(f"deberta.{name}")

        self.device, heads, self._epsilon = device, config["num_attention_heads"], config["layer_norm_eps"]
        self._buckets, self._farthest = config["position_buckets"], config["max_position_embeddings"]
        # Two thirds of the weights, and only ever looked up: it stays at the precision it was stored in.
        self._table = weights["deberta.embeddings.word_embeddings.weight"]
        self._table_norm, self._pooler = named("embeddings.LayerNorm"), stored("pooler.dense")
        order = [labels[name] for name in _LABELS]
        self._classifier = stored("classifier")[0][order], stored("classifier")[1][order]
        table = weights["deberta.encoder.rel_embeddings.weight"].to(device, torch.float32)
        table = normalise(table, named("encoder.LayerNorm"), self._epsilon)
        self._layers = []
        for index in range(config["num_hidden_layers"]):
            projected = (linear(table, *named(f"encoder.layer.{index}.attention.self.{p}")) for p in _PROJECTIONS[:2])
            positions = _Positions(
                *(rows.view(len(table), heads, -1).permute(1, 2, 0).contiguous() for rows in projected)
            )
            self._layers.append((Layer(named, index, _PROJECTIONS, (heads, self._epsilon), arithmetic), positions))

    def _distances(self, length: int) -> tuple[slice, Tensor]:
        """The rows of the position table in use, and which of them each two tokens take: exact when they are near, and
        logarithmic when far.
        """
        apart = torch.arange(length)[:, None] - torch.arange(length)
        near = self._buckets // 2
        growth = (apart.abs().clamp(min=near) / near).log() / math.log((self._farthest - 1) / near)
        far = ((growth * (near - 1)).ceil() + near).long() * apart.sign()
        rows = torch.clamp(torch.where(apart.abs() <= near, apart, far) + self._buckets, 0, 2 * self._buckets - 1)
        return slice(int(rows.min()), int(rows.max()) + 1), (rows - rows.min()).to(self.device)

    def embed(self, ids: Tensor) -> Tensor:
        """The seam: token vectors before any context. Attributions start here."""
        return self._table[ids].to(self.device, torch.float32)

    def read(self, pairs: Sequence[Tensor]) -> Outputs:
        """Read a batch of pairs, each [tokens, width]."""
        lengths, distances = [len(pair) for pair in pairs], cache(self._distances)
        runs, firsts = runs_of(lengths), torch.tensor([0, *lengths[:-1]]).cumsum(0)
        kept = states = normalise(torch.cat(list(pairs)), self._table_norm, self._epsilon)
        for depth, (layer, positions) in enumerate(self._layers, 1):
            last = depth == len(self._layers)
            gathered = layer.attend(states, runs, partial(_attention, positions, distances, slice(1 if last else None)))
            states = layer.finish(states[firsts] if last else states, gathered)
            if depth <= _DEPTH_OF_STATES * len(self._layers):
                kept = states
        logits = linear(gelu(linear(states, *self._pooler)), *self._classifier)
        return Outputs(logits, states, torch.split(kept, lengths))
