"""An encoder's layers. Depth 0 is the token vectors, and depth n the output of the nth layer."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from konkyo.scorers._encoders.arithmetic import Arithmetic, Weights
from konkyo.scorers._encoders.layer import Layer, by_run, runs_of

_LIKE_BERT = ("bert", "roberta", "xlm-roberta", "camembert")


class Stack(ABC):
    can_be_cut: ClassVar[bool]
    """Whether a pass can start and stop at any depth, and work in int8."""
    depth: int

    def __init__(self, model: Any, own: Mapping[str, Tensor], arithmetic: Arithmetic) -> None:
        """`own` takes the place of the model's weights of those names, and the model stays as it is."""
        self._model, self._own, self.arithmetic = model, own, arithmetic

    def variant(self, arithmetic: Arithmetic, own: Mapping[str, Tensor] | None = None) -> Stack:
        return type(self)(self._model, self._own if own is None else own, arithmetic)

    def weights(self, first: int, last: int) -> dict[str, Tensor]:
        """What fine-tuning may change between two depths: never the embedding tables, which are most of the model."""
        table = self._model.get_input_embeddings().weight
        named = self._model.named_parameters()
        return {name: w for name, w in named if "embed" not in name and "pooler" not in name and w is not table}

    @abstractmethod
    def run(self, texts: Sequence[Tensor], first: int, depths: Sequence[int]) -> list[Tensor]:
        """From each text's [tokens, width] at the depth `first` to its [tokens, depths, width]."""


class _Bert(Stack):
    can_be_cut = True

    def __init__(self, model: Any, own: Mapping[str, Tensor], arithmetic: Arithmetic) -> None:
        super().__init__(model, own, arithmetic)
        self.depth = model.config.num_hidden_layers
        weights, shape = (
            {**dict(model.named_parameters()), **own},
            (model.config.num_attention_heads, model.config.layer_norm_eps),
        )

        def named(name: str) -> Weights:
            return weights[f"{name}.weight"], weights[f"{name}.bias"]

        self._layer = cache(lambda index: Layer(named, index, ("query", "key", "value"), shape, arithmetic))

    def weights(self, first: int, last: int) -> dict[str, Tensor]:
        between = tuple(f"encoder.layer.{index}." for index in range(first, last))
        return {name: tensor for name, tensor in super().weights(first, last).items() if name.startswith(between)}

    def run(self, texts: Sequence[Tensor], first: int, depths: Sequence[int]) -> list[Tensor]:
        lengths, states = [len(text) for text in texts], torch.cat(list(texts))
        runs, reached = runs_of(lengths), {first: states}
        if first == 0:
            states = torch.cat(
                [self._model.embeddings(inputs_embeds=own).flatten(0, 1) for own in by_run(states, runs)]
            )
        for index in range(first, max(depths)):
            layer = self._layer(index)
            states = layer.finish(states, layer.attend(states, runs, scaled_dot_product_attention))
            if index + 1 in depths:
                reached[index + 1] = states
        return list(torch.split(torch.stack([reached[depth] for depth in depths], dim=1), lengths))


class _Whole(Stack):
    """Any other architecture, as transformers runs it."""

    can_be_cut = False

    def __init__(self, model: Any, own: Mapping[str, Tensor], arithmetic: Arithmetic) -> None:
        super().__init__(model, own, arithmetic)
        self._twin = copy.deepcopy(model, {id(w): own.get(name, w) for name, w in model.named_parameters()})
        self.depth = len(self._states([model.get_input_embeddings().weight[:4].detach()])) - 1

    def _states(self, texts: Sequence[Tensor]) -> list[Tensor]:
        vectors = torch.nn.utils.rnn.pad_sequence(list(texts), batch_first=True)
        mask = torch.arange(vectors.shape[1]) < torch.tensor([len(text) for text in texts])[:, None]
        found = self._twin(
            inputs_embeds=vectors, attention_mask=mask.long().to(vectors.device), output_hidden_states=True
        )
        return [vectors, *found.hidden_states[1:]]

    def run(self, texts: Sequence[Tensor], first: int, depths: Sequence[int]) -> list[Tensor]:
        states = self._states(texts)
        chosen = torch.stack([states[depth] for depth in depths], dim=2)
        return [own[: len(text)] for own, text in zip(chosen, texts, strict=True)]


def stack_of(model: Any) -> Stack:
    config = model.config
    absolute = getattr(config, "position_embedding_type", "absolute") == "absolute"
    plain = config.model_type in _LIKE_BERT and absolute and config.hidden_act == "gelu" and not config.is_decoder
    return (_Bert if plain else _Whole)(model, {}, "float32")
