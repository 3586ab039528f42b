"""Text on a page: both languages side by side, and other people's text made harmless."""

from __future__ import annotations

import re
from functools import lru_cache

from markupsafe import Markup, escape

from konkyo._core.records import plain_number

WORDS = {
    "review": ("Needs review", "要確認"),
    "auto": ("Automatic", "自動採点"),
    "marked": ("By a person", "人が採点"),
    "question": ("Question", "設問"),
    "answer": ("Answer", "答案"),
    "criterion": ("Criterion", "観点"),
    "evidence": ("Evidence", "根拠"),
    "score": ("Score", "得点"),
    "total": ("Total", "合計"),
    "blank": ("(blank)", "（無答）"),
}
"""Terms that every page must word alike, in English and Japanese."""

# Controls, the characters that reorder the text around them, and those that UTF-8 or HTML cannot hold.
_UNSHOWABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_LINE_BREAK = re.compile("\r\n|[\r\n\x0b\x0c\u2028\u2029]")


def as_html(value: object) -> Markup:
    """Escaped text on one line of source. A control character is shown by its number, as ⟨U+0000⟩."""
    if isinstance(value, Markup):
        return value
    visible = _UNSHOWABLE.sub(lambda match: f"⟨U+{ord(match.group()):04X}⟩", str(value))
    return Markup(_LINE_BREAK.sub("&#10;", str(escape(visible))))


@lru_cache(maxsize=4096)
def say(english: str, japanese: str) -> Markup:
    """Both wordings; the page's language decides which one shows."""
    return Markup(f'<span class="en">{as_html(english)}</span><span class="ja">{as_html(japanese)}</span>')


def word(key: str) -> Markup:
    return say(*WORDS[key])


def points(score: float) -> str:
    return str(plain_number(score)).replace("-", "−")


def percent(chance: float) -> str:
    """Never 100% for a chance that is less than certain."""
    return f"{100 if chance >= 1 else min(round(chance * 100), 99)}%"
