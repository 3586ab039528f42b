"""Say what a valid rubric is, for files and for the app's form alike.

Each class is one mapping of the format. Its fields are the keys, each with the function that reads its value. The
kinds of rule are in `schema_rules.py`.
"""

from __future__ import annotations

import difflib
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Annotated, Any, cast

from pydantic import Field, PlainValidator, ValidationError, ValidationInfo, create_model

from konkyo._core.keys import Key, KeyField, fields_of
from konkyo._core.messages import Text, tr
from konkyo._core.rubric import (
    FORMAT_VERSION,
    Aspect,
    Award,
    Claim,
    Criterion,
    Level,
    QuestionRubric,
    Reach,
    Rubric,
    Rule,
    UnreadNote,
)
from konkyo._files.rubrics.key_fields import KINDS, VALUES
from konkyo._files.rubrics.schema_parts import Part, Scope, faults_in, read_by, read_in_scope
from konkyo._files.rubrics.schema_rules import RULE_KINDS
from konkyo._files.rubrics.syntax import Node, escaped
from konkyo._files.rubrics.typed_values import (
    as_typed,
    read_aspect,
    read_award,
    read_points,
    read_reach,
    read_scale,
    read_score,
    read_text,
    read_texts,
    read_whole_number,
    read_yes_or_no,
)
from konkyo._files.rubrics.typed_words import read_words
from konkyo._text.wording import fold

_NO_RIGHT_ANSWER = tr("the key has no right answer. Add `number: 2.5`, or list terms with `accept: [photosynthesis]`.")


def _values(node: Node, name: str, known: Collection[str]) -> dict[str, Node]:
    """Give the keys that have a value, and refuse one that is not known."""
    entries = node.entries(name, f"{next(iter(known))}: …")
    for key, (place, _) in entries.items():
        if key not in known:
            raise place.refusal(
                tr("{key} is not a key of {name}. {mend}", key=escaped(key), name=name, mend=_mend_for(key, known))
            )
    return {key: child for key, (_, child) in entries.items() if not child.is_empty}


def _mend_for(key: str, known: Collection[str]) -> Text:
    if key in HOMES:
        return tr("Move it under `{home}`.", home=HOMES[key])
    listed = ", ".join(known)
    if close := difflib.get_close_matches(unicodedata.normalize("NFKC", key[:60]).lower(), known, n=1):
        return tr("Did you mean {key}? The keys are {listed}.", key=close[0], listed=listed)
    return tr("The keys are {listed}.", listed=listed)


def _keys_of(kinds: Iterable[type[Part]]) -> dict[str, None]:
    return {key: None for kind in kinds for key in kind.model_fields}


def _named(node: Node, name: str, example: str) -> dict[str, Node]:
    entries = node.entries(name, example)
    for key, (place, child) in entries.items():
        # A key of the format with text or a list under it has lost its name line, or its indentation.
        if key in HOMES and not child.is_empty and not isinstance(child.value, dict):
            raise place.refusal(
                tr("{key} stands where a name is expected. Move it under `{home}`.", key=key, home=HOMES[key])
            )
    return {key: child for key, (_, child) in entries.items()}


# Answer keys.


_KEY_KEYS = {name: None for kind in KINDS for name in fields_of(kind)}


def _key_field(field: KeyField) -> tuple[object, object]:
    def validate(node: Node, info: ValidationInfo) -> object:
        scope = cast(Scope, info.context)
        value = VALUES[field.holds].read(node, str(info.field_name), info.data | {"version": scope.version})
        scores = scope.scores
        if field.holds == "score" and scores and value not in scores:
            scale = as_typed(scores[:20])
            raise node.place.refusal(
                tr(
                    "{name} is {score:g}, which is not one of the scores ({scale}). Change it, or add it to scores.",
                    name=info.field_name,
                    score=value,
                    scale=str(scale),
                ),
                tr("Enter one of the scores ({scale}), or leave it empty.", scale=scale),
            )
        return value

    return Annotated[Any, PlainValidator(validate)], ... if field.is_required else field.default


@cache
def _key_part(kind: type[Key]) -> type[Part]:
    fields: dict[str, Any] = {name: _key_field(field) for name, field in fields_of(kind).items()}
    return create_model(kind.__name__, __base__=Part, **fields)


def _required(kind: type[Key]) -> list[str]:
    return [name for name, field in fields_of(kind).items() if field.is_required]


