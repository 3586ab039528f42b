"""Putting cells into a worksheet's XML, and leaving all else as it was."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import IO

from konkyo._files.results.tables import Cell, Highlights, coloured_runs
from konkyo._files.sheets.layout.columns import column_letter
from konkyo._files.xlsx import Attributes, XmlRewriter, xml_text
from konkyo._files.xlsx.cells import RichText, check_cell_length, escaped
from konkyo._files.xlsx.workbook import Font, Style, StylesRewriter, position


@dataclass(frozen=True, slots=True)
class NewCell:
    value: Cell
    highlights: Highlights = ()
    style: Style | None = None
    """None for the user's own cell, which is only coloured: it keeps its style, and a formula or number stays."""
    is_total: bool = False
    """The user's cell takes this value. If it is a formula, that stays, with this as its saved value."""


@dataclass(frozen=True, slots=True)
class Extent:
    """Where the results go: under the header, in the columns from `first_column` on."""

    header_row: int
    first_column: int
    headers: Mapping[int, str]
    widths: Mapping[int, int]
    corrects_cells: bool = False
    """Some of the user's cells change too."""

    def widened(self, reference: str) -> str | None:
        """The range with the new columns, if it is the table that they adjoin. Sorting it must move them too."""
        first, _, last = reference.replace("$", "").partition(":")
        (top, left), (bottom, right) = position(first), position(last or first)
        if not self.headers or top != self.header_row or not left < self.first_column == right + 1:
            return None
        return f"{first}:{column_letter(max(self.headers))}{bottom}"


