"""What a page needs to show a handwritten answer, and where the characters of one reading lie in another."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import PureWindowsPath

from konkyo._core.records import Answer, Span
from konkyo._core.rubric import QuestionRubric
from konkyo._core.scan import character_sources
from konkyo._exam.store.records import Card
from konkyo._exam.views import Handwriting
from konkyo._marking.readings import doubts_about

_KANJI = re.compile("[\u3400-\u9fff]")


def carried_spans(spans: Iterable[Span], old: str, new: str) -> list[Span]:
    """The same places in another reading of one image. A span whose characters have all gone is left out."""
    sources = character_sources(old, new)
    found = ([at for at, source in enumerate(sources) if any(start <= n < end for n in source)] for start, end in spans)
    return [(places[0], places[-1] + 1) for places in found if places]


def _asks_for_kanji(rubric: QuestionRubric) -> bool:
    keys = [criterion.key for criterion in rubric.criteria.values() if criterion.key]
    return any(_KANJI.search(spelling) for key in keys for spelling in key.spellings())


def handwriting_of(card: Card, rubric: QuestionRubric) -> Handwriting | None:
    """None for a typed answer."""
    if card.image is None:
        return None
    copy, scan = card.image
    return Handwriting(
        answer=card.id,
        copy=copy,
        reading=scan.reading,
        doubts=list(doubts_about(Answer(text=card.text, scan=scan), rubric, tested_on_scans=True)),
        characters=scan.places(card.text),
        box=scan.box,
        file=PureWindowsPath(scan.file).name,
        page=scan.page,
        by_stroke=_asks_for_kanji(rubric),
    )
