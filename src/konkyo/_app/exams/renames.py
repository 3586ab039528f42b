"""Which criteria of a new rubric are old ones under another name."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from konkyo._core.errors import InputError
from konkyo._core.rubric import OnlyIf, QuestionRubric

Renamed = Mapping[str, str]
"""From old names to new."""


def likely_renames(old: QuestionRubric, new: QuestionRubric) -> dict[str, str]:
    """A name that goes and one that comes are one criterion if they alone share a description, or else a place."""
    gone = [name for name in old.criteria if name not in new.criteria]
    come = [name for name in new.criteria if name not in old.criteria]
    renamed = {}
    for name in gone:
        said = old.criteria[name].description
        before = [own for own in gone if old.criteria[own].description == said]
        after = [own for own in come if new.criteria[own].description == said]
        if said and len(before) == len(after) == 1:
            renamed[name] = after[0]
    if len(old.criteria) == len(new.criteria):
        for before_name, name in zip(old.criteria, new.criteria, strict=True):
            if before_name in gone and name in come and before_name not in renamed and name not in renamed.values():
                renamed[before_name] = name
    return renamed


def checked_renames(question: str, renamed: Renamed, old: QuestionRubric, new: QuestionRubric) -> dict[str, str]:
    names = list(renamed.values())
    if not renamed.keys() <= old.criteria.keys() or not new.criteria.keys() >= {*names} or len({*names}) < len(names):
        raise InputError(
            f"Question {question}: each renaming must lead from a criterion that it has to one of its own in the "
            "new rubric.",
            f"設問 {question}: 名前の変更は、今ある観点から新しい採点基準の観点へ、1 対 1 で指定してください。",
        )
    return {before: after for before, after in renamed.items() if before != after}


def with_renamed_rules(rubric: QuestionRubric, renamed: Renamed) -> QuestionRubric:
    def name(own: str) -> str:
        return renamed.get(own, own)

    rules = tuple(
        replace(rule, criterion=name(rule.criterion), requires=tuple(map(name, rule.requires)))
        if isinstance(rule, OnlyIf)
        else rule
        for rule in rubric.rules
    )
    return replace(rubric, rules=rules)


def _without_aspects(rubric: QuestionRubric) -> QuestionRubric:
    """An aspect only names the subtotal that a mark goes to."""
    criteria = {name: replace(criterion, aspect=None) for name, criterion in rubric.criteria.items()}
    return replace(rubric, criteria=criteria, aspect=None)


def only_names_differ(old: QuestionRubric, new: QuestionRubric, renamed: Renamed) -> bool:
    old, new = _without_aspects(old), _without_aspects(new)
    criteria = {renamed.get(name, name): criterion for name, criterion in old.criteria.items()}
    return len(criteria) == len(old.criteria) and replace(with_renamed_rules(old, renamed), criteria=criteria) == new
