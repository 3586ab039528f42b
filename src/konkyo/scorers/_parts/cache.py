"""What a slow model has made of each text, kept on disk, so that it is not asked again. It holds no text."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from platformdirs import user_cache_path

_SECONDS_TO_WAIT = 10


def _connect(place: Path | str) -> sqlite3.Connection:
    connection = sqlite3.connect(place, _SECONDS_TO_WAIT, check_same_thread=False)
    connection.executescript(
        "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
        "CREATE TABLE IF NOT EXISTS entries (key BLOB NOT NULL UNIQUE, value BLOB NOT NULL)"
    )
    return connection


class Cache:
    """A cache that fails, on a full or read-only disk, only costs time."""

    def __init__(self, path: Path, most_entries: int | None) -> None:
        """Past `most_entries`, the oldest go first."""
        self._lock, self._most_entries = threading.Lock(), most_entries
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._connection = _connect(path)
        except (OSError, sqlite3.Error):
            self._connection = _connect(":memory:")

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found: dict[bytes, bytes] = {}
        with self._lock, suppress(sqlite3.Error):
            for key in keys:
                found.update(self._connection.execute("SELECT key, value FROM entries WHERE key = ?", [key]))
        return found

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        with self._lock, suppress(sqlite3.Error), self._connection as connection:
            connection.executemany("INSERT OR IGNORE INTO entries VALUES (?, ?)", entries.items())
            if self._most_entries is not None:
                oldest = "DELETE FROM entries WHERE rowid <= (SELECT max(rowid) FROM entries) - ?"
                connection.execute(oldest, [self._most_entries])


_cache_at = lru_cache(maxsize=2)(Cache)


def cache_folder() -> Path:
    return Path(os.environ.get("KONKYO_CACHE") or user_cache_path("konkyo", appauthor=False))


def open_cache(name: str, most_entries: int | None) -> Cache:
    return _cache_at(cache_folder() / f"{name}.sqlite", most_entries)
