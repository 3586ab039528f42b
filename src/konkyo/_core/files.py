"""Write files whole or not at all, never in place of an input, and for their owner alone where need be."""

from __future__ import annotations

import ctypes
import errno
import os
import secrets
import shutil
import stat
import sys
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from konkyo._core.errors import InputError, cause_of
from konkyo._core.messages import tr

_STARTED = time.time()
_unfinished: dict[Path, int] = {}
"""Each scratch path in use, and the process that made it."""
_waiting: ContextVar[list[tuple[Path, Path]] | None] = ContextVar("waiting", default=None)
_guard: ContextVar[Callable[[Path, Path], None] | None] = ContextVar("guard", default=None)

_MAKE_ROOM = tr("Make room on its disk")
_MENDS = {
    errno.ENOSPC: _MAKE_ROOM,
    errno.EDQUOT: _MAKE_ROOM,
    errno.EFBIG: tr("Raise the limit on a file's size"),
    errno.ENAMETOOLONG: tr("Shorten its name"),
    errno.EROFS: tr("Make its disk writable"),
    errno.EACCES: tr("Close it if it is open, check its permissions"),
}
_MENDS |= dict.fromkeys((errno.EPERM, errno.EBUSY), _MENDS[errno.EACCES])

_GROUP_AND_OTHERS = 0o077


def refuse_overwriting(output: Path, *inputs: Path | None) -> None:
    """Refuse an output that is an input, by any name or link, or a folder that holds one."""
    for source in inputs:
        if source is None or not source.exists() or not output.exists():
            continue
        if output.samefile(source) or any(output.samefile(folder) for folder in source.resolve().parents):
            raise InputError(
                tr("{output} would overwrite the input {source}. Give -o another name.", output=output, source=source)
            )


def check_writable(output: Path) -> None:
    """Fail before long work, rather than after it. It tries a write, since `os.access` is blind on Windows."""
    with blaming(output):
        folder = next(parent for parent in output.absolute().parents if parent.exists())
        trial = _scratch_path(folder / output.name)
        try:
            with trial.open("xb") as file:
                file.write(b"\n")
        except (PermissionError, NotADirectoryError, FileNotFoundError) as error:
            raise InputError(
                tr(
                    "Cannot write {output}: {folder} is not a folder that you can write to. Give -o another path.",
                    output=output,
                    folder=folder,
                )
            ) from error
        finally:
            _remove(trial)
        if sys.platform == "win32" and output.is_file():  # Excel's lock forbids replacing it.
            output.open("r+b").close()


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


def _scratch_path(target: Path) -> Path:
    return target.absolute().with_name(f"{_scratch_prefix(target)}{secrets.token_hex(4)}.part{target.suffix}")


def _sweep(target: Path) -> None:
    """Remove what a killed run left beside `target`. Anything touched since this run began may be in use."""
    for leftover in target.absolute().parent.glob(f"{_scratch_prefix(target)}*.part*"):
        with suppress(OSError):
            if leftover.lstat().st_mtime < _STARTED:
                _remove(leftover)


@contextmanager
def blaming(target: Path) -> Iterator[None]:
    """Turn a failure to write `target` into a message with its cause, and the mend for that cause."""
    try:
        yield
    except OSError as error:
        cause = cause_of(error)
        mend = _MENDS.get(error.errno or 0, tr("Check its disk"))
        raise InputError(
            tr("Cannot write {target}: {cause}. {mend}, or give another path.", target=target, cause=cause, mend=mend)
        ) from error


def _flush_to_disk(scratch: Path) -> None:
    for path in (scratch, *scratch.rglob("*")) if scratch.is_dir() else (scratch,):
        if not path.is_dir():
            with path.open("r+b") as file:
                os.fsync(file.fileno())


