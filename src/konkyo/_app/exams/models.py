"""When a question's model is out of date, and how it is withdrawn."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

from konkyo._app.exams import ledger
from konkyo._app.exams.disputes import open_disputes
from konkyo._app.exams.exam import Exam, Transaction
from konkyo.scorers._registry import scorer_class


def forget_model(
    db: Transaction, question: int, action: int, *, new_test: bool = True, sparing: Container[int] = ()
) -> None:
    """Withdraw the automatic marks, with their audit, and disown any training that is under way.

    `new_test` says that the sample, the budget, the rubric or the kind of model is no longer what was tested.
    The cards in `sparing` keep their marks.
    """
    open_disputes(db, db.question(question))
    for card in db.cards("question = ? AND automatic", question):
        if card["id"] not in sparing:
            ledger.enter(db, action, card, given=None)
    db.run("UPDATE cards SET confidence = NULL, shown = 0, in_audit = 0 WHERE question = ?", (question,))
    db.run("DELETE FROM suggestions WHERE card IN (SELECT id FROM cards WHERE question = ?)", (question,))
    nothing = dict.fromkeys(("run", "decider", "offer", "audit", "failure", "suggested", "budget"))
    db.update("questions", question, epoch=db.question(question)["epoch"] + 1, asked=False, **nothing)
    if new_test:
        db.update("questions", question, looks=0, allowance=0)


def learn_afresh(exam: Exam, number: int, marker: str = "") -> None:
    """Give up the model and its audit. The audited marks stay, and teach the next model."""
    with exam.writing() as db:
        ledger.require_open(question := db.question(number))
        forget_model(db, number, ledger.begin(db, "withdraw", question["name"], marker), new_test=False)


def learn_again(exam: Exam, number: int) -> None:
    """Ask for a new model, which changes no mark until its offer is taken."""
    with exam.writing() as db:
        ledger.require_open(question := db.question(number))
        db.update("questions", number, asked=True, failure=None, suggested=None, epoch=question["epoch"] + 1)


def sample_is_marked(db: Transaction, question: int) -> bool:
    query = "SELECT 1 FROM cards INDEXED BY cards_in_sample WHERE question = ? AND done = 0 AND sampled > 0"
    return db.one(query, question) is None


def anything_left(db: Transaction, question: int) -> bool:
    return db.one("SELECT 1 FROM cards WHERE question = ? AND done = 0 AND automatic = 0", question) is not None


def needs_training(db: Transaction, question: Any) -> bool:
    """An audit holds the model still, because its bound is about those marks and no others."""
    number = question["id"]
    if question["in_groups"]:
        has_keys_only = all(own.key for own in db.rubric_of(number).criteria.values())
        return question["suggested"] != question["saves"] and not has_keys_only and anything_left(db, number)
    if question["finalised"] or question["failure"] or not sample_is_marked(db, number):
        return False
    if not db.one("SELECT 1 FROM cards WHERE question = ? AND done = 0", number):
        return False
    if question["asked"] or question["audit"]:
        return bool(question["asked"])
    run = db.one("SELECT learned, saves, sample_saves FROM runs WHERE id = ?", question["run"])
    if run is None or run["sample_saves"] != question["sample_saves"]:
        return True
    fewest, share = scorer_class(db.one("SELECT model FROM exam")[0]).info.retrain_after
    return anything_left(db, number) and question["saves"] - run["saves"] >= max(fewest, share * run["learned"])
