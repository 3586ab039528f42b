"""Match a scanned page to its page of the blank, and lay it over that page. No printed markers are needed.

1. SIFT features give a rough fit to each page of the blank, at any turn and scale.
2. Patches of the blank's print are found again in the scan. They correct the fit, and bend it gently, since
   photocopies stretch and photographed paper curls.
3. Pages that share a header fit equally well, so the print in which they differ decides between them.
4. The blank's print must then be there, tile by tile. Handwriting only adds ink, so print that is gone means another
   edition or another test.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from konkyo._scans.pictures import Picture, components, flattened, grey_of, grown, ink_of, paper_outline, resized
from konkyo._scans.warping import Fit, fit_through, is_plausible, warped

Misfit = Literal["empty", "foreign", "edition", "ambiguous"]
Tile = tuple[int, int]
"""The column and row of a square of the blank's page."""

_Features = tuple[Picture, Picture | None]
"""SIFT's points, and their descriptors."""

TILE = 32
_FEATURE_SIDES = (700, 1200)
"""Features are sought in a small copy first, which is quick and nearly always enough."""
_FEWEST_MATCHES = 7
_PRINT = 110
"""Ink above this is print, where the page's usual print is 255."""
_MARGIN = 40
"""Scanners shade the paper's edge, so print this near to it proves nothing."""
_LETTER = 24
"""The pixels in which two letters of a title differ."""
_MOST_REPLACED, _MOST_CHANGED, _FOREIGN = 0.04, 0.2, 0.55
"""Shares of the printed tiles."""


class UnplacedError(Exception):
    """A page that fits no page of the blank. `page` is the one that it is most like, if any."""

    def __init__(self, misfit: Misfit, page: int | None = None) -> None:
        super().__init__(misfit)
        self.misfit, self.page = misfit, page


@dataclass(frozen=True, slots=True)
class Placement:
    """A scan, laid over its page of the blank. The pictures have that page's shape."""

    page: int
    """From 1."""
    image: Picture
    """In colour, if it was scanned so."""
    grey: Picture
    """With the lighting flattened."""
    covered: Picture
    """Whether the scan reaches each pixel."""
    changes: tuple[Tile, ...]
    """The few tiles in which the blank's print is gone. Only the whole pile can tell whether they matter."""


def _features(ink: Picture, side: int) -> _Features:
    small = resized(cv2.blur(ink, (2, 2)) if side < max(ink.shape) else ink, side)
    points, descriptors = cv2.SIFT.create(nfeatures=2 * side).detectAndCompute(small, None)
    return np.array([point.pt for point in points], np.float32) * (max(ink.shape) / side), descriptors


def _patch(picture: Picture, x: int, y: int, reach: int) -> Picture:
    return cv2.getRectSubPix(picture, (2 * reach + 1, 2 * reach + 1), (float(x), float(y)))


def _likeness(scan: Picture, print_: Picture, x: int, y: int, reach: int, slack: int = 3) -> tuple[float, int, int]:
    """Correlate the patches around a point, and give the best score within a few pixels, with its shift."""
    template = _patch(print_, x, y, reach)
    if template.max() < _PRINT // 2:
        return 0.0, 0, 0
    scores = cv2.matchTemplate(_patch(scan, x, y, reach + slack), template, cv2.TM_CCOEFF_NORMED)
    _, best, _, (across, down) = cv2.minMaxLoc(scores)
    return best, across - slack, down - slack


def _tile_counts(mask: Picture) -> Picture:
    rows, columns = mask.shape[0] // TILE, mask.shape[1] // TILE
    sums = cv2.integral(mask.view(np.uint8))[: rows * TILE + 1 : TILE, : columns * TILE + 1 : TILE]
    return np.diff(np.diff(sums, axis=0), axis=1)


def _centre(tile: Tile) -> tuple[int, int]:
    return tile[0] * TILE + TILE // 2, tile[1] * TILE + TILE // 2


def _tiles(mask: Picture) -> list[Tile]:
    return [(int(column), int(row)) for row, column in np.argwhere(mask)]


def _soft(ink: Picture) -> Picture:
    return cv2.GaussianBlur(ink, (5, 5), 0.9)


