"""The kept sheet brought up to date, so that an export holds one mark a student and can be read in again."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from konkyo._app.exams.comment_reach import comments_by_student
from konkyo._app.exams.criteria import criteria_of, under_present_names
from konkyo._app.exams.exam import Transaction
from konkyo._app.exams.kept_sheet import kept_sheet
from konkyo._app.exams.ledger import scores_of
from konkyo._core.records import Answer
from konkyo._files import Sheet, SheetStream
from konkyo._files.layout.columns import Layout, QuestionColumns, cell_at
from konkyo._files.layout.headers import CARRIED_SUFFIX, comment_subject
from konkyo._files.results.output_table import Cell, Corrected
from konkyo._files.results.user_columns import UserColumns
from konkyo._files.sheet import Entry

_BY_PEOPLE = (
    "SELECT shared.marks, coalesce(own.marks, '{}'),"
    " row_number() OVER (PARTITION BY answers.card ORDER BY answers.draw) <= sampled"
    " FROM answers JOIN cards ON cards.id = answers.card JOIN entries AS shared ON shared.id = entry"
    " LEFT JOIN entries AS own ON own.id = appeal ORDER BY position"
)
_OUTDATED = "SELECT question, key FROM criteria WHERE retired OR name != key"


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
    """Those of a renamed or removed criterion. Read in again, each would be one criterion more."""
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
        own = list(islice(present, len(entry.answers)))
        cells: dict[int, str] = {}
        if layout and entry.number == layout.header_row:
            cells = {
                at: Corrected(cell_at(entry.cells, at) + CARRIED_SUFFIX) for at in _outdated_columns(layout, outdated)
            }
        elif layout and user_columns and own:
            marks: dict[int, Cell] = {}
            asked = [columns for place, columns in enumerate(layout.questions) if place not in entry.not_asked]
            for columns, answer, now in zip(asked, entry.answers, own, strict=True):
                marks.update(_replaced_marks(stream, columns, answer, now))
                if columns.comment is not None and answer.comment != now.answer.comment:
                    cells[columns.comment] = Corrected(now.answer.comment)
            cells |= user_columns.updated(entry.cells, marks)
        entries.append(_with_cells(entry, cells)._replace(answers=[now.answer for now in own]))
    is_commented = any(answer.comment for entry in entries for answer in entry.answers)
    return replace(stream, entries=entries.__iter__, has_new_comments=is_commented)


def _with_comments(db: Transaction, answers: Sequence[Answer]) -> Iterator[Answer]:
    """A record's comment is carried under its own key as well, which must not keep the old words."""
    comments = comments_by_student(db)
    keys = (key for a in answers if a.comment for key, cell in a.extra.items() if cell == a.comment)
    carried = next((key for key in keys if comment_subject(key) == ""), None)
    for position, answer in enumerate(answers):
        comment, extra = comments.get(position, ""), answer.extra
        if carried and comment != answer.comment:
            extra = {key: cell for key, cell in {**extra, carried: comment}.items() if cell or key != carried}
        yield replace(answer, comment=comment, extra=extra)


def sheet_to_export(db: Transaction) -> Sheet:
    """Only the random sample is not `picked`, so nothing else calibrates a model that learns from the export."""
    sheet, outdated, present = kept_sheet(db), db.all(_OUTDATED), []
    criteria = {own["name"]: criteria_of(db, own["name"]) for own in db.questions()}
    answers = _with_comments(db, under_present_names(db, sheet))
    for answer, (shared, own, is_sampled) in zip(answers, db.all(_BY_PEOPLE), strict=True):
        by_key = scores_of(json.loads(shared) | json.loads(own))
        scores, keys = criteria[answer.question].named(by_key), criteria[answer.question].keys.values()
        marked = replace(answer, scores=scores, picked=bool(scores) and not is_sampled)
        present.append(_Present(marked, {key: by_key.get(key) for key in keys}))
    notations = {
        (question, name): sheet.stream.notation(question, key)
        for question, own in criteria.items()
        for name, key in own.keys.items()
    }
    in_parts = iter(present)
    parts = [replace(_updated(part, in_parts, outdated), notations=notations) for part in sheet.stream.parts]
    exported = Sheet(replace(_updated(sheet.stream, iter(present), outdated), notations=notations, parts=parts))
    exported.roster = sheet.roster
    return exported
