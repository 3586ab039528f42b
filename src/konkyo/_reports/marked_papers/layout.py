"""Lay a paper's marks, total and comments out on its pages. What finds no room goes to a further page."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from konkyo._core.marked_paper_style import PAPER_SIDES, SMALLEST_SIGN, PaperSize, PaperStyle, Place
from konkyo._core.messages import tr
from konkyo._reports.marked_papers.contents import SIGNS, Mark, MarkedPaper
from konkyo._reports.marked_papers.lettering import width_of, wrapped
from konkyo._reports.marked_papers.room import EDGE, Rect, Room
from konkyo._reports.student_marks import Sign

LEADING = 1.25
_SMALLEST_LETTER = 2.4
"""In millimetres, as every length here: about 7 points."""
_MARGIN = 18
_POINTS = {
    Place.left: (0, 0.5),
    Place.right: (1, 0.5),
    Place.top_left: (0, 0),
    Place.top_right: (1, 0),
    Place.bottom_left: (0, 1),
    Place.bottom_right: (1, 1),
}


@dataclass(frozen=True, slots=True)
class Stamp:
    """Something to draw: a sign at the top left of its place, and lines of text that end at the bottom right."""

    rect: Rect
    lines: Sequence[str]
    letter: float
    sign: Sign = "none"
    sign_size: float = 0
    is_final: bool = True


@dataclass(slots=True)
class Page:
    rect: Rect
    picture: Path | None = None
    scan: Rect = Rect(0, 0, 0, 0)  # noqa: RUF009
    """Where the picture lies."""
    stamps: list[Stamp] = field(default_factory=list)


def text_size(lines: Sequence[str], letter: float) -> tuple[float, float]:
    return letter * max(map(width_of, lines), default=0), letter * (1 + LEADING * (len(lines) - 1))


def _text(lines: Sequence[str], letter: float, is_final: bool = True) -> Stamp:
    return Stamp(Rect(0, 0, *text_size(lines, letter)), lines, letter, is_final=is_final)


def _paragraphs(text: str, letter: float, widths: Sequence[float], is_final: bool = True) -> list[Stamp]:
    """Give the ways to set a text within each of these widths."""
    ways = dict.fromkeys(wrapped(text, width / letter) for width in widths if width >= 4 * letter)
    return [_text(lines, letter, is_final) for lines in ways]


def _put(page: Page, room: Room, stamp: Stamp, rect: Rect, apart: float = 0) -> Rect:
    room.take(rect, apart)
    page.stamps.append(replace(stamp, rect=rect))
    return rect


def _shapes(mark: Mark, size: float) -> Iterator[Stamp]:
    """Give the ways to draw a mark, from the size that was asked for down to the smallest that can be read."""
    for side in dict.fromkeys(max(SMALLEST_SIGN, size * 0.8**step) for step in range(9)):
        letter = max(_SMALLEST_LETTER, (0.7 if mark.sign in SIGNS else 0.5) * side)
        if mark.sign not in SIGNS:
            is_final = mark.sign != "awaited"
            stacked = mark.label.split() if mark.label.isascii() else list(mark.label)
            yield from (_text(lines, letter, is_final) for lines in ([mark.label], stacked))
            continue
        width, _ = text_size([mark.label], letter)
        for sides in ((1.08 * side + width, side), (max(side, width), 1.08 * side + letter)):
            yield Stamp(Rect(0, 0, *sides), [mark.label], letter, mark.sign, side)


def _place_mark(page: Page, room: Room, mark: Mark, box: Rect, style: PaperStyle) -> Rect | None:
    """Put a mark in its box, smaller if it must be; or else across its ruled lines; or else beside the box."""
    usual = Place.right if box.height < 4 * style.size and box.height < box.width else Place.bottom_right
    across, down = _POINTS[usual if style.place == Place.auto else style.place]
    for within, over_rules in ((box, False), (box.grown(-0.7), True), (None, False)):
        for stamp in _shapes(mark, style.size):
            _, _, width, height = stamp.rect
            # The middle of a mark that keeps a millimetre from the box's sides.
            middles = Rect(box.left + width / 2, box.top + height / 2, box.width - width, box.height - height)
            near, beside = middles.grown(-1.2).point(across, down), None if within else box
            if rect := room.find((width, height), near, within=within, beside=beside, over_rules=over_rules):
                return _put(page, room, stamp, rect)
    return None


def _place_nearest(
    page: Page, room: Room, ways: Sequence[Stamp], near: tuple[float, float], within: Rect | None = None
) -> Rect | None:
    """Put one of these as near to a point as it goes. A later way must come nearer by 4 mm to be chosen."""
    best: tuple[float, Stamp, Rect] | None = None
    for index, stamp in enumerate(ways):
        if best and best[0] <= 4 * index:
            break
        if rect := room.find((stamp.rect.width + 1, stamp.rect.height + 1), near, within=within):
            cost = math.dist(rect.point(0.5, 0.5), near) + 4 * index
            best = (cost, stamp, rect.grown(-0.5)) if best is None or cost < best[0] else best
    return _put(page, room, *best[1:], apart=0 if within else 1.5) if best else None


class _Layout:
    def __init__(self, paper: MarkedPaper, style: PaperStyle) -> None:
        self._paper, self._style = paper, style
        self._letter = min(5, max(2.6, 0.52 * style.size))
        self.pages: list[Page] = []
        self.left_over: list[tuple[str, bool]] = []
        """Texts that found no room, each with whether it is final."""

    def _note(self, page: Page, room: Room, text: str, near: tuple[float, float], is_final: bool = True) -> Rect | None:
        widths = (80, 55, 35, room.page.width - 4 * EDGE, 22)
        if not (rect := _place_nearest(page, room, _paragraphs(text, self._letter, widths, is_final), near)):
            self.left_over.append((text, is_final))
        return rect

    def _summary(self, page: Page, room: Room) -> None:
        paper, style = self._paper, self._style
        near = room.scan.point(style.total_x, style.total_y)
        if paper.is_final:
            ways = [_text([paper.total], max(4, 1.7 * style.size * share)) for share in (1, 0.8, 0.62, 0.45)]
        else:
            ways = _paragraphs(paper.total, 1.3 * self._letter, (100, 50, 30), is_final=False)
        if rect := _place_nearest(page, room, ways, near):
            near = rect.point(0.5, 1)
        else:
            self.left_over.append((paper.total, paper.is_final))
        for text in filter(None, ["\n".join(paper.subtotals), paper.name]):
            self._note(page, room, text, near)

    def add(self, picture: Path, marks: Sequence[Mark]) -> None:
        room = Room(picture, self._style.paper, [mark.box for mark in marks])
        self.pages.append(page := Page(room.page, picture, room.scan))
        boxed = list(zip(marks, room.boxes, strict=True))
        places = [_place_mark(page, room, mark, box, self._style) for mark, box in boxed]
        if len(self.pages) == 1:
            self._summary(page, room)
        for (mark, box), place in zip(boxed, places, strict=True):
            near = (place or box).point(0.5, 0.5)
            if place is None:
                self._note(page, room, f"{mark.in_words} {mark.remark}".strip(), near, mark.sign != "awaited")
            elif mark.remark:
                widths = [min(100, box.width - 3) * share for share in (1, 0.7, 0.45, 0.3)]
                letters = dict.fromkeys((self._letter, max(_SMALLEST_LETTER, 0.82 * self._letter)))
                ways = [way for letter in letters for way in _paragraphs(mark.remark, letter, widths)]
                if not _place_nearest(page, room, ways, near, box):
                    self._note(page, room, f"{mark.question}: {mark.remark}", near)
        if len(self.pages) == len(self._paper.pages) and self._paper.notes:
            self._note(page, room, "\n".join(self._paper.notes), room.scan.point(0.5, 1))


def _further_pages(rect: Rect, heading: str, texts: Sequence[tuple[str, bool]]) -> Iterator[Page]:
    letter, page, top = 3.7, None, 0.0
    width = (rect.width - 2 * _MARGIN) / letter
    for text, is_final in texts:
        for line in wrapped(text, width):
            if page is None or top + letter > rect.height - _MARGIN:
                if page:
                    yield page
                title = wrapped(heading, width)[:2]
                page = Page(rect, stamps=[Stamp(Rect(_MARGIN, _MARGIN, *text_size(title, letter)), title, letter)])
                top = _MARGIN + (len(title) + 1.5) * letter
            place = Rect(_MARGIN, top, *text_size([line], letter))
            page.stamps.append(Stamp(place, [line], letter, is_final=is_final))
            top += 1.5 * letter
        top += 0.6 * letter
    if page:
        yield page


def lay_out(paper: MarkedPaper, style: PaperStyle, exam: str, language: str) -> list[Page]:
    """Give a paper's pages. A student whose answers were typed gets only the list of marks."""
    layout = _Layout(paper, style)
    for scanned in paper.pages:
        layout.add(scanned.picture, scanned.marks)
    heading = "\u3000".join(filter(None, [paper.name, exam]))
    if not layout.pages:
        texts = [(paper.total, paper.is_final), *((text, True) for text in (*paper.subtotals, *paper.notes))]
        sides = PAPER_SIDES.get(style.paper, PAPER_SIDES[PaperSize.a4])
        return list(_further_pages(Rect(0, 0, *sides), heading, texts))
    heading = tr("{heading} (continued)", heading=heading).in_language(language)
    return [*layout.pages, *_further_pages(layout.pages[-1].rect, heading, layout.left_over)]
