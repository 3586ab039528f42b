"""An experiment's figures as tidy rows, each claim as a difference between paired runs, and their page."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Literal, NamedTuple, TypeVar

import numpy as np
from jinja2 import ChoiceLoader, Environment, PackageLoader
from scipy import stats

from konkyo._core.files import atomic_file
from konkyo._core.messages import Text, tr
from konkyo._files.sheets.delimited import write_delimited
from konkyo._reports.page import shared_environment
from konkyo.explain._explanation import GRADIENT_METHODS
from konkyo.papers._experiments import Outcome, Plan, Unit
from konkyo.papers._specs import BAYESIAN_CNN, BILSTM_ATTENTION, CNN_ATTENTION, LSTM_ATTENTION
from konkyo.papers._training import LOSSES

_Key = TypeVar("_Key", bound=Hashable)

LOWER_IS_BETTER = frozenset({"removal_ratio", "sufficiency", "mse", "aurc"})

_MAPS = ("attention", *GRADIENT_METHODS)
_AS_GOOD_WITHIN = 0.02
_FAITHFULNESS = {
    "removal_ratio": tr("removal ratio §metric"),
    "sufficiency": tr("sufficiency §metric"),
    "comprehensiveness": tr("comprehensiveness §metric"),
}

Entrant = tuple[str, str]
"""A model and its loss."""


def _reach_of(values: Sequence[float]) -> float | None:
    """Half the width of the 95 % interval of their mean."""
    return float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)) if len(values) > 1 else None


class Row(NamedTuple):
    question: str
    criterion: str
    run: int
    model: str
    loss: str
    method: str
    metric: str
    value: float


@dataclass(frozen=True)
class Results:
    rows: Sequence[Row]

    @classmethod
    def of(cls, units: Sequence[Unit], outcomes: Sequence[Outcome]) -> Results:
        """Gather the outcomes' figures. An undefined one, such as span F1 where nothing is underlined, has no row."""
        return cls(
            [
                Row(
                    unit.criterion.question, unit.criterion.name, unit.run, unit.model, unit.loss, method, metric, value
                )
                for unit, outcome in zip(units, outcomes, strict=True)
                for method, metric, value in outcome["figures"]
                if not math.isnan(value)
            ]
        )

    def where(self, **wanted: str | Collection[str]) -> Results:
        allowed = {column: {value} if isinstance(value, str) else set(value) for column, value in wanted.items()}
        return Results([row for row in self.rows if all(getattr(row, c) in values for c, values in allowed.items())])

    @property
    def values(self) -> list[float]:
        return [row.value for row in self.rows]

    def means_by(self, key: Callable[[Row], _Key]) -> dict[_Key, float]:
        groups: dict[_Key, list[float]] = {}
        for row in self.rows:
            groups.setdefault(key(row), []).append(row.value)
        return {name: fmean(values) for name, values in groups.items()}

    @property
    def mean(self) -> float | None:
        """The mean over runs, and then over criteria."""
        means = self.means_by(lambda row: (row.question, row.criterion))
        return fmean(means.values()) if means else None

    @property
    def reach(self) -> float | None:
        """Half the width of the 95 % interval over runs, each a mean over criteria."""
        return _reach_of(list(self.means_by(lambda row: row.run).values()))


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    """Write a table with no byte-order mark, which a script would take for part of the first column's name."""
    with atomic_file(path) as scratch:
        write_delimited(scratch, [header, *rows])
        scratch.write_bytes(scratch.read_bytes().removeprefix(b"\xef\xbb\xbf"))


@dataclass(frozen=True)
class Claim:
    """One of a paper's claims, as a difference between paired runs."""

    wording: Text
    differences: Sequence[float]
    """One a run, positive where it favours the claim."""
    margin: float = 0.0

    @property
    def mean(self) -> float:
        return float(np.mean(self.differences))

    @property
    def reach(self) -> float | None:
        return _reach_of(self.differences)

    @property
    def verdict(self) -> Literal["holds", "fails", "undecided"]:
        if self.reach is None or abs(self.mean + self.margin) <= self.reach:
            return "undecided"
        return "holds" if self.mean + self.margin > 0 else "fails"


def lead(ours: Results, *rivals: Results) -> list[float]:
    """By how much `ours` beats the strongest of the rivals, in each run that has both."""
    means, leads = ours.means_by(lambda row: row[:3]), []
    sign = -1 if ours.rows and ours.rows[0].metric in LOWER_IS_BETTER else 1
    for rival in rivals:
        other = rival.means_by(lambda row: row[:3])
        leads.append([sign * (means[run] - other[run]) for run in means if run in other])
    return min(filter(None, leads), key=lambda gaps: float(np.mean(gaps)), default=[])


def _leads_other_maps(results: Results, method: str) -> list[float]:
    return lead(results.where(method=method), *(results.where(method=other) for other in _MAPS if other != method))


