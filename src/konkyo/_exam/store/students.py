"""The queries on an exam's sources, its students and their answers, and on comments."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from konkyo._core.error_budget import Budget
from konkyo._core.records import Reason
from konkyo._exam.formats import pack_sheet, unpack_sheet
from konkyo._exam.store.rows import AMONG, Tables, now, to_json
from konkyo._files import ReadOptions, Sheet, Student
from konkyo._files.sheets.students import comparable

SourceKind = Literal["sheet", "scans"]


@dataclass(frozen=True)
class Source:
    """A file that answers came in. An answer is late if its source was added after marking began."""

    id: int
    kind: SourceKind
    file: str
    added: str


@dataclass(frozen=True, kw_only=True)
class RosterEntry:
    number: int
    id: str
    name: str
    absent: bool
    missing: tuple[str, ...]
    """The questions that the student was asked, and has no answer to."""
    in_doubt: bool
    """Other answers may be this student's too."""


class NewAnswer(NamedTuple):
    position: int
    """Among all the exam's answers. A source's answers keep its order, after those of earlier sources."""
    id: str
    student: int
    source: int
    draw: int
    """Its place in the question's random order."""
    is_copy: bool = False
    """It takes its marks from an identical answer."""


@dataclass(frozen=True)
class Image:
    """Where a handwritten answer is: a file in the exam's folder, its page from 1, and a box on that page."""

    file: str
    page: int
    box: tuple[float, float, float, float]
    """Left, top, right and bottom, as shares of the page's sides."""


@dataclass(frozen=True)
class Reading:
    """What an image was taken to say: by a recogniser, with its `confidence`, or by a person, with none."""

    text: str
    author: str
    at: str
    confidence: float | None


@dataclass(frozen=True)
class StoredComment:
    """With a criterion's `key`, it reaches whoever has `score` on it, or with no score is short of its full marks."""

    id: int
    question: int
    text: str
    key: str | None
    score: float | None
    from_sheet: bool


class Setup(Tables):
    """The rows that an exam is given when it is made and when its marking starts."""

    def create_exam(self, name: str, file: str, seed: int, model: str, options: ReadOptions, budget: Budget) -> None:
        self._insert(
            "exam", name=name, created=now(), file=file, seed=seed, model=model, reading=options, budget=budget
        )

    def add_question(self, name: str, language: str) -> int:
        return self._insert("questions", name=name, language=language)

    def add_card(
        self,
        question: int,
        text: str,
        answers: Sequence[NewAnswer],
        *,
        blank: bool,
        by_hand: bool,
        dispute: Reason | None = None,
        second: Mapping[str, float] | None = None,
    ) -> int:
        """Add a card with the answers that share it. It needs its first entry in the ledger next."""
        card = self._insert(
            "cards",
            question=question,
            copies=len(answers),
            draw=min(answer.draw for answer in answers),
            blank=blank,
            by_hand=by_hand,
            dispute=dispute,
            done=False,
            version=0,
        )
        self._insert("contents", card=card, text=text, second=dict(second or {}))
        self._run_many(
            "INSERT INTO answers (card, position, id, writer, source, draw, is_copy) VALUES (?, ?, ?, ?, ?, ?, ?)",
            [(card, *answer) for answer in answers],
        )
        return card

    def move_criteria(self, moves: Mapping[str, str]) -> None:
        """Move criteria's keys from each question's old name to its new one. Two may change places."""
        rows = self._all("SELECT * FROM criteria")
        self._run("DELETE FROM criteria")
        moved = [(moves.get(question, question), *rest) for question, *rest in rows]
        self._run_many("INSERT INTO criteria VALUES (?, ?, ?, ?)", moved)

    def free_key(self, question: str, key: str) -> None:
        """Forget the removed criterion that had this key, and any other that has been renamed to it."""
        self._run(
            "DELETE FROM criteria WHERE question = :question AND iif(retired, key = :key, name = :key AND key != name)",
            {"question": question, "key": key},
        )


