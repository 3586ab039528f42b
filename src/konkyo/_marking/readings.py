"""What the reading of a handwritten answer may settle with no person.

A reading is not the answer. The recogniser mends a wrong kanji in silence and misreads a right one, so a key settles
only choices and numbers. A model may settle more, where its error budget was tested on readings that people marked
from the image, since that test counts the recogniser's errors as the model's.
"""

from __future__ import annotations

import re
import string
import unicodedata
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from konkyo._core.keys import Key
from konkyo._core.messages import tr
from konkyo._core.records import Answer, Reason
from konkyo._core.rubric import Criterion, OnlyIf, QuestionRubric
from konkyo._core.scan import NO_PICTURE, Scan
from konkyo._marking.results import Verdict
from konkyo._text.words import is_blank
from konkyo.decide._keys import NumberKey, judge

LEAST_CONFIDENCE = {"choice": 0.8, "number": 0.9}
LEAST_FOR_A_NEAR_MISS = {"choice": 0.95, "number": 0.99}
"""A wrong choice, or a number that is one digit from the right one, is often the right answer misread.

`bench/handwriting.py --tuning` chose all four.
"""

_SYMBOL = re.compile("[ぁ-んァ-ンA-Za-z○×△①-⑳]|[0-9]{1,2}")
_NUMBER = re.compile(r"-?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|[1-9][0-9]*/[1-9][0-9]*)")

_LONGEST_NUMBER = 12

_DOUBTS = {
    NO_PICTURE: tr("The sheet came without this answer's picture. Mark it from the paper."),
    "faint": tr("The writing is very faint. Mark it from the image."),
    "crossed_out": tr("Something may be crossed out. Mark it from the image."),
    "overflow": tr("Writing runs across the edge of the box, or stands beside it. Mark it from the image."),
    "stray": tr("The reading does not account for every mark in the box. Mark it from the image."),
    "point": tr("A decimal point, a sign or a fraction's stroke may have been misread. Mark it from the image."),
    "unreadable": tr("The box could not be read. Mark it from the image."),
    "corrected": tr("The reading has been changed, so this is only a suggestion. Mark it from the image."),
    "words": tr("A key cannot check handwritten words, which may be misread or silently mended. Look at the image."),
    "unsure": tr("The handwriting was not read as a choice or a number surely enough. Mark it from the image."),
    "unit": tr("No unit was read, but one may be printed in the box. Mark it from the image."),
    "rules": tr("This question's rules count or seek words, which may be misread. Check them against the image."),
    "untested": tr("The model was not tested on handwriting, so its error limit does not cover misreadings."),
}


class Expected(NamedTuple):
    """What a question's box should be read as."""

    kind: str = "text"
    symbols: tuple[str, ...] = ()
    unit: str = ""


def _symbol(text: str) -> str:
    plain = text if "①" <= text <= "⑳" else unicodedata.normalize("NFKC", text).strip("() ")
    return {"〇": "○", "◯": "○", "✕": "×", "☓": "×"}.get(plain, plain)


@lru_cache(maxsize=1024)
def _expected_by(key: Key | None) -> Expected:
    if key is None or isinstance(key, NumberKey):
        return Expected("number", unit=key.unit) if key else Expected()
    choices, is_listed = [_symbol(choice) for choice in key.choices()], bool(getattr(key, "among", ()))
    if not is_listed and key.answer_type in ("choice", "term") and all(map(_NUMBER.fullmatch, key.spellings())):
        return Expected("number")
    if not choices or not all(map(_SYMBOL.fullmatch, choices)):
        return Expected()
    if not is_listed:
        # The far end of an implied series is more likely a misreading than a choice.
        places = [choices.index(symbol) for symbol in map(_symbol, key.spellings()) if symbol in choices]
        choices = choices[: max(places, default=0) + 5]
    return Expected("choice", tuple(choices))


def expected_in(rubric: QuestionRubric) -> Expected:
    """A choice or a number, where every criterion's key asks for one."""
    found = [_expected_by(criterion.key) for criterion in rubric.criteria.values()]
    if len({(one.kind, one.unit) for one in found}) != 1:
        return Expected()
    return found[0]._replace(symbols=tuple(dict.fromkeys(symbol for one in found for symbol in one.symbols)))


