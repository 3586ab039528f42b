"""Which marks may be automatic: calibration, the error budget, the guards and the rules. No PyTorch."""

from __future__ import annotations

from typing import TYPE_CHECKING

from konkyo._core import lazy as _lazy

if TYPE_CHECKING:
    from konkyo.decide._threshold import threshold

__all__ = ["threshold"]

__getattr__ = _lazy.on_demand(__name__, {"threshold": "_threshold"})
