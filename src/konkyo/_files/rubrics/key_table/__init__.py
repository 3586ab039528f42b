"""Read a teacher's table of right answers and points as a rubric.

`grids` gives cells, `columns` and `rows` find the questions in any layout, and `points` shares out their points. That
makes a `KeyTable` of plain text, which the teacher may correct. `notes`, `kinds`, `keys` and `questions` then say what
each row means. Their many patterns are compiled only when a table is read.
"""

from __future__ import annotations

import os
from pathlib import Path

_TABLE_SUFFIXES = (".xlsx", ".xlsm", ".csv", ".tsv", ".xls", ".ods")


def is_key_table(path: str | os.PathLike[str]) -> bool:
    """Whether a file is a table of right answers with its headers, and holds no students. It refuses nothing."""
    from konkyo._files.rubrics.key_table.reading import holds_only_right_answers

    return holds_only_right_answers(Path(path))


def is_tabular(path: Path) -> bool:
    """Whether a rubric's file is to be read as a table, rather than as YAML or JSON."""
    if path.suffix.lower() in (".yaml", ".yml", ".json") or not path.is_file():
        return False
    return path.suffix.lower() in _TABLE_SUFFIXES or is_key_table(path)
