"""Work out how far a question's marking has come."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from konkyo._core.records import Decision
from konkyo._exam.audit import appellants, audit_of, audits_set_aside
from konkyo._exam.models import needs_training
from konkyo._exam.sample import has_keys_only
from konkyo._exam.sheet_records import signature_of
from konkyo._exam.store import Transaction
from konkyo._exam.views import QuestionProgress, Stage
from konkyo._marking.audit import failure_stands, suggested_size


def _decision(done: bool, automatic: bool) -> Decision:
    return "marked" if done else "auto" if automatic else "review"


class _Counts(NamedTuple):
    """By decision, beneath any award. `blank` counts the students whose automatic mark is a blank's."""

    students: Counter[Decision]
    cards: Counter[Decision]
    blank: int
    appealed: int


def _counts(db: Transaction, number: int) -> _Counts:
    students, cards, blanks = Counter[Decision](), Counter[Decision](), Counter[Decision]()
    for tally in db.cards.tallies(number):
        decision = _decision(tally.done, tally.automatic)
        students[decision] += tally.students
        cards[decision] += tally.cards
        blanks[decision] += tally.students * tally.blank
    appealed = [db.card(answer.card) for answer in appellants(db, number)]
    for card in appealed:
        students[_decision(card.done, card.automatic)] -= 1
        blanks[_decision(card.done, card.automatic)] -= card.blank
        students["marked"] += 1
    return _Counts(students, cards, blanks["auto"], len(appealed))


def withdrawable(db: Transaction, number: int) -> int:
    """How many students would lose their automatic marks along with the question's model."""
    counts = _counts(db, number)
    return counts.students["auto"] - counts.blank


def question_progress(db: Transaction, number: int) -> QuestionProgress:
    question, rubric = db.question(number), db.rubric_of(number)
    students, cards, blank, appealed = _counts(db, number)
    if rubric.award:
        students["auto"] += students.pop("review", 0)
        del cards["review"]
    automatic, sample_left = students["auto"], 0 if rubric.award else db.cards.left_in_sample(number)
    audit, by_keys = None if rubric.award else audit_of(db, question), has_keys_only(rubric)
    by_model = 0 if by_keys or rubric.award else automatic - blank
    unaudited = not question.finalised and (audit.bound is None if audit else by_model > 0)
    stage: Stage = "sample" if sample_left else "review" if cards["review"] else "audit" if unaudited else "done"
    run = db.models.run(question.run)
    decider = db.models.run(question.decider) or run
    budget = db.budget_of(question)
    to_audit = by_model if stage == "audit" else 0
    if stage == "done" and by_keys and not (rubric.award or question.finalised):
        # A key's marks on handwriting may be audited, though they need not be.
        to_audit = (automatic - blank) * db.audits.has_marks_on_readings(number)
    return QuestionProgress(
        number=number,
        name=question.name,
        stage=stage,
        answers=students.total(),
        marked=students["marked"],
        automatic=automatic,
        left=students["review"],
        left_distinct=cards["review"],
        sample_size=question.sample_size,
        sample_left=sample_left,
        allow_automatic=question.allow_automatic,
        model=decider.model if decider else None,
        learning=needs_training(db, question),
        failure=question.failure,
        notes=list(decider.notes if decider else question.no_sample),
        audit=audit,
        rubric_version=db.ledger.latest("rubric", question.name),
        offered=db.models.students_offered(question),
        in_groups=question.in_groups,
        appealed=appealed,
        finalised=signature_of(db, question),
        by_keys=by_keys,
        blank=blank,
        award=rubric.award,
        budget=budget,
        audit_size=suggested_size(to_audit, students.total(), budget) if to_audit and audit is None else 0,
        disputed=db.audits.disputed(number),
        failed_before=by_model > 0 and failure_stands(audit, audits_set_aside(db, question)),
    )
