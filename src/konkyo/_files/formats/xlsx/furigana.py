"""The readings that Japanese Excel keeps beside a cell's text, which must survive when the cell is coloured."""

from __future__ import annotations

from dataclasses import dataclass, field

from konkyo._files.formats.xlsx.xml_stream import Attributes, XmlReader


@dataclass(slots=True)
class Furigana:
    """Gathered from the elements of one string."""

    readings: list[tuple[Attributes, list[str]]] = field(default_factory=list)
    look: Attributes | None = None

    def start(self, name: str, attributes: Attributes) -> None:
        if name == "rPh":
            self.readings.append((attributes, []))
        elif name == "phoneticPr":
            self.look = attributes

    def text(self, path: list[str], text: str) -> None:
        if path[-2:] == ["rPh", "t"] and self.readings:
            self.readings[-1][1].append(text)


class SharedFurigana(XmlReader):
    def __init__(self) -> None:
        super().__init__()
        self.by_string: dict[str, Furigana] = {}
        self._count, self._current = 0, Furigana()

    def start(self, name: str, attributes: Attributes) -> None:
        self._current.start(name, attributes)

    def text(self, text: str) -> None:
        self._current.text(self.path, text)

    def end(self, name: str) -> None:
        if name == "si":
            if self._current.readings:
                self.by_string[str(self._count)] = self._current
            self._count, self._current = self._count + 1, Furigana()
