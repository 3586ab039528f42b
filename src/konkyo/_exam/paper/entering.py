"""Bring the exam's answers into line with the pile: enter new pages, and move, replace or take out earlier ones.

Nothing is deleted. An answer that changes hands takes its marks along, and one that is taken out keeps them.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from konkyo._core.records import Answer
from konkyo._core.scan import Scan
from konkyo._exam.additions import Incoming, add_answers
from konkyo._exam.paper.plan import Entered, Plan
from konkyo._exam.standing import (
    Signer,
    Standing,
    follow_up,
    held_answers,
    marks_source,
    put_standings,
    standings_of,
    student_action,
    student_of,
)
from konkyo._exam.store import Transaction
from konkyo._exam.store.paper import key_of_picture
from konkyo._exam.store.students import HeldAnswer, StoredStudent
from konkyo._exam.students import with_answers
from konkyo._exam.views import ActionKind


class PageAnswer(NamedTuple):
    held: HeldAnswer
    question: str
    scan: Scan


class Placed(NamedTuple):
    """A page that is in a paper."""

    student: int
    folder: str
    sheet: int
    answers: Sequence[Answer]
    """Empty if they have been entered already."""


Holders = Mapping[str, Mapping[int, bool]]
"""By a page's key, each student who has an answer from it, and whether all of those have been removed."""


def answers_by_page(
    db: Transaction, keys: Collection[str], holders: Holders | None = None
) -> dict[str, list[PageAnswer]]:
    """By key, all the answers that each of these pages has ever given, the latest last."""
    pages: dict[str, list[PageAnswer]] = {key: [] for key in keys}
    if not pages:
        return pages
    holders = db.paper.holders() if holders is None else holders
    held = db.answers.held_by({student for key in keys for student in holders.get(key, ())})
    scans, names = db.answers.scans([one.position for one in held]), {one.id: one.name for one in db.questions()}
    for one in held:
        if (scan := scans.get(one.position)) and (key := key_of_picture(scan.image)) in pages:
            pages[key].append(PageAnswer(one, names[one.question], scan))
    return pages


def latest_answers(answers: Sequence[PageAnswer]) -> list[PageAnswer]:
    """A page's answers that count, or else those that would come back with it."""
    counting = [one for one in answers if not one.held.removed]
    return counting or list({one.question: one for one in answers}.values())


def has_persons_work(db: Transaction, answer: PageAnswer) -> bool:
    """Whether a person has marked an answer, if only in part or on appeal, or has corrected its reading."""
    held = answer.held
    if held.is_marked or held.text != answer.scan.reading or db.card(held.card).marks:
        return True
    return bool((copy := db.copies.find(held.position)) and copy.appeal.marks)


def follow_people(plan: Plan, holders: Holders, listed: Collection[int]) -> None:
    """Take for a person's word whatever has moved a page's answers since: the Students page, History or a roster."""
    for key, entered in plan.entered.items():
        if key not in holders:
            continue
        student = next((number for number, is_removed in holders[key].items() if not is_removed), 0)
        is_seated = student in listed and student in plan.stand_ins.values()
        if student != entered.student or is_seated:
            said = replace(plan.decision(key), skip=not student)
            if student:
                said = replace(said, student=student, apart="", name="", checked=student in listed, with_others=True)
            plan.decisions[key], plan.entered[key] = said, replace(entered, student=student)
    plan.stand_ins = {key: number for key, number in plan.stand_ins.items() if number not in listed}


def _stays(db: Transaction, old: PageAnswer, new: Scan | None, may_reopen: bool) -> bool:
    """Whether an answer outlasts a new reading of its page. A person's work gives way only with their consent."""

    def as_read(scan: Scan) -> object:
        return scan.reading, scan.kind, scan.doubts, scan.empty, scan.confidence

    is_same_box = new is not None and new.box == old.scan.box
    if new is not None and is_same_box and as_read(new) == as_read(old.scan):
        return True
    if may_reopen and not is_same_box:
        return False
    return has_persons_work(db, old) or bool(db.question(old.held.question).finalised)


