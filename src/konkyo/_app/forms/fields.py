"""A question's rubric as its form holds it: text as typed, in lists, since a browser sorts names like 2 and 1."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from konkyo._core.records import MAX_ANSWER_LENGTH
from konkyo._core.rubric import Aspect, Counting, Spelling

_MOST_ROWS = 500


class Fields(BaseModel):
    model_config = ConfigDict(extra="forbid", str_max_length=MAX_ANSWER_LENGTH, protected_namespaces=())


class ClaimForm(Fields):
    text: str = ""
    points: str = "1"


class KeyForm(Fields):
    kind: Literal["written", "term", "number"] = "written"
    accept: str = ""
    spelling: Spelling | Literal[""] = ""
    number: str = ""
    unit: str = ""
    tolerance: str = ""
    number_alone: str = ""
    any_unit: bool = False


class CriterionForm(Fields):
    id: int
    """What a rule knows it by, whatever its name becomes."""
    saved_as: str | None = None
    name: str = ""
    description: str = ""
    scores: str = ""
    phrases: str = ""
    ignored: str = ""
    aspect: Aspect | Literal[""] = ""
    claims: Annotated[list[ClaimForm], Field(max_length=_MOST_ROWS)] = []
    key: KeyForm = KeyForm()


class RuleForm(Fields):
    kind: Literal["length", "required_words", "ends_with", "full_stop", "only_if"]
    minimum: str = ""
    maximum: str = ""
    count: Counting = "characters"
    words: str = ""
    each: bool = False
    criterion: int | None = None
    requires: Annotated[list[int], Field(max_length=_MOST_ROWS)] = []
    at_least: str = ""
    zero: bool = False
    penalty: str = "1"


class QuestionForm(Fields):
    name: str
    prompt: str = ""
    model_answers: Annotated[list[str], Field(max_length=_MOST_ROWS)] = []
    aspect: Aspect | Literal[""] = ""
    criteria: Annotated[list[CriterionForm], Field(min_length=1, max_length=_MOST_ROWS)]
    rules: Annotated[list[RuleForm], Field(max_length=_MOST_ROWS)] = []


@dataclass(frozen=True)
class Mend:
    """A button that sets fields of the same row."""

    message: str
    message_ja: str
    changes: dict[str, object]


@dataclass(frozen=True)
class Remark:
    """What stands by a field. A fault stops the save; a note says how the field was understood."""

    field: str
    """A path such as criteria.0.scores."""
    level: Literal["fault", "warning", "note"]
    message: str
    message_ja: str
    mends: Sequence[Mend] = ()


class FieldError(Exception):
    def __init__(self, message: str, message_ja: str, *mends: Mend) -> None:
        super().__init__(message)
        self.message, self.message_ja, self.mends = message, message_ja, list(mends)
