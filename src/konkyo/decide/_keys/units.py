"""Read a unit, and convert between two. pint only ever sees names from our own table.

pint's own parser is not used on answers: it evaluates arithmetic, and takes "am", "at" and "a" for units.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import regex

from konkyo.decide._keys.answer_text import in_hiragana

# The units of school and first-year science, by symbol and by name, each with the name that pint knows it by.
_PREFIXES = {
    "tera": ("T", "テラ"),
    "giga": ("G", "ギガ"),
    "mega": ("M", "メガ"),
    "kilo": ("k", "キロ"),
    "hecto": ("h", "ヘクト"),
    "deci": ("d", "デシ"),
    "centi": ("c", "センチ"),
    "milli": ("m", "ミリ"),
    "micro": ("μ u", "マイクロ"),
    "nano": ("n", "ナノ"),
    "pico": ("p", "ピコ"),
    "": ("", ""),
}
# Symbols, in which case counts; then names, in which it does not.
_WITH_PREFIXES = {
    "meter": ("m", "meter metre メートル メーター"),
    "gram": ("g", "gram gramme グラム"),
    "second": ("s", "second sec 秒 秒間 びょう"),
    "liter": ("L l", "liter litre リットル"),
    "mole": ("mol", "mole モル"),
    "molar": ("M", "molar"),
    "newton": ("N", "newton ニュートン"),
    "force_gram": ("gf gw g重", "グラム重"),
    "pascal": ("Pa", "pascal パスカル"),
    "bar": ("bar", "バール"),
    "joule": ("J", "joule ジュール"),
    "calorie": ("cal", "calorie カロリー"),
    "electron_volt": ("eV", "electronvolt 電子ボルト"),
    "watt": ("W", "watt ワット"),
    "watt_hour": ("Wh", "ワット時"),
    "ampere": ("A", "ampere amp アンペア"),
    "volt": ("V", "volt ボルト"),
    "ohm": ("Ω", "ohm オーム"),
    "coulomb": ("C", "coulomb クーロン"),
    "farad": ("F", "farad ファラド"),
    "henry": ("H", "henry ヘンリー"),
    "tesla": ("T", "tesla テスラ"),
    "weber": ("Wb", "weber ウェーバ"),
    "hertz": ("Hz", "hertz ヘルツ"),
    "becquerel": ("Bq", "becquerel ベクレル"),
    "sievert": ("Sv", "sievert シーベルト"),
}
_WITHOUT_PREFIXES = {
    "centimeter": ("", "センチ"),
    "minute": ("", "minute min 分 分間 ふん ぷん"),
    "hour": ("h", "hour hr 時間 時 じかん"),
    "day": ("", "day 日 日間"),
    "week": ("", "week 週 週間"),
    "month": ("", "month か月 ヶ月 ケ月 箇月"),
    "year": ("", "year yr 年 年間"),
    "metric_ton": ("t", "tonne トン"),
    "hectare": ("ha", "hectare ヘクタール"),
    "cubic_centimeter": ("cc", "シーシー"),
    "kelvin": ("K", "kelvin ケルビン"),
    "degree_Celsius": ("°C", "celsius centigrade"),
    "degree_Fahrenheit": ("°F", "fahrenheit"),
    "degree": ("°", "degree deg 度 ど"),
    "radian": ("rad", "radian ラジアン"),
    "percent": ("%", "percent パーセント"),
    "permille": ("‰", "パーミル"),
    "ppm": ("ppm", ""),
    "standard_atmosphere": ("atm", "atmosphere 気圧"),
    "millimeter_Hg": ("mmHg", ""),
    "angstrom": ("Å", "angstrom オングストローム"),
    "light_year": ("", "光年"),
    "inch": ("in", "inch inches インチ"),
    "foot": ("ft", "foot feet フィート"),
    "yard": ("yd", "yard ヤード"),
    "mile": ("mi", "mile マイル"),
    "ounce": ("oz", "ounce オンス"),
    "pound": ("lb lbs", ""),
}
_COUNTED = (
    "個 こ つ", "人 名 にん", "円 えん ¥ yen", "ドル $ dollar", "ユーロ € euro", "£", "本 ほん", "枚 まい", "匹 ひき",
    "回 かい", "歳 才 さい", "通り とおり", "倍 ばい times", "冊", "台", "頭", "羽", "点", "組", "種類", "問", "世紀",
)  # fmt: skip

_SYMBOLS = {
    short + symbol: prefix + unit
    for prefix, (shorts, _) in _PREFIXES.items()
    for short in shorts.split() or [""]
    for unit, (symbols, _) in _WITH_PREFIXES.items()
    for symbol in symbols.split()
} | {symbol: unit for unit, (symbols, _) in _WITHOUT_PREFIXES.items() for symbol in symbols.split()}

O_CLOCK = "時"
"""Alone, it tells the time of day. It is an hour only within a unit such as km/時."""

_COUNTERS = frozenset([O_CLOCK, *(spellings.split()[0] for spellings in _COUNTED)])
"""Things that are counted, money, and the time of day. They convert to nothing."""

_NAMES = {
    in_hiragana(name) + plural: unit
    for name, unit in (
        *(
            ((prefix if name.isascii() else katakana) + name, prefix + unit)
            for prefix, (_, katakana) in _PREFIXES.items()
            for unit, (_, names) in _WITH_PREFIXES.items()
            for name in names.split()
        ),
        *((name, unit) for unit, (_, names) in _WITHOUT_PREFIXES.items() for name in names.split()),
        *((name, spellings.split()[0]) for spellings in _COUNTED for name in spellings.split()),
    )
    for plural in (("", "s") if name.isascii() and name.isalpha() else ("",))
}
"""In lower case and hiragana."""

_CONFUSED = (
    {"degree", "degree_Celsius", "kelvin", "coulomb"},
    {"degree", "degree_Fahrenheit", "farad"},
    {"meter", "minute"},
    {"meter", "mile"},
    {"calorie", "kilocalorie"},
    {"gram", "force_gram"},
    {"kilogram", "kiloforce_gram"},
)
"""Units that people write for one another (25度, 25 C, 5 m for minutes), or that are equal as differences."""

_MEASURES = {
    prefix + unit: measure
    for measure, units in {
        "angle": "radian degree",
        "share": "percent permille ppm",
        "frequency": "hertz",
        "radioactivity": "becquerel",
        "dose": "sievert",
        "energy": "joule calorie electron_volt watt_hour",
        "force": "newton force_gram",
    }.items()
    for unit in units.split()
    for prefix in _PREFIXES
}
"""What a unit measures, where its dimensions do not tell: to pint, Hz, Bq and rad/s are one, and so are J and N·m."""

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
    names=[name for name in _NAMES if not (name.isascii() and name.isalpha())],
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
        return not self.guessed and not self.names & _COUNTERS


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
        side_by_side = position > 0 and factor[0].strip()[0].isalpha() and not factor["per"]
        position, guessed = factor.end(), guessed or len(names) > 1 or side_by_side
    return Unit(frozenset((name, side * times) for (name, side), times in powers.items()), guessed)


def _names(word: str) -> list[str]:
    if name := _SYMBOLS.get(word) or _NAMES.get(word.lower()):
        return [name]
    halves = ((word[:cut], word[cut:]) for cut in range(len(word) - 1, 0, -1))
    return next(([_SYMBOLS[left], _SYMBOLS[right]] for left, right in halves if {left, right} <= _SYMBOLS.keys()), [])


def may_be_confused(first: Unit, second: Unit) -> bool:
    differing = first.names ^ second.names
    return bool(differing) and any(differing <= group for group in _CONFUSED)


def measure_the_same(first: Unit, second: Unit) -> bool:
    """Whether units of one dimension measure one thing. A plain /s may be Hz or Bq, but never an angle."""
    one, other = (
        {(_MEASURES[name], power) for name, power in unit.factors if name in _MEASURES} for unit in (first, second)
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
