"""Judge an answer against a number and its unit, finding the result among any working."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Annotated, Literal, Self

import regex

from konkyo._core.keys import AnswerType, Judgement, Key, KeyField
from konkyo._core.messages import Text, join, tr
from konkyo.decide._keys.answer_text import (
    ANNOUNCEMENT,
    Credit,
    Finding,
    Plain,
    core,
    doubt_in,
    doubtful,
    gives_up,
    match,
    plain_text,
    settled,
)
from konkyo.decide._keys.numbers import (
    BEFORE_A_NUMBER,
    Value,
    figures_in,
    numbers_in,
    quantity_to_data,
    read_numeral,
    read_value,
    to_figures,
)
from konkyo.decide._keys.terms import with_conditions
from konkyo.decide._keys.units import NO_UNIT, O_CLOCK, Unit, convert, may_be_confused, measure_the_same, read_unit

_ROUGHLY = Fraction(1, 4)
_ROUNDING = Fraction(1, 8)
_CLOSELY = Fraction(1, 50)
_FLOAT_ERROR = Fraction(1, 10**11)
_DATE_OR_DURATION = ("年", "日")
_CONVERSIONS = [Fraction(10) ** power * time for power in range(-9, 10) for time in (1, 24, 60, 3600)]

# Shown working, which is never computed or judged.
_LINK = regex.compile(
    rf"(?P<answer>{ANNOUNCEMENT}|(?<=\s)A[.:])"
    rf"|(?P<equals>[=≒≈]|(?<![0-9]\ ?):"
    rf"|[はが](?=、?\ ?(?:[-+.0-9〇一二三四五六七八九十百千]|マイナス|{BEFORE_A_NUMBER}))"
    r"|(?i:\b(?:is|are|was|equals)\b))"
    r"|(?P<so>よって|したがって|従って|ゆえに|だから|なので|より|つまり|[∴→⇒]|(?i:\b(?:so|therefore|thus|hence)\b))"
    r"|[\n。、;]|,(?![0-9]{3}(?![0-9]))|(?<!(?i:approx|sq|cu))\.(?=\s)"
)
_OPERATOR = regex.compile(r"[-+×÷*/√^]|(?<=[0-9]\ ?)[x·:](?=\ ?[0-9])")
_GAP = regex.compile(rf"(?<![-+×÷*/√^(x·:]|{BEFORE_A_NUMBER})\ (?=[0-9]|{BEFORE_A_NUMBER}|\p{{L}}+\Z)")
_NAME = regex.compile(r"[\p{L}' ]{1,40}|\p{L}[0-9]")
_STRENGTH = ("", "so", "equals", "answer")

_LONGEST_UNIT = 30


_NUMBER = KeyField("quantity", tr("Right value"), tr("such as 2.5 or 1/3"))
_UNIT = KeyField("unit", tr("Unit"), tr("none"))
_TOLERANCE = KeyField("tolerance", tr("Allowed error (±)"), tr("none; or 0.05, or 2%"))
_NUMBER_ALONE = KeyField("score", tr("Score without the right unit"), tr("I decide each time"), needs="unit")
_REVIEW_WRONG_UNIT = KeyField("yes_or_no", tr("I decide on a wrong unit myself"), needs="unit")
_ANY_UNIT = KeyField("yes_or_no", tr("Accept the same quantity in another unit (0.3 A for 300 mA)"), needs="unit")
_FIGURES = KeyField("count", tr("Significant figures"), tr("not checked"))
_OTHER_FIGURES = KeyField("score", tr("Score with other figures"), tr("the lowest"), needs="significant_figures")
_MOST_FIGURES = 12


@dataclass(frozen=True)
class NumberKey(Key):
    """A quantity, which gets the top score within `tolerance` of `number`."""

    kind = "number"
    title = tr("A number")
    note = tr(
        "Working is judged by its result. A plainly different value gets the lowest score, and anything unclear comes "
        "to you."
    )

    number: Annotated[float, _NUMBER]
    unit: Annotated[str, _UNIT] = ""
    tolerance: Annotated[float, _TOLERANCE] = 0
    number_alone: Annotated[float | None, _NUMBER_ALONE] = None
    """The score for the right number with no unit or a wrong one."""
    any_unit: Annotated[bool, _ANY_UNIT] = False
    """The right quantity in another unit counts, rather than going to a person."""
    significant_figures: Annotated[int | None, _FIGURES] = None
    other_figures: Annotated[float | None, _OTHER_FIGURES] = None
    """The score for the right value with more or fewer significant figures. With None, the lowest."""
    review_wrong_unit: Annotated[bool, _REVIEW_WRONG_UNIT] = False
    """`number_alone` is only for a missing unit, and a person decides on a wrong one."""

    def compare(self, text: str, levels: Sequence[float]) -> Judgement:
        finding = _find_quantity(self, Plain.of(text))
        if finding.credit == "part":
            finding = replace(finding, points=self.number_alone)
            if finding.settled and self.number_alone not in levels:
                finding = doubtful("number_alone", "part", finding.words)
            elif self.review_wrong_unit and finding.reason and finding.reason.code == "key.wrong_unit":
                finding = replace(finding, settled=False)
        return self._by_figures(finding).on(levels)

    def _by_figures(self, finding: Finding) -> Finding:
        if not (self.significant_figures and finding.settled and finding.credit != "none" and finding.words):
            return finding
        figures = figures_in(finding.words)
        if figures and figures[-1] == self.significant_figures:
            return finding
        # The zeros of 1200 may only hold places, and the key does not say what two faults cost together.
        if not figures or self.significant_figures in figures or finding.credit == "part":
            return doubtful("unclear_figures", finding.credit, finding.words, finding.points)
        credit: Credit = "none" if self.other_figures is None else "part"
        return settled("other_figures", credit, finding.words, self.other_figures)

    @property
    def answer_type(self) -> AnswerType:
        return "number"

    def right_answer(self) -> str:
        return f"{self._written_number()} {self.unit}".strip()

    def _written_number(self) -> str:
        if not (figures := self.significant_figures):
            return str(quantity_to_data(self.number))
        rounded = float(to_figures(_as_written(self.number), figures))
        digits, _, power = f"{rounded:#.{figures}g}".partition("e")
        return digits.rstrip(".") + (f"×10^{int(power)}" if power else "")

    def in_words(self) -> Text:
        tolerance = f"± {quantity_to_data(self.tolerance)}" if self.tolerance else ""
        figures = [tr("{count} significant figures", count=self.significant_figures)] * bool(self.significant_figures)
        return with_conditions(join([self._written_number(), tolerance, self.unit], " ", " "), figures)

    def implied_scores(self) -> set[float]:
        partly = {score for score in (self.number_alone, self.other_figures) if score}
        return {0, *partly, min(partly) + max(partly)} if partly else {0, 1}

    def faults(self, scores: Sequence[float]) -> Iterator[tuple[str, Text]]:
        if not self.unit and (self.any_unit or self.number_alone is not None):
            name = "any_unit" if self.any_unit else "number_alone"
            yield name, tr("{name} needs a unit. Add one, as in `unit: g/cm3`, or delete {name}.", name=name)
        if (self.significant_figures or 0) > _MOST_FIGURES:
            yield "significant_figures", tr("Ask for at most {most} significant figures.", most=_MOST_FIGURES)
        if self.other_figures is not None and not self.significant_figures:
            yield "other_figures", tr("other_figures needs significant_figures. Add that, or delete other_figures.")

    def keeps_right_answer(self, old: Self) -> bool:
        return (old.number, old.unit) == (self.number, self.unit)


@dataclass(frozen=True, slots=True)
class _Target:
    key: NumberKey
    number: Fraction
    tolerance: Fraction
    label: str
    unit: Unit | None
    scale: Fraction
    """What the key's unit multiplies by: 5 万人 is 50,000 人."""

    @staticmethod
    @lru_cache(maxsize=256)
    def of(key: NumberKey) -> _Target:
        label, scale = plain_text(key.unit), Fraction(1)
        counted = f"1 {label}" if label[:1].isascii() and label[:1].isalpha() else f"1{label}"
        if not label[:1].isdigit() and (numeral := read_numeral(counted)) and numeral.value > 1:
            label, scale = counted[numeral.end :].strip(), numeral.value
        number, tolerance = (_as_written(value) * scale for value in (key.number, key.tolerance))
        if key.significant_figures and not tolerance:
            number = to_figures(number, key.significant_figures)
        return _Target(key, number, tolerance, label, read_unit(label), scale)

    def is_met(self, number: Fraction) -> bool:
        return abs(number - self.number) <= self.tolerance

    def is_within(self, share: Fraction, number: Fraction) -> bool:
        return abs(number - self.number) <= self.tolerance + share * abs(self.number)


