"""Agreement with a marker, and how plausible and how faithful evidence is. Arrays and callables in, no PyTorch."""

from __future__ import annotations

from typing import TYPE_CHECKING

from konkyo._core import lazy as _lazy

if TYPE_CHECKING:
    from konkyo.metrics._agreement import qwk
    from konkyo.metrics._faithfulness import comprehensiveness, removal_ratio, sufficiency
    from konkyo.metrics._plausibility import span_f1

__all__ = ["comprehensiveness", "qwk", "removal_ratio", "span_f1", "sufficiency"]

__getattr__ = _lazy.on_demand(
    __name__,
    {
        "qwk": "_agreement",
        "span_f1": "_plausibility",
        "comprehensiveness": "_faithfulness",
        "removal_ratio": "_faithfulness",
        "sufficiency": "_faithfulness",
    },
)
