"""The store: one exam's database. All SQL stands here, and typed records go in and out."""

from __future__ import annotations

import json
import sqlite3
import threading
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Any, Unpack
from urllib.parse import quote

from konkyo._core.error_budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.messages import Text, tr
from konkyo._core.records import Reason
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._exam.formats import load
from konkyo._exam.migrations import migrate
from konkyo._exam.store.audits import Audits, Samples
from konkyo._exam.store.cards import Cards, CardScope, Copies, Sketches
from konkyo._exam.store.comments import Comments
from konkyo._exam.store.ledger import Ledger
from konkyo._exam.store.markers import Markers
from konkyo._exam.store.models import Models, Suggestions
from konkyo._exam.store.paper import PaperTables
from konkyo._exam.store.records import Card, ExamSettings, Question, QuestionChanges, SettingsChanges, StudentAnswer
from konkyo._exam.store.rows import Tables, reason_from
from konkyo._exam.store.rows import now as now
from konkyo._exam.store.setup import Setup
from konkyo._exam.store.students import Answers, Sources, Students
from konkyo._exam.views import Preview
from konkyo._files import ReadOptions, Sheet, load_sheet, options_for_rubric
from konkyo._files.rubrics import rubric_from_dict, rubric_to_dict

DATABASE = "exam.sqlite"
_SECONDS_TO_WAIT = 60
_COLUMNS = {"read_options": "reading", "thresholds_tried": "looks"}
"""The fields that are stored under another name."""


StorageError = sqlite3.DatabaseError
"""The database could not be read or written."""


class NotFoundError(InputError):
    """The exam, question or answer is not there."""

    def __init__(self, what: Text) -> None:
        super().__init__(tr("There is no such {what}. It may have been deleted.", what=what))


class ConflictError(InputError):
    """The request was sound, but the exam is not in the state that it assumes. Nothing was changed."""

    def __init__(self, code: str, message: Text) -> None:
        super().__init__(message)
        self.code = code


def not_started() -> ConflictError:
    return ConflictError("not_ready", tr("Marking has not started yet."))


def database_uri(path: PurePath) -> str:
    """A URI that opens the file and never makes it. SQLite refuses a host, so a Windows share's goes in the path."""
    return f"file:///{quote(path.as_posix().removeprefix('/'), '/:', errors='surrogateescape')}?mode=rw"


@lru_cache(maxsize=16)
def _rubric_from(text: str) -> Rubric:
    return rubric_from_dict(json.loads(text))


def _question_from(row: sqlite3.Row) -> Question:
    stored = dict(row)
    stored["thresholds_tried"] = stored.pop("looks")
    stored |= {name: bool(row[name]) for name in ("in_groups", "allow_automatic", "untested", "asked")}
    stored["failure"] = reason_from(row["failure"])
    stored["budget"] = load(Budget, json.loads(row["budget"])) if row["budget"] else None
    stored["no_sample"] = tuple(load(Reason, note) for note in json.loads(row["no_sample"] or "[]"))
    return Question(**stored)


