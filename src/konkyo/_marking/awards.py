"""A question that is dropped, or whose points are given to everyone (全員正解).

An award lies over the marks and replaces none, so it can be taken back with nothing lost.
"""

from __future__ import annotations

from dataclasses import replace

from konkyo._core.earlier import AWARDED, WAIVED, is_awarded
from konkyo._core.messages import tr
from konkyo._core.records import Reason, Result
from konkyo._core.rubric import QuestionRubric

AWARD_TEXTS = {
    "everyone": tr("Everyone gets full marks for this question."),
    "dropped": tr("This question is dropped, and counts for nobody."),
}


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
