"""An experiment's figures as tidy rows, and their means."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, TypeVar

from scipy import stats

from konkyo._core.files import atomic_file
from konkyo._files.formats.delimited import write_delimited
from konkyo.papers._experiments.units import Outcome, Unit

Key = TypeVar("Key", bound=Hashable)

LOWER_IS_BETTER = frozenset({"removal_ratio", "sufficiency", "mse", "aurc"})


def reach_of(values: Sequence[float]) -> float | None:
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
        """A figure that is undefined, such as span F1 where nothing is underlined, has no row."""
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
        allowed = {column: {own} if isinstance(own, str) else set(own) for column, own in wanted.items()}
        return Results([row for row in self.rows if all(getattr(row, c) in own for c, own in allowed.items())])

    @property
    def values(self) -> list[float]:
        return [row.value for row in self.rows]

    def means_by(self, key: Callable[[Row], Key]) -> dict[Key, float]:
        groups: dict[Key, list[float]] = {}
        for row in self.rows:
            groups.setdefault(key(row), []).append(row.value)
        return {name: fmean(values) for name, values in groups.items()}

    @property
    def mean(self) -> float | None:
        """Over runs, and then over criteria."""
        means = self.means_by(lambda row: (row.question, row.criterion))
        return fmean(means.values()) if means else None

    @property
    def reach(self) -> float | None:
        """Over runs, each a mean over criteria."""
        return reach_of(list(self.means_by(lambda row: row.run).values()))


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    """Without the byte-order mark of a teacher's sheet: a script would take it for part of the first column's name."""
    with atomic_file(path) as scratch:
        write_delimited(scratch, [header, *rows])
        scratch.write_bytes(scratch.read_bytes().removeprefix(b"\xef\xbb\xbf"))
