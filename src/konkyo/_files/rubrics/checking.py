"""A model answer that breaks a rule is the plainest sign that the rule was mistyped."""

from __future__ import annotations

from konkyo._core.records import Reason
from konkyo._core.rubric import Rubric
from konkyo._files.rubrics.nodes import shown
from konkyo.decide._rules import apply_rules


def rubric_notes(rubric: Rubric) -> list[Reason]:
    """A note for each rule that one of the rubric's own model answers breaks."""
    return [
        Reason(
            "rubric.model_answer_breaks_rule",
            f"Question {shown(name)}: model answer {number} breaks a rule, so check the rule. {reason.message}",
            f"設問 {shown(name)}: 解答例 {number} がルールに反します。確かめてください。{reason.message_ja}",
        )
        for name, question in rubric.questions.items()
        for number, model_answer in enumerate(question.model_answers, start=1)
        for reason in apply_rules(question, model_answer, {}).reasons
    ]
