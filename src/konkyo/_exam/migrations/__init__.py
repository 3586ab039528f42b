"""The tables of an exam's database, and the steps that bring an older one up to date."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from konkyo._core.errors import InputError
from konkyo._core.files import atomic_file
from konkyo._core.messages import tr
from konkyo._exam.migrations.version_1 import fill_the_ledger
from konkyo._exam.migrations.version_2 import fill_the_roster
from konkyo._exam.migrations.version_3 import describe_students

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

_SECOND = """
-- The ledger. Rows of `actions`, `entries` and `given` are only ever added, and `undone` is all that changes in them.
ALTER TABLE actions ADD COLUMN question TEXT;  -- by name, as a rubric can change before questions have numbers
ALTER TABLE actions ADD COLUMN author TEXT NOT NULL DEFAULT '';
ALTER TABLE actions ADD COLUMN reason TEXT NOT NULL DEFAULT '';
ALTER TABLE actions ADD COLUMN target INTEGER; -- the action that it undoes or redoes
ALTER TABLE actions ADD COLUMN undone INTEGER NOT NULL DEFAULT 0;
ALTER TABLE actions ADD COLUMN detail TEXT NOT NULL DEFAULT '{}';
CREATE INDEX actions_by_kind ON actions (kind, question);
-- All that a card has after an action, by each criterion's key. With `answer`, what one student has on appeal.
CREATE TABLE entries (
    id INTEGER PRIMARY KEY, action INTEGER NOT NULL, card INTEGER NOT NULL, answer INTEGER, previous INTEGER,
    marks TEXT NOT NULL,                       -- a person's
    aside TEXT NOT NULL DEFAULT '[]',          -- a person's that the present rubric has no place for
    given INTEGER,                             -- the automatic mark, which counts unless `done`
    done INTEGER NOT NULL, version INTEGER NOT NULL, leader INTEGER
);
CREATE INDEX entries_by_action ON entries (action);
CREATE INDEX entries_by_card ON entries (card);
CREATE TABLE given (
    id INTEGER PRIMARY KEY, model TEXT NOT NULL, at TEXT NOT NULL, scores TEXT NOT NULL, result TEXT NOT NULL
);
-- A criterion with no row here has its name for its key.
CREATE TABLE criteria (
    question TEXT NOT NULL, key TEXT NOT NULL, name TEXT NOT NULL, retired INTEGER NOT NULL,
    PRIMARY KEY (question, key)
);
-- `done`, `version`, `leader` and `automatic` repeat the card's latest entry, for the indexes.
ALTER TABLE cards ADD COLUMN entry INTEGER;
ALTER TABLE cards ADD COLUMN shown INTEGER NOT NULL DEFAULT 0;    -- somebody has seen its automatic mark
ALTER TABLE cards ADD COLUMN in_audit INTEGER NOT NULL DEFAULT 0; -- its students in the latest audit's population
CREATE INDEX cards_replaced ON cards (question) WHERE done AND in_audit;
-- One row: the sheet as it was read, in compressed JSON, and the workbook that its results are written into.
CREATE TABLE kept_sheet (id INTEGER PRIMARY KEY, reading BLOB NOT NULL, workbook BLOB NOT NULL);
-- Who wrote it, whereas `id` may only number the answer. The keys are what a search compares.
ALTER TABLE answers ADD COLUMN student TEXT NOT NULL DEFAULT '';
ALTER TABLE answers ADD COLUMN name TEXT NOT NULL DEFAULT '';
ALTER TABLE answers ADD COLUMN student_key TEXT NOT NULL DEFAULT '';
ALTER TABLE answers ADD COLUMN name_key TEXT NOT NULL DEFAULT '';
ALTER TABLE answers ADD COLUMN appeal INTEGER; -- the student's own latest entry
CREATE INDEX answers_on_appeal ON answers (card) WHERE appeal IS NOT NULL;
ALTER TABLE questions ADD COLUMN decider INTEGER;  -- the run that gave the automatic marks
ALTER TABLE questions ADD COLUMN offer INTEGER;    -- a run that would change some that are held
ALTER TABLE questions ADD COLUMN asked INTEGER NOT NULL DEFAULT 0; -- a person has asked for a new model
ALTER TABLE questions ADD COLUMN looks INTEGER NOT NULL DEFAULT 0; -- thresholds tried on the present sample
ALTER TABLE questions ADD COLUMN allowance INTEGER NOT NULL DEFAULT 0; -- the most cards that they have earned
ALTER TABLE questions ADD COLUMN finalised INTEGER; -- the action, whose detail holds the budget
ALTER TABLE runs ADD COLUMN keys TEXT;         -- by the names that the model knows
ALTER TABLE predictions ADD COLUMN scores TEXT;
ALTER TABLE audits ADD COLUMN redone INTEGER NOT NULL DEFAULT 0;  -- checks undone after the result was shown
"""

_WITHOUT_THE_OLD_MARKS = """
DROP TABLE changes;
CREATE TABLE texts (card INTEGER PRIMARY KEY, text TEXT NOT NULL, second TEXT NOT NULL);
INSERT INTO texts SELECT card, text, second FROM contents;
DROP TABLE contents;
ALTER TABLE texts RENAME TO contents;
"""

_GROUPS = """
ALTER TABLE questions ADD COLUMN in_groups INTEGER NOT NULL DEFAULT 0; -- a person sees every answer, in the grid
ALTER TABLE questions ADD COLUMN suggested INTEGER; -- its `saves` when a model last got through all its cards
CREATE TABLE suggestions (card INTEGER PRIMARY KEY, result TEXT NOT NULL);
-- The model's grounds for a score that a person then confirmed. They are no part of that person's mark.
CREATE TABLE agreed (
    card INTEGER NOT NULL, key TEXT NOT NULL, score REAL NOT NULL, grounds TEXT NOT NULL, PRIMARY KEY (card, key, score)
);
"""

_COMMENTS = """
-- With a criterion's `key`, it reaches whoever has `score` on it, or with no score whoever is short of full marks.
CREATE TABLE comments (
    id INTEGER PRIMARY KEY AUTOINCREMENT, question INTEGER NOT NULL, text TEXT NOT NULL, key TEXT, score REAL,
    from_sheet INTEGER NOT NULL DEFAULT 0
);
-- The others reach these students.
CREATE TABLE commented (comment INTEGER NOT NULL, answer INTEGER NOT NULL, PRIMARY KEY (comment, answer));
"""

_LIMITS_AND_DISPUTES = """
ALTER TABLE questions ADD COLUMN budget TEXT;    -- what its automatic marks were given under, if not the exam's
ALTER TABLE audits ADD COLUMN budget TEXT;       -- what it was drawn under
ALTER TABLE audits ADD COLUMN corrected INTEGER NOT NULL DEFAULT 0; -- as `Audit` has them, before an upload
ALTER TABLE audits ADD COLUMN revised INTEGER NOT NULL DEFAULT 0;
ALTER TABLE audited ADD COLUMN difference REAL;  -- between the auditor's scores and the automatic ones
ALTER TABLE audited ADD COLUMN action INTEGER;   -- the auditor's save
ALTER TABLE cards ADD COLUMN dispute TEXT;       -- a reason: two marks differ, and a person must decide
ALTER TABLE cards ADD COLUMN auditor TEXT;       -- who gave one of them, and so is not that person
CREATE INDEX cards_disputed ON cards (question) WHERE auditor IS NOT NULL;
"""

_SAMPLES = """
ALTER TABLE questions ADD COLUMN basis TEXT NOT NULL DEFAULT 'drawn';  -- why its sample counts as random
ALTER TABLE questions ADD COLUMN untested INTEGER NOT NULL DEFAULT 0;  -- the sheet's sample awaits a model's test
ALTER TABLE questions ADD COLUMN no_sample TEXT;                       -- notes on why the sheet's marks are none
UPDATE questions SET basis = 'stated' WHERE (SELECT marks_are_random FROM exam);
"""

_STUDENTS = """
-- A file that answers came in. One may be added at any time. A sheet's row in `kept_sheet` has the same id.
CREATE TABLE sources (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, file TEXT NOT NULL, added TEXT NOT NULL);
-- The roster. A student may have no answers.
CREATE TABLE students (
    number INTEGER PRIMARY KEY, place INTEGER NOT NULL, id TEXT NOT NULL, name TEXT NOT NULL,
    id_key TEXT NOT NULL, name_key TEXT NOT NULL,  -- what a search compares
    absent INTEGER NOT NULL DEFAULT 0,
    missing TEXT NOT NULL,                     -- the questions that they were asked, and have no answer to
    in_doubt INTEGER NOT NULL                  -- other answers may be theirs too, so they have no total
);
CREATE INDEX students_in_order ON students (place);
ALTER TABLE answers ADD COLUMN source INTEGER;
ALTER TABLE answers ADD COLUMN writer INTEGER;
-- Where a handwritten answer is in its source: the page from 1, and the box as shares of the page's sides.
CREATE TABLE images (
    answer INTEGER PRIMARY KEY, file TEXT NOT NULL, page INTEGER NOT NULL,
    x0 REAL NOT NULL, y0 REAL NOT NULL, x1 REAL NOT NULL, y1 REAL NOT NULL
);
-- What an image was taken to say. A person's latest counts, or else the latest of all.
CREATE TABLE readings (
    id INTEGER PRIMARY KEY, answer INTEGER NOT NULL, text TEXT NOT NULL, author TEXT NOT NULL, at TEXT NOT NULL,
    confidence REAL                            -- a recogniser's; a person's reading has none
);
CREATE INDEX readings_by_answer ON readings (answer);
"""

_ANSWERS_BY_STUDENT = """
CREATE TABLE written (
    position INTEGER PRIMARY KEY, card INTEGER NOT NULL, id TEXT NOT NULL, draw INTEGER NOT NULL,
    is_copy INTEGER NOT NULL, appeal INTEGER, source INTEGER NOT NULL,
    writer INTEGER NOT NULL                    -- the student's `number`
);
INSERT INTO written SELECT position, card, id, draw, is_copy, appeal, source, writer FROM answers;
DROP TABLE answers;
ALTER TABLE written RENAME TO answers;
CREATE INDEX answers_by_card ON answers (card);
CREATE INDEX answers_on_appeal ON answers (card) WHERE appeal IS NOT NULL;
CREATE VIEW named_answers AS SELECT
    position, card, answers.id, draw, is_copy, appeal, source, writer,
    students.id AS student, students.name, id_key AS student_key, students.name_key
