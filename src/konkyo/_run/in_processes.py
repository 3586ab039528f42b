"""Tasks in spawned processes on this machine."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from itertools import islice
from multiprocessing.connection import Connection
from typing import Any

from konkyo._core.errors import InputError
from konkyo._run.needs import chosen_threads, limit_threads

_function: Callable[[Any], Any]


def _exit_when_closed(lifeline: Connection) -> None:
    with suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(1)


def _start_worker(function: Callable[[Any], Any], threads: int, lifeline: Connection) -> None:
    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker without a traceback.
    threading.Thread(target=_exit_when_closed, args=(lifeline,), daemon=True).start()
    limit_threads(threads)


def _call(task: Any) -> Any:
    return _function(task)


def run_in_processes(function: Callable[[Any], Any], tasks: Iterable[Any], workers: int) -> Iterator[tuple[int, Any]]:
    context = multiprocessing.get_context("spawn")
    # Only this process holds the pipe open, so the workers end with it even if it is killed outright.
    lifeline, held = context.Pipe(duplex=False)
    threads = chosen_threads() or max(1, (os.cpu_count() or 1) // workers)
    waiting = enumerate(tasks)
    running: dict[Future[Any], int] = {}
    with lifeline, held, ProcessPoolExecutor(workers, context, _start_worker, (function, threads, lifeline)) as pool:
        try:
            while True:
                for index, task in islice(waiting, 2 * workers - len(running)):
                    running[pool.submit(_call, task)] = index
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()
        except BrokenProcessPool as error:
            raise InputError("A worker process died, most likely for want of memory. Use fewer workers.") from error
        finally:
            if running:
                held.close()
