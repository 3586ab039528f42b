"""All of an exam's answers as one sheet, with today's marks and students, which `konkyo mark` can read in again.

While the first sheet holds every answer, it is that sheet, brought up to date. Otherwise it is a table of its own.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from konkyo._core.messages import tr
from konkyo._core.records import Answer, Result, plain_number
from konkyo._exam.comments import comments_by_student
from konkyo._exam.ledger import criteria_of, result_of, scores_of, under_present_names
from konkyo._exam.paper.pictures import located
from konkyo._exam.rosters import as_student
from konkyo._exam.standing import held_answers
from konkyo._exam.store import ConflictError, Transaction
from konkyo._exam.store.records import GradedCard, StudentAnswer
from konkyo._exam.store.students import StoredStudent
from konkyo._files import Roster, Sheet, SheetStream
from konkyo._files.results.result_table import UserColumns
from konkyo._files.results.tables import Cell, Corrected
from konkyo._files.sheets.layout.columns import Layout, QuestionColumns, cell_at
from konkyo._files.sheets.layout.headers import (
    ABOUT_STUDENT,
    CARRIED_SUFFIX,
    comment_subject,
    is_attendance,
    is_estimate,
    meaning_of,
)
from konkyo._files.sheets.sheet import Entry
from konkyo._files.sheets.students import StudentHints
from konkyo._marking.absence import absent_result
from konkyo._text.words import language_of

_FIRST_SHEET = 1
"""The source that an exam started with, if it started with a sheet."""
_HEADERS = {"en": ("year", "class", "number", "name", "estimate"), "ja": ("学年", "組", "番号", "氏名", "見込点")}


class Exported(NamedTuple):
    sheet: Sheet
    results: list[Result]
    copies: list[StudentAnswer | None]
    """For each of the sheet's answers, the stored one. An absent student's have none."""


class _Row(NamedTuple):
    student: StoredStudent
    answer: Answer
    copy: StudentAnswer | None


def _cards(db: Transaction) -> dict[int, GradedCard]:
    return {card.id: card for question in db.questions() for card in db.cards.graded_of(question.id)}


def results_of(
    db: Transaction, copies: Sequence[StudentAnswer], cards: Mapping[int, GradedCard] | None = None
) -> list[Result]:
    """Each student's own result, without an id or a question."""
    cards = _cards(db) if cards is None else cards
    criteria = {question.id: criteria_of(db, question.name) for question in db.questions()}
    found: dict[tuple[int, int | None], Result] = {}
    for copy in copies:
        if (state := (copy.card, copy.appeal.entry)) not in found:
            card = cards[copy.card]
            found[state] = result_of(card, criteria[card.question], copy.appeal.marks)
    return [found[copy.card, copy.appeal.entry] for copy in copies]


# The first sheet, brought up to date.


class _Present(NamedTuple):
    """An answer as it stands now, and a person's scores by each live criterion's key, with None for no mark."""

    answer: Answer
    by_key: Mapping[str, float | None]


def _replaced_marks(
    stream: SheetStream, columns: QuestionColumns, answer: Answer, present: _Present
) -> Iterator[tuple[int, Cell]]:
    """The marks that a person has given, changed or reopened since the upload. Those on a removed criterion stay."""
    for key, score in present.by_key.items():
        if key in columns.scores and answer.scores.get(key) != score:
            yield columns.scores[key], "" if score is None else stream.notation(answer.question, key).write(score)


def _outdated_columns(layout: Layout, outdated: Sequence[tuple[str, str]]) -> Iterator[int]:
    """The columns of renamed or removed criteria. Read in again, each would be one criterion more."""
    for question in layout.questions:
        keys = {key for name, key in outdated if name == question.name or not layout.questions[1:]}
        for columns in (question.scores, question.second_scores, question.evidence):
            yield from (index for key, index in columns.items() if key in keys)


def _with_cells(entry: Entry, cells: Mapping[int, str]) -> Entry:
    if not cells:
        return entry
    width = max(len(entry.cells), max(cells) + 1)
    return entry._replace(cells=[cells.get(index, cell_at(entry.cells, index)) for index in range(width)])


