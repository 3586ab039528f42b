"""Turn a rubric's YAML, JSON or Python data into a tree of text that remembers its lines, in bounded time and memory.

Values stay as they were typed until the schema asks for a kind, so YAML never turns `no` into False or `010` into 8.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import yaml

from konkyo._core.errors import InputError, cause_of
from konkyo._core.messages import Text, join, tr
from konkyo._files.decoding import choose_encoding

_MAX_SIZE = 4_000_000
_MEGABYTES = _MAX_SIZE // 10**6
_MAX_VALUES = 200_000
_MAX_DEPTH = 20


# Each value weighs this many characters, so that one sum bounds both the values and the text.
_VALUE_SIZE = _MAX_SIZE // _MAX_VALUES


_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\]\n]|[^\s,:{}\[\]"]+')
_CODE_FENCE = re.compile(r"(\n*)```\w*(\n.*\n)```", re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_PLAIN_TAGS = {None, *(f"tag:yaml.org,2002:{kind}" for kind in ("str", "int", "float", "bool", "seq", "map"))}
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NOTHING = ("", "~", "null", "Null", "NULL")

Style = Literal["plain", "quoted", "field"]
"""Quoted text stays as it is, and plain text may be a list or nothing. A form's field is plain, but never nothing."""


def escaped(text: str) -> str:
    """Quote a user's text for a message. An invisible character is spelled out, since it may be the fault."""
    printable = "".join(char if char.isprintable() else repr(char)[1:-1] for char in text[:40])
    return f'"{printable}{"…" if len(text) > 40 else ""}"'


@dataclass(frozen=True)
class Mend:
    """A button in the form, which sets fields of the same row."""

    label: str
    changes: dict[str, object]


class Fault(InputError):
    """A refusal of one value. The message is for a file, and `in_form` says it without the file's syntax."""

    place: Place
    in_form: Text
    mends: Sequence[Mend]


@dataclass(frozen=True, slots=True)
class Place:
    origin: str
    at: int | str = ""
    """A line of a file, a path of keys into data that has no lines, or a form's field."""

    def refusal(self, message: Text, in_form: Text | None = None, *mends: Mend) -> Fault:
        if isinstance(self.at, int):
            fault = Fault(tr("{file}, line {line}: {message}", file=self.origin, line=self.at, message=message))
        else:
            fault = Fault(join([f"{self.origin}, {self.at}" if self.at else self.origin, message], ": ", ": "))
        fault.place, fault.in_form, fault.mends = self, in_form or message, mends
        return fault


@dataclass(frozen=True, slots=True)
class Node:
    place: Place
    value: str | list[Node] | dict[str, tuple[Place, Node]]
    style: Style = "plain"
    size: int = 1
    """Values and characters in all, with every alias written out."""

    @property
    def quoted(self) -> bool:
        return self.style == "quoted"

    @property
    def is_empty(self) -> bool:
        return self.style == "plain" and self.value in _NOTHING

    def place_of(self, key: str) -> Place:
        return self.value[key][1].place if isinstance(self.value, dict) and key in self.value else self.place

    def text(self, name: str) -> str:
        if not isinstance(self.value, str):
            raise self.place.refusal(
                tr(
                    "{name} must be text. If it holds a colon or begins with a bracket or a dash, put it in quotes.",
                    name=name,
                )
            )
        return self.value

    def items(self) -> list[Node]:
        """A list's items. A lone value is a list of one, and items left blank are skipped."""
        if isinstance(self.value, list):
            return [item for item in self.value if item.value != ""]
        return [] if self.value == "" else [self]

    def entries(self, name: str, example: str) -> dict[str, tuple[Place, Node]]:
        if self.is_empty:
            return {}
        if isinstance(self.value, dict):
            return self.value
        raise self.place.refusal(
            tr(
                "{name} must be indented lines such as `{example}`, with a half-width colon and a space after it.",
                name=name,
                example=example,
            )
        )


@dataclass(frozen=True, slots=True)
class _Event:
    kind: Literal["text", "list", "mapping", "end", "alias"]
    place: Place
    text: str = ""
    quoted: bool = False
    anchor: str | None = None


