"""How each of a team marks, and who is named as lenient, harsh or careless.

A mark is set beside what a model that never saw it expected of that answer, and beside other people's marks on it.
A marker is then compared with colleagues on the same questions, so that the model's own faults fall on all alike.
The fields of `MarkerFigures` are keys of the JSON report, and so are never renamed.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from konkyo._core.messages import Text, tr
from konkyo._marking.doubts import Chances, Scores, differing, expected_score

Fault = Literal["lenient", "harsh", "careless"]
_Array = NDArray[Any]

FEWEST_MARKS = 30
"""Nobody is named on fewer marks, or beside fewer of their colleagues'."""
_FALSE_NAMING = 0.05
"""At most the chance that one look at a sound team names somebody."""
_HOW_OFTEN: dict[Fault, float] = {"lenient": 0.2, "harsh": 0.2, "careless": 0.1}
"""The faults that are looked for: a step up or down on this share of the answers, or a score at random."""
_LEAST_PART = 0.3
"""A fault of less than this part of those is not named, however many marks prove it."""
_AGREEMENT = 1.3
"""In log odds for each squared step: how much less likely a score is for lying off another person's."""
_STRAY = 0.01
"""The share of a sound marker's marks that may be anything."""
_PERIODS = 4
_Z = 1.96


class PersonsMark(NamedTuple):
    """One person's scores for one answer."""

    marker: str
    """Empty where nobody is named. Such a mark is still a colleague's."""
    question: str
    answer: Hashable
    scores: Scores
    chances: Mapping[str, Chances]
    """By criterion, from a model that learned from no mark on this answer. Empty where there is no model."""


@dataclass(frozen=True)
class Leniency:
    """Points an answer above what colleagues give to like answers, with a 95 % interval."""

    marks: int
    points: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class MarkerFigures:
    name: str
    marks: int
    with_model: float | None
    """The share of their marks that are the model's likeliest on every criterion."""
    shared: int
    """How many of their answers somebody else marked too."""
    with_others: float | None
    """On those, the share of other people's marks that equal theirs."""
    leniency: Leniency | None
    """None where no colleague marked the same question."""
    over_time: list[Leniency]
    """For each successive part of their marks."""
    named: Fault | None

    @property
    def finding(self) -> Text | None:
        said = {
            "lenient": tr("{name} gives higher marks than the others do to like answers.", name=self.name),
            "harsh": tr("{name} gives lower marks than the others do to like answers.", name=self.name),
            "careless": tr("{name} gives unlikely marks more often than the others do.", name=self.name),
        }
        return said[self.named] if self.named else None


def findings_on(markers: Iterable[MarkerFigures]) -> list[Text]:
    """What is to be said of those who are named, and then what to do."""
    findings = [marker.finding for marker in markers if marker.finding]
    advice = tr(
        "Have others mark those markers' answers again. Such marks mislead the model and count as its errors, so "
        "marking more does not make up for them."
    )
    return [*findings, advice] if findings else []


def _evidence(levels: _Array, chances: _Array, scores: _Array, squared_gaps: _Array) -> _Array:
    """[scores, 3, faults]: each score's log likelihood ratio, its mean for a sound marker, and what the fault adds.

    `chances` and `squared_gaps`, which are from other people's scores, are [scores, levels].
    """
    rows = np.arange(len(scores))
    # On a long scale, a step is as much as the model can tell apart.
    spread = np.sqrt(np.mean(chances @ levels**2 - (chances @ levels) ** 2).clip(0))
    step = max(np.diff(levels).min(initial=np.ptp(levels) or 1), spread)
    sound = (chances + 1e-9) * np.exp(-_AGREEMENT * (squared_gaps - squared_gaps.min(1, keepdims=True)) / step**2)
    sound = (1 - _STRAY) * sound / sound.sum(1, keepdims=True) + _STRAY / len(levels)

    def moved(by: float) -> _Array:
        return np.asarray(sound @ np.eye(len(levels))[np.abs(levels[:, None] + by - levels).argmin(axis=1)])

    often = np.array(list(_HOW_OFTEN.values()))[:, None, None]
    faulty = (1 - often) * sound + often * np.array([moved(step), moved(-step), np.full_like(sound, 1 / len(levels))])
    ratios = np.log(faulty / sound)
    parts = ratios[:, rows, levels.searchsorted(scores)], (ratios * sound).sum(2), (ratios * (faulty - sound)).sum(2)
    return np.transpose(parts, (2, 0, 1))


