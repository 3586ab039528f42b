"""The queries on an exam's sources, its students and their answers."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict, Unpack

from konkyo._core.scan import Scan
from konkyo._exam.formats import pack_sheet, unpack_sheet
from konkyo._exam.store.rows import AMONG, Tables, now, to_json
from konkyo._files import Sheet
from konkyo._files.sheets.students import comparable

SourceKind = Literal["sheet", "scans", "typed", "marks"]
"""`marks` is no file: it holds the places for marks on the questions that have marks alone."""
Decided = Literal["", "stated", "inferred", "no_paper", "by_hand"]
_ANSWER_COLUMNS = "position, card, id, draw, is_copy, appeal, source, writer"


@dataclass(frozen=True)
class Source:
    """A file that answers came in. A sheet's answers have the positions from `first`, in its order."""

    id: int
    kind: SourceKind
    file: str
    added: str
    first: int
    checksum: str


@dataclass(frozen=True, kw_only=True)
class StoredStudent:
    number: int
    id: str
    name: str
    kana: str
    year: str
    homeroom: str
    seat: str
    """Their number in that class."""
    account: str
    listed_absent: bool | None
    """What a column of attendance says, if anything."""
    listed: bool
    """The roster's file has them."""
    absent: bool
    decided: Decided
    """What it rests on that they are absent, or that they are not."""
    estimate: float | None
    """見込点: the total that counts for them while they are absent."""
    missing: tuple[str, ...]
    """The questions that the student was asked, and has no answer to."""
    in_doubt: bool
    """Other answers may be this student's too."""
    gone: bool

    @property
    def label(self) -> str:
        return self.name if self.id == self.name else f"{self.id} {self.name}".strip()


class StudentChanges(TypedDict, total=False):
    place: int
    id: str
    name: str
    kana: str
    year: str
    homeroom: str
    seat: str
    account: str
    listed_absent: bool | None
    listed: bool
    absent: bool
    decided: Decided
    estimate: float | None
    missing: Sequence[str]
    in_doubt: bool
    gone: bool


class NewAnswer(NamedTuple):
    position: int
    """Among all the exam's answers."""
    id: str
    student: int
    source: int
    draw: int
    """Its place in the question's random order."""
    is_copy: bool = False
    """It takes its marks from an identical answer."""


class HeldAnswer(NamedTuple):
    """Whose an answer is, and whether it counts."""

    position: int
    student: int
    question: int
    card: int
    source: int
    text: str
    is_marked: bool
    """By a person."""
    aside: int
    """The action that set it aside; 0 while it counts."""
    removed: bool
    """It does not come back when its student's absence is taken back."""


class Sources(Tables):
    """The files that answers came in."""

    def add(self, kind: SourceKind, file: str, checksum: str = "") -> int:
        return self._insert("sources", kind=kind, file=file, added=now(), checksum=checksum)

    def all(self) -> list[Source]:
        rows = self._all("SELECT id, kind, file, added, first, checksum FROM sources ORDER BY id")
        return [Source(*row) for row in rows]

    def keep_sheet(self, source: int, sheet: Sheet, first: int) -> None:
        """Keep a sheet as it was read, so that a newer reader can neither change the exam nor lock it."""
        self._run("INSERT INTO kept_sheet VALUES (?, ?, ?)", (source, *pack_sheet(sheet)))
        self._update("sources", source, {"first": first})

    def sheet(self, source: Source) -> Sheet | None:
        """The source's kept sheet, if it has one. Its roster describes the columns, and has no students."""
        row = self._one("SELECT reading, workbook FROM kept_sheet WHERE id = ?", source.id)
        return unpack_sheet(Path(source.file), row["reading"], row["workbook"]) if row else None


def _student_from(row: sqlite3.Row) -> StoredStudent:
    plain = ("number", "id", "name", "kana", "year", "homeroom", "seat", "account", "decided", "estimate")
    stored: dict[str, Any] = {name: row[name] for name in plain} | {"missing": tuple(json.loads(row["missing"]))}
    flags = ("listed_absent", "listed", "absent", "in_doubt", "gone")
    stored |= {name: None if row[name] is None else bool(row[name]) for name in flags}
    return StoredStudent(**stored)


def _with_keys(fields: Mapping[str, object]) -> dict[str, object]:
    """Add what a search compares."""
    return {**fields, **{f"{name}_key": comparable(str(fields[name])) for name in ("id", "name") if name in fields}}


class Students(Tables):
    """The roster."""

    def add(self, **fields: Unpack[StudentChanges]) -> int:
        """Add a student at the end of the roster, and return their number."""
        place = self._count("SELECT max(place) FROM students") + 1
        blank = {"place": place, "id": "", "name": "", "missing": [], "in_doubt": False}
        return self._insert("students", **_with_keys(blank | dict(fields)))

    def update(self, number: int, **changes: Unpack[StudentChanges]) -> None:
        self._update("students", number, _with_keys(changes))

    def find(self, number: int) -> StoredStudent | None:
        """Even one who is `gone`."""
        row = self._one("SELECT * FROM students WHERE number = ?", number)
        return _student_from(row) if row else None

    def count_in_doubt(self) -> int:
        return self._count("SELECT count(*) FROM students WHERE in_doubt AND NOT (gone OR absent)")

    def everyone(self) -> list[StoredStudent]:
        """Even those who are `gone`."""
        return list(map(_student_from, self._all("SELECT * FROM students ORDER BY place")))

    def roster(self) -> list[StoredStudent]:
        return [student for student in self.everyone() if not student.gone]


