"""Finding the result among shown working. The working itself is never computed or judged."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import regex

from konkyo.decide._keys.framing import ANNOUNCEMENT, core
from konkyo.decide._keys.plain import Plain
from konkyo.decide._keys.units import convert, read_unit
from konkyo.decide._keys.values import BEFORE_A_NUMBER, Value, numbers_in, read_value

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
    """`unit` is the key's, which counts as a unit even where we do not know it."""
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
    """A space parts two steps, as in "=2.5 2.5g", unless it lies within one value."""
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
    """Numbers, with or without units, and the signs between them."""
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
    """2×10 3 is what is left of 2×10³ when it is copied as plain text."""
    between = result.words.source[working.words.span[1] : result.words.span[0]]
    is_bare_gap = between.isspace() and "\n" not in between and working.words.text[-1].isdigit()
    return working.is_working and is_bare_gap and bool(regex.match(r"[+-]?[0-9]{1,3}(?![0-9.,/])", result.words.text))


def _leads_to_result(steps: Sequence[Step], at: int) -> bool:
    """Whether the step's numbers are on the way to the result, and no rivals to it."""
    step, last = steps[at], steps[-1]
    if step.kind == "value" and step.value and last.value:
        if _restates(step.value, last.value):
            return True
        if _same_number(step.value, last.value) and step.value.label:
            return False
        before = steps[at - 1] if at and step.link == "equals" else None
        if before and before.is_working and last.link == "answer":
            return True
        # The 6 of "2x = 6, x = 3".
        if before and before.kind == "algebra" and steps[-2].kind == "name" and last.link == "equals":
            return True
    used_later = {abs(number) for later in steps[at + 1 :] if later.is_working for number in later.numbers}
    return all(abs(number) in used_later for number in step.numbers)


def _same_number(first: Value, second: Value) -> bool:
    return first.number == second.number


def _restates(earlier: Value, result: Value) -> bool:
    """2.5 then 2.5 g, 3.33 then 3.3, or 2500 g then 2.5 kg."""
    if not earlier.label or earlier.is_labelled(result.label) or (earlier.unit and earlier.unit == result.unit):
        rounded = (Fraction(math.floor(earlier.number * 10**at + Fraction(1, 2)), 10**at) for at in range(1, 7))
        return _same_number(earlier, result) or result.number in rounded
    converted = (
        earlier.unit and result.label and result.unit and convert(float(earlier.number), earlier.unit, result.unit)
    )
    return isinstance(converted, float) and math.isclose(converted, result.number)
