"""The process in which models learn. It runs one call at a time, can be killed at any moment, and ends with the server.

This module imports little, because the new process must load it before it can ignore Ctrl-C.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TypeVar

from konkyo._run.tasks import chosen_threads, limit_threads

_T = TypeVar("_T")
_SAFE_PATH = "PYTHONSAFEPATH"


def _exit_with_the_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(0)


def _serve(calls: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then kills this process.
    threading.Thread(target=_exit_with_the_server, daemon=True).start()
    if Path(sys.path[0]) == Path.cwd():  # Inherited from `python -m konkyo`.
        del sys.path[0]
    # One core stays free for the marker.
    limit_threads(chosen_threads() or max(1, (os.cpu_count() or 2) - 1))
    with suppress(EOFError, ConnectionError):
        while True:
            calls.send(calls.recv()())


class Worker:
    """One spawned process. A `ProcessPoolExecutor` would not do, since it cannot stop a call that is under way."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._calls, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end,), name="konkyo-training")
        # Otherwise a new Python imports from the working folder, which may hold a student's `random.py`.
        was_set = bool(os.environ.get(_SAFE_PATH))
        os.environ[_SAFE_PATH] = "1"
        try:
            self._process.start()
        finally:
            far_end.close()
            if not was_set:
                del os.environ[_SAFE_PATH]

    def call(self, function: Callable[[], _T]) -> _T:
        """Run a picklable function, and wait for its result. Raises `ChildProcessError` if the process dies."""
        try:
            self._calls.send(function)
            result: _T = self._calls.recv()
        except (EOFError, OSError) as error:
            raise ChildProcessError from error
        return result

    def is_alive(self) -> bool:
        return self._process.is_alive()

    def kill(self) -> None:
        """Returns once the process has gone, and so holds no file open."""
        self._process.kill()
        self._process.join()