def explanation_claims(results: Results) -> Iterator[Claim]:
    results = results.where(model=BILSTM_ATTENTION.name)
    f1, agreement = results.where(metric="span_f1", method=_MAPS), results.where(metric="qwk")
    supervised = [name for name, loss in LOSSES.items() if loss.needs_evidence]
    gradient_only = [name for name in supervised if not LOSSES[name].attention]
    yield Claim(
        tr("Supervision raises span F1"),
        lead(f1.where(loss=supervised), f1.where(loss="uns")),
    )
    yield Claim(
        tr("Supervision raises QWK"),
        lead(agreement.where(loss=supervised), agreement.where(loss="uns")),
    )
    attention, integrated = f1.where(method="attention"), f1.where(method="integrated-gradients")
    yield Claim(
        tr("Attention gains more span F1 from attn than from grad"),
        lead(attention.where(loss="attn"), attention.where(loss=gradient_only)),
    )
    yield Claim(
        tr("Integrated Gradients gains more span F1 from grad than from attn"),
        lead(integrated.where(loss=gradient_only), integrated.where(loss="attn")),
    )
    yield Claim(tr("Attention is the most plausible"), _leads_other_maps(f1, "attention"))
    removal = results.where(metric="removal_ratio")
    yield Claim(
        tr(
            "Attention is as faithful as plain gradients (removal ratio, within {as_good_within})",
            as_good_within=_AS_GOOD_WITHIN,
        ),
        lead(removal.where(method="attention"), removal.where(method=("saliency", "input-x-gradient"))),
        _AS_GOOD_WITHIN,
    )
    for metric, name in _FAITHFULNESS.items():
        yield Claim(
            tr("Integrated Gradients is the most faithful ({metric})", metric=name),
            _leads_other_maps(results.where(metric=metric), "integrated-gradients"),
        )


def model_claims(results: Results, mean_words: dict[str, float]) -> Iterator[Claim]:
    """Kato's claims on which network agrees best with the markers."""
    agreement = results.where(metric="qwk", loss="uns")
    bayesian, cnn, lstm = BAYESIAN_CNN.name, CNN_ATTENTION.name, LSTM_ATTENTION.name
    yield Claim(
        tr("The CNNs beat the LSTM in QWK"),
        lead(agreement.where(model=(bayesian, cnn)), agreement.where(model=lstm)),
    )
    for question, words in mean_words.items():
        selected = agreement.where(question=question)
        yield Claim(
            tr(
                "The Bayesian CNN leads on {question} ({words:.0f} words an answer; in the paper, only if short)",
                question=question,
                words=words,
            ),
            lead(selected.where(model=bayesian), selected.where(model=cnn), selected.where(model=lstm)),
        )


def doubt_claims(results: Results) -> Iterator[Claim]:
    """Claims on what makes a Bayesian network worth its cost. The paper implies these, and does not test them."""
    results = results.where(loss="uns")
    bayesian, rival = results.where(model=BAYESIAN_CNN.name), results.where(model=CNN_ATTENTION.name)
    yield Claim(
        tr("Epistemic variance falls with four times the training answers"),
        lead(bayesian.where(metric="epistemic_with_a_quarter"), bayesian.where(metric="epistemic")),
    )
    for name, other, method in (
        (tr("the same network's softmax confidence"), bayesian, "confidence"),
        (tr("Monte Carlo dropout"), rival, "dropout-{}"),
        (tr("an ensemble"), rival, "ensemble-{}"),
    ):
        wrong_marks = tr("Bayesian variance finds wrong marks better than {rival}", rival=name)
        strangers = tr("Epistemic variance finds other questions' answers better than {rival}", rival=name)
        for wording, metric, part in ((wrong_marks, "aurc", "variance"), (strangers, "auroc", "epistemic")):
            theirs = other.where(metric=metric, method=method.format(part))
            yield Claim(wording, lead(bayesian.where(metric=metric, method=part), theirs))


@dataclass(frozen=True)
class Cell:
    value: float | None
    aside: str = ""


@dataclass(frozen=True, kw_only=True)
class Table:
    title: Text
    note: Text
    columns: Sequence[str]
    rows: dict[str, list[Cell]]
    lower_is_better: bool = False
    best_of_row: bool = False
    """Whether figures compete along a row, rather than down a column."""

    def is_best(self, row: str, column: int) -> bool:
        rivals = self.rows[row] if self.best_of_row else [cells[column] for cells in self.rows.values()]
        values = [cell.value for cell in rivals if cell.value is not None]
        return len(set(values)) > 1 and self.rows[row][column].value == (min if self.lower_is_better else max)(values)


def interval(results: Results) -> str:
    return "" if results.reach is None else f"± {results.reach:.3f}"


def entrants(units: Iterable[Unit]) -> dict[str, Entrant]:
    """Each pair of a model and a loss, by the shortest name that tells it from the others."""
    pairs = list(dict.fromkeys((unit.model, unit.loss) for unit in units))
    models, losses = ({pair[side] for pair in pairs if pair[1]} for side in (0, 1))

    def name(model: str, loss: str) -> str:
        if loss and len(models) == 1:
            return loss
        return f"{model} {loss}" if loss and losses != {"uns"} else model

    return {name(*pair): pair for pair in pairs}


def training_seconds(plan: Plan, outcomes: Sequence[Outcome]) -> dict[str, float]:
    """The mean processor time that training one model took."""
    done = list(zip(plan.units, outcomes, strict=True))
    return {
        name: fmean(outcome["seconds"] for unit, outcome in done if (unit.model, unit.loss) == pair)
        for name, pair in entrants(plan.units).items()
    }


@cache
def _templates() -> Environment:
    loaders = [PackageLoader("konkyo.papers._experiments"), PackageLoader("konkyo._reports")]
    return shared_environment().overlay(loader=ChoiceLoader(loaders))


def write_report(path: Path, template: str, plan: Plan, **context: object) -> None:
    page = _templates().get_template(template).render(language=plan.criteria[0].language, plan=plan, **context)
    with atomic_file(path) as scratch:
        scratch.write_text(page, encoding="utf-8", newline="\n")