def file_text(path: Path) -> str:
    place = Place(str(path))
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_SIZE + 1)
    except OSError as error:
        raise place.refusal(
            tr(
                "cannot read the rubric ({strerror}). Check the path, or draft one with `konkyo rubric`.",
                strerror=cause_of(error),
            )
        ) from None
    if len(content) > _MAX_SIZE:
        raise _too_large(place)
    if content.startswith(b"PK\x03\x04"):
        raise place.refusal(
            tr("this is an Excel or Word file, but a rubric is YAML or JSON text. Draft one with `konkyo rubric`.")
        )
    try:
        text = content.decode(choose_encoding(path))
    except UnicodeError:
        raise place.refusal(tr("cannot tell the file's encoding. Save it as UTF-8 text.")) from None
    if not text.lstrip("\ufeff").strip():
        raise place.refusal(tr("the file is empty. Save the rubric again, or draft one with `konkyo rubric`."))
    return text


def parse_text(text: str, origin: str) -> Node:
    if len(text) > _MAX_SIZE:
        raise _too_large(Place(origin))
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    # A rubric copied from a web page keeps its code fence. The line numbers stay as they were.
    if fenced := _CODE_FENCE.fullmatch(text.rstrip()):
        text = "".join(fenced.groups())
    # YAML is nearly a superset of JSON, but refuses its escapes for characters such as 𠮟.
    return _build(_json_events(text, origin) if _is_json(text) else _yaml_events(text, origin), origin)


def parse_data(data: object, origin: str) -> Node:
    return _build(_data_events(data, origin, ""), origin)


def _too_large(place: Place) -> InputError:
    return place.refusal(
        tr(
            "the rubric is too large: the limit is {megabytes} MB or {max_values:,} values, with every alias written "
            "out. Check that this is the rubric, or split it.",
            megabytes=_MEGABYTES,
            max_values=_MAX_VALUES,
        )
    )


def _is_json(text: str) -> bool:
    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True


def _json_events(text: str, origin: str) -> Iterator[_Event]:
    """Yield the tokens of JSON that is known to be valid; `json` itself tells no lines."""
    line = 1
    for match in _JSON_TOKEN.finditer(text):
        token = match.group()
        if token == "\n":
            line += 1
        elif token[0] == '"':
            yield _Event("text", Place(origin, line), json.loads(token), quoted=True)
        elif token in ("{", "["):
            yield _Event("mapping" if token == "{" else "list", Place(origin, line))
        elif token in ("}", "]"):
            yield _Event("end", Place(origin, line))
        else:
            yield _Event("text", Place(origin, line), "" if token == "null" else token)


def _data_events(data: object, origin: str, path: str) -> Iterator[_Event]:
    place = Place(origin, f"at {escaped(path)}" if path else "")
    if isinstance(data, Mapping):
        yield _Event("mapping", place)
        for key, value in data.items():
            yield from _data_events(key, origin, path)
            yield from _data_events(value, origin, f"{path}.{key}" if path else str(key))
        yield _Event("end", place)
    elif isinstance(data, list | tuple):
        yield _Event("list", place)
        for item in data:
            yield from _data_events(item, origin, path)
        yield _Event("end", place)
    elif data is None or isinstance(data, str | int | float):
        yield _Event("text", place, "" if data is None else str(data), quoted=isinstance(data, str))
    else:
        kind = type(data).__name__
        raise place.refusal(tr("a {kind} cannot be part of a rubric. Use text, numbers, lists and dicts.", kind=kind))


def _yaml_events(text: str, origin: str) -> Iterator[_Event]:
    if unprintable := _UNPRINTABLE.search(text):
        code = f"U+{ord(unprintable.group()):04X}"
        raise Place(origin, text.count("\n", 0, unprintable.start()) + 1).refusal(
            tr("there is a control character ({code}). Delete it, and save the file as UTF-8 text.", code=code)
        )
    try:
        for event in yaml.parse(text, _LOADER):
            place = Place(origin, event.start_mark.line + 1 if event.start_mark else "")
            if getattr(event, "tag", None) not in _PLAIN_TAGS:
                raise place.refusal(tr("text that begins with ! must be in quotes."))
            if isinstance(event, yaml.ScalarEvent):
                yield _Event("text", place, event.value, bool(event.style), event.anchor)
            elif isinstance(event, yaml.CollectionStartEvent):
                kind: Literal["mapping", "list"] = "mapping" if isinstance(event, yaml.MappingStartEvent) else "list"
                yield _Event(kind, place, anchor=event.anchor)
            elif isinstance(event, yaml.CollectionEndEvent):
                yield _Event("end", place)
            elif isinstance(event, yaml.AliasEvent):
                yield _Event("alias", place, event.anchor or "")
    except (yaml.YAMLError, UnicodeError) as error:
        raise _syntax_refusal(error, text, origin) from None


