"""Part a printed page into its rules, the cells that they enclose, and other print."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from konkyo._scans.boxes import MAX_BOXES
from konkyo._scans.pictures import Picture, components, grown, ink_of, resized

SMALLEST = 28
"""Nobody writes in less than this, which is 5 mm on A4."""
LINE = 58
"""The height of writing on a line."""
NEAR = 12
"""Cells this close share a rule, even a double one."""


@dataclass(frozen=True, slots=True)
class Area:
    """A rectangle, in pixels."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def __or__(self, other: Area) -> Area:
        return Area(
            min(self.left, other.left),
            min(self.top, other.top),
            max(self.right, other.right),
            max(self.bottom, other.bottom),
        )

    def of(self, picture: Picture, inset: int = 0) -> Picture:
        rows = slice(max(0, self.top + inset), max(0, self.bottom - inset))
        return picture[rows, max(0, self.left + inset) : max(0, self.right - inset)]

    def shared_width(self, other: Area) -> int:
        return min(self.right, other.right) - max(self.left, other.left)

    def shared_height(self, other: Area) -> int:
        return min(self.bottom, other.bottom) - max(self.top, other.top)

    def holds(self, other: Area) -> bool:
        return self.shared_width(other) > 0.8 * other.width and self.shared_height(other) > 0.8 * other.height

    def is_left_of(self, other: Area) -> bool:
        is_level = self.shared_height(other) > 0.7 * min(self.height, other.height)
        return is_level and -4 <= other.left - self.right <= NEAR

    def is_above(self, other: Area) -> bool:
        is_level = self.shared_width(other) > 0.7 * min(self.width, other.width)
        return is_level and -4 <= other.top - self.bottom <= NEAR


def pieces(mask: Picture) -> list[Area]:
    _, stats = components(mask)
    return [Area(x, y, x + width, y + height) for x, y, width, height, _ in stats[1:].tolist()]


def morph(mask: Picture, operation: int, across: int, down: int = 1) -> Picture:
    return cv2.morphologyEx(mask.view(np.uint8), operation, np.ones((down, across), np.uint8))


def groups(areas: Sequence[Area], belong: Callable[[Area, Area], bool]) -> list[list[Area]]:
    if not areas:
        return []
    count, labels = connected_components(np.array([[belong(a, b) for b in areas] for a in areas]), directed=False)
    return [[areas[index] for index in np.flatnonzero(labels == label).tolist()] for label in range(count)]


def bounds(areas: Sequence[Area]) -> Area:
    return reduce(Area.__or__, areas)


def is_like(one: float, other: float) -> bool:
    return abs(one - other) <= 3 + 0.08 * max(one, other)


def _rules_across(marks: Picture) -> Picture:
    """Mask the horizontal rules, with the gaps of dashes and dots filled."""
    solid = morph(marks, cv2.MORPH_OPEN, SMALLEST + 1)
    upright = morph(marks, cv2.MORPH_OPEN, 1, 7)
    # A dash is thin, and has bare paper above and below, as a letter's stroke has not.
    thin = marks & ~grown(upright, 1)
    labels, stats = components(marks & ~morph(marks, cv2.MORPH_OPEN, 1, SMALLEST + 1))
    dashes = thin & (stats[:, cv2.CC_STAT_HEIGHT] <= 6)[labels]
    dashed = morph(morph(grown(dashes | solid, 0, 1), cv2.MORPH_CLOSE, 17), cv2.MORPH_OPEN, SMALLEST + 9)
    # A dashed rule may stop short of the one that it meets.
    rules: Picture = solid | dashed | grown(dashed & ~grown(solid, 9, 2), 9, 0)
    return rules


def _round_corners(marks: Picture, across: Picture, down: Picture) -> Picture:
    """Mask the curves that join two rules which do not meet."""
    labels, _ = components(marks)
    is_joining = np.isin(labels, np.intersect1d(labels[(marks & across) > 0], labels[(marks & down) > 0]))
    is_open = grown(grown(across, 3) & grown(down, 3), SMALLEST + 6) == 0
    corners: Picture = is_joining & is_open & ((grown(across, SMALLEST) & grown(down, SMALLEST)) > 0)
    return corners


