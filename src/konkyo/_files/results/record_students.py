"""Whom a row named when it was marked, so that ids or names which were sorted without their answers are noticed."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence

from konkyo._core.errors import InputError
from konkyo._core.records import Answer
from konkyo._files.layout.headers import may_number_answers, meaning_of, tidy
from konkyo._files.layout.identity import plain_id


class StudentKeys:
    """A checksum for each cell that says whose a row is. Running numbers are left out, since people renumber them."""

    def __init__(self, headers: Sequence[str]) -> None:
        self._columns = [
            (index, tidy(header))
            for index, header in enumerate(headers)
            if meaning_of(header).kind in ("id", "number", "name", "account") and not may_number_answers(header)
        ]
        self._lost: set[str] = set()
        self._gained: set[str] = set()

    def of(self, cells: Sequence[object]) -> list[str]:
        # Excel drops the leading zeros from a CSV file.
        spelt = ((header, plain_id(str(cells[index])).lstrip("0")) for index, header in self._columns)
        named = (f"{header}\0{cell}".encode("utf-8", "surrogatepass") for header, cell in spelt if cell)
        return [hashlib.blake2b(own, digest_size=6).hexdigest() for own in named]

    def check(self, cells: Sequence[str], answers: Iterable[Answer]) -> None:
        """Row by row. An id or name may be corrected, but may not move from one marked row to another."""
        recorded = {key for answer in answers if answer.earlier for key in answer.earlier.student}
        if not recorded:
            return
        present = set(self.of(cells))
        lost, gained = recorded - present, present - recorded
        if lost & self._gained or gained & self._lost:
            raise InputError(
                "since they were marked, this row and an earlier one have passed an id or a name between them. If "
                "that column was sorted or shifted without the answers, undo that. If you meant it, empty the "
                "decision on both rows, and their marks stay with their answers.",
                "採点の後に、この行と前の行の間で番号か氏名が入れ替わっています。その列だけを並べ替えたり、ずらしたり"
                "した場合は、元に戻してください。意図した変更なら、両方の行の判定を空欄にします。点は解答に残ります。",
            )
        self._lost |= lost
        self._gained |= gained
