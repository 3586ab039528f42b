"""An answer key in the rubric's form: the controls of each kind, and what is typed in them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator

from konkyo._core.keys import Key, KeyField, fields_of
from konkyo._core.messages import Text
from konkyo._core.records import Reason
from konkyo._files.rubrics.key_fields import KINDS, VALUES, Control
from konkyo._files.rubrics.syntax import Node, Place

WRITTEN = "written"
"""The kind of a criterion that has no key."""

_KINDS = {kind.kind: kind for kind in KINDS}
_FIELDS = {name for kind in KINDS for name in fields_of(kind)}


def _known(form: dict[str, str | bool]) -> dict[str, str | bool]:
    form = {"kind": WRITTEN} | form
    if form["kind"] not in (WRITTEN, *_KINDS) or form.keys() - {"kind", *_FIELDS}:
        raise ValueError("not a kind of key, or not a field of one")
    return form


KeyForm = Annotated[dict[str, str | bool], AfterValidator(_known)]
"""`kind`, and the fields as typed. Those of other kinds are kept, in case the teacher goes back to one."""


@dataclass(frozen=True)
class Option:
    value: str
    label: Reason
    hint: Reason


@dataclass(frozen=True)
class KeyControl:
    name: str
    control: Control
    label: Reason
    placeholder: Reason | None
    hint: Reason | None
    options: list[Option]


@dataclass(frozen=True)
class KeyKind:
    """All that the page needs to draw one kind."""

    kind: str
    title: Reason
    note: Reason | None
    controls: list[KeyControl]


def _said(text: Text | None) -> Reason | None:
    return Reason("", text) if text else None


def _control(name: str, field: KeyField) -> KeyControl:
    options = [Option(value, Reason("", label), Reason("", hint)) for value, label, hint in field.options]
    control = VALUES[field.holds].control
    return KeyControl(name, control, Reason("", field.label), _said(field.placeholder), _said(field.hint), options)


def key_kinds() -> list[KeyKind]:
    return [
        KeyKind(name, Reason("", kind.title), _said(kind.note), [_control(*item) for item in fields_of(kind).items()])
        for name, kind in _KINDS.items()
    ]


def key_form(key: Key | None) -> KeyForm:
    if key is None:
        return {"kind": WRITTEN}
    return {"kind": key.kind} | {
        name: _typed(field, getattr(key, name)) for name, field in fields_of(type(key)).items()
    }


def _typed(field: KeyField, held: object) -> str | bool:
    value = VALUES[field.holds]
    if value.control == "tick":
        return bool(held)
    return "" if held == field.default else str((value.typed or value.write)(held))


def key_node(path: str, form: Mapping[str, str | bool]) -> Node:
    """Give the node that a file would. Each field's place is its control, so a fault knows where it stands."""
    nodes: dict[str, Node] = {}
    for name, field in fields_of(_KINDS[str(form["kind"])]).items():
        place, text = Place("", f"{path}.{name}"), str(form.get(name) or "")
        if field.is_required or (text.strip() and (not field.needs or field.needs in nodes)):
            nodes[name] = Node(
                place, text if VALUES[field.holds].control == "lines" else " ".join(text.split()), "field"
            )
    return Node(Place("", path), {name: (node.place, node) for name, node in nodes.items()})
