"""What has been read, kept on disk, so that one more mark does not mean reading the class again. It holds no text."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from platformdirs import user_cache_path

_MOST_ENTRIES = 100_000
"""Some 500 MB. The oldest go first."""
_SECONDS_TO_WAIT = 10


def _connect(place: Path | str) -> sqlite3.Connection:
    connection = sqlite3.connect(place, _SECONDS_TO_WAIT, check_same_thread=False)
    connection.executescript(
        "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
        "CREATE TABLE IF NOT EXISTS readings (key BLOB NOT NULL UNIQUE, value BLOB NOT NULL)"
    )
    return connection


class Cache:
    """A cache that fails, on a full or read-only disk, only costs time."""

    def __init__(self, folder: Path) -> None:
        self._lock = threading.Lock()
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._connection = _connect(folder / "readings.sqlite")
        except (OSError, sqlite3.Error):
            self._connection = _connect(":memory:")

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found: dict[bytes, bytes] = {}
        with self._lock, suppress(sqlite3.Error):
            for key in keys:
                found.update(self._connection.execute("SELECT key, value FROM readings WHERE key = ?", [key]))
        return found

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        with self._lock, suppress(sqlite3.Error), self._connection as connection:
            connection.executemany("INSERT OR IGNORE INTO readings VALUES (?, ?)", entries.items())
            connection.execute(
                "DELETE FROM readings WHERE rowid <= (SELECT max(rowid) FROM readings) - ?", [_MOST_ENTRIES]
            )


_cache_in = lru_cache(maxsize=1)(Cache)


def open_cache() -> Cache:
    return _cache_in(Path(os.environ.get("KONKYO_CACHE") or user_cache_path("konkyo", appauthor=False)))
