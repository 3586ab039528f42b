"""Put the image of a handwritten answer into a page, with the evidence lit on it."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from konkyo._core.records import Answer, Span
from konkyo._core.scan import Area
from konkyo._files.results.crops import small_jpeg

_LARGEST = (900, 900)


class Handwriting(NamedTuple):
    address: str
    """It holds the image, so that the page stands alone."""
    width: int
    height: int
    lights: list[tuple[str, Area]]
    """For each character of the evidence, its criterion and its place."""


def handwriting_of(answer: Answer, evidence: Mapping[str, Iterable[Span]] | None = None) -> Handwriting | None:
    """None for a typed answer, and where the image is gone."""
    if not (answer.scan and answer.scan.crop_path and (found := small_jpeg(answer.scan.crop_path, _LARGEST))):
        return None
    places = answer.scan.places(answer.text) if evidence else []
    lights = [
        (name, place)
        for name, spans in (evidence or {}).items()
        for start, end in spans
        for place in places[start:end]
        if place
    ]
    return Handwriting(f"data:image/jpeg;base64,{base64.b64encode(found[0]).decode()}", *found[1], lights)
