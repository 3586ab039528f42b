"""A blind audit in a spreadsheet: draw it, read the auditor's marks back, and give the record that the rows keep."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from konkyo._core.earlier import AUDITOR_DISAGREES, HANDED_BACK, Automatic, Check, Options, Signature
from konkyo._core.error_budget import Budget
from konkyo._core.errors import InputError, listed
from konkyo._core.messages import tr
from konkyo._core.records import Answer, Earlier, Mark, Result, by_question
from konkyo._core.rubric import QuestionRubric
from konkyo._files.results.audit_sheet import Drawn
from konkyo._grading.scales import check_answer
from konkyo._marking.audit import (
    FOR_A_SECOND_PERSON,
    Audit,
    Since,
    difference,
    disagreement,
    is_auditable,
    is_error,
    judged,
)
from konkyo._marking.record import Marking, QuestionMarking, Rows, judge_marking, record_of, without_failed_marks
from konkyo._marking.results import is_final, scores_in
from konkyo.decide._rules import apply_rules


def _is_by(check: Check, model: str) -> bool:
    """Whether the audit is of this model's marks. A mark whose record was lost names no model."""
    return not model or model in check.models.split(", ")


def is_covered(check: Check, earlier: Earlier | None, result: Result) -> bool:
    """Whether a standing automatic mark is one that an audit was drawn from."""
    return earlier is not None and earlier.audited == check.number and _is_by(check, result.model)


def _was_drawn_from(check: Check, earlier: Earlier) -> bool:
    """Whether an audit was drawn from a row's automatic mark, which a person may since have replaced."""
    return earlier.audited == check.number and earlier.automatic is not None and _is_by(check, earlier.automatic.model)


def changes_since(check: Check, budget: Budget, answers: Sequence[Answer]) -> Since:
    """What people have changed in one question's rows since an audit. It leaves the standing marks uncounted."""
    noted = [(a.earlier, a.scores) for a in answers if a.earlier and a.earlier.audited == check.number]
    gaps = (
        difference(earlier.automatic.scores, scores)
        for earlier, scores in noted
        # A rule may have changed the automatic scores, and would change a person's alike.
        if earlier.automatic and _was_drawn_from(check, earlier) and not earlier.check and not earlier.had_rules
    )
    # An appeal is about one student, and says nothing of the standard that people mark by.
    sample = [(e.sample_scores, e.sample_scores if e.appealed else scores) for e, scores in noted if e.sample_scores]
    return Since(
        standing=0,
        corrected=sum(is_error(gap, budget) for gap in gaps),
        sample=len(sample),
        revised=sum(difference(then, now) > 0 for then, now in sample),
    )


def _last_check(answers: Sequence[Answer]) -> Check | None:
    checks = (answer.earlier.check for answer in answers if answer.earlier and answer.earlier.check)
    return max(checks, key=lambda check: check.number, default=None)


def _population(answers: Sequence[Answer]) -> Iterator[tuple[Answer, Earlier, Result]]:
    for answer in answers:
        if not (earlier := answer.earlier) or not (result := earlier.result):
            continue
        if is_auditable(result, answer.scan) and not answer.scores.keys() >= result.criteria.keys():
            yield answer, earlier, result


def with_populations(answers: Sequence[Answer]) -> Sequence[Answer]:
    """Note on the rows what an audit that has just come back was drawn from, and how the sample was then marked."""
    if not any(answer.earlier and answer.earlier.check for answer in answers):
        return answers
    noted: dict[int, Earlier] = {}
    for rows in by_question(answers).values():
        check = _last_check(rows)
        if check is None or any(answer.earlier and answer.earlier.audited == check.number for answer in rows):
            continue
        # Rows that were added since the draw come last.
        standing = sorted(_population(rows), key=lambda row: row[1].place or 0)
        covered = [row for row in standing if _is_by(check, row[2].model)][: check.population - check.size]
        noted |= {id(answer): replace(earlier, audited=check.number) for answer, earlier, _ in covered}
        for answer in rows:
            if answer.earlier and answer.earlier.check and answer.earlier.check.number == check.number:
                noted[id(answer)] = replace(answer.earlier, audited=check.number)
            elif answer.earlier and answer.scores and (answer.earlier.drawn or not answer.picked):
                noted[id(answer)] = replace(answer.earlier, audited=check.number, sample_scores=answer.scores)
    return [replace(answer, earlier=noted[id(answer)]) if id(answer) in noted else answer for answer in answers]


