"""Would marking 100 more help? The lightest model is refitted on parts of the marks, as a stand-in for any."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from konkyo._core.progress import silent
from konkyo._core.records import Answer
from konkyo._reports.signoff.cases import Case
from konkyo._reports.signoff.effort import shuffled
from konkyo._text.words import is_blank
from konkyo.metrics._agreement import Array, qwk
from konkyo.scorers._base import Settings, TrainingSet
from konkyo.scorers._registry import LIGHTEST_MODEL, scorer_class

MORE_MARKS = 100
FEWEST_FOR_A_CURVE = 40
_MOST_ANSWERS, _MOST_CHARACTERS = 800, 500_000
_SHARES = (0.2, 0.3, 0.45, 0.67)
_DRAWS = 3


@dataclass(frozen=True)
class Point:
    marked: int
    qwk: float
    """The mean over the criteria."""


@dataclass(frozen=True)
class LearningCurve:
    model: str
    points: list[Point]
    marked: int
    """How many marked answers the evaluated model learned from."""
    gain_from_100_more: float
    """In QWK, read from a - b / sqrt(marked) fitted to the points."""


def _suggested(pool: Sequence[Answer], size: int, criteria: Sequence[str], language: str) -> dict[str, Array]:
    """Learn from the first `size`. Those get their held-out predictions, so every size is judged on the whole pool."""
    learned, rest = pool[:size], pool[size:]
    seen = {name: tuple(sorted({answer.scores[name] for answer in learned})) for name in criteria}
    suggested = {name: np.full(len(pool), levels[0], float) for name, levels in seen.items()}
    if learnable := {name: levels for name, levels in seen.items() if len(levels) > 1}:
        data = TrainingSet(marked=learned, levels=learnable, language=language)
        scorer, held_out = scorer_class(LIGHTEST_MODEL).cross_fit(data, Settings(), silent)
        found = [held_out, scorer.predict(rest, None)] if rest else [held_out]
        for name, levels in learnable.items():
            suggested[name] = np.array(levels)[np.concatenate([part[name].chosen for part in found])]
    return suggested


def _mean_qwk(pool: Sequence[Answer], size: int, criteria: Sequence[str], language: str) -> float:
    suggested = _suggested(pool, size, criteria, language)
    return float(np.mean([qwk([answer.scores[name] for answer in pool], suggested[name]) for name in criteria]))


def gain_from_more(points: Sequence[Point], marked: int) -> float:
    sizes = np.array([point.marked for point in points], float)
    # The larger sizes are steadier, and nearer to where the curve is read.
    slope, ceiling = np.polyfit(sizes**-0.5, [point.qwk for point in points], 1, w=np.sqrt(sizes))
    now, later = np.clip(ceiling + slope * np.array([max(marked, 1), marked + MORE_MARKS]) ** -0.5, 0, 1)
    return max(0.0, float(later - now))


def learning_curve(cases: Sequence[Case], language: str, marked: int) -> LearningCurve | None:
    """`cases` are marked on every criterion. None where they are too few or all alike."""
    pool = [Answer(text=c.answer.text, scores=c.first.criteria) for c in shuffled(cases) if not is_blank(c.answer.text)]
    affordable = int(np.searchsorted(np.cumsum([len(answer.text) for answer in pool]), _MOST_CHARACTERS))
    pool = pool[: np.clip(affordable, FEWEST_FOR_A_CURVE, _MOST_ANSWERS)]
    if len(pool) < FEWEST_FOR_A_CURVE:
        return None
    criteria = [name for name in pool[0].scores if len({answer.scores[name] for answer in pool}) > 1]
    if not criteria:
        return None
    points = []
    for size in (math.ceil(share * len(pool)) for share in _SHARES):
        draws = [_mean_qwk(shuffled(pool, seed), size, criteria, language) for seed in range(_DRAWS)]
        points.append(Point(size, float(np.mean(draws))))
    points.append(Point(len(pool), _mean_qwk(pool, len(pool), criteria, language)))
    return LearningCurve(LIGHTEST_MODEL, points, marked, gain_from_more(points, marked))
