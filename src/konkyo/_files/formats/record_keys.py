"""Which keys of JSON records hold what: by the flags, or else as a table's columns would be guessed."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from konkyo._core.errors import InputError
from konkyo._core.records import LONE_CRITERION
from konkyo._files.asking import AmbiguityError
from konkyo._files.layout.columns import TableSample
from konkyo._files.layout.guessing import layout_of
from konkyo._files.layout.headers import meaning_of
from konkyo._files.limits import shown
from konkyo._files.options import ReadOptions

_MOST_KEYS = 200
_OWN_KEYS = ("scores", "second_scores", "evidence", "words", "extra", "picked")


def renamed(record: Any, options: ReadOptions) -> Any:
    """Apply the column flags to a record's keys."""
    if not isinstance(record, dict):
        return record
    record = dict(record)

    def take(key: str) -> Any:
        if key not in record:
            raise InputError(
                f"the record has no key {shown(key)}. Name one that every record has.",
                f"キー {shown(key)} がありません。すべてのレコードにあるキーを指定してください。",
            )
        return record.pop(key)

    own: dict[str, Any] = {}
    if options.ignore_columns:
        own["extra"] = {key: record.pop(key, None) for key in options.ignore_columns}
    if options.id_columns:
        own["id"] = "-".join(str(take(key)) for key in options.id_columns)
    if options.question_column:
        own["question"] = take(options.question_column)
    if options.text_columns:
        own["text"] = take(options.text_columns[0])
    for target, flags in (
        ("scores", options.score_columns),
        ("second_scores", options.second_score_columns),
        ("evidence", options.evidence_columns),
    ):
        for flag in flags:
            criterion, _, key = flag.rpartition("=")
            value = record.pop(key, None)
            named = criterion or (key if flags[1:] else LONE_CRITERION)
            own.setdefault(target, {})[named] = _cell(value) if isinstance(value, bool) else value
    return record | own


def _cell(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, default=str)


def as_table(records: Sequence[Any]) -> TableSample:
    """A column for each key that a flag can name."""
    records = [record for record in records if isinstance(record, dict)]
    every_key = dict.fromkeys(key for record in records for key in record)
    keys = [key for key in every_key if key not in _OWN_KEYS and "=" not in key and key == key.strip() != ""]
    keys = keys[: _MOST_KEYS + 1]
    return TableSample.of(keys, [[_cell(record.get(key)) for key in keys] for record in records])


def settled_by_values(records: Sequence[Any], options: ReadOptions) -> tuple[ReadOptions, list[str]]:
    """The options with what the values show, such as that "grade" holds the marks; and the unread keys like marks."""
    records = [record for record in records if isinstance(record, dict)]
    if any("scores" in record for record in records):
        return options, []
    keys = (table := as_table(records)).headers
    if set(keys) <= {"id", "question", "text", "score"} or keys[_MOST_KEYS:]:
        return options, []
    try:
        layout = layout_of(1, table, replace(options, text_columns=options.text_columns or ["text"] * ("text" in keys)))
    except AmbiguityError as question:
        fields = {field for choice in question.choices for field in choice.options}
        if {"score_columns", "ignore_columns"} <= fields:
            # In a table it counts that they stand right after the answers, but the order of keys says nothing.
            return options, list(question.choices[-1].options.get("ignore_columns", ()))
        if fields & {"score_columns", "question_column"}:
            raise _with_named_criteria(question) from None
        return options, []
    except InputError:
        return options, []  # The records' own checks say what is wrong, and where.
    scores = layout.questions[0].scores if len(layout.questions) == 1 else {}
    if not options.score_columns and any(meaning_of(keys[index]).kind != "score" for index in scores.values()):
        options = replace(options, score_columns=[f"{name}={keys[index]}" for name, index in scores.items()])
    if len(layout.question_names) == 1 and "question" not in keys and not options.question_column:
        key = keys[layout.question_names[0]]
        if meaning_of(key).kind != "question" and all(key in record for record in records):
            options = replace(options, question_column=key)
    return options, [keys[index] for index in layout.unused_marks]


def _with_named_criteria(question: AmbiguityError) -> AmbiguityError:
    """As in a table, the key A_score is to name the criterion A."""

    def named(keys: Sequence[str]) -> tuple[str, ...]:
        return tuple(f"{own}={key}" if "=" not in key and (own := meaning_of(key).subject) else key for key in keys)

    choices = [
        replace(choice, options={**choice.options, "score_columns": named(keys)})
        if (keys := choice.options.get("score_columns"))
        else choice
        for choice in question.choices
    ]
    return AmbiguityError(question.question, question.question_ja, choices)
