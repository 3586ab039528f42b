"""What the app shows. These types are the bodies of the HTTP API's replies, so their fields can never be renamed."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from konkyo._core.earlier import Signature
from konkyo._core.error_budget import Budget
from konkyo._core.messages import in_japanese
from konkyo._core.records import Decision, Reason, Span, UnmetClaim
from konkyo._core.rubric import Award
from konkyo._core.scan import Area
from konkyo._files import Column, ReadOptions
from konkyo._marking.audit import USUAL_SIZE, Audit
from konkyo.scorers._registry import model_names, scorer_class

USUAL_AUDIT_SIZE = USUAL_SIZE

Stage = Literal["sample", "review", "audit", "done"]
How = Literal["sheet", "sample", "review", "audit", "group", "appeal", "rubric"]
RemarkOutcome = Literal["changed", "reopened", "removed", "appeal"]
ActionKind = Literal[
    "sheet", "mark", "appeal", "undo", "redo", "automatic", "accept", "withdraw", "rubric", "settings", "audit",
    "dispute", "finalise", "reopen", "added", "removed", "moved", "absent", "present", "estimate", "roster",
    "reading", "second", "slipping", "unmark",
]  # fmt: skip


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
    unmet: list[UnmetClaim] = field(default_factory=list)


@dataclass(frozen=True)
class Suggestion:
    """Never a mark, unless the answer's decision is "auto". The source is "rubric" or a model's name."""

    source: str
    criteria: dict[str, SuggestedMark]


@dataclass(frozen=True)
class Handwriting:
    """An answer's image, which is at `scans/{copy}/crop`. The answer's `text` is only a reading of it.

    `reading` is the recogniser's own, which a person may have corrected. `characters` has the place of each character
    of `text` on the crop, if known, and `box` the place on `scans/{copy}/page`: left, top, width and height, as shares.
    `by_stroke` says that the key asks for kanji, which the recogniser may have mended.
    """

    answer: int
    copy: int
    reading: str
    doubts: list[Reason]
    characters: list[Area | None]
    box: Area
    file: str
    page: int
    by_stroke: bool


@dataclass(frozen=True)
class SimilarAnswer:
    """An answer that also needs a person. `differences` are where its text departs from the one shown."""

    id: int
    version: int
    text: str
    copies: int
    differences: list[Span]


@dataclass(frozen=True)
class Copy:
    """One student's copy of an answer, with the mark that counts for them. `scores` is empty while they have none."""

    number: int
    answer: int
    id: str
    name: str
    decision: Decision
    total: float | None
    scores: dict[str, float]
    appealed: bool
    sought: bool = False
    """The search named this student."""


@dataclass(frozen=True)
class AnswerView:
    """One text, standing for the `copies` students who wrote it. Of those, `appealed` keep a mark of their own.

    It holds no student's name or id, unless `students` were asked for.
    """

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
    appealed: int = 0
    students: list[Copy] = field(default_factory=list)
    handwriting: Handwriting | None = None


@dataclass(frozen=True)
class AnswerPage:
    total: int
    answers: list[AnswerView]


@dataclass(frozen=True)
class QuestionProgress:
    """`answers`, `marked`, `automatic` and `left` count students; the other counts take identical answers once.

    `offered` counts the students whose marks a newer model offers to change.
    """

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
    rubric_version: int = 0
    offered: int = 0
    appealed: int = 0
    finalised: Signature | None = None
    in_groups: bool = False
    by_keys: bool = False
    """Answer keys give every score, so it needs no sample and no audit."""
    blank: int = 0
    """Of the `automatic` marks, those of blank answers, which rest on no model and need no audit."""
    award: Award | None = None
    """It is dropped or given to everyone, so the answers that nobody has marked count as `automatic`."""
    budget: Budget = field(default_factory=Budget)
    """The limits of its own automatic marks, which are the exam's unless it was finalised or uploaded under others."""
    audit_size: int = 0
    """While an audit is to be started, a size with which it can pass."""
    disputed: int = 0
    """Answers on which the auditor differs from the automatic mark, and that await a second person."""
    failed_before: bool = False
    """The last audit failed, and no new one covers the automatic marks that were given afresh."""


@dataclass(frozen=True)
class Next:
    """The answer is null where nobody is needed now."""

    answer: AnswerView | None
    progress: QuestionProgress
    ahead: list[int] = field(default_factory=list)
    """The `copy` of the handwriting that is likely to come next, so that its picture can be fetched meanwhile."""


@dataclass(frozen=True)
class Preview:
    """How the sheet was read. With a `problem`, the columns have no roles yet and marking cannot start.

    With a `doubt`, it is unclear whose some answers are. Unless `reading` settles it, they are left unjoined.
    """

    description: Reason | None = None
    problem: Reason | None = None
    columns: list[Column] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    answers: int = 0
    marked: int = 0
    questions: list[str] = field(default_factory=list)
    marked_on: dict[str, dict[str, int]] = field(default_factory=dict)
    doubt: Reason | None = None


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


