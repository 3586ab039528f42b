"""Results as a list that can become a data frame."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from konkyo._core.errors import InputError
from konkyo._core.records import LONE_CRITERION, Answer, Reason, Result
from konkyo._files import Sheet

if TYPE_CHECKING:
    import pandas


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
