"""Tell who wrote each answer. Everything that joins a student's questions, or names a student, asks here."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from konkyo._core.errors import InputError
from konkyo._core.messages import Text, join, tr
from konkyo._core.records import Absence, Answer
from konkyo._files.refusals import AmbiguityError, shown
from konkyo._files.sheets.joining import Group, Joining, grouped
from konkyo._files.sheets.layout.cell_values import plain_id
from konkyo._files.sheets.layout.headers import (
    ABOUT_STUDENT,
    Kind,
    fold,
    is_attendance,
    is_estimate,
    may_number_answers,
    meaning_of,
    names_a_person,
    numbers_answers,
    tidy,
    without_item_number,
)
from konkyo._files.sheets.mark_cells import parse_number
from konkyo._text.attendance import absence_under, says_absent

_FAMILY = re.compile("(?:last|family|sur)name[0-9]?$|姓$|[名苗]字$")
_GIVEN = re.compile("(?:first|given)name[0-9]?$|^名$")
_READING = re.compile("がな|ガナ|かな|カナ|よみ|読み|ローマ字|furigana|^(?:せい|めい|セイ|メイ)$", re.I)
_REMARKS = re.compile("備考|メモ|notes?|remarks?|status|状況")
_UNNUMBERED_ROW = re.compile(r"row [0-9]+")

EXAMPLES = 3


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
    """The columns that say something about a student, and what each can be trusted for."""

    def __init__(self, answers: Sequence[Answer], hints: StudentHints) -> None:
        self._hints = hints
        self._filled = Counter(header for answer in answers for header, cell in answer.extra.items() if cell.strip())
        self._id_column = hints.id_columns[0] if len(hints.id_columns) == 1 else None
        self.headers = list(dict.fromkeys([*hints.id_columns, *self._filled]))
        for header in (*hints.student_columns, *hints.name_columns):
            if header not in self.headers:
                raise InputError(
                    tr(
                        "No answer has anything under {header}. Name a column that says who wrote them.",
                        header=shown(header),
                    )
                )
        self.classes = self._of_kind("year")[:1] + self._of_kind("class")[:1]
        self.names = list(hints.name_columns) or self._name_columns()
        self.account = [
            header
            for header in self._of_kind("account")
            # An anonymous form puts one word on every row.
            if any(self.cell(answer, header) not in ("", "anonymous", "匿名") for answer in answers)
        ][:1]
        kept = [header for header in self.headers if header not in hints.ignored]
        self._kinds = {kind: self._of_kind(kind) for kind in ABOUT_STUDENT}
        self._kana = [h for h in self._kinds["name"] if _READING.search(tidy(h)) and h not in self.names][:2]
        self._attendance = list(filter(is_attendance, kept))
        self._remarks = [h for h in kept if _REMARKS.fullmatch(fold(h)) or meaning_of(h).kind == "total"]
        self._estimates = list(filter(is_estimate, kept))
        # A running number may stand beside the number within the class.
        self._kinds["number"] = sorted(self._kinds["number"], key=names_a_person)[::-1]
        self._kinds["id"].sort(key=lambda header: not names_a_person(header))

    def _of_kind(self, kind: Kind) -> list[str]:
        return [
            header for header in self.headers if meaning_of(header).kind == kind and header not in self._hints.ignored
        ]

    def _name_columns(self) -> list[str]:
        """A whole name, or else its two halves, or else its reading."""
        named = list(dict.fromkeys([*self._of_kind("name"), *self._hints.likely_names]))
        named.sort(key=lambda header: (not re.search("name|名", header, re.I), -self._filled[header]))
        written = [header for header in named if not _READING.search(tidy(header))]
        family = [header for header in written if _FAMILY.search(fold(header)) and "and" not in fold(header)][:1]
        given = [header for header in written if _GIVEN.search(fold(without_item_number(header)))][:1]
        whole = [header for header in written if header not in family + given]
        halves = given + family if "".join(family).isascii() else family + given
        return halves if halves[1:] else whole[:1] or halves or named[:1]

    def cell(self, answer: Answer, header: str) -> str:
        if header == self._id_column:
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

    def first_of(self, kind: Kind, rows: Sequence[Answer]) -> str:
        return next(filter(None, (self.cell(row, header) for header in self._kinds[kind][:1] for row in rows)), "")

    def described(self, student: Student, rows: Sequence[Answer]) -> Student:
        """The student, with all else that these rows of theirs say."""

        if not (self._filled or self._kinds["number"] or self.account):  # The usual case in a very long sheet.
            return student

        def cells(headers: Sequence[str]) -> list[tuple[str, str]]:
            return [(header, row.extra[header]) for header in headers for row in rows if header in row.extra]

        said = {absence_under(header, cell) for header, cell in cells(self._attendance)}
        said |= {True for _, cell in cells([*self._remarks, *self._estimates]) if says_absent(cell)}
        estimates = [number for _, cell in cells(self._estimates) if (number := parse_number(cell)) is not None]
        return replace(
            student,
            kana=" ".join(filter(None, (self.cell(rows[0], header) for header in self._kana))),
            year=self.first_of("year", rows),
            homeroom=self.first_of("class", rows),
            number=self.first_of("number", rows),
            account=self.first_of("account", rows) if self.account else "",
            listed_absent=True if True in said else False if False in said else True if estimates else None,
            estimate=next(iter(estimates), None),
        )

    def comparable_name(self, answer: Answer) -> str:
        return comparable(self.name(answer))

    def personal_id(self) -> list[str]:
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
        ids = list(self._hints.id_columns)
        return [ids, *carried] if ids and ids not in (self.account, self.names) else carried

    def details(self) -> list[str]:
        """The carried columns that a gradebook shows."""
        chosen = (*self.names, *self._hints.student_columns)
        return [header for header in self._filled if meaning_of(header).kind in ABOUT_STUDENT or header in chosen]


@dataclass(frozen=True, slots=True)
class Student:
    id: str
    """Empty where the sheet has only names, or only numbers its answers."""
    name: str
    answers: Mapping[str, int]
    """By question, the answer's position in the sheet."""
    missing: tuple[str, ...] = ()
    """The exam's questions that the sheet has no row for. One that the student was never asked is not missing."""
    in_doubt: bool = False
    """Other answers may be this student's too, so there is no total to give."""
    kana: str = ""
    """The name's reading."""
    year: str = ""
    homeroom: str = ""
    """The class within the year, as it was typed: 3, 3組 or 2年3組."""
    number: str = ""
    """Within the class."""
    account: str = ""
    listed_absent: bool | None = None
    """What a column of attendance says, if anything."""
    absence: Absence | None = None
    """Why there is no total. It is set from the rule in `_marking/absence.py`."""
    estimate: float | None = None
    """見込点: a total for the whole test, which stands in for an absent student's and is in no mean."""
    unlisted: bool = False
    """There is a roster, and the student is not on it."""

    @property
    def absent(self) -> bool:
        return self.absence is not None

    @property
    def class_name(self) -> str:
        """The year and the class together."""
        is_labelled = self.year.endswith("年") or not self.year
        return self.year + self.homeroom if is_labelled else "-".join(filter(None, (self.year, self.homeroom)))

    @property
    def label(self) -> str:
        return self.name if self.id == self.name else f"{self.id} {self.name}".strip()


