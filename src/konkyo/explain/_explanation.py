"""One answer's feature map on one criterion, and its picture in a notebook."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

from numpy.typing import NDArray

from konkyo._core.records import Span, plain_number


@dataclass(frozen=True, kw_only=True, eq=False)
class Explanation:
    """A weight for each word of an answer. `Grader.explain` gives one a criterion, and `konkyo.metrics` tests it.

    >>> import numpy as np
    >>> Explanation(
    ...     text="low pressure", criterion="A", method="mine", score=1, words=[(0, 3), (4, 12)],
    ...     weights=np.array([0.25, 0.75]), predict=lambda keeps: np.c_[~keeps[:, 1], keeps[:, 1]],
    ... ).top(1)
    [('pressure', 0.75)]
    """

    text: str
    criterion: str
    method: str
    score: float
    """The score that the model suggests."""
    words: Sequence[Span]
    """Half-open code-point offsets into `text`."""
    weights: NDArray[Any]
    """One a word: never negative, and summing to at most 1."""
    predict: Callable[[NDArray[Any]], NDArray[Any]] = field(repr=False)
    """The model itself, from keep-masks [trials, words] to probabilities [trials, levels]."""

    def top(self, count: int = 5) -> list[tuple[str, float]]:
        """The weightiest words, each with its weight."""
        ranked = sorted(zip(self.words, self.weights.tolist(), strict=True), key=lambda pair: -pair[1])
        return [(self.text[start:end], weight) for (start, end), weight in ranked[:count] if weight > 0]

    def _repr_html_(self) -> str:
        strongest, pieces, position = max(self.weights.tolist(), default=0) or 1, [], 0
        for (start, end), weight in zip(self.words, self.weights.tolist(), strict=True):
            shade = f"background:rgba(255,160,0,{0.8 * weight / strongest:.2f});border-radius:3px"
            word = f'<span title="{weight:.3f}" style="{shade}">{escape(self.text[max(start, position) : end])}</span>'
            pieces += [escape(self.text[position:start]), word]
            position = max(position, end)
        heading = f"<b>{escape(self.criterion)}: {plain_number(self.score)}</b> <small>{escape(self.method)}</small>"
        body = "".join([*pieces, escape(self.text[position:])])
        # The classes keep a notebook from typesetting what a student wrote between dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="margin:.5em 0">{heading}'
            f'<div style="white-space:pre-wrap;line-height:1.8">{body}</div></div>'
        )


class Explanations(dict[str, Explanation]):
    """By criterion. A notebook draws them all."""

    def _repr_html_(self) -> str:
        return "".join(explanation._repr_html_() for explanation in self.values())
