"""Outputs appear whole or not at all, and never in place of an input."""

from __future__ import annotations

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from konkyo._core.errors import InputError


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


@contextmanager
def _scratch_beside(target: Path) -> Iterator[Path]:
    scratch = target.absolute().with_name(f".{secrets.token_hex(6)}.part{target.suffix}")
    try:
        scratch.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
    except OSError as error:
        raise InputError(
            f"Cannot write {target}: {error.strerror or error}. Close it if it is open, or give -o another path."
        ) from error
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch)
        elif scratch.exists():
            scratch.unlink()


def _flush_to_disk(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


@contextmanager
def atomic_file(target: Path) -> Iterator[Path]:
    """Yield a scratch path, which becomes `target` if the block ends without an error."""
    with _scratch_beside(target) as scratch:
        yield scratch
        _flush_to_disk(scratch)
        scratch.replace(target)


@contextmanager
def atomic_folder(target: Path) -> Iterator[Path]:
    """Yield an empty folder, which replaces `target` if the block ends without an error."""
    with _scratch_beside(target) as scratch:
        scratch.mkdir()
        yield scratch
        for path in scratch.rglob("*"):
            if path.is_file():
                _flush_to_disk(path)
        if not target.exists():
            scratch.rename(target)
            return
        previous = scratch.with_name(f"{scratch.name}.old")
        target.rename(previous)
        try:
            scratch.rename(target)
        except OSError:
            previous.rename(target)
            raise
        if previous.is_symlink():
            previous.unlink()
        else:
            shutil.rmtree(previous)
