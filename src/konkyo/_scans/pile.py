"""Take one page of a pile from its file to a plain record: place it on the blank, cut out its boxes and read them."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
from PIL import Image

from konkyo._core.errors import InputError
from konkyo._core.files import blaming
from konkyo._core.messages import Text
from konkyo._core.rubric import Rubric
from konkyo._core.stored import from_stored, stored_as, to_stored
from konkyo._scans.alignment import TILE, Aligner, Misfit, Placement, Tile, UnplacedError, rules_of
from konkyo._scans.blank import Blank, around_boxes
from konkyo._scans.boxes import Box
from konkyo._scans.pages import Source, inches_long, load
from konkyo._scans.pictures import Picture, grown, ink_of, resized
from konkyo._scans.reading import PageReader
from konkyo._scans.recogniser import Recogniser

_PREVIEW_SIDE = 1200
_CELL = 8
"""The side of a fingerprint's cell, in pixels: coarser than a misalignment, and finer than a hand's habits."""


@stored_as("source sheet misfit image readings changes fingerprint use_as")
@dataclass(frozen=True, slots=True)
class PageRecord:
    """All that is known of one page by itself. Paths are relative to the pile's folder."""

    source: Source
    sheet: int | None = None
    """Its page of the blank, from 1; with a `misfit`, the one that it is most like."""
    misfit: Misfit | Literal["unreadable", "cut"] | None = None
    """Why it gave no answers."""
    image: str = ""
    """The aligned page, or the page as it came if it has a `misfit`."""
    readings: tuple[Mapping[str, Any], ...] = ()
    """For each box of its page, in order: what `PageReader` gave, and the `crop`."""
    changes: tuple[Tile, ...] = ()
    fingerprint: str = ""
    """Where the writing lies, by which a page that was scanned twice is known."""
    use_as: int | None = None
    """The page that a person said it is."""

    def to_record(self) -> dict[str, Any]:
        fault = self.source.fault
        source = {"file": self.source.file, "page": self.source.page, "key": self.source.key}
        return to_stored(self) | {"source": source | {"fault": fault and [str(fault), fault.ja]}}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> PageRecord:
        where = record["source"]
        source = Source(where["file"], where["page"], where["key"], where["fault"] and Text(*where["fault"]))
        changes = tuple((column, row) for column, row in record["changes"])
        return from_stored(cls, {**record, "source": source, "readings": tuple(record["readings"]), "changes": changes})

    def writing(self) -> Picture:
        """Give the amount of writing in each cell of the page, from 0 to 15."""
        data = zlib.decompress(base64.b64decode(self.fingerprint))
        return np.frombuffer(data, np.uint8, offset=1).reshape(-1, data[0])


def fingerprint_of(writing: Picture) -> str:
    return base64.b64encode(zlib.compress(bytes([writing.shape[1]]) + writing.tobytes())).decode()


def _save(picture: Picture, path: Path, inches: float = 0) -> None:
    """`inches` is the paper's long side, which the file keeps so that the page can be printed at its true size."""
    dpi = round(max(picture.shape) / inches) if inches > 1 else 0
    with blaming(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        Image.fromarray(picture).save(path, quality=85, dpi=(dpi, dpi))


class Scanner:
    """Scans pages for one blank and its boxes. Build it once for each thread."""

    def __init__(
        self, blank: Blank, boxes: Sequence[Box], rubric: Rubric | None, recogniser: Recogniser | None
    ) -> None:
        self._aligner, self._reader = Aligner(blank.pages), PageReader(blank.pages, boxes, rubric, recogniser)
        self._boxes = [[box for box in boxes if box.page == page + 1] for page in range(len(blank.pages))]
        self._bare, self._written_on = [], []
        for page, on_page in zip(blank.pages, self._boxes, strict=True):
            bare = np.zeros(page.shape, bool)
            for left, top, right, bottom in (box.pixels(page.shape) for box in on_page):
                bare[top:bottom, left:right] = True
            self._bare.append(bare & (grown(ink_of(page) > 40, 4) == 0))
            self._written_on.append(around_boxes(on_page, page.shape) & (grown(rules_of(ink_of(page)), TILE // 2) == 0))

    def scan(self, source: Source, folder: Path, use_as: int | None = None) -> PageRecord:
        """Give a page's record, and write its pictures to `folder / source.key`. A bad page raises nothing."""
        try:
            picture, inches = load(source), inches_long(source)
        except InputError as error:
            return PageRecord(replace(source, fault=error.text), misfit="unreadable", use_as=use_as)
        image = f"{source.key}/page.jpg"
        try:
            placement = self._aligner.place(picture, use_as)
        except (UnplacedError, cv2.error, np.linalg.LinAlgError) as error:
            # A fit that breaks the arithmetic is no fit.
            unplaced = error if isinstance(error, UnplacedError) else UnplacedError("foreign")
            _save(resized(picture, _PREVIEW_SIDE), folder / image)
            return PageRecord(source, unplaced.page, unplaced.misfit, image, use_as=use_as)
        _save(placement.image, folder / image, inches)
        if not self._is_whole(placement):
            return PageRecord(source, placement.page, "cut", image, use_as=use_as)
        readings = []
        for number, reading in enumerate(self._reader.read(placement.page, placement.grey), 1):
            left, top, right, bottom = Box("answer", "", 1, *reading["area"]).pixels(placement.grey.shape)
            _save(placement.image[top:bottom, left:right], folder / (crop := f"{source.key}/{number}.jpg"))
            readings.append({**reading, "crop": crop})
        # In its boxes, a blank that was made from filled sheets may keep traces of their writing.
        written_on = self._written_on[placement.page - 1][TILE // 2 :: TILE, TILE // 2 :: TILE]
        changes = tuple((column, row) for column, row in placement.changes if not written_on[row, column])
        fingerprint = self._fingerprint(placement)
        return PageRecord(source, placement.page, None, image, tuple(readings), changes, fingerprint, use_as)

    def _is_whole(self, placement: Placement) -> bool:
        """Whether the scan shows every answer's box. One that is cut off would pass for an empty one."""
        boxes = (box.pixels(placement.grey.shape) for box in self._boxes[placement.page - 1] if box.role == "answer")
        return all(placement.covered[top:bottom, left:right].mean() > 0.95 for left, top, right, bottom in boxes)

    def _fingerprint(self, placement: Placement) -> str:
        writing = ((ink_of(placement.grey) > 70) & self._bare[placement.page - 1]).view(np.uint8) * np.uint8(15)
        height, width = (side // _CELL for side in writing.shape)
        cells = cv2.resize(writing[: height * _CELL, : width * _CELL], (width, height), interpolation=cv2.INTER_AREA)
        return fingerprint_of(cells)
