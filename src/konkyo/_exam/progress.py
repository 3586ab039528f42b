"""Work out how far a question's marking has come."""

from __future__ import annotations

from collections import Counter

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


def withdrawable(db: Transaction, number: int) -> int:
    """How many students would lose their automatic marks along with the question's model."""
    progress = question_progress(db, number)
    return progress.automatic - progress.blank


def question_progress(db: Transaction, number: int) -> QuestionProgress:
    question, appeals = db.question(number), appellants(db, number)
    students, cards = Counter[Decision](), Counter[Decision]()
    blanks = Counter[Decision]()
    for tally in db.cards.tallies(number):
        blanks[_decision(tally.done, tally.automatic)] += tally.students * tally.blank
        students[_decision(tally.done, tally.automatic)] += tally.students
        cards[_decision(tally.done, tally.automatic)] += tally.cards
    for card in (db.card(answer.card) for answer in appeals):
        students[_decision(card.done, card.automatic)] -= 1
        blanks[_decision(card.done, card.automatic)] -= card.blank
        students["marked"] += 1
    automatic, sample_left = students["auto"], db.cards.left_in_sample(number)
    audit, by_keys = audit_of(db, question), has_keys_only(db.rubric_of(number))
    by_model = 0 if by_keys else automatic - blanks["auto"]
    unaudited = not question.finalised and (audit.bound is None if audit else by_model > 0)
    stage: Stage = "sample" if sample_left else "review" if cards["review"] else "audit" if unaudited else "done"
    run = db.models.run(question.run)
    decider = db.models.run(question.decider) or run
    budget = db.budget_of(question)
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
        model=run.model if run else None,
        learning=needs_training(db, question),
        failure=question.failure,
        notes=list(decider.notes if decider else question.no_sample),
        audit=audit,
        rubric_version=db.ledger.latest("rubric", question.name),
        offered=db.models.students_offered(question),
        in_groups=question.in_groups,
        appealed=len(appeals),
        finalised=signature_of(db, question),
        by_keys=by_keys,
        blank=blanks["auto"],
        budget=budget,
        audit_size=suggested_size(by_model, students.total(), budget) if stage == "audit" and audit is None else 0,
        disputed=db.audits.disputed(number),
        failed_before=by_model > 0 and failure_stands(audit, audits_set_aside(db, question)),
    )