def _updated(stream: SheetStream, present: Iterator[_Present], outdated: Sequence[tuple[str, str]]) -> SheetStream:
    entries, layout = [], stream.layout
    user_columns = layout and UserColumns(stream, layout)
    for entry in stream.entries():
        in_row = list(islice(present, len(entry.answers)))
        cells: dict[int, str] = {}
        if layout and entry.number == layout.header_row:
            cells = {
                at: Corrected(cell_at(entry.cells, at) + CARRIED_SUFFIX) for at in _outdated_columns(layout, outdated)
            }
        elif layout and user_columns and in_row:
            marks: dict[int, Cell] = {}
            asked = [columns for place, columns in enumerate(layout.questions) if place not in entry.not_asked]
            for columns, answer, now in zip(asked, entry.answers, in_row, strict=True):
                marks.update(_replaced_marks(stream, columns.on_row(entry.cells), answer, now))
                if now.answer.scan and answer.text != now.answer.text:
                    cells[columns.text] = Corrected(now.answer.text)
                if columns.comment is not None and answer.comment != now.answer.comment:
                    cells[columns.comment] = Corrected(now.answer.comment)
            cells |= user_columns.updated(entry.cells, marks)
        entries.append(_with_cells(entry, cells)._replace(answers=[now.answer for now in in_row]))
    is_commented = any(answer.comment for entry in entries for answer in entry.answers)
    return replace(stream, entries=entries.__iter__, has_new_comments=is_commented)


def _rows_of_sheet(db: Transaction, sheet: Sheet, copies: Sequence[StudentAnswer]) -> list[_Row] | None:
    """The first sheet's rows, if they hold every answer that counts, each under its own student, and no other."""
    students = {student.number: student for student in db.students.roster()}
    away = held_answers(db, [number for number, student in students.items() if student.absent])
    writers = {answer.position: number for number, answers in away.items() for answer in answers}
    counting = {copy.position: copy for copy in copies}
    if any(copy.position >= len(sheet) or copy.id != sheet[copy.position].id for copy in copies):
        return None
    writers |= {position: copy.writer for position, copy in counting.items()}
    if not all(position in writers for position in range(len(sheet))):
        return None
    answers = enumerate(under_present_names(db, sheet))
    return [_Row(students[writers[position]], answer, counting.get(position)) for position, answer in answers]


def _own_sheet(db: Transaction, sheet: Sheet, present: Sequence[_Present]) -> Sheet:
    outdated = [(row.question, row.key) for row in db.ledger.criterion_keys() if row.retired or row.name != row.key]
    notations = {
        (question.name, name): sheet.stream.notation(question.name, key)
        for question in db.questions()
        for name, key in criteria_of(db, question.name).keys.items()
    }
    in_parts = iter(present)
    parts = [replace(_updated(part, in_parts, outdated), notations=notations) for part in sheet.stream.parts]
    return Sheet(replace(_updated(sheet.stream, iter(present), outdated), notations=notations, parts=parts))


# A table of its own: a row for each student and question, in the roster's order.


def _ids(students: Sequence[StoredStudent]) -> dict[int, str]:
    """An id for each student that no other has, since rows are joined by it."""
    ids, seen = {}, Counter[str]()
    for student in students:
        plain = student.id or student.name or str(student.number)
        seen[plain] += 1
        ids[student.number] = plain if seen[plain] == 1 else f"{plain} ({seen[plain]})"
    return ids


def _details(student: StoredStudent, language: str) -> dict[str, str]:
    estimate = "" if student.estimate is None or not student.absent else str(plain_number(student.estimate))
    cells = student.year, student.homeroom, student.seat, student.name, estimate
    return {header: cell for header, cell in zip(_HEADERS[language], cells, strict=True) if cell}


def _joined_rows(
    db: Transaction,
    sheets: Mapping[int, Sheet],
    copies: Sequence[StudentAnswer],
    cards: Mapping[int, GradedCard],
    language: str,
) -> Iterator[_Row]:
    """What a source said of whose a row is gives way to the roster, which a person may have corrected."""
    students, questions, firsts = db.students.roster(), db.questions(), {one.id: one.first for one in db.sources.all()}
    has_first = bool(db.settings.file)
    originals = {source: under_present_names(db, sheet) for source, sheet in sheets.items()}
    headers = {header for sheet in sheets.values() for answer in sheet for header in answer.extra}
    theirs = {h for h in headers if meaning_of(h).kind in ABOUT_STUDENT or is_attendance(h) or is_estimate(h)}
    theirs |= {header for sheet in sheets.values() for header in (*sheet.roster.names, *sheet.roster.details)}
    ids, written = _ids(students), {(copy.writer, cards[copy.card].question): copy for copy in copies}
    for student in students:
        details = _details(student, language)
        for question in questions:
            if (copy := written.get((student.number, question.id))) is None and not student.absent:
                continue
            answer = Answer(text=cards[copy.card].text, scan=cards[copy.card].scan) if copy else Answer(text="")
            if copy and copy.source in originals:
                answer = originals[copy.source][copy.position - firsts[copy.source]]
            extra = details | {header: cell for header, cell in answer.extra.items() if header not in theirs}
            # Only the first sheet's records were taken over.
            earlier = answer.earlier if copy and has_first and copy.source == _FIRST_SHEET else None
            answer = replace(answer, id=ids[student.number], question=question.name, extra=extra, earlier=earlier)
            yield _Row(student, answer, copy)


