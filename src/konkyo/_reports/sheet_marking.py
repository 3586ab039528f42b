"""How a sheet's marks were given, with the audits that its rows remember."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from konkyo._core.budget import Budget
from konkyo._core.earlier import Check
from konkyo._core.records import Answer, Earlier, Result
from konkyo._grading.auditing import changes_since, is_covered, with_populations
from konkyo._grading.rounds import is_overwritten, scores_in
from konkyo._marking.audit import Audit, Since, difference, is_error, judged, rests_on_a_model
from konkyo._marking.second_markers import awaits_a_third_mark
from konkyo._reports.marking import Marking, QuestionMarking, judge_marking, marking_of, without_failed_marks

Rows = Sequence[tuple[Answer, Result]]


def _gap(earlier: Earlier, result: Result) -> float | None:
    """Between a person's mark and the automatic one that it replaced."""
    if earlier.automatic is None or result.decision != "marked":
        return None
    return difference(earlier.automatic.scores, scores_in(result))


def _since(check: Check, budget: Budget, rows: Rows) -> Since:
    automatic = [(answer.earlier, result) for answer, result in rows if rests_on_a_model(result)]
    later = sum(not is_covered(check, earlier, result) for earlier, result in automatic)
    return changes_since(check, budget, [answer for answer, _ in rows])._replace(standing=len(automatic), later=later)


def _audit(check: Check, budget: Budget, rows: Rows) -> Audit:
    """The audit that `check` is part of, as it was found."""
    drawn = [
        (found.difference, found.redone, _gap(answer.earlier, result))
        for answer, result in rows
        if answer.earlier and (found := answer.earlier.check) and found.number == check.number
    ][: check.size]
    return Audit(
        model=check.models,
        at=check.at,
        population=check.population,
        size=check.size,
        checked=check.size,
        # A row that has gone from the sheet may have been a wrong one.
        errors=check.size - sum(not is_error(gap, budget) for gap, _, _ in drawn),
        bound=None,
        earlier_audits=check.number - 1,
        redone=sum(redone for _, redone, _ in drawn),
        budget=budget,
        overruled=sum(gap > 0 and final == 0 for gap, _, final in drawn),
    )


def _with_audits(question: QuestionMarking, rows: Rows) -> QuestionMarking:
    checks = {a.earlier.check.number: a.earlier.check for a, _ in rows if a.earlier and a.earlier.check}
    current, set_aside = None, []
    for number, check in sorted(checks.items()):
        audit = _audit(check, check.budget or question.budget, rows)
        since = _since(check, audit.budget, rows)
        # An audit counts while any mark that it was drawn from stands, so a late answer cannot bury a failure.
        if number == max(checks) and (since.later < since.standing or not since.standing):
            current = judged(audit, len(rows), since)
        else:
            set_aside.append(judged(audit, len(rows)))
    return replace(
        question,
        appeals=sum(is_overwritten(answer, result) for answer, result in rows),
        disputed=sum(awaits_a_third_mark(answer) and result.decision == "marked" for answer, result in rows),
        audit=current,
        audits_set_aside=set_aside,
    )


def marking_of_sheet(
    exam: str, answers: Sequence[Answer], results: Sequence[Result], budgets: Mapping[str, Budget]
) -> Marking:
    rows: dict[str, list[tuple[Answer, Result]]] = {}
    for answer, result in zip(with_populations(answers), results, strict=True):
        rows.setdefault(str(result.question), []).append((answer, result))
    questions = {}
    for name, pairs in rows.items():
        counted = marking_of(exam, [result for _, result in pairs], budgets.get(name, Budget()))
        questions[name] = _with_audits(counted.questions[name], pairs)
    return judge_marking(exam, questions)


def final_results(answers: Sequence[Answer], results: Sequence[Result]) -> Sequence[Result]:
    """The results to give out, which lack the automatic marks that the sheet remembers to have failed an audit."""
    if not any(answer.earlier and answer.earlier.check for answer in answers):
        return results
    return without_failed_marks(results, marking_of_sheet("", answers, results, {}))
