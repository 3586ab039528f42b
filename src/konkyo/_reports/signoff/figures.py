"""The report's plots. They hold no words: the page labels them, in either language."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from konkyo._reports.plots import COLOURS, house_style, inline_svg
from konkyo._reports.signoff.automatic import Automatic
from konkyo._reports.signoff.comparison import Confusion
from konkyo._reports.signoff.learning_curve import MORE_MARKS, LearningCurve
from konkyo.metrics._calibration import Calibration

INKS: Mapping[str, str] = {"main": COLOURS[0], "under": COLOURS[1], "limit": COLOURS[6], "chosen": "#1d2430"}


def _axes(width: float = 4.4, height: float = 2.5) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height))
    # Fixed margins: a layout engine would draw every figure twice.
    axes = figure.add_axes((0.5 / width, 0.28 / height, 1 - 0.72 / width, 1 - 0.4 / height))
    axes.grid(color="#e8ebef", linewidth=0.7)
    axes.set_axisbelow(True)
    return figure, axes


def _in_percent(axes: Axes) -> None:
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(PercentFormatter(1, decimals=0))


def error_curve(automatic: Automatic, whole: str, limit: float, label: str) -> Markup:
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
        return inline_svg(figure, label)


def reliability(calibration: Calibration, label: str) -> Markup:
    stated, right, answers = np.array([(band.confidence, band.accuracy, band.answers) for band in calibration.bins]).T
    with house_style():
        figure, axes = _axes()
        axes.plot([0, 1], [0, 1], color=INKS["limit"], linestyle=":", linewidth=1.2)
        axes.scatter(stated, right, s=6 + 160 * answers / answers.max(), color=INKS["main"], clip_on=False, zorder=3)
        axes.set(xlim=(0, 1), ylim=(0, 1))
        _in_percent(axes)
        return inline_svg(figure, label)


def learning(curve: LearningCurve, label: str) -> Markup:
    sizes, kappas = np.array([(point.marked, point.qwk) for point in curve.points]).T
    with house_style():
        figure, axes = _axes()
        axes.plot(sizes, kappas, "o-", color=INKS["main"], markersize=4)
        axes.axvspan(curve.marked, curve.marked + MORE_MARKS, color=INKS["main"], alpha=0.12, linewidth=0)
        axes.set(xlim=(0, None), ylim=(min(0.0, kappas.min()), 1.02))
        return inline_svg(figure, label)


def score_pairs(confusion: Confusion, label: str) -> Markup:
    """A confusion matrix that is too large for a table."""
    scores, counts = np.array(confusion.scores), np.array(confusion.counts)
    human, machine = np.nonzero(counts)
    with house_style():
        figure, axes = _axes(3.3, 3.0)
        axes.plot(scores[[0, -1]], scores[[0, -1]], color=INKS["limit"], linestyle=":", linewidth=1.2)
        sizes = 4 + 80 * counts[human, machine] / counts.max()
        axes.scatter(scores[machine], scores[human], s=sizes, color=INKS["main"], alpha=0.7, linewidth=0)
        axes.invert_yaxis()  # As in the tables, where too low a mark lies below the diagonal.
        return inline_svg(figure, label)
