"""Whether two pieces of text spell one term."""

from __future__ import annotations

import regex

from konkyo._text.words import morphemes
from konkyo.decide._keys.plain import Plain, in_hiragana

_LONGEST_TERM_IN_KANA = 24
_READING = 5
"""Its place in an entry of the Juman dictionary."""
# The space in 1 1/2 is not mere spacing.
_SPACING = regex.compile(r"(?<!\d)\s+|\s+(?!\d)")
_POWER = regex.compile(r"(?:\^|\*\*)(?|[({](-?\d+|\d?[+-]|\p{L})[)}]|())|の(\d+)乗")
_ALIKE = str.maketrans("〇◯", "○○")
_BRACED_POWER = regex.compile(r"(?<=\^)\{([^{}]+)\}")
_FRACTION = regex.compile(r"(\d+)分の(\d+)")
_SUBSCRIPT = regex.compile("[₀-₉]")
_CARET_AFTER_LETTER = regex.compile(r"(?<=\p{Latin})\^(?=\d|[+-])")
_CARET_OF_CHARGE = regex.compile(r"\^(?=\d?[+-](?![\w(]))")
_WORD = regex.compile(r"[\p{Latin}\p{Greek}]+")
_SIGN_OF_A_FORMULA = regex.compile(r"[=+/^*×·\p{Greek}]|\p{Latin}\d|\d\p{Latin}")
_SYMBOL = regex.compile(
    r".+\p{Lu}.*"  # NaCl, pH
    r"|(?i:[^aeiouy]+|(?:(.)\1)+|.?mol|k?cal)"  # km, the genotype aabb
)
_KANJI = regex.compile(r"\p{Han}")


def squeezed(text: str) -> str:
    """Without spacing, with katakana as hiragana, and with one way to write a power or a fraction."""
    text = _POWER.sub(lambda power: f"^{power[1] or power[2] or ''}", _SPACING.sub("", text))
    return in_hiragana(_FRACTION.sub(r"\2/\1", _BRACED_POWER.sub(r"(\1)", text))).translate(_ALIKE)


def is_spelling_of(words: Plain, spelling: str) -> bool:
    given, wanted = squeezed(words.text), squeezed(spelling)
    # In English a space parts words, and "everyday" is not "every day".
    if not _case_counts(spelling) and _WORD.findall(words.text.lower()) != _WORD.findall(spelling.lower()):
        return False
    if given == wanted:
        return True
    if "^" in wanted and "^" not in given:
        # cm3 is how a keyboard writes cm³.
        return given == _CARET_AFTER_LETTER.sub("", wanted) and not _SUBSCRIPT.search(words.as_typed)
    if "^" in given and "^" not in wanted:
        # cm³ and Ca²⁺ will do for cm3 and Ca2+, but CO² is a mistake.
        return wanted == (_CARET_AFTER_LETTER if given.islower() else _CARET_OF_CHARGE).sub("", given)
    return given.lower() == wanted.lower() and not _case_counts(spelling)


def _case_counts(spelling: str) -> bool:
    """In units and formulae it does; in ordinary words it does not."""
    words = _WORD.findall(spelling)
    return (
        bool(_SIGN_OF_A_FORMULA.search(spelling))
        or all(len(word) <= 2 for word in words)
        or any(_SYMBOL.fullmatch(word) for word in words if len(word) > 1)
    )


def is_in_kana(text: str, spelling: str) -> bool:
    """Whether the text is the term with some or all of its kanji in kana, as 光ごうせい is."""
    given, kanji = squeezed(text), iter(_KANJI.findall(spelling))
    if len(given) > _LONGEST_TERM_IN_KANA or not _KANJI.search(spelling) or not regex.search(r"\p{Hiragana}", given):
        return False
    if not all(char in kanji for char in _KANJI.findall(given)):
        return False
    pattern = ".+".join(map(regex.escape, regex.split(r"\p{Han}+", given)))
    return bool(regex.fullmatch(pattern, _reading(spelling)))


def _reading(term: str) -> str:
    entries = ((term[start:end], entry.split(",")[_READING]) for start, end, entry in morphemes(term, "juman"))
    return in_hiragana("".join(word if reading == "*" else reading for word, reading in entries))
