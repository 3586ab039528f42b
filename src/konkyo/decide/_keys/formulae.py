"""Judge an answer against a formula: the same form is right, another value is wrong, and the rest is for a person.

SymPy is given only the trees of `formula_grammar`, never text. It evaluates each node once at a few points, in a fixed
precision and range, and never expands or simplifies. So the time is linear in a formula's length, with no clock.
"""

from __future__ import annotations

import cmath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Annotated, Any, NamedTuple, Self

import regex

from konkyo._core.keys import AnswerType, Judgement, Key, KeyField
from konkyo._core.messages import Text, join, tr
from konkyo.decide._keys.answer_text import Finding, Plain, core, doubtful, gives_up, match, plain_text, settled
from konkyo.decide._keys.formula_grammar import AS_WRITTEN, Reach, Statement, Tree, is_formula, parse
from konkyo.decide._keys.units import without_brackets

_BY_THE_BOOK = (AS_WRITTEN, Reach(slash="product", root="product"))
"""An answer matches only if it does so under both, since 1/2x may be x/2 or 1/(2x)."""
_REACHES = (
    *_BY_THE_BOOK,
    *(Reach(slash=reach) for reach in ("product", "before", "sum")),
    *(Reach(root=reach) for reach in ("product", "sum")),
    *(Reach(power=reach) for reach in ("product", "sum")),
    Reach(slash="before", root="product"),
)
"""An answer is wrong only if it is so under all of these."""

_POINTS = (Fraction(37, 101), Fraction(173, 103), Fraction(1231, 107), Fraction(-251, 109))
"""Small, middling, large and negative, since √(x²) is x only on one side."""
_DIGITS = 150
_LARGEST, _LARGEST_EXPONENT = 1e200, 10_000
_CANCELLED = 1e-12
"""A sum this much smaller than its terms may be a true zero, or only what rounding left."""
_SAME, _ROUNDED = 1e-12, 0.02
_WHOLE_NUMBERS = {"k", "m", "n", "N"}
_GAP = regex.compile(r"[\w)] (?:[\w(√]|[-+±ー](?! ))")
"""A space that may part two values, as in x=1 -3."""
_UNIT_AT_THE_END = regex.compile(r"(?:[cmk]m|kg|mL|(?<=[\dπ)] )[mgL])(?:\^?[23])?\Z")

_EXPRESSION = KeyField("formula", tr("Right formula"), tr("such as 2x+3, 2√3 or x=1,3"))


@dataclass(frozen=True)
class ExpressionKey(Key):
    """A formula, which gets the top score with its terms and factors in any order."""

    kind = "expression"
    title = tr("A formula")
    note = tr(
        "Terms and factors may come in any order. Another value gets the lowest score, and the same value in another "
        "form comes to you. Type a power as x^2."
    )

    expression: Annotated[str, _EXPRESSION]
    unit: Annotated[str, KeyField("unit", tr("Unit"), tr("none"))] = ""

    def compare(self, text: str, levels: Sequence[float]) -> Judgement:
        answer = Plain.of(text)
        if gives_up(answer.text):
            return settled("blank", "none").on(levels)
        words = core(answer)
        key, bare = core(Plain.of(self.expression)).text, _without_unit(words, self.unit)
        finding = _find_formula(key, words.text, words)
        # It is right as it stands, so even a closing m is the formula's own letter, and not the unit.
        if self.unit and finding.credit == "full":
            finding = doubtful("formula_unit", "none", words)
        elif bare:
            finding = _find_formula(key, core(bare).text, words)
        return finding.on(levels)

    @property
    def answer_type(self) -> AnswerType:
        return "expression"

    def right_answer(self) -> str:
        return str(self.in_words())

    def in_words(self) -> Text:
        return join([self.expression, self.unit], " ", " ")

    def faults(self, scores: Sequence[float]) -> Iterator[tuple[str, Text]]:
        if _UNIT_AT_THE_END.search(text := core(Plain.of(self.expression)).text):
            yield "expression", tr("The formula ends in a unit. Give the unit apart from it.")
        elif not is_formula(text):
            yield (
                "expression",
                tr(
                    "This cannot be read as a formula. Use numbers, single letters, + - × ÷ / ^ √ π ± and brackets, "
                    "as in 2x^2+3, x=1,3 or 1<x≦3. List anything else, such as a ratio or sin x, as a term."
                ),
            )

    def keeps_right_answer(self, old: Self) -> bool:
        return parse(plain_text(self.expression), is_key=True) == parse(plain_text(old.expression), is_key=True)


