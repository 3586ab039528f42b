"""The error budget that a user sets."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from numbers import Real

from konkyo._core.errors import InputError, wrong_argument
from konkyo._core.messages import tr


@dataclass(frozen=True, slots=True, kw_only=True)
class Budget:
    """How many automatic marks may be wrong. Both limits apply; `konkyo.decide.threshold` has the method.

    >>> Budget(max_error=0.02).max_auto_error
    0.1
    """

    max_error: float = 0.05
    """Wrong automatic marks as a share of all graded answers. It is kept on average."""
    max_auto_error: float = 0.10
    """Wrong automatic marks as a share of the automatic ones. It is kept about 9 times in 10."""
    confidence: float | None = None
    """Keep both limits with this confidence instead."""
    tolerance: float = 0
    """A mark is wrong when its differences from the marker's, summed over criteria, exceed this."""

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if not isinstance(value, Real) and (name, value) != ("confidence", None):
                raise wrong_argument(name, value, "Give a number. For 5 %, write 0.05.")
        for flag, share in (("--max-error", self.max_error), ("--max-auto-error", self.max_auto_error)):
            if not 0 <= share <= 1:
                raise InputError(
                    tr(
                        "{flag} is {share:g}, but must be a share from 0 to 1. For 5 %, write 0.05.",
                        flag=flag,
                        share=share,
                    )
                )
        if self.confidence is not None and not 0 < self.confidence < 1:
            raise InputError(
                tr(
                    "--confidence is {confidence:g}, but must lie between 0 and 1. Try 0.95.",
                    confidence=self.confidence,
                )
            )
        if not 0 <= self.tolerance < math.inf:
            raise InputError(
                tr("--tolerance is {tolerance:g}, but must be a number of points, 0 or more.", tolerance=self.tolerance)
            )


def as_budget(value: object, default: Budget) -> Budget:
    if value is not None and not isinstance(value, Budget):
        raise wrong_argument("budget", value, "Give a konkyo.Budget, such as Budget(max_error=0.05).")
    return value or default
