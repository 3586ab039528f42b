"""Answers going in and results coming out."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from konkyo._core.earlier import Automatic, Award, Check, Options, Signature
from konkyo._core.messages import Text, in_japanese, tr
from konkyo._core.scan import Scan

Span = tuple[int, int]
"""Half-open code-point offsets into the untouched text."""

Decision = Literal["auto", "review", "marked", "absent"]
Absence = Literal["stated", "inferred", "no_paper"]
"""Why a student has no total: somebody said so, they answered nothing, or only the roster has them."""

LONE_CRITERION = "score"
MAX_ANSWER_LENGTH = 50_000
_ORIGIN = re.compile("(.*?), (row|line|record) ([0-9]+)(?: of( .*))?")


class Unnamed(str):
    """The name given where a sheet names no question. It stands for the only question of a model or rubric."""


DEFAULT_QUESTION: str = Unnamed("q1")


def plain_number(value: float) -> int | float:
    """2.0 as 2, and 0.1 + 0.2 as 0.3: a score as a person would write it."""
    return int(value) if value == int(value) else round(float(value), 9)


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """One student's answer to one question, with whatever a person has marked.

    >>> Answer(text="気圧が低いから。", scores={"A": 1}, evidence={"A": ((0, 5),)}).to_record()["evidence"]
    {'A': [[0, 5]]}
    """

    text: str
    id: str = ""
    question: str = DEFAULT_QUESTION
    scores: Mapping[str, float] = field(default_factory=dict)
    evidence: Mapping[str, tuple[Span, ...]] = field(default_factory=dict)
    """A missing criterion is not annotated; an empty tuple means that there is no evidence."""
    second_scores: Mapping[str, float] = field(default_factory=dict)
    markers: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """Each marker's scores, by name, where the sheet has a column for each. The first two are those above."""
    words: tuple[Span, ...] | None = None
    """The sheet's own segmentation, where it has one."""
    extra: Mapping[str, str] = field(default_factory=dict)
    """Other columns, by header: carried along and never learned from."""
    picked: bool = False
    """Marked because it was doubtful or wrong, not at random: it teaches, but never calibrates the error budget."""
    comment: str = ""
    """A marker's words to the student, printed on the feedback page and never learned from."""
    scan: Scan | None = None
    """Its image, where it was written by hand. `text` is then only a reading."""
    absent: bool | None = None
    """True if its student was absent, and False if they sat the test for certain. With None, their answers tell."""
    out_of: Mapping[str, float] = field(default_factory=dict, compare=False)
    """By criterion, the full marks that the sheet states, as in "-- / 5". A first rubric is drafted from them."""
    origin: str = field(default="", compare=False)
    """Where it was read, for messages: "answers.csv, row 5"."""
    earlier: Earlier | None = field(default=None, compare=False, repr=False)
    """Private: what an earlier run wrote beside it, where the sheet is that run's output."""

    @property
    def where(self) -> Text:
        if not self.origin:
            return tr("answer {id!r} of question {question!r}", id=self.id, question=self.question)
        if not (match := _ORIGIN.fullmatch(self.origin)):
            return Text(self.origin)
        file, unit, number, worksheet = match.groups("")
        if unit == "record":
            return tr("{where} §record", where=self.origin, file=file, number=number)
        return tr("{where} §row", where=self.origin, file=file, row=number, worksheet=worksheet)

    def to_record(self) -> dict[str, Any]:
        """The JSON Lines sheet record."""
        record: dict[str, Any] = {"id": self.id, "question": self.question, "text": self.text}
        for key, scores in (("scores", self.scores), ("second_scores", self.second_scores)):
            if scores:
                record[key] = {name: plain_number(score) for name, score in scores.items()}
        if self.markers:
            record["marks_by"] = {marker: dict(scores) for marker, scores in self.markers.items()}
        if self.evidence:
            record["evidence"] = {name: [list(span) for span in spans] for name, spans in self.evidence.items()}
        if self.words is not None:
            record["words"] = [list(span) for span in self.words]
        if self.extra:
            record["extra"] = dict(self.extra)
        if self.picked:
            record["picked"] = True
        if self.comment:
            record["comment"] = self.comment
        if self.absent is not None:
            record["absent"] = self.absent
        if self.scan:
            record["scan"] = self.scan.to_record()
        return record