def _without_unit(words: Plain, unit: str) -> Plain | None:
    """Take the key's unit off the end, be it cm², cm2 or (cm^2). None if it is not there."""
    if not (signs := regex.sub(r"[\s^]", "", without_brackets(plain_text(unit)))):
        return None
    written = r"[ ^]?".join(map(regex.escape, signs))
    found = regex.search(rf"\({written}\)\Z|\[{written}\]\Z|{written}\Z", words.text)
    return words[: found.start()].strip() if found else None


def _find_formula(key: str, text: str, words: Plain) -> Finding:
    wanted, given = parse(key, is_key=True), parse(text)
    if wanted is None or given is None:
        return doubtful("no_formula", "none", words)
    if text == key or all(_is_same_form(parse(key, reach, is_key=True), parse(text, reach)) for reach in _BY_THE_BOOK):
        return match(words)
    known = _letters(wanted) | {"π"}
    claims, right = _claims(given), _claims(wanted)
    if claims is None or right is None:
        return doubtful("other_statement", "none", words)
    # Another letter may be a unit, a word, or the pupil's own name for the unknown.
    if any(claim.value.letters - known for claim in claims):
        return doubtful("other_letters", "none", words)
    names, right_names = ({claim.name for claim in side} for side in (claims, right))
    is_one_subject = len(names) == len(right_names) == 1 and "" in names | right_names
    # Several values with no name may be the steps of the working.
    if not (names == right_names or is_one_subject) or (names == {""} and len(claims) > len(right)):
        return doubtful("other_statement", "none", words)
    if _may_agree(claims, right, _SAME):
        return doubtful("other_form", "none", words)
    readings, keys = _readings(text, is_key=False), _readings(key, is_key=True)
    if any(_may_agree(reading, meant, _SAME) for reading in readings for meant in keys):
        return doubtful("unclear_formula", "none", words)
    if _GAP.search(text):
        return doubtful("other_statement", "none", words)
    is_inexact = "." in text + key or ("π" in _letters(wanted) - _letters(given))
    if is_inexact and _may_agree(claims, right, _ROUNDED):
        return doubtful("rounding", "none", words)
    return settled("different_number", "none", words)


def _is_same_form(wanted: tuple[Statement, ...] | None, given: tuple[Statement, ...] | None) -> bool:
    if wanted is None or given is None:
        return False
    # Solutions may come in any order, but values with no names may be told apart by their places.
    return sorted(wanted) == sorted(given) if all(statement.relations for statement in wanted) else wanted == given


def _letters(formula: Sequence[Statement]) -> set[str]:
    return {letter for statement in formula for side in statement.sides for letter in side.letters}


class _Claim(NamedTuple):
    """What a solved statement says: that x, or something unnamed, is equal to a value, or above or below it."""

    name: str
    relation: str
    value: Tree


def _claims(formula: Sequence[Statement]) -> tuple[_Claim, ...] | None:
    """None unless every statement is solved. Two equations that look unlike may still have the same solutions."""
    claims = []
    for sides, relations in formula:
        if not relations:
            claims.append(_Claim("", "=", sides[0]))
        # In x<1, 3<x the comma may mean "and" or "or".
        if relations and relations != ("=",) and (len(formula) > 1 or not set(relations) <= {"<", "≤"}):
            return None
        for left, relation, right in zip(sides, relations, sides[1:], strict=False):
            # For a whole number, n>2 is n≥3.
            if relation != "=" and (left.letters | right.letters) & _WHOLE_NUMBERS:
                return None
            if _is_solved(left, right):
                claims.append(_Claim(left.text, relation, right))
            elif _is_solved(right, left):
                claims.append(_Claim(right.text, {"<": ">", "≤": "≥", "=": "="}[relation], left))
            else:
                return None
    return tuple(claims)


