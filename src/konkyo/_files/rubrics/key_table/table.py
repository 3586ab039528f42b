"""A table of right answers as plain rows of text, whatever its layout was. The app shows these to be corrected."""

from __future__ import annotations

from dataclasses import dataclass, field

from konkyo._core.records import Reason
from konkyo._core.rubric import UnreadNote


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
