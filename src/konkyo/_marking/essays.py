"""Tell the criteria for which a model's highlights are no reason: an essay's traits, such as its organisation."""

from __future__ import annotations

from collections.abc import Iterable
from statistics import median

from konkyo._core.rubric import QuestionRubric
from konkyo._text.words import is_blank, language_of

_ESSAY_WORDS, _ESSAY_CHARACTERS = 120, 250


def are_essays(texts: Iterable[str]) -> bool:
    """Whether the middle one of these answers is as long as an essay."""
    lengths = [
        len(text) / _ESSAY_CHARACTERS if language_of([text]) == "ja" else len(text.split()) / _ESSAY_WORDS
        for text in texts
        if not is_blank(text)
    ]
    return bool(lengths) and median(lengths) >= 1


def is_trait(rubric: QuestionRubric, name: str) -> bool:
    """Whether an essay's criterion judges the whole, because it names nothing to find in the text."""
    criterion = rubric.criteria.get(name)
    return criterion is None or not (criterion.claims or criterion.key_phrases or criterion.key)
