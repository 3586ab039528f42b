"""Find the columns that hold the answers, their questions and their ids."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container, Sequence

from konkyo._core.messages import tr
from konkyo._core.question_names import leading_path
from konkyo._core.records import DEFAULT_QUESTION
from konkyo._files.refusals import AmbiguityError, Choice
from konkyo._files.sheets.layout.cell_values import (
    Rows,
    are_grades,
    are_numbers,
    is_free_writing,
    is_prose,
    look_like_marks,
)
from konkyo._files.sheets.layout.columns import Layout, QuestionColumns, TableSample, cell_at, listed, reference
from konkyo._files.sheets.layout.headers import (
    ABOUT_STUDENT,
    Kind,
    Meaning,
    fold,
    is_model_answer,
    names_a_person,
    question_number,
    split_question_number,
    tidy,
    without_item_number,
    without_note,
)
from konkyo._files.sheets.layout.lms_exports import MICROSOFT_FORMS
from konkyo._files.sheets.mark_cells import parse_number

_PLAIN_ANSWER, _UNKNOWN = Meaning("text"), Meaning("unknown")
_MOST_OFFERED = 6
_PART = r"\s*(?:\(\w{1,3}\)|[-_.]\s*[0-9]{1,2}|[①-⑳]|[ア-オa-h](?!\w))"
_NUMBERED = re.compile(
    rf"(?:[0-9]{{1,2}}|[\[【][0-9]{{1,2}}[\]】]|[IVX]{{1,4}}|[一二三四五六七八九十])(?:{_PART})+|[0-9]{{1,2}}"
)

_ABOUT_QUESTIONS = re.compile("question|ques$|^qn$|prompt|^(?:item|prob|task|exercise)|問|題")
_NO_NAME_OF_ONE = re.compile("type|level|difficulty|count|time|形式|種別|種類|難易度|数$|度$|時間")
_ASKS = re.compile(r"(?:\?|(?:なさい|ください|せよ|答えよ|述べよ|書け|ですか|ますか|だろうか)。?)$")
_ASKS_WHICH = re.compile("^(?:which|choose|select)|(?:どの|どちらの|選んだ|選択した|解答する)(?:設問|問)|題を選", re.I)
_FEWEST_TO_SHOW_A_CHOICE = 10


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
        has_new_number = number and number not in numbers and numbers - {""}
        if not (has_new_number or (is_form and not number and meaning != Meaning("score"))):
            return False
        return is_prose(values, shortest=4) and not are_grades(values) and not quotes(index)

    return [
        Meaning("text", tidy(table.headers[index])) if is_question(index, meaning) else meaning
        for index, meaning in enumerate(meanings)
    ]


def with_numbered_questions(meanings: Sequence[Meaning], table: TableSample) -> list[Meaning]:
    """On an answer sheet a question is headed by its number alone: 1(1), 1-2, Ⅱ(3), or 4 among such as these."""
    # Folding would make 11 of 1①.
    names = [
        without_note("".join(char if "①" <= char <= "⑳" else tidy(char) for char in header)) for header in table.headers
    ]
    numbered = {at for at, name in enumerate(names) if meanings[at] == _UNKNOWN and _NUMBERED.fullmatch(name)}
    is_a_header = any(meaning.kind in ABOUT_STUDENT for meaning in meanings) or all(
        not names[at].isdecimal() for at in numbered
    )
    if len(numbered) < 2 or not is_a_header or _PLAIN_ANSWER in meanings:
        return list(meanings)
    return [Meaning("text", names[at]) if at in numbered else meaning for at, meaning in enumerate(meanings)]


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

    paths = {at: leading_path(meaning.subject) for at, meaning in enumerate(meanings) if meaning.kind == "text"}
    worded = [paths[at] for at in paths if is_prose(table.values[at], shortest=1)]
    openings = {meanings[at].subject[:1] for at in paths if paths[at] in worded}
    has_other_writing = any(one == _UNKNOWN and is_free_writing(table.values[at]) for at, one in enumerate(meanings))

    def is_own_question(index: int) -> bool:
        """Numbers and signs are answers too, unless they stand under a part of a written question, as its marks."""
        path = paths[index]
        is_a_part = any(not whole or path[: len(whole)] == whole for whole in worded)
        is_a_part |= bool(worded) and meanings[index].subject[0] == "(" and openings.isdisjoint("(")
        return bool(path) and not (has_plain_answer or is_a_part) and bool(worded or not has_other_writing)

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
            return meaning if is_own_question(index) else _UNKNOWN
        if number or paths[index]:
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
    return Choice(tr("If they are in {name}", name=name), {"text_columns": (reference(headers, index),)})


def answer_columns(meanings: Sequence[Meaning], table: TableSample) -> list[QuestionColumns]:
    headers, texts = table.headers, _candidates(meanings, table)
    if not texts:
        prose = [index for index, values in enumerate(table.values) if headers[index] and is_prose(values)]
        prose.sort(key=lambda index: -sum(map(len, set(table.values[index]))))
        choices = [_only(headers, index) for index in prose[:2]]
        if marks := [at for at, one in enumerate(meanings) if one.kind in ("score", "text", "unknown") and headers[at]]:
            named = tuple(reference(headers, at) for at in marks if are_numbers(table.values[at]))
            choices += [Choice(tr("If the sheet has marks alone"), {"marks_only": named})] * bool(named)
        # Cells that were copied without their headers: to name a column would cost the first student's row.
        if any(headers) and set(meanings) == {_UNKNOWN}:
            is_a_students = any(header.strip().isdecimal() for header in headers)
            no_header = Choice(tr("If there is no row of headers"), {"header_row": 0})
            choices = [no_header] if is_a_students else [no_header, *choices]
        raise AmbiguityError(
            tr(
                "found no column of answers among {headers}. Name it, and the row of the headers if those are not "
                "they.",
                headers=listed(headers),
            ),
            choices,
            ["text_columns", "header_row"],
        )
    subjects = [meanings[index].subject for index in texts]
    if len(texts) > 1 and not all(meanings[index].subject or meanings[index].flagged for index in texts):
        if not all(Meaning("score") in meanings[index + 1 : index + 2] for index in texts):
            every = {"text_columns": tuple(reference(headers, index) for index in texts)}
            raise AmbiguityError(
                tr("the answers could be in {headers}.", headers=listed(headers, texts)),
                [
                    *(_only(headers, index) for index in texts[:_MOST_OFFERED]),
                    Choice(tr("If each is a question"), every),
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


# Which columns say what question a row answers, and which questions a student was asked.


def question_columns(meanings: Sequence[Meaning], table: TableSample, text: int) -> list[int]:
    """One column, or several that only together tell questions apart, as 大問 and 小問 do."""
    values = table.values
    named = [
        at for at, meaning in enumerate(meanings) if meaning.kind == "question" and (values[at] or meaning.flagged)
    ]
    prompts = [at for at, meaning in enumerate(meanings) if meaning.kind == "prompt" and len(set(values[at])) > 1]
    columns = named or prompts[:1] or _by_values(meanings, table, text)
    if len(columns) < 2:
        return columns
    together = {tuple(cell_at(cells, index).strip() for index in columns) for cells in table.rows}
    enough = [index for index in columns if len(set(values[index])) == sum(map(all, together))]
    # Of an id and a wording that say the same, the id is the better name.
    is_wording = {index: max(map(len, values[index]), default=0) > 20 for index in columns}
    return sorted(enough, key=lambda index: sum(map(len, values[index])))[:1] or (
        [index for index in columns if not is_wording[index]] or columns
    )


def _divides(rows: Rows, index: int) -> bool:
    """Whether a column is filled on every row, and sorts the rows into groups."""
    groups = Counter(cell_at(cells, index).strip() for cells in rows)
    return "" not in groups and 1 < len(groups) <= len(rows) / 2


def _by_values(meanings: Sequence[Meaning], table: TableSample, text: int) -> list[int]:
    """A column with an unknown header that holds 問1 and 問2, or prompts. It asks about one that merely might."""
    rows = table.answered(text)
    unknown = [at for at, meaning in enumerate(meanings) if meaning == Meaning("unknown") and _divides(rows, at)]
    for index in unknown:
        names, header = {tidy(cell_at(cells, index)) for cells in rows}, fold(table.headers[index])
        is_so_headed = bool(_ABOUT_QUESTIONS.search(header)) and not _NO_NAME_OF_ONE.search(header)
        # "問2 湿度は何％か" and "この問題は難しかったですか" are questions themselves.
        wording = tidy(table.headers[index])
        if (split_question_number(wording)[0] or _ASKS.search(wording)) and not _ASKS_WHICH.search(wording):
            is_so_headed = False
        if is_so_headed or all(split_question_number(name)[0] or _ASKS.search(name) for name in names):
            return [index]
    keys = [at for at, header in enumerate(table.headers) if is_model_answer(header) and not meanings[at].flagged]
    keys = [index for index in keys if _divides(rows, index)][:1]
    people = [at for at, meaning in enumerate(meanings) if meaning.kind == "name" and _divides(rows, at)][:1]
    # Groups that each have their own model answer, or that each have the same students.
    likely = [at for at in unknown for key in keys if _count(rows, [at]) == _count(rows, [at, key])] or keys
    likely += [at for at in unknown for name in people if _count(rows, [at, name]) == len(rows) and at not in likely]
    if likely and not any(meaning.kind == "question" for meaning in meanings):
        headers = table.headers
        left_out = tuple(reference(headers, index) for index in dict.fromkeys(likely + keys))
        raise AmbiguityError(
            tr("{headers} may tell several questions apart.", headers=listed(headers, likely)),
            [
                *(_names_the_question(headers, index) for index in likely[:4]),
                Choice(tr("If all rows answer one question"), {"ignore_columns": left_out}),
            ],
        )
    return []


def _count(rows: Rows, columns: Sequence[int]) -> int:
    return len({tuple(cell_at(cells, index).strip() for index in columns) for cells in rows})


def _names_the_question(headers: Sequence[str], index: int) -> Choice:
    name = listed(headers, [index])
    return Choice(tr("If {name} is the question", name=name), {"question_column": reference(headers, index)})


def choices_for_repeated_ids(layout: Layout, rows: Rows) -> list[Choice]:
    """Offer each way to tell rows apart, in a table in which an id repeats."""
    headers, key_columns = layout.headers, [*layout.ids, *layout.question_names]
    ids = tuple(reference(headers, index) for index in layout.ids)
    carried = [index for index, column in enumerate(layout.columns()) if column.role == "carried"]
    telling = [index for index in carried[:50] if _count(rows, [*key_columns, index]) == len(rows)]
    telling = sorted(telling, key=lambda index: _count(rows, [index]))[:3]
    choices = []
    if len(layout.questions) == 1 and not layout.question_names:
        dividing = [index for index in telling if _count(rows, [index]) ** 2 <= max(len(rows), 4) * 2][:1]
        dividing += [index for index in layout.ids if not layout.ids[1:] and _divides(rows, index) and not dividing]
        choices += [_names_the_question(headers, index) for index in dividing]
    for index in telling:
        name, joined = listed(headers, [index]), (*ids, reference(headers, index))
        choices.append(Choice(tr("To add {name} to the id", name=name), {"id_columns": joined}))
    apart = {"id_columns": (), "ignore_columns": ids}
    if any(names_a_person(headers[index]) for index in layout.ids):
        apart["student_columns"] = ids
    return [*choices, Choice(tr("To keep every row, as an answer of its own"), apart)]


def chosen_among(questions: Sequence[QuestionColumns], table: TableSample) -> list[int]:
    """Where all students leave the same number of questions empty, but not the same ones, they had a choice."""
    texts = [question.text for question in questions if not question.marks_only]
    answered = [{index for index in texts if cell_at(cells, index).strip()} for cells in table.rows]
    answered = [columns for columns in answered if columns]
    counts = Counter(index for columns in answered for index in columns)
    optional = {index for index, count in counts.items() if 3 <= count <= 0.8 * len(answered)}
    taken = [len(columns & optional) for columns in answered]
    if len(answered) < _FEWEST_TO_SHOW_A_CHOICE or not 0 < max(taken) < len(optional):
        return []
    return sorted(optional) if taken.count(max(taken)) >= 0.85 * len(taken) else []


def ask_about_a_choice(headers: Sequence[str], optional: Sequence[int]) -> AmbiguityError:
    return AmbiguityError(
        tr("nobody answers all of {names}. Did students choose among them?", names=listed(headers, optional)),
        [
            Choice(tr("To mark only what was chosen"), {"blanks": "unasked"}),
            Choice(tr("If an empty cell is a blank answer"), {"blanks": "answers"}),
        ],
    )


# Which columns make an answer's id.


def id_columns(
    meanings: Sequence[Meaning], table: TableSample, question_names: Sequence[int], export: str
) -> list[int]:
    """An id, else class and number, else a number or an address. A running number gives way to the student's own."""
    headers, values = table.headers, table.values

    def usable(kind: Kind) -> list[int]:
        return [index for index, meaning in enumerate(meanings) if meaning.kind == kind and values[index]]

    def most_distinct(indexes: Sequence[int]) -> list[int]:
        return sorted(indexes, key=lambda index: (-len(values[index]), -len(set(values[index]))))[:1]

    def distinct(indexes: Sequence[int]) -> int:
        return len({tuple(cell_at(cells, index).strip() for index in indexes) for cells in table.rows})

    classes, numbers = usable("year")[:1] + usable("class")[:1], usable("number")
    # A running number may stand before the class; the number within the class comes after it.
    after_class = [index for index in numbers if classes and index > classes[-1]]
    seats = [*classes, (after_class or numbers)[0]] if classes and numbers else []
    chosen = most_distinct(usable("id")) or seats or most_distinct(numbers) or most_distinct(usable("account"))
    if not chosen:
        return []
    if chosen != seats and distinct(chosen + classes + [*question_names]) > distinct([*chosen, *question_names]):
        chosen = classes + chosen  # Each class counts from 1.
    if names_a_person(headers[chosen[-1]]):
        return chosen
    personal = [[index for index in usable(kind) if names_a_person(headers[index])] for kind in ("id", "number")]
    student_id = most_distinct(personal[0]) or (classes + personal[1][:1] if personal[1] else [])
    if export:
        # Microsoft Forms counts its responses under "ID". An LMS puts the name first, and then the student's id.
        addresses = [index for index in usable("account") if all("@" in cell for cell in values[index])]
        is_placed = chosen == [0] or (export == MICROSOFT_FORMS and [fold(headers[at]) for at in chosen] == ["id"])
        counts_responses = is_placed and are_numbers([cell for cell in values[chosen[0]] if re.search(r"\d", cell)])
        return (student_id or seats or addresses[:1] or chosen) if counts_responses else chosen
    restarts = distinct(chosen + student_id) > distinct(chosen)
    tells_rows_apart = distinct([*student_id, *question_names]) >= distinct([*chosen, *question_names])
    return student_id if student_id and restarts and tells_rows_apart else chosen