def _joined_sheet(db: Transaction, answers: Sequence[Answer], language: str) -> Sheet:
    if not answers:
        raise ConflictError("not_ready", tr("There are no answers yet, and so nothing to export."))
    entries = [Entry(number, (), [answer]) for number, answer in enumerate(answers, 2)]
    name, hints = Path(db.settings.file or db.settings.name), StudentHints()
    return Sheet(SheetStream(path=name, language=language, entries=entries.__iter__, student_hints=hints))


# Either of them.


def _with_comments(db: Transaction, rows: Sequence[_Row]) -> Iterator[_Row]:
    """Give answers their present comments. A record carries its comment under a key as well, which must follow."""
    comments = comments_by_student(db)
    keys = (key for _, a, _ in rows if a.comment for key, cell in a.extra.items() if cell == a.comment)
    carried = next((key for key in keys if comment_subject(key) == ""), None)
    for student, answer, copy in rows:
        comment, extra = comments.get(copy.position, "") if copy else answer.comment, answer.extra
        if carried and comment != answer.comment:
            extra = {key: cell for key, cell in {**extra, carried: comment}.items() if cell or key != carried}
        yield _Row(
            student, answer if comment == answer.comment else replace(answer, comment=comment, extra=extra), copy
        )


def _as_marked(db: Transaction, rows: Sequence[_Row], cards: Mapping[int, GradedCard]) -> Iterator[_Present]:
    """Only the random sample is not `picked`, so nothing else calibrates a model that learns from the export."""
    sampled, criteria = db.answers.sampled(), {one.name: criteria_of(db, one.name) for one in db.questions()}
    folder = db.folder
    # Read in again, a student who wrote nothing would otherwise be taken for absent.
    wrote = {student.number for student, answer, _ in rows if answer.text.strip() and student.decided != "by_hand"}
    for student, answer, copy in _with_comments(db, rows):
        if copy is None:
            yield _Present(replace(answer, absent=True, scores={}, scan=None), {})
            continue
        card = cards[copy.card]
        by_key, known = scores_of(card.marks | copy.appeal.marks), criteria[answer.question]
        scores = known.named(by_key)
        marked = replace(
            answer,
            scores=scores,
            picked=bool(scores) and copy.position not in sampled,
            absent=None if student.number in wrote or not criteria.keys() - {answer.question} else False,
            text=card.text if card.scan else answer.text,
            scan=card.scan and located(folder, card.scan),
        )
        yield _Present(marked, {key: by_key.get(key) for key in known.keys.values()})


def _roster(db: Transaction, rows: Sequence[_Row], columns: Roster) -> Roster:
    places: dict[int, dict[str, int]] = {}
    for place, (student, answer, _) in enumerate(rows):
        places.setdefault(student.number, {})[answer.question] = place
    has_roster = bool(db.settings.roster)
    students = [as_student(one, places.get(one.number, {}), has_roster=has_roster) for one in db.students.roster()]
    questions = [question.name for question in db.questions()]
    return replace(columns, students=students, questions=questions, is_listed=has_roster)


def exported_sheet(db: Transaction) -> Exported:
    cards, copies = _cards(db), db.copies.all()
    sheets = {source.id: sheet for source in db.sources.all() if (sheet := db.sources.sheet(source)) is not None}
    first = sheets.get(_FIRST_SHEET) if db.settings.file else None
    if first is not None and (rows := _rows_of_sheet(db, first, copies)) is not None:
        sheet, columns = _own_sheet(db, first, list(_as_marked(db, rows, cards))), first.roster
    else:
        names = [*(student.name for student in db.students.roster()[:100]), *db.rubric.questions]
        language = first.stream.language if first is not None else language_of(names)
        rows = list(_joined_rows(db, sheets, copies, cards, language))
        sheet = _joined_sheet(db, [present.answer for present in _as_marked(db, rows, cards)], language)
        *about, name, _ = _HEADERS[language]
        details = [header for header in (*about, name) if any(header in row.answer.extra for row in rows)]
        names = [name] * (name in details)
        columns = Roster(students=(), questions=(), joined_by=["id"], names=names, details=details, ids=["id"])
    sheet = sheet.with_roster(_roster(db, rows, columns))
    marked = iter(results_of(db, [row.copy for row in rows if row.copy], cards))
    results = [
        replace(next(marked), id=answer.id, question=answer.question) if copy else absent_result(answer)
        for _, answer, copy in rows
    ]
    return Exported(sheet, results, [row.copy for row in rows])