def _is_solved(subject: Tree, value: Tree) -> bool:
    return subject.kind == "letter" and subject.text not in value.letters | {"π"}


def _readings(text: str, *, is_key: bool) -> set[tuple[_Claim, ...]]:
    formulae = {parse(text, reach, is_key=is_key) for reach in _REACHES}
    return {claims for formula in formulae if formula and (claims := _claims(formula))}


def _may_agree(given: Sequence[_Claim], wanted: Sequence[_Claim], within: float) -> bool:
    """Whether each claim on either side may be one on the other."""

    def is_alike(one: _Claim, other: _Claim) -> bool:
        is_about_it = one.name == other.name or "" in (one.name, other.name)
        is_related = one.relation == other.relation or "" in (one.name, other.name)
        return is_about_it and is_related and _may_be_equal(one.value, other.value, within)

    pairs = ((given, wanted), (wanted, given))
    return all(any(is_alike(claim, other) for other in others) for claims, others in pairs for claim in claims)


def _may_be_equal(one: Tree, other: Tree, within: float) -> bool:
    """False only if the two differ at every point where both have a value, and there is such a point."""
    is_complex = "i" in one.letters | other.letters
    close = []
    for point in _POINTS if (one.letters | other.letters) - {"π"} else _POINTS[:1]:
        first, second = _value(one, point), _value(other, point)
        # At school the cube root of -8 is -2, and not SymPy's complex one.
        if first is not None and second is not None and (is_complex or not (first.imag or second.imag)):
            close.append(cmath.isclose(first, second, rel_tol=within))
    # A rounded formula is near the key everywhere.
    return not close or (any(close) if within == _SAME else all(close))


def _value(tree: Tree, point: Fraction) -> complex | None:
    """Evaluate a tree near a point. None where it has no value, or none that is certain."""
    try:
        return complex(_evaluated(tree, point))
    except ArithmeticError:
        return None


@lru_cache(maxsize=4096)
def _evaluated(tree: Tree, point: Fraction) -> Any:
    """Give a tree's value as a SymPy number. `evalf` on the whole tree would take exponential time on nested sums."""
    import sympy

    parts = [_evaluated(part, point) for part in tree.parts]
    match tree.kind:
        case "number":
            value = sympy.Rational(Fraction(tree.text))
        case "letter":
            # Where i and e are mere letters, two formulae that differ at these values differ as formulae too.
            constants = {"π": sympy.pi, "i": sympy.I, "e": sympy.E}
            apart = Fraction(1009 + pow(ord(tree.text), 5, 997), 1499)
            value = constants.get(tree.text, sympy.Rational(point * apart))
        case "sum":
            value = sympy.Add(*parts)
            if abs(complex(value)) < _CANCELLED * max(abs(complex(part)) for part in parts):
                raise ArithmeticError
        case "product" | "times":
            value = sympy.Mul(*parts, evaluate=False)
        case "minus":
            value = -parts[0]
        case "over" | "divide":
            value = _power(parts[0], sympy.S.NegativeOne)
        case "root":
            value = _power(parts[0], sympy.S.Half)
        case "power":
            value = _power(*parts)
    value = value.evalf(_DIGITS)
    if not (value.is_zero or 1 / _LARGEST < abs(complex(value)) < _LARGEST):
        raise ArithmeticError
    return value


def _power(base: Any, exponent: Any) -> Any:
    import sympy

    size = complex(exponent)
    if abs(size) > _LARGEST_EXPONENT or (base.is_zero and (size.real <= 0 or size.imag)):
        raise ArithmeticError
    # A whole exponent keeps the power of a negative number real.
    is_whole = not size.imag and size.real.is_integer()
    return base if base.is_zero else sympy.Pow(base, int(size.real) if is_whole else exponent, evaluate=False)
