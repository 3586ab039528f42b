"""Opening a table, or several worksheets as one, whatever file the rows came from."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path

from konkyo._core.errors import InputError
from konkyo._files.layout.column_flags import find_column, subject_and_column
from konkyo._files.layout.columns import Layout, Row, TableSample
from konkyo._files.layout.description import describe_layout
from konkyo._files.layout.export_doubts import superseded_rows
from konkyo._files.layout.guessing import class_first, guess_layout, layout_of
from konkyo._files.layout.identity import SeenIds
from konkyo._files.layout.odd_rows import OddRows
from konkyo._files.layout.row_reader import RowReader
from konkyo._files.layout.worksheets import Part, name_column
from konkyo._files.limits import SAMPLE_ROWS, located
from konkyo._files.options import ReadOptions, WorksheetKind
from konkyo._files.scores import NUMBERS, given_notation
from konkyo._files.sheet import Entry, SheetStream
from konkyo._files.students.columns import StudentHints
from konkyo._text.words import language_of


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise located(error, path.name) from None


def open_table(
    path: Path,
    form: tuple[str, str],
    rows: Callable[[], Iterable[Row]],
    sample: Sequence[Row],
    options: ReadOptions,
    *,
    is_delimited: bool,
    total_rows: Container[int] = (),
) -> SheetStream:
    """`form` describes the file in English and Japanese; `sample` is its leading rows, or all of them."""
    with _naming(path):
        layout = guess_layout(sample[:SAMPLE_ROWS], options)
        odd_rows = OddRows(layout, sample, is_delimited, total_rows)
        _leave_out_repeats(layout, rows(), odd_rows, options)
        reader = RowReader(layout, [cells for at, cells in sample if odd_rows.holds_answers(at, cells)], options)
        return _stream(path, form, reader, lambda: reader.entries(path.name, rows(), odd_rows, SeenIds()), options)


def _leave_out_repeats(layout: Layout, rows: Iterable[Row], odd_rows: OddRows, options: ReadOptions) -> None:
    odd_rows.left_out = superseded_rows(layout, (row for row in rows if odd_rows.holds_answers(*row)), options.repeats)


def open_worksheets(
    path: Path, parts: Sequence[Part], kind: WorksheetKind, form: tuple[str, str], options: ReadOptions
) -> SheetStream:
    """Several become one table, with a last column for their names. Each is also a stream of its own, without it."""
    first = parts[0]
    if not parts[1:]:
        stream = open_table(
            path, form, first.rows.__iter__, first.rows, options, is_delimited=False, total_rows=first.total_rows
        )
        return replace(stream, worksheet=first.worksheet)
    header_row, table, added = joined_sample(parts, kind)
    width = len(table.headers) - bool(added)
    headers = table.headers[:width]
    with _naming(path):
        layout = layout_of(header_row, table, options)
        own = replace(layout, headers=headers, ids=[index for index in layout.ids if index < width])
        odd_rows = [part.odd_rows(own) for part in parts]
        for part, odd in zip(parts, odd_rows, strict=True):
            _leave_out_repeats(own, part.rows, odd, options)
        body = [
            _with_name(part, cells, width) if added else cells
            for part, odd in zip(parts, odd_rows, strict=True)
            for number, cells in part.rows
            if odd.holds_answers(number, cells)
        ]
        reader = RowReader(layout, body, options)
        whole = _stream(path, form, reader, lambda: iter(()), options)
    seen, streams = SeenIds(), []
    for part, odd in zip(parts, odd_rows, strict=True):
        name = part.worksheet.name
        entries = list(reader.entries(path.name, part.rows, odd, seen, name, [name] if added else []))
        own = replace(own, header_row=part.header[0])
        streams.append(replace(whole, entries=entries.__iter__, layout=own, worksheet=part.worksheet))
    joined = list(_as_one_table(streams, layout))
    return replace(whole, entries=joined.__iter__, worksheet=first.worksheet, parts=streams)


def joined_sample(parts: Sequence[Part], kind: WorksheetKind) -> tuple[int, TableSample, str | None]:
    """The header's row, some rows of each worksheet, and the header of the column of their names if one is added."""
    header_row, headers = parts[0].header
    width = max(len(cells) for part in parts for _, cells in part.rows)
    headers = _padded(headers, width)
    added = name_column(parts, kind, language_of(headers))
    rows = [
        _with_name(part, cells, width) if added else cells
        for part in parts
        for cells in part.body()[: SAMPLE_ROWS // len(parts) + 1]
    ]
    return header_row, TableSample.of([*headers, added] if added else headers, rows), added


def _with_name(part: Part, cells: Sequence[str], width: int) -> list[str]:
    return [*_padded(cells, width), part.worksheet.name]


def _padded(cells: Sequence[str], width: int) -> list[str]:
    return [*cells, *[""] * (width - len(cells))]


def _as_one_table(streams: Sequence[SheetStream], layout: Layout) -> Iterator[Entry]:
    """One header, and then the rows that hold answers."""
    if layout.header_row:
        yield Entry(layout.header_row, layout.headers, ())
    answered = (entry for entry in chain(*(stream.entries() for stream in streams)) if entry.answers or entry.not_asked)
    yield from (entry._replace(number=number) for number, entry in enumerate(answered, layout.header_row + 1))


def _stream(
    path: Path, form: tuple[str, str], reader: RowReader, entries: Callable[[], Iterator[Entry]], options: ReadOptions
) -> SheetStream:
    layout = reader.layout
    roles, roles_ja = describe_layout(layout, reader.notations.values())
    known = [column.header for column in layout.columns() if column.role != "result" and column.header]
    return SheetStream(
        path=path,
        description=f"Read {path.name} ({form[0]}): {roles}",
        description_ja=f"{path.name}（{form[1]}）を読みました: {roles_ja}",
        language=language_of(known),
        entries=entries,
        layout=layout,
        student_hints=_student_hints(layout, options),
        notations={
            (question.name if question.prompt is None and not layout.question_names else "", criterion): notation
            for question in layout.questions
            for criterion, index in (question.result_scores | question.scores).items()
            for notation in [reader.notations[index]]
        },
        given_notation=NUMBERS if options.grades is None else given_notation(options.grades),
    )


def _student_hints(layout: Layout, options: ReadOptions) -> StudentHints:
    labels, headers = layout.carried_labels(), layout.headers

    def named(field: str) -> list[int]:
        return [
            find_column(subject_and_column(own, headers)[1], headers, field) for own in options.named_by(field) if own
        ]

    return StudentHints(
        id_columns=[labels[index] for index in layout.ids],
        is_row_a_student=not layout.question_names,
        student_columns=[labels[index] for index in class_first(named("student_columns"), headers)],
        name_columns=[labels[index] for index in named("name_columns")],
        likely_names=[labels[index] for index in layout.names],
        ignored=[labels[index] for index in named("ignore_columns")],
        keep_apart=options.keep_apart,
    )
