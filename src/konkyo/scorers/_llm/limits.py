"""How hard the user lets a run press their server."""

from __future__ import annotations

import os
import re

from konkyo._core.errors import InputError

_ROUNDS_A_BATCH = 5
_SMALLEST_BATCH = 20


def _limit(variable: str, usual: int) -> int:
    if not re.fullmatch("[1-9][0-9]{0,4}", given := os.environ.get(variable) or str(usual)):
        raise InputError(f"{variable} is {given!r}. Set it to a whole number, 1 or more.")
    return int(given)


def seconds_for_a_reply() -> int:
    return _limit("KONKYO_LLM_SECONDS", 120)


def requests_at_once() -> int:
    return _limit("KONKYO_LLM_AT_ONCE", 4)


def answers_a_batch() -> int:
    """Enough to keep the server busy, and few enough that a slow one is seen to make progress."""
    return max(_SMALLEST_BATCH, _ROUNDS_A_BATCH * requests_at_once())
