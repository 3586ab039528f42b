"""What every mapping of a rubric is built on: its base class, its scope, and the ways to read a field."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self, cast

from pydantic import BaseModel, ConfigDict, PlainValidator, ValidationError, ValidationInfo

from konkyo._core.rubric import (
    FORMAT_VERSION,
    Criterion,
)
from konkyo._files.rubrics.syntax import Fault, Node


@dataclass(frozen=True)
class Scope:
    """What a part of a rubric needs to know of the parts around it."""

    version: int | None = FORMAT_VERSION
    scores: tuple[float, ...] = ()
    criteria: Mapping[str, Criterion] = field(default_factory=dict)


def read_by(read: Callable[[Node, str], object]) -> PlainValidator:
    """Read a field from its node and its name."""
    return PlainValidator(lambda node, info: read(node, info.field_name))


def read_in_scope(read: Callable[[Node, Scope], object]) -> PlainValidator:
    """Read a field that depends on the parts around it, or on the scores or criteria before it."""

    def validate(node: Node, info: ValidationInfo) -> object:
        around = cast(Scope, info.context)
        return read(node, replace(around, **{key: info.data[key] for key in {"scores", "criteria"} & info.data.keys()}))

    return PlainValidator(validate)


def faults_in(error: ValueError) -> list[Fault]:
    """List what reading a part found wrong, in the order of its keys."""
    if isinstance(error, ValidationError):
        return [fault for found in error.errors() for fault in faults_in(found["ctx"]["error"])]
    if isinstance(error, Fault):
        return [error]
    raise error


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", protected_namespaces=(), defer_build=True)

    @classmethod
    def of(cls, node: Node, values: dict[str, Node], scope: Scope) -> Self:
        # A key that must be there is read as an empty one, so that its reader says what to write.
        missing = {key: Node(node.place, "") for key, info in cls.model_fields.items() if info.is_required()}
        return cls.model_validate(missing | values, context=scope)