class WorksheetEditor(XmlRewriter):
    def __init__(
        self,
        output: IO[bytes],
        rows: Iterator[tuple[int, dict[int, NewCell]]],
        extent: Extent,
        styles: StylesRewriter,
        shared: Mapping[int, RichText],
    ) -> None:
        super().__init__(output)
        self._rows, self._extent, self._styles = rows, extent, styles
        self._next_row = next(rows, None)
        self._shared, self._inline, self._old_value = shared, RichText(), ""
        self._number, self._column = 0, -1
        self._new_cells: dict[int, NewCell] = {}
        self._old_cell: Attributes = {}
        self._is_formula = False
        self._mark = 0
        """Where in `pending` the element began that may yet be dropped."""
        self._value_mark = 0
        self._widths: list[Attributes] = []

    def start(self, name: str, attributes: Attributes) -> None:
        match self.path[1:]:
            case ["sheetData", "row", "c"]:
                self._column = position(attributes["r"])[1] if "r" in attributes else self._column + 1
                self._add_cells_before(self._column)
                attributes["r"] = f"{column_letter(self._column)}{self._number}"
                self._old_cell, self._is_formula, self._mark = attributes, False, len(self.pending)
                self._inline, self._old_value = RichText(), ""
            case ["sheetData", "row", "c", "is", _, *_]:
                self._inline.start(self.path, attributes)
            case ["sheetData", "row", "c", "f"]:
                self._is_formula = True
            case ["sheetData", "row", "c", "v"]:
                self._value_mark = len(self.pending)
            case ["sheetData", "row"]:
                self._start_row(attributes)
            case ["dimension" | "cols"]:
                self._mark = len(self.pending)
            case ["cols", "col"]:
                self._widths.append(attributes)
            case ["sheetData"]:
                self._add_widths()
            case ["autoFilter"] if "ref" in attributes:
                attributes["ref"] = self._extent.widened(attributes["ref"]) or attributes["ref"]
        super().start(name, attributes)

    def text(self, text: str) -> None:
        if self.path[-1] == "v":
            self._old_value += text
        self._inline.text(self.path, text)
        super().text(text)

    def end(self, name: str) -> None:
        match [*self.path[1:], name]:
            case ["sheetData", "row", "c", "v"] if (new := self._new_cells.get(self._column)) and new.is_total:
                self.pending[self._value_mark :] = [self.element("v", None, xml_text(str(new.value)))]
                return
            case ["sheetData", "row", "c"] if new := self._new_cells.pop(self._column, None):
                is_rewritten = new.is_total or self._old_cell.get("t") in ("s", "inlineStr")
                if new.style or (is_rewritten and not self._is_formula):
                    self.pending[self._mark :] = [self._cell(self._column, new, self._old_cell)]
                    return
            case ["sheetData", "row"]:
                self._add_cells_before(None)
                self.flush()
            case ["sheetData"]:
                self._add_rows_before(None)
            case ["dimension" | "cols"]:
                del self.pending[self._mark :]
                return
        super().end(name)

    def _start_row(self, attributes: Attributes) -> None:
        number = int(attributes.get("r", self._number + 1))
        self._add_rows_before(number)
        self._number, self._column = number, -1
        attributes.pop("spans", None)
        attributes["r"] = str(number)
        if self._next_row and self._next_row[0] == number:
            self._new_cells = self._next_row[1]
            self._next_row = next(self._rows, None)

    def _add_rows_before(self, number: int | None) -> None:
        while self._next_row and (number is None or self._next_row[0] < number):
            self._number, cells = self._next_row
            children = (self._cell(column, cells[column]) for column in sorted(cells))
            self.pending.append(self.element("row", {"r": str(self._number)}, *children))
            self.flush()
            self._next_row = next(self._rows, None)

    def _add_cells_before(self, column: int | None) -> None:
        for index in sorted(index for index in self._new_cells if column is None or index < column):
            self.pending.append(self._cell(index, self._new_cells.pop(index)))

    def _add_widths(self) -> None:
        """The user's ranges of columns, cut around the new ones, which must be neither narrow nor hidden."""
        widths = self._extent.widths
        first, last = min(widths, default=16_384) + 1, max(widths, default=16_384) + 1
        ranges = [(index + 1, index + 1, {"width": str(width), "customWidth": "1"}) for index, width in widths.items()]
        for old in self._widths:
            low, high = int(old["min"]), int(old["max"])
            ranges += [(low, min(high, first - 1), old), (max(low, last + 1), high, old)]
        columns = [
            self.element("col", attributes | {"min": str(low), "max": str(high)})
            for low, high, attributes in sorted(ranges, key=lambda entry: entry[0])
            if low <= high
        ]
        if columns:
            self.pending.append(self.element("cols", None, *columns))

    def _cell(self, column: int, cell: NewCell, old: Attributes | None = None) -> str:
        style = self._styles.indexes.get(cell.style, "0") if cell.style else (old or {}).get("s", "0")
        attributes = {"r": f"{column_letter(column)}{self._number}"} | ({"s": style} if style != "0" else {})
        if not isinstance(cell.value, str):
            return self.element("c", attributes, self.element("v", None, repr(cell.value)))
        if not cell.value:
            return self.element("c", attributes)
        check_cell_length(cell.value, self._number)
        font, script = self._styles.font(style), self._styles.position(style)
        rich = self._old_string() if old and not (cell.style or cell.is_total) else RichText()
        if rich.has_scripts(script):
            content = list(self._runs_with_scripts(rich, script, font, cell))
        elif cell.highlights:
            content = [self._run(text, font, colour) for text, colour in coloured_runs(cell.value, cell.highlights)]
        else:
            content = [self._string(cell.value)]
        if old and not cell.style:
            content += self._furigana(rich)
            attributes |= {"ph": old["ph"]} if "ph" in old else {}
        # An inline string is never run as a formula, whatever it begins with.
        return self.element("c", attributes | {"t": "inlineStr"}, self.element("is", None, *content))

    def _old_string(self) -> RichText:
        is_shared = self._old_cell.get("t") == "s" and self._old_value.strip()
        return self._shared.get(abs(int(self._old_value)), RichText()) if is_shared else self._inline

    def _runs_with_scripts(self, rich: RichText, cell_position: str, font: Font, cell: NewCell) -> Iterator[str]:
        """The cell's own characters, raised and lowered as they were, under the colours of the text that was read."""
        # An exam that an earlier release began holds the text as it is stored.
        is_as_shown = cell.value == rich.shown(cell_position)
        looks, offset = [], 0
        for char, script, shown in rich.characters(cell_position):
            end = offset + (len(shown) if is_as_shown else 1)
            colour = next((colour for span, colour in cell.highlights if span[0] < end and offset < span[1]), None)
            looks.append((char, script, colour))
            offset = end
        for (script, colour), run in groupby(looks, key=lambda look: look[1:]):
            yield self._run("".join(look[0] for look in run), font | {"vertAlign": {"val": script}}, colour)

    def _furigana(self, rich: RichText) -> list[str]:
        readings = [
            self.element("rPh", span, self.element("t", None, xml_text("".join(text)))) for span, text in rich.readings
        ]
        return readings if rich.reading_look is None else [*readings, self.element("phoneticPr", rich.reading_look)]

    def _string(self, text: str) -> str:
        # Written out, since every cell with text passes through here.
        return f'<{self._prefix}t xml:space="preserve">{xml_text(escaped(text))}</{self._prefix}t>'

    def _run(self, text: str, font: Font, colour: str | None) -> str:
        if colour:
            font = font | {"b": {}, "color": {"rgb": f"FF{colour}"}}
        properties = self.element("rPr", None, *(self.element(name, values) for name, values in font.items()))
        return self.element("r", None, properties if font else "", self._string(text))


class TableEditor(XmlRewriter):
    """Widens an Excel table, such as Microsoft Forms puts around its export."""

    def __init__(self, output: IO[bytes], extent: Extent) -> None:
        super().__init__(output)
        self._extent = extent
        self._is_widened = False
        self._last_id = 0

    def start(self, name: str, attributes: Attributes) -> None:
        if len(self.path) == 1:
            is_plain = (
                attributes.get("tableType", "worksheet") == "worksheet" and attributes.get("headerRowCount") != "0"
            )
            self._is_widened = is_plain and bool(self._extent.widened(attributes["ref"]))
        if self._is_widened and name in ("table", "autoFilter") and "ref" in attributes:
            attributes["ref"] = self._extent.widened(attributes["ref"]) or attributes["ref"]
        elif self._is_widened and name == "tableColumns" and "count" in attributes:
            attributes["count"] = str(int(attributes["count"]) + len(self._extent.headers))
        elif name == "tableColumn":
            self._last_id = max(self._last_id, int(attributes["id"]))
        super().start(name, attributes)

    def end(self, name: str) -> None:
        if self._is_widened and name == "tableColumns":
            for number, header in enumerate(self._extent.headers.values(), self._last_id + 1):
                self.pending.append(self.element("tableColumn", {"id": str(number), "name": escaped(header)}))
        super().end(name)