def _read_key(node: Node, scope: Scope) -> Key | None:
    """Read a key of the kind whose required fields it gives."""
    if not isinstance(node.value, dict):
        raise node.place.refusal(
            tr(
                "key must say what kind it is: `key: {{accept: [photosynthesis]}}` or `key: {{number: 2.5, unit: "
                "g/cm3}}`."
            )
        )
    if not (values := _values(node, "key", _KEY_KEYS)):
        return None
    if not (kinds := [kind for kind in KINDS if values.keys() >= set(_required(kind))]):
        raise node.place.refusal(_NO_RIGHT_ANSWER)
    kind = max(kinds, key=lambda kind: len(_required(kind)))
    if stray := next((name for name in values if name not in fields_of(kind)), None):
        raise values[stray].place.refusal(
            tr("{stray} does not go with {name}. Delete one of them.", stray=stray, name=_required(kind)[-1])
        )
    key = kind(**dict(_key_part(kind).of(node, values, scope)))
    for name, message in key.faults(scope.scores):
        raise node.place_of(name).refusal(message)
    return key


def key_of(node: Node) -> Key:
    """Read a key that stands alone, or refuse it for its first fault."""
    try:
        key = _read_key(node, Scope())
    except ValidationError as error:
        raise faults_in(error)[0] from None
    if key is None:
        raise node.place.refusal(_NO_RIGHT_ANSWER)
    return key


# Criteria.


def _read_claim_text(node: Node, name: str) -> str:
    if not fold(text := node.text(tr("each of claims"))):
        raise node.place.refusal(
            tr("the claim has no text. Write what a right answer says, as in `{{text: The air cools., points: 1}}`.")
        )
    return text


class _Level(Part):
    text: Annotated[str, read_by(_read_claim_text)]
    points: Annotated[float, read_by(read_points)] = 1


def _read_levels(node: Node, scope: Scope) -> tuple[Level, ...]:
    def level(item: Node) -> Level:
        values = _values(item, "partly", _Level.model_fields) if isinstance(item.value, dict) else {"text": item}
        return Level(**dict(_Level.of(item, values, scope)))

    return tuple(map(level, node.items()))


class _Claim(_Level):
    also: Annotated[tuple[str, ...], read_by(read_texts)] = ()
    partly: Annotated[tuple[Level, ...], read_in_scope(_read_levels)] = ()
    reject: Annotated[tuple[str, ...], read_by(read_texts)] = ()
    only_if: Annotated[
        tuple[int, ...], read_by(lambda node, name: tuple(read_whole_number(n, name) for n in node.items()))
    ] = ()
    group: Annotated[str, read_by(read_text)] = ""
    at_most: Annotated[float | None, read_by(read_points)] = None


def _checked(item: Node, place: int, claims: Sequence[Claim]) -> Claim:
    """Check a claim against its own points and the other claims, and give it its group's cap."""
    claim = claims[place - 1]
    if any(level.points >= claim.points for level in claim.partly):
        raise item.place_of("points").refusal(
            tr(
                "part marks must be less than the claim's {points:g}. Lower them, or raise its points.",
                points=claim.points,
            )
        )
    if any(other == place or other > len(claims) for other in claim.only_if):
        raise item.place_of("only_if").refusal(
            tr("give the number of another claim of this criterion, from 1 to {count}.", count=len(claims))
        )
    caps = {other.at_most for other in claims if other.group == claim.group and other.at_most}
    if (claim.group or claim.at_most) and len(caps) != 1:
        raise item.place_of("at_most").refusal(tr("give the claims of a group one limit, as in `at_most: 2`."))
    return replace(claim, at_most=caps.pop()) if claim.group else claim


def _read_claims(node: Node, scope: Scope) -> tuple[Claim, ...]:
    claims: dict[str, Claim] = {}
    for item in node.items():
        values = _values(item, tr("a claim"), _Claim.model_fields) if isinstance(item.value, dict) else {"text": item}
        claim = Claim(**dict(_Claim.of(item, values, scope)))
        if claims.setdefault(claim.text, claim) is not claim:
            raise item.place_of("text").refusal(
                tr(
                    "the claim {text} is given twice. Keep one, and give it `points: 2` if it is worth two.",
                    text=escaped(claim.text),
                ),
                tr("This is listed twice. Keep one."),
            )
    read = list(claims.values())
    return tuple(_checked(item, place, read) for place, item in enumerate(node.items(), start=1))


class _Criterion(Part):
    description: Annotated[str, read_by(read_text)] = ""
    scores: Annotated[tuple[float, ...], read_by(read_scale)] = ()
    key_phrases: Annotated[tuple[str, ...], read_by(read_texts)] = ()
    claims: Annotated[tuple[Claim, ...], read_in_scope(_read_claims)] = ()
    key: Annotated[Key | None, read_in_scope(_read_key)] = None
    aspect: Annotated[Aspect | None, read_by(read_aspect)] = None
    ignore_words: Annotated[
        tuple[str, ...], read_by(lambda node, name: read_words(node, name) if node.items() else ())
    ] = ()


def read_criterion(node: Node, name: str, scope: Scope) -> Criterion:
    values = _values(node, f"criterion {escaped(name)}", _Criterion.model_fields)
    return Criterion(**dict(_Criterion.of(node, values, scope)))