FROM answers LEFT JOIN students ON number = writer;
"""

_LATE_PAPERS = """
ALTER TABLE exam ADD COLUMN roster TEXT NOT NULL DEFAULT '';          -- the name of the roster's file
ALTER TABLE exam ADD COLUMN comments TEXT NOT NULL DEFAULT '[]';      -- a copy's, until its questions have numbers
ALTER TABLE exam ADD COLUMN paper_style TEXT NOT NULL DEFAULT '{}';   -- how the marked papers look
ALTER TABLE students ADD COLUMN kana TEXT NOT NULL DEFAULT '';
ALTER TABLE students ADD COLUMN year TEXT NOT NULL DEFAULT '';
ALTER TABLE students ADD COLUMN homeroom TEXT NOT NULL DEFAULT '';
ALTER TABLE students ADD COLUMN seat TEXT NOT NULL DEFAULT '';        -- the number in that class
ALTER TABLE students ADD COLUMN account TEXT NOT NULL DEFAULT '';
ALTER TABLE students ADD COLUMN listed_absent INTEGER;                -- what a column of attendance says
ALTER TABLE students ADD COLUMN listed INTEGER NOT NULL DEFAULT 0;    -- the roster's file has them
ALTER TABLE students ADD COLUMN decided TEXT NOT NULL DEFAULT '';     -- what `absent` rests on
ALTER TABLE students ADD COLUMN estimate REAL;
ALTER TABLE students ADD COLUMN gone INTEGER NOT NULL DEFAULT 0;      -- kept only so that an action can be undone
ALTER TABLE sources ADD COLUMN first INTEGER NOT NULL DEFAULT 0;      -- the position of its sheet's first answer
ALTER TABLE sources ADD COLUMN checksum TEXT NOT NULL DEFAULT '';
ALTER TABLE questions ADD COLUMN late_from INTEGER; -- answers from this place in the random order came after the draw
ALTER TABLE cards ADD COLUMN unshared INTEGER NOT NULL DEFAULT 0;     -- it stands for one student, whatever its text
ALTER TABLE cards ADD COLUMN idle_in INTEGER; -- its question while it has no student. `question` is then 0
CREATE INDEX answers_by_writer ON answers (writer);
-- The answers that do not count: an absent student's, and those that were `removed`.
CREATE TABLE answers_aside (
    position INTEGER PRIMARY KEY, card INTEGER NOT NULL, id TEXT NOT NULL, draw INTEGER NOT NULL,
    is_copy INTEGER NOT NULL, appeal INTEGER, source INTEGER NOT NULL, writer INTEGER NOT NULL,
    action INTEGER NOT NULL, removed INTEGER NOT NULL
);
CREATE INDEX answers_aside_by_writer ON answers_aside (writer);
-- A row for each batch of a question's cards.
CREATE TABLE batches (
    question INTEGER NOT NULL, first_card INTEGER NOT NULL, hashes BLOB NOT NULL, PRIMARY KEY (question, first_card)
);
INSERT INTO batches SELECT question, first_card, hashes FROM sketches;
DROP TABLE sketches;
ALTER TABLE batches RENAME TO sketches;
-- Nothing had been stored in them.
DROP TABLE images;
DROP TABLE readings;
CREATE TABLE scans (answer INTEGER PRIMARY KEY, scan TEXT NOT NULL);
"""

_PAPER = """
CREATE TABLE paper (name TEXT PRIMARY KEY, document TEXT NOT NULL); -- as `_exam/paper/plan.py` has them
CREATE TABLE pages (folder TEXT PRIMARY KEY, record TEXT NOT NULL); -- each scanned page, as it was read
"""

Step = str | Callable[[sqlite3.Connection, Path], None]
"""A script, or a function of the database and the exam's folder."""
MIGRATIONS: tuple[tuple[Step, ...], ...] = (
    (_FIRST,),
    (_SECOND, fill_the_ledger, _WITHOUT_THE_OLD_MARKS, _GROUPS, _COMMENTS),
    (_LIMITS_AND_DISPUTES, _SAMPLES, _STUDENTS, fill_the_roster, _ANSWERS_BY_STUDENT),
    (_LATE_PAPERS, describe_students, _PAPER),
)
"""Item n takes a database from version n to n + 1. Add items; never edit one that has been released."""


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _run_script(connection: sqlite3.Connection, script: str) -> None:
    """Run a script inside the open transaction, which `executescript` would commit."""
    statement = ""
    for line in script.splitlines(keepends=True):
        if sqlite3.complete_statement(statement := statement + line):
            connection.execute(statement)
            statement = ""


