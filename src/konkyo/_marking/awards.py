"""A question that is dropped, or whose points are given to everyone (全員正解).

An award lies over the marks and replaces none, so it can be taken back with nothing lost.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from konkyo._core.earlier import AWARDED, WAIVED, is_awarded
from konkyo._core.messages import tr
from konkyo._core.records import Answer, Reason, Result
from konkyo._core.rubric import Award, QuestionRubric
from konkyo._marking.results import Verdict, build_result

AWARD_TEXTS = {
    "everyone": tr("Everyone gets full marks for this question."),
    "dropped": tr("This question is dropped, and counts for nobody."),
}


def recorded_awards(answers: Iterable[Answer]) -> dict[str, Award]:
    """By question, the awards that an earlier run or an export left in a sheet's records."""
    return {one.question: one.earlier.award for one in answers if one.earlier and one.earlier.award}


def with_standing_awards(
    rubrics: Mapping[str, QuestionRubric], awards: Mapping[str, Award]
) -> dict[str, QuestionRubric]:
    """Keep earlier awards where the rubric states none, since the teacher's table was written before them."""
    return {name: replace(rubric, award=rubric.award or awards.get(name)) for name, rubric in rubrics.items()}


def without_award(result: Result, answer: Answer, rubric: QuestionRubric) -> Result:
    """The automatic mark that lies beneath an award, with the rules applied again."""
    if not is_awarded(result):
        return result
    reasons = tuple(reason for reason in result.reasons if reason.code not in (AWARDED, WAIVED))
    return build_result(answer, rubric, Verdict(result.criteria, result.confidence, reasons, True), result.model)


def with_award(result: Result, rubric: QuestionRubric) -> Result:
    """Give a finished result the total that its question's award says, if there is one. It then needs no person.

    The criteria keep their scores, and a student who was absent gets nothing.
    """
    if rubric.award is None or is_awarded(result) or result.decision == "absent":
        return result
    is_unmarked = result.decision == "review"
    # A rule of form no longer costs anything. A condition's reason stays, since its points have left the scores.
    others = (r for r in result.reasons if not r.code.startswith("rule.") or r.code == "rule.only_if")
    return replace(
        result,
        total=rubric.full_marks if rubric.award == "everyone" else 0.0,
        decision="auto" if is_unmarked else result.decision,
        reasons=(Reason(WAIVED if is_unmarked else AWARDED, AWARD_TEXTS[rubric.award]), *others),
    )
