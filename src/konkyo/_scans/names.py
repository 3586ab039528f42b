"""Tell whose each page is, from the readings of its name and number, against the roster and the rest of the pile."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from konkyo._core.messages import tr
from konkyo._core.scan import UNREAD
from konkyo._files.sheets.matching import name_parts, spellings_of
from konkyo._files.sheets.students import Roster, Student
from konkyo._scans.boxes import Box
from konkyo._scans.decoding import Frames

Heading = Sequence[tuple[Box, Mapping[str, Any]]]
"""The name and number boxes of one page, each with what `PageReader` read in it."""

_UNSEEN = 1e-4
"""The probability of a character that the recogniser did not consider."""
_WEIGHED = 16
"""How many of the roster's names are weighed in full against a reading."""
_MOST_CANDIDATES = 5
_LEAST = 1e-12
_NAME_WITH_NUMBER, _NAME_ALONE, _LEAD, _NUMBER_ALONE, _LEGIBLE = 0.003, 0.5, 1000, 0.99, 0.5
"""The probabilities that confirm a name with its number and without, how many times likelier than any other such a lone
name must be, and the probabilities at which a number confirms a student alone and counts at all."""

_LABELS = re.compile("[年組番]")

_NOTHING = tr("Neither a name nor a number could be read.")
_DISAGREE = tr("The number and the name are not the same student's.")
_UNSURE = tr("The name is not surely that of a student on the roster.")
_TWICE = tr("Another paper seems to be the same student's.")


@dataclass(frozen=True)
class Identity:
    """Whose a page is."""

    student: str | None
    """The roster's id, or None until a person says."""
    candidates: tuple[str, ...]
    """Ids, the likeliest first."""
    text: str
    """What was read."""
    doubt: str = ""
    """Why a person must say, as a `Text`."""


@lru_cache(maxsize=20_000)
def _letters(text: str) -> str:
    return _LABELS.sub("", "".join(name_parts(text)))


def _pieces(letters: str) -> set[str]:
    return {letters[at : at + length] for length in (1, 2) for at in range(len(letters))}


def _frames(rows: Sequence[Mapping[str, float]], wanted: str) -> Frames:
    columns = {char: at for at, char in enumerate(dict.fromkeys(["", *wanted]))}
    table = np.full((len(rows), len(columns)), _UNSEEN)
    for frame, row in enumerate(rows):
        for char, probability in row.items():
            if (column := columns.get(_letters(char))) is not None:
                table[frame, column] += probability
    return Frames(table, list(columns))


def _digits(text: str) -> list[str]:
    return re.findall("[0-9]+", unicodedata.normalize("NFKC", text))


class _Number(NamedTuple):
    """How a student's number may be written."""

    wholes: set[str]
    """In one piece, with no leading zero."""
    seat: int | None
    known: list[int]
    """The year and the class, as far as the roster gives them."""


def _number_of(student: Student) -> _Number:
    year, homeroom, seat = ("".join(_digits(cell)[-1:]) for cell in (student.year, student.homeroom, student.number))
    year = year or "".join(_digits(student.homeroom)[:-1])
    whole = {start + end for start in ("", homeroom, year + homeroom) for end in (seat, seat.zfill(2)) if seat}
    wholes = {one.lstrip("0") for one in {*whole, "".join(_digits(student.id))} if one}
    return _Number(wholes, int(seat) if seat else None, [int(cell) for cell in (year, homeroom) if cell])


def _numbered(numbers: Sequence[tuple[str, _Number]], parts: Sequence[str]) -> list[str]:
    """The students whose these numbers are, in reading order: a year, a class and a seat, or an id."""
    whole, (*written, seat) = "".join(parts).lstrip("0"), map(int, parts)

    def agrees(known: list[int]) -> bool:
        # The roster may leave out the year or the class, and a class may be a letter.
        fewer, more = sorted((known, written), key=len)
        rest = iter(more)
        return all(number in rest for number in fewer)

    return [student for student, one in numbers if whole in one.wholes or (seat == one.seat and agrees(one.known))]


class _Evidence(NamedTuple):
    names: Mapping[str, float]
    """By student, the probability that the page bears their whole name."""
    surnames: Mapping[str, float]
    """Likewise for the family name alone."""
    numbered: Sequence[str]
    """The students whose number it bears."""
    number_confidence: float
    has_name_box: bool
    is_altered: bool

    def weight(self, student: str) -> float:
        name = max(self.names.get(student, 0), self.surnames.get(student, 0) / 20, _LEAST)
        return math.log(name) + 7 * self.number_confidence * (student in self.numbered)

    def weights(self, students: Sequence[str]) -> dict[str, float]:
        """In the students' order. Nothing speaks for most of them."""
        return dict.fromkeys(students, math.log(_LEAST)) | {
            one: self.weight(one) for one in (*self.names, *self.numbered)
        }


