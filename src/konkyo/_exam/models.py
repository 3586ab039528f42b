"""A question's model: when it is out of date, how its marks enter the ledger, and how they are withdrawn.

A mark is held once it has been shown or exported, and all are once nothing is left for a person. A held mark is
replaced only when a person takes the model's offer.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from konkyo._core.messages import tr
from konkyo._core.records import Result
from konkyo._exam.audit import open_disputes
from konkyo._exam.ledger import criteria_of, require_open
from konkyo._exam.sample import has_keys_only, include_late_answers
from konkyo._exam.settling import enter_settled, settled_marks
from konkyo._exam.store import ConflictError, Exam, Transaction, now
from konkyo._exam.store.models import Change
from konkyo._exam.store.records import Question
from konkyo.scorers._registry import scorer_class


def needs_training(db: Transaction, question: Question) -> bool:
    """Whether a new model is due. An audit holds the model still, since its bound is about those marks alone."""
    number = question.id
    if (rubric := db.rubric_of(number)).award or rubric.marks_only:
        return False
    if question.in_groups:
        is_behind = question.suggested != question.saves
        return is_behind and not has_keys_only(db.rubric_of(number)) and db.models.any_for_a_person(number)
    if question.finalised or question.failure or not db.samples.is_marked(number) or not db.models.any_unmarked(number):
        return False
    if question.asked or question.audit:
        return question.asked
    run = db.models.run(question.run)
    if run is None or run.sample_saves != question.sample_saves:
        return True
    fewest, share = scorer_class(db.settings.model).info.retrain_after
    return db.models.any_for_a_person(number) and question.saves - run.saves >= max(fewest, share * run.learned)


def learn_again(exam: Exam, number: int) -> None:
    """Ask for a new model, which changes no mark until its offer is taken."""
    with exam.writing() as db:
        require_open(question := db.question(number))
        db.update_question(number, asked=True, failure=None, suggested=None, epoch=question.epoch + 1)


def learn_afresh(exam: Exam, number: int, marker: str = "") -> None:
    """Give up the model and its audit. The audited marks stay, and teach the next model."""
    with exam.writing() as db:
        require_open(question := db.question(number))
        forget_model(db, number, db.ledger.begin("withdraw", question.name, marker), new_test=False)


def forget_model(
    db: Transaction, number: int, action: int, *, new_test: bool = True, settled: Mapping[int, Result] | None = None
) -> None:
    """Withdraw a question's automatic marks, with their audit, and disown any training that is under way.

    `new_test` says that the sample, the budget, the rubric or the kind of model is no longer what was tested.
    The marks that are `settled` without a model stay, or take the place of those that go.
    """
    open_disputes(db, question := db.question(number))
    if settled is None:
        settled = settled_marks(question, db.cards.of(number), criteria_of(db, question.name), db.budget)
    for card in db.cards.automatic(number):
        if card.id not in settled:
            db.ledger.enter(action, card, given=None)
    enter_settled(db, action, settled)
    db.models.clear_cards(number)
    db.audits.set_population(number, {})
    db.suggestions.clear(number)
    include_late_answers(db, number)
    db.update_question(number, run=None, decider=None, offer=None, audit=None, budget=None)
    db.update_question(number, epoch=question.epoch + 1, asked=False, failure=None, suggested=None)
    if new_test:
        db.update_question(number, thresholds_tried=0, allowance=0)


def _give(db: Transaction, action: int, run: int, changes: Sequence[Change]) -> None:
    model, at = db.models.name(run), now()
    for card, is_automatic in changes:
        given = db.models.mark_from_prediction(run, card.id, model, at) if is_automatic else None
        db.ledger.enter(action, card, given=given)


def give_automatic_marks(db: Transaction, question: Question, run: int) -> None:
    """Change the marks that are not held, and offer the rest."""
    if question.asked or not db.models.any_for_a_person(question.id):
        db.cards.hold_automatic_marks(question.id)
    changes = db.models.changes(question.id, run)
    free = [] if question.audit else [change for change in changes if not (change.card.automatic and change.card.shown)]
    if free:
        _give(db, db.ledger.begin("automatic", question.name, db.models.name(run)), run, free)
    is_offer = len(free) < len(changes)
    # A model that changes no mark has given none, and the one that did must be kept.
    has_given = is_offer or (question.decider and db.cards.has_automatic_marks(question.id))
    decider = question.decider if has_given and not free else run
    db.update_question(question.id, offer=run if is_offer else None, decider=decider)


def answer_offer(exam: Exam, number: int, offer: int, marker: str, *, take: bool, reason: str = "") -> None:
    """Take or refuse a model's offer. Taking it sets any audit aside, which was about the marks as they stood."""
    with exam.writing() as db:
        require_open(question := db.question(number))
        if question.offer != offer:
            raise ConflictError(
                "conflict", tr("That offer is no longer open, so nothing was changed. Look at the question again.")
            )
        db.update_question(number, offer=None)
        if take and (changes := db.models.changes(number, offer)):
            open_disputes(db, question)
            _give(db, db.ledger.begin("accept", question.name, marker, reason), offer, changes)
            db.update_question(number, decider=offer, audit=None)
            db.cards.hold_automatic_marks(number)
            db.audits.set_population(number, {})
