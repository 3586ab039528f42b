"""What the app shows. These types are the bodies of the HTTP API's replies, so their fields can never be renamed."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from konkyo._core.budget import Budget
from konkyo._core.records import Decision, Reason, Span
from konkyo._files import Column, ReadOptions

Stage = Literal["sample", "review", "audit", "done"]
How = Literal["sheet", "sample", "review", "audit", "group"]


@dataclass(frozen=True)
class PersonMark:
    """A person's mark on one criterion. Evidence is null where none was recorded."""

    score: float
    evidence: list[Span] | None
    marker: str
    how: How
    at: str


@dataclass(frozen=True)
class SuggestedMark:
    """Confidence is null for a suggestion from the rubric."""

    score: float
    evidence: list[Span]
    confidence: float | None = None


@dataclass(frozen=True)
class Suggestion:
    """Never a mark, unless the answer's decision is "auto". The source is "rubric" or a model's name."""

    source: str
    criteria: dict[str, SuggestedMark]


@dataclass(frozen=True)
class SimilarAnswer:
    """An answer that also needs a person. `differences` are where its text departs from the one shown."""

    id: int
    version: int
    text: str
    copies: int
    differences: list[Span]


@dataclass(frozen=True)
class AnswerView:
    """One text, standing for the `copies` students who wrote it. It holds no student's name or id."""

    id: int
    question: int
    version: int
    text: str
    copies: int
    decision: Decision
    purpose: Literal["sample", "review", "audit"]
    total: float | None
    marks: dict[str, PersonMark]
    suggestion: Suggestion | None
    reasons: list[Reason]
    similar: list[SimilarAnswer] = field(default_factory=list)


@dataclass(frozen=True)
class AnswerPage:
    total: int
    answers: list[AnswerView]


@dataclass(frozen=True)
class Audit:
    """A blind check of `size` of the `population` automatic marks that `model` gave.

    Once all are checked, `bound` limits the share of wrong ones among that population, at 95 % confidence.
    """

    model: str
    at: str
    population: int
    size: int
    checked: int
    errors: int | None
    bound: float | None
    earlier_audits: int


@dataclass(frozen=True)
class QuestionProgress:
    """`answers`, `marked`, `automatic` and `left` count students; the other counts take identical answers once."""

    number: int
    name: str
    stage: Stage
    answers: int
    marked: int
    automatic: int
    left: int
    left_distinct: int
    sample_size: int
    sample_left: int
    allow_automatic: bool
    model: str | None
    learning: bool
    failure: Reason | None
    notes: list[Reason]
    audit: Audit | None


@dataclass(frozen=True)
class Next:
    """The answer is null where nobody is needed now."""

    answer: AnswerView | None
    progress: QuestionProgress


@dataclass(frozen=True)
class Preview:
    """How the sheet was read. With a `problem`, the columns have no roles yet and marking cannot start."""

    description: Reason | None = None
    problem: Reason | None = None
    columns: list[Column] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    answers: int = 0
    marked: int = 0
    questions: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ExamSummary:
    """An exam with a `problem` cannot be opened, only deleted."""

    id: str
    name: str
    created: str = ""
    started: bool = False
    answers: int = 0
    left: int = 0
    problem: Reason | None = None


@dataclass(frozen=True)
class ExamView:
    id: str
    name: str
    created: str
    file: str
    started: bool
    reading: ReadOptions
    preview: Preview
    rubric: dict[str, Any]
    model: str
    budget: Budget
    marks_are_random: bool
    questions: list[QuestionProgress]
