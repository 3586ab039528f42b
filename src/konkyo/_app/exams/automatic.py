"""A model's marks entering the ledger. One that is held is replaced only when a person takes the model's offer.

A mark is held once it has been shown or exported, and all are once nothing is left for a person.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from konkyo._app.exams import ledger
from konkyo._app.exams.disputes import open_disputes
from konkyo._app.exams.errors import ConflictError
from konkyo._app.exams.exam import CARD_COLUMNS, CARD_TABLES, Exam, Transaction, now
from konkyo._app.exams.models import anything_left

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
                "conflict",
                "That offer is no longer open, so nothing was changed. Look at the question again.",
                "この提案はすでに無効です。点は変更していません。進み具合の画面を確認してください。",
            )
        db.update("questions", number, offer=None)
        if take and (cards := differing(db, question, offer)):
            open_disputes(db, question)
            model = _model_of(db, offer)
            _give(db, ledger.begin(db, "accept", question["name"], marker, reason), model, cards)
            db.update("questions", number, decider=offer, audit=None)
            db.run("UPDATE cards SET shown = automatic, in_audit = 0 WHERE question = ?", (number,))
