"""Say what was made of a table, and where a rubric does not fit its total or its sheet."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from konkyo._core.keys import Key
from konkyo._core.messages import Text, join, tr
from konkyo._core.question_names import match_names
from konkyo._core.records import Reason, Unnamed, plain_number
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._files.rubrics.guide_lines import rule_in_words
from konkyo._text.claims import unread_notes
from konkyo.decide._keys import NumberKey, TermKey

_MOST_NAMED = 12


def _key_in_words(key: Key) -> Text:
    """Word a key with the part scores that the table's notes gave it."""
    parts = [key.in_words()]
    if isinstance(key, TermKey) and not key.choices() and not key.tests_spelling:
        parts.append(tr("you decide on any other §table"))
    if isinstance(key, NumberKey) and key.number_alone is not None:
        n = plain_number(key.number_alone)
        parts.append(tr("no unit: {n}", n=n) if key.review_wrong_unit else tr("no unit or a wrong one: {n}", n=n))
    if isinstance(key, NumberKey) and key.significant_figures:
        parts.append(tr("other figures: {n}", n=plain_number(key.other_figures or 0)))
    return join(parts, "; ", "／")


def marking_in_words(question: QuestionRubric) -> Text:
    """Say in one line how a question is marked."""
    if question.award:
        return tr("Full marks for everyone §table") if question.award == "everyone" else tr("Not counted §table")
    if question.marks_only:
        return tr("You type the marks §table")
    keys = [_key_in_words(criterion.key) for criterion in question.criteria.values() if criterion.key]
    return join(
        [*(keys or [tr("You mark it, with suggestions §table")]), *map(rule_in_words, question.rules)], "; ", "／"
    )


def _names(names: Iterable[str]) -> Text:
    listed = [name[:30] for name in names]
    return join([*listed[:_MOST_NAMED], "…" * bool(listed[_MOST_NAMED:])], ", ", "、")


def counted_points(questions: Iterable[QuestionRubric]) -> float:
    return round(sum(question.full_marks for question in questions if question.award != "dropped"), 6)


def total_remarks(rubric: Rubric) -> list[Reason]:
    """Point out points that do not add up to the stated total, with or without the dropped questions."""
    questions = rubric.questions.values()
    every = round(sum(question.full_marks for question in questions), 6)
    if rubric.total in (None, counted_points(questions), every):
        return []
    assert rubric.total is not None
    message = tr(
        "The points add up to {sum}, but the stated total is {total}. Check each question's points.",
        sum=plain_number(every),
        total=plain_number(rubric.total),
    )
    return [Reason("rubric.total", message)]


def name_remarks(rubric: Rubric, names: Collection[str]) -> list[Reason]:
    """Name the questions that only the rubric has, and those that only the sheet has."""
    if not names or not rubric.questions or all(isinstance(name, Unnamed) for name in names):
        return []
    matched, remarks = match_names(rubric.questions, names), []
    if spare := [name for name, each in rubric.questions.items() if name not in matched and not each.marks_only]:
        message = tr(
            "The sheet has no question like {names}, so that part of the rubric is not used.", names=_names(spare)
        )
        remarks.append(Reason("rubric.spare", message))
    if lacking := [name for name in names if name not in matched.values()]:
        message = tr("The rubric has no question like {names}. Give it the same name in both.", names=_names(lacking))
        remarks.append(Reason("rubric.lacking", message))
    return remarks


def unread_remarks(question: QuestionRubric) -> list[Reason]:
    notes = join((note.text for note in unread_notes(question)), " / ", "／")
    message = tr("Not understood, so a person marks what it may affect: {notes}", notes=notes)
    return [Reason("rubric.unread", message)] if notes else []
