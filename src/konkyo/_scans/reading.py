"""Read every box of an aligned page. What a reading may then settle is in `_marking/readings.py`."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._core.scan import UNREAD
from konkyo._marking.readings import Expected, expected_in
from konkyo._scans.boxes import Box
from konkyo._scans.decoding import Frames, Spike, reworded
from konkyo._scans.ink import Form, Ink, Rectangle, blobs_of, bounds_of, near, only
from konkyo._scans.lines import FRAME, Line, layouts
from konkyo._scans.pictures import Picture
from konkyo._scans.recogniser import Recogniser
from konkyo._scans.symbols import Reading, frames_after_kana, read_choice, read_number
from konkyo._text.words import wording_cost

_MARGIN = 12
"""Of a crop, in pixels."""
_PLAIN = 0.85
"""The probability at which a short line is not read again in a context."""
_CLOSE = 0.2
"""Two directions of writing whose misfits differ by less are both read."""
_SHORTEST_SENTENCE = 7
"""A term is left as it was read, since its spelling may be what is tested."""
_ILLEGIBLE = 0.4
_SHORT = 160
"""The width of the image of a line that is too short to give its characters a context."""
_DEGREES = ("°", "度")
_RINGS = ("o", "0", "○", "〇", "。")
_JAPANESE = re.compile("[ぁ-ヶ一-鿿]")


def _language_of(rubric: Rubric | None) -> str:
    """Japanese has the Latin letters too, so English is taken only where the rubric is plainly English."""
    questions = rubric.questions.values() if rubric else ()
    has_sentences = any(text.count(" ") > 1 for one in questions for text in (one.prompt, *one.model_answers))
    return "en" if has_sentences and not _JAPANESE.search(repr(rubric)) else "ja"


def _cost(text: str) -> float:
    """Roughly a negative log probability. It is tempered, so that the wording decides only what the ink leaves open."""
    return wording_cost(text) / 2500


def _clarity(reading: Reading) -> float:
    """The mean probability of a character."""
    return float(reading.confidence ** (1 / len(reading.text))) if reading.text else 0


def _bare(unit: str) -> str:
    return re.sub(r"[\s()\[\]〔〕^]", "", unicodedata.normalize("NFKC", unit)).casefold()


def _is_small(line: Line, box_height: int) -> bool:
    return len(line.blobs) == 1 and line.blobs[0].size < 0.2 * box_height


def _shares(rectangle: Rectangle, whole: Rectangle) -> list[float]:
    """Left, top, width and height, as shares of `whole`."""
    left, top, right, bottom = rectangle
    sides = [whole[2] - whole[0], whole[3] - whole[1]] * 2
    pixels = left - whole[0], top - whole[1], right - left, bottom - top
    return [round(length / side, 4) for length, side in zip(pixels, sides, strict=True)]


def _crop_of(ink: Ink) -> Rectangle:
    """The box with a margin, and as far around it as its writing may go."""
    height, width = ink.strokes.shape
    if "overflow" in ink.doubts:
        return 0, 0, width, height
    corners = np.array([ink.box, bounds_of(ink.strokes) if ink.strokes.any() else ink.box])
    (left, top), (right, bottom) = corners[:, :2].min(axis=0) - _MARGIN, corners[:, 2:].max(axis=0) + _MARGIN
    return max(0, int(left)), max(0, int(top)), min(width, int(right)), min(height, int(bottom))


def _likely_characters(frames: Frames) -> list[dict[str, float]]:
    """Enough of each frame to weigh any name against it later, so that the roster may come after the scans."""
    rows = []
    for row in frames.table:
        likely = np.flatnonzero(row > 2e-4)
        rows.append({frames.chars[at]: round(float(row[at]), 4) for at in likely[np.argsort(-row[likely])[:12]]})
    return rows


class PageReader:
    """Reads the scans of one blank. With no recogniser, it still tells which boxes are empty."""

    def __init__(
        self, blank_pages: Sequence[Picture], boxes: Sequence[Box], rubric: Rubric | None, recogniser: Recogniser | None
    ) -> None:
        self._recogniser, self._language = recogniser, _language_of(rubric)
        self._boxes = [[box for box in boxes if box.page == page + 1] for page in range(len(blank_pages))]
        self._forms = [
            Form(blank, [box.pixels(blank.shape) for box in on_page])
            for blank, on_page in zip(blank_pages, self._boxes, strict=True)
        ]
        questions = rubric.questions if rubric else {}
        self._expected = {box.question: expected_in(questions.get(box.question, QuestionRubric())) for box in boxes}
        self._printed_units = {
            box.question: unit
            for box in boxes
            if recogniser and (unit := self._expected[box.question].unit)
            if self._is_printed(recogniser, unit, blank_pages[box.page - 1], box)
        }

    def _is_printed(self, recogniser: Recogniser, unit: str, blank: Picture, box: Box) -> bool:
        """Whether the box ends in this unit, so that a student writes only the number."""
        left, top, right, bottom = box.pixels(blank.shape)
        darkness = 1 - blank[top:bottom, (left + right) // 2 : right].astype(np.float32) / 255
        blobs, labels = blobs_of(darkness > 0.25)
        height, width = darkness.shape
        letters = only(labels, [b for b in blobs if b.area > 3 and b.width < 0.8 * width and b.height < 0.8 * height])
        if not letters.any():
            return False
        line = Line(letters, darkness * near(letters, 1))
        printed = _bare(self._lines(recogniser, [line])[0].text)
        # Alone on its line, a degree sign is enlarged, and so is read as any ring.
        is_degree = unit in _DEGREES and (printed in _DEGREES or (printed in _RINGS and _is_small(line, height)))
        return printed == _bare(unit) or is_degree

    def read(self, page: int, grey: Picture) -> list[dict[str, Any]]:
        """For each box of the blank's `page`, counted from 1, its "text" and the reading's fields of a `Scan`."""
        inks = self._forms[page - 1].inks(grey)
        return [self._record(box, ink, grey.shape) for box, ink in zip(self._boxes[page - 1], inks, strict=True)]

    def _record(self, box: Box, ink: Ink, shape: tuple[int, ...]) -> dict[str, Any]:
        kind, reading, frames = "text", Reading("", float(ink.is_empty), ()), list[Frames]()
        if self._recogniser and ink.strokes.any():
            expected = {"answer": self._expected[box.question], "number": Expected("number")}.get(box.role, Expected())
            if found := self._as_expected(self._recogniser, ink, expected):
                kind, reading = expected.kind, found
                if found.text[-1].isdigit() and (unit := self._printed_units.get(box.question, "")):
                    end = ink.box[2] - 2 * _MARGIN, *ink.box[1:]
                    reading = found._replace(text=found.text + unit, rectangles=[*found.rectangles, *[end] * len(unit)])
            else:
                reading, frames = self._freely(self._recogniser, ink)
        crop, (x, y) = _crop_of(ink), ink.origin
        doubts = [*ink.doubts, *reading.doubts]
        if not (reading.text or ink.is_empty):
            reading = Reading(UNREAD, 0, [bounds_of(ink.strokes) if ink.strokes.any() else ink.box])
            doubts = doubts or ["unreadable"]
        record = {
            "text": reading.text,
            "area": _shares(crop, (-x, -y, shape[1] - x, shape[0] - y)),
            "reading": reading.text,
            "kind": kind,
            "confidence": round(reading.confidence, 4),
            "doubts": list(dict.fromkeys(doubts)),
            "empty": ink.is_empty,
            "characters": [_shares(rectangle, crop) for rectangle in reading.rectangles],
        }
        if box.role != "answer":
            record["frames"] = [row for line in frames for row in _likely_characters(line)]
        return record

    @staticmethod
    def _as_expected(recogniser: Recogniser, ink: Ink, expected: Expected) -> Reading | None:
        if expected.kind == "choice":
            return read_choice(recogniser, ink, expected.symbols)
        # A written kanji or a power may be wrong, and still be read as right.
        unit = expected.unit if re.fullmatch("[A-Za-z%°℃/]+", expected.unit) else ""
        return read_number(recogniser, ink, unit) if expected.kind == "number" else None

    def _freely(self, recogniser: Recogniser, ink: Ink) -> tuple[Reading, list[Frames]]:
        first, *others = layouts(ink)
        reading, frames = self._lines(recogniser, first.lines)
        for other in others:
            if other.misfit - first.misfit < _CLOSE or _clarity(reading) < _ILLEGIBLE:
                # Writing in squares is legible in both directions, but makes words in only one.
                rival, rival_frames = self._lines(recogniser, other.lines)
                if self._fluency(rival) - other.misfit > self._fluency(reading) - first.misfit:
                    reading, frames = rival, rival_frames
        return reading._replace(doubts=reading.doubts + ("unreadable",) * (_clarity(reading) < _ILLEGIBLE)), frames

    def _fluency(self, reading: Reading) -> float:
        """The log probability of a character, as ink and as part of the language."""
        cost = _cost(reading.text) / len(reading.text) if self._language == "ja" and reading.text else 0
        return math.log(_clarity(reading) + 1e-9) - cost / 2

    def _lines(self, recogniser: Recogniser, lines: Sequence[Line]) -> tuple[Reading, list[Frames]]:
        found, places, confidence = list[tuple[Frames, list[Spike]]](), list[Rectangle](), 1.0
        for line in lines:
            image, sources = line.image()
            views = [self._decoded(recogniser, recogniser.frames(image))]
            if self._language == "ja" and not line.is_vertical and image.shape[1] < _SHORT and views[0][0] < _PLAIN:
                views.append(self._decoded(recogniser, frames_after_kana(recogniser, image)))
            probability, spikes, frames = max(views, key=lambda view: view[0])
            confidence *= probability
            if spikes:
                places += line.rectangles([int(sources[int(spike.frame * FRAME)]) for spike in spikes])
                places.append(places[-1])
            found.append((frames, spikes + [Spike(" ", 0)] * bool(spikes)))
        text = "".join(spike.char for _, spikes in found for spike in spikes)
        if self._language == "ja" and len(_JAPANESE.findall(text)) >= _SHORTEST_SENTENCE:
            text = reworded(found, recogniser.alphabet("ja"), _cost)
        # Only a space between Latin words means anything.
        needless = {space.start() for space in re.finditer(r"(?<![!-~])\s|\s(?!\s*[!-~])", text)}
        kept = [at for at in range(len(text)) if at not in needless]
        doubts = ("crossed_out",) * any(line.is_crossed_out() for line in lines)
        reading = Reading("".join(text[at] for at in kept), confidence, [places[at] for at in kept], doubts)
        return reading, [frames for frames, _ in found]

    def _decoded(self, recogniser: Recogniser, frames: Frames) -> tuple[float, list[Spike], Frames]:
        spikes = frames.best(recogniser.alphabet(self._language))
        return frames.probability([spike.char for spike in spikes], recogniser.columns), spikes, frames