class Sources(Tables):
    """The files that answers came in."""

    def add(self, kind: SourceKind, file: str) -> int:
        return self._insert("sources", kind=kind, file=file, added=now())

    def all(self) -> list[Source]:
        return [Source(*row) for row in self._all("SELECT id, kind, file, added FROM sources ORDER BY id")]

    def keep_sheet(self, source: int, sheet: Sheet) -> None:
        """Keep a sheet as it was read, so that a newer reader can neither change the exam nor lock it."""
        self._run("INSERT INTO kept_sheet VALUES (?, ?, ?)", (source, *pack_sheet(sheet)))

    def sheet(self, source: int, roster: Sequence[RosterEntry]) -> Sheet:
        """A kept sheet, with those on the `roster` who have an answer in it."""
        answers: dict[int, dict[str, int]] = {}
        written = self._all(
            "SELECT writer, questions.name FROM answers JOIN cards ON cards.id = card"
            " JOIN questions ON questions.id = question WHERE source = ? ORDER BY position",
            source,
        )
        for row, (student, question) in enumerate(written):
            answers.setdefault(student, {})[question] = row
        students = [
            Student(entry.id, entry.name, answers[entry.number], entry.missing, entry.in_doubt)
            for entry in roster
            if entry.number in answers
        ]
        file, packed, workbook = self._one(
            "SELECT file, reading, workbook FROM sources JOIN kept_sheet USING (id) WHERE id = ?", source
        )
        return unpack_sheet(Path(file), packed, workbook, students)


class Students(Tables):
    """The roster."""

    def add(
        self,
        identifier: str,
        name: str,
        *,
        missing: Sequence[str] = (),
        in_doubt: bool = False,
        before: int | None = None,
    ) -> int:
        """Add a student at the end of the roster, or `before` another, and return their number."""
        if later := self._one("SELECT place FROM students WHERE number = ?", before):
            place = later[0]
            self._run("UPDATE students SET place = place + 1 WHERE place >= ?", (place,))
        else:
            place = self._count("SELECT max(place) FROM students") + 1
        keys = {"id_key": comparable(identifier), "name_key": comparable(name)}
        return self._insert(
            "students", place=place, id=identifier, name=name, missing=list(missing), in_doubt=in_doubt, **keys
        )

    def roster(self) -> list[RosterEntry]:
        return [
            RosterEntry(
                number=row["number"],
                id=row["id"],
                name=row["name"],
                absent=bool(row["absent"]),
                missing=tuple(json.loads(row["missing"])),
                in_doubt=bool(row["in_doubt"]),
            )
            for row in self._all("SELECT * FROM students ORDER BY place")
        ]

    def set_absent(self, student: int, *, absent: bool) -> None:
        self._update("students", student, {"absent": absent})


