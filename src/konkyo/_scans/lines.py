"""Part a box's writing into lines, horizontal or vertical, and make of each the image that the recogniser takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from konkyo._scans.ink import Blob, Ink, Rectangle, blobs_of, bounds_of, near, only, quantile
from konkyo._scans.pictures import Picture

HEIGHT = 48
FRAME = 8
"""The recogniser's images are `HEIGHT` high, and it gives a frame for each `FRAME` of their width."""
_SIDE = 6
_WIDEST = 4000
_LOWEST_LINE = 16
_SLOPES = sorted(np.linspace(-0.08, 0.08, 9).tolist(), key=abs)


@dataclass(frozen=True)
class Line:
    """One line of writing. A vertical one has been turned to the left, as the recogniser learned to read it."""

    strokes: Picture
    darkness: Picture
    is_vertical: bool = False
    slope: float = 0

    @cached_property
    def bounds(self) -> Rectangle:
        return bounds_of(self.strokes)

    @cached_property
    def blobs(self) -> list[Blob]:
        return sorted(blobs_of(self.strokes)[0])

    def is_crossed_out(self, length: float = 1.6) -> bool:
        """Whether a part is blacked out, or a straight stroke runs through it for `length` times its height."""
        left, top, right, bottom = self.bounds
        strokes, height = self.strokes[top:bottom, left:right].astype(np.uint8), bottom - top
        if height < _LOWEST_LINE:
            return False
        side, darkness = int(0.8 * height), self.darkness[top:bottom, left:right]
        if cv2.blur(darkness, (side, side), borderType=cv2.BORDER_CONSTANT).max() > 0.88:
            return True
        for blob in self.blobs:
            if blob.width > length * height:
                part = strokes[:, blob.left - left : blob.right - left]
                found = cv2.HoughLinesP(part, 1, np.pi / 180, height, minLineLength=length * height, maxLineGap=2)
                middles = () if found is None else found.reshape(-1, 4)[:, 1::2].mean(axis=1) / height
                if any(0.25 < middle < 0.75 for middle in middles):
                    return True
        return False

    def image(self, height: int = 36, stretch: float = 1) -> tuple[Picture, Picture]:
        """The line with its writing `height` high, and for each of its columns the one that it came from."""
        left, top, right, bottom = self.bounds
        writing = self.darkness[max(0, top - 1) : bottom + 1, left:right]
        if self.slope:
            rise = abs(self.slope) * (right - left)
            shear = np.array([[1, 0, 0], [-self.slope, 1, rise if self.slope > 0 else 0]])
            writing = cv2.warpAffine(writing, shear, (right - left, len(writing) + int(rise) + 1))
            rows = np.flatnonzero(writing.max(axis=1) > 0.1)
            writing = writing[rows[0] : rows[-1] + 1]
        lacking = max(0, min(right - left, 2 * _LOWEST_LINE) - len(writing)) if len(writing) < _LOWEST_LINE else 0
        writing = cv2.copyMakeBorder(writing, lacking // 2, lacking // 2, 0, 0, cv2.BORDER_CONSTANT)
        # Wide gaps, as between squares, cost time and are read as spaces.
        reach = np.ones((1, len(writing) // 2 | 1), np.uint8)
        kept = np.flatnonzero(cv2.dilate(self.strokes[:, left:right].max(axis=0)[None].astype(np.uint8), reach))
        width = int(np.clip(round(len(kept) * stretch * height / len(writing)), 2, _WIDEST))
        image = cv2.resize(writing[:, kept], (width, height), interpolation=cv2.INTER_AREA)
        image = np.minimum(1, image / max(0.2, quantile(image[image >= 0.05 * image.max()], 0.8)))
        above = (HEIGHT - height) // 2
        sources = left + kept[np.linspace(0, len(kept) - 1, width).astype(int)]
        after = _SIDE + -(width + 2 * _SIDE) % FRAME
        padded = cv2.copyMakeBorder(image, above, HEIGHT - height - above, _SIDE, after, cv2.BORDER_CONSTANT)
        return padded, sources[(np.arange(padded.shape[1]) - _SIDE).clip(0, width - 1)]

    def rectangles(self, columns: Sequence[int]) -> list[Rectangle]:
        """Where the characters that were seen at these columns lie, in the ink's own arrays."""
        left, top, right, bottom = self.bounds
        cuts = [left, *((one + other) // 2 for one, other in pairwise(columns)), right]
        found = []
        for start, end in pairwise(cuts) if columns else ():
            x0, y0, x1, y1 = bounds_of(self.strokes[:, start:end]) if end > start else (0, 0, 0, 0)
            x0, y0, x1, y1 = (start + x0, y0, start + x1, y1) if x1 else (start, top, max(end, start + 1), bottom)
            side = len(self.strokes)
            found.append((side - y1, x0, side - y0, x1) if self.is_vertical else (x0, y0, x1, y1))
        return found


def _character_size(blobs: Sequence[Blob]) -> float:
    """Letters that are joined make a long mark, so its length counts only up to a point."""
    sizes = np.array([max(blob.height, min(blob.width, 1.3 * blob.height + 20)) for blob in blobs])
    order = sizes.argsort()
    shares = np.cumsum(np.array([blob.area for blob in blobs])[order])
    return float(sizes[order][np.searchsorted(shares, 0.65 * shares[-1])])


def _cuts(profile: Picture, size: float) -> list[int]:
    """The rows between lines, from the amount of ink on each row."""
    smooth = cv2.GaussianBlur(profile.astype(np.float32)[:, None], (0, 0), size / 5, borderType=cv2.BORDER_CONSTANT)[
        :, 0
    ]
    padded = np.pad(smooth, 1)
    peaks: list[int] = []

    def valley(one: int, other: int) -> int:
        return min(one, other) + int(smooth[min(one, other) : max(one, other)].argmin())

    for peak in sorted(
        np.flatnonzero((smooth > padded[:-2]) & (smooth >= padded[2:])).tolist(), key=lambda at: -smooth[at]
    ):
        if all(abs(peak - at) > 0.75 * size and smooth[valley(peak, at)] < 0.8 * smooth[peak] for at in peaks):
            peaks.append(peak)
    cuts = [valley(*pair) for pair in pairwise(sorted(peaks))]
    while cuts:
        # A full stop or a stray stroke makes no line of its own.
        heights = [np.count_nonzero(band) for band in np.split(profile, cuts)]
        if heights[lowest := int(np.argmin(heights))] >= 0.5 * size:
            break
        cuts.remove(max(cuts[max(0, lowest - 1) : lowest + 1], key=lambda cut: smooth[cut]))
    return cuts


def _lines(ink: Ink, is_vertical: bool) -> list[Line]:
    strokes, darkness = (np.ascontiguousarray(np.rot90(array, is_vertical)) for array in (ink.strokes, ink.darkness))
    blobs, labels = blobs_of(strokes)
    size, (rows, columns) = _character_size(blobs), np.nonzero(strokes)

    def levelled(slope: float) -> Picture:
        moved = np.round(rows - slope * columns).astype(int)
        return np.asarray(moved - moved.min())

    is_long = np.ptp(columns) > 6 * size
    slope = max(_SLOPES, key=lambda slope: (np.bincount(levelled(slope)) ** 2.0).sum()) if is_long else 0
    levels = levelled(slope)
    cuts = _cuts(np.bincount(levels), size) if levels.max() > 1.6 * size else []
    if not cuts:
        return [Line(strokes, darkness, is_vertical, slope)]
    bands, owners = np.searchsorted(cuts, levels), labels[rows, columns]
    counts = np.zeros((len(blobs) + 1, len(cuts) + 1))
    np.add.at(counts, (owners, bands), 1)
    # A mark stays whole, unless it joins two lines.
    is_whole = counts.max(axis=1) > 0.7 * counts.sum(axis=1)
    bands = np.where(is_whole[owners], counts.argmax(axis=1)[owners], bands)
    lines = []
    for band in np.unique(bands):
        mask = np.zeros_like(strokes)
        mask[rows[bands == band], columns[bands == band]] = True
        lines.append(Line(mask, darkness * near(mask, 2), is_vertical, slope))
    return lines


def _misfit(lines: Sequence[Line], ink: Ink) -> float:
    """How unlike lines of text these are. Text starts in its corner, and only its last line ends early."""
    is_vertical = lines[0].is_vertical
    lefts, tops, rights, bottoms = np.array([line.bounds for line in lines]).T
    length = rights.max() - lefts.min()
    ragged = ((lefts - lefts.min()).sum() + (rights.max() - rights[:-1]).sum()) / length / len(lines)
    left, top, right, bottom = ink.box
    along, across = (bottom - top, right - left) if is_vertical else (right - left, bottom - top)
    first = len(lines[0].strokes) - right if is_vertical else top
    blobs = [blob for line in lines for blob in line.blobs]
    thickness = float(np.mean(bottoms - tops)) / _character_size(blobs)
    overlap = float(np.maximum(0, bottoms[:-1] - tops[1:]).sum()) / (bottoms.max() - tops.min())
    # Nearly square boxes are usual only on horizontal sheets.
    shape = 0.05 * (across > along) + 0.08 * (is_vertical and along < 1.5 * across)
    return float(ragged + overlap + shape + 0.2 * (tops[0] - first) / across + 0.3 * max(0, thickness - 1.5))


class Layout(NamedTuple):
    """One way in which the writing may run: its lines in reading order, and how unlike text they lie."""

    lines: list[Line]
    misfit: float = 0


def layouts(ink: Ink) -> list[Layout]:
    """Horizontal or vertical, or both where it may be either. The likelier comes first."""
    left, top, right, bottom = bounds_of(ink.strokes)
    size = _character_size(blobs_of(ink.strokes)[0])
    horizontal = _lines(ink, False)
    if bottom - top < 1.6 * size or (not horizontal[1:] and right - left > bottom - top):
        return [Layout(horizontal)]
    vertical = _lines(ink, True)
    if not vertical[1:] and bottom - top > 1.5 * (right - left):
        return [Layout(vertical), Layout(horizontal, 0.15)]
    return sorted((Layout(lines, _misfit(lines, ink)) for lines in (horizontal, vertical)), key=lambda one: one.misfit)


class Fraction(NamedTuple):
    numerator: Line
    denominator: Line
    bar: Rectangle
    signs: Sequence[Rectangle]
    """The minus sign before it, if it has one."""


def stacked_fraction(ink: Ink) -> Fraction | None:
    """The parts of the writing, where it is one fraction and nothing else."""
    blobs, labels = blobs_of(ink.strokes)
    first, *rest = sorted(blobs)
    sign = first if rest and first.width > max(8, 2 * first.height) and first.right <= rest[0].left else None
    blobs = rest if sign else blobs
    bar = max(blobs, key=lambda blob: blob.width / blob.height * (blob.width > 15))
    others, middle = [blob for blob in blobs if blob is not bar], (bar.top + bar.bottom) / 2
    above = [blob for blob in others if blob.top + 0.8 * blob.height < middle]
    below = [blob for blob in others if blob.top + 0.2 * blob.height > middle]
    is_covered = all(bar.left - 3 < blob.left + blob.width / 2 < bar.right + 3 for blob in others)
    has_digits = all(any(blob.height > 12 for blob in half) for half in (above, below))
    if bar.width < 2.5 * bar.height or len(above) + len(below) < len(others) or not (is_covered and has_digits):
        return None
    # A dash that is not level with the bar may be the numerator's sign, or a slip of the pen.
    if sign and abs((sign.top + sign.bottom) / 2 - middle) > 0.4 * max(blob.height for blob in others):
        return None
    top, bottom = (only(labels, half) for half in (above, below))
    lines = [Line(half, ink.darkness * (near(half, 1) & (labels != bar.label))) for half in (top, bottom)]
    strokes = [(blob.left, blob.top, blob.right, blob.bottom) for blob in (bar, sign) if blob]
    return Fraction(lines[0], lines[1], strokes[0], strokes[1:])
