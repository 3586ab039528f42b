"""The report as one self-contained page."""

from __future__ import annotations

import math
from datetime import datetime
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader

from konkyo._core.files import atomic_file
from konkyo._core.records import LONE_CRITERION, Span
from konkyo._reports.evidence import Pen
from konkyo._reports.marking import rounded_up
from konkyo._reports.page import shared_environment
from konkyo._reports.signoff import doubts, figures, findings, groups, learning_curve
from konkyo._reports.signoff.report import Report
from konkyo._text.words import language_of, word_spans

_UNDEFINED = "–"
_PENS = {"evidence": Pen("c0", ""), "suspect": Pen("c1", "")}


def _decimal(value: float | None, sign: str = "") -> str:
    if value is None or math.isnan(value):
        return _UNDEFINED
    return f"{value:{sign}z.2f}".replace("-", "−")


def _share(value: float | None) -> str:
    return _UNDEFINED if value is None or math.isnan(value) else f"{value:.1%}"


def _moment(time: str) -> str:
    """In this computer's time zone."""
    return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M %Z}"


def _own_words(text: str, other: str) -> list[Span]:
    """The words of `text` that `other` does not have in the same place."""
    language = language_of([text, other])
    spans, other_spans = word_spans(text, language), word_spans(other, language)
    words, other_words = [text[a:b] for a, b in spans], [other[a:b] for a, b in other_spans]
    edits = SequenceMatcher(None, words, other_words).get_opcodes()
    return [span for edit, start, end, _, _ in edits if edit != "equal" for span in spans[start:end]]


@cache
def _environment() -> Environment:
    loader = ChoiceLoader([PackageLoader("konkyo._reports.signoff"), PackageLoader("konkyo._reports")])
    environment = shared_environment().overlay(loader=loader)
    # An overlay shares these tables with the other pages, so they are copied before they grow.
    environment.filters = environment.filters | {
        "decimal": _decimal,
        "share": _share,
        "rounded_up": rounded_up,
        "moment": _moment,
    }
    environment.globals = {
        **environment.globals,
        "plot": figures,
        "pens": _PENS,
        "own_words": _own_words,
        "LIMITS": findings.LIMITS,
        "VERDICTS": findings.VERDICTS,
        "LONE_CRITERION": LONE_CRITERION,
        "UNLIKELY": doubts.UNLIKELY,
        "FEWEST_IN_GROUP": groups.FEWEST_IN_GROUP,
        "FEWEST_FOR_A_CURVE": learning_curve.FEWEST_FOR_A_CURVE,
    }
    return environment


def write_report_page(path: Path, report: Report, language: str) -> None:
    template = _environment().get_template("evaluation.html")
    with atomic_file(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(template.generate(language=language, report=report, written=datetime.now().isoformat()))
