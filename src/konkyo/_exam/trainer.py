"""Decide when each exam's models learn again, and have the worker do it, so that no marker ever waits for one."""

from __future__ import annotations

import atexit
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from konkyo._core.errors import InputError
from konkyo._core.messages import Text, tr
from konkyo._exam.library import Library
from konkyo._exam.models import needs_training
from konkyo._exam.store import Exam
from konkyo._exam.training import record_failure, run_job
from konkyo._exam.worker import Worker

_DIED = tr("Training stopped unexpectedly, perhaps for lack of memory. Try again, or choose the quick model.")


class Trainer:
    """A thread that takes the exams in turn, one question a turn."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._changed = threading.Condition()
        self._to_check: dict[str, None] = {}
        self._watched: dict[str, int] = {}
        self._training: str | None = None
        self._worker: Worker | None = None
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="trainer", daemon=True)

    def start(self) -> None:
        self._thread.start()
        # A forced shutdown skips `stop`, and Python would then wait for the worker for ever.
        atexit.register(self.stop)

    def check(self, exam: str, watched: int | None = None) -> None:
        """Queue this exam for any training that is due, and return at once. The `watched` question goes first."""
        with self._changed:
            if watched is not None:
                self._watched[exam] = watched
            self._to_check[exam] = None
            self._changed.notify()

    @contextmanager
    def keeping_off(self, exam: str) -> Iterator[None]:
        """End any training on this exam, and start none until the block ends."""
        with self._changed:
            if self._training == exam:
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
                logging.getLogger(__name__).exception("Could not train exam %s", identifier)

    def _bring_up_to_date(self, exam: Exam) -> None:
        with exam.snapshot() as db:
            due = [question.id for question in db.questions() if needs_training(db, question)]
        if due:
            watched = self._watched.get(exam.id, 0)
            self._train(exam, watched if watched in due else due[0])
            self.check(exam.id)

    def _train(self, exam: Exam, number: int) -> None:
        with self._changed:
            with exam.snapshot() as db:
                if self._stopping or not needs_training(db, question := db.question(number)):
                    return
            if self._worker is None or not self._worker.is_alive():
                self._worker = Worker()
            self._training, worker = exam.id, self._worker
        fault: Text | None
        try:
            fault = worker.call(partial(run_job, exam.folder, number, in_groups=question.in_groups))
        except ChildProcessError:
            fault = _DIED
        with self._changed:
            self._training, was_ended = None, self._worker is not worker
        if fault and not was_ended:
            record_failure(exam, question, fault)
