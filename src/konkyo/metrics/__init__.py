"""Agreement with a marker, and how plausible and how faithful evidence is. Arrays and callables in, no PyTorch."""

from __future__ import annotations

from typing import TYPE_CHECKING

from konkyo._core import lazy as _lazy

if TYPE_CHECKING:
    from konkyo.metrics._agreement import qwk
    from konkyo.metrics._evidence import comprehensiveness, removal_ratio, span_f1, sufficiency

__all__ = ["comprehensiveness", "qwk", "removal_ratio", "span_f1", "sufficiency"]

__getattr__ = _lazy.on_demand(
    __name__,
    {
        "qwk": "_agreement",
        "span_f1": "_evidence",
        "comprehensiveness": "_evidence",
        "removal_ratio": "_evidence",
        "sufficiency": "_evidence",
    },
)
