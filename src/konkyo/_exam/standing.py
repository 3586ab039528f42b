"""A student's standing: whether they are absent, and which answers are theirs and count.

Every change to it is one action, which records each student's standing before and after, and so can be undone. An
answer that stops counting is set aside with its marks, and nobody else's mark moves.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from konkyo._core.messages import tr
from konkyo._exam.audit import is_being_audited
from konkyo._exam.ledger import reopen_question, scores_of
from konkyo._exam.sample import has_keys_only, include_late_answers, late_draw
from konkyo._exam.settling import settle
from konkyo._exam.store import ConflictError, NotFoundError, Transaction, not_started
from konkyo._exam.store.records import Action, Card, Question
from konkyo._exam.store.students import Decided, HeldAnswer, NewAnswer, StoredStudent, StudentChanges
from konkyo._exam.views import ActionKind

MOST_IN_GROUPS = 2000
STUDENT_ACTIONS: tuple[ActionKind, ...] = ("added", "removed", "moved", "absent", "present", "estimate")
_ENDS_A_MODEL = {"rubric", "withdraw", "accept", "audit"}
_MOST_NAMED = 6


class Signer(NamedTuple):
    """Who makes a change. With a reason for `reopening`, it may reopen the finalised questions that it touches."""

    marker: str = ""
    reopening: str = ""


ANYBODY = Signer()


class Standing(NamedTuple):
    absent: bool
    decided: Decided
    estimate: float | None
    gone: bool
    in_doubt: bool
    missing: frozenset[str]
    answers: frozenset[int]
    """Their positions. They count unless the student is absent."""


def student_of(db: Transaction, number: int) -> StoredStudent:
    if (student := db.students.find(number)) is None:
        raise NotFoundError(tr("student §missing"))
    return student


def held_answers(db: Transaction, students: Collection[int]) -> dict[int, list[HeldAnswer]]:
    """Each student's answers, whether they count or wait for an absence to be taken back."""
    held: dict[int, list[HeldAnswer]] = {number: [] for number in students}
    for answer in db.answers.held_by(students):
        if not answer.removed:
            held[answer.student].append(answer)
    return held


def standings_of(db: Transaction, students: Collection[int]) -> dict[int, Standing]:
    standings = {}
    for number, answers in held_answers(db, students).items():
        student, positions = student_of(db, number), frozenset(answer.position for answer in answers)
        facts = student.absent, student.decided, student.estimate, student.gone, student.in_doubt
        standings[number] = Standing(*facts, frozenset(student.missing), positions)
    return standings


def _to_record(standings: Mapping[int, Standing]) -> list[dict[str, Any]]:
    return [
        {"student": number, "absent": absent, "decided": decided, "estimate": estimate, "gone": gone}
        | {"in_doubt": in_doubt, "missing": sorted(missing), "answers": sorted(answers)}
        for number, (absent, decided, estimate, gone, in_doubt, missing, answers) in standings.items()
    ]


def _from_record(records: Iterable[Mapping[str, Any]]) -> dict[int, Standing]:
    return {
        record["student"]: Standing(
            absent=record["absent"],
            decided=record["decided"],
            estimate=record["estimate"],
            gone=record["gone"],
            in_doubt=record["in_doubt"],
            missing=frozenset(record["missing"]),
            answers=frozenset(record["answers"]),
        )
        for record in records
    }


def require_open_or_reopen(db: Transaction, numbers: Iterable[int], signer: Signer) -> None:
    """Whoever finalised a question signed for its students as they then were, so a change to them reopens it."""
    finalised = [question for question in map(db.question, sorted(numbers)) if question.finalised]
    if finalised and not signer.reopening:
        raise ConflictError(
            "finalised",
            tr(
                "This would reopen what has been finalised ({names}), so nothing was changed. Give a reason to go on.",
                names=", ".join(question.name for question in finalised),
            ),
        )
    for question in finalised:
        reopen_question(db, question, signer.marker, signer.reopening)


# Which card an answer belongs on.


