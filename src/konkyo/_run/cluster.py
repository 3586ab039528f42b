"""Starting or joining Ray, so that it talks to no machine but those that the user named."""

from __future__ import annotations

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from unittest.mock import patch
from urllib.parse import urlsplit

from konkyo._core.errors import InputError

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
        f"--ray is {address!r}, but must be `local`, or the HOST:PORT that `ray start --head` printed, "
        "such as 10.0.0.5:6379."
    )


def _knock(place: tuple[str, int]) -> None:
    """Ray's head speaks gRPC. Its dashboard, whose port is often given by mistake, does not."""
    with socket.create_connection(place, _SECONDS_TO_ANSWER) as link, link.makefile("rb") as reply:
        if os.environ.get("RAY_USE_TLS", "").lower() not in ("1", "true"):
            link.sendall(_HTTP2_GREETING)
            if reply.read(4)[3:] != _HTTP2_SETTINGS:
                raise ConnectionError("something else is listening there")


def check_ray(address: str | None) -> None:
    """Fail at once on what Ray itself would retry for minutes."""
    if address is None:
        return
    if find_spec("ray") is None:
        raise InputError("--ray needs the ray extra. In Konkyo's folder, run: pip install '.[ray]'")
    if address == LOCAL:
        return
    place = _host_and_port(address)
    try:
        _knock(place)
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"No Ray cluster answers at {address} ({getattr(error, 'strerror', None) or error}). Check the address "
            "and that `ray start --head` is running there, or give --ray local."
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
            f"Cannot join the Ray cluster at {address}: {error} Run this on one of the cluster's machines, with the "
            f"same Python and Ray, or first add this one with `ray start --address={address} --num-cpus=0`."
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
            fault = "Ray's workers keep dying, most likely for want of memory. Start them with a lower --num-cpus"
        elif isinstance(cause, exceptions.OutOfDiskError | exceptions.ObjectStoreFullError):
            fault = "Ray has no room for its data. Make room in each machine's temporary folder, or set RAY_TMPDIR"
        elif isinstance(cause, exceptions.LocalRayletDiedError):
            fault = "Ray stopped on this machine. If it is part of a cluster, add it again with `ray start`"
        elif isinstance(cause, exceptions.ObjectLostError):
            fault = "Ray lost data when one of its machines stopped. Check them with `ray status`"
        else:
            fault = f"Ray failed with {type(cause).__name__}. Check the cluster with `ray status`"
        raise InputError(f"{fault}, and run the command again.") from error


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
