"""The sheet that is being graded: whole if it is small, and otherwise a stream."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from konkyo._core.errors import InputError
from konkyo._files import ReadOptions, Sheet, SheetStream, load_sheet, open_stream
from konkyo._files.sheet import Entry

LARGEST_WHOLE = 4 * 2**20
"""Bytes. A sheet that is held whole is read once, and its layout is guessed from every row, not the first few."""
_ENTRIES_BETWEEN_CHECKS = 500


def _stamp(path: Path) -> tuple[int, int]:
    with suppress(OSError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns
    return 0, 0


def _watched(stream: SheetStream, stamp: tuple[int, int]) -> SheetStream:
    """A stream is read several times over, perhaps hours apart, and must be the same each time."""

    def check() -> None:
        if _stamp(stream.path) != stamp:
            raise InputError(
                f"{stream.path} changed while it was being marked. Run the command again on the final file."
            )

    def entries() -> Iterator[Entry]:
        check()
        for count, entry in enumerate(stream.entries()):
            if count % _ENTRIES_BETWEEN_CHECKS == 0:
                check()
            yield entry
        check()

    return replace(stream, entries=entries)


def open_source(path: Path, options: ReadOptions, *, may_stream: bool) -> Sheet | SheetStream:
    stamp = _stamp(path)
    if may_stream and stamp[0] > LARGEST_WHOLE:
        return _watched(open_stream(path, options), stamp)
    return load_sheet(path, options)
