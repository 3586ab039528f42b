"""The agreement figures of one criterion, or of the total."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from konkyo._core.records import plain_number
from konkyo._reports.signoff.cases import Case
from konkyo._reports.signoff.groups import GroupAgreement, group_agreement, members
from konkyo.metrics._agreement import Array, agreement, confusion, prmse, qwk, qwk_interval, rmse, smd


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
