"""Work out the figures at the head of the class page: the totals, each question's statistics, and the classes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from konkyo._core.records import plain_number
from konkyo._marking import statistics
from konkyo._marking.doubtful_keys import DoubtfulKey, doubtful_keys
from konkyo._marking.statistics import FEWEST_TO_SHOW, Rate, Summary
from konkyo._reports.questions import QuestionView, Subtotal, bars_of
from konkyo._reports.student_marks import ClassMarks, Line, StudentMarks
from konkyo._text.words import is_blank
from konkyo.decide._keys import InOrderKey, TermKey


@dataclass(frozen=True, slots=True)
class Choice:
    symbol: str
    students: int
    is_right: bool


@dataclass(frozen=True, slots=True)
class QuestionFigures:
    question: QuestionView
    rate: Rate | None
    mean: float | None
    discrimination: float | None
    choices: Sequence[Choice]
    blank: int
    awaiting: int
    doubt: DoubtfulKey | None


@dataclass(frozen=True, slots=True)
class GroupFigures:
    """The figures of one class, or of everybody."""

    name: str
    summary: Summary | None
    aspects: Sequence[Subtotal]
    """Means."""
    rates: Mapping[str, Rate]


@dataclass(frozen=True, slots=True)
class Figures:
    everybody: GroupFigures
    classes: Sequence[GroupFigures]
    """Empty unless there are several."""
    questions: Sequence[QuestionFigures]
    full_marks: float | None
    bars: Sequence[tuple[str, int]]
    """The histogram of totals, as labels and counts."""
    alpha: float | None
    students_left_out: int
    questions_left_out: Sequence[str]
    """Of the totals, because their marks are unfinished."""


def _choices(question: QuestionView, lines: Sequence[Line]) -> list[Choice]:
    """Count those who picked each choice. An order picks them all, so it has no such counts."""
    keys = [criterion.key for criterion in question.rubric.criteria.values()]
    if len(keys) != 1 or not (key := keys[0]) or isinstance(key, InOrderKey) or not key.choices():
        return []
    picked = Counter[str]()
    for text, students in Counter(line.row.answer.text for line in lines if line.row).items():
        picked.update(dict.fromkeys(key.picks(text) or (), students))
    accepted = key.accept if isinstance(key, TermKey) else [key.right_answer()]
    right = {symbol for answer in accepted for symbol in key.picks(answer) or ()}
    return [Choice(symbol, picked[symbol], symbol in right) for symbol in key.choices()]


def _is_unanswered(line: Line) -> bool:
    return line.row is None or is_blank(line.row.answer.text)


def _total(student: StudentMarks, questions: Collection[str]) -> float:
    return plain_number(sum(line.points or 0 for line in student.lines if line.question.name in questions))


def _aspect_means(students: Sequence[StudentMarks]) -> list[Subtotal]:
    """An aspect has a mean once nearly everybody has its subtotal."""
    parts: dict[str, list[Subtotal]] = {}
    for part in (part for student in students for part in student.aspects):
        parts.setdefault(part.name, []).append(part)
    return [
        Subtotal(same[0].name, statistics.mean_points([part.points for part in same]), same[0].full_marks)
        for same in parts.values()
    ]


def figures_of(marks: ClassMarks) -> Figures:
    students = [student for student in marks.students if not student.student.in_doubt]
    scores = [
        {line.question.name: line.points for line in student.lines if line.question.rubric.award != "dropped"}
        for student in students
    ]
    places, finished = statistics.finished_part(scores)
    # A question that was given to everyone is in the totals, but tells no student from another.
    tested = finished - {question.name for question in marks.questions if question.rubric.award}
    points = [{name: each or 0 for name, each in scores[at].items() if name in tested} for at in places]
    totals = {at: _total(students[at], finished) for at in places if finished}

    def group(name: str, members: Sequence[int]) -> GroupFigures:
        theirs = ClassMarks([students[at] for at in members], marks.questions, 0)
        summary = statistics.summarise([totals[at] for at in members if at in totals])
        return GroupFigures(name, summary, _aspect_means(theirs.students), theirs.rates)

    classes: dict[str, list[int]] = {}
    for at, student in enumerate(students):
        classes.setdefault(student.student.class_name, []).append(at)
    shown = {name: members for name, members in classes.items() if name and len(members) >= FEWEST_TO_SHOW}
    scales = {
        tuple(line.question.full_marks for line in student.lines if line.question.name in finished)
        for student in students
    }
    tops = {None if None in scale else plain_number(sum(filter(None, scale))) for scale in scales}
    full_marks = tops.pop() if len(tops) == 1 else None
    papers = (
        {line.question.name: (line.row.answer.text, line.row.result) for line in student.lines if line.row}
        for student in students
    )
    doubts = doubtful_keys(papers, {question.name: question.rubric for question in marks.questions})
    return Figures(
        everybody=group("", range(len(students))),
        classes=[group(name, members) for name, members in shown.items()] if len(shown) > 1 else [],
        questions=[
            QuestionFigures(
                question,
                rate=marks.rates.get(question.name),
                mean=None if question.rubric.award else marks.means[question.name],
                discrimination=statistics.discrimination(points, question.name),
                choices=_choices(question, lines),
                blank=0 if question.rubric.marks_only else sum(map(_is_unanswered, lines)),
                awaiting=sum(line.sign == "awaited" for line in lines),
                doubt=doubts.get(question.name),
            )
            for question in marks.questions
            for lines in [marks.lines[question.name]]
        ],
        full_marks=full_marks,
        bars=bars_of(Counter(totals.values()), full_marks) if totals else [],
        alpha=statistics.alpha(points),
        students_left_out=len(marks.students) - len(places),
        questions_left_out=[
            question.name
            for question in marks.questions
            if question.name not in finished and any(question.name in student for student in scores)
        ],
    )
