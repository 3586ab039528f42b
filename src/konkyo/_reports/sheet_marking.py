"""How a sheet's marks were given, with the audits that its rows remember."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from konkyo._core.budget import Budget
from konkyo._core.earlier import Check
from konkyo._core.records import Answer, Result
from konkyo._grading.auditing import given_since, rests_on_a_model
from konkyo._grading.markers import is_disputed
from konkyo._grading.rounds import is_overwritten
from konkyo._reports.marking import Audit, Marking, QuestionMarking, judge_marking, marking_of, outcome_of
from konkyo.decide._routing import error_upper_bound, is_wrong


def _audit(checks: Sequence[Check], budget: Budget, answers: int, standing: int | None, later: int = 0) -> Audit:
    number, at, models, population, size, *_ = checks[0]
    # A row that has gone from the sheet may have been a wrong one.
    errors = size - int((~is_wrong(np.array([own.difference for own in checks[:size]]), budget.tolerance)).sum())
    bound = errors / size if size == population else float(error_upper_bound(errors, size))
    left = None if standing is None else min(standing, max(0, math.floor(bound * population + 1e-9) - errors) + later)
    redone = sum(own.redone for own in checks)
    audit = Audit(models, at, population, size, size, errors, bound, number - 1, standing, left, redone, later=later)
    return replace(audit, outcome=outcome_of(audit, budget, answers))


def _with_audits(question: QuestionMarking, rows: Sequence[tuple[Answer, Result]]) -> QuestionMarking:
    automatic = [result for _, result in rows if rests_on_a_model(result)]
    checks = [answer.earlier.check for answer, _ in rows if answer.earlier and answer.earlier.check]
    audits = [[own for own in checks if own.number == number] for number in sorted({own.number for own in checks})]
    later = given_since(audits[-1][0], automatic) if audits else 0
    # An audit counts while any mark that it was drawn from stands, so a late answer cannot bury a failure.
    current = audits.pop() if audits and (later < len(automatic) or not automatic) else None
    return replace(
        question,
        appeals=sum(is_overwritten(answer, result) for answer, result in rows),
        disputed=sum(is_disputed(answer) and result.decision == "marked" for answer, result in rows),
        audit=_audit(current, question.budget, len(rows), len(automatic), later) if current else None,
        audits_set_aside=[_audit(own, question.budget, len(rows), None) for own in audits],
    )


def marking_of_sheet(
    exam: str, answers: Sequence[Answer], results: Sequence[Result], budgets: Mapping[str, Budget]
) -> Marking:
    rows: dict[str, list[tuple[Answer, Result]]] = {}
    for answer, result in zip(answers, results, strict=True):
        rows.setdefault(str(result.question), []).append((answer, result))
    questions = {
        name: _with_audits(marking_of(exam, [result for _, result in pairs], budgets[name]).questions[name], pairs)
        for name, pairs in rows.items()
    }
    return judge_marking(exam, questions)
