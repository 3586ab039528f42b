"""The blank sheet: as it was given, as a model answer with its writing taken out, or computed from filled sheets."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from konkyo._core.errors import InputError
from konkyo._core.files import atomic_file
from konkyo._core.messages import tr
from konkyo._files.refusals import prefixed
from konkyo._scans.alignment import Aligner, UnplacedError, is_empty, rules_of
from konkyo._scans.boxes import Box
from konkyo._scans.pages import Source, list_pages, load, page_name
from konkyo._scans.pictures import PAGE_SIDE, Picture, flattened, grey_of, grown, ink_of, paper_outline, resized

MAX_BLANK_PAGES = 20
_SAMPLES = 7
"""How many filled copies of a page are compared, to tell print from writing."""
_FEWEST_TO_COMPUTE = 3
_INK = 90
_SPILL = 30
"""How far writing may run out of its box."""


@dataclass(frozen=True, slots=True)
class Blank:
    pages: list[Picture]
    """Grey, on white paper, with a long side of `PAGE_SIDE`."""
    had_writing: bool = False
    """It was a filled-in sheet, and the writing in its boxes has been taken out."""


def _squared(grey: Picture) -> Picture:
    """Cut a photographed sheet from its surroundings, and undo the perspective."""
    if (outline := paper_outline(grey)) is None:
        return grey
    corners = cv2.approxPolyDP(outline, 0.03 * cv2.arcLength(outline, True), True).reshape(-1, 2)
    if len(corners) != 4:
        return grey
    corners = corners[np.argsort(np.arctan2(*(corners - corners.mean(0)).T[::-1]))]
    corners = np.roll(corners, -int(corners.sum(1).argmin()), axis=0)
    sides = np.linalg.norm(corners - np.roll(corners, -1, axis=0), axis=1)
    width, height = int(sides[::2].mean()), int(sides[1::2].mean())
    square = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    return cv2.warpPerspective(grey, cv2.getPerspectiveTransform(corners, square), (width, height))


def blank_page(picture: Picture) -> Picture:
    return flattened(resized(_squared(grey_of(picture)), PAGE_SIDE))


def open_blank(paths: Sequence[Path]) -> Blank:
    """Load a blank from a PDF, or from images in the order of its pages."""
    sources, pages = list_pages(paths), []
    if not 0 < len(sources) <= MAX_BLANK_PAGES:
        raise InputError(
            tr(
                "The blank has {count:,} pages, and may have 1 to {most}. Give one copy of the answer sheet.",
                count=len(sources),
                most=MAX_BLANK_PAGES,
            )
        )
    for source in sources:
        try:
            pages.append(blank_page(load(source)))
        except InputError as error:
            raise prefixed(error, tr("{page}: ", page=page_name(source.file, source.page))) from None
    return Blank(pages)


def save_pages(path: Path, pages: Sequence[Picture]) -> None:
    """Write pages as a PDF, or with no loss as a TIFF or as a PNG of one page."""
    first, *others = (Image.fromarray(page) for page in pages)
    options: dict[str, dict[str, Any]] = {
        ".pdf": {"quality": 90, "resolution": 150},
        ".tif": {"compression": "tiff_deflate"},
    }
    with atomic_file(path) as scratch:
        first.save(scratch, save_all=bool(others), append_images=others, **options.get(path.suffix.lower(), {}))


def _readable(sources: Iterable[Source]) -> Iterator[Picture]:
    for source in sources:
        with suppress(InputError):
            yield load(source)


def _copies(aligner: Aligner, sources: Sequence[Source], wanted: set[int]) -> Iterator[tuple[int, Picture]]:
    """Give the ink of aligned scans, with their page's index, while that index is in `wanted`."""
    # Both ends of the pile in turn, since the backs may all come after the fronts.
    order = [sources[-(step + 1) // 2 if step % 2 else step // 2] for step in range(len(sources))]
    for picture in _readable(order[: 6 * _SAMPLES * len(wanted)]):
        with suppress(UnplacedError):
            placement = aligner.place(picture)
            if placement.page - 1 in wanted:
                yield placement.page - 1, np.where(placement.covered, ink_of(placement.grey), np.uint8(255))
        if not wanted:
            return


def _writing(page: Picture, copies: Sequence[Picture], where: Picture) -> Picture:
    """Mask the page's ink that other copies lack."""
    ink = ink_of(page)
    lacks = [(grown(copy, 2) < _INK // 2) & (ink > _INK) & where for copy in copies]
    # The pile may hold the very sheet that this page was made from.
    most = max(lack.sum() for lack in lacks)
    lacks = [lack for lack in lacks if lack.sum() >= 0.1 * most]
    lacking = np.sum(lacks, axis=0)
    # One scan in several may have dropped a line.
    gone = lacking > (len(lacks) >= 6)
    strokes = (ink > _INK) & ~(rules_of(ink) & (2 * lacking < len(lacks)))
    count, labels = cv2.connectedComponents(strokes.view(np.uint8))
    sizes, lost = (np.bincount(labels[mask], minlength=count) for mask in (strokes, strokes & gone))
    written = (lost > np.maximum(6, 0.2 * sizes))[labels] & strokes
    # Where two hands cross, every copy has ink. So near writing, only ink in the very same place stays.
    is_same = np.sum([grown(copy, 1) < _INK for copy in copies], axis=0) <= (len(lacks) >= 6)
    lost = np.bincount(labels[strokes & ~is_same & (grown(written, _SPILL) > 0)], minlength=count)
    written |= (lost > 0.15 * sizes)[labels] & strokes
    # A stroke goes whole, but for a printed letter that it touches.
    count, labels = cv2.connectedComponents((shared := written & is_same).view(np.uint8))
    sizes, edges = (
        np.bincount(labels[m], minlength=count) for m in (shared, shared & (grown(written & ~is_same, 1) > 0))
    )
    is_letter = ((sizes > 40) & (edges < 0.15 * sizes))[labels] & shared & (len(lacks) >= 4)
    written &= ~is_letter & where
    mask: Picture = (grown(written, 6) > 0) & (grown((ink > _INK) & ~written, 2) == 0) | written
    return mask


def around_boxes(boxes: Iterable[Box], shape: Sequence[int]) -> Picture:
    """Mask the places where there may be writing."""
    mask = np.zeros(shape, bool)
    for left, top, right, bottom in (box.pixels(shape) for box in boxes):
        mask[max(0, top - _SPILL) : bottom + _SPILL, max(0, left - _SPILL) : right + _SPILL] = True
    return mask


def _is_written(page: Picture, mask: Picture) -> bool:
    return int((mask & (ink_of(page) > _INK)).sum()) > 60


def without_writing(blank: Blank, boxes: Sequence[Box], sources: Sequence[Source]) -> Blank:
    """Take out of the boxes whatever the scans lack, since the blank may be a filled-in model answer.

    Left in, that writing would be subtracted from a pupil's. A true blank comes back as it is, after two scans a page.
    """
    pages = blank.pages
    inside = [around_boxes((box for box in boxes if box.page == n), page.shape) for n, page in enumerate(pages, 1)]
    copies: dict[int, list[Picture]] = {index: [] for index, mask in enumerate(inside) if mask.any()}
    wanted = set(copies)
    for index, copy in _copies(Aligner(pages, inside), sources, wanted):
        copies[index].append(copy)
        if len(copies[index]) == 2 and not _is_written(
            pages[index], _writing(pages[index], copies[index], inside[index])
        ):
            copies[index] = []
        if len(copies[index]) in (0, _SAMPLES):
            wanted.remove(index)
    cleaned, had_writing = list(pages), False
    for index, found in copies.items():
        if found and _is_written(pages[index], mask := _writing(pages[index], found, inside[index])):
            cleaned[index], had_writing = np.where(mask, np.uint8(255), pages[index]), True
    return Blank(cleaned, had_writing)


def compute_blank(sources: Sequence[Source], page_count: int) -> Blank:
    """Compute a blank from filled sheets. The pile's first paper must be whole, in order and the right way up."""
    pages: list[Picture] = []
    for picture in _readable(sources):
        if len(pages) == page_count:
            break
        if not is_empty(picture):
            pages.append(blank_page(picture))
    everywhere = [np.ones(page.shape, bool) for page in pages]
    copies: list[list[Picture]] = [[] for _ in range(page_count)]
    wanted = set(range(len(pages)))
    for index, copy in _copies(Aligner(pages, everywhere), sources, wanted):
        copies[index].append(copy)
        if len(copies[index]) == _SAMPLES:
            wanted.remove(index)
    for number, found in enumerate(copies, 1):
        if len(found) < _FEWEST_TO_COMPUTE:
            raise InputError(
                tr(
                    "Computing a blank takes {fewest} scans of each page, and page {page} has {count}. Check that the "
                    "pile starts with one whole paper, or give a blank or the model answer.",
                    fewest=_FEWEST_TO_COMPUTE,
                    page=number,
                    count=len(found),
                )
            )
    masks = map(_writing, pages, copies, everywhere)
    return Blank([np.where(mask, np.uint8(255), page) for mask, page in zip(masks, pages, strict=True)], True)
