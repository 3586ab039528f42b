"""Refuse a file: the limits on its size, how a refusal names its place, and the question where it is ambiguous."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import MAX_ANSWER_LENGTH
from konkyo._files.sheets.options import ReadOptions, flag_of

# A question for the user, where a sheet can be read in two ways.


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


# Sizes far above real use, past which a sheet is refused, and how a refusal names its place.


MEGABYTE = 2**20
MAX_FILE_BYTES = 256 * MEGABYTE
"""Of a file that is held in memory. A streamed one may have any size."""
MAX_JSON_DOCUMENT_BYTES = 64 * MEGABYTE
MAX_JSON_CONTAINERS = 3_000_000
"""Lists and objects, each of which takes far more memory than its two brackets."""
MAX_UNPACKED_BYTES = 200 * MEGABYTE
MAX_LINE_LENGTH = 4_000_000
MAX_COLUMNS = 2_000
MAX_ROWS = 2_000_000
MAX_CELLS = 20_000_000
MAX_NESTING = 32
MAX_SCORE = 1_000_000
SAMPLE_ROWS = 2_000
"""How many leading rows the guesses look at."""


def place(name: str, row: int | None = None, unit: str = "row") -> str:
    return name if row is None else f"{name}, {unit} {row}"


def located(error: InputError, name: str, row: int | None = None, unit: str = "row") -> InputError:
    """The same refusal, with the file and row in front."""
    place_ja = name if row is None else f"{name} の {row} {'件' if unit == 'record' else '行'}目"
    return prefixed(error, f"{place(name, row, unit)}: ", f"{place_ja}: ")


def shown(value: object, length: int = 60) -> str:
    """A value, quoted, short and safe to print on a terminal."""
    text = "".join(char if char.isprintable() else " " for char in str(value)[: length + 1])
    return f'"{text[:length]}…"' if len(text) > length else f'"{text}"'


def check_answer_length(text: str) -> None:
    if len(text) > MAX_ANSWER_LENGTH:
        raise InputError(
            tr(
                "the answer has {count:,} characters, and the limit is {max_answer_length:,}. Shorten or remove it.",
                count=len(text),
                max_answer_length=MAX_ANSWER_LENGTH,
            )
        )


def too_large(what: str, what_ja: str, limit: str, limit_ja: str = "") -> InputError:
    return InputError(
        f"{what} is over the limit of {limit}. Split the sheet into smaller files.",
        f"{what_ja}が上限（{limit_ja or limit}）を超えています。ファイルを分けてください。",
    )


def long_line(longest: int) -> InputError:
    return InputError(
        tr(
            "the line is over the limit of {longest:,} characters. Shorten it, or put each answer on a line of its "
            "own.",
            longest=longest,
        )
    )
