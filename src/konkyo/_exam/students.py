"""The Students page: each student's total, absence and estimated mark, and answers that are under the wrong name."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import Result, plain_number
from konkyo._exam.audit import is_being_audited
from konkyo._exam.exported_sheet import results_of
from konkyo._exam.handwriting import handwriting_of
from konkyo._exam.ledger import criteria_of, scores_of
from konkyo._exam.progress import question_progress
from konkyo._exam.rosters import as_student, expected
from konkyo._exam.standing import (
    Signer,
    Standing,
    follow_up,
    held_answers,
    marks_source,
    put_standings,
    student_action,
    student_of,
)
from konkyo._exam.store import ConflictError, Exam, NotFoundError, Transaction
from konkyo._exam.store.students import Decided, HeldAnswer, SourceKind, StoredStudent
from konkyo._exam.views import Handwriting
from konkyo._files.refusals import shown
from konkyo._marking.audit import is_auditable
from konkyo.decide._rules import counted_full_marks


@dataclass(frozen=True)
class RosterStudent:
    """The `total` is null while they are `absent`, while answers are `left` to mark, or if they are `in_doubt`.

    `decided` says what their absence, or their presence, rests on. They are `listed` if the roster's file has them.
    """

    number: int
    id: str
    name: str
    class_name: str
    seat: str
    listed: bool
    absent: bool
    decided: Decided
    estimate: float | None
    total: float | None
    left: int
    missing: Sequence[str]
    in_doubt: bool
    has_rows: bool
    """Some source has them, if only as absent."""
    has_paper: bool


@dataclass(frozen=True)
class SourceSummary:
    id: int
    kind: SourceKind
    file: str
    added: str
    students: int


@dataclass(frozen=True)
class Students:
    """The students in the roster's order, and the files whose answers count. The `mean` awaits every mark."""

    roster: str
    students: list[RosterStudent]
    sources: list[SourceSummary]
    full_marks: float
    mean: float | None


def _full_marks(db: Transaction) -> float:
    rubrics = db.rubric.questions.values()
    return plain_number(sum(counted_full_marks(rubric, rubric.full_marks) or 0 for rubric in rubrics))


def _marks_by_student(db: Transaction) -> dict[int, list[float | None]]:
    """Each answer's total. It is None where a person is awaited, an audit is still blind, or an audit has failed."""
    questions, copies, question_of = {one.id: one for one in db.questions()}, db.copies.all(), db.cards.questions()
    progress = [question_progress(db, number) for number in questions]
    failed = {one.number for one in progress if one.failed_before or (one.audit and one.audit.outcome == "failed")}

    def total(card: int, result: Result) -> float | None:
        question = questions[question_of[card]]
        is_unsure = (
            result.decision == "auto"
            and (question.id in failed or is_being_audited(db, question, card))
            and is_auditable(result, db.card(card).scan)
        )
        return None if result.decision == "review" or is_unsure else result.total

    marks: dict[int, list[float | None]] = {}
    for copy, result in zip(copies, results_of(db, copies), strict=True):
        marks.setdefault(copy.writer, []).append(total(copy.card, result))
    return marks


def _has_paper(student: StoredStudent, rows: Sequence[HeldAnswer]) -> bool:
    return bool(rows) and (not student.absent or student.decided == "by_hand") and any(row.text.strip() for row in rows)


def students_view(exam: Exam) -> Students:
    with exam.showing() as db:
        roster, marks, no_file = db.students.roster(), _marks_by_student(db), marks_source(db)
        held, listed = held_answers(db, [student.number for student in roster]), []
        for student in roster:
            given, rows = marks.get(student.number, []), [a for a in held[student.number] if a.source != no_file]
            has_total = not (student.absent or student.in_doubt or None in given)
            listed.append(
                RosterStudent(
                    number=student.number,
                    id=student.id,
                    name=student.name,
                    class_name=as_student(student, {}).class_name,
                    seat=student.seat,
                    listed=student.listed,
                    absent=student.absent,
                    decided=student.decided,
                    estimate=student.estimate if student.absent else None,
                    total=plain_number(sum(filter(None, given))) if has_total and db.settings.started else None,
                    left=given.count(None),
                    missing=() if student.absent else student.missing,
                    in_doubt=student.in_doubt,
                    has_rows=bool(rows),
                    has_paper=_has_paper(student, rows),
                )
            )
        counts = Counter(source for answers in held.values() for source in {answer.source for answer in answers})
        sources = [
            SourceSummary(source.id, source.kind, source.file, source.added, counts[source.id])
            for source in db.sources.all()
            if counts[source.id] and source.id != no_file
        ]
        totals = [student.total for student in listed if student.total is not None]
        is_finished = totals and not any(student.left for student in listed)
        mean = round(sum(totals) / len(totals) + 1e-9, 1) if is_finished else None
        return Students(db.settings.roster, listed, sources, _full_marks(db), mean)


