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
        """A column that an earlier choice left out stays out."""
        ignored = (*options.ignore_columns, *self.options.get("ignore_columns", ()))
        return replace(options, **{**self.options, "ignore_columns": ignored})

    def flags(self) -> str:
        words = []
        for field, given in self.options.items():
            for value in given if isinstance(given, tuple) else (given,):
                words += [flag_of(field)] if value is True else [flag_of(field), _typed(str(value))]
        return " ".join(words)


def _typed(value: str) -> str:
    value = "".join(char if char.isprintable() else " " for char in value)
    return value if value.replace("_", "").replace("-", "").isalnum() else f'"{value}"'


class AmbiguityError(InputError):
    """`question` and the choices' labels name no flag, so a screen can show them. `message` adds each one's flags.

    `fields` are those of `ReadOptions` with which a person can give an answer that is not among the choices.
    """

    def __init__(
        self, question: str, question_ja: str, choices: Sequence[Choice] = (), fields: Sequence[str] = ()
    ) -> None:
        english = [question, *(f"{choice.label}: {choice.flags()}." for choice in choices)]
        japanese = [question_ja, *(f"{choice.label_ja}: {choice.flags()}。" for choice in choices)]
        if flags := [flag_of(field) for field in fields]:
            english.append(f"{'Or use' if choices else 'Use'} {' or '.join(flags)}.")
            japanese.append(f"{'、'.join(flags)} で{'も' * bool(choices)}指定できます。")
        super().__init__(" ".join(english), "".join(japanese))
        self.question, self.question_ja = question, question_ja
        self.choices, self.fields = tuple(choices), tuple(fields)

    def __reduce__(self) -> tuple[Any, ...]:
        return AmbiguityError, (self.question, self.question_ja, self.choices, self.fields)


def without_flags(error: InputError) -> tuple[str, str]:
    """What a screen says of a refusal, in English and Japanese."""
    if isinstance(error, AmbiguityError):
        return error.question, error.question_ja
    return error.message, error.message_ja


def prefixed(error: InputError, english: str, japanese: str) -> InputError:
    """The same refusal or question, with words in front."""
    if isinstance(error, AmbiguityError):
        return AmbiguityError(english + error.question, japanese + error.question_ja, error.choices, error.fields)
    return InputError(english + error.message, japanese + error.message_ja)
