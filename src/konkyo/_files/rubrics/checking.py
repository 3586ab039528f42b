"""Signs that a rubric was mistyped: a model answer that breaks a rule, or a word that should not be ignored."""

from __future__ import annotations

from konkyo._core.records import Reason
from konkyo._core.rubric import Rubric
from konkyo._files.rubrics.nodes import shown
from konkyo._text.ignored_words import doubtful_words
from konkyo.decide._rules import apply_rules


def rubric_notes(rubric: Rubric) -> list[Reason]:
    return [*_on_model_answers(rubric), *_on_ignored_words(rubric)]


def _on_ignored_words(rubric: Rubric) -> list[Reason]:
    return [
        Reason(doubt.code, f"{name}: {doubt.message}", f"{name}: {doubt.message_ja}")
        for question in rubric.questions.values()
        for name in question.criteria
        for doubt in doubtful_words(question, name)
    ]


def _on_model_answers(rubric: Rubric) -> list[Reason]:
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
