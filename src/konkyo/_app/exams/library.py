"""The folder of exams."""

from __future__ import annotations

import re
import secrets
import shutil
import sqlite3
import threading
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from konkyo._app.exams.caches import erase_shared_entries, start_caches
from konkyo._app.exams.errors import NotFoundError
from konkyo._app.exams.exam import DATABASE, Exam, now, to_json
from konkyo._app.exams.first_reading import first_reading
from konkyo._app.exams.kept_sheet import is_sheet_kept, keep_sheet
from konkyo._app.exams.llm_server import forget_server, has_server
from konkyo._app.exams.rereading import read_again
from konkyo._app.exams.views import ExamSummary
from konkyo._core.budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.files import atomic_file
from konkyo._core.permissions import make_tree_private
from konkyo._core.records import Reason
from konkyo._files import ReadOptions

_ID = re.compile("[0-9a-f]{16}")
_UNFINISHED = ".unfinished-"
"""Marks a folder that is being made or deleted, so that a crash leaves no half of an exam behind."""
_UNSAFE_IN_NAMES = re.compile(r'[\x00-\x1f\x7f\ud800-\udfff<>:"/\\|?*]')
_LONGEST_NAME = 60


def safe_file_name(name: str) -> str:
    """Keeps the end, where the extension is."""
    return _UNSAFE_IN_NAMES.sub("_", re.split(r"[/\\]", name)[-1])[-_LONGEST_NAME:].strip(". ") or "sheet"


def _opened(folder: Path) -> Exam:
    make_tree_private(folder)
    exam = Exam(folder)
    with exam.reading() as db:
        if is_sheet_kept(db):
            return exam
    with exam.writing() as db:
        if db.settings["started"]:
            keep_sheet(db, first_reading(exam, db))
        else:
            # An older reader may have made the preview, which must show what marking would start with.
            read_again(exam, db)
    return exam


class Library:
    def __init__(self, folder: Path, budget: Budget | None = None) -> None:
        """`budget` is the one that new exams start with. The folder is made when the first exam is."""
        self.folder, self._budget = folder.absolute(), budget or Budget()
        self._open: dict[str, Exam] = {}
        self._lock = threading.Lock()
        for leftover in self.folder.glob(f"{_UNFINISHED}*"):
            shutil.rmtree(leftover, ignore_errors=True)
        # A copy from a backup or a colleague comes with whatever permissions it had.
        for identifier in self.ids():
            make_tree_private(self.folder / identifier)

    def ids(self) -> list[str]:
        return sorted(path.parent.name for path in self.folder.glob(f"*/{DATABASE}") if _ID.fullmatch(path.parent.name))

    def _folder_of(self, identifier: str) -> Path:
        if not _ID.fullmatch(identifier) or not (self.folder / identifier / DATABASE).is_file():
            raise NotFoundError("exam", "試験")
        return self.folder / identifier

    def exam(self, identifier: str) -> Exam:
        with self._lock:
            folder = self._folder_of(identifier)
            if identifier not in self._open:
                try:
                    self._open[identifier] = _opened(folder)
                except sqlite3.DatabaseError as error:
                    raise InputError(
                        f"{folder / DATABASE} is damaged ({error}). Restore its folder from a backup.",
                        f"{folder / DATABASE} が壊れています（{error}）。バックアップからフォルダーを戻してください。",
                    ) from error
            return self._open[identifier]

    def summaries(self) -> list[ExamSummary]:
        """The newest first. One damaged exam does not hide the others."""
        return sorted(map(self._summary, self.ids()), key=lambda exam: exam.created, reverse=True)

    def _summary(self, identifier: str) -> ExamSummary:
        try:
            with self.exam(identifier).reading() as db:
                settings = db.settings
                answers, left = db.one("SELECT total(copies), total(copies * NOT (done OR automatic)) FROM cards")
        except InputError as error:
            return ExamSummary(identifier, identifier, problem=Reason("unreadable", error.message, error.message_ja))
        started = bool(settings["started"])
        return ExamSummary(identifier, settings["name"], settings["created"], started, int(answers), int(left))

    def create(
        self,
        name: str,
        content: bytes,
        reading: ReadOptions | None = None,
        seed: int | None = None,
        *,
        ask: bool = False,
    ) -> Exam:
        """Keep an uploaded sheet as an exam that has not started. `seed` fixes its random order.

        A file that shows no rows is refused, unless `ask` is set and another reading may mend it.
        """
        identifier, file = secrets.token_hex(8), safe_file_name(name)
        scratch = self.folder / f"{_UNFINISHED}{identifier}"
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        scratch.mkdir(mode=0o700)
        try:
            with atomic_file(scratch / "sheet" / file) as copy:
                copy.write_bytes(content)
            (scratch / DATABASE).touch()
            with closing(Exam(scratch)) as exam, exam.writing() as db:
                db.insert(
                    "exam",
                    name=Path(file.removesuffix(".zip")).stem,
                    created=now(),
                    file=file,
                    seed=secrets.randbits(32) if seed is None else seed,
                    reading=to_json(asdict(reading or ReadOptions())),
                    budget=to_json(asdict(self._budget)),
                )
                read_again(exam, db).require_mendable(ask)
            start_caches(scratch)
            make_tree_private(scratch)
            scratch.rename(self.folder / identifier)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        with self._lock:
            return self._open.setdefault(identifier, Exam(self.folder / identifier))

    def find(self, name: str, content: bytes) -> Exam | None:
        """The exam that was made from this very file, so that opening a sheet again resumes it."""
        for identifier in self.ids():
            copy = self.folder / identifier / "sheet" / safe_file_name(name)
            if copy.is_file() and copy.read_bytes() == content:
                return self.exam(identifier)
        return None

    def delete(self, identifier: str) -> None:
        """Delete the exam's folder, with its marks, history, sheet, models and caches, and its traces elsewhere."""
        doomed = self.folder / f"{_UNFINISHED}{identifier}"
        with self._lock:
            folder = self._folder_of(identifier)
            # First, so that if this fails the exam is still there to be deleted again.
            erase_shared_entries(folder, has_server(folder))
            forget_server(folder)
            if exam := self._open.pop(identifier, None):
                exam.close()
            folder.rename(doomed)
        shutil.rmtree(doomed)

    def close(self) -> None:
        with self._lock:
            while self._open:
                self._open.popitem()[1].close()
