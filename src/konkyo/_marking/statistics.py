"""A test's statistics, as a teacher computes them: 正答率, discrimination, Cronbach's α, rank and 偏差値.

Every function takes the marks of those who sat the test, and gives None for a figure that they do not define.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from statistics import correlation, fmean, median, pstdev, pvariance
from typing import NamedTuple

FEWEST_TO_SHOW = 3
"""With fewer students, a class's figure tells one of them the other's mark."""

_FEW_UNFINISHED = 0.1

Scores = Mapping[str, float | None]
"""One student's points on each question that they were asked, with None for an answer that awaits its mark."""


class Summary(NamedTuple):
    students: int
    mean: float
    deviation: float
    """Of these students as the whole population, as Excel's STDEV.P."""
    median: float
    lowest: float
    highest: float


def summarise(totals: Sequence[float]) -> Summary | None:
    if not totals:
        return None
    return Summary(len(totals), fmean(totals), pstdev(totals), median(totals), min(totals), max(totals))


class Rate(NamedTuple):
    """A share lies between these, whatever marks are still to come. They are equal once marking is finished."""

    low: float
    high: float


def correct_rate(points: Sequence[float | None], full_marks: float) -> Rate | None:
    """正答率: the share with full marks. Leaving out the unmarked would flatter it, as keys settle the right first."""
    awaited = points.count(None)
    if awaited == len(points):
        return None
    right = sum(each is not None and each >= full_marks for each in points)
    return Rate(right / len(points), (right + awaited) / len(points))


def mean_points(points: Sequence[float | None]) -> float | None:
    """Give a question's mean, once so few answers await their marks that it can hardly move."""
    marked = [each for each in points if each is not None]
    return fmean(marked) if marked and _are_few(len(points) - len(marked), len(points)) else None


def _are_few(unfinished: int, students: int) -> bool:
    return unfinished <= _FEW_UNFINISHED * students


def finished_part(scores: Sequence[Scores]) -> tuple[list[int], set[str]]:
    """Choose the students, by position, and the questions whose totals can be compared while marking goes on.

    A few unfinished students are left out. Where there are more, the finished ones are no fair sample, so everybody
    stays, and the unfinished questions are left out.
    """
    asked = {question for student in scores for question in student}
    finished = [at for at, student in enumerate(scores) if None not in student.values()]
    if _are_few(len(scores) - len(finished), len(scores)):
        return finished, asked
    awaited = {question for student in scores for question, points in student.items() if points is None}
    return list(range(len(scores))), asked - awaited


def discrimination(scores: Sequence[Mapping[str, float]], question: str) -> float | None:
    """Correlate the points on a question with those on the rest of the test, among the students who were asked it."""
    asked = [student for student in scores if question in student]
    points = [student[question] for student in asked]
    rest = [round(sum(student.values()) - student[question], 9) for student in asked]
    if len(asked) < FEWEST_TO_SHOW or len(set(points)) < 2 or len(set(rest)) < 2:
        return None
    return correlation(points, rest)


def alpha(scores: Sequence[Mapping[str, float]]) -> float | None:
    """Cronbach's α, over the questions that every student was asked."""
    if len(scores) < FEWEST_TO_SHOW:
        return None
    questions = [question for question in scores[0] if all(question in student for student in scores)]
    of_totals = pvariance([round(sum(student[question] for question in questions), 9) for student in scores])
    if len(questions) < 2 or not of_totals:
        return None
    of_questions = sum(pvariance([student[question] for student in scores]) for question in questions)
    return len(questions) / (len(questions) - 1) * (1 - of_questions / of_totals)


class Standing(NamedTuple):
    rank: int
    """Equal totals share the higher place."""
    among: int
    standard_score: float
    """偏差値: 50 at the mean, and 10 more for each standard deviation above it."""


def standings(totals: Sequence[float]) -> list[Standing]:
    """Place each total among them all."""
    if not (summary := summarise(totals)):
        return []
    ordered, count = sorted(totals), len(totals)
    step = 10 / summary.deviation if summary.deviation else 0
    return [
        Standing(count - bisect_right(ordered, total) + 1, count, 50 + step * (total - summary.mean))
        for total in totals
    ]
