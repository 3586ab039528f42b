"""An answer's text with its evidence marked."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from string import ascii_lowercase

from markupsafe import Markup

from konkyo._core.records import Span
from konkyo._reports.words import as_html
from konkyo._text.words import join_spans

PEN_STYLES = 8
"""The classes c0 to c7 of base.css."""


@dataclass(frozen=True, slots=True)
class Pen:
    """How one criterion's evidence is drawn: a colour, a kind of underline, and a tag for those who see no colour."""

    style: str
    tag: str


def pens_for(criteria: Sequence[str]) -> dict[str, Pen]:
    """Short names are their own tags; long ones get letters, as a number would read as points. One alone needs none."""
    taken = {name.lower() for name in criteria}
    letters = (letter * times for times in count(1) for letter in ascii_lowercase if letter * times not in taken)
    return {
        name: Pen(f"c{index % PEN_STYLES}", "" if len(criteria) == 1 else name if len(name) <= 2 else next(letters))
        for index, name in enumerate(criteria)
    }


def highlight(text: str, evidence: Mapping[str, Iterable[Span]], pens: Mapping[str, Pen]) -> Markup:
    """Where criteria overlap, their marks nest and the underlines stack. The tag follows the end of each span."""
    opening: dict[int, list[str]] = {}
    closing: dict[int, list[str]] = {}
    for name, spans in evidence.items():
        for start, end in join_spans(text, (span for span in spans if 0 <= span[0] < span[1] <= len(text))):
            opening.setdefault(start, []).append(name)
            closing.setdefault(end, []).append(name)
    parts: list[str] = []
    active: list[str] = []
    for start, end in pairwise(sorted({0, len(text), *opening, *closing})):
        active = [name for name in active if name not in closing.get(start, ())] + opening.get(start, [])
        parts += [f'<mark class="{pens[name].style}">' for name in active]
        parts += [as_html(text[start:end]), "</mark>" * len(active)]
        parts += [tag(pens[name]) for name in closing.get(end, ())]
    return Markup("".join(parts))


def tag(pen: Pen) -> Markup:
    """The label is drawn by CSS, so a copied answer is the student's text alone."""
    return Markup(f'<i class="tag {pen.style}" data-tag="{as_html(pen.tag)}"></i>' if pen.tag else "")
