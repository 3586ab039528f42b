"""Turn a question's rubric into the fields of its form, and read them back with each fault at its field.

The form holds text as typed, and in lists, since a browser sorts names like 2 and 1.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from konkyo._app.key_form import WRITTEN, KeyForm, key_form, key_node
from konkyo._core.messages import Text, in_japanese, tr
from konkyo._core.records import MAX_ANSWER_LENGTH
from konkyo._core.rubric import (
    Aspect,
    Award,
    Claim,
    Counting,
    Criterion,
    FullStop,
    LengthLimit,
    OnlyIf,
    QuestionRubric,
    Reach,
    RequiredEnding,
    RequiredWords,
    Rule,
    UnreadNote,
)
from konkyo._files.rubrics.schema import read_criterion, read_rule
from konkyo._files.rubrics.schema_parts import Scope, faults_in
from konkyo._files.rubrics.syntax import Node, Place
from konkyo._files.rubrics.typed_values import as_typed
from konkyo._files.rubrics.typed_words import split_ignored_words, words_as_typed
from konkyo._text.wording import fold

_MOST_ROWS = 500


class Fields(BaseModel):
    model_config = ConfigDict(extra="forbid", str_max_length=MAX_ANSWER_LENGTH, protected_namespaces=())


class LevelForm(Fields):
    text: str = ""
    points: str = "1"


class ClaimForm(LevelForm):
    also: str = ""
    partly: Annotated[list[LevelForm], Field(max_length=_MOST_ROWS)] = []
    reject: str = ""
    only_if: str = ""
    group: str = ""
    at_most: str = ""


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
    key: KeyForm = {"kind": WRITTEN}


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


class UnreadForm(Fields):
    text: str
    affects: Reach = "all"


class QuestionForm(Fields):
    name: str
    prompt: str = ""
    model_answers: Annotated[list[str], Field(max_length=_MOST_ROWS)] = []
    aspect: Aspect | Literal[""] = ""
    criteria: Annotated[list[CriterionForm], Field(min_length=1, max_length=_MOST_ROWS)]
    rules: Annotated[list[RuleForm], Field(max_length=_MOST_ROWS)] = []
    section: str = ""
    marks_only: bool = False
    award: Award | Literal[""] = ""
    note: str = ""
    description: str = ""
    unread: Annotated[list[UnreadForm], Field(max_length=_MOST_ROWS)] = []


@dataclass
class Button:
    """It sets fields of the same row."""

    message: str
    changes: dict[str, object]
    message_ja: str = ""

    def __post_init__(self) -> None:
        self.message_ja = in_japanese(self.message)


@dataclass
class Remark:
    """What stands by a field. A fault stops the save; a note says how the field was understood."""

    field: str
    """A path such as criteria.0.scores."""
    level: Literal["fault", "warning", "note"]
    message: str
    mends: Sequence[Button] = ()
    message_ja: str = ""

    def __post_init__(self) -> None:
        self.message_ja = in_japanese(self.message)


def question_form(name: str, question: QuestionRubric) -> QuestionForm:
    criteria = [
        CriterionForm(
            id=number,
            saved_as=saved_as,
            name=saved_as,
            description=criterion.description,
            scores=as_typed(criterion.scores),
            phrases="\n".join(criterion.key_phrases),
            ignored="\n".join(criterion.ignore_words),
            aspect=criterion.aspect or "",
            claims=claim_forms(criterion.claims),
            key=key_form(criterion.key),
        )
        for number, (saved_as, criterion) in enumerate(question.criteria.items())
    ]
    return QuestionForm(
        name=name,
        prompt=question.prompt,
        model_answers=list(question.model_answers) or [""],
        aspect=question.aspect or "",
        criteria=criteria,
        rules=[rule_form(rule, {each.name: each.id for each in criteria}) for rule in question.rules],
        section=question.section,
        marks_only=question.marks_only,
        award=question.award or "",
        note=question.note,
        description=question.description,
        unread=[UnreadForm(text=note.text, affects=note.affects) for note in question.unread],
    )


def claim_forms(claims: Iterable[Claim]) -> list[ClaimForm]:
    return [
        ClaimForm(
            text=claim.text,
            points=as_typed([claim.points]),
            also="\n".join(claim.also),
            partly=[LevelForm(text=level.text, points=as_typed([level.points])) for level in claim.partly],
            reject="\n".join(claim.reject),
            only_if=", ".join(map(str, claim.only_if)),
            group=claim.group,
            at_most=_optional(claim.at_most),
        )
        for claim in claims
    ]


def _optional(number: float | None) -> str:
    return "" if number is None else as_typed([number])


def rule_form(rule: Rule, ids: Mapping[str, int]) -> RuleForm:
    match rule:
        case OnlyIf():
            criterion, *requires = (ids[name] for name in (rule.criterion, *rule.requires))
            return RuleForm(kind="only_if", criterion=criterion, requires=requires, at_least=_optional(rule.at_least))
        case LengthLimit():
            minimum, maximum = _optional(rule.minimum), _optional(rule.maximum)
            form = RuleForm(kind="length", minimum=minimum, maximum=maximum, count=rule.count)
        case RequiredWords():
            form = RuleForm(kind="required_words", words=words_as_typed(rule.words), each=rule.each)
        case RequiredEnding():
            form = RuleForm(kind="ends_with", words=words_as_typed(tuple((ending,) for ending in rule.endings)))
        case FullStop():
            form = RuleForm(kind="full_stop")
    if rule.penalty == "zero":
        form.zero = True
    else:
        form.penalty = as_typed([rule.penalty])
    return form


@dataclass(frozen=True)
class Reading:
    rubric: QuestionRubric
    """Without whatever has a fault."""
    names: dict[int, str]
    """By its row in the form, each criterion that is in the rubric."""
    rules: dict[int, Rule]
    """Likewise."""
    faults: list[Remark]


def read_form(form: QuestionForm) -> Reading:
    """Read the fields by the schema of rubric files, one row at a time, so that every fault is found."""
    faults: list[Remark] = []
    names, criteria, rules = {}, {}, {}
    for row, typed in enumerate(form.criteria):
        if fault := _fault_in_name(typed, form.criteria[:row]):
            faults.append(Remark(f"criteria.{row}.name", "fault", fault))
        criterion = _sound_part(f"criteria.{row}", typed, faults)
        if not fault:
            names[row] = typed.name if typed.name == typed.saved_as else typed.name.strip()
            criteria[names[row]] = criterion
    by_id = {form.criteria[row].id: name for row, name in names.items()}
    for row, rule in enumerate(form.rules):
        try:
            rules[row] = read_rule(_rule_node(f"rules.{row}", rule, by_id), Scope(criteria=criteria))
        except ValueError as error:
            faults += _remarks(error)
    model_answers = tuple(text for text in form.model_answers if text.strip())
    rubric = QuestionRubric(
        prompt=form.prompt,
        model_answers=model_answers,
        criteria=criteria,
        rules=tuple(rules.values()),
        aspect=form.aspect or None,
        section=form.section.strip(),
        marks_only=form.marks_only,
        award=form.award or None,
        note=form.note,
        description=form.description,
        unread=tuple(UnreadNote(note.text, note.affects) for note in form.unread),
    )
    return Reading(rubric, names, rules, faults)


def _fault_in_name(form: CriterionForm, earlier: Sequence[CriterionForm]) -> Text | None:
    if not fold(form.name):
        return tr("Give the criterion a name.")
    if any(other.name.strip() == form.name.strip() for other in earlier):
        return tr("Another criterion has this name.")
    return None


def _remarks(error: ValueError) -> list[Remark]:
    return [
        Remark(str(fault.place.at), "fault", fault.in_form, [Button(mend.label, mend.changes) for mend in fault.mends])
        for fault in faults_in(error)
    ]


def _sound_part(path: str, form: CriterionForm, faults: list[Remark]) -> Criterion:
    """Read a criterion without its scale, its key or any claim that has a fault, and add those to `faults`."""
    is_written = form.key["kind"] == WRITTEN
    parts = {"scores": _field(f"{path}.scores", form.scores)} | (
        {} if is_written else {"key": key_node(f"{path}.key", form.key)}
    )
    claims = [
        _claim_node(f"{path}.claims.{row}", claim)
        for row, claim in enumerate(form.claims)
        if is_written and fold(claim.text)
    ]
    texts = {
        "description": _text(path, form.description),
        "key_phrases": _texts(path, _lines(form.phrases)),
        "ignore_words": _texts(path, split_ignored_words(form.ignored) if is_written else ()),
        "aspect": Node(Place("", path), form.aspect),
    }
    while True:
        try:
            return read_criterion(
                _mapping(path, **texts, **parts, claims=Node(Place("", path), claims)), form.name, Scope()
            )
        except ValueError as error:
            faults += (found := _remarks(error))
            before = len(parts) + len(claims)
            parts = {key: node for key, node in parts.items() if not _holds_any(node, found)}
            claims = [node for node in claims if not _holds_any(node, found)]
            if len(parts) + len(claims) == before:
                raise


def _holds_any(node: Node, faults: Iterable[Remark]) -> bool:
    return any(f"{fault.field}.".startswith(f"{node.place.at}.") for fault in faults)


# The fields as the nodes that a file would give. A node's place is its field, so a fault knows where it stands.


def _field(path: str, text: str, *, optional: bool = False) -> Node:
    return Node(Place("", path), "") if optional and not text.strip() else Node(Place("", path), text, "field")


def _text(path: str, text: str) -> Node:
    return Node(Place("", path), text, "quoted")


def _texts(path: str, texts: Iterable[str]) -> Node:
    return Node(Place("", path), [_text(path, text) for text in texts])


def _mapping(path: str, /, **nodes: Node) -> Node:
    return Node(Place("", path), {key: (node.place, node) for key, node in nodes.items()})


def _lines(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(line.strip() for line in text.split("\n") if fold(line)))


def _level_node(path: str, form: LevelForm, **terms: Node) -> Node:
    text, points = _text(f"{path}.text", form.text.strip()), _field(f"{path}.points", form.points)
    return _mapping(path, text=text, points=points, **terms)


def _claim_node(path: str, form: ClaimForm) -> Node:
    levels = [_level_node(f"{path}.partly.{row}", level) for row, level in enumerate(form.partly) if fold(level.text)]
    numbers = [_field(f"{path}.only_if", number) for number in re.findall(r"[^\s,、，・]+", form.only_if)]
    return _level_node(
        path,
        form,
        also=_texts(path, _lines(form.also)),
        partly=Node(Place("", path), levels),
        reject=_texts(path, _lines(form.reject)),
        only_if=Node(Place("", f"{path}.only_if"), numbers),
        group=_text(f"{path}.group", form.group.strip()),
        at_most=_field(f"{path}.at_most", form.at_most, optional=True),
    )


def _rule_node(path: str, form: RuleForm, names: Mapping[int, str]) -> Node:
    """`names` are the criteria's, by id. A fault of the whole rule stands at the field that is the node's place."""
    penalty = _field(f"{path}.penalty", "zero" if form.zero else form.penalty)
    words = _field(f"{path}.words", form.words)
    match form.kind:
        case "length":
            minimum = _field(f"{path}.minimum", form.minimum, optional=True)
            maximum = _field(f"{path}.maximum", form.maximum, optional=True)
            return _mapping(
                f"{path}.maximum",
                min_length=minimum,
                max_length=maximum,
                count=_text(path, form.count),
                penalty=penalty,
            )
        case "required_words":
            return _mapping(path, required_words=words, each=_text(path, str(form.each)), penalty=penalty)
        case "ends_with":
            return _mapping(path, ends_with=words, penalty=penalty)
        case "full_stop":
            return _mapping(path, full_stop=_text(path, "true"), penalty=penalty)
    requires = (names[other] for other in form.requires if other in names and other != form.criterion)
    criterion = None if form.criterion is None else names.get(form.criterion)
    return _mapping(
        f"{path}.requires",
        only_if=_texts(f"{path}.requires", requires),
        criterion=_text(path, criterion) if criterion else _field(path, "", optional=True),
        at_least=_field(f"{path}.at_least", form.at_least, optional=True),
    )
