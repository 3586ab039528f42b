"""What each student is given back: a line for each question, the subtotals, the total and the comments.

The feedback sheets and the class page are both drawn from this record, which holds no HTML.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean, median
from typing import Literal

from konkyo._core.messages import Text
from konkyo._core.records import Answer, Result, plain_number
from konkyo._core.rubric import Rubric
from konkyo._files import Roster, Student, roster_of
from konkyo._marking.audit import rests_on_a_model
from konkyo._marking.awards import with_award
from konkyo._marking.essays import are_essays, is_trait
from konkyo._marking.statistics import FEWEST_TO_SHOW, Rate, Standing, correct_rate, mean_points, standings
from konkyo._reports.questions import QuestionView, Row, Subtotal, aspect_views, questions_of, rows_of
from konkyo._text.words import is_blank
from konkyo.decide._rules import UNCHECKED, headings_of

Sign = Literal["right", "partly", "wrong", "awaited", "none"]
"""○, △ or ×; an answer that has no mark yet; and no sign, where the question was dropped or its scale is not known."""

_WIDEST_SHORT_ANSWER = 30
"""In Latin letters, of which a kana takes two."""
_SHOWN_BY_KONKYO = "evidence.agreed"


@dataclass(frozen=True, slots=True)
class Line:
    """One question of one student's."""

    question: QuestionView
    row: Row | None
    """None where no answer was received."""
    points: float | None
    """What went into the total. None while the answer awaits its mark, and for a dropped question."""
    is_written: bool
    """The question takes sentences, whose criteria and evidence are worth showing."""

    @property
    def sign(self) -> Sign:
        if self.points is None:
            return "none" if self.question.rubric.award else "awaited"
        if self.question.full_marks is None:
            return "none"
        return "right" if self.points >= self.question.full_marks else "partly" if self.points > 0 else "wrong"

    @property
    def lacks_points(self) -> bool:
        return self.sign in ("partly", "wrong")

    @property
    def is_by_model(self) -> bool:
        return self.row is not None and not self.question.rubric.award and rests_on_a_model(self.row.result)

    @property
    def deductions(self) -> list[Text]:
        """What the rubric's rules took off. A result's other reasons are meant for the marker."""
        if not self.row or self.points is None or self.question.rubric.award:
            return []
        reasons = self.row.result.reasons
        return [reason.text for reason in reasons if reason.code.startswith("rule.") and reason.code != UNCHECKED]

    @property
    def comment(self) -> str:
        """Empty until the answer has its mark."""
        return self.row.answer.comment.strip() if self.row and self.sign != "awaited" else ""


@dataclass(frozen=True, slots=True)
class StudentMarks:
    student: Student
    lines: Sequence[Line]
    """The questions that the student was asked, in the exam's order."""
    total: float | None
    """None while an answer awaits its mark, or where it is unclear whose the answers are."""
    full_marks: float | None
    aspects: Sequence[Subtotal]
    """By 観点; empty where the rubric names none."""
    sections: Sequence[Subtotal]
    """By 大問; empty where the test has none."""
    standing: Standing | None = None
    """None unless everybody has a total, out of the same full marks."""

    @property
    def awaiting(self) -> int:
        return sum(line.sign == "awaited" for line in self.lines)


@dataclass(frozen=True)
class ClassMarks:
    """The marks of those who sat the test, in the roster's order."""

    students: Sequence[StudentMarks]
    questions: Sequence[QuestionView]
    absent: int

    @cached_property
    def lines(self) -> Mapping[str, Sequence[Line]]:
        """Everybody's lines, by question."""
        lines: dict[str, list[Line]] = {question.name: [] for question in self.questions}
        for line in (line for student in self.students for line in student.lines):
            lines[line.question.name].append(line)
        return lines

    @cached_property
    def rates(self) -> Mapping[str, Rate]:
        """正答率, by question. A question that was dropped or given to everyone has none."""
        found = {
            question.name: correct_rate([line.points for line in self.lines[question.name]], question.full_marks)
            for question in self.questions
            if question.full_marks and not question.rubric.award
        }
        return {name: rate for name, rate in found.items() if rate}

    @cached_property
    def means(self) -> Mapping[str, float | None]:
        return {name: mean_points([line.points for line in lines]) for name, lines in self.lines.items()}

    @property
    def mean(self) -> float | None:
        """The mean total, once the totals can be compared."""
        totals = [student.total or 0 for student in self.students if student.standing]
        return fmean(totals) if len(totals) >= FEWEST_TO_SHOW else None