def draw_audit(answers: Sequence[Answer], size: int, at: str) -> list[Drawn]:
    """Draw from each open question. The marks themselves fix the order, so drawing again is no luckier."""
    drawn = []
    for rows in by_question(with_populations([answer for answer in answers if not answer.absent])).values():
        population, last = list(_population(rows)), _last_check(rows)
        is_audited = last and all(is_covered(last, earlier, result) for _, earlier, result in population)
        if not population or is_audited or all(map(is_final, rows)):
            continue
        models = ", ".join(sorted({result.model for _, _, result in population} - {""}))
        number = last.number + 1 if last else 1
        budget = next((earlier.options.budget for _, earlier, _ in population if earlier.options), None)
        check = Check(number, at, models, len(population), min(size, len(population)), budget=budget)
        population.sort(key=lambda one: hashlib.sha256(f"{models} {number} {one[1].row}".encode()).digest())
        drawn += [
            Drawn(earlier.row, result.model, check, list(result.criteria), answer)
            for answer, earlier, result in population[:size]
        ]
    return drawn


def _check_whole(drawn: Sequence[Drawn]) -> None:
    """Refuse an audit that is unfinished or altered, so that nobody can stop at a good moment."""
    if unmarked := [row for row in drawn if not row.answer.scores.keys() >= set(row.criteria)]:
        first = unmarked[0]
        raise InputError(
            tr(
                "{where}: the audit is not finished. Mark {criteria} here; {count:,} of its {other_count:,} "
                "rows still lack a mark.",
                where=first.answer.where,
                criteria=listed(first.criteria),
                count=len(unmarked),
                other_count=len(drawn),
            )
        )
    for name in dict.fromkeys(row.answer.question for row in drawn):
        rows = [row for row in drawn if row.answer.question == name]
        if (
            len({row.check for row in rows}) > 1
            or not len(rows) == len({row.row for row in rows}) == rows[0].check.size
        ):
            raise InputError(
                tr(
                    "{where}: {size:,} answers to {name!r} were drawn, and the audit holds other rows. Put back "
                    "what was removed or added; `konkyo audit` draws the same answers again.",
                    where=rows[0].answer.where,
                    size=rows[0].check.size,
                    name=name,
                )
            )


def _disputed(answer: Answer, earlier: Earlier, given: Automatic, by_auditor: Mapping[str, float]) -> Result:
    marks = {name: Mark(score, 0.0, {score: 1.0}) for name, score in given.scores.items()}
    total = sum(given.scores.values())
    result = earlier.result or Result(
        id=answer.id, question=answer.question, total=total, decision="auto", criteria=marks, model=given.model
    )
    others = (reason for reason in result.reasons if reason.code not in (AUDITOR_DISAGREES, HANDED_BACK))
    reasons = (disagreement(given.scores, by_auditor), FOR_A_SECOND_PERSON, *others)
    return replace(result, decision="review", reasons=reasons)


