"""Giving each column of scores or evidence to its question and criterion."""

from __future__ import annotations

import re
from collections.abc import Sequence

from konkyo._core.errors import InputError
from konkyo._core.records import LONE_CRITERION
from konkyo._files.layout.column_flags import listed
from konkyo._files.layout.columns import QuestionColumns, TableSample, cell_at
from konkyo._files.layout.headers import Meaning, comment_subject, fold, question_number, split_question_number, tidy
from konkyo._files.scores import guess_notation, is_unmarked, parse_number

_Found = list[tuple[int, Meaning, str]]
"""Columns, each with its meaning and the criterion that it names, if any."""


def attach_marks(questions: Sequence[QuestionColumns], meanings: Sequence[Meaning], table: TableSample) -> None:
    headers, values = table.headers, table.values
    found: dict[int, _Found] = {question.text: [] for question in questions}
    for index, meaning in enumerate(meanings):
        if meaning.kind not in ("score", "grade", "total", "second", "evidence") or index in found:
            continue
        if not meaning.flagged and not _holds_marks(values[index], meaning, headers[index]):
            continue
        if owner := _owner(index, meaning, questions, meanings):
            found[owner[0].text].append((index, meaning, owner[1]))
        elif meaning.flagged or (meaning.kind == "score" and meaning.subject and values[index]):
            raise InputError(
                f"cannot tell which question {listed(headers, [index])} marks. Move it next to its answers, "
                "begin its header with the question's name, or leave it out with --ignore-column.",
                f"{listed(headers, [index])} がどの設問の列か判別できません。解答の列の右隣に移すか、"
                "見出しを設問名で始めるか、--ignore-column で除いてください。",
            )
    for question in questions:
        _attach(question, found[question.text], table)


def attach_comments(
    questions: Sequence[QuestionColumns], meanings: Sequence[Meaning], table: TableSample, *, is_export: bool
) -> None:
    """A comment belongs to the question that its header names, or else to the answers on its left."""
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
            owner = _owner(index, Meaning("total", subject), questions, meanings)
            question = owner[0] if owner and not owner[1] else None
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
    numbers = sum(parse_number(cell) is not None for cell in marks)
    return are_short or numbers * 2 >= len(marks) or bool(guess_notation(marks, None).points)


def _check_total(total: int, criteria: Sequence[int], table: TableSample) -> None:
    """A plain score beside criteria is passed over as their total, so it had better be one."""
    rows = [[parse_number(cell_at(cells, index)) for index in (total, *criteria)] for cells in table.rows]
    rows = [row for row in rows if row[0] is not None]
    sums = [(row[0], round(sum(part or 0 for part in row[1:]), 6)) for row in rows]
    are_grades = any(guess_notation(table.values[index], None).points for index in criteria)
    if not are_grades and sum(given in (parts, max(0, parts)) for given, parts in sums) * 2 < len(sums):
        plain, parts = listed(table.headers, [total]), listed(table.headers, criteria)
        raise InputError(
            f"{plain} is not the total of {parts}. Name the columns to learn from with --score-column.",
            f"{plain} が {parts} の合計になっていません。学習する列を --score-column で指定してください。",
        )


def _owner(
    index: int, meaning: Meaning, questions: Sequence[QuestionColumns], meanings: Sequence[Meaning]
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
        return questions[0], subject
    if number or not on_left or meaning.kind == "total":
        return None
    # After the last of several answers, a score is that question's only if the others have theirs in between.
    if on_left[0] is questions[-1] and not meaning.flagged:
        between = meanings[questions[0].text : questions[-1].text]
        if not any(other.kind in ("score", "grade") for other in between):
            return None
    return on_left[0], subject


def _attach(question: QuestionColumns, found: _Found, table: TableSample) -> None:
    headers = table.headers

    def of_kind(kind: str) -> list[tuple[int, str]]:
        return [(index, criterion) for index, meaning, criterion in found if meaning.kind == kind]

    scores = of_kind("score") or of_kind("grade") or of_kind("total")
    flagged = {index for index, meaning, _ in found if meaning.flagged}
    names = [criterion for _, criterion in scores]
    if names in (["1", "2"], ["", "2"]) and not flagged:
        pair = listed(headers, [index for index, _ in scores])
        raise InputError(
            f"{pair} may be two criteria or two markers. For criteria, name both with --score-column; "
            "for markers, name one with --score-column and the other with --second-score-column.",
            f"{pair} が二つの観点か二人の採点者か判別できません。観点なら両方を --score-column で、"
            "採点者なら一方を --score-column、他方を --second-score-column で指定してください。",
        )
    if any(names) and not any(fold(name) == LONE_CRITERION for name in names):
        totals = [index for index, criterion in scores if not criterion and index not in flagged]
        scores = [(index, criterion) for index, criterion in scores if index not in totals]
        if totals:
            _check_total(totals[0], [index for index, _ in scores], table)
    if len(scores) == 1 and scores[0][1].isdecimal() and not headers[scores[0][0]].startswith('"'):
        scores = [(scores[0][0], "")]
    _fill(question.scores, scores, headers, "--score-column", {})
    _fill(question.second_scores, of_kind("second"), headers, "--second-score-column", question.scores)
    # Beside several criteria, a plain 根拠 or "evidence" is more likely the marker's comment than a quotation.
    evidence = [
        (index, criterion)
        for index, criterion in of_kind("evidence")
        if criterion or index in flagged or len(question.scores) <= 1
    ]
    _fill(question.evidence, evidence, headers, "--evidence-column", question.scores)


def _fill(
    target: dict[str, int], columns: Sequence[tuple[int, str]], headers: Sequence[str], flag: str, known: dict[str, int]
) -> None:
    for index, criterion in columns:
        lone = next(iter(known)) if len(known) == 1 else LONE_CRITERION
        alike = [name for name in known if fold(name) == fold(criterion)]
        is_exact = criterion in known or headers[index].startswith('"')
        name = alike[0] if alike and criterion and not is_exact else criterion or lone
        if name in target:
            both = listed(headers, [target[name], index])
            raise InputError(
                f"{both} seem to hold the same thing. Name the one to read with {flag}.",
                f"{both} は同じ内容の列に見えます。読む列を {flag} で指定してください。",
            )
        target[name] = index
