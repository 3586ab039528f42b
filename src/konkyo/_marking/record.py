"""The record of a question's marking, and the verdict on whether anybody may sign for its marks.

An exam's store and a spreadsheet's rows are two ways to keep that record: `_exam/exports.py` reads it from the one,
and `_grading/spreadsheet_audit.py` from the other. Its fields are keys of the JSON report, and so are never renamed.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from konkyo._core.earlier import Signature
from konkyo._core.error_budget import Budget
from konkyo._core.messages import Text, join, tr
from konkyo._core.records import Answer, Reason, Result, plain_number
from konkyo._marking.audit import Audit, failure_stands, is_auditable, source_of
from konkyo._marking.results import is_appeal
from konkyo._marking.second_markers import awaits_a_third_mark
from konkyo._text.words import is_blank

Verdict = Literal["passed", "flagged", "inconclusive"]
Rows = Sequence[tuple[Answer, Result]]

_HEADLINES = {
    "audit_failed": tr("The audit failed: too many automatic marks are wrong. Do not sign yet."),
    "unaudited": tr("Automatic marks have not been audited, so their error is not known."),
    "audit_unproven": tr("The audit could not show that the automatic marks are within the limit."),
    "unmarked": tr("Marking is not finished."),
    "audit_passed": tr("Every answer is marked, and the audit puts the automatic marks within the limit."),
    "no_automatic": tr("Every answer is marked, and no mark rests on a model."),
}
"""The gravest first."""
_VERDICTS: dict[str, Verdict] = {"audit_failed": "flagged", "audit_passed": "passed", "no_automatic": "passed"}
_FAILED = Reason("audit_failed", tr("This question's automatic marks failed their audit."))


@dataclass(frozen=True)
class Withdrawal:
    """One marker's marks on a question, taken back so that others would mark those answers."""

    marker: str
    answers: int
    signature: Signature


@dataclass(frozen=True)
class QuestionMarking:
    """The record of one question's marking. It opens with the students, counted by where their mark came from.

    A blank counts as a key's mark, and a copy as a person's.
    """

    by_person: int
    by_key: int
    automatic: int
    unmarked: int
    budget: Budget
    models: Sequence[str] = ()
    """Those whose marks count."""
    audit: Audit | None = None
    audits_set_aside: Sequence[Audit] = ()
    appeals: int = 0
    finalised: Signature | None = None
    reopened: Sequence[Signature] = ()
    renamed: Mapping[str, str] = field(default_factory=dict)
    """From the criteria's names when the model learned to their present ones."""
    disputed: int = 0
    """Students whose first mark counts, though a second marker gave another and no third person has looked."""
    sample: int = 0
    """Students whose marks are the random sample."""
    tests: int = 0
    """How many models have been tested on that sample."""
    appeals_after_finalising: int = 0
    auditors: Sequence[str] = ()
    """Those who marked its audit, where the record names them."""
    withdrawals: Sequence[Withdrawal] = ()

    @property
    def answers(self) -> int:
        return self.by_person + self.by_key + self.automatic + self.unmarked

    @property
    def failed_before(self) -> bool:
        """Whether its automatic marks took the place of some that failed, and await their own audit."""
        return bool(self.automatic) and failure_stands(self.audit, self.audits_set_aside)

    @property
    def standing(self) -> str:
        """The code of its gravest finding."""
        # A key's marks on readings need no audit, but one that they have failed counts.
        if self.failed_before or (self.audit and self.audit.outcome == "failed" and self.audit.standing):
            return "audit_failed"
        if self.automatic and (self.audit is None or self.audit.outcome == "unfinished"):
            return "unaudited"
        if self.automatic and self.audit and self.audit.outcome != "passed":
            return f"audit_{self.audit.outcome}"
        return "unmarked" if self.unmarked else "audit_passed" if self.automatic else "no_automatic"

    @property
    def verdict(self) -> Verdict:
        return _VERDICTS.get(self.standing, "inconclusive")


@dataclass(frozen=True)
class Marking:
    """An exam's records, with the verdict on them all."""

    exam: str
    started: str | None
    verdict: Verdict
    headline: Reason
    findings: list[Reason]
    """The gravest first."""
    questions: dict[str, QuestionMarking]

    @property
    def has_audits(self) -> bool:
        return any(question.audit or question.audits_set_aside for question in self.questions.values())


def record_of(rows: Rows, budget: Budget) -> QuestionMarking:
    """Count one question's marks. Whoever keeps the record adds its tests, its audits and who signed for it."""
    sources = Counter(source_of(result) for _, result in rows)
    appealed = [answer for answer, result in rows if is_appeal(answer, result)]
    return QuestionMarking(
        by_person=sources["by_person"],
        by_key=sources["by_key"],
        automatic=sources["automatic"],
        unmarked=sources["unmarked"],
        budget=budget,
        models=list(dict.fromkeys(result.model for _, result in rows if result.decision == "auto" and result.model)),
        appeals=len(appealed),
        appeals_after_finalising=sum(bool(answer.earlier and answer.earlier.after_finalising) for answer in appealed),
        disputed=sum(awaits_a_third_mark(answer) and result.decision == "marked" for answer, result in rows),
        sample=sum(bool(answer.scores) and not (answer.picked or is_blank(answer.text)) for answer, _ in rows),
    )


def rounded_up(share: float) -> str:
    return f"{math.ceil(share * 1000 - 1e-9) / 10:g} %"


