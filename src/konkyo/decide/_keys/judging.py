"""From what a key finds in an answer to a score."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from konkyo._core.records import Reason, Span
from konkyo._core.rubric import Key, NumberKey, TermKey
from konkyo._text.words import is_blank
from konkyo.decide._keys.findings import Finding, doubtful, settled
from konkyo.decide._keys.framing import gives_up
from konkyo.decide._keys.plain import Plain
from konkyo.decide._keys.quantities import find_quantity
from konkyo.decide._keys.terms import find_term

LONGEST_ANSWER = 400
"""In characters. It also bounds the time that any pattern here can take."""


@dataclass(frozen=True, slots=True)
class Judgement:
    score: float
    """On the scale. Where the answer is not settled, the best suggestion."""
    settled: bool
    reason: Reason | None = None
    """Why a person is needed, or why a settled answer lost points."""
    evidence: tuple[Span, ...] = ()
    """The words that earned the score."""


def judge(key: Key, levels: Sequence[float], text: str) -> Judgement:
    """Mark one answer against a key, on the scale `levels`.

    >>> judge(NumberKey(2.5, "g/cm3"), [0, 1], "50÷20=2.5 g/cm³")
    Judgement(score=1, settled=True, reason=None, evidence=((6, 15),))
    """
    lowest, top = min(levels), max(levels)
    finding = _find(key, text)
    number_alone = key.number_alone if isinstance(key, NumberKey) else None
    if lowest == top:
        finding = doubtful("no_scale", finding.credit)
    elif finding.credit == "number" and finding.settled and number_alone not in levels:
        finding = doubtful("number_alone", "number", finding.words)
    partly = number_alone if number_alone is not None and number_alone in levels else lowest
    score = {"full": top, "number": partly, "none": lowest}[finding.credit]
    evidence = (finding.words.span,) if finding.words and score > lowest else ()
    return Judgement(score, finding.settled, finding.reason, evidence)


def _find(key: Key, text: str) -> Finding:
    if is_blank(text):
        return settled("blank", "none")
    if len(text.strip()) > LONGEST_ANSWER:
        return doubtful("long", "none")
    answer = Plain.of(text)
    if isinstance(key, TermKey):
        return find_term(key, answer)
    return settled("blank", "none") if gives_up(answer.text) else find_quantity(key, answer)
