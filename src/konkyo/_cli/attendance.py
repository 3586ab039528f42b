"""`--roster`, and what the commands say of who was absent."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

from konkyo._core.messages import Text, join, tr
from konkyo._core.rubric import QuestionRubric
from konkyo._files import Roster, Sheet, Student
from konkyo._files.sheets.reading import on_roster

_MOST_NAMED = 40


def with_students(sheet: Sheet, roster: Path | None, rubrics: Mapping[str, QuestionRubric]) -> Sheet:
    """The sheet with its absent students noted. Anyone who cannot be placed on the roster for certain is refused."""
    from konkyo._grading.attendance import with_attendance

    return with_attendance(on_roster(sheet, roster) if roster else sheet, None, rubrics)


def _names(students: list[Student]) -> Text:
    return join(
        [*(student.label for student in students[:_MOST_NAMED]), "…" * bool(students[_MOST_NAMED:])], "; ", "、"
    )


def on_attendance(roster: Roster) -> Iterator[Text]:
    """Name everyone who has no total, and everyone whose row was not what the roster or the sheet led one to expect."""
    everyone = roster.students
    if found := [one for one in everyone if one.absence == "stated"]:
        yield tr("Absent, and so with no total: {names}.", names=_names(found))
    if found := [one for one in everyone if one.absence == "inferred"]:
        yield tr(
            "Taken as absent, since they answered nothing: {names}. If one sat the test, type 0 into one of that "
            "student's score cells, or 出席 (present) under 出欠 (attendance), and run this again.",
            names=_names(found),
        )
    if found := [one for one in everyone if one.absence == "no_paper"]:
        yield tr("On the roster, with no answers and so no total: {names}.", names=_names(found))
    if found := [one for one in everyone if one.listed_absent and not one.absent]:
        yield tr(
            "Listed as absent, but marked, since their rows show that they sat the test: {names}.", names=_names(found)
        )
    if found := [one for one in everyone if one.unlisted]:
        yield tr("Not on the roster, and so last in the gradebook: {names}.", names=_names(found))
