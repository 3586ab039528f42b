"""Format 1's marks, as entries of the ledger. It uses nothing of the app, whose code follows the newest format."""

from __future__ import annotations

import json
import sqlite3
from typing import Any


def _describe_actions(db: sqlite3.Connection) -> None:
    """Format 1 kept only an action's kind and time. The rest can be told from what it changed."""
    changes = (
        "SELECT action, kind, name, marks_before, marks_after, version_before FROM changes"
        " JOIN actions ON actions.id = action JOIN cards ON cards.id = card"
        " JOIN questions ON questions.id = cards.question"
    )
    for action, kind, question, before, after, version in db.execute(changes).fetchall():
        db.execute("UPDATE actions SET question = ? WHERE id = ?", (question, action))
        if kind == "undo":
            db.execute("UPDATE actions SET target = ? WHERE id = ?", (version, action))
            db.execute("UPDATE actions SET undone = 1 WHERE id = ?", (version,))
        elif kind == "mark":
            earlier = json.loads(before)
            for name, mark in json.loads(after).items():
                if mark != earlier.get(name):
                    db.execute("UPDATE actions SET author = ? WHERE id = ?", (mark["marker"], action))
    # Such an action may have changed any question's criteria.
    db.execute("""UPDATE actions SET question = NULL, detail = '{"redefines":true}' WHERE kind = 'rubric'""")


def _automatic_marks(db: sqlite3.Connection) -> dict[int, tuple[int, int, str]]:
    """By card: the action that gave its automatic mark, the mark's row, and the time."""
    # A mark that was corrected after its audit lost the automatic one beneath it.
    db.execute(
        "UPDATE cards SET automatic = 1"
        " WHERE done AND id IN (SELECT card FROM audited JOIN questions ON questions.audit = audited.audit)"
    )
    given = {}
    runs = "SELECT questions.id, name, run, model, at FROM questions JOIN runs ON runs.id = run"
    for question, name, run, model, at in db.execute(runs).fetchall():
        query = "SELECT id, result FROM cards JOIN predictions ON card = id WHERE run = ? AND cards.automatic"
        if found := db.execute(query, (run,)).fetchall():
            action = db.execute(
                "INSERT INTO actions (kind, at, question, author) VALUES ('automatic', ?, ?, ?)", (at, name, model)
            ).lastrowid
        for card, result in found:
            scores = {key: float(mark["score"]) for key, mark in json.loads(result)["criteria"].items()}
            row = db.execute(
                "INSERT INTO given (model, at, scores, result) VALUES (?, ?, ?, ?)",
                (model, at, json.dumps(scores, sort_keys=True), result),
            ).lastrowid
            given[card] = (int(action or 0), int(row or 0), at)
        db.execute("UPDATE questions SET decider = run, looks = 1, allowance = ? WHERE id = ?", (len(found), question))
    return given


def _enter_card(
    db: sqlite3.Connection, card: Any, changes: list[Any], automatic: tuple[int, int, str] | None, criteria: set[str]
) -> None:
    # What a change left is what the next one found.
    marks = [*(change["marks_before"] for change in changes), card["marks"]]
    versions = [*(change["version_before"] for change in changes), card["version"]]
    leaders = [*(change["leader_before"] for change in changes), card["leader"]]
    actions = [0, *(change["action"] for change in changes)]
    states: list[list[Any]] = [[*state, None] for state in zip(actions, marks, versions, leaders, strict=True)]
    if automatic:
        # Only an audit could mark a card and leave it automatic, and the model came before the audit.
        action, row, at = automatic
        earlier = (n for n, change in enumerate(changes, 1) if change["at"] <= at)
        place = max((n for n in earlier if not json.loads(marks[n]).keys() >= criteria), default=0)
        states.insert(place + 1, [action, *states[place][1:]])
        for state in states[place + 1 :]:
            state[-1] = row
    entry = None
    for action, own, version, leader, given in states:
        entry = db.execute(
            "INSERT INTO entries (action, card, previous, marks, given, done, version, leader)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (action, card["id"], entry, own, given, json.loads(own).keys() >= criteria, version, leader),
        ).lastrowid
    db.execute("UPDATE cards SET entry = ? WHERE id = ?", (entry, card["id"]))


def fill_the_ledger(db: sqlite3.Connection) -> None:
    exam = db.execute("SELECT * FROM exam WHERE started").fetchone()
    if exam is None:
        return
    _describe_actions(db)
    db.execute("INSERT INTO actions (id, kind, at, author) VALUES (0, 'sheet', ?, ?)", (exam["created"], exam["file"]))
    automatic, rubrics = _automatic_marks(db), json.loads(exam["rubric"])["questions"]
    changes: dict[int, list[Any]] = {}
    for change in db.execute("SELECT changes.*, at FROM changes JOIN actions ON id = action ORDER BY changes.rowid"):
        changes.setdefault(change["card"], []).append(change)
    cards = (
        "SELECT cards.*, marks, name FROM cards JOIN contents ON card = cards.id"
        " JOIN questions ON questions.id = question"
    )
    for card in db.execute(cards).fetchall():
        criteria = set(rubrics[card["name"]]["criteria"])
        _enter_card(db, card, changes.get(card["id"], []), automatic.get(card["id"]), criteria)
    # Format 1 did not note which automatic marks had been seen, so any may have been.
    db.execute("UPDATE cards SET shown = automatic")
    db.execute(
        "UPDATE cards SET in_audit = copies WHERE automatic AND question IN (SELECT id FROM questions WHERE audit)"
    )