def is_in_dispute(db: Transaction, twins: Sequence[Card]) -> bool:
    """Whether the cards of one text have different marks, so that a further copy must wait for a person."""
    automatic = (db.ledger.automatic_mark(card.given) for card in twins if not card.done)
    marks = [
        *(scores for card in twins for scores in (scores_of(card.marks), card.second if not card.version else {})),
        *(mark.scores for mark in automatic if mark),
    ]
    given = {item for scores in marks for item in scores.items()}
    return len(given) > len(dict(given))


def card_to_join(db: Transaction, question: Question, twins: Sequence[Card]) -> Card | None:
    """Of the cards with the text of an answer that has no marks, the one that it may share."""
    if waiting := [card for card in twins if not (card.marks or card.automatic)]:
        return waiting[0]
    if is_in_dispute(db, twins) and not twins[0].blank:
        return None
    for card in twins:
        if card.blank:
            may_join = not card.marks
        elif card.done:
            may_join = card.version > 0 or db.copies.count_appeals(card.id) < card.copies
        else:
            # An audit's bound is about the students whom it was drawn from.
            may_join = not (card.automatic and question.audit)
        if may_join:
            return card
    return None


def has_model_ended(db: Transaction, question: Question, action: int) -> bool:
    """Whether an automatic mark from before this action is out of date."""
    return bool(db.ledger.kinds_since(action, question.name) & _ENDS_A_MODEL) or db.ledger.latest("settings") > action


def _bring_back(db: Transaction, action: int, answer: HeldAnswer) -> None:
    """Make an answer count again. It has the mark that it had, unless the rubric or the model has changed since."""
    card, question = db.card(answer.card), db.question(answer.question)
    changes = db.ledger.rubric_changes_since(answer.aside)
    is_redefined = any(change.detail["redefines"] and change.question in (None, question.name) for change in changes)
    if not card.copies and has_model_ended(db, question, answer.aside):
        if is_redefined and card.marks:
            db.ledger.enter(action, card, given=None, marks={}, done=False, version=action)
        elif card.automatic:
            db.ledger.enter(action, card, given=None)
        db.cards.update(card.id, sampled=0, in_audit=0, shown=False)
        card = db.card(card.id)
    if not (card.copies or card.marks or card.automatic or card.unshared or card.sampled):
        twins = [twin for twin in db.cards.to_share(question.id, [card.text]) if twin.blank == card.blank]
        card = card_to_join(db, question, twins) or card
    keeps_place = card.id == answer.card and (card.copies or card.sampled or card.automatic)
    draw = None if keeps_place else late_draw(db, question.id)
    db.answers.bring_back(answer, card.id, draw, with_appeal=card.id == answer.card and not is_redefined)


def _set_aside(db: Transaction, action: int, answer: HeldAnswer) -> None:
    if is_being_audited(db, question := db.question(answer.question), answer.card):
        raise ConflictError(
            "not_ready",
            tr("One of these answers is in the audit of {name}. Finish the audit first.", name=question.name),
        )
    db.answers.set_aside(answer.position, answer.card, action)


def put_standings(
    db: Transaction, action: int, wanted: Mapping[int, Standing], signer: Signer, gaining: Collection[int] = ()
) -> set[int]:
    """Give students these standings, and return the questions whose answers that changes. Call `follow_up` next.

    The questions that are `gaining` answers in the same action count too, so that one refusal names them all.
    """
    owners = {position: number for number, standing in wanted.items() for position in standing.answers}
    held, order = db.answers.held_by(wanted), list(db.rubric.questions)
    counting = {position for position, number in owners.items() if not wanted[number].absent}
    leaving = [answer for answer in held if not answer.aside and answer.position not in counting]
    returning = [answer for answer in held if answer.aside and answer.position in counting]
    moving = [answer for answer in held if owners.get(answer.position, answer.student) != answer.student]
    questions = {answer.question for answer in (*leaving, *returning, *moving)} | set(gaining)
    require_open_or_reopen(db, questions, signer)
    for number, (absent, decided, estimate, gone, in_doubt, missing, _) in wanted.items():
        facts = StudentChanges(absent=absent, decided=decided, estimate=estimate, gone=gone, in_doubt=in_doubt)
        db.students.update(number, **facts | {"missing": [name for name in order if name in missing]})
    for answer in moving:
        db.answers.give_to([answer.position], student_of(db, owners[answer.position]))
    for answer in leaving:
        _set_aside(db, action, answer)
    for answer in returning:
        _bring_back(db, action, answer)
    for answer in held:
        if answer.position not in counting:
            db.answers.set_removed(answer.position, answer.position not in owners)
    return questions


