"""Join answers to their students and to the roster, and note on each answer whether its student was absent."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from konkyo._core.records import Answer
from konkyo._core.rubric import QuestionRubric
from konkyo._files import Roster, Sheet, SheetStream, match_roster, roster_of
from konkyo._files.sheets.sheet import Entry
from konkyo._files.sheets.students import gather
from konkyo._marking.absence import absences, is_written
from konkyo._text.attendance import says_absent


def attendance(answers: Sequence[Answer], students: Roster, rubrics: Mapping[str, QuestionRubric]) -> Roster:
    """The students, each with their `absence`. One who may have written other answers too is never inferred absent."""
    papers = [[answers[at] for at in student.answers.values()] for student in students.students]
    listed = [bool(one.listed_absent) if one.in_doubt else one.listed_absent for one in students.students]
    found = zip(students.students, absences(papers, listed, rubrics), strict=True)
    decided = [replace(one, absence=None if one.in_doubt and why == "no_paper" else why) for one, why in found]
    return replace(students, students=decided)


def _noted(answers: Sequence[Answer], students: Roster) -> list[Answer]:
    """An absent student's zeros are no marks. A person's word that a student sat the test stays, for the next run."""

    def noted(answer: Answer, is_absent: bool) -> Answer:
        if is_absent:
            return replace(answer, absent=True, scores={}, second_scores={}, evidence={}, picked=False)
        if says_absent(answer.text):  # It must stay an answer when it is graded apart from the student's others.
            return replace(answer, absent=False)
        return replace(answer, absent=None) if answer.absent else answer

    return [noted(answer, student.absent) for answer, student in zip(answers, students.by_position(), strict=True)]


def with_attendance(sheet: Sheet, roster: Roster | None, rubrics: Mapping[str, QuestionRubric]) -> Sheet:
    """The sheet with its absent students noted, on their answers and in its `roster`, which follows the one given."""
    students = attendance(sheet, match_roster(sheet.roster, roster) if roster else sheet.roster, rubrics)
    return sheet.with_answers(_noted(sheet, students)).with_roster(students)


def with_absences(answers: Sequence[Answer], rubrics: Mapping[str, QuestionRubric]) -> Sequence[Answer]:
    """The answers, with `absent` set on those of absent students."""
    if not any(answer.absent or not is_written(answer) for answer in answers):
        return answers
    return _noted(answers, attendance(answers, roster_of(answers), rubrics))


class Suspects:
    """Finds the absent students in a sheet that is too long to hold, where only ids join a student's answers."""

    def __init__(self) -> None:
        self._blank_once: set[str] = set()
        self.ids: set[str] = set()

    def add(self, answer: Answer) -> None:
        if answer.absent or not is_written(answer):
            is_stated = answer.absent or any(map(says_absent, (answer.text, *answer.extra.values())))
            (self.ids if is_stated or answer.id in self._blank_once else self._blank_once).add(answer.id)

    def noted_in(self, stream: SheetStream, rubrics: Mapping[str, QuestionRubric]) -> SheetStream:
        """The stream with `absent` set. It reads the stream once more, and keeps only the suspects' answers."""
        held = [answer for answer in stream if answer.id in self.ids]
        students = attendance(held, gather(held, stream.student_hints), rubrics)
        noted = {(answer.question, answer.id): answer for answer in _noted(held, students)}

        def entries() -> Iterator[Entry]:
            for entry in stream.entries():
                yield entry._replace(answers=[noted.get((one.question, one.id), one) for one in entry.answers])

        return replace(stream, entries=entries)
