"""Telling from its content that an output holds nothing that a person typed, where it has no receipt."""

from __future__ import annotations

import csv
import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from konkyo._core.records import Result
from konkyo._core.rubric import QuestionRubric
from konkyo._files import SHEET_SUFFIXES, read_sheet, write_results
from konkyo._files.results.record import unseal

# A page that a browser saved, such as a class page with answers unticked, has lost the line end before <head>.
_PAGE = re.compile(rb'\s*<!doctype html>\n<html [^\n]*data-title-en="[^\n]* \xc2\xb7 Konkyo"[^\n]*>\n<head>\n')
_LARGEST_SHEET = 20_000_000


def _is_result(line: str) -> bool:
    record = json.loads(line)
    result = Result.from_record(record)
    adds_up = abs(result.total - max(0, sum(mark.score for mark in result.criteria.values()))) < 1e-6
    return result.to_record() == record and (adds_up or bool(result.reasons))


def _cells(path: Path) -> Iterator[tuple[object, ...]]:
    """All that can be typed, with its place. Sound records count as equal, since each version writes its own."""

    def plain(value: object) -> object:
        return ... if isinstance(value, str) and unseal(value) else value

    if path.suffix.lower() == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from (tuple(map(plain, row)) for row in csv.reader(file))
        return
    from openpyxl import load_workbook

    for worksheet in load_workbook(path):
        for row in worksheet.iter_rows():
            for cell in row:
                if cell.value is not None or cell.comment:
                    yield worksheet.title, cell.coordinate, plain(cell.value), cell.comment and cell.comment.text


def _follows_from(output: Path, source: Path) -> bool:
    """Whether the source sheet and the output's records give every cell of the output again."""
    from konkyo._grading.results import build_result

    sheet = read_sheet(source)
    results = [
        (written.earlier and written.earlier.result) or build_result(given, QuestionRubric())
        for given, written in zip(sheet, read_sheet(output), strict=True)
    ]
    with tempfile.TemporaryDirectory() as folder:
        write_results(again := Path(folder) / output.name, sheet, results)
        return list(_cells(again)) == list(_cells(output))


def is_untouched(output: Path, inputs: Sequence[Path]) -> bool:
    """True for Konkyo's pages and result records, and for results beside an input's rows that match their records."""
    suffix = output.suffix.lower()
    try:
        if suffix == ".html":
            page = output.read_bytes()
            return bool(_PAGE.match(page)) and page.rstrip().endswith(b"</html>")
        if suffix == ".jsonl":
            with output.open(encoding="utf-8") as file:
                return all(map(_is_result, file))
        source = next((path for path in inputs if path.is_file()), None)
        is_sheet = suffix in SHEET_SUFFIXES and output.stat().st_size <= _LARGEST_SHEET
        return is_sheet and source is not None and _follows_from(output, source)
    except Exception:  # Whatever keeps a file from being read, nothing has been shown.
        return False