def _on_the_list(db: Transaction, number: int) -> StoredStudent:
    if (student := student_of(db, number)).gone:
        raise NotFoundError(tr("student §missing"))
    return student


def set_absent(db: Transaction, number: int, absent: bool, signer: Signer, reason: str = "") -> None:
    """Say by hand that a student was absent, or was not. Their answers keep their marks either way."""
    if _on_the_list(db, number).absent != absent:
        with student_action(db, "absent" if absent else "present", [number], signer, reason) as (action, standings):
            wanted = standings[number]._replace(absent=absent, decided="by_hand")
            follow_up(db, put_standings(db, action, {number: wanted}, signer))


def set_estimate(db: Transaction, number: int, estimate: float | None, signer: Signer, reason: str = "") -> None:
    """Give an absent student an estimated mark (見込点) for the whole test, or with None take it away."""
    if not (student := _on_the_list(db, number)).absent:
        message = tr("{who} sat the test, and so has a total and no estimated mark.", who=shown(student.label))
        raise ConflictError("conflict", message)
    most = _full_marks(db)
    if estimate is not None and not 0 <= estimate <= most:
        raise InputError(tr("An estimated mark is a number from 0 to {most}.", most=most))
    if estimate != student.estimate:
        with student_action(db, "estimate", [number], signer, reason) as (action, standings):
            put_standings(db, action, {number: standings[number]._replace(estimate=estimate)}, signer)


# Answers that should not count, or that are another student's.


def with_answers(db: Transaction, number: int, standing: Standing, answers: Collection[HeldAnswer]) -> Standing:
    """A student's standing once these are their answers. With no paper left, they are absent, or leave the list."""
    student, no_file = student_of(db, number), marks_source(db)
    names = {question.id: question.name for question in db.questions()}
    had = {names[answer.question] for answer in held_answers(db, [number])[number]}
    missing = (standing.missing | had) - {names[answer.question] for answer in answers}
    standing = standing._replace(missing=missing, answers=frozenset(answer.position for answer in answers))
    if any(answer.source != no_file for answer in answers):
        return standing
    if not student.listed:
        return standing._replace(absent=True, decided="no_paper", gone=True)
    waiting = expected(db, student.listed_absent)
    return standing._replace(absent=waiting["absent"], decided=waiting["decided"], in_doubt=False)


def _take_away(
    db: Transaction, positions: Collection[int], students: Collection[int], signer: Signer, reason: str
) -> int:
    with student_action(db, "removed", students, signer, reason) as (action, standings):
        wanted = {
            number: with_answers(db, number, standings[number], [a for a in answers if a.position not in positions])
            for number, answers in held_answers(db, students).items()
        }
        follow_up(db, put_standings(db, action, wanted, signer))
    return action


def remove_answers(
    db: Transaction, signer: Signer, *, source: int | None = None, student: int | None = None, reason: str = ""
) -> int:
    """Take away the answers of a source, of a student, or of that student in that source. Returns the action.

    They are kept with their marks, so that History can bring them back.
    """
    students = [one.number for one in db.students.roster() if student in (None, one.number)]
    no_file, held = marks_source(db), held_answers(db, students)
    chosen = [a for answers in held.values() for a in answers if a.source != no_file and source in (None, a.source)]
    if not chosen:
        raise NotFoundError(tr("answer §missing"))
    file = next((known.file for known in db.sources.all() if known.id == source), "")
    owners = list(dict.fromkeys(answer.student for answer in chosen))
    return _take_away(db, {answer.position for answer in chosen}, owners, signer, reason or file)


