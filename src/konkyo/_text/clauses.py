"""Sentences and clauses, as offsets into the untouched text."""

from __future__ import annotations

import re

from konkyo._core.records import Span

_SENTENCE_END = re.compile(r"[。｡！？]+[」』）)]*|．(?!\d)|[.!?]+[\"')]*(?=\s)|\n")
_ABBREVIATION = re.compile(r"\b(?:mrs?|ms|dr|st|vs|e\.g|i\.e|etc|approx|fig)\.$", re.IGNORECASE)
# A Japanese comma ends a clause after a predicate or a conjunctive particle, and not after a noun, は, を or に.
_CLAUSE_END = re.compile(
    r"(?:[しりきちみびぎじえけげせねめべれいくてでがばずらど]|ため|ものの|のに|一方|結果|[うくぐすつぬぶむるい]と)[、，,､]"
    r"|[;；→⇒]"
    r"|,?\s+(?=(?:but|because|so|which|while|whereas|although|though|therefore|since|causing)\s)"
    r"|,\s+(?=(?:and|then)\s)",
    re.IGNORECASE,
)


def _cut(text: str, span: Span, cuts: list[int]) -> list[Span]:
    """The pieces of `span` between the cuts, without the space around them. One with no letter joins the one before."""
    pieces: list[Span] = []
    for start, end in zip([span[0], *cuts], [*cuts, span[1]], strict=True):
        piece = text[start:end]
        start, end = end - len(piece.lstrip()), start + len(piece.rstrip())
        if pieces and start < end and not any(map(str.isalnum, piece)):
            pieces[-1] = (pieces[-1][0], end)
        elif start < end:
            pieces.append((start, end))
    return pieces


def sentence_spans(text: str) -> list[Span]:
    ends = [found.end() for found in _SENTENCE_END.finditer(text)]
    return _cut(text, (0, len(text)), [end for end in ends if not _ABBREVIATION.search(text, max(0, end - 8), end)])


def clause_spans(text: str) -> list[Span]:
    return [
        clause
        for sentence in sentence_spans(text)
        for clause in _cut(text, sentence, [found.end() for found in _CLAUSE_END.finditer(text, *sentence)])
    ]
