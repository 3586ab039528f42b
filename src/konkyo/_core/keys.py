"""The shape that every kind of answer key has. The kinds themselves are in `decide/_keys`.

A kind is a frozen dataclass whose fields are annotated with a `KeyField`. Its place in a rubric file, in a stored
model and in the app's form all follow from those.
"""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import ClassVar, Literal, Self, get_type_hints

from konkyo._core.messages import Text
from konkyo._core.records import Reason, Span

Holds = Literal[
    "terms", "scored_terms", "choices", "items", "spelling", "formula", "quantity", "unit", "tolerance", "count",
    "score", "points", "yes_or_no",
]  # fmt: skip
"""What a field may hold. `_files/rubrics/key_fields.py` reads and writes each."""

AnswerType = Literal["choice", "choices", "term", "terms", "number", "expression"]


@dataclass(frozen=True, slots=True)
class KeyField:
    """One field of a kind of key, with the words that the app's form gives it."""

    holds: Holds
    label: Text
    placeholder: Text | None = None
    hint: Text | None = None
    options: Sequence[tuple[str, Text, Text]] = ()
    """For a field that is chosen from a list: each value, its name and its hint."""
    needs: str = ""
    """Another field, without which the form ignores this one."""
    default: object = None
    """Filled in from the dataclass."""

    @property
    def is_required(self) -> bool:
        return self.default is dataclasses.MISSING


@dataclass(frozen=True, slots=True)
class Judgement:
    """What a key makes of one answer. Unless it is `settled`, a person must mark it.

    >>> Judgement(score=1, settled=True).evidence
    ()
    """

    score: float
    """On the scale. Where the answer is not settled, the best suggestion."""
    settled: bool
    reason: Reason | None = None
    """Why a person is needed, or why a settled answer lost points."""
    evidence: tuple[Span, ...] = ()
    """The words that earned the score."""


@dataclass(frozen=True)
class Key(ABC):
    """The right answer to a short question, which marks it with no model. `konkyo.key_from_dict` makes one.

    >>> from konkyo import key_from_dict
    >>> key_from_dict({"all_of": ["ア", "エ"]}).picks("(エ)とあ")
    ('エ', 'ア')
    """

    kind: ClassVar[str]
    """Its name in the app's form. A file shows the kind by the fields that it gives."""
    title: ClassVar[Text]
    note: ClassVar[Text | None] = None
    """How it marks, for the form."""

    @abstractmethod
    def compare(self, text: str, levels: Sequence[float]) -> Judgement:
        """Mark an answer that is neither blank nor long. Callers use `decide._keys.judge`, which sees to those."""

    @abstractmethod
    def in_words(self) -> Text:
        """Word the right answer for a teacher, with its conditions."""

    @abstractmethod
    def right_answer(self) -> str:
        """Write the right answer as a student would."""

    @property
    @abstractmethod
    def answer_type(self) -> AnswerType:
        """What a student writes."""

    @property
    def tests_spelling(self) -> bool:
        """Whether any other spelling is wrong."""
        return False

    def spellings(self) -> tuple[str, ...]:
        """List every term that the key names, whatever it earns."""
        return ()

    def choices(self) -> tuple[str, ...]:
        """List the question's choices: those that the key states, or else the series that its symbols belong to."""
        return ()

    def picks(self, text: str) -> tuple[str, ...] | None:
        """List the choices that an answer names, in its order. None if it cannot be read as choices."""
        return None

    def implied_scores(self) -> set[float]:
        """Give the scale of a criterion that states none."""
        return {0, 1}

    def faults(self, scores: Sequence[float]) -> Iterator[tuple[str, Text]]:
        """Yield each field that contradicts another, or the criterion's `scores`, with the mend."""
        yield from ()

    def keeps_right_answer(self, old: Self) -> bool:
        """Whether this key asks for what `old` did, and is only more or less strict about it."""
        return self == old


@cache
def fields_of(kind: type[Key]) -> Mapping[str, KeyField]:
    """List a kind's fields by name, in their order."""
    hints = get_type_hints(kind, include_extras=True)
    return {
        field.name: replace(hints[field.name].__metadata__[0], default=field.default)
        for field in dataclasses.fields(kind)
    }
