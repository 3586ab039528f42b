"""YAML, JSON or Python data to nodes, in bounded time and memory."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import yaml

from konkyo._core.errors import InputError
from konkyo._files.rubrics.nodes import Node, Place, shown

MAX_SIZE = 4_000_000
MAX_VALUES = 200_000
MAX_DEPTH = 20

# Each value weighs this many characters, so that one sum bounds both the values and the text.
_VALUE_SIZE = MAX_SIZE // MAX_VALUES
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\]\n]|[^\s,:{}\[\]"]+')
_CODE_FENCE = re.compile(r"(\n*)```\w*(\n.*\n)```", re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_PLAIN_TAGS = {None, *(f"tag:yaml.org,2002:{kind}" for kind in ("str", "int", "float", "bool", "seq", "map"))}
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass(frozen=True, slots=True)
class _Event:
    kind: Literal["text", "list", "mapping", "end", "alias"]
    place: Place
    text: str = ""
    quoted: bool = False
    anchor: str | None = None


def parse_text(text: str, origin: str) -> Node:
    if len(text) > MAX_SIZE:
        raise too_large(Place(origin))
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    # A rubric copied from a web page keeps its code fence. The line numbers stay as they were.
    if fenced := _CODE_FENCE.fullmatch(text.rstrip()):
        text = "".join(fenced.groups())
    # YAML is nearly a superset of JSON, but refuses its escapes for characters such as 𠮟.
    return _build(_json_events(text, origin) if _is_json(text) else _yaml_events(text, origin), origin)


def parse_data(data: object, origin: str) -> Node:
    return _build(_data_events(data, origin, ""), origin)


def too_large(place: Place) -> InputError:
    return place.refusal(
        f"the rubric is too large: the limit is {MAX_SIZE // 10**6} MB or {MAX_VALUES:,} values, with every alias "
        "written out. Check that this is the rubric, or split it.",
        f"採点基準が大きすぎます（上限は {MAX_SIZE // 10**6} MB、{MAX_VALUES:,} 項目）。"
        "ファイルを確かめるか、分割してください。",
    )


def _is_json(text: str) -> bool:
    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True


def _json_events(text: str, origin: str) -> Iterator[_Event]:
    """The tokens of JSON that is known to be valid; `json` itself tells no lines."""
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
    place = Place(origin, f"at {shown(path)}" if path else "")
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
        raise place.refusal(
            f"a {type(data).__name__} cannot be part of a rubric. Use text, numbers, lists and dicts.",
            f"{type(data).__name__} は採点基準に使えません。文字列、数、リスト、辞書を使ってください。",
        )


def _yaml_events(text: str, origin: str) -> Iterator[_Event]:
    if unprintable := _UNPRINTABLE.search(text):
        code = f"U+{ord(unprintable.group()):04X}"
        raise Place(origin, text.count("\n", 0, unprintable.start()) + 1).refusal(
            f"there is a control character ({code}). Delete it, and save the file as UTF-8 text.",
            f"制御文字（{code}）があります。削除して、UTF-8 のテキストとして保存してください。",
        )
    try:
        for event in yaml.parse(text, _LOADER):
            place = Place(origin, event.start_mark.line + 1 if event.start_mark else "")
            if getattr(event, "tag", None) not in _PLAIN_TAGS:
                raise place.refusal(
                    "text that begins with ! must be in quotes.", "! で始まる文は引用符で囲んでください。"
                )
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
            return place.refusal(
                "the line is indented with a tab or a wide space. Use ordinary spaces.",
                "タブまたは全角スペースで字下げされています。半角スペースを使ってください。",
            )
        if re.match(r"[ -]*\w+(：|:[^ \t])", line):
            return place.refusal(
                "write a half-width colon and an ordinary space after the key, as in `prompt: text`.",
                "キーの後ろは `prompt: 文章` のように、半角のコロンと半角スペースにしてください。",
            )
    problem = getattr(error, "problem", None) or "unreadable text"
    opened = f", in what begins on line {numbers[-1] + 1}" if numbers[-1] != numbers[0] else ""
    return Place(origin, numbers[0] + 1).refusal(
        f"this is not valid YAML or JSON ({problem}{opened}). Check the indentation, close every quote and bracket, "
        "and put text that holds a colon in quotes.",
        "YAML としても JSON としても読めません。字下げと、引用符・括弧の閉じ忘れを確かめ、"
        "コロンを含む文は引用符で囲んでください。",
    )


def _build(events: Iterator[_Event], origin: str) -> Node:
    anchors: dict[str, Node] = {}
    unfinished: list[tuple[_Event, list[Node], int]] = []
    documents: list[Node] = []
    size = 0
    for event in events:
        if event.kind in ("list", "mapping"):
            if len(unfinished) == MAX_DEPTH:
                raise event.place.refusal(
                    f"the rubric is nested more than {MAX_DEPTH} deep. Check the indentation and the brackets.",
                    f"入れ子が {MAX_DEPTH} 段を超えています。字下げと括弧を確かめてください。",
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
        if size > MAX_SIZE:
            raise too_large(event.place)
        if event.anchor:
            anchors[event.anchor] = node
        (unfinished[-1][1] if unfinished else documents).append(node)
    documents = [document for document in documents if not document.is_empty]
    if len(documents) > 1:
        raise documents[1].place.refusal(
            "a second document begins here. Delete the `---` line, and keep every question under one `questions:`.",
            "2 つ目の文書が始まっています。`---` の行を消し、すべての設問を 1 つの `questions:` の下に書いてください。",
        )
    return documents[0] if documents else Node(Place(origin), "")


def _leaf(event: _Event, anchors: Mapping[str, Node]) -> Node:
    if event.kind == "alias":
        if event.text not in anchors:
            raise event.place.refusal(
                f"{shown('*' + event.text)} refers to nothing above it. Put text that begins with * in quotes.",
                f"{shown('*' + event.text)} の参照先がありません。* で始まる文は引用符で囲んでください。",
            )
        return anchors[event.text]
    if _SURROGATE.search(event.text):
        raise event.place.refusal(
            "the text holds half of a character (a lone surrogate). Type it again.",
            "壊れた文字（単独のサロゲート）があります。入力し直してください。",
        )
    return Node(event.place, event.text, event.quoted, _VALUE_SIZE + len(event.text))


def _pair_up(children: list[Node]) -> dict[str, tuple[Place, Node]]:
    entries: dict[str, tuple[Place, Node]] = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        name = key.text("a key")
        if not key.quoted and name[:1].isspace():
            raise key.place.refusal(
                "the line is indented with a wide space. Use ordinary spaces.",
                "全角スペースで字下げされています。半角スペースを使ってください。",
            )
        if not key.quoted:
            name = name.rstrip()
        if name in entries:
            first = entries[name][0].at
            also = f" (first on line {first})" if isinstance(first, int) else ""
            raise key.place.refusal(
                f"{shown(name)} is given twice{also}. Keep one, or begin each rule with a dash.",
                f"{shown(name)} が 2 回あります。1 つにするか、ルールごとに行頭へ - を付けてください。",
            )
        entries[name] = (key.place, value)
    return entries
