from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure

from konkyo._reports.plots import inline_svg

WORDS = '気圧 $x^$ <b> id="a" url(#b)'


def figure():
    drawn = Figure(figsize=(2, 1))
    axes = drawn.subplots()
    axes.plot([1, 2], "o")
    axes.set_title(WORDS)
    return drawn


@pytest.mark.filterwarnings("error::UserWarning")
def test_words_stay_text_and_the_bytes_repeat():
    svg = inline_svg(figure(), 'a "label"')
    root = ElementTree.fromstring(svg)
    assert WORDS in [text.text for text in root.iter("text")]
    assert root.get("aria-label") == 'a "label"'
    assert svg == inline_svg(figure(), 'a "label"')
    assert "http" not in svg
    assert "<style" not in svg
