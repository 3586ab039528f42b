"""Measure a model against the markers: agreement, automatic marks, groups of students, and the learning curve."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from konkyo._core.error_budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.progress import silent
from konkyo._core.records import Answer, Result, plain_number
from konkyo._reports.signoff.cases import Case
from konkyo._reports.signoff.evidence import shuffled
from konkyo._text.wording import fold
from konkyo._text.words import is_blank
from konkyo.decide._threshold import error_upper_bound, is_wrong
from konkyo.metrics._agreement import (
    Array,
    Calibration,
    agreement,
    calibration,
    confusion,
    prmse,
    qwk,
    qwk_interval,
    ratio,
    rmse,
    smd,
    standardised_differences,
)
from konkyo.scorers._base import Settings, TrainingSet
from konkyo.scorers._registry import LIGHTEST_MODEL, scorer_class

_CURVE_POINTS = 100
_ROUNDING = 1e-9
_NEVER_AUTOMATIC = ("guard.", "rare_score", "not_learned", "blank")

_MOST_GROUPS = 100
FEWEST_IN_GROUP = 10
"""A smaller group gets no interval, and so no flag."""

MORE_MARKS = 100
FEWEST_FOR_A_CURVE = 40
_MOST_ANSWERS, _MOST_CHARACTERS = 800, 500_000
_SHARES = (0.2, 0.3, 0.45, 0.67)
_DRAWS = 3


@dataclass(frozen=True)
class Rates:
    """Both error rates. "Under-marked" is the part of "wrong" that gave fewer points than the marker."""

    share: float
    wrong_of_all: float
    wrong_of_automatic: float
    under_marked_of_all: float
    under_marked_of_automatic: float

    @classmethod
    def of(cls, answers: int, automatic: int, wrong: int, under: int) -> Rates:
        return Rates(
            ratio(automatic, answers),
            ratio(wrong, answers),
            ratio(wrong, automatic),
            ratio(under, answers),
            ratio(under, automatic),
        )


@dataclass(frozen=True)
class Automatic(Rates):
    answers: int
    automatic: int
    wrong: int
    under_marked: int
    over_marked: int
    guarded: int
    wrong_of_all_interval: tuple[float, float]
    wrong_of_automatic_interval: tuple[float, float]
    curve: list[Rates]
    """The rates as more and more answers are automatic, the surest first."""
    calibration: Calibration
    """Of the confidence in the whole answer, which the budget's threshold is set on."""


def wrong_marks(cases: Sequence[Case], budget: Budget) -> Array:
    return is_wrong(np.array([np.abs(case.differences).sum() for case in cases]), budget.tolerance)


def automatic_marks(cases: Sequence[Case]) -> Array:
    return np.array([case.result.decision == "auto" for case in cases], bool)


def _rate_interval(errors: int, trials: int) -> tuple[float, float]:
    """Clopper and Pearson's two-sided 95 % interval."""
    if not trials:
        return math.nan, math.nan
    return 1 - float(error_upper_bound(trials - errors, trials, 0.975)), float(error_upper_bound(errors, trials, 0.975))


def _could_be_automatic(result: Result) -> bool:
    return result.decision == "auto" or not any(reason.code.startswith(_NEVER_AUTOMATIC) for reason in result.reasons)


def _curve(cases: Sequence[Case], wrong: Array, under: Array) -> list[Rates]:
    rows = np.flatnonzero([_could_be_automatic(case.result) for case in cases])
    if not len(rows):
        return []
    confidences = np.array([case.result.confidence for case in cases])
    rows = rows[np.argsort(-confidences[rows], kind="stable")]
    # No threshold can part equal confidences.
    ends = np.flatnonzero(np.diff(confidences[rows], append=-1))
    ends = ends[np.unique(np.linspace(0, len(ends) - 1, _CURVE_POINTS).round().astype(int))]
    errors, too_low = np.cumsum(wrong[rows]), np.cumsum(under[rows])
    return [Rates.of(len(cases), int(end) + 1, errors[end], too_low[end]) for end in ends]


