"""Show handwritten answers in a new workbook, so that a person can mark them there."""

from __future__ import annotations

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from konkyo._files.results.tables import Crop, OutputRow

CROP_WIDTH = 64
"""Of the column, in characters of about 7 pixels."""
_LARGEST = (440, 520)
"""In pixels. A row is at most 409 points high."""
_PIXEL = 9525
"""In the units of a drawing."""
_MOST_LINKS = 60_000
"""Excel refuses a worksheet with more than 65,530."""


def small_jpeg(path: Path, largest: tuple[int, int]) -> tuple[bytes, tuple[int, int]] | None:
    """An image no larger than this, and its size. None where the file is gone, or is no image."""
    from PIL import Image

    try:
        with Image.open(path, formats=["JPEG", "PNG"]) as image:
            image.thumbnail(largest)
            image.convert("RGB").save(content := io.BytesIO(), "JPEG", quality=70)
            return content.getvalue(), image.size
    except (OSError, ValueError, Image.DecompressionBombError):
        return None


def add_crops(worksheet: Any, rows: Sequence[OutputRow]) -> None:
    """Link each `Crop` to its file. On a row that awaits a mark, the image lies in the cell, and is sorted with it."""
    from openpyxl.drawing.image import Image
    from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, TwoCellAnchor

    crops = [
        (at, row, column) for at, row in enumerate(rows) for column, c in enumerate(row.cells) if isinstance(c, Crop)
    ]
    for count, (at, row, column) in enumerate(crops):
        if not (path := Path(str(row.cells[column]))).is_file():
            continue
        if count < _MOST_LINKS:
            worksheet.cell(at + 1, column + 1).hyperlink = path.absolute().as_uri()
        if row.for_review and (found := small_jpeg(path, _LARGEST)):
            image, (width, height) = Image(io.BytesIO(found[0])), found[1]
            start, end = (
                AnchorMarker(column, _PIXEL * (2 + x), at, _PIXEL * (2 + y)) for x, y in ((0, 0), (width, height))
            )
            worksheet.add_image(image, TwoCellAnchor("twoCell", start, end))
            # The path stays in sight, below the image.
            worksheet.row_dimensions[at + 1].height = min(409, 0.75 * (height + 24))
