"""A number with its unit, read from a piece of an answer."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import regex

from konkyo.decide._keys.numerals import Numeral, read_numeral
from konkyo.decide._keys.plain import Plain, in_hiragana
from konkyo.decide._keys.units import Unit, convert, read_unit, without_brackets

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
_NEXT_PART = regex.compile(r"(\D+?)\ ?(?=[0-9])")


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
    """1時間30分 as 90分, and 2m50cm as 250cm."""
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