class Answers(Tables):
    """Each student's answers, by position, with the images of those that were written by hand.

    A card whose answers have all been set aside is idle: it keeps its marks, and no question lists it.
    """

    def next_position(self) -> int:
        """Where the next batch of answers begins."""
        return max(self._count(f"SELECT max(position) + 1 FROM {table}") for table in ("answers", "answers_aside"))

    def add(self, card: int, answers: Sequence[NewAnswer]) -> None:
        self._run_many(
            "INSERT INTO answers (card, position, id, writer, source, draw, is_copy) VALUES (?, ?, ?, ?, ?, ?, ?)",
            [(card, *answer) for answer in answers],
        )
        self._run("UPDATE cards SET copies = copies + ? WHERE id = ?", (len(answers), card))

    def held_by(self, students: Collection[int]) -> list[HeldAnswer]:
        """All that these students have ever handed in, by position."""
        query = (
            "SELECT position, writer, coalesce(idle_in, question), answer.card, source, text, done, action, removed"
            " FROM (SELECT position, writer, card, source, 0 AS action, 0 AS removed FROM answers"
            f" WHERE writer {AMONG} UNION ALL SELECT position, writer, card, source, action, removed"
            f" FROM answers_aside WHERE writer {AMONG}) AS answer JOIN cards ON cards.id = answer.card"
            " JOIN contents ON contents.card = cards.id ORDER BY position"
        )
        rows = self._all(query, *[to_json(list(students))] * 2)
        return [HeldAnswer._make((*row[:6], bool(row[6]), row[7], bool(row[8]))) for row in rows]

    def set_aside(self, position: int, card: int, action: int) -> None:
        moved = f"SELECT {_ANSWER_COLUMNS}, ?, 0 FROM answers WHERE position = ?"
        self._run(f"INSERT INTO answers_aside ({_ANSWER_COLUMNS}, action, removed) {moved}", (action, position))
        self._run("DELETE FROM answers WHERE position = ?", (position,))
        self._run("UPDATE cards SET copies = copies - 1 WHERE id = ?", (card,))
        self._run("UPDATE cards SET idle_in = question, question = 0 WHERE id = ? AND NOT copies", (card,))

    def set_removed(self, position: int, removed: bool) -> None:
        self._update("answers_aside", position, {"removed": removed})

    def bring_back(self, answer: HeldAnswer, card: int, draw: int | None, *, with_appeal: bool) -> None:
        """Make an answer count again, on its own card or another, and with `draw` at a new place in the order."""
        self._run(
            f"INSERT INTO answers ({_ANSWER_COLUMNS}) SELECT position, :card, id, coalesce(:draw, draw),"
            " is_copy OR card != :card, iif(:keep, appeal, NULL), source, writer FROM answers_aside"
            " WHERE position = :position",
            {"card": card, "draw": draw, "keep": with_appeal, "position": answer.position},
        )
        self._run("DELETE FROM answers_aside WHERE position = ?", (answer.position,))
        self._run(
            "UPDATE cards SET copies = copies + 1, question = coalesce(idle_in, question), idle_in = NULL,"
            " draw = (SELECT min(draw) FROM answers WHERE card = cards.id) WHERE id = ?",
            (card,),
        )

    def give_to(self, positions: Iterable[int], student: StoredStudent) -> None:
        """Make answers another student's, whether or not they count."""
        rows = [(student.number, student.id or student.name, position) for position in positions]
        for table in ("answers", "answers_aside"):
            self._run_many(f"UPDATE {table} SET writer = ?, id = ? WHERE position = ?", rows)

    def counts(self) -> tuple[int, int]:
        """How many answers there are, and how many of them still need a person."""
        answers, left = self._one("SELECT total(copies), total(copies * NOT (done OR automatic)) FROM cards")
        return int(answers), int(left)

    def sampled(self) -> set[int]:
        """Those in the random sample, which takes a card's copies in their random order."""
        rows = self._all(
            "SELECT position, row_number() OVER (PARTITION BY card ORDER BY answers.draw) <= sampled"
            " FROM answers JOIN cards ON cards.id = card WHERE sampled > 0"
        )
        return {position for position, is_sampled in rows if is_sampled}

    def as_uploaded(self, question: int) -> list[int]:
        """Those that came with all their marks, and have them still."""
        rows = self._all(
            "SELECT position FROM answers JOIN cards ON cards.id = card"
            " WHERE question = ? AND done AND version = 0 AND appeal IS NULL",
            question,
        )
        return [position for (position,) in rows]

    def first_writer(self, card: int) -> str:
        """The id, or failing that the name, of the card's first student in the random order."""
        label = "coalesce(nullif(student, ''), nullif(name, ''), id)"
        return str(self._one(f"SELECT {label} FROM named_answers WHERE card = ? ORDER BY draw", card)[0])

    def attach_scan(self, position: int, scan: Scan) -> None:
        self._run("INSERT OR REPLACE INTO scans VALUES (?, ?)", (position, to_json(scan.to_record())))

    def scans(self, positions: Collection[int]) -> dict[int, Scan]:
        """By position, the images of those among these answers that were written by hand."""
        rows = self._all(f"SELECT answer, scan FROM scans WHERE answer {AMONG}", to_json(list(positions)))
        return {position: Scan.from_record(json.loads(scan)) for position, scan in rows}
