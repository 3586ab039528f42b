"""Scores, points and quantities as teachers type them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

from konkyo._app.forms.fields import FieldError, Mend
from konkyo._core.records import plain_number
from konkyo._core.rubric import NumberKey
from konkyo._files.rubrics.nodes import MAX_NUMBER, Node, Place
from konkyo._files.rubrics.writing import key_to_data
from konkyo._grading.scales import MOST_LEVELS
from konkyo.decide._keys import quantity_in

_MINUS = str.maketrans("−ー‐–—〜", "-----~")
_RANGE = re.compile(r"(-?[^-~]+)[-~](.+)")
_RANGE_SIGN = re.compile(r"\s*(?:~|から|\bto\b|\.{2,})\s*|\s+-\s+")


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).translate(_MINUS).strip()


def _number(text: str) -> float | None:
    number = Node(Place(""), _plain(text)).as_number()
    return round(number, 9) if number is not None and abs(number) <= MAX_NUMBER else None


def as_typed(numbers: Iterable[float], between: str = ", ") -> str:
    return between.join(str(plain_number(number)) for number in numbers)


def read_score(text: str) -> float:
    if (number := _number(text)) is None:
        raise FieldError("Enter a number, such as 1 or 0.5.", "1 や 0.5 のような数を入れてください。")
    return number


def read_points(text: str) -> float:
    if (points := read_score(text)) <= 0:
        raise FieldError("Enter more than 0 points.", "0 より大きい点を入れてください。")
    return points


def read_penalty(text: str) -> float:
    if not (points := abs(read_score(text))):
        raise FieldError(
            "Deducting 0 points does nothing. Enter the points to take off.",
            "0 点の減点では何も変わりません。引く点数を入れてください。",
            Mend("Give the answer 0 instead", "答案を 0 点にする", {"zero": True}),
        )
    return points


def read_length(text: str) -> int | None:
    if not text.strip():
        return None
    number = _number(re.sub(r"(?:以内|以下|以上|まで)\s*$", "", text))
    if number is None or number < 1 or not number.is_integer():
        raise FieldError("Enter a whole number, 1 or more.", "1 以上の整数を入れてください。")
    return int(number)


def read_scale(text: str) -> tuple[float, ...]:
    """0, 1, 2 with any separator, or a range of whole numbers such as 0〜3."""
    plain = _RANGE_SIGN.sub("~", re.sub(r"\s*(?:点|points?|marks?)|まで", "", _plain(text))).strip("[]()")
    # Among other separators, a slash is a fraction.
    parts = re.split(r"[\s,、;]+" if re.search(r"\w\s*[,、;]|\w\s+-?\w", plain) else r"\s*[・/]\s*", plain)
    scores = [score for part in parts if part for score in _scores_in(part)]
    if len(scores) == 1 and (top := scores[0]):
        every = range(min(0, int(top)), max(0, int(top)) + 1) if top.is_integer() and abs(top) <= 20 else ()
        choices = dict.fromkeys(as_typed(scale) for scale in (every, sorted((0, top))) if scale)
        mends = (Mend(choice, choice, {"scores": choice}) for choice in choices)
        raise FieldError("List every score that can be given.", "付けてよい点をすべて並べてください。", *mends)
    if len(set(scores)) < len(scores):
        raise FieldError(
            "A score is listed twice. Write a half as 0.5.", "同じ点が 2 回あります。小数は 0.5 のように書きます。"
        )
    if not 2 <= len(scores) <= MOST_LEVELS:
        raise _no_scale()
    return tuple(sorted(scores))


def _scores_in(part: str) -> list[float]:
    if (score := _number(part)) is not None:
        return [score]
    ends = [end for end in map(_number, found.groups()) if end is not None] if (found := _RANGE.fullmatch(part)) else []
    if len(ends) < 2 or not all(end.is_integer() for end in ends) or max(ends) - min(ends) >= MOST_LEVELS:
        raise _no_scale()
    return list(map(float, range(int(min(ends)), int(max(ends)) + 1)))


def _no_scale() -> FieldError:
    return FieldError(
        f"List from 2 to {MOST_LEVELS} scores, as in 0, 1, 2 or 0-3.",
        f"付けてよい点を「0、1、2」や「0〜3」のように入れてください（2〜{MOST_LEVELS} 個）。",
    )


def read_quantity(text: str) -> float:
    if (found := quantity_in(text)) is None:
        raise FieldError(
            "Enter one number, such as 2.5, 1/3 or 6.0×10^23.", "2.5、1/3、6.0×10^23 のような数を 1 つ入れてください。"
        )
    if found.unit:
        number = quantity_as_typed(found.number)
        raise FieldError(
            "The unit has a box of its own.",
            "単位は、単位の欄に入れてください。",
            Mend("Move it there", "単位の欄へ移す", {"number": number, "unit": found.unit}),
        )
    return found.number


def quantity_as_typed(number: float) -> str:
    return str(key_to_data(NumberKey(number))["number"])


def read_tolerance(text: str, number: float) -> float:
    found = quantity_in(_plain(text).removeprefix("±") or "0")
    if found is None or found.number < 0 or found.unit not in ("", "%"):
        raise FieldError(
            "Enter how far off an answer may be, such as 0.05 or 2%.", "許す誤差を 0.05 や 2% のように入れてください。"
        )
    return float(f"{abs(number) / 100 * found.number:.12g}") if found.unit else found.number
