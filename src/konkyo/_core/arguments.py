"""Checks on what a Python caller passes. Each refusal says what to pass instead."""

from __future__ import annotations

import os
from numbers import Integral
from pathlib import Path

from konkyo._core.errors import InputError


def wrong_argument(name: str, value: object, mend: str) -> InputError:
    shown = " ".join(repr(value).split())
    return InputError(f"{name} is {shown if len(shown) <= 60 else f'a {type(value).__name__}'}. {mend}")


def as_path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise wrong_argument(name, value, "Give a path, as a string or a pathlib.Path.")
    return Path(value)


def as_whole_number(name: str, value: object) -> int:
    if not isinstance(value, Integral):
        raise wrong_argument(name, value, "Give a whole number.")
    return int(value)
