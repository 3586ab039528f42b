"""Write and read the sheet of a blind audit. It shows neither the automatic marks nor the students."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from konkyo._core.earlier import Check
from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import LONE_CRITERION, Answer, plain_number
from konkyo._files.results.record import check_in, check_record, seal, text_key, unseal
from konkyo._files.results.tables import Cell, OutputRow, crop_cell, mark_header
from konkyo._files.results.writing import write_table
from konkyo._files.sheets.layout.headers import CARRIED_SUFFIX, meaning_of
from konkyo._files.sheets.layout.mark_checks import are_people
from konkyo._files.sheets.options import ReadOptions
from konkyo._files.sheets.reading import load_sheet
from konkyo._files.sheets.scan_cells import CROP_COLUMN
from konkyo._files.sheets.sheet import Sheet

AUDIT_SUFFIXES = (".xlsx", ".csv")
_RECORD = "Konkyo audit"
_LEADING = {"en": ("id", "question", "answer"), "ja": ("ID", "設問", "解答")}
_SEE_THE_IMAGE = tr("(Mark it from the image.)")


class Drawn(NamedTuple):
    row: str
    """The `Earlier.row` of the answer in the marked sheet."""
    model: str
    check: Check
    criteria: Sequence[str]
    answer: Answer
    """With the auditor's scores, once it is read back."""


def _score_header(criterion: str, criteria: Sequence[str], language: str) -> str:
    if list(criteria) == [LONE_CRITERION]:
        return "得点" if language == "ja" else "score"
    header = mark_header(criterion, "score", criteria, is_quoted=are_people(criteria))
    japanese = f"{criterion}_得点"
    return japanese if language == "ja" and header[0] != '"' and meaning_of(japanese) == meaning_of(header) else header


def write_audit_sheet(path: Path, drawn: Sequence[Drawn], language: str) -> None:
    criteria = list(dict.fromkeys(name for one in drawn for name in one.criteria))
    leading = _LEADING[language]
    images = [CROP_COLUMN + CARRIED_SUFFIX] * any(one.answer.scan for one in drawn)

    def rows() -> Iterator[OutputRow]:
        scores = [_score_header(name, criteria, language) for name in criteria]
        yield OutputRow(1, [*leading, *scores, *images, _RECORD + CARRIED_SUFFIX], is_header=True)
        for number, (row, model, check, to_mark, answer) in enumerate(drawn, 1):
            # An auditor who saw the reading would miss its errors.
            text = _SEE_THE_IMAGE.in_language(language) if answer.scan else answer.text
            drawn_as = {"row": row, "text": text_key(text), "model": model, "criteria": to_mark}
            record = seal(drawn_as | {"check": check_record(check)})
            to_fill = frozenset(len(leading) + criteria.index(name) for name in to_mark)
            cells: list[Cell] = [number, answer.question, text, *[""] * len(criteria)]
            cells += [*[crop_cell(answer)] * len(images), record]
            yield OutputRow(number + 1, cells, for_review=to_fill)

    write_table(path, rows())


def _grades_of(sheet: Sheet) -> str | None:
    """A grade must be worth what it is in the marked sheet, though the auditor may use only some of them."""
    notations = (*sheet.stream.notations.values(), sheet.stream.given_notation)
    points: Mapping[str, float] = {grade: worth for notation in notations for grade, worth in notation.points.items()}
    return ",".join(f"{grade}={plain_number(worth)}" for grade, worth in points.items()) or None


def _drawn(answer: Answer) -> Drawn:
    record = unseal(answer.extra.get(_RECORD, ""))
    if record is None or record.keys() != {"row", "text", "model", "check", "criteria"}:
        raise InputError(
            tr(
                "{where}: this is no row of an audit. Give --audit the sheet that `konkyo audit` wrote, with "
                "its last column as it was.",
                where=answer.where,
            )
        )
    if record["text"] and record["text"] != text_key(answer.text):
        raise InputError(
            tr(
                "{where}: this is not the answer that was drawn for the row. Undo any editing of the "
                "answers, or sorting without the last column.",
                where=answer.where,
            )
        )
    return Drawn(record["row"], record["model"], check_in(record["check"]), record["criteria"], answer)


def read_audit_sheet(path: Path, marked: Sheet) -> list[Drawn]:
    return [_drawn(answer) for answer in load_sheet(path, ReadOptions(grades=_grades_of(marked)))]