class _Excess(NamedTuple):
    """How far some marks' values exceed their colleagues', and its spread if the marks had been dealt at random."""

    total: float
    weight: float
    variance: float
    third_moment: float

    @property
    def mean(self) -> float:
        return self.total / self.weight

    @property
    def error(self) -> float:
        return math.sqrt(self.variance) / self.weight

    @property
    def chance(self) -> float:
        """Of so great an excess. Slips are rare and large, so the normal curve would make too much of a few."""
        from scipy.special import gammaincc

        if self.variance < 1e-12:
            return 1.0
        shape = 4 / max(self.third_moment / self.variance**1.5, 0.01) ** 2
        return float(gammaincc(shape, max(0, shape + self.total * math.sqrt(shape / self.variance))))


def _excess(values: _Array, strata: _Array, own: _Array, others: _Array) -> _Excess:
    """The moments are those of drawing without replacement, in each stratum."""
    sums = np.zeros(4)
    for stratum in np.unique(strata[own]):
        pool = (strata == stratum) & (own | others)
        size, drawn, centred = pool.sum(), (pool & own).sum(), values[pool] - values[pool].mean()
        if drawn < size:
            pairs = drawn * (size - drawn)
            skew = (size - 2 * drawn) / max(1, size - 2) * np.mean(centred**3)
            sums += centred[own[pool]].sum(), pairs / size, *pairs / (size - 1) * np.r_[np.mean(centred**2), skew]
    return _Excess(*sums.tolist())


class _Team:
    """The marks that a model has judged, as columns."""

    def __init__(self, marks: Sequence[PersonsMark], on_answer: Mapping[Hashable, list[PersonsMark]]) -> None:
        self._marks = marks = [mark for mark in marks if mark.chances.keys() & mark.scores.keys()]
        self._on_answer = [on_answer[mark.question, mark.answer] for mark in marks]
        self.markers = np.array([mark.marker for mark in marks], object)
        # Second marks are given to other answers than first marks, often the doubtful ones.
        kinds = [f"{on[0] is mark} {mark.question}" for mark, on in zip(marks, self._on_answer, strict=True)]
        self._strata = np.unique(kinds, return_inverse=True)[1]
        judged = [[(mark.scores[n], c) for n, c in mark.chances.items() if n in mark.scores] for mark in marks]
        self._expected = np.array([sum(expected_score(chances) for _, chances in one) for one in judged])
        self._residuals = np.array([sum(score for score, _ in one) for one in judged]) - self._expected
        self.is_likeliest = np.array([all(c.get(score, 0) == max(c.values()) for score, c in one) for one in judged])
        self._alone = self._evidence_without({mark.marker for on_answer in self._on_answer for mark in on_answer})

    def _unseen_difference(self, own: _Array, others: _Array) -> float:
        """How much better their answers may be than the model can see, where it sees that they were not dealt evenly.

        A model that explains a share R of the scores' variance sees about that share of a difference between groups.
        """
        seen = _excess(self._expected, self._strata, own, others)
        if abs(seen.mean) <= 3 * seen.error:
            return 0.0
        return seen.mean * _excess(self._residuals, self._strata, own, others).variance / seen.variance

    def leniency(self, own: _Array, others: _Array) -> Leniency | None:
        excess = _excess(self._residuals, self._strata, own, others)
        if excess.weight < 5:
            return None
        unseen, margin = self._unseen_difference(own, others), _Z * excess.error
        interval = excess.mean - margin - max(unseen, 0), excess.mean + margin - min(unseen, 0)
        return Leniency(int(own.sum()), excess.mean, interval)

    def _evidence_without(self, ignored: Collection[str]) -> _Array:
        """Each mark's evidence, given the marks on its answer by everybody else who is not `ignored`."""
        rows_on: dict[tuple[str, str], list[int]] = {}
        for row, mark in enumerate(self._marks):
            for name in (name for name in mark.chances if name in mark.scores):
                rows_on.setdefault((mark.question, name), []).append(row)
        evidence = np.zeros((len(self._marks), 3, len(_HOW_OFTEN)))
        for (_, name), rows in rows_on.items():
            marks = [self._marks[row] for row in rows]
            levels = sorted({level for mark in marks for level in (*mark.chances[name], mark.scores[name])})
            chances = np.array([[mark.chances[name].get(level, 0.0) for level in levels] for mark in marks])
            scale, gaps = np.array(levels, float), np.zeros_like(chances)
            for at, (row, mark) in enumerate(zip(rows, marks, strict=True)):
                for other in self._on_answer[row]:
                    if other.marker != mark.marker and other.marker not in ignored and name in other.scores:
                        gaps[at] += (scale - other.scores[name]) ** 2
            evidence[rows] += _evidence(scale, chances, np.array([mark.scores[name] for mark in marks]), gaps)
        return evidence

    def _faults_of(self, own: _Array, others: _Array, evidence: _Array) -> Iterable[tuple[float, float, Fault]]:
        """The faults that are large enough to name, each with its chance and its log likelihood ratio."""
        for column, fault in enumerate(_HOW_OFTEN):
            excess = _excess(evidence[:, 0, column] - self._alone[:, 1, column], self._strata, own, others)
            if excess.weight < FEWEST_MARKS / 2 or excess.mean < _LEAST_PART * evidence[own, 2, column].mean():
                continue
            if fault != "careless":
                # Of two who differ, nothing says which is right.
                sign, leniency = (1 if fault == "lenient" else -1), self.leniency(own, others)
                is_explained = sign * self._unseen_difference(own, others) > 0 and (
                    leniency is None or leniency.interval[0] <= 0 <= leniency.interval[1]
                )
                if is_explained or len(set(self.markers[others])) < 2:
                    continue
            yield excess.chance, float(evidence[own, 0, column].sum()), fault

    def named(self) -> dict[str, Fault]:
        """Name the clearest fault, and look again without that marker, beside whom the others seem its opposite."""
        named: dict[str, Fault] = {}
        left = [name for name in dict.fromkeys(self.markers) if name and (self.markers == name).sum() >= FEWEST_MARKS]
        while left:
            evidence, sound = self._evidence_without(named), self.without(named)
            found = [
                (chance, ratio, fault, name)
                for name in left
                for own in [self.markers == name]
                for chance, ratio, fault in self._faults_of(own, sound & ~own, evidence)
                if chance < _FALSE_NAMING / len(left) / len(_HOW_OFTEN)
            ]
            if not found:
                break
            name = min(found)[3]
            named[name] = max((ratio, fault) for _, ratio, fault, whose in found if whose == name)[1]
            left.remove(name)
        return named

    def without(self, names: Collection[str]) -> _Array:
        return np.array([marker not in names for marker in self.markers], bool)


