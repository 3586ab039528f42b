"""The layout of a table: which cell holds what, the flags that say so, and the columns that Konkyo appends."""

from __future__ import annotations

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal

from konkyo._core.messages import Text, join, tr
from konkyo._core.records import LONE_CRITERION
from konkyo._files.refusals import MAX_COLUMNS, AmbiguityError, shown
from konkyo._files.sheets.layout.headers import ABOUT_STUDENT, CARRIED_SUFFIX, RESULT_PREFIX, Kind, Meaning, fold, tidy
from konkyo._files.sheets.mark_cells import Notation, is_unmarked
from konkyo._files.sheets.options import ReadOptions
from konkyo._text.attendance import absence_in
from konkyo._text.wording import in_one_width

Row = tuple[int, list[str]]
"""A row's number, as a spreadsheet shows it, and its cells."""

Role = Literal["id", "question", "text", "score", "second_score", "evidence", "result", "carried"]

NO_COLUMN = 10 * MAX_COLUMNS
"""From here on, an index stands for a question that has no column."""

_ROLES = {
    "id": tr("ids §column"),
    "name": tr("names §column"),
    "question": tr("questions §column"),
    "text": tr("answers §column"),
    "score": tr("scores §column"),
    "marks only": tr("marks alone §column"),
    "second_score": tr("second scores §column"),
    "evidence": tr("evidence §column"),
    "comment": tr("comments §column"),
    "unused marks": tr("NOT READ, though they look like marks:"),
    "carried": tr("not used §column"),
}

_JAPANESE = {
    "decision": "判定", "total": "合計", "score": "得点", "evidence": "根拠", "suggestion": "仮の点",
    "confidence": "確信度", "reasons": "理由", "auto": "自動", "review": "要確認", "marked": "採点済み",
    "reviewed": "確認済み", "to review": "要確認の数", "missing": "答案なし", "unclear": "生徒が不確定",
    "record": "記録", "comment": "コメント", "dropped": "採点除外",
    "absent": "欠席", "estimate": "見込点", "section": "大問", "subtotal": "小計", "student id": "学籍番号",
    "year": "年", "class": "組", "number": "番号", "name": "氏名", "kana": "ふりがな",
}  # fmt: skip
_DECISIONS = {_JAPANESE[english]: english for english in ("auto", "review", "reviewed", "marked")}
_FIELDS = ("decision", "total", "score", "evidence", "confidence", "reasons", "record", "comment")


class ErrorValue(str):
    """What a spreadsheet shows in place of a formula that fails, such as #NAME?."""

    __slots__ = ()


class FormattedCell(str):
    """A workbook's stored value, where its formatting shows something else: 103 as 10³, or 45 as $45."""

    shown: str


def formatted(stored: str, shown: str | None) -> str:
    if shown is None or shown == stored:
        return stored
    cell = FormattedCell(stored)
    cell.shown = shown
    return cell


def as_shown(cell: str) -> str:
    return cell.shown if isinstance(cell, FormattedCell) else cell


