"""What to ask where a question's columns of marks can be read in two ways."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from konkyo._core.records import LONE_CRITERION
from konkyo._files.asking import AmbiguityError, Choice
from konkyo._files.layout.column_flags import listed, reference
from konkyo._files.layout.columns import QuestionColumns
from konkyo._files.layout.headers import Meaning

_MOST_CHOICES = 9


@dataclass(frozen=True, slots=True)
class Reading:
    label: str
    label_ja: str
    criteria: Sequence[int] = ()
    markers: Sequence[int] = ()
    """The one column of marks, and perhaps a second marker's."""
    ignored: Sequence[int] = ()


@dataclass(frozen=True, slots=True)
class Doubt:
    question: str
    question_ja: str
    readings: Sequence[Reading]


def _only(headers: Sequence[str], index: int) -> Reading:
    name = listed(headers, [index])
    return Reading(f"To read only {name}", f"{name} だけを得点として読む", markers=[index])


def _criteria(columns: Sequence[int]) -> Reading:
    return Reading("If they are criteria, to be added up", "観点ごとの得点（合計する）", criteria=columns)


def markers_or_criteria(headers: Sequence[str], columns: Sequence[int], agreed: int | None) -> Doubt:
    """`agreed` is a column that may hold the markers' mean or final mark."""
    names, pair = listed(headers, columns), listed(headers, columns[:2])
    which, which_ja = (f", to read {pair}", f"（{pair} を読む）") if columns[2:] else ("", "")
    markers = Reading(f"If they are markers{which}", f"採点者ごとの得点{which_ja}", markers=columns[:2])
    return Doubt(
        f"{names} may be several markers' marks for the same thing, or criteria.",
        f"{names} が、採点者ごとの得点か、観点ごとの得点か判別できません。",
        [markers, *([] if agreed is None else [_only(headers, agreed)]), _criteria(columns)],
    )


def no_total(headers: Sequence[str], total: int, parts: Sequence[int]) -> Doubt:
    plain, names = listed(headers, [total]), listed(headers, parts)
    return Doubt(
        f"{plain} is not the total of {names}. Which holds the marks?",
        f"{plain} が {names} の合計になっていません。どちらが得点ですか。",
        [_only(headers, total), Reading(f"To read {names}", f"{names} を得点として読む", criteria=parts)],
    )


def marks_or_not(headers: Sequence[str], columns: Sequence[int]) -> Doubt:
    names = listed(headers, columns)
    marks = markers_or_criteria(headers, columns, None).readings[::-1] if columns[1:] else [_only(headers, columns[0])]
    return Doubt(
        f"{names} may hold marks, though no header says so.",
        f"{names} は得点の列かもしれませんが、見出しからは判別できません。",
        [*marks, Reading("If they are not marks", "得点ではない", ignored=columns)],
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
        kind = tuple((bool(reading.criteria), len(reading.markers)) for reading in doubt.readings)
        by_kind.setdefault(kind, []).append((question, doubt))
    kinds = list(by_kind.values())

    def as_only_mark(question: QuestionColumns, index: int) -> str:
        name = meanings[question.text].subject if questions[1:] else ""
        subject = LONE_CRITERION if not name or "=" in name else f"{name} {LONE_CRITERION}"
        return f"{subject}={reference(headers, index)}"

    def choice(picks: Sequence[int]) -> Choice:
        chosen = {q.text: doubt.readings[pick] for own, pick in zip(kinds, picks, strict=True) for q, doubt in own}
        scores, second, ignored = list[str](), list[str](), list[str]()
        for question in questions:
            reading = chosen.get(question.text, Reading("", "", criteria=list(question.scores.values())))
            scores += [reference(headers, index) for index in reading.criteria]
            scores += [as_only_mark(question, index) for index in reading.markers[:1]]
            second += [as_only_mark(question, index) for index in reading.markers[1:]] or [
                reference(headers, index) for index in question.second_scores.values()
            ]
            ignored += [reference(headers, index) for index in reading.ignored]
        options: dict[str, Any] = {"score_columns": scores, "second_score_columns": second, "ignore_columns": ignored}
        readings = [own[0][1].readings[pick] for own, pick in zip(kinds, picks, strict=True)]
        return Choice(
            "; ".join(reading.label for reading in readings),
            "、".join(reading.label_ja for reading in readings),
            {field: tuple(names) for field, names in options.items() if names},
        )

    others, others_ja = (
        [" The same goes for other questions.", "ほかの設問も同様です。"] if doubts[len(kinds) :] else ["", ""]
    )
    return AmbiguityError(
        " ".join(own[0][1].question for own in kinds) + others,
        "".join(own[0][1].question_ja for own in kinds) + others_ja,
        [*map(choice, islice(product(*(range(len(own[0][1].readings)) for own in kinds)), _MOST_CHOICES))],
    )
