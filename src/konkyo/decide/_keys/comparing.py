"""One value against the key's."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from konkyo._core.rubric import NumberKey
from konkyo.decide._keys.findings import Finding, doubtful, match, settled
from konkyo.decide._keys.numerals import read_numeral
from konkyo.decide._keys.plain import plain_text
from konkyo.decide._keys.unit_names import O_CLOCK
from konkyo.decide._keys.units import NO_UNIT, Unit, convert, may_be_confused, measure_the_same, read_unit
from konkyo.decide._keys.values import Value

_ROUGHLY = Fraction(1, 4)
_ROUNDING = Fraction(1, 8)
_CLOSELY = Fraction(1, 50)
_FLOAT_ERROR = Fraction(1, 10**11)
_DATE_OR_DURATION = ("年", "日")
_CONVERSIONS = [Fraction(10) ** power * time for power in range(-9, 10) for time in (1, 24, 60, 3600)]


@dataclass(frozen=True, slots=True)
class Target:
    key: NumberKey
    number: Fraction
    tolerance: Fraction
    label: str
    unit: Unit | None
    scale: Fraction
    """What the key's unit multiplies by: 5 万人 is 50,000 人."""

    @staticmethod
    @lru_cache(maxsize=256)
    def of(key: NumberKey) -> Target:
        label, scale = plain_text(key.unit), Fraction(1)
        counted = f"1 {label}" if label[:1].isascii() and label[:1].isalpha() else f"1{label}"
        if not label[:1].isdigit() and (numeral := read_numeral(counted)) and numeral.value > 1:
            label, scale = counted[numeral.end :].strip(), numeral.value
        number, tolerance = (_as_written(value) * scale for value in (key.number, key.tolerance))
        return Target(key, number, tolerance, label, read_unit(label), scale)

    def is_met(self, number: Fraction) -> bool:
        return abs(number - self.number) <= self.tolerance

    def is_within(self, share: Fraction, number: Fraction) -> bool:
        return abs(number - self.number) <= self.tolerance + share * abs(self.number)


def _as_written(value: float) -> Fraction:
    """A key's 0.1 and its 1/3, each of which is stored as the nearest float."""
    decimal = Fraction(str(float(value)))
    fraction = decimal.limit_denominator(10**6)
    return fraction if float(f"{value:.14g}") != value and float(fraction) == value else decimal


def compare(target: Target, value: Value) -> Finding:
    same_unit = value.is_labelled(target.label) or bool(
        value.unit and target.unit and value.unit.factors == target.unit.factors
    )
    if target.scale != 1 and not value.label and target.is_met(value.number * target.scale):
        return (
            settled("no_unit", "number", value.words) if target.label else doubtful("unclear_unit", "full", value.words)
        )
    if same_unit and target.is_met(value.number):
        # 15日間 is right for a duration of 15日, and wrong for the date.
        is_unclear = target.label in _DATE_OR_DURATION and not value.is_labelled(target.label)
        return doubtful("unclear_unit", "full", value.words) if is_unclear else match(value.words)
    if not same_unit and (finding := _in_other_unit(target, value)):
        return finding
    return _different(target, value)


def _in_other_unit(target: Target, value: Value) -> Finding | None:
    """None where the unit changes nothing, because the number is wrong whichever way it is taken."""
    words, is_right_number = value.words, target.is_met(value.number)
    if not value.label and is_right_number:
        return settled("no_unit", "number", words)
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
    return settled("wrong_unit", "number", words) if is_right_number else None


def _may_be_converted(target: Target, number: Fraction) -> bool:
    """A bare 0.3 for 300 mA, or 1.5 for 90 minutes."""
    return any(target.is_met(number * factor) or target.is_met(number / factor) for factor in _CONVERSIONS)


def _unclear(target: Target, value: Value) -> Finding:
    if not target.is_met(value.number):
        return doubtful("unclear_unit", "none", value.words)
    is_likely = not target.label or bool(value.unit and target.unit and may_be_confused(value.unit, target.unit))
    return doubtful("unclear_unit", "full" if is_likely else "number", value.words)


def _converted(target: Target, value: Value) -> Fraction | None:
    if value.unit is None or target.unit is None:
        return None
    # So that a question without units never waits for pint.
    if target.unit == NO_UNIT:
        return value.number / 100 if value.unit.names == {"percent"} else None
    converted = convert(float(value.number), value.unit, target.unit) if value.label or "%" in target.label else None
    return Fraction(converted) if converted is not None and abs(converted) < 1e300 else None


def _different(target: Target, value: Value) -> Finding:
    by_another_clock = (value.number - 12, value.number + 12) if target.label == O_CLOCK else ()
    if any(target.is_met(number) for number in (*value.numeral.other_readings, *by_another_clock)):
        return doubtful("two_readings", "none", value.words)
    if _may_be_rounded(target, value.number, value):
        return doubtful("rounding", "none", value.words)
    return settled("different_number", "none", value.words)


def _may_be_rounded(target: Target, number: Fraction, value: Value) -> bool:
    """3.1 or 3.1416 for 3.14, but not 3.15. A tolerance is the examiner's own word on how near will do."""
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
    """0.01 for 3.14 and 100 for 1200; 0 for a decimal that never ends."""
    digits, _, power = f"{float(number):.11e}".partition("e")
    decimals = len(digits.rstrip("0").partition(".")[2])
    return Fraction(10) ** (int(power) - decimals) if decimals < 11 else Fraction(0)
