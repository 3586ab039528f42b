"""What a database of version 1 did not keep, worked out from what it did: the ledger, and how its sheet was read.

Both run on the tables of version 2, and use nothing of the store, which knows only the newest.
"""

from __future__ import annotations

import json
import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from konkyo._core.errors import InputError
from konkyo._core.records import Answer
from konkyo._exam.formats import load
from konkyo._files import Column, ReadOptions, Sheet, SheetStream, load_sheet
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
# What version 1 wrote in the preview's description.
_HEADER_ROW = re.compile(r"[:;] header in row (\d+);")
_GRADES = re.compile(r"; grades ([^;]+)")
_GRADE = re.compile(r"(\S.*?=-?[\d.]+)(?: |$)")


def _describe_actions(db: sqlite3.Connection) -> None:
    """Version 1 kept only an action's kind and time. The rest can be told from what it changed."""
    changes = (
        "SELECT action, kind, name, marks_before, marks_after, version_before FROM changes"
        " JOIN actions ON actions.id = action JOIN cards ON cards.id = card"
        " JOIN questions ON questions.id = cards.question"
    )
    for action, kind, question, before, after, version in db.execute(changes).fetchall():
        db.execute("UPDATE actions SET question = ? WHERE id = ?", (question, action))
        if kind == "undo":
            db.execute("UPDATE actions SET target = ? WHERE id = ?", (version, action))
            db.execute("UPDATE actions SET undone = 1 WHERE id = ?", (version,))
        elif kind == "mark":
            earlier = json.loads(before)
            for name, mark in json.loads(after).items():
                if mark != earlier.get(name):
                    db.execute("UPDATE actions SET author = ? WHERE id = ?", (mark["marker"], action))
    # Such an action may have changed any question's criteria.
    db.execute("""UPDATE actions SET question = NULL, detail = '{"redefines":true}' WHERE kind = 'rubric'""")


def _automatic_marks(db: sqlite3.Connection) -> dict[int, tuple[int, int, str]]:
    """By card: the action that gave its automatic mark, the mark's row, and the time."""
    # A mark that was corrected after its audit lost the automatic one beneath it.
    db.execute(
        "UPDATE cards SET automatic = 1"
        " WHERE done AND id IN (SELECT card FROM audited JOIN questions ON questions.audit = audited.audit)"
    )
    given = {}
    runs = "SELECT questions.id, name, run, model, at FROM questions JOIN runs ON runs.id = run"
    for question, name, run, model, at in db.execute(runs).fetchall():
        query = "SELECT id, result FROM cards JOIN predictions ON card = id WHERE run = ? AND cards.automatic"
        if found := db.execute(query, (run,)).fetchall():
            action = db.execute(
                "INSERT INTO actions (kind, at, question, author) VALUES ('automatic', ?, ?, ?)", (at, name, model)
            ).lastrowid
        for card, result in found:
            scores = {key: float(mark["score"]) for key, mark in json.loads(result)["criteria"].items()}
            row = db.execute(
                "INSERT INTO given (model, at, scores, result) VALUES (?, ?, ?, ?)",
                (model, at, json.dumps(scores, sort_keys=True), result),
            ).lastrowid
            given[card] = (int(action or 0), int(row or 0), at)
        db.execute("UPDATE questions SET decider = run, looks = 1, allowance = ? WHERE id = ?", (len(found), question))
    return given


def _enter_card(
    db: sqlite3.Connection, card: Any, changes: list[Any], automatic: tuple[int, int, str] | None, criteria: set[str]
) -> None:
    # What a change left is what the next one found.
    marks = [*(change["marks_before"] for change in changes), card["marks"]]
    versions = [*(change["version_before"] for change in changes), card["version"]]
    leaders = [*(change["leader_before"] for change in changes), card["leader"]]
    actions = [0, *(change["action"] for change in changes)]
    states: list[list[Any]] = [[*state, None] for state in zip(actions, marks, versions, leaders, strict=True)]
    if automatic:
        # Only an audit could mark a card and leave it automatic, and the model came before the audit.
        action, row, at = automatic
        earlier = (n for n, change in enumerate(changes, 1) if change["at"] <= at)
        place = max((n for n in earlier if not json.loads(marks[n]).keys() >= criteria), default=0)
        states.insert(place + 1, [action, *states[place][1:]])
        for state in states[place + 1 :]:
            state[-1] = row
    entry = None
    for action, marked, version, leader, given in states:
        entry = db.execute(
            "INSERT INTO entries (action, card, previous, marks, given, done, version, leader)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (action, card["id"], entry, marked, given, json.loads(marked).keys() >= criteria, version, leader),
        ).lastrowid
    db.execute("UPDATE cards SET entry = ? WHERE id = ?", (entry, card["id"]))


