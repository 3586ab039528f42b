"""Rewrite the JSON of doccano, Label Studio and RIKEN-SAA as sheet records."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import LONE_CRITERION, Span
from konkyo._files.refusals import check_answer_length, shown
from konkyo._files.sheets.json_records import checked_spans, wrong_shape
from konkyo._files.sheets.layout.headers import Meaning, meaning_of
from konkyo._files.sheets.mark_cells import inside_word

Record = dict[str, Any]
RIKEN = "RIKEN-SAA"
_DOCCANO_KEYS = ("label", "labels", "entities", "annotations")
_DOCCANO_CLASS_KEYS = ("label", "labels", "cats")


def dialect_of(record: object) -> tuple[str, Callable[[Record], Record]] | None:
    """The tool that wrote a record, and the function that rewrites it; None for a sheet record."""
    if not isinstance(record, dict):
        return None
    if "mecab" in record and "text" not in record:
        return RIKEN, _riken
    if isinstance(record.get("data"), dict) and "text" not in record:
        return "Label Studio", _label_studio
    if is_one_annotation(record):
        return "Label Studio", _label_studio_minimal
    for key in _DOCCANO_KEYS:
        if isinstance(items := record.get(key), list) and not any(isinstance(item, str) for item in items):
            if any(isinstance(item, dict) and "labels" in item for item in items):
                return "Label Studio", _label_studio_minimal
            return "doccano", _doccano
    if any(isinstance(record.get(key), list) for key in _DOCCANO_CLASS_KEYS):
        return "doccano", _doccano_classes
    return None


def is_one_annotation(record: object) -> bool:
    """Of Label Studio's flat exports, JSON-MIN and CSV."""
    return isinstance(record, dict) and "annotation_id" in record and "annotator" in record


def _doccano_classes(record: Record) -> Record:
    """A classification project lists a text's labels. A lone one may be its mark."""
    lone = {
        key: labels[0]
        for key in _DOCCANO_CLASS_KEYS
        if isinstance(labels := record.get(key), list) and len(labels) == 1
    }
    rest = {key: value for key, value in record.items() if value != [] and key not in lone}
    if "text" not in rest and "data" in rest:
        rest["text"] = rest.pop("data")
    return rest | ({"label": next(iter(lone.values()))} if len(lone) == 1 else lone)


def _objects(value: object, key: str) -> list[Record]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise wrong_shape(f'"{key}"', value, "[{…}]")
    return value


def _with_evidence(record: Record, evidence: Mapping[str, list[Any]]) -> Record:
    """Beside a lone score, every label marks evidence for that score."""
    keys = [meaning_of(key) for key in record]
    is_lone = Meaning("score") in keys and not isinstance(record.get("scores"), dict)
    if evidence and is_lone and not any(key.kind == "score" and key.subject for key in keys):
        evidence = {LONE_CRITERION: [span for spans in evidence.values() for span in spans]}
    return record | {"evidence": evidence} if evidence else record


def _doccano(record: Record) -> Record:
    """Spans are [start, end, label], or objects in a project that has relations."""
    evidence: dict[str, list[Any]] = {}
    span_keys = [key for key in _DOCCANO_KEYS if isinstance(record.get(key), list)]
    for item in (item for key in span_keys for item in record[key]):
        if isinstance(item, dict):
            item = [item.get("start_offset"), item.get("end_offset"), item.get("label")]
        if not isinstance(item, list) or len(item) != 3 or not isinstance(item[2], str | int):
            raise wrong_shape(tr("a label"), item, '[0, 5, "A"]')
        evidence.setdefault(str(item[2]), []).append(item[:2])
    rest = {key: value for key, value in record.items() if key not in (*span_keys, "relations") and value != []}
    if "text" not in rest and "data" in rest:
        rest["text"] = rest.pop("data")
    text, every_span = rest.get("text"), [span for spans in evidence.values() for span in spans]
    if isinstance(text, str) and _counts_units(every_span, text, otherwise=False):
        evidence = {label: [_from_units(span, text) for span in spans] for label, spans in evidence.items()}
    return _with_evidence(rest, evidence)


