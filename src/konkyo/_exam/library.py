"""The folder of exams, with what is kept beside each: its caches, and its language model's server."""

from __future__ import annotations

import hashlib
import json
import os
import re
import secrets
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from konkyo._core.error_budget import Budget
from konkyo._core.errors import InputError, cause_of
from konkyo._core.files import atomic_file, make_private, make_tree_private
from konkyo._core.messages import tr
from konkyo._core.records import Reason
from konkyo._exam.store import DATABASE, Exam, NotFoundError, StorageError, Transaction
from konkyo._exam.upload import read_again
from konkyo._exam.views import ExamSummary
from konkyo._files import ReadOptions
from konkyo.scorers._base import Settings
from konkyo.scorers._cache import cache_folder, caches_in, open_cache
from konkyo.scorers._llm import KEY_VARIABLE, OPTIONS, Address, value_of
from konkyo.scorers._registry import AUTO_MODEL, scorer_class

_ID = re.compile("[0-9a-f]{16}")
_UNFINISHED = ".unfinished-"
"""Marks a folder that is being made or deleted, so that a crash leaves no half of an exam behind."""
_UNSAFE_IN_NAMES = re.compile(r'[\x00-\x1f\x7f\ud800-\udfff<>:"/\\|?*]')
_LONGEST_NAME = 60
_CACHE = "cache"
_NEVER_SHARED = "never-shared"
"""An empty file. An exam without it began when Konkyo kept these things in the user's cache folder."""


# An exam's readings and replies. They are kept in its folder, so that they are deleted with it.


def exam_caches(exam_folder: Path) -> AbstractContextManager[None]:
    """Keep the caches in the exam's folder. Every model that reads its answers runs in this block."""
    return caches_in(exam_folder / _CACHE)


def _start_caches(exam_folder: Path) -> None:
    (exam_folder / _CACHE).mkdir()
    (exam_folder / _CACHE / _NEVER_SHARED).touch()


def _erase_shared_entries(exam_folder: Path, had_server: bool) -> None:
    """Erase what an older exam may have left in the user's cache folder. Nothing there says whose an entry is.

    So all the readings go, which costs only time. If the exam had a language model, so do all the replies of that age.
    """
    if not (exam_folder / _CACHE / _NEVER_SHARED).exists():
        open_cache("readings").erase_bare_hashes()
        if had_server:
            open_cache("replies").erase_bare_hashes()


# The language model's server that an exam may use. It is kept outside the exam, which may come from anyone.


@dataclass(frozen=True)
class Server:
    url: str
    name: str
    allow: str = ""
    """The host of `url`, as consent to send answers off this machine."""


def _server_file(exam_folder: Path) -> Path:
    return cache_folder() / "servers" / hashlib.sha256(os.fsencode(exam_folder.resolve())).hexdigest()


def offered_server() -> Server:
    """What `konkyo serve` was started with. No exam uses it until somebody chooses it there."""
    return Server(*(value_of(option, None) for option in OPTIONS))


def chosen_server(exam: Exam) -> Server | None:
    try:
        stored = json.loads(_server_file(exam.folder).read_bytes())
    except (OSError, ValueError):
        return None
    return Server(stored["url"], stored["name"], stored.get("allow", ""))


def _checked(server: Server) -> Settings:
    settings = Settings(device="auto", llm_url=server.url, llm_name=server.name, llm_allow=server.allow)
    Address.of(settings).require()
    if os.environ.get(KEY_VARIABLE) and server.url != offered_server().url:
        raise InputError(
            tr(
                "The key in {key_variable} goes only to the address that Konkyo was started with. Start it again with "
                "--llm-url {url}, or without the key.",
                key_variable=KEY_VARIABLE,
                url=server.url,
            )
        )
    return settings


def choose_server(exam: Exam, server: Server) -> None:
    """Let an exam use a server, and retry any failed learning. Another model's marks come as an offer."""
    _checked(server)
    is_another_model = (before := chosen_server(exam)) is not None and before.name.strip() != server.name.strip()
    try:
        _server_file(exam.folder).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with atomic_file(_server_file(exam.folder)) as scratch:
            scratch.write_text(json.dumps({"url": server.url, "name": server.name, "allow": server.allow}))
            make_private(scratch)
    except OSError as error:
        raise InputError(
            tr(
                "Cannot write in {cache_folder}: {strerror}. Set KONKYO_CACHE to a folder.",
                cache_folder=cache_folder(),
                strerror=cause_of(error),
            )
        ) from error
    with exam.writing() as db:
        must_learn = is_another_model and scorer_class(db.settings.model).info.asks_server
        for question in db.questions():
            if question.finalised is None:
                asked = question.asked or (must_learn and question.run is not None)
                db.update_question(question.id, failure=None, suggested=None, epoch=question.epoch + 1, asked=asked)


