"""Read rubric files, and point out signs that one was mistyped. The modules here also draft and write them."""

from __future__ import annotations

import os
from pathlib import Path

from konkyo._core.keys import Key
from konkyo._core.messages import join, tr
from konkyo._core.records import Reason
from konkyo._core.rubric import Rubric
from konkyo._files.rubrics.drafting import draft_rubric, propose_rubric
from konkyo._files.rubrics.key_table import is_key_table, is_tabular
from konkyo._files.rubrics.key_table.remarks import unread_remarks
from konkyo._files.rubrics.schema import key_of, rubric_of
from konkyo._files.rubrics.syntax import escaped, file_text, parse_data, parse_text
from konkyo._files.rubrics.writing import draft_to_yaml, rubric_to_dict, rubric_to_yaml
from konkyo._text.claims import missing_rules
from konkyo._text.ignored_words import doubtful_words
from konkyo.decide._rules import apply_rules

__all__ = [
    "draft_rubric",
    "draft_to_yaml",
    "is_key_table",
    "key_from_dict",
    "parse_rubric",
    "propose_rubric",
    "read_rubric",
    "rubric_from_dict",
    "rubric_notes",
    "rubric_to_dict",
    "rubric_to_yaml",
]


def read_rubric(path: str | os.PathLike[str]) -> Rubric:
    """Read a rubric in YAML or JSON, or a teacher's table of right answers, in any of the usual encodings."""
    if is_tabular(file := Path(path)):
        from konkyo._files.rubrics.key_table.questions import rubric_of_table
        from konkyo._files.rubrics.key_table.reading import read_key_table

        return rubric_of_table(read_key_table(file), file.name)
    return parse_rubric(file_text(file), str(path))


def parse_rubric(text: str, origin: str = "rubric") -> Rubric:
    """Read YAML or JSON text. `origin` names it in messages."""
    return rubric_of(parse_text(text, origin))


def rubric_from_dict(data: object, origin: str = "rubric") -> Rubric:
    """Read what `rubric_to_dict` gives, with the same checks as for a file."""
    return rubric_of(parse_data(data, origin))


def key_from_dict(data: object, origin: str = "key") -> Key:
    """Read what stands under a criterion's `key`, with the same checks as for a file.

    >>> key_from_dict({"in_order": ["B", "A", "C"]}).in_words()
    'B → A → C (in this order; all needed)'
    """
    return key_of(parse_data(data, origin))


def rubric_notes(rubric: Rubric) -> list[Reason]:
    """Point out a note that was not understood, a model answer that breaks a rule, and a word wrongly ignored."""
    unread = [remark for question in rubric.questions.values() for remark in unread_remarks(question)]
    unread += [
        Reason(
            "rubric.missing_rule",
            tr(
                "Question {name}: “{words}” is not among the rules, so a person marks the answers that break it. "
                "`konkyo rubric` writes it as a rule.",
                name=escaped(name),
                words=words,
            ),
        )
        for name, question in rubric.questions.items()
        for words, _ in missing_rules(question)
    ]
    breaches = [
        Reason(
            "rubric.model_answer_breaks_rule",
            tr(
                "Question {name}: model answer {number} breaks a rule, so check the rule. {reason}",
                name=escaped(name),
                number=number,
                reason=reason.text,
            ),
        )
        for name, question in rubric.questions.items()
        for number, model_answer in enumerate(question.model_answers, start=1)
        for reason in apply_rules(question, model_answer, {}).reasons
    ]
    return (
        unread
        + breaches
        + [
            Reason(doubt.code, join([name, doubt.text], ": ", ": "))
            for question in rubric.questions.values()
            for name in question.criteria
            for doubt in doubtful_words(question, name)
        ]
    )
