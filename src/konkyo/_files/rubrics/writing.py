"""Rubrics to plain data and to YAML."""

from __future__ import annotations

import re
import sys
from fractions import Fraction
from typing import Any

import yaml

from konkyo._core.records import plain_number
from konkyo._core.rubric import (
    Claim,
    Criterion,
    FullStop,
    Key,
    LengthLimit,
    OnlyIf,
    QuestionRubric,
    RequiredEnding,
    RequiredWords,
    Rubric,
    Rule,
    TermKey,
)
from konkyo._files.rubrics.word_lists import LIST_SEPARATOR, ONE_OR_SEVERAL

_OTHER_LINE_BREAKS = re.compile("[\r\x85\u2028\u2029\ufeff]")


def rubric_to_dict(rubric: Rubric) -> dict[str, Any]:
    """The rubric as JSON-ready data in the file format, without the keys that are at their defaults."""
    questions = {name: _question(question) for name, question in rubric.questions.items()}
    return {"version": version_of(rubric), "questions": questions}


def version_of(rubric: Rubric) -> int:
    """The oldest format that can hold the rubric."""
    questions = rubric.questions.values()
    criteria = [criterion for question in questions for criterion in question.criteria.values()]
    if any(isinstance(criterion.key, TermKey) and criterion.key.spelling for criterion in criteria):
        return 3
    additions = (each.claims or each.key or each.aspect or each.ignore_words for each in criteria)
    return 2 if any(additions) or any(question.aspect for question in questions) else 1


def rubric_to_yaml(rubric: Rubric) -> str:
    return yaml.dump(rubric_to_dict(rubric), Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=sys.maxsize)


def _filled(**fields: object) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value not in (None, "", [], {})}


def _question(question: QuestionRubric) -> dict[str, Any]:
    return _filled(
        prompt=question.prompt,
        model_answers=list(question.model_answers),
        criteria={name: _criterion(criterion) for name, criterion in question.criteria.items()},
        rules=[rule_to_data(rule) for rule in question.rules],
        aspect=question.aspect,
    )


def _criterion(criterion: Criterion) -> dict[str, Any]:
    return _filled(
        description=criterion.description,
        scores=[plain_number(score) for score in criterion.scores],
        key_phrases=list(criterion.key_phrases),
        claims=[claim_to_data(claim) for claim in criterion.claims],
        key=criterion.key and key_to_data(criterion.key),
        aspect=criterion.aspect,
        ignore_words=list(criterion.ignore_words),
    )


def claim_to_data(claim: Claim) -> str | dict[str, Any]:
    return claim.text if claim.points == 1 else {"text": claim.text, "points": plain_number(claim.points)}


def key_to_data(key: Key) -> dict[str, Any]:
    if isinstance(key, TermKey):
        return {"accept": list(key.accept), **_filled(spelling=key.spelling)}
    return _filled(
        number=_quantity(key.number),
        unit=key.unit,
        tolerance=_quantity(key.tolerance) or None,
        number_alone=None if key.number_alone is None else plain_number(key.number_alone),
        any_unit=key.any_unit or None,
    )


def _quantity(value: float) -> float | str:
    """With every digit kept, and a third as 1/3."""
    if value == int(value) and abs(value) < 1e15:
        return int(value)
    fraction = Fraction(value).limit_denominator(1000)
    is_recurring = float(f"{value:.14g}") != value and fraction.denominator > 1 and float(fraction) == value
    return str(fraction) if is_recurring else float(value)


def rule_to_data(rule: Rule) -> dict[str, Any]:
    match rule:
        case OnlyIf():
            at_least = None if rule.at_least is None else plain_number(rule.at_least)
            return {"criterion": rule.criterion, **_filled(only_if=list(rule.requires), at_least=at_least)}
        case LengthLimit():
            check = _filled(min_length=rule.minimum, max_length=rule.maximum, count=rule.count)
        case RequiredWords():
            words = [list(spellings) if len(spellings) > 1 else spellings[0] for spellings in rule.words]
            check = _filled(required_words=words, each=rule.each or None)
        case RequiredEnding():
            check = {"ends_with": list(rule.endings)}
        case FullStop():
            check = {"full_stop": True}
    return check | {"penalty": "zero" if rule.penalty == "zero" else plain_number(rule.penalty)}


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        """Indent lists under their key, as people do."""
        super().increase_indent(flow, False)


def _represent_text(dumper: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
    style: str | None
    if _OTHER_LINE_BREAKS.search(text) or text != text.strip():
        style = '"'
    elif "\n" in text:
        style = "|"
    else:
        style = "'" if LIST_SEPARATOR.search(text) or ONE_OR_SEVERAL.search(text) else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


def _represent_list(dumper: yaml.SafeDumper, items: list[object]) -> yaml.SequenceNode:
    on_one_line = all(isinstance(item, int | float) or (isinstance(item, str) and len(item) < 12) for item in items)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=on_one_line)


_Dumper.add_representer(str, _represent_text)
_Dumper.add_multi_representer(str, lambda dumper, text: _represent_text(dumper, str(text)))
_Dumper.add_representer(list, _represent_list)
