"""Read and write what the fields of an answer key hold, for files and for the app's form."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from konkyo._core.keys import Holds, Key, fields_of
from konkyo._core.records import plain_number
from konkyo._files.rubrics.syntax import Node
from konkyo._files.rubrics.typed_terms import (
    items_as_typed,
    read_choices,
    read_items,
    read_scored_terms,
    read_terms,
    scored_terms_as_typed,
    terms_as_typed,
)
from konkyo._files.rubrics.typed_values import (
    read_points,
    read_quantity,
    read_score,
    read_spelling,
    read_text,
    read_tolerance,
    read_unit,
    read_whole_number,
    read_yes_or_no,
)
from konkyo.decide._keys import KINDS
from konkyo.decide._keys.numbers import quantity_to_data

__all__ = ["KINDS", "VALUES", "Control", "key_to_data"]

Control = Literal["line", "lines", "choice", "tick"]
_Reader = Callable[[Node, str, Mapping[str, Any]], object]


@dataclass(frozen=True)
class Value:
    """One thing that a field may hold."""

    read: _Reader
    """From the node, the field's name and the fields before it with the file's `version`."""
    write: Callable[[Any], object]
    """As a file has it."""
    control: Control = "line"
    typed: Callable[[Any], str] | None = None
    """As the form has it, where that is not as a file does."""


def _alone(read: Callable[[Node, str], object]) -> _Reader:
    return lambda node, name, earlier: read(node, name)


VALUES: Mapping[Holds, Value] = {
    "terms": Value(
        lambda node, name, earlier: read_terms(node, name, earlier["version"]), list, "lines", terms_as_typed
    ),
    "scored_terms": Value(
        _alone(read_scored_terms),
        lambda scored: {term: plain_number(score) for term, score in scored},
        "lines",
        scored_terms_as_typed,
    ),
    "choices": Value(_alone(read_choices), list, "line", lambda among: items_as_typed(tuple(zip(among)))),
    "items": Value(
        _alone(read_items),
        lambda items: [list(item) if len(item) > 1 else item[0] for item in items],
        "lines",
        items_as_typed,
    ),
    "formula": Value(_alone(read_text), str),
    "count": Value(_alone(read_whole_number), int),
    "points": Value(_alone(read_points), plain_number),
    "spelling": Value(_alone(read_spelling), str, "choice"),
    "quantity": Value(_alone(read_quantity), quantity_to_data),
    "unit": Value(_alone(read_unit), str),
    "tolerance": Value(lambda node, name, earlier: read_tolerance(node, earlier.get("number", 0)), quantity_to_data),
    "score": Value(_alone(read_score), plain_number),
    "yes_or_no": Value(_alone(read_yes_or_no), bool, "tick"),
}


def key_to_data(key: Key) -> dict[str, Any]:
    """Write a key as a file has it, without the fields that are at their defaults."""
    return {
        name: VALUES[field.holds].write(value)
        for name, field in fields_of(type(key)).items()
        if (value := getattr(key, name)) != field.default
    }
