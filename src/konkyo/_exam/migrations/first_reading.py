"""How an exam of format 1 read its sheet, which that format did not keep.

It did keep each column's role, and every answer's id, question and text. Those pick the sheet's rows out again,
whatever today's reader would make of the file. Without a file that matches, the answers stand alone.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from konkyo._core.errors import InputError
from konkyo._core.records import Answer
from konkyo._exam.ledger import scores_of
from konkyo._exam.store import Exam, Transaction
from konkyo._files import Column, ReadOptions, Sheet, SheetStream
from konkyo._files.sheets.delimited import open_delimited
from konkyo._files.sheets.layout.cell_values import plain_id
from konkyo._files.sheets.layout.columns import Layout, QuestionColumns, Row, cell_at
from konkyo._files.sheets.layout.rows import UNCALCULATED, OddRows
from konkyo._files.sheets.mark_cells import NUMBERS, Notation, given_notation
from konkyo._files.sheets.sheet import Entry
from konkyo._files.sheets.students import StudentHints
from konkyo._files.xlsx.workbook import Workbook, Worksheet, refusing_damage
from konkyo._text.words import is_blank, language_of

_ENCODINGS = (None, "utf-8", "cp932", "euc-jp", "utf-16", "cp1252")
_DELIMITERS = (None, ",", "\t", ";", "|")
# What format 1 wrote in the preview's description.
_HEADER_ROW = re.compile(r"[:;] header in row (\d+);")
_GRADES = re.compile(r"; grades ([^;]+)")
_GRADE = re.compile(r"(\S.*?=-?[\d.]+)(?: |$)")


def _stored_answers(db: Transaction) -> list[Answer]:
    rows = db.all(
        "SELECT answers.id, questions.name, text, iif(is_copy, '{}', marks), iif(is_copy, '{}', second) FROM answers"
        " JOIN cards ON cards.id = answers.card JOIN questions ON questions.id = question"
        " JOIN contents ON contents.card = cards.id JOIN entries ON entries.card = cards.id AND action = 0"
        " ORDER BY position"
    )
    return [
        Answer(id=own, question=name, text=text, scores=scores_of(json.loads(marks)), second_scores=json.loads(second))
        for own, name, text, marks, second in rows
    ]


def _layout(columns: Sequence[Column], answers: Sequence[Answer], header_row: int) -> Layout:
    def having(role: str) -> list[int]:
        return [index for index, column in enumerate(columns) if column.role == role]

    def marking(role: str, text: int) -> dict[str, int]:
        return {columns[at].criterion: at for at in having(role) if columns[at].question == columns[text].question}

    order = [answer.question for answer in answers[: len(having("text"))]]
    texts = sorted(having("text"), key=lambda at: order.index(columns[at].question) if order[1:] else 0)
    return Layout(
        header_row=header_row,
        headers=[column.header for column in columns],
        ids=having("id"),
        question_names=having("question"),
        questions=[
            QuestionColumns(
                columns[at].question or order[0],
                at,
                scores=marking("score", at),
                second_scores=marking("second_score", at),
                evidence=marking("evidence", at),
            )
            for at in texts
        ],
        results=having("result"),
    )


def _tables(path: Path, options: ReadOptions) -> Iterator[tuple[Worksheet | None, list[Row]]]:
    """Each way in which the file may have been turned into rows, the likeliest first."""
    with suppress(InputError, OSError), refusing_damage():
        book = Workbook(path.read_bytes())
        yield from ((own, book.rows(own)) for own in sorted(book.worksheets, key=lambda own: own.is_hidden))
        return
    for encoding, delimiter in product(_ENCODINGS, _DELIMITERS):
        with suppress(InputError, OSError):
            tried = replace(options, encoding=encoding or options.encoding, delimiter=delimiter or options.delimiter)
            yield None, list(open_delimited(path, tried).rows())


def _is_row_of(answers: Sequence[Answer], cells: Sequence[str], layout: Layout) -> bool:
    for answer, question in zip(answers, layout.questions, strict=True):
        cell = cell_at(cells, question.text)
        if cell != answer.text and not (is_blank(answer.text) and (is_blank(cell) or cell == "-")):
            return False
    return any(cells) and all(plain_id(cell_at(cells, index)) in answers[0].id for index in layout.ids)


def _entries(
    rows: Sequence[Row], answers: Sequence[Answer], layout: Layout, may_hold: Callable[[int, Sequence[str]], bool]
) -> list[Entry] | None:
    """None unless every answer is found, in its order."""
    roles = ("carried", "id") if layout.ids[1:] else ("carried",)
    labels, columns, width = layout.carried_labels(), layout.columns(), len(layout.questions)
    carried = [index for index, column in enumerate(columns) if column.role in roles]
    entries, found = [], 0
    for number, cells in rows:
        own = answers[found : found + width]
        if not (own and may_hold(number, cells) and _is_row_of(own, cells, layout)):
            entries.append(Entry(number, cells, ()))
            continue
        extra = {labels[at]: cells[at] for at in carried if cell_at(cells, at) not in ("", UNCALCULATED)}
        entries.append(Entry(number, cells, [replace(answer, extra=extra) for answer in own]))
        found += width
    return entries if found == len(answers) else None


def _notations(description: str, layout: Layout, entries: Sequence[Entry]) -> dict[tuple[str, str], Notation]:
    stated = [given_notation(",".join(_GRADE.findall(grades))) for grades in _GRADES.findall(description)]
    notations = {}
    for question, notation in product(layout.questions, stated):
        for criterion, index in question.scores.items():
            if any(cell_at(entry.cells, index).strip() in notation.spellings.values() for entry in entries):
                notations["" if layout.question_names else question.name, criterion] = notation
    return notations


def _as_table(path: Path, options: ReadOptions, preview: Any, answers: Sequence[Answer]) -> SheetStream | None:
    columns, description = [Column(**column) for column in preview["columns"]], preview["description"]["message"]
    stated = _HEADER_ROW.search(description)
    layout = _layout(columns, answers, int(stated[1]) if stated else int(any(column.header for column in columns)))
    for worksheet, rows in _tables(path, options):
        # A blank answer with no id looks like a row of totals, so the rows that look like answers are tried first.
        likely = OddRows(layout, rows, worksheet is None).holds_answers
        found = _entries(rows, answers, layout, likely)
        if found := found or _entries(rows, answers, layout, lambda number, _: number > layout.header_row):
            labels = layout.carried_labels()
            return SheetStream(
                path=path,
                description="",
                description_ja="",
                language=language_of(own.header for own in columns if own.header and own.role != "result"),
                entries=found.__iter__,
                layout=layout,
                notations=_notations(description, layout, found),
                given_notation=given_notation(options.grades) if options.grades else NUMBERS,
                student_hints=StudentHints(
                    id_columns=[labels[at] for at in layout.ids], is_row_a_student=not layout.question_names
                ),
                worksheet=worksheet,
            )
    return None


def _as_records(exam: Exam, db: Transaction, answers: Sequence[Answer]) -> SheetStream:
    """Today's reader supplies only the carried fields, and only for an answer that it agrees on."""
    today = {}
    with suppress(InputError):
        today = {(answer.question, answer.id, answer.text): answer for answer in exam.load_sheet(db)}
    entries = [
        Entry(number, (), [replace(answer, extra=same.extra, evidence=same.evidence)])
        for number, answer in enumerate(answers, 1)
        for same in [today.get((answer.question, answer.id, answer.text), answer)]
    ]
    language = language_of(answer.text for answer in answers)
    return SheetStream(
        path=exam.sheet_path(db), description="", description_ja="", language=language, entries=entries.__iter__
    )


def first_reading(exam: Exam, db: Transaction) -> Sheet:
    answers, preview = _stored_answers(db), json.loads(db.settings["preview"])
    options = ReadOptions(**json.loads(db.settings["reading"]))
    table = _as_table(exam.sheet_path(db), options, preview, answers) if preview["columns"] else None
    return Sheet(table or _as_records(exam, db, answers))
