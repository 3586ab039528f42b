"""Lists of words, with the separators and brackets that people type."""

from __future__ import annotations

import re
from collections.abc import Container

from konkyo._files.rubrics.nodes import Node, shown
from konkyo._text.wording import fold

# YAML splits only at a half-width comma inside brackets; people also type these.
LIST_SEPARATOR = re.compile("[、，､]|, ")
# 気圧・露点 is two words and マルコ・ポーロ is one. A wrong guess would cost every student the points.
ONE_OR_SEVERAL = re.compile(r"[・･/／|｜;；,「」『』［］“”]|[\u3000-\u9fff]\s|\s[\u3000-\u9fff]")


def _unquoted_words(node: Node, text: str) -> list[str]:
    parts = [part.strip() for part in LIST_SEPARATOR.split(text) if part.strip()]
    words = [part[1:-1] if part[0] == "「" and part[-1] == "」" else part for part in parts]
    if unclear := next((word for word in words if ONE_OR_SEVERAL.search(word)), None):
        raise node.place.refusal(
            f"is {shown(unclear)} one word or several? Write several as [first, second], and put one in quotes.",
            f"{shown(unclear)} が 1 語か複数の語か分かりません。複数なら [気圧, 露点] のように並べ、"
            "1 語なら半角の引用符で囲んでください。",
        )
    return words


def read_words(node: Node, name: str, known: Container[str] = ()) -> tuple[str, ...]:
    words: list[str] = []
    for item in node.items():
        text = item.text(f"each of {name}")
        words += [text] if item.quoted or text in known else _unquoted_words(item, text)
    if not words or not all(fold(word) for word in words):
        raise node.place.refusal(
            f"{name} is empty, or holds a blank. Fill it in, or delete it.",
            f"{name} に空の項目があります。書き入れるか、消してください。",
        )
    return tuple(dict.fromkeys(words))
