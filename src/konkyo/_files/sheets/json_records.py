"""Turn one JSON record into an answer, and tell which of its keys hold what."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

from konkyo._core.errors import InputError
from konkyo._core.messages import Text, tr
from konkyo._core.records import DEFAULT_QUESTION, LONE_CRITERION, Answer, Span, plain_number
from konkyo._core.scan import Scan
from konkyo._files.refusals import MAX_SCORE, AmbiguityError, check_answer_length, located, shown
from konkyo._files.sheets.layout.columns import TableSample
from konkyo._files.sheets.layout.guessing import layout_of
from konkyo._files.sheets.layout.headers import comment_subject, fold, meaning_of
from konkyo._files.sheets.layout.mark_checks import marker_columns
from konkyo._files.sheets.mark_cells import NUMBERS, Notation, read_quotations
from konkyo._files.sheets.options import ReadOptions

_UNMARKED_KEYS = frozenset(("id", "question", "text"))
_KEYS = _UNMARKED_KEYS | frozenset(
    ("scores", "second_scores", "evidence", "marks_by", "words", "extra", "picked", "scan")
)
_KEY_OF_KIND = {"score": "scores", "second": "second_scores", "evidence": "evidence"}
_SURROGATE = re.compile("[\ud800-\udfff]")

_MOST_KEYS = 200
_STRUCTURED_KEYS = ("scores", "second_scores", "evidence", "marks_by", "words", "extra", "picked", "scan")


def answer_from_record(record: object, origin: str, default_id: str) -> Answer:
    """Turn a sheet record into an answer, or refuse it with `origin` in front."""
    try:
        return parse_record(record, origin, default_id)
    except InputError as error:
        raise located(error, origin) from None


def wrong_shape(key: str, value: object, example: str) -> InputError:
    found = Text(shown(json.dumps(value, ensure_ascii=False, default=str))[1:-1], shown(value))
    return InputError(tr("{key} is {found}, but must look like {example}.", key=key, found=found, example=example))


def parse_record(
    record: object, origin: str, default_id: str, notation: Callable[[str], Notation] = lambda _: NUMBERS
) -> Answer:
    """Check a sheet record and turn it into an answer. `notation` gives each criterion's."""
    if not isinstance(record, dict):
        raise wrong_shape(tr("the record"), record, '{"text": "…"}')
    comment, absent = "", None
    if isinstance(record.get("absent"), bool):
        record, absent = {key: value for key, value in record.items() if key != "absent"}, record["absent"]
    if not isinstance(record.get("scan", {}), dict):  # The user's own note, such as a file's name.
        record = {**record, "extra": _extra(record.get("extra")) | {"scan": record["scan"]}}
        del record["scan"]
    if not record.keys() <= _KEYS:
        key = next((key for key, value in record.items() if isinstance(value, str) and _is_comment(key)), None)
        comment = "" if key is None else _string(record[key], '"comment"')
        if key == "comment" and "extra" in record:  # As `to_record` writes it, with the carried columns apart.
            record = {name: value for name, value in record.items() if name != key}
        record = _with_standard_keys(record)
    if "text" not in record:
        raise InputError(tr('the record has no "text". Put the answer under that key.'))
    text = "" if record["text"] is None else _string(record["text"], '"text"')
    check_answer_length(text)
    identifier = _name(record.get("id"), '"id"') or default_id
    question = _name(record.get("question"), '"question"') or DEFAULT_QUESTION
    if record.keys() <= _UNMARKED_KEYS:  # The usual case in a very long sheet.
        return Answer(id=identifier, question=question, text=text, absent=absent, origin=origin)
    evidence = _by_criterion(record, "evidence", '{"A": [[0, 5]]}')
    words, picked = record.get("words"), record.get("picked")
    if not isinstance(picked, bool | None):
        raise wrong_shape('"picked"', picked, tr("true or false"))
    markers = _by_marker(record, notation)
    first, second, *_ = *markers.values(), *[dict[str, float]() for _ in range(2)]
    return Answer(
        id=identifier,
        question=question,
        text=text,
        scores=_scores(record, "scores", notation) or first,
        second_scores=_scores(record, "second_scores", notation) or second,
        markers=markers,
        evidence={name: spans for name, value in evidence.items() if (spans := _evidence(value, text)) is not None},
        words=None if words is None else _words(words, text),
        extra=_extra(record.get("extra")),
        picked=bool(picked),
        comment=comment,
        absent=absent,
        scan=_scan(record["scan"], text) if "scan" in record else None,
        origin=origin,
    )


@lru_cache(maxsize=1024)
def _is_comment(key: str) -> bool:
    return comment_subject(key) == ""


