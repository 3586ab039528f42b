"""Decide when each exam's models learn again, and have a worker do it, so that no marker ever waits for one."""

from __future__ import annotations

import atexit
import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._exam.library import Library
from konkyo._exam.models import needs_training
from konkyo._exam.store import Exam
from konkyo._exam.training import record_failure, run_job
from konkyo._exam.worker import Worker

_Fault = TypeVar("_Fault")
_DIED = tr("Training stopped unexpectedly, perhaps for lack of memory. Try again, or choose the quick model.")


class Background(ABC):
    """A thread that takes the exams in turn, and gives one job a turn to its worker."""

    def __init__(self, library: Library, name: str) -> None:
        self._library = library
        self._changed = threading.Condition()
        self._to_check: dict[str, None] = {}
        self._busy_with: str | None = None
        self._worker: Worker | None = None
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()
        # A forced shutdown skips `stop`, and Python would then wait for the worker for ever.
        atexit.register(self.stop)

    def check(self, exam: str) -> None:
        """Queue this exam for any work that is due, and return at once."""
        with self._changed:
            self._to_check[exam] = None
            self._changed.notify()

    @contextmanager
    def keeping_off(self, exam: str) -> Iterator[None]:
        """End any work on this exam, and start none until the block ends."""
        with self._changed:
            if self._busy_with == exam:
                self._end_worker()
            yield

    def stop(self) -> None:
        atexit.unregister(self.stop)
        with self._changed:
            self._stopping = True
            self._end_worker()
            self._changed.notify()
        self._thread.join()

    def _end_worker(self) -> None:
        worker, self._worker = self._worker, None
        if worker is not None:
            worker.kill()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._to_check or self._stopping)
                if self._stopping:
                    return
                identifier = next(iter(self._to_check))
                del self._to_check[identifier]
            try:
                self._bring_up_to_date(self._library.exam(identifier))
            except InputError:
                continue  # It has been deleted.
            except Exception:
                logging.getLogger(__name__).exception("The %s failed on exam %s", self._thread.name, identifier)

    @abstractmethod
    def _bring_up_to_date(self, exam: Exam) -> None:
        """Take one turn, and `check` the exam again if more is due."""

    def _work(
        self, exam: Exam, is_due: Callable[[], bool], job: Callable[[], _Fault | None], died: _Fault
    ) -> _Fault | None:
        """Run a job in the worker if it is still due, and give its fault. One that was ended on purpose has none."""
        with self._changed:
            if self._stopping or not is_due():
                return None
            if self._worker is None or not self._worker.is_alive():
                self._worker = Worker()
            self._busy_with, worker = exam.id, self._worker
        try:
            fault = worker.call(job)
        except ChildProcessError:
            fault = died
        with self._changed:
            self._busy_with = None
            return fault if self._worker is worker else None


class Trainer(Background):
    """Trains one question a turn."""

    def __init__(self, library: Library) -> None:
        super().__init__(library, "trainer")
        self._watched: dict[str, int] = {}

    def check(self, exam: str, watched: int | None = None) -> None:
        """The `watched` question goes first."""
        if watched is not None:
            self._watched[exam] = watched
        super().check(exam)

    def _bring_up_to_date(self, exam: Exam) -> None:
        with exam.snapshot() as db:
            due = {question.id: question for question in db.questions() if needs_training(db, question)}
        if not due:
            return
        question = due.get(self._watched.get(exam.id, 0)) or next(iter(due.values()))

        def is_due() -> bool:
            with exam.snapshot() as db:
                return db.question(question.id) == question and needs_training(db, question)

        job = partial(run_job, exam.folder, question.id, in_groups=question.in_groups)
        if fault := self._work(exam, is_due, job, _DIED):
            record_failure(exam, question, fault)
        self.check(exam.id)
