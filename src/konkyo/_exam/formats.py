"""The JSON that an exam stores: every key, written out beside the field that it holds.

A field may be renamed, but a key that has been released must stay. A new field needs a default, which older
exams get, and a key that is no longer listed is ignored.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from konkyo._core.earlier import Automatic, Check, Options, SampleTests, Signature
from konkyo._core.error_budget import Budget
from konkyo._core.records import Answer, Earlier, Mark, Reason, Result, UnmetClaim
from konkyo._core.scan import Scan
from konkyo._core.stored import fields_by_key
from konkyo._files import Column, ReadOptions, Roster, Sheet, SheetStream
from konkyo._files.sheets.layout.columns import Layout, QuestionColumns
from konkyo._files.sheets.mark_cells import Notation
from konkyo._files.sheets.sheet import Entry
from konkyo._files.sheets.students import StudentHints
from konkyo._files.xlsx.workbook import Worksheet

_T = TypeVar("_T")
_Convert = Callable[[Any], Any]
Keys = dict[str, str] | tuple[str, ...]
"""A class's fields: by key where it is stored as an object, and in order where it is stored as a list."""


@dataclass(frozen=True, kw_only=True)
class KeptStream:
    """The part of a `SheetStream` that is stored."""

    language: str
    entries: list[Entry]
    layout: Layout | None
    notations: list[tuple[tuple[str, str], Notation]]
    given_notation: Notation
    student_hints: StudentHints
    worksheet: Worksheet | None
    parts: list[KeptStream]

    @classmethod
    def of(cls, stream: SheetStream) -> KeptStream:
        return cls(
            language=stream.language,
            entries=list(stream.entries()),
            layout=stream.layout,
            notations=list(stream.notations.items()),
            given_notation=stream.given_notation,
            student_hints=stream.student_hints,
            worksheet=stream.worksheet,
            parts=list(map(cls.of, stream.parts)),
        )

    def opened(self, path: Path, workbook: bytes) -> SheetStream:
        return SheetStream(
            path=path,
            language=self.language,
            entries=self.entries.__iter__,
            layout=self.layout,
            notations=dict(self.notations),
            given_notation=self.given_notation,
            student_hints=self.student_hints,
            worksheet=self.worksheet and replace(self.worksheet, workbook=workbook),
            parts=[part.opened(path, workbook) for part in self.parts],
        )


@dataclass(frozen=True, kw_only=True)
class KeptSheet:
    """A sheet as it was read, with what its `Roster` says of the columns. Its students have a table."""

    stream: KeptStream
    questions: Sequence[str]
    joined_by: Sequence[str]
    names: Sequence[str]
    details: Sequence[str]


def pack_sheet(sheet: Sheet) -> tuple[bytes, bytes]:
    """A sheet as compressed JSON, and the workbook that it came from, if any."""
    stream, roster = sheet.stream, sheet.roster
    kept = KeptSheet(
        stream=KeptStream.of(stream),
        questions=roster.questions,
        joined_by=roster.joined_by,
        names=roster.names,
        details=roster.details,
    )
    text = json.dumps(dump(kept), ensure_ascii=False, separators=(",", ":"))
    return zlib.compress(text.encode(), 1), stream.worksheet.workbook if stream.worksheet else b""


def unpack_sheet(path: Path, packed: bytes, workbook: bytes) -> Sheet:
    """The sheet again. Its roster describes the columns, and has no students."""
    kept = load(KeptSheet, json.loads(zlib.decompress(packed)))
    sheet = Sheet(kept.stream.opened(path, workbook))
    sheet.roster = Roster(
        students=(), questions=kept.questions, joined_by=kept.joined_by, names=kept.names, details=kept.details
    )
    return sheet


class _FieldNames:
    def __getattr__(self, name: str) -> str:
        return name


def _stored(kind: type[_T], fields: Callable[[_T], object]) -> tuple[type, Keys]:
    """Name a class's stored fields through a function, so that the type checker catches one that is renamed."""
    return kind, cast(Keys, fields(cast(_T, _FieldNames())))


