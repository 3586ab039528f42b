"""Build a `Result` from a model's suggestion, a person's marks and the rubric's rules, and say when it may change."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import Answer, Decision, Mark, Reason, Result, plain_number
from konkyo._core.rubric import QuestionRubric
from konkyo.decide._rules import apply_rules
from konkyo.decide._unread import unread_reason


class Verdict(NamedTuple):
    """A model's view of one text, before a person's marks and the rubric's rules."""

    marks: Mapping[str, Mark]
    confidence: float
    reasons: tuple[Reason, ...]
    automatic: bool


def build_result(answer: Answer, rubric: QuestionRubric, verdict: Verdict | None = None, model: str = "") -> Result:
    """Lay a person's marks over the verdict, if there is one. The rules then act alike on everyone's."""
    if verdict and (reason := unread_reason(rubric, answer.text)):
        verdict = verdict._replace(reasons=(reason, *(r for r in verdict.reasons if r != reason)), automatic=False)
    marks = dict(verdict.marks) if verdict else {}
    for name, score in answer.scores.items():
        marks[name] = Mark(score, 1.0, {score: 1.0}, tuple(answer.evidence.get(name, ())), by_person=True)
    ruling = apply_rules(rubric, answer.text, {name: mark.score for name, mark in marks.items()}, answer.scan)
    for name, mark in marks.items() if ruling.reasons else ():
        if ruling.scores[name] != mark.score:
            marks[name] = replace(mark, score=ruling.scores[name], evidence=())
    decision: Decision = "marked" if verdict is None else "auto" if verdict.automatic else "review"
    return Result(
        id=answer.id,
        question=answer.question,
        total=ruling.total,
        decision=decision,
        criteria=marks,
        reasons=verdict.reasons + ruling.reasons if verdict else ruling.reasons,
        confidence=verdict.confidence if verdict else 1.0,
        model=model if verdict else "",
    )


def scores_in(result: Result) -> dict[str, float]:
    return {criterion: mark.score for criterion, mark in result.criteria.items()}


def is_overwritten(answer: Answer, result: Result) -> bool:
    """Whether a person, other than in an audit, has replaced an automatic mark by another."""
    earlier = answer.earlier
    if earlier is None or earlier.automatic is None or earlier.check:
        return False
    return result.decision == "marked" and scores_in(result) != earlier.automatic.scores


def is_appeal(answer: Answer, result: Result) -> bool:
    """Whether one student's mark was changed after it had been given.

    The app says so on the row, and so does a change to a finalised mark. Elsewhere a spreadsheet cannot tell an appeal
    from a correction, and counts each overwritten automatic mark.
    """
    if answer.earlier and answer.earlier.appealed is not None:
        return answer.earlier.appealed and result.decision == "marked"
    return is_overwritten(answer, result)


def is_final(answer: Answer) -> bool:
    """Whether the answer's question had been finalised when its row was written."""
    return answer.earlier is not None and answer.earlier.finalised is not None


def require_final_marks(answers: Iterable[Answer], results: Iterable[Result]) -> None:
    """Refuse results that withdraw a finalised mark, or change its total other than by a person's new scores."""
    for answer, result in zip(answers, results, strict=True):
        if not (answer.earlier and answer.earlier.finalised):
            continue
        before = answer.earlier.person or {}
        is_withdrawn = result.decision == "review" or not answer.scores.keys() >= before.keys()
        is_upheld = result.decision == "marked" and answer.scores != before
        if is_withdrawn or not (is_upheld or plain_number(result.total) == answer.earlier.total):
            raise InputError(
                tr(
                    "{where}: {question} has been finalised, and this run would change or withdraw the mark here. "
                    "Only an appeal changes a mark now: type the new scores. For any other change, such as to the "
                    "rubric, reopen the question in the app and export it again.",
                    where=answer.where,
                    question=answer.question,
                )
            )
