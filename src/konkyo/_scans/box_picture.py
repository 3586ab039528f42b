"""Draw a blank's boxes on it, for a person to check."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from konkyo._scans.boxes import Box
from konkyo._scans.pictures import Picture

_JAPANESE_FONTS = (
    "msgothic.ttc",
    "ヒラギノ角ゴシック W4.ttc",
    "Hiragino Sans GB.ttc",
    "NotoSansCJK-Regular.ttc",
    "ipag.ttf",
)
_ANSWER, _STUDENT = (200, 30, 30), (20, 90, 200)
_RULER = 46
"""The width of the scales along the top and the left, from which a box's shares can be read."""


def _japanese_font() -> ImageFont.FreeTypeFont | None:
    for name in _JAPANESE_FONTS:
        with suppress(OSError, UnicodeError):
            return ImageFont.truetype(name, 22)
    return None


def box_picture(pages: Sequence[Picture], boxes: Sequence[Box]) -> Picture:
    """Show the pages one under another. A name that no font here can show gives way to its row in boxes.csv."""
    japanese, plain = _japanese_font(), ImageFont.load_default(20)
    size = (max(page.shape[1] for page in pages) + _RULER, sum(len(page) + _RULER for page in pages))
    picture, start = Image.new("RGB", size, (225, 225, 225)), _RULER
    draw = ImageDraw.Draw(picture, "RGBA")
    for number, page in enumerate(pages, 1):
        picture.paste(Image.fromarray(page), (_RULER, start))
        for step in range(1, 20):
            x, y = _RULER + page.shape[1] * step / 20, start + len(page) * step / 20
            draw.line((x, start - 10, x, start), fill="black")
            draw.line((_RULER - 6, y, _RULER, y), fill="black")
            draw.text((x, start - 22), f"{step / 20:.2f}"[1:], "black", plain, "mm")
            draw.text((20, y), f"{step / 20:.2f}"[1:], "black", plain, "mm")
        for row, box in enumerate(boxes, 2):
            if box.page != number:
                continue
            left, top, right, bottom = (np.array(box.pixels(page.shape)) + (_RULER, start) * 2).tolist()
            colour, label = (_ANSWER, box.question) if box.role == "answer" else (_STUDENT, box.role)
            label = " ".join(label.split())[:20] if japanese or label.isascii() else f"row {row}"
            draw.rectangle((left, top, right, bottom), fill=(*colour, 28), outline=colour, width=3)
            middle, font = ((left + right) / 2, (top + bottom) / 2), japanese or plain
            draw.rectangle(draw.textbbox(middle, label, font, "mm", stroke_width=3), fill=colour)
            draw.text(middle, label, "white", font, "mm")
        start += len(page) + _RULER
    return np.array(picture)
