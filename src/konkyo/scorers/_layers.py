"""Run an encoder's transformer layers: on which device, in which arithmetic, and with no work on padding."""

from __future__ import annotations

import copy
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from typing import Any, ClassVar, Literal, NamedTuple

import torch
from scipy.linalg import hadamard
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, linear, scaled_dot_product_attention

from konkyo._core.errors import InputError
from konkyo._core.messages import tr

Arithmetic = Literal["float32", "int8", "bfloat16"]
"""bfloat16 is for fine-tuning alone, and gives no prediction."""
Weights = tuple[Tensor, Tensor]
"""A matrix and its bias, or a layer norm's gain and shift."""
Affine = Callable[[Tensor], Tensor]

_MOST = 90
"""AVX2 adds two products in 16 bits, with one factor shifted to be positive: 2 (2 · 90) 90 is just under 2¹⁵."""
_MIXED_AT_ONCE = 32
_LEAST_GAIN = 0.05

Attention = Callable[[Tensor, Tensor, Tensor], Tensor]
"""From queries, keys and values to what each query gathers. All are [texts, heads, tokens, head width]."""

_TOKENS_IN_CACHE, _TOKENS_ON_A_GPU = 320, 8192

_LIKE_BERT = ("bert", "roberta", "xlm-roberta", "camembert")


def pick_device(name: str) -> torch.device:
    """The device of that name. "auto" takes CUDA or Apple's MPS where there is one."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    available = [kind for kind, there in present.items() if there]
    if name == "auto":
        return torch.device(available[0])
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if name not in (*available, *gpus):
        raise InputError(
            tr(
                "This machine has no device {name!r}. Give --device one of: auto, {available}.",
                name=name,
                available=", ".join(available),
            )
        )
    return torch.device(name)


def _is_allowed() -> bool:
    if (chosen := os.environ.get("KONKYO_ARITHMETIC") or "auto") not in ("auto", "float32"):
        raise InputError(tr("KONKYO_ARITHMETIC is {chosen!r}. Set it to auto or float32.", chosen=chosen))
    return chosen == "auto"


def _integer_product(whole: Tensor, steps: Tensor) -> Affine:
    """x ↦ (x - _MOST) Wᵀ for bytes x, by oneDNN, where W is `whole` with each row times its step."""
    packed, zeros = torch.ops.onednn.qlinear_prepack(whole.to(torch.int8), None), steps.new_zeros(len(steps)).long()
    return lambda shifted: torch.ops.onednn.qlinear_pointwise(
        shifted, 1.0, _MOST, packed, steps, zeros, None, 1.0, 0, torch.float32, "none", [], ""
    )


@cache
def _has_exact_integers() -> bool:
    if not (torch.backends.cpu.get_cpu_capability().startswith("AVX") and torch.backends.mkldnn.is_available()):
        return False
    product = _integer_product(torch.full((32, 64), _MOST), torch.ones(32))
    return bool((product(torch.full((32, 64), 2 * _MOST, dtype=torch.uint8)) == 64 * _MOST**2).all())


def best_arithmetic(device: torch.device) -> Arithmetic:
    """The arithmetic for a new model. A model records it, and marks with the one that calibrated it."""
    return "int8" if _is_allowed() and device.type == "cpu" and _has_exact_integers() else "float32"


def learning_arithmetic(device: torch.device) -> Arithmetic:
    """The arithmetic for fine-tuning.

    bfloat16 doubles the rate of a product on AMD's processors, the only ones with SSE4a, and halved it on a Xeon.
    """
    has: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    pays = device.type == "cpu" and has.get("avx512_bf16") and has.get("sse4a")
    return "bfloat16" if _is_allowed() and pays else "float32"


def _steps(rows: Tensor) -> Tensor:
    """For each row, the step at which its largest value is _MOST."""
    return rows.abs().amax(dim=1, keepdim=True).clamp_(min=1e-20).div_(_MOST)


class _Int8:
    """x Wᵀ + b, with each token and each row of W rounded on a scale of its own, so that no text affects another.

    A few huge channels would leave the others no precision. So the gain and shift of the norm before it move into the
    weights (Xiao et al. 2023, arXiv:2211.10438), and a Hadamard matrix H spreads what remains, since
    x Wᵀ = (x H)(W H)ᵀ / size (Ashkboos et al. 2024, arXiv:2404.00456).
    """

    def __init__(self, matrix: Tensor, bias: Tensor, norm: Weights | None) -> None:
        self._undoing = None
        if norm is not None:
            gain, shift = norm[0].abs().clamp(min=_LEAST_GAIN), norm[1]
            matrix, bias, self._undoing = matrix * gain, bias + (matrix * shift).sum(dim=1), (1 / gain, -shift / gain)
        size = math.gcd(matrix.shape[1], _MIXED_AT_ONCE)
        # Rudin-Shapiro signs keep inputs that are all positive from piling up in one channel.
        signs = [[(-1) ** (row & row >> 1).bit_count()] for row in range(size)]
        self._mixer = matrix.new_tensor(hadamard(size) * signs)
        mixed = self._mixed(matrix) / size
        steps, self._bias, self._shift = _steps(mixed), bias, bias.new_tensor(_MOST + 0.5)
        whole = (mixed / steps).round()
        if matrix.is_cpu and _has_exact_integers():
            self._product = _integer_product(whole, steps[:, 0])
        else:
            # The same whole numbers, multiplied as floats.
            self._product = lambda shifted: linear(shifted.float() - _MOST, whole) * steps[:, 0]

    def _mixed(self, rows: Tensor) -> Tensor:
        return (rows.reshape(-1, len(self._mixer)) @ self._mixer).view(rows.shape)

    def __call__(self, rows: Tensor) -> Tensor:
        if self._undoing is not None:
            rows = torch.addcmul(self._undoing[1], rows, self._undoing[0])
        mixed = self._mixed(rows)
        steps = _steps(mixed)
        # The cast cuts off the fraction, so the half in the shift makes it round.
        sums = self._product(torch.addcmul(self._shift, mixed, steps.reciprocal(), out=mixed).to(torch.uint8))
        return torch.addcmul(self._bias, sums, steps, out=sums)


def _in_bfloat16(rows: Tensor, matrix: Tensor, bias: Tensor) -> Tensor:
    """Multiply in bfloat16. Only the product is, since attention's gradient is far slower in it."""
    return linear(rows.bfloat16(), matrix.bfloat16()) + bias


