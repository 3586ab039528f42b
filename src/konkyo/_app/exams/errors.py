"""Refusals that are not about the shape of the input."""

from __future__ import annotations

from konkyo._core.errors import InputError


class NotFoundError(InputError):
    """The exam, question or answer is not there."""

    def __init__(self, what: str, what_ja: str) -> None:
        super().__init__(
            f"There is no such {what}. It may have been deleted.",
            f"その{what_ja}はありません。削除された可能性があります。",
        )


class ConflictError(InputError):
    """The request was sound, but the exam is not in the state that it assumes. Nothing was changed."""

    def __init__(self, code: str, message: str, message_ja: str) -> None:
        super().__init__(message, message_ja)
        self.code = code


def not_started() -> ConflictError:
    return ConflictError("not_ready", "Marking has not started yet.", "採点はまだ始まっていません。")
