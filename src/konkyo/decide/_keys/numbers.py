"""Read a number and its unit as students write them. Nothing is evaluated, and every size is bounded."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Context
from fractions import Fraction

import regex

from konkyo.decide._keys.answer_text import Plain, in_hiragana
from konkyo.decide._keys.units import Unit, convert, read_unit, without_brackets

_LARGEST = Fraction(10) ** 300
_KANJI_DIGITS = str.maketrans("〇零一二三四五六七八九点·", "00123456789..")
_SMALL = {"十": 10, "百": 100, "千": 1000}
_LARGE = {"万": 10**4, "億": 10**8, "兆": 10**12}
_ONES = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_WORDS = {word: value for value, word in enumerate(_ONES)} | {word: 20 + 10 * at for at, word in enumerate(_TENS)}

_DECIMAL = r"(?:[1-9][0-9]{0,2}(?:(?:,[0-9]{3})+|(?:\ [0-9]{3})+)(?![0-9])|[0-9]+)(?:\.[0-9]+)?|\.[0-9]+"
_KANJI = "[〇零一二三四五六七八九]"
_WHOLE = rf"(?:[0-9]+|(?:{_KANJI}|[十百千])+)"
_EXPONENT = r"(?:[+-]|マイナス)?[0-9]{1,3}(?![0-9]|\.[0-9])"
_TEN_TO_THE = (
    rf"10\ ?(?:(?:\^|\*\*)\ ?(?:(?P<power>{_EXPONENT})|[({{](?P<power>{_EXPONENT})[)}}])|の(?P<power>{_EXPONENT})乗)"
)
_UNDER_100 = rf"(?:(?:{'|'.join(_TENS)})(?:[ -](?:{'|'.join(_ONES[1:10])}))?|{'|'.join(_ONES)})\b"

_SIGN = regex.compile(r"(?i)(?P<minus>[-ー▲△]|マイナス|氷点下|零下|minus\b|negative\b)\ ?|\+|プラス")
_FRACTION = regex.compile(
    rf"(?:(?P<whole>{_WHOLE})(?:\ |と|\ and\ ))?"
    rf"(?:(?P<top>[0-9]+)\ ?/\ ?(?P<bottom>[0-9]+)|(?P<bottom>{_WHOLE})(?:分|ぶん)の(?P<top>{_WHOLE}))(?![0-9]|\.[0-9])"
)
_SCIENTIFIC = regex.compile(
    rf"(?:(?P<digits>{_DECIMAL})\ ?[×xX*·]\ ?)?{_TEN_TO_THE}|(?P<digits>{_DECIMAL})[eE](?P<power>{_EXPONENT})"
)
_JAPANESE = regex.compile(
    rf"(?:(?:{_DECIMAL}|{_KANJI}+)?\ ?[十百千万億兆])+(?:{_DECIMAL}|{_KANJI}(?:[点·]{_KANJI}+)?)?"
    rf"|{_KANJI}+(?:[点·.]{_KANJI}+)?"
)
_ENGLISH = regex.compile(
    rf"(?i)(?P<digits>{_DECIMAL})\ (?P<scale>{'|'.join(_SCALES)})\b"
    rf"|(?P<count>{_UNDER_100})(?:\ (?P<scale>{'|'.join(_SCALES)})\b(?:(?:\ and)?\ (?P<rest>{_UNDER_100}))?)?"
)
_PLAIN = regex.compile(_DECIMAL)

# What may stand around a number.
BEFORE_A_NUMBER = (
    r"(?:約|およそ|だいたい|ほぼ|[秒分時]速|毎[秒分時]|[¥$£€]|(?i:about|around|roughly|approx(?:imately|\.)?))"
)

_ABOUT = r"(?P<about>約|およそ|だいたい|ほぼ|(?i:about|around|roughly|approx(?:imately|\.)?))\ ?"
_OPENING = regex.compile(
    rf"(?:{_ABOUT})?(?:(?:(?P<per>[秒分時])速|毎(?P<per>[秒分時]))\ ?(?:{_ABOUT})?|(?P<money>[¥$£€])\ ?)?"
)
_OR_SO = regex.compile(r"(?:[くぐ]らい|ほど|程度)\Z")
_NUMBER_START = regex.compile(
    # Not the 3 of cm3 or H2O, nor the 三 of 三角形.
    r"(?<![\p{Latin}0-9.^]|[\p{Latin}^]-)(?:(?<![\w)])-)?\.?[0-9]"
    r"|(?<!\p{Han})[〇零一二三四五六七八九十百千](?=[〇零一二三四五六七八九十百千万億分個人円倍]|\P{Han}|\Z)"
)
_MANTISSA = regex.compile(rf"\D*?({_DECIMAL})(?:\ ?[×xX*·]\ ?10.+|[eE].+|\ ?[万億兆])?")
_NEXT_PART = regex.compile(r"(\D+?)\ ?(?=[0-9])")


@dataclass(frozen=True, slots=True)
class Numeral:
    value: Fraction
    end: int
    """Where it stops in the text."""
    other_readings: tuple[Fraction, ...] = ()
    """What else the student may have meant: 2,500 is two and a half in much of the world."""
    unreduced: bool = False
    """A fraction such as 50/20, which is working rather than a result."""


def read_numeral(text: str, start: int = 0) -> Numeral | None:
    """The number that begins at `start`, with its sign."""
    sign = _SIGN.match(text, start)
    numeral = _unsigned(text, sign.end() if sign else start)
    if numeral is None or (numeral.value and not 1 / _LARGEST < numeral.value < _LARGEST):
        return None
    if not (sign and sign["minus"]):
        return numeral
    # These may be a dash or a bullet.
    unsigned = (numeral.value,) if sign[0] in ("- ", "ー", "ー ", "△", "△ ") else ()
    return replace(numeral, value=-numeral.value, other_readings=(*(-v for v in numeral.other_readings), *unsigned))


def _unsigned(text: str, start: int) -> Numeral | None:
    if found := _FRACTION.match(text, start):
        return _fraction(found)
    if found := _SCIENTIFIC.match(text, start):
        power = int(found["power"].replace("マイナス", "-"))
        return Numeral(_decimal(found["digits"] or "1") * Fraction(10) ** power, found.end())
    if found := _JAPANESE.match(text, start):
        value = _japanese(found[0])
        # 2万5 is how 25,000 is said aloud.
        return None if value is None or regex.search("[万億兆千][0-9]$", found[0]) else Numeral(value, found.end())
    if found := _ENGLISH.match(text, start):
        count = _decimal(found["digits"]) if found["digits"] else _english(found["count"])
        return Numeral(count * _SCALES.get((found["scale"] or "").lower(), 1) + _english(found["rest"]), found.end())
    if found := _PLAIN.match(text, start):
        return Numeral(_decimal(found[0]), found.end(), _other_readings(found[0]))
    return None


def _decimal(digits: str) -> Fraction:
    return Fraction(digits.replace(",", "").replace(" ", ""))


def _other_readings(digits: str) -> tuple[Fraction, ...]:
    if not (parts := regex.fullmatch(r"([1-9][0-9]{0,2})([,. ])([0-9]{3})", digits)):
        return ()
    left, mark, right = parts.groups()
    return (Fraction(left + right),) if mark == "." else (Fraction(f"{left}.{right}"), Fraction(left), Fraction(right))


def _fraction(found: regex.Match[str]) -> Numeral | None:
    whole, top, bottom = (_japanese(found[part] or "0") for part in ("whole", "top", "bottom"))
    if whole is None or top is None or not bottom or (found["whole"] and top >= bottom):
        return None
    parts = (whole, top / bottom) if found["whole"] else ()
    return Numeral(whole + top / bottom, found.end(), parts, bottom == 1 or math.gcd(int(top), int(bottom)) > 1)


def _english(words: str | None) -> Fraction:
    return Fraction(sum(_WORDS[word] for word in regex.findall(r"\w+", (words or "").casefold())))


def _japanese(text: str) -> Fraction | None:
    """Read 二十五, 一九四五 or 3億5千万. None for what is no number, such as 二三十 or 万万."""
    if regex.search(f"{_KANJI}{{2}}[十百千]", text):
        return None
    return _by_places(text.replace(" ", "").translate(_KANJI_DIGITS), _LARGE)


def _by_places(text: str, places: dict[str, int]) -> Fraction | None:
    parts = regex.split(f"([{''.join(places)}])", text)
    total, room = Fraction(0), math.inf
    for digits, mark in zip(parts[::2], [*parts[1::2], ""], strict=True):
        if places is _LARGE:
            count = _by_places(digits, _SMALL) if digits or not mark else None
        else:
            count = _decimal(digits) if _PLAIN.fullmatch(digits) else None if digits else Fraction(bool(mark))
        place = places.get(mark, 1)
        if count is None or count * place >= room:
            return None
        total, room = total + count * place, place
    return total


@dataclass(frozen=True, slots=True)
class Value:
    words: Plain
    numeral: Numeral
    label: str
    """The unit as written, or whatever else follows the number."""
    unit: Unit | None
    """None where the label is no unit that we know."""
    approximate: bool = False
    reworded: bool = False
    """Written as 時速60km or 1時間30分, which a key's plain km or 分 may or may not stand for."""

    @property
    def number(self) -> Fraction:
        return self.numeral.value

    def is_labelled(self, label: str) -> bool:
        return _bare(self.label) == _bare(label)


