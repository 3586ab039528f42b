"""Read an .xlsx workbook and its styles, and add Konkyo's few styles to them.

openpyxl is not used for this: it leaves "_x000D_" in text, cannot tell a formula with no saved value from an empty
cell, and builds whatever a small hostile file describes.
"""

from __future__ import annotations

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Literal
from xml.parsers import expat

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._files.refusals import MAX_CELLS, MAX_COLUMNS, MAX_UNPACKED_BYTES, MEGABYTE, too_large
from konkyo._files.sheets.file_kinds import part_key
from konkyo._files.sheets.layout.columns import ErrorValue, Row, cell_at, column_index, formatted
from konkyo._files.sheets.layout.rows import UNCALCULATED
from konkyo._files.xlsx import Attributes, XmlReader, XmlRewriter
from konkyo._files.xlsx.cells import BASELINE, BUILT_IN, RichText, SharedStrings, plain_text, shown_text, unescaped

Style = Literal["plain", "wrapped", "header", "review"]
Font = dict[str, Attributes]
"""A font's properties, by the names that a run of rich text gives them."""

_FILLS: dict[Style, str] = {"header": "FFEDEDED", "review": "FFFFF2CC"}
_STYLES: tuple[Style, ...] = ("plain", "wrapped", "header", "review")
_RUN_PROPERTIES = ("name", "charset", "family", "b", "i", "strike", "color", "sz", "u", "vertAlign", "scheme")

LAST_ROW = 1_048_576
_REFERENCE = re.compile(r"([A-Z]{1,3})([0-9]{1,7})")
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, expat.ExpatError, EOFError, LookupError, ValueError, OSError, RuntimeError,
    OverflowError,
)  # fmt: skip


class StylesRewriter(XmlRewriter):
    """New styles go after the existing ones, so that every cell keeps its look."""

    def __init__(self, output: IO[bytes]) -> None:
        super().__init__(output)
        self.indexes: dict[Style, str] = {}
        self._fonts: list[Font] = []
        self._font_of_style: list[str] = []
        self._fill_count = 0
        self._fill_indexes: dict[Style, str] = {}

    def font(self, style: str) -> Font:
        try:
            return self._fonts[int(self._font_of_style[int(style)])]
        except (IndexError, ValueError):
            return {}

    def position(self, style: str) -> str:
        """Whether a style's font is a superscript or a subscript."""
        return self.font(style).get("vertAlign", {}).get("val", BASELINE)

    def start(self, name: str, attributes: Attributes) -> None:
        match self.path[1:]:
            case ["fonts", "font"]:
                self._fonts.append({})
            case ["fonts", "font", _] if name in _RUN_PROPERTIES:
                self._fonts[-1]["rFont" if name == "name" else name] = attributes
            case ["fills", "fill"]:
                self._fill_count += 1
            case ["cellXfs", "xf"]:
                self._font_of_style.append(attributes.get("fontId", "0"))
            case ["fills" | "cellXfs"]:
                attributes.pop("count", None)
        super().start(name, attributes)

    def end(self, name: str) -> None:
        if len(self.path) == 1 and name == "fills":
            self._add_fills()
        elif len(self.path) == 1 and name == "cellXfs" and self._font_of_style:
            self._add_styles()
        super().end(name)

    def _add_fills(self) -> None:
        # Excel reserves the first two fills, whatever they say.
        for pattern in ("none", "gray125")[self._fill_count :]:
            self.pending.append(self.element("fill", None, self.element("patternFill", {"patternType": pattern})))
        for index, (style, colour) in enumerate(_FILLS.items(), max(2, self._fill_count)):
            solid = self.element("patternFill", {"patternType": "solid"}, self.element("fgColor", {"rgb": colour}))
            self.pending.append(self.element("fill", None, solid))
            self._fill_indexes[style] = str(index)

    def _add_styles(self) -> None:
        for style in _STYLES:
            self.indexes[style] = str(len(self._font_of_style))
            self._font_of_style.append("0")
            attributes = {"numFmtId": "0", "fontId": "0", "fillId": self._fill_indexes.get(style, "0"), "borderId": "0"}
            alignment = {"vertical": "top", "wrapText": str(int(style in ("wrapped", "header")))}
            applied = {"applyFill": "1", "applyAlignment": "1"}
            self.pending.append(self.element("xf", attributes | applied, self.element("alignment", alignment)))


