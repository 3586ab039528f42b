"""A question for the user, where a sheet can be read in two ways."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from konkyo._core.errors import InputError
from konkyo._files.options import ReadOptions, flag_of


@dataclass(frozen=True, slots=True)
class Choice:
    """One answer to the question, in a teacher's words."""

    label: str
    label_ja: str
    options: Mapping[str, Any]
    """The fields of `ReadOptions` that give this reading."""

    def applied_to(self, options: ReadOptions) -> ReadOptions:
        return replace(options, **self.options)

    def flags(self) -> str:
        words = []
        for field, given in self.options.items():
            for value in given if isinstance(given, tuple) else (given,):
                words += [flag_of(field)] if value is True else [flag_of(field), _typed(value)]
        return " ".join(words)


def _typed(value: str) -> str:
    value = "".join(char if char.isprintable() else " " for char in value)
    return value if value.isalnum() else f'"{value}"'


class AmbiguityError(InputError):
    """`question` and the choices' labels name no flag, so a screen can show them. `message` adds each one's flags."""

    def __init__(self, question: str, question_ja: str, choices: Sequence[Choice]) -> None:
        super().__init__(
            " ".join([question, *(f"{choice.label}: {choice.flags()}." for choice in choices)]),
            "".join([question_ja, *(f"{choice.label_ja}: {choice.flags()}。" for choice in choices)]),
        )
        self.question, self.question_ja, self.choices = question, question_ja, tuple(choices)

    def __reduce__(self) -> tuple[Any, ...]:
        return AmbiguityError, (self.question, self.question_ja, self.choices)
