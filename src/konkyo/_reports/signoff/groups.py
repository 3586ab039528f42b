"""Does the model treat groups of students as the markers do?"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import stdtrit

from konkyo._core.budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.records import Answer
from konkyo._reports.signoff.automatic import automatic_marks, wrong_marks
from konkyo._reports.signoff.cases import Case
from konkyo._text.wording import fold
from konkyo.metrics._agreement import Array, agreement, qwk, ratio, standardised_differences

MOST_GROUPS = 100
FEWEST_IN_GROUP = 10
"""A smaller group gets no interval, and so no flag."""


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
    sheet = sheet_name(answers) or "The sheet"
    if not matches:
        listed = ", ".join(map(repr, headers))
        mend = f"Give --group one of: {listed}." if headers else "Add a column that names each student's group."
        raise InputError(
            f"{sheet} has no column {wanted!r} that is filled in for the marked answers and is not already read as "
            f"an id, an answer or a mark. {mend}",
            f"{sheet} の採点済み答案に、グループとして使える列 {wanted!r} がありません。"
            + (f"次のいずれかを指定してください: {listed}" if headers else "グループの列を加えてください。"),
        )
    if (count := len({answer.extra.get(matches[0], "").strip() for answer in marked})) > MOST_GROUPS:
        raise InputError(
            f"{sheet}: the column {matches[0]!r} has {count} different values, and --group compares at most "
            f"{MOST_GROUPS}. Give a column such as class or school.",
            f"{sheet}: 列 {matches[0]!r} には {count} 種類の値があり、比較できるのは {MOST_GROUPS} グループまでです。"
            "組や学校などの列を指定してください。",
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
