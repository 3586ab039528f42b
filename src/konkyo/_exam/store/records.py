"""The records that the store takes and gives. Marks and results name each criterion by its key."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict

from konkyo._core.error_budget import Budget
from konkyo._core.records import Reason, Result
from konkyo._core.rubric import Rubric
from konkyo._core.scan import Scan
from konkyo._exam.views import ActionKind, PersonMark, Preview
from konkyo._files import ReadOptions
from konkyo._marking.sample import Basis

Marks = dict[str, PersonMark]


@dataclass(frozen=True, kw_only=True)
class ExamSettings:
    name: str
    created: str
    file: str
    """The first sheet's name. It is empty where the exam has none."""
    roster: str
    """The name of the roster's file, if any."""
    seed: int
    read_options: ReadOptions
    preview: Preview
    model: str
    budget: Budget
    marks_are_random: bool
    started: bool


class SettingsChanges(TypedDict, total=False):
    name: str
    file: str
    roster: str
    read_options: ReadOptions
    preview: Preview
    rubric: Rubric
    written_rubric: Rubric
    model: str
    budget: Budget
    marks_are_random: bool
    started: bool


@dataclass(frozen=True, kw_only=True)
class Question:
    id: int
    name: str
    language: str
    in_groups: bool
    allow_automatic: bool
    sample_size: int
    basis: Basis
    """Why its sample counts as random."""
    untested: bool
    """The sheet's sample awaits a model's test."""
    no_sample: Sequence[Reason]
    """Why the sheet's marks are no sample."""
    late_from: int | None
    """The answers from this place in its random order came after the sample was drawn, which says nothing of them."""
    saves: int
    sample_saves: int
    epoch: int
    """Rises whenever a model that is still in training must be thrown away."""
    run: int | None
    decider: int | None
    """The run that gave the automatic marks."""
    offer: int | None
    """A run that would change some marks that are held."""
    suggested: int | None
    """Its `saves` when a model last suggested marks for all its cards."""
    asked: bool
    """A person has asked for a new model."""
    failure: Reason | None
    thresholds_tried: int
    """On the present sample."""
    allowance: int
    """The most cards that those thresholds have earned."""
    audit: int | None
    budget: Budget | None
    """What its automatic marks were given under, if not the exam's."""
    finalised: int | None
    """The action that finalised it."""


class QuestionChanges(TypedDict, total=False):
    language: str
    in_groups: bool
    allow_automatic: bool
    sample_size: int
    basis: Basis
    untested: bool
    no_sample: Sequence[Reason] | None
    late_from: int | None
    saves: int
    sample_saves: int
    epoch: int
    run: int | None
    decider: int | None
    offer: int | None
    suggested: int | None
    asked: bool
    failure: Reason | None
    thresholds_tried: int
    allowance: int
    audit: int | None
    budget: Budget | None
    finalised: int | None


@dataclass(frozen=True)
class SetAside:
    """A person's mark that the present rubric has no place for, with what its criterion then meant."""

    key: str
    meaning: list[Any] | None
    mark: PersonMark
    reopened: bool = False


@dataclass(frozen=True, kw_only=True)
class State:
    """What a card has, or one student on appeal."""

    entry: int | None = None
    """The ledger's entry that says so."""
    marks: Marks = field(default_factory=dict)
    """A person's."""
    aside: Sequence[SetAside] = ()
    given: int | None = None
    """The automatic mark, which counts unless `done`."""
    done: bool = False
    version: int = 0
    """The action by which a person last changed it. A model never changes a version."""
    leader: int | None = None
    """The card that it was marked along with."""


class StateChanges(TypedDict, total=False):
    marks: Marks
    aside: Sequence[SetAside]
    given: int | None
    done: bool
    version: int
    leader: int | None


@dataclass(frozen=True, kw_only=True)
class Entry(State):
    """The state in which an action left a card, or with `answer` that one student."""

    action: int
    card: int
    answer: int | None
    previous: int | None


class Image(NamedTuple):
    """A card's handwriting, and the position of the one answer that it is."""

    position: int
    scan: Scan


@dataclass(frozen=True, kw_only=True)
class Card(State):
    """One text that `copies` students wrote, in the state of its latest entry."""

    id: int
    question: int
    text: str
    copies: int
    draw: int
    """Its first place in the question's random order."""
    blank: bool
    second: Mapping[str, float]
    """A second marker's scores, from the sheet."""
    by_hand: bool
    """It is never to be marked automatically."""
    unshared: bool
    """It stands for one student whatever its text: a handwritten answer, or a question with marks alone."""
    sampled: int
    """How many of its copies are in the random sample."""
    automatic: bool
    confidence: float | None
    shown: bool
    """Somebody has seen its automatic mark."""
    in_audit: int
    """How many of its copies are in the latest audit's population."""
    dispute: Reason | None
    auditor: str | None
    """Who gave one of the disputed marks, and so may not decide between them."""
    image: Image | None = None
    """Where it was written by hand. Its text is then a reading, which a person may have corrected."""

    @property
    def scan(self) -> Scan | None:
        return self.image.scan if self.image else None

    @property
    def is_by_eye(self) -> bool:
        return self.scan is not None and self.scan.leaves_to_the_eye(self.text)


@dataclass(frozen=True, kw_only=True)
class GradedCard(Card):
    """A card with its automatic mark, or failing that the latest model's suggestion."""

    result: Result | None


class CardChanges(TypedDict, total=False):
    """Its marks change only through the ledger."""

    by_hand: bool
    sampled: int
    confidence: float | None
    shown: bool
    in_audit: int
    dispute: Reason | None
    auditor: str | None


@dataclass(frozen=True, kw_only=True)
class StudentAnswer:
    """One student's answer to one question, by its position among the exam's answers."""

    position: int
    card: int
    id: str
    source: int
    writer: int
    """The student's number in the store."""
    student: str
    name: str
    draw: int
    is_copy: bool
    """It takes its marks from an identical answer."""
    appeal: State
    """The marks of this student alone, which win over the card's. Empty unless they have appealed."""


@dataclass(frozen=True)
class AutomaticMark:
    model: str
    at: str
    scores: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Action:
    """One step in the ledger. Its `author` is a person or a model, and `target` is the action that it takes back."""

    id: int
    kind: ActionKind
    at: str
    question: str | None
    author: str
    reason: str
    target: int | None
    undone: bool
    detail: Mapping[str, Any]
