"""A blind audit of the automatic marks in a marked sheet: the draw, and the auditor's marks coming back."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from konkyo._core.earlier import Automatic, Check
from konkyo._core.errors import InputError, listed
from konkyo._core.records import Answer, Earlier, Result, by_question, plain_number
from konkyo._core.rubric import QuestionRubric
from konkyo._files.results.audit_sheet import Drawn
from konkyo._grading.scales import check_answer
from konkyo.decide._rules import apply_rules


def rests_on_a_model(result: Result) -> bool:
    return result.decision == "auto" and not all(mark.by_key or mark.by_person for mark in result.criteria.values())


def given_since(check: Check, automatic: Sequence[Result]) -> int:
    """How many of a question's automatic marks an audit was not drawn from, as far as can be told."""
    audited, models = set(check.models.split(", ")), {result.model for result in automatic} - {""}
    if models and not models & audited:
        return len(automatic)
    covered = sum(not result.model or result.model in audited for result in automatic)
    return len(automatic) - min(covered, check.population - check.size)


def _population(answers: Sequence[Answer]) -> Iterator[tuple[Answer, Earlier, Result]]:
    for answer in answers:
        if not (earlier := answer.earlier) or not (result := earlier.result):
            continue
        if rests_on_a_model(result) and not answer.scores.keys() >= result.criteria.keys():
            yield answer, earlier, result


def draw_audit(answers: Sequence[Answer], size: int, at: str) -> list[Drawn]:
    """The marks themselves fix the order of the draw, so drawing again never gives a luckier sample."""
    drawn = []
    for own in by_question(answers).values():
        population = list(_population(own))
        last = max((answer.earlier.check for answer in own if answer.earlier and answer.earlier.check), default=None)
        if not population or (last and not given_since(last, [result for _, _, result in population])):
            continue
        models = ", ".join(sorted({result.model for _, _, result in population} - {""}))
        number = last.number + 1 if last else 1
        check = Check(number, at, models, len(population), min(size, len(population)))
        population.sort(key=lambda one: hashlib.sha256(f"{models} {number} {one[1].row}".encode()).digest())
        drawn += [
            Drawn(earlier.row, result.model, check, list(result.criteria), answer)
            for answer, earlier, result in population[:size]
        ]
    return drawn


def _check_whole(drawn: Sequence[Drawn]) -> None:
    """No result is given before the end, so that nobody can stop at a good moment."""
    if unmarked := [own for own in drawn if not own.answer.scores.keys() >= set(own.criteria)]:
        first = unmarked[0]
        raise InputError(
            f"{first.answer.where}: the audit is not finished. Mark {listed(first.criteria)} here; "
            f"{len(unmarked):,} of its {len(drawn):,} rows still lack a mark."
        )
    for name in dict.fromkeys(own.answer.question for own in drawn):
        rows = [own for own in drawn if own.answer.question == name]
        if (
            len({own.check for own in rows}) > 1
            or not len(rows) == len({own.row for own in rows}) == rows[0].check.size
        ):
            raise InputError(
                f"{rows[0].answer.where}: {rows[0].check.size:,} answers to {name!r} were drawn, and the audit holds "
                "other rows. Put back what was removed or added; `konkyo audit` draws the same answers again."
            )


def _checked(answer: Answer, earlier: Earlier, given: Automatic, own: Drawn, rubric: QuestionRubric) -> Answer:
    scores = {name: own.answer.scores[name] for name in own.criteria}
    check_answer(replace(own.answer, scores=scores), rubric)
    wanted = apply_rules(rubric, answer.text, scores).scores
    difference = plain_number(sum(abs(score - given.scores.get(name, score)) for name, score in wanted.items()))
    check, before = own.check._replace(difference=difference), earlier.check
    if before and before.number == check.number:
        check = check._replace(redone=before.redone + (before.difference != difference))
    # A person who has marked the row since the draw has the last word on it.
    is_auditors = earlier.result is not None or (before is not None and before.difference != difference)
    marks = scores | dict(answer.scores) if earlier.result else scores if is_auditors else answer.scores
    return replace(answer, scores=marks, picked=True, earlier=replace(earlier, result=None, check=check))


def with_audit(
    answers: Sequence[Answer], drawn: Sequence[Drawn], rubrics: Mapping[str, QuestionRubric]
) -> list[Answer]:
    """The auditor's marks replace the automatic ones, and each row keeps how far apart the two were."""
    _check_whole(drawn)
    answers = list(answers)
    places = {answer.earlier.row: (at, answer.earlier) for at, answer in enumerate(answers) if answer.earlier}
    for own in drawn:
        at, earlier = places.get(own.row, (0, None))
        if earlier is None or earlier.automatic is None or earlier.automatic.model != own.model:
            raise InputError(
                f"{own.answer.where}: the sheet does not hold the automatic mark that this row checks. Give the "
                "sheet that the audit was drawn from, or a later output of it that was not marked afresh."
            )
        if earlier.automatic.scores.keys() != set(own.criteria):
            raise InputError(
                f"{own.answer.where}: the audit was drawn when the criteria were called {listed(own.criteria)}. Give "
                "the sheet that it was drawn from, and rename them in this run's output."
            )
        answers[at] = _checked(answers[at], earlier, earlier.automatic, own, rubrics[answers[at].question])
    return answers
