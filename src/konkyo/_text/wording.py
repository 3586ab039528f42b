"""Fold text for comparing, count its length, and find words in it however they are inflected.

Required words, key phrases and the search in the app all use this, so they agree on who wrote what.
"""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from konkyo._core.records import Span
from konkyo._core.rubric import Counting
from konkyo._text.words import morphemes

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

# Inflections and negations.
_NEGATIONS = frozenset(["ない", "無い", "ぬ"])
_TENSE_AND_POLITENESS = frozenset(["た", "ます", "です", "て"])
# What may stand between a word and its negation: 下がってはいない, 下がることはない.
_LINKS = frozenset(["て", "で", "は", "も", "こと", "わけ"])
_LONGEST_ENDING = 10
_CONTINUATIVE = str.maketrans("うくぐすつぬぶむる", "いきぎしちにびみり")
_LAST_ENGLISH_WORD = re.compile(r"(?<![a-z])[a-z]{3,}\Z")
_ENGLISH_NEGATION = re.compile(r"(?:\b(?:not|no|never|cannot|without)|n't) (?:(?:be|been|an?|any|longer) )?\Z")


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
    """Whether a match cuts no word, unlike "ion" in "station". Japanese has no spaces, so any match of it stands."""
    return not any(
        0 < edge < len(folded) and _IS_ALPHABETIC.match(folded[edge - 1]) and _IS_ALPHABETIC.match(folded[edge])
        for edge in (start, end)
    )


_fold_word = lru_cache(maxsize=1024)(fold)


def bare_ending(ending: str) -> str:
    """An ending without the marks around it: から, from an examiner's 〜から。"""
    return _fold_word(ending).lstrip("〜~. 「『").rstrip(STOPS + _CLOSERS + " ")


def has_ending(folded: str, ending: str) -> bool:
    sentence, wanted = folded.rstrip(STOPS + _CLOSERS + " "), bare_ending(ending)
    return sentence.endswith(wanted) and is_whole(sentence, len(sentence) - len(wanted), len(sentence))


def has_full_stop(text: str) -> bool:
    return bool(visible(text).rstrip().rstrip(_CLOSERS).endswith(tuple(STOPS)))


class Found(NamedTuple):
    span: Span
    denied: bool
    """The answer goes straight on to deny the words, as 下がらない does 下がる."""


class _Word(NamedTuple):
    """A Japanese word, as UniDic has it."""

    start: int
    end: int
    base: str
    """Its dictionary form, in the script that it was written in."""
    form: str
    """Empty if it does not inflect."""
    is_ending: bool


class _Sought(NamedTuple):
    spellings: tuple[str, ...]
    """Each is found as it stands."""
    head: str = ""
    """What comes before the Japanese word that may be inflected."""
    base: str = ""
    negative: bool = False


@lru_cache(maxsize=16)
def _words(folded: str) -> list[_Word]:
    words = []
    for start, end, entry in morphemes(folded, "unidic"):
        part, kind, _, _, _, form, *rest = entry.split(",", 11)
        base = rest[4] if len(rest) > 4 else folded[start:end]
        is_ending = part == "助動詞" or kind == "非自立可能" or base in _LINKS
        words.append(_Word(start, end, base, form.strip("*"), is_ending))
    return words


def _english_forms(word: str) -> list[str]:
    """A word's regular inflections."""
    if re.search(r"[^aeiou]y\Z", word):
        return [word[:-1] + "ies", word[:-1] + "ied", word + "ing"]
    if word.endswith("e"):
        return [word + "s", word + "d", (word[:-1] if re.search(r"[aeiouy].*[^e]e\Z", word) else word) + "ing"]
    plurals = [word + "s", word + "es"] if re.search(r"(?:[sxzo]|[cs]h)\Z", word) else [word + "s"]
    # "Hoped" is no form of "hop".
    stems = [] if re.fullmatch(r"[^aeiou]+[aeiou][^aeiouwxy]", word) else [word]
    return [*plurals, *(stem + ending for stem in (*stems, word + word[-1]) for ending in ("ed", "ing"))]


@lru_cache(maxsize=1024)
def _sought(words: str) -> _Sought:
    folded = fold(words)
    if last := _LAST_ENGLISH_WORD.search(folded):
        return _Sought((folded, *(folded[: last.start()] + form for form in _english_forms(last[0]))))
    if not re.search(r"[ぁ-ゖ]\Z", folded):
        return _Sought((folded,) if folded else ())
    parsed, negative = list(_words(folded)), False
    # A stem such as 働き may be meant as a noun.
    is_predicate = parsed[-1].form.startswith(("終止形", "連体形")) or parsed[-1].base == "て"
    while len(parsed) > 1 and parsed[-2].form and parsed[-1].base in _NEGATIONS | _TENSE_AND_POLITENESS:
        negative ^= parsed.pop().base in _NEGATIONS
    if not (parsed[-1].form and (is_predicate or negative)):
        return _Sought((folded,))
    return _Sought((folded,), folded[: parsed[-1].start], parsed[-1].base, negative)


def _ending(words: Sequence[_Word], end: int) -> tuple[int, bool]:
    """Whether the auxiliaries that follow `end` add up to a negation, and where the last negation stops."""
    first, position, negative = bisect_left(words, end, key=lambda word: word.start), end, False
    for word in words[first : first + _LONGEST_ENDING]:
        if word.start != position or not word.is_ending:
            break
        position = word.end
        if word.base in _NEGATIONS:
            end, negative = word.end, not negative
    return end, negative


def _as_spelled(folded: str, sought: _Sought) -> Iterator[Span]:
    for spelling in sought.spellings:
        start = folded.find(spelling)
        while start >= 0:
            if is_whole(folded, start, start + len(spelling)):
                yield start, start + len(spelling)
            start = folded.find(spelling, start + 1)


def _inflected(folded: str, sought: _Sought) -> Iterator[Found]:
    stem = "" if sought.base in ("する", "くる") else sought.base[:-1]
    if not sought.base or sought.head + stem not in folded:
        return
    # Before a comma, the dictionary may take 下がり for a noun.
    as_noun = sought.base[:-1] + sought.base[-1].translate(_CONTINUATIVE)
    for word in (words := _words(folded)):
        is_form = word.base == sought.base or (word.base == as_noun and not word.form)
        if is_form and folded.endswith(sought.head, 0, word.start):
            end, negative = _ending(words, word.end)
            if negative or not sought.negative:
                yield Found((word.start - len(sought.head), end), negative != sought.negative)


def _is_denied(folded: str, start: int, end: int) -> bool:
    if _ENGLISH_NEGATION.search(folded, max(0, start - 20), start):
        return True
    return not folded[end : end + 1].isascii() and _ending(_words(folded), end)[1]


def has_words(folded: str, words: str) -> bool:
    """Whether a folded text uses the words, be it only to deny them."""
    sought = _sought(words)
    return any(_as_spelled(folded, sought)) or any(_inflected(folded, sought))


def find_words(text: str, words: str) -> Found | None:
    """The first place where the text has the words. One that denies them is given only if there is no other.

    >>> find_words("気温が下がり、雲ができる", "下がる"), find_words("水蒸気が水になる", "水蒸気になる")
    (Found(span=(3, 6), denied=False), None)
    """
    (folded, places), sought = fold_with_places(text), _sought(words)
    spelled = (Found(span, _is_denied(folded, *span)) for span in _as_spelled(folded, sought))
    every = [*spelled, *_inflected(folded, sought)]
    if not every:
        return None
    (start, end), denied = min(every, key=lambda found: (found.denied, found.span[0]))
    return Found((places[start][0], places[end - 1][1]), denied)
