"""A question's model: when it is out of date, how its marks enter the ledger, and how they are withdrawn.

A mark is held once it has been shown or exported, and all are once nothing is left for a person.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from konkyo._core.messages import tr
from konkyo._exam import ledger
from konkyo._exam.disputes import open_disputes
from konkyo._exam.store import CARD_COLUMNS, CARD_TABLES, ConflictError, Exam, Transaction, now
from konkyo.scorers._registry import scorer_class

# When a question's model is out of date, and how it is withdrawn.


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


# A model's marks entering the ledger. One that is held is replaced only when a person takes the model's offer.


_WANTED = "(p.automatic AND NOT by_hand)"
"""An answer may have been put off while the model was learning."""
_DIFFERING = (
    f"FROM {CARD_TABLES} JOIN predictions AS p ON p.run = ? AND p.card = cards.id AND p.version = cards.version"
    " LEFT JOIN given ON given.id = given WHERE question = ? AND cards.done = 0"
    f" AND given.scores IS NOT CASE WHEN {_WANTED} THEN p.scores END"
)


@contextmanager
def showing(exam: Exam, where: str = "1", *values: object) -> Iterator[Transaction]:
    """As `exam.reading`, with the automatic marks of the cards that `where` picks held before anybody sees them."""
    unheld = f"done = 0 AND automatic = 1 AND NOT shown AND {where}"
    while True:
        with exam.reading() as db:
            if not db.one(f"SELECT 1 FROM cards WHERE {unheld}", *values):
                yield db
                return
        with exam.writing() as db:
            db.run(f"UPDATE cards SET shown = 1 WHERE {unheld}", values)


def differing(db: Transaction, question: Any, run: int | None) -> list[Any]:
    """The cards to which a run would give another automatic mark, or with `wanted` false take theirs away."""
    columns = f"{CARD_COLUMNS}, {_WANTED} AS wanted, p.scores, p.result, given.result AS standing"
    return db.all(f"SELECT {columns} {_DIFFERING} ORDER BY cards.id", run, question["id"])


def students_offered(db: Transaction, question: Any) -> int:
    if question["offer"] is None:
        return 0
    appealed = f"SELECT count(*) FROM {ledger.APPEALS} WHERE answers.card = cards.id AND own.done"
    return int(db.one(f"SELECT total(copies - ({appealed})) {_DIFFERING}", question["offer"], question["id"])[0])


def _model_of(db: Transaction, run: int) -> str:
    return str(db.one("SELECT model FROM runs WHERE id = ?", run)[0])


def _give(db: Transaction, action: int, model: str, cards: Sequence[Any]) -> None:
    at = now()
    for card in cards:
        given = None
        if card["wanted"]:
            given = db.insert("given", model=model, at=at, scores=card["scores"], result=card["result"])
        ledger.enter(db, action, card, given=given)


def give_automatic_marks(db: Transaction, question: Any, run: int) -> None:
    """Change the marks that are not held, and offer the rest."""
    if question["asked"] or not anything_left(db, question["id"]):
        db.run("UPDATE cards SET shown = automatic WHERE question = ?", (question["id"],))
    cards, model = differing(db, question, run), _model_of(db, run)
    free = [] if question["audit"] else [card for card in cards if not (card["automatic"] and card["shown"])]
    if free:
        _give(db, ledger.begin(db, "automatic", question["name"], model), model, free)
    is_offer = len(free) < len(cards)
    decider = question["decider"] if is_offer and not free else run
    db.update("questions", question["id"], offer=run if is_offer else None, decider=decider)


def answer_offer(exam: Exam, number: int, offer: int, marker: str, *, take: bool, reason: str = "") -> None:
    """Taking it sets any audit aside, which was about the marks as they stood."""
    with exam.writing() as db:
        ledger.require_open(question := db.question(number))
        if question["offer"] != offer:
            raise ConflictError(
                "conflict", tr("That offer is no longer open, so nothing was changed. Look at the question again.")
            )
        db.update("questions", number, offer=None)
        if take and (cards := differing(db, question, offer)):
            open_disputes(db, question)
            model = _model_of(db, offer)
            _give(db, ledger.begin(db, "accept", question["name"], marker, reason), model, cards)
            db.update("questions", number, decider=offer, audit=None)
            db.run("UPDATE cards SET shown = automatic, in_audit = 0 WHERE question = ?", (number,))
