"""Find the handwriting in a box of an aligned page, by taking the blank's print away. It needs no recogniser.

Sizes are in pixels of an aligned page, where a millimetre of A4 is about six.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy import count_nonzero as count

from konkyo._scans.pictures import Picture, grown

Rectangle = tuple[int, int, int, int]
"""Left, top, right and bottom."""

_PRINT = 28
"""The darkness, of 255, from which a pixel of the blank is print."""
_SLACK = 4
"""How far the print may lie from where the alignment put it."""
_REACH = 2
"""How much thicker the print may be on a scan than on the blank."""
_FRINGE = 3
"""A mark that nowhere lies further than this from the print is a leftover of it."""
_VISIBLE = 13
"""The least darkness that counts as a mark on clean paper."""
_FAINT = 42
"""Writing whose strokes are paler than this may have lost some of them."""
_SPECK = 9
"""Dust is no longer than this, and no character is as short."""


class Blob(NamedTuple):
    """A connected mark."""

    left: int
    top: int
    width: int
    height: int
    area: int
    label: int

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def size(self) -> int:
        return max(self.width, self.height)


def bounds_of(mask: Picture) -> Rectangle:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return left, top, left + width, top + height


def blobs_of(mask: Picture) -> tuple[list[Blob], Picture]:
    """The connected marks of a mask, and each pixel's label."""
    (left, top, right, bottom), labels = bounds_of(mask), np.zeros(mask.shape, np.int32)
    if not right:
        return [], labels
    _, labels[top:bottom, left:right], stats, _ = cv2.connectedComponentsWithStats(
        mask[top:bottom, left:right].view(np.uint8), connectivity=8
    )
    stats[:, :2] += left, top
    return [Blob._make((*row, label)) for label, row in enumerate(stats.tolist()) if label], labels


def near(mask: Picture, reach: int) -> Picture:
    return grown(mask, reach).view(bool)


def only(labels: Picture, blobs: Sequence[Blob]) -> Picture:
    """The mask of these marks."""
    mask = np.zeros(labels.shape, bool)
    for blob in blobs:
        place = np.s_[blob.top : blob.bottom, blob.left : blob.right]
        mask[place] |= labels[place] == blob.label
    return mask


def quantile(values: Picture, share: float) -> float:
    """Ten times as fast as NumPy's on a few values, since it does not interpolate."""
    rank = int(share * (values.size - 1))
    return float(np.partition(values, rank)[rank])


def _pixels(array: Picture, labels: Picture, blob: Blob) -> Picture:
    place = np.s_[blob.top : blob.bottom, blob.left : blob.right]
    return np.asarray(array[place][labels[place] == blob.label])


@dataclass(frozen=True)
class Ink:
    """The handwriting of one box. Its arrays cover the box and a margin, whose corner on the page is `origin`."""

    origin: tuple[int, int]
    box: Rectangle
    """Within the arrays."""
    strokes: Picture
    """Where the writing is."""
    darkness: Picture
    """Of the writing alone, from 0 to 1, with its contrast stretched."""
    traces: Picture
    """The marks that were left out as too pale, or as too close to the print. One may be a decimal point."""
    doubts: tuple[str, ...] = ()
    is_over_print: bool = False
    """A stroke encloses or covers printed characters, as when a printed choice is circled."""

    @property
    def is_empty(self) -> bool:
        return not self.doubts and not self.strokes.any()


def _darkness(grey: Picture) -> Picture:
    """Smoothed, so that the grain of pencil and paper does not break strokes up."""
    return cv2.GaussianBlur(255 - grey.astype(np.float32), (0, 0), 0.9)


