"""Rows to answers, one row at a time, whatever file the rows came from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from konkyo._core.errors import InputError
from konkyo._core.records import Answer, Span, neutral_level
from konkyo._files.layout.column_flags import find_column
from konkyo._files.layout.columns import Layout, QuestionColumns, Row, cell_at
from konkyo._files.layout.description import describe_layout
from konkyo._files.layout.guessing import guess_layout
from konkyo._files.layout.headers import tidy
from konkyo._files.layout.identity import SeenIds, plain_id, repeated_id
from konkyo._files.layout.lms_exports import MOODLE
from konkyo._files.layout.odd_rows import UNCALCULATED, OddRows
from konkyo._files.layout.result_headers import is_left_to_a_person, says_picked, was_sorted_by_a_model
from konkyo._files.limits import SAMPLE_ROWS, check_answer_length, located, shown
from konkyo._files.options import ReadOptions, flag_of
from konkyo._files.quotations import read_quotations
from konkyo._files.scores import NUMBERS, Notation, given_notation, guess_notation
from konkyo._files.sheet import Entry, SheetStream
from konkyo._files.students.columns import StudentHints
from konkyo._text.words import language_of


def open_table(
    path: Path,
    form: tuple[str, str],
    rows: Callable[[], Iterable[Row]],
    sample: Sequence[Row],
    options: ReadOptions,
    *,
    is_delimited: bool,
) -> SheetStream:
    """`form` describes the file in English and Japanese; `sample` is its leading rows, or all of them."""
    try:
        layout = guess_layout(sample[:SAMPLE_ROWS], options)
        reader = _RowReader(path.name, layout, sample, options, is_delimited)
        hints = _student_hints(layout, options)
    except InputError as error:
        raise located(error, path.name) from None
    roles, roles_ja = describe_layout(layout, reader.notations.values())
    known = [column.header for column in layout.columns() if column.role != "result" and column.header]
    return SheetStream(
        path=path,
        description=f"Read {path.name} ({form[0]}): {roles}",
        description_ja=f"{path.name}（{form[1]}）を読みました: {roles_ja}",
        language=language_of(known),
        entries=lambda: reader.entries(rows()),
        layout=layout,
        student_hints=hints,
        notations={
            ("" if layout.question_names else question.name, criterion): reader.notations[index]
            for question in layout.questions
            for criterion, index in (question.result_scores | question.scores).items()
        },
        given_notation=NUMBERS if options.grades is None else given_notation(options.grades),
    )


class _RowReader:
    def __init__(
        self, name: str, layout: Layout, sample: Sequence[Row], options: ReadOptions, is_delimited: bool
    ) -> None:
        self.name, self.layout = name, layout
        self._spellings: dict[str, str] = {}
        self._questions: dict[str, str] = {}
        self.odd_rows = OddRows(layout, sample, is_delimited)
        body = [cells for number, cells in sample if self.odd_rows.holds_answers(number, cells)]
        self.notations = _notations(layout, body, options)
        self.neutral = self._neutral_levels(body)
        self.carried = _carried(layout)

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
        if not self.layout.question_names:
            return question.name
        typed = "-".join([cell_at(cells, index).strip() for index in self.layout.question_names])
        if typed not in self._spellings:
            # 問1 and 問１, or Q1 and q1, are one question, which keeps its first spelling.
            name = "" if typed == "-" * (len(self.layout.question_names) - 1) else typed
            self._spellings[typed] = self._questions.setdefault(tidy(typed).casefold().replace(" ", ""), name)
        return self._spellings[typed]

    def entries(self, rows: Iterable[Row]) -> Iterator[Entry]:
        seen, count = SeenIds(), 0
        width = len(self.layout.headers)
        previous: Sequence[str] = ()
        for number, cells in rows:
            if not self.odd_rows.holds_answers(number, cells):
                yield Entry(number, cells, ())
                continue
            count += 1
            try:
                if len(cells) != width:
                    self.odd_rows.check_width(cells, previous)
                previous = cells
                answers = self._answers(number, cells + [""] * (width - len(cells)), count, seen)
            except InputError as error:
                raise located(error, self.name, number) from None
            yield Entry(number, cells, answers)

    def _answers(self, number: int, cells: Sequence[str], count: int, seen: SeenIds) -> list[Answer]:
        layout = self.layout
        if UNCALCULATED in cells:
            cells = self.odd_rows.without_uncalculated(cells)
        identifier = "-".join(filter(None, [plain_id(cells[index]) for index in layout.ids]))
        identifier = identifier or (f"row {number}" if layout.ids else str(count))
        extra = {label: cells[index] for label, index in self.carried.items() if cells[index]}
        is_picked = layout.picked is not None and says_picked(cells[layout.picked])
        answers = []
        for question in layout.questions:
            name, text = self._question(question, cells), cells[question.text]
            if not name:
                raise InputError(
                    "the question is empty. Fill it in on every row.", "設問が空欄です。すべての行に入力してください。"
                )
            check_answer_length(text)
            if layout.export == MOODLE and text == "-":
                text = ""
            unique, attempt = identifier, 1
            while not seen.add(name, unique):
                # An export has a row for each attempt.
                if not layout.export or (attempt := attempt + 1) > 100:
                    raise repeated_id(name, identifier, in_table=True)
                unique = f"{identifier} ({attempt})"
            scores = self._scores(question.scores, cells)
            decision = "" if question.decision is None else cells[question.decision]
            if decision and is_left_to_a_person(decision):
                scores = self._with_typed_results(scores, question, cells)
            answers.append(
                Answer(
                    id=unique,
                    question=name,
                    text=text,
                    scores=scores,
                    second_scores=self._scores(question.second_scores, cells),
                    evidence=self._evidence(question, name, cells, scores) if question.evidence else {},
                    extra=extra,
                    picked=bool(scores) and (was_sorted_by_a_model(decision) if decision else is_picked),
                    comment="" if question.comment is None else cells[question.comment],
                    origin=f"{self.name}, row {number}",
                )
            )
        return answers

    def _in_column(self, index: int, error: InputError) -> InputError:
        label = shown(self.layout.label(index), 40)
        return InputError(f"in {label}, {error.message}", f"{label} の列: {error.message_ja}")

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

    def _with_typed_results(
        self, own: dict[str, float], question: QuestionColumns, cells: Sequence[str]
    ) -> dict[str, float]:
        """Add the marks that a person typed into the gaps of an earlier run's results."""
        typed = self._scores(question.result_scores, cells)
        if (
            not own
            and not typed
            and question.result_scores
            and question.result_total is not None
            and cells[question.result_total].strip()
        ):
            label = shown(self.layout.label(next(iter(question.result_scores.values()))))
            raise InputError(
                f"a total has been typed in, but no score. Type the mark under {label}, and any other criterion's.",
                f"合計だけが入力されています。{label} など、観点ごとの得点の列に入力してください。",
            )
        for criterion in own.keys() & typed.keys():
            if own[criterion] != typed[criterion]:
                first, second = (
                    shown(self.layout.label(columns[criterion]))
                    for columns in (question.scores, question.result_scores)
                )
                raise InputError(
                    f"{first} and {second} hold different marks by a person. Empty the one that is wrong.",
                    f"{first} と {second} で人が付けた得点が食い違っています。誤っている方を空欄にしてください。",
                )
        return own | typed

    def _evidence(
        self, question: QuestionColumns, name: str, cells: Sequence[str], scores: Mapping[str, float]
    ) -> dict[str, tuple[Span, ...]]:
        evidence: dict[str, tuple[Span, ...]] = {}
        for criterion, index in question.evidence.items():
            if cells[index].strip():
                try:
                    spans = read_quotations(cells[index], cells[question.text])
                except InputError as error:
                    raise self._in_column(index, error) from None
                if spans is not None:
                    evidence[criterion] = spans
            elif scores.get(criterion) == self.neutral.get((name, criterion), 0):
                evidence[criterion] = ()
        return evidence


