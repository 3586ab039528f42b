"""Open a table, and turn its rows into answers one at a time, whatever file they came from."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import Answer, Span, neutral_level
from konkyo._files.refusals import SAMPLE_ROWS, AmbiguityError, Choice, check_answer_length, located, prefixed, shown
from konkyo._files.results.reading_back import read_back
from konkyo._files.results.record import StudentKeys
from konkyo._files.results.tables import Corrected
from konkyo._files.sheets.layout.answer_columns import choices_for_repeated_ids
from konkyo._files.sheets.layout.cell_values import SeenIds, full_marks, plain_id, repeated_id
from konkyo._files.sheets.layout.columns import (
    ErrorValue,
    Layout,
    QuestionColumns,
    Row,
    TableSample,
    as_shown,
    cell_at,
    describe_layout,
    find_column,
    reference,
    says_picked,
    subject_and_column,
)
from konkyo._files.sheets.layout.guessing import class_first, guess_layout, layout_of
from konkyo._files.sheets.layout.headers import tidy
from konkyo._files.sheets.layout.lms_exports import prompt_in, service_of
from konkyo._files.sheets.layout.rows import UNCALCULATED, OddRows
from konkyo._files.sheets.layout.submissions import has_doubtful_zero, superseded_rows, with_unmarked_zeros
from konkyo._files.sheets.mark_cells import NUMBERS, Notation, given_notation, guess_notations, out_of, read_quotations
from konkyo._files.sheets.options import ReadOptions, WorksheetKind
from konkyo._files.sheets.scan_cells import CROP_COLUMN, SCAN_COLUMN, with_scan
from konkyo._files.sheets.sheet import Entry, SheetStream
from konkyo._files.sheets.students import StudentHints
from konkyo._files.sheets.worksheets import Part, name_column
from konkyo._text.attendance import says_absent
from konkyo._text.words import language_of


class RowReader:
    """Turns a table's rows into answers, one row at a time."""

    def __init__(
        self, layout: Layout, body: Sequence[Sequence[str]], options: ReadOptions, path: Path = Path()
    ) -> None:
        """`body` is the rows that hold answers, or the leading ones."""
        self.layout, self._sample = layout, body[:SAMPLE_ROWS]
        self._path = path
        self._spellings: dict[str, str] = {}
        self._questions: dict[str, str] = {}
        self.notations = _notations(layout, body, options)
        self.neutral = self._neutral_levels(body)
        self.carried = _carried(layout)
        written = [question for question in layout.questions if not question.marks_only]
        self._texts = [question.text for question in written]
        self._never_errors = [*layout.ids, *layout.question_names, *self._texts]
        self._empty_is_absent = options.blanks == "absent"
        self._unmarked_zeros = with_unmarked_zeros(layout, body, options.zeros)
        self._worded = [
            index
            for question in written
            for index in (question.text, question.comment, *question.evidence.values())
            if index is not None
        ]

    def _with_words_as_shown(self, cells: list[str]) -> list[str]:
        """Answers, quotations and comments are what a workbook shows. Scores and ids stay its values."""
        shown_cells = {at: as_shown(cell) for at in self._worded if as_shown(cell := cell_at(cells, at)) is not cell}
        return [shown_cells.get(at, cell) for at, cell in enumerate(cells)] if shown_cells else cells

    def _without_false_zeros(self, cells: list[str]) -> list[str]:
        """Such a 0 is taken out of the row, so that the output needs no flag and a person can type a real one."""
        for question in self._unmarked_zeros:
            if has_doubtful_zero(self.layout, question, cells):
                cells = list(cells)
                for index in question.scores.values():
                    _, slash, most = cells[index].partition("/")
                    cells[index] = Corrected(f"-- /{most}" if slash else "")
        return cells

    def _neutral_levels(self, body: Sequence[Sequence[str]]) -> dict[tuple[str, str], float]:
        """The score of each question and criterion beside which an empty evidence cell means that there is none."""
        levels: dict[tuple[str, str], set[float]] = {}
        for question in self.layout.questions:
            for criterion in question.evidence.keys() & question.scores.keys():
                index = question.scores[criterion]
                for name, cell in {(self._question(question, cells), cell_at(cells, index)) for cells in body}:
                    try:
                        score = self.notations[index].read(cell)
                    except InputError:
                        continue  # It is refused later, with its row.
                    if score is not None:
                        levels.setdefault((name, criterion), set()).add(score)
        return {key: neutral_level(sorted(seen)) for key, seen in levels.items() if len(seen) > 1}

    def _question(self, question: QuestionColumns, cells: Sequence[str]) -> str:
        if question.prompt is not None:
            return prompt_in(cell_at(cells, question.prompt)) or question.name
        if not self.layout.question_names:
            return question.name
        typed = "-".join([cell_at(cells, index).strip() for index in self.layout.question_names])
        if typed not in self._spellings:
            # 問1 and 問１, Q1 and q1, or 1 and 1.0, are one question, which keeps its first spelling.
            name = "" if typed == "-" * (len(self.layout.question_names) - 1) else typed
            self._spellings[typed] = self._questions.setdefault(plain_id(tidy(typed)).casefold().replace(" ", ""), name)
        return self._spellings[typed]

    def entries(
        self,
        name: str,
        rows: Iterable[Row],
        odd_rows: OddRows,
        seen: SeenIds,
        worksheet: str = "",
        added: Sequence[str] = (),
    ) -> Iterator[Entry]:
        """Read rows. `worksheet` is named where there are several, and `added` holds cells to append to each."""
        width = len(self.layout.headers) - len(added)
        in_worksheet = f" of {shown(worksheet)}" if worksheet else ""
        previous: Sequence[str] = ()
        students = StudentKeys(self.layout.headers)
        for number, stored in rows:
            row = self._with_words_as_shown(stored)
            if not odd_rows.holds_answers(number, stored):
                yield Entry(number, row, ())
                continue
            seen.rows += 1
            row = self._without_false_zeros(row)
            try:
                if len(row) != width:
                    odd_rows.check_width(row, previous)
                previous = row
                cells = [*row, *[""] * (width - len(row)), *added]
                usable = odd_rows.without_uncalculated(cells) if UNCALCULATED in row else cells
                answers = self._answers(number, usable, stored, seen, f"{name}, row {number}{in_worksheet}")
                if self.layout.results:
                    students.check(cells, filter(None, answers))
            except InputError as error:
                where = f"{name} [{shown(worksheet)[1:-1]}]" if worksheet else name
                raise located(error, where, number) from None
            asked = [answer for answer in answers if answer]
            not_asked = [at for at, answer in enumerate(answers) if not answer] if len(asked) < len(answers) else ()
            yield Entry(number, cells if added else row, asked, not_asked)

    def _answers(
        self, number: int, cells: Sequence[str], stored: Sequence[str], seen: SeenIds, origin: str
    ) -> list[Answer | None]:
        """Read a row's answers, with None for a question that this student was not asked."""
        layout = self.layout
        for index in self._never_errors:
            if isinstance(cells[index], ErrorValue):
                raise self._in_column(index, _error_value(cells[index]))
        identifier = "-".join(filter(None, [plain_id(cells[index]) for index in layout.ids]))
        identifier = identifier or (f"row {number}" if layout.ids else str(seen.rows))
        extra = {label: cells[index] for label, index in self.carried.items() if cells[index]}
        is_picked = layout.picked is not None and says_picked(cells[layout.picked])
        answers: list[Answer | None] = []
        # An absent student has a result for every question, even where others chose among them.
        has_no_paper = not (layout.question_names or layout.export) and all(
            says_absent(cells[index]) or not cells[index].strip() for index in self._texts
        )
        for columns in layout.questions:
            question = columns.on_row(cells)
            name, text = self._question(question, cells), "" if question.marks_only else cells[question.text]
            scores = self._scores(question.scores, cells)
            is_empty = not scores and not text.strip()
            may_be_unasked = is_empty and not (has_no_paper or question.marks_only)
            if (
                may_be_unasked
                and self._was_not_asked(question, cells)
                and not self._has_typed_mark(question, name, cells)
            ):
                answers.append(None)
                continue
            if not name:
                raise InputError(tr("the question is empty. Fill it in on every row."))
            check_answer_length(text)
            text = service_of(layout.export).answer_in(text)
            unique, attempt = identifier, 1
            while not seen.add(name, unique):
                # An export has a row for each attempt.
                if not layout.export or (attempt := attempt + 1) > 100:
                    raise repeated_id(name, identifier, choices_for_repeated_ids(layout, self._sample))
                unique = f"{identifier} ({attempt})"
            answer = Answer(
                id=unique,
                question=name,
                text=text,
                scores=scores,
                second_scores=self._scores(question.second_scores, cells),
                markers=self._by_marker(question, cells),
                extra=extra,
                # With the zeros gone, the marks that are left are no random sample.
                picked=bool(scores) and (is_picked or columns in self._unmarked_zeros),
                comment="" if question.comment is None else cells[question.comment],
                out_of=self._full_marks(question, cells),
                origin=origin,
            )
            if SCAN_COLUMN in extra or CROP_COLUMN in extra:
                answer = with_scan(answer, self._path)
            answer = self._read_back(
                answer, question, cells, "" if question.marks_only else cell_at(stored, question.text)
            )
            if is_empty and answer.absent is None and not answer.scores and self._is_an_absence(question, cells):
                answer = replace(answer, absent=True)
            if question.evidence:
                answer = replace(answer, evidence=self._evidence(question, name, text, cells, answer.scores))
            answers.append(answer)
        return answers

    def _was_not_asked(self, question: QuestionColumns, cells: Sequence[str]) -> bool:
        """Whether an empty cell is no answer. One that an earlier run passed over, beside others, stays so."""
        if self.layout.blanks_are_absent or not self._empty_is_absent:
            return self.layout.blanks_are_absent
        records = [cells[one.result_record] for one in self.layout.questions if one.result_record is not None]
        return any(records) and question.result_record is not None and not cells[question.result_record]

    def _is_an_absence(self, question: QuestionColumns, cells: Sequence[str]) -> bool:
        """Whether an empty answer speaks for an absence: 欠席 stands in place of its mark, or the flag says so."""
        marks = (*question.scores.values(), *question.result_scores.values())
        return (self._empty_is_absent and not question.marks_only) or any(says_absent(cells[at]) for at in marks)

    def _has_typed_mark(self, question: QuestionColumns, name: str, cells: Sequence[str]) -> bool:
        """Whether a person marked a blank answer among an earlier run's results."""
        return bool(read_back(Answer(text="", question=name), self.layout, question, cells, self._scores).scores)

    def _read_back(self, answer: Answer, question: QuestionColumns, cells: Sequence[str], stored: str) -> Answer:
        """An earlier run may have read 10³ as 103. A person's mark on that row stands, and Konkyo's is given afresh."""
        try:
            return read_back(answer, self.layout, question, cells, self._scores)
        except InputError:
            if as_shown(stored) is stored:
                raise
            with suppress(InputError):
                misread = read_back(replace(answer, text=str(stored)), self.layout, question, cells, self._scores)
                earlier = replace(misread.earlier, result=None) if misread.earlier and misread.scores else None
                return replace(misread, text=answer.text, earlier=earlier)
            raise

    def _in_column(self, index: int, error: InputError) -> InputError:
        label = shown(self.layout.label(index), 40)
        return prefixed(error, tr("in {label}, ", label=label))

    def _full_marks(self, question: QuestionColumns, cells: Sequence[str]) -> dict[str, float]:
        """Beside grades, "1/2" is a grade."""
        in_grades = any(self.notations[index].points for index in question.scores.values())
        return {} if in_grades else full_marks(question, cells)

    def _scores(self, columns: Mapping[str, int], cells: Sequence[str]) -> dict[str, float]:
        scores = {}
        for criterion, index in columns.items():
            try:
                score = self.notations[index].read(cells[index])
            except InputError as error:
                raise self._in_column(index, error) from None
            if score is not None:
                scores[criterion] = score
        return scores

    def _by_marker(self, question: QuestionColumns, cells: Sequence[str]) -> dict[str, dict[str, float]]:
        marks = self._scores(question.markers, cells)
        return {marker: dict.fromkeys(question.scores, score) for marker, score in marks.items()}

    def _evidence(
        self, question: QuestionColumns, name: str, text: str, cells: Sequence[str], scores: Mapping[str, float]
    ) -> dict[str, tuple[Span, ...]]:
        evidence: dict[str, tuple[Span, ...]] = {}
        for criterion, index in question.evidence.items():
            if cells[index].strip():
                try:
                    spans = read_quotations(cells[index], text)
                except InputError as error:
                    left_out = {"ignore_columns": (reference(self.layout.headers, index),)}
                    comments = Choice(tr("If the column holds comments"), left_out)
                    raise self._in_column(index, AmbiguityError(error.text, [comments])) from None
                if spans is not None:
                    evidence[criterion] = spans
            elif scores.get(criterion) == self.neutral.get((name, criterion), 0):
                evidence[criterion] = ()
        return evidence


