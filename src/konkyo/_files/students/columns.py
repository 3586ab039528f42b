"""The columns that say something about a student, and what each can be trusted for."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from konkyo._core.errors import InputError
from konkyo._core.records import Answer
from konkyo._files.layout.headers import (
    ABOUT_STUDENT,
    Kind,
    fold,
    meaning_of,
    names_a_person,
    numbers_answers,
    tidy,
    without_item_number,
)
from konkyo._files.layout.identity import plain_id
from konkyo._files.limits import shown

_FAMILY = re.compile("(?:last|family|sur)name[0-9]?$|姓$|[名苗]字$")
_GIVEN = re.compile("(?:first|given)name[0-9]?$|^名$")
_READING = re.compile("がな|ガナ|かな|カナ|よみ|読み|ローマ字")
_UNNUMBERED_ROW = re.compile(r"row [0-9]+")


@dataclass(frozen=True, slots=True, kw_only=True)
class StudentHints:
    """What a sheet's layout and flags know beyond its answers. Columns are named as in `Answer.extra`."""

    id_columns: Sequence[str] = ("id",)
    """What `Answer.id` was made from; empty where rows were counted."""
    is_row_a_student: bool = False
    """Questions stand side by side."""
    student_columns: Sequence[str] = ()
    name_columns: Sequence[str] = ()
    likely_names: Sequence[str] = ()
    """Those that the layout took for names, which their headers alone may not show."""
    ignored: Sequence[str] = ()
    """No id or name is guessed from these."""
    keep_apart: bool = False


@lru_cache(maxsize=4096)
def comparable(cell: str) -> str:
    """Without the spacing, width and case in which one student's id or name is typed differently."""
    return tidy(cell).casefold().replace(" ", "")


class StudentColumns:
    def __init__(self, answers: Sequence[Answer], hints: StudentHints) -> None:
        self._hints = hints
        self._filled = Counter(header for answer in answers for header, cell in answer.extra.items() if cell.strip())
        self._own_id = hints.id_columns[0] if len(hints.id_columns) == 1 else None
        self.headers = list(dict.fromkeys([*hints.id_columns, *self._filled]))
        for header in (*hints.student_columns, *hints.name_columns):
            if header not in self.headers:
                raise InputError(
                    f"No answer has anything under {shown(header)}. Name a column that says who wrote them.",
                    f"{shown(header)} に値のある答案がありません。生徒を示す列を指定してください。",
                )
        self.classes = self._of_kind("year")[:1] + self._of_kind("class")[:1]
        self.names = list(hints.name_columns) or self._name_columns()
        self.account = [
            header
            for header in self._of_kind("account")
            # An anonymous form puts one word on every row.
            if any(self.cell(answer, header) not in ("", "anonymous", "匿名") for answer in answers)
        ][:1]

    def _of_kind(self, kind: Kind) -> list[str]:
        return [own for own in self.headers if meaning_of(own).kind == kind and own not in self._hints.ignored]

    def _name_columns(self) -> list[str]:
        """A whole name, or else its two halves, or else its reading."""
        named = list(dict.fromkeys([*self._of_kind("name"), *self._hints.likely_names]))
        named.sort(key=lambda own: (not re.search("name|名", own, re.I), -self._filled[own]))
        written = [header for header in named if not _READING.search(tidy(header))]
        family = [header for header in written if _FAMILY.search(fold(header)) and "and" not in fold(header)][:1]
        given = [header for header in written if _GIVEN.search(fold(without_item_number(header)))][:1]
        whole = [header for header in written if header not in family + given]
        halves = given + family if "".join(family).isascii() else family + given
        return halves if halves[1:] else whole[:1] or halves or named[:1]

    def cell(self, answer: Answer, header: str) -> str:
        if header == self._own_id:
            return "" if _UNNUMBERED_ROW.fullmatch(answer.id) else answer.id
        return plain_id(answer.extra.get(header, ""))

    def key(self, answer: Answer, headers: Sequence[str]) -> tuple[str, ...]:
        """Equal for one student; empty where the last of the columns is."""
        cells = [comparable(self.cell(answer, header)) for header in headers]
        if not cells or not (cells[-1] or (self.names[1:] and any(cells[-2:]) and headers[-1] in self.names)):
            return ()
        return tuple(cell.lstrip("0") or cell if cell.isdecimal() else cell for cell in cells)

    def id(self, answer: Answer, headers: Sequence[str]) -> str:
        return "-".join(filter(None, (self.cell(answer, header) for header in headers if header not in self.names)))

    def name(self, answer: Answer) -> str:
        return " ".join(part for header in self.names for part in self.cell(answer, header).split())

    def own_id(self) -> list[str]:
        """The columns of an id that belongs to a person, such as 学籍番号, or the class and 出席番号."""
        ids = [header for header in self._of_kind("id") if names_a_person(header)]
        fullest = sorted(ids, key=lambda header: (header not in self._hints.id_columns, -self._filled[header]))
        if fullest and fullest[0] in self._hints.id_columns:
            return self._without_running_numbers(self._hints.id_columns)
        seats = [header for header in self._of_kind("number") if names_a_person(header)]
        return fullest[:1] or (self.classes + seats[:1] if seats else [])

    def _without_running_numbers(self, headers: Sequence[str]) -> list[str]:
        """A running number that was joined to the id to keep rows apart is no part of the student's."""
        return [header for header in headers if not numbers_answers(header) and meaning_of(header).kind != "question"]

    def numbers(self) -> list[list[str]]:
        """Each id or number that may be a student's, or may only count the answers."""
        carried = [[*self.classes, header] for header in self._of_kind("number")] + [[h] for h in self._of_kind("id")]
        own = list(self._hints.id_columns)
        return [own, *carried] if own and own not in (self.account, self.names) else carried

    def details(self) -> list[str]:
        """The carried columns that a gradebook shows."""
        chosen = (*self.names, *self._hints.student_columns)
        return [header for header in self._filled if meaning_of(header).kind in ABOUT_STUDENT or header in chosen]