class Transaction(Tables):
    """A consistent view of one exam: its settings and questions here, and all else in groups of queries."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__(connection)
        self.cards = Cards(connection)
        self.copies = Copies(connection)
        self.ledger = Ledger(connection)
        self.markers = Markers(connection)
        self.models = Models(connection)
        self.suggestions = Suggestions(connection)
        self.samples = Samples(connection)
        self.audits = Audits(connection)
        self.setup = Setup(connection)
        self.sources = Sources(connection)
        self.students = Students(connection)
        self.answers = Answers(connection)
        self.comments = Comments(connection)
        self.paper = PaperTables(connection)
        self.sketches = Sketches(connection)

    @property
    def folder(self) -> Path:
        """The exam's."""
        return Path(self._one("PRAGMA database_list")["file"]).parent

    @property
    def settings(self) -> ExamSettings:
        row = self._one("SELECT * FROM exam")
        return ExamSettings(
            **{name: row[name] for name in ("name", "created", "file", "roster", "seed", "model")},
            read_options=load(ReadOptions, json.loads(row["reading"])),
            preview=load(Preview, json.loads(row["preview"])),
            budget=load(Budget, json.loads(row["budget"])),
            marks_are_random=bool(row["marks_are_random"]),
            started=bool(row["started"]),
        )

    def update_settings(self, **changes: Unpack[SettingsChanges]) -> None:
        stored = {name: rubric_to_dict(new) if isinstance(new, Rubric) else new for name, new in changes.items()}
        self._update("exam", 1, {_COLUMNS.get(name, name): value for name, value in stored.items()})

    @property
    def budget(self) -> Budget:
        return load(Budget, json.loads(self._one("SELECT budget FROM exam")[0]))

    @property
    def rubric(self) -> Rubric:
        return _rubric_from(self._one("SELECT rubric FROM exam")[0])

    @property
    def rubric_document(self) -> dict[str, Any]:
        """The rubric in the form in which it was stored."""
        return dict(json.loads(self._one("SELECT rubric FROM exam")[0]))

    @property
    def written_rubric(self) -> Rubric:
        """The rubric as a person gave it, before the sheet filled its gaps."""
        return _rubric_from(self._one("SELECT written_rubric FROM exam")[0])

    def question(self, number: int) -> Question:
        if (row := self._one("SELECT * FROM questions WHERE id = ?", number)) is None:
            raise NotFoundError(tr("question §missing"))
        return _question_from(row)

    def question_named(self, name: str | None) -> Question | None:
        """None before marking starts, when a question has a name and no number yet."""
        row = self._one("SELECT * FROM questions WHERE name = ?", name)
        return _question_from(row) if row else None

    def questions(self) -> list[Question]:
        return list(map(_question_from, self._all("SELECT * FROM questions ORDER BY id")))

    def update_question(self, number: int, **changes: Unpack[QuestionChanges]) -> None:
        self._update("questions", number, {_COLUMNS.get(name, name): value for name, value in changes.items()})

    def rubric_of(self, question: int) -> QuestionRubric:
        return self.rubric.questions[self.question(question).name]

    def budget_of(self, question: Question) -> Budget:
        """The limits of a question's marks. It keeps those that it was finalised, or came marked, under."""
        if final := self.ledger.action(question.finalised):
            return load(Budget, final.detail["budget"])
        return question.budget or self.budget

    def card(self, number: int) -> Card:
        if (card := self.cards.find(number)) is None:
            raise NotFoundError(tr("answer §missing"))
        return card

    def copy(self, position: int) -> StudentAnswer:
        if (answer := self.copies.find(position)) is None:
            raise NotFoundError(tr("answer §missing"))
        return answer


class Exam:
    """A folder with an exam's database, its uploaded sheet and its models.

    Any thread or process may use it at any time, since each transaction opens a connection.
    """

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
            raise NotFoundError(tr("exam §missing"))
        connection = sqlite3.connect(
            database_uri(path), _SECONDS_TO_WAIT, isolation_level=None, check_same_thread=False, uri=True
        )
        connection.row_factory = sqlite3.Row
        connection.execute("PRAGMA temp_store = MEMORY")
        return connection

    @contextmanager
    def snapshot(self) -> Iterator[Transaction]:
        """Read the exam as it stands at the first query. It never waits for a writer."""
        with closing(self._connect()) as connection:
            connection.execute("BEGIN")
            yield Transaction(connection)

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """Change the exam: all or nothing, and on the disk by the time that the block ends."""
        with self._writer, closing(self._connect()) as connection:
            connection.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; BEGIN IMMEDIATE")
            yield Transaction(connection)
            connection.execute("COMMIT")

    @contextmanager
    def showing(
        self, cards: Collection[int] | None = None, question: int | None = None, *, only_appealed: bool = False
    ) -> Iterator[Transaction]:
        """A snapshot in which the automatic marks of these cards, this question or else the whole exam are held.

        A mark is held before anybody sees it, so that no model then changes it unasked.
        """
        scope = CardScope(cards, question, only_appealed)
        while True:
            with self.snapshot() as db:
                if not db.cards.has_unseen_marks(scope):
                    yield db
                    return
            with self.writing() as db:
                db.cards.hold_unseen_marks(scope)

    def sheet_path(self, db: Transaction) -> Path:
        return self.folder / "sheet" / db.settings.file

    def load_sheet(self, db: Transaction) -> Sheet:
        """The first sheet, with the rubric's questions that have marks alone, whether or not it has their columns."""
        return load_sheet(self.sheet_path(db), options_for_rubric(db.settings.read_options, db.rubric))

    def model_folder(self, run: int) -> Path:
        return self.folder / "models" / str(run)

    def close(self) -> None:
        with self._writer:
            self._keeper.close()
