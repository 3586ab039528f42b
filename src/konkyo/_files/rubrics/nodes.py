"""A rubric file as a tree of untyped text that remembers its lines.

Values stay as they were typed until the schema asks for a kind, so YAML never turns `no` into False or `010` into 8.
"""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from konkyo._core.errors import InputError

MAX_NUMBER = 1_000_000

_NUMBER = re.compile(r"([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?) ?(?:点|字|文字|語|points?|marks?)?")
_NOTHING = ("", "~", "null", "Null", "NULL")
_YES_NO = {
    "true": True,
    "yes": True,
    "on": True,
    "はい": True,
    "false": False,
    "no": False,
    "off": False,
    "いいえ": False,
}


def shown(text: str) -> str:
    """A user's text, short and printable enough for a message."""
    printable = "".join(char if char.isprintable() else repr(char)[1:-1] for char in text[:40])
    return f'"{printable}{"…" if len(text) > 40 else ""}"'


@dataclass(frozen=True, slots=True)
class Place:
    origin: str
    at: int | str = ""
    """A line of a file, or a path of keys into data that has no lines."""

    def refusal(self, message: str, message_ja: str) -> InputError:
        if isinstance(self.at, int):
            return InputError(f"{self.origin}, line {self.at}: {message}", f"{self.origin} {self.at}行目: {message_ja}")
        where = f"{self.origin}, {self.at}" if self.at else self.origin
        return InputError(f"{where}: {message}", f"{where}: {message_ja}")


@dataclass(frozen=True, slots=True)
class Node:
    place: Place
    value: str | list[Node] | dict[str, tuple[Place, Node]]
    quoted: bool = False
    size: int = 1
    """Values and characters in all, with every alias written out."""

    @property
    def is_empty(self) -> bool:
        return isinstance(self.value, str) and not self.quoted and self.value in _NOTHING

    def text(self, name: str) -> str:
        if not isinstance(self.value, str):
            raise self.place.refusal(
                f"{name} must be text. If it holds a colon or begins with a bracket or a dash, put it in quotes.",
                f"{name} には文章を書いてください。コロンを含む文や、括弧・ハイフンで始まる文は引用符で囲みます。",
            )
        return self.value

    def as_number(self) -> float | None:
        if not isinstance(self.value, str) or len(self.value) > 60:
            return None
        match = _NUMBER.fullmatch(unicodedata.normalize("NFKC", self.value).replace("−", "-").strip().lower())
        return float(match[1]) + 0.0 if match else None

    def number(self, name: str) -> float:
        number = self.as_number()
        if number is None or abs(number) > MAX_NUMBER:
            found = f", not {shown(self.value)}" if isinstance(self.value, str) else ""
            raise self.place.refusal(
                f"{name} must be a number such as 2 or 0.5, up to {MAX_NUMBER:,}{found}.",
                f"{name} には 2 や 0.5 のような数（{MAX_NUMBER:,} 以下）を書いてください。",
            )
        return round(number, 9) + 0.0

    def whole_number(self, name: str) -> int:
        number = self.number(name)
        if number < 1 or not number.is_integer():
            raise self.place.refusal(
                f"{name} is {number:g}. Write a whole number, 1 or more.",
                f"{name} が {number:g} です。1 以上の整数を書いてください。",
            )
        return int(number)

    def keyword(self, name: str) -> str:
        return unicodedata.normalize("NFKC", self.text(name)).strip().lower()

    def yes_or_no(self, name: str) -> bool:
        word = self.keyword(name)
        if word not in _YES_NO:
            raise self.place.refusal(
                f"{name} is {shown(word)}. Write true or false.", f"{name} には true か false を書いてください。"
            )
        return _YES_NO[word]

    def items(self) -> list[Node]:
        """A list's items. A lone value is a list of one, and items left blank are skipped."""
        if isinstance(self.value, list):
            return [item for item in self.value if item.value != ""]
        return [] if self.value == "" else [self]

    def entries(self, name: str, example: str) -> dict[str, tuple[Place, Node]]:
        if self.is_empty:
            return {}
        if isinstance(self.value, dict):
            return self.value
        raise self.place.refusal(
            f"{name} must be indented lines such as `{example}`, with a half-width colon and a space after it.",
            f"ここには `{example}` のような行を字下げして書いてください。"
            "コロンは半角で、後ろに半角スペースが必要です。",
        )

    def fields(self, name: str, known: Sequence[str], homes: Mapping[str, str]) -> dict[str, Node]:
        """The keys that have a value. `homes` says where each key of the format belongs."""
        entries = self.entries(name, f"{known[0]}: …")
        for key, (place, _) in entries.items():
            if key not in known:
                mend, mend_ja = _mend_for(key, known, homes)
                raise place.refusal(
                    f"{shown(key)} is not a key of {name}. {mend}", f"{shown(key)} はここには書けません。{mend_ja}"
                )
        return {key: node for key, (_, node) in entries.items() if not node.is_empty}


def _mend_for(key: str, known: Sequence[str], homes: Mapping[str, str]) -> tuple[str, str]:
    if key in homes:
        return f"Move it under `{homes[key]}`.", f"字下げを直して `{homes[key]}` の下に移してください。"
    listed = ", ".join(known)
    if close := difflib.get_close_matches(unicodedata.normalize("NFKC", key[:60]).lower(), known, n=1):
        return f"Did you mean {close[0]}? The keys are {listed}.", f"{close[0]} の誤りでは？使えるキー: {listed}"
    return f"The keys are {listed}.", f"使えるキー: {listed}"
