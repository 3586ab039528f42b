"""An exam's readings and replies. They are kept in its folder, so that they are deleted with it."""

from __future__ import annotations

from contextlib import AbstractContextManager
from pathlib import Path

from konkyo.scorers._parts.cache import caches_in, open_cache

_FOLDER = "cache"
_NEVER_SHARED = "never-shared"
"""An empty file. An exam without it began when Konkyo kept these things in the user's cache folder."""


def exam_caches(exam_folder: Path) -> AbstractContextManager[None]:
    """Every model that reads the exam's answers runs in this block."""
    return caches_in(exam_folder / _FOLDER)


def start_caches(exam_folder: Path) -> None:
    (exam_folder / _FOLDER).mkdir()
    (exam_folder / _FOLDER / _NEVER_SHARED).touch()


def erase_shared_entries(exam_folder: Path, had_server: bool) -> None:
    """Erase what an older exam may have left in the user's cache folder. Nothing there says whose an entry is.

    So all the readings go, which costs only time. If the exam had a language model, so do all the replies of that age.
    """
    if not (exam_folder / _FOLDER / _NEVER_SHARED).exists():
        open_cache("readings").erase_bare_hashes()
        if had_server:
            open_cache("replies").erase_bare_hashes()
