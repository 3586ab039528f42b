"""The store: one exam's database. All SQL stands here, and typed records go in and out."""

from __future__ import annotations

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from konkyo._core.budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._exam.migrations import migrate
from konkyo._files import ReadOptions, Sheet, load_sheet
from konkyo._files.rubrics import rubric_from_dict

# Refusals that are not about the shape of the input.


class NotFoundError(InputError):
    """The exam, question or answer is not there."""

    def __init__(self, what: str, what_ja: str) -> None:
        super().__init__(
            f"There is no such {what}. It may have been deleted.",
            f"その{what_ja}はありません。削除された可能性があります。",
        )


class ConflictError(InputError):
    """The request was sound, but the exam is not in the state that it assumes. Nothing was changed."""

    def __init__(self, code: str, message: str, message_ja: str | None = None) -> None:
        super().__init__(message, message_ja)
        self.code = code


def not_started() -> ConflictError:
    return ConflictError("not_ready", "Marking has not started yet.", "採点はまだ始まっていません。")


# One exam: a folder with its database, its uploaded sheet and its models.


DATABASE = "exam.sqlite"
CARD_COLUMNS = "cards.*, text, second, marks, aside, given"
CARD_TABLES = "cards JOIN contents ON contents.card = cards.id JOIN entries ON entries.id = cards.entry"
"""Each card with its text and its latest entry in the ledger."""
_SECONDS_TO_WAIT = 60


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


@lru_cache(maxsize=16)
def _parsed_rubric(text: str) -> Rubric:
    return rubric_from_dict(json.loads(text))


def database_uri(path: PurePath) -> str:
    """One that never makes the file. SQLite refuses a host, so a Windows share's goes in the path."""
    return f"file:///{quote(path.as_posix().removeprefix('/'), '/:', errors='surrogateescape')}?mode=rw"


class Transaction:
    """A consistent view of one exam, with the look-ups that every step needs."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.run = connection.execute
        self.run_many = connection.executemany

    def one(self, query: str, *values: object) -> Any:
        return self.run(query, values).fetchone()

    def all(self, query: str, *values: object) -> list[Any]:
        return self.run(query, values).fetchall()

    def insert(self, table: str, **values: object) -> int:
        query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        return self.run(query, tuple(values.values())).lastrowid or 0

    def update(self, table: str, row: int, **values: object) -> None:
        columns = ", ".join(f"{column} = ?" for column in values)
        self.run(f"UPDATE {table} SET {columns} WHERE rowid = ?", (*values.values(), row))

    @property
    def settings(self) -> Any:
        return self.one("SELECT * FROM exam")

    def set(self, **values: object) -> None:
        self.update("exam", 1, **values)

    @property
    def budget(self) -> Budget:
        return Budget(**json.loads(self.one("SELECT budget FROM exam")[0]))

    @property
    def rubric(self) -> Rubric:
        return _parsed_rubric(self.one("SELECT rubric FROM exam")[0])

    def question(self, number: int) -> Any:
        if (row := self.one("SELECT * FROM questions WHERE id = ?", number)) is None:
            raise NotFoundError("question", "設問")
        return row

    def questions(self) -> list[Any]:
        return self.all("SELECT * FROM questions ORDER BY id")

    def rubric_of(self, question: int) -> QuestionRubric:
        return self.rubric.questions[self.question(question)["name"]]

    def budget_of(self, question: Any) -> Budget:
        """Limits belong to the marks: a question keeps those that it was finalised, or came marked, under."""
        final = self.one("SELECT detail FROM actions WHERE id = ?", question["finalised"])
        if final:
            return Budget(**json.loads(final[0])["budget"])
        return Budget(**json.loads(question["budget"])) if question["budget"] else self.budget

    def card(self, number: int) -> Any:
        if (row := self.one(f"SELECT {CARD_COLUMNS} FROM {CARD_TABLES} WHERE cards.id = ?", number)) is None:
            raise NotFoundError("answer", "答案")
        return row

    def cards(self, where: str, *values: object) -> list[Any]:
        return self.all(f"SELECT {CARD_COLUMNS} FROM {CARD_TABLES} WHERE {where}", *values)


class Exam:
    """Any thread or process may use it at any time: each transaction has a connection of its own."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.id = folder, folder.name
        self._writer = threading.Lock()
        # While one connection stays open, closing the others costs no checkpoint.
        self._keeper = self._connect()
        try:
            migrate(self._keeper, folder / DATABASE)
        except BaseException:
            self._keeper.close()
            raise

    def _connect(self) -> sqlite3.Connection:
        path = (self.folder / DATABASE).absolute()
        if not path.is_file():
            raise NotFoundError("exam", "試験")
        connection = sqlite3.connect(
            database_uri(path), _SECONDS_TO_WAIT, isolation_level=None, check_same_thread=False, uri=True
        )
        connection.row_factory = sqlite3.Row
        connection.execute("PRAGMA temp_store = MEMORY")
        return connection

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        """Never waits for a writer."""
        with closing(self._connect()) as connection:
            connection.execute("BEGIN")
            yield Transaction(connection)

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """All or nothing, and on the disk by the time that the block ends."""
        with self._writer, closing(self._connect()) as connection:
            connection.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; BEGIN IMMEDIATE")
            yield Transaction(connection)
            connection.execute("COMMIT")

    def sheet_path(self, db: Transaction) -> Path:
        return self.folder / "sheet" / str(db.settings["file"])

    def load_sheet(self, db: Transaction) -> Sheet:
        return load_sheet(self.sheet_path(db), ReadOptions(**json.loads(db.settings["reading"])))

    def model_folder(self, run: int) -> Path:
        return self.folder / "models" / str(run)

    def close(self) -> None:
        with self._writer:
            self._keeper.close()
