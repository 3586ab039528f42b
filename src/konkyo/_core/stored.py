"""The keys under which a record is stored, apart from the names of its fields."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from inspect import signature
from typing import Any, TypeVar

_T = TypeVar("_T")
_FIELDS_BY_KEY: dict[type, dict[str, str]] = {}


def stored_as(keys: str) -> Callable[[type[_T]], type[_T]]:
    """Give a record's stored keys, in the order of its fields. A field may be renamed; a released key never changes."""

    def register(kind: type[_T]) -> type[_T]:
        _FIELDS_BY_KEY[kind] = dict(zip(keys.split(), signature(kind).parameters, strict=True))
        return kind

    return register


def fields_by_key(kind: Any) -> dict[str, str] | None:
    """None for a class that has given no keys."""
    return _FIELDS_BY_KEY.get(kind)


def to_stored(record: object) -> dict[str, Any]:
    return {key: getattr(record, name) for key, name in _FIELDS_BY_KEY[type(record)].items()}


def from_stored(kind: type[_T], stored: Mapping[str, Any]) -> _T:
    """The inverse of `to_stored`. A key that an older version lacked leaves its field at the default."""
    return kind(**{_FIELDS_BY_KEY[kind][key]: value for key, value in stored.items()})