def _as_written(value: float) -> Fraction:
    """The exact number that a key's float stands for, be it 0.1 or 1/3."""
    decimal = Fraction(str(float(value)))
    fraction = decimal.limit_denominator(10**6)
    return fraction if float(f"{value:.14g}") != value and float(fraction) == value else decimal


def _compare(target: _Target, value: Value) -> Finding:
    same_unit = value.is_labelled(target.label) or bool(
        value.unit and target.unit and value.unit.factors == target.unit.factors
    )
    if target.scale != 1 and not value.label and target.is_met(value.number * target.scale):
        return (
            settled("no_unit", "part", value.words) if target.label else doubtful("unclear_unit", "full", value.words)
        )
    if same_unit and target.is_met(value.number):
        # 15日間 is right for a duration of 15日, and wrong for the date.
        is_unclear = target.label in _DATE_OR_DURATION and not value.is_labelled(target.label)
        return doubtful("unclear_unit", "full", value.words) if is_unclear else match(value.words)
    if not same_unit and (finding := _in_other_unit(target, value)):
        return finding
    return _different(target, value)


def _in_other_unit(target: _Target, value: Value) -> Finding | None:
    """Judge a value whose unit is not the key's. None where the number is wrong whichever way it is taken."""
    words, is_right_number = value.words, target.is_met(value.number)
    if not value.label and is_right_number:
        return settled("no_unit", "part", words)
    if (converted := _converted(target, value)) is not None:
        if value.label and value.unit and target.unit and not measure_the_same(value.unit, target.unit):
            return _unclear(target, value)
        slack = _FLOAT_ERROR * (abs(target.number) or abs(value.number))
        if abs(converted - target.number) <= target.tolerance + slack:
            return match(words) if target.key.any_unit and value.label else doubtful("other_unit", "full", words)
        # 300 K for 27 ℃ is as right as a school's conversion gets.
        near = _CLOSELY * (abs(target.number) or 10)
        if abs(converted - target.number) <= target.tolerance + near or _may_be_rounded(target, converted, value):
            return doubtful("rounding", "none", words)
    if not value.label:
        is_unclear = "π" in target.label or (target.key.any_unit and _may_be_converted(target, value.number))
        return doubtful("unclear_unit", "none", words) if is_unclear else None
    if not target.label:
        # The question may have named the unit, and 50 mm may be the key's 5.
        is_count = value.unit is not None and not value.unit.is_physical and not value.unit.guessed
        return None if is_count and not is_right_number else _unclear(target, value)
    if not (value.unit and target.unit and value.unit.is_physical and target.unit.is_physical):
        return _unclear(target, value)
    if may_be_confused(value.unit, target.unit) or (value.reworded and converted is None):
        return _unclear(target, value)
    return settled("wrong_unit", "part", words) if is_right_number else None


