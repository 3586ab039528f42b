"""What a spreadsheet's row remembers of its question's marking from run to run: the parts of `Earlier`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from konkyo._core.error_budget import Budget
from konkyo._core.stored import stored_as

if TYPE_CHECKING:
    from konkyo._core.records import Result

# The codes of the reasons that a later run acts on.
MARKERS_DISAGREE = "markers_disagree"
HANDED_BACK = "handed_back"
AUDITOR_DISAGREES = "auditor_disagrees"
SAMPLE = "sample"
HELD_BACK = "awaits_sample"
AWARDED = "rule.awarded"
WAIVED = "rule.awarded_unmarked"

Award = Literal["everyone", "dropped"]
"""Everyone who sat the test gets the question's full marks (全員正解), or it counts for nobody."""


def is_awarded(result: Result) -> bool:
    """Whether its total comes from a question that is dropped or given to everyone."""
    return any(reason.code in (AWARDED, WAIVED) for reason in result.reasons)


def is_waived(result: Result) -> bool:
    """Whether it would await a person but for its award, so that its scores are only suggestions."""
    return any(reason.code == WAIVED for reason in result.reasons)


@stored_as("by at reason")
@dataclass(frozen=True)
class Signature:
    """Who finalised or reopened a question, when and why."""

    by: str
    at: str
    reason: str = ""


class Automatic(NamedTuple):
    """An automatic mark, and the model that gave it."""

    model: str
    scores: Mapping[str, float]


@stored_as("number at models population size difference redone budget")
class Check(NamedTuple):
    """An answer's part in its question's `number`th blind audit, of `size` of `population` marks by `models`."""

    number: int
    at: str
    models: str
    population: int
    size: int
    difference: float = 0
    """Between the auditor's scores and the automatic ones, summed over criteria."""
    redone: int = 0
    budget: Budget | None = None
    """The limits that it was drawn under. Version 1 of the record kept none."""


@stored_as("taken allowance sample model least_confidence")
class SampleTests(NamedTuple):
    """The models that have been tested on a question's random sample. `_marking/repeated_testing.py` has the rule."""

    taken: int = 0
    allowance: int = 0
    """The most automatic marks that their tests have earned."""
    sample: str = ""
    """A checksum of what they were tested on."""
    model: str = ""
    """The latest."""
    least_confidence: float = 0
    """What the latest model's marks need in order to be automatic, besides passing its own test."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """What a question's marks were decided under. Every row carries them, so that no later run reverts to defaults."""

    budget: Budget = field(default_factory=Budget)
    marks_are_random: bool = False
    flags: Mapping[str, Any] = field(default_factory=dict)
    """The other options that were given, by name."""
    to_repeat: Mapping[str, str] = field(default_factory=dict)
    """Those that name a file or lead to a server. A sheet must not cause either to be used, so they are asked for."""
    tests: SampleTests = field(default_factory=SampleTests)
    rubric: Mapping[str, str] = field(default_factory=dict)
    """Checksums of the rubric's parts, by which a later run sees what was corrected."""
