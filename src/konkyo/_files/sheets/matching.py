"""Find a sheet's students on the roster. It never guesses: whoever could be two people is reported."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches

from konkyo._core.errors import InputError
from konkyo._core.messages import Text, join, tr
from konkyo._core.scan import OWN_ID
from konkyo._files.refusals import shown
from konkyo._files.sheets.layout.headers import meaning_of, names_a_person, tidy
from konkyo._files.sheets.students import Roster, Student, comparable

_USUAL_FORMS = str.maketrans(
    "髙﨑嵜邊邉齋齊斉澤濱濵廣國德惠眞櫻瀨𠮷冨嶋嶌龍萬榮淺內黑ヶヵ",
    "高崎崎辺辺斎斎斎沢浜浜広国徳恵真桜瀬吉富島島竜万栄浅内黒ケカ",
)
_TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
_NUMERALS = str.maketrans("一二三四五六七八九", "123456789")
_NOT_OF_A_NAME = re.compile(r"[\W_0-9\U000e0100-\U000e01ef]+")
_LABEL = re.compile("学?年生?|組|番号?|クラス|class|year|grade|period|section|group|form|no")
_LIKE_SPELLING = 0.7
_MOST_TOLD = 5

Found = set[int]
"""Places on the roster."""


def name_parts(name: str) -> list[str]:
    """Without the spacing, kana and old forms of kanji in which one name is typed differently."""
    plain = tidy(name).casefold().translate(_USUAL_FORMS).translate(_TO_HIRAGANA)
    return [part for part in _NOT_OF_A_NAME.split(plain) if part]


def spellings_of(student: Student) -> set[str]:
    """The name and its reading, with the family name first or last."""
    names = [name_parts(name) for name in (student.name, student.kana)]
    return {"".join(parts[turn:] + parts[:turn]) for parts in names if parts for turn in (0, 1, -1)}


def _script(name: str) -> str:
    return "kanji" if re.search("[㐀-鿿]", name) else "kana" if re.search("[ぁ-ゖ]", name) else "letters"


def _may_be_called(listed: Student, written: Student) -> bool:
    """Whether a name does not speak against an id: it is the same, or a part of it, or in a script of its own."""
    theirs, ours = spellings_of(written), spellings_of(listed)
    if not set(map(_script, theirs)) & set(map(_script, ours)):
        return True
    parts = [set(name_parts(student.name)) for student in (written, listed)]
    is_a_part = parts[0] <= parts[1] | set(name_parts(listed.kana)) or parts[1] <= parts[0]
    return is_a_part or bool(theirs & ours)


def _code(cell: str) -> str:
    cell = comparable(cell)
    return cell.lstrip("0") or cell if cell.isdecimal() else cell


def _place(*cells: str) -> tuple[str, ...]:
    """The parts of a year, class and number: 2年3組05番, 2-3-5 and 2305 are all ("2", "3", "5")."""
    typed = _LABEL.sub(" ", tidy(" ".join(cells)).casefold().translate(_NUMERALS))
    parts = re.findall(r"[0-9]+|[^\W0-9_]+", typed)
    if len(parts) == 1 and re.fullmatch("[1-9][1-9][0-9]{2}", parts[0]):
        parts = [parts[0][0], parts[0][1], parts[0][2:]]
    return tuple(map(_code, parts))


def _agree(one: Sequence[str], other: Sequence[str]) -> bool:
    """One side may leave out the year, or the class."""
    return all(ours == theirs for ours, theirs in zip(reversed(one), reversed(other), strict=False))


def _seat(student: Student) -> tuple[str, ...]:
    return _place(student.year, student.homeroom, student.number) if student.number else ()


class _Index:
    """The roster, by everything that can name a student."""

    def __init__(self, listed: Sequence[Student]) -> None:
        self._seats = [_seat(student) or _place(student.id) for student in listed]
        self._classes = [_place(student.year, student.homeroom) for student in listed]
        self._ids = self._by([_code(student.id)] for student in listed)
        self._accounts = self._by({_code(s.account), _code(s.account.partition("@")[0])} for s in listed)
        self._numbers = self._by(seat[-1:] for seat in self._seats)
        self.names = self._by(map(spellings_of, listed))

    @staticmethod
    def _by(keys: Iterable[Iterable[Hashable]]) -> dict[Hashable, Found]:
        places = defaultdict(set)
        for place, of_student in enumerate(keys):
            for key in filter(None, of_student):
                places[key].add(place)
        return dict(places)

    def by_id(self, student: Student) -> Found | None:
        code = _code(student.id)
        return (self._ids.get(code) or self._accounts.get(code) or self._in_seat(_place(code), 2)) if code else None

    def by_account(self, student: Student) -> Found | None:
        local = _code(student.account.partition("@")[0])
        return (self._accounts.get(_code(student.account)) or self._ids.get(local, set())) if local else None

    def by_seat(self, student: Student) -> Found | None:
        return self._in_seat(seat, 1) if (seat := _seat(student)) else None

    def _in_seat(self, seat: Sequence[str], fewest: int) -> Found:
        numbered = self._numbers.get(seat[-1], ()) if len(seat) >= fewest else ()
        return {place for place in numbered if _agree(seat, self._seats[place]) and self._seats[place][fewest - 1 :]}

    def by_name(self, student: Student) -> Found:
        homeroom = _place(student.year, student.homeroom)
        named = (place for spelling in spellings_of(student) for place in self.names.get(spelling, ()))
        return {place for place in named if _agree(homeroom, self._classes[place])}


def _lookups(students: Roster, index: _Index) -> list[Callable[[Student], Found | None]]:
    """The kinds of id that the sheet and the roster share. A bare "No." that the names belie only counts the rows."""
    named = [(student, found) for student in students.students if (found := index.by_name(student))]
    is_personal = any(names_a_person(header) or meaning_of(header).kind == "class" for header in students.ids)

    def is_shared(lookup: Callable[[Student], Found | None]) -> bool:
        if not any(map(lookup, students.students)):
            return False
        borne_out = [bool(found & ours) for student, found in named if (ours := lookup(student)) is not None]
        is_vouched_for = is_personal and (lookup != index.by_seat or any(s.homeroom for s in students.students))
        return is_vouched_for or 2 * sum(borne_out) >= len(borne_out)

    has_own_id = bool(students.ids) and meaning_of(students.ids[-1]).kind != "number"
    return list(filter(is_shared, [*[index.by_id] * has_own_id, index.by_account, index.by_seat]))


def _who(places: Iterable[int], listed: Sequence[Student]) -> Text:
    return join([shown(listed[place].label) for place in sorted(places)[:3]], " or ", "か")


def _find(student: Student, keyed: Sequence[Found], named: Found, listed: Sequence[Student]) -> int | Text | None:
    """The student's place on the roster, or what is in doubt, or None for one who is not on it."""
    known = [found for found in keyed if found]
    by_ids = set.intersection(*known) if known else set()
    if not (known or named):
        return None
    fitting = (
        by_ids & named if keyed and named else named or {at for at in by_ids if _may_be_called(listed[at], student)}
    )
    if len(fitting) == 1:
        return min(fitting)
    if fitting:
        return tr(
            "{student} could be {listed} on the roster. Add the class and number, or the student's id.",
            student=shown(student.label),
            listed=_who(fitting, listed),
        )
    return tr(
        "The id and the name of {student} do not agree with the roster, which has {listed}. Correct the one that is "
        "wrong.",
        student=shown(student.label),
        listed=join([shown(listed[at].label) for at in sorted(named.union(*known))[:3]], " and ", "と"),
    )


