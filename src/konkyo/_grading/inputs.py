"""What a Python caller may give for answers and for a rubric."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias

from konkyo._core.arguments import wrong_argument
from konkyo._core.records import Answer
from konkyo._core.rubric import Rubric
from konkyo._files import Sheet, read_sheet
from konkyo._files.formats.frame import is_frame, is_missing
from konkyo._files.rubrics import read_rubric, rubric_from_dict

if TYPE_CHECKING:
    import pandas

Answers: TypeAlias = "Iterable[Answer | str] | pandas.DataFrame"
RubricSource: TypeAlias = Rubric | Mapping[str, object] | str | os.PathLike[str] | None


def as_answer(given: object, name: str = "answer", id: str = "") -> Answer:
    if isinstance(given, Answer) and isinstance(given.text, str):
        return given
    if isinstance(given, str) or is_missing(given):
        return Answer(id=id, text=str(given) if isinstance(given, str) else "")
    raise wrong_argument(name, given, "Give the answer's text as a string, or a konkyo.Answer that holds one.")


def as_answers(given: object) -> Sequence[Answer]:
    """Plain strings are numbered from 1."""
    if is_frame(given):
        return read_sheet(given)
    if isinstance(given, Sheet):
        return given
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        mend = "Give a list of answers or of strings, a data frame, or what konkyo.read_sheet(path) returns."
        raise wrong_argument("answers", given, mend)
    return [as_answer(own, f"answers[{row}]", str(row + 1)) for row, own in enumerate(given)]


def as_rubric(given: object) -> Rubric | None:
    if given is None or isinstance(given, Rubric):
        return given
    if isinstance(given, Mapping):
        return rubric_from_dict(dict(given))
    if isinstance(given, str | os.PathLike):
        return read_rubric(given)
    raise wrong_argument("rubric", given, "Give a rubric file's path, or a dict with the same keys.")
