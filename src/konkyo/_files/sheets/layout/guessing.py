"""Work out a layout from the headers and a sample of rows, giving each column of marks to its question."""

from __future__ import annotations

import re
from collections.abc import Sequence

from konkyo._core.messages import tr
from konkyo._core.records import LONE_CRITERION
from konkyo._files.refusals import AmbiguityError, Choice
from konkyo._files.sheets.layout import mark_checks
from konkyo._files.sheets.layout.answer_columns import (
    answer_columns,
    ask_about_a_choice,
    chosen_among,
    id_columns,
    question_columns,
    settle_by_cells,
    with_numbered_questions,
    with_titled_pieces,
    with_worded_questions,
    without_numeric_questions,
)
from konkyo._files.sheets.layout.cell_values import are_grades, attach_full_marks, is_free_writing, without_unscored
from konkyo._files.sheets.layout.columns import (
    Layout,
    QuestionColumns,
    Row,
    TableSample,
    apply_flags,
    attach_results,
    find_column,
    is_yes_or_no,
    listed,
    reference,
)
from konkyo._files.sheets.layout.headers import (
    Kind,
    Meaning,
    comment_subject,
    fold,
    meaning_of,
    names_a_person,
    question_number,
    split_question_number,
    tidy,
)
from konkyo._files.sheets.layout.lms_exports import attach_prompts, read_export, service_of
from konkyo._files.sheets.layout.mark_checks import Scores, checked_scores, unused_marks
from konkyo._files.sheets.layout.marks_only import marks_only_questions
from konkyo._files.sheets.layout.rows import find_header
from konkyo._files.sheets.mark_cells import is_unmarked, parse_number
from konkyo._files.sheets.options import ReadOptions
from konkyo._files.sheets.other_files import refuse_other_files

_Found = list[tuple[int, Meaning, str]]
"""Columns, each with its meaning and the criterion that it names, if any."""

_SERIAL_DATES = range(36_526, 73_051)
"""The years 2000 to 2099, as a spreadsheet counts days."""


def _attach_marks(
    questions: Sequence[QuestionColumns],
    wanted: Sequence[QuestionColumns],
    meanings: Sequence[Meaning],
    table: TableSample,
    *,
    is_export: bool,
) -> None:
    """The `questions` that are not `wanted` take their own columns, so that those do not go to a neighbour."""
    headers, values = table.headers, table.values
    found: dict[int, _Found] = {question.text: [] for question in questions}
    for index, meaning in enumerate(meanings):
        if meaning.kind not in ("score", "grade", "total", "second", "evidence") or index in found:
            continue
        if not meaning.flagged and not _holds_marks(values[index], meaning, headers[index]):
            continue
        if owner := _owner(index, meaning, questions, meanings, headers):
            found[owner[0].text].append((index, meaning, owner[1]))
        elif meaning.flagged or (meaning.kind == "score" and meaning.subject and values[index]):
            raise AmbiguityError(
                tr(
                    "cannot tell which question {headers} marks. Move it next to its answers, or begin its header "
                    "with the question's name.",
                    headers=listed(headers, [index]),
                ),
                [] if meaning.flagged else [_leaving_out(headers, index), _as_a_question(headers, index)],
            )
    are_named = any(meaning.kind == "score" and meaning.flagged for meaning in meanings)
    doubts = []
    for question in wanted:
        scores = _likeliest_scores(found[question.text], table)
        if not are_named:
            end = min((other.text for other in questions if other.text > question.text), default=len(headers))
            beside = range(0) if is_export else range(question.text + 1 if questions[1:] else 0, end)
            checked = checked_scores(scores, question.text, beside, meanings, table)
            if isinstance(checked, mark_checks.Doubt):
                doubts.append((question, checked))
                continue
            scores = checked
        _attach(question, scores, found[question.text], headers)
    if doubts:
        raise mark_checks.ask_about_marks(doubts, wanted, meanings, headers)


def _leaving_out(headers: Sequence[str], index: int) -> Choice:
    name = listed(headers, [index])
    return Choice(tr("To leave {name} out", name=name), {"ignore_columns": (reference(headers, index),)})


