"""A workbook's strings, with what formatting adds to their meaning: superscripts, subscripts and furigana."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from konkyo._files.formats.xlsx.cell_text import unescaped
from konkyo._files.formats.xlsx.xml_stream import Attributes, XmlReader

BASELINE = "baseline"
# By position: the sign that leads text which Unicode cannot raise or lower, and the characters that it can.
_SCRIPTS = {
    "superscript": (
        "^",
        dict(
            zip("0123456789+-−=()abcdefghijklmnoprstuvwxyz", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ", strict=True)
        ),
    ),
    "subscript": (
        "_",
        dict(zip("0123456789+-−=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True)),
    ),
}
_NARROW = str.maketrans({chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)})


def _shown_characters(text: str, position: str) -> list[str]:
    """What stands for each character of a run: ³ for a raised 3, or else a part of ^(1/2)."""
    if position not in _SCRIPTS:
        return list(text)
    sign, forms = _SCRIPTS[position]
    if all(char in forms or char.isspace() for char in text.translate(_NARROW)):
        return [forms.get(char, char) for char in text.translate(_NARROW)]
    if len(text) == 1:
        return [sign + text]
    return [f"{sign}({text[0]}", *text[1:-1], f"{text[-1]})"]


@dataclass(slots=True)
class RichText:
    """One string, gathered from its elements as they stream past."""

    runs: list[tuple[str | None, list[str]]] = field(default_factory=list)
    """Each with its position, or None where it has the cell's font."""
    readings: list[tuple[Attributes, list[str]]] = field(default_factory=list)
    """The furigana that Japanese Excel stores beside what was typed."""
    reading_look: Attributes | None = None
    _position: str | None = None

    def start(self, path: Sequence[str], attributes: Attributes) -> None:
        name = path[-1]
        if name == "t" and "rPh" not in path:
            self.runs.append((self._position, []))
            self._position = None
        elif name == "rPr":
            self._position = BASELINE
        elif name == "vertAlign":
            self._position = attributes.get("val", BASELINE)
        elif name == "rPh":
            self.readings.append((attributes, []))
        elif name == "phoneticPr":
            self.reading_look = attributes

    def text(self, path: Sequence[str], text: str) -> None:
        if path[-1] == "t" and (found := self.readings if "rPh" in path else self.runs):
            found[-1][1].append(text)

    def stored(self) -> str:
        return unescaped(["".join(pieces) for _, pieces in self.runs])

    def _stretches(self, cell_position: str) -> list[tuple[str, str]]:
        """The text, cut where its position changes. Excel keeps the first run's font as the cell's."""
        groups = groupby(self.runs, key=lambda run: run[0] or cell_position)
        stretches = [(position, unescaped(["".join(run[1]) for run in runs])) for position, runs in groups]
        return [(position, text) for position, text in stretches if text]

    def has_scripts(self, cell_position: str) -> bool:
        """Text that is all raised has nothing to stand above, and so is only small."""
        return len(self.runs) > 1 and len(self._stretches(cell_position)) > 1

    def characters(self, cell_position: str) -> Iterator[tuple[str, str, str]]:
        """Each character as it is stored, its position, and what stands for it in the answer's text."""
        for position, text in self._stretches(cell_position):
            for char, shown in zip(text, _shown_characters(text, position), strict=True):
                yield char, position, shown

    def shown(self, cell_position: str) -> str:
        return "".join(shown for _, _, shown in self.characters(cell_position))


class SharedStrings(XmlReader):
    """The workbook's table of strings."""

    def __init__(self, *, with_furigana: bool = False) -> None:
        super().__init__()
        self.strings: list[str] = []
        self.rich: dict[int, RichText] = {}
        """Only those of several runs, or with furigana that is wanted, to save memory."""
        self._current, self._with_furigana = RichText(), with_furigana

    def start(self, name: str, attributes: Attributes) -> None:
        self._current.start(self.path, attributes)

    def text(self, text: str) -> None:
        self._current.text(self.path, text)

    def end(self, name: str) -> None:
        if name == "si":
            if self._current.runs[1:] or (self._with_furigana and self._current.readings):
                self.rich[len(self.strings)] = self._current
            self.strings.append(self._current.stored())
            self._current = RichText()
