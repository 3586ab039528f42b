"""Refuse a file: the limits on its size, how a refusal names its place, and the question where it is ambiguous."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from konkyo._core.errors import InputError
from konkyo._core.messages import Text, join, tr
from konkyo._core.records import MAX_ANSWER_LENGTH
from konkyo._files.sheets.options import ReadOptions, flag_of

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


@dataclass(frozen=True, slots=True)
class Choice:
    """One answer to the question, in a teacher's words."""

    label: Text
    options: Mapping[str, Any]
    """The fields of `ReadOptions` that give this reading."""

    def applied_to(self, options: ReadOptions) -> ReadOptions:
        """Apply this choice. A column that an earlier one left out stays out."""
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
    """A question for the user, where a sheet can be read in two ways.

    `question` and the choices' labels name no flag, so a screen can show them. `message` adds each one's flags.
    `fields` are those of `ReadOptions` with which a person can give an answer that is not among the choices.
    """

    def __init__(self, question: Text, choices: Sequence[Choice] = (), fields: Sequence[str] = ()) -> None:
        sentences = [tr("{label}: {flags}.", label=choice.label, flags=choice.flags()) for choice in choices]
        if flags := join(map(flag_of, fields), " or ", "、"):
            sentences.append(tr("Or use {flags}.", flags=flags) if choices else tr("Use {flags}.", flags=flags))
        super().__init__(join([question, *sentences]))
        self.question, self.choices, self.fields = question, tuple(choices), tuple(fields)

    def __reduce__(self) -> tuple[Any, ...]:
        return AmbiguityError, (self.question, self.choices, self.fields)


def on_screen(error: InputError) -> Text:
    """Word a refusal without the command line's flags."""
    return error.question if isinstance(error, AmbiguityError) else error.text


def prefixed(error: InputError, prefix: str) -> InputError:
    """Put words in front of a refusal or a question."""
    text = join([prefix, on_screen(error)], "", "")
    return AmbiguityError(text, error.choices, error.fields) if isinstance(error, AmbiguityError) else InputError(text)


def located(error: InputError, name: str, row: int | None = None, unit: str = "row") -> InputError:
    """Put the file and the row in front of a refusal. `unit` is "row", "line" or "record"."""
    if row is None:
        return prefixed(error, f"{name}: ")
    if unit == "record":
        return prefixed(error, tr("{name}, record {row}: ", name=name, row=row))
    return prefixed(error, tr("{name}, {unit} {row}: ", name=name, unit=unit, row=row))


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


def too_large(what: Text, limit: str) -> InputError:
    return InputError(
        tr("{what} is over the limit of {limit}. Split the sheet into smaller files.", what=what, limit=limit)
    )


def long_line(longest: int) -> InputError:
    return InputError(
        tr(
            "the line is over the limit of {longest:,} characters. Shorten it, or put each answer on a line of its "
            "own.",
            longest=longest,
        )
    )