# fmt: off
@cache
def schemas() -> dict[type, Keys]:
    """The keys of every stored class."""
    # These modules use the store, which uses this one.
    from konkyo._exam.grid import Proposal
    from konkyo._exam.store.records import SetAside
    from konkyo._exam.views import PersonMark, Preview

    return dict([
        _stored(Budget, lambda budget: {
            "max_error": budget.max_error, "max_auto_error": budget.max_auto_error, "confidence": budget.confidence,
            "tolerance": budget.tolerance,
        }),
        _stored(ReadOptions, lambda options: {
            "encoding": options.encoding, "delimiter": options.delimiter, "worksheet": options.worksheet,
            "worksheets_are": options.worksheets_are, "header_row": options.header_row,
            "id_columns": options.id_columns, "student_columns": options.student_columns,
            "name_columns": options.name_columns, "keep_apart": options.keep_apart,
            "question_column": options.question_column, "text_columns": options.text_columns,
            "score_columns": options.score_columns, "evidence_columns": options.evidence_columns,
            "second_score_columns": options.second_score_columns, "ignore_columns": options.ignore_columns,
            "blanks": options.blanks, "grades": options.grades, "repeats": options.repeats, "zeros": options.zeros,
            "accept_scores": options.accept_scores, "marks_only": options.marks_only,
        }),
        _stored(Preview, lambda preview: {
            "description": preview.description, "problem": preview.problem, "columns": preview.columns,
            "rows": preview.rows, "answers": preview.answers, "marked": preview.marked, "questions": preview.questions,
            "marked_on": preview.marked_on, "doubt": preview.doubt,
        }),
        _stored(Column, lambda column: {
            "header": column.header, "role": column.role, "letter": column.letter, "question": column.question,
            "criterion": column.criterion,
        }),
        _stored(Reason, lambda reason: {
            "code": reason.code, "message": reason.message, "message_ja": reason.message_ja,
        }),
        _stored(PersonMark, lambda mark: {
            "score": mark.score, "evidence": mark.evidence, "marker": mark.marker, "how": mark.how, "at": mark.at,
        }),
        _stored(SetAside, lambda aside: {
            "key": aside.key, "meaning": aside.meaning, "mark": aside.mark, "reopened": aside.reopened,
        }),
        _stored(Proposal, lambda proposal: {
            "score": proposal.score, "evidence": proposal.evidence, "unmet": proposal.unmet, "rival": proposal.rival,
        }),
        _stored(UnmetClaim, lambda unmet: {"claim": unmet.claim, "contradicted_by": unmet.contradicted_by}),
        # The kept sheet.
        _stored(KeptSheet, lambda sheet: {
            "stream": sheet.stream, "questions": sheet.questions, "joined_by": sheet.joined_by, "names": sheet.names,
            "details": sheet.details,
        }),
        _stored(KeptStream, lambda stream: {
            "language": stream.language, "entries": stream.entries, "layout": stream.layout,
            "notations": stream.notations, "given_notation": stream.given_notation,
            "student_hints": stream.student_hints, "worksheet": stream.worksheet, "parts": stream.parts,
        }),
        _stored(Entry, lambda entry: (entry.number, entry.cells, entry.answers, entry.not_asked)),
        _stored(Answer, lambda answer: {
            "text": answer.text, "id": answer.id, "question": answer.question, "scores": answer.scores,
            "evidence": answer.evidence, "second_scores": answer.second_scores, "words": answer.words,
            "extra": answer.extra, "picked": answer.picked, "comment": answer.comment, "out_of": answer.out_of,
            "absent": answer.absent, "scan": answer.scan, "origin": answer.origin, "earlier": answer.earlier,
            "markers": answer.markers,
        }),
        _stored(Scan, lambda scan: {
            "file": scan.file, "page": scan.page, "sheet": scan.sheet, "box": scan.box, "image": scan.image,
            "crop": scan.crop, "area": scan.area, "folder": scan.folder, "reading": scan.reading, "kind": scan.kind,
            "confidence": scan.confidence, "doubts": scan.doubts, "empty": scan.empty, "characters": scan.characters,
            "unconfirmed": scan.unconfirmed, "candidates": scan.candidates,
        }),
        _stored(Layout, lambda layout: {
            "header_row": layout.header_row, "headers": layout.headers, "ids": layout.ids,
            "question_names": layout.question_names, "questions": layout.questions, "results": layout.results,
            "export": layout.export, "picked": layout.picked, "own_columns": layout.own_columns, "names": layout.names,
            "blanks_are_absent": layout.blanks_are_absent, "unused_marks": layout.unused_marks,
        }),
        _stored(QuestionColumns, lambda columns: {
            "name": columns.name, "text": columns.text, "scores": columns.scores,
            "second_scores": columns.second_scores, "evidence": columns.evidence, "comment": columns.comment,
            "prompt": columns.prompt, "full_marks": columns.full_marks, "full_marks_column": columns.full_marks_column,
            "decision": columns.decision, "result_total": columns.result_total, "result_scores": columns.result_scores,
            "result_evidence": columns.result_evidence, "result_confidence": columns.result_confidence,
            "result_reasons": columns.result_reasons, "result_record": columns.result_record,
            "markers": columns.markers,
        }),
        _stored(Notation, lambda notation: {
            "points": notation.points, "spellings": notation.spellings, "mixes_numbers": notation.mixes_numbers,
        }),
        _stored(StudentHints, lambda hints: {
            "id_columns": hints.id_columns, "is_row_a_student": hints.is_row_a_student,
            "student_columns": hints.student_columns, "name_columns": hints.name_columns,
            "likely_names": hints.likely_names, "ignored": hints.ignored, "keep_apart": hints.keep_apart,
        }),
        _stored(Worksheet, lambda worksheet: {
            "name": worksheet.name, "is_hidden": worksheet.is_hidden, "part": worksheet.part,
            "styles_part": worksheet.styles_part, "strings_part": worksheet.strings_part,
            "table_parts": worksheet.table_parts, "has_macros": worksheet.has_macros, "workbook": worksheet.workbook,
        }),
        # What an earlier run left in a kept sheet.
        _stored(Earlier, lambda earlier: {
            "row": earlier.row, "result": earlier.result, "automatic": earlier.automatic, "first": earlier.first,
            "had_rules": earlier.had_rules, "check": earlier.check, "outdated": earlier.outdated,
            "person": earlier.person, "total": earlier.total, "student": earlier.student, "place": earlier.place,
            "drawn": earlier.drawn, "taught": earlier.taught, "options": earlier.options, "audited": earlier.audited,
            "sample_scores": earlier.sample_scores, "finalised": earlier.finalised, "appealed": earlier.appealed,
            "after_finalising": earlier.after_finalising, "award": earlier.award,
        }),
        _stored(Signature, lambda signed: {"by": signed.by, "at": signed.at, "reason": signed.reason}),
        _stored(Result, lambda result: {
            "id": result.id, "question": result.question, "total": result.total, "decision": result.decision,
            "criteria": result.criteria, "reasons": result.reasons, "confidence": result.confidence,
            "model": result.model,
        }),
        _stored(Mark, lambda mark: {
            "score": mark.score, "confidence": mark.confidence, "probabilities": mark.probabilities,
            "evidence": mark.evidence, "by_person": mark.by_person, "epistemic_variance": mark.epistemic_variance,
            "by_key": mark.by_key, "unmet": mark.unmet,
        }),
        _stored(Options, lambda options: {
            "budget": options.budget, "marks_are_random": options.marks_are_random, "flags": options.flags,
            "to_repeat": options.to_repeat, "looks": options.tests, "rubric": options.rubric,
        }),
        _stored(Automatic, lambda automatic: (automatic.model, automatic.scores)),
        _stored(Check, lambda check: (
            check.number, check.at, check.models, check.population, check.size, check.difference, check.redone,
            check.budget,
        )),
        _stored(SampleTests, lambda tests: (
            tests.taken, tests.allowance, tests.sample, tests.model, tests.least_confidence,
        )),
    ])
