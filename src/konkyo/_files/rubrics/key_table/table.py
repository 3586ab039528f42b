"""A table of right answers as plain rows of text, whatever its layout was. The app shows these to be corrected."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from konkyo._core.messages import Text, tr
from konkyo._core.records import Reason
from konkyo._core.rubric import UnreadNote

MOST_QUESTIONS = 500

Kind = Literal["choice", "all_of", "in_order", "term", "exact", "number", "expression", "written", "marks_only"]

KINDS: Mapping[Kind, Text] = {
    "choice": tr("Choice §table"),
    "all_of": tr("Several, any order §table"),
    "in_order": tr("Several, in order §table"),
    "term": tr("Term §table"),
    "exact": tr("Exact wording §table"),
    "number": tr("Number §table"),
    "expression": tr("Formula §table"),
    "written": tr("Written §table"),
    "marks_only": tr("Marks only §table"),
}


@dataclass
class TableRow:
    """One question."""

    name: str
    section: str = ""
    prompt: str = ""
    answer: str = ""
    points: str = ""
    aspect: str = ""
    kind: str = ""
    """As the table words it, or one of `KINDS`, which is then obeyed."""
    choices: str = ""
    note: str = ""
    doubts: list[UnreadNote] = field(default_factory=list)
    """What the layout left open, such as whether merged points are for each row."""
    ignored: list[str] = field(default_factory=list)
    """The notes that were not understood, and that the teacher has said change no mark."""


@dataclass
class KeyTable:
    rows: list[TableRow]
    total: float | None = None
    language: str = "ja"
    notes: list[str] = field(default_factory=list)
    """Those that stand above or below the table, and may be about any question."""
    remarks: list[Reason] = field(default_factory=list)
    """What to know of how it was read."""
