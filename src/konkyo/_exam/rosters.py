"""An exam's roster: take the school's file, and find a sheet's students among the exam's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from konkyo._core.messages import Text
from konkyo._exam.standing import (
    ANYBODY,
    Signer,
    add_places_for_marks,
    held_answers,
    marks_source,
    put_standings,
    standings_of,
)
from konkyo._exam.store import Exam, Transaction
from konkyo._exam.store.students import Decided, StoredStudent, StudentChanges
from konkyo._files import Roster, Student, match_roster


def as_student(stored: StoredStudent, answers: Mapping[str, int], *, has_roster: bool = False) -> Student:
    """A stored student in the form that matching, gradebooks and pages take."""
    absence = "stated" if stored.decided in ("", "by_hand") else stored.decided
    return Student(
        stored.id,
        stored.name,
        answers,
        missing=() if stored.absent else stored.missing,
        in_doubt=stored.in_doubt,
        kana=stored.kana,
        year=stored.year,
        homeroom=stored.homeroom,
        number=stored.seat,
        account=stored.account,
        listed_absent=stored.listed_absent,
        absence=absence if stored.absent else None,
        estimate=stored.estimate if stored.absent else None,
        unlisted=has_roster and not stored.listed,
    )


def identity_of(student: Student) -> StudentChanges:
    return StudentChanges(
        id=student.id,
        name=student.name,
        kana=student.kana,
        year=student.year,
        homeroom=student.homeroom,
        seat=student.number,
        account=student.account,
    )


def _roster(students: Sequence[Student], ids: Sequence[str] = ()) -> Roster:
    return Roster(students=students, questions=(), joined_by=(), names=(), details=(), ids=ids)


class Matches(NamedTuple):
    places: list[int | None]
    """For each student who was sought, their place on the list. None where that is not certain."""
    doubtful: set[int]
    """Those of them, by their own place, who may be on the list all the same."""
    reasons: Sequence[Text]


def _matches(sought: Roster, listed: Sequence[Student]) -> Matches:
    # Each carries its own place as its only answer, by which it is known again among the matched.
    numbered = [replace(one, answers={"": at}, in_doubt=False) for at, one in enumerate(sought.students)]
    matched = match_roster(replace(sought, students=numbered), _roster([replace(one, answers={}) for one in listed]))
    places = {one.answers[""]: at for at, one in enumerate(matched.students[: len(listed)]) if one.answers}
    doubtful = {one.answers[""] for one in matched.students[len(listed) :] if one.in_doubt}
    return Matches([places.get(at) for at in range(len(numbered))], doubtful, matched.mismatches)


def find_students(sought: Roster, known: Sequence[StoredStudent]) -> Matches:
    """Find a sheet's students among those that an exam has."""
    if not known:
        return Matches([None] * len(sought.students), set(), ())
    return _matches(sought, [as_student(student, {}) for student in known])


def _have_ids(db: Transaction) -> bool:
    """False where the students' ids only count the first sheet's rows."""
    sheet = db.sources.sheet(sources[0]) if (sources := db.sources.all()) else None
    return sheet is None or bool(sheet.stream.student_hints.id_columns)


def expected(db: Transaction, listed_absent: bool | None) -> StudentChanges:
    """The standing of a student on the roster whose paper has not come. A test of marks alone needs none."""
    needs_paper = not all(question.marks_only for question in db.rubric.questions.values())
    decided: Decided = "stated" if listed_absent else "no_paper" if needs_paper else ""
    return StudentChanges(absent=bool(decided), decided=decided, missing=list(db.rubric.questions))


def set_roster(exam: Exam, file: str, roster: Roster, signer: Signer = ANYBODY) -> None:
    """Give an exam a roster, or another. It orders and names the students, and no answer changes hands.

    A student who has answers and is not on it stays, at the end. If they might be on it, they get no total until a
    person says whose those answers are.
    """
    with exam.writing() as db:
        known, had_roster, no_paper = db.students.roster(), bool(db.settings.roster), marks_source(db)
        held = held_answers(db, [student.number for student in known])
        has_rows = {n for n, answers in held.items() if any(a.source != no_paper or a.is_marked for a in answers)}
        ids, seated, doubtful = ["id"] * _have_ids(db), dict[int, StoredStudent](), set[int]()
        # Those with answers go first: the others may stand for the very same people, under an earlier roster's names.
        groups = [[one for one in known if (one.number in has_rows) == wanted] for wanted in (True, False)]
        # Whom a wrong roster took off the list comes back with their estimated mark.
        groups.append([one for one in db.students.everyone() if one.gone and one.estimate is not None])
        for group in groups:
            found = _matches(_roster([as_student(one, {}) for one in group], ids), roster.students)
            seated = {place: one for one, place in zip(group, found.places, strict=True) if place is not None} | seated
            doubtful |= {group[at].number for at in found.doubtful}
        new = []
        for place, listed in enumerate(roster.students):
            fields = identity_of(listed) | {"place": place, "listed": True, "listed_absent": listed.listed_absent}
            if (stored := seated.get(place)) is None:
                new.append(
                    db.students.add(**fields | expected(db, listed.listed_absent) | {"estimate": listed.estimate})
                )
                continue
            fields["name"] = listed.name or stored.name
            fields["estimate"] = stored.estimate if listed.estimate is None else listed.estimate
            fields["in_doubt"] = stored.in_doubt and (stored.listed or not had_roster)
            if stored.number not in has_rows and stored.absent and stored.decided != "by_hand":
                fields["decided"] = "stated" if listed.listed_absent else "no_paper"
            db.students.update(stored.number, **fields | {"gone": False})
        placed = {student.number for student in seated.values()}
        for place, stored in enumerate((one for one in known if one.number not in placed), len(roster.students)):
            in_doubt = stored.in_doubt or stored.number in doubtful
            db.students.update(stored.number, place=place, listed=False, in_doubt=in_doubt)
        db.update_settings(roster=file)
        action = db.ledger.begin("roster", None, signer.marker, file)
        leaving = standings_of(db, [one.number for one in known if one.number not in placed | has_rows])
        put_standings(db, action, {n: one._replace(absent=True, gone=True) for n, one in leaving.items()}, signer)
        add_places_for_marks(db, action, new, signer)
