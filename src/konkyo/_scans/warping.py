"""The geometry of a fit between a blank and a scan: a homography, and a gentle bend for paper that is not flat."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from konkyo._scans.pictures import Picture

_BEND = 260.0
"""The distance in pixels over which the fit may bend. A shorter one would hide another edition."""


@dataclass(frozen=True, slots=True)
class Fit:
    """Where each point of a blank's page lies in a scan: first a gentle bend, and then a homography."""

    homography: Picture
    points: Picture | None = None
    weights: Picture | None = None

    def apply(self, points: Picture) -> Picture:
        if self.points is not None:
            points = points + _kernel(points, self.points) @ self.weights
        return cv2.perspectiveTransform(points.reshape(-1, 1, 2).astype(np.float64), self.homography).reshape(-1, 2)

    def map(self, shape: tuple[int, ...], shrink: int = 1) -> Picture:
        """Give the map for `cv2.remap`. It is exact on a coarse grid, and interpolated between."""
        step, height, width = 16 // shrink, shape[0] // shrink, shape[1] // shrink
        across, down = ((np.arange(-1, side // step + 2) + 0.5) * 16 - 0.5 for side in (width, height))
        grid = np.stack(np.meshgrid(across, down), axis=-1)
        coarse = self.apply(grid.reshape(-1, 2)).reshape(grid.shape).astype(np.float32)
        return cv2.resize(coarse, None, fx=step, fy=step)[step : step + height, step : step + width]


def _kernel(these: Picture, those: Picture) -> Picture:
    these, those = (these / _BEND).astype(np.float32), (those / _BEND).astype(np.float32)
    squares = (these**2).sum(1)[:, None] + (those**2).sum(1) - 2 * these @ those.T
    kernel: Picture = np.exp(-0.5 * np.minimum(squares, 60))
    return kernel


def fit_through(points: Picture, found: Picture, tolerance: float) -> Fit | None:
    """Fit a homography, and a Gaussian process to what it leaves, without the points that disagree with their like."""
    if len(points) < 6:
        return None
    homography, _ = cv2.findHomography(points, found, cv2.USAC_MAGSAC, 3 * tolerance)
    if homography is None or abs(np.linalg.det(homography)) < 1e-9:
        return None
    left = Fit(np.linalg.inv(homography)).apply(found) - points
    while len(points) >= 6:
        inverse = np.linalg.inv(_kernel(points, points).astype(np.float64) + 0.08 * np.eye(len(points)))
        weights = inverse @ left
        surprise = np.linalg.norm(weights, axis=1) / np.diag(inverse)  # Each point's leave-one-out error.
        if surprise.max() <= tolerance:
            return Fit(homography, points, weights)
        kept = surprise <= max(tolerance, 0.6 * surprise.max())
        points, left = points[kept], left[kept]
    return None


def is_plausible(homography: Picture, shape: tuple[int, ...], scan_shape: tuple[int, ...]) -> bool:
    """Whether the page stays a sheet of paper: convex, not mirrored, and of about the scan's size."""
    corners = np.array([[0, 0], [shape[1], 0], [shape[1], shape[0]], [0, shape[0]]], np.float64)
    outline = Fit(homography).apply(corners).astype(np.float32)
    share = cv2.contourArea(outline, oriented=True) / (scan_shape[0] * scan_shape[1])
    return bool(cv2.isContourConvex(outline) and 0.08 < share < 3)


def warped(picture: Picture, where: Picture, beyond: int) -> Picture:
    laid: Picture = cv2.remap(picture, where, None, cv2.INTER_LINEAR, borderValue=(beyond,) * 3)
    return laid
