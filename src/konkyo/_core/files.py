"""Outputs appear whole or not at all, and never in place of an input."""

from __future__ import annotations

import errno
import os
import secrets
import shutil
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from konkyo._core.errors import InputError

_STARTED = time.time()
_unfinished: dict[Path, int] = {}
"""Each scratch path in use, and the process that made it."""
_waiting: ContextVar[list[tuple[Path, Path]] | None] = ContextVar("waiting", default=None)


def refuse_overwriting(output: Path, *inputs: Path | None) -> None:
    """Refuse an output that is an input, by any name or link, or a folder that holds one."""
    for source in inputs:
        if source is None or not source.exists() or not output.exists():
            continue
        if output.samefile(source) or any(output.samefile(folder) for folder in source.resolve().parents):
            raise InputError(f"{output} would overwrite the input {source}. Give -o another name.")


def check_writable(output: Path) -> None:
    """Fail before long work, rather than after it."""
    folder = next(parent for parent in output.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(
            f"Cannot write {output}: {folder} is not a folder that you can write to. Give -o another path."
        )


def _remove(path: Path) -> None:
    """As far as it can: tidying up must not hide the error that caused it."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(OSError):
            path.unlink()


def discard_unfinished() -> None:
    """For a process that is about to die without unwinding."""
    for scratch, owner in list(_unfinished.items()):
        if owner == os.getpid():
            _remove(scratch)


def _scratch_prefix(target: Path) -> str:
    return f".{zlib.crc32(os.fsencode(target.name)):08x}-"


def _sweep(target: Path) -> None:
    """Remove what a killed run left beside `target`. Anything touched since this run began may be in use."""
    for leftover in target.absolute().parent.glob(f"{_scratch_prefix(target)}*.part*"):
        with suppress(OSError):
            if leftover.lstat().st_mtime < _STARTED:
                _remove(leftover)


@contextmanager
def _blaming(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        mend = "Make room on its disk" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Close it if it is open"
        raise InputError(f"Cannot write {target}: {error.strerror or error}. {mend}, or give another path.") from error


def _flush_to_disk(scratch: Path) -> None:
    for path in (scratch, *scratch.rglob("*")) if scratch.is_dir() else (scratch,):
        if not path.is_dir():
            with path.open("r+b") as file:
                os.fsync(file.fileno())


def _put_in_place(written: Sequence[tuple[Path, Path]]) -> None:
    """Each scratch takes its target's name. If one cannot, as when Excel has it open, the others are taken back."""
    with ExitStack() as undo:
        for scratch, target in written:
            with _blaming(target):
                if len(written) == 1 and not scratch.is_dir():
                    scratch.replace(target)
                    continue
                if os.path.lexists(target):
                    undo.callback(target.rename(f"{scratch}.old").rename, target)
                undo.callback(scratch.rename(target).rename, scratch)
        undo.pop_all()
    for scratch, target in written:
        _remove(Path(f"{scratch}.old"))
        _sweep(target)


@contextmanager
def all_or_none() -> Iterator[None]:
    """The files and folders that are written in the block appear together at its end, or none does."""
    if _waiting.get() is not None:
        yield
        return
    written: list[tuple[Path, Path]] = []
    token = _waiting.set(written)
    try:
        yield
        _put_in_place(written)
    finally:
        _waiting.reset(token)
        for scratch, _ in written:
            _discard(scratch)


def _discard(scratch: Path) -> None:
    _remove(scratch)
    del _unfinished[scratch]


@contextmanager
def atomic_file(target: Path) -> Iterator[Path]:
    """Yield a scratch path, which becomes `target` if the block ends without an error."""
    scratch = target.absolute().with_name(f"{_scratch_prefix(target)}{secrets.token_hex(4)}.part{target.suffix}")
    _unfinished[scratch] = os.getpid()
    try:
        with _blaming(target):
            scratch.parent.mkdir(parents=True, exist_ok=True)
            yield scratch
            _flush_to_disk(scratch)
        if (waiting := _waiting.get()) is not None:
            waiting.append((scratch, target))
            return
        _put_in_place([(scratch, target)])
    except BaseException:
        _discard(scratch)
        raise
    _discard(scratch)


@contextmanager
def atomic_folder(target: Path) -> Iterator[Path]:
    """Yield an empty folder, which replaces `target` if the block ends without an error."""
    with atomic_file(target) as scratch:
        scratch.mkdir()
        yield scratch
