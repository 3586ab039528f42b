"""The sheet screen: what it shows of how a sheet was read, and what a person can change there. It names no flag."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from konkyo._core.errors import InputError
from konkyo._core.files import atomic_file
from konkyo._core.messages import tr
from konkyo._core.records import Reason, by_question
from konkyo._exam.column_roles import Role, Use, chosen_roles, uses_of, with_use, without_columns
from konkyo._exam.library import safe_file_name
from konkyo._exam.paper.sheet_pictures import missing_pictures
from konkyo._exam.sheet_additions import checksum_of
from konkyo._exam.store import ConflictError, Exam, Transaction
from konkyo._exam.upload import (
    CELL_LENGTH,
    ROWS_SHOWN,
    Attempt,
    attempt_now,
    is_bare,
    leading_rows,
    move_rubrics,
    read_again,
    require_not_started,
    take_reading,
    written_rubric,
)
from konkyo._files import AmbiguityError, ReadOptions, Roster
from konkyo._files.refusals import on_screen
from konkyo._files.sheets.file_kinds import Format
from konkyo._files.sheets.layout.columns import cell_at, column_letter, listed
from konkyo._files.sheets.layout.headers import comment_subject, meaning_of
from konkyo._files.sheets.layout.lms_exports import read_export
from konkyo._files.sheets.layout.rows import ROWS_SEARCHED, filled
from konkyo._files.sheets.mark_cells import NUMBERS, given_notation, is_unmarked, parse_number
from konkyo._files.sheets.reading import sample_file
from konkyo._files.sheets.students import comparable

_MOST_STUDENTS = 1000
_MOST_LISTED = 30
_LEADING_WORD = re.compile(r"(^|; )(?:If|To) (.)")
"""With which a choice leads up to its flags on the command line."""


@dataclass(frozen=True)
class Offer:
    label: Reason
    reading: ReadOptions


@dataclass(frozen=True)
class Doubt:
    """A question about the reading.

    `fields` are the options that may settle it, and `further` the cases that its answer settles too.
    """

    question: Reason
    choices: list[Offer]
    fields: Sequence[str]
    further: list[Reason]
    more: int


@dataclass(frozen=True)
class ColumnView:
    letter: str
    header: str
    role: Role
    question: str
    criterion: str
    may_be_comment: bool
    looks_like_marks: bool
    looks_like_answers: bool


@dataclass(frozen=True)
class StudentView:
    """One who is `repeated` has the id of another, or the name where there is no id."""

    id: str
    name: str
    missing: Sequence[str]
    in_doubt: bool
    repeated: bool


@dataclass(frozen=True)
class QuestionView:
    name: str
    answers: int
    marked: int
    has_rubric: bool


@dataclass(frozen=True)
class SheetView:
    file: str
    reading: ReadOptions
    form: Format | None
    worksheets: Sequence[str]
    header_row: int
    leading_rows: list[tuple[int, str]]
    columns: list[ColumnView]
    rows: list[list[str]]
    grades: list[tuple[str, float | None]]
    problem: Doubt | None
    doubt: Doubt | None = None
    description: Reason | None = None
    questions: list[QuestionView] = field(default_factory=list)
    spare_rubrics: list[str] = field(default_factory=list)
    """The questions that have a rubric, and no column at present."""
    student_count: int = 0
    students: list[StudentView] = field(default_factory=list)
    warnings: list[Reason] = field(default_factory=list)


def doubt_of(error: InputError, options: ReadOptions, further: Sequence[InputError] = ()) -> Doubt:
    choices, fields = (error.choices, error.fields) if isinstance(error, AmbiguityError) else ((), ())
    offers = [
        Offer(
            Reason(
                "choice", _LEADING_WORD.sub(lambda match: match[1] + match[2].upper(), choice.label), choice.label.ja
            ),
            choice.applied_to(options),
        )
        for choice in choices
    ]
    first, *others = (Reason("asking", on_screen(case)) for case in (error, *further[:_MOST_LISTED]))
    return Doubt(first, offers, fields, others, len(further) - len(others))


def _headed_as_questions(attempt: Attempt) -> set[int]:
    """Find the columns that are headed as questions. The reader leaves out one that is worth no points."""
    _, meanings = read_export(attempt.headers) or ("", list(map(meaning_of, attempt.headers)))
    rows = attempt.file_sample.table.rows
    return {
        index
        for index, meaning in enumerate(meanings)
        if meaning.kind == "text" and meaning.subject and len({cell_at(cells, index) for cells in rows} - {""}) > 1
    } - chosen_roles(attempt).keys()


def _columns(attempt: Attempt) -> list[ColumnView]:
    unused = attempt.layout.unused_marks if attempt.layout else ()
    questions = _headed_as_questions(attempt) if attempt.layout else ()
    return [
        ColumnView(
            column_letter(index),
            header,
            use.role,
            use.question,
            use.criterion,
            comment_subject(header) is not None,
            index in unused and index not in questions and use.role == "carried",
            index in questions and use.role == "carried",
        )
        for index, (header, use) in enumerate(zip(attempt.headers, uses_of(attempt), strict=True))
    ]


def _rows(attempt: Attempt) -> list[list[str]]:
    if attempt.sheet and attempt.layout:
        rows: Sequence[Sequence[str]] = leading_rows(attempt.sheet)
    else:
        rows = [cells for cells in attempt.file_sample.table.rows if filled(cells)][:ROWS_SHOWN]
    return [[cell[:CELL_LENGTH] for cell in cells] for cells in rows]


def _grades(attempt: Attempt, columns: Sequence[ColumnView]) -> list[tuple[str, float | None]]:
    """Each mark that is no number, with its points where they are known."""
    notations = list(attempt.sheet.stream.notations.values()) if attempt.sheet else []
    try:
        notations.append(given_notation(attempt.options.grades) if attempt.options.grades else NUMBERS)
    except InputError:
        return []
    grades: dict[str, float | None] = {
        grade: points for notation in notations for points, grade in notation.spellings.items()
    }
    marks = [index for index, column in enumerate(columns) if column.role in ("score", "second_score")]
    for cell in dict.fromkeys(
        cell_at(cells, index).strip() for cells in attempt.file_sample.table.rows for index in marks
    ):
        is_typable = len(cell) <= _MOST_LISTED and not re.search("[,、，=＝]", cell)
        if is_typable and not is_unmarked(cell) and parse_number(cell) is None and not attempt.sheet:
            grades.setdefault(cell, None)
        elif is_typable and (
            known := [notation.points_of(cell) for notation in notations if notation.points_of(cell) is not None]
        ):
            grades.setdefault(cell, known[0])
    return list(grades.items())[:_MOST_LISTED]


def _students(roster: Roster) -> list[StudentView]:
    """List the students in the sheet's order. Of a long list, those that need a look are never the ones cut off."""
    keys = [comparable(student.id if roster.ids else student.name).partition("(")[0] for student in roster.students]
    counts = Counter(keys)
    students = [
        StudentView(
            student.id,
            student.name,
            student.missing,
            student.in_doubt,
            bool(key) and counts[key] > 1 and not student.in_doubt,
        )
        for student, key in zip(roster.students, keys, strict=True)
    ]
    if students[_MOST_STUDENTS:]:
        students.sort(key=lambda student: (not student.in_doubt, not student.repeated, not student.missing))
    return students[:_MOST_STUDENTS]


