"""Feature maps, each a function of a plain callable, and the words that they point to."""

from __future__ import annotations

from typing import TYPE_CHECKING

from konkyo._core import lazy as _lazy

if TYPE_CHECKING:
    from konkyo.explain._attributions import attributions, feature_map
    from konkyo.explain._explanation import Explanation, best_threshold, flagged, occlusion

__all__ = ["Explanation", "attributions", "best_threshold", "feature_map", "flagged", "occlusion"]

__getattr__ = _lazy.on_demand(
    __name__,
    {
        "attributions": "_attributions",
        "feature_map": "_attributions",
        "Explanation": "_explanation",
        "occlusion": "_explanation",
        "best_threshold": "_explanation",
        "flagged": "_explanation",
    },
)
