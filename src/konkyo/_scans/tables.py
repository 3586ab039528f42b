"""Read the small tables that Konkyo writes and a person corrects, however a spreadsheet has saved them."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._files.refusals import MEGABYTE, located
from konkyo._files.sheets.delimited import open_delimited
from konkyo._files.sheets.options import ReadOptions


def plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).strip().casefold()


def read_rows(path: Path, needed: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Give each filled row under the header, with its number, by the lower-case names of its columns."""
    if not path.is_file():
        raise InputError(tr("{path} does not exist. Check its name.", path=path))
    header: list[str] = []
    try:
        with path.open("rb") as file:
            is_text = not file.read(5).startswith((b"PK\3\4", b"%PDF-", b"\x89PNG", b"\xff\xd8"))
        is_table = is_text and path.stat().st_size < 16 * MEGABYTE
        for number, row in open_delimited(path, ReadOptions()).rows() if is_table else ():
            cells = [str(cell).strip() for cell in row]
            names = [plain(cell).replace(" ", "_") for cell in cells]
            if set(needed) <= set(names):
                header = names
            elif header and any(cells):
                yield number, dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
    except OSError as error:
        message = tr("It cannot be opened. Close it if it is open, and check its permissions.")
        raise located(InputError(message), path.name) from error
    if not header:
        message = tr("it must be a CSV file with the columns {columns}.", columns=", ".join(needed))
        raise located(InputError(message), path.name)
