"""Keep a handwritten answer's `Scan` in two cells of a table: its image for a person, and its record for Konkyo."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path

from konkyo._core.records import Answer
from konkyo._core.scan import Scan

CROP_COLUMN, SCAN_COLUMN = "Konkyo image", "Konkyo scan"
_MOST_POSITIONS = 800
"""More would not fit a workbook's cell."""


def scan_cell(scan: Scan) -> str:
    kept = replace(scan, characters=()) if scan.characters[_MOST_POSITIONS:] else scan
    return json.dumps(kept.to_record(), ensure_ascii=False, separators=(",", ":"))


def lost_scan(text: str) -> Scan:
    """Stands in for a scan whose cell is gone or damaged, so that its reading is still not taken for typed text."""
    return Scan(file="", reading=text, doubts=("unreadable",))


def with_scan(answer: Answer, sheet: Path) -> Answer:
    """The answer of a row that has those two cells among its carried ones."""
    extra = dict(answer.extra)
    extra.pop(CROP_COLUMN, None)
    try:
        scan = Scan.from_record(json.loads(extra.pop(SCAN_COLUMN, "")), answer.text).beside(sheet)
    except (ValueError, TypeError, RecursionError):
        scan = lost_scan(answer.text)
    return replace(answer, scan=scan, extra=extra)
