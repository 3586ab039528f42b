"""The flags that override how a sheet is read, shared by every command that reads one."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from konkyo._files import ReadOptions, Sheet, SheetStream, load_sheet
from konkyo._files.options import flag_of
from konkyo._files.score_checks import check_grades

if TYPE_CHECKING:
    from konkyo._grading.grader import Grader

_ONE, _MANY = str | None, list[str] | None
# By field of ReadOptions: the type, what follows the flag, and its help.
_FLAGS: dict[str, tuple[Any, str | None, str]] = {
    "text_columns": (_MANY, "COLUMN", "The answers: a header or a letter. Repeat for each question."),
    "score_columns": (_MANY, "COLUMN", "The marks. Repeat for each criterion; A=COLUMN names it A."),
    "evidence_columns": (_MANY, "COLUMN", "Quotations that earned a mark; A=COLUMN for A's."),
    "second_score_columns": (_MANY, "COLUMN", "A second marker's marks; A=COLUMN for A's."),
    "id_columns": (_MANY, "COLUMN", "The ids. Repeat to join columns, such as class and number."),
    "student_columns": (_MANY, "COLUMN", "Join a student's rows by this column. Repeat to use several."),
    "name_columns": (_MANY, "COLUMN", "The students' names. Repeat for a name in two columns."),
    "keep_apart": (bool | None, None, "Leave answers unjoined where it is unclear whose they are."),
    "question_column": (_ONE, "COLUMN", "Which question each row answers."),
    "ignore_columns": (_MANY, "COLUMN", "Carry a column along unread. Repeat for more."),
    "blanks": (_ONE, "answers|absent", "Whether an empty cell is a blank answer, or a question that was not asked."),
    "grades": (_ONE, "LIST", 'Grades from lowest to highest, "C,B,A", or with points, "×=0,△=2,○=5".'),
    "repeats": (_ONE, "last|first|all", "Which rows count, where a student sent a form more than once."),
    "zeros": (_ONE, "marks|unmarked", "Whether an export's zeros are marks, or answers that await marking."),
    "accept_scores": (bool | None, None, "Scores far beyond the others are meant, and no slips."),
    "worksheet": (_ONE, "NAME", "The worksheet of a workbook, by name or position; or a file in a .zip."),
    "worksheets_are": (_ONE, "classes|questions", "Read the worksheets of one shape together."),
    "header_row": (int | None, "N", "The row with the column names; 0 if there is none."),
    "encoding": (_ONE, "NAME", "Such as utf-8, cp932, euc-jp, utf-16 or cp1252."),
    "delimiter": (_ONE, "CHAR", "One character, or comma, semicolon or tab."),
}
_PANEL = "Reading the sheet (guessed unless given)"


def with_sheet_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's `read_options` parameter with the reading flags, and hand it their values."""
    signature = inspect.signature(command, eval_str=True)
    own = [parameter for name, parameter in signature.parameters.items() if name != "read_options"]
    added = [
        inspect.Parameter(
            f"sheet_{field}",
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                kind, typer.Option(flag_of(field), metavar=metavar, help=text, rich_help_panel=_PANEL)
            ],
        )
        for field, (kind, metavar, text) in _FLAGS.items()
    ]

    @functools.wraps(command)
    def with_flags(*arguments: Any, **values: Any) -> None:
        given = {field: values.pop(f"sheet_{field}", None) for field in _FLAGS}
        overrides: dict[str, Any] = {
            field: tuple(value) if isinstance(value, list) else value
            for field, value in given.items()
            if value is not None
        }
        values.setdefault("read_options", ReadOptions(**overrides))
        command(*arguments, **values)

    with_flags.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
    return with_flags


def open_sheet(path: Path, read_options: ReadOptions) -> Sheet:
    """Read a sheet, and say how in one line."""
    sheet = load_sheet(path, read_options)
    print(f"{sheet.description}.", file=sys.stderr)
    return sheet


def check_grades_fit_the_model(sheet: SheetStream, read_options: ReadOptions, grader: Grader) -> None:
    """Ask what a sheet's grades are worth, if they may have counted otherwise in the sheet that the model learned."""
    from konkyo._grading.scales import with_scales

    rubrics = {name: with_scales(question.rubric, question.scales) for name, question in grader._questions.items()}
    check_grades(sheet, read_options, rubrics, of_a_model=True)
