"""Join answers to their students and to the roster, and note on each answer whether its student was absent."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from konkyo._core.records import Answer
from konkyo._core.rubric import QuestionRubric
from konkyo._files import Roster, Sheet, match_roster, roster_of
from konkyo._marking.absence import absences


def attendance(answers: Sequence[Answer], students: Roster, rubrics: Mapping[str, QuestionRubric]) -> Roster:
    """The students, each with their `absence`. One who may have written other answers too is never inferred absent."""
    papers = [[answers[at] for at in student.answers.values()] for student in students.students]
    listed = [bool(one.listed_absent) if one.in_doubt else one.listed_absent for one in students.students]
    found = zip(students.students, absences(papers, listed, rubrics), strict=True)
    return replace(students, students=[replace(student, absence=absence) for student, absence in found])


def _noted(answers: Sequence[Answer], students: Roster) -> list[Answer]:
    """An absent student's zeros are no marks. A person's word that a student sat the test stays, for the next run."""

    def noted(answer: Answer, is_absent: bool) -> Answer:
        if is_absent:
            return replace(answer, absent=True, scores={}, second_scores={}, evidence={}, picked=False)
        return replace(answer, absent=None) if answer.absent else answer

    return [noted(answer, student.absent) for answer, student in zip(answers, students.by_position(), strict=True)]


def with_attendance(sheet: Sheet, roster: Roster | None, rubrics: Mapping[str, QuestionRubric]) -> Sheet:
    """The sheet with its absent students noted, on their answers and in its `roster`, which follows the one given."""
    students = attendance(sheet, match_roster(sheet.roster, roster) if roster else sheet.roster, rubrics)
    return sheet.with_answers(_noted(sheet, students)).with_roster(students)


def with_absences(answers: Sequence[Answer], rubrics: Mapping[str, QuestionRubric]) -> Sequence[Answer]:
    """The answers, with `absent` set on those of absent students."""
    return _noted(answers, attendance(answers, roster_of(answers), rubrics))