def measure_automatic(cases: Sequence[Case], budget: Budget) -> Automatic:
    """`cases` are marked on every criterion."""
    wrong, automatic = wrong_marks(cases, budget), automatic_marks(cases)
    surplus = np.array([sum(case.differences) for case in cases])
    under, over = wrong & (surplus < -_ROUNDING), wrong & (surplus > _ROUNDING)
    count, errors, too_low = int(automatic.sum()), int(wrong[automatic].sum()), int(under[automatic].sum())
    return Automatic(
        **vars(Rates.of(len(cases), count, errors, too_low)),
        answers=len(cases),
        automatic=count,
        wrong=errors,
        under_marked=too_low,
        over_marked=int(over[automatic].sum()),
        guarded=sum(any(reason.code.startswith("guard.") for reason in case.result.reasons) for case in cases),
        wrong_of_all_interval=_rate_interval(errors, len(cases)),
        wrong_of_automatic_interval=_rate_interval(errors, count),
        curve=_curve(cases, wrong, under),
        calibration=calibration([case.result.confidence for case in cases], ~wrong),
    )


# Does the model treat groups of students as the markers do?


@dataclass(frozen=True)
class GroupAgreement:
    answers: int
    human_mean: float
    machine_mean: float
    qwk: float
    exact_agreement: float
    dsm: float
    """Difference of standardised means. Negative where the model ranks the group lower than the marker does."""
    dsm_interval: tuple[float, float]


@dataclass(frozen=True)
class GroupAutomatic:
    answers: int
    share: float
    wrong_of_all: float
    wrong_of_automatic: float


def sheet_name(answers: Sequence[Answer]) -> str:
    return answers[0].origin.rpartition(", ")[0] if answers else ""


def find_group_column(answers: Sequence[Answer], wanted: str) -> str:
    """The header as the sheet spells it. Call it before long work, as it refuses a column that cannot be used."""
    marked = [answer for answer in answers if answer.scores]
    headers = list(dict.fromkeys(header for answer in marked for header in answer.extra))
    matches = [wanted] if wanted in headers else [header for header in headers if fold(header) == fold(wanted)]
    sheet = sheet_name(answers) or tr("The sheet")
    if not matches:
        listed = ", ".join(map(repr, headers))
        mend = (
            tr("Give --group one of: {listed}.", listed=listed)
            if headers
            else tr("Add a column that names each student's group.")
        )
        raise InputError(
            tr(
                "{sheet} has no column {wanted!r} that is filled in for the marked answers and is not already "
                "read as an id, an answer or a mark. {mend}",
                sheet=sheet,
                wanted=wanted,
                mend=mend,
            )
        )
    if (count := len({answer.extra.get(matches[0], "").strip() for answer in marked})) > _MOST_GROUPS:
        raise InputError(
            tr(
                "{sheet}: the column {matches!r} has {count} different values, and --group compares at most "
                "{most_groups}. Give a column such as class or school.",
                sheet=sheet,
                matches=matches[0],
                count=count,
                most_groups=_MOST_GROUPS,
            )
        )
    return matches[0]


def _natural_order(name: str) -> tuple[bool, str]:
    """Class 2 before class 10, and the empty name last."""
    return not name, re.sub(r"\d+", lambda digits: digits[0].zfill(12), fold(name))


def members(cases: Sequence[Case], column: str | None) -> dict[str, list[int]]:
    """Each group's rows. Answers with an empty cell form the group ""."""
    rows: dict[str, list[int]] = {}
    if column is not None:
        for row, case in enumerate(cases):
            rows.setdefault(case.answer.extra.get(column, "").strip(), []).append(row)
    return {name: rows[name] for name in sorted(rows, key=_natural_order)}


