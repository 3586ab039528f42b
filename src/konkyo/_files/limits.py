"""Sizes far above real use, past which a sheet is refused, and how a refusal names its place."""

from __future__ import annotations

from konkyo._core.errors import InputError
from konkyo._core.records import MAX_ANSWER_LENGTH
from konkyo._files.asking import prefixed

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
            f"the answer has {len(text):,} characters, and the limit is {MAX_ANSWER_LENGTH:,}. Shorten or remove it.",
            f"解答が {len(text):,} 文字あり、上限（{MAX_ANSWER_LENGTH:,} 文字）を超えます。短くするか除いてください。",
        )


def too_large(what: str, what_ja: str, limit: str, limit_ja: str = "") -> InputError:
    return InputError(
        f"{what} is over the limit of {limit}. Split the sheet into smaller files.",
        f"{what_ja}が上限（{limit_ja or limit}）を超えています。ファイルを分けてください。",
    )


def long_line(longest: int) -> InputError:
    return InputError(
        f"the line is over the limit of {longest:,} characters. Shorten it, or put each answer on a line of its own.",
        f"行の長さが上限（{longest:,} 文字）を超えています。短くするか、解答を 1 行に 1 件ずつ書いてください。",
    )
