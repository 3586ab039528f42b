"""An answer's id: its plain spelling, and keeping it unique within a question."""

from __future__ import annotations

import re
from collections.abc import Sequence

from konkyo._core.records import DEFAULT_QUESTION
from konkyo._files.asking import AmbiguityError, Choice
from konkyo._files.limits import shown

_NARROW_DIGITS = str.maketrans("０１２３４５６７８９", "0123456789")
_DRESSED_ID = re.compile(r'="(.*)"|\'([0-9]+)|([0-9]+)\.0')


def plain_id(cell: str) -> str:
    """Without the ="001" or '001 that keeps a spreadsheet from dropping zeros, or the .0 that a script adds."""
    cell = cell.strip() if cell.isascii() else cell.strip().translate(_NARROW_DIGITS)
    dressed = _DRESSED_ID.fullmatch(cell)
    return "".join(dressed.groups("")) if dressed else cell


class SeenIds:
    """Remembers 64-bit hashes in a flat table: 16 MB for a million answers, where a set of ids takes over 100."""

    def __init__(self) -> None:
        self._slots = memoryview(bytearray(8 * 1024)).cast("q")
        self._count = 0
        self.rows = 0
        """Counted by the reader, to number the answers that have no id."""

    def add(self, question: str, identifier: str) -> bool:
        """Whether the id is new."""
        if not self._insert(hash((question, identifier)) or 1):
            return False
        self._count += 1
        if self._count * 3 > len(self._slots) * 2:
            old, self._slots = self._slots, memoryview(bytearray(16 * len(self._slots))).cast("q")
            for key in filter(None, old):
                self._insert(key)
        return True

    def _insert(self, key: int) -> bool:
        slots = self._slots
        mask = len(slots) - 1
        position = key & mask
        while held := slots[position]:
            if held == key:
                return False
            position = (position + 1) & mask
        slots[position] = key
        return True


def repeated_id(question: str, identifier: str, choices: Sequence[Choice] = ()) -> AmbiguityError:
    in_question = "" if question == DEFAULT_QUESTION else f"設問 {shown(question)} で "
    return AmbiguityError(
        f"duplicate id {shown(identifier)} in question {shown(question)}. Give each answer its own id.",
        f"{in_question}ID {shown(identifier)} が重複しています。別の ID にしてください。",
        choices,
        ["id_columns", "question_column"],
    )