# Rules.


_RULE_KEYS = _keys_of(RULE_KINDS)


def read_rule(node: Node, scope: Scope) -> Rule:
    values = _values(node, tr("a rule"), _RULE_KEYS)
    kinds = {key: kind for kind in RULE_KINDS for key in kind.named_by}
    if (name := next((key for key in kinds if key in values), None)) is None:
        listed = ", ".join(kinds)
        # In the form, only a length limit can be left with nothing.
        raise node.place.refusal(
            tr("the rule does not say what to check. Give a value to one of {listed}.", listed=listed),
            tr("Enter a minimum, a maximum or both."),
        )
    if stray := next((key for key in values if key not in kinds[name].model_fields), None):
        raise values[stray].place.refusal(
            tr("{stray} does not go with {name}. Delete it, or begin a new rule with a dash.", stray=stray, name=name)
        )
    return kinds[name].of(node, values, scope).record(node, scope)


# Questions, and the whole rubric.


def _read_criteria(node: Node, scope: Scope) -> dict[str, Criterion]:
    return {name: read_criterion(child, name, scope) for name, child in _named(node, "criteria", "A:").items()}


def _read_rules(node: Node, scope: Scope) -> tuple[Rule, ...]:
    return tuple(read_rule(item, scope) for item in node.items())


class _UnreadNote(Part):
    text: Annotated[str, read_by(read_text)]
    affects: Annotated[Reach, read_by(read_reach)] = "all"


def _read_unread(node: Node, scope: Scope) -> tuple[UnreadNote, ...]:
    notes = []
    for item in node.items():
        values = _values(item, "unread", _UnreadNote.model_fields) if isinstance(item.value, dict) else {"text": item}
        notes.append(UnreadNote(**dict(_UnreadNote.of(item, values, scope))))
    return tuple(notes)


class _Question(Part):
    prompt: Annotated[str, read_by(read_text)] = ""
    model_answers: Annotated[tuple[str, ...], read_by(read_texts)] = ()
    criteria: Annotated[dict[str, Criterion], read_in_scope(_read_criteria)] = Field(default_factory=dict)
    rules: Annotated[tuple[Rule, ...], read_in_scope(_read_rules)] = ()
    aspect: Annotated[Aspect | None, read_by(read_aspect)] = None
    section: Annotated[str, read_by(read_text)] = ""
    marks_only: Annotated[bool, read_by(read_yes_or_no)] = False
    award: Annotated[Award | None, read_by(read_award)] = None
    note: Annotated[str, read_by(read_text)] = ""
    unread: Annotated[tuple[UnreadNote, ...], read_in_scope(_read_unread)] = ()
    description: Annotated[str, read_by(read_text)] = ""


HOMES = {
    **dict.fromkeys(_Question.model_fields, "questions: > NAME:"),
    **dict.fromkeys(_Criterion.model_fields, "criteria: > NAME:"),
    **dict.fromkeys(("text", "points", "also", "partly", "at_most"), "claims: > -"),
    **dict.fromkeys(_KEY_KEYS, "key:"),
    **dict.fromkeys(_RULE_KEYS, "rules: > -"),
}
"""Where each key belongs, for the message about one that is indented wrongly."""


def _read_question(node: Node, name: str, scope: Scope) -> QuestionRubric:
    values = _values(node, f"question {escaped(name)}", _Question.model_fields)
    question = QuestionRubric(**dict(_Question.of(node, values, scope)))
    has_scales = question.criteria and all(criterion.scores for criterion in question.criteria.values())
    if question.award == "everyone" and not has_scales:
        raise values["award"].place.refusal(
            tr("to give everyone full marks, list the scores of each of the question's criteria.")
        )
    return question


def _read_version(rubric: Node) -> int | None:
    if (
        not isinstance(rubric.value, dict)
        or "version" not in rubric.value
        or (node := rubric.value["version"][1]).is_empty
    ):
        return None
    if (version := read_whole_number(node, "version")) > FORMAT_VERSION:
        raise node.place.refusal(
            tr(
                "the rubric is in format version {version}, but this Konkyo reads version {format_version}. Upgrade "
                "Konkyo.",
                version=version,
                format_version=FORMAT_VERSION,
            )
        )
    return version


def rubric_of(node: Node) -> Rubric:
    """Read a whole rubric, or refuse it for its first fault."""
    # The version comes first: a newer format's keys are not misspellings.
    scope = Scope(_read_version(node))
    values = _values(node, tr("the rubric"), ("questions", "version", "total"))
    questions = _named(values["questions"], "questions", "q1:") if "questions" in values else {}
    total = read_score(values["total"], "total") if "total" in values else None
    try:
        return Rubric({name: _read_question(child, name, scope) for name, child in questions.items()}, total)
    except ValidationError as error:
        raise faults_in(error)[0] from None
