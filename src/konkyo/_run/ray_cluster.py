"""Start or join a Ray cluster, ship files to its workers, and run tasks there."""

from __future__ import annotations

import logging
import os
import secrets
import shutil
import socket
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from konkyo._core.errors import InputError, cause_of
from konkyo._core.messages import tr
from konkyo._run.tasks import Needs, chosen_threads, limit_threads

LOCAL = "local"
_SECONDS_TO_ANSWER = 10
_HTTP2_GREETING, _HTTP2_SETTINGS = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", b"\x04"

RAY_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Despite its name, this holds on every system. Without it, Ray finds its own address by opening a socket towards
    # a public DNS server, and listens on every interface even when it is told to use 127.0.0.1.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # Under `uv run`, Ray would send the working folder to every worker, and install packages there.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    # The first task that fails is reported; Ray would print a traceback for each of the others.
    "RAY_IGNORE_UNHANDLED_ERRORS": "1",
}
NO_TPUS = {"TPU": 0.0}
"""Where Ray finds a TPU, it asks Google's metadata server about it."""

_RETRIES = 5
_SECONDS_BETWEEN_LOOKS = 5
_SAME_KONKYO = tr("Install the same version of Konkyo, with the ray extra, on every machine of the cluster.")
_CHUNK_BYTES = 16 * 2**20
_SECONDS_TO_TIDY = 10
_OTHER_FRAMEWORKS = (".h5", ".msgpack", ".onnx", ".ot")


@contextmanager
def without_head_services() -> Iterator[None]:
    """Start a head node without Ray's API server and autoscaler, for which `ray.init` has no switch.

    Even with the dashboard and usage statistics off, the first asks three clouds' metadata servers where it is
    running. The second serves metrics on every interface. A Ray that renames either fails here, and does not run them.
    """
    from ray._private.node import Node

    with patch.object(Node, "start_api_server"), patch.object(Node, "start_monitor"):
        yield


def _host_and_port(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{address}")
        if parts.netloc == address and parts.hostname and parts.port:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise InputError(
        tr(
            "--ray is {address!r}, but must be `local`, or the HOST:PORT that `ray start --head` printed, "
            "such as 10.0.0.5:6379.",
            address=address,
        )
    )


def _knock(place: tuple[str, int]) -> None:
    """Ray's head speaks gRPC. Its dashboard, whose port is often given by mistake, does not."""
    with socket.create_connection(place, _SECONDS_TO_ANSWER) as link, link.makefile("rb") as reply:
        if os.environ.get("RAY_USE_TLS", "").lower() not in ("1", "true"):
            link.sendall(_HTTP2_GREETING)
            if reply.read(4)[3:] != _HTTP2_SETTINGS:
                raise ConnectionError(tr("something else is listening there"))


def check_ray(address: str | None) -> None:
    """Fail at once on what Ray itself would retry for minutes."""
    if address is None:
        return
    if find_spec("ray") is None:
        raise InputError(tr("--ray needs the ray extra. In Konkyo's folder, run: pip install '.[ray]'"))
    if address == LOCAL:
        return
    place = _host_and_port(address)
    try:
        _knock(place)
    except (OSError, UnicodeError) as error:
        raise InputError(
            tr(
                "No Ray cluster answers at {address} ({error}). Check the address and that `ray start "
                "--head` is running there, or give --ray local.",
                address=address,
                error=cause_of(error),
            )
        ) from error


def _start_local() -> None:
    import ray
    from ray._private import ray_constants

    # The environment comes too late where the caller has imported Ray already.
    with without_head_services(), patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False):
        ray.init(LOCAL, include_dashboard=False, resources=NO_TPUS, log_to_driver=False, logging_level=logging.ERROR)


def _join(address: str) -> None:
    import ray
    from ray._private import ray_constants

    try:
        with patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False):
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise InputError(
            tr(
                "Cannot join the Ray cluster at {address}: {error} Run this on one of the cluster's "
                "machines, with the same Python and Ray, or first add this one with `ray start "
                "--address={address} --num-cpus=0`.",
                address=address,
                error=error,
            )
        ) from error