def _label_studio(task: Record) -> Record:
    """The first annotation is the marker's and the next a second marker's. Predictions are a machine's, and unread."""
    record = {"id": task.get("id")} | task["data"]
    annotations = _objects(task.get("annotations") or task.get("completions") or [], "annotations")
    kept = sorted((a for a in annotations if not a.get("was_cancelled")), key=lambda a: not a.get("ground_truth"))
    results = [_objects(annotation.get("result") or [], "result") for annotation in kept[:2]]
    for key, result in zip(("scores", "second_scores"), results, strict=False):
        if scores := _control_scores(result):
            record[key] = scores
    first = results[0] if results else []
    record = _other_choices(first) | record
    values = [item.get("value") for item in first]
    return _with_regions(record, [value for value in values if isinstance(value, dict) and "labels" in value])


def _control_scores(result: list[Record]) -> dict[str, Any]:
    """A Rating or Number control is a criterion; so is a Choices control that is named as a score."""
    scores = {}
    for item in result:
        value, name = item.get("value"), str(item.get("from_name"))
        if not isinstance(value, dict) or "start" in value:
            continue
        meaning = meaning_of(name)
        is_score = meaning.kind in ("score", "grade")
        choices = value.get("choices")
        chosen = choices[0] if is_score and isinstance(choices, list) and len(choices) == 1 else None
        if (score := value.get("rating", value.get("number", chosen))) is not None:
            scores[(meaning.subject or LONE_CRITERION) if is_score else name] = score
    return scores


def _other_choices(result: list[Record]) -> Record:
    """These become keys, as they are in JSON-MIN, so that one which looks like marks is named and can be read."""
    return {
        name: choices[0]
        for item in result
        if isinstance(value := item.get("value"), dict) and "start" not in value
        if isinstance(choices := value.get("choices"), list) and len(choices) == 1
        if meaning_of(name := str(item.get("from_name"))).kind == "unknown"
    }


def _label_studio_minimal(task: Record) -> Record:
    """JSON-MIN: the task's data, with each control's regions under the control's name."""
    lists = {key: value for key, value in task.items() if isinstance(value, list)}
    regions = [item for items in lists.values() for item in items if isinstance(item, dict) and "labels" in item]
    record = {key: value for key, value in task.items() if key not in lists}
    for key, items in lists.items():
        if scores := _control_scores([{"from_name": key, "value": item} for item in items]):
            record["scores"] = scores | (record["scores"] if isinstance(record.get("scores"), dict) else {})
    return _with_regions(record, regions)


def _with_regions(record: Record, regions: list[Record]) -> Record:
    texts = [key for key, value in record.items() if isinstance(value, str) and meaning_of(key) == Meaning("text")]
    texts = texts or [key for key, value in record.items() if isinstance(value, str) and key != "id"]
    if "text" not in record and len(texts) == 1:
        record["text"] = record.pop(texts[0])
    text = record.get("text")
    evidence: dict[str, list[Any]] = {}
    for region in regions if isinstance(text, str) else ():
        if not isinstance(region["labels"], list):
            raise wrong_shape('"labels"', region["labels"], '["A"]')
        for label in region["labels"]:
            evidence.setdefault(str(label), []).append(_region_span(region, str(text)))
    if isinstance(scores := record.get("scores"), dict) and list(scores) == [LONE_CRITERION]:
        record["scores"] = scores[LONE_CRITERION]
    return _with_evidence(record, evidence)


@lru_cache(maxsize=1)
def _pair_ends(text: str) -> list[int]:
    """Where each character that takes two UTF-16 units ends, in units."""
    check_answer_length(text)
    return [match.end() + count for count, match in enumerate(re.finditer("[^\x00-\uffff]", text), 1)]


