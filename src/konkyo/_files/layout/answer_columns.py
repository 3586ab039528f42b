"""Which columns hold answers. A header alone often leaves it open, so the cells have a say."""

from __future__ import annotations

import re
from collections.abc import Sequence

from konkyo._core.errors import InputError
from konkyo._core.records import DEFAULT_QUESTION
from konkyo._files.layout.column_flags import listed
from konkyo._files.layout.columns import QuestionColumns, TableSample
from konkyo._files.layout.headers import Meaning, fold, question_number, split_question_number, tidy
from konkyo._files.scores import parse_number

_PLAIN_ANSWER, _UNKNOWN = Meaning("text"), Meaning("unknown")
_DATE_OR_ADDRESS = re.compile(r"\d+[-/.年]\d+[-/.月]\d+.{0,20}|\S+@\S+|https?://\S+")


def _is_prose(cells: Sequence[str], shortest: int = 2) -> bool:
    wordy = [
        cell
        for cell in cells
        if len(cell) >= shortest
        and re.search(r"[^\W\d]", cell)
        and (len(cell) > 60 or (parse_number(cell) is None and not _DATE_OR_ADDRESS.fullmatch(cell)))
        and (len(cell) > 60 or split_question_number(tidy(cell))[1])
    ]
    return len(wordy) * 2 > len(cells)


def _scored_subjects(meanings: Sequence[Meaning]) -> set[str]:
    subjects = [meaning.subject for meaning in meanings if meaning.kind in ("score", "grade") and meaning.subject]
    return {key for subject in subjects for key in (fold(subject), question_number(subject)) if key}


def without_numeric_questions(meanings: Sequence[Meaning], table: TableSample) -> list[Meaning]:
    """In a form, a column of numbers that nobody marks is a rating or the teacher's own, not a written answer."""
    scored = _scored_subjects(meanings)
    return [
        _UNKNOWN
        if meaning == Meaning("text", tidy(header))
        and fold(header) not in scored
        and values
        and all(parse_number(cell) is not None for cell in values)
        else meaning
        for meaning, header, values in zip(meanings, table.headers, table.values, strict=True)
    ]


def settle_by_cells(meanings: Sequence[Meaning], table: TableSample) -> list[Meaning]:
    has_plain_answer = _PLAIN_ANSWER in meanings
    scored = _scored_subjects(meanings)
    # "問1" alone may head answers, marks or the prompt; "問1 解答" and "Answer 1" can only head answers.
    spelled_out = {
        index: number
        for index, meaning in enumerate(meanings)
        if meaning.kind == "text"
        and (number := question_number(meaning.subject))
        and (meaning.subject.isdecimal() or not split_question_number(meaning.subject)[1])
        and re.search("answer|response|text|解答|回答|答案|記述", tidy(table.headers[index]), re.I)
    }

    def settled(index: int, meaning: Meaning) -> Meaning:
        header, values = table.headers[index], table.values[index]
        if meaning.kind == "unknown" and not has_plain_answer and fold(header) in scored:
            return Meaning("text", header)
        if meaning.kind != "text" or not meaning.subject or index in spelled_out:
            return meaning
        number = question_number(meaning.subject)
        if number and number in spelled_out.values():
            return Meaning("grade", meaning.subject)
        if not has_plain_answer and scored & {fold(meaning.subject), number}:
            return meaning
        if values and not _is_prose(values, shortest=2 if has_plain_answer else 1):
            return _UNKNOWN
        if number:
            return meaning
        return _UNKNOWN if has_plain_answer else _PLAIN_ANSWER

    return [settled(index, meaning) for index, meaning in enumerate(meanings)]


def _candidates(meanings: Sequence[Meaning], table: TableSample) -> list[int]:
    texts = [index for index, meaning in enumerate(meanings) if meaning.kind == "text"]
    if any(meanings[index].flagged for index in texts):
        # Questions that were not picked stay for now, so that their marks go to them and not to a neighbour.
        return [index for index in texts if meanings[index].flagged or meanings[index].subject]
    # With no known word in it, the "header" may be the first student's row.
    if not texts and (set(meanings) != {_UNKNOWN} or not any(table.headers)):
        texts = [index for index, meaning in enumerate(meanings) if meaning == _UNKNOWN]
        texts = [index for index in texts if _is_prose(table.values[index])]
    if any(meanings[index].subject for index in texts):
        return texts
    # The same words on every row are the prompt or the model answer.
    return [index for index in texts if len(table.values[index]) < 4 or len(set(table.values[index])) > 1] or texts


def answer_columns(meanings: Sequence[Meaning], table: TableSample) -> list[QuestionColumns]:
    headers, texts = table.headers, _candidates(meanings, table)
    if not texts:
        raise InputError(
            f"found no column of answers among {listed(headers)}. Name it with --text-column, "
            "and give --header-row if those are not the headers (0 for none).",
            f"解答の列が見つかりません（{listed(headers)}）。--text-column で指定してください。"
            "見出しの行が違うときは --header-row も指定します（見出しがなければ 0）。",
        )
    subjects = [meanings[index].subject for index in texts]
    if len(texts) > 1 and not all(meanings[index].subject or meanings[index].flagged for index in texts):
        if not all(Meaning("score") in meanings[index + 1 : index + 2] for index in texts):
            raise InputError(
                f"the answers could be in {listed(headers, texts)}. Name the column with --text-column, "
                "once for each if they are different questions.",
                f"解答の列の候補が複数あります: {listed(headers, texts)}。--text-column で指定してください"
                "（別々の設問なら、それぞれ指定します）。",
            )
        # Each has its own score beside it, so each is a question.
        subjects = [
            meanings[index].subject or (str(number) if meanings[index] == _PLAIN_ANSWER else tidy(headers[index]))
            for number, index in enumerate(texts, 1)
        ]
    names = [f"q{subject}" if subject.isdecimal() else subject or DEFAULT_QUESTION for subject in subjects]
    # A form may ask "Why?" twice.
    repeats = [names[:position].count(name) for position, name in enumerate(names)]
    return [
        QuestionColumns(f"{name} ({repeat + 1})" if repeat else name, index)
        for name, repeat, index in zip(names, repeats, texts, strict=True)
    ]
