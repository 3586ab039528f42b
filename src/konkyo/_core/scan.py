"""Where a handwritten answer is on paper, and how it was read."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

UNREAD = "〓"
"""The text of writing that could not be read, so that only an empty box is blank."""

CHECKED = "✓*＊"
"""A person ends a reading with one of these to say that it is right as it stands."""

NO_PICTURE = "no_picture"
"""The doubt of a scan that came into an exam without its crop."""

OWN_ID = "paper-"
"""How the id of a paper starts, as long as it is nobody's."""

Area = tuple[float, float, float, float]
"""Left, top, width and height, as shares of a picture's sides."""

_WHOLE: Area = (0, 0, 1, 1)


@dataclass(frozen=True, slots=True, kw_only=True)
class Scan:
    """The image of one answer, and what a recogniser made of it. The image is the answer, and the reading may be wrong.

    >>> Scan.from_record({"file": "pile.pdf", "page": 3, "confidence": 0.98}, "ア").reading
    'ア'
    """

    file: str
    page: int = 1
    """In that file, from 1."""
    sheet: int = 1
    """The page of the blank that it answers."""
    box: Area = _WHOLE
    image: str = ""
    """The file of the whole page, aligned with its blank."""
    crop: str = ""
    """The file of the box and its surroundings."""
    area: Area = _WHOLE
    """The part of the page that the crop shows."""
    folder: str = field(default="", compare=False)
    """What `image` and `crop` are relative to."""
    reading: str = ""
    """The recogniser's text. The answer's own differs once a person has corrected it."""
    kind: str = "text"
    """What it was read as: "choice", "number" or "text"."""
    confidence: float = 0
    """The recogniser's probability of the whole reading."""
    doubts: tuple[str, ...] = ()
    """Why a person must look, such as "faint", "crossed_out" or "overflow"."""
    empty: bool = False
    characters: tuple[Area, ...] = ()
    """Where each character of `reading` is on the crop."""
    unconfirmed: bool = False
    """There is a roster, and nobody has yet said whose paper this is."""
    candidates: tuple[str, ...] = ()
    """The ids of the students whose paper it may be, the likeliest first."""

    @property
    def crop_path(self) -> Path | None:
        return Path(self.folder, self.crop) if self.crop else None

    @property
    def image_path(self) -> Path | None:
        return Path(self.folder, self.image) if self.image else None

    def leaves_to_the_eye(self, text: str) -> bool:
        """Whether nothing may be suggested for this reading of it: there is none, or no picture to check it by."""
        return text == UNREAD or NO_PICTURE in self.doubts

    def places(self, text: str) -> list[Area | None]:
        """Where each character of this reading, or of a correction of it, is on the crop. Empty if that is unknown."""
        if len(self.characters) != len(self.reading) or self.reading == UNREAD:
            return []
        if text == self.reading:
            return list(self.characters)
        return [_around(self.characters[at] for at in source) for source in character_sources(self.reading, text)]

    def beside(self, sheet: Path) -> Scan:
        """The scan as read from a sheet. Its images are sought beside that, and else where the record says."""
        here = replace(self, folder=os.path.abspath(sheet.parent))  # noqa: PTH100
        return self if self.folder and not Path(here.folder, self.crop).is_file() else here

    def to_record(self) -> dict[str, Any]:
        """The `scan` of a JSON Lines sheet record. It leaves out what has its default."""
        values = {one.name: value for one in fields(self) if (value := getattr(self, one.name)) != one.default}
        return {"file": self.file, "page": self.page, **_listed(values), "reading": self.reading}

    @classmethod
    def from_record(cls, record: Mapping[str, Any], text: str = "") -> Scan:
        """The inverse of `to_record`, for an answer with this text. A ValueError names the key that is wrong."""
        values: dict[str, Any] = {"reading": text}
        for one in fields(cls):
            try:
                if one.name in record or one.name == "file":
                    values[one.name] = _checked(one.name, record[one.name], one.default)
            except (KeyError, TypeError, ValueError):
                raise ValueError(one.name) from None
        return cls(**values)


def character_sources(old: str, new: str) -> list[range]:
    """For each character of `new`, those of `old` that it stands for. One that was added has none."""
    found: list[range] = []
    for _, start, end, first, last in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        is_paired = end - start == last - first
        found += [range(at, at + 1) for at in range(start, end)] if is_paired else [range(start, end)] * (last - first)
    return found


def _around(areas: Iterable[Area]) -> Area | None:
    if not (corners := [(left, top, left + width, top + height) for left, top, width, height in areas]):
        return None
    lefts, tops, rights, bottoms = zip(*corners, strict=True)
    return min(lefts), min(tops), max(rights) - min(lefts), max(bottoms) - min(tops)


def _listed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _listed(item) for key, item in value.items()}
    return [_listed(item) for item in value] if isinstance(value, tuple) else value


def _area(value: Any) -> Area:
    left, top, width, height = map(float, value)
    return left, top, width, height


def _checked(name: str, value: Any, default: object) -> Any:
    if name in ("box", "area"):
        return _area(value)
    if isinstance(default, tuple) and isinstance(value, list | tuple):
        return tuple(map(_area if name == "characters" else str, value))
    if name == "confidence":
        is_valid = type(value) in (int, float) and 0 <= value <= 1
    else:
        is_valid = type(value) is (str if name == "file" else type(default))
    if not is_valid:
        raise ValueError(name)
    return value
