"""What a task takes of a machine."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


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