class Form:
    """One page of the blank, from which the ink on any scan of that page can be told."""

    def __init__(self, blank: Picture, boxes: Sequence[Rectangle]) -> None:
        darkness = _darkness(blank)
        # A tint is no print: writing shows through it.
        self._tint = cv2.morphologyEx(darkness, cv2.MORPH_OPEN, np.ones((15, 15), np.uint8)).astype(np.uint8)
        self._print = (darkness - self._tint).clip(0, 255).astype(np.uint8)
        self._boxes, self._in_a_box = boxes, np.zeros(blank.shape, bool)
        for left, top, right, bottom in boxes:
            self._in_a_box[top:bottom, left:right] = True
        self._paper = (self._in_a_box & ~near(self._print > _PRINT, _SLACK))[::3, ::3]

    def inks(self, grey: Picture) -> list[Ink]:
        """The ink of each box, in their order."""
        darkness = _darkness(grey) - self._tint
        paper = darkness[::3, ::3][self._paper]
        # White paper is cut off at 0, so its grain shows only on the dark side.
        middle, upper = np.percentile(paper, [50, 75]) if paper.size else (0, 0)
        least = max(_VISIBLE, 7 * min(float(upper - middle), 6))
        return [self._ink(darkness, box, least) for box in self._boxes]

    def _print_on(self, darkness: Picture, window: tuple[slice, slice]) -> Picture:
        """The darkness of the blank's print in a window, moved to where the scan has it. Paper stretches."""
        padded = cv2.copyMakeBorder(self._print[window], _SLACK, _SLACK, _SLACK, _SLACK, cv2.BORDER_REPLICATE)
        nearness = 1 - 0.004 * np.abs(np.arange(-_SLACK, _SLACK + 1))
        down, across = (
            int((np.correlate(_profile(padded, axis), _profile(darkness, axis).clip(0)) * nearness + nearness).argmax())
            for axis in (1, 0)
        )
        return padded[down : down + darkness.shape[0], across : across + darkness.shape[1]]

    def _ink(self, page: Picture, box: Rectangle, least: float) -> Ink:
        left, top, right, bottom = box
        margin = int(np.clip(0.45 * min(right - left, bottom - top), 28, 48))
        x, y = max(0, left - margin), max(0, top - margin)
        window = np.s_[y : bottom + margin, x : right + margin]
        darkness, box = page[window], (left - x, top - y, right - x, bottom - y)
        inside, nothing = _within(box, darkness.shape), np.zeros(darkness.shape, bool)
        printed = self._print_on(darkness, window)
        covered, fringe = (near(printed > _PRINT, reach) for reach in (_REACH, _REACH + _FRINGE))
        clear = inside & ~covered
        sample = clear[::3, ::3]
        paper = quantile(darkness[::3, ::3][sample], 0.3) if sample.sum() > 0.3 * inside[::3, ::3].sum() else 255
        darkness = darkness - paper
        is_visible, is_bold = darkness > least, (printed > 3 * _PRINT) & near(inside, 2 * _SLACK)
        # Glare or a fold that hides the box's print would hide its writing too.
        if paper > 2 * _FAINT or count(is_bold & near(is_visible, _SLACK)) < 0.6 * count(is_bold):
            return Ink((x, y), box, nothing, nothing.astype(np.float32), nothing, ("unreadable",))

        blobs, labels = _marks(is_visible & ~covered, fringe)
        written = [blob for blob in blobs if _is_written(blob, _pixels(darkness, labels, blob), least)]
        if not written:
            return Ink((x, y), box, nothing, nothing.astype(np.float32), nothing)
        marks = only(labels, written)
        is_written = count(marks & inside) > 2 * _SPECK
        level = quantile(darkness[marks & inside if is_written else marks], 0.85)
        is_dark = darkness > max(least, 0.38 * level)
        blobs, labels = _marks(is_dark & ~covered, fringe)
        strokes = only(labels, blobs)
        # A stroke that crosses the print was cut by it.
        strokes |= ~near(~near(strokes, 7), 7) & covered & is_dark
        cut = strokes & near(covered, 1)
        joined = strokes | (near(cut, 6) & covered & is_dark & ~_within(box, inside.shape, -2 * _SLACK))
        own, overflows = _own_strokes(joined, box, self._in_a_box[window])
        own &= strokes & is_written

        traces = clear & ~near(strokes, 2) & (darkness > max(least, 0.2 * level))
        is_partly_pale = any(blob.size > 2 * _SPECK for blob in _marks(traces & ~near(strokes, 4), fringe)[0])
        is_faint = is_partly_pale or (own.any() and level < max(_FAINT, 2 * least))
        shown, stretched = own | (near(own, 2) & ~covered), np.zeros(own.shape, np.float32)
        stretched[shown] = ((darkness[shown] / level - 0.15) / 0.75).clip(0, 1)
        doubts = ("overflow",) * overflows + ("faint",) * bool(is_faint)
        return Ink((x, y), box, own, stretched, traces, doubts, _is_over_print(own, (printed > _PRINT) & inside))


