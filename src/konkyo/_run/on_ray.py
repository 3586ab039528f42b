"""Tasks on a Ray cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import suppress
from importlib.metadata import version
from itertools import islice
from typing import Any

from konkyo._core.errors import InputError
from konkyo._run.cluster import connected
from konkyo._run.needs import Needs, chosen_threads, limit_threads

_RETRIES = 5
_SECONDS_BETWEEN_LOOKS = 5
_SAME_KONKYO = "Install the same version of Konkyo, with the ray extra, on every machine of the cluster."


def _call(function: Callable[[Any], Any], task: Any, threads: int, wanted_version: str) -> Any:
    if version("konkyo") != wanted_version:
        raise InputError(f"A worker has Konkyo {version('konkyo')}, and this is {wanted_version}. {_SAME_KONKYO}")
    limit_threads(threads)
    return function(task)


def _working_nodes() -> list[dict[str, float]]:
    """The resources of each node that can run a task. With none, Ray would wait for ever."""
    import ray

    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU", 0) >= 1]
    if not nodes:
        raise InputError("The Ray cluster has no cores to work on. Add a machine with `ray start`, and run again.")
    return nodes


def resources_for(needs: Needs, count: int | None, nodes: Sequence[Mapping[str, float]]) -> dict[str, int]:
    """What to ask for each of `count` tasks. A few tasks share all the cores; many take one each."""
    gpus = int(needs.gpu and any(node.get("GPU", 0) >= 1 for node in nodes))
    nodes = [node for node in nodes if node.get("GPU", 0) >= gpus]
    cores = [int(node["CPU"]) for node in nodes]
    shares = (share for share in range(min(cores), 1, -1) if count and sum(c // share for c in cores) >= count)
    memory = min([needs.memory, *(int(node.get("memory", 0)) for node in nodes)])
    return {"num_cpus": next(shares, 1), "num_gpus": gpus, "memory": memory}


def _outcome(reference: Any) -> Any:
    import ray

    try:
        return ray.get(reference)
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, InputError):
            raise error.cause from None
        if "No module named 'konkyo" in str(error):
            raise InputError(f"A worker cannot import Konkyo. {_SAME_KONKYO}") from error
        raise


def run_on_ray(
    function: Callable[[Any], Any], tasks: Iterable[Any], address: str, needs: Needs
) -> Iterator[tuple[int, Any]]:
    with connected(address):
        import ray

        resources = resources_for(needs, len(tasks) if isinstance(tasks, Sized) else None, _working_nodes())
        remote = ray.remote(max_retries=_RETRIES, **resources)(_call)  # type: ignore[call-overload]
        fixed = (chosen_threads() or resources["num_cpus"], version("konkyo"))
        stored, waiting = ray.put(function), enumerate(tasks)
        running: dict[Any, int] = {}
        try:
            while True:
                # Counted anew each time, so that machines that join midway get work too.
                room = 2 * int(sum(node["CPU"] for node in _working_nodes())) - len(running)
                for index, task in islice(waiting, max(0, room)):
                    running[remote.remote(stored, task, *fixed)] = index
                if not running:
                    return
                for reference in ray.wait(list(running), timeout=_SECONDS_BETWEEN_LOOKS)[0]:
                    yield running.pop(reference), _outcome(reference)
        finally:
            for reference in running:
                # Where Ray has died, this fails too, and must not hide why.
                with suppress(ray.exceptions.RayError, ConnectionError):
                    ray.cancel(reference, force=True)