@lru_cache(maxsize=4096)
def _doubt_of_a_number(key: Key, levels: tuple[float, ...], text: str, unit: str) -> tuple[str, bool]:
    """The doubt that no confidence removes, if any, and whether one other digit would earn more."""
    number = text.removesuffix(unit)
    score = judge(key, levels, number + unit).score
    if judge(key, levels, text).score != score:
        return "unit", False

    def would_earn_more(others: Iterable[str]) -> bool:
        return score < max(levels) and any(judge(key, levels, other + unit).score > score for other in others)

    parts = [(number[:at], number[at], number[at + 1 :]) for at in range(min(len(number), _LONGEST_NUMBER))]
    lost = [f"-{number}", *(f"{start}.{char}{end}" for start, char, end in parts if start)]
    # A slash and a 1 are the same stroke.
    slashes = [start + {"1": "/", "/": "1"}[char] + end for start, char, end in parts if char in "1/"]
    may_be_a_fraction = isinstance(key, NumberKey) and key.number % 1 and re.fullmatch(r"-?\d+1\d+", number)
    if (may_be_a_fraction and score < max(levels)) or would_earn_more(filter(_NUMBER.fullmatch, lost + slashes)):
        return "point", False
    return "", would_earn_more(start + digit + end for start, _, end in parts for digit in string.digits)


@lru_cache(maxsize=4096)
def _doubt_of_a_choice(key: Key, levels: tuple[float, ...], text: str) -> tuple[str, bool]:
    """The doubt that no confidence removes, if any, and whether it loses marks."""
    # One too many is often one that was crossed out.
    has_too_many = text.count(",") >= len(key.picks(key.right_answer()) or [text])
    return "crossed_out" * has_too_many, judge(key, levels, text).score < max(levels)


def _doubts_of_a_key(scan: Scan, criterion: Criterion) -> Iterator[str]:
    assert criterion.key is not None
    expected, text = _expected_by(criterion.key), scan.reading
    if expected.kind == "text":
        yield "words"
        return
    if expected.kind == "choice":
        is_plain = set(text.split(",")) <= set(expected.symbols)
    else:
        is_plain = bool(_NUMBER.fullmatch(text.removesuffix(expected.unit)))
    if not is_plain or scan.kind != expected.kind or scan.confidence < LEAST_CONFIDENCE[expected.kind]:
        yield "unsure"
    else:
        key, levels = criterion.key, criterion.scores or (0, 1)
        doubt, is_near_miss = (
            _doubt_of_a_choice(key, levels, text)
            if expected.kind == "choice"
            else _doubt_of_a_number(key, levels, text, expected.unit)
        )
        if doubt or (is_near_miss and scan.confidence < LEAST_FOR_A_NEAR_MISS[expected.kind]):
            yield doubt or "unsure"


def _doubts(answer: Answer, scan: Scan, rubric: QuestionRubric, tested_on_scans: bool) -> Iterator[str]:
    if scan.doubts:
        yield from (doubt if doubt in _DOUBTS else "unreadable" for doubt in scan.doubts)
    elif answer.text != scan.reading:
        yield "corrected"
    elif is_blank(answer.text):
        yield from ["unreadable"] * (not scan.empty)
    else:
        left = [criterion for name, criterion in rubric.criteria.items() if name not in answer.scores]
        for criterion in left or [Criterion()]:
            yield from _doubts_of_a_key(scan, criterion) if criterion.key else ["untested"] * (not tested_on_scans)
        if not all(isinstance(rule, OnlyIf) for rule in rubric.rules):
            yield "rules"


def doubts_about(answer: Answer, rubric: QuestionRubric, tested_on_scans: bool = False) -> tuple[Reason, ...]:
    """Why a person must see the answer's image. With none, its key or model may settle it as if it were typed.

    `tested_on_scans` says that the model's whole random sample was handwritten.
    """
    codes = dict.fromkeys(_doubts(answer, answer.scan, rubric, tested_on_scans)) if answer.scan else ()
    return tuple(Reason(f"scan.{code}", _DOUBTS[code]) for code in codes)


def held_to_reading(verdict: Verdict, answer: Answer, rubric: QuestionRubric, tested_on_scans: bool) -> Verdict:
    """A key's or a model's verdict on an answer's text, as it stands for the answer itself."""
    doubts = doubts_about(answer, rubric, tested_on_scans or not verdict.automatic)
    if not (doubts and answer.scan):
        return verdict
    confidence = min(verdict.confidence, answer.scan.confidence)
    return Verdict(verdict.marks, confidence, (*doubts, *verdict.reasons), False)


def sharing_key(answer: Answer) -> Hashable:
    """Equal for the answers that may share a mark. Equal typed texts may, and equal readings of two images never."""
    return (answer.text, answer.id, answer.scan.file, answer.scan.page) if answer.scan else answer.text


def as_read(answer: Answer) -> Answer:
    """The answer as a model must learn from it: uncorrected, like those that the model will mark."""
    if answer.scan is None or answer.text == answer.scan.reading:
        return answer
    return replace(answer, text=answer.scan.reading, evidence={}, words=None)