def _notations(layout: Layout, body: Sequence[Sequence[str]], options: ReadOptions) -> dict[int, Notation]:
    """One notation for all the columns of a criterion, so that a second marker's B is worth the first's."""
    criteria = {
        (*(group[criterion] for group in groups if criterion in group), *further): question.full_marks.get(criterion)
        for question in layout.questions
        for groups in [(question.scores, question.second_scores, question.result_scores)]
        for further in [list(question.markers.values())[2:]]
        for criterion in dict.fromkeys(name for group in groups for name in group)
    }
    cells = {indexes: [cell_at(row, index) for row in body for index in indexes] for indexes in criteria}
    notations = guess_notations(cells, options.grades)
    for indexes, most in criteria.items():
        if most and options.grades is None:
            notations[indexes] = out_of(notations[indexes], cells[indexes], most)
    return {index: notation for indexes, notation in notations.items() for index in indexes}


def _error_value(cell: str) -> InputError:
    return InputError(
        tr(
            '{cell} is a spreadsheet\'s error: it takes text that begins with "=", "+" or "-" for a formula. '
            "Type the cell's own words again, after an apostrophe (').",
            cell=shown(cell),
        )
    )


def _carried(layout: Layout) -> dict[str, int]:
    # The parts of an id are worth keeping: a gradebook shows the class and the number apart.
    roles = ("carried", "id") if len(layout.ids) > 1 else ("carried",)
    labels, fields = layout.carried_labels(), layout.own_columns
    return {labels[at]: at for at, column in enumerate(layout.columns()) if column.role in roles and at not in fields}


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise located(error, path.name) from None