def _kept(db: Transaction, plan: Plan, key: str, page: Placed, earlier: Sequence[PageAnswer]) -> list[PageAnswer]:
    answers, entered = latest_answers(earlier), plan.entered.get(key, Entered(0, ""))
    if plan.is_entered(key, page.folder):
        return answers
    new = {answer.question: answer.scan for answer in page.answers}
    return [
        old
        for old in answers
        if old.scan.sheet == page.sheet
        and _stays(db, old, new.get(old.question), old.question in plan.reopened or not entered.student)
    ]


def _rearrange(
    db: Transaction, wanted: Mapping[int, Sequence[HeldAnswer]], of_pages: Collection[int], signer: Signer
) -> None:
    """Make `wanted` these students' answers from the pile. `of_pages` has the positions of all that they have had."""
    held, no_file = held_answers(db, wanted), marks_source(db)
    taker_of = {answer.position: number for number, answers in wanted.items() for answer in answers}
    had = {n: [one.position for one in answers if one.position in of_pages] for n, answers in held.items()}
    changed = [n for n in held if set(had[n]) != {answer.position for answer in wanted.get(n, ())}]
    if not changed:
        return
    answers = {n: {one.question: one for one in held[n] if one.position not in of_pages} for n in changed}
    for number in changed:
        # Marks that were typed for a paper go with it, once nothing else is left of its stand-in.
        taker = next(filter(None, map(taker_of.get, had[number])), None)
        if taker and not (wanted.get(number) or student_of(db, number).listed):
            typed = [one for one in answers[number].values() if one.source == no_file and one.is_marked]
            answers[taker] |= {one.question: answers[number].pop(one.question) for one in typed}
    is_move = any(taker_of.get(position, n) != n for n in changed for position in had[n])
    is_loss = any(position not in taker_of for n in changed for position in had[n])
    kind: ActionKind = "moved" if is_move else "removed" if is_loss else "added"
    # A page that was left out still lies with the student who last had it.
    givers = {one.student for number in changed for one in wanted[number]}.difference(changed)
    with student_action(db, kind, [*changed, *sorted(givers)], signer) as (action, standings):
        for number in givers:
            standings[number] = standings[number]._replace(answers=standings[number].answers.difference(taker_of))
        for number in changed:
            standing, theirs = standings[number], wanted.get(number, ())
            if {one.position for one in theirs} - set(had[number]):
                is_away = standing.absent and standing.decided == "by_hand" and bool(had[number])
                standing = standing if is_away else standing._replace(absent=False, decided="", gone=False)
            # A mark that was typed for the student outlasts a picture that nobody has marked.
            typed = [one for one in answers[number].values() if one.source == no_file and one.is_marked]
            ranked = (*answers[number].values(), *theirs, *typed, *(one for one in theirs if one.is_marked))
            whole = {one.question: one for one in ranked}
            standings[number] = with_answers(db, number, standing, whole.values())
        follow_up(db, put_standings(db, action, standings, signer))


def _restate(db: Transaction, wanted: Mapping[int, Standing], signer: Signer) -> None:
    """Change only what follows from the state of the pile, and so has no line in History."""
    now = standings_of(db, wanted)
    if changed := {number: standing for number, standing in wanted.items() if standing != now[number]}:
        follow_up(db, put_standings(db, db.ledger.version(), changed, signer))


def _paperless(db: Transaction) -> dict[int, StoredStudent]:
    """The roster's students of whom nothing is known but that no paper is theirs yet."""
    answered = db.paper.with_answers(but_for=marks_source(db))
    students = [one for one in db.students.roster() if one.listed and one.number not in answered]
    waiting = (
        one for one in students if (one.decided == "no_paper" if one.absent else one.in_doubt and not one.decided)
    )
    return {one.number: one for one in waiting}


def _awaited(standing: Standing, is_awaited: bool) -> Standing:
    return standing._replace(absent=not is_awaited, decided="" if is_awaited else "no_paper", in_doubt=is_awaited)


