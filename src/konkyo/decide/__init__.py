"""Which marks may be automatic: calibration, the error budget, the guards, keys and rules. No PyTorch."""

from __future__ import annotations

from typing import TYPE_CHECKING

from konkyo._core import lazy as _lazy

if TYPE_CHECKING:
    from konkyo.decide._keys import Judgement, Key, judge
    from konkyo.decide._threshold import threshold

__all__ = ["Judgement", "Key", "judge", "threshold"]

__getattr__ = _lazy.on_demand(
    __name__, {"threshold": "_threshold", **dict.fromkeys(("Judgement", "Key", "judge"), "_keys")}
)