@contextmanager
def refusing_damage(*, while_writing: bool = False) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        if while_writing and isinstance(error, OSError):
            raise  # A full disk is no fault of the workbook.
        raise InputError(
            tr(
                "the workbook is damaged, or is not an .xlsx file. Open it in a spreadsheet program and save it as "
                ".xlsx."
            )
        ) from error


class _Elements(XmlReader):
    """The attributes of the elements with certain parents, for the small parts of a workbook. The root's is empty."""

    def __init__(self, *parents: str) -> None:
        super().__init__()
        self.under: dict[str, list[dict[str, str]]] = {parent: [] for parent in parents}

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if (found := self.under.get("".join(self.path[-2:-1]))) is not None:
            found.append({key.rpartition(":")[2]: value for key, value in attributes.items()})
            if len(found) > 100_000:
                raise ValueError("more elements than a spreadsheet program writes")


class _Cells(XmlReader):
    def __init__(self, book: Workbook) -> None:
        super().__init__()
        self.book = book
        self.rows: dict[int, list[str]] = {}
        self.number, self.column = 0, -1
        self.cell: dict[str, str] = {}
        self.is_formula = False
        self.value = ""
        self.inline: RichText | None = None

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if name == "c":
            self.cell, self.is_formula, self.value, self.inline = attributes, False, "", None
            self.column = position(attributes["r"])[1] if "r" in attributes else self.column + 1
        elif name == "is":
            self.inline = RichText()
        elif self.inline and "is" in self.path:
            self.inline.start(self.path, attributes)
        elif name == "f":
            self.is_formula = True
        elif name == "row" and self.path[-2:-1] == ["sheetData"]:
            number = int(attributes.get("r", self.number + 1))
            if not self.number < number <= LAST_ROW:
                raise ValueError("rows out of order")
            self.number, self.column = number, -1
        elif name == "mergeCell":
            self._fill_down(attributes["ref"])

    def text(self, text: str) -> None:
        if self.path[-1] == "v":
            self.value += text
        elif self.inline:
            self.inline.text(self.path, text)

    def end(self, name: str) -> None:
        if name == "c" and (text := self._content()):
            self._put(self.number, self.column, text)

    def _content(self) -> str:
        book, kind, style = self.book, self.cell.get("t", "n"), self.cell.get("s", "0")
        # Some programs write both a string and a value. The cell's type says which one is shown.
        if self.inline and (kind == "inlineStr" or not self.value) and (text := self.inline.stored()):
            return self._string(text, self.inline, style)
        if not (stored := unescaped([self.value])):
            return UNCALCULATED if self.is_formula and kind != "str" else ""
        if kind == "s":
            index = abs(int(stored))
            return self._string(book.shared.strings[index], book.shared.rich.get(index), style)
        if kind == "b":
            return "FALSE" if stored.strip() in ("0", "false") else "TRUE"
        if kind == "n":
            number, code = float(stored), book.formats.get(style, "")
            shown = shown_text(number, code, book.from_1904) if code else None
            return formatted(plain_text(number, code, book.from_1904), shown)
        return ErrorValue(stored) if kind == "e" else stored

    def _string(self, text: str, rich: RichText | None, style: str) -> str:
        if rich is None or not rich.runs[1:]:
            return text
        self.book.size += len(rich.runs)
        position = self.book.styles.position(style)
        return formatted(text, rich.shown(position)) if rich.has_scripts(position) else text

    def _put(self, number: int, column: int, text: str) -> None:
        cells = self.rows.setdefault(number, [])
        # A long string counts as many cells: a small file can repeat one without end.
        self.book.size += max(1, column + 1 - len(cells)) + len(text) // 20
        if column >= MAX_COLUMNS or self.book.size > MAX_CELLS:
            limit = tr("{columns:,} columns or {cells:,} cells", columns=MAX_COLUMNS, cells=MAX_CELLS)
            raise too_large(tr("the worksheet §size"), limit)
        cells.extend([""] * (column + 1 - len(cells)))
        cells[column] = text

    def _fill_down(self, reference: str) -> None:
        """A class or question that is merged down several rows belongs to each."""
        (top, column), (bottom, _) = position(reference), position(reference.rpartition(":")[2])
        text = cell_at(self.rows.get(top, []), column)
        for number in range(top + 1, min(bottom, self.number) + 1) if text else ():
            self.book.size += 1
            if number in self.rows or self.book.size > MAX_CELLS:
                self._put(number, column, text)


def position(reference: str) -> tuple[int, int]:
    """Read "B5" as row 5 and column 1."""
    match = _REFERENCE.match(reference)
    if not match:
        raise ValueError(reference)
    return int(match[2]), column_index(match[1])


