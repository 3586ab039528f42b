"""Settle what an export leaves open: which of a student's submissions counts, and whether a 0 is a mark."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from konkyo._core.messages import tr
from konkyo._files.refusals import SAMPLE_ROWS, AmbiguityError, Choice, shown
from konkyo._files.sheets.layout.cell_values import Rows, is_free_writing, plain_id
from konkyo._files.sheets.layout.columns import Layout, QuestionColumns, Row, TableSample, cell_at, decision_in, listed
from konkyo._files.sheets.layout.headers import (
    ABOUT_STUDENT,
    comment_subject,
    fold,
    meaning_of,
    names_a_person,
    tidy,
    without_item_number,
)
from konkyo._files.sheets.layout.lms_exports import MICROSOFT_FORMS, service_of
from konkyo._files.sheets.layout.mark_checks import is_japanese_name
from konkyo._files.sheets.mark_cells import parse_number
from konkyo._files.sheets.options import Repeats, Zeros
from konkyo._files.sheets.students import comparable

_MOSTLY = 0.8
"""A form gives 0 to every answer that is not word for word its key, so a few may have full marks beside the zeros."""


_ASKS_WHO = re.compile(
    "名前|氏名|なまえ|ネーム|あだ名|呼び名|所属|クラス|学級|学年|学校|校舎|組$|組[をは]|班|グループ|チーム|コース|学科|学部|専攻|担任|番号|座席"
    r"|(?:name|class|group|team|section|period|school|campus|course|homeroom|teacher|seat)\b|\bwho are you",
    re.I,
)
_A_CLASS = re.compile(
    r".{0,8}[組班科]|[0-9]年生?|[0-9]{1,2}[- ]?[A-Z]|.{0,8}(?:クラス|コース)|(?i:class|group|period) \w+"
)


def _decision(question: QuestionColumns, cells: Sequence[str]) -> str:
    """What an earlier run decided on this row, if the sheet is its output."""
    return "" if question.decision is None else decision_in(cell_at(cells, question.decision))


def _who_columns(layout: Layout) -> list[int]:
    """Find the id and the name. One id under two names is mistyped or shared, and no second submission."""
    counts_responses = layout.export == MICROSOFT_FORMS and [fold(layout.headers[at]) for at in layout.ids] == ["id"]
    ids = [] if counts_responses else layout.ids
    classes = [at for at, header in enumerate(layout.headers) if meaning_of(header).kind in ("year", "class")]
    return list(dict.fromkeys([*(ids or classes), *layout.names])) if ids or layout.names else []


def _key(cells: Sequence[str], columns: Iterable[int]) -> tuple[str, ...]:
    return tuple(comparable(plain_id(cell_at(cells, at))) for at in columns)


def _is_a_class_or_name(cell: str) -> bool:
    return bool(_A_CLASS.fullmatch(cell)) or is_japanese_name(cell.replace(" ", ""))


def _telling_columns(layout: Layout, who: Sequence[int], sample: Rows) -> list[int]:
    """Find the other columns that could tell two students apart.

    A form asks for a class or a name as it asks a question, in any words, so the cells count as well as the header.
    Where this errs, both of a student's rows are marked; the other error would drop somebody's answers.
    """
    by_student = defaultdict(list)
    for cells in sample:
        by_student[_key(cells, (*who, *layout.question_names))].append(cells)
    repeated = [rows for key, rows in by_student.items() if any(key) and rows[1:]]
    table, texts = TableSample.of(layout.headers, sample), {question.text for question in layout.questions}
    assigned = {at for at, role, _, _ in layout.assigned() if role != "text"}

    def could_tell(at: int) -> bool:
        header, values = tidy(layout.headers[at]), table.values[at]
        kind = meaning_of(without_item_number(header)).kind
        if kind in ABOUT_STUDENT:
            return kind not in ("id", "number") or names_a_person(header)  # A bare "ID" counts the responses.
        may_be_asked = at in texts or (kind in ("unknown", "other") and comment_subject(header) is None)
        if not service_of(layout.export).is_form or not may_be_asked or not values:
            return False
        if _ASKS_WHO.search(header) and not is_free_writing(values):
            return True
        distinct = {tidy(cell) for cell in values}
        if sum(map(_is_a_class_or_name, distinct)) * 2 > len(distinct):
            return True
        # Where each class counts from 1, many numbers recur, and never twice in one class.
        parts_all = all(len({_key(cells, [at]) for cells in rows}) == len(rows) for rows in repeated)
        return (
            len(repeated) > 1 and parts_all and len(distinct) <= len(values) / 2 and (at in texts or kind == "unknown")
        )

    return [at for at in range(len(layout.headers)) if at not in assigned and could_tell(at)]


def superseded_rows(layout: Layout, rows: Iterable[Row], repeats: Repeats | None) -> set[int]:
    """Find the submissions to leave out, where a student has several. `rows` are those that hold answers."""
    if not layout.export or repeats == "all" or not (who := _who_columns(layout)):
        return set()
    rows = iter(rows)
    leading = list(islice(rows, SAMPLE_ROWS))
    telling = _telling_columns(layout, who, [cells for _, cells in leading])
    known_by = [*(at for at in layout.ids[-1:] if at in who), *layout.names]
    submissions: dict[tuple[str, ...], list[tuple[int, bool]]] = {}
    labels: dict[tuple[str, ...], str] = {}
    for number, cells in chain(leading, rows):
        if any(comparable(cell_at(cells, at)) not in ("", "anonymous", "匿名") for at in known_by):
            key = _key(cells, (*who, *telling, *layout.question_names))
            has_results = any(_decision(question, cells) for question in layout.questions)
            submissions.setdefault(key, []).append((number, has_results))
            labels.setdefault(key, " ".join(cell_at(cells, at) for at in who).strip())
    left_out, open_cases = set[int](), []
    for key, found in submissions.items():
        numbers = [number for number, _ in found]
        # In an earlier run's output the choice has been made, however the rows have been sorted since.
        kept = [number for number, has_results in found if has_results]
        if numbers[1:] and not kept and repeats is None:
            open_cases.append((labels[key], numbers))
        left_out |= set(numbers) - set(kept or [numbers[0 if repeats == "first" else -1]])
    if open_cases:
        raise _which_submission(open_cases)
    return left_out


def _which_submission(cases: Sequence[tuple[str, Sequence[int]]]) -> AmbiguityError:
    (student, numbers), others = cases[0], len(cases) - 1
    rows = ", ".join(map(str, numbers[:6]))
    more = tr(", and so did {count:,} more", count=others) if others else ""
    return AmbiguityError(
        tr(
            "{student} answered more than once (rows {rows}){more}. Which of a student's rows counts?",
            student=shown(student),
            rows=rows,
            more=more,
        ),
        [
            Choice(tr("To mark only the last in the file"), {"repeats": "last"}),
            Choice(tr("To mark only the first"), {"repeats": "first"}),
            Choice(tr("To mark every row, as for namesakes"), {"repeats": "all"}),
        ],
    )


def has_doubtful_zero(layout: Layout, question: QuestionColumns, cells: Sequence[str]) -> bool:
    """Whether a written answer has only zeros, which no person is known to have given."""
    return (
        bool(question.scores)
        and all(parse_number(cell_at(cells, index)) == 0 for index in question.scores.values())
        and _decision(question, cells) in ("", "auto")
        and bool(service_of(layout.export).answer_in(cell_at(cells, question.text)).strip())
    )


def with_unmarked_zeros(layout: Layout, body: Sequence[Sequence[str]], zeros: Zeros | None) -> list[QuestionColumns]:
    """Find the questions whose zeros only say that nobody has marked the answer. It asks unless `zeros` says."""
    if not layout.export or zeros == "marks":
        return []

    def is_doubtful(question: QuestionColumns) -> bool:
        count = sum(has_doubtful_zero(layout, question, cells) for cells in body)
        written = sum(
            bool(service_of(layout.export).answer_in(cell_at(cells, question.text)).strip()) for cells in body
        )
        return count > 1 and (service_of(layout.export).unmarked_is_zero or count >= _MOSTLY * written)

    doubtful = list(filter(is_doubtful, layout.questions))
    if doubtful and zeros is None:
        count = sum(has_doubtful_zero(layout, question, cells) for question in doubtful for cells in body)
        names = listed(layout.headers, [question.text for question in doubtful])
        raise AmbiguityError(
            tr(
                "{count:,} written answers to {names} have a score of 0, which {export} may also give to an answer "
                "that nobody has marked. Are these marks?",
                count=count,
                names=names,
                export=layout.export,
            ),
            [
                Choice(tr("If some or all are not marked yet"), {"zeros": "unmarked"}),
                Choice(tr("If every 0 is a mark"), {"zeros": "marks"}),
            ],
        )
    return doubtful
