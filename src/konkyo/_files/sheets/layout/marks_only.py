"""Find the questions that have marks and no answers, such as a drawing that was marked on paper."""

from __future__ import annotations

import re
from collections.abc import Sequence

from konkyo._core.question_names import leading_path, match_names
from konkyo._core.records import LONE_CRITERION
from konkyo._files.refusals import AmbiguityError
from konkyo._files.sheets.layout.cell_values import are_numbers, is_free_writing, is_sum, look_like_marks
from konkyo._files.sheets.layout.columns import NO_COLUMN, QuestionColumns, TableSample, find_column
from konkyo._files.sheets.layout.headers import Meaning, fold, split_question_number, tidy, without_note
from konkyo._files.sheets.mark_cells import is_unmarked, parse_number

_NEVER_TYPED = re.compile("作図|描画|図示|グラフ|スケッチ|実技|作品|drawing|diagram|graph\\b|sketch|practical", re.I)

_Found = dict[int, tuple[str, str]]
"""By column, its question and its criterion."""


def _name(index: int, meanings: Sequence[Meaning], table: TableSample) -> tuple[str, str]:
    """問3_A_得点 holds criterion A of 問3. A header that says no more than 問3 or 作図 names just the question."""
    meaning = meanings[index]
    number, rest = split_question_number(meaning.subject)
    if meaning.kind == "score" and number and rest and not _NEVER_TYPED.search(rest):
        return number, rest
    subject = meaning.subject or without_note(tidy(table.headers[index]))
    return f"q{subject}" if subject.isdecimal() else subject, LONE_CRITERION


def _is_related(name: str, others: Sequence[str]) -> bool:
    """Whether it is one of the other questions, or a part of one, or the 大問 that holds one."""
    path = leading_path(name)
    return any(
        fold(other) == fold(name) or (path and theirs and path[: len(theirs)] == theirs[: len(path)])
        for other in others
        for theirs in [leading_path(other)]
    )


def _hold_marks(columns: Sequence[int], meanings: Sequence[Meaning], table: TableSample) -> bool:
    """Whether numbered columns are marks and not numbers for answers: they add up to a total, or zeros abound."""
    filled = [index for index in columns if not all(map(is_unmarked, table.values[index]))]
    if not filled or not all(are_numbers(table.values[index]) for index in filled):
        return False
    totals = [index for index, meaning in enumerate(meanings) if meaning in (Meaning("total"), Meaning("score"))]
    if any(is_sum(table.rows, total, columns) for total in totals):
        return True
    numbers = [{parse_number(cell) for cell in table.values[index]} for index in filled]
    is_signed = any(number and number < 0 for column in numbers for number in column)
    are_small = all(look_like_marks(table.values[index]) for index in filled)
    return are_small and not is_signed and 2 * sum(0 in column for column in numbers) >= max(len(filled), 3)


def _guessed(meanings: Sequence[Meaning], table: TableSample) -> _Found:
    free = [index for index, meaning in enumerate(meanings) if not meaning.flagged]
    texts = [index for index, meaning in enumerate(meanings) if meaning.kind == "text"]
    is_unsure = not texts and any(is_free_writing(table.values[at]) for at in free if meanings[at].kind == "unknown")
    if is_unsure or any(
        meaning.kind == "question" or meaning.flagged for meaning in meanings if meaning.kind != "other"
    ):
        return {}
    scores = [index for index in free if meanings[index].kind == "score" and meanings[index].subject]
    if texts and not scores and all(meanings[at].subject for at in texts) and _hold_marks(texts, meanings, table):
        return {index: _name(index, meanings, table) for index in texts}
    drawn = [
        index
        for index in free
        if meanings[index].kind in ("unknown", "score", "text") and _NEVER_TYPED.search(table.headers[index])
        if len(table.headers[index]) <= 16 and look_like_marks(table.values[index])
    ]
    if not all(meanings[index].subject for index in texts):
        # Beside one column headed 解答, several columns of marks are its criteria.
        unheaded = [at for at in free if meanings[at].kind == "unknown" and look_like_marks(table.values[at])]
        is_lone = len(drawn) == 1 and drawn == unheaded and not scores and len(texts) == 1
        return {drawn[0]: _name(drawn[0], meanings, table)} if is_lone else {}
    answered = [meanings[index].subject for index in texts if index not in drawn]
    scored = [meanings[index].subject for index in scores]

    def stands_alone(index: int) -> bool:
        name = _name(index, meanings, table)[0]
        if index in drawn:
            return not _is_related(name, answered) and (index in scores or fold(name) not in map(fold, scored))
        is_numbered = all(
            split_question_number(one)[0][:1] not in ("", "(") or "(" in one[1:] for one in (name, *answered)
        )
        return not texts or (is_numbered and not _is_related(name, answered))

    return {index: _name(index, meanings, table) for index in sorted({*drawn, *scores}) if stands_alone(index)}


def _named(names: Sequence[str], meanings: Sequence[Meaning], table: TableSample) -> tuple[_Found, list[str]]:
    """The columns of the questions that were named, and the names that have none."""
    kinds = ("text", "score", "grade", "unknown")
    columns = {
        at: _name(at, meanings, table) for at, one in enumerate(meanings) if one.kind in kinds and not one.flagged
    }
    matched = match_names(list(dict.fromkeys(name for name, _ in columns.values())), names)
    found: _Found = {}
    lacking = []
    for name in names:
        its = [at for at, (theirs, _) in columns.items() if matched.get(theirs) == name or fold(theirs) == fold(name)]
        scores = [at for at in its if meanings[at].kind in ("score", "grade")]
        if any(at not in scores and (scores or is_free_writing(table.values[at])) for at in its):
            continue  # It has a column of answers after all.
        try:
            found |= {
                at: columns.get(at, (name, LONE_CRITERION)) for at in its or [find_column(name, table.headers, "")]
            }
        except AmbiguityError:
            lacking.append(name)
    return found, lacking


def marks_only_questions(
    meanings: Sequence[Meaning], table: TableSample, names: Sequence[str]
) -> list[QuestionColumns]:
    """The questions with marks alone: those that are named, and those whose columns plainly hold marks."""
    kinds = [meaning.kind for meaning in meanings]
    if "question" in kinds and kinds.count("text") == 1:
        return []
    named, lacking = _named(names, meanings, table)
    rest = [Meaning("other") if index in named else meaning for index, meaning in enumerate(meanings)]
    questions: dict[str, QuestionColumns] = {}
    for index, (name, criterion) in sorted((_guessed(rest, table) | named).items()):
        questions.setdefault(name, QuestionColumns(name, index)).scores[criterion] = index
    return [*questions.values(), *(QuestionColumns(name, NO_COLUMN + at) for at, name in enumerate(lacking))]
