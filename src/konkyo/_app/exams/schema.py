"""The tables of an exam's database, and the steps that bring an older one up to date."""

from __future__ import annotations

import sqlite3
from pathlib import Path

from konkyo._core.errors import InputError

_FIRST = """
CREATE TABLE exam (
    name TEXT NOT NULL, created TEXT NOT NULL, file TEXT NOT NULL, seed INTEGER NOT NULL,
    reading TEXT NOT NULL, preview TEXT NOT NULL DEFAULT '{}', rubric TEXT NOT NULL DEFAULT '{}',
    written_rubric TEXT NOT NULL DEFAULT '{}', -- as a person gave it, before the sheet filled its gaps
    model TEXT NOT NULL DEFAULT 'quick', budget TEXT NOT NULL,
    marks_are_random INTEGER NOT NULL DEFAULT 0, started INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE questions (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, language TEXT NOT NULL,
    sample_size INTEGER NOT NULL DEFAULT 0, allow_automatic INTEGER NOT NULL DEFAULT 1,
    epoch INTEGER NOT NULL DEFAULT 0,          -- rises whenever a model still in training must be thrown away
    saves INTEGER NOT NULL DEFAULT 0, sample_saves INTEGER NOT NULL DEFAULT 0,
    run INTEGER, audit INTEGER, failure TEXT
);
-- Narrow, so that counting and ordering 20,000 of them reads few pages.
CREATE TABLE cards (
    id INTEGER PRIMARY KEY, question INTEGER NOT NULL, copies INTEGER NOT NULL,
    draw INTEGER NOT NULL,                     -- its first place in the question's random order
    blank INTEGER NOT NULL,
    by_hand INTEGER NOT NULL,                  -- never to be marked automatically
    done INTEGER NOT NULL, version INTEGER NOT NULL,
    sampled INTEGER NOT NULL DEFAULT 0,        -- how many of its copies are in the random sample
    leader INTEGER,                            -- the card that it was marked along with
    automatic INTEGER NOT NULL DEFAULT 0, confidence REAL
);
CREATE INDEX cards_by_doubt ON cards (question, done, automatic, confidence, draw, copies, sampled);
CREATE INDEX cards_in_sample ON cards (question, done, draw) WHERE sampled > 0;
CREATE TABLE contents (card INTEGER PRIMARY KEY, text TEXT NOT NULL, marks TEXT NOT NULL, second TEXT NOT NULL);
CREATE TABLE sketches (question INTEGER PRIMARY KEY, first_card INTEGER NOT NULL, hashes BLOB NOT NULL);
CREATE TABLE answers (
    position INTEGER PRIMARY KEY, card INTEGER NOT NULL, id TEXT NOT NULL, draw INTEGER NOT NULL,
    is_copy INTEGER NOT NULL                   -- it takes its marks from an identical answer
);
CREATE INDEX answers_by_card ON answers (card);
CREATE TABLE actions (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, at TEXT NOT NULL);
CREATE TABLE changes (
    action INTEGER NOT NULL, card INTEGER NOT NULL, marks_before TEXT NOT NULL, marks_after TEXT NOT NULL,
    version_before INTEGER NOT NULL, leader_before INTEGER, PRIMARY KEY (action, card)
);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, question INTEGER NOT NULL, model TEXT NOT NULL, at TEXT NOT NULL,
    learned INTEGER NOT NULL, calibrating TEXT NOT NULL, saves INTEGER NOT NULL, sample_saves INTEGER NOT NULL,
    notes TEXT NOT NULL
);
-- A model writes only here, and a person's marks are only in `contents`.
CREATE TABLE predictions (
    run INTEGER NOT NULL, card INTEGER NOT NULL, version INTEGER NOT NULL, automatic INTEGER NOT NULL,
    confidence REAL NOT NULL, result TEXT NOT NULL, PRIMARY KEY (run, card)
);
CREATE TABLE audits (
    id INTEGER PRIMARY KEY, question INTEGER NOT NULL, model TEXT NOT NULL, population INTEGER NOT NULL,
    at TEXT NOT NULL
);
CREATE TABLE audited (
    audit INTEGER NOT NULL, card INTEGER NOT NULL, draws INTEGER NOT NULL, scores TEXT NOT NULL, wrong INTEGER,
    PRIMARY KEY (audit, card)
);
"""

MIGRATIONS = (_FIRST,)
"""Step n takes a database from version n to n + 1. Add steps; never edit one that has been released."""


def migrate(connection: sqlite3.Connection, path: Path) -> None:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > len(MIGRATIONS):
        raise InputError(
            f"{path} has format version {version}, and this Konkyo reads up to {len(MIGRATIONS)}. Upgrade Konkyo.",
            f"{path} は新しい形式（version {version}）です。Konkyo を更新してください。",
        )
    if version == 0:
        connection.execute("PRAGMA journal_mode = WAL")
    for reached, step in enumerate(MIGRATIONS[version:], version + 1):
        connection.executescript(f"BEGIN IMMEDIATE; {step} PRAGMA user_version = {reached}; COMMIT;")