def _exchange(one: Path, other: Path) -> bool:
    """Swap two names in one step, which `os` cannot. False where the system or the disk cannot either."""
    if sys.platform == "win32":
        return False
    libc, first, second = ctypes.CDLL(None), os.fsencode(one), os.fsencode(other)
    here, swap = -100, 2  # AT_FDCWD; RENAME_EXCHANGE on Linux and RENAME_SWAP on macOS.
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(here, first, here, second, swap) == 0)
    return hasattr(libc, "renamex_np") and libc.renamex_np(first, second, swap) == 0


def _stepped_aside(folder: Path) -> Path:
    """Where a folder waits between two renames. It is in plain sight, and no sweep removes it."""
    return folder.absolute().with_name(f"{folder.absolute().name}.being-replaced")


def restore_folder(folder: Path) -> None:
    """Put back the earlier folder, if a run was killed between the two renames that replace it."""
    with suppress(OSError):
        if not os.path.lexists(folder):
            _stepped_aside(folder).rename(folder)


def _replace_folder(scratch: Path, target: Path, undo: ExitStack) -> None:
    if _exchange(scratch, target):
        undo.callback(_exchange, scratch, target)
        return
    if os.path.lexists(target):
        _remove(_stepped_aside(target))
        undo.callback(target.rename(_stepped_aside(target)).rename, target)
    undo.callback(scratch.rename(target).rename, scratch)


def _replace_file(scratch: Path, target: Path, undo: ExitStack) -> None:
    """The earlier file gets a second name, and is not moved, so `target` is never missing."""
    if not target.exists():
        undo.callback(scratch.replace(target).unlink)
        return
    spare = Path(f"{scratch}.old")
    try:
        os.link(target, spare)
    except OSError:
        shutil.copy2(target, spare)
    scratch.replace(target)
    undo.callback(spare.replace, target)


def put_in_place(written: Sequence[tuple[Path, Path]]) -> None:
    """Give each scratch its target's name. If one fails, as when Excel has it open, the others are taken back."""
    if guard := _guard.get():
        for scratch, target in written:
            with blaming(target):
                guard(scratch, target)
    folders = [target for scratch, target in written if scratch.is_dir()]
    with ExitStack() as spares, ExitStack() as undo:
        for scratch, target in written:
            spares.callback(_remove, Path(f"{scratch}.old"))
            with blaming(target):
                if target in folders:
                    _replace_folder(scratch, target, undo)
                elif len(written) == 1:
                    scratch.replace(target)
                else:
                    _replace_file(scratch, target, undo)
        undo.pop_all()
    for folder in folders:
        _remove(_stepped_aside(folder))
    for _, target in written:
        _sweep(target)


@contextmanager
def before_replacing(guard: Callable[[Path, Path], None]) -> Iterator[None]:
    """Within the block, `guard` sees each finished scratch and its target before any is replaced, and may refuse."""
    token = _guard.set(guard)
    try:
        yield
    finally:
        _guard.reset(token)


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
        put_in_place(written)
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
    scratch = _scratch_path(target)
    _unfinished[scratch] = os.getpid()
    try:
        with blaming(target):
            scratch.parent.mkdir(parents=True, exist_ok=True)
            yield scratch
            _flush_to_disk(scratch)
        if (waiting := _waiting.get()) is not None:
            waiting.append((scratch, target))
            return
        put_in_place([(scratch, target)])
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


def make_private(*paths: Path) -> None:
    """Leave each file or folder to its owner alone. Links, and disks that keep no permissions, stay as they are."""
    for path in paths:
        with suppress(OSError):
            mode = path.lstat().st_mode
            if mode & _GROUP_AND_OTHERS and not stat.S_ISLNK(mode):
                path.chmod(stat.S_IMODE(mode) & ~_GROUP_AND_OTHERS)


def make_tree_private(folder: Path) -> None:
    """Leave a folder of Konkyo's, and all that is in it, to its owner alone."""
    make_private(top := folder.resolve())
    for parent, folders, files in os.walk(top):
        make_private(*(Path(parent, name) for name in (*folders, *files)))
