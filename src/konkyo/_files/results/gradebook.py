"""A row for each student, with a column for each question."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from konkyo._core.files import refuse_overwriting
from konkyo._core.records import LONE_CRITERION, Answer, Result, plain_number
from konkyo._files.layout.headers import meaning_of, names_a_person
from konkyo._files.layout.result_headers import word
from konkyo._files.results.output_table import Cell, OutputRow
from konkyo._files.results.result_table import result_for
from konkyo._files.results.writing import output_suffix, write_table
from konkyo._files.sheet import Sheet

GRADEBOOK_SUFFIXES = (".csv", ".xlsx")
_ABOUT_STUDENT = ("id", "year", "class", "number", "name", "account")


def write_gradebook(path: str | os.PathLike[str], sheet: Sheet, results: Iterable[Result]) -> None:
    """Write .csv or .xlsx. A student who has an answer awaiting review has no mark for it, and no total."""
    path = Path(path)
    output_suffix(path, GRADEBOOK_SUFFIXES)
    refuse_overwriting(path, sheet.path)
    write_table(path, _rows(sheet, iter(results)))


def _student_keys(answers: Sequence[Answer], details: Sequence[str]) -> list[tuple[str, ...]]:
    """The id, unless no id spans two questions: then it numbers answers, and other columns tell who wrote them."""
    by_id: list[tuple[str, ...]] = [(answer.id,) for answer in answers]
    if len(set(by_id)) < len(by_id):
        return by_id
    columns = [name for name in details if meaning_of(name).kind == "id" and names_a_person(name)] or [
        name for name in details if meaning_of(name).kind != "id"
    ]
    keys = [tuple(answer.extra.get(name, "").strip() for name in columns) for answer in answers]
    are_distinct = len({(key, answer.question) for key, answer in zip(keys, answers, strict=True)}) == len(keys)
    return keys if are_distinct and all(map(any, keys)) and len(set(keys)) < len(keys) else by_id


def _mark(sheet: Sheet, result: Result) -> Cell:
    if result.decision == "review":
        return word("review", sheet.stream.language)
    if list(result.criteria) == [LONE_CRITERION] and result.criteria[LONE_CRITERION].score == result.total:
        return sheet.stream.notation(result.question, LONE_CRITERION).write(result.total)
    return plain_number(result.total)


def _rows(sheet: Sheet, results: Iterator[Result]) -> Iterator[OutputRow]:
    carried = dict.fromkeys(name for answer in sheet for name in answer.extra)
    details = [name for name in carried if meaning_of(name).kind in _ABOUT_STUDENT]
    questions = list(dict.fromkeys(answer.question for answer in sheet))
    keys = _student_keys(sheet, details)
    students: dict[tuple[str, ...], tuple[Answer, dict[str, Result]]] = {}
    for key, answer in zip(keys, sheet, strict=True):
        students.setdefault(key, (answer, {}))[1][answer.question] = result_for(answer, results)

    id_headers = [column.header for column in sheet.columns if column.role == "id"]
    shows_id = len(id_headers) < 2 and all(key == (answer.id,) for key, answer in zip(keys, sheet, strict=True))
    leading = [next(iter(id_headers), "") or "id"] * shows_id + details
    language = sheet.stream.language
    yield OutputRow(1, [*leading, *questions, word("total", language), word("to review", language)], is_header=True)
    for number, (answer, marked) in enumerate(students.values(), 2):
        waiting = [at for at, name in enumerate(questions) if name in marked and marked[name].decision == "review"]
        cells: list[Cell] = [
            *[answer.id] * shows_id,
            *(answer.extra.get(name, "") for name in details),
            *(_mark(sheet, marked[name]) if name in marked else "" for name in questions),
            "" if waiting else plain_number(sum(result.total for result in marked.values())),
            len(waiting),
        ]
        shaded = [len(leading) + at for at in (*waiting, len(questions))] if waiting else []
        yield OutputRow(number, cells, for_review=frozenset(shaded))
