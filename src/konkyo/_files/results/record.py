"""The `record` cell: what Konkyo wrote on a row, so that the next run can tell what a person changed.

It is "1", a checksum and a JSON object. A cell that was edited or damaged fails its checksum, and counts as absent.
"""

from __future__ import annotations

import hashlib
import json
import re
import zlib
from collections.abc import Mapping
from typing import Any

from konkyo._core.earlier import MARKERS_DISAGREE
from konkyo._core.records import Answer, Mark, Result, plain_number
from konkyo._files.results.output_table import Aside

_VERSION = "1"
_NOT_LETTERS = re.compile("[^A-Za-zぁ-ゖァ-ヶ一-鿿]+")
_MARK_FIELDS = ("score", "confidence", "probabilities", "evidence")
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
    """Of its letters alone, since spreadsheets respell numbers, line ends and rare characters. Empty with none."""
    letters = _NOT_LETTERS.sub("", text)
    return letters and _checksum(letters)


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


def record_of(answer: Answer, result: Result, language: str, cells: Mapping[str, str | float]) -> str:
    """`cells` are its scores as written: numbers, or grades."""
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
    }
    return seal(record | {key: value for key, value in optional.items() if value})
