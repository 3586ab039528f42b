"""A reversal that was found, and how a teacher is told of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from konkyo._core.records import Reason, Span
from konkyo._text.phrases import whole_phrases
from konkyo._text.words import language_of

Kind = Literal["denial", "affirmation", "direction", "comparison", "cause", "both"]
"""An affirmation drops the right answer's own negation."""

_WORDING: dict[Kind, tuple[str, str]] = {
    "denial": ("{words} may deny {right}.", "{words}は、{right}を否定している可能性があります。"),
    "affirmation": ("{words} lacks the negation in {right}.", "{words}には、{right}にある否定がありません。"),
    "direction": ("{words} may say the opposite of {right}.", "{words}は、{right}と逆の内容の可能性があります。"),
    "comparison": (
        "{words} may swap the two sides of {right}.",
        "{words}は、{right}と比べ方が逆の可能性があります。",
    ),
    "cause": (
        "{words} may swap the cause and the effect in {right}.",
        "{words}は、{right}と原因・結果が逆の可能性があります。",
    ),
    "both": ("It says both {words}.", "{words}の両方を述べています。"),
}
_MOST_TOLD = 2
_LONGEST_QUOTATION = 70


@dataclass(frozen=True, slots=True)
class Reversal:
    kind: Kind
    spans: tuple[Span, ...]
    """The answer's words, in order."""
    against: str | None = None
    """The claim or model answer that it goes against; None where it goes against the credited answers."""
    against_span: Span | None = None
    """The words of `against` that it goes against."""
    sure: bool = False
    """It plainly denies the rubric's word, or gives its antonym, and of the same thing. Otherwise it is a doubt."""


def _quoted(text: str, span: Span) -> str:
    words = " ".join("".join(c if c.isprintable() else " " for c in text[span[0] : span[1]]).split())
    return words if len(words) <= _LONGEST_QUOTATION else f"…{words[-_LONGEST_QUOTATION:]}"


def _sentences(text: str, reversal: Reversal) -> tuple[str, str]:
    spans = reversal.spans
    if language_of([text]) == "ja":
        # JUMAN's words may end inside a 文節.
        spans = tuple((own[0][0], own[-1][1]) if (own := whole_phrases(text, [s], "ja")) else s for s in spans)
    words = [_quoted(text, span) for span in spans]
    right, right_ja = "what the credited answers say", "得点した多くの答案"
    if reversal.against is not None:
        quoted = _quoted(reversal.against, reversal.against_span or (0, len(reversal.against)))
        right, right_ja = f"the rubric's “{quoted}”", f"採点基準の「{quoted}」"
    english, japanese = _WORDING[reversal.kind]
    return (
        english.format(words=" and ".join(f"“{own}”" for own in words), right=right),
        japanese.format(words="と".join(f"「{own}」" for own in words), right=right_ja),
    )


def reversal_reason(text: str, reversals: Sequence[Reversal]) -> Reason:
    """One reason for all the reversals found in a text, naming the words of the surest."""
    told: dict[tuple[Span, ...], Reversal] = {}
    for reversal in sorted(reversals, key=lambda reversal: not reversal.sure):
        told.setdefault(reversal.spans, reversal)
    english, japanese = zip(*(_sentences(text, r) for r in list(told.values())[:_MOST_TOLD]), strict=True)
    return Reason("guard.reversal", " ".join(english), "".join(japanese))
