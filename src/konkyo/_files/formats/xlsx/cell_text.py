"""A workbook's stored values as the text that a person sees, and back."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import lru_cache

from konkyo._core.errors import InputError

_MAX_CELL_LENGTH = 32_767
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def unescaped(runs: Sequence[str]) -> str:
    """XML cannot hold control characters, so workbooks write a carriage return as _x000D_, within one run of text."""
    if "_x" not in (text := "".join(runs)):
        return text
    text = "".join(_ESCAPE.sub(lambda match: chr(int(match[1], 16)), run) for run in runs)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def check_cell_length(text: str, row: int) -> None:
    if len(text) > _MAX_CELL_LENGTH:
        raise InputError(
            f"Row {row} has a cell of {len(text):,} characters, and a workbook's cell holds {_MAX_CELL_LENGTH:,}. "
            "Write .csv or .jsonl instead.",
            f"{row} 行目に {len(text):,} 文字のセルがあり、ブックの上限 {_MAX_CELL_LENGTH:,} 文字を超えます。"
            ".csv か .jsonl に書き出してください。",
        )


@lru_cache(maxsize=256)
def _is_date_format(code: str) -> bool:
    return bool(re.search("[ymdhs]", re.sub(r'"[^"]*"|\[[^\]]*\]|[\\_*].', "", code[:255]), re.I))


def number_text(stored: str, format_code: str, from_1904: bool) -> str:
    value = float(stored)
    if format_code.endswith("%"):
        return f"{value * 100:.15g}%"
    if format_code and 0 <= value < 2_900_000 and _is_date_format(format_code):
        moment = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30)
        moment += timedelta(seconds=round(value * 86_400))
        return str(moment.time() if value < 1 else moment).removesuffix(" 00:00:00")
    if value.is_integer() and abs(value) < 1e20:
        # The format 000 is how a workbook keeps the zeros of an id.
        zeros = re.fullmatch("(0{1,30})(?:_.)?", format_code)
        return str(int(value)).zfill(len(zeros[1]) if zeros and value >= 0 else 0)
    return f"{value:.15g}"
