"""What an examiner writes down about a question: prompt, model answers, criteria and mechanical rules."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from konkyo._core.earlier import Award as Award
from konkyo._core.keys import Key
from konkyo._core.messages import Text, tr

FORMAT_VERSION = 3
"""Of rubric files. Older ones are read, and only this one is written."""

MOST_LEVELS = 200
"""The most scores that a criterion may have."""

Penalty = float | Literal["zero"]
"""The points taken off the total, or "zero" for no points at all."""

Counting = Literal["characters", "characters_with_spaces", "characters_without_punctuation", "words"]

Spelling = Literal["exact", "loose"]
"""With `exact`, any other spelling is wrong. With `loose`, katakana, capitals and a closing です do not matter."""

Aspect = Literal["knowledge", "thinking", "attitude"]
"""The three 観点 under which Japanese schools report marks. They never change a mark."""

Reach = Literal["all", "others", "credited", "uncredited", "order"]
"""The answers that a note may affect: all, or those not written as a model answer is.

The last three narrow those to the ones that a key credits, that it gives less than full marks, or in another order.
"""

ASPECT_NAMES: Mapping[Aspect, Text] = {
    "knowledge": tr("Knowledge and skills"),
    "thinking": tr("Thinking, judgement and expression"),
    "attitude": tr("Attitude to learning"),
}


@dataclass(frozen=True, slots=True)
class LengthLimit:
    """字数制限. Both limits are inclusive."""

    penalty: Penalty
    minimum: int | None = None
    maximum: int | None = None
    count: Counting = "characters"


@dataclass(frozen=True, slots=True)
class RequiredWords:
    """指定語句. Each inner tuple holds the accepted spellings of one word."""

    penalty: Penalty
    words: tuple[tuple[str, ...], ...]
    each: bool = False
    """Deduct for each missing word, rather than once."""


@dataclass(frozen=True, slots=True)
class RequiredEnding:
    """文末表現, such as から or こと. Any of the endings will do, with or without a full stop."""

    penalty: Penalty
    endings: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class FullStop:
    """The answer must close with a 句点."""

    penalty: Penalty


@dataclass(frozen=True, slots=True)
class OnlyIf:
    """`criterion` counts only if all of `requires` are earned."""

    criterion: str
    requires: tuple[str, ...]
    at_least: float | None = None
    """The score that counts as earned; by default, any credit."""


Rule = LengthLimit | RequiredWords | RequiredEnding | FullStop | OnlyIf


@dataclass(frozen=True, slots=True)
class Level:
    """A statement that earns part of a claim's points, where the claim itself is not made."""

    text: str
    points: float = 1


@dataclass(frozen=True, slots=True)
class Claim:
    """A plain statement that a right answer makes."""

    text: str
    points: float = 1
    also: tuple[str, ...] = ()
    """Other wordings, any one of which makes the claim."""
    partly: tuple[Level, ...] = ()
    reject: tuple[str, ...] = ()
    """Wordings that do not make it."""
    only_if: tuple[int, ...] = ()
    """The claims that must be made too, by their places, counted from 1."""
    group: str = ""
    at_most: float | None = None
    """What the claims of its `group` earn together, as with "any two of"."""


@dataclass(frozen=True, slots=True)
class Criterion:
    """One thing that an answer earns or loses points for."""

    description: str = ""
    scores: tuple[float, ...] = ()
    """The allowed scores, ascending. Empty means that the scale comes from the marks."""
    key_phrases: tuple[str, ...] = ()
    claims: tuple[Claim, ...] = ()
    key: Key | None = None
    aspect: Aspect | None = None
    ignore_words: tuple[str, ...] = ()
    """Shortcuts: words that its model is never shown."""


@dataclass(frozen=True, slots=True)
class UnreadNote:
    """A note in the teacher's table that Konkyo did not understand. A person marks what it may affect."""

    text: str
    affects: Reach = "all"


@dataclass(frozen=True, slots=True)
class QuestionRubric:
    """How one question is marked."""

    prompt: str = ""
    model_answers: tuple[str, ...] = ()
    criteria: Mapping[str, Criterion] = field(default_factory=dict)
    rules: tuple[Rule, ...] = ()
    aspect: Aspect | None = None
    section: str = ""
    """Its 大問. `section_of` falls back on the question's name."""
    marks_only: bool = False
    """There is no text to mark, as with a drawing, and a person types the marks."""
    award: Award | None = None
    note: str = ""
    """The teacher's own note, as the table had it. It changes no mark."""
    unread: tuple[UnreadNote, ...] = ()
    description: str = ""
    """A marking guide for the whole question. It serves the criteria that have no description of their own."""

    @property
    def full_marks(self) -> float:
        """The sum of the criteria's top scores."""
        return round(sum(max(criterion.scores, default=0) for criterion in self.criteria.values()), 9)

    def aspect_of(self, criterion: str) -> Aspect | None:
        """Give the criterion's aspect, or else the question's."""
        return self.criteria.get(criterion, Criterion()).aspect or self.aspect


@dataclass(frozen=True, slots=True)
class Rubric:
    """How each question is marked, by the question's name."""

    questions: Mapping[str, QuestionRubric] = field(default_factory=dict)
    """In the order of the test."""
    total: float | None = None
    """The full marks that the teacher states for the whole test, which the questions' should add up to."""
