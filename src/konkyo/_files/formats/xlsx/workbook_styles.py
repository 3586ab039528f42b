"""Adding Konkyo's few cell styles to a workbook's own, and learning its fonts."""

from __future__ import annotations

from typing import IO, Literal

from konkyo._files.formats.xlsx.rich_text import BASELINE
from konkyo._files.formats.xlsx.xml_stream import Attributes, XmlRewriter

Style = Literal["plain", "wrapped", "header", "review"]
Font = dict[str, Attributes]
"""A font's properties, by the names that a run of rich text gives them."""

_FILLS: dict[Style, str] = {"header": "FFEDEDED", "review": "FFFFF2CC"}
_STYLES: tuple[Style, ...] = ("plain", "wrapped", "header", "review")
_RUN_PROPERTIES = ("name", "charset", "family", "b", "i", "strike", "color", "sz", "u", "vertAlign", "scheme")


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