def _may_be_converted(target: _Target, number: Fraction) -> bool:
    """Whether a bare number may be the key's in another unit: 0.3 for 300 mA, or 1.5 for 90 minutes."""
    return any(target.is_met(number * factor) or target.is_met(number / factor) for factor in _CONVERSIONS)


def _unclear(target: _Target, value: Value) -> Finding:
    if not target.is_met(value.number):
        return doubtful("unclear_unit", "none", value.words)
    is_likely = not target.label or bool(value.unit and target.unit and may_be_confused(value.unit, target.unit))
    return doubtful("unclear_unit", "full" if is_likely else "part", value.words)


def _converted(target: _Target, value: Value) -> Fraction | None:
    if value.unit is None or target.unit is None:
        return None
    # So that a question without units never waits for pint.
    if target.unit == NO_UNIT:
        return value.number / 100 if value.unit.names == {"percent"} else None
    converted = convert(float(value.number), value.unit, target.unit) if value.label or "%" in target.label else None
    return Fraction(converted) if converted is not None and abs(converted) < 1e300 else None


def _different(target: _Target, value: Value) -> Finding:
    by_another_clock = (value.number - 12, value.number + 12) if target.label == O_CLOCK else ()
    if any(target.is_met(number) for number in (*value.numeral.other_readings, *by_another_clock)):
        return doubtful("two_readings", "none", value.words)
    if _may_be_rounded(target, value.number, value):
        return doubtful("rounding", "none", value.words)
    return settled("different_number", "none", value.words)


