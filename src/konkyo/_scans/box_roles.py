"""Tell the boxes for a name, a number or a score from those for answers."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from konkyo._scans.boxes import Role
from konkyo._scans.cells import LINE, NEAR, Area, RuledPage, bounds, is_like
from konkyo._scans.pictures import Picture
from konkyo._scans.recogniser import Recogniser

_NAME = re.compile(r"氏|名前|なまえ|姓名|^名$|name", re.IGNORECASE)
_NUMBER = re.compile(r"番号|学籍|^(学?年|組|番|クラス|くみ|ばん)$|number|^(no|id|class)\b|student ?id", re.IGNORECASE)
_SCORE = re.compile(
    r"得点|合計|点数|小計|評価|採点|知識|思考|^点$|^/\d+点?$|score|total|grade|^marks?$|^date$|^日付$", re.IGNORECASE
)


def read_print(recogniser: Recogniser, grey: Picture) -> str:
    """Read one line of print."""
    width = min(600, max(8, round(36 * grey.shape[1] / len(grey))))
    line = np.pad(1 - cv2.resize(np.ascontiguousarray(grey), (width, 36)) / 255, ((6, 6), (16, 16)))
    return "".join(spike.char for spike in recogniser.frames(line).best(recogniser.alphabet("ja")))


def _labels(sheet: RuledPage, area: Area, others: Sequence[Area]) -> Iterator[Area]:
    """Give the places where print may say what a box is for: before it, in it, after it and over it."""
    level = [other for other in others if other != area and other.shared_height(area) > 0.5 * area.height]
    start = max([area.left - 4 * LINE, 0, *(other.right for other in level if other.right <= area.left + 4)])
    end = min([area.right + LINE, *(other.left for other in level if other.left >= area.right - 4)])
    over = [cell for cell in sheet.cells if cell.is_above(area) and cell not in others]
    for place in (replace(area, left=start, right=area.left), area, replace(area, left=area.right, right=end), *over):
        if place.width > NEAR and (text := sheet.extent(place)) and text.height < 3 * LINE:
            yield text


def _read_role(sheet: RuledPage, area: Area, others: Sequence[Area], read: Callable[[Area], str]) -> Role | None:
    """Tell a box's role from the print around it. A box for a score or a date has none."""
    for place in _labels(sheet, area, others):
        text = read(place).strip(" :：.()（）")
        is_after = place.left >= area.right - 4
        if len(text) > 24 or (is_after and not re.match(r"[年組番点/]|くみ|ばん", text)):
            continue
        if _SCORE.search(text) and (not area.holds(place) or text != "点"):
            return None
        if _NAME.search(text) and not is_after:
            return "name"
        if _NUMBER.search(text) or (is_after and text[:1] in "年組番"):
            return "number"
    return "answer"


def _header(areas: Sequence[Area], height: int) -> list[Area]:
    """Give the boxes of the first band, if it stands apart at the top of the page, as a name's does."""
    ordered = sorted(areas, key=lambda area: area.top)
    band = [area for area in ordered if area.top < ordered[0].bottom - NEAR]
    rest = ordered[len(band) :]
    is_apart = bool(rest) and rest[0].top - bounds(band).bottom > NEAR
    return band if is_apart and bounds(band).bottom < 0.22 * height and bounds(band).height < 2.6 * LINE else []


def roles_of(
    sheet: RuledPage, areas: Sequence[Area], read: Callable[[Area], str] | None, is_first: bool
) -> dict[Area, Role | None]:
    """Tell names, numbers and scores from answers: by their labels, or else by their places in the header."""
    roles: dict[Area, Role | None] = dict.fromkeys(areas, "answer")
    if not areas:
        return roles
    header, whole = _header(areas, len(sheet.page)), bounds(areas)
    if read is not None:
        # Among the answers, 番号 and 名前 are what a question asks for.
        outer = [a for a in areas if a.top < whole.top + 3 * LINE or a.bottom > whole.bottom - 3 * LINE]
        found = {area: _read_role(sheet, area, areas, read) for area in outer}
        names = [area for area, role in found.items() if role == "name"]
        for area in set(areas) - set(outer):
            if (text := sheet.extent(area)) and re.fullmatch(r"[/／]\s*\d+\s*点?", read(text)):
                roles[area] = None
        for area, role in found.items():
            is_by_name = any(name.shared_height(area) > -2 * LINE for name in names)
            roles[area] = role if role != "number" or is_by_name or area in header else "answer"
        if names:
            level = [area for area in header if roles[area] == "answer" and names[0] in header]
            return roles | {area: "number" if area.left < names[0].left else None for area in level}
    name = max(header, key=lambda area: area.width, default=None)
    is_unlike = name is not None and sum(is_like(name.width, area.width) for area in header) == 1
    if (
        name is not None
        and is_unlike
        and 2.5 * LINE < name.width < 0.62 * sheet.page.shape[1]
        and (is_first or not read)
    ):
        has_numbers = any(area.left < name.left for area in header)
        if is_first or has_numbers:
            roles |= {area: "number" if area.left < name.left else None for area in header} | {name: "name"}
    return roles