def sheet_view(db: Transaction, attempt: Attempt) -> SheetView:
    seen, options, columns = attempt.file_sample, attempt.options, _columns(attempt)
    leading = [(number, " | ".join(filter(None, cells))[:CELL_LENGTH]) for number, cells in seen.rows if filled(cells)]
    view = SheetView(
        file=attempt.path.name,
        reading=options,
        form=seen.form,
        worksheets=seen.worksheets,
        header_row=seen.header_row,
        leading_rows=leading[: 2 * ROWS_SEARCHED],
        columns=columns,
        rows=_rows(attempt),
        grades=_grades(attempt, columns),
        problem=doubt_of(attempt.error, options) if attempt.error else None,
    )
    if (sheet := attempt.sheet) is None:
        return view
    written = [name for name, rubric in written_rubric(db).items() if not is_bare(rubric)]
    questions = by_question(sheet)
    return replace(
        view,
        doubt=doubt_of(attempt.doubt, options, sheet.roster.further_doubts) if attempt.doubt else None,
        description=Reason("read", sheet.stream.description),
        questions=[
            QuestionView(name, len(answers), sum(bool(answer.scores) for answer in answers), name in written)
            for name, answers in questions.items()
        ],
        spare_rubrics=[name for name in written if name not in questions],
        student_count=len(sheet.roster.students),
        students=_students(sheet.roster),
        warnings=missing_pictures(db.folder, checksum_of(attempt.path.read_bytes()), sheet),
    )


