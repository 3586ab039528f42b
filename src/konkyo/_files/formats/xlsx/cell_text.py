"""Text on its way into and out of a workbook's cell."""

from __future__ import annotations

import re
from collections.abc import Sequence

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
    """Refuse what Excel would call damage. It counts UTF-16 units, of which an emoji or 𠮟 takes two."""
    if len(text) * 2 <= _MAX_CELL_LENGTH:
        return
    if (length := len(text.encode("utf-16-le", "surrogatepass")) // 2) > _MAX_CELL_LENGTH:
        raise InputError(
            f"Row {row} has a cell of {length:,} characters as Excel counts them, and a workbook's cell holds "
            f"{_MAX_CELL_LENGTH:,}. Write .csv or .jsonl instead.",
            f"{row} 行目に、Excel の数え方で {length:,} 文字のセルがあり、ブックの上限 {_MAX_CELL_LENGTH:,} 文字を"
            "超えます。.csv か .jsonl に書き出してください。",
        )
