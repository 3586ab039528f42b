"""Write the sign-off report as one self-contained page. Its plots hold no words: the page labels them."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path

import numpy as np
from jinja2 import ChoiceLoader, Environment, PackageLoader
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from konkyo._core.files import atomic_file
from konkyo._core.messages import Text
from konkyo._core.records import LONE_CRITERION, Span
from konkyo._marking.doubts import UNLIKELY
from konkyo._marking.markers import findings_on
from konkyo._marking.record import rounded_up
from konkyo._reports.page import Pen, shared_environment
from konkyo._reports.page import figure as shown_figure
from konkyo._reports.plots import COLOURS, house_style, inline_svg
from konkyo._reports.signoff import findings, measures
from konkyo._reports.signoff.measures import MORE_MARKS, Automatic, Confusion, LearningCurve
from konkyo._reports.signoff.report import Report
from konkyo._text.words import language_of, word_spans
from konkyo.metrics._agreement import Calibration

INKS: Mapping[str, str] = {"main": COLOURS[0], "under": COLOURS[1], "limit": COLOURS[6], "chosen": "#1d2430"}

_PENS = {"evidence": Pen("c0", ""), "suspect": Pen("c1", "")}


def _axes(width: float = 4.4, height: float = 2.5) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height))
    # Fixed margins: a layout engine would draw every figure twice.
    axes = figure.add_axes((0.5 / width, 0.28 / height, 1 - 0.72 / width, 1 - 0.4 / height))
    axes.grid(color="#e8ebef", linewidth=0.7)
    axes.set_axisbelow(True)
    return figure, axes


def _labelled(figure: Figure, label: Text) -> Markup:
    return inline_svg(figure, f"{label} / {label.ja}")


def _in_percent(axes: Axes) -> None:
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(PercentFormatter(1, decimals=0))


def error_curve(automatic: Automatic, whole: str, limit: float, label: Text) -> Markup:
    """`whole` is "all" or "automatic": what the wrong marks are a share of."""
    shares = [point.share for point in automatic.curve]
    wrong = [getattr(point, f"wrong_of_{whole}") for point in automatic.curve]
    under = [getattr(point, f"under_marked_of_{whole}") for point in automatic.curve]
    with house_style():
        figure, axes = _axes()
        axes.plot(shares, wrong, color=INKS["main"], marker="o" if len(shares) == 1 else "")
        axes.plot(shares, under, color=INKS["under"], linestyle=(0, (4, 1.5)))
        axes.axhline(limit, color=INKS["limit"], linestyle=":", linewidth=1.2)
        if automatic.automatic:
            chosen = getattr(automatic, f"wrong_of_{whole}")
            axes.plot(automatic.share, chosen, "o", color=INKS["chosen"], clip_on=False, zorder=3)
        axes.set(xlim=(0, 1), ylim=(0, min(1.0, 1.1 * max(*wrong, limit, 0.05))))
        _in_percent(axes)
        return _labelled(figure, label)


def reliability(calibration: Calibration, label: Text) -> Markup:
    stated, right, answers = np.array([(band.confidence, band.accuracy, band.answers) for band in calibration.bins]).T
    with house_style():
        figure, axes = _axes()
        axes.plot([0, 1], [0, 1], color=INKS["limit"], linestyle=":", linewidth=1.2)
        axes.scatter(stated, right, s=6 + 160 * answers / answers.max(), color=INKS["main"], clip_on=False, zorder=3)
        axes.set(xlim=(0, 1), ylim=(0, 1))
        _in_percent(axes)
        return _labelled(figure, label)


def learning(curve: LearningCurve, label: Text) -> Markup:
    sizes, kappas = np.array([(point.marked, point.qwk) for point in curve.points]).T
    with house_style():
        figure, axes = _axes()
        axes.plot(sizes, kappas, "o-", color=INKS["main"], markersize=4)
        axes.axvspan(curve.marked, curve.marked + MORE_MARKS, color=INKS["main"], alpha=0.12, linewidth=0)
        axes.set(xlim=(0, None), ylim=(min(0.0, kappas.min()), 1.02))
        return _labelled(figure, label)


def score_pairs(confusion: Confusion, label: Text) -> Markup:
    """A confusion matrix that is too large for a table."""
    scores, counts = np.array(confusion.scores), np.array(confusion.counts)
    human, machine = np.nonzero(counts)
    with house_style():
        figure, axes = _axes(3.3, 3.0)
        axes.plot(scores[[0, -1]], scores[[0, -1]], color=INKS["limit"], linestyle=":", linewidth=1.2)
        sizes = 4 + 80 * counts[human, machine] / counts.max()
        axes.scatter(scores[machine], scores[human], s=sizes, color=INKS["main"], alpha=0.7, linewidth=0)
        axes.invert_yaxis()  # As in the tables, where too low a mark lies below the diagonal.
        return _labelled(figure, label)


def _decimal(value: float | None, sign: str = "") -> str:
    return shown_figure(value, f"{sign}z.2f")


def _share(value: float | None) -> str:
    return shown_figure(value, ".1%")


def _moment(time: str) -> Markup:
    """In this computer's time zone, until the page's script puts it in the reader's."""
    local = datetime.fromisoformat(time).astimezone()
    return Markup(f'<time datetime="{local.isoformat(timespec="seconds")}">{local:%Y-%m-%d %H:%M %Z}</time>')


def _differing_words(text: str, other: str) -> list[Span]:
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
        "plot": {"INKS": INKS} | {plot.__name__: plot for plot in (error_curve, learning, reliability, score_pairs)},
        "pens": _PENS,
        "differing_words": _differing_words,
        "LIMITS": findings.LIMITS,
        "findings_on": findings_on,
        "VERDICTS": findings.VERDICTS,
        "next_step": findings.next_step,
        "LONE_CRITERION": LONE_CRITERION,
        "UNLIKELY": UNLIKELY,
        "FEWEST_IN_GROUP": measures.FEWEST_IN_GROUP,
        "FEWEST_FOR_A_CURVE": measures.FEWEST_FOR_A_CURVE,
    }
    return environment


def write_report_page(path: Path, report: Report, language: str) -> None:
    template = _environment().get_template("evaluation.html")
    with atomic_file(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(template.generate(language=language, report=report, written=datetime.now().isoformat()))