def _notations(layout: Layout, body: Sequence[Sequence[str]], options: ReadOptions) -> dict[int, Notation]:
    """One notation for all the columns of a criterion, so that a second marker's B is worth the first's."""
    given = None if options.grades is None else given_notation(options.grades)
    criteria = [
        [group[criterion] for group in groups if criterion in group]
        for question in layout.questions
        for groups in [(question.scores, question.second_scores, question.result_scores)]
        for criterion in dict.fromkeys(name for group in groups for name in group)
    ]

    def guess(indexes: Sequence[int]) -> dict[int, Notation]:
        return dict.fromkeys(indexes, guess_notation((cell_at(row, at) for row in body for at in indexes), given))

    notations = {index: notation for indexes in criteria for index, notation in guess(indexes).items()}
    # An A is worth the same in every column, though only one of them may hold a D.
    return notations | guess([index for index, notation in notations.items() if "a" in notation.points])


def _student_hints(layout: Layout, options: ReadOptions) -> StudentHints:
    labels = layout.carried_labels()

    def named(field: str) -> list[str]:
        return [labels[find_column(name, layout.headers, flag_of(field))] for name in getattr(options, field)]

    return StudentHints(
        id_columns=[labels[index] for index in layout.ids],
        is_row_a_student=not layout.question_names,
        student_columns=named("student_columns"),
        name_columns=named("name_columns"),
        keep_apart=options.keep_apart,
    )


def _carried(layout: Layout) -> dict[str, int]:
    # The parts of an id are worth keeping: a gradebook shows the class and the number apart.
    roles = ("carried", "id") if len(layout.ids) > 1 else ("carried",)
    labels, own = layout.carried_labels(), layout.own_columns
    return {labels[at]: at for at, column in enumerate(layout.columns()) if column.role in roles and at not in own}