def _profile(picture: Picture, axis: int) -> Picture:
    return cv2.reduce(picture, axis, cv2.REDUCE_AVG, dtype=cv2.CV_32F).ravel()


def _within(box: Rectangle, shape: tuple[int, ...], margin: int = 0) -> Picture:
    left, top, right, bottom = np.maximum(0, np.add(box, [-margin, -margin, margin, margin]))
    mask = np.zeros(shape, bool)
    mask[top:bottom, left:right] = True
    return mask


def _marks(mask: Picture, fringe: Picture) -> tuple[list[Blob], Picture]:
    """The marks of a mask, without single grains, and without what only clings to the print."""
    blobs, labels = blobs_of(mask)
    return [blob for blob in blobs if blob.area >= 5 and not _pixels(fringe, labels, blob).all()], labels


def _is_written(blob: Blob, darkness: Picture, least: float) -> bool:
    """Whether a mark is more than dust. Its size is that of its darker part, since a dark speck has a halo."""
    return blob.size > _SPECK and (blob.size > 1.6 * _SPECK or (darkness > max(least, darkness.max() / 2)).sum() > 45)


def _own_strokes(strokes: Picture, box: Rectangle, in_a_box: Picture) -> tuple[Picture, bool]:
    """The strokes that are this box's, and whether any writing runs across its edge or stands just beside it."""
    (blobs, labels), inside = blobs_of(strokes), _within(box, strokes.shape)
    mine = [blob for blob in blobs if _pixels(inside, labels, blob).mean() > 0.4]
    own, size = only(labels, mine), max((min(blob.size, 60) for blob in mine), default=40)
    left, top, right, bottom = bounds_of(own)
    slack = max(12, round(0.3 * size))
    core, around, beside = (_within(box, strokes.shape, margin) for margin in (-slack, slack, 22))
    in_another = in_a_box & ~inside

    def overflows(blob: Blob) -> bool:
        if blob in mine:
            return not _pixels(around, labels, blob).all()
        if _pixels(core, labels, blob).any() or (not mine and count(_pixels(inside, labels, blob)) > 60):
            return True
        if blob.size < 2 * _SPECK:
            return False
        # The line may go on beyond the box.
        is_in_line, gap = top < (blob.top + blob.bottom) / 2 < bottom, max(blob.left - right, left - blob.right)
        if _pixels(in_another, labels, blob).any():
            return is_in_line and gap < 0.6 * size
        return bool(_pixels(beside, labels, blob).any()) or (is_in_line and gap < size)

    return own, any(map(overflows, blobs))


def _is_over_print(own: Picture, printed: Picture) -> bool:
    """Rules do not count, since writing often crosses them."""
    hulls = np.zeros(own.shape, np.uint8)
    for outline in cv2.findContours(own.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        cv2.fillConvexPoly(hulls, cv2.convexHull(outline), (1,))
    enclosed = printed & hulls.view(bool)
    for shape in ((1, 45), (45, 1)) if enclosed.any() else ():
        enclosed &= ~near(cv2.morphologyEx(printed.view(np.uint8), cv2.MORPH_OPEN, np.ones(shape, np.uint8)), 3)
    return bool(count(enclosed) > 60)