@lru_cache(maxsize=1024)
def _standard_key(key: str) -> tuple[str, str]:
    """The key of the sheet record that `key` stands for, if any, and its criterion."""
    for standard in _KEYS - {"scan"}:
        if fold(key) == fold(standard):
            return standard, ""
    meaning = meaning_of(key)
    if meaning.kind in _KEY_OF_KIND:
        return _KEY_OF_KIND[meaning.kind], meaning.subject
    return meaning.kind if meaning.kind in _KEYS and not meaning.subject else "", ""


def _with_standard_keys(record: Mapping[str, Any]) -> dict[str, Any]:
    """Read keys as the headers of a table are read: "Answer" is the text, and "A_score" criterion A's mark."""
    if "decision" in record and "criteria" in record:
        raise InputError(tr("this is a file of Konkyo's results. Give the sheet of answers instead."))
    standard = {key: value for key, value in record.items() if key in _KEYS}
    extra = _extra(standard.get("extra"))
    criteria: dict[str, dict[str, Any]] = {}
    aliases: dict[str, str] = {}
    for key, value in record.items():
        if key in _KEYS:
            continue
        target, criterion = _standard_key(key)
        if not target or target in record:
            extra[key] = value
        elif criterion:
            criteria.setdefault(target, {})[criterion] = value
        elif target in aliases and target == "id":
            extra[key] = value
        elif target in aliases:
            both = f"{shown(aliases[target])}, {shown(key)}"
            raise InputError(
                tr('either of {both} could be "{target}". Give the right one that name.', both=both, target=target)
            )
        else:
            aliases[target] = key
            standard.setdefault(target, value)
    # Beside criteria, a plain score is their total.
    extra |= {aliases[target]: standard[target] for target in criteria if target in aliases}
    return standard | criteria | {"extra": _extra(standard.get("extra")) | extra}


def _string(value: object, key: str) -> str:
    if not isinstance(value, str):
        if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300:
            return str(value if isinstance(value, int) else plain_number(value))
        raise wrong_shape(key, value, tr('a string, "…"'))
    if not value.isascii() and _SURROGATE.search(value):
        raise InputError(
            tr("{key} holds half of a character (a lone surrogate). Remove it, or export the file again.", key=key)
        )
    return value


def _name(value: object, key: str) -> str:
    return "" if value is None else _string(value, key).strip()


def _by_criterion(record: Mapping[str, Any], key: str, example: str) -> dict[str, Any]:
    value = record.get(key)
    if value is None:
        return {}
    if not isinstance(value, dict):
        return {} if value == [] else {LONE_CRITERION: value}
    named = {_name(name, tr("a criterion")): item for name, item in value.items()}
    if "" in named or len(named) < len(value):
        raise wrong_shape(f'"{key}"', value, example)
    return named


def score_cells(record: object) -> list[tuple[str, str]]:
    """Each mark as it was written, with its criterion."""
    if not isinstance(record, dict):
        return []
    standard = record if record.keys() <= _KEYS else _with_standard_keys(record)
    marks = [pair for key in ("scores", "second_scores") for pair in _by_criterion(standard, key, '{"A": 2}').items()]
    marks += [pair for given in _given_by(standard).values() for pair in _by_criterion(given, "scores", "2").items()]
    return [(criterion, str(value)) for criterion, value in marks if isinstance(value, str | int | float)]


def _given_by(record: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """By marker, a record of that marker's scores."""
    if not isinstance(given := record.get("marks_by") or {}, dict):
        raise wrong_shape('"marks_by"', given, '{"Ann": 2, "Bo": 1}')
    return {_name(marker, '"marks_by"'): {"scores": scores} for marker, scores in given.items()}


def _by_marker(record: Mapping[str, Any], notation: Callable[[str], Notation]) -> dict[str, dict[str, float]]:
    return {name: scores for name, given in _given_by(record).items() if (scores := _scores(given, "scores", notation))}


def _scores(record: Mapping[str, Any], key: str, notation: Callable[[str], Notation]) -> dict[str, float]:
    scores = {}
    for criterion, value in _by_criterion(record, key, '{"A": 2}').items():
        if isinstance(value, str) or (notation(criterion).points and type(value) in (int, float)):
            value = notation(criterion).read(str(value))
        if value is None:
            continue
        if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) <= MAX_SCORE:
            raise wrong_shape(
                tr("the score of {criterion}", criterion=shown(criterion)), value, tr("a number, 2 or 0.5")
            )
        scores[criterion] = plain_number(value)
    return scores


def _evidence(value: object, text: str) -> tuple[Span, ...] | None:
    if isinstance(value, str):
        return read_quotations(value, text) if value.strip() else None
    return None if value is None else checked_spans(value, len(text))


