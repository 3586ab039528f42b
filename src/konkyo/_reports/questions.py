"""Pair answers with their results, and work out what a page needs to know about each question."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Literal

from konkyo._core.errors import InputError
from konkyo._core.messages import Text, tr
from konkyo._core.question_names import in_order_of, section_of
from konkyo._core.records import LONE_CRITERION, Answer, Result, Span, neutral_level, plain_number
from konkyo._core.rubric import Criterion, QuestionRubric, Rubric
from konkyo._reports.page import Pen, pens_for, points
from konkyo._text.claims import guide_text
from konkyo.decide._rules import Heading, counted_scores, heading_name, headings_in, subtotals

Verdict = Literal["earned", "partly", "missed", "deducted", "kept", "unknown"]
_MOST_BARS, _MOST_BANDS = 21, 13


@dataclass(frozen=True, slots=True)
class CriterionView:
    name: str
    description: str
    levels: tuple[float, ...]
    """The rubric's scores, or failing that, those that the results mention."""
    pen: Pen

    @property
    def is_lone(self) -> bool:
        return self.name == LONE_CRITERION

    @property
    def top(self) -> float | None:
        """Full marks. One level alone does not tell what the scale is."""
        return self.levels[-1] if len(self.levels) > 1 else None

    def verdict(self, score: float) -> Verdict:
        if score < 0:
            return "deducted"
        if self.top is None:
            return "unknown"
        if self.top <= 0:
            return "kept"
        if score >= self.top:
            return "earned"
        return "missed" if score <= max(self.levels[0], 0) else "partly"


@dataclass(frozen=True, slots=True)
class QuestionView:
    name: str
    number: int
    rubric: QuestionRubric
    criteria: Mapping[str, CriterionView]
    pens: Mapping[str, Pen]
    decisions: Counter[str]
    final_totals: Counter[float]
    """How many answers have each total, leaving out the absent and those that await review."""
    full_marks: float | None
    section: Text
    """Its 大問. A question that is in none stands for itself."""

    @property
    def mean(self) -> float | None:
        answers = self.final_totals.total()
        return sum(total * times for total, times in self.final_totals.items()) / answers if answers else None

    @property
    def bars(self) -> list[tuple[str, int]]:
        return bars_of(self.final_totals, self.full_marks)


