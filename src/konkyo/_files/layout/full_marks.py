"""The full marks that a sheet states: in a cell ("-- / 5"), in a header (得点(5点満点)) or in a column (配点)."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from konkyo._core.records import LONE_CRITERION
from konkyo._files.layout.columns import QuestionColumns, TableSample
from konkyo._files.layout.headers import fold, question_number, split_question_number, tidy
from konkyo._files.scores import parse_number

_STATED = re.compile(
    r"(?:/|out of|max\.?|満点|配点)[\s:]*([0-9.,]+)\s*(?:点|points?|pts|marks?)?[)\]]?$|([0-9.]+)点(?:満点|中|\))"
    r"|\(([0-9.]+) (?:points?|pts|marks?)\)$",
    re.I,
)
_HEADER = re.compile(
    "(?:max(?:imum)?|full|possible)(?:scores?|points?|marks?|grade)|(?:points?|marks?)(?:possible|available)|outof|配点|満点"
)


@lru_cache(maxsize=4096)
def stated_in(words: str) -> float | None:
    match = _STATED.search(tidy(words[-60:]))
    return parse_number(next(filter(None, match.groups()))) if match else None


def stated_in_header(header: str) -> float | None:
    """Canvas heads a question's marks with the number alone."""
    return stated_in(header) if (number := parse_number(header)) is None else number


def attach_full_marks(questions: Sequence[QuestionColumns], table: TableSample, *, is_export: bool) -> None:
    for question in questions:
        for criterion, index in question.scores.items():
            header = table.headers[index]
            # In a form, the header is mostly the prompt, whose numbers may be anything.
            in_header = stated_in_header(header) if is_export and "[" not in header else stated_in(header)
            if in_header is not None:
                question.full_marks[criterion] = in_header
    for index, header in enumerate(table.headers):
        number, rest = split_question_number(tidy(header))
        if match := re.fullmatch(f"(?:{_HEADER.pattern})([0-9]*)", fold(rest)):
            wanted = question_number(number) or match[1]
            owners = [own for own in questions if not wanted or question_number(own.name) == wanted]
            if len(owners) == 1 and list(owners[0].scores) in ([], [LONE_CRITERION]):
                owners[0].full_marks_column = index


def full_marks(question: QuestionColumns, cells: Sequence[str]) -> dict[str, float]:
    stated: dict[str, float | None] = dict(question.full_marks)
    if question.full_marks_column is not None:
        stated[LONE_CRITERION] = parse_number(cells[question.full_marks_column])
    for criterion, index in question.scores.items():
        stated[criterion] = stated_in(cells[index]) or stated.get(criterion)
    return {criterion: most for criterion, most in stated.items() if most and most > 0}


def without_unscored(questions: Sequence[QuestionColumns], table: TableSample) -> list[QuestionColumns]:
    """Beside questions that are worth points, one that is worth none asks for a class or an opinion."""

    def worth(question: QuestionColumns) -> set[float | None]:
        in_cells = {stated_in(cell) for index in question.scores.values() for cell in table.values[index]}
        return (in_cells | set(question.full_marks.values())) - {None}

    worths = [worth(question) for question in questions]
    if not any(map(any, worths)):
        return list(questions)
    return [question for question, own in zip(questions, worths, strict=True) if own != {0}]
