"""The key that some right answers imply."""

from __future__ import annotations

from collections.abc import Sequence

import regex

from konkyo._core.rubric import Key, NumberKey, TermKey
from konkyo._text.words import language_of, morphemes
from konkyo.decide._keys.framing import core, doubt_in
from konkyo.decide._keys.judging import LONGEST_ANSWER, judge
from konkyo.decide._keys.plain import Plain
from konkyo.decide._keys.units import without_brackets
from konkyo.decide._keys.working import objection, steps_of

_LONGEST_JAPANESE_TERM = 16
_MOST_ENGLISH_WORDS = 3
_ENGLISH_CLAUSE = regex.compile(r"(?i)\b(?:it|they|is|are|was|were|has|have|does|because|the|will|can)\b")
_IN_A_CLAUSE = ("動詞", "形容詞", "助動詞", "助詞")


def quantity_in(text: str) -> NumberKey | None:
    """The one result that the text gives, after any working."""
    steps = steps_of(answer := core(Plain.of(text)), "") if len(text) <= LONGEST_ANSWER else []
    if not steps or steps[-1].kind != "value" or doubt_in(answer.text) or objection(steps):
        return None
    value = steps[-1].value
    return NumberKey(float(value.number), without_brackets(value.label)) if value else None


def term_in(text: str) -> str | None:
    """The text without its closing です or full stop, if it names something and does not state anything."""
    words = core(Plain.of(text[:LONGEST_ANSWER]))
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
    """None unless every one of them is the same quantity, or every one is a term."""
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