def bars_of(totals: Counter[float], full_marks: float | None) -> list[tuple[str, int]]:
    """Give a histogram's labels and counts. A long scale is grouped into bands of a round width, such as 10."""
    top = max(*totals, full_marks or 0)
    levels = set(totals) | (set(range(int(top) + 1)) if top < _MOST_BARS else set())
    if top < _MOST_BARS and len(levels) <= _MOST_BARS:
        return [(points(level), totals[level]) for level in sorted(levels)]
    widths = (step * 10**power for power in count() for step in (1, 2, 5))
    width = next(width for width in widths if top // width < _MOST_BANDS)
    bands = Counter(int(total // width) for total in totals.elements())
    return [(f"{band * width}–", bands[band]) for band in range(int(top // width) + 1)]


@dataclass(frozen=True, slots=True)
class Row:
    answer: Answer
    result: Result
    question: QuestionView
    student: str = ""
    """The id and name of who wrote it."""

    @property
    def evidence(self) -> dict[str, tuple[Span, ...]]:
        return {name: mark.evidence for name, mark in self.result.criteria.items()}

    @property
    def evidence_that_counted(self) -> dict[str, tuple[Span, ...]]:
        return {
            name: mark.evidence
            for name, mark in self.result.criteria.items()
            if (criterion := self.question.criteria[name]).top is None or mark.score != neutral_level(criterion.levels)
        }


@dataclass(frozen=True, slots=True)
class Subtotal:
    """The points under one 観点 or 大問."""

    name: Text
    points: float | None
    """None while a part of it awaits review."""
    full_marks: float | None


def aspect_views(headings: Sequence[Heading], sections: Sequence[tuple[QuestionView, Row | None]]) -> list[Subtotal]:
    """One student's subtotals, under those of the exam's `headings` that their questions have. None is no answer."""
    earned = subtotals((question.rubric, row.result) for question, row in sections if row)
    asked = {heading for question, _ in sections for heading in headings_in(question.rubric)}

    def full_marks(heading: Heading) -> float | None:
        tops = [
            criterion.top
            for q, _ in sections
            for criterion in q.criteria.values()
            if q.rubric.aspect_of(criterion.name) == heading
        ]
        return None if None in tops else sum(top or 0 for top in tops)

    return [Subtotal(heading_name(one), earned.get(one, 0), full_marks(one)) for one in headings if one in asked]


def rows_of(answers: Iterable[Answer], results: Iterable[Result], rubric: Rubric | None) -> list[Row]:
    pairs = _pair(list(answers), list(results))
    grouped: dict[str, list[Result]] = {}
    for _, result in pairs:
        grouped.setdefault(result.question, []).append(result)
    rubrics = rubric.questions if rubric else {}
    questions = {
        name: _question(name, number, rubrics.get(name, QuestionRubric()), grouped[name])
        for number, name in enumerate(in_order_of(rubrics, grouped))
    }
    return [
        Row(answer, _as_it_counts(result, question.rubric), question)
        for answer, result in pairs
        for question in [questions[result.question]]
    ]


def _as_it_counts(result: Result, rubric: QuestionRubric) -> Result:
    """A page shows what went into the total."""
    if not rubric.rules or not any(mark.by_person for mark in result.criteria.values()):
        return result
    ruled = counted_scores(rubric, result)
    marks = {
        name: mark if ruled[name] == mark.score else replace(mark, score=ruled[name], evidence=())
        for name, mark in result.criteria.items()
    }
    return replace(result, criteria=marks)


def questions_of(rows: Iterable[Row]) -> list[QuestionView]:
    return sorted({row.question.name: row.question for row in rows}.values(), key=lambda question: question.number)


def _pair(answers: Sequence[Answer], results: Sequence[Result]) -> list[tuple[Answer, Result]]:
    """By question and id, and among equal ids by order, so that no student is shown another's marks."""
    waiting: dict[tuple[str, str], list[Result]] = {}
    for result in reversed(results):
        waiting.setdefault((result.question, result.id), []).append(result)
    pairs = []
    for answer in answers:
        if not waiting.get((answer.question, answer.id)):
            raise InputError(
                tr("There is no result for {where}. Pass the results of these same answers.", where=answer.where)
            )
        pairs.append((answer, waiting[answer.question, answer.id].pop()))
    return pairs


def _question(name: str, number: int, rubric: QuestionRubric, results: Sequence[Result]) -> QuestionView:
    seen: dict[str, set[float]] = {}
    for result in results:
        for key, mark in result.criteria.items():
            seen.setdefault(key, set()).update(mark.probabilities, (mark.score,))
    names = [key for key in dict.fromkeys((*rubric.criteria, *seen)) if key in seen or rubric.criteria[key].scores]
    pens = pens_for(names)
    criteria = {}
    for key in names:
        written = rubric.criteria.get(key, Criterion())
        criteria[key] = CriterionView(
            key, guide_text(rubric, key), written.scores or tuple(sorted(seen[key])), pens[key]
        )
    tops = [criterion.top for criterion in criteria.values()]
    full_marks = None if None in tops else plain_number(sum(top or 0 for top in tops)) or None
    decisions = Counter[str](result.decision for result in results)
    final_totals = Counter(result.total for result in results if result.decision in ("auto", "marked"))
    section = section_of(name, rubric) or name
    heading = tr("Section {number}", number=section) if section.isdecimal() else Text(section)
    return QuestionView(name, number, rubric, criteria, pens, decisions, final_totals, full_marks, heading)
