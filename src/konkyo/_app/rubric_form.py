"""The rubric form: a question's rubric as typed fields, and back, with each fault at its field."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import ParamSpec, TypeVar

from konkyo._app import typed_values
from konkyo._app.typed_values import (
    ClaimForm,
    CriterionForm,
    FieldError,
    KeyForm,
    Mend,
    QuestionForm,
    Remark,
    RuleForm,
    as_typed,
    quantity_as_typed,
    read_endings,
    read_ignored_words,
    read_required_words,
    words_as_typed,
)
from konkyo._core.rubric import (
    Claim,
    Criterion,
    FullStop,
    Key,
    LengthLimit,
    NumberKey,
    OnlyIf,
    Penalty,
    QuestionRubric,
    RequiredEnding,
    RequiredWords,
    Rule,
    TermKey,
)
from konkyo._files.rubrics.reading_keys import MAX_UNIT_LENGTH
from konkyo._text.wording import fold

# A question's rubric to its form.


def question_form(name: str, question: QuestionRubric) -> QuestionForm:
    criteria = [
        CriterionForm(
            id=number,
            saved_as=own,
            name=own,
            description=criterion.description,
            scores=as_typed(criterion.scores),
            phrases="\n".join(criterion.key_phrases),
            ignored="\n".join(criterion.ignore_words),
            aspect=criterion.aspect or "",
            claims=claim_forms(criterion.claims),
            key=key_form(criterion.key),
        )
        for number, (own, criterion) in enumerate(question.criteria.items())
    ]
    return QuestionForm(
        name=name,
        prompt=question.prompt,
        model_answers=list(question.model_answers) or [""],
        aspect=question.aspect or "",
        criteria=criteria,
        rules=[_rule_form(rule, list(question.criteria)) for rule in question.rules],
    )


def claim_forms(claims: Iterable[Claim]) -> list[ClaimForm]:
    return [ClaimForm(text=claim.text, points=as_typed([claim.points])) for claim in claims]


def key_form(key: Key | None) -> KeyForm:
    match key:
        case TermKey():
            return KeyForm(kind="term", accept="\n".join(key.accept), spelling=key.spelling or "")
        case NumberKey():
            return KeyForm(
                kind="number",
                number=quantity_as_typed(key.number),
                unit=key.unit,
                tolerance=quantity_as_typed(key.tolerance) if key.tolerance else "",
                number_alone=_optional(key.number_alone),
                any_unit=key.any_unit,
            )
    return KeyForm()


def _optional(number: float | None) -> str:
    return "" if number is None else as_typed([number])


def _rule_form(rule: Rule, names: list[str]) -> RuleForm:
    match rule:
        case OnlyIf():
            criterion, *requires = map(names.index, (rule.criterion, *rule.requires))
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


# A question's form to its rubric, with each fault at its field.


P = ParamSpec("P")
T = TypeVar("T")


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
    reader, names, criteria = _Reader(), {}, {}
    for row, own in enumerate(form.criteria):
        name = reader.field(f"criteria.{row}.name", _name, own, form.criteria[:row])
        criterion = reader.criterion(f"criteria.{row}", own)
        if name is not None:
            names[row], criteria[name] = name, criterion
    by_id = {form.criteria[row].id: name for row, name in names.items()}
    read = (reader.rule(f"rules.{row}", own, by_id, criteria) for row, own in enumerate(form.rules))
    rules = {row: rule for row, rule in enumerate(read) if rule}
    model_answers = tuple(text for text in form.model_answers if text.strip())
    rubric = QuestionRubric(form.prompt, model_answers, criteria, tuple(rules.values()), form.aspect or None)
    return Reading(rubric, names, rules, reader.faults)


class _Reader:
    def __init__(self) -> None:
        self.faults: list[Remark] = []

    def field(self, path: str, read: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | None:
        try:
            return read(*args, **kwargs)
        except FieldError as error:
            self.faults.append(Remark(path, "fault", error.message, error.message_ja, error.mends))
            return None

    def criterion(self, path: str, form: CriterionForm) -> Criterion:
        scores = self.field(f"{path}.scores", typed_values.read_scale, form.scores) or ()
        claims = self._claims(path, form.claims) if form.key.kind == "written" else ()
        key = self._key(f"{path}.key", form.key, scores)
        ignored = read_ignored_words(form.ignored) if form.key.kind == "written" else ()
        return Criterion(form.description, scores, _lines(form.phrases), claims, key, form.aspect or None, ignored)

    def _claims(self, path: str, forms: Sequence[ClaimForm]) -> tuple[Claim, ...]:
        claims = []
        for row, form in enumerate(forms):
            if fold(form.text):
                text = self.field(f"{path}.claims.{row}.text", _claim_text, form, forms[:row])
                points = self.field(f"{path}.claims.{row}.points", typed_values.read_points, form.points)
                claims += [Claim(text, points)] if text and points else []
        return tuple(claims)

    def _key(self, path: str, form: KeyForm, scores: Sequence[float]) -> Key | None:
        if form.kind != "number":
            return self.field(f"{path}.accept", _terms, form) if form.kind == "term" else None
        number = self.field(f"{path}.number", typed_values.read_quantity, form.number)
        tolerance = self.field(f"{path}.tolerance", typed_values.read_tolerance, form.tolerance, number or 0)
        unit = self.field(f"{path}.unit", _unit, form.unit)
        if number is None or tolerance is None or unit is None:
            return None
        alone = self.field(f"{path}.number_alone", _on_scale, form.number_alone, scores) if unit else None
        return NumberKey(number, unit, tolerance, alone, form.any_unit and bool(unit))

    def rule(self, path: str, form: RuleForm, names: dict[int, str], criteria: dict[str, Criterion]) -> Rule | None:
        if form.kind == "only_if":
            if (condition := self.field(f"{path}.requires", _condition, form, names)) is None:
                return None
            return self.field(f"{path}.at_least", _with_bar, condition, form.at_least, criteria)
        rule: Rule | None
        # A rule's words are checked whether or not its penalty can be read.
        points = None if form.zero else self.field(f"{path}.penalty", typed_values.read_penalty, form.penalty)
        penalty: Penalty = points or "zero"
        match form.kind:
            case "length":
                rule = self._length(path, form, penalty)
            case "required_words":
                words = self.field(f"{path}.words", read_required_words, form.words)
                rule = RequiredWords(penalty, words, form.each) if words else None
            case "ends_with":
                endings = self.field(f"{path}.words", read_endings, form.words)
                rule = RequiredEnding(penalty, endings) if endings else None
            case "full_stop":
                rule = FullStop(penalty)
        return rule if points or form.zero else None

    def _length(self, path: str, form: RuleForm, penalty: Penalty) -> LengthLimit | None:
        before = len(self.faults)
        minimum = self.field(f"{path}.minimum", typed_values.read_length, form.minimum)
        maximum = self.field(f"{path}.maximum", typed_values.read_length, form.maximum)
        if len(self.faults) > before:
            return None
        return self.field(f"{path}.maximum", _in_order, LengthLimit(penalty, minimum, maximum, form.count))


def _lines(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(line.strip() for line in text.split("\n") if fold(line)))


def _name(form: CriterionForm, earlier: Sequence[CriterionForm]) -> str:
    if not fold(form.name):
        raise FieldError("Give the criterion a name.", "観点の名前を入れてください。")
    if any(own.name.strip() == form.name.strip() for own in earlier):
        raise FieldError("Another criterion has this name.", "同じ名前の観点があります。別の名前にしてください。")
    return form.name if form.name == form.saved_as else form.name.strip()


def _claim_text(form: ClaimForm, earlier: Sequence[ClaimForm]) -> str:
    if any(own.text.strip() == form.text.strip() for own in earlier):
        raise FieldError("This is listed twice. Keep one.", "同じ要点が 2 つあります。1 つにしてください。")
    return form.text.strip()


def _terms(form: KeyForm) -> TermKey:
    if not (terms := _lines(form.accept)):
        raise FieldError("Enter the right answer.", "正答を入れてください。")
    return TermKey(terms, form.spelling or None)


def _unit(text: str) -> str:
    unit = " ".join(text.split())
    if len(unit) > MAX_UNIT_LENGTH or not unit.isprintable():
        raise FieldError("Enter one unit, such as g/cm3.", "g/cm3 のような単位を 1 つ入れてください。")
    return unit


def _on_scale(text: str, scores: Sequence[float]) -> float | None:
    score = typed_values.read_score(text) if text.strip() else None
    if scores and score is not None and score not in scores:
        raise FieldError(
            f"Enter one of the scores ({typed_values.as_typed(scores[:20])}), or leave it empty.",
            f"配点（{typed_values.as_typed(scores[:20], '、')}）のどれかを入れるか、空欄にしてください。",
        )
    return score


def _in_order(limit: LengthLimit) -> LengthLimit:
    if limit.minimum is None and limit.maximum is None:
        raise FieldError("Enter a minimum, a maximum or both.", "下限か上限（または両方）を入れてください。")
    if limit.minimum and limit.maximum and limit.minimum > limit.maximum:
        swap = Mend("Swap them", "入れ替える", {"minimum": str(limit.maximum), "maximum": str(limit.minimum)})
        raise FieldError("The minimum is above the maximum.", "下限が上限より大きくなっています。", swap)
    return limit


def _condition(form: RuleForm, names: dict[int, str]) -> OnlyIf:
    requires = tuple(dict.fromkeys(names[own] for own in form.requires if own in names and own != form.criterion))
    if form.criterion not in names or not requires:
        raise FieldError(
            "Choose a criterion, and another that it needs.", "条件を付ける観点と、その前提になる観点を選んでください。"
        )
    return OnlyIf(names[form.criterion], requires)


def _with_bar(rule: OnlyIf, text: str, criteria: dict[str, Criterion]) -> OnlyIf:
    at_least = typed_values.read_score(text) if text.strip() else None
    for name in rule.requires:
        if at_least is not None and at_least > max(criteria[name].scores, default=at_least):
            raise FieldError(f"That is above the top score of {name}.", f"{name} の満点を超えています。")
    return replace(rule, at_least=at_least)