class _Matcher:
    def __init__(self, roster: Roster) -> None:
        self._numbers = [(one.id, _number_of(one)) for one in roster.students]
        self._spellings = [
            (one.id, name, _pieces(name))
            for one in roster.students
            for name in map(_letters, sorted(spellings_of(one)))
            if name
        ]
        parted = [(one.id, one.name.split()) for one in roster.students]
        self._surnames = {student: name for student, parts in parted if parts[1:] and (name := _letters(parts[0]))}
        self._namesakes = Counter(self._surnames.values())

    def evidence(self, heading: Heading) -> _Evidence:
        names = [read for box, read in heading if box.role == "name"]
        numbers = [read for box, read in heading if box.role == "number"] or names
        numbers = [read for read in numbers if _digits(read["text"])]
        parts = [part[:30] for read in numbers for part in _digits(read["text"])]
        confidence = math.prod(read["confidence"] * (0.6 if read["doubts"] else 1) for read in numbers) * bool(parts)
        rows = [row for read in names for row in read.get("frames", ())]
        seen = _pieces(_letters("".join(read["text"] for read in names)))
        likest = sorted(self._spellings, key=lambda one: -len(one[2] & seen) / len(one[2] | seen))[
            : _WEIGHED * bool(rows)
        ]
        frames, found = _frames(rows, "".join(name for _, name, _ in likest)), dict[str, float]()
        for student, name, _ in likest:
            found[student] = max(found.get(student, 0), frames.probability(name))
        surnames = {student: self._surnames.get(student, "") for student in found}
        return _Evidence(
            found,
            {
                student: frames.probability(name)
                for student, name in surnames.items()
                if name and {*name} <= {*frames.chars}
            },
            _numbered(self._numbers, parts) if parts else [],
            confidence,
            bool(names) and bool(self._spellings),
            any("crossed_out" in read["doubts"] for _, read in heading),
        )

    def doubt(self, found: _Evidence, student: str) -> str:
        """Why the page may not be this student's, who is its likeliest."""
        name = found.names.get(student, 0)
        rival = max((chance for other, chance in found.names.items() if other != student), default=0)
        if not (found.names or found.number_confidence):
            return _NOTHING
        if found.number_confidence >= _LEGIBLE and student not in found.numbered and name >= _NAME_WITH_NUMBER:
            return _DISAGREE
        if found.is_altered:
            return _UNSURE
        if not found.has_name_box:
            return "" if found.numbered == [student] and found.number_confidence >= _NUMBER_ALONE else _UNSURE
        if student in found.numbered and found.number_confidence >= _LEGIBLE:
            others = max((found.names.get(other, 0) for other in found.numbered if other != student), default=0)
            if name >= max(_NAME_WITH_NUMBER, rival, _LEAD * others):
                return ""
            is_only_one = self._namesakes[self._surnames.get(student, "")] == 1
            if is_only_one and found.surnames.get(student, 0) >= _NAME_ALONE:
                return ""
            return _DISAGREE if rival >= _NAME_ALONE else _UNSURE
        return "" if name >= max(_NAME_ALONE, _LEAD * rival) else _UNSURE


def _text_of(heading: Heading) -> str:
    return " ".join(read["text"] for _, read in heading if read["text"] not in ("", UNREAD))


def identify(headings: Sequence[Heading], roster: Roster | None) -> list[Identity]:
    """Whose each page is. Two scans of one page of the blank that claim the same student both wait."""
    if roster is None or not roster.students:
        return [Identity(None, (), _text_of(heading)) for heading in headings]
    matcher, ids = _Matcher(roster), [student.id for student in roster.students]
    evidence = [matcher.evidence(heading) for heading in headings]
    weights = [found.weights(ids) for found in evidence]
    likeliest = [max(each, key=each.__getitem__) for each in weights]
    doubts = [matcher.doubt(found, student) for found, student in zip(evidence, likeliest, strict=True)]
    claims = [
        (heading[0][0].page if heading else 0, student) for heading, student in zip(headings, likeliest, strict=True)
    ]
    sure = Counter(claim for claim, doubt in zip(claims, doubts, strict=True) if not doubt)
    likely = Counter(
        claim for claim, found in zip(claims, evidence, strict=True) if found.weight(claim[1]) > _floor(found)
    )
    for at, (claim, found) in enumerate(zip(claims, evidence, strict=True)):
        has_both = found.has_name_box and claim[1] in found.numbered
        if not doubts[at] and (sure if has_both else likely)[claim] > 1:
            doubts[at] = _TWICE
    taken = {claim for claim, doubt in zip(claims, doubts, strict=True) if not doubt}
    identities = []
    for heading, weight, (page, student), doubt in zip(headings, weights, claims, doubts, strict=True):
        # A student who already has this page is far less likely.
        ranking = sorted(ids, key=lambda one: 8 * (bool(doubt) and (page, one) in taken) - weight[one])
        identity = Identity(None, tuple(ranking[:_MOST_CANDIDATES]), _text_of(heading), doubt)
        identities.append(identity if doubt else replace(identity, student=student))
    return identities


def _floor(found: _Evidence) -> float:
    """The weight above which a page that is in doubt still casts doubt on another."""
    return math.log(_NAME_WITH_NUMBER if found.has_name_box else 2e-12)
