"""Marking a class in groups, a screen of like answers at a time.

These are the records that its pages are sent. They follow the pages, and are no part of the documented API.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from konkyo._core.records import Reason, Span, UnmetClaim
from konkyo._exam.views import Handwriting, QuestionProgress

Kind = Literal["sure", "alike", "doubtful", "reversed", "by_eye"]
"""`alike` rests on wording alone: no model has read the answer yet. `by_eye` is handwriting with no reading."""


@dataclass(frozen=True)
class Proposal:
    """One criterion's suggested score. `rival` is the next likeliest, where it comes close."""

    score: float
    evidence: tuple[Span, ...] = ()
    unmet: tuple[UnmetClaim, ...] = ()
    rival: float | None = None


@dataclass(frozen=True)
class GridCard:
    """A criterion is missing from `suggested` while there is nothing to go on. `rules` are those that it breaks."""

    id: int
    version: int
    text: str
    copies: int
    suggested: dict[str, Proposal]
    reasons: tuple[Reason, ...]
    rules: tuple[Reason, ...]
    variants: tuple[int, ...]
    """The other cards that it stands for, which its `copies` count."""
    handwriting: Handwriting | None


@dataclass(frozen=True)
class Screen:
    """It has no cards when all are marked."""

    kind: Kind
    cards: list[GridCard]
    progress: QuestionProgress
    ahead: tuple[int, ...] = ()
    """The `copy` of the handwriting that may come next, the likeliest first."""


@dataclass(frozen=True)
class MarkedCard:
    """`total` is after the `rules` that it breaks. Of its `copies`, `appealed` have another mark, by an appeal."""

    id: int
    version: int
    text: str
    copies: int
    scores: dict[str, float]
    total: float
    evidence: dict[str, tuple[Span, ...]]
    rules: tuple[Reason, ...]
    appealed: int
    variants: tuple[int, ...]
    """The other cards that it stands for, which its `copies` count."""
    handwriting: Handwriting | None


@dataclass(frozen=True)
class Appealed:
    """One student's mark after an appeal. `number` is that of their copy."""

    number: int
    id: str
    name: str
    text: str
    scores: dict[str, float]
    total: float
    rules: tuple[Reason, ...]
    handwriting: Handwriting | None


@dataclass(frozen=True)
class Mismatch:
    """Two like answers with different scores, and where each departs from the other."""

    cards: tuple[int, int]
    differences: tuple[list[Span], list[Span]]


@dataclass(frozen=True)
class LastLook:
    """Each marked student counts once: in `appeals`, or else with a card."""

    cards: list[MarkedCard]
    appeals: list[Appealed]
    mismatches: list[Mismatch]
    progress: QuestionProgress


@dataclass(frozen=True)
class Writer:
    """A student who has appealed keeps that mark, whatever the card is given."""

    id: str
    name: str
    appealed: bool


@dataclass(frozen=True)
class Kindred:
    """One answer of a kind. `found` holds the words that were sought, or else its differences from the example."""

    card: MarkedCard
    found: list[Span]
    is_certain: bool
    """It says those very words, as opposed to resembling or denying them."""
    students: list[Writer]
