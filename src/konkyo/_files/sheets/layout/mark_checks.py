"""Check the columns that are headed as marks against their values, and ask where they can be read in two ways."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, product, takewhile
from typing import Any

from konkyo._core.messages import Text, join, tr
from konkyo._core.records import LONE_CRITERION
from konkyo._files.refusals import AmbiguityError, Choice
from konkyo._files.sheets.layout.cell_values import (
    Rows,
    are_grades,
    are_numbers,
    is_mean,
    is_sum,
    look_like_marks,
    share_summed,
    totals_without_parts,
)
from konkyo._files.sheets.layout.columns import QuestionColumns, TableSample, listed, reference
from konkyo._files.sheets.layout.headers import Meaning, fold, meaning_of, split_question_number, tidy, without_note
from konkyo._text.words import morphemes

_MOST_CHOICES = 9

_ROLE = re.compile(
    "(?:first|second|third|1st|2nd|3rd|第[1-3一二三]|main|主|副)?"
    "(?:me|mine|other|marker|rater|grader|scorer|examiner|annotator|judge|reviewer|reader|assessor|moderator|teacher"
    "|tutor|instructor|expert|human|peer|ta|採点者|評価者|評定者|採点官|担当者?|担任|主任|講師|教員|教師|先生|査)"
    "(?:[0-9]{1,2}|[a-e]|one|two|甲|乙)?"
    "|first|second|third|1st|2nd|3rd|[1-3一二三](?:次|回目|人目)|.{1,8}(?:先生|教諭|教授|さん|氏)"
)
_TITLE = re.compile(r"(?:mr|mrs|ms|miss|dr|prof)[. _]+\w|.*\w[- ](?:sensei|san)$|\S+@\S+\.\w+$", re.I)
_COMMON_NAMES = re.compile(
    r"\b(?:alex|alice|amy|andrew|ann[ae]|ben|bob|carol|chris|daniel|dave|david|elizabeth|emily|emma|george|hannah"
    "|helen|james|jane|jennifer|jessica|john|julia|kate|kevin|laura|linda|lisa|lucy|maria|mary|matthew|michael|mike"
    "|olivia|paul|peter|rachel|richard|robert|sam|sarah?|sophie|steve|susan|thomas|tom|william"
    "|anderson|chen|davis|evans|garcia|harris|jackson|johnson|jones|khan|kim|lee|lewis|martin|miller|nguyen|patel"
    "|roberts|singh|smith|taylor|thompson|wang|williams|wilson|zhang"
    "|abe|hayashi|ikeda|inoue|ito|kato|kimura|kobayashi|matsumoto|mori|nakamura|saito|sasaki|sato|shimizu|suzuki"
    r"|takahashi|tanaka|watanabe|yamada|yamaguchi|yamamoto|yoshida)\b"
)
"""The dictionary knows few names in Latin letters. None of these names a criterion, so one of them is enough."""
_LONGEST_NAME = 8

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


@dataclass(frozen=True, slots=True)
class Interpretation:
    """One way to read a question's columns of marks."""

    label: Text
    criteria: Sequence[int] = ()
    markers: Sequence[int] = ()
    """The one column of marks, or each marker's."""
    ignored: Sequence[int] = ()


@dataclass(frozen=True, slots=True)
class Doubt:
    question: Text
    interpretations: Sequence[Interpretation]


def _only(headers: Sequence[str], index: int) -> Interpretation:
    name = listed(headers, [index])
    return Interpretation(tr("To read only {name}", name=name), markers=[index])


def _criteria(columns: Sequence[int]) -> Interpretation:
    return Interpretation(tr("If they are criteria, to be added up"), criteria=columns)


def _markers_or_criteria(headers: Sequence[str], columns: Sequence[int], agreed: int | None) -> Doubt:
    """Ask whether columns are markers or criteria. `agreed` may hold the markers' mean or final mark."""
    names, markers = listed(headers, columns), Interpretation(tr("If they are markers"), markers=columns)
    return Doubt(
        tr("{names} may be several markers' marks for the same thing, or criteria.", names=names),
        [markers, *([] if agreed is None else [_only(headers, agreed)]), _criteria(columns)],
    )


def _no_total(headers: Sequence[str], total: int, parts: Sequence[int]) -> Doubt:
    plain, names = listed(headers, [total]), listed(headers, parts)
    return Doubt(
        tr("{plain} is not the total of {names}. Which holds the marks?", plain=plain, names=names),
        [_only(headers, total), Interpretation(tr("To read {names}", names=names), criteria=parts)],
    )


def _marks_or_not(headers: Sequence[str], columns: Sequence[int]) -> Doubt:
    names = listed(headers, columns)
    marks = (
        _markers_or_criteria(headers, columns, None).interpretations[::-1]
        if columns[1:]
        else [_only(headers, columns[0])]
    )
    return Doubt(
        tr("{names} may hold marks, though no header says so.", names=names),
        [*marks, Interpretation(tr("If they are not marks"), ignored=columns)],
    )


