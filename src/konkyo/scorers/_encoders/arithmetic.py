"""How the pretrained networks multiply. A model records its arithmetic, and marks with the one that calibrated it."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal

import torch
from scipy.linalg import hadamard
from torch import Tensor
from torch.nn.functional import linear

from konkyo._core.errors import InputError

Arithmetic = Literal["float32", "int8", "bfloat16"]
"""bfloat16 is for fine-tuning alone, and gives no prediction."""
Weights = tuple[Tensor, Tensor]
"""A matrix and its bias, or a layer norm's gain and shift."""
Affine = Callable[[Tensor], Tensor]

_MOST = 90
"""AVX2 adds two products in 16 bits, with one factor shifted to be positive: 2 (2 · 90) 90 is just under 2¹⁵."""
_MIXED_AT_ONCE = 32
_LEAST_GAIN = 0.05


def _is_allowed() -> bool:
    if (chosen := os.environ.get("KONKYO_ARITHMETIC") or "auto") not in ("auto", "float32"):
        raise InputError(f"KONKYO_ARITHMETIC is {chosen!r}. Set it to auto or float32.")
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
    """For a new model."""
    return "int8" if _is_allowed() and device.type == "cpu" and _has_exact_integers() else "float32"


def learning_arithmetic(device: torch.device) -> Arithmetic:
    """bfloat16 doubles the rate of a product on AMD's processors, the only ones with SSE4a, and halved it on a Xeon."""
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
    """The product alone, since attention's gradient is far slower in bfloat16."""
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
