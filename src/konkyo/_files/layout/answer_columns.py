"""Which columns hold answers. A header alone often leaves it open, so the cells have a say."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence

from konkyo._core.records import DEFAULT_QUESTION
from konkyo._files.asking import AmbiguityError, Choice
from konkyo._files.layout.cell_values import are_grades, is_prose, look_like_marks
from konkyo._files.layout.column_flags import listed, reference
from konkyo._files.layout.columns import QuestionColumns, TableSample, cell_at
from konkyo._files.layout.headers import (
    Meaning,
    fold,
    question_number,
    split_question_number,
    tidy,
    without_item_number,
)
from konkyo._files.scores import parse_number

_PLAIN_ANSWER, _UNKNOWN = Meaning("text"), Meaning("unknown")
_MOST_OFFERED = 6


def _scored_subjects(meanings: Sequence[Meaning]) -> set[str]:
    subjects = [meaning.subject for meaning in meanings if meaning.kind in ("score", "grade") and meaning.subject]
    return {key for subject in subjects for key in (fold(subject), question_number(subject)) if key}


def without_numeric_questions(meanings: Sequence[Meaning], table: TableSample) -> list[Meaning]:
    """In a form, a column of numbers that nobody marks is a rating or the teacher's own, not a written answer.

    But a numbered and worded question may ask for a quantity. Unlike ratings those are not small, and unlike ids
    they recur.
    """
    scored = _scored_subjects(meanings)

    def asks_for_a_quantity(header: str, values: Sequence[str]) -> bool:
        wording = without_item_number(header)
        is_question = wording != tidy(header) and len(wording) > 4
        return is_question and len(set(values)) < 0.8 * len(values) and not look_like_marks(values)

    return [
        _UNKNOWN
        if meaning == Meaning("text", tidy(header))
        and fold(header) not in scored
        and values
        and all(parse_number(cell) is not None for cell in values)
        and not asks_for_a_quantity(header, values)
        else meaning
        for meaning, header, values in zip(meanings, table.headers, table.values, strict=True)
    ]


def with_worded_questions(meanings: Sequence[Meaning], table: TableSample, *, is_form: bool) -> list[Meaning]:
    """A prompt may end in a known word, as 問2 そう考えた根拠 does. Its cells are prose, and quote no answer."""
    texts = [index for index, meaning in enumerate(meanings) if meaning.kind == "text"]
    numbers = {question_number(meanings[index].subject) for index in texts}
    names = {fold(meanings[index].subject) for index in texts}

    def quotes(index: int) -> bool:
        rows = table.answered(index)
        firsts = [fold(re.split("[|｜]", cell_at(cells, index))[0]) for cells in rows]
        answers = [fold(" ".join(cell_at(cells, text) for text in texts)) for cells in rows]
        return sum(words in answer for words, answer in zip(firsts, answers, strict=True)) * 2 > len(rows)

    def is_question(index: int, meaning: Meaning) -> bool:
        if meaning.kind not in ("evidence", "grade", "score", "total") or fold(meaning.subject) in names - {""}:
            return False
        number, values = question_number(tidy(table.headers[index])), table.values[index]
        has_own_number = number and number not in numbers and numbers - {""}
        if not (has_own_number or (is_form and not number and meaning != Meaning("score"))):
            return False
        return is_prose(values, shortest=4) and not are_grades(values) and not quotes(index)

    return [
        Meaning("text", tidy(table.headers[index])) if is_question(index, meaning) else meaning
        for index, meaning in enumerate(meanings)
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
        if values and not is_prose(values, shortest=2 if has_plain_answer else 1):
            return _UNKNOWN
        if number:
            return meaning
        return _UNKNOWN if has_plain_answer else _PLAIN_ANSWER

    return [settled(index, meaning) for index, meaning in enumerate(meanings)]


def with_titled_pieces(meanings: Sequence[Meaning], headers: Sequence[str], written: Container[int]) -> list[Meaning]:
    """Unlike 解答, 作文 is the title of one piece of writing, so 要約 or 振り返り beside it may be answers too."""
    plain = [fold(header) for header, meaning in zip(headers, meanings, strict=True) if meaning == _PLAIN_ANSWER]
    is_a_title = plain in (["作文"], ["小論文"], ["essay"])
    return [
        _PLAIN_ANSWER if is_a_title and meaning == _UNKNOWN and index in written else meaning
        for index, meaning in enumerate(meanings)
    ]


def _candidates(meanings: Sequence[Meaning], table: TableSample) -> list[int]:
    texts = [index for index, meaning in enumerate(meanings) if meaning.kind == "text"]
    if any(meanings[index].flagged for index in texts):
        # Questions that were not picked stay for now, so that their marks go to them and not to a neighbour.
        return [index for index in texts if meanings[index].flagged or meanings[index].subject]
    # With no known word in it, the "header" may be the first student's row.
    if not texts and (set(meanings) != {_UNKNOWN} or not any(table.headers)):
        texts = [index for index, meaning in enumerate(meanings) if meaning == _UNKNOWN]
        texts = [index for index in texts if is_prose(table.values[index])]
    if any(meanings[index].subject for index in texts):
        return texts
    # The same words on every row are the prompt or the model answer.
    return [index for index in texts if len(table.values[index]) < 4 or len(set(table.values[index])) > 1] or texts


def _only(headers: Sequence[str], index: int) -> Choice:
    name = listed(headers, [index])
    return Choice(f"If they are in {name}", f"{name} が解答", {"text_columns": (reference(headers, index),)})


def answer_columns(meanings: Sequence[Meaning], table: TableSample) -> list[QuestionColumns]:
    headers, texts = table.headers, _candidates(meanings, table)
    if not texts:
        prose = [index for index, values in enumerate(table.values) if headers[index] and is_prose(values)]
        prose.sort(key=lambda index: -sum(map(len, set(table.values[index]))))
        choices = [_only(headers, index) for index in prose[:2]]
        # Cells that were copied without their headers: to name a column would cost the first student's row.
        if any(headers) and set(meanings) == {_UNKNOWN}:
            is_a_students = any(header.strip().isdecimal() for header in headers)
            no_header = Choice("If there is no row of headers", "見出しの行はない", {"header_row": 0})
            choices = [no_header] if is_a_students else [no_header, *choices]
        raise AmbiguityError(
            f"found no column of answers among {listed(headers)}. Name it, "
            "and the row of the headers if those are not they.",
            f"解答の列が見つかりません（{listed(headers)}）。解答の列を指定してください。"
            "見出しの行が違うときは、その行も指定します。",
            choices,
            ["text_columns", "header_row"],
        )
    subjects = [meanings[index].subject for index in texts]
    if len(texts) > 1 and not all(meanings[index].subject or meanings[index].flagged for index in texts):
        if not all(Meaning("score") in meanings[index + 1 : index + 2] for index in texts):
            every = {"text_columns": tuple(reference(headers, index) for index in texts)}
            raise AmbiguityError(
                f"the answers could be in {listed(headers, texts)}.",
                f"解答の列の候補が複数あります: {listed(headers, texts)}。",
                [
                    *(_only(headers, index) for index in texts[:_MOST_OFFERED]),
                    Choice("If each is a question", "それぞれ別の設問の解答", every),
                ],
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
