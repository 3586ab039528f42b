"""The rules of a blind audit: what is audited, what it proves, and who decides where the auditor disagrees.

The count of errors is the auditor's, as first given. A second person sees only the disagreements, so their decisions
could lower the count and never raise it, and a bound on the lowered count would not hold. They decide the student's
mark, and leave the count alone.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Literal, NamedTuple

from konkyo._core.earlier import AUDITOR_DISAGREES, HANDED_BACK, is_awarded
from konkyo._core.error_budget import Budget
from konkyo._core.messages import tr
from konkyo._core.records import LONE_CRITERION, Reason, Result, plain_number
from konkyo._core.scan import Scan
from konkyo.decide._threshold import error_upper_bound

AuditOutcome = Literal["failed", "unfinished", "unproven", "passed"]
Source = Literal["by_person", "by_key", "automatic", "unmarked"]

CONFIDENCE = 0.95
USUAL_SIZE = 59
"""With no error among them, the bound is 5 %."""
_MANY = 200
FOR_A_SECOND_PERSON = Reason(HANDED_BACK, tr("Another person must decide."))
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Audit:
    """A blind check of `size` of the `population` automatic marks that `model` gave, drawn under `budget`.

    Once all are checked, `bound` limits the share of wrong ones among that population, at 95 % confidence. A
    person has since replaced all but `standing` of them, of which at most `standing_wrong` are wrong. `redone` counts
    the times that a check was undone after the result was out. `later` of the standing marks were given after the
    draw. Nothing is known of them, so they count as wrong.

    People have since changed `corrected` further marks of the population, and `revised` of the `sample` marks that
    the model was tested on. Of the marks that the auditor disputed, a second person restored `overruled`.
    """

    # These are keys of the JSON report and of the app's API, and so are never renamed.
    model: str
    at: str
    population: int
    size: int
    checked: int
    errors: int | None
    bound: float | None
    earlier_audits: int
    standing: int | None = None
    standing_wrong: int | None = None
    redone: int = 0
    outcome: AuditOutcome = "unfinished"
    later: int = 0
    budget: Budget = field(default_factory=Budget)
    corrected: int = 0
    sample: int = 0
    revised: int = 0
    overruled: int = 0

    @property
    def most_wrong(self) -> int:
        """The most wrong marks that the bound allows in the whole population."""
        return math.floor((self.bound or 0) * self.population + _ROUNDING)

    @property
    def is_refuted(self) -> bool:
        """Whether people have found more wrong marks than the bound allows."""
        return (self.errors or 0) + self.corrected > self.most_wrong

    @property
    def is_outdated(self) -> bool:
        """Whether people now mark by another standard: the sample's changes alone would be over a limit."""
        return self.revised > min(self.budget.max_error, self.budget.max_auto_error) * self.sample + _ROUNDING


class Since(NamedTuple):
    """What has become of an audit's marks since the draw. `Audit` explains the counts."""

    standing: int
    later: int = 0
    corrected: int = 0
    sample: int = 0
    revised: int = 0


def source_of(result: Result) -> Source:
    """Where a mark came from. A copy of a person's mark is that person's, and a blank or an award counts as a key's."""
    if result.decision != "auto":
        return "by_person" if result.decision == "marked" else "unmarked"
    codes = {reason.code for reason in result.reasons}
    if "same_text" in codes:
        return "by_person"
    is_settled = "blank" in codes or all(mark.by_key or mark.by_person for mark in result.criteria.values())
    return "by_key" if is_settled or is_awarded(result) else "automatic"


def rests_on_a_model(result: Result) -> bool:
    """Whether a model gave the mark. Nobody may sign for these without an audit."""
    return source_of(result) == "automatic"


def is_auditable(result: Result, scan: Scan | None) -> bool:
    """Whether a model gave the mark, or a key gave it to a reading. A key is right about typed text by construction."""
    is_read = scan is not None and not scan.empty and source_of(result) == "by_key" and not is_awarded(result)
    return is_read or rests_on_a_model(result)