class _Scan:
    """A page as it came in, and what is worked out from it once."""

    def __init__(self, image: Picture) -> None:
        if (outline := paper_outline(grey_of(image))) is not None:
            # A shadow may pass for the desk, so the cut is generous.
            x, y, width, height = cv2.boundingRect(outline)
            spare = max(width, height) // 12
            image = image[max(0, y - spare) : y + height + spare, max(0, x - spare) : x + width + spare]
        self.image = resized(image, 2000) if max(image.shape) > 2400 else image
        self.flat = flattened(grey_of(self.image))
        self.ink = ink_of(self.flat)
        self.attempts: dict[int, _Attempt | None] = {}
        self.tried: dict[int, list[Picture]] = {}
        """By page, where the rough fits that were followed up put its anchors."""

    def is_empty(self) -> bool:
        """Whether it has no more than specks, punched holes and what shows through from the other side."""
        flat = resized(self.flat, 1000)
        height, width = flat.shape
        inner = flat[height // 25 : -height // 25, width // 25 : -width // 25]
        _, stats = components(inner < 185)
        across, down, area = stats[1:, 2], stats[1:, 3], stats[1:, 4]
        is_hole = (area > 0.6 * across * down) & (abs(across - down) < 5)
        return int(area[(np.maximum(across, down) > 5) & ~is_hole].sum()) < 40


def is_empty(image: Picture) -> bool:
    return _Scan(image).is_empty()


def rules_of(ink: Picture) -> Picture:
    """Mask the straight lines that are too long to be handwriting."""
    mask = grown(ink > _PRINT, 1)
    across, down = (cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones(size, np.uint8)) for size in ((1, 90), (70, 1)))
    return np.asarray(cv2.bitwise_or(across, down), bool)