class Answers(Tables):
    """Each student's answers, by position, with the images and readings of those that were written by hand."""

    def next_position(self) -> int:
        """Where the answers of a further source begin."""
        return self._count("SELECT max(position) + 1 FROM answers")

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

    def attach_image(self, position: int, image: Image) -> None:
        """Give an answer its image. The readings of an image that it replaces go with that."""
        self._run("DELETE FROM readings WHERE answer = ?", (position,))
        row = (position, image.file, image.page, *image.box)
        self._run("INSERT OR REPLACE INTO images VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def image(self, position: int) -> Image | None:
        row = self._one("SELECT * FROM images WHERE answer = ?", position)
        return Image(row["file"], row["page"], (row["x0"], row["y0"], row["x1"], row["y1"])) if row else None

    def add_reading(self, position: int, text: str, author: str, confidence: float | None = None) -> None:
        """Add a recogniser's reading, or with no `confidence` a person's correction. No mark changes."""
        self._insert("readings", answer=position, text=text, author=author, at=now(), confidence=confidence)

    def readings(self, position: int) -> list[Reading]:
        """The one that counts comes first: a person's before a recogniser's, and then the latest."""
        query = "SELECT text, author, at, confidence FROM readings WHERE answer = ?"
        return [Reading(*row) for row in self._all(f"{query} ORDER BY confidence IS NULL DESC, id DESC", position)]


class Comments(Tables):
    """Comments, and the answers that a person gave them to."""

    def _where(self, condition: str, *values: object) -> list[StoredComment]:
        rows = self._all(
            f"SELECT id, question, text, key, score, from_sheet FROM comments WHERE {condition} ORDER BY id", *values
        )
        return [
            StoredComment(number, question, text, key, score, bool(from_sheet))
            for number, question, text, key, score, from_sheet in rows
        ]

    def find(self, number: int) -> StoredComment | None:
        return next(iter(self._where("id = ?", number)), None)

    def of(self, question: int) -> list[StoredComment]:
        return self._where("question = ?", question)

    def add(self, question: int, text: str, key: str | None = None, score: float | None = None) -> int:
        """The same words for the same audience are the same comment, so a request can safely be sent again."""
        if same := self._where("question = ? AND text = ? AND key IS ? AND score IS ?", question, text, key, score):
            return same[0].id
        return self._insert("comments", question=question, text=text, key=key, score=score)

    def add_from_sheet(self, question: int, text: str, positions: Iterable[int]) -> None:
        self.give(self._insert("comments", question=question, text=text, from_sheet=True), positions)

    def reword(self, number: int, text: str) -> None:
        self._update("comments", number, {"text": text})

    def rescale(self, question: int, key: str, scores: Mapping[float, float]) -> None:
        """Move the comments on a criterion's old scores to the new ones."""
        for number, score in self._all("SELECT id, score FROM comments WHERE question = ? AND key = ?", question, key):
            self._update("comments", number, {"score": scores.get(score, score)})

    def delete(self, number: int) -> None:
        self._run("DELETE FROM commented WHERE comment = ?", (number,))
        self._run("DELETE FROM comments WHERE id = ?", (number,))

    def give(self, number: int, positions: Iterable[int]) -> None:
        self._run_many("INSERT INTO commented VALUES (?, ?)", [(number, position) for position in positions])

    def take_back(self, number: int, positions: Iterable[int]) -> None:
        pairs = [(number, position) for position in positions]
        self._run_many("DELETE FROM commented WHERE comment = ? AND answer = ?", pairs)

    def given_to(self, number: int) -> list[tuple[int, int]]:
        """The card and the position of each answer that has been given the comment."""
        query = "SELECT card, position FROM commented JOIN answers ON position = answer WHERE comment = ? ORDER BY 2"
        return list(map(tuple, self._all(query, number)))

    def chosen(self, question: int, cards: Collection[int], positions: Collection[int]) -> dict[int, int]:
        """By position, the card of each of a question's answers that is among `positions` or on one of `cards`."""
        query = (
            "SELECT position, card FROM answers CROSS JOIN cards ON cards.id = card"
            f" WHERE (card {AMONG} OR position {AMONG}) AND question = ?"
        )
        return dict(self._all(query, to_json(list(cards)), to_json(list(positions)), question))


class UnmarkedCard(NamedTuple):
    id: int
    version: int
    text: str
    copies: int


class Sketches(Tables):
    """The hashes by which similar answers are found: for each question, those of its cards, end to end."""

    def add(self, question: int, first_card: int, hashes: bytes) -> None:
        self._insert("sketches", question=question, first_card=first_card, hashes=hashes)

    def of(self, question: int) -> tuple[int, bytes]:
        """The number of the question's first card, and the hashes."""
        first_card, hashes = self._one("SELECT first_card, hashes FROM sketches WHERE question = ?", question)
        return first_card, hashes

    def unmarked(self, ranked: Sequence[int], longest: int, limit: int) -> list[UnmarkedCard]:
        """The first of these cards that need a person, have no marks, and have a text no longer than `longest`."""
        rows = self._all(
            "SELECT cards.id, cards.version, text, copies FROM json_each(?) AS ranked"
            " CROSS JOIN cards ON cards.id = ranked.value CROSS JOIN contents ON contents.card = cards.id"
            " CROSS JOIN entries ON entries.id = entry"
            " WHERE marks = '{}' AND NOT (automatic OR blank) AND length(text) <= ? LIMIT ?",
            to_json(list(ranked)),
            longest,
            limit,
        )
        return [UnmarkedCard(*row) for row in rows]