def _merged(listed: Student, written: Student) -> Student:
    """The roster says who a student is. On attendance the sheet has the later word."""
    return replace(
        listed,
        name=listed.name or written.name,
        answers=written.answers,
        missing=written.missing,
        in_doubt=written.in_doubt,
        listed_absent=listed.listed_absent if written.listed_absent is None else written.listed_absent,
        estimate=listed.estimate if written.estimate is None else written.estimate,
    )


def match_roster(students: Roster, roster: Roster) -> Roster:
    """The roster's students in its order, each with their answers, and then those who are not on it.

    Whoever cannot be placed for certain is left `in_doubt` at the end, and `mismatches` says why.
    """
    listed, index = roster.students, _Index(roster.students)
    lookups = _lookups(students, index)
    found = [
        None
        if one.id.startswith(OWN_ID)
        else _find(one, [ids for lookup in lookups if (ids := lookup(one)) is not None], index.by_name(one), listed)
        for one in students.students
    ]
    claims = defaultdict(list)
    for at, place in enumerate(found):
        claims[place].append(at)
    for place, rivals in claims.items():
        if not (isinstance(place, int) and rivals[1:]):
            continue
        for at in rivals:
            found[at] = tr(
                "{student} has more than one paper. Remove the row that does not count, or correct its id and name.",
                student=shown(listed[place].label),
            )
    vacant = {str(name): places for name, places in index.names.items() if places.isdisjoint(claims)}
    for at in claims.get(None, ()) if not lookups else ():
        name = "".join(name_parts(students.students[at].name))
        if alike := get_close_matches(name, vacant, 1, _LIKE_SPELLING):
            found[at] = tr(
                "{student} is not on the roster, but {listed} is. If they are one student, spell the name alike; if "
                "not, add the student to the roster.",
                student=shown(students.students[at].label),
                listed=_who(vacant[alike[0]], listed),
            )
    pairs = list(zip(students.students, found, strict=True))
    placed = {place: student for student, place in pairs if isinstance(place, int)}
    others = [
        replace(student, unlisted=True, in_doubt=student.in_doubt or place is not None)
        for student, place in pairs
        if not isinstance(place, int)
    ]
    ordered = [_merged(one, placed[at]) if at in placed else one for at, one in enumerate(listed)]
    if any(student.id.startswith(OWN_ID) for student in others):
        # A scanned paper whose name nobody has confirmed may be that of anyone who lacks a page.
        ordered = [
            replace(one, in_doubt=True) if one.missing or not (one.answers or one.listed_absent) else one
            for one in ordered
        ]
    mismatches = list(dict.fromkeys(place for place in found if isinstance(place, Text)))
    return replace(students, students=[*ordered, *others], is_listed=True, mismatches=mismatches)


def check_matches(students: Roster) -> None:
    """Refuse students who could not be placed on the roster for certain."""
    if doubts := students.mismatches:
        more = tr("{count:,} more are in doubt.", count=len(doubts) - _MOST_TOLD) if doubts[_MOST_TOLD:] else ""
        raise InputError(join([*doubts[:_MOST_TOLD], more]))
