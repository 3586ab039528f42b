"""From headers and a sample of rows to a layout. Where two readings are possible, it asks."""

from __future__ import annotations

import re
from collections.abc import Sequence

from konkyo._files.layout.answer_columns import (
    answer_columns,
    settle_by_cells,
    with_titled_pieces,
    with_worded_questions,
    without_numeric_questions,
)
from konkyo._files.layout.cell_values import is_free_writing
from konkyo._files.layout.column_flags import apply_flags, find_column
from konkyo._files.layout.columns import Layout, QuestionColumns, Row, TableSample
from konkyo._files.layout.full_marks import attach_full_marks, without_unscored
from konkyo._files.layout.header_row import find_header
from konkyo._files.layout.headers import Kind, Meaning, fold, meaning_of, names_a_person
from konkyo._files.layout.id_columns import id_columns
from konkyo._files.layout.lms_exports import BLACKBOARD, CANVAS, FORMS, MOODLE, attach_prompts, read_export
from konkyo._files.layout.mark_checks import unused_marks
from konkyo._files.layout.mark_columns import attach_comments, attach_marks
from konkyo._files.layout.question_columns import check_every_question_was_asked, question_columns
from konkyo._files.layout.result_headers import attach_results, is_yes_or_no
from konkyo._files.options import ReadOptions


def guess_layout(sample: Sequence[Row], options: ReadOptions) -> Layout:
    header_row, headers = find_header(sample, options)
    table = TableSample.of(headers, [cells for number, cells in sample if number > header_row])
    return layout_of(header_row, table, options)


def layout_of(header_row: int, table: TableSample, options: ReadOptions) -> Layout:
    headers = table.headers
    written = {index for index, values in enumerate(table.values) if is_free_writing(values)}
    export, guesses = read_export(headers, written) or ("", [])
    if export:
        guesses = without_numeric_questions(guesses, table)
    else:
        guesses = with_titled_pieces(settle_by_cells(list(map(meaning_of, headers)), table), headers, written)
    guesses = _with_student_columns(with_worded_questions(guesses, table, is_form=export in FORMS), table)
    meanings = apply_flags(guesses, headers, options)
    questions = _questions(meanings, guesses, table, export)
    attach_results(questions, meanings)
    if export in (MOODLE, BLACKBOARD):
        attach_prompts(questions, table)
    # These two put a 0 or a word where a question was asked and left blank.
    blanks = options.blanks or ("absent" if export in (CANVAS, BLACKBOARD) else None)
    if blanks is None and questions[1:]:
        check_every_question_was_asked(questions, table)
    ids = [find_column(name, headers, "id_columns") for name in options.id_columns]
    question_names = question_columns(meanings, table, questions[0].text) if len(questions) == 1 else []
    attach_comments(questions, meanings, guesses, table, is_export=bool(export))
    picked = next(iter(_of_kind(meanings, "picked")), None)
    names = [find_column(name, headers, "name_columns") for name in options.name_columns]
    return Layout(
        header_row=header_row,
        headers=headers,
        ids=class_first(ids, headers) or id_columns(meanings, table, question_names, export),
        question_names=question_names,
        questions=questions,
        results=_of_kind(meanings, "result"),
        export=export,
        picked=picked,
        own_columns=frozenset(_of_kind(meanings, "picked") + _of_kind(meanings, "comment")),
        names=names or [index for index in _of_kind(meanings, "name") if table.values[index]],
        blanks_are_absent=blanks == "absent",
        unused_marks=[]
        if export
        else [at for at in unused_marks(questions, meanings, table) if at not in question_names],
    )


def _questions(
    meanings: Sequence[Meaning], guesses: Sequence[Meaning], table: TableSample, export: str
) -> list[QuestionColumns]:
    """The answer columns to read, each with its marks."""
    wanted = answer_columns(meanings, table)
    # A question that is left out takes its marks with it.
    left_out = {
        index: guess
        for index, guess in enumerate(guesses)
        if guess.kind == "text"
        and guess.subject
        and meanings[index].kind in ("other", "id")
        and meanings[index].flagged
    }
    every = sorted([*wanted, *(QuestionColumns("", index) for index in left_out)], key=lambda own: own.text)
    picked = [question for question in wanted if meanings[question.text].flagged]
    with_left_out = [left_out.get(index, meaning) for index, meaning in enumerate(meanings)]
    attach_marks(every, picked or wanted, with_left_out, table, is_export=bool(export))
    attach_full_marks(picked or wanted, table, is_export=bool(export))
    return picked or (without_unscored(wanted, table) if export else wanted)


def _of_kind(meanings: Sequence[Meaning], kind: Kind) -> list[int]:
    return [index for index, meaning in enumerate(meanings) if meaning.kind == kind]


def _with_student_columns(meanings: list[Meaning], table: TableSample) -> list[Meaning]:
    """Just before the class, "Grade" is a school year; and "Student" is an id where it holds numbers."""
    for index, (header, values) in enumerate(zip(table.headers, table.values, strict=True)):
        if fold(header) == "grade" and Meaning("class") in meanings[index + 1 : index + 2]:
            meanings[index] = Meaning("year")
        if meanings[index].kind == "picked" and not all(map(is_yes_or_no, values)):
            meanings[index] = Meaning("unknown")
        is_coded = bool(values) and all(re.search(r"\d", cell) for cell in values)
        is_person = names_a_person(header) and not re.search("name|名", header, re.I)
        if meanings[index].kind == "name" and is_person and is_coded and not _of_kind(meanings, "id"):
            meanings[index] = Meaning("id")
    return meanings


def class_first(ids: Sequence[int], headers: Sequence[str]) -> list[int]:
    """Year, class and then number, in whatever order they were named."""
    return sorted(ids, key=lambda index: {"year": 0, "class": 1}.get(meaning_of(headers[index]).kind, 2))
