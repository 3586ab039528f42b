"""What a Python caller may give for answers and for a rubric, and the list of results that comes back."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from konkyo._core.errors import InputError, wrong_argument
from konkyo._core.records import LONE_CRITERION, Answer, Reason, Result
from konkyo._core.rubric import Rubric
from konkyo._files import Sheet, read_sheet
from konkyo._files.rubrics import read_rubric, rubric_from_dict
from konkyo._files.sheets.record_sources import is_frame, is_missing

if TYPE_CHECKING:
    import pandas


# What a Python caller may give for answers and for a rubric.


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


# Results as a list that can become a data frame.


def _row(result: Result, text: str) -> dict[str, object]:
    row: dict[str, object] = {name: getattr(result, name) for name in ("id", "question", "decision", "total")}
    for name, mark in result.criteria.items():
        row |= {
            name if name == LONE_CRITERION else f"{name}_score": mark.score,
            f"{name}_confidence": mark.confidence,
            f"{name}_variance": mark.variance,
            f"{name}_evidence": [text[start:end] for start, end in mark.evidence],
        }
    return row | {
        "confidence": result.confidence,
        "reasons": [why.code for why in result.reasons],
        "model": result.model,
    }


class Results(list[Result]):
    """A plain list of results, with `to_frame` and `notes`."""

    def __init__(
        self,
        results: Iterable[Result] = (),
        answers: Sequence[Answer] = (),
        notes: Callable[[], dict[str, list[Reason]]] = dict,
    ) -> None:
        super().__init__(results)
        self._notes = notes
        labels = answers.frame_index() if isinstance(answers, Sheet) else None
        self._index, self._texts = labels, [answer.text for answer in answers]
        self._as_graded = tuple(self)

    def notes(self) -> dict[str, list[Reason]]:
        """As `Grader.notes`, for these very answers: whether they are like the sample, and so what is promised."""
        return self._notes()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy takes the notes along, and leaves the model behind."""
        return Results, (list(self),), {**vars(self), "_notes": self.notes().copy}

    def to_frame(self) -> pandas.DataFrame:
        """A row a result, in the order of the answers. Those from a data frame keep its index, and so join to it."""
        try:
            import pandas
        except ImportError as error:
            raise InputError("to_frame needs pandas. Install it with `pip install pandas`.") from error
        if tuple(self) != self._as_graded:
            raise InputError("This list has been changed since it was graded. Call to_frame first, and change that.")
        return pandas.DataFrame(list(map(_row, self, self._texts)), index=self._index)
