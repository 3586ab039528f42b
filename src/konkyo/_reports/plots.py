"""Matplotlib figures as inline SVG. Text stays text, so the browser's fonts draw Japanese."""

from __future__ import annotations

import hashlib
import io
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from markupsafe import Markup, escape
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.text import Text

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
"""Okabe and Ito's palette, which colour-blind readers can tell apart."""

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "konkyo",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "legend.frameon": False,
}
# Matplotlib's settings are global, and a server draws in several threads.
_drawing = threading.RLock()


@contextmanager
def house_style() -> Iterator[None]:
    """Figures that are built inside this block share one look."""
    with _drawing, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=r"Glyph \d+ .*missing from")
        yield


def inline_svg(figure: Figure, label: str = "") -> Markup:
    """An `<svg>` element, the same bytes for the same figure. `label` describes it to a screen reader."""
    drawn = io.StringIO()
    with house_style():
        for text in figure.findobj(Text):
            text.set_parse_math(False)
        FigureCanvasSVG(figure)
        figure.savefig(drawn, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    svg = drawn.getvalue()
    svg = svg[svg.index("<svg") :]
    # Its style sheet would apply to the whole page.
    svg = re.sub(r"<defs>\s*<style.*?</style>\s*</defs>", "", svg, count=1, flags=re.DOTALL)
    prefix = "p" + hashlib.sha256((label + svg).encode()).hexdigest()[:8]
    svg = re.sub(r"<[^>]+>", lambda tag: _fit_for_page(tag[0], prefix), svg)
    described = f' role="img" aria-label="{escape(label)}"' if label else ""
    return Markup(svg.replace("<svg", f'<svg class="plot" stroke-linejoin="round"{described}', 1))


def _fit_for_page(tag: str, prefix: str) -> str:
    """Keep ids apart from those of the page's other figures, and leave the choice of font to the page."""
    tag = re.sub(r'( id="|href="#|url\(#)', rf"\g<1>{prefix}-", tag)
    tag = re.sub(r' xmlns(:xlink)?="[^"]*"', "", tag).replace("xlink:href", "href")
    return re.sub(r'font-family: [^;"]*;? ?', "", tag)