def _as_a_question(headers: Sequence[str], index: int) -> Choice:
    return Choice(tr("If it is a question with marks alone"), {"marks_only": (reference(headers, index),)})


def _attach_comments(
    questions: Sequence[QuestionColumns],
    meanings: Sequence[Meaning],
    guesses: Sequence[Meaning],
    table: TableSample,
    *,
    is_export: bool,
) -> None:
    """A comment belongs to the question that its header names, or else to the answers on its left.

    `guesses` still have the sheet's name for a question that a flag has renamed.
    """
    for index, meaning in enumerate(meanings):
        if meaning.kind == "comment":
            questions[0].comment = index
            return
    found = {
        index: subject
        for index, header in enumerate(table.headers)
        if meanings[index].kind in ("other", "unknown") and not meanings[index].flagged
        # In a form, a plain "Comments" is a question that the student answered.
        if (subject := comment_subject(header)) or (subject is not None and not is_export)
    }
    are_interleaved = any(questions[0].text < index < questions[-1].text for index in found)
    for index, subject in found.items():
        on_left = [question for question in questions if question.text < index]
        if subject:
            named = Meaning("total", subject)
            owners = [_owner(index, named, questions, names, table.headers) for names in (guesses, meanings)]
            question = next((owner[0] for owner in owners if owner and not owner[1]), None)
        else:
            question = on_left[-1] if are_interleaved and on_left else None if questions[1:] else questions[0]
        if question and question.comment is None:
            question.comment = index


def _holds_marks(cells: Sequence[str], meaning: Meaning, header: str) -> bool:
    """A plain header is believed, and a bad cell refused. But "Result", 評価 or "Key points" may head comments."""
    is_plain = not meaning.subject or re.search(r"(?:_score|_得点|\])$", tidy(header), re.I)
    if meaning.kind in ("second", "evidence") or (meaning.kind == "score" and is_plain):
        return True
    marks = [cell for cell in cells if not is_unmarked(cell)]
    are_short = all(len(cell) <= 3 for cell in marks)
    numbers = [number for cell in marks if (number := parse_number(cell)) is not None]
    if numbers and all(int(number) in _SERIAL_DATES for number in numbers):
        return False
    return are_short or len(numbers) * 2 >= len(marks) or are_grades(marks)


def _owner(
    index: int,
    meaning: Meaning,
    questions: Sequence[QuestionColumns],
    meanings: Sequence[Meaning],
    headers: Sequence[str],
) -> tuple[QuestionColumns, str] | None:
    """The question that a header names, or else the nearest on its left; and the rest of the header."""
    subject = meaning.subject
    on_left = [question for question in reversed(questions) if question.text < index]
    named = [(question, meanings[question.text].subject) for question in (*on_left, *questions)]
    named = [(question, name) for question, name in named if name]
    for question, name in named:
        if fold(name) == fold(subject):
            return question, ""
    for question, name in sorted(named, key=lambda pair: -len(pair[1])):
        if rest := re.fullmatch(rf"{re.escape(name)}[\s_:.・-]+(\D.*)", subject, re.I):
            return question, rest[1]
    number, criterion = (subject, "") if question_number(subject) == subject else split_question_number(subject)
    numbered = {
        question.text: question
        for question, name in named
        if number and question_number(name) == question_number(number)
    }
    if len(numbered) == 1:
        return next(iter(numbered.values())), criterion
    if len(questions) == 1:
        is_another = not meaning.flagged and _is_another_question(number, tidy(headers[questions[0].text]))
        return None if is_another else (questions[0], subject)
    if number or not on_left or meaning.kind == "total":
        return None
    # After the last of several answers, a score is that question's only if the others have theirs in between.
    if on_left[0] is questions[-1] and not meaning.flagged:
        between = meanings[questions[0].text : questions[-1].text]
        if not any(other.kind in ("score", "grade") for other in between):
            return None
    return on_left[0], subject


