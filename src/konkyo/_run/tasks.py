"""Run one function over many tasks: in this process, in several, or on Ray."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from konkyo._core.errors import InputError
from konkyo._core.messages import tr

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

_function: Callable[[Any], Any]
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


@dataclass(frozen=True, kw_only=True)
class Needs:
    """Ray places tasks by these, and never waits for more than the cluster has."""

    memory: int = 0
    """Bytes."""
    gpu: bool = False
    """Take a GPU, if the cluster has any."""


def chosen_threads() -> int | None:
    """The user's own limit on each process's threads."""
    given = os.environ.get("OMP_NUM_THREADS", "")
    return int(given) if given.isdecimal() and int(given) > 0 else None


def limit_threads(count: int) -> None:
    """Keep a worker to its share of the cores, in the libraries that are loaded and in those still to come."""
    from threadpoolctl import threadpool_limits

    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(count)))
    threadpool_limits(count)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(count)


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
            raise InputError(tr("A worker process died, most likely for want of memory. Use fewer workers.")) from error
        finally:
            if running:
                held.close()


_ONE_CORE = Needs()


def run_tasks(
    function: Callable[[Task], Outcome],
    tasks: Iterable[Task],
    *,
    ray: str | None = None,
    workers: int = 1,
    needs: Needs = _ONE_CORE,
) -> Generator[tuple[int, Outcome]]:
    """Yield each task's index with `function(task)`, once each, in the order in which they finish.

    They run on Ray where `ray` is "local" or an address; otherwise in `workers` processes, or in this one if that is 1.
    `function` must be importable, or a `functools.partial` of one that is: it travels once, with all that it holds.
    `tasks` is read only a little ahead of the work. A task whose Ray worker dies is run again.
    """
    if ray is not None:
        from konkyo._run.ray_cluster import run_on_ray

        yield from run_on_ray(function, tasks, ray, needs)
    elif workers > 1:
        yield from run_in_processes(function, tasks, workers)
    else:
        yield from enumerate(map(function, tasks))
