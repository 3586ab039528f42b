"""Marks written exam answers, with the words that earned each mark.

The names in `__all__`, here and in the five sub-packages that it lists, are the public interface. Everything under a
leading underscore is private.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from konkyo._core import lazy as _lazy
from konkyo._core.error_budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.records import Answer, Mark, Reason, Result

if TYPE_CHECKING:
    from konkyo import decide, explain, metrics, papers, scorers
    from konkyo._files import read_sheet
    from konkyo._files.rubrics import key_from_dict
    from konkyo._grading.grader import Grader

__all__ = [
    "Answer", "Budget", "Grader", "InputError", "Mark", "Reason", "Result", "decide", "explain", "key_from_dict",
    "metrics", "papers", "read_sheet", "scorers",
]  # fmt: skip

_PACKAGES = ("decide", "explain", "metrics", "papers", "scorers")
__getattr__ = _lazy.on_demand(
    __name__,
    {
        "Grader": "_grading.grader",
        "key_from_dict": "_files.rubrics",
        "read_sheet": "_files",
        **{name: name for name in _PACKAGES},
    },
)
