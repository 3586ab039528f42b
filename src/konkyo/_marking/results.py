"""The one place where a `Result` is built: from what a model suggests, a person's marks, and the rubric's rules."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from konkyo._core.records import Answer, Decision, Mark, Reason, Result
from konkyo._core.rubric import QuestionRubric
from konkyo.decide._rules import apply_rules


class Verdict(NamedTuple):
    """A model's view of one text, before a person's marks and the rubric's rules."""

    marks: Mapping[str, Mark]
    confidence: float
    reasons: tuple[Reason, ...]
    automatic: bool


def build_result(answer: Answer, rubric: QuestionRubric, verdict: Verdict | None = None, model: str = "") -> Result:
    """A person's marks win; with no verdict they are all there is. The rules then act alike on everyone's."""
    marks = dict(verdict.marks) if verdict else {}
    for name, score in answer.scores.items():
        marks[name] = Mark(score, 1.0, {score: 1.0}, tuple(answer.evidence.get(name, ())), by_person=True)
    ruling = apply_rules(rubric, answer.text, {name: mark.score for name, mark in marks.items()})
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
