"""Messages in two languages. The code has the English, and `messages.ja.json` has the Japanese for each."""

from __future__ import annotations

import json
import locale
import math
import os
import re
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal, localcontext
from functools import cache
from pathlib import Path


class Text(str):
    """A message in English that carries its Japanese, since a page or a record may need both."""

    ja: str

    def __new__(cls, english: str, japanese: str | None = None) -> Text:
        text = super().__new__(cls, english)
        text.ja = in_japanese(english) if japanese is None else japanese
        return text

    def in_language(self, language: str) -> str:
        return self.ja if language == "ja" else str(self)


def in_japanese(text: str) -> str:
    """The Japanese of a `Text`. Any other string, such as a name, is the same in both languages."""
    return text.ja if isinstance(text, Text) else text


def terminal_language() -> str:
    """The language that the commands speak: KONKYO_LANGUAGE, or else Japanese under a Japanese locale."""
    chosen = (os.environ.get(name) for name in ("KONKYO_LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    # Windows sets none of those, and calls its locale Japanese_Japan.
    name = next(filter(None, chosen), None) or locale.setlocale(locale.LC_CTYPE)
    return "ja" if re.match(r"ja(panese)?(?![a-z])", name, re.IGNORECASE) else "en"


def for_terminal(text: str) -> str:
    return in_japanese(text) if terminal_language() == "ja" else str(text)


class Figure(float):
    """A number that is shown as a teacher rounds it, with a half going up. Python shows 1.25 as 1.2.

    >>> f"{Figure(1.25):.1f} {Figure(1.005):.2f} {Figure(0.125):.0%}"
    '1.3 1.01 13%'
    """

    def __format__(self, spec: str) -> str:
        if not (spec.endswith(("f", "%")) and "." in spec and math.isfinite(self)):
            return super().__format__(spec)
        with localcontext(rounding=ROUND_HALF_UP):
            # Twelve digits drop the error of binary fractions, by which 1.005 lies below the half.
            return format(Decimal(super().__format__(".12g")), spec)


@cache
def catalogue() -> dict[str, str]:
    """The Japanese of every message, by its English."""
    return dict(json.loads(Path(__file__).with_name("messages.ja.json").read_bytes()))


def tr(english: str, /, **values: object) -> Text:
    """Look a message up in the catalogue, and fill in its `{names}` in both languages. A value may be a `Text` too.

    Where the same English has two translations, one of them ends in " §" and a word that tells them apart.
    """
    values = {name: Figure(value) if isinstance(value, float) else value for name, value in values.items()}
    translated = {name: value.ja if isinstance(value, Text) else value for name, value in values.items()}
    return Text(english.partition(" §")[0].format(**values), catalogue()[english].format(**translated))


def join(parts: Iterable[str], english: str = " ", japanese: str = "") -> Text:
    """Join messages: by default as sentences, which Japanese does not part by spaces."""
    present = [part for part in parts if part]
    return Text(english.join(present), japanese.join(map(in_japanese, present)))
