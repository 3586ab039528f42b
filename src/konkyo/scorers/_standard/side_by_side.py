"""Independent pieces of training, each in its own thread. Small batches keep whole cores busier than shared ones."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from functools import partial
from typing import TypeVar

import torch

from konkyo._core.progress import Progress

Outcome = TypeVar("Outcome")
_SECONDS_BETWEEN_REPORTS = 0.25


def side_by_side(pieces: Sequence[Callable[[Progress], Outcome]], task: str, progress: Progress) -> list[Outcome]:
    """Each piece's outcome, in order. `progress` is called from this thread alone, and may raise to stop them all."""
    threads, done, stopped = torch.get_num_threads(), [0.0] * len(pieces), threading.Event()

    def note(index: int, _: str, share: float) -> None:
        if stopped.is_set():
            raise CancelledError
        done[index] = share

    workers = len(pieces) if threads > 1 else 1
    try:
        with ThreadPoolExecutor(
            workers, initializer=torch.set_num_threads, initargs=(max(1, threads // workers),)
        ) as pool:
            futures = [pool.submit(piece, partial(note, index)) for index, piece in enumerate(pieces)]
            try:
                waiting = set(futures)
                while waiting:
                    finished, waiting = wait(waiting, _SECONDS_BETWEEN_REPORTS, FIRST_EXCEPTION)
                    for future in finished:
                        future.result()
                    progress(task, sum(done) / len(pieces))
            finally:
                stopped.set()
    finally:
        torch.set_num_threads(threads)
    return [future.result() for future in futures]
