"""Files that travel to the workers through Ray, so that they need neither a shared disk nor the internet."""

from __future__ import annotations

import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from konkyo._core.errors import InputError
from konkyo._run.cluster import LOCAL, connected

_CHUNK_BYTES = 16 * 2**20
_SECONDS_TO_TIDY = 10
_OTHER_FRAMEWORKS = (".h5", ".msgpack", ".onnx", ".ot")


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
                f"A worker cannot keep its copy of {self.source} in {depot.parent}: {error.strerror or error}. "
                "Make room there, or set TMPDIR before `ray start`."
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
        raise InputError(f"Cannot read {source}: {error.strerror or error}. Check the name and the folder.") from error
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