def _bare(label: str) -> str:
    return in_hiragana(regex.sub(r"\s|(?<=.)\^", "", without_brackets(label)))


def read_value(words: Plain) -> Value | None:
    """The piece as a number, with all that follows for its label. None unless it begins with a number."""
    opening = _OPENING.match(words.text)
    if not opening or not (numeral := read_numeral(words.text, opening.end())):
        return None
    label, or_so = _OR_SO.subn("", words.text[numeral.end :])
    label = (opening["money"] or "") + label.strip() + (f"/{opening['per']}" if opening["per"] else "")
    value = Value(words, numeral, label, read_unit(label), bool(opening["about"] or or_so), bool(opening["per"]))
    return value if value.unit else _in_parts(value) or value


def _in_parts(value: Value) -> Value | None:
    """Read a value in two units as one: 1時間30分 as 90分, and 2m50cm as 250cm."""
    first = _NEXT_PART.match(value.label)
    if not first or not (larger := read_unit(first[1])) or not larger.factors or value.number <= 0:
        return None
    rest = read_value(Plain.of(value.label[first.end() :]))
    if not rest or not rest.unit or not rest.unit.factors or not (size := convert(1, larger, rest.unit)):
        return None
    if not rest.number < round(size) or abs(size - round(size)) > 1e-9:
        return None
    numeral = Numeral(value.number * round(size) + rest.number, value.numeral.end)
    return replace(value, numeral=numeral, label=rest.label, unit=rest.unit, reworded=True)