def follow_up(db: Transaction, numbers: Iterable[int]) -> None:
    """Let these questions take in the answers that have come: keys mark theirs, and a sample with no model is redrawn.

    Once there is a model, they stay late. A person marks them, unless a new sample is drawn from all the answers.
    """
    for number in sorted(numbers):
        if (rubric := db.rubric_of(number)).marks_only:
            continue
        if db.question(number).in_groups and db.cards.count(number) > MOST_IN_GROUPS:
            db.update_question(number, in_groups=False)
        question = db.question(number)
        has_model = question.run is not None or db.cards.has_automatic_marks(number)
        if question.in_groups:
            db.update_question(number, saves=question.saves + 1)  # So that its model suggests marks for them too.
        elif question.late_from is not None and (has_keys_only(rubric) or not has_model):
            include_late_answers(db, number)
            db.update_question(number, run=None, epoch=question.epoch + 1)
        settle(db, db.question(number))


# The places for marks on the questions that have marks alone.


def marks_source(db: Transaction) -> int | None:
    return next((source.id for source in db.sources.all() if source.kind == "marks"), None)


def add_places_for_marks(db: Transaction, action: int, students: Collection[int], signer: Signer) -> None:
    """Give each student who lacks one a card of their own on every question that has marks alone."""
    questions = [question for question in db.questions() if db.rubric.questions[question.name].marks_only]
    for number, answers in held_answers(db, students).items() if questions else ():
        student, answered = student_of(db, number), {answer.question for answer in answers}
        lacking = [question for question in questions if question.id not in answered and not student.gone]
        for question in lacking:
            source, position = marks_source(db) or db.sources.add("marks", ""), db.answers.next_position()
            card = db.cards.add(question.id, "", position, blank=False, by_hand=True, unshared=True)
            db.answers.add(card, [NewAnswer(position, student.id or student.name, number, source, position)])
            db.ledger.enter_first(action, card)
            if student.absent:
                db.answers.set_aside(position, card, action)
            else:
                require_open_or_reopen(db, [question.id], signer)
        if lacking:
            names = {question.name for question in lacking}
            db.students.update(number, missing=[name for name in student.missing if name not in names])


# Changes as actions.


@contextmanager
def student_action(
    db: Transaction, kind: ActionKind, students: Collection[int], signer: Signer, reason: str = ""
) -> Iterator[tuple[int, dict[int, Standing]]]:
    """Begin an action on some students, and give its number and their standings. It records what the block changes."""
    if not db.settings.started:
        raise not_started()
    action, before = db.ledger.begin(kind, None, signer.marker, reason), standings_of(db, students)
    yield action, dict(before)
    add_places_for_marks(db, action, students, signer)
    names = [student_of(db, number).label for number in list(students)[:_MOST_NAMED]]
    if kind in STUDENT_ACTIONS:
        after = standings_of(db, students)
        db.ledger.describe(action, {"names": names, "before": _to_record(before), "after": _to_record(after)})


def restore_standings(db: Transaction, action: Action, signer: Signer, reason: str, *, back: bool) -> None:
    """Undo or redo an action on students, unless their standing has changed again since."""
    before, after = _from_record(action.detail["before"]), _from_record(action.detail["after"])
    expected, wanted = (after, before) if back else (before, after)
    if standings_of(db, expected) != expected:
        raise ConflictError(
            "conflict", tr("Those students have been changed again since. Put it right on the Students page.")
        )
    moving = db.ledger.begin("undo" if back else "redo", None, signer.marker, reason, target=action.id)
    follow_up(db, put_standings(db, moving, wanted, signer))
    db.ledger.set_undone(action.id, back)
