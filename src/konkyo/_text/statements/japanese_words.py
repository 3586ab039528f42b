"""Japanese words as JUMAN's dictionary knows them: one form for every spelling, with its antonyms."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from konkyo._text.statements.antonyms import JAPANESE, ends_by_word, other_ends
from konkyo._text.statements.record import EXISTS, NO_WORDS, Words
from konkyo._text.words import morphemes

_STANDARD_FORM = re.compile(r"代表表記:([^/\s]+)/([ぁ-ゖー]+)")
_INTRANSITIVE = re.compile(r"自他動詞:自:([^/\s]+)")
_POTENTIAL_OF = re.compile(r"可能動詞:([^/\s]+)")
_ANTONYMS = re.compile(r"反義:(\S+)")
_NEGATIVE_PREFIX = re.compile(r"[不無非未](?=[一-鿿]{2})")
_KANA = re.compile(r"[ぁ-ゖー]+")
_BEING = frozenset(["ある", "有る", "在る", "いる", "居る", "おる", "存在"])
_LACKING = frozenset(["ない", "無い", "なし", "無し", "なくなる", "無くなる"])


class Entry(NamedTuple):
    part: str
    kind: str
    form: str
    base: str
    word: str
    reading: str
    antonyms: tuple[str, ...]
    negative: bool
    """The word holds its own negation: 不十分, ない."""
    quantity: bool


class Token(NamedTuple):
    start: int
    end: int
    text: str
    entry: Entry


@lru_cache(maxsize=1 << 15)
def _entry(text: str, fields: str) -> Entry:
    part, kind, _, form, base, reading, notes = fields.split(",", 6)
    base = unicodedata.normalize("NFKC", text if base == "*" else base).lower()
    word, reading = found.groups() if (found := _STANDARD_FORM.search(notes)) else (base, reading)
    # 温度を下げる says what 温度が下がる does, and 飛べない denies 飛ぶ.
    if found := _INTRANSITIVE.search(notes) or (None if "自他動詞" in notes else _POTENTIAL_OF.search(notes)):
        word = found[1]
    if part == "形容詞":
        word, reading = word.removesuffix("だ"), reading.removesuffix("だ")
    listed = found[1].split(";") if (found := _ANTONYMS.search(notes)) else []
    antonyms = tuple(item.rpartition(":")[2].partition("/")[0] for item in listed)
    negative = base in _LACKING
    if negative or base in _BEING:
        word, antonyms = EXISTS, ()
    elif _NEGATIVE_PREFIX.match(word):
        word, antonyms, negative = word[1:], (), True
    return Entry(part, kind, form, base, word, reading, antonyms, negative, "数量" in notes)


@lru_cache(maxsize=1 << 13)
def _alone(word: str) -> tuple[str, str]:
    """A listed word's dictionary form and reading."""
    entries = [_entry(word[start:end], fields) for start, end, fields in morphemes(word, "juman")]
    return entries[0].word if len(entries) == 1 else word, "".join(entry.reading for entry in entries)


@cache
def _ends() -> dict[str, Words]:
    return ends_by_word(JAPANESE, lambda word: _alone(word)[0])


@cache
def _listed_spellings() -> dict[str, str]:
    listed = (_alone(word) for words in JAPANESE.values() for word in words.replace("|", "").split())
    return {reading: word for word, reading in reversed(list(listed))}


@lru_cache(maxsize=1 << 15)
def meaning(entry: Entry) -> tuple[Words, Words]:
    """A word's senses and their opposites."""
    ends = _ends().get(entry.word, NO_WORDS)
    return ends | {entry.word}, other_ends(ends) | {_alone(antonym)[0] for antonym in entry.antonyms}


def is_directed(entry: Entry) -> bool:
    return entry.word in _ends()


def tokens(text: str, start: int, end: int, spellings: Mapping[str, str]) -> list[Token]:
    """`spellings` says which word a reading stands for: in kana, ぼうちょう could be 傍聴 or 膨張."""
    found = []
    for first, last, fields in morphemes(text[start:end], "juman"):
        written = text[start + first : start + last]
        entry = _entry(written, fields)
        if written == "いま" and text.startswith("せん", start + last):
            entry = _entry("い", "動詞,*,*,基本連用形,いる,い,*")  # The dictionary reads いません as 今 and せん.
        elif written in ("上がったり", "あがったり"):
            entry = _entry(written, "動詞,*,*,タ系連用タリ形,上がる,あがる,*")  # It takes this for "out of business".
        elif entry.part in ("名詞", "動詞", "形容詞") and entry.word != EXISTS and _KANA.fullmatch(written):
            reading = entry.base.removesuffix("だ")
            meant = spellings.get(reading) or _listed_spellings().get(reading, entry.word)
            if meant != entry.word:
                entry = entry._replace(word=meant, antonyms=())
        found.append(Token(start + first, start + last, written, entry))
    return found


def spellings_in(text: str) -> dict[str, str]:
    """The words of a text, and their antonyms, by their readings."""
    entries = [token.entry for token in tokens(text, 0, len(text), {}) if not _KANA.fullmatch(token.text)]
    opposed = {reading: word for entry in entries for word, reading in map(_alone, entry.antonyms)}
    return opposed | {entry.reading: entry.word for entry in entries if entry.reading != "*"}


def beginnings(word: str) -> set[str]:
    """A text that holds the word, in any form and in kanji or kana, holds one of these."""
    if word == EXISTS:
        return {"ある", "あり", "あっ", "有", "在", "いる", "いま", "いた", "いて", "居"}
    reading = _alone(word)[1]
    if _KANA.fullmatch(word[-1]):
        return {word[0], reading[: min(2, len(reading) - 1)] or reading} - {"*"}
    return {word, reading} - {"*"}
