"""The fonts of the marked papers, and the measuring and wrapping of text in them."""

from __future__ import annotations

import unicodedata
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

import regex
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from konkyo._core.scan import UNREAD

_FONTS = (("matplotlib_fontja", "fonts/ipaexg.ttf"), ("matplotlib", "mpl-data/fonts/ttf/DejaVuSans.ttf"))
"""IPAex Gothic, and a font for the letters and symbols that it lacks, each in the package that ships it."""

_CLOSING = "、。，．・：；？！ー）」』】〕ぁぃぅぇぉっゃゅょァィゥェォッャュョ"
_UNBROKEN = regex.compile(
    rf"(?:[^ \u3000]{{0,20}}\xa0[^ \u3000]*|[（「『【〔]*(?:[!-\u1fff]+|.)[{_CLOSING}]*)[ \u3000]*"
)
"""Words joined by a space that does not break; or one word or character, with its punctuation."""
_UNSEEN = regex.compile(r"[\p{Cc}\p{Cf}\p{Variation_Selector}]")


@cache
def _font(index: int) -> TTFont:
    package, file = _FONTS[index]
    # To import the package would change how every plot in the process looks.
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    font = TTFont(f"konkyo-{index}", str(Path(spec.origin).parent / file))
    pdfmetrics.registerFont(font)
    return font


@cache
def _glyph(char: str) -> tuple[str, str, float]:
    """Give a character's font, what is printed for it, and its width as a share of the size."""
    char = " " if char == "\xa0" else char
    for font in map(_font, range(len(_FONTS))):
        if ord(char) in font.face.charToGlyph:
            return font.fontName, char, font.stringWidth(char, 1)
    return _glyph(UNREAD)


def runs(line: str) -> list[tuple[str, str]]:
    """Split a line into stretches of one font, each after its font's name."""
    stretches = groupby(map(_glyph, line), key=lambda glyph: glyph[0])
    return [(font, "".join(glyph[1] for glyph in glyphs)) for font, glyphs in stretches]


@lru_cache(maxsize=4096)
def width_of(line: str) -> float:
    """As a multiple of the size."""
    return sum(_glyph(char)[2] for char in line)


def _printable(line: str) -> str:
    # Only accents are composed, since NFC would also change the form of a name's kanji.
    line = regex.sub(r".\p{M}+", lambda found: unicodedata.normalize("NFC", found[0]), line)
    return _UNSEEN.sub("", line.replace("\t", " "))


@lru_cache(maxsize=1024)
def wrapped(text: str, width: float) -> tuple[str, ...]:
    """Break text into lines of at most `width` sizes. No line starts with closing punctuation, if that can be."""
    lines = []
    for paragraph in filter(str.strip, map(_printable, text.splitlines())):
        line = ""
        for word in _UNBROKEN.findall(paragraph):
            for piece in word if width_of(word.rstrip()) > width else [word]:
                if line and width_of((line + piece).rstrip()) > width:
                    lines.append(line.rstrip())
                    line = ""
                line += piece
        lines.append(line.rstrip())
    return tuple(lines)