def _checked(answer: Answer, earlier: Earlier, given: Automatic, drawn: Drawn, rubric: QuestionRubric) -> Answer:
    scores = {name: drawn.answer.scores[name] for name in drawn.criteria}
    check_answer(replace(drawn.answer, scores=scores), rubric)
    by_auditor = apply_rules(rubric, answer.text, scores).scores
    gap, before = difference(given.scores, by_auditor), earlier.check
    check = drawn.check._replace(difference=gap)
    if before and before.number == check.number:
        if before.difference == gap:
            return answer
        check = check._replace(redone=before.redone + 1)
    earlier = replace(earlier, check=check)
    if answer.scores.keys() >= scores.keys():
        # A person who has marked the row since the draw has the last word, unless it is this auditor's earlier mark.
        if before is None or before.difference or difference(given.scores, answer.scores):
            return replace(answer, picked=True, earlier=replace(earlier, result=None))
        answer = replace(answer, scores={}, picked=False)
    if gap:
        return replace(answer, earlier=replace(earlier, result=_disputed(answer, earlier, given, by_auditor)))
    return replace(answer, scores=scores | dict(answer.scores), picked=True, earlier=replace(earlier, result=None))


def with_audit(
    answers: Sequence[Answer], drawn: Sequence[Drawn], rubrics: Mapping[str, QuestionRubric]
) -> Sequence[Answer]:
    """Read an audit back. A mark that the auditor gave too is confirmed, and any other waits for a second person."""
    _check_whole(drawn)
    answers = list(answers)
    places = {answer.earlier.row: (at, answer.earlier) for at, answer in enumerate(answers) if answer.earlier}
    for row in drawn:
        at, earlier = places.get(row.row, (0, None))
        if earlier is None or earlier.automatic is None or earlier.automatic.model != row.model:
            raise InputError(
                tr(
                    "{where}: the sheet does not hold the automatic mark that this row checks. Give the sheet "
                    "that the audit was drawn from, or a later output of it that was not marked afresh.",
                    where=row.answer.where,
                )
            )
        if earlier.automatic.scores.keys() != set(row.criteria):
            raise InputError(
                tr(
                    "{where}: the audit was drawn when the criteria were called {criteria}. Give the sheet that "
                    "it was drawn from, and rename them in this run's output.",
                    where=row.answer.where,
                    criteria=listed(row.criteria),
                )
            )
        answers[at] = _checked(answers[at], earlier, earlier.automatic, row, rubrics[answers[at].question])
    return with_populations(answers)


def _gap(earlier: Earlier, result: Result) -> float | None:
    """The gap between a person's mark and the automatic one that it replaced."""
    if earlier.automatic is None or result.decision != "marked":
        return None
    return difference(earlier.automatic.scores, scores_in(result))


def _since(check: Check, budget: Budget, rows: Rows) -> Since:
    automatic = [(answer.earlier, result) for answer, result in rows if is_auditable(result, answer.scan)]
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
    return replace(question, audit=current, audits_set_aside=set_aside)


def signature_on(answers: Sequence[Answer]) -> Signature | None:
    """Who finalised one question's rows. A row that has been added since opens the question again."""
    signatures = {answer.earlier.finalised if answer.earlier else None for answer in answers}
    return signatures.pop() if len(signatures) == 1 else None


def _record(rows: Rows, options: Options) -> QuestionMarking:
    finalised = signature_on([answer for answer, _ in rows])
    return _with_audits(replace(record_of(rows, options.budget), tests=options.tests.taken, finalised=finalised), rows)


def marking_of_sheet(
    exam: str, answers: Sequence[Answer], results: Sequence[Result], options: Mapping[str, Options]
) -> Marking:
    """The record of each question, as its rows and its `options` keep it, with the verdict."""
    rows: dict[str, list[tuple[Answer, Result]]] = {}
    for answer, result in zip(with_populations(answers), results, strict=True):
        if result.decision != "absent":
            rows.setdefault(str(result.question), []).append((answer, result))
    questions = {name: _record(pairs, options.get(name, Options())) for name, pairs in rows.items()}
    return judge_marking(exam, questions)


def final_results(answers: Sequence[Answer], results: Sequence[Result]) -> Sequence[Result]:
    """The results to give out, which lack the automatic marks that the sheet remembers to have failed an audit."""
    if not any(answer.earlier and answer.earlier.check for answer in answers):
        return results
    return without_failed_marks(answers, results, marking_of_sheet("", answers, results, {}))