# fmt: on


def _keys(kind: Any) -> Keys:
    """Those listed here, or else those that the class gives by `stored_as`. Empty for any other type."""
    return schemas().get(kind) or fields_by_key(kind) or ()


def dump(value: object) -> Any:
    """Turn a value into what `json.dumps` stores. Bytes are left out: they need a column of their own."""
    if value is None or isinstance(value, str | int | float):
        return value
    keys = _keys(type(value))
    if isinstance(keys, dict):
        return {key: dump(getattr(value, name)) for key, name in keys.items()}
    if keys:
        return [dump(getattr(value, name)) for name in keys]
    if isinstance(value, Mapping):
        return {key: dump(item) for key, item in value.items()}
    if isinstance(value, bytes):
        return ""
    if isinstance(value, Collection) and not hasattr(value, "_fields"):
        return list(map(dump, value))
    raise TypeError(f"{type(value).__name__} has no stored form.")


def load(kind: type[_T], stored: Any) -> _T:
    """Rebuild a value from what `json.loads` gives."""
    return cast(_T, _loader(cast(Any, kind))(stored))


@cache
def _field_loaders(kind: type) -> dict[str, _Convert]:
    return {name: _loader(hint) for name, hint in get_type_hints(kind).items()}


def _load_fields(kind: type, stored: Any) -> Any:
    keys, loaders = _keys(kind), _field_loaders(kind)
    if isinstance(keys, dict):
        return kind(**{name: loaders[name](stored[key]) for key, name in keys.items() if key in stored})
    return kind(**{name: loaders[name](item) for name, item in zip(keys, stored, strict=False)})


@cache
def _loader(hint: Any) -> _Convert:
    """A function that restores what JSON loses of a type: classes, tuples, sets, and numbers that are keys."""
    origin, parts = get_origin(hint), get_args(hint)
    if _keys(hint):
        return lambda stored: _load_fields(hint, stored)
    if origin in (Union, UnionType):
        (present,) = (_loader(part) for part in parts if part is not NoneType)
        return lambda stored: None if stored is None else present(stored)
    if origin in (dict, Mapping):
        key_type, value = parts[0], _loader(parts[1])
        return lambda stored: {key_type(key): value(item) for key, item in stored.items()}
    if origin is tuple and parts[-1] is not Ellipsis:
        items = list(map(_loader, parts))
        return lambda stored: tuple(convert(item) for convert, item in zip(items, stored, strict=True))
    if origin in (list, Sequence, tuple, frozenset):
        collect, element = list if origin is Sequence else origin, _loader(parts[0])
        return lambda stored: collect(map(element, stored))
    return str.encode if hint is bytes else lambda stored: stored
