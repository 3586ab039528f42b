"""A criterion's `claims:` and `key:` to records."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence

from konkyo._core.records import plain_number
from konkyo._core.rubric import Claim, Key, NumberKey, Spelling, TermKey
from konkyo._files.rubrics.nodes import Node, shown
from konkyo._files.rubrics.schema import ANSWER_KEY_KEYS, CLAIM_KEYS, HOMES
from konkyo._files.rubrics.word_lists import read_words
from konkyo._text.wording import fold

MAX_UNIT_LENGTH = 60

_DECIMAL = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)"
_SEVERAL_CHOICES = re.compile(r"\w(?:\s*[、，､,]\s*\w)+")
_QUANTITY = re.compile(rf"({_DECIMAL})(?:(?:e|[x×*]10\^)([+-]?[0-9]+)|/([0-9]+))?")


def read_claims(node: Node) -> tuple[Claim, ...]:
    claims: dict[str, Claim] = {}
    for item in node.items():
        claim = _claim(item)
        if claim.text in claims:
            raise item.place.refusal(
                f"the claim {shown(claim.text)} is given twice. Keep one, and give it `points: 2` if it is worth two.",
                f"要点 {shown(claim.text)} が 2 回あります。1 つにして、2 点分なら `points: 2` と書いてください。",
            )
        claims[claim.text] = claim
    return tuple(claims.values())


def _claim(node: Node) -> Claim:
    fields = node.fields("a claim", CLAIM_KEYS, HOMES) if isinstance(node.value, dict) else {"text": node}
    text = fields["text"].text("each of claims") if "text" in fields else ""
    if not fold(text):
        raise node.place.refusal(
            "the claim has no text. Write what a right answer says, as in `{text: The air cools., points: 1}`.",
            "要点の文がありません。`{text: 温度が下がる。, points: 1}` のように、正答が述べる内容を書いてください。",
        )
    points = fields["points"].number("points") if "points" in fields else 1
    if points <= 0:
        raise fields["points"].place.refusal(
            f"points is {points:g}. Write what the claim earns, above 0, or delete the claim.",
            f"points が {points:g} です。0 より大きい点を書くか、この要点を消してください。",
        )
    return Claim(text, points)


def read_key(node: Node, scores: Sequence[float]) -> Key | None:
    if not isinstance(node.value, dict):
        raise node.place.refusal(
            "key must say what kind it is: `key: {accept: [photosynthesis]}` or `key: {number: 2.5, unit: g/cm3}`.",
            "key は、語句なら `key: {accept: [光合成]}`、数値なら `key: {number: 2.5, unit: g/cm3}` のように書きます。",
        )
    fields = node.fields("key", ANSWER_KEY_KEYS, HOMES)
    if not fields:
        return None
    if "accept" not in fields:
        if "spelling" in fields:
            raise fields["spelling"].place.refusal(
                "spelling is for terms. List them, as in `accept: [photosynthesis]`, or delete spelling.",
                "spelling は語句の正答に使います。`accept: [光合成]` のように並べるか、spelling を消してください。",
            )
        return _number_key(node, fields, scores)
    if stray := next((name for name in fields if name not in ("accept", "spelling")), None):
        raise fields[stray].place.refusal(
            f"{stray} does not go with accept. A key lists terms or gives a number, so delete one of them.",
            f"{stray} は accept と一緒には書けません。語句か数値のどちらかにしてください。",
        )
    return TermKey(_terms(fields["accept"]), _spelling(fields["spelling"]) if "spelling" in fields else None)


def _spelling(node: Node) -> Spelling:
    match fold(node.text("spelling")):
        case "exact":
            return "exact"
        case "loose":
            return "loose"
    raise node.place.refusal(
        f"spelling is {shown(node.text('spelling'))}. Write exact if any other spelling is wrong, or loose if capitals "
        "and katakana do not matter. Delete it to decide each spelling yourself.",
        "spelling には、表記が違えば不正解なら exact、カタカナや大文字の違いを問わないなら loose と書いてください。"
        "その都度決めるなら、消してください。",
    )


def _terms(node: Node) -> tuple[str, ...]:
    # Taken for two spellings, the answer to "choose two" would give full marks for one.
    for item in node.items():
        if not item.quoted and _SEVERAL_CHOICES.fullmatch(item.text("each of accept")):
            raise item.place.refusal(
                f"does {shown(item.text('accept'))} ask for all of these, or for any one? "
                "For all, put it in quotes; for any one, write [A, C].",
                f"{shown(item.text('accept'))} は、すべて答えて正解ですか、どれか 1 つで正解ですか。"
                "すべてなら半角の引用符で囲み、どれか 1 つなら [ア, ウ] のように並べてください。",
            )
    return read_words(node, "accept")


def _number_key(node: Node, fields: Mapping[str, Node], scores: Sequence[float]) -> NumberKey:
    if "number" not in fields:
        raise node.place.refusal(
            "the key has no right answer. Add `number: 2.5`, or list terms with `accept: [photosynthesis]`.",
            "key に正答がありません。`number: 2.5` を加えるか、`accept: [光合成]` のように語句を並べてください。",
        )
    number = _quantity(fields["number"], "number")
    unit = _unit(fields["unit"]) if "unit" in fields else ""
    any_unit = "any_unit" in fields and fields["any_unit"].yes_or_no("any_unit")
    if not unit and (any_unit or "number_alone" in fields):
        name = "any_unit" if any_unit else "number_alone"
        raise fields[name].place.refusal(
            f"{name} needs a unit. Add one, as in `unit: g/cm3`, or delete {name}.",
            f"{name} には単位が必要です。`unit: g/cm3` のように加えるか、{name} を消してください。",
        )
    return NumberKey(
        number,
        unit,
        _tolerance(fields["tolerance"], number) if "tolerance" in fields else 0,
        _number_alone(fields["number_alone"], scores) if "number_alone" in fields else None,
        any_unit,
    )


def _plain(node: Node, name: str) -> str:
    return unicodedata.normalize("NFKC", node.text(name)[:100]).replace("−", "-").replace(" ", "").lower()


def _quantity(node: Node, name: str) -> float:
    """Unlike a score, a quantity may be tiny, huge or a fraction."""
    # NFKC would turn 10³ into 103.
    match = None if re.search("[²³¹⁰-⁻¼-¾]", node.text(name)) else _QUANTITY.fullmatch(_plain(node, name))
    if match and len(node.text(name)) < 100 and int(match[3] or 1):
        value = float(f"{match[1]}e{match[2] or 0}") / int(match[3] or 1)
        if math.isfinite(value):
            return value + 0.0
    raise node.place.refusal(
        f"{name} must be a number such as 2.5, 1/3 or 6.0e23, not {shown(node.text(name))}. A unit goes under `unit`.",
        f"{name} には 2.5、1/3、6.0e23 のような数だけを書いてください。単位は `unit` に書きます。",
    )


def _unit(node: Node) -> str:
    unit = node.text("unit").strip()
    if len(unit) > MAX_UNIT_LENGTH or not unit.isprintable():
        raise node.place.refusal(
            "unit must be one short unit, such as g/cm3.", "unit には g/cm3 のような単位を 1 つだけ書いてください。"
        )
    return unit


def _tolerance(node: Node, number: float) -> float:
    text = _plain(node, "tolerance").removeprefix("±")
    tolerance = _quantity(Node(node.place, text.removesuffix("%")), "tolerance")
    if text.endswith("%"):
        tolerance = float(f"{abs(number) / 100 * tolerance:.12g}")
    if not 0 <= tolerance < math.inf:
        raise node.place.refusal(
            "tolerance is how far an answer may be from the number, either way. Write 0 or more, as in 0.05 or 2%.",
            "tolerance は正答からの許容差です。0.05 や 2% のように、0 以上で書いてください。",
        )
    return tolerance + 0.0


def _number_alone(node: Node, scores: Sequence[float]) -> float:
    score = node.number("number_alone")
    if scores and score not in scores:
        scale = ", ".join(str(plain_number(level)) for level in scores[:20])
        raise node.place.refusal(
            f"number_alone is {score:g}, which is not one of the scores ({scale}). Change it, or add it to scores.",
            f"number_alone（{score:g}）が配点（{scale}）にありません。直すか、scores に加えてください。",
        )
    return score
