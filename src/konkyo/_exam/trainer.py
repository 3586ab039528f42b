"""Keeps every exam's models up to date, in another process, so that no marker ever waits for one."""

from __future__ import annotations

import json
import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from konkyo._core.errors import InputError
from konkyo._exam.library import Library
from konkyo._exam.models import needs_training
from konkyo._exam.store import Exam
from konkyo._exam.training import record_failure

_DIED = [
    "Training stopped unexpectedly, perhaps for lack of memory. Try again, or choose the quick model.",
    "学習が途中で止まりました。メモリ不足かもしれません。もう一度試すか、「高速」モデルを選んでください。",
]


class Trainer:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._changed = threading.Condition()
        self._to_check: dict[str, None] = {}
        self._watched: dict[str, int] = {}
        self._training: str | None = None
        self._worker: subprocess.Popen[bytes] | None = None
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="trainer", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def check(self, exam: str, watched: int | None = None) -> None:
        """Have a look at this exam soon. Returns at once. A question that somebody is watching goes before others."""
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
        with self._changed:
            self._stopping = True
            self._end_worker()
            self._changed.notify()
        self._thread.join()

    def _end_worker(self) -> None:
        worker, self._worker = self._worker, None
        if worker is not None:
            worker.kill()
            with suppress(OSError):
                worker.wait()
                assert worker.stdin is not None
                worker.stdin.close()

    def _live_worker(self) -> subprocess.Popen[bytes]:
        if self._worker is None or self._worker.poll() is not None:
            # One core stays free for the marker.
            environment = {"OMP_NUM_THREADS": str(max(1, (os.cpu_count() or 2) - 1)), **os.environ}
            self._worker = subprocess.Popen(
                [sys.executable, "-P", "-m", "konkyo._exam.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=environment,
            )
        return self._worker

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
        with exam.reading() as db:
            due = [question for question in db.all("SELECT * FROM questions") if needs_training(db, question)]
        if due:
            self._train(exam, next((own for own in due if own["id"] == self._watched.get(exam.id)), due[0]))
            self.check(exam.id)

    def _train(self, exam: Exam, question: Any) -> None:
        with self._changed:
            with exam.reading() as db:
                if self._stopping or not needs_training(db, question := db.question(question["id"])):
                    return
            self._training, worker = exam.id, self._live_worker()
        assert worker.stdin is not None and worker.stdout is not None
        reply = b""
        with suppress(OSError, ValueError):
            worker.stdin.write(json.dumps([str(exam.folder), question["id"], question["in_groups"]]).encode() + b"\n")
            worker.stdin.flush()
            reply = worker.stdout.readline()
        with self._changed:
            self._training, was_ended = None, self._worker is not worker
        if not was_ended and (fault := json.loads(reply) if reply else _DIED):
            record_failure(exam, question, *fault)
