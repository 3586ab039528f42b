"""The one error that means "the input needs mending"."""

from __future__ import annotations

from collections.abc import Iterable


class InputError(ValueError):
    """Bad input or usage. The message names the file, the row and the mend; the command exits with status 2.

    >>> InputError("Row 3 has no answer.", "3 行目に解答がありません。").in_language("ja")
    '3 行目に解答がありません。'
    """

    def __init__(self, message: str, message_ja: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.message_ja = message_ja or message

    def in_language(self, language: str) -> str:
        return self.message_ja if language == "ja" else self.message


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))
