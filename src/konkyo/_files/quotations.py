"""Evidence in a table cell: quotations from the answer, separated by "|"."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

from konkyo._core.errors import InputError
from konkyo._core.records import Span
from konkyo._files.limits import shown
from konkyo._text.wording import fold_with_places

NO_EVIDENCE = "[]"
NOT_ANNOTATED = "[?]"
_MOST_TRIES = 200
_PINNED = re.compile(r"(.*)\[([0-9]{1,6}):([0-9]{1,6})\]", re.S)
_STRAIGHT = str.maketrans("‘’“”–—", "''\"\"--")


def read_quotations(cell: str, text: str) -> tuple[Span, ...] | None:
    """None where the cell says that nobody has looked. A quotation is sought after the one before it, then anywhere."""
    cell = cell.strip()
    if cell in (NO_EVIDENCE, NOT_ANNOTATED):
        return () if cell == NO_EVIDENCE else None
    spans: list[Span] = []
    for piece in re.split("[|｜]", cell):
        if quotation := piece.strip():
            span = _find(quotation, text, spans[-1][1] if spans else 0)
            if span is None and not spans and cell in ("-", "ー", "－", "なし", "none", "None"):
                return ()
            if span is None:
                raise InputError(
                    f"the evidence {shown(quotation)} is not in the answer. Copy the words from it exactly, "
                    'with "|" between quotations.',
                    f"根拠 {shown(quotation)} が解答の中にありません。解答からそのまま写し、複数あれば「|」で"
                    "区切ってください。",
                )
            spans.append(span)
    return tuple(spans)


def _find(quotation: str, text: str, after: int) -> Span | None:
    if pinned := _PINNED.fullmatch(quotation):
        start, end = int(pinned[2]), int(pinned[3])
        if start < end <= len(text) and _without_bars(text[start:end]) == pinned[1].strip():
            return start, end
    unwrapped = quotation[1:-1] if re.fullmatch(r'[「『"“].+[」』"”]', quotation, re.S) else quotation
    for words in (quotation, unwrapped):
        if (start := _position(words, text, after)) >= 0:
            return start, start + len(words)
    # People retype quotations, with other widths, capitals and line breaks.
    folded, origins = _folded(text)
    words = _folded(unwrapped)[0]
    start = _position(words, folded, bisect_left(origins, (after, 0))) if words else -1
    return (origins[start][0], origins[start + len(words) - 1][1]) if start >= 0 else None


def _position(words: str, text: str, after: int) -> int:
    """Prefer whole words, so that "air" is not found inside "fair"."""
    first = -1
    for start in (after, 0):
        position = text.find(words, start)
        for _ in range(_MOST_TRIES):
            if position < 0:
                break
            end = position + len(words)
            if not inside_word(text, position) and not inside_word(text, end):
                return position
            first = position if first < 0 else first
            position = text.find(words, position + 1)
    return first


def inside_word(text: str, position: int) -> bool:
    pair = text[position - 1 : position + 1] if position else ""
    return len(pair) == 2 and pair.isascii() and pair.isalnum()


@lru_cache(maxsize=4)
def _folded(text: str) -> tuple[str, list[Span]]:
    """The text without width, case or spacing, and where each of its characters came from."""
    folded, places = fold_with_places(text)
    origins = [place for character, place in zip(folded, places, strict=True) if character != " "]
    return folded.replace(" ", "").translate(_STRAIGHT), origins


def _without_bars(words: str) -> str:
    return re.sub("[|｜]", "¦", words).strip()


def write_quotations(spans: Sequence[Span], text: str) -> str:
    """Plain quotations where they lead back to the same spans; otherwise each is pinned, as in "気圧 [12:14]"."""
    plain = "|".join(text[start:end] for start, end in spans)
    try:
        if read_quotations(plain, text) == tuple(spans):
            return plain
    except InputError:
        pass
    return "|".join(f"{_without_bars(text[start:end])} [{start}:{end}]" for start, end in spans)