def numbers_in(text: str) -> Iterator[tuple[int, Numeral]]:
    """Every number in running text, with where it starts."""
    position = 0
    while found := _NUMBER_START.search(text, position):
        numeral = read_numeral(text, found.start())
        position = numeral.end if numeral else found.end()
        if numeral:
            yield found.start(), numeral


def figures_in(words: Plain) -> range | None:
    """Count a value's significant figures: 2 in 0.30, and from 2 to 4 in 1200. None for a fraction, or words."""
    value = read_value(words)
    if not value or (value.reworded and "/" not in value.label):
        return None
    if not (found := _MANTISSA.fullmatch(words.text[: value.numeral.end])):
        return None
    digits = regex.sub(r"\D", "", found[1]).lstrip("0")
    return range(len(digits if "." in found[1] else digits.rstrip("0")), len(digits) + 1) if digits else None


def to_figures(number: Fraction, figures: int) -> Fraction:
    """Round to significant figures, with a half going up as it does at school."""
    return Fraction(Context(figures, ROUND_HALF_UP).divide(number.numerator, number.denominator))


def quantity_to_data(value: float) -> float | str:
    """Write a quantity with every digit kept, and a third as 1/3."""
    if value == int(value) and abs(value) < 1e15:
        return int(value)
    fraction = Fraction(value).limit_denominator(1000)
    is_recurring = float(f"{value:.14g}") != value and fraction.denominator > 1 and float(fraction) == value
    return str(fraction) if is_recurring else float(value)
