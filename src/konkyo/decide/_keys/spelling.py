"""Whether two pieces of text spell one term."""

from __future__ import annotations

import regex

from konkyo._text.wording import in_one_width, visible
from konkyo._text.words import morphemes
from konkyo.decide._keys.plain import Plain, in_hiragana
from konkyo.decide._keys.units import read_unit

_LONGEST_TERM_IN_KANA = 24
_READING = 5
"""Its place in an entry of the Juman dictionary."""
# One key gives either of each pair, by the computer that it is pressed on.
_SAME_KEY = str.maketrans("’‘“”〜−", "''\"\"~-")
_QUOTED = regex.compile(r"(?|「([^「」]+)」|『([^『』]+)』|\"([^\"]+)\"|'((?:[^']|(?<=\w)'(?=\w))+)')")
_CLOSING_STOP = regex.compile(r"(?:。|(?<=[\p{Han}\p{Hiragana}\p{Katakana}ー」』])\.)\Z")
# The spaces in 1 1/2 and in ls -a are not mere spacing.
_SPACING = regex.compile(r"(?:(?<=\d)\s(?=\d)|(?<=\p{Latin})\s(?=[-/.]+\p{Latin}))(*SKIP)(*FAIL)|\s+")
_POWER = regex.compile(r"(?:\^|\*\*)(?|[({](-?\d+|\d?[+-]|\p{L})[)}]|())|の(\d+)乗")
_ALIKE = str.maketrans("〇◯", "○○")
_BRACED_POWER = regex.compile(r"(?<=\^)\{([^{}]+)\}")
_FRACTION = regex.compile(r"(\d+)分の(\d+)")
_SUBSCRIPT = regex.compile("[₀-₉]")
_CARET_AFTER_LETTER = regex.compile(r"(?<=\p{Latin})\^(?=\d|[+-])")
_CARET_OF_CHARGE = regex.compile(r"(?<=\p{Latin})\^(?=\d?[+-](?![\w(]))")
_DIGIT_AND_SIGN = regex.compile(r"\p{Latin}\d+[+-](?![\w(])")
_WORD = regex.compile(r"[\p{Latin}\p{Greek}]+")
_SIGN_OF_A_FORMULA = regex.compile(r"[=+/^*×·\p{Greek}]|\p{Latin}\d|\d\p{Latin}")
_SIGN_OF_CODE = regex.compile(r"\(\)|[_<>;]|\p{Latin}[.(\[]\p{Latin}{2}|\s-+\p{Latin}")
_SYMBOL = regex.compile(
    r".+\p{Lu}.*"  # NaCl, pH
    r"|(?i:[^aeiouy]+|(?:(.)\1)+|.?mol|k?cal)"  # km, the genotype aabb
)
_KANJI = regex.compile(r"\p{Han}")


def as_spelled(text: str) -> str:
    """The text without what no question tests: width, outer spaces, quotation marks around it and a closing 。.

    >>> as_spelled(" 「ｶﾞﾗｽ」。"), as_spelled("ＮＯ³⁻"), as_spelled("I do.")
    ('ガラス', 'NO³⁻', 'I do.')
    """
    bare = regex.sub(r"[^\S\n]+", " ", in_one_width(visible(text)).translate(_SAME_KEY)).strip()
    inner = _CLOSING_STOP.sub("", bare).rstrip()
    while quoted := _QUOTED.fullmatch(inner):
        inner = _CLOSING_STOP.sub("", quoted[1].strip()).rstrip()
    return inner or bare


def squeezed(text: str) -> str:
    """Without spacing, with katakana as hiragana, and with one way to write a power or a fraction."""
    text = _POWER.sub(lambda power: f"^{power[1] or power[2] or ''}", _SPACING.sub("", text))
    return in_hiragana(_FRACTION.sub(r"\2/\1", _BRACED_POWER.sub(r"(\1)", text))).translate(_ALIKE)


def is_loose_spelling_of(words: Plain, spelling: Plain) -> bool:
    """Whether they differ only in kana, spacing, the capitals of ordinary words, or how a power is typed."""
    given, wanted, case_counts = squeezed(words.text), squeezed(spelling.text), _case_counts(spelling.text)
    # In English a space parts words, and "everyday" is not "every day".
    if not case_counts and _WORD.findall(words.text.lower()) != _WORD.findall(spelling.text.lower()):
        return False
    if given == wanted:
        # The 2 of a key typed as Ca2+ may be a charge or a count.
        is_lowered = bool(_SUBSCRIPT.search(words.as_typed)) and not _SUBSCRIPT.search(spelling.as_typed)
        return not (is_lowered and _DIGIT_AND_SIGN.search(wanted))
    if "^" in wanted and "^" not in given:
        # cm3 and Ca2+ are how a keyboard writes cm³ and Ca²⁺, but x2 is not x².
        caret = _CARET_AFTER_LETTER if read_unit(spelling.text) else _CARET_OF_CHARGE
        return given == caret.sub("", wanted) and not _SUBSCRIPT.search(words.as_typed)
    if "^" in given and "^" not in wanted:
        # cm³ and Na⁺ will do for cm3 and Na+, but CO² and NO³⁻ are mistakes.
        caret = _CARET_AFTER_LETTER if given.islower() and read_unit(spelling.text) else _CARET_OF_CHARGE
        is_unclear = _SUBSCRIPT.search(spelling.as_typed) or _DIGIT_AND_SIGN.search(wanted)
        return wanted == caret.sub("", given) and not is_unclear
    return given.lower() == wanted.lower() and not case_counts


def _case_counts(spelling: str) -> bool:
    """In units, formulae and code it does; in ordinary words it does not."""
    words = _WORD.findall(spelling)
    return (
        bool(_SIGN_OF_A_FORMULA.search(spelling) or _SIGN_OF_CODE.search(spelling))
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
