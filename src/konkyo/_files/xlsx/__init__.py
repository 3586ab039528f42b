"""Workbooks, read and edited as streams of XML."""

from __future__ import annotations

from collections.abc import Mapping
from typing import IO
from xml.parsers import expat

from konkyo._files.refusals import MAX_NESTING, MEGABYTE

Attributes = dict[str, str]
_IN_TEXT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})
_IN_ATTRIBUTE = _IN_TEXT | str.maketrans({'"': "&quot;", "\n": "&#10;", "\t": "&#9;"})


def xml_text(text: str) -> str:
    return text.translate(_IN_TEXT)


def _xml_attributes(attributes: Mapping[str, str]) -> str:
    return "".join(f' {key}="{value.translate(_IN_ATTRIBUTE)}"' for key, value in attributes.items())


class XmlReader:
    """Calls `start`, `text` and `end`. Names come without their prefix; `path` holds the elements that are open."""

    def __init__(self) -> None:
        self.path: list[str] = []
        self.tag = ""
        """The element that is starting or ending, with its prefix."""

    def start(self, name: str, attributes: Attributes) -> None: ...

    def text(self, text: str) -> None: ...

    def end(self, name: str) -> None: ...

    def read(self, file: IO[bytes]) -> None:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self.text
        parser.StartDoctypeDeclHandler = self._refuse_doctype
        while chunk := file.read(4 * MEGABYTE):
            parser.Parse(chunk, False)
        parser.Parse(b"", True)

    def _refuse_doctype(self, *_: object) -> None:
        raise ValueError("a document type could declare entities")

    def _start(self, tag: str, attributes: Attributes) -> None:
        self.tag = tag
        self.path.append(name := tag.rpartition(":")[2])
        if len(self.path) > MAX_NESTING:
            raise ValueError("nested too deep")
        self.start(name, attributes)

    def _end(self, tag: str) -> None:
        self.tag = tag
        self.end(self.path.pop())


class XmlRewriter(XmlReader):
    """Copies a document. A subclass changes what it must, and leaves the rest to these methods."""

    def __init__(self, output: IO[bytes]) -> None:
        super().__init__()
        self._output = output
        self._prefix = ""
        self.pending = ['<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n']

    def start(self, name: str, attributes: Attributes) -> None:
        if len(self.path) == 1:
            self._prefix = self.tag.removesuffix(name)
        self.pending.append(f"<{self.tag}{_xml_attributes(attributes)}>")

    def text(self, text: str) -> None:
        self.pending.append(xml_text(text))

    def end(self, name: str) -> None:
        self.pending.append(f"</{self.tag}>")
        if not self.path:
            self.flush()

    def flush(self) -> None:
        self._output.write("".join(self.pending).encode())
        self.pending.clear()

    def element(self, name: str, attributes: Mapping[str, str] | None = None, *children: str) -> str:
        """A new element in the document's own namespace."""
        tag = self._prefix + name
        opening = tag + _xml_attributes(attributes) if attributes else tag
        return f"<{opening}>{''.join(children)}</{tag}>" if children else f"<{opening}/>"
