"""From a model's reply to what can be believed of it: scores on the scale, and quotations found in the answer."""

from __future__ import annotations

import json
import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from konkyo._core.records import Span, plain_number
from konkyo._text.phrases import Piece, phrase_pieces
from konkyo._text.wording import fold
from konkyo.scorers._llm.request import Brief

_BEFORE_A_SCORE = re.compile(r'(?<!\\)"score"\s*:\s*"?')
_LONE_KANA, _TWO_KANJI = re.compile("[ぁ-ん]"), re.compile("[一-鿿々]{2}")
_AROUND_A_QUOTATION = "\"'“”‘「」『』.,。、…"


class Alternative(BaseModel):
    token: str
    logprob: float | None = None


class Token(BaseModel):
    token: str
    top_logprobs: list[Alternative] | None = None


class Completion(NamedTuple):
    content: str
    tokens: Sequence[Token]
    """Empty where the server gives no log-probabilities."""
    is_all_thought: bool = False
    """Its tokens ran out before it began to reply."""


class Opinion(BaseModel):
    """Of one criterion."""

    score: float
    expected: float | None
    """The mean score under the model's own probabilities."""
    quoted: list[Span]


class Reply(BaseModel):
    """It holds offsets and no text, so neither does the cache."""

    fault: Literal["unreadable", "too_long", "thinking"] | None = None
    opinions: list[Opinion] = []
    """In the order of the brief's criteria."""
    addresses_marker: bool = False


def _letters(text: str) -> tuple[str, list[int]]:
    """Without width, case and spacing; and where each letter came from."""
    folded = [fold(character) for character in text]
    return "".join(folded), [place for place, own in enumerate(folded) for _ in own]


def _quotes_word(text: str, start: int, end: int, word: Piece) -> bool:
    """Two kanji are a word of their own, as 凝結 is in 凝結する and 露点 in 露点以下."""
    start, end = max(start, word.start), min(end, word.end)
    return 2 * (end - start) > word.end - word.start or _TWO_KANJI.search(text, start, end) is not None


def find_quotations(text: str, quotations: Sequence[object], language: str) -> list[Span]:
    """A particle, a small word or part of a word can be found in any answer, and so does not count."""
    (letters, places), spans = _letters(text), []
    pieces = (piece for phrase in phrase_pieces(text, language) for piece in phrase if not piece.leans)
    words = [piece for piece in pieces if not _LONE_KANA.fullmatch(text, piece.start, piece.end)]
    for quotation in quotations:
        wanted = _letters(quotation)[0].strip(_AROUND_A_QUOTATION) if isinstance(quotation, str) else ""
        for found in re.finditer(re.escape(wanted), letters) if wanted else ():
            start, end = places[found.start()], places[found.end() - 1] + 1
            if any(_quotes_word(text, start, end, word) for word in words):
                spans.append((start, end))
                break
    return spans


def _expected(token: Token, before: str, levels: Sequence[float]) -> float | None:
    """From the alternatives to the token in which a score begins. `before` is that token's text up to the score."""
    spelt = {str(plain_number(level)): level for level in levels}
    if any(one != other and one.startswith(other) for one in spelt for other in spelt) or min(levels) < 0:
        return None  # The first token does not tell 1 from 10, nor -1 from -2.
    chances = [
        (spelt[number], math.exp(min(0, own.logprob)))
        for own in token.top_logprobs or ()
        if own.logprob is not None and (number := own.token.removeprefix(before).strip(' ",}\n')) in spelt
    ]
    total = sum(chance for _, chance in chances)
    return sum(level * chance for level, chance in chances) / total if total > 0 else None


def _score_tokens(tokens: Sequence[Token]) -> list[tuple[Token, str]]:
    ends, whole = list(accumulate(len(own.token) for own in tokens)), "".join(own.token for own in tokens)
    places = [(found.end(), bisect_right(ends, found.end())) for found in _BEFORE_A_SCORE.finditer(whole)]
    return [(tokens[i], whole[ends[i] - len(tokens[i].token) : place]) for place, i in places if i < len(tokens)]


def _parsed(content: str) -> Any:
    """A server that ignores the schema lets a model think aloud first, and fence its JSON."""
    content = content.rpartition("</think>")[2]
    return json.loads(content[content.index("{") : content.rindex("}") + 1])


def read_reply(completion: Completion, brief: Brief, text: str, language: str) -> Reply:
    try:
        found, opinions = _parsed(completion.content), []
        scored = [key for key, value in found.items() if isinstance(value, dict) and "score" in value]
        tokens = dict(zip(reversed(scored), reversed(_score_tokens(completion.tokens)), strict=False))
        for name, label in brief.labels.items():
            score, quotations, levels = found[label]["score"], found[label].get("quotations", []), brief.levels[name]
            if isinstance(score, bool) or float(score) not in levels or not isinstance(quotations, list):
                return Reply(fault="unreadable")
            expected = _expected(*tokens[label], levels) if label in tokens else None
            quoted = find_quotations(text, quotations, language)
            opinions.append(Opinion(score=float(score), expected=expected, quoted=quoted))
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        return Reply(fault="unreadable")
    return Reply(opinions=opinions, addresses_marker=found.get("addresses_marker") is True)
