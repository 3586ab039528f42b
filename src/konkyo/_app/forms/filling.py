"""A question's rubric to its form."""

from __future__ import annotations

from collections.abc import Iterable

from konkyo._app.forms.fields import ClaimForm, CriterionForm, KeyForm, QuestionForm, RuleForm
from konkyo._app.forms.numbers import as_typed, quantity_as_typed
from konkyo._app.forms.words import words_as_typed
from konkyo._core.rubric import (
    Claim,
    FullStop,
    Key,
    LengthLimit,
    NumberKey,
    OnlyIf,
    QuestionRubric,
    RequiredEnding,
    RequiredWords,
    Rule,
    TermKey,
)


def question_form(name: str, question: QuestionRubric) -> QuestionForm:
    criteria = [
        CriterionForm(
            id=number,
            saved_as=own,
            name=own,
            description=criterion.description,
            scores=as_typed(criterion.scores),
            phrases="\n".join(criterion.key_phrases),
            ignored="\n".join(criterion.ignore_words),
            aspect=criterion.aspect or "",
            claims=claim_forms(criterion.claims),
            key=key_form(criterion.key),
        )
        for number, (own, criterion) in enumerate(question.criteria.items())
    ]
    return QuestionForm(
        name=name,
        prompt=question.prompt,
        model_answers=list(question.model_answers) or [""],
        aspect=question.aspect or "",
        criteria=criteria,
        rules=[_rule_form(rule, list(question.criteria)) for rule in question.rules],
    )


def claim_forms(claims: Iterable[Claim]) -> list[ClaimForm]:
    return [ClaimForm(text=claim.text, points=as_typed([claim.points])) for claim in claims]


def key_form(key: Key | None) -> KeyForm:
    match key:
        case TermKey():
            return KeyForm(kind="term", accept="\n".join(key.accept), spelling=key.spelling or "")
        case NumberKey():
            return KeyForm(
                kind="number",
                number=quantity_as_typed(key.number),
                unit=key.unit,
                tolerance=quantity_as_typed(key.tolerance) if key.tolerance else "",
                number_alone=_optional(key.number_alone),
                any_unit=key.any_unit,
            )
    return KeyForm()


def _optional(number: float | None) -> str:
    return "" if number is None else as_typed([number])


def _rule_form(rule: Rule, names: list[str]) -> RuleForm:
    match rule:
        case OnlyIf():
            criterion, *requires = map(names.index, (rule.criterion, *rule.requires))
            return RuleForm(kind="only_if", criterion=criterion, requires=requires, at_least=_optional(rule.at_least))
        case LengthLimit():
            minimum, maximum = _optional(rule.minimum), _optional(rule.maximum)
            form = RuleForm(kind="length", minimum=minimum, maximum=maximum, count=rule.count)
        case RequiredWords():
            form = RuleForm(kind="required_words", words=words_as_typed(rule.words), each=rule.each)
        case RequiredEnding():
            form = RuleForm(kind="ends_with", words=words_as_typed(tuple((ending,) for ending in rule.endings)))
        case FullStop():
            form = RuleForm(kind="full_stop")
    if rule.penalty == "zero":
        form.zero = True
    else:
        form.penalty = as_typed([rule.penalty])
    return form
