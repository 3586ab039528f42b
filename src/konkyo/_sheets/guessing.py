"""From headers and a sample of rows to a layout. Where two readings are possible, it refuses and names the flag."""

from __future__ import annotations

import re
from collections.abc import Sequence

from konkyo._core.errors import InputError
from konkyo._core.records import DEFAULT_QUESTION
from konkyo._sheets.column_flags import apply_flags, find_column, listed
from konkyo._sheets.exports import read_export
from konkyo._sheets.header_row import find_header
from konkyo._sheets.headers import Kind, Meaning, fold, meaning_of, split_question_number
from konkyo._sheets.layout import Layout, QuestionColumns, Row, cell_at
from konkyo._sheets.mark_columns import attach_marks
from konkyo._sheets.options import ReadOptions
from konkyo._sheets.result_headers import attach_results
from konkyo._sheets.scores import parse_number


def guess_layout(sample: Sequence[Row], options: ReadOptions) -> Layout:
    header_row, headers = find_header(sample, options)
    body = [cells for number, cells in sample if number > header_row]
    values = [[cell for cells in body if (cell := cell_at(cells, index).strip())] for index in range(len(headers))]
    export, meanings = read_export(headers) or ("", [meaning_of(header) for header in headers])
    if not export:
        meanings = _with_unnamed_answers(meanings, headers, values)
    meanings = apply_flags(meanings, headers, options)
    questions = _answer_columns(meanings, headers, values)
    attach_marks(questions, meanings, headers, values)
    if options.text_columns:
        questions = [question for question in questions if meanings[question.text].flagged]
    attach_results(questions, meanings)
    ids = [find_column(name, headers, "--id-column") for name in options.id_columns]
    return Layout(
        header_row=header_row,
        headers=headers,
        ids=ids or _id_columns(meanings, values, export),
        question=_question_column(meanings, headers, values) if len(questions) == 1 else None,
        questions=questions,
        results=_of_kind(meanings, "result"),
        export=export,
    )


def _of_kind(meanings: Sequence[Meaning], kind: Kind) -> list[int]:
    return [index for index, meaning in enumerate(meanings) if meaning.kind == kind]


def _is_prose(cells: Sequence[str]) -> bool:
    wordy = [cell for cell in cells if len(cell) > 1 and re.search(r"[^\W\d]", cell) and parse_number(cell) is None]
    return len(wordy) * 2 > len(cells)


def _with_unnamed_answers(
    meanings: list[Meaning], headers: Sequence[str], values: Sequence[Sequence[str]]
) -> list[Meaning]:
    """Settle by their cells the columns whose headers leave it open whether they hold answers."""
    meanings = list(meanings)
    has_plain_answer = Meaning("text") in meanings
    scored = {fold(meaning.subject) for meaning in meanings if meaning.kind in ("score", "grade")} - {""}
    for index, meaning in enumerate(meanings):
        if meaning.kind == "unknown" and not has_plain_answer and fold(headers[index]) in scored:
            meanings[index] = Meaning("text", headers[index])
        elif meaning.kind == "text" and meaning.subject:
            is_numbered = meaning.subject.isdecimal() or bool(split_question_number(meaning.subject)[0])
            is_marks = bool(values[index]) and not _is_prose(values[index]) and fold(meaning.subject) not in scored
            if is_marks or (has_plain_answer and not is_numbered):
                meanings[index] = Meaning("unknown")
    return meanings


def _answer_columns(
    meanings: Sequence[Meaning], headers: Sequence[str], values: Sequence[Sequence[str]]
) -> list[QuestionColumns]:
    texts = _of_kind(meanings, "text")
    if any(meanings[index].flagged for index in texts):
        # Questions that were not picked stay for now, so that their marks go to them and not to a neighbour.
        texts = [index for index in texts if meanings[index].flagged or meanings[index].subject]
    elif not texts:
        known = any(meaning.kind != "unknown" for meaning in meanings)
        texts = [index for index in _of_kind(meanings, "unknown") if known and _is_prose(values[index])]
        if not texts:
            raise InputError(
                f"found no column of answers among {listed(headers)}. Name it with --text-column, "
                "and give --header-row if those are not the headers (0 for none).",
                f"解答の列が見つかりません（{listed(headers)}）。--text-column で指定してください。"
                "見出しの行が違うときは --header-row も指定します（見出しがなければ 0）。",
            )
    names = [_question_name(meanings[index].subject) for index in texts]
    if len(texts) > 1 and not all(meanings[index].subject or meanings[index].flagged for index in texts):
        raise InputError(
            f"the answers could be in {listed(headers, texts)}. Name the column with --text-column, "
            "once for each if they are different questions.",
            f"解答の列の候補が複数あります: {listed(headers, texts)}。--text-column で指定してください"
            "（別々の設問なら、それぞれ指定します）。",
        )
    # A form may ask "Why?" twice.
    repeats = [names[:position].count(name) for position, name in enumerate(names)]
    return [
        QuestionColumns(f"{name} ({repeat + 1})" if repeat else name, index)
        for name, repeat, index in zip(names, repeats, texts, strict=True)
    ]


def _question_name(subject: str) -> str:
    return f"q{subject}" if subject.isdecimal() else subject or DEFAULT_QUESTION


def _id_columns(meanings: Sequence[Meaning], values: Sequence[Sequence[str]], export: str) -> list[int]:
    def usable(kind: Kind) -> list[int]:
        return [index for index in _of_kind(meanings, kind) if values[index]]

    def most_distinct(indexes: Sequence[int]) -> list[int]:
        return sorted(indexes, key=lambda index: (-len(values[index]), -len(set(values[index]))))[:1]

    classes = usable("year")[:1] + usable("class")[:1]
    if ids := most_distinct(usable("id")):
        return ids
    if classes and usable("number"):
        # A running number may stand before the class; the number within the class comes after it.
        return [*classes, next((index for index in usable("number") if index > classes[-1]), usable("number")[0])]
    return most_distinct(usable("number")) or most_distinct(usable("account"))


def _question_column(
    meanings: Sequence[Meaning], headers: Sequence[str], values: Sequence[Sequence[str]]
) -> int | None:
    named = [index for index in _of_kind(meanings, "question") if values[index] or meanings[index].flagged]
    varied = [index for index in _of_kind(meanings, "prompt") if len(set(values[index])) > 1]
    # Of an id and a wording that say the same, the id is the better name.
    return min(
        named or varied, key=lambda index: (-len(set(values[index])), sum(map(len, values[index]))), default=None
    )
