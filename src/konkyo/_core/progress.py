"""How long work reports on itself, without knowing who listens."""

from __future__ import annotations

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with the name of a task and the share of it that is done, from 0 to 1."""


def silent(task: str, done: float) -> None:
    """The listener that ignores progress."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """Report a step's own 0 to 1 as the stretch from `start` to `end` of the whole."""
    return lambda task, done: progress(task, start + done * (end - start))