def _keep_a_copy(connection: sqlite3.Connection, path: Path) -> None:
    """Copy an older database to `exam.version-N.sqlite`, in the exam's folder, so that it is deleted with the exam."""
    with connection:
        # One view of the version and the pages, as another process may be converting it.
        connection.execute("BEGIN")
        if (version := _version(connection)) < len(MIGRATIONS):
            with atomic_file(path.with_stem(f"{path.stem}.version-{version}")) as scratch:
                scratch.touch(mode=0o600)
                with closing(sqlite3.connect(scratch)) as copy:
                    connection.backup(copy)


def migrate(connection: sqlite3.Connection, path: Path) -> None:
    """Bring a database up to date, after keeping a copy. If a step fails, it is still as the older Konkyo left it."""
    if (version := _version(connection)) > len(MIGRATIONS):
        raise InputError(
            tr(
                "{path} has format version {version}, and this Konkyo reads up to {count}. Upgrade Konkyo.",
                path=path,
                version=version,
                count=len(MIGRATIONS),
            )
        )
    if version == len(MIGRATIONS):
        return
    if version == 0:
        connection.execute("PRAGMA journal_mode = WAL")
    else:
        _keep_a_copy(connection, path)
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        # Another process may have done it while this one waited.
        for steps in MIGRATIONS[_version(connection) :]:
            for step in steps:
                if isinstance(step, str):
                    _run_script(connection, step)
                else:
                    step(connection, path.parent)
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