def _syntax_refusal(error: Exception, text: str, origin: str) -> InputError:
    lines = text.split("\n")
    marks = [mark for name in ("problem_mark", "context_mark") if (mark := getattr(error, name, None))]
    numbers = [min(mark.line, len(lines) - 1) for mark in marks] or [0]
    # The parser often stumbles one line after the slip.
    for number in (*numbers, max(numbers[0] - 1, 0)):
        place, line = Place(origin, number + 1), lines[number]
        if re.match(r" *[\t\u3000\xa0]", line):
            return place.refusal(tr("the line is indented with a tab or a wide space. Use ordinary spaces."))
        if re.match(r"[ -]*\w+(：|:[^ \t])", line):
            return place.refusal(
                tr("write a half-width colon and an ordinary space after the key, as in `prompt: text`.")
            )
    problem = getattr(error, "problem", None) or tr("unreadable text")
    opened = tr(", in what begins on line {numbers}", numbers=numbers[-1] + 1) if numbers[-1] != numbers[0] else ""
    return Place(origin, numbers[0] + 1).refusal(
        tr(
            "this is not valid YAML or JSON ({problem}{opened}). Check the indentation, close every quote and "
            "bracket, and put text that holds a colon in quotes.",
            problem=problem,
            opened=opened,
        )
    )


def _build(events: Iterator[_Event], origin: str) -> Node:
    anchors: dict[str, Node] = {}
    unfinished: list[tuple[_Event, list[Node], int]] = []
    documents: list[Node] = []
    size = 0
    for event in events:
        if event.kind in ("list", "mapping"):
            if len(unfinished) == _MAX_DEPTH:
                raise event.place.refusal(
                    tr(
                        "the rubric is nested more than {max_depth} deep. Check the indentation and the brackets.",
                        max_depth=_MAX_DEPTH,
                    )
                )
            unfinished.append((event, [], size))
            size += _VALUE_SIZE
            continue
        if event.kind == "end":
            event, children, size_before = unfinished.pop()
            node = Node(
                event.place, _pair_up(children) if event.kind == "mapping" else children, size=size - size_before
            )
        else:
            node = _leaf(event, anchors)
            size += node.size
        if size > _MAX_SIZE:
            raise _too_large(event.place)
        if event.anchor:
            anchors[event.anchor] = node
        (unfinished[-1][1] if unfinished else documents).append(node)
    documents = [document for document in documents if not document.is_empty]
    if len(documents) > 1:
        raise documents[1].place.refusal(
            tr("a second document begins here. Delete the `---` line, and keep every question under one `questions:`.")
        )
    return documents[0] if documents else Node(Place(origin), "")


def _leaf(event: _Event, anchors: Mapping[str, Node]) -> Node:
    if event.kind == "alias":
        if event.text not in anchors:
            alias = f"*{event.text}"
            raise event.place.refusal(
                tr("{alias} refers to nothing above it. Put text that begins with * in quotes.", alias=escaped(alias))
            )
        return anchors[event.text]
    if _SURROGATE.search(event.text):
        raise event.place.refusal(tr("the text holds half of a character (a lone surrogate). Type it again."))
    return Node(event.place, event.text, "quoted" if event.quoted else "plain", _VALUE_SIZE + len(event.text))


def _pair_up(children: list[Node]) -> dict[str, tuple[Place, Node]]:
    entries: dict[str, tuple[Place, Node]] = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        name = key.text(tr("a key"))
        if not key.quoted and name[:1].isspace():
            raise key.place.refusal(tr("the line is indented with a wide space. Use ordinary spaces."))
        if not key.quoted:
            name = name.rstrip()
        if name in entries:
            first = entries[name][0].at
            also = tr(" (first on line {first})", first=first) if isinstance(first, int) else ""
            raise key.place.refusal(
                tr(
                    "{name} is given twice{also}. Keep one, or begin each rule with a dash.",
                    name=escaped(name),
                    also=also,
                )
            )
        entries[name] = (key.place, value)
    return entries