def _may_be_rounded(target: _Target, number: Fraction, value: Value) -> bool:
    """Whether only rounding may differ: 3.1 or 3.1416 for 3.14, but not 3.15.

    A tolerance is the examiner's own word on how near will do.
    """
    if not target.is_within(_ROUGHLY if value.approximate else _ROUNDING, number):
        return False
    if value.approximate or target.tolerance:
        return value.approximate
    # A calculator's 0.333333333333333 has more digits than `_last_place` tells apart.
    if target.is_within(100 * _FLOAT_ERROR, number):
        return True
    finer, coarser = sorted(map(_last_place, (number, target.number)))
    return (
        finer < coarser
        and abs(number - target.number) < coarser
        and (coarser <= 1 or target.is_within(_CLOSELY, number))
    )


def _last_place(number: Fraction) -> Fraction:
    """The place of the last digit: 0.01 for 3.14 and 100 for 1200; 0 for a decimal that never ends."""
    digits, _, power = f"{float(number):.11e}".partition("e")
    decimals = len(digits.rstrip("0").partition(".")[2])
    return Fraction(10) ** (int(power) - decimals) if decimals < 11 else Fraction(0)


@dataclass(frozen=True, slots=True)
class Step:
    """A piece of an answer between two links, such as = or よって."""

    words: Plain
    link: str
    """What joins it to the step before: one of `_STRENGTH`."""
    kind: Literal["value", "arithmetic", "algebra", "name", "prose"]
    value: Value | None
    """Also for prose that begins with a number."""

    @property
    def numbers(self) -> list[Fraction]:
        if self.kind == "value" and self.value and not self.value.numeral.unreduced:
            return [self.value.number]
        # The slash in working divides, so both sides of it count.
        return [numeral.value for _, numeral in numbers_in(self.words.text.replace("/", "÷"))]

    @property
    def is_working(self) -> bool:
        return self.kind in ("arithmetic", "algebra") or bool(self.value and self.value.numeral.unreduced)


def steps_of(answer: Plain, unit: str) -> list[Step]:
    """Cut working into steps, without computing it. `unit` is the key's, which counts even if we do not know it."""
    steps: list[Step] = []
    start, link = 0, ""
    for found in [*_LINK.finditer(answer.text), None]:
        for words in _pieces(answer[start : found.start() if found else None].strip(), unit):
            steps.append(_step(words, link, unit))
            link = ""
        if found:
            start, link = found.end(), max(link, found.lastgroup or "", key=_STRENGTH.index)
    return steps


def _pieces(words: Plain, unit: str) -> Iterator[Plain]:
    """Cut at each space that parts two steps, as in "=2.5 2.5g", and not at one within a value."""
    while words and _step(words, "", unit).kind not in ("value", "name") and (gap := _GAP.search(words.text)):
        while not words.text[gap.end()].isdigit() and _step(words[: gap.start()], "", unit).kind != "value":
            if not (gap := _GAP.search(words.text, gap.end())):
                yield words
                return
        yield words[: gap.start()]
        words = words[gap.end() :]
    if words:
        yield words


def _step(words: Plain, link: str, unit: str) -> Step:
    words = core(words)
    value = read_value(words)
    if value and (value.unit or value.is_labelled(unit)):
        return Step(words, link, "value", value)
    if _NAME.fullmatch(words.text) and not value:
        return Step(words, link, "name", None)
    if _is_arithmetic(words.text, unit):
        return Step(words, link, "arithmetic", None)
    is_algebra = regex.fullmatch(r"[0-9.]+\ ?[a-z]", words.text) or _OPERATOR.search(words.text, 1)
    return Step(words, link, "algebra" if is_algebra else "prose", value)


def _is_arithmetic(text: str, unit: str) -> bool:
    """Whether the text is only numbers, with or without units, and the signs between them."""
    terms = [term.strip() for term in _OPERATOR.split(regex.sub(r"[()\[\]{}]", " ", text))]
    values = [read_value(Plain.of(term)) for term in terms if term]
    return (
        len(values) > 1
        and values[0] is not None
        and all(
            bool(value.unit or value.is_labelled(unit)) if value else bool(read_unit(term))
            for term, value in zip(filter(None, terms), values, strict=True)
        )
    )


def objection(steps: Sequence[Step]) -> str | None:
    """Why the last step, a value, cannot be taken for the answer's one result."""
    *earlier, last = steps
    if any(not _leads_to_result(steps, at) for at, step in enumerate(earlier) if not step.is_working):
        return "two_results"
    if not earlier or last.link == "answer":
        return None
    before = earlier[-1]
    if _may_be_its_power(before, last):
        return "two_readings"
    # 2x = 5 is not solved yet, and 平成 7 is not 7.
    is_named = before.kind == "name" and last.link == "equals"
    return None if is_named or before.kind in ("value", "arithmetic") else "extra_words"


