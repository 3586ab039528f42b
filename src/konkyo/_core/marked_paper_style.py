"""How the marks look on the papers that are handed back."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from konkyo._core.stored import from_stored, stored_as, to_stored

SMALLEST_SIGN, USUAL_SIGN, LARGEST_SIGN = 3, 6, 15


class Place(StrEnum):
    """Where in its box a mark goes, if there is room."""

    auto = "auto"
    left = "left"
    right = "right"
    top_left = "top-left"
    top_right = "top-right"
    bottom_left = "bottom-left"
    bottom_right = "bottom-right"


class PaperSize(StrEnum):
    auto = "auto"
    a3 = "A3"
    b4 = "B4"
    a4 = "A4"
    b5 = "B5"
    a5 = "A5"
    letter = "letter"
    legal = "legal"


PAPER_SIDES = {
    PaperSize.a3: (297, 420),
    PaperSize.b4: (257, 364),
    PaperSize.a4: (210, 297),
    PaperSize.b5: (182, 257),
    PaperSize.a5: (148, 210),
    PaperSize.letter: (215.9, 279.4),
    PaperSize.legal: (215.9, 355.6),
}
"""In millimetres. The B sizes are Japan's."""


@stored_as("size place total_x total_y paper one_sided")
@dataclass(frozen=True, slots=True, kw_only=True)
class PaperStyle:
    size: float = USUAL_SIGN
    """Of ○, △ and ×, in millimetres. The figures and comments follow it."""
    place: Place = Place.auto
    total_x: float = 0.85
    total_y: float = 0.05
    """The middle of the total, as shares of the first page's width and height."""
    paper: PaperSize = PaperSize.auto
    one_sided: bool = False
    """No empty page fills the back of a student's last sheet."""

    def to_record(self) -> dict[str, Any]:
        return to_stored(self)

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> PaperStyle:
        style = from_stored(cls, record)
        return replace(style, place=Place(style.place), paper=PaperSize(style.paper))