def checked_spans(value: object, length: int) -> tuple[Span, ...]:
    if not isinstance(value, list | tuple):
        raise wrong_shape(tr("a list of spans"), value, "[[0, 5]]")
    spans = []
    for span in value:
        if not isinstance(span, list | tuple) or len(span) != 2 or not all(map(_is_whole, span)):
            raise wrong_shape(tr("a span"), span, "[0, 5]")
        start, end = int(span[0]), int(span[1])
        if not 0 <= start < end <= length:
            raise InputError(
                tr(
                    "the span [{start}, {end}] is empty or outside the text, which has {length} characters. Count "
                    "code points from 0, with the end left out.",
                    start=start,
                    end=end,
                    length=length,
                )
            )
        spans.append((start, end))
    return tuple(spans)


def _is_whole(value: object) -> bool:
    return type(value) is int or (type(value) is float and value.is_integer())


def _words(value: object, text: str) -> tuple[Span, ...]:
    words = checked_spans(value, len(text))
    if any(word[0] < before[1] for before, word in pairwise(words)):
        raise wrong_shape('"words"', value, tr("[[0, 2], [2, 3]], in order and without overlap"))
    return words


def _scan(value: Mapping[str, Any], text: str) -> Scan:
    try:
        return Scan.from_record(value, text)
    except ValueError as key:
        raise InputError(
            tr('in "scan", {key} is missing or is not as `konkyo scan` wrote it. Run that again.', key=shown(str(key)))
        ) from None


def _extra(value: object) -> dict[str, str]:
    if value is None:
        return {}
    if not isinstance(value, dict):
        value = {"extra": value}
    return {
        _string(key, tr("a key")): _string(
            item if isinstance(item, str) else json.dumps(item, ensure_ascii=False), tr("a value")
        )
        for key, item in value.items()
        if item is not None
    }


def renamed(record: Any, options: ReadOptions) -> Any:
    """Apply the column flags to a record's keys."""
    if not isinstance(record, dict):
        return record
    record = dict(record)

    def take(key: str) -> Any:
        if key not in record:
            raise InputError(tr("the record has no key {key}. Name one that every record has.", key=shown(key)))
        return record.pop(key)

    flagged: dict[str, Any] = {}
    if options.ignore_columns:
        flagged["extra"] = {key: record.pop(key, None) for key in options.ignore_columns}
    if options.id_columns:
        flagged["id"] = "-".join(str(take(key)) for key in options.id_columns)
    if options.question_column:
        flagged["question"] = take(options.question_column)
    if options.text_columns:
        flagged["text"] = take(options.text_columns[0])
    criteria, keys = ([flag.rpartition("=")[at] for flag in options.second_score_columns] for at in (0, 2))
    if len(options.score_columns) == len(set(criteria)) == 1 and (criteria[0] or not keys[1:]):
        criterion, _, key = options.score_columns[0].rpartition("=")
        keys.insert(0, key)
        if markers := marker_columns(range(len(keys)), keys, is_flagged=True):
            given = {name: {criterion or LONE_CRITERION: record.pop(keys[at], None)} for name, at in markers.items()}
            flagged["marks_by"], options = given, replace(options, score_columns=(), second_score_columns=())
    for target, flags in (
        ("scores", options.score_columns),
        ("second_scores", options.second_score_columns),
        ("evidence", options.evidence_columns),
    ):
        for flag in flags:
            criterion, _, key = flag.rpartition("=")
            value = record.pop(key, None)
            named = criterion or (key if flags[1:] else LONE_CRITERION)
            flagged.setdefault(target, {})[named] = _cell(value) if isinstance(value, bool) else value
    return record | flagged


def _cell(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, default=str)


def as_table(records: Sequence[Any]) -> TableSample:
    """A column for each key that a flag can name."""
    records = [record for record in records if isinstance(record, dict)]
    every_key = dict.fromkeys(key for record in records for key in record)
    keys = [key for key in every_key if key not in _STRUCTURED_KEYS and "=" not in key and key == key.strip() != ""]
    keys = keys[: _MOST_KEYS + 1]
    return TableSample.of(keys, [[_cell(record.get(key)) for key in keys] for record in records])


def settled_by_values(records: Sequence[Any], options: ReadOptions) -> tuple[ReadOptions, list[str]]:
    """The options with what the values show, such as that "grade" holds the marks; and the unread keys like marks."""
    records = [record for record in records if isinstance(record, dict)]
    if any("scores" in record or "marks_by" in record for record in records):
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
        return tuple(
            f"{subject}={key}" if "=" not in key and (subject := meaning_of(key).subject) else key for key in keys
        )

    choices = [
        replace(choice, options={**choice.options, "score_columns": named(keys)})
        if (keys := choice.options.get("score_columns"))
        else choice
        for choice in question.choices
    ]
    return AmbiguityError(question.question, choices)