@contextmanager
def _explaining_failures() -> Iterator[None]:
    """Give each failure of Ray's a message with its mend, be it met here or in a task. A task's bug stays as it is."""
    from ray import exceptions

    try:
        yield
    except exceptions.RayError as error:
        cause = error.cause if isinstance(error, exceptions.RayTaskError) else error
        if not isinstance(cause, exceptions.RayError):
            raise
        dying = (exceptions.WorkerCrashedError, exceptions.NodeDiedError, exceptions.OutOfMemoryError)
        if isinstance(cause, dying):
            fault = tr("Ray's workers keep dying, most likely for want of memory. Start them with a lower --num-cpus")
        elif isinstance(cause, exceptions.OutOfDiskError | exceptions.ObjectStoreFullError):
            fault = tr("Ray has no room for its data. Make room in each machine's temporary folder, or set RAY_TMPDIR")
        elif isinstance(cause, exceptions.LocalRayletDiedError):
            fault = tr("Ray stopped on this machine. If it is part of a cluster, add it again with `ray start`")
        elif isinstance(cause, exceptions.ObjectLostError):
            fault = tr("Ray lost data when one of its machines stopped. Check them with `ray status`")
        else:
            fault = tr("Ray failed with {name}. Check the cluster with `ray status`", name=type(cause).__name__)
        raise InputError(tr("{fault}, and run the command again.", fault=fault)) from error


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Use Ray inside the block. A connection that is already open is used as it is, and left open."""
    check_ray(address)
    with patch.dict(os.environ, RAY_ENVIRONMENT), _explaining_failures():
        import ray

        if ray.is_initialized():
            yield
            return
        try:
            _start_local() if address == LOCAL else _join(address)
            yield
        finally:
            ray.shutdown()


def _call(function: Callable[[Any], Any], task: Any, threads: int, wanted_version: str) -> Any:
    if version("konkyo") != wanted_version:
        raise InputError(
            tr(
                "A worker has Konkyo {value}, and this is {wanted_version}. {same_konkyo}",
                value=version("konkyo"),
                wanted_version=wanted_version,
                same_konkyo=_SAME_KONKYO,
            )
        )
    limit_threads(threads)
    return function(task)


def _working_nodes() -> list[dict[str, float]]:
    """The resources of each node that can run a task. With none, Ray would wait for ever."""
    import ray

    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU", 0) >= 1]
    if not nodes:
        raise InputError(tr("The Ray cluster has no cores to work on. Add a machine with `ray start`, and run again."))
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
            raise InputError(tr("A worker cannot import Konkyo. {same_konkyo}", same_konkyo=_SAME_KONKYO)) from error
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


def _depot(run: str) -> Path:
    return Path(tempfile.gettempdir()) / f"konkyo-{run}"


def _clear_depot(run: str) -> None:
    shutil.rmtree(_depot(run), ignore_errors=True)


@dataclass(frozen=True)
class Parcel:
    """A file or folder on the machine that runs the command."""

    run: str
    label: str
    source: Path
    is_folder: bool = False
    chunks: Mapping[str, Sequence[Any]] | None = field(default=None, compare=False)
    """Each file's pieces in Ray's object store. None where the workers are on this machine."""

    def open(self) -> str:
        """Its path on the worker that calls this. It is written once for all the workers of a machine."""
        if self.chunks is None:
            return str(self.source.resolve() if self.is_folder else self.source)
        import ray
        from filelock import FileLock

        depot = _depot(self.run)
        folder, unfinished = depot / self.label, depot / f"{self.label}.part"
        try:
            depot.mkdir(mode=0o700, exist_ok=True)
            with FileLock(depot / f"{self.label}.lock"):
                if not folder.exists():
                    unfinished.mkdir(exist_ok=True)
                    for name, chunks in self.chunks.items():
                        with (unfinished / name).open("wb") as file:
                            file.writelines(ray.get(chunk) for chunk in chunks)
                    unfinished.rename(folder)
        except OSError as error:
            raise InputError(
                tr(
                    "A worker cannot keep its copy of {source} in {parent}: {strerror}. Make room there, or set "
                    "TMPDIR before `ray start`.",
                    source=self.source,
                    parent=depot.parent,
                    strerror=cause_of(error),
                )
            ) from error
        return str((folder if self.is_folder else folder / self.source.name).resolve())


def _files_to_send(source: Path) -> list[Path]:
    """A published encoder's folder holds the same weights in several formats, of which one is read."""
    if not source.is_dir():
        return [source]
    files = [path for path in sorted(source.iterdir()) if path.is_file()]
    unread = (*_OTHER_FRAMEWORKS, *([".bin"] if any(path.suffix == ".safetensors" for path in files) else []))
    return [path for path in files if path.suffix not in unread]


def _store(source: Path) -> dict[str, list[Any]]:
    import ray

    chunks: dict[str, list[Any]] = {}
    try:
        for path in _files_to_send(source):
            chunks[path.name] = []
            with path.open("rb") as file:
                while chunk := file.read(_CHUNK_BYTES):
                    chunks[path.name].append(ray.put(chunk))
    except OSError as error:
        raise InputError(
            tr(
                "Cannot read {source}: {strerror}. Check the name and the folder.",
                source=source,
                strerror=cause_of(error),
            )
        ) from error
    return chunks


def _clear_depots(run: str) -> None:
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    clear = ray.remote(num_cpus=0, max_retries=0)(_clear_depot)
    # A cluster that has gone must not hide the error that says so.
    with suppress(ray.exceptions.RayError):
        places = [NodeAffinitySchedulingStrategy(node["NodeID"], soft=False) for node in ray.nodes() if node["Alive"]]
        tidying = [clear.options(scheduling_strategy=place).remote(run) for place in places]
        ray.wait(tidying, num_returns=len(tidying), timeout=_SECONDS_TO_TIDY)


@contextmanager
def shipping(address: str) -> Iterator[Callable[[str, Path], Parcel]]:
    """Connect, and yield a function from a label and a path to its parcel. The workers' copies end with the block."""
    run = secrets.token_hex(12)

    def ship(label: str, source: Path) -> Parcel:
        source = source.absolute()
        return Parcel(run, label, source, source.is_dir(), None if address == LOCAL else _store(source))

    with connected(address):
        try:
            yield ship
        finally:
            if address != LOCAL:
                _clear_depots(run)