def _add(db: Transaction, plan: Plan, incoming: Iterable[Incoming], signer: Signer) -> None:
    """Each file is a source, except that files of one page which come together are one."""
    lone = {file.name for file in plan.files if len(file.keys) == 1}
    by_file: dict[str, list[Incoming]] = {}
    for one in incoming:
        assert one.answer.scan
        by_file.setdefault("" if one.answer.scan.file in lone else one.answer.scan.file, []).append(one)
    known = {source.file: source.id for source in db.sources.all() if source.kind == "scans"}
    for batch in by_file.values():
        first, *others = dict.fromkeys(one.answer.scan.file for one in batch if one.answer.scan)
        name = f"{first} – {others[-1]}" if others else first
        add_answers(db, known.get(name) or db.sources.add("scans", name), batch, signer)


def _free_places(db: Transaction, incoming: Sequence[Incoming], signer: Signer) -> list[Incoming]:
    """Where a question has marks alone, a picture takes the place that was kept for its mark.

    A mark that has been typed there already is the student's, and must not follow the page. That picture is left out.
    """
    numbers = {one.name: one.id for one in db.questions() if db.rubric.questions[one.name].marks_only}
    coming = {(one.student, numbers[one.answer.question]) for one in incoming if one.answer.question in numbers}
    no_file, held = marks_source(db), held_answers(db, {student for student, _ in coming})
    places = [
        a for theirs in held.values() for a in theirs if a.source == no_file and (a.student, a.question) in coming
    ]
    free, taken = (
        {a.position for a in places if not a.is_marked},
        {(a.student, a.question) for a in places if a.is_marked},
    )
    _restate(db, {n: one._replace(answers=one.answers - free) for n, one in standings_of(db, held).items()}, signer)
    return [one for one in incoming if (one.student, numbers.get(one.answer.question)) not in taken]


def enter_pages(
    db: Transaction,
    plan: Plan,
    placed: Mapping[str, Placed],
    students: Collection[int],
    holders: Holders,
    signer: Signer,
) -> None:
    """Make these students' answers from the pile those of the `placed` pages, and note that in the plan.

    The `students` must include whoever has or gets any of those pages.
    """
    if not students:
        return
    leaving = {key: replace(one, student=0) for key, one in plan.entered.items() if one.student in students}
    earlier = answers_by_page(db, [key for key in plan.entered if key in leaving or key in placed], holders)
    wanted: dict[int, list[HeldAnswer]] = {student: [] for student in students}
    for key, page in placed.items():
        wanted[page.student].extend(old.held for old in _kept(db, plan, key, page, earlier.get(key, ())))
    # So that undoing what follows makes them absent, and not present with nothing written.
    arriving = standings_of(db, _paperless(db).keys() & {page.student for page in placed.values()})
    _restate(db, {n: _awaited(standing, False) for n, standing in arriving.items()}, signer)
    _rearrange(db, wanted, {old.held.position for answers in earlier.values() for old in answers}, signer)
    numbers = {question.name: question.id for question in db.questions()}
    answered = {(student, held.question) for student, answers in wanted.items() for held in answers}
    ids = {student.number: student.id or student.name for student in db.students.everyone()}
    incoming = [
        Incoming(page.student, replace(answer, id=ids[page.student]))
        for page in placed.values()
        for answer in page.answers
        if (page.student, numbers[answer.question]) not in answered
    ]
    _add(db, plan, _free_places(db, incoming, signer), signer)
    plan.entered |= leaving | {key: Entered(page.student, page.folder) for key, page in placed.items()}


def set_doubts(db: Transaction, in_doubt: Mapping[int, bool], signer: Signer) -> None:
    """Withhold the totals of these students that may yet change hands, and give the others."""
    changed = [one.number for one in db.students.everyone() if in_doubt.get(one.number, one.in_doubt) != one.in_doubt]
    _restate(db, {n: one._replace(in_doubt=in_doubt[n]) for n, one in standings_of(db, changed).items()}, signer)


def await_papers(db: Transaction, owners: Collection[int], is_open: bool, signer: Signer) -> None:
    """While any page `is_open`, nobody is absent for want of a paper."""
    changed = [n for n, one in _paperless(db).items() if (one.absent, one.in_doubt) != (not is_open, is_open)]
    _restate(db, {n: _awaited(one, is_open) for n, one in standings_of(db, changed).items() if n not in owners}, signer)
