"""The `record` cell: what Konkyo wrote on a row, so that the next run can tell what a person changed.

It is "1", a checksum and a JSON object. A cell that was edited or damaged fails its checksum, and counts as absent.
"""

from __future__ import annotations

import hashlib
import json
import re
import unicodedata
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from konkyo._core.earlier import MARKERS_DISAGREE
from konkyo._core.records import Answer, Mark, Result, plain_number
from konkyo._files.results.output_table import Aside

_VERSION = "1"
_LETTERS_AND_NUMBERS = re.compile("[A-Za-zぁ-ゖァ-ヶ一-鿿0-9０-９]+|[-.．](?=[0-9０-９])")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_MAYBE_A_DATE_OR_AMOUNT = re.compile(r"[-+0-9\s/:.,()%$¥£€年月日時分]+")
_MARK_FIELDS = ("score", "confidence", "probabilities", "evidence")
_BY_CRITERION = ("criteria", "shown", "grades", "person", "first")
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode('utf-8', 'surrogatepass')):08x}"


def seal(content: Mapping[str, Any]) -> str:
    body = _encode(content)
    return Aside(f"{_VERSION}:{_checksum(body)}:{body}")


def unseal(cell: str) -> dict[str, Any] | None:
    version, _, rest = cell.strip().partition(":")
    checksum, _, body = rest.partition(":")
    try:
        content = json.loads(body) if (version, checksum) == (_VERSION, _checksum(body)) else None
    except (ValueError, RecursionError):
        return None
    return content if isinstance(content, dict) else None


def text_key(text: str) -> str:
    """Of what a spreadsheet keeps: not line ends, rare characters or a number's spelling. Empty if it keeps nothing."""
    narrow = unicodedata.normalize("NFKC", text).strip() if len(text) < 40 else ""
    if _NUMBER.fullmatch(narrow):
        return _checksum(f"{float(narrow):.6g}")
    return "" if _MAYBE_A_DATE_OR_AMOUNT.fullmatch(narrow) else _checksum("".join(_LETTERS_AND_NUMBERS.findall(text)))


def row_key(question: str, identifier: str, text: str) -> str:
    named = f"{question}\0{identifier}\0{text}".encode("utf-8", "surrogatepass")
    return hashlib.blake2b(named, digest_size=6).hexdigest()


def shown_scores(result: Result) -> dict[str, float]:
    """A mark that awaits review appears only as a suggestion: its cell stays empty, for a person to fill."""
    is_final = result.decision != "review"
    return {name: plain_number(mark.score) for name, mark in result.criteria.items() if is_final or mark.by_person}


def _packed(mark: Mark) -> list[Any]:
    rest = mark.to_record()
    return [*map(rest.pop, _MARK_FIELDS), *([rest] if rest else [])]


def result_in(record: Mapping[str, Any], identifier: str, question: str, reasons: str) -> Result:
    """`reasons` is their cell. A row that awaits review keeps only their codes, since that cell has the words."""
    criteria = {
        name: dict(zip(_MARK_FIELDS, packed, strict=False), **(packed[4] if packed[4:] else {}))
        for name, packed in record["criteria"].items()
    }
    whole, start = [], 0
    for code, *rest in record.get("reasons", ()):
        if isinstance(rest[0], int):
            rest, start = [reasons[start : start + rest[0]]] * 2, start + rest[0] + 1
        whole.append({"code": code, "message": rest[0], "message_ja": rest[1]})
    kept = {key: record[key] for key in ("total", "decision", "confidence", "model")}
    return Result.from_record(kept | {"id": identifier, "question": question, "criteria": criteria, "reasons": whole})


def under_present_names(record: Mapping[str, Any], columns: Sequence[str]) -> Mapping[str, Any]:
    """A criterion that was renamed in the headers is known by its place. `columns` are the criteria that they name."""
    written = record.get("columns") or list(record.get("criteria") or record.get("shown", ()))
    gone, come = [name for name in written if name not in columns], [name for name in columns if name not in written]
    if not gone or len(gone) != len(come):
        return record
    names = dict(zip(gone, come, strict=True))

    def renamed(by_name: Mapping[str, Any]) -> dict[str, Any]:
        return {names.get(name, name): own for name, own in by_name.items()}

    changes: dict[str, Any] = {key: renamed(record[key]) for key in _BY_CRITERION if key in record}
    if "automatic" in record:
        changes["automatic"] = record["automatic"][0], renamed(record["automatic"][1])
    return {**record, **changes}


def record_of(
    answer: Answer,
    result: Result,
    language: str,
    cells: Mapping[str, str | float],
    columns: Sequence[str],
    student: Sequence[str],
    place: int,
) -> str:
    """`cells` are its scores as written, numbers or grades, under some of the criteria that head the `columns`."""
    earlier = answer.earlier
    record: dict[str, Any] = {
        "row": earlier.row if earlier else row_key(answer.question, answer.id, answer.text),
        "text": text_key(answer.text),
        "decision": result.decision,
        "total": plain_number(result.total),
    }
    if result.decision == "marked":
        record["shown"] = shown_scores(result)
    else:
        record |= {"model": result.model, "confidence": result.confidence}
        record["criteria"] = {name: _packed(mark) for name, mark in result.criteria.items()}
    is_disputed = any(reason.code == MARKERS_DISAGREE for reason in result.reasons)
    optional = {
        "reasons": [
            [own.code, own.message, own.message_ja]
            if result.decision == "auto"
            else [own.code, len(own.in_language(language))]
            for own in result.reasons
        ],
        "grades": {name: cell for name, cell in cells.items() if isinstance(cell, str)},
        "person": dict(answer.scores),
        "picked": answer.picked,
        "first": dict(answer.scores if is_disputed else earlier.first if earlier else {}),
        "automatic": earlier and result.decision != "auto" and earlier.automatic,
        "check": earlier and earlier.check,
        "columns": list(columns) != list(result.criteria) and columns,
        "student": student,
        "place": (earlier and earlier.place) or place,
    }
    return seal(record | {key: value for key, value in optional.items() if value})