def _errors_found(audit: Audit) -> Text:
    errors = audit.errors or 0
    return tr(
        "blind audit {attempt} found {errors} wrong among {size} ({rate:.1%}) of the {population} "
        "automatic marks. At 95 % confidence, at most {bound} of those marks were wrong.",
        attempt=audit.earlier_audits + 1,
        errors=errors,
        size=audit.size,
        rate=errors / audit.size,
        population=audit.population,
        bound=rounded_up(audit.bound or 0),
    )


def _audit_sentences(question: QuestionMarking, audit: Audit) -> Iterator[Text]:
    yield _errors_found(audit)
    if question.automatic:
        left = rounded_up((audit.standing_wrong or 0) / question.answers)
        yield tr("The wrong ones that still stand are at most {left} of all answers.", left=left)
    yield tr(
        "The limits are {of_automatic:g} % of the automatic marks and {of_all:g} % of all answers.",
        of_automatic=100 * audit.budget.max_auto_error,
        of_all=100 * audit.budget.max_error,
    )
    if tolerance := plain_number(audit.budget.tolerance):
        yield tr("A difference of up to {tolerance} is not counted as wrong.", tolerance=tolerance)
    if audit.standing is not None and audit.standing < audit.population - audit.size:
        yield tr(
            "People have since replaced all but {standing}; at most {wrong} are wrong.",
            standing=audit.standing,
            wrong=audit.standing_wrong,
        )
    if audit.later:
        yield tr("Automatic marks given after the draw, which count as wrong here: {count}.", count=audit.later)
    if audit.is_refuted:
        yield tr("People have since corrected {count} more, so that bound did not hold.", count=audit.corrected)
    if audit.revised:
        yield tr(
            "Marks of the random sample that were changed after the audit: {revised} of {sample}.",
            revised=audit.revised,
            sample=audit.sample,
        )
    if audit.is_outdated:
        yield tr("The automatic marks follow the earlier standard of marking. Learn again, and audit the new marks.")
    if audit.overruled:
        yield tr(
            "Automatic marks that a second person restored: {count}. The count above stays the auditor's, "
            "since only the disagreements had a second look.",
            count=audit.overruled,
        )
    if audit.redone:
        yield tr("Checks undone and made again after the result was shown: {count}.", count=audit.redone)


def _set_aside(audit: Audit) -> Text:
    if audit.bound is None:
        found = tr(
            "blind audit {attempt} was given up after {checked} of {size}.",
            attempt=audit.earlier_audits + 1,
            checked=audit.checked,
            size=audit.size,
        )
    else:
        found = _errors_found(audit)
    return join([found, tr("Those marks have since been withdrawn, replaced or audited again.")])


def _findings(question: QuestionMarking) -> Iterator[Reason]:
    if question.audit and question.audit.bound is not None:
        yield Reason(f"audit_{question.audit.outcome}", join(_audit_sentences(question, question.audit)))
    elif question.failed_before:
        yield Reason(
            "audit_failed",
            tr(
                "the last audit failed. The {automatic} automatic marks were given afresh, and are not final until a "
                "new audit covers them.",
                automatic=question.automatic,
            ),
        )
    elif count := question.automatic:
        yield Reason("unaudited", tr("the {count} automatic marks have not been audited.", count=count))
    if count := question.unmarked:
        yield Reason("unmarked", tr("answers with no mark yet: {count}.", count=count))
    if count := question.disputed:
        yield Reason(
            "disputed", tr("answers on which two markers differ, and the first mark counts: {count}.", count=count)
        )
    if count := question.appeals_after_finalising:
        yield Reason("appealed", tr("marks changed on appeal after it was finalised: {count}.", count=count))
    for withdrawal in question.withdrawals:
        yield Reason(
            "withdrawn",
            tr(
                "{by} withdrew the marks that {marker} gave to {count} answers. The reason: {reason}",
                by=withdrawal.signature.by,
                marker=withdrawal.marker,
                count=withdrawal.answers,
                reason=withdrawal.signature.reason,
            ),
        )
    for audit in question.audits_set_aside:
        yield Reason("audit_set_aside", _set_aside(audit))
    for signature in question.reopened:
        yield Reason(
            "reopened",
            tr(
                "{by} reopened it after it was finalised. The reason: {reason}",
                by=signature.by,
                reason=signature.reason,
            ),
        )


def judge_marking(exam: str, questions: Mapping[str, QuestionMarking], started: str | None = None) -> Marking:
    """Give an exam the verdict of its gravest question, and list what was found in each."""
    gravity = list(_HEADLINES)
    standing = min((question.standing for question in questions.values()), key=gravity.index)
    findings = [
        Reason(finding.code, join([name, finding.text], ": ", ": "))
        for name, question in questions.items()
        for finding in _findings(question)
    ]
    findings.sort(key=lambda finding: gravity.index(finding.code) if finding.code in gravity else len(gravity))
    verdict = _VERDICTS.get(standing, "inconclusive")
    return Marking(exam, started, verdict, Reason(standing, _HEADLINES[standing]), findings, dict(questions))


def without_failed_marks(answers: Iterable[Answer], results: Sequence[Result], marking: Marking) -> list[Result]:
    """Send to review the automatic marks that failed their audit, before they go to students or a gradebook."""
    failed = {name for name, question in marking.questions.items() if question.standing == "audit_failed"}
    return [
        replace(result, decision="review", reasons=(_FAILED, *result.reasons))
        if result.question in failed and is_auditable(result, answer.scan)
        else result
        for answer, result in zip(answers, results, strict=True)
    ]
