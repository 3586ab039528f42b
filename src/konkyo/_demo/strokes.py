"""Draw a few characters as a hand might, from strokes that are defined here. No font is needed."""

from __future__ import annotations

import cv2
import numpy as np

from konkyo._scans.pictures import Picture

# A stroke is a row of points on a grid from 0 to 9, each as its x and then its y. One that starts with ~ is a curve.
_STROKES = {
    "0": "~50202529597985805040", "1": "5059", "2": "~2230708329 2989", "3": "~2150817344 ~4485885928",
    "4": "602696 6069", "5": "803024 ~246386885928", "6": "~703125295988756426", "7": "208049",
    "8": "~502023558789292755838050", "9": "~815020245482 8169", ".": "4859",
    "ア": "1191 ~918364 ~535729", "イ": "~805415 5459", "ウ": "5052 1215 1292 ~928749", "エ": "2282 5258 0898",
    "ン": "1143 ~196892", "デ": "2171 0484 ~444729 8091", "プ": "1282 ~827729 8090918180",
    "水": "505948 1333 ~333608 8264 ~536698", "土": "2484 5159 0999", "日": "2029 208089 2484 2989",
    "光": "5054 2133 8173 0494 ~343709 64689997", "火": "2214 8274 ~505619 ~556899", "山": "5058 131898 9399",
    "川": "~202609 5157 9099", "田": "1119 119199 5159 1595 1999", "口": "1218 129298 1898",
    "木": "0393 5059 5308 5398",
    "下": "0191 5159 5486", "上": "4049 4484 0999", "中": "1216 129296 1696 5059", "本": "0292 5059 5207 5297 3777",
    "大": "0393 ~505609 ~546799", "小": "505948 2307 7397", "氏": "7021 212947 2494 ~515799",
    "名": "4013 317109 3243 4549 459599 4999",
}  # fmt: skip


def _points(stroke: str) -> Picture:
    return np.array([int(digit) / 9 for digit in stroke.removeprefix("~")]).reshape(-1, 2)


def _rounded(points: Picture) -> Picture:
    """Cut each corner, and then each new corner."""
    for _ in range(3):
        cut = np.stack([0.75 * points[:-1] + 0.25 * points[1:], 0.25 * points[:-1] + 0.75 * points[1:]], axis=1)
        points = np.vstack([points[:1], cut.reshape(-1, 2), points[-1:]])
    return points


def write(page: Picture, text: str, left: float, top: float, size: float, hand: np.random.Generator | None) -> None:
    """Write on a grey page. With no `hand` to shake the strokes, it is as even as print."""
    slant, shade = (hand.normal(0.04, 0.05), int(hand.integers(20, 80))) if hand else (0, 0)
    for char in text:
        width = size * (0.8 if char.isascii() else 1)
        scale, shift = (hand.normal(1, 0.04, 2), hand.normal(0, 0.04, 2)) if hand else (1, 0)
        for stroke in _STROKES[char].split():
            points = _points(stroke) * scale + shift
            points = points + hand.normal(0, 0.014, points.shape) if hand else points
            points = _rounded(points) if stroke.startswith("~") else points
            across, down = left + width * points[:, 0] + slant * size * (0.5 - points[:, 1]), top + size * points[:, 1]
            line = np.round(16 * np.stack([across, down], axis=1)).astype(np.int32)
            cv2.polylines(page, [line], False, (shade,), 2, cv2.LINE_AA, shift=4)
        left += width * (0.9 if char.isascii() else 1.2)
