"""Write and read the `record` cell: what Konkyo wrote on a row, so that the next run can tell what was changed.

It is the version, a checksum and a JSON object. A cell that was edited or damaged fails its checksum, and counts as
absent. A key is left out where it has its default, so a new key needs one, and then needs no new version.
"""

from __future__ import annotations

import hashlib
import json
import re
import unicodedata
import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

from konkyo._core.earlier import MARKERS_DISAGREE, SAMPLE, Check, Options, SampleTests, is_waived
from konkyo._core.error_budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import Answer, Earlier, Mark, Result, plain_number
from konkyo._core.stored import from_stored, to_stored
from konkyo._files.results.tables import Aside
from konkyo._files.sheets.layout.cell_values import plain_id
from konkyo._files.sheets.layout.headers import may_number_answers, meaning_of, tidy
from konkyo._files.sheets.sheet import SheetStream

_VERSION = "2"
_CHECK_IN_VERSION_1 = ("number", "at", "models", "population", "size", "difference", "redone")
_LIMITS = ("max_error", "max_auto_error", "confidence", "tolerance")
_LETTERS_AND_NUMBERS = re.compile("[A-Za-zぁ-ゖァ-ヶ一-鿿0-9０-９]+|[-.．](?=[0-9０-９])")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_MAYBE_A_DATE_OR_AMOUNT = re.compile(r"[-+0-9\s/:.,()%$¥£€年月日時分]+")
_MARK_FIELDS = ("score", "confidence", "probabilities", "evidence")
_BY_CRITERION = ("criteria", "shown", "grades", "person", "first", "sample_scores")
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
        content = json.loads(body) if version in ("1", _VERSION) and checksum == _checksum(body) else None
    except (ValueError, RecursionError):
        return None
    if not isinstance(content, dict):
        return None
    if version == "1" and isinstance(content.get("check"), list):
        content["check"] = dict(zip(_CHECK_IN_VERSION_1, content["check"], strict=False))
    return content


def _stated(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}


def _limits(budget: Budget) -> dict[str, float]:
    """Defaults are written too, since a later version may have others."""
    return {name: value for name in _LIMITS if (value := getattr(budget, name)) is not None}


def check_record(check: Check) -> dict[str, Any]:
    return to_stored(check) | {"budget": check.budget and _limits(check.budget)}


def check_in(record: Mapping[str, Any]) -> Check:
    return from_stored(Check, {**record, "budget": Budget(**record["budget"]) if record.get("budget") else None})


def _options_record(options: Options) -> dict[str, Any]:
    return _stated(
        {
            "budget": _limits(options.budget),
            "marks_are_random": options.marks_are_random,
            "flags": dict(options.flags),
            "to_repeat": dict(options.to_repeat),
            "rubric": dict(options.rubric),
            "looks": _stated(to_stored(options.tests)),
        }
    )


@lru_cache(maxsize=256)
def _parsed_options(text: str) -> Options:
    record = json.loads(text)
    return Options(
        budget=Budget(**record["budget"]),
        marks_are_random=bool(record.get("marks_are_random")),
        flags=dict(record.get("flags", {})),
        to_repeat=dict(record.get("to_repeat", {})),
        rubric=dict(record.get("rubric", {})),
        tests=from_stored(SampleTests, record.get("looks", {})),
    )


def options_in(record: Mapping[str, Any]) -> Options | None:
    """A question's rows share one object."""
    return _parsed_options(_encode(record["options"])) if "options" in record else None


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
    is_final = result.decision != "review" and not is_waived(result)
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
        return {names.get(name, name): value for name, value in by_name.items()}

    changes: dict[str, Any] = {key: renamed(record[key]) for key in _BY_CRITERION if key in record}
    if "in_user_columns" in record:
        changes["in_user_columns"] = [names.get(name, name) for name in record["in_user_columns"]]
    if "automatic" in record:
        changes["automatic"] = record["automatic"][0], renamed(record["automatic"][1])
    return {**record, **changes}