def difference(automatic: Mapping[str, float], by_person: Mapping[str, float]) -> float:
    """The gap between two marks, summed over criteria."""
    return plain_number(sum(abs(score - automatic.get(name, score)) for name, score in by_person.items()))


def is_error(gap: float, budget: Budget) -> bool:
    return gap > budget.tolerance + _ROUNDING


def _outcome(audit: Audit, answers: int) -> AuditOutcome:
    budget, bound = audit.budget, audit.bound or 0
    standing = audit.population - audit.size if audit.standing is None else audit.standing
    wrong = (
        min(standing, audit.most_wrong - (audit.errors or 0)) if audit.standing_wrong is None else audit.standing_wrong
    )
    with_later = bound + (1 - bound) * audit.later / (audit.population + audit.later)
    # Marks that people have confirmed leave the standing ones, which must not undo a bound that was within the limit.
    of_automatic = wrong <= budget.max_auto_error * standing + _ROUNDING or with_later <= budget.max_auto_error
    is_proved = of_automatic and wrong <= budget.max_error * answers + _ROUNDING
    if is_proved and not (standing and (audit.is_refuted or audit.is_outdated)):
        return "passed"
    rate = (audit.errors or 0) / audit.size
    return "failed" if rate > budget.max_auto_error or rate * standing > budget.max_error * answers else "unproven"


def judged(audit: Audit, answers: int, since: Since | None = None) -> Audit:
    """Complete an audit with its bound and outcome. The question has `answers`; with no `since`, it was set aside.

    It passes only where its bound keeps the standing marks within both limits, and fails where the errors that it
    found are over either.
    """
    if audit.errors is None:
        return audit
    errors, size = audit.errors, audit.size
    bound = errors / size if size == audit.population else float(error_upper_bound(errors, size, CONFIDENCE))
    audit = replace(audit, bound=bound, **(since._asdict() if since else {}))
    if since:
        left = since.standing if audit.is_refuted else audit.most_wrong - errors - since.corrected + since.later
        audit = replace(audit, standing_wrong=min(since.standing, left))
    return replace(audit, outcome=_outcome(audit, answers))


def _would_pass(errors: int, size: int, population: int, answers: int, budget: Budget) -> bool:
    audit = Audit("", "", population, size, size, errors, None, 0, budget=budget)
    return judged(audit, answers, Since(population - size)).outcome == "passed"


def errors_allowed(size: int, population: int, answers: int, budget: Budget) -> int | None:
    """The most errors with which an audit passes; None if it cannot pass at all."""
    passing = takewhile(lambda errors: _would_pass(errors, size, population, answers, budget), range(size + 1))
    return max(passing, default=None)


def suggested_size(population: int, answers: int, budget: Budget) -> int:
    """A size that passes with no error. A small class gets no more, or the audit would undo the saving."""
    fewest = 1 + bisect_left(range(1, population), True, key=lambda n: _would_pass(0, n, population, answers, budget))
    return fewest if population < _MANY else max(fewest, USUAL_SIZE)


def scores_as_text(scores: Mapping[str, float]) -> str:
    return ", ".join(f"{'' if name == LONE_CRITERION else f'{name} '}{plain_number(s)}" for name, s in scores.items())


def disagreement(automatic: Mapping[str, float], by_auditor: Mapping[str, float]) -> Reason:
    """Why an audited answer waits. Either mark may be the wrong one, so neither counts."""
    first, second = (
        scores_as_text(automatic),
        scores_as_text({name: by_auditor[name] for name in automatic if name in by_auditor}),
    )
    return Reason(
        AUDITOR_DISAGREES,
        tr("The automatic mark was {first}, and the auditor gave {second}.", first=first, second=second),
    )


def failure_stands(current: Audit | None, set_aside: Sequence[Audit]) -> bool:
    """Whether the last finished audit failed and its marks were replaced. Only a new audit can clear their successors.

    Otherwise learning again would pass off the very same scores as merely unaudited.
    """
    finished = [audit for audit in (*set_aside, current) if audit and audit.outcome != "unfinished"]
    return bool(finished) and finished[-1] is not current and finished[-1].outcome == "failed"
