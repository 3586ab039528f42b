"""What a text affirms and denies, as far as its words can tell."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from konkyo._core.records import Span
from konkyo._text.statements import english, japanese, record
from konkyo._text.statements.english import english_statements
from konkyo._text.statements.japanese import japanese_statements
from konkyo._text.statements.record import Statement

# A line break ends no sentence: answers copied from paper break wherever the line did.
_SENTENCE = re.compile(r"(?:[^.!?;。．｡！？]+|(?<=\d)[.．](?=\d))+")
_LINKS = {
    "ja": r"から|ので|ため|為|せい|こと|によ|ば|たら|と|ほど|で",
    "en": r"\b(?:because|since|due|so|therefore|thus|hence|caus|if|when)",
}


def sentences(text: str) -> list[Span]:
    return [match.span() for match in _SENTENCE.finditer(text)]


def statements_of(
    text: str, language: str, within: Iterable[Span] | None = None, spellings: Mapping[str, str] | None = None
) -> list[Statement]:
    """The statements of these sentences, or of all. `spellings` comes from `spellings_in`.

    >>> [(s.word, s.denied, *s.about) for s in statements_of("気圧が低くならず、沸点は上がる。", "ja")]
    [('低い', True, '気圧'), ('上がる', False, '沸点')]
    """
    spans = sentences(text) if within is None else within
    read = japanese_statements if language == "ja" else english_statements
    return [found for start, end in spans for found in read(text, start, end, spellings or {})]


def spellings_in(texts: Iterable[str], language: str) -> dict[str, str]:
    """The words of these texts by how else they may be written: in kana, or with one letter wrong."""
    find = japanese.spellings_in if language == "ja" else english.spellings_in
    return find("。".join(texts))


def beginnings_of(senses: Iterable[str], language: str) -> set[str]:
    """Letters of which a text holds some if it has any of these senses. Looking for them costs less than parsing."""
    scales, words = (record.JAPANESE, japanese) if language == "ja" else (record.ENGLISH, english)
    listed = (record.words_at(sense, scales) if record.is_end(sense) else [sense] for sense in senses)
    return {beginning for synonyms in listed for word in synonyms for beginning in words.beginnings(word)}


def cue_pattern(beginnings: Iterable[str], language: str, links: bool) -> re.Pattern[str]:
    """A pattern for lower-case text that may have a negation, one of these words or, with `links`, a cause."""
    negation = japanese.NEGATION if language == "ja" else english.NEGATION
    words = "|".join(map(re.escape, sorted(beginnings)))
    patterns = [
        negation.pattern,
        words and (words if language == "ja" else rf"\b(?:{words})"),
        links and _LINKS[language],
    ]
    return re.compile("|".join(pattern for pattern in patterns if pattern))