def _is_another_question(number: str, header: str) -> bool:
    """Beside the answers to 問1, 問2 is another question, while 問1-2, (2) and "Score 2" are parts or markers."""
    answered = question_number(header) or question_number(meaning_of(header).subject)
    is_a_question = bool(number) and number[0] != "(" and not number.isdecimal() and not number.startswith("小問")
    return bool(answered) and is_a_question and not f"{question_number(number)}-".startswith(f"{answered}-")


def _likeliest_scores(found: _Found, table: TableSample) -> Scores:
    """Scores before grades, and grades before totals. A grade with a subject and no marks yields to one with marks."""
    by_kind = {
        kind: [(index, criterion) for index, meaning, criterion in found if meaning.kind == kind]
        for kind in ("score", "grade", "total")
    }
    marked = [(index, name) for index, name in by_kind["grade"] if not all(map(is_unmarked, table.values[index]))]
    grades = marked if [name for _, name in marked] == [""] else by_kind["grade"]
    return by_kind["score"] or grades or by_kind["total"]


def _attach(question: QuestionColumns, scores: Scores, found: _Found, headers: Sequence[str]) -> None:
    def of_kind(kind: str) -> Scores:
        return [(index, criterion) for index, meaning, criterion in found if meaning.kind == kind]

    flagged = {index for index, meaning, _ in found if meaning.flagged}
    if len(scores) == 1 and scores[0][1].isdecimal() and not headers[scores[0][0]].startswith('"'):
        scores = [(scores[0][0], "")]
    _fill(question.scores, scores, headers, "score_columns", {})
    second = of_kind("second")
    if len(scores) == 1 and len({fold(name) for _, name in second}) == 1:
        columns = [index for index, _ in (*scores, *second)]
        if markers := mark_checks.marker_columns(columns, headers, is_flagged=flagged.issuperset(columns[1:])):
            question.markers, second = markers, second[:1]
    _fill(question.second_scores, second, headers, "second_score_columns", question.scores)
    # Beside several criteria, a plain 根拠 or "evidence" is more likely the marker's comment than a quotation.
    evidence = [
        (index, criterion)
        for index, criterion in of_kind("evidence")
        if criterion or index in flagged or len(question.scores) <= 1
    ]
    _fill(question.evidence, evidence, headers, "evidence_columns", question.scores)


def _fill(target: dict[str, int], columns: Scores, headers: Sequence[str], field: str, known: dict[str, int]) -> None:
    for index, criterion in columns:
        lone = next(iter(known)) if len(known) == 1 else LONE_CRITERION
        alike = [name for name in known if fold(name) == fold(criterion)]
        is_exact = criterion in known or headers[index].startswith('"')
        name = alike[0] if alike and criterion and not is_exact else criterion or lone
        if name in target:
            both = listed(headers, [target[name], index])
            raise AmbiguityError(
                tr("{both} seem to hold the same thing.", both=both),
                [_leaving_out(headers, index), _leaving_out(headers, target[name])],
                [field, "second_score_columns"] if field == "score_columns" else [field],
            )
        target[name] = index


def guess_layout(sample: Sequence[Row], options: ReadOptions) -> Layout:
    header_row, headers = find_header(sample, options)
    table = TableSample.of(headers, [cells for number, cells in sample if number > header_row])
    return layout_of(header_row, table, options)