def column_letter(index: int) -> str:
    return (column_letter(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def column_index(letters: str) -> int:
    return ord(letters[-1]) - ord("A") + (26 * (column_index(letters[:-1]) + 1) if letters[:-1] else 0)


def cell_at(cells: Sequence[str], index: int) -> str:
    return cells[index] if index < len(cells) else ""


@dataclass(frozen=True, slots=True)
class TableSample:
    """The headers and the leading rows under them."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    values: Sequence[Sequence[str]]
    """By column, the cells that are not empty."""

    @classmethod
    def of(cls, headers: Sequence[str], rows: Sequence[Sequence[str]]) -> TableSample:
        values = [[cell for cells in rows if (cell := cell_at(cells, index).strip())] for index in range(len(headers))]
        return cls(headers, rows, values)

    def answered(self, text: int) -> list[Sequence[str]]:
        """The rows with an answer in that column, which leaves out totals and repeated headers."""
        return [cells for cells in self.rows if cell_at(cells, text).strip() not in ("", self.headers[text])]


@dataclass(frozen=True, slots=True)
class Column:
    """A header and the role that it was given. Its letter names it in `ReadOptions` even where headers repeat."""

    header: str
    role: Role
    letter: str
    question: str = ""
    criterion: str = ""


@dataclass(slots=True)
class QuestionColumns:
    """An answer column and, by criterion, the columns that mark it."""

    name: str
    text: int
    scores: dict[str, int] = field(default_factory=dict)
    second_scores: dict[str, int] = field(default_factory=dict)
    markers: dict[str, int] = field(default_factory=dict)
    """By name, where each marker has a column for the only criterion. The first two are those above."""
    evidence: dict[str, int] = field(default_factory=dict)
    comment: int | None = None
    prompt: int | None = None
    """Where students drew different questions under one number, the column whose wording names each."""
    full_marks: dict[str, float] = field(default_factory=dict)
    """By criterion, as headers state them."""
    full_marks_column: int | None = None
    decision: int | None = None
    """Where an earlier run wrote its decision; the rest are the results beside it."""
    result_total: int | None = None
    result_scores: dict[str, int] = field(default_factory=dict)
    result_evidence: dict[str, int] = field(default_factory=dict)
    result_confidence: int | None = None
    result_reasons: int | None = None
    result_record: int | None = None

    @property
    def marks_only(self) -> bool:
        """It has no answers, so `text` is its first column of marks, or else no column."""
        return self.text >= NO_COLUMN or self.text in self.scores.values()

    def on_row(self, cells: Sequence[object]) -> QuestionColumns:
        """With the first two markers who marked this row as its first and second."""
        filled = [at for at in self.markers.values() if at < len(cells) and not is_unmarked(str(cells[at]))]
        if not filled:
            return self
        (criterion,) = self.scores
        return replace(self, scores={criterion: filled[0]}, second_scores={criterion: filled[1]} if filled[1:] else {})


@dataclass(frozen=True, slots=True, kw_only=True)
class Layout:
    header_row: int
    headers: Sequence[str]
    ids: Sequence[int]
    question_names: Sequence[int]
    """The columns that say which question a row answers. Without any, each answer column is one question."""
    questions: Sequence[QuestionColumns]
    results: Sequence[int]
    """Columns that an earlier run appended."""
    export: str = ""
    """The service whose export this is, if any."""
    picked: int | None = None
    """The column that says which marks are no part of the random sample."""
    own_columns: frozenset[int] = frozenset()
    """Those of a clean sheet that hold a field of the answer, and so are not carried."""
    names: Sequence[int] = ()
    blanks_are_absent: bool = False
    """A question with neither an answer nor a mark was not asked of that student."""
    unused_marks: Sequence[int] = ()
    """Columns that look like marks, and are not read as any."""

    def carried_labels(self) -> list[str]:
        """Each column's key in `Answer.extra`."""
        repeats = Counter(self.headers)
        return [
            f"{header} ({column_letter(index)})"
            if header and repeats[header] > 1
            else self.label(index).removesuffix(CARRIED_SUFFIX)
            for index, header in enumerate(self.headers)
        ]

    def label(self, index: int) -> str:
        return self.headers[index] or f"column {column_letter(index)}"

    def assigned(self) -> Iterator[tuple[int, Role, str, str]]:
        yield from ((index, "id", "", "") for index in self.ids)
        yield from ((index, "result", "", "") for index in self.results)
        yield from ((index, "question", "", "") for index in self.question_names)
        for question in self.questions:
            name = "" if self.question_names else question.name
            if not question.marks_only:
                yield question.text, "text", name, ""
            marks: Mapping[Role, dict[str, int]] = {
                "score": question.scores,
                "second_score": question.second_scores,
                "evidence": question.evidence,
            }
            for role, columns in marks.items():
                yield from ((index, role, name, criterion) for criterion, index in columns.items())

    def columns(self) -> list[Column]:
        columns = [Column(header, "carried", column_letter(index)) for index, header in enumerate(self.headers)]
        for index, role, question, criterion in self.assigned():
            columns[index] = Column(self.headers[index], role, column_letter(index), question, criterion)
        return columns


# A layout in one line, so that a wrong guess is seen.


def _some(names: Sequence[str]) -> str:
    return ", ".join(shown(name, 24) for name in names[:4]) + (f" +{len(names) - 4}" if names[4:] else "")


def describe_layout(layout: Layout, notations: Iterable[Notation]) -> Text:
    """Sum up a layout in one line, so that a wrong guess is seen."""
    parts = [tr("{export} export", export=layout.export)] if layout.export else []
    if layout.header_row > 1:
        parts.append(tr("header in row {header_row}", header_row=layout.header_row))
    columns = layout.columns()
    roles: dict[int, str] = {index: column.role for index, column in enumerate(columns)}
    comments = [question.comment for question in layout.questions if question.comment is not None]
    for role, indexes in (
        ("name", layout.names),
        ("comment", comments),
        ("second_score", [at for question in layout.questions for at in question.markers.values()]),
        ("question", [question.prompt for question in layout.questions if question.prompt is not None]),
        ("", layout.own_columns),
        ("unused marks", layout.unused_marks),
    ):
        roles |= {index: role for index in indexes if roles[index] == "carried"}
    roles |= {at: "marks only" for one in layout.questions if one.marks_only for at in one.scores.values()}
    for role in _ROLES:
        named = [column for index, column in enumerate(columns) if roles[index] == role]
        names = [column.header or column.letter for column in named if column.header or role != "carried"]
        if names:
            parts.append(_in_role(role, names))
        elif role == "id":
            parts.append(tr("ids counted from 1"))
        elif role == "score" and "marks only" not in roles.values():
            parts.append(tr("no score column"))
    parts += _grades(notations)
    if layout.blanks_are_absent:
        parts.append(tr("a question with no answer and no mark was not asked"))
    if layout.results:
        parts.append(tr("earlier automatic marks not taken for a person's"))
    return join(parts, "; ", "、")


def describe_keys(options: ReadOptions, unused_marks: Sequence[str], notations: Iterable[Notation]) -> Text:
    """Say what there is to say of JSON records, beyond the keys that speak for themselves."""
    by_role = {
        "question": [options.question_column] if options.question_column else [],
        "score": [flag.rpartition("=")[2] for flag in options.score_columns],
        "unused marks": unused_marks,
    }
    return join([*(_in_role(role, names) for role, names in by_role.items() if names), *_grades(notations)], "; ", "、")


def _in_role(role: str, names: Sequence[str]) -> Text:
    return tr("{role} {columns}", role=_ROLES[role], columns=_some(names))


def _grades(notations: Iterable[Notation]) -> list[Text]:
    scales = dict.fromkeys(notation.describe() for notation in notations if notation.points)
    return [tr("grades {grades}", grades=grades) for grades in scales]


# The flags that name columns, applied over what the headers seem to mean.


def listed(headers: Sequence[str], indexes: Sequence[int] | None = None) -> str:
    """Columns for a message, each with the letter that a flag can use."""
    indexes = [index for index, header in enumerate(headers) if header] if indexes is None else indexes
    names = [
        f"{shown(headers[index], 40)} ({column_letter(index)})" if headers[index] else column_letter(index)
        for index in indexes[:12]
    ]
    return ", ".join(names) + (", …" if indexes[12:] else "")


@lru_cache(maxsize=4)
def _by_folded_name(headers: tuple[str, ...]) -> dict[str, list[int]]:
    """A question may name every one of a wide sheet's columns, and must not fold all the headers for each."""
    found: dict[str, list[int]] = {}
    for index, header in enumerate(headers):
        found.setdefault(fold(header), []).append(index)
    return found


def _matching(name: str, headers: Sequence[str]) -> list[int]:
    same = _by_folded_name(tuple(headers)).get(fold(name), [])
    exact, alike = [index for index in same if headers[index] == name], same if fold(name) else []
    lettered = [column_index(name)] if re.fullmatch("[A-Z]{1,3}", name) else []
    return exact or alike or [index for index in lettered if index < len(headers)]


def reference(headers: Sequence[str], index: int) -> str:
    """What names a column in `ReadOptions`: its header where that is plain and its own, or else its letter."""
    header, letter = headers[index], column_letter(index)
    is_plain = len(header) <= 30 and header.isprintable() and not re.search(r"""[="$`!\\]""", header)
    is_letter_taken = _matching(letter, headers) != [index]
    return header if header and (is_plain or is_letter_taken) and _matching(header, headers) == [index] else letter


def find_column(name: str, headers: Sequence[str], field: str) -> int:
    """`field` is the one of `ReadOptions` that names it."""
    found = _matching(name.strip(), headers)
    if len(found) > 1:
        raise AmbiguityError(
            tr(
                "{name} fits several columns: {headers}. Give the letter of one.",
                name=shown(name),
                headers=listed(headers, found),
            ),
            fields=[field],
        )
    if not found:
        raise AmbiguityError(
            tr(
                "{name} is not a column. Give a header or a letter from: {headers}.",
                name=shown(name),
                headers=listed(headers),
            ),
            fields=[field],
        )
    return found[0]


def subject_and_column(value: str, headers: Sequence[str]) -> tuple[str, str]:
    """Of COLUMN, or of SUBJECT=COLUMN."""
    subject, _, name = ("", "", value) if "=" not in value or value in headers else value.partition("=")
    return subject, name


def apply_flags(meanings: Sequence[Meaning], headers: Sequence[str], options: ReadOptions) -> list[Meaning]:
    """A flag replaces every guess of its kind."""
    flags: list[tuple[str, Kind, tuple[Kind, ...]]] = [
        ("id_columns", "id", ("id",)),
        ("question_column", "question", ("question", "prompt")),
        ("text_columns", "text", ()),
        ("score_columns", "score", ("score", "grade", "total")),
        ("evidence_columns", "evidence", ("evidence",)),
        ("second_score_columns", "second", ("second",)),
        ("ignore_columns", "other", ()),
    ]
    chosen: dict[int, Meaning] = {}
    replaced: set[Kind] = set()
    for option, kind, guesses in flags:
        values = options.named_by(option)
        for value in filter(None, values):
            subject, name = subject_and_column(value, headers)
            index = find_column(name, headers, option)
            if index in chosen:
                raise AmbiguityError(
                    tr("{headers} is named twice. Give it one role.", headers=listed(headers, [index])),
                    fields=[option],
                )
            if not subject and meanings[index].kind in (kind, *guesses):
                subject = meanings[index].subject
            elif not subject and len(values) > 1:
                subject = headers[index] or column_letter(index)
            chosen[index] = Meaning(kind, subject.strip(), flagged=True)
            replaced.update(guesses)
    # A form asks who the student is in the way that it asks a question.
    for part in ("name_columns", "student_columns"):
        for index in (find_column(name, headers, part) for name in options.named_by(part)):
            if meanings[index].kind not in ABOUT_STUDENT:
                chosen.setdefault(index, Meaning("other", flagged=True))
    return [
        chosen.get(index, Meaning("other") if meaning.kind in replaced else meaning)
        for index, meaning in enumerate(meanings)
    ]


# The headers of the columns that Konkyo appends, and how it knows them again.


def word(english: str, language: str) -> str:
    return _JAPANESE[english] if language == "ja" else english


def short_name(question: str) -> str:
    """A form's question is named by its whole prompt, which is too long for a header. The checksum keeps it unique."""
    name = tidy(question)
    if len(name) <= 32:
        return " ".join(in_one_width(question).split())  # Tidied, 4① would read as 41.
    return f"{name[:24]}~{zlib.crc32(name.encode()):08x}"[:29]


def result_header(field: str, language: str, question: str = "", criterion: str = "") -> str:
    parts = (
        RESULT_PREFIX,
        short_name(question),
        "" if criterion == LONE_CRITERION else criterion,
        word(field, language),
    )
    return " ".join(filter(None, parts))


def decision_in(cell: str) -> str:
    """In English; anything else that a person typed there stays as it is."""
    typed = tidy(cell).lower()
    said = {True: "absent", False: "present", None: typed}[absence_in(typed)]
    return _DECISIONS.get(typed, said)


def says_picked(cell: str) -> bool:
    return cell.strip().lower() in ("true", "yes", "1")


def is_yes_or_no(cell: str) -> bool:
    return says_picked(cell) or cell.strip().lower() in ("false", "no", "0")


def attach_results(questions: Sequence[QuestionColumns], meanings: Sequence[Meaning]) -> None:
    """Where questions stood side by side, each result's header begins with its question's name."""
    fields = {word(field, language): field for field in _FIELDS for language in ("en", "ja")}
    results = [
        (index, subject, fields.get(field))
        for index, meaning in enumerate(meanings)
        if meaning.kind == "result"
        for subject, _, field in [meaning.subject.rpartition(" ")]
    ]
    names = sorted((subject for _, subject, field in results if field == "decision"), key=len, reverse=True)
    owners = {tidy(short_name(question.name)): question for question in questions}
    if not (in_columns := [question for question in questions if question.text < NO_COLUMN] or questions)[1:]:
        owners[""] = in_columns[0]
    for index, subject, part in results:
        name = next((name for name in names if not name or f"{subject} ".startswith(f"{name} ")), None)
        if name is None or name not in owners:
            continue
        owner, criterion = owners[name], subject.removeprefix(name).strip() or LONE_CRITERION
        criterion = next((scored for scored in owner.scores if tidy(scored) == criterion), criterion)
        if part == "decision":
            owner.decision = index
        elif part in ("score", "evidence"):
            (owner.result_scores if part == "score" else owner.result_evidence)[criterion] = index
        elif part == "comment":
            owner.comment = index
        elif part is not None:
            setattr(owner, f"result_{part}", index)