@dataclass(frozen=True, slots=True)
class Worksheet:
    name: str
    is_hidden: bool
    part: str
    """Its file within the workbook."""
    styles_part: str | None
    strings_part: str | None
    table_parts: frozenset[str]
    has_macros: bool
    """Such a workbook cannot be saved as .xlsx."""
    workbook: bytes


class Workbook:
    """Use it inside `refusing_damage`."""

    def __init__(self, data: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        parts = self._archive.infolist()
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise too_large(tr("the unpacked workbook"), f"{MAX_UNPACKED_BYTES // MEGABYTE} MB")
        if any(part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts):
            raise ValueError("a compression that workbooks do not use")
        self.size = 0
        """The cells read so far, in all worksheets."""
        self._names = {part_key(name): name for name in self._archive.namelist()}
        main = dict(self._related("").values())["officeDocument"]
        related = self._related(main)
        by_kind = dict(related.values())
        book = self._elements(main, "workbook", "sheets")
        self.from_1904 = any(element.get("date1904") in ("1", "true") for element in book["workbook"])
        types = self._elements("[Content_Types].xml", "Types")["Types"]
        has_macros = any("macroEnabled" in entry.get("ContentType", "") for entry in types)
        self.worksheets = [
            Worksheet(
                name=sheet["name"],
                is_hidden=sheet.get("state", "visible") != "visible",
                part=part,
                styles_part=by_kind.get("styles"),
                strings_part=by_kind.get("sharedStrings"),
                table_parts=frozenset(table for kind, table in self._related(part).values() if kind == "table"),
                has_macros=has_macros,
                workbook=data,
            )
            for sheet in book["sheets"]
            for kind, part in [related[sheet["id"]]]
            if kind == "worksheet"
        ]
        if not self.worksheets or len({sheet.part for sheet in self.worksheets}) < len(self.worksheets):
            raise ValueError("no worksheets, or one listed twice")
        self.shared, self.styles = SharedStrings(), StylesRewriter(io.BytesIO())
        self.formats: dict[str, str] = {}
        if "sharedStrings" in by_kind:
            self.shared.read(self._archive.open(by_kind["sharedStrings"]))
        if "styles" in by_kind:
            self.formats = self._number_formats(by_kind["styles"])
            self.styles.read(self._archive.open(by_kind["styles"]))

    def _stored_name(self, part: str) -> str:
        return self._names.get(part_key(part), part)

    def _elements(self, part: str, *parents: str) -> dict[str, list[dict[str, str]]]:
        elements = _Elements(*parents)
        elements.read(self._archive.open(self._stored_name(part)))
        return elements.under

    def _related(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and the file of each part that `part` refers to, by id."""
        folder, name = posixpath.split(part_key(part))
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        links = self._elements(listing, "Relationships")["Relationships"] if listing in self._names else []
        return {
            link["Id"]: (
                posixpath.basename(link["Type"]),
                self._stored_name(posixpath.normpath(posixpath.join(folder, link["Target"].replace("\\", "/")))),
            )
            for link in links
        }

    def _number_formats(self, part: str) -> dict[str, str]:
        """Each style's format code."""
        styles = self._elements(part, "numFmts", "cellXfs")
        codes = BUILT_IN | {code["numFmtId"]: code["formatCode"] for code in styles["numFmts"]}
        return {str(at): codes.get(style.get("numFmtId", ""), "") for at, style in enumerate(styles["cellXfs"])}

    def total_rows(self, worksheet: Worksheet) -> frozenset[int]:
        """The rows that its Excel tables declare as their totals."""
        tables = [self._elements(part, "")[""][0] for part in worksheet.table_parts & {*self._names.values()}]
        totalled = [table for table in tables if table.get("totalsRowCount", "0") != "0"]
        return frozenset(position(table["ref"].rpartition(":")[2])[0] for table in totalled)

    def merges(self, worksheet: Worksheet) -> dict[tuple[int, int], tuple[int, int]]:
        """Each merged range, from its first cell's position to its last's."""
        ranges = (merge["ref"] for merge in self._elements(worksheet.part, "mergeCells")["mergeCells"])
        return {position(cells): position(cells.rpartition(":")[2]) for cells in ranges}

    def rows(self, worksheet: Worksheet) -> list[Row]:
        """The rows that hold anything."""
        cells = _Cells(self)
        cells.read(self._archive.open(worksheet.part))
        return list(cells.rows.items())