@dataclass(frozen=True, slots=True)
class Reason:
    """Why an answer needs a person, or why a rule changed its mark.

    >>> Reason("blank", "The answer is blank.", "白紙の答案です。").in_language("en")
    'The answer is blank.'
    """

    code: str
    message: str
    message_ja: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "message_ja", self.message_ja or in_japanese(self.message))
        object.__setattr__(self, "message", str(self.message))

    @property
    def text(self) -> Text:
        return Text(self.message, self.message_ja)

    def in_language(self, language: str) -> str:
        return self.message_ja if language == "ja" else self.message

    def to_record(self) -> dict[str, str]:
        return {"code": self.code, "message": self.message, "message_ja": self.message_ja}


@dataclass(frozen=True, slots=True)
class UnmetClaim:
    """A claim of the rubric that an answer does not make."""

    claim: str
    contradicted_by: tuple[Span, ...] = ()
    """The words that say otherwise. Empty where the claim is merely missing."""


@dataclass(frozen=True, slots=True)
class Mark:
    """One criterion's score for one answer.

    >>> Mark(score=2, confidence=0.75, probabilities={0: 0.25, 2: 0.75}).variance
    0.75
    """

    score: float
    confidence: float
    """The chance that the marker would give this score."""
    probabilities: Mapping[float, float]
    evidence: tuple[Span, ...] = ()
    by_person: bool = False
    epistemic_variance: float | None = None
    """The part of `variance` that comes from doubt about the model's weights. Only a Bayesian model has one."""
    by_key: bool = False
    """The rubric's answer key gave this score, or suggested it."""
    unmet: tuple[UnmetClaim, ...] = ()
    """Why the score is not the top one, where the model can tell."""

    @property
    def variance(self) -> float:
        """The predictive variance in squared points: Σ p(s) (s - μ)² over the scores s, with μ = Σ p(s) s."""
        mean = sum(chance * level for level, chance in self.probabilities.items())
        return float(sum(chance * (level - mean) ** 2 for level, chance in self.probabilities.items()))

    @property
    def aleatoric_variance(self) -> float | None:
        """The rest of `variance`: what the answer itself leaves open, however well the weights are known."""
        return None if self.epistemic_variance is None else max(0.0, self.variance - self.epistemic_variance)

    def to_record(self) -> dict[str, Any]:
        record: dict[str, Any] = {
            "score": plain_number(self.score),
            "confidence": self.confidence,
            "probabilities": {str(plain_number(level)): chance for level, chance in self.probabilities.items()},
            "evidence": [list(span) for span in self.evidence],
        }
        if self.epistemic_variance is not None:
            record["epistemic_variance"] = self.epistemic_variance
        if self.by_key:
            record["by_key"] = True
        if self.unmet:
            record["unmet"] = [
                {"claim": unmet.claim, "contradicted_by": [list(span) for span in unmet.contradicted_by]}
                for unmet in self.unmet
            ]
        return record | {"by_person": True} if self.by_person else record


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    """An answer's marks. Under the decision "review" they are only a suggestion.

    >>> result = Result(id="7", question="q1", total=1, decision="auto", criteria={"A": Mark(1, 0.9, {0: 0.1, 1: 0.9})})
    >>> Result.from_record(result.to_record()) == result
    True
    """

    id: str
    question: str
    total: float
    """NaN under the decision "absent", and null in its record."""
    decision: Decision
    criteria: Mapping[str, Mark]
    reasons: tuple[Reason, ...] = ()
    confidence: float = 1.0
    """The chance that all the criteria together are within the tolerance of the marker's."""
    model: str = ""
    """The name and fingerprint of the model that gave the marks; empty where a person gave them all."""

    def to_record(self) -> dict[str, Any]:
        """The JSON Lines result record."""
        return {
            "id": self.id,
            "question": self.question,
            "total": None if self.decision == "absent" else plain_number(self.total),
            "decision": self.decision,
            "reasons": [reason.to_record() for reason in self.reasons],
            "criteria": {name: mark.to_record() for name, mark in self.criteria.items()},
            "confidence": self.confidence,
            "model": self.model,
        }

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Result:
        """The inverse of `to_record`, for records that Konkyo wrote."""
        criteria = {
            name: Mark(
                mark["score"],
                mark["confidence"],
                {float(level): chance for level, chance in mark["probabilities"].items()},
                tuple((start, end) for start, end in mark["evidence"]),
                mark.get("by_person", False),
                mark.get("epistemic_variance"),
                mark.get("by_key", False),
                tuple(
                    UnmetClaim(unmet["claim"], tuple((start, end) for start, end in unmet["contradicted_by"]))
                    for unmet in mark.get("unmet", ())
                ),
            )
            for name, mark in record["criteria"].items()
        }
        reasons = tuple(Reason(**reason) for reason in record["reasons"])
        fields = {key: value for key, value in record.items() if key != "comment"}  # An export's, for the student.
        total = math.nan if record["total"] is None else record["total"]
        return cls(**{**fields, "total": total, "criteria": criteria, "reasons": reasons})