def affine(parts: Sequence[Weights], arithmetic: Arithmetic, norm: Weights | None = None) -> Affine:
    """From [tokens, width] to the parts' outputs side by side. `norm` is the layer norm that gives the input.

    int8 has no gradient, and does not follow its weights as they learn.
    """
    if arithmetic == "int8":
        return _Int8(torch.cat([matrix for matrix, _ in parts]), torch.cat([bias for _, bias in parts]), norm)
    product = _in_bfloat16 if arithmetic == "bfloat16" else linear
    if len(parts) == 1:
        return lambda rows: product(rows, *parts[0])
    return lambda rows: torch.cat([product(rows, *part) for part in parts], dim=1)


class Run(NamedTuple):
    """Neighbouring texts of one length, which attend in one call."""

    texts: int
    length: int


def runs_of(lengths: Sequence[int]) -> list[Run]:
    return [Run(len(list(same)), length) for length, same in groupby(lengths)]


def _by_run(rows: Tensor, runs: Sequence[Run]) -> list[Tensor]:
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
    """A transformer layer as BERT and DeBERTa have it, over texts laid end to end, so that nothing is padded."""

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
        prefix = f"encoder.layer.{index}"
        before = named(f"encoder.layer.{index - 1}.output.LayerNorm" if index else "embeddings.LayerNorm")
        self._norms = named(f"{prefix}.attention.output.LayerNorm"), named(f"{prefix}.output.LayerNorm")
        self._project = affine([named(f"{prefix}.attention.self.{name}") for name in projections], arithmetic, before)
        self._mix = affine([named(f"{prefix}.attention.output.dense")], arithmetic)
        self._widen = affine([named(f"{prefix}.intermediate.dense")], arithmetic, self._norms[0])
        self._narrow = affine([named(f"{prefix}.output.dense")], arithmetic)

    def attend(self, states: Tensor, runs: Sequence[Run], attention: Attention) -> Tensor:
        gathered = []
        for projected in _by_run(self._project(states), runs):
            queries, keys, values = projected.view(*projected.shape[:2], 3, self._heads, -1).permute(2, 0, 3, 1, 4)
            gathered.append(attention(queries, keys, values).transpose(1, 2).reshape(-1, states.shape[1]))
        return gathered[0] if len(gathered) == 1 else torch.cat(gathered)

    def finish(self, states: Tensor, gathered: Tensor) -> Tensor:
        """The rest of the layer, which treats each token alone."""
        mixed = normalise(self._mix(gathered) + states, self._norms[0], self._epsilon)
        return normalise(self._narrow(gelu(self._widen(mixed))) + mixed, self._norms[1], self._epsilon)


class Stack(ABC):
    """An encoder's layers. Depth 0 is the token vectors, and depth n the output of the nth layer."""

    can_be_cut: ClassVar[bool]
    """Whether a pass can start and stop at any depth, and work in int8."""
    depth: int

    def __init__(self, model: Any, overrides: Mapping[str, Tensor], arithmetic: Arithmetic) -> None:
        """`overrides` take the place of the model's weights of those names, and the model stays as it is."""
        self._model, self._overrides, self.arithmetic = model, overrides, arithmetic

    def variant(self, arithmetic: Arithmetic, overrides: Mapping[str, Tensor] | None = None) -> Stack:
        return type(self)(self._model, self._overrides if overrides is None else overrides, arithmetic)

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

    def __init__(self, model: Any, overrides: Mapping[str, Tensor], arithmetic: Arithmetic) -> None:
        super().__init__(model, overrides, arithmetic)
        self.depth = model.config.num_hidden_layers
        weights = {**dict(model.named_parameters()), **overrides}
        shape = model.config.num_attention_heads, model.config.layer_norm_eps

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
                [self._model.embeddings(inputs_embeds=part).flatten(0, 1) for part in _by_run(states, runs)]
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

    def __init__(self, model: Any, overrides: Mapping[str, Tensor], arithmetic: Arithmetic) -> None:
        super().__init__(model, overrides, arithmetic)
        self._twin = copy.deepcopy(model, {id(w): overrides.get(name, w) for name, w in model.named_parameters()})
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
        return [padded[: len(text)] for padded, text in zip(chosen, texts, strict=True)]


def stack_of(model: Any) -> Stack:
    config = model.config
    absolute = getattr(config, "position_embedding_type", "absolute") == "absolute"
    plain = config.model_type in _LIKE_BERT and absolute and config.hidden_act == "gelu" and not config.is_decoder
    return (_Bert if plain else _Whole)(model, {}, "float32")
