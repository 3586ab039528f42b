"""Overrides for each guess that reading a sheet makes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from konkyo._core.errors import InputError
from konkyo._core.messages import join, tr
from konkyo._core.rubric import Rubric

WorksheetKind = Literal["classes", "questions"]
Blanks = Literal["answers", "absent", "unasked"]
Repeats = Literal["last", "first", "all"]
Zeros = Literal["marks", "unmarked"]


@dataclass(frozen=True, slots=True, kw_only=True)
class ReadOptions:
    """Whatever is left unset is guessed. A column is named by its header or by its letter."""

    encoding: str | None = None
    delimiter: str | None = None
    worksheet: str | None = None
    """A name, or a position from 1; in a .zip of several files, the file."""
    worksheets_are: WorksheetKind | None = None
    """Read the worksheets of one shape together, each as one of these."""
    header_row: int | None = None
    """Counted from 1; 0 says that there is no header."""
    id_columns: Sequence[str] = ()
    student_columns: Sequence[str] = ()
    """Together they say who wrote an answer, where a student has a row for each question."""
    name_columns: Sequence[str] = ()
    keep_apart: bool = False
    """Where it is unclear whose answers are whose, leave them unjoined, and do not ask."""
    question_column: str | None = None
    text_columns: Sequence[str] = ()
    """Each is COLUMN or QUESTION=COLUMN. Several are questions side by side."""
    score_columns: Sequence[str] = ()
    """Each is COLUMN or CRITERION=COLUMN, as are the next two."""
    evidence_columns: Sequence[str] = ()
    second_score_columns: Sequence[str] = ()
    ignore_columns: Sequence[str] = ()
    """Carried along, whatever their headers say."""
    marks_only: Sequence[str] = ()
    """The questions with marks and no answers. Each is a column of marks, or else a question that has no column yet."""
    blanks: Blanks | None = None
    """Whether an empty cell is an answer, or was never asked. With "absent", any empty row is an absent student."""
    grades: str | None = None
    """From lowest to highest ("C,B,A"), or with points ("×=0,△=2,○=5")."""
    repeats: Repeats | None = None
    """Which rows count where a student has sent a form, or taken a quiz, more than once."""
    zeros: Zeros | None = None
    """Whether the zeros that an export may have given to unmarked answers are marks."""
    accept_scores: bool = False
    """Scores that lie far beyond the others, or beyond the full marks, are meant."""

    def __post_init__(self) -> None:
        kinds = {"worksheets_are": WorksheetKind, "blanks": Blanks, "repeats": Repeats, "zeros": Zeros}
        for field, kind in kinds.items():
            if getattr(self, field) not in (None, *(values := get_args(kind))):
                raise InputError(tr("{flag} takes {values}.", flag=flag_of(field), values=join(values, " or ", " か ")))

    def named_by(self, field: str) -> Sequence[str]:
        """The values of a field that names columns, whether it takes one or several."""
        values = getattr(self, field) or ()
        return (values,) if isinstance(values, str) else tuple(values)


def options_for_rubric(options: ReadOptions, rubric: Rubric) -> ReadOptions:
    """The options under which a sheet has the rubric's questions with marks alone, with a column or without."""
    names = [name for name, question in rubric.questions.items() if question.marks_only]
    return replace(options, marks_only=tuple(dict.fromkeys([*options.marks_only, *names])))


def flag_of(field: str) -> str:
    """The command line's name for a field of `ReadOptions`."""
    return f"--{field.replace('_columns', '_column').replace('_', '-')}"
