"""Records to answers, whether they came from JSON, a data frame or an annotation tool's table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from konkyo._core.errors import InputError
from konkyo._files.formats.annotations import dialect_of, is_one_annotation
from konkyo._files.formats.record_keys import renamed, settled_by_values
from konkyo._files.formats.records import parse_record, score_cells
from konkyo._files.layout.description import describe_keys
from konkyo._files.layout.identity import SeenIds, repeated_id
from konkyo._files.limits import SAMPLE_ROWS, located
from konkyo._files.options import ReadOptions
from konkyo._files.scores import NUMBERS, Notation, given_notation, guess_notations
from konkyo._files.sheet import Entry, SheetStream
from konkyo._files.students.columns import StudentHints
from konkyo._text.words import language_of

Records = Callable[[], Iterator[tuple[int, Any]]]
"""Gives each record with its number."""

_PLAIN_KEYS = frozenset(("id", "question", "text", "scores", "second_scores", "evidence"))


def _rewritten(record: Any) -> Any:
    is_plain = isinstance(record, dict) and record.keys() <= _PLAIN_KEYS
    return dialect[1](record) if not is_plain and (dialect := dialect_of(record)) else record


def _leading(records: Iterable[Any], change: Callable[[Any], Any]) -> list[Any]:
    """Up to the first that is refused, which is refused again, with its place, when the answers are read."""
    changed = []
    with suppress(InputError):
        for record in islice(records, SAMPLE_ROWS):
            changed.append(change(record))
    return changed


def leading_records(records: Iterable[Any]) -> list[Any]:
    """With an annotation tool's in Konkyo's own shape."""
    return _leading(records, _rewritten)


def _notations(sample: Iterable[Any], options: ReadOptions) -> Mapping[str, Notation]:
    cells: dict[str, list[str]] = {}
    for found in _leading(sample, lambda record: score_cells(renamed(record, options))):
        for criterion, cell in found:
            cells.setdefault(criterion, []).append(cell)
    return guess_notations(cells, options.grades)


def _with_second_markers(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Label Studio's flat exports repeat a task for each annotation. The second with marks is a second marker's."""
    tasks: dict[tuple[str, str, str], Entry] = {}
    for entry in entries:
        (answer,) = entry.answers
        key = answer.question, answer.id, answer.text
        (first,) = tasks.setdefault(key, entry).answers
        if answer.scores and not first.scores:
            tasks[key] = entry._replace(answers=[replace(answer, evidence=answer.evidence or first.evidence)])
        elif answer is not first and not first.second_scores:
            tasks[key] = tasks[key]._replace(answers=[replace(first, second_scores=answer.scores)])
    return iter(tasks.values())


def open_records(path: Path, form: str, unit: str, records: Records, options: ReadOptions) -> SheetStream:
    """`unit` says what a record's number counts."""
    name, sample = path.name, _leading((record for _, record in records()), lambda record: record)
    try:
        if options.text_columns[1:]:
            raise InputError(
                "a record holds one answer, so name one key for the answers.",
                "JSON のレコードには解答が一つしか入りません。解答のキーは一つだけ指定してください。",
            )
        rewritten = leading_records(sample)
        options, unused_marks = settled_by_values(rewritten, options)
        notations = _notations(rewritten, options)
        given = NUMBERS if options.grades is None else given_notation(options.grades)
    except InputError as error:
        raise located(error, name) from None
    has_flags = options != ReadOptions(encoding=options.encoding)
    has_repeats = any(map(is_one_annotation, sample))

    def notation(criterion: str) -> Notation:
        return notations.get(criterion, given)

    def parsed() -> Iterator[Entry]:
        for count, (number, record) in enumerate(records(), 1):
            try:
                own = renamed(_rewritten(record), options) if has_flags else _rewritten(record)
                answer = parse_record(own, f"{name}, {unit} {number}", str(count), notation)
            except InputError as error:
                raise located(error, name, number, unit) from None
            yield Entry(number, (), (answer,))

    def entries() -> Iterator[Entry]:
        seen = SeenIds()
        for entry in _with_second_markers(parsed()) if has_repeats else parsed():
            (answer,) = entry.answers
            if not seen.add(answer.question, answer.id):
                raise located(repeated_id(answer.question, answer.id), name, entry.number, unit)
            yield entry

    dialect = next(filter(None, map(dialect_of, sample[:50])), None)
    form = ", ".join([form, *([dialect[0]] if dialect else [])])
    keys, keys_ja = describe_keys(options, unused_marks, notations.values())
    return SheetStream(
        path=path,
        description=f"Read {name} ({form}){keys and ': '}{keys}",
        description_ja=f"{name}（{form}）を読みました{keys_ja and ': '}{keys_ja}",
        language=language_of(entry.answers[0].text for entry in islice(parsed(), 50)),
        entries=entries,
        student_hints=StudentHints(
            student_columns=["id" if key in options.id_columns else key for key in options.student_columns],
            name_columns=options.name_columns,
            ignored=options.ignore_columns,
            keep_apart=options.keep_apart,
        ),
    )
