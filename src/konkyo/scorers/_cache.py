"""What a slow model has made of each text, kept on disk, so that it is not asked again. It holds no text."""

from __future__ import annotations

import os
import sqlite3
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Literal, TypeVar

from platformdirs import user_cache_path

from konkyo._core.errors import InputError, cause_of
from konkyo._core.files import make_private
from konkyo._core.messages import for_terminal, tr

CacheName = Literal["readings", "replies"]
_MOST_ENTRIES: dict[CacheName, int | None] = {"readings": 100_000, "replies": None}
"""The readings come to some 500 MB. No reply is dropped, since an appeal may need it."""
_SECONDS_TO_WAIT = 10
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_SET_UP = (
    "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
    "CREATE TABLE IF NOT EXISTS entries (key BLOB NOT NULL UNIQUE, value BLOB NOT NULL)"
)
_T = TypeVar("_T")

_diverted: ContextVar[Mapping[CacheName, Cache] | None] = ContextVar("diverted", default=None)


class Cache:
    """Values by key, in a file that only its owner can read. A damaged file is set aside, and a new one begun."""

    def __init__(self, path: Path, most_entries: int | None) -> None:
        """Past `most_entries` the oldest go, and memory serves where the disk fails. With None, all must be kept."""
        self._path, self._most_entries = path, most_entries
        self._lock, self._is_in_memory = threading.Lock(), False
        self._connection: sqlite3.Connection | None = None

    def _file(self, suffix: str) -> Path:
        return self._path.with_name(self._path.name + suffix)

    def _connected(self) -> sqlite3.Connection:
        if self._connection is None:
            if not self._is_in_memory:
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with suppress(FileExistsError):
                    self._path.touch(mode=0o600, exist_ok=False)
                make_private(*(file for name in _MOST_ENTRIES for file in self._path.parent.glob(f"{name}.sqlite*")))
            place = ":memory:" if self._is_in_memory else self._path
            self._connection = sqlite3.connect(place, _SECONDS_TO_WAIT, check_same_thread=False)
            self._connection.executescript(_SET_UP)
        return self._connection

    def _set_aside(self) -> None:
        self.close()
        for suffix in ("-wal", "-shm"):
            self._file(suffix).unlink(missing_ok=True)
        if self._most_entries is not None:
            self._path.unlink()
            return
        aside = self._path.replace(self._file(".damaged"))
        told = tr(
            "{path} was damaged, and is now {name}. What it held will be asked again.", path=self._path, name=aside.name
        )
        print(for_terminal(told), file=sys.stderr)

    def _run(self, step: Callable[[sqlite3.Connection], _T]) -> _T:
        with self._lock:
            try:
                try:
                    return step(self._connected())
                except sqlite3.DatabaseError as error:
                    if error.sqlite_errorcode & 0xFF not in _DAMAGE:
                        raise
                self._set_aside()
                return step(self._connected())
            except (OSError, sqlite3.Error) as error:
                self.close()
                if self._most_entries is None:
                    why = cause_of(error)
                    raise InputError(
                        tr(
                            "Cannot keep the language model's replies in {path}: {why}. Make room there, or let "
                            "Konkyo write there, and run this again. KONKYO_CACHE moves a command's cache.",
                            path=self._path,
                            why=why,
                        )
                    ) from error
                self._is_in_memory = True
                return step(self._connected())

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        query = "SELECT key, value FROM entries WHERE key = ?"
        return self._run(lambda connection: dict(row for key in keys for row in connection.execute(query, [key])))

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        def insert(connection: sqlite3.Connection) -> None:
            with connection:
                connection.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", entries.items())
                if self._most_entries is not None:
                    oldest = "DELETE FROM entries WHERE rowid <= (SELECT max(rowid) FROM entries) - ?"
                    connection.execute(oldest, [self._most_entries])

        self._run(insert)

    def erase_bare_hashes(self) -> None:
        """Overwrite the entries whose key is one hash: every reading, and each reply that names no model's identity."""

        def delete(connection: sqlite3.Connection) -> None:
            with connection:
                connection.execute("DELETE FROM entries WHERE length(key) = 16")
            connection.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")

        if self._path.exists():
            self._run(delete)
        self._file(".damaged").unlink(missing_ok=True)

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.close()


def _cache_in(folder: Path, name: CacheName) -> Cache:
    return Cache(folder / f"{name}.sqlite", _MOST_ENTRIES[name])


_shared = lru_cache(maxsize=2)(_cache_in)


def cache_folder() -> Path:
    return Path(os.environ.get("KONKYO_CACHE") or user_cache_path("konkyo", appauthor=False))


@contextmanager
def caches_in(folder: Path) -> Iterator[None]:
    """Within the block, keep what this thread's models make in `folder`, and not in the user's cache folder."""
    caches = {name: _cache_in(folder, name) for name in _MOST_ENTRIES}
    token = _diverted.set(caches)
    try:
        yield
    finally:
        _diverted.reset(token)
        for cache in caches.values():
            cache.close()


def open_cache(name: CacheName) -> Cache:
    return diverted[name] if (diverted := _diverted.get()) else _shared(cache_folder(), name)