@dataclass(frozen=True, slots=True, kw_only=True)
class Roster:
    students: Sequence[Student]
    """In the order of their first answers, unless `is_listed`."""
    questions: Sequence[str]
    joined_by: Sequence[str]
    """The columns by which rows were joined; empty where each row is a student."""
    names: Sequence[str]
    """The columns of the name."""
    details: Sequence[str]
    """The carried columns that describe a student, not an answer."""
    ids: Sequence[str] = ()
    """The columns of the id."""
    question: AmbiguityError | None = None
    """What to ask before giving out totals. Until it is settled, the answers in doubt stay apart."""
    further_doubts: Sequence[AmbiguityError] = ()
    """The other cases, none of which is asked about once `question` has its answer."""
    is_listed: bool = False
    """The students come from a school's roster, in its order, and some may have no answers."""
    mismatches: Sequence[Text] = ()
    """Why some students could not be placed on that roster."""

    def by_position(self) -> list[Student]:
        """Each answer's student, in the sheet's order."""
        owners = {at: student for student in self.students for at in student.answers.values()}
        return [owners[at] for at in range(len(owners))]


def gather(answers: Sequence[Answer], hints: StudentHints) -> Roster:
    """Group answers by student. Where that is in doubt, the roster holds a question."""
    columns = StudentColumns(answers, hints)
    questions = list(dict.fromkeys(answer.question for answer in answers))
    if hints.is_row_a_student or len(questions) == 1:
        rows = grouped(range(len(answers)), lambda at: answers[at].id if questions[1:] else at)
        ids = list(hints.student_columns) or columns.personal_id()
        ids = [] if set(ids) <= set(hints.id_columns) else ids
        return Roster(
            students=[_row_student(answers, row, columns, hints, ids) for row in rows],
            questions=questions,
            joined_by=(),
            names=columns.names,
            details=columns.details(),
            ids=[header for header in ids or hints.id_columns if header not in columns.names],
        )
    joining = Joining(answers, columns, hints.student_columns)
    # Where nobody answers two questions, each question has students of its own.
    is_one_exam = any(group[1:] for group in joining.groups)
    on_paper = {answer.question for answer in answers if answer.scan}

    def student(group: Group) -> Student:
        positions = {answers[at].question: at for at in group}
        in_doubt = not joining.in_doubt.isdisjoint(group)
        name = next(filter(None, (columns.name(answers[at]) for at in group)), "")
        identifier = columns.id(answers[group[0]], joining.by) or ("" if name else answers[group[0]].id)
        missing = tuple(other for other in questions if other not in positions) if is_one_exam and not in_doubt else ()
        # A page that was lost in scanning is not one that was left empty.
        in_doubt |= not on_paper.isdisjoint(missing) and any(answers[at].scan for at in group)
        return columns.described(Student(identifier, name, positions, missing, in_doubt), [answers[at] for at in group])

    def is_steady(header: str) -> bool:
        return all(len({answers[at].extra.get(header) for at in group} - {None}) < 2 for group in joining.groups)

    details = [
        header
        for header in columns.details()
        if not (may_number_answers(header) or meaning_of(header).kind == "id")
        or header in joining.by
        or is_steady(header)
    ]
    asked = [] if hints.keep_apart else list(joining.questions.values())
    return Roster(
        students=[student(group) for group in joining.groups],
        questions=questions,
        joined_by=joining.by,
        names=columns.names,
        details=details,
        ids=[header for header in joining.by if header not in columns.names],
        question=next(iter(asked), None),
        further_doubts=asked[1:],
    )