class Records:
    """Writes the records of one sheet's rows."""

    def __init__(self, sheet: SheetStream) -> None:
        self._sheet = sheet
        self._marks_only = {one.name for one in (sheet.layout.questions if sheet.layout else ()) if one.marks_only}
        self._options = {question: _options_record(options) for question, options in sheet.options.items()}

    @cached_property
    def _last_draws(self) -> dict[str, int]:
        draws: dict[str, int] = {}
        for answer in self._sheet:
            if answer.earlier and answer.earlier.drawn > draws.get(answer.question, 0):
                draws[answer.question] = answer.earlier.drawn
        return draws

    def _drawn(self, answer: Answer, result: Result) -> int:
        if answer.earlier and answer.earlier.drawn:
            return answer.earlier.drawn
        is_drawn_now = any(reason.code == SAMPLE for reason in result.reasons)
        return self._last_draws.get(answer.question, 0) + 1 if is_drawn_now else 0

    def _options_of(self, question: str, earlier: Earlier) -> dict[str, Any] | None:
        """A finalised mark keeps the options that it was given under, whatever this run's are."""
        present = None if earlier.finalised and earlier.options else self._options.get(question)
        return present or (_options_record(earlier.options) if earlier.options else None)

    def of(
        self,
        answer: Answer,
        result: Result,
        language: str,
        cells: Mapping[str, str | float],
        columns: Sequence[str],
        student: Sequence[str],
        place: int,
        in_user_columns: Sequence[str],
    ) -> str:
        """`cells` are its scores as written, numbers or grades, under some of the criteria that head the `columns`."""
        earlier = answer.earlier or Earlier(row=row_key(answer.question, answer.id, answer.text))
        record: dict[str, Any] = {
            "row": earlier.row,
            # Until the options are known, a column of marks alone may be read as answers.
            "text": "" if answer.question in self._marks_only else text_key(answer.text),
            "decision": result.decision,
        }
        options = self._options_of(answer.question, earlier)
        if result.decision == "absent":
            return seal(record | _stated({"options": options}))
        record["total"] = plain_number(result.total)
        if result.decision == "marked":
            record["shown"] = shown_scores(result)
        else:
            record |= {"model": result.model, "confidence": result.confidence}
            record["criteria"] = {name: _packed(mark) for name, mark in result.criteria.items()}
        is_disputed = any(reason.code == MARKERS_DISAGREE for reason in result.reasons)
        optional = {
            "reasons": [
                [reason.code, reason.message, reason.message_ja]
                if result.decision == "auto"
                else [reason.code, len(reason.in_language(language))]
                for reason in result.reasons
            ],
            "grades": {name: cell for name, cell in cells.items() if isinstance(cell, str)},
            "person": dict(answer.scores),
            "in_user_columns": in_user_columns,
            "picked": answer.picked,
            "scanned": answer.scan is not None,
            "first": dict(answer.scores if is_disputed else earlier.first),
            "automatic": result.decision != "auto" and earlier.automatic,
            "check": earlier.check and check_record(earlier.check),
            "audited": earlier.audited,
            "sample_scores": dict(earlier.sample_scores),
            "drawn": self._drawn(answer, result),
            "taught": answer.picked and (earlier.taught or answer.earlier is None),
            "columns": list(columns) != list(result.criteria) and columns,
            "student": student,
            "place": earlier.place or place,
            "options": options,
            "sat": answer.absent is False,
            "finalised": earlier.finalised and to_stored(earlier.finalised),
            "after_finalising": earlier.after_finalising,
        }
        if earlier.appealed is not None:
            record["appealed"] = earlier.appealed
        return seal(record | _stated(optional))


class StudentKeys:
    """Notices ids or names that were sorted without their answers, by a checksum of each cell that says whose a row is.

    Running numbers are left out, since people renumber them.
    """

    def __init__(self, headers: Sequence[str]) -> None:
        self._columns = [
            (index, tidy(header))
            for index, header in enumerate(headers)
            if meaning_of(header).kind in ("id", "number", "name", "account") and not may_number_answers(header)
        ]
        self._lost: set[str] = set()
        self._gained: set[str] = set()

    def of(self, cells: Sequence[object]) -> list[str]:
        # Excel drops the leading zeros from a CSV file.
        spelt = ((header, plain_id(str(cells[index])).lstrip("0")) for index, header in self._columns)
        named = (f"{header}\0{cell}".encode("utf-8", "surrogatepass") for header, cell in spelt if cell)
        return [hashlib.blake2b(cell, digest_size=6).hexdigest() for cell in named]

    def check(self, cells: Sequence[str], answers: Iterable[Answer]) -> None:
        """Row by row. An id or name may be corrected, but may not move from one marked row to another."""
        recorded = {key for answer in answers if answer.earlier for key in answer.earlier.student}
        if not recorded:
            return
        present = set(self.of(cells))
        lost, gained = recorded - present, present - recorded
        if lost & self._gained or gained & self._lost:
            raise InputError(
                tr(
                    "since they were marked, this row and an earlier one have passed an id or a name between them. If "
                    "that column was sorted or shifted without the answers, undo that. If you meant it, empty the "
                    "decision on both rows, and their marks stay with their answers."
                )
            )
        self._lost |= lost
        self._gained |= gained
