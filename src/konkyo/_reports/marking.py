"""How an exam's marks were really given, and whether its audits allow anybody to sign for them.

These fields are keys of the JSON report, and so are never renamed.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from konkyo._core.budget import Budget
from konkyo._core.records import Reason, Result

AuditOutcome = Literal["failed", "unfinished", "unproven", "passed"]
Verdict = Literal["passed", "flagged", "inconclusive"]

_HEADLINES: dict[str, tuple[str, str]] = {
    "audit_failed": (
        "The audit failed: too many automatic marks are wrong. Do not sign yet.",
        "抜き取り検査は不合格です。自動採点の誤りが多すぎるため、このままでは承認できません。",
    ),
    "unaudited": (
        "Automatic marks have not been audited, so their error is not known.",
        "抜き取り検査が済んでいない自動採点があり、誤りの割合は確かめられていません。",
    ),
    "audit_unproven": (
        "The audit could not show that the automatic marks are within the limit.",
        "抜き取り検査では、自動採点の誤りが上限内であることを確かめられませんでした。",
    ),
    "unmarked": ("Marking is not finished.", "採点はまだ終わっていません。"),
    "audit_passed": (
        "Every answer is marked, and the audit puts the automatic marks within the limit.",
        "採点は完了し、自動採点の誤りが上限内であることを抜き取り検査で確かめました。",
    ),
    "no_automatic": (
        "Every answer is marked, and no mark rests on a model.",
        "採点は完了しています。モデルの判断だけで付けた点はありません。",
    ),
}
"""The gravest first."""
_VERDICTS: dict[str, Verdict] = {"audit_failed": "flagged", "audit_passed": "passed", "no_automatic": "passed"}


@dataclass(frozen=True)
class Audit:
    """A blind check of `size` of the `population` automatic marks that `model` gave.

    Once all are checked, `bound` limits the share of wrong ones among that population, at 95 % confidence. A
    person has since replaced all but `standing` of them, of which at most `standing_wrong` are wrong. `redone` counts
    the times that a check was undone after the result was out. `later` of the standing marks were given after the
    draw. Nothing is known of them, so they count as wrong.
    """

    model: str
    at: str
    population: int
    size: int
    checked: int
    errors: int | None
    bound: float | None
    earlier_audits: int
    standing: int | None = None
    standing_wrong: int | None = None
    redone: int = 0
    outcome: AuditOutcome = "unfinished"
    later: int = 0


def outcome_of(audit: Audit, budget: Budget, answers: int) -> AuditOutcome:
    """It fails where the errors found are over a limit, and passes only where their bound is within it."""
    if audit.errors is None or audit.bound is None:
        return "unfinished"
    standing = audit.population if audit.standing is None else audit.standing
    if audit.standing_wrong is not None and audit.standing_wrong <= min(
        budget.max_auto_error * standing, budget.max_error * answers
    ):
        return "passed"
    rate = audit.errors / audit.size
    if rate > budget.max_auto_error or rate * standing > budget.max_error * answers:
        return "failed"
    with_later = audit.bound + (1 - audit.bound) * audit.later / (audit.population + audit.later)
    return "passed" if with_later <= budget.max_auto_error else "unproven"


@dataclass(frozen=True)
class Signature:
    by: str
    at: str
    reason: str = ""


class Sources(NamedTuple):
    """Students, by where their mark came from. A mark is a key's only if no model gave any part of it."""

    by_person: int
    by_key: int
    automatic: int
    unmarked: int


def sources_of(results: Iterable[Result]) -> Sources:
    def source(result: Result) -> str:
        if result.decision != "auto":
            return "by_person" if result.decision == "marked" else "unmarked"
        return "by_key" if all(mark.by_key or mark.by_person for mark in result.criteria.values()) else "automatic"

    counts = Counter(map(source, results))
    return Sources(*(counts[name] for name in Sources._fields))


@dataclass(frozen=True)
class QuestionMarking:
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

    @property
    def answers(self) -> int:
        return self.by_person + self.by_key + self.automatic + self.unmarked

    @property
    def standing(self) -> str:
        """The code of its gravest finding."""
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
    exam: str
    started: str | None
    verdict: Verdict
    headline: Reason
    findings: list[Reason]
    """The gravest first."""
    questions: dict[str, QuestionMarking]

    @property
    def has_audits(self) -> bool:
        return any(own.audit or own.audits_set_aside for own in self.questions.values())


def rounded_up(share: float) -> str:
    return f"{math.ceil(share * 1000 - 1e-9) / 10:g} %"


