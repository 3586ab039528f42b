"""What both experiments' reports share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import fmean

from jinja2 import ChoiceLoader, Environment, PackageLoader

from konkyo._core.files import atomic_file
from konkyo._reports.page import shared_environment
from konkyo.papers._experiments.claims import Wording
from konkyo.papers._experiments.results import Results
from konkyo.papers._experiments.units import Outcome, Plan, Unit

Entrant = tuple[str, str]
"""A model and its loss."""


@dataclass(frozen=True)
class Cell:
    value: float | None
    aside: str = ""


@dataclass(frozen=True, kw_only=True)
class Table:
    title: Wording
    note: Wording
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
    """By the shortest names that tell them apart."""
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
