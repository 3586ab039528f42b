"""Cut an answer into sentences, clauses and phrases, as offsets into the untouched text."""

from __future__ import annotations

import re
import string
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from konkyo._core.records import Span
from konkyo._text.words import join_spans, morphemes

# Sentences and clauses.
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

# Phrases, the smallest pieces that a student can read alone: 文節, and short English ones.
_Role = Literal["stop", "opener", "noun", "suffix", "predicate", "other", "ending", "helper", "formal"]

# UniDic's lemmas. These say nothing alone, so they stay with the phrase before them: 低くなり, 下がるため.
_LIGHT_PREDICATES = frozenset(["為る", "成る", "有る", "居る", "無い", "出来る", "因る", "つく", "於く", "言う"])
_FORMAL_NOUNS = frozenset(["事", "為", "物", "訳", "筈", "所為", "所", "時"])
_ROLES: dict[str, _Role] = {
    "名詞": "noun", "記号": "noun", "形状詞": "noun", "接頭辞": "opener", "接尾辞": "suffix", "動詞": "predicate",
    "形容詞": "predicate", "助詞": "ending", "助動詞": "ending", "空白": "stop",
}  # fmt: skip
_SYMBOL_ROLES: dict[str, _Role] = {"括弧開": "opener", "括弧閉": "ending", "一般": "suffix"}
# 売上高120億円 is two phrases, with は left out; 1億2000万円 and 第2 are one.
_NEW_FIGURE = re.compile(r"(?<=[ァ-ヶー一-鿿]{2})(?<![十百千万億兆第約])\d")

_SMALL_WORDS = """
a an the this that these those some any each every no its their his her our my your i you he she it we they there
am is are was were be been being do does did has have had can cannot could will would shall should may might must not
about above after against along among as at before behind below between by during for from in inside into of on onto
over through to toward towards under until upon with within without and or but nor so because since if when while
than then which who whom whose what how where why whether though although very too also
"""
_SMALL = rf"(?:{'|'.join(_SMALL_WORDS.split())}|[a-z]{{2,6}}n['’]t)(?![\w'’-])"
_WORD = r"\w+(?:(?:['’/-]|(?<=\d)[.,](?=\d))\w+)*%?"
_GAP = r"[^\S\n]+"
# Small words lead in to at most three others; those that lead nowhere close the phrase before them.
_ENGLISH_PHRASE = re.compile(
    rf"(?:{_SMALL}{_GAP}){{0,6}}{_WORD}(?:{_GAP}(?!{_SMALL}){_WORD}){{0,2}}(?:(?:{_GAP}{_SMALL}){{1,3}}(?!{_GAP}\w))?"
)
_ENGLISH_PIECE = re.compile(rf"({_SMALL})|{_WORD}")
# Several times as fast as re.IGNORECASE; and unlike str.lower, it keeps every offset.
_LOWER_CASE = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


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


class Piece(NamedTuple):
    start: int
    end: int
    leans: bool
    """It says nothing alone: a particle, or a small English word."""


@lru_cache(maxsize=1 << 15)
def _role(entry: str) -> _Role:
    part, kind, *rest = entry.split(",", 8)
    lemma = rest[5] if len(rest) > 5 else ""
    if part == "補助記号":
        return _SYMBOL_ROLES.get(kind, "stop")
    if lemma in _LIGHT_PREDICATES or kind == "助動詞語幹":
        return "ending"
    if lemma in _FORMAL_NOUNS:
        return "formal"
    return "helper" if kind == "非自立可能" else _ROLES.get(part, "other")


def _continues(role: _Role, previous: _Role, previous_word: str) -> bool:
    if previous == "opener" or role in ("ending", "suffix", "formal"):
        return True
    if role == "helper":
        return previous in ("noun", "predicate", "helper") or previous_word in ("て", "で")
    return role == "noun" and previous in ("noun", "suffix")


def _opens_a_piece(entry: str, role: _Role, previous: _Role) -> bool:
    """Whether a word begins a piece, as a particle or the copula does. An inflection or a negation never does."""
    particle = role == "formal" or entry.startswith(("助詞", "補助記号,括弧閉"))
    return particle or (previous == "noun" and entry.startswith("助動詞"))


def _japanese_pieces(text: str) -> list[list[Span]]:
    phrases: list[list[Span]] = []
    previous: _Role = "stop"
    previous_word, previous_end = "", 0
    for start, end, entry in morphemes(text, "unidic"):
        role = "stop" if text[start:end] == "・" else _role(entry)
        if role == "stop" and text[start - 1 : start].isdigit() and text[end : end + 1].isdigit():
            role = "suffix"  # 2.5 and 1,000
        if role != "stop":
            leans = role == "ending" and phrases and "\n" not in text[phrases[-1][-1][1] : start]
            adjoins = previous != "stop" and start == previous_end and not _NEW_FIGURE.match(text, start)
            if not (leans or (adjoins and _continues(role, previous, previous_word))):
                phrases.append([(start, end)])
            elif previous != "opener" and _opens_a_piece(entry, role, previous):
                phrases[-1].append((start, end))
            else:
                phrases[-1][-1] = (phrases[-1][-1][0], end)
        previous, previous_word, previous_end = role, text[start:end], end
    return phrases


def phrase_pieces(text: str, language: str) -> list[list[Piece]]:
    """Each phrase, divided wherever a marker's underlining might begin or end.

    >>> text = "水蒸気が冷やされるから"
    >>> [[text[piece.start : piece.end] for piece in phrase] for phrase in phrase_pieces(text, "ja")]
    [['水蒸気', 'が'], ['冷やされる', 'から']]
    """
    if language == "ja":
        return [[Piece(*span, at > 0) for at, span in enumerate(phrase)] for phrase in _japanese_pieces(text)]
    phrases, lower = [], text.translate(_LOWER_CASE)
    for phrase in phrase_spans(text, language):
        words = [Piece(*word.span(), bool(word[1])) for word in _ENGLISH_PIECE.finditer(lower, *phrase)]
        phrases.append([Piece(*phrase, False)] if all(word.leans for word in words) else words)
    return phrases


def phrase_spans(text: str, language: str) -> list[Span]:
    """Phrases in order and without overlap. The spaces, commas and full stops between them belong to none.

    >>> text = "気圧が低くなり、沸点が下がるから。"
    >>> [text[start:end] for start, end in phrase_spans(text, "ja")]
    ['気圧が', '低くなり', '沸点が', '下がるから']
    """
    if language == "ja":
        return [(pieces[0][0], pieces[-1][1]) for pieces in _japanese_pieces(text)]
    return [match.span() for match in _ENGLISH_PHRASE.finditer(text.translate(_LOWER_CASE))]


def whole_phrases(text: str, spans: Iterable[Span], language: str) -> tuple[Span, ...]:
    """The phrases that the spans touch, with neighbours joined. A span of punctuation alone touches none."""
    phrases = phrase_spans(text, language)
    starts, ends = [start for start, _ in phrases], [end for _, end in phrases]
    touched = (phrases[bisect_right(ends, start) : bisect_left(starts, end)] for start, end in spans if start < end)
    return join_spans(text, [(run[0][0], run[-1][1]) for run in touched if run])
