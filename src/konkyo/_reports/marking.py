"""How an exam's marks were really given, and whether its audits allow anybody to sign for them.

These fields are keys of the JSON report, and so are never renamed.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from konkyo._core.budget import Budget
from konkyo._core.messages import tr
from konkyo._core.records import Reason, Result, plain_number
from konkyo._marking.audit import Audit, failure_stands, rests_on_a_model, source_of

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
_FAILED = Reason("audit_failed", tr("This question's automatic marks failed their audit."))


@dataclass(frozen=True)
class Signature:
    by: str
    at: str
    reason: str = ""


class Sources(NamedTuple):
    """Students, by where their mark came from. A blank counts as a key's, and a copy as a person's."""

    by_person: int
    by_key: int
    automatic: int
    unmarked: int


def sources_of(results: Iterable[Result]) -> Sources:
    counts: Mapping[str, int] = Counter(map(source_of, results))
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
    def failed_before(self) -> bool:
        """Whether its automatic marks took the place of some that failed, and await their own audit."""
        return bool(self.automatic) and failure_stands(self.audit, self.audits_set_aside)

    @property
    def standing(self) -> str:
        """The code of its gravest finding."""
        if self.failed_before:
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
    of_automatic, of_all = (f"{100 * limit:g} %" for limit in (audit.budget.max_auto_error, audit.budget.max_error))
    if question.automatic:
        left = rounded_up((audit.standing_wrong or 0) / question.answers)
        english += f" The wrong ones that still stand are at most {left} of all answers."
        japanese += f"残っている誤りは、全答案の {left} 以下です。"
    english += f" The limits are {of_automatic} of the automatic marks and {of_all} of all answers."
    japanese += f"上限は自動採点分の {of_automatic}、全答案の {of_all} です。"
    if tolerance := plain_number(audit.budget.tolerance):
        english += f" A difference of up to {tolerance} is not counted as wrong."
        japanese += f"{tolerance} 点までの差は、誤りに数えていません。"
    if audit.standing is not None and audit.standing < audit.population - audit.size:
        english += f" People have since replaced all but {audit.standing}; at most {audit.standing_wrong} are wrong."
        japanese += f"人が採点し直した後に残る {audit.standing} 件の誤りは {audit.standing_wrong} 件以下です。"
    if audit.later:
        english += f" Automatic marks given after the draw, which count as wrong here: {audit.later}."
        japanese += f"抜き取りの後に付けた自動採点 {audit.later} 件は、誤りとみなして判定しています。"
    if audit.is_refuted:
        english += f" People have since corrected {audit.corrected} more, so that bound did not hold."
        japanese += f"その後に人がさらに {audit.corrected} 件を訂正したため、この上界は成り立ちません。"
    if audit.revised:
        english += f" Marks of the random sample that were changed after the audit: {audit.revised} of {audit.sample}."
        japanese += f"検査の後に、無作為標本 {audit.sample} 件のうち {audit.revised} 件の点が変更されました。"
    if audit.is_outdated:
        english += " The automatic marks follow the earlier standard of marking. Learn again, and audit the new marks."
        japanese += "自動採点は変更前の基準によるものです。学習し直してから、もう一度検査してください。"
    if audit.overruled:
        english += (
            f" Automatic marks that a second person restored: {audit.overruled}. The count above stays the auditor's, "
            "since only the disagreements had a second look."
        )
        japanese += (
            f"2 人目の採点者が、{audit.overruled} 件を自動採点の点に戻しました。見直したのは食い違った答案だけなので、"
            "誤りの件数は検査のときのままです。"
        )
    if audit.redone:
        english += f" Checks undone and made again after the result was shown: {audit.redone}."
        japanese += f"結果の表示後に、検査の採点を {audit.redone} 回やり直しています。"
    return Reason(f"audit_{audit.outcome}", english, japanese)


def _findings(question: QuestionMarking) -> Iterator[Reason]:
    if question.audit and question.audit.bound is not None:
        yield _audit_finding(question, question.audit)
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
            tr("{by} reopened it after it was finalised. The reason: {reason}", by=own.by, reason=own.reason),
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


def marking_of(exam: str, results: Iterable[Result], budget: Budget) -> Marking:
    """For results that no ledger stands behind."""
    grouped: dict[str, list[Result]] = {}
    for result in results:
        grouped.setdefault(str(result.question), []).append(result)
    questions = {
        name: QuestionMarking(
            *sources_of(given),
            budget=budget,
            models=list(dict.fromkeys(result.model for result in given if result.decision == "auto" and result.model)),
        )
        for name, given in grouped.items()
    }
    return judge_marking(exam, questions)


def without_failed_marks(results: Sequence[Result], marking: Marking) -> list[Result]:
    """For what goes to students or into a gradebook: an automatic mark that failed its audit awaits review."""
    failed = {name for name, question in marking.questions.items() if question.standing == "audit_failed"}
    return [
        replace(result, decision="review", reasons=(_FAILED, *result.reasons))
        if result.question in failed and rests_on_a_model(result)
        else result
        for result in results
    ]
