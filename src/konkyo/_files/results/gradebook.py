"""A row for each student, with a column for each question."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from konkyo._core.files import refuse_overwriting
from konkyo._core.records import LONE_CRITERION, Result, plain_number
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._files.layout.result_headers import short_name, word
from konkyo._files.results.output_table import Cell, OutputRow
from konkyo._files.results.result_table import result_for
from konkyo._files.results.writing import output_suffix, write_table
from konkyo._files.sheet import Sheet
from konkyo.decide._aspects import heading_names, headings_in, headings_of, subtotals

GRADEBOOK_SUFFIXES = (".csv", ".xlsx")


def write_gradebook(
    path: str | os.PathLike[str], sheet: Sheet, results: Iterable[Result], rubric: Rubric | None = None
) -> None:
    """Write .csv or .xlsx. A student who has an answer awaiting review has no mark for it, and no total.

    The rubric's aspects get a subtotal each, and comments follow those.
    """
    path = Path(path)
    output_suffix(path, GRADEBOOK_SUFFIXES)
    refuse_overwriting(path, sheet.path)
    write_table(path, _rows(sheet, iter(results), rubric or Rubric()))


def _mark(sheet: Sheet, result: Result) -> Cell:
    if result.decision == "review":
        return word("review", sheet.stream.language)
    if list(result.criteria) == [LONE_CRITERION] and result.criteria[LONE_CRITERION].score == result.total:
        return sheet.stream.notation(result.question, LONE_CRITERION).write(result.total)
    return plain_number(result.total)


def _id_header(sheet: Sheet) -> str | None:
    """None where the carried columns say who the student is, or the answers' ids do not."""
    ids, joined_by = sheet.stream.student_hints.id_columns, sheet.roster.joined_by
    return None if ids[1:] or (joined_by and not set(ids) & set(joined_by)) else next(iter(ids), "id")


def _rows(sheet: Sheet, results: Iterator[Result], rubric: Rubric) -> Iterator[OutputRow]:
    roster, language = sheet.roster, sheet.stream.language
    in_order = [result_for(answer, results) for answer in sheet]
    questions, id_header = roster.questions, _id_header(sheet)
    leading = [*([id_header] if id_header else []), *roster.details]
    rubrics = {name: rubric.questions.get(name, QuestionRubric()) for name in questions}
    headings, with_comments = headings_of(rubrics.values()), {a.question for a in sheet if a.comment.strip()}
    commented = [name for name in questions if name in with_comments]
    headers = [
        *leading,
        *questions,
        word("total", language),
        word("to review", language),
        *(heading_names(heading)[language == "ja"] for heading in headings),
        *(f"{short_name(name)} {word('comment', language)}" for name in commented),
    ]
    yield OutputRow(1, headers, is_header=True)
    for number, student in enumerate(roster.students, 2):
        answers = [sheet[at] for at in student.answers.values()]
        marked = {question: in_order[at] for question, at in student.answers.items()}
        waiting = [at for at, name in enumerate(questions) if name in marked and marked[name].decision == "review"]
        marks = dict.fromkeys(student.missing, word("missing", language))
        total: Cell = "" if waiting else plain_number(sum(result.total for result in marked.values()))
        unanswered = {heading: 0 for name in student.missing for heading in headings_in(rubrics[name])}
        parts = {} if student.in_doubt else unanswered | subtotals((rubrics[n], own) for n, own in marked.items())
        cells: list[Cell] = [
            *([answers[0].id] if id_header else []),
            *(next(filter(None, (answer.extra.get(name) for answer in answers)), "") for name in roster.details),
            *(_mark(sheet, marked[name]) if name in marked else marks.get(name, "") for name in questions),
            word("unclear", language) if student.in_doubt else total,
            len(waiting),
            *("" if (points := parts.get(heading)) is None else points for heading in headings),
            *(sheet[student.answers[name]].comment if name in marked else "" for name in commented),
        ]
        shaded = [len(leading) + at for at in (*waiting, len(questions))] if waiting or student.in_doubt else []
        yield OutputRow(number, cells, for_review=frozenset(shaded))