def settings_for(exam: Exam, model: str) -> Settings:
    if not scorer_class(model).info.asks_server:
        return Settings(device="auto")
    if (server := chosen_server(exam)) is None:
        raise InputError(
            tr("No language model's server is chosen for this exam, so nothing was sent. Choose one in Settings.")
        )
    return _checked(server)


# The folder of exams.


def safe_file_name(name: str) -> str:
    """A name that any system can store. A long one keeps its end, where the extension is."""
    return _UNSAFE_IN_NAMES.sub("_", re.split(r"[/\\]", name)[-1])[-_LONGEST_NAME:].strip(". ") or "sheet"


def _opened(folder: Path) -> Exam:
    make_tree_private(folder)
    exam = Exam(folder)
    with exam.snapshot() as db:
        if db.settings.started or not db.settings.file:
            return exam
    with exam.writing() as db:
        # An older reader may have made the preview, which must show what marking would start with.
        read_again(exam, db)
    return exam


class Library:
    """A folder of exams, which is made when the first exam is. New ones start with `budget`."""

    def __init__(self, folder: Path, budget: Budget | None = None) -> None:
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
            raise NotFoundError(tr("exam §missing"))
        return self.folder / identifier

    def exam(self, identifier: str) -> Exam:
        with self._lock:
            folder = self._folder_of(identifier)
            if identifier not in self._open:
                try:
                    self._open[identifier] = _opened(folder)
                except StorageError as error:
                    raise InputError(
                        tr(
                            "{folder} is damaged ({error}). Restore its folder from a backup.",
                            folder=folder / DATABASE,
                            error=error,
                        )
                    ) from error
            return self._open[identifier]

    def summaries(self) -> list[ExamSummary]:
        """List the exams, the newest first. One damaged exam does not hide the others."""
        return sorted(map(self._summary, self.ids()), key=lambda exam: exam.created, reverse=True)

    def _summary(self, identifier: str) -> ExamSummary:
        try:
            with self.exam(identifier).snapshot() as db:
                settings, (answers, left) = db.settings, db.answers.counts()
        except InputError as error:
            return ExamSummary(identifier, identifier, problem=Reason("unreadable", error.text))
        return ExamSummary(identifier, settings.name, settings.created, settings.started, answers, left)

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
        file = safe_file_name(name)

        def keep_sheet(exam: Exam, db: Transaction) -> None:
            db.update_settings(file=file, read_options=reading or ReadOptions())
            with atomic_file(exam.sheet_path(db)) as copy:
                copy.write_bytes(content)
            read_again(exam, db).require_mendable(ask)

        return self.create_empty(Path(file.removesuffix(".zip")).stem, keep_sheet, seed)

    def create_empty(
        self, title: str, then: Callable[[Exam, Transaction], None] | None = None, seed: int | None = None
    ) -> Exam:
        """Make an exam that has no sheet. `then` fills it in before anybody can see it."""
        identifier = secrets.token_hex(8)
        scratch = self.folder / f"{_UNFINISHED}{identifier}"
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        scratch.mkdir(mode=0o700)
        try:
            (scratch / DATABASE).touch()
            with closing(Exam(scratch)) as exam, exam.writing() as db:
                seed = secrets.randbits(32) if seed is None else seed
                db.setup.create_exam(title, "", seed, AUTO_MODEL, ReadOptions(), self._budget)
                if then:
                    then(exam, db)
            _start_caches(scratch)
            make_tree_private(scratch)
            scratch.rename(self.folder / identifier)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        with self._lock:
            return self._open.setdefault(identifier, Exam(self.folder / identifier))

    @contextmanager
    def upload(self, name: str, content: bytes) -> Iterator[Path]:
        """An uploaded file, for as long as the block. It lies among the exams, so a crash leaves it nowhere else."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=_UNFINISHED, dir=self.folder) as scratch:
            (path := Path(scratch, safe_file_name(name))).write_bytes(content)
            yield path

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
            _erase_shared_entries(folder, _server_file(folder).exists())
            _server_file(folder).unlink(missing_ok=True)
            if exam := self._open.pop(identifier, None):
                exam.close()
            folder.rename(doomed)
        shutil.rmtree(doomed)

    def close(self) -> None:
        with self._lock:
            while self._open:
                self._open.popitem()[1].close()