def ask_about_marks(
    doubts: Sequence[tuple[QuestionColumns, Doubt]],
    questions: Sequence[QuestionColumns],
    meanings: Sequence[Meaning],
    headers: Sequence[str],
) -> AmbiguityError:
    """One answer settles every question with a like doubt. It names all the marks, since it replaces all guesses."""
    by_kind: dict[tuple[tuple[bool, int], ...], list[tuple[QuestionColumns, Doubt]]] = {}
    for question, doubt in doubts:
        kind = tuple(
            (bool(interpretation.criteria), len(interpretation.markers)) for interpretation in doubt.interpretations
        )
        by_kind.setdefault(kind, []).append((question, doubt))
    kinds = list(by_kind.values())

    def as_only_mark(question: QuestionColumns, index: int) -> str:
        name = meanings[question.text].subject if questions[1:] else ""
        subject = LONE_CRITERION if not name or "=" in name else f"{name} {LONE_CRITERION}"
        return f"{subject}={reference(headers, index)}"

    def choice(picks: Sequence[int]) -> Choice:
        chosen = {
            q.text: doubt.interpretations[pick] for group, pick in zip(kinds, picks, strict=True) for q, doubt in group
        }
        scores, second, ignored = list[str](), list[str](), list[str]()
        for question in questions:
            interpretation = chosen.get(
                question.text, Interpretation(Text(""), criteria=list(question.scores.values()))
            )
            scores += [reference(headers, index) for index in interpretation.criteria]
            scores += [as_only_mark(question, index) for index in interpretation.markers[:1]]
            second += [as_only_mark(question, index) for index in interpretation.markers[1:]] or [
                reference(headers, index) for index in question.second_scores.values()
            ]
            ignored += [reference(headers, index) for index in interpretation.ignored]
        options: dict[str, Any] = {"score_columns": scores, "second_score_columns": second, "ignore_columns": ignored}
        interpretations = [group[0][1].interpretations[pick] for group, pick in zip(kinds, picks, strict=True)]
        return Choice(
            join((interpretation.label for interpretation in interpretations), "; ", "、"),
            {field: tuple(names) for field, names in options.items() if names},
        )

    others = tr("The same goes for other questions.") if doubts[len(kinds) :] else ""
    return AmbiguityError(
        join([*(group[0][1].question for group in kinds), others]),
        [*map(choice, islice(product(*(range(len(group[0][1].interpretations)) for group in kinds)), _MOST_CHOICES))],
    )


# Whether columns of marks are headed like people, and so may be markers rather than criteria.


def is_japanese_name(name: str) -> bool:
    if name.isascii() or len(name) > _LONGEST_NAME:
        return False
    entries = [entry for _, _, entry in morphemes(name, "unidic")]
    # A surname such as 山口 may be listed as a place.
    return bool(entries) and all(entry.startswith("名詞,固有名詞") for entry in entries)


def are_people(names: Sequence[str]) -> bool:
    if len(names) < 2:
        return False
    return any(_COMMON_NAMES.search(tidy(name).lower().replace("_", " ")) for name in names) or all(
        _ROLE.fullmatch(fold(name)) or _TITLE.match(tidy(name)) or is_japanese_name(tidy(name)) for name in names
    )


def marker_name(header: str) -> str:
    return _name(meaning_of(header).subject or header)


def marker_columns(columns: Sequence[int], headers: Sequence[str], *, is_flagged: bool) -> dict[str, int]:
    """By name, the markers' columns, given a first mark's and its second marks'. Empty for a mere pair of marks.

    "Marker 2" brings "Marker 3" and the rest with it.
    """
    if not is_flagged:
        if columns[2:]:
            return {}
        columns, second = list(columns), fold(headers[columns[1]])
        folded = [fold(header) for header in headers]
        while "2" in second and (header := str(len(columns) + 1).join(second.rsplit("2", 1))) in folded:
            columns.append(folded.index(header))
    names = [marker_name(headers[index]) for index in columns]
    if len(set(names)) < len(names):
        names = [reference(headers, index) for index in columns]
    return dict(zip(names, columns, strict=True)) if columns[2:] or (is_flagged and are_people(names)) else {}


# Checking the columns that are headed as marks, and their neighbours, against their values.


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
        return _markers_or_criteria(headers, [index for index, _ in scores], None)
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
        return _no_total(headers, plain[0], [index for index, _ in criteria])
    if not scores:
        run = takewhile(lambda at: at in unheaded and look_like_marks(table.values[at]), range(text + 1, beside.stop))
        if columns := list(run):
            return _marks_or_not(headers, columns)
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
            return _markers_or_criteria(headers, columns, mean)
    if columns[2:] and is_mean(rows, columns[-1], columns[:-1], fewest=3):
        return _markers_or_criteria(headers, columns[:-1], columns[-1])
    if are_people([name for _, name in suspects]):
        return _markers_or_criteria(headers, columns, next(iter(plain), None))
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
    every = [index for columns in read for index in columns]
    taken = {*every, *(index for question in questions for index in (question.text, *question.second_scores.values()))}
    taken.update(index for question in questions for index in question.markers.values())

    def is_unused(index: int) -> bool:
        values = table.values[index]
        if meanings[index].kind in ("score", "grade", "total", "second"):
            could_be = are_numbers(values) or look_like_marks(values)
            return could_be and not any(
                is_sum(table.rows, index, columns) for columns in (every, *read[:_MOST_COLUMNS])
            )
        return _may_be_marks(index, meanings, table) and look_like_marks(values)

    return [index for index in range(len(meanings)) if index not in taken and is_unused(index)]
