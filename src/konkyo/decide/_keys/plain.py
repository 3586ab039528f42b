"""Text in one width and one notation, which remembers where each character was typed."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass

import regex

from konkyo._core.records import Span

_PIECE = regex.compile(
    r"(?P<space>\s+)|(?P<invisible>[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}])|(?P<ring>[º˚゜])"
    r"|(?P<power>\p{Decomposition_Type=Super}+)|(?P<base>(?<=\p{Nd})[₀-₉]+)"
    r"|(?P<fraction>[¼-¾⅐-⅞])|(?P<circled>[⓪①-⑳㉑-㉟㊱-㊿])|.[\p{Mn}ﾞﾟ]{0,3}",
    regex.DOTALL,
)
_LOOKALIKES = str.maketrans("−‐‑‒–⁄∕’‘〜✕✖⨯∗⋅∙•・〔〕【】", "-----//''~×××*····[][]", "\ufe0e\ufe0f")
_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}


@dataclass(frozen=True, slots=True)
class Plain:
    text: str
    places: tuple[Span, ...]
    source: str

    @classmethod
    def of(cls, source: str) -> Plain:
        pieces = [(_plain(piece), piece.span()) for piece in _PIECE.finditer(source)]
        places = tuple(span for text, span in pieces for _ in text)
        return cls("".join(text for text, _ in pieces), places, source).strip()

    def __bool__(self) -> bool:
        return bool(self.text)

    def __getitem__(self, part: slice) -> Plain:
        return Plain(self.text[part], self.places[part], self.source)

    def strip(self) -> Plain:
        return self[len(self.text) - len(self.text.lstrip()) : len(self.text.rstrip())]

    @property
    def span(self) -> Span:
        return self.places[0][0], self.places[-1][1]

    @property
    def as_typed(self) -> str:
        return self.source[slice(*self.span)] if self.text else ""


def _plain(piece: regex.Match[str]) -> str:
    """NFKC, except where it would join digits into another number: 10³, 10₂, 2½ and ①5."""
    text = unicodedata.normalize("NFKC", piece[0]).translate(_LOOKALIKES)
    match piece.lastgroup:
        case "space":
            return "\n" if "\n" in text or "\r" in text else " "
        case "invisible":
            return ""
        case "power":
            return f"^({text})" if regex.search(r"\w[+-]\w", text) else f"^{text}"
        case "base":
            return f"_{text}"
        case "fraction":
            return f" {text}"
        case "circled":
            return f"({text})"
        case "ring":
            return "°"
    return text


def plain_text(text: str) -> str:
    return Plain.of(text).text


def in_hiragana(text: str) -> str:
    return text.translate(_HIRAGANA)