def _mean_interval(values: Array, groups: int) -> tuple[float, float]:
    """At 95 % for all the groups together (Bonferroni)."""
    if len(values) < FEWEST_IN_GROUP:
        return math.nan, math.nan
    margin = stdtrit(len(values) - 1, 1 - 0.025 / groups) * values.std(ddof=1) / math.sqrt(len(values))
    return float(values.mean() - margin), float(values.mean() + margin)


def group_agreement(human: Array, machine: Array, groups: dict[str, list[int]]) -> dict[str, GroupAgreement]:
    differences = standardised_differences(human, machine)
    judged = sum(len(rows) >= FEWEST_IN_GROUP for rows in groups.values())
    return {
        name: GroupAgreement(
            answers=len(rows),
            human_mean=float(human[rows].mean()),
            machine_mean=float(machine[rows].mean()),
            qwk=qwk(human[rows], machine[rows]),
            exact_agreement=agreement(human[rows], machine[rows]),
            dsm=float(differences[rows].mean()),
            dsm_interval=_mean_interval(differences[rows], judged),
        )
        for name, rows in groups.items()
    }


def group_automatic(cases: Sequence[Case], column: str | None, budget: Budget) -> dict[str, GroupAutomatic]:
    automatic = automatic_marks(cases)
    wrong = automatic & wrong_marks(cases, budget)
    found = {}
    for name, rows in members(cases, column).items():
        count, errors = automatic[rows].sum(), wrong[rows].sum()
        found[name] = GroupAutomatic(len(rows), ratio(count, len(rows)), ratio(errors, len(rows)), ratio(errors, count))
    return found


# The agreement figures of one criterion, or of the total.


@dataclass(frozen=True)
class Agreement:
    answers: int
    qwk: float
    qwk_interval: tuple[float, float]
    exact_agreement: float
    adjacent_agreement: float
    smd: float
    rmse: float


@dataclass(frozen=True)
class Confusion:
    scores: list[float]
    counts: list[list[int]]
    """A row for each of the marker's scores, a column for each of the model's."""


@dataclass(frozen=True)
class Comparison(Agreement):
    """The model against the first marker."""

    human_mean: float
    machine_mean: float
    confusion: Confusion
    human_human: Agreement | None
    degradation: float | None
    """The model's QWK less the two markers': negative where the model is worse, as in RSMTool."""
    prmse: float | None
    groups: dict[str, GroupAgreement]


def _agreement(first: Array, other: Array, *, both_human: bool) -> Agreement:
    return Agreement(
        answers=len(first),
        qwk=qwk(first, other),
        qwk_interval=qwk_interval(first, other),
        exact_agreement=agreement(first, other),
        adjacent_agreement=agreement(first, other, within=1),
        smd=smd(first, other, pooled=both_human),
        rmse=rmse(first, other),
    )


def compare(cases: Sequence[Case], criterion: str | None, group_column: str | None) -> Comparison:
    """`cases` are marked on the criterion."""
    human = np.array([case.first.on(criterion) for case in cases], float)
    second = np.array([case.second.on(criterion) for case in cases], float)
    machine = np.array([case.machine(criterion) for case in cases], float)
    twice = ~np.isnan(second)
    model = _agreement(human, machine, both_human=False)
    markers = _agreement(human[twice], second[twice], both_human=True) if twice.any() else None
    scores, counts = confusion(human, machine)
    return Comparison(
        **vars(model),
        human_mean=float(human.mean()),
        machine_mean=float(machine.mean()),
        confusion=Confusion([plain_number(score) for score in scores], counts.tolist()),
        human_human=markers,
        degradation=model.qwk - markers.qwk if markers else None,
        prmse=prmse(human, second, machine) if markers else None,
        groups=group_agreement(human, machine, members(cases, group_column)),
    )


# Would marking 100 more help? The lightest model is refitted on parts of the marks, as a stand-in for any.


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