def layout_of(header_row: int, table: TableSample, options: ReadOptions) -> Layout:
    headers = table.headers
    written = {index for index, values in enumerate(table.values) if is_free_writing(values)}
    export, guesses = read_export(headers, written) or ("", [])
    service = service_of(export)
    if export:
        guesses = without_numeric_questions(guesses, table)
    else:
        if not (options.text_columns or options.marks_only):
            refuse_other_files(table)
        guesses = with_numbered_questions(list(map(meaning_of, headers)), table)
        guesses = with_titled_pieces(settle_by_cells(guesses, table), headers, written)
    guesses = _with_student_columns(with_worded_questions(guesses, table, is_form=service.is_form), table)
    meanings = apply_flags(guesses, headers, options)
    marks_only = marks_only_questions(meanings, table, options.marks_only) if options.marks_only or not export else []
    for index in (index for question in marks_only for index in question.scores.values()):
        meanings[index] = guesses[index] = Meaning("other", flagged=True)
    attach_full_marks(marks_only, table, is_export=False)
    has_answers = any(meaning.kind == "text" for meaning in meanings) or not any(one.scores for one in marks_only)
    questions = _questions(meanings, guesses, table, export) if has_answers else []
    questions = sorted([*questions, *marks_only], key=lambda question: question.text)
    attach_results(questions, meanings)
    if service.has_prompt_columns:
        attach_prompts(questions, table)
    blanks = options.blanks or ("unasked" if service.blanks_are_absent else None)
    if blanks in (None, "absent") and questions[1:] and (optional := chosen_among(questions, table)):
        if blanks is None:
            raise ask_about_a_choice(headers, optional)
        blanks = "unasked"
    ids = [find_column(name, headers, "id_columns") for name in options.id_columns]
    question_names = question_columns(meanings, table, questions[0].text) if len(questions) == 1 else []
    _attach_comments(questions, meanings, guesses, table, is_export=bool(export))
    picked = next(iter(_of_kind(meanings, "picked")), None)
    names = [find_column(name, headers, "name_columns") for name in options.name_columns]
    return Layout(
        header_row=header_row,
        headers=headers,
        ids=class_first(ids, headers) or id_columns(meanings, table, question_names, export),
        question_names=question_names,
        questions=questions,
        results=_of_kind(meanings, "result"),
        export=export,
        picked=picked,
        own_columns=frozenset(_of_kind(meanings, "picked") + _of_kind(meanings, "comment")),
        names=names or [index for index in _of_kind(meanings, "name") if table.values[index]],
        blanks_are_absent=blanks == "unasked",
        unused_marks=[]
        if export
        else [at for at in unused_marks(questions, meanings, table) if at not in question_names],
    )


def _questions(
    meanings: Sequence[Meaning], guesses: Sequence[Meaning], table: TableSample, export: str
) -> list[QuestionColumns]:
    """The answer columns to read, each with its marks."""
    wanted = answer_columns(meanings, table)
    # A question that is left out takes its marks with it.
    left_out = {
        index: guess
        for index, guess in enumerate(guesses)
        if guess.kind == "text"
        and guess.subject
        and meanings[index].kind in ("other", "id")
        and meanings[index].flagged
    }
    every = sorted([*wanted, *(QuestionColumns("", index) for index in left_out)], key=lambda one: one.text)
    picked = [question for question in wanted if meanings[question.text].flagged]
    with_left_out = [left_out.get(index, meaning) for index, meaning in enumerate(meanings)]
    _attach_marks(every, picked or wanted, with_left_out, table, is_export=bool(export))
    attach_full_marks(picked or wanted, table, is_export=bool(export))
    return picked or (without_unscored(wanted, table) if export else wanted)


def _of_kind(meanings: Sequence[Meaning], kind: Kind) -> list[int]:
    return [index for index, meaning in enumerate(meanings) if meaning.kind == kind]


def _with_student_columns(meanings: list[Meaning], table: TableSample) -> list[Meaning]:
    """Just before the class, "Grade" is a school year; and "Student" is an id where it holds numbers."""
    for index, (header, values) in enumerate(zip(table.headers, table.values, strict=True)):
        if fold(header) == "grade" and Meaning("class") in meanings[index + 1 : index + 2]:
            meanings[index] = Meaning("year")
        if meanings[index].kind == "picked" and not all(map(is_yes_or_no, values)):
            meanings[index] = Meaning("unknown")
        is_coded = bool(values) and all(re.search(r"\d", cell) for cell in values)
        is_person = names_a_person(header) and not re.search("name|名", header, re.I)
        if meanings[index].kind == "name" and is_person and is_coded and not _of_kind(meanings, "id"):
            meanings[index] = Meaning("id")
    return meanings


def class_first(ids: Sequence[int], headers: Sequence[str]) -> list[int]:
    """Year, class and then number, in whatever order they were named."""
    return sorted(ids, key=lambda index: {"year": 0, "class": 1}.get(meaning_of(headers[index]).kind, 2))
