"""Render a template to one self-contained page in both languages, with students' text made harmless."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import count, islice, pairwise
from pathlib import Path
from string import ascii_lowercase

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from konkyo._core import messages
from konkyo._core.errors import InputError
from konkyo._core.files import atomic_file
from konkyo._core.messages import Figure, Text, join, tr
from konkyo._core.records import Span, plain_number
from konkyo._marking.statistics import Rate
from konkyo._text.words import is_blank, join_spans, language_of

_WORDS = {
    "review": tr("Needs review"),
    "auto": tr("Automatic"),
    "marked": tr("By a person"),
    "question": tr("Question"),
    "answer": tr("Answer"),
    "criterion": tr("Criterion"),
    "evidence": tr("Evidence"),
    "score": tr("Score"),
    "total": tr("Total"),
    "blank": tr("(blank)"),
}
"""Terms that every page must word alike."""

# Controls, the characters that reorder the text around them, and those that UTF-8 or HTML cannot hold.
_UNSHOWABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_LINE_BREAK = re.compile("\r\n|[\r\n\x0b\x0c\u2028\u2029]")

_PEN_STYLES = 8
"""The classes c0 to c7 of base.css."""

_TEXTS_TO_TELL_LANGUAGE = 2000


def as_html(value: object) -> Markup:
    """Escaped text on one line of source. A control character is shown by its number, as ⟨U+0000⟩."""
    if isinstance(value, Markup):
        return value
    visible = _UNSHOWABLE.sub(lambda match: f"⟨U+{ord(match.group()):04X}⟩", str(value))
    return Markup(_LINE_BREAK.sub("&#10;", str(escape(visible))))


@lru_cache(maxsize=4096)
def _side_by_side(english: str, japanese: str) -> Markup:
    return Markup(f'<span class="en">{as_html(english)}</span><span class="ja">{as_html(japanese)}</span>')


def both(text: Text) -> Markup:
    """Put both wordings of a message on the page, whose language decides which one shows."""
    return _side_by_side(str(text), text.ja)


def say(english: str, /, **values: object) -> Markup:
    """Look up a template's message in the catalogue, and give both wordings."""
    return both(messages.tr(english, **values))


def word(key: str) -> Markup:
    return both(_WORDS[key])


@lru_cache(maxsize=4096)
def points(score: float) -> str:
    return str(plain_number(score)).replace("-", "−")


def figure(value: float | None, spec: str = ".1f") -> str:
    """Show a mean or the like, in the format `spec`. A dash stands for one that cannot be computed."""
    return "–" if value is None or math.isnan(value) else format(Figure(value), spec).replace("-", "−")


@lru_cache(maxsize=4096)
def percent(chance: float) -> str:
    """Never 100% for a chance that is less than certain."""
    return figure(1 if chance >= 1 else min(chance, 0.99), ".0%")


@lru_cache(maxsize=4096)
def rate(shares: Rate | None) -> str:
    """Show a 正答率: as a range, while some answers await their marks."""
    if shares is None:
        return "–"
    low, high = map(percent, shares)
    return low if low == high else f"{low.removesuffix('%')}–{high}"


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
        name: Pen(f"c{index % _PEN_STYLES}", "" if len(criteria) == 1 else name if len(name) <= 2 else next(letters))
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


def page_language(language: str | None, texts: Iterable[str]) -> str:
    if language not in (None, "ja", "en"):
        raise InputError(tr("The language {language!r} is not known. Use ja or en.", language=language))
    return language or language_of(islice(texts, _TEXTS_TO_TELL_LANGUAGE))


@cache
def shared_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("konkyo._reports"),
        autoescape=True,
        # Every value passes through here, so no template can forget about control characters.
        finalize=as_html,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(say=say, both=both, tr=tr, join=join, word=word, highlight=highlight, tag=tag, rate=rate)
    environment.filters.update(points=points, figure=figure, percent=percent, thousands="{:,}".format)
    environment.tests.update(blank=is_blank)
    return environment


def write_page(path: str | os.PathLike[str], template: str, *, language: str, **context: object) -> None:
    with atomic_file(Path(path)) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(shared_environment().get_template(template).generate(language=language, **context))
