"""One function over many tasks, wherever the user wants it run."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from typing import TypeVar

from konkyo._run.needs import Needs

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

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
        from konkyo._run.on_ray import run_on_ray

        yield from run_on_ray(function, tasks, ray, needs)
    elif workers > 1:
        from konkyo._run.in_processes import run_in_processes

        yield from run_in_processes(function, tasks, workers)
    else:
        yield from enumerate(map(function, tasks))