PaperStep = Literal["blank", "boxes", "pile", "names", "done"]


@dataclass(frozen=True)
class PaperStanding:
    """The `step` on paper that needs a person next, and how many of the pile's `pages` have been `read`."""

    step: PaperStep
    is_busy: bool
    read: int
    pages: int
    unconfirmed: int
    """Papers whose student is not known."""


@dataclass(frozen=True)
class ExamView:
    """`version` rises with every action. Send it back with a change, which is refused if it would undo a later one."""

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
    version: int = 0
    criteria_order: dict[str, list[str]] = field(default_factory=dict)
    """By question, since some readers of JSON sort an object's keys."""
    roster: str = ""
    """The name of the roster's file. Like `file`, it is empty while there is none."""
    in_doubt: int = 0
    """How many students have no total, because it is unclear whose their answers are."""
    right_answers: dict[str, dict[str, Reason]] = field(default_factory=dict)
    """By question and criterion, each answer key in words."""
    paper: PaperStanding | None = None
    """Null unless the exam has a blank or scans."""


@dataclass(frozen=True)
class Change:
    """What an action by a person or model did to one student's scores. `given_by` gave those that it left."""

    action: int
    kind: ActionKind
    at: str
    by: str
    reason: str
    before: dict[str, float]
    after: dict[str, float]
    given_by: str


@dataclass(frozen=True)
class CopyView:
    """One student's answer, for an appeal. `same_text` has the first of the others who wrote it.

    `given` are the scores to start from, before any of the `rules` that the answer breaks.
    """

    copy: Copy
    question: int
    version: int
    text: str
    given: dict[str, float]
    evidence: dict[str, list[Span]]
    rules: list[Reason]
    history: list[Change]
    same_text: list[Copy]
    same_text_count: int
    handwriting: Handwriting | None = None


@dataclass(frozen=True)
class Action:
    """One step in the ledger. `students` wrote the answers that it touched; `target` is what it undid or redid."""

    id: int
    kind: ActionKind
    at: str
    by: str
    reason: str
    question: int | None
    students: int
    undone: bool
    target: int | None
    renamed: dict[str, str]
    names: list[str] = field(default_factory=list)
    """Of an action on students, such as an absence or a late paper, the first few of them."""
    reading: list[str] = field(default_factory=list)
    """Of a corrected reading, the text before and after."""
    award: Award | Literal["none"] | None = None
    """Of a change of rubric that dropped its question, gave it to everyone, or with "none" put it back."""
    award_only: bool = False
    """Nothing else in the rubric changed."""


@dataclass(frozen=True)
class ActionPage:
    total: int
    actions: list[Action]


@dataclass(frozen=True)
class Effect:
    """One student's scores before and after. Empty scores are no mark."""

    copy: int
    id: str
    name: str
    text: str
    before: dict[str, float]
    after: dict[str, float]
    handwriting: Handwriting | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Effects:
    action: Action
    students: list[Effect]


@dataclass(frozen=True)
class Remarked(Effect):
    """What a new rubric would do to one student's answer to a question.

    The mark is `changed`, or `reopened` for a person, or loses a criterion that is `removed`. An `appeal` is in doubt,
    and stands.
    """

    question: str
    outcome: RemarkOutcome
    totals: tuple[float, float] | None
    """Before and after, where a changed rule alone alters the total."""


@dataclass(frozen=True)
class Remarking:
    """What a new rubric would do to the marks. No mark has changed yet.

    The first four count `students` by outcome. `withdrawn` counts a model's marks, which are not listed. The questions
    that are `finalised` must be reopened first. Send `version` back as `previewed`, to apply just what was listed.
    """

    changed: int
    reopened: int
    removed: int
    appeals: int
    withdrawn: int
    ends_audit: bool
    finalised: list[int]
    renamed: dict[str, dict[str, str]]
    students: list[Remarked]
    version: int


@dataclass(frozen=True)
class Offer:
    """What a newer model would change among the automatic marks that people have seen. No mark has changed yet."""

    id: int
    model: str
    ends_audit: bool
    students: list[Effect]


@dataclass(frozen=True)
class ModelView:
    name: str
    title: str
    title_ja: str
    summary: str
    summary_ja: str
    for_research: bool
    download_megabytes: int
    asks_server: bool


def model_views() -> list[ModelView]:
    """Describe each model that an exam can use."""
    views = []
    for name in model_names():
        info = scorer_class(name).info
        megabytes = sum(download.megabytes for download in info.downloads)
        title = info.title or name
        words = str(title), in_japanese(title), str(info.summary), in_japanese(info.summary)
        views.append(ModelView(name, *words, info.for_research, megabytes, info.asks_server))
    return views
