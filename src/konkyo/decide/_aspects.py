"""Subtotals by 観点. They are a view of the marks, and add up to the total."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from konkyo._core.records import Result, plain_number
from konkyo._core.rubric import ASPECT_NAMES, Aspect, QuestionRubric
from konkyo.decide._rules import counted_scores

Heading = Aspect | None
"""None gathers the criteria that have no aspect, where others have one."""


def heading_names(heading: Heading) -> tuple[str, str]:
    return ASPECT_NAMES[heading] if heading else ("No aspect", "観点の指定なし")


def headings_of(questions: Iterable[QuestionRubric]) -> list[Heading]:
    """In their customary order; empty where nothing has an aspect."""
    used = {heading for question in questions for heading in headings_in(question)}
    return [heading for heading in (*ASPECT_NAMES, None) if heading in used] if any(used) else []


def headings_in(question: QuestionRubric) -> set[Heading]:
    return set(map(question.aspect_of, question.criteria)) or {question.aspect}


def _split(question: QuestionRubric, result: Result) -> dict[Heading, float]:
    """A rule's deduction comes off the question's own aspect, and what that cannot bear off the last criteria's."""
    parts = dict.fromkeys(headings_in(question), 0.0)
    if result.total == 0:
        return parts
    scores = counted_scores(question, result)
    for name, score in scores.items():
        parts[question.aspect_of(name)] = parts.get(question.aspect_of(name), 0) + score
    owed = sum(scores.values()) - result.total
    for heading in (question.aspect, *map(question.aspect_of, reversed(list(question.criteria)))):
        if (taken := min(owed, parts.get(heading, 0))) > 0:
            parts[heading] -= taken
            owed -= taken
    return parts


def subtotals(marked: Iterable[tuple[QuestionRubric, Result]]) -> dict[Heading, float | None]:
    """One student's, under the headings of the questions that they answered. None while a part awaits review."""
    sums: defaultdict[Heading, float] = defaultdict(float)
    awaited: set[Heading] = set()
    for question, result in marked:
        if result.decision == "review":
            awaited |= headings_in(question)
            continue
        for heading, points in _split(question, result).items():
            sums[heading] += points
    return {heading: plain_number(points) for heading, points in sums.items()} | dict.fromkeys(awaited)