def _from_units(span: list[Any], text: str) -> Span:
    """A span in UTF-16 units, as a browser counts them, in code points."""
    pairs = _pair_ends(text)
    ((start, end),) = checked_spans([span], len(text) + len(pairs))
    return start - bisect_right(pairs, start), end - bisect_right(pairs, end)


def _counts_units(spans: list[Any], text: str, *, otherwise: bool) -> bool:
    """Both tools count UTF-16 units in some versions. After an emoji, the wrong count cuts words or overshoots."""
    if not _pair_ends(text):
        return False

    def cuts(span: Span) -> int:
        words = text[span[0] : span[1]]
        return sum(inside_word(text, edge) for edge in span) + (words != words.strip()) + 3 * (span[1] > len(text))

    as_units = sum(cuts(_from_units(span, text)) for span in spans)
    as_points = sum(cuts((int(start), int(end))) for start, end in spans)
    return otherwise if as_units == as_points else as_units < as_points


def _region_span(region: Record, text: str) -> Span:
    """The region's own text, where it has one, tells how its offsets were counted."""
    offsets = [region.get("start"), region.get("end")]
    in_units = _from_units(offsets, text)
    start, end = in_points = int(region["start"]), int(region["end"])
    quoted = region.get("text")
    if not isinstance(quoted, str):
        return in_units if _counts_units([offsets], text, otherwise=True) else in_points
    for span in (in_units, in_points):
        # Label Studio writes a line break inside a region as the two characters \n.
        if quoted.replace("\\n", "\n").split() == text[span[0] : span[1]].replace("\\n", "\n").split():
            return span
    raise InputError(
        tr(
            "the region {quoted} is not at [{start}, {end}] in the text. Label it again, and export again.",
            quoted=shown(quoted),
            start=start,
            end=end,
        )
    )


def _tokens(record: Record, key: str) -> list[str]:
    if not isinstance(record[key], str):
        raise wrong_shape(f'"{key}"', record[key], '"a b c"')
    # Only ASCII spaces separate: a full-width space is a character of the answer.
    return [token for token in record[key].rstrip("\r\n").split(" ") if token]


def _riken(record: Record) -> Record:
    words = _tokens(record, "mecab")
    characters = _tokens(record, "Char") if "Char" in record else words
    text = "".join(characters)
    scores = {key.removesuffix("_Score"): value for key, value in record.items() if key.endswith("_Score")}
    word_spans, character_spans = _token_spans(words, text), _token_spans(characters, text)
    evidence = {}
    for criterion in scores:
        if f"C_{criterion}" in record and "Char" in record and character_spans is not None:
            evidence[criterion] = _flagged(record, f"C_{criterion}", character_spans)
        elif criterion in record and word_spans is not None:
            evidence[criterion] = _flagged(record, criterion, word_spans)
    return {
        "id": record.get("id"),
        "question": record.get("question"),
        "text": text,
        "scores": scores or record.get("score"),
        "evidence": evidence,
        "words": word_spans,
    }


def _token_spans(tokens: list[str], text: str) -> list[Span] | None:
    """None where the tokens are not those of the text."""
    spans: list[Span] = []
    for token in tokens:
        start = text.find(token, spans[-1][1] if spans else 0)
        if start < 0:
            return None
        spans.append((start, start + len(token)))
    return spans


def _flagged(record: Record, key: str, tokens: list[Span]) -> list[Span]:
    flags = _tokens(record, key)
    if len(flags) != len(tokens) or not set(flags) <= {"0", "1"}:
        raise InputError(
            tr(
                "{key} must hold a 0 or 1 for each of the {count} tokens, and holds {given} values.",
                key=shown(key),
                count=len(tokens),
                given=len(flags),
            )
        )
    spans: list[Span] = []
    for position, (start, end) in enumerate(tokens):
        if flags[position] == "1":
            spans.append((spans.pop()[0] if position and flags[position - 1] == "1" else start, end))
    return spans
