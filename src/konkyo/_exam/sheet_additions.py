"""A sheet as a source of answers, be it the first or a later one: check its marks, and give its rows their students."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from konkyo._core.earlier import MARKERS_DISAGREE
from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import LONE_CRITERION, Answer, plain_number
from konkyo._core.rubric import Rubric
from konkyo._exam.additions import Incoming, add_answers, new_student
from konkyo._exam.paper.sheet_pictures import with_stored_pictures
from konkyo._exam.rosters import identity_of
from konkyo._exam.standing import ANYBODY, Signer, student_of
from konkyo._exam.store import Transaction
from konkyo._exam.store.students import StudentChanges
from konkyo._files import Sheet
from konkyo._files.refusals import shown


class Owner(NamedTuple):
    """Who one of a sheet's students is in the exam. With no `student`, they are a new one."""

    student: int | None
    in_doubt: bool = False
    replacing: bool = False


def checksum_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def require_on_scale(sheet: Sheet, answers: Sequence[Answer], rubric: Rubric) -> None:
    """Refuse a mark that its criterion's scale lacks. `answers` are the sheet's, under the rubric's names."""
    for position, answer in enumerate(answers):
        criteria = rubric.questions[answer.question].criteria if answer.question in rubric.questions else {}
        for name, score in (*answer.scores.items(), *answer.second_scores.items()):
            if name in criteria and score not in criteria[name].scores:
                who, points = shown(sheet.roster.by_position()[position].label), plain_number(score)
                what = shown(answer.question if name == LONE_CRITERION else f"{answer.question} {name}")
                raise InputError(
                    tr(
                        "{where}: {who} has {points} for {what}, which is off the rubric's scale. Add it to the scores "
                        "on the rubric's page, or correct the sheet.",
                        where=answer.where,
                        who=who,
                        points=points,
                        what=what,
                    )
                )


def require_no_third_mark_is_awaited(sheet: Sheet) -> None:
    """Refuse a sheet whose two markers still disagree, as the exam would take the first mark as final."""
    waiting = [
        position
        for position, answer in enumerate(sheet)
        if answer.earlier and answer.earlier.waits_for(MARKERS_DISAGREE)
    ]
    if waiting:
        who = shown(sheet.roster.by_position()[waiting[0]].label)
        raise InputError(
            tr(
                "{where}: {who} awaits a third marker ({count:,} in all). Type the third marks into the sheet's empty "
                "score cells, and replace the file.",
                where=sheet[waiting[0]].where,
                who=who,
                count=len(waiting),
            )
        )


def add_sheet(
    db: Transaction,
    sheet: Sheet,
    answers: Sequence[Answer],
    checksum: str,
    owners: Sequence[Owner | None],
    signer: Signer = ANYBODY,
    *,
    is_start: bool = False,
) -> int:
    """Add a sheet's `answers`, which name criteria by key, and return the action.

    `owners` has one for each student on the sheet's roster, and None for one to leave out. So is an answer to a
    question that the exam lacks.
    """
    source, questions = db.sources.add("sheet", sheet.path.name, checksum), db.rubric.questions
    db.sources.keep_sheet(source, sheet, db.answers.next_position())
    names = {given.question: answer.question for given, answer in zip(sheet, answers, strict=True)}
    folder = db.folder
    answers = [with_stored_pictures(folder, checksum, answer) for answer in answers]
    incoming, replacing = list[Incoming](), set[int]()
    for student, owner in zip(sheet.roster.students, owners, strict=True):
        if owner is None:
            continue
        never_asked = {names[name] for name in names.keys() - student.answers.keys() - set(student.missing)}
        said = StudentChanges(in_doubt=True) if student.in_doubt or owner.in_doubt else StudentChanges()
        if student.listed_absent is not None:
            said["listed_absent"] = student.listed_absent
        if student.estimate is not None:
            said["estimate"] = student.estimate
        missing = questions if owner.student is None else student_of(db, owner.student).missing
        said["missing"] = [name for name in missing if name not in never_asked]
        if (number := owner.student) is None:
            number = new_student(db, **identity_of(student) | said)
        else:
            db.students.update(number, **said)
        incoming += [
            Incoming(number, answers[at], at) for at in student.answers.values() if answers[at].question in questions
        ]
        replacing |= {number} if owner.replacing else set()
    incoming.sort(key=lambda one: one.row or 0)
    return add_answers(db, source, incoming, signer, replacing=replacing, is_start=is_start).action