def _may_be_its_power(working: Step, result: Step) -> bool:
    """Whether the result may be an exponent: 2×10 3 is what is left of 2×10³ when it is copied as plain text."""
    between = result.words.source[working.words.span[1] : result.words.span[0]]
    is_bare_gap = between.isspace() and "\n" not in between and working.words.text[-1].isdigit()
    return working.is_working and is_bare_gap and bool(regex.match(r"[+-]?[0-9]{1,3}(?![0-9.,/])", result.words.text))


def _leads_to_result(steps: Sequence[Step], at: int) -> bool:
    """Whether the step's numbers are on the way to the result, and no rivals to it."""
    step, last = steps[at], steps[-1]
    if step.kind == "value" and step.value and last.value:
        if _restates(step.value, last.value):
            return True
        if step.value.number == last.value.number and step.value.label:
            return False
        before = steps[at - 1] if at and step.link == "equals" else None
        if before and before.is_working and last.link == "answer":
            return True
        # The 6 of "2x = 6, x = 3".
        if before and before.kind == "algebra" and steps[-2].kind == "name" and last.link == "equals":
            return True
    used_later = {abs(number) for later in steps[at + 1 :] if later.is_working for number in later.numbers}
    return all(abs(number) in used_later for number in step.numbers)


def _restates(earlier: Value, result: Value) -> bool:
    """Whether the result says the earlier value again: 2.5 then 2.5 g, 3.33 then 3.3, or 2500 g then 2.5 kg."""
    if not earlier.label or earlier.is_labelled(result.label) or (earlier.unit and earlier.unit == result.unit):
        rounded = (Fraction(math.floor(earlier.number * 10**at + Fraction(1, 2)), 10**at) for at in range(1, 7))
        return earlier.number == result.number or result.number in rounded
    converted = (
        earlier.unit and result.label and result.unit and convert(float(earlier.number), earlier.unit, result.unit)
    )
    return isinstance(converted, float) and math.isclose(converted, result.number)


def _find_quantity(key: NumberKey, answer: Plain) -> Finding:
    if gives_up(answer.text):
        return settled("blank", "none")
    target, answer = _Target.of(key), core(answer)
    steps = steps_of(answer, target.label)
    if not any(step.numbers or step.value for step in steps):
        return doubtful("no_number", "none")
    last = steps[-1]
    # The key's own unit may be 以上.
    if doubt := doubt_in(answer.text.removesuffix(target.label)):
        return doubtful(doubt, "none", answer)
    if last.kind != "value" or last.value is None:
        return _without_clear_result(target, answer, steps)
    finding = _compare(target, last.value)
    if last.value.numeral.unreduced:
        return doubtful("unreduced", "none", last.words)
    if code := objection(steps):
        return doubtful(code, "none" if code in ("two_results", "two_readings") else finding.credit, last.words)
    # The right number, and then a slip in copying it out or one step too many.
    if finding.credit == "none" and any(target.is_met(number) for step in steps[:-1] for number in step.numbers):
        return doubtful("two_results", "none", last.words)
    if finding.credit == "part" and any(target.label in step.words.text for step in steps if step.kind == "name"):
        return doubtful("unclear_unit", "part", answer)
    return finding


def _without_clear_result(target: _Target, answer: Plain, steps: list[Step]) -> Finding:
    last = steps[-1]
    if last.kind == "arithmetic" and not any(step.kind == "value" for step in steps):
        return doubtful("no_result", "none", last.words)
    findings = [_compare(target, value) for value in _values_within(answer, target.label)]
    best = max(reversed(findings), key=lambda found: ("none", "part", "full").index(found.credit), default=None)
    if last.value and len(findings) == 1 and last.value.label.isalpha() and best and best.credit != "full":
        return doubtful("unclear_unit", best.credit, last.words)
    return doubtful("extra_words", best.credit, best.words) if best else doubtful("no_number", "none")


def _values_within(answer: Plain, unit: str) -> Iterator[Value]:
    """Each number in running text, with the longest unit that follows it."""
    for start, numeral in numbers_in(answer.text):
        ends = range(min(numeral.end + _LONGEST_UNIT, len(answer.text)), numeral.end - 1, -1)
        values = (read_value(answer[start:end].strip()) for end in ends)
        if found := next((value for value in values if value and (value.unit or value.is_labelled(unit))), None):
            yield found
