"""Find the boxes on a blank answer sheet, and put them in reading order.

Rules enclose cells. A cell that holds a question's number or a heading is a label, and the others are places to write
in. Squares (マス目) and ruled lines under one label make one box. A line or a pair of brackets with room to write is a
box too. A vertical sheet is turned on its side first, so that it reads as a horizontal one does.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

import cv2
import numpy as np

from konkyo._scans.box_roles import read_print, roles_of
from konkyo._scans.boxes import Box, name_boxes
from konkyo._scans.cells import (
    LINE,
    NEAR,
    SMALLEST,
    Area,
    RuledPage,
    bare_length,
    bounds,
    groups,
    is_like,
    morph,
    pieces,
    skew,
    turning,
)
from konkyo._scans.pictures import Picture, grown
from konkyo._scans.recogniser import Recogniser

Direction = Literal["horizontal", "vertical"]


def _is_filled(sheet: RuledPage) -> bool:
    """Whether it is a model answer: nearly every large cell holds more than a number and a unit."""
    large = [cell for cell in sheet.cells if cell.width > 2.2 * LINE and cell.height > 1.4 * SMALLEST]
    middles = [replace(cell, left=cell.left + LINE, right=cell.right - cell.width // 3) for cell in large]
    return sum(sheet.extent(middle) is not None for middle in middles) > 0.8 * len(large)


def _is_label(sheet: RuledPage, cell: Area, is_filled: bool) -> bool:
    """Whether a cell holds a number or a heading, with no room for an answer."""
    if min(cell.width, cell.height) < SMALLEST or np.median(cell.of(sheet.ink, 4)) > 200:
        return True
    if (text := sheet.extent(cell)) is None:
        return False
    leads = any(cell.is_left_of(other) and other.width > 1.25 * cell.width for other in sheet.cells)
    heads = any(cell.is_above(other) and other.height > 1.25 * cell.height for other in sheet.cells)
    is_centred = abs(text.left + text.right - cell.left - cell.right) < 0.2 * cell.width
    if is_filled:
        # Writing fills the answers' cells too, but is taller than print.
        is_narrow = cell.width < 1.3 * LINE and (leads or cell.height > 2 * cell.width)
        is_print = text.height < 1.2 * SMALLEST and is_centred
        is_in_row = any(cell.is_left_of(other) and other.width > 1.1 * cell.width for other in sheet.cells)
        return is_narrow or (is_print and ((is_in_row and cell.width < 2.2 * LINE) or (heads and cell.height < LINE)))
    is_one_word = bare_length(text.of(sheet.print).max(0), 1.3 * SMALLEST) == 0
    is_middle = abs(text.top + text.bottom - cell.top - cell.bottom) < 0.3 * cell.height
    # A dot or an arrow in the middle of a wide cell parts two answers.
    is_separator = text.width < SMALLEST and text.height < SMALLEST / 2 and cell.width > 2 * LINE and not heads
    if is_centred and is_one_word and not is_separator and (is_middle or (leads and cell.width < 1.5 * LINE)):
        return True
    is_heading = heads and cell.height < LINE
    return is_heading or sheet.room(cell) < max(1.3 * SMALLEST, 0.3 * cell.width)


def _places(sheet: RuledPage, is_filled: bool) -> list[Area]:
    """Give the cells to write in, with the squares or lines of one answer joined."""
    labels = [cell for cell in sheet.cells if _is_label(sheet, cell, is_filled)]
    cells = [cell for cell in sheet.cells if cell not in labels]
    # A frame round several boxes is none itself. A 口 that somebody wrote in a box is none either.
    for frame in [cell for cell in cells if cell.width > 2 * SMALLEST and cell.height > 1.3 * SMALLEST]:
        inner = [cell for cell in cells if cell != frame and frame.holds(cell) and not cell.holds(frame)]
        is_frame = any(max(cell.width, cell.height) > 1.5 * LINE for cell in inner)
        cells = [cell for cell in cells if cell != frame] if is_frame else [c for c in cells if c not in inner]

    def is_square(cell: Area) -> bool:
        return max(cell.width, cell.height) < min(1.75 * LINE, 1.4 * min(cell.width, cell.height))

    headed = {cell for cell in cells if any(c.is_above(cell) and is_like(c.width, cell.width) for c in labels)}
    numbered = {cell for cell in cells if not is_filled and (text := sheet.extent(cell)) and _opens(cell, text)}

    def continues_row(one: Area, other: Area) -> bool:
        is_next = one.is_left_of(other) and is_like(one.height, other.height) and is_like(one.width, other.width)
        is_its_own = other in numbered or {one, other} <= headed
        return is_next and is_square(one) and is_square(other) and not is_its_own

    rows = {bounds(row): row for row in groups(cells, continues_row)}
    label_of = {row: next((label for label in labels if label.is_left_of(row)), None) for row in rows}

    def continues_box(upper: Area, lower: Area) -> bool:
        gap = lower.top - upper.bottom
        if not -4 <= gap < SMALLEST or abs(upper.left - lower.left) > NEAR or label_of[upper] != label_of[lower]:
            return False
        if rows[lower][0] in numbered or not is_like(upper.height, lower.height):
            return False
        if len(rows[upper]) > 1:
            return is_square(rows[lower][0]) and lower.width <= upper.width + NEAR
        is_line = gap <= NEAR and is_like(upper.width, lower.width)
        if is_square(upper):
            return is_line and not any(upper.is_left_of(row) or row.is_left_of(upper) for row in rows)
        return is_line and upper.width > 5 * upper.height and sheet.is_lightly_parted(upper, lower)

    return [bounds(group) for group in groups(list(rows), continues_box)]


def _opens(cell: Area, text: Area) -> bool:
    """Whether a cell's print starts at its top left, as a question's number does, and a count of squares does not."""
    return text.left - cell.left < min(0.3 * cell.width, LINE) and text.top - cell.top < 0.5 * cell.height


def _on_lines(sheet: RuledPage, is_filled: bool) -> Iterator[Area]:
    """Give the room above each line that is there to be written on, as after 氏名, or in a ruled block."""
    free = morph(sheet.across & ~grown(sheet.edges, 2), cv2.MORPH_OPEN, 41)
    text = sheet.print & ~grown(free | morph(sheet.down, cv2.MORPH_OPEN, 1, 41), 2).view(bool)
    rooms = []
    for line in pieces(free):
        room = Area(line.left, line.top - LINE, line.right, line.bottom + 4)
        low = Area(line.left + 6, line.top - SMALLEST, line.right - 6, line.top - 2)
        is_bare = low.of(text).any(0).mean() < 0.12 if low.top > 0 else False
        is_written = is_filled and line.width > 2 * LINE
        # The edge of a figure has ink against it.
        is_edge = (replace(line, top=line.bottom, bottom=line.bottom + 4).of(sheet.ink) > 128).sum() > line.width
        is_inside = room.top > 8 and line.bottom < len(text) - SMALLEST
        if line.height <= 10 and is_inside and (is_bare or is_written) and not is_edge:
            rooms.append(room)

    def has_label(room: Area) -> bool:
        level = replace(room, top=room.bottom - SMALLEST - 8)
        before = replace(level, left=room.left - LINE, right=room.left + 4)
        after = replace(level, left=room.right - 4, right=room.right + SMALLEST)
        # A dash stands at half the height of the words beside it, and a line at their foot.
        over = max(place.of(text).sum() for place in (before, after))
        under = max(
            replace(place, top=room.bottom, bottom=room.bottom + 10).of(text).sum() for place in (before, after)
        )
        return bool(over > max(25, 8 * under))

    def continues(upper: Area, lower: Area) -> bool:
        is_next = SMALLEST < lower.bottom - upper.bottom < 1.7 * LINE and abs(upper.right - lower.right) < LINE
        return is_next and not has_label(lower)

    for group in groups(rooms, continues):
        if len(group) > 1 or has_label(group[0]):
            whole = bounds(group)
            # Where nothing is in the way, people write larger.
            higher = replace(whole, top=max(0, whole.top - LINE), bottom=whole.top)
            is_open = len(group) == 1 and not higher.of(sheet.edges | sheet.across | text).any()
            yield replace(whole, top=max(0, whole.top - LINE // 2)) if is_open else whole


def _in_brackets(sheet: RuledPage, is_filled: bool) -> Iterator[Area]:
    """Give the room between an opening bracket and a closing one."""
    marks = pieces(sheet.print)

    def side(piece: Area) -> int:
        """Give 1 for ( or [, -1 for ) or ], and 0 for anything else."""
        if not 14 <= piece.height <= 1.5 * LINE or not 3 <= piece.width <= 0.42 * piece.height:
            return 0
        shape = piece.of(sheet.print)
        middles = (shape * np.arange(piece.width)).sum(1) / np.maximum(1, shape.sum(1))
        top, bottom = middles[:2].mean() - np.median(middles), middles[-2:].mean() - np.median(middles)
        is_even = np.abs(middles - middles[::-1]).mean() < 0.12 * piece.width + 0.3
        return int(np.sign(top)) if is_even and top * bottom > 0 and min(abs(top), abs(bottom)) > 0.8 else 0

    closing = sorted((piece for piece in marks if side(piece) < 0), key=lambda piece: piece.left)
    for first in (piece for piece in marks if side(piece) > 0):
        level = (
            p for p in closing if p.left > first.left and max(abs(p.top - first.top), abs(p.bottom - first.bottom)) < 4
        )
        if (last := next(level, None)) is not None and last.left - first.right > 1.3 * SMALLEST:
            room = Area(first.right + 1, first.top, last.left - 1, first.bottom)
            if room.of(sheet.print).any(0).mean() < 0.12 or (is_filled and _is_overrun(sheet, room)):
                spare = max(0, (LINE - 10 - room.height) // 2)
                yield replace(room, top=room.top - spare, bottom=room.bottom + spare)


def _is_overrun(sheet: RuledPage, room: Area) -> bool:
    """Whether what stands between two brackets is taller than they are, as writing is and print is not."""
    return bool(replace(room, top=room.top - 5, bottom=room.top - 2).of(sheet.print).any())


def _in_order(areas: Sequence[Area], columns_first: bool = False) -> list[Area]:
    """Cut the page at its widest gaps, into bands or else into columns, until each part has one box."""
    if len(areas) < 2:
        return list(areas)

    def parts(span: Callable[[Area], tuple[int, int]]) -> list[list[Area]]:
        ordered = sorted(areas, key=span)
        starts, ends = np.array([span(area) for area in ordered]).T
        gaps = starts[1:] - np.maximum.accumulate(ends)[:-1]
        if gaps.max() < -NEAR:
            return [ordered]
        cuts = np.flatnonzero(gaps >= (gaps.max() - NEAR if gaps.max() > NEAR else -NEAR)) + 1
        return [ordered[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]

    bands, columns = parts(lambda area: (area.top, area.bottom)), parts(lambda area: (area.left, area.right))
    for found in (columns, bands) if columns_first else (bands, columns):
        if len(found) > 1:
            return [area for part in found for area in _in_order(part)]
    return sorted(areas, key=lambda area: (area.top // SMALLEST, area.left))


def _reading_order(sheet: RuledPage, areas: Sequence[Area]) -> list[Area]:
    """Take a table at a time. A wide page with a gap down its middle is two pages side by side."""
    tables = [table for table in pieces(grown(sheet.edges, 2)) if any(table.holds(area) for area in areas)]
    members: dict[Area, list[Area]] = {}
    for area in areas:
        holders = [table for table in tables if table.holds(area)]
        members.setdefault(max(holders, key=lambda table: table.width, default=area), []).append(area)
    height, width = sheet.page.shape
    is_spread = width > height and not any(block.left < width / 2 < block.right for block in members)
    halves = [[block for block in members if (is_spread and block.left >= width / 2) == side] for side in (False, True)]
    return [area for half in halves for block in _in_order(half) for area in _in_order(members[block])]


def _is_vertical(sheet: RuledPage) -> bool:
    """Whether long answers run down the page."""
    areas = _places(sheet, _is_filled(sheet))
    return sum(area.height > 1.8 * area.width for area in areas) > sum(area.width > 1.8 * area.height for area in areas)


def _on_page(page: Picture, number: int, direction: Direction | None, recogniser: Recogniser | None) -> Iterator[Box]:
    angle = skew(page)
    upright = cv2.warpAffine(page, turning(page.shape, angle), page.shape[::-1], borderValue=(255,)) if angle else page
    sheet = RuledPage(upright)
    if is_vertical := direction == "vertical" or (direction is None and _is_vertical(sheet)):
        sheet = RuledPage(np.ascontiguousarray(np.rot90(upright)))
    is_filled = _is_filled(sheet)
    areas = _places(sheet, is_filled)
    loose = [*_on_lines(sheet, is_filled), *_in_brackets(sheet, is_filled)]
    for area in loose:
        if not any(
            other.shared_width(area) > 0.5 * area.width and other.shared_height(area) > 0.5 * area.height
            for other in areas
        ):
            areas.append(area)

    def read_at(place: Area) -> str:
        picture = place.of(sheet.page, -2)
        # The recogniser takes a column that lies on its left side, as those of a turned sheet already do.
        is_tall = place.height > 1.5 * place.width
        return read_print(recogniser, np.rot90(picture, is_tall * (-1 if is_vertical else 1))) if recogniser else ""

    roles = roles_of(sheet, areas, read_at if recogniser else None, number == 1)
    student = sorted((area for area in areas if roles[area] in ("name", "number")), key=lambda area: area.left)
    height, width = page.shape
    for area in (*student, *_reading_order(sheet, [area for area in areas if roles[area] == "answer"])):
        x, y, across, down = (area.left + area.right) / 2, (area.top + area.bottom) / 2, area.width, area.height
        if is_vertical:
            x, y, across, down = width - y, x, down, across
        x, y = turning(page.shape, -angle) @ (x, y, 1)
        left, top = max(0.0, float(x - across / 2) / width), max(0.0, float(y - down / 2) / height)
        sizes = (left, top, min(across / width, 1 - left), min(down / height, 1 - top))
        yield Box(roles[area] or "answer", "", number, *(round(size, 4) for size in sizes))


def find_boxes(
    pages: Sequence[Picture], direction: Direction | None = None, recogniser: Recogniser | None = None
) -> list[Box]:
    """Find a blank's boxes, in reading order. With a `recogniser`, labels such as 氏名 tell their roles."""
    return name_boxes(
        [box for number, page in enumerate(pages, 1) for box in _on_page(page, number, direction, recogniser)]
    )
