"""Marks written exam answers, with the words that earned each mark.

The names in `__all__` are the public interface. Everything under a leading underscore is private.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from konkyo._core.budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.records import Answer, Mark, Reason, Result

if TYPE_CHECKING:
    from konkyo._files import read_sheet
    from konkyo._grading.grader import Grader

__all__ = ["Answer", "Budget", "Grader", "InputError", "Mark", "Reason", "Result", "read_sheet"]

_ON_DEMAND = {"Grader": "konkyo._grading.grader", "read_sheet": "konkyo._files"}


def __getattr__(name: str) -> Any:
    """Keeps `konkyo --help` quick, by leaving NumPy and the readers unloaded until they are used."""
    if name not in _ON_DEMAND:
        raise AttributeError(f"module 'konkyo' has no attribute {name!r}")
    return getattr(import_module(_ON_DEMAND[name]), name)