def _hand_over(
    db: Transaction, taker: StoredStudent, given: Sequence[HeldAnswer], has: Sequence[HeldAnswer]
) -> list[HeldAnswer]:
    """The answers that a student has once they are `given` more. Places for marks, and rows of absence, give way."""
    no_file, questions = marks_source(db), {answer.question for answer in given}
    rows = [answer for answer in has if answer.source != no_file]
    if not _has_paper(taker, rows):
        return [*given, *(answer for answer in has if answer.question not in questions and answer not in rows)]
    if clash := next((a for a in rows if a.question in questions), None):
        raise ConflictError(
            "conflict",
            tr(
                "{who} already has an answer to {question}, so nothing was moved. Exchange the two papers, or take "
                "one away first.",
                who=shown(taker.label),
                question=db.question(clash.question).name,
            ),
        )
    return [*given, *(answer for answer in has if answer.question not in questions)]


def move_answers(
    db: Transaction,
    student: int,
    to: int,
    signer: Signer,
    *,
    source: int | None = None,
    exchange: bool = False,
    reason: str = "",
) -> int:
    """Give a student's answers, or those from one source, to another, with their marks. Returns the action.

    With `exchange`, the other's go the opposite way. Moving them to their own student settles any doubt about that.
    """
    giver, taker, no_file = _on_the_list(db, student), _on_the_list(db, to), marks_source(db)
    with student_action(db, "moved", list(dict.fromkeys((student, to))), signer, reason) as (action, standings):
        held = held_answers(db, standings)
        paper = {n: [a for a in held[n] if a.source != no_file and source in (None, a.source)] for n in held}
        if not paper[student]:
            raise NotFoundError(tr("answer §missing"))
        wanted = {to: standings[to]._replace(in_doubt=False)}
        if student != to:
            returned = paper[to] if exchange else []
            kept = {student: [a for a in held[student] if a not in paper[student]]}
            kept[to] = [answer for answer in held[to] if answer not in returned]
            # Marks that were typed down the roster belong to the name, unless that name leaves the list.
            leaves = not (giver.listed or returned or any(answer.source != no_file for answer in kept[student]))
            typed = [answer for answer in kept[student] if answer.is_marked and leaves]
            answers = {
                to: _hand_over(db, taker, [*paper[student], *typed], kept[to]),
                student: _hand_over(db, giver, returned, [a for a in kept[student] if a not in typed])
                if returned
                else [answer for answer in kept[student] if answer not in typed],
            }
            wanted[to] = wanted[to]._replace(
                absent=giver.absent and taker.absent, decided=giver.decided if giver.absent else ""
            )
            wanted[student] = standings[student]
            if returned:
                wanted[student] = wanted[student]._replace(absent=taker.absent, decided=taker.decided, in_doubt=False)
            wanted = {number: with_answers(db, number, wanted[number], answers[number]) for number in wanted}
        follow_up(db, put_standings(db, action, wanted, signer))
    return action


# Questions with marks alone.


@dataclass(frozen=True)
class MarkRow:
    """A student, and the answer that takes their marks on one question. Its `card` is 0 while they are absent."""

    id: str
    name: str
    class_name: str
    seat: str
    card: int
    version: int
    scores: Mapping[str, float]
    handwriting: Handwriting | None


def rows_for_marks(exam: Exam, number: int) -> list[MarkRow]:
    """The roster, to type a question's marks down."""
    with exam.snapshot() as db:
        criteria = criteria_of(db, name := db.question(number).name)
        if not criteria.rubric.marks_only:
            raise ConflictError("not_ready", tr("{name} has written answers, and is marked from those.", name=name))
        cards = {card.id: card for card in db.cards.of(number)}
        card_of, rows = {copy.writer: cards[copy.card] for copy in db.copies.of_question(number)}, []
        for student in db.students.roster():
            who = student.id, student.name, as_student(student, {}).class_name, student.seat
            card = card_of.get(student.number)
            marks = (card.id, card.version, scores_of(criteria.named(card.marks))) if card else (0, 0, {})
            rows.append(MarkRow(*who, *marks, handwriting_of(card, criteria.rubric) if card else None))
        return rows