def _row_student(
    answers: Sequence[Answer], row: Group, columns: StudentColumns, hints: StudentHints, ids: Sequence[str]
) -> Student:
    first = answers[row[0]]
    name = columns.name(first)
    carried_id = columns.id(first, ids)
    is_uninformative = name and not columns.id(first, hints.id_columns)
    positions = {answers[at].question: at for at in row}
    return columns.described(Student(carried_id or ("" if is_uninformative else first.id), name, positions), [first])


def describe_students(roster: Roster, count: int) -> Text:
    """Sum up the students, so that a wrong id or name is seen. `roster` needs only the first few of the `count`."""
    examples = ", ".join(shown(student.label, 30) for student in roster.students[:EXAMPLES])
    examples += ", …" if count > EXAMPLES else ""
    if count > 1:
        students = tr("{count:,} students ({examples})", count=count, examples=examples)
    else:
        students = tr("{count:,} student ({examples})", count=count, examples=examples)
    if by := ", ".join(shown(header, 24) for header in roster.joined_by):
        students = tr("{students} joined by {columns}", students=students, columns=by)
    parts = [students]
    if lacking := sum(bool(student.missing) for student in roster.students):
        parts.append(tr("{count:,} with an answer missing", count=lacking))
    if doubtful := sum(len(student.answers) for student in roster.students if student.in_doubt and not student.missing):
        parts.append(tr("{count:,} answers left apart because it is unclear whose they are", count=doubtful))
    return join(parts, ", ", "、")