def _without_false_reasons(row: Row) -> Row:
    """On an essay's traits, keep only what a person underlined. A model marks wording that better essays share."""
    reasons = tuple(reason for reason in row.result.reasons if reason.code != _SHOWN_BY_KONKYO)
    is_konkyos = len(reasons) < len(row.result.reasons)
    marks = dict(row.result.criteria)
    for name, mark in marks.items():
        if is_trait(row.question.rubric, name) and (is_konkyos or not mark.by_person):
            marks[name] = replace(mark, evidence=(), unmet=())
    if any(mark.evidence or mark.unmet for mark in marks.values()):
        reasons = row.result.reasons
    return replace(row, result=replace(row.result, criteria=marks, reasons=reasons))


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text[: _WIDEST_SHORT_ANSWER + 1])


def _is_written(question: QuestionView, texts: Sequence[str]) -> bool:
    rubric = question.rubric
    if rubric.marks_only or (rubric.criteria and all(criterion.key for criterion in rubric.criteria.values())):
        return False
    return len(question.criteria) > 1 or median([*map(_width, texts)] or [0]) > _WIDEST_SHORT_ANSWER


def _points(question: QuestionView, row: Row | None) -> float | None:
    if question.rubric.award == "dropped":
        return None
    result = (row or _unanswered(question)).result
    return result.total if result.decision in ("auto", "marked") else None


def _unanswered(question: QuestionView) -> Row:
    """Stand in for an answer that was not received. It scores nothing, unless everyone gets the points."""
    nothing = Result(id="", question=question.name, total=0, decision="auto", criteria={})
    return Row(Answer(text=""), with_award(nothing, question.rubric), question)


def _sum_of(lines: Sequence[Line]) -> tuple[float | None, float | None]:
    """Add up the points, unless one is awaited, and the full marks, unless one is not known."""
    counted = [line for line in lines if line.question.rubric.award != "dropped"]

    def added(each: Sequence[float | None]) -> float | None:
        return None if None in each else plain_number(sum(filter(None, each)))

    return added([line.points for line in counted]), added([line.question.full_marks for line in counted])


def _by_section(lines: Sequence[Line]) -> list[Subtotal]:
    sections: dict[Text, list[Line]] = {}
    for line in lines:
        sections.setdefault(line.question.section, []).append(line)
    return [Subtotal(name, *_sum_of(theirs)) for name, theirs in sections.items()]


def class_marks(
    answers: Iterable[Answer], results: Iterable[Result], rubric: Rubric | None = None, roster: Roster | None = None
) -> ClassMarks:
    """Gather each student's marks. Give a sheet's `roster` with answers that were copied out of it."""
    answers = answers if isinstance(answers, Sequence) else list(answers)
    rows, students = rows_of(answers, results, rubric), (roster or roster_of(answers)).students
    questions = questions_of(rows)
    texts: dict[str, list[str]] = {question.name: [] for question in questions}
    for row in (row for row in rows if row.result.decision != "absent" and not is_blank(row.answer.text)):
        texts[row.question.name].append(row.answer.text)
    written = {question.name for question in questions if _is_written(question, texts[question.name])}
    essays = {name for name in written if are_essays(texts[name])}
    rows = [_without_false_reasons(row) if row.question.name in essays else row for row in rows]
    headings = headings_of(question.rubric for question in questions)
    has_sections = 1 < len({question.section for question in questions}) < len(questions)

    def marks_of(student: Student) -> StudentMarks:
        asked = [
            (question, rows[student.answers[question.name]] if question.name in student.answers else None)
            for question in questions
            if question.name in student.answers or question.name in student.missing
        ]
        lines = [Line(question, row, _points(question, row), question.name in written) for question, row in asked]
        if student.in_doubt:
            return StudentMarks(student, lines, None, None, (), ())
        counted = [
            (question, row or _unanswered(question)) for question, row in asked if question.rubric.award != "dropped"
        ]
        whole, sections = _sum_of(lines), _by_section(lines) if has_sections else []
        return StudentMarks(student, lines, *whole, aspect_views(headings, counted), sections)

    sitters = [marks_of(student) for student in students if not student.absent]
    totals = [student.total for student in sitters if student.total is not None]
    if len(totals) == len(sitters) and len({student.full_marks for student in sitters}) == 1:
        sitters = [replace(student, standing=place) for student, place in zip(sitters, standings(totals), strict=True)]
    return ClassMarks(sitters, questions, len(students) - len(sitters))