def open_table(
    path: Path,
    form: str,
    rows: Callable[[], Iterable[Row]],
    sample: Sequence[Row],
    options: ReadOptions,
    *,
    is_delimited: bool,
    total_rows: Container[int] = (),
) -> SheetStream:
    """Open a table. `form` describes its file, and `sample` is its leading rows, or all of them."""
    with _naming(path):
        layout = guess_layout(sample[:SAMPLE_ROWS], options)
        odd_rows = OddRows(layout, sample, is_delimited, total_rows)
        _leave_out_repeats(layout, rows(), odd_rows, options)
        reader = RowReader(layout, [cells for at, cells in sample if odd_rows.holds_answers(at, cells)], options, path)
        return _stream(path, form, reader, lambda: reader.entries(path.name, rows(), odd_rows, SeenIds()), options)


def _leave_out_repeats(layout: Layout, rows: Iterable[Row], odd_rows: OddRows, options: ReadOptions) -> None:
    odd_rows.left_out = superseded_rows(layout, (row for row in rows if odd_rows.holds_answers(*row)), options.repeats)


def open_worksheets(
    path: Path, parts: Sequence[Part], kind: WorksheetKind, form: str, options: ReadOptions
) -> SheetStream:
    """Open worksheets as one table, with a last column for their names. Each is also a stream, without it."""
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
        part_layout = replace(layout, headers=headers, ids=[index for index in layout.ids if index < width])
        odd_rows = [part.odd_rows(part_layout) for part in parts]
        for part, odd in zip(parts, odd_rows, strict=True):
            _leave_out_repeats(part_layout, part.rows, odd, options)
        body = [
            _with_name(part, cells, width) if added else cells
            for part, odd in zip(parts, odd_rows, strict=True)
            for number, cells in part.rows
            if odd.holds_answers(number, cells)
        ]
        reader = RowReader(layout, body, options, path)
        whole = _stream(path, form, reader, lambda: iter(()), options)
    seen, streams = SeenIds(), []
    for part, odd in zip(parts, odd_rows, strict=True):
        name = part.worksheet.name
        entries = list(reader.entries(path.name, part.rows, odd, seen, name, [name] if added else []))
        part_layout = replace(part_layout, header_row=part.header[0])
        streams.append(replace(whole, entries=entries.__iter__, layout=part_layout, worksheet=part.worksheet))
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
    path: Path, form: str, reader: RowReader, entries: Callable[[], Iterator[Entry]], options: ReadOptions
) -> SheetStream:
    layout = reader.layout
    roles = describe_layout(layout, reader.notations.values())
    known = [column.header for column in layout.columns() if column.role != "result" and column.header]
    return SheetStream(
        path=path,
        description=tr("Read {name} ({form}): {roles}", name=path.name, form=form, roles=roles),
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
            find_column(subject_and_column(value, headers)[1], headers, field)
            for value in options.named_by(field)
            if value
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
