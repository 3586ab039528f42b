"""An answer against a list of accepted terms.

A term that the key does not list may be a synonym that the examiner did not think of, so only a wrong pick among
choices is ever settled as wrong.
"""

from __future__ import annotations

from difflib import SequenceMatcher
from functools import lru_cache

import regex

from konkyo._core.rubric import TermKey
from konkyo.decide._keys.findings import Finding, doubtful, match, settled
from konkyo.decide._keys.framing import core, doubt_in, unwrapped
from konkyo.decide._keys.plain import Plain, in_hiragana
from konkyo.decide._keys.spelling import is_in_kana, is_spelling_of, squeezed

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
def _spellings(key: TermKey) -> tuple[str, ...]:
    found = (_KEY_WRAPPING.fullmatch(Plain.of(spelling).text) for spelling in key.accept)
    return tuple(spelling[1] for spelling in found if spelling)


def find_term(key: TermKey, answer: Plain) -> Finding:
    spellings = _spellings(key)
    # The innermost match makes the best evidence.
    for words in reversed(list(unwrapped(answer))):
        if _is_listed(words, spellings):
            return match(words)
    words = core(answer)
    # 光合成（こうごうせい）
    if (glossed := _GLOSSED.fullmatch(words.text)) and all(
        _is_listed(words[slice(*glossed.span(part))].strip(), spellings) for part in (1, 2)
    ):
        return match(words)
    if _is_other_choice(words.text, spellings) and not _mention(answer, spellings):
        return settled("other_choice", "none", words)
    return _unlisted(words, spellings)


def _is_listed(words: Plain, spellings: tuple[str, ...]) -> bool:
    return any(is_spelling_of(words, spelling) for spelling in spellings)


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
