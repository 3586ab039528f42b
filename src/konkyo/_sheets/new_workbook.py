"""Writing a table as a new .xlsx."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment

from konkyo._sheets.cell_text import check_cell_length, escaped
from konkyo._sheets.output_table import OutputRow


def write_new_workbook(path: Path, rows: Iterable[OutputRow]) -> None:
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")
    for row in rows:
        cells = []
        for value in row.cells:
            cell = WriteOnlyCell(sheet, escaped(value) or None if isinstance(value, str) else value)
            if isinstance(value, str) and value:
                check_cell_length(escaped(value), row.number)
                cell.data_type = "s"
                cell.alignment = Alignment(vertical="top")
            cells.append(cell)
        sheet.append(cells)
    book.save(path)