class _Page:
    """One page of the blank, prepared for matching."""

    def __init__(self, flat: Picture, unsure: Picture | None) -> None:
        self.shape, self.ink = flat.shape, ink_of(flat)
        self.soft = _soft(self.ink)
        self.trusted = np.zeros(flat.shape, bool)
        self.trusted[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN] = True
        corners = cv2.goodFeaturesToTrack(self.soft, 220, 0.03, 45, mask=self.trusted.view(np.uint8), blockSize=7)
        self.anchors = np.zeros((0, 2), int) if corners is None else corners.reshape(-1, 2).astype(int) // 2 * 2
        self.inner = self.trusted.copy()
        if unsure is not None:
            self.trusted &= ~unsure | rules_of(self.ink)
        self.print = (self.soft > _PRINT) & self.trusted
        self.printed = _tile_counts(self.print)
        self._features: dict[int, _Features] = {}

    @cached_property
    def half(self) -> Picture:
        even = self.soft[: self.shape[0] // 2 * 2, : self.shape[1] // 2 * 2]
        return _soft(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))

    def features(self, side: int) -> _Features:
        if side not in self._features:
            self._features[side] = _features(self.ink, side)
        return self._features[side]

    def rough_fits(self, features: _Features, side: int, shape: tuple[int, ...]) -> tuple[int, list[Fit]]:
        """Give the number of features that agree, and fits to try. Where print is sparse, the stiffer ones hold."""
        (own, descriptors), (theirs, others) = self.features(side), features
        if descriptors is None or others is None or len(others) < 2 or len(self.anchors) < 6:
            return 0, []
        pairs = cv2.BFMatcher().knnMatch(descriptors, others, k=2)
        good = {best.trainIdx: best.queryIdx for best, second in pairs if best.distance < 0.8 * second.distance}
        if len(good) < _FEWEST_MATCHES:
            return 0, []
        points, found, slack = own[list(good.values())], theirs[list(good)], max(shape) / 250
        fits, most = [], 0
        for matrix, agrees in (
            cv2.findHomography(points, found, cv2.USAC_MAGSAC, slack, maxIters=3000),
            cv2.estimateAffine2D(points, found, ransacReprojThreshold=slack),
            cv2.estimateAffinePartial2D(points, found, ransacReprojThreshold=2 * slack),
        ):
            if matrix is not None and agrees.sum() >= _FEWEST_MATCHES:
                homography = np.vstack([matrix, [0, 0, 1]])[:3]
                if is_plausible(homography, self.shape, shape):
                    fits.append(Fit(homography))
                    most = max(most, int(agrees.sum()))
        return most, fits

    def _corrected(self, fit: Fit, ink: Picture, shrink: int, search: int) -> tuple[Fit | None, float]:
        """Find the anchors near where the fit expects them. Gives a better fit, and the farthest that it moved one."""
        own, reach = (self.soft, 20) if shrink == 1 else (self.half, 16)
        laid = _soft(cv2.remap(ink, fit.map(self.shape, shrink), None, cv2.INTER_LINEAR))
        steps = np.arange(-search, search + 1, dtype=np.float32) / search
        # Among squares that all look alike, the nearest is meant.
        nearness = -0.04 * (steps[:, None] ** 2 + steps**2)
        points, shifts = [], []
        for x, y in self.anchors // shrink:
            window, template = _patch(laid, x, y, reach + search), _patch(own, x, y, reach)
            scores = cv2.matchTemplate(window, template, cv2.TM_CCOEFF_NORMED) + nearness
            _, best, _, (across, down) = cv2.minMaxLoc(scores)
            if best > 0.6 and 0 < across < 2 * search and 0 < down < 2 * search:
                points.append((x, y))
                row, column = scores[down, across - 1 : across + 2], scores[down - 1 : down + 2, across]
                shifts.append((across - search + _peak(row), down - search + _peak(column)))
        if len(points) < max(6, 0.2 * len(self.anchors)):
            return None, 0
        at, moved = np.array(points, np.float64) * shrink, np.array(shifts) * shrink
        better = fit_through(at, fit.apply(at + moved), 2.0 * shrink)
        return better, float(np.percentile(np.abs(moved), 95))

    def refined(self, rough: Fit, ink: Picture) -> Fit | None:
        blurred, fit = cv2.blur(ink, (3, 3)), rough
        for _ in range(3):
            better, moved = self._corrected(fit, blurred, 2, 12)
            if better is None:
                return None
            fit = better
            if moved < 6:
                break
        return self._corrected(fit, ink, 1, 5)[0]

    def changes(self, laid: Picture, covered: Picture) -> tuple[dict[Tile, int], list[Tile], int]:
        """Give the tiles where other print stands, with its pixels; those left bare; and the number with print."""
        printed = self.printed >= 25
        gone = _tile_counts(self.print & covered & (grown(laid, 1) < _PRINT // 2))
        replaced, bare = {}, []
        for tile in _tiles(printed & (gone > 0.08 * self.printed)):
            x, y = _centre(tile)
            score, across, down = _likeness(laid, self.soft, x, y, TILE // 2 + 2)
            if score > 0.72 or _likeness(laid, self.soft, x, y, TILE // 2 + 2, slack=8)[0] > 0.8:
                continue
            own, seen = _patch(self.soft, x, y, TILE // 2), _patch(laid, x + across, y + down, TILE // 2)
            lost, added = _beyond(own, seen), _beyond(seen, own)
            if min(lost, added) >= max(8, 0.08 * (own > _PRINT).sum()):
                replaced[tile] = min(lost, added)
            elif ((own > _PRINT) & (grown(seen, 2) < _PRINT // 4)).sum() > 0.5 * (own > _PRINT).sum():
                bare.append(tile)
        return replaced, bare, int(printed.sum())

    @cached_property
    def letters(self) -> list[tuple[int, int, int]]:
        """The middle and the reach of each character that is large enough to be told from another."""
        _, stats = components(self.print)
        return [
            (x + width // 2, y + height // 2, max(width, height) // 2 + 2)
            for x, y, width, height, area in stats[1:].tolist()
            if 16 <= max(width, height) <= 90 and min(width, height) >= 6 and area >= 50
        ]

    def other_letters(self, laid: Picture, covered: Picture) -> Iterator[Tile]:
        """Find single characters that another stands for, as the B of an edition does for its A."""
        gone = self.print & covered & (grown(laid, 1) < _PRINT // 2)
        for x, y, reach in self.letters:
            if gone[y - reach : y + reach, x - reach : x + reach].sum() >= _LETTER // 2:
                score, across, down = _likeness(laid, self.soft, x, y, reach, slack=7)
                own, seen = _patch(self.soft, x, y, reach), _patch(laid, x + across, y + down, reach)
                if score < 0.7 and min(_beyond(own, seen), _beyond(seen, own)) >= _LETTER // 2:
                    yield x // TILE, y // TILE


def _beyond(one: Picture, other: Picture) -> int:
    """Count the pixels of print in one patch that the other lacks."""
    return int(((one > _PRINT) & (grown(other, 1) < _PRINT // 2)).sum())


def _support(scan: Picture, print_: Picture, x: int, y: int) -> float:
    """Score a tile's print: near 1 if the scan shows it, 0 if it is gone, and .5 if there is none or it is hidden."""
    if (score := _likeness(scan, print_, x, y, TILE // 2)[0]) > 0.5:
        return score
    own, seen = _patch(print_, x, y, TILE // 2), _patch(scan, x, y, TILE // 2)
    return 0.0 if _beyond(own, grown(seen, 3)) > max(12, 0.7 * (own > _PRINT).sum()) else 0.5


def _peak(scores: Picture) -> float:
    """Place the top of a parabola through three scores, from the middle one."""
    before, top, after = scores.tolist()
    return float(0.5 * (before - after) / min(before - 2 * top + after, -1e-6))


@dataclass(frozen=True, slots=True)
class _Attempt:
    page: int
    map: Picture
    laid: Picture
    covered: Picture
    replaced: dict[Tile, int]
    bare: list[Tile]
    printed: int

    @property
    def changed(self) -> float:
        return (len(self.replaced) + len(self.bare)) / max(1, self.printed)

    @property
    def holds(self) -> bool:
        return len(self.replaced) <= max(12, _MOST_REPLACED * self.printed) and self.changed <= _MOST_CHANGED


class Aligner:
    """Places scans on the pages of one blank. Build it once: it keeps what it learns of the blank.

    `unsure` has a mask for each page, of the places where the blank may hold writing that the scans lack.
    """

    def __init__(self, pages: Sequence[Picture], unsure: Sequence[Picture] | None = None) -> None:
        self._pages = [_Page(page, unsure[index] if unsure else None) for index, page in enumerate(pages)]
        self._differences: dict[tuple[int, int], tuple[Picture, list[Tile]] | None] = {}

    def place(self, image: Picture, page: int | None = None) -> Placement:
        """Align a scan, or raise `UnplacedError`. A person who gives its `page` vouches for its print."""
        scan = _Scan(image)
        if page is None and scan.is_empty():
            raise UnplacedError("empty")
        nearest: _Attempt | None = None
        for attempt, rivals in self._attempts(scan, range(len(self._pages)) if page is None else [page - 1]):
            if attempt.changed < _FOREIGN and page is None:
                attempt = self._among_alike(scan, attempt, rivals)
            if attempt.holds:
                return self._placement(scan, attempt, page is None)
            if nearest is None or attempt.changed < nearest.changed:
                nearest = attempt
        if nearest is None or nearest.changed >= _FOREIGN:
            raise UnplacedError("foreign")
        if page is None:
            raise UnplacedError("edition", nearest.page + 1)
        return self._placement(scan, nearest, False)

    def _attempts(self, scan: _Scan, pages: Sequence[int]) -> Iterator[tuple[_Attempt, dict[int, list[Fit]]]]:
        """Lay the scan over the likeliest pages first. With each come the rough fits to all that might be meant."""
        for side in _FEATURE_SIDES:
            features = _features(scan.ink, side)
            rough = {page: self._pages[page].rough_fits(features, side, scan.ink.shape) for page in pages}
            ranked = sorted(pages, key=lambda page: -rough[page][0])
            fits = {page: rough[page][1] for page in ranked if rough[page][0] > 0.3 * rough[ranked[0]][0]}
            for page in list(fits)[: 3 if side == _FEATURE_SIDES[0] else 1]:
                if attempt := self._attempt(scan, page, fits[page]):
                    yield attempt, fits

    def _attempt(self, scan: _Scan, page: int, fits: Sequence[Fit]) -> _Attempt | None:
        own, best, tried = self._pages[page], scan.attempts.get(page), scan.tried.setdefault(page, [])
        for rough in () if best and best.holds else fits:
            starts = rough.apply(own.anchors)
            if any(np.abs(starts - earlier).max() < 10 for earlier in tried):
                continue
            tried.append(starts)
            if (fit := own.refined(rough, scan.ink)) is None:
                continue
            where = np.ascontiguousarray(fit.map(own.shape))
            laid = _soft(warped(scan.ink, where, 0))
            covered = cv2.inRange(where, (0, 0), (scan.ink.shape[1] - 1, scan.ink.shape[0] - 1)) > 0
            attempt = _Attempt(page, where, laid, covered, *own.changes(laid, covered))
            if best is None or attempt.changed < best.changed:
                best = attempt
            if attempt.holds:
                break
        scan.attempts[page] = best
        return best

    def _difference(self, page: int, other: int) -> tuple[Picture, list[Tile]] | None:
        """Lay another page of the blank over this one, and list the tiles that differ. None if they are unlike."""
        if (page, other) not in self._differences:
            own, rival, side = self._pages[page], self._pages[other], _FEATURE_SIDES[0]
            fits = (own.refined(fit, rival.ink) for fit in own.rough_fits(rival.features(side), side, rival.shape)[1])
            self._differences[page, other] = None
            if fit := next(filter(None, fits), None):
                laid = _soft(warped(rival.ink, fit.map(own.shape), 0))
                differs = (cv2.absdiff(own.soft, laid) > 70) & own.inner
                tiles = _tiles(_tile_counts(differs) >= 6)
                tiles = [tile for tile in tiles if _likeness(laid, own.soft, *_centre(tile), TILE // 2)[0] < 0.96]
                self._differences[page, other] = laid, tiles[:: len(tiles) // 150 + 1]
        return self._differences[page, other]

    def _lead(self, attempt: _Attempt, other: int) -> float:
        """Score how much better the attempt's page explains the scan than another does, where the two differ."""
        if (difference := self._difference(attempt.page, other)) is None:
            return np.inf
        rival, tiles = difference
        votes = np.zeros(len(tiles))
        for index, tile in enumerate(tiles):
            for sign, print_ in ((1, self._pages[attempt.page].soft), (-1, rival)):
                votes[index] += sign * _support(attempt.laid, print_, *_centre(tile))
        is_clear = abs(votes.sum()) >= max(0.04, 0.4 * np.abs(votes).sum())
        return float(votes.sum()) if is_clear else 0.0

    def _among_alike(self, scan: _Scan, attempt: _Attempt, fits: dict[int, list[Fit]]) -> _Attempt:
        """Move on to the page that beats every other that the scan might be."""
        for _ in fits:
            leads = {other: self._lead(attempt, other) for other in fits if other != attempt.page}
            closest = min(leads, key=leads.__getitem__, default=None)
            if closest is None or leads[closest] > 0:
                return attempt
            if leads[closest] == 0 or (better := self._attempt(scan, closest, fits[closest])) is None:
                break
            attempt = better
        if attempt.holds:
            raise UnplacedError("ambiguous", attempt.page + 1)
        return attempt

    def _placement(self, scan: _Scan, attempt: _Attempt, is_checked: bool) -> Placement:
        # A scanner drops a thin line here and there, so slight changes count only in a run.
        amounts = np.zeros(self._pages[attempt.page].printed.shape)
        for (column, row), amount in (dict.fromkeys(attempt.bare, 6) | attempt.replaced).items():
            amounts[row, column] = amount
        labels, _ = components(amounts > 0)
        runs = _tiles(np.bincount(labels.ravel(), amounts.ravel())[labels] >= _LETTER)
        changes = tuple(sorted({*runs, *self._pages[attempt.page].other_letters(attempt.laid, attempt.covered)}))
        image, grey = warped(scan.image, attempt.map, 255), warped(scan.flat, attempt.map, 255)
        return Placement(attempt.page + 1, image, grey, attempt.covered, changes if is_checked else ())
