"""One criterion: the language model's opinion and the wording's, blended as far as people's marks bear each out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from konkyo._core.records import Reason, neutral_level
from konkyo.decide._ordinal import OrdinalHead
from konkyo.scorers._base import Array
from konkyo.scorers._calibrated import Prediction
from konkyo.scorers._llm import reasons as say
from konkyo.scorers._llm.replies import Opinion
from konkyo.scorers._parts.examples import cross_fit_head
from konkyo.scorers._parts.rubric_head import fit_rubric_head

_MARKS_TO_JUDGE_BY = 20
"""With fewer, the model is partly taken at its word. The usual budget then allows nothing automatic."""
_NEARLY_ALL = 0.9
_LEAST_SUPPORT = 0.1
"""The wording alone must give a score, or a higher one, this share of its usual chance."""


class Views(NamedTuple):
    """Of a batch of answers."""

    opinions: Sequence[Opinion | None]
    """None where there is no reply to read."""
    stopped: Sequence[tuple[Reason, ...]]
    """What keeps each from being automatic, whatever its scores."""
    local: Array | None
    """The chance of each level by wording alone, where there are marks to learn that from."""


def _signals(views: Views, levels: Array, with_chances: bool) -> Array:
    """A missing opinion is taken to agree with the wording."""
    local = np.full(len(views.opinions), neutral_level(levels)) if views.local is None else views.local @ levels
    scores = [other if own is None else own.score for own, other in zip(views.opinions, local, strict=True)]
    columns = [scores]
    if with_chances:
        pairs = zip(views.opinions, scores, strict=True)
        columns.append([score if own is None or own.expected is None else own.expected for own, score in pairs])
    return np.column_stack(columns if views.local is None else [*columns, local])


@dataclass(frozen=True)
class Blend:
    name: str
    head: OrdinalHead
    with_chances: bool
    """Whether the server gave log-probabilities for the marked answers."""

    @classmethod
    def cross_fit(cls, name: str, levels: Array, views: Views, targets: Array) -> tuple[Blend, Prediction]:
        given = [own.expected is not None for own in views.opinions if own is not None]
        with_chances = bool(given and np.mean(given) >= _NEARLY_ALL)
        judged = views.local is not None and (targets >= 0).sum() >= _MARKS_TO_JUDGE_BY
        fit = partial(OrdinalHead.fit if judged else fit_rubric_head, levels=levels)
        head, held_out = cross_fit_head(_signals(views, levels, with_chances), targets, fit)
        blend = cls(name, head, with_chances)
        return blend, blend._checked(held_out, views)

    def predict(self, views: Views) -> Prediction:
        signals = _signals(views, self.head.levels, self.with_chances)
        return self._checked(Prediction(*self.head.predict(signals)), views)

    def _objections(self, views: Views, row: int, chosen: int) -> Iterator[Reason]:
        yield from views.stopped[row]
        if (opinion := views.opinions[row]) is None:
            return
        if opinion.score != neutral_level(self.head.levels) and not opinion.quoted:
            yield say.unquoted(self.name)
        if self.with_chances and opinion.expected is None:
            yield say.NO_CHANCES
        usual = self.head.base_rates[chosen:].sum()
        if views.local is not None and views.local[row, chosen:].sum() < _LEAST_SUPPORT * usual:
            yield say.unsupported(self.name)

    def _checked(self, found: Prediction, views: Views) -> Prediction:
        objections = [tuple(self._objections(views, row, chosen)) for row, chosen in enumerate(found.chosen.tolist())]
        return replace(found, objections=objections)