def _with_grids_joined(cells: Sequence[Area], shape: Sequence[int]) -> list[Area]:
    """Make one cell of a patch of graph paper, whose squares are too small to write in."""
    tiny, mask = [cell for cell in cells if max(cell.width, cell.height) < SMALLEST + 4], np.zeros(shape, bool)
    for cell in tiny:
        cell.of(mask, -4)[:] = True
    grids = [
        bounds([cell for cell in tiny if patch.holds(cell)])
        for patch in pieces(mask)
        if min(patch.width, patch.height) > 2 * LINE
    ]
    return [*(cell for cell in cells if not any(grid.holds(cell) for grid in grids)), *grids]


def skew(page: Picture) -> float:
    """Find the turn, in degrees, at which rows and columns of ink are sharpest."""
    small = resized(255 - page, 800)[12:-12, 12:-12]

    def sharpness(angle: float) -> float:
        turned = cv2.warpAffine(small, turning(small.shape, angle), small.shape[::-1]).astype(np.float32)
        return float(sum((np.diff(turned.sum(axis)) ** 2).sum() for axis in (0, 1)))

    rough = max(sorted(np.arange(-4, 4.1, 0.5), key=abs), key=sharpness)
    return float(max(rough + np.array([0, -0.1, 0.1, -0.2, 0.2]), key=sharpness))


def turning(shape: Sequence[int], angle: float) -> Picture:
    return cv2.getRotationMatrix2D((shape[1] / 2, shape[0] / 2), angle, 1)


class RuledPage:
    """An upright page, parted into rules and other print."""

    def __init__(self, page: Picture) -> None:
        self.page, self.ink = page, ink_of(page)
        # Measured against the paper close by, so that a faint rule counts and a shaded cell does not.
        self.relief = morph(cv2.GaussianBlur(self.ink, (3, 3), 0.6), cv2.MORPH_TOPHAT, 13, 13)
        marks = ((self.relief > 22) & (self.relief > 0.35 * grown(self.relief, 2))).view(np.uint8)
        self.across, self.down = _rules_across(marks), cv2.transpose(_rules_across(cv2.transpose(marks)))
        walls = grown(self.across, 3, 1) | grown(self.down, 1, 3)
        walls |= grown(_round_corners(marks, self.across, self.down), 1)
        _, _, stats, _ = cv2.connectedComponentsWithStats(1 - walls, connectivity=4)
        cells = [
            Area(x - 1, y - 1, x + width + 1, y + height + 1)
            for x, y, width, height, area in stats[1:].tolist()
            if min(width, height) >= 14
            and area > 0.7 * width * height
            and min(x, y, page.shape[1] - x - width, page.shape[0] - y - height) > 4
        ]
        self.cells = _with_grids_joined(cells, page.shape)[: 2 * MAX_BOXES]
        self.edges = np.zeros_like(marks)
        for cell in cells:
            cv2.rectangle(self.edges, (cell.left - 1, cell.top - 1), (cell.right, cell.bottom), 1, 9)
        labels, stats = components((self.relief > 90) & ~self.edges.view(bool) & marks)
        self.print = (stats[:, cv2.CC_STAT_AREA] >= 8)[labels] & (labels > 0)

    def extent(self, cell: Area) -> Area | None:
        """Give the bounds of the print in a cell."""
        inside = cell.of(self.print)
        if inside.sum() < 12:
            return None
        x, y, width, height = cv2.boundingRect(inside.view(np.uint8))
        return Area(cell.left + x, cell.top + y, cell.left + x + width, cell.top + y + height)

    def room(self, cell: Area) -> int:
        """Measure the bare width of a cell, in stretches that could take a character, or all of it under a heading."""
        inside = cell.of(self.print)
        if bare_length(inside.max(1), 1.5 * SMALLEST, longest=True) > max(LINE, 0.45 * cell.height):
            return cell.width
        return bare_length(inside.max(0), 1.3 * SMALLEST)

    def is_lightly_parted(self, upper: Area, lower: Area) -> bool:
        """Whether the rule between two cells is dashed, or far paler than the sides."""
        rule = Area(lower.left + 6, upper.bottom - 2, lower.right - 6, lower.top + 2)
        side = Area(lower.left - 6, lower.top + 4, lower.left + 2, lower.bottom - 4)
        return bool(rule.of(self.relief).sum(0).mean() < 0.62 * side.of(self.relief).sum(1).mean())


def bare_length(is_inked: Picture, least: float, longest: bool = False) -> int:
    gaps = np.diff(np.flatnonzero(np.concatenate([[True], is_inked, [True]]))) - 1
    gaps = gaps[gaps >= least]
    return int(gaps.max(initial=0) if longest else gaps.sum())
