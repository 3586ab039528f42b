"""Find room on a scanned page: places that hold no ink, and no mark that was placed before."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from konkyo._core.errors import InputError
from konkyo._core.marked_paper_style import PAPER_SIDES, PaperSize
from konkyo._core.messages import tr
from konkyo._core.scan import Area
from konkyo._scans.pictures import PAGE_SIDE, Picture, flattened, grown, resized

EDGE = 5
"""The millimetres along a page's edges that a printer may not reach."""
_FAINTEST_INK = 24
_SHORTEST_RULE = 18
"""In millimetres. No stroke of a pen runs straight for so long."""


class Rect(NamedTuple):
    """In millimetres from the page's top left corner."""

    left: float
    top: float
    width: float
    height: float

    def grown(self, by: float) -> Rect:
        return Rect(self.left - by, self.top - by, self.width + 2 * by, self.height + 2 * by)

    def point(self, across: float, down: float) -> tuple[float, float]:
        return self.left + across * self.width, self.top + down * self.height


def _paper_sides(pixels: tuple[int, int], dpi: float, given: PaperSize) -> tuple[float, float]:
    """Give the paper's short and long side: those given, or the usual ones that the scan is near, or else A4's."""
    if given != PaperSize.auto:
        return PAPER_SIDES[given]
    shape, long_side = min(pixels) / max(pixels), 25.4 * max(pixels) / dpi if dpi > 0 else 0
    near = [sides for sides in PAPER_SIDES.values() if abs(long_side / sides[1] - 1) < 0.04]
    usual = near or [PAPER_SIDES[PaperSize.a4], PAPER_SIDES[PaperSize.letter]]
    return min(usual, key=lambda sides: abs(sides[0] / sides[1] - shape))


def _opened(picture: Path) -> tuple[Picture, tuple[int, int], float]:
    """Give a page in grey at half the usual size, with its own size in pixels and its dots an inch."""
    try:
        with Image.open(picture, formats=["JPEG"]) as image:
            pixels = image.size
            if picture.suffix.lower() == ".jpg" and min(pixels) >= 100 and max(pixels) <= 4 * PAGE_SIDE:
                image.draft("L", (pixels[0] // 2, pixels[1] // 2))
                grey = resized(np.asarray(image.convert("L")), PAGE_SIDE // 2)
                return grey, pixels, float(image.info.get("dpi", (0, 0))[0])
    except (OSError, ValueError, Image.DecompressionBombError):
        pass
    raise InputError(tr("{path} is damaged, or is no page that Konkyo scanned. Scan that page again.", path=picture))


class Room:
    """One page, as a grid of cells of under a millimetre."""

    def __init__(self, picture: Path, paper: PaperSize, boxes: Sequence[Area]) -> None:
        grey, pixels, dpi = _opened(picture)
        short, long = _paper_sides(pixels, dpi, paper)
        self.page = Rect(0, 0, *((long, short) if pixels[0] > pixels[1] else (short, long)))
        scale = min(self.page.width / pixels[0], self.page.height / pixels[1])
        width, height = scale * pixels[0], scale * pixels[1]
        self.scan = Rect((self.page.width - width) / 2, (self.page.height - height) / 2, width, height)
        self.boxes = [self._box(area) for area in boxes]
        self._dots = flattened(grey) < 255 - _FAINTEST_INK
        self._cell = 2 * max(width, height) / max(grey.shape)
        self._ink = self._cells(self._dots)
        self._taken = np.ones_like(self._ink)
        self._taken[self._slices(self.page.grown(-EDGE))] = 0
        self._in_a_box = np.zeros_like(self._ink)
        for box in self.boxes:
            self._in_a_box[self._slices(box)] = 1

    def _box(self, area: Area) -> Rect:
        left, top, width, height = (min(1, max(0, share)) for share in area)
        return Rect(*self.scan.point(left, top), width * self.scan.width, height * self.scan.height)

    @staticmethod
    def _cells(dots: Picture) -> Picture:
        return np.ascontiguousarray(cv2.dilate(dots.view(np.uint8), np.ones((4, 4), np.uint8), anchor=(1, 1))[::2, ::2])

    @cached_property
    def _ink_but_rules(self) -> Picture:
        length = round(_SHORTEST_RULE / self._cell) * 2 + 1
        dots = self._dots.view(np.uint8)
        lines = (
            cv2.morphologyEx(dots, cv2.MORPH_OPEN, np.ones(shape, np.uint8)) for shape in ((1, length), (length, 1))
        )
        # A black banner is long and straight too.
        solid = cv2.morphologyEx(dots, cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))
        return self._cells((self._dots & (grown(np.maximum(*lines), 1) == 0)) | (solid > 0))

    def _slices(self, rect: Rect) -> tuple[slice, slice]:
        def span(start: float, length: float) -> slice:
            return slice(max(0, round(start / self._cell)), max(0, round((start + length) / self._cell)))

        return span(rect.top - self.scan.top, rect.height), span(rect.left - self.scan.left, rect.width)

    def find(
        self,
        size: tuple[float, float],
        near: tuple[float, float],
        *,
        within: Rect | None = None,
        beside: Rect | None = None,
        over_rules: bool = False,
    ) -> Rect | None:
        """Give the free place whose middle is nearest to a point.

        It lies `within` a box, or else outside every box. One `beside` a box can be taken for no other box's.
        """
        rows, columns = window = self._slices(within or (beside.grown(max(size) + 2) if beside else self.page))
        blocked = (self._ink_but_rules if over_rules else self._ink)[window] | self._taken[window]
        if within is None:
            blocked |= self._in_a_box[window]
        across, down = (max(1, math.ceil(side / self._cell)) for side in size)
        if blocked.shape[0] < down or blocked.shape[1] < across:
            return None
        sums = cv2.integral(blocked.view(np.uint8))
        free = sums[down:, across:] + sums[:-down, :-across] == sums[:-down, across:] + sums[down:, :-across]
        xs = self.scan.left + (np.arange(free.shape[1]) + columns.start + across / 2) * self._cell
        ys = self.scan.top + (np.arange(free.shape[0])[:, None] + rows.start + down / 2) * self._cell
        if beside and free.any():
            own = _reach(beside, xs, ys)
            free &= np.isfinite(own)
            for other in (box for box in self.boxes if box != beside):
                free &= _reach(other, xs, ys) > 2 * own
        if not free.any():
            return None
        row, column = divmod(int(np.where(free, (xs - near[0]) ** 2 + (ys - near[1]) ** 2, np.inf).argmin()), len(xs))
        return Rect(float(xs[column]) - size[0] / 2, float(ys[row, 0]) - size[1] / 2, *size)

    def take(self, rect: Rect, apart: float) -> None:
        """Keep what comes later `apart` from a place: twice as far sideways, where lines would run on."""
        wider = Rect(rect.left - apart, rect.top, rect.width + 2 * apart, rect.height)
        self._taken[self._slices(wider.grown(self._cell + apart))] = 1


def _reach(box: Rect, xs: Picture, ys: Picture) -> Picture:
    """Give each point's distance from a box, straight across or down. From a corner it is infinite."""
    across = np.maximum(0, np.abs(xs - box.left - box.width / 2) - box.width / 2)
    down = np.maximum(0, np.abs(ys - box.top - box.height / 2) - box.height / 2)
    return np.where((across > 0) & (down > 0), np.inf, across + down)