def fill_the_ledger(db: sqlite3.Connection, _folder: Path) -> None:
    """Enter each card's marks, and every change to them, in the ledger."""
    exam = db.execute("SELECT * FROM exam WHERE started").fetchone()
    if exam is None:
        return
    _describe_actions(db)
    db.execute("INSERT INTO actions (id, kind, at, author) VALUES (0, 'sheet', ?, ?)", (exam["created"], exam["file"]))
    automatic, rubrics = _automatic_marks(db), json.loads(exam["rubric"])["questions"]
    changes: dict[int, list[Any]] = {}
    for change in db.execute("SELECT changes.*, at FROM changes JOIN actions ON id = action ORDER BY changes.rowid"):
        changes.setdefault(change["card"], []).append(change)
    cards = (
        "SELECT cards.*, marks, name FROM cards JOIN contents ON card = cards.id"
        " JOIN questions ON questions.id = question"
    )
    for card in db.execute(cards).fetchall():
        criteria = set(rubrics[card["name"]]["criteria"])
        _enter_card(db, card, changes.get(card["id"], []), automatic.get(card["id"]), criteria)
    # Version 1 did not note which automatic marks had been seen, so any may have been.
    db.execute("UPDATE cards SET shown = automatic")
    db.execute(
        "UPDATE cards SET in_audit = copies WHERE automatic AND question IN (SELECT id FROM questions WHERE audit)"
    )


# Version 1 did keep each column's role, and every answer's id, question and text. Those pick the sheet's rows out
# again, whatever today's reader would make of the file. Without a file that matches, the answers stand alone.


def _stored_answers(db: sqlite3.Connection) -> list[Answer]:
    rows = db.execute(
        "SELECT answers.id, questions.name, text, iif(is_copy, '{}', marks), iif(is_copy, '{}', second) FROM answers"
        " JOIN cards ON cards.id = answers.card JOIN questions ON questions.id = question"
        " JOIN contents ON contents.card = cards.id JOIN entries ON entries.card = cards.id AND action = 0"
        " ORDER BY position"
    )
    return [
        Answer(
            id=identifier,
            question=name,
            text=text,
            scores={key: mark["score"] for key, mark in json.loads(marks).items()},
            second_scores=json.loads(second),
        )
        for identifier, name, text, marks, second in rows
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
        yield from ((tab, book.rows(tab)) for tab in sorted(book.worksheets, key=lambda tab: tab.is_hidden))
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
    """Match rows to answers. Gives None unless every answer is found, in its order."""
    roles = ("carried", "id") if layout.ids[1:] else ("carried",)
    labels, columns, width = layout.carried_labels(), layout.columns(), len(layout.questions)
    carried = [index for index, column in enumerate(columns) if column.role in roles]
    entries, found = [], 0
    for number, cells in rows:
        in_row = answers[found : found + width]
        if not (in_row and may_hold(number, cells) and _is_row_of(in_row, cells, layout)):
            entries.append(Entry(number, cells, ()))
            continue
        extra = {labels[at]: cells[at] for at in carried if cell_at(cells, at) not in ("", UNCALCULATED)}
        entries.append(Entry(number, cells, [replace(answer, extra=extra) for answer in in_row]))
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
    columns, description = load(list[Column], preview["columns"]), preview["description"]["message"]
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
                language=language_of(each.header for each in columns if each.header and each.role != "result"),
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


def _as_records(path: Path, options: ReadOptions, answers: Sequence[Answer]) -> SheetStream:
    """Today's reader supplies only the carried fields, and only for an answer that it agrees on."""
    today = {}
    with suppress(InputError):
        today = {(answer.question, answer.id, answer.text): answer for answer in load_sheet(path, options)}
    entries = [
        Entry(number, (), [replace(answer, extra=same.extra, evidence=same.evidence)])
        for number, answer in enumerate(answers, 1)
        for same in [today.get((answer.question, answer.id, answer.text), answer)]
    ]
    language = language_of(answer.text for answer in answers)
    return SheetStream(path=path, language=language, entries=entries.__iter__)


def recover_sheet(db: sqlite3.Connection, folder: Path) -> Sheet:
    """The sheet as it was read when marking started."""
    exam, answers = db.execute("SELECT * FROM exam").fetchone(), _stored_answers(db)
    path, preview = folder / "sheet" / exam["file"], json.loads(exam["preview"])
    options = load(ReadOptions, json.loads(exam["reading"]))
    table = _as_table(path, options, preview, answers) if preview["columns"] else None
    return Sheet(table or _as_records(path, options, answers))