@dataclass(frozen=True, slots=True, kw_only=True)
class Earlier:
    """What an earlier run left beside an answer in a spreadsheet, once a person's changes are told apart."""

    row: str
    """Names the answer from run to run, however the rows are sorted or their ids respelt."""
    result: Result | None = None
    """Its automatic mark, or its suggestion if it awaits review. None where a person has taken over."""
    automatic: Automatic | None = None
    """The last automatic mark, even if a person has replaced it."""
    first: Mapping[str, float] = field(default_factory=dict)
    """The first marker's scores, where the answer's own are a third person's."""
    had_rules: bool = False
    """A rule of the rubric changed its total."""
    award: Award | None = None
    """Its question was dropped, or given to everyone."""
    check: Check | None = None
    outdated: Mapping[str, int] = field(default_factory=dict)
    """By criterion, the user's own column, where a person has overwritten its mark among the results."""
    person: Mapping[str, float] | None = None
    """A person's scores as the run left them; None where the row has no record."""
    total: float | None = None
    """As the run left it; None where the row awaited review, or has no record."""
    student: tuple[str, ...] = ()
    """Checksums of the id and name that the row had."""
    place: int | None = None
    """The row's number when it was first marked."""
    drawn: int = 0
    """The number of the random draw in which Konkyo picked the row to be marked; 0 if none did."""
    taught: bool = False
    """The standing model learned from its marks, although they are no part of the sample."""
    options: Options | None = None
    """Its question's. Version 1 of the record kept none."""
    audited: int = 0
    """The number of the latest audit whose population held its automatic mark, or that saw its `sample_scores`."""
    sample_scores: Mapping[str, float] = field(default_factory=dict)
    """For a row of the random sample, a person's scores at the time of that audit."""
    finalised: Signature | None = None
    """Set on each row of a finalised question, whose mark only an appeal changes."""
    appealed: bool | None = None
    """Whether its mark was changed on appeal. None where only the marks can tell."""
    after_finalising: bool = False
    """That appeal came after its question had been finalised."""

    @property
    def is_automatic(self) -> bool:
        return self.result is not None and self.result.decision == "auto"

    def waits_for(self, code: str) -> bool:
        return self.result is not None and any(reason.code == code for reason in self.result.reasons)


def by_question(answers: Iterable[Answer]) -> dict[str, list[Answer]]:
    groups: dict[str, list[Answer]] = {}
    for answer in answers:
        groups.setdefault(answer.question, []).append(answer)
    return groups


def neutral_level(levels: Iterable[float]) -> float:
    """The score that needs no evidence: the lowest on a scale of credit, zero on a scale of deductions."""
    return min(levels, key=abs)
