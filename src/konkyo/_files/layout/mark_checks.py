"""Checking the columns that are headed as marks, and their neighbours, against their values."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile

from konkyo._core.records import LONE_CRITERION
from konkyo._files.layout import mark_doubts
from konkyo._files.layout.cell_values import (
    Rows,
    are_grades,
    are_numbers,
    is_mean,
    is_sum,
    look_like_marks,
    share_summed,
    totals_without_parts,
)
from konkyo._files.layout.columns import QuestionColumns, TableSample
from konkyo._files.layout.headers import Meaning, fold, split_question_number, tidy, without_note
from konkyo._files.layout.mark_doubts import Doubt
from konkyo._files.layout.markers import are_people

Scores = list[tuple[int, str]]
"""Columns, each with the criterion that it names, if any."""

_COUNTS_SOMETHING_ELSE = re.compile(
    "count|length|words|chars|tokens|time|duration|seconds|minutes|attempt|^age$|order|index|fold|split|version|page"
    "|period|group|room|seat|section|semester|term|week|day|month|year|lesson|unit|cohort|condition|sex|flag|id$|no$"
    "|^(?:is|has)|late|submitted|present|checked|confiden|difficult|satisf"
    "|数$|時間|回目|年齢|順|班|グループ|教室|座席|学期|限$|提出|出欠|確認|満足度|難易度|自信"
)
_MEAN = re.compile("mean|average|avg|平均")
_MAY_BE_A_MEAN = ("unknown", "other", "score", "grade", "total")
_MOST_COLUMNS = 24


def _may_be_marks(index: int, meanings: Sequence[Meaning], table: TableSample) -> bool:
    return meanings[index] == Meaning("unknown") and not _COUNTS_SOMETHING_ELSE.search(fold(table.headers[index]))


def _name(header: str) -> str:
    bare = without_note(tidy(header))
    return split_question_number(bare)[1] or bare


def checked_scores(
    scores: Scores, text: int, beside: range, meanings: Sequence[Meaning], table: TableSample
) -> Scores | Doubt:
    """One question's columns of marks, or what to ask. `beside` holds the columns that may be its own."""
    headers, rows = table.headers, table.answered(text)
    if any(meanings[index].flagged for index, _ in scores):
        return scores
    unheaded = [index for index in beside if _may_be_marks(index, meanings, table)][:_MOST_COLUMNS]
    numeric = [index for index in unheaded if are_numbers(table.values[index])]
    plain = [index for index, name in scores if not name]
    criteria = [(index, name) for index, name in scores if name]
    if any(fold(name) == LONE_CRITERION for _, name in criteria) or plain[1:]:
        return scores
    if [name for _, name in scores] in (["1", "2"], ["", "2"]):
        return mark_doubts.markers_or_criteria(headers, [index for index, _ in scores], None)
    suspects = criteria or [(index, _name(headers[index])) for index in numeric if index > text]
    if doubt := _about_markers(
        suspects, plain, [at for at in beside if meanings[at].kind in _MAY_BE_A_MEAN], rows, table
    ):
        return doubt if criteria or not plain else scores
    totals = plain or [index for index in beside if meanings[index].kind == "total" and criteria]
    for total in totals[:1]:
        known = [index for index, _ in criteria]
        if parts := _unheaded_parts(total, known, unheaded, meanings, rows):
            return [(index, dict(criteria).get(index) or _name(headers[index])) for index in parts]
    if criteria and plain and not _adds_up(plain[0], [index for index, _ in criteria], table):
        return mark_doubts.no_total(headers, plain[0], [index for index, _ in criteria])
    if not scores:
        run = takewhile(lambda at: at in unheaded and look_like_marks(table.values[at]), range(text + 1, beside.stop))
        if columns := list(run):
            return mark_doubts.marks_or_not(headers, columns)
    return criteria or scores


def _about_markers(
    suspects: Scores, plain: Sequence[int], beside: Sequence[int], rows: Rows, table: TableSample
) -> Doubt | None:
    """Columns beside their own mean, or headed like people. Agreement alone shows nothing: criteria may agree."""
    headers = table.headers
    suspects = [(index, name) for index, name in suspects if not _MEAN.search(fold(name))]
    columns = [index for index, _ in suspects]
    if len(columns) < 2:
        return None
    others = [at for at in (*plain, *beside) if at not in columns and are_numbers(table.values[at])][:_MOST_COLUMNS]
    for mean in others:
        is_so_headed = _MEAN.search(fold(headers[mean]))
        if is_mean(rows, mean, columns, fewest=2) or (is_so_headed and is_mean(rows, mean, columns, fewest=0)):
            return mark_doubts.markers_or_criteria(headers, columns, mean)
    if columns[2:] and is_mean(rows, columns[-1], columns[:-1], fewest=3):
        return mark_doubts.markers_or_criteria(headers, columns[:-1], columns[-1])
    if are_people([name for _, name in suspects]):
        return mark_doubts.markers_or_criteria(headers, columns, next(iter(plain), None))
    return None


def _unheaded_parts(
    total: int, known: Sequence[int], unheaded: Sequence[int], meanings: Sequence[Meaning], rows: Rows
) -> list[int]:
    """The columns on one side of a total that add up to it, where some have headers such as 内容 and 表現."""
    if known and is_sum(rows, total, known):
        return []
    for step in (-1, 1):
        side = range(total + step, total + step * _MOST_COLUMNS, step)
        run = list(takewhile(lambda index: index in unheaded or index in known, side))
        for length in range(len(run), 1, -1):
            parts = sorted(run[:length])
            if set(known) <= set(parts) and is_sum(rows, total, parts):
                alone = totals_without_parts(rows, total, parts)
                # A total that was typed with no parts is a mark; a 0 with no parts is only a formula's sum of nothing.
                is_only_a_sum = not any(alone) and (alone or meanings[total].kind == "total")
                return parts if known or is_only_a_sum else []
    return []


def _adds_up(total: int, criteria: Sequence[int], table: TableSample) -> bool:
    """A plain score beside criteria is passed over as their total, so it had better be one."""
    if any(are_grades(table.values[index]) for index in criteria):
        return True
    alone = totals_without_parts(table.rows, total, criteria)
    with_parts = len(totals_without_parts(table.rows, total, ())) - len(alone)
    summed = share_summed(table.rows, total, criteria) * with_parts + alone.count(0)
    # A lone column that equals the score only in most rows is somebody else's mark, such as the student's own.
    needed = 0.5 if criteria[1:] else 1
    return round(summed) >= needed * (with_parts + len(alone))


def unused_marks(questions: Sequence[QuestionColumns], meanings: Sequence[Meaning], table: TableSample) -> list[int]:
    """The columns that look like marks, and are neither read nor the total of those that are."""
    read = [[*question.scores.values()] for question in questions]
    every = [index for own in read for index in own]
    taken = {*every, *(index for own in questions for index in (own.text, *own.second_scores.values()))}

    def is_unused(index: int) -> bool:
        values = table.values[index]
        if meanings[index].kind in ("score", "grade", "total", "second"):
            could_be = are_numbers(values) or look_like_marks(values)
            return could_be and not any(is_sum(table.rows, index, own) for own in (every, *read[:_MOST_COLUMNS]))
        return _may_be_marks(index, meanings, table) and look_like_marks(values)

    return [index for index in range(len(meanings)) if index not in taken and is_unused(index)]