def figures_of_markers(marks: Sequence[PersonsMark]) -> list[MarkerFigures]:
    """Each named marker's figures, those with a fault first. `marks` are in the order in which they were given."""
    on_answer: dict[Hashable, list[PersonsMark]] = {}
    by_marker: dict[str, list[PersonsMark]] = {}
    for mark in marks:
        on_answer.setdefault((mark.question, mark.answer), []).append(mark)
        by_marker.setdefault(mark.marker, []).append(mark)
    team = _Team(marks, on_answer)
    named = team.named()

    def figures(name: str) -> MarkerFigures:
        beside = [
            [
                not differing(mark.scores, one.scores)
                for one in on_answer[mark.question, mark.answer]
                if one.marker != name
            ]
            for mark in by_marker[name]
        ]
        agreed = [same for one in beside for same in one]
        own, others = np.asarray(team.markers == name, bool), team.without({name, *named})
        periods = min(_PERIODS, int(own.sum()) // FEWEST_MARKS)
        period_of = (np.cumsum(own) - 1) * periods // max(1, own.sum())
        over_time = (team.leniency(own & (period_of == period), others) for period in range(periods * (periods > 1)))
        return MarkerFigures(
            name=name,
            marks=len(by_marker[name]),
            with_model=float(team.is_likeliest[own].mean()) if own.any() else None,
            shared=sum(map(bool, beside)),
            with_others=sum(agreed) / len(agreed) if agreed else None,
            leniency=team.leniency(own, others),
            over_time=list(filter(None, over_time)),
            named=named.get(name),
        )

    return [figures(name) for name in sorted(filter(None, by_marker), key=lambda name: (name not in named, name))]
