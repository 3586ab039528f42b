"""From headers and a sample of rows to a layout. Where two readings are possible, it refuses and names the flag."""

from __future__ import annotations

import re
from collections.abc import Sequence

from konkyo._files.layout.answer_columns import answer_columns, settle_by_cells, without_numeric_questions
from konkyo._files.layout.column_flags import apply_flags, find_column
from konkyo._files.layout.columns import Layout, Row, TableSample, cell_at
from konkyo._files.layout.header_row import find_header
from konkyo._files.layout.headers import Kind, Meaning, fold, meaning_of, names_a_person
from konkyo._files.layout.id_columns import id_columns
from konkyo._files.layout.lms_exports import read_export
from konkyo._files.layout.mark_columns import attach_comments, attach_marks
from konkyo._files.layout.result_headers import attach_results, is_yes_or_no
from konkyo._files.options import ReadOptions


def guess_layout(sample: Sequence[Row], options: ReadOptions) -> Layout:
    header_row, headers = find_header(sample, options)
    table = TableSample.of(headers, [cells for number, cells in sample if number > header_row])
    if export := read_export(headers):
        meanings = without_numeric_questions(export[1], table)
    else:
        meanings = settle_by_cells([meaning_of(header) for header in headers], table)
    meanings = apply_flags(_with_student_columns(meanings, table), headers, options)
    questions = answer_columns(meanings, table)
    attach_marks(questions, meanings, table)
    if options.text_columns:
        questions = [question for question in questions if meanings[question.text].flagged]
    attach_results(questions, meanings)
    ids = [find_column(name, headers, "--id-column") for name in options.id_columns]
    question_names = _question_columns(meanings, table) if len(questions) == 1 else []
    attach_comments(questions, meanings, table, is_export=bool(export))
    picked = next(iter(_of_kind(meanings, "picked")), None)
    names = [find_column(name, headers, "--name-column") for name in options.name_columns]
    return Layout(
        header_row=header_row,
        headers=headers,
        ids=_class_first(ids, headers) or id_columns(meanings, table, question_names, is_export=bool(export)),
        question_names=question_names,
        questions=questions,
        results=_of_kind(meanings, "result"),
        export=export[0] if export else "",
        picked=picked,
        own_columns=frozenset(_of_kind(meanings, "picked") + _of_kind(meanings, "comment")),
        names=names or [index for index in _of_kind(meanings, "name") if table.values[index]],
    )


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


def _class_first(ids: Sequence[int], headers: Sequence[str]) -> list[int]:
    """Year, class and then number, in whatever order they were named."""
    return sorted(ids, key=lambda index: {"year": 0, "class": 1}.get(meaning_of(headers[index]).kind, 2))


def _question_columns(meanings: Sequence[Meaning], table: TableSample) -> list[int]:
    """One column, or several that only together tell questions apart, as 大問 and 小問 do."""
    values = table.values
    named = [index for index in _of_kind(meanings, "question") if values[index] or meanings[index].flagged]
    columns = named or [index for index in _of_kind(meanings, "prompt") if len(set(values[index])) > 1][:1]
    if len(columns) < 2:
        return columns
    together = {tuple(cell_at(cells, index).strip() for index in columns) for cells in table.rows}
    enough = [index for index in columns if len(set(values[index])) == sum(map(all, together))]
    # Of an id and a wording that say the same, the id is the better name.
    is_wording = {index: max(map(len, values[index])) > 20 for index in columns}
    return sorted(enough, key=lambda index: sum(map(len, values[index])))[:1] or (
        [index for index in columns if not is_wording[index]] or columns
    )
