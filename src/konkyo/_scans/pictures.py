"""Small operations on pictures of pages, which every step shares."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Picture = NDArray[Any]
"""Rows of pixels from 0 to 255: grey, or with a last axis of red, green and blue."""

PAGE_SIDE = 1754
"""The long side of every blank and aligned page, in pixels: A4 at 150 dpi. Lengths in this package assume it."""


def grey_of(picture: Picture) -> Picture:
    return picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def resized(picture: Picture, long_side: int) -> Picture:
    scale = long_side / max(picture.shape[:2])
    size = (max(1, round(picture.shape[1] * scale)), max(1, round(picture.shape[0] * scale)))
    if scale < 0.6:
        return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    return cv2.resize(picture, size, interpolation=cv2.INTER_CUBIC)


def grown(mask: Picture, across: int, down: int | None = None) -> Picture:
    """Spread the highest values by so many pixels to each side."""
    kernel = np.ones((2 * (across if down is None else down) + 1, 2 * across + 1), np.uint8)
    return cv2.dilate(mask.view(np.uint8), kernel)


def components(mask: Picture) -> tuple[Picture, Picture]:
    """Label a mask's connected parts. Each has a row of left, top, width, height and area; row 0 is the background."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return labels, stats


def flattened(grey: Picture) -> Picture:
    """Take out shadows and the paper's tint, so that paper is white. Faint writing stays faint."""
    small = cv2.morphologyEx(cv2.medianBlur(resized(grey, 220), 3), cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8))
    # What is far darker than the paper is a black banner or the desk, and no shadow.
    paper = np.maximum(small, np.uint8(max(1, 0.4 * np.percentile(small, 95))))
    return cv2.divide(grey, cv2.resize(cv2.blur(paper, (3, 3)), grey.shape[::-1]), scale=255)


def ink_of(flat: Picture) -> Picture:
    """Give the darkness of a flattened page, stretched so that its print is near 255 however pale the scan is."""
    ink = 255 - flat
    height, width = ink.shape
    inner = ink[height // 20 : height - height // 20 : 2, width // 20 : width - width // 20 : 2]
    marks = inner[inner > 30]
    strong = max(60.0, float(np.percentile(marks, 80))) if marks.size else 255.0
    return cv2.convertScaleAbs(ink, alpha=255 / strong)


def paper_outline(grey: Picture) -> Picture | None:
    """Find the outline of a sheet that lies on something darker. None where the sheet fills the picture."""
    small = cv2.morphologyEx(resized(grey, 300), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    level, bright = cv2.threshold(small, 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    outlines, _ = cv2.findContours(bright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines or bright.all() or small[small <= level].mean() > 0.7 * small[small > level].mean():
        return None
    outline = cv2.convexHull(max(outlines, key=cv2.contourArea))
    if not 0.08 < cv2.contourArea(outline) / small.size < 0.85:
        return None
    return np.asarray((outline.reshape(-1, 2) + 0.5) * (max(grey.shape) / 300), np.float32)
