"""The error that means "the input needs mending", and the checks on what a Python caller passes."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterable
from numbers import Integral
from pathlib import Path

from konkyo._core.messages import Text, in_japanese, tr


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


_SYSTEM_CAUSES = {
    errno.EACCES: tr("Permission denied"),
    errno.EPERM: tr("Operation not permitted"),
    errno.ENOENT: tr("No such file or directory"),
    errno.EISDIR: tr("Is a directory"),
    errno.ENOTDIR: tr("Not a directory"),
    errno.ENOSPC: tr("No space left on device"),
    errno.EROFS: tr("Read-only file system"),
    errno.ENAMETOOLONG: tr("File name too long"),
    errno.EADDRINUSE: tr("Address already in use"),
}


def cause_of(error: object) -> Text:
    """Word another error for a message: in both languages if it is Konkyo's own, or one of the system's usual ones."""
    if isinstance(error, InputError):
        return error.text
    if isinstance(error, OSError) and error.strerror:
        return Text(error.strerror, in_japanese(_SYSTEM_CAUSES.get(error.errno or 0, error.strerror)))
    message = error.args[0] if isinstance(error, Exception) and len(error.args) == 1 else error
    return message if isinstance(message, Text) else Text(str(error))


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
