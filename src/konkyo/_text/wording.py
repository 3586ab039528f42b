"""How text is folded for comparing, how an answer's length is counted, and how it ends."""

from __future__ import annotations

import unicodedata
from functools import lru_cache

import regex  # type: ignore[import-untyped, unused-ignore]

from konkyo._core.records import Span
from konkyo._core.rubric import Counting

_JAPANESE = r"[\p{Han}\p{Hiragana}\p{Katakana}ー、。]"
_ALPHABETIC = r"[\p{Latin}\p{Greek}\p{Cyrillic}0-9]"
STOPS = "。｡．.！!？?"
_CLOSERS = "」』｣）)］]\"'”’"

# Cutting thousands of flags into characters, or normalising a pile of accents, takes quadratic time.
_FLAG = regex.compile("[\U0001f1e6-\U0001f1ff]{1,2}")
_PILE_OF_ACCENTS = regex.compile(r"([\p{M}ﾞﾟ]{30})[\p{M}ﾞﾟ]+")
_CHARACTER = regex.compile(r"\X")
_VISIBLE = regex.compile(r"[^\s\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]")
_SPACE = regex.compile(r"\p{Zs}")
_PUNCTUATION = regex.compile(r"\p{P}")
_INVISIBLE = regex.compile(r"(?V1)[[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]--\s]")
_SPACE_BESIDE_JAPANESE = regex.compile(rf"(?<={_JAPANESE}) | (?={_JAPANESE})")
_OTHER_WIDTH = regex.compile(r"[\p{Decomposition_Type=Wide}\p{Decomposition_Type=Narrow}]+")
_LETTER_OR_GAP = regex.compile(r"\s+|.[\p{M}ﾞﾟ]{0,30}", regex.DOTALL)
_IS_ALPHABETIC = regex.compile(_ALPHABETIC)


def measure_length(text: str, count: Counting = "characters") -> int:
    """The length as a person would count it: が, ｶﾞ, 𠮟 and an emoji are one character each."""
    if count == "words":
        return sum(any(char.isalnum() for char in word) for word in text.split())
    return sum(_counts(character, count) for character in _CHARACTER.findall(_FLAG.sub("⚑", text.strip())))


@lru_cache(maxsize=8192)
def _counts(character: str, count: Counting) -> bool:
    if count == "characters_without_punctuation" and _PUNCTUATION.match(character):
        return False
    return bool(_VISIBLE.search(character) or (count == "characters_with_spaces" and _SPACE.match(character)))


def visible(text: str) -> str:
    """Text without controls and other invisible characters. White space stays."""
    return str(_PILE_OF_ACCENTS.sub(r"\1", _INVISIBLE.sub("", text)))


def in_one_width(text: str) -> str:
    """ＡＢ as AB and ｶﾞ as ガ. Unlike NFKC, it leaves 10³, CO₂ and ① as they are."""
    return unicodedata.normalize("NFC", _OTHER_WIDTH.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text))


def _folded_letters(text: str) -> str:
    return unicodedata.normalize("NFKC", visible(text)).casefold().replace("’", "'")


_folded_letter = lru_cache(maxsize=8192)(_folded_letters)


def fold(text: str) -> str:
    """Text without the differences that a marker ignores: width, case, invisible characters, line breaks."""
    return str(_SPACE_BESIDE_JAPANESE.sub("", " ".join(_folded_letters(text).split())))


@lru_cache(maxsize=16)
def fold_with_places(text: str) -> tuple[str, tuple[Span, ...]]:
    """The folded text, and where in `text` each of its characters was typed.

    >>> fold_with_places("ｶﾞｽ が")
    ('ガスが', ((0, 2), (2, 3), (4, 5)))
    """
    characters: list[str] = []
    places: list[Span] = []
    for letter in _LETTER_OR_GAP.finditer(text):
        for character in _folded_letter(letter[0]):
            if not character.isspace() or (characters and characters[-1] != " "):
                characters.append(" " if character.isspace() else character)
                places.append(letter.span())
    spaced = "".join(characters).rstrip()
    gaps = {gap.start() for gap in _SPACE_BESIDE_JAPANESE.finditer(spaced)}
    kept = [at for at in range(len(spaced)) if at not in gaps]
    return "".join(spaced[at] for at in kept), tuple(places[at] for at in kept)


def is_whole(folded: str, start: int, end: int) -> bool:
    """False for "ion" in "station". Japanese has no spaces, so any match of it stands."""
    return not any(
        0 < edge < len(folded) and _IS_ALPHABETIC.match(folded[edge - 1]) and _IS_ALPHABETIC.match(folded[edge])
        for edge in (start, end)
    )


_fold_word = lru_cache(maxsize=1024)(fold)


def bare_ending(ending: str) -> str:
    """から, from an examiner's 〜から。"""
    return _fold_word(ending).lstrip("〜~. 「『").rstrip(STOPS + _CLOSERS + " ")


def has_ending(folded: str, ending: str) -> bool:
    sentence, wanted = folded.rstrip(STOPS + _CLOSERS + " "), bare_ending(ending)
    return sentence.endswith(wanted) and is_whole(sentence, len(sentence) - len(wanted), len(sentence))


def has_full_stop(text: str) -> bool:
    return bool(visible(text).rstrip().rstrip(_CLOSERS).endswith(tuple(STOPS)))
