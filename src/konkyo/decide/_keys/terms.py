"""An answer against a list of accepted terms.

Spelling may be just what a question tests, and a term that the key does not list may be a synonym that the examiner
did not think of. So unless the key says how strict to be, only a listed spelling and a pick among choices are settled.
"""

from __future__ import annotations

from difflib import SequenceMatcher
from functools import lru_cache

import regex

from konkyo._core.rubric import TermKey
from konkyo.decide._keys.findings import Finding, doubtful, match, settled
from konkyo.decide._keys.framing import core, doubt_in, gives_up, may_mean_giving_up, unwrapped
from konkyo.decide._keys.plain import Plain, in_hiragana
from konkyo.decide._keys.spelling import as_spelled, is_in_kana, is_loose_spelling_of, squeezed

_NEAR = 0.6
_GLOSSED = regex.compile(r"([^()]+)\(([^()]+)\)")
_KEY_WRAPPING = regex.compile(r"(?|「([^「」]+)」|\(([^(),]+)\)|(.+?))[。.]?", regex.DOTALL)
_LIST = regex.compile(r"[、,/·&\n]|と(?!\p{Hiragana})|や(?!\p{Hiragana})|\band\b|[×-]□|□\ ?\(")
_SCRIPTS = [regex.compile(rf"[{script}]{{2}}") for script in (r"\p{Latin}\d", r"\p{Han}", r"\p{Katakana}ー")]
_CHOICES = (
    tuple("あいうえおかきくけこ"),
    tuple("abcdefgh"),
    tuple("123456789"),
    ("○〇◯", "×"),
    ("正", "誤"),
    (("true",), ("false",)),
    (("yes",), ("no",)),
)
"""Sets of choices, each with the ways to write it."""


@lru_cache(maxsize=256)
def _terms(key: TermKey) -> tuple[Plain, ...]:
    """Without the brackets and the full stop that they were listed with."""
    listed = map(Plain.of, key.accept)
    return tuple(term[slice(*found.span(1))] for term in listed if (found := _KEY_WRAPPING.fullmatch(term.text)))


def find_term(key: TermKey, answer: Plain) -> Finding:
    terms, words = _terms(key), core(answer)
    spellings, loosely = tuple(term.text for term in terms), _loose_match(answer, terms)
    if as_spelled(answer.source) in map(as_spelled, key.accept):
        return match(loosely or words or answer)
    if loosely and (key.spelling == "loose" or _is_symbol_of(loosely.text, answer.text, spellings)):
        return match(loosely)
    if gives_up(answer.text) and not any(map(may_mean_giving_up, spellings)):
        return settled("blank", "none")
    if _is_other_choice(words.text, spellings) and not _mention(answer, spellings):
        return settled("other_choice", "none", words)
    # The a for a key's A may be the same choice.
    if key.spelling == "exact" and not (len(words.text) == 1 and _is_a_choice(words.text, spellings)):
        return settled("not_exact", "none", answer)
    return doubtful("spelling", "full", answer) if loosely else _unlisted(words, spellings)


def _loose_match(answer: Plain, terms: tuple[Plain, ...]) -> Plain | None:
    """The part of the answer that is a listed term, if the rest only frames it."""

    def is_listed(words: Plain) -> bool:
        return any(is_loose_spelling_of(words, term) for term in terms)

    # The innermost match makes the best evidence.
    if found := next(filter(is_listed, reversed(list(unwrapped(answer)))), None):
        return found
    # 光合成（こうごうせい）
    glossed = _GLOSSED.fullmatch((words := core(answer)).text)
    return words if glossed and all(is_listed(words[slice(*glossed.span(n))].strip()) for n in (1, 2)) else None


def _is_symbol_of(symbol: str, answer: str, spellings: tuple[str, ...]) -> bool:
    """Symbols are always read loosely. But a key's い may be the reading of 胃, for which イ and いです may not do."""
    if in_hiragana(symbol) in spellings and regex.match(r"\p{Hiragana}", in_hiragana(symbol)):
        return "".join(filter(str.isalpha, answer)) in spellings and _is_a_choice(symbol, spellings)
    return len(symbol) == 1 and _is_a_choice(symbol, spellings)


def _is_a_choice(text: str, spellings: tuple[str, ...]) -> bool:
    return any(
        (given := _choice(choices, text)) is not None and given in (_choice(choices, word) for word in spellings)
        for choices in _CHOICES
    )


def _is_other_choice(text: str, spellings: tuple[str, ...]) -> bool:
    for choices in _CHOICES:
        given, *right = (_choice(choices, word) for word in (text, *spellings))
        if given is not None and None not in right:
            return bool(right) and given not in right
    return False


def _choice(choices: tuple[str | tuple[str, ...], ...], word: str) -> int | None:
    return next((index for index, ways in enumerate(choices) if in_hiragana(word).lower() in tuple(ways)), None)


def _unlisted(words: Plain, spellings: tuple[str, ...]) -> Finding:
    folded = squeezed(words.text).lower()
    if any(folded == squeezed(spelling).lower() for spelling in spellings):
        is_spaced_alike = any(words.text.lower().split() == spelling.lower().split() for spelling in spellings)
        return doubtful("case" if is_spaced_alike else "near_miss", "none", words)
    if any(is_in_kana(words.text, spelling) for spelling in spellings):
        return doubtful("kana", "full", words)
    if mention := _mention(words, spellings):
        start, end = mention
        # A term's own ない or "or" is no doubt.
        rest = f"{words.text[:start]}□{words.text[end:]}"
        if doubt := doubt_in(rest):
            return doubtful(doubt, "none", words)
        return doubtful("extra_words", "none" if _LIST.search(rest) else "full", words[start:end])
    if any(SequenceMatcher(None, folded, squeezed(spelling).lower()).ratio() >= _NEAR for spelling in spellings):
        return doubtful("near_miss", "none", words)
    return doubtful("unlisted", "none", words)


def _mention(words: Plain, spellings: tuple[str, ...]) -> tuple[int, int] | None:
    """Where a listed term stands as a word of its own, as in 光合成をする but not in 光合成色素."""
    text = words.text
    for spelling in sorted(spellings, key=len, reverse=True):
        for found in regex.finditer(f"(?i){regex.escape(in_hiragana(spelling))}", in_hiragana(text)):
            edges = (text[max(edge - 1, 0) : edge + 1] for edge in found.span())
            if not any(script.fullmatch(edge) for edge in edges for script in _SCRIPTS):
                return found.span()
    return None
