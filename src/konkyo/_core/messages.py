"""Messages in two languages. The code has the English, and `messages.ja.json` has the Japanese for each."""

from __future__ import annotations

import json
from collections.abc import Iterable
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


@cache
def catalogue() -> dict[str, str]:
    """The Japanese of every message, by its English."""
    return dict(json.loads(Path(__file__).with_name("messages.ja.json").read_bytes()))


def tr(english: str, /, **values: object) -> Text:
    """Look a message up in the catalogue, and fill in its `{names}` in both languages. A value may be a `Text` too.

    Where the same English has two translations, one of them ends in " §" and a word that tells them apart.
    """
    translated = {name: value.ja if isinstance(value, Text) else value for name, value in values.items()}
    return Text(english.partition(" §")[0].format(**values), catalogue()[english].format(**translated))


def join(parts: Iterable[str], english: str = " ", japanese: str = "") -> Text:
    """Join messages: by default as sentences, which Japanese does not part by spaces."""
    present = [part for part in parts if part]
    return Text(english.join(present), japanese.join(map(in_japanese, present)))
