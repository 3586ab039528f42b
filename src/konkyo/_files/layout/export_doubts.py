"""What an export leaves open: which of a student's submissions counts, and whether a 0 is a mark."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from konkyo._files.asking import AmbiguityError, Choice
from konkyo._files.layout.column_flags import listed
from konkyo._files.layout.columns import Layout, QuestionColumns, Row, cell_at
from konkyo._files.layout.headers import fold, meaning_of
from konkyo._files.layout.identity import plain_id
from konkyo._files.layout.lms_exports import CANVAS, MICROSOFT_FORMS, answer_in
from konkyo._files.layout.result_headers import decision_in
from konkyo._files.limits import shown
from konkyo._files.options import Repeats, Zeros
from konkyo._files.scores import parse_number
from konkyo._files.students.columns import comparable

_MOSTLY = 0.8
"""A form gives 0 to every answer that is not word for word its key, so a few may have full marks beside the zeros."""


def _decision(question: QuestionColumns, cells: Sequence[str]) -> str:
    """What an earlier run decided on this row, if the sheet is its output."""
    return "" if question.decision is None else decision_in(cell_at(cells, question.decision))


def _who_columns(layout: Layout) -> list[int]:
    """The id and the name together: one id under two names is a mistyped id, and no second submission."""
    counts_responses = layout.export == MICROSOFT_FORMS and [fold(layout.headers[at]) for at in layout.ids] == ["id"]
    ids = [] if counts_responses else layout.ids
    if ids and all(meaning_of(layout.headers[at]).kind == "account" for at in ids):
        return list(ids)  # Nobody mistypes the account that they are signed in to.
    classes = [at for at, header in enumerate(layout.headers) if meaning_of(header).kind in ("year", "class")]
    return list(dict.fromkeys([*(ids or classes), *layout.names])) if ids or layout.names else []


def superseded_rows(layout: Layout, rows: Iterable[Row], repeats: Repeats | None) -> set[int]:
    """Find the submissions to leave out, where a student has several. `rows` are those that hold answers."""
    if not layout.export or repeats == "all" or not (who := _who_columns(layout)):
        return set()
    known_by = [*(at for at in layout.ids[-1:] if at in who), *layout.names]
    submissions: dict[tuple[str, ...], list[tuple[int, bool]]] = {}
    labels: dict[tuple[str, ...], str] = {}
    for number, cells in rows:
        if any(comparable(cell_at(cells, at)) not in ("", "anonymous", "匿名") for at in known_by):
            key = tuple(comparable(plain_id(cell_at(cells, at))) for at in (*who, *layout.question_names))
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
    more, more_ja = (
        (f", and so did {others:,} more", f"同様の生徒がほかに {others:,} 人います。") if others else ("", "")
    )
    return AmbiguityError(
        f"{shown(student)} answered more than once (rows {rows}){more}. Which of a student's rows counts?",
        f"{shown(student)} が複数回提出しています（{rows} 行目）。{more_ja}どの行を採点しますか。",
        [
            Choice("To mark only the last in the file", "いちばん下の行だけを採点する", {"repeats": "last"}),
            Choice("To mark only the first", "いちばん上の行だけを採点する", {"repeats": "first"}),
            Choice("To mark every row, as for namesakes", "すべて採点する（同姓同名など）", {"repeats": "all"}),
        ],
    )


def has_doubtful_zero(layout: Layout, question: QuestionColumns, cells: Sequence[str]) -> bool:
    """Whether a written answer has only zeros, which no person is known to have given."""
    return (
        bool(question.scores)
        and all(parse_number(cell_at(cells, index)) == 0 for index in question.scores.values())
        and _decision(question, cells) in ("", "auto")
        and bool(answer_in(cell_at(cells, question.text), layout.export).strip())
    )


def with_unmarked_zeros(layout: Layout, body: Sequence[Sequence[str]], zeros: Zeros | None) -> list[QuestionColumns]:
    """Find the questions whose zeros only say that nobody has marked the answer. It asks unless `zeros` says."""
    if not layout.export or zeros == "marks":
        return []

    def is_doubtful(question: QuestionColumns) -> bool:
        count = sum(has_doubtful_zero(layout, question, cells) for cells in body)
        written = sum(bool(answer_in(cell_at(cells, question.text), layout.export).strip()) for cells in body)
        # Canvas writes 0 for every essay that awaits marking, so there any zeros may be such.
        return count > 1 and (layout.export == CANVAS or count >= _MOSTLY * written)

    doubtful = list(filter(is_doubtful, layout.questions))
    if doubtful and zeros is None:
        count = sum(has_doubtful_zero(layout, question, cells) for question in doubtful for cells in body)
        names = listed(layout.headers, [question.text for question in doubtful])
        raise AmbiguityError(
            f"{count:,} written answers to {names} have a score of 0, which {layout.export} may also give to an answer "
            "that nobody has marked. Are these marks?",
            f"{names} の解答のうち {count:,} 件が 0 点です。{layout.export} は、未採点の解答も 0 点として書き出す"
            "ことがあります。この 0 点は、採点した結果ですか。",
            [
                Choice(
                    "If some or all are not marked yet", "未採点のものがある（0 点を採点し直す）", {"zeros": "unmarked"}
                ),
                Choice("If every 0 is a mark", "すべて採点した結果の 0 点", {"zeros": "marks"}),
            ],
        )
    return doubtful
