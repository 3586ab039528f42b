"""Whether a rubric fits a sheet. A misspelt name would otherwise switch its rules off without a word."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from konkyo._core.errors import InputError
from konkyo._core.records import Answer, Reason, by_question, plain_number
from konkyo._core.rubric import OnlyIf, QuestionRubric, Rubric
from konkyo._rubrics.nodes import shown
from konkyo._rubrics.rules import apply_rules


def check_rubric(rubric: Rubric, answers: Iterable[Answer]) -> tuple[Reason, ...]:
    """Refuse a mark that is off the rubric's scale, and return notes on whatever else does not fit."""
    notes: list[Reason] = []
    for name, group in by_question(answers).items():
        if (question := rubric.questions.get(name)) is not None:
            _check_scores(question, group)
            notes += [*_unmarked_criteria(name, question, group), *_model_answers_at_fault(name, question)]
        elif rubric.questions:
            listed = _listed(rubric.questions)
            notes.append(
                Reason(
                    "rubric.question_missing",
                    f"The rubric has no question {shown(name)}, so it is marked without one. The rubric has {listed}.",
                    f"採点基準に設問 {shown(name)} がないため、採点基準なしで採点します。採点基準にある設問: {listed}",
                )
            )
    return tuple(notes)


def _listed(names: Iterable[str]) -> str:
    every = list(names)
    return ", ".join(shown(name) for name in every[:10]) + (", …" if len(every) > 10 else "")


def _check_scores(question: QuestionRubric, answers: Sequence[Answer]) -> None:
    scales = {
        name: [plain_number(score) for score in criterion.scores] for name, criterion in question.criteria.items()
    }
    for answer in answers:
        for name, score in (*answer.scores.items(), *answer.second_scores.items()):
            if (allowed := scales.get(name)) and plain_number(score) not in allowed:
                raise InputError(
                    f"{answer.where}: {shown(name)} scores {score:g}, but the rubric allows {allowed}. "
                    "Correct the mark, or add it to the rubric's scores.",
                    f"{answer.where}: {shown(name)} が {score:g} 点ですが、採点基準の点は {allowed} です。"
                    "点を直すか、採点基準の scores に加えてください。",
                )


def _unmarked_criteria(name: str, question: QuestionRubric, answers: Sequence[Answer]) -> Iterator[Reason]:
    marked = dict.fromkeys(criterion for answer in answers for criterion in answer.scores)
    if marked and (unmarked := [criterion for criterion in question.criteria if criterion not in marked]):
        yield Reason(
            "rubric.criterion_unmarked",
            f"Question {shown(name)}: the rubric lists {_listed(unmarked)}, but the sheet has marks only for "
            f"{_listed(marked)}. Check that the names agree.",
            f"設問 {shown(name)}: 採点基準の観点 {_listed(unmarked)} の点が答案ファイルにありません"
            f"（点があるのは {_listed(marked)}）。名前が合っているか確かめてください。",
        )


def _model_answers_at_fault(name: str, question: QuestionRubric) -> Iterator[Reason]:
    rules_of_form = QuestionRubric(rules=tuple(rule for rule in question.rules if not isinstance(rule, OnlyIf)))
    for number, model_answer in enumerate(question.model_answers, start=1):
        for reason in apply_rules(rules_of_form, model_answer, {}).reasons:
            yield Reason(
                "rubric.model_answer_breaks_rule",
                f"Question {shown(name)}: model answer {number} breaks a rule, so check the rule. {reason.message}",
                f"設問 {shown(name)}: 解答例 {number} がルールに反します。確かめてください。{reason.message_ja}",
            )
