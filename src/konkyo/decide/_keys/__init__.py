"""Answer keys: mark short answers against the rubric with no model, and propose a key from right answers.

A mark is settled only when every character of the answer is accounted for. Whatever is left over sends the answer to
a person, so a form of words that nobody foresaw costs a review, never a wrong mark.
"""

from __future__ import annotations

from collections.abc import Sequence

import regex

from konkyo._core.keys import Judgement, Key
from konkyo._text.words import is_blank, language_of, morphemes
from konkyo.decide._keys.answer_text import Plain, core, doubt_in, doubtful, settled
from konkyo.decide._keys.formulae import ExpressionKey
from konkyo.decide._keys.lists import AllOfKey, InOrderKey
from konkyo.decide._keys.quantities import NumberKey, objection, steps_of
from konkyo.decide._keys.terms import TermKey
from konkyo.decide._keys.units import without_brackets

__all__ = [
    "KINDS", "AllOfKey", "ExpressionKey", "InOrderKey", "Judgement", "Key", "NumberKey", "TermKey", "judge",
    "propose_key", "quantity_in", "term_in",
]  # fmt: skip

KINDS: tuple[type[Key], ...] = (TermKey, AllOfKey, InOrderKey, NumberKey, ExpressionKey)
"""Every kind of key, in the order of the app's form."""

_LONGEST_ANSWER = 400
"""In characters. It also bounds the time that any pattern here can take."""

# What passes for a term, in proposing a key.
_LONGEST_JAPANESE_TERM = 16
_MOST_ENGLISH_WORDS = 3
_ENGLISH_CLAUSE = regex.compile(r"(?i)\b(?:it|they|is|are|was|were|has|have|does|because|the|will|can)\b")
_IN_A_CLAUSE = ("動詞", "形容詞", "助動詞", "助詞")


def judge(key: Key, levels: Sequence[float], text: str) -> Judgement:
    """Mark one answer against a key, on the scale `levels`.

    >>> from konkyo import key_from_dict
    >>> judge(key_from_dict({"number": 2.5, "unit": "g/cm3"}), [0, 1], "50÷20=2.5 g/cm³")
    Judgement(score=1, settled=True, reason=None, evidence=((6, 15),))
    """
    if min(levels) == max(levels):
        return doubtful("no_scale", "none").on(levels)
    if is_blank(text):
        return settled("blank", "none").on(levels)
    if len(text.strip()) > _LONGEST_ANSWER:
        return doubtful("long", "none").on(levels)
    return key.compare(text, levels)


def quantity_in(text: str) -> NumberKey | None:
    """The one result that the text gives, after any working."""
    steps = steps_of(answer := core(Plain.of(text)), "") if len(text) <= _LONGEST_ANSWER else []
    if not steps or steps[-1].kind != "value" or doubt_in(answer.text) or objection(steps):
        return None
    value = steps[-1].value
    return NumberKey(float(value.number), without_brackets(value.label)) if value else None


def term_in(text: str) -> str | None:
    """The text without its closing です or full stop, if it names something and does not state anything."""
    words = core(Plain.of(text[:_LONGEST_ANSWER]))
    if not words or doubt_in(words.text) or regex.search(r"[\n。、]", words.text):
        return None
    if language_of([words.text]) != "ja":
        is_term = len(words.text.split()) <= _MOST_ENGLISH_WORDS and not _ENGLISH_CLAUSE.search(words.text)
    else:
        # The dictionary cuts a term in kana into nonsense.
        found = morphemes(words.text, "unidic") if regex.search(r"\P{Hiragana}", words.text) else []
        stating = [words.text[start:end] for start, end, entry in found if entry.startswith(_IN_A_CLAUSE)]
        is_term = len(words.text) <= _LONGEST_JAPANESE_TERM and set(stating) <= {"の"}
    return words.as_typed if is_term else None


def propose_key(right_answers: Sequence[str]) -> Key | None:
    """The key that the right answers imply. None unless all are the same quantity, or all are terms."""
    if not right_answers:
        return None
    if quantity := quantity_in(right_answers[0]):
        return quantity if all(judge(quantity, (0, 1), text).score for text in right_answers) else None
    key = TermKey(())
    for text in right_answers:
        if (term := term_in(text)) is None:
            return None
        # No `spelling` is proposed: the answers show which spellings are right, but not which others would be.
        for spelling in (term, text.strip()):
            if not ((found := judge(key, (0, 1), spelling)).settled and found.score):
                key = TermKey((*key.accept, spelling))
    return key
