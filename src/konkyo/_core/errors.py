"""The error that means "the input needs mending", and the checks on what a Python caller passes."""

from __future__ import annotations

import os
from collections.abc import Iterable
from numbers import Integral
from pathlib import Path

# The one error that means "the input needs mending".
from konkyo._core.messages import Text, in_japanese


class InputError(ValueError):
    """Bad input or usage. The message names the file, the row and the mend; the command exits with status 2.

    >>> InputError("Row 3 has no answer.", "3 行目に解答がありません。").in_language("ja")
    '3 行目に解答がありません。'
    """

    def __init__(self, message: str, message_ja: str | None = None) -> None:
        super().__init__(str(message))
        self.message = str(message)
        self.message_ja = message_ja or in_japanese(message)

    @property
    def text(self) -> Text:
        return Text(self.message, self.message_ja)

    def in_language(self, language: str) -> str:
        return self.message_ja if language == "ja" else self.message


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))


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