def _found(audit: Audit) -> tuple[str, str]:
    errors, attempt, bound = audit.errors or 0, audit.earlier_audits + 1, rounded_up(audit.bound or 0)
    return (
        f"blind audit {attempt} found {errors} wrong among {audit.size} ({errors / audit.size:.1%}) of the "
        f"{audit.population} automatic marks. At 95 % confidence, at most {bound} of those marks were wrong.",
        f"自動採点 {audit.population} 件から {audit.size} 件を抜き取り検査し（{attempt} 回目）、誤りは {errors} 件"
        f"（{errors / audit.size:.1%}）でした。自動採点分の誤り率は、信頼度 95 % で {bound} 以下です。",
    )


def _audit_finding(question: QuestionMarking, audit: Audit) -> Reason:
    english, japanese = _found(audit)
    of_automatic, of_all = (f"{100 * own:g} %" for own in (question.budget.max_auto_error, question.budget.max_error))
    english += f" The limits are {of_automatic} of the automatic marks and {of_all} of all answers."
    japanese += f"上限は自動採点分の {of_automatic}、全答案の {of_all} です。"
    if audit.standing is not None and audit.standing < audit.population - audit.size:
        english += f" People have since replaced all but {audit.standing}; at most {audit.standing_wrong} are wrong."
        japanese += f"人が採点し直した後に残る {audit.standing} 件の誤りは {audit.standing_wrong} 件以下です。"
    if audit.later:
        english += f" Automatic marks given after the draw, which count as wrong here: {audit.later}."
        japanese += f"抜き取りの後に付けた自動採点 {audit.later} 件は、誤りとみなして判定しています。"
    if audit.redone:
        english += f" Checks undone and made again after the result was shown: {audit.redone}."
        japanese += f"結果の表示後に、検査の採点を {audit.redone} 回やり直しています。"
    return Reason(f"audit_{audit.outcome}", english, japanese)


def _findings(question: QuestionMarking) -> Iterator[Reason]:
    if question.audit and question.audit.bound is not None:
        yield _audit_finding(question, question.audit)
    elif count := question.automatic:
        yield Reason(
            "unaudited",
            f"the {count} automatic marks have not been audited.",
            f"自動採点 {count} 件の抜き取り検査は済んでいません。",
        )
    if count := question.unmarked:
        yield Reason("unmarked", f"answers with no mark yet: {count}.", f"未採点の答案が {count} 件あります。")
    if count := question.disputed:
        yield Reason(
            "disputed",
            f"answers on which two markers differ, and the first mark counts: {count}.",
            f"2 人の採点が食い違い、1 人目の点を採用している答案が {count} 件あります。",
        )
    for audit in question.audits_set_aside:
        english, japanese = (
            _found(audit)
            if audit.bound is not None
            else (
                f"blind audit {audit.earlier_audits + 1} was given up after {audit.checked} of {audit.size}.",
                f"{audit.earlier_audits + 1} 回目の検査は、{audit.size} 件中 {audit.checked} 件で中止しました。",
            )
        )
        yield Reason(
            "audit_set_aside",
            f"{english} Those marks have since been withdrawn, replaced or audited again.",
            f"{japanese}その自動採点は、後に取り消し、置き換え、または再検査をしています。",
        )
    for own in question.reopened:
        yield Reason(
            "reopened",
            f"{own.by} reopened it after it was finalised. The reason: {own.reason}",
            f"確定後に {own.by} さんが確定を解除しました。理由: {own.reason}",
        )


def judge_marking(exam: str, questions: Mapping[str, QuestionMarking], started: str | None = None) -> Marking:
    gravity = list(_HEADLINES)
    standing = min((question.standing for question in questions.values()), key=gravity.index)
    findings = [
        Reason(own.code, f"{name}: {own.message}", f"{name}: {own.message_ja}")
        for name, question in questions.items()
        for own in _findings(question)
    ]
    findings.sort(key=lambda own: gravity.index(own.code) if own.code in gravity else len(gravity))
    verdict = _VERDICTS.get(standing, "inconclusive")
    return Marking(exam, started, verdict, Reason(standing, *_HEADLINES[standing]), findings, dict(questions))


def marking_of(
    exam: str, results: Iterable[Result], budget: Budget, audits: Mapping[str, Audit] | None = None
) -> Marking:
    """For results that no ledger stands behind. `audits` are by question."""
    grouped: dict[str, list[Result]] = {}
    for result in results:
        grouped.setdefault(str(result.question), []).append(result)
    questions = {
        name: QuestionMarking(
            *sources_of(own),
            budget=budget,
            models=list(dict.fromkeys(result.model for result in own if result.decision == "auto" and result.model)),
            audit=(audits or {}).get(name),
        )
        for name, own in grouped.items()
    }
    return judge_marking(exam, questions)
