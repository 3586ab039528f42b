"""Read a rubric's numbers and keywords as teachers type them, in a file or in the form."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import cast, get_args

from konkyo._core.messages import Text, join, tr
from konkyo._core.records import plain_number
from konkyo._core.rubric import ASPECT_NAMES, MOST_LEVELS, Aspect, Award, Counting, Penalty, Reach, Spelling
from konkyo._files.rubrics.syntax import Fault, Mend, Node, Place, escaped
from konkyo._files.rubrics.typed_words import LIST_SEPARATOR
from konkyo._text.wording import fold
from konkyo.decide._keys import quantity_in
from konkyo.decide._keys.numbers import quantity_to_data
from konkyo.decide._keys.quantities import NumberKey

_MAX_NUMBER = 1_000_000
_LONGEST_NUMBER = 60
_LONGEST_QUANTITY = 100
_LONGEST_UNIT = 60
_NUMBER = re.compile(r"([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?) ?(?:点|字|文字|語|桁|けた|points?|marks?)?")
_MINUS = str.maketrans("−ー‐–—〜", "-----~")
_RANGE = re.compile(r"(-?[^-~]+)[-~](.+)")
_RANGE_SIGN = re.compile(r"\s*(?:~|から|\bto\b|\.{2,})\s*|\s+-\s+")
_DECIMAL = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)"
_QUANTITY = re.compile(rf"({_DECIMAL})(?:(?:e|[x×*]10\^)([+-]?[0-9]+)|/([0-9]+))?")
_NEEDLESS_SPACE = re.compile(r"(?<![0-9 ]) +| +(?![0-9 ])| (?=[0-9]{3}(?![0-9]))")
"""Any but one between digits, as in 1 1/2. One that parts thousands is needless too."""
_YES, _NO = ("true", "yes", "on", "はい"), ("false", "no", "off", "いいえ")
_ASPECT_SHORT_NAMES: dict[Aspect, tuple[str, ...]] = {
    "knowledge": ("知", "知技", "知識"),
    "thinking": ("思", "思判表", "思考"),
    "attitude": ("主", "態", "態度", "主体", "主体性", "主体的"),
}
_ENTER_A_NUMBER = tr("Enter a number, such as 1 or 0.5.")
_LIST_THE_SCORES = tr("List from 2 to {most} scores, as in 0, 1, 2 or 0-3.", most=MOST_LEVELS)


def read_text(node: Node, name: str) -> str:
    return node.text(name)


def read_texts(node: Node, name: str) -> tuple[str, ...]:
    return tuple(item.text(tr("each of {name}", name=name)) for item in node.items())


def _keyword(node: Node, name: str) -> str:
    return unicodedata.normalize("NFKC", node.text(name)).strip().lower()


def read_yes_or_no(node: Node, name: str) -> bool:
    if (word := _keyword(node, name)) not in (*_YES, *_NO):
        raise node.place.refusal(tr("{name} is {word}. Write true or false.", name=name, word=escaped(word)))
    return word in _YES


def read_counting(node: Node, name: str) -> Counting:
    if (word := _keyword(node, name)) not in get_args(Counting):
        choices = ", ".join(get_args(Counting))
        raise node.place.refusal(tr("count must be one of {choices}.", choices=choices))
    return cast(Counting, word)


def _one_of(node: Node, name: str, choices: tuple[str, ...]) -> str:
    if (word := _keyword(node, name)) not in choices:
        raise node.place.refusal(tr("{name} must be one of {choices}.", name=name, choices=", ".join(choices)))
    return word


def read_award(node: Node, name: str) -> Award:
    return "everyone" if _keyword(node, name) == "全員正解" else cast(Award, _one_of(node, name, get_args(Award)))


def read_reach(node: Node, name: str) -> Reach:
    return cast(Reach, _one_of(node, name, get_args(Reach)))


def read_spelling(node: Node, name: str) -> Spelling:
    match fold(word := node.text(name)):
        case "exact":
            return "exact"
        case "loose":
            return "loose"
    raise node.place.refusal(
        tr(
            "spelling is {word}. Write exact if any other spelling is wrong, or loose if capitals and katakana do not "
            "matter. Delete it to decide each spelling yourself.",
            word=escaped(word),
        )
    )


def read_aspect(node: Node, name: str) -> Aspect:
    def letters(text: str) -> str:
        return "".join(filter(str.isalpha, fold(text)))

    for aspect, title in ASPECT_NAMES.items():
        if letters(node.text(name)) in map(letters, (aspect, title, title.ja, *_ASPECT_SHORT_NAMES[aspect])):
            return aspect
    choices = join((Text(aspect, title.ja) for aspect, title in ASPECT_NAMES.items()), ", ", "、")
    raise node.place.refusal(
        tr(
            "aspect is {word}. Write one of {choices}, or its Japanese name.",
            word=escaped(node.text(name)),
            choices=choices,
        )
    )


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).translate(_MINUS).strip()


def _number(text: object) -> float | None:
    if (
        not isinstance(text, str)
        or len(text) > _LONGEST_NUMBER
        or not (match := _NUMBER.fullmatch(_plain(text).lower()))
    ):
        return None
    return round(number, 9) + 0.0 if abs(number := float(match[1])) <= _MAX_NUMBER else None


def _no_number(node: Node, name: str, in_form: Text) -> Fault:
    found = tr(", not {value}", value=escaped(node.value)) if isinstance(node.value, str) else ""
    message = tr(
        "{name} must be a number such as 2 or 0.5, up to {limit:,}{found}.", name=name, limit=_MAX_NUMBER, found=found
    )
    return node.place.refusal(message, in_form)


def as_typed(numbers: Iterable[float]) -> Text:
    return join((str(plain_number(number)) for number in numbers), ", ", "、")


def read_score(node: Node, name: str) -> float:
    if (number := _number(node.value)) is None:
        raise _no_number(node, name, _ENTER_A_NUMBER)
    return number


def read_points(node: Node, name: str) -> float:
    if (points := read_score(node, name)) <= 0:
        raise node.place.refusal(
            tr("points is {points:g}. Write what the claim earns, above 0, or delete the claim.", points=points),
            tr("Enter more than 0 points."),
        )
    return points


def read_penalty(node: Node, name: str) -> Penalty:
    if _keyword(node, name) == "zero":
        return "zero"
    if points := _number(node.value):
        return abs(points)
    # 0 is refused because it could mean "take nothing off" or "score 0".
    message = tr(
        "the rule needs its penalty. Write `penalty: 1` to take 1 point off, or `penalty: zero` for no points."
    )
    if points is None:
        raise node.place.refusal(message, _ENTER_A_NUMBER)
    raise node.place.refusal(
        message,
        tr("Deducting 0 points does nothing. Enter the points to take off."),
        Mend(tr("Give the answer 0 instead"), {"zero": True}),
    )


def read_whole_number(node: Node, name: str) -> int:
    """Read a number above 0. It may be worded as a limit, as in 50字以内."""
    in_form = tr("Enter a whole number, 1 or more.")
    if (
        number := _number(isinstance(node.value, str) and re.sub(r"(?:以内|以下|以上|まで)$", "", node.value.rstrip()))
    ) is None:
        raise _no_number(node, name, in_form)
    if number < 1 or not number.is_integer():
        raise node.place.refusal(
            tr("{name} is {number:g}. Write a whole number, 1 or more.", name=name, number=number), in_form
        )
    return int(number)


def read_scale(node: Node, name: str) -> tuple[float, ...]:
    """Read a list of scores, or one line of them with any separator. A range such as 0〜3 gives each whole number."""
    if isinstance(node.value, list):
        scores = [
            score
            for item in node.value
            for part in LIST_SEPARATOR.split(item.text(tr("each of {name}", name=name)))
            for score in _scores_in(part, item.place)
        ]
    else:
        scores = _scores_on_a_line(node.text(tr("each of {name}", name=name)), node.place)
    if len(set(scores)) < len(scores):
        raise node.place.refusal(
            tr("scores lists a score twice. List each once, and write a half as 0.5, not 0,5."),
            tr("A score is listed twice. Write a half as 0.5."),
        )
    return tuple(sorted(scores))


def _scores_on_a_line(text: str, place: Place) -> list[float]:
    plain = _RANGE_SIGN.sub(
        "~", re.sub(r" ?(?:点|points?|marks?)|まで", "", " ".join(_plain(text).lower().split()))
    ).strip("[]()")
    # Among other separators, a slash is a fraction.
    parts = re.split(r"[\s,、;]+" if re.search(r"[\w.] ?[,、;]|\w -?\w", plain) else r" ?[・/] ?", plain)
    scores = [score for part in parts[: 2 * MOST_LEVELS] if part for score in _scores_in(part, place)]
    if 2 <= len(scores) <= MOST_LEVELS:
        return scores
    message = tr("scores must list every allowed score, as in `scores: [0, 1, 2]`.")
    if len(scores) != 1 or not (top := scores[0]):
        raise place.refusal(message, _LIST_THE_SCORES)
    every = range(min(0, int(top)), max(0, int(top)) + 1) if top.is_integer() and abs(top) <= 20 else ()
    choices = dict.fromkeys(str(as_typed(scale)) for scale in (every, sorted((0, top))) if scale)
    mends = (Mend(choice, {"scores": choice}) for choice in choices)
    raise place.refusal(message, tr("List every score that can be given."), *mends)


def _scores_in(part: str, place: Place) -> list[float]:
    if (score := _number(part)) is not None:
        return [score]
    found = _RANGE.fullmatch(_plain(part[:_LONGEST_NUMBER]))
    ends = [end for end in map(_number, found.groups()) if end is not None] if found else []
    if len(ends) < 2 or not all(end.is_integer() for end in ends) or max(ends) - min(ends) >= MOST_LEVELS:
        raise _no_number(Node(place, part), tr("each of scores"), _LIST_THE_SCORES)
    return list(map(float, range(int(min(ends)), int(max(ends)) + 1)))


def _quantity(text: str) -> NumberKey | None:
    """Read a number exactly as a rubric is written, or else in any way that a student may write it."""
    if len(text) >= _LONGEST_QUANTITY:
        return None
    # NFKC would turn 10³ into 103.
    plain = "" if re.search("[²³¹⁰-⁻¼-¾]", text) else _NEEDLESS_SPACE.sub("", _plain(text).lower())
    if not (match := _QUANTITY.fullmatch(plain)):
        return quantity_in(text)
    divisor = int(match[3] or 1)
    value = float(f"{match[1]}e{match[2] or 0}") / divisor if divisor else math.inf
    return NumberKey(value + 0.0) if math.isfinite(value) else None


def _no_quantity(node: Node, name: str, in_form: Text, *mends: Mend) -> Fault:
    text = escaped(node.text(name))
    return node.place.refusal(
        tr(
            "{name} must be a number such as 2.5, 1/3 or 6.0e23, not {text}. A unit goes under `unit`.",
            name=name,
            text=text,
        ),
        in_form,
        *mends,
    )


def read_quantity(node: Node, name: str) -> float:
    """Read a key's number. Unlike a score, it may be tiny, huge or a fraction."""
    if (found := _quantity(node.text(name))) is None:
        raise _no_quantity(node, name, tr("Enter one number, such as 2.5, 1/3 or 6.0×10^23."))
    if found.unit:
        mend = Mend(tr("Move it there"), {"number": str(quantity_to_data(found.number)), "unit": found.unit})
        raise _no_quantity(node, name, tr("The unit has a box of its own."), mend)
    return found.number


def read_tolerance(node: Node, number: float) -> float:
    """Read how far an answer may be from `number`, which may be given as a percentage of it."""
    in_form = tr("Enter how far off an answer may be, such as 0.05 or 2%.")
    text = node.text("tolerance").strip().removeprefix("±")
    is_share = text.endswith(("%", "％"))
    if (found := _quantity(text[:-1] if is_share else text)) is None or found.unit not in ("", "" if is_share else "%"):
        raise _no_quantity(node, "tolerance", in_form)
    tolerance = float(f"{abs(number) / 100 * found.number:.12g}") if is_share or found.unit else found.number
    if found.number < 0 or tolerance == math.inf:
        raise node.place.refusal(
            tr("tolerance is how far an answer may be from the number, either way. Write 0 or more, as in 0.05 or 2%."),
            in_form,
        )
    return tolerance + 0.0


def read_unit(node: Node, name: str) -> str:
    unit = node.text(name).strip()
    if len(unit) > _LONGEST_UNIT or not unit.isprintable():
        raise node.place.refusal(
            tr("unit must be one short unit, such as g/cm3."), tr("Enter one unit, such as g/cm3.")
        )
    return unit
