"""Reading a unit, and converting between two. pint only ever sees names from our own table."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import regex

from konkyo.decide._keys.plain import in_hiragana
from konkyo.decide._keys.unit_names import CONFUSED, COUNTERS, MEASURES, NAMES, O_CLOCK, SYMBOLS

_MOST_FACTORS = 6
_BRACKETED = regex.compile(r"\((.+)\)|\[(.+)\]")
_PHRASES = (
    (regex.compile(r"(?i)(?:degrees?|deg|°|度)\ ?(?:(?-i:C)|celsius|centigrade)\b"), "°C"),
    (regex.compile(r"(?i)(?:degrees?|deg|°)\ ?(?:(?-i:F)|fahrenheit)\b"), "°F"),
    (regex.compile(r"(?i)\bper\ cent\b"), "%"),
    (regex.compile(r"(?i)\bmph\b"), "mi/h"),
    (regex.compile(r"(?i)\bkph\b"), "km/h"),
    # Nobody means "per millisecond" by ms⁻¹.
    (regex.compile(r"(?<=\b[ck]?m)(?=s\^?[({]?-)"), " "),
)
_FACTOR = regex.compile(
    r"\ ?(?:(?P<per>/|毎|ぱー(?!せんと|みる)|(?i:per\b))|[·*×.-])?\ ?(?P<open>\()?"
    r"(?:(?P<two>平方|(?i:square|sq\.?)\ )|(?P<three>立方|(?i:cubic|cu\.?)\ ))?"
    r"(?P<name>k?g重|°[CF]|[A-Za-zμΩÅ]+|\L<names>|[°%‰])"
    r"(?:\ ?(?:\^|\*\*)\ ?(?:(?P<power>[+-]?[1-4])|[({](?P<power>[+-]?[1-4])[)}])|(?P<power>-?[1-4])(?!\w)"
    r"|の?(?P<power>[23])乗|\ (?P<two>(?i:squared))|\ (?P<three>(?i:cubed)))?(?P<close>\))?",
    names=[name for name in NAMES if not (name.isascii() and name.isalpha())],
)


@dataclass(frozen=True, slots=True)
class Unit:
    factors: frozenset[tuple[str, int]]
    """Each unit's name, with its power."""
    guessed: bool = False
    """Symbols were run together, as in Nm. That is good for finding a match, but Kg is not kelvin grams."""

    @property
    def names(self) -> set[str]:
        return {name for name, _ in self.factors}

    @property
    def is_physical(self) -> bool:
        return not self.guessed and not self.names & COUNTERS


NO_UNIT = Unit(frozenset())


def without_brackets(text: str) -> str:
    found = _BRACKETED.fullmatch(text.strip())
    return (found[1] or found[2]).strip() if found else text.strip()


@lru_cache(maxsize=4096)
def read_unit(text: str) -> Unit | None:
    """The unit that the whole of the text names. Everything after a slash divides, as in J/g·K."""
    text = in_hiragana(without_brackets(text))
    if text == O_CLOCK:
        return Unit(frozenset([(O_CLOCK, 1)]))
    for phrase, symbol in _PHRASES:
        text = phrase.sub(symbol, text)
    if text.count("(") != text.count(")") or text[:1] in tuple("·*×.-"):
        return None
    powers: Counter[tuple[str, int]] = Counter()
    position, sign, guessed = 0, 1, False
    while position < len(text):
        factor = _FACTOR.match(text, position)
        if not factor or not (names := _names(factor["name"])) or powers.total() > _MOST_FACTORS:
            return None
        sign = -1 if factor["per"] else sign
        power = int(factor["power"] or 1) * (2 if factor["two"] else 1) * (3 if factor["three"] else 1)
        for name, times in zip(names, [*[sign] * (len(names) - 1), sign * power], strict=True):
            powers[name, 1 if times > 0 else -1] += abs(times)
        # Words side by side may be no product at all: 5 m in, 3分目.
        position, guessed = (
            factor.end(),
            guessed or len(names) > 1 or (position > 0 and factor[0].strip()[0].isalpha() and not factor["per"]),
        )
    return Unit(frozenset((name, way * times) for (name, way), times in powers.items()), guessed)


def _names(word: str) -> list[str]:
    if name := SYMBOLS.get(word) or NAMES.get(word.lower()):
        return [name]
    halves = ((word[:cut], word[cut:]) for cut in range(len(word) - 1, 0, -1))
    return next(([SYMBOLS[left], SYMBOLS[right]] for left, right in halves if {left, right} <= SYMBOLS.keys()), [])


def may_be_confused(first: Unit, second: Unit) -> bool:
    differing = first.names ^ second.names
    return bool(differing) and any(differing <= group for group in CONFUSED)


def measure_the_same(first: Unit, second: Unit) -> bool:
    """For units of one dimension. A plain /s may be Hz or Bq, but an angle never goes without saying."""
    one, other = (
        {(MEASURES[name], power) for name, power in unit.factors if name in MEASURES} for unit in (first, second)
    )
    return one == other or not ((one and other) or any(measure == "angle" for measure, _ in one | other))


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


def convert(value: float, source: Unit, target: Unit) -> float | None:
    """The value in the target unit, or None where the two measure different things."""
    if not (source.is_physical and target.is_physical):
        return None
    import pint

    source_name, target_name = (
        " * ".join(f"{name} ** {power}" for name, power in sorted(unit.factors)) for unit in (source, target)
    )
    try:
        return float(_registry().Quantity(value, source_name).to(target_name).magnitude)
    except (pint.PintError, OverflowError):
        return None
