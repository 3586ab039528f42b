"""Keep what is derived from students' answers from the computer's other users."""

from __future__ import annotations

import os
import stat
from contextlib import suppress
from pathlib import Path

_GROUP_AND_OTHERS = 0o077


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