# What a person can change on the sheet screen. Each change gives the screen as it then stands.


def view_of(exam: Exam) -> SheetView:
    with exam.snapshot() as db:
        require_not_started(db)
        return sheet_view(db, attempt_now(exam, db))


def _change(exam: Exam, changed: Callable[[Attempt], Attempt]) -> SheetView:
    with exam.writing() as db:
        require_not_started(db)
        new = changed(old := attempt_now(exam, db))
        take_reading(exam, db, old, new)
        return sheet_view(db, new)


def set_reading(exam: Exam, reading: ReadOptions, *, fresh_roles: bool) -> SheetView:
    def changed(old: Attempt) -> Attempt:
        is_stale = fresh_roles and sample_file(old.path, reading).table.headers != old.file_sample.table.headers
        return Attempt(old.path, without_columns(reading) if is_stale else reading)

    return _change(exam, changed)


def set_use(exam: Exam, index: int, header: str, wanted: Use) -> SheetView:
    def changed(old: Attempt) -> Attempt:
        if old.headers[index : index + 1] != [header]:
            raise ConflictError(
                "conflict", tr("The sheet has been read in another way since this page was opened. Reload it.")
            )
        taken = [question.name for question in old.layout.questions if question.text != index] if old.layout else []
        if wanted.role == "text" and wanted.question in taken:
            raise InputError(tr("Another question has that name."))
        if (new := with_use(old, index, wanted)) is None:
            name = listed(old.headers, [index])
            raise InputError(
                tr("{name} cannot have that role beside the other columns' roles. Change those first.", name=name)
            )
        return new

    return _change(exam, changed)


def use_spare_rubric(exam: Exam, spare: str, question: str) -> SheetView:
    with exam.writing() as db:
        require_not_started(db)
        move_rubrics(db, {spare: question})
        return sheet_view(db, read_again(exam, db))


def replace_file(exam: Exam, name: str, content: bytes) -> SheetView:
    """Give the exam its sheet, or another. The rubric and settings stay, as does the reading of equal headers."""
    name = safe_file_name(name)
    with exam.writing() as db, TemporaryDirectory(prefix="sheet-", dir=exam.folder) as scratch:
        require_not_started(db)
        old, trial = attempt_now(exam, db) if db.settings.file else None, Path(scratch, name)
        trial.write_bytes(content)
        options, headers = db.settings.read_options, old and old.file_sample.table.headers
        is_alike = headers and sample_file(trial, options).table.headers == headers
        # What a person said of the old file's rows and scores is asked again, since these may be others.
        carried = replace(options, repeats=None, zeros=None, accept_scores=False)
        new = Attempt(trial, carried if is_alike else ReadOptions())
        new.require_mendable(ask=True)
        db.update_settings(file=name)
        take_reading(exam, db, old, new)
        view, kept = sheet_view(db, new), exam.sheet_path(db)
        with atomic_file(kept) as copy:
            copy.write_bytes(content)
    # A name that differs only in case may be the same file.
    if old and not old.path.samefile(kept):
        old.path.unlink()
    return view
