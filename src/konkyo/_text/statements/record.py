"""What one word of a sentence says: of what, and whether it is affirmed or denied."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from konkyo._core.records import Span

Words = frozenset[str]
NO_WORDS: Words = frozenset()

EXISTS = "ある"
"""The word of a Japanese statement that something is there, however it is put: ある, いる, ない, なし."""


@dataclass(slots=True)
class Statement:
    """Words are held in their dictionary form: a stem in English, and JUMAN's 代表表記 in Japanese."""

    word: str
    senses: Words
    """The word, and each end of a scale that it names, such as "+level"."""
    opposites: Words
    denied: bool
    span: Span
    """The word with its negation, and with what it is said of where that stands near."""
    clause: int
    """Where its clause starts in the text."""
    about: Words = NO_WORDS
    """What it is said of. Empty where the sentence has only a pronoun."""
    setting: Words = NO_WORDS
    """The clause's other words: whose, where and when."""
    than: Words = NO_WORDS
    """The other side of a comparison."""
    case: Words = NO_WORDS
    """The words that may confine it to one case among others: 平地では, "in the dark"."""
    supposed: bool = False
    """It is a condition or a question, or only picks a thing out, so the writer need not hold it true."""
    names: bool = False
    """It only picks a thing out: the hot water, 高い山."""
    modal: str = ""
    """The English modal verb that governs it."""
    effect: int | None = None
    """The clause that this one is said to bring about."""
    link: Literal["cause", "sequence"] = "cause"
    """A sequence (低く、下がる) only hints at a cause."""

    def means(self, other: Statement) -> bool:
        return not self.senses.isdisjoint(other.senses)

    def is_antonym_of(self, other: Statement) -> bool:
        opposed = not (self.senses.isdisjoint(other.opposites) and other.senses.isdisjoint(self.opposites))
        return opposed and not self.means(other)
