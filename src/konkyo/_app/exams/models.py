"""When a question's model is out of date, and how it is withdrawn."""

from __future__ import annotations

from typing import Any

from konkyo._app.exams.exam import Transaction
from konkyo.scorers._registry import scorer_class


def forget_model(db: Transaction, question: int) -> None:
    """Withdraw the automatic marks, with their audit, and disown any training that is under way."""
    db.run("UPDATE questions SET epoch = epoch + 1, run = NULL, audit = NULL, failure = NULL WHERE id = ?", (question,))
    db.run("UPDATE cards SET automatic = 0, confidence = NULL WHERE question = ?", (question,))


def sample_is_marked(db: Transaction, question: int) -> bool:
    query = "SELECT 1 FROM cards INDEXED BY cards_in_sample WHERE question = ? AND done = 0 AND sampled > 0"
    return db.one(query, question) is None


def needs_training(db: Transaction, question: Any) -> bool:
    """An audit holds the model still, because its bound is about that model and no other."""
    number = question["id"]
    if question["audit"] or question["failure"] or not sample_is_marked(db, number):
        return False
    if not db.one("SELECT 1 FROM cards WHERE question = ? AND done = 0", number):
        return False
    run = db.one("SELECT learned, saves, sample_saves FROM runs WHERE id = ?", question["run"])
    if run is None or run["sample_saves"] != question["sample_saves"]:
        return True
    fewest, share = scorer_class(db.one("SELECT model FROM exam")[0]).info.retrain_after
    anything_left = db.one("SELECT 1 FROM cards WHERE question = ? AND done = 0 AND automatic = 0", number)
    return bool(anything_left and question["saves"] - run["saves"] >= max(fewest, share * run["learned"]))
