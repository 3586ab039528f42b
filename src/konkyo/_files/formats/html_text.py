"""An answer that a learning system's editor saved as HTML, as the text that the student saw."""

from __future__ import annotations

import re
from html.parser import HTMLParser

_FROM_AN_EDITOR = re.compile(r"\s*<(?:p|div)(?:\s[^<>]*)?>", re.I)
_ONE_TERM = re.compile(r"\s*[-+−]?[\w.]*[-+−]?\s*")
_BREAKS = ("br", "p", "div", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6")


class _Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._raised_from: int | None = None

    def handle_starttag(self, tag: str, attrs: object) -> None:
        # 10<sup>2</sup> is not 102.
        self.pieces.append("\n" if tag in _BREAKS else {"sup": "^", "td": " ", "img": "[image]"}.get(tag, ""))
        if tag == "sup":
            self._raised_from = len(self.pieces)

    def handle_endtag(self, tag: str) -> None:
        if tag == "sup" and (start := self._raised_from) is not None:
            # Nor is 2<sup>n+1</sup> 2^n+1.
            if not _ONE_TERM.fullmatch(raised := "".join(self.pieces[start:])):
                self.pieces[start:] = [f"({raised})"]
            self._raised_from = None

    def handle_data(self, data: str) -> None:
        self.pieces.append(data.replace("\xa0", " "))


def without_markup(cell: str) -> str:
    if not _FROM_AN_EDITOR.match(cell):
        return cell
    parser = _Text()
    # Older versions of the parser assert on a "<![" that is no marked section.
    parser.feed(cell.replace("<![", "&lt;!["))
    parser.close()
    return "\n".join(filter(None, map(str.strip, "".join(parser.pieces).splitlines())))
