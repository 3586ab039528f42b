"""The models, and what a model of your own subclasses."""

from __future__ import annotations

from typing import TYPE_CHECKING

from konkyo._core import lazy as _lazy

if TYPE_CHECKING:
    from konkyo.scorers._base import Scorer, Settings, TrainingSet
    from konkyo.scorers._registry import model_names

__all__ = ["Scorer", "Settings", "TrainingSet", "model_names"]

__getattr__ = _lazy.on_demand(
    __name__, {"Scorer": "_base", "Settings": "_base", "TrainingSet": "_base", "model_names": "_registry"}
)
