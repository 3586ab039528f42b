"""Compose the demo's synthetic, model-labelled sheet. Running it rewrites the packaged file.

`[A…]` encloses words that earn one point on criterion A. A misspelling costs nothing where the meaning is clear.
"""

from __future__ import annotations

import csv
import io
import random
import re
from collections.abc import Sequence
from typing import NamedTuple

from konkyo._demo import demo_sheet

# What the demo's students write: synthetic and model-labelled.


class Step(NamedTuple):
    """One link in the explanation, as clauses in plain form. The commoner wordings come first."""

    right: tuple[str, ...]
    wrong: tuple[str, ...]
    ease: float
    """Added to a student's ability to give the chance of getting it right."""


OPENINGS = (
    "空気が上昇すると",
    "空気のかたまりが上昇すると、",
    "上昇すると",
    "湿った空気が上にあがると、",
    "上昇気流が起こると、",
)

STEPS = (
    Step(
        right=(
            "上空ほど[A気圧が低い]",
            "まわりの[A気圧が下がる]",
            "上空は[A気圧が低い]",
            "[A気圧が低くなる]",
            "高いところでは[A気圧が小さくなる]",
            "周囲の[A気圧が低下する]",
            "上空は地上より[A大気圧が小さい]",
            "[Aまわりからおされる力が弱くなる]",
        ),
        wrong=("上空ほど気圧が高い", "気圧が変化する", "まわりの気圧が上がる", "太陽に近くなる", "上空は風が強い"),
        ease=0.05,
    ),
    Step(
        right=("[B空気が膨張する]", "[B膨張する]", "[B空気がふくらむ]", "[B体積が大きくなる]", "空気の[B体積が増える]"),
        wrong=("空気が圧縮される", "空気が軽くなる", "体積が小さくなる", "空気がちぢむ"),
        ease=-0.05,
    ),
    Step(
        right=(
            "[B温度が下がる]",
            "[B気温が下がる]",
            "[B空気が冷える]",
            "[B冷やされる]",
            "[B温度が低くなる]",
            "その[B温度が低下する]",
            "[B冷たくなる]",
        ),
        wrong=("温度が上がる", "温度が変わる", "日光であたためられる", "湿度が下がる"),
        ease=0.2,
    ),
    Step(
        right=(
            "[C露点に達する]",
            "[C露点以下になる]",
            "やがて[C露点に達する]",
            "[C露点を下回る]",
            "[C湿度が100％になる]",
            "[C水蒸気が飽和する]",
            "[C水蒸気をふくみきれなくなる]",
        ),
        wrong=("沸点に達する", "露点が高くなる", "飽和水蒸気量が増える", "融点に達する"),
        ease=-0.05,
    ),
    Step(
        right=(
            "[C水蒸気が水滴に変わる]",
            "[C水蒸気が凝結する]",
            "空気中の[C水蒸気が水滴になる]",
            "[C水滴ができる]",
            "[C水蒸気が水滴や氷の粒になる]",
            "[C水蒸気が小さな水のつぶになる]",
            "ちりを核にして[C水蒸気が凝結する]",
            "[C水蒸気が液体にもどる]",
        ),
        wrong=("水蒸気が集まる", "水滴が水蒸気に変わる", "水が蒸発する", "水蒸気が白く見える", "空気が白くなる"),
        ease=0.15,
    ),
)

CLOSINGS = ("雲ができる", "雲になる", "それが雲になる", "空にうかぶ")

MISSPELLINGS = {
    "膨張": ("ぼう張", "膨帳", "ぼうちょう"),
    "露点": ("ろ点", "路点"),
    "水滴": ("水てき", "水適"),
    "水蒸気": ("水じょう気",),
    "凝結": ("ぎょう結",),
    "気圧": ("気庄",),
}

# Answers that no pattern would produce.
MARKED_ONE_OFFS = (
    "",
    "わかりません。",
    "海の水が太陽の熱で蒸発して、空にたまるから。",
    "工場のけむりやちりが上空に集まるため。",
    "山の上でおかしの袋がふくらむのと同じで[B空気が膨張し]、[B温度が下がる]から。",
    "[C水蒸気が水滴になる]のは、上空で[B空気が冷えて][C露点に達する]から。",
    "あたたかい空気は軽いので上にのぼっていくから。",
    "[A低い気圧]のもとで[B断熱膨張]が起こり、[B気温が下がって][C水蒸気が凝結する]ため。",
    "気圧、膨張、温度、露点",
    "上空には雲のもとになるものがたくさんあるから。",
    "[A気圧は下がる]が体積は変わらず、水蒸気がそのまま雲になるから。",
    "冬の窓ガラスと同じで、[B空気が冷やされる]と[C水滴ができる]から。",
)
UNMARKED_ONE_OFFS = (
    "",
    "気圧　低い　膨張　温度　下がる　露点　水蒸気　水滴　凝結",
    "きのうは部活の試合があったので、この範囲は勉強できませんでした。",
    "湿った空気のかたまりが上昇すると、雲ができるから。",
    "気圧が低くなるわけではなく、膨張もしないが、上空の風で水蒸気が集められるから。",
    "上に行くほど[A空気の重さによる圧力が減る]。すると[Bかさが増して][B熱を失い]、[C気体の水が液体になる]から。",
    "[Aきあつがひくく]て[Bふくらんで][Bひえて]、[Cすいてきになる]から。",
    "ペットボトルの実験で、ピストンを引いたら中が白くくもったから。",
    "地面であたためられた空気が上昇すると、上空ほど[A気圧が低い]ので[B空気が膨張し]、そのため[B温度が下がって]、"
    "やがて[C露点に達し]、空気中の[C水蒸気が水滴に変わる]から。",
)


# Composes the demo's synthetic, model-labelled sheet. Running it rewrites the packaged file.


QUESTION = "問1"
CRITERIA = "ABC"
MARKED, UNMARKED = 200, 100

_EVIDENCE = re.compile(r"\[([ABC])(.+?)\]")
# A plain form's ending, and its two forms that lead on to another clause. The first that fits applies.
_CONTINUATIONS = {
    "する": ("し", "して"),
    "える": ("え", "えて"),
    "れる": ("れ", "れて"),
    "きる": ("き", "きて"),
    "る": ("り", "って"),
    "む": ("み", "んで"),
    "い": ("く", "くて"),
}


def plain_text(annotated: str) -> str:
    return _EVIDENCE.sub(r"\2", annotated)


def quotations(annotated: str, criterion: str) -> list[str]:
    """One for each point earned."""
    return [words for name, words in _EVIDENCE.findall(annotated) if name == criterion]


def _pick(chance: random.Random, options: Sequence[str]) -> str:
    """Favours the first options. Only `random()` is used: Python keeps its sequence the same across versions."""
    return options[int(len(options) * chance.random() ** 1.6)]


def _lead_on(chance: random.Random, clause: str, position: int) -> str:
    if position == 0 and chance.random() < (0.85 if clause.rstrip("]").endswith("い") else 0.25):
        return clause + _pick(chance, ("ため、", "ので、", "ので"))
    body = clause.removesuffix("]")
    ending = next(ending for ending in _CONTINUATIONS if body.endswith(ending))
    bare, with_te = _CONTINUATIONS[ending]
    form, comma = (
        (bare, "、") if chance.random() < (0.25 if position % 2 else 0.9) else (with_te, _pick(chance, ("", "、")))
    )
    return body.removesuffix(ending) + form + clause[len(body) :] + comma


def _answer(chance: random.Random) -> str:
    ability = 0.2 + 0.85 * chance.random()
    clauses = []
    for step in STEPS:
        if chance.random() < ability + step.ease:
            clauses.append(_pick(chance, step.right))
        elif chance.random() < 0.3:
            clauses.append(_pick(chance, step.wrong))
    if not clauses:
        clauses.append(_pick(chance, STEPS[-1].wrong))
    if chance.random() < 0.2:
        clauses.append(_pick(chance, CLOSINGS))
    text = _pick(chance, OPENINGS) if chance.random() < 0.35 and len(clauses) < 5 else ""
    text += "".join(_lead_on(chance, clause, position) for position, clause in enumerate(clauses[:-1]))
    ending = "から" if "ため、" in text else _pick(chance, ("から", "から", "ため"))
    text += clauses[-1] + ("" if chance.random() < 0.04 else ending)
    text += "" if chance.random() < 0.04 else "。"
    for word, slips in MISSPELLINGS.items():
        if chance.random() < 0.07:
            text = text.replace(word, _pick(chance, slips))
    return text


def compose_answers(seed: int = 0) -> list[str]:
    """Annotated answers, the marked ones first. No composed answer repeats another, so none can be merely recalled."""
    chance = random.Random(seed)
    seen: set[str] = set()
    answers: list[str] = []
    for count, one_offs in ((MARKED, MARKED_ONE_OFFS), (UNMARKED, UNMARKED_ONE_OFFS)):
        part = list(one_offs)
        while len(part) < count:
            answer = _answer(chance)
            if (text := plain_text(answer)) not in seen:
                seen.add(text)
                part.append(answer)
        answers += sorted(part, key=lambda _: chance.random())
    return answers


def compose_sheet(seed: int = 0) -> str:
    sheet = io.StringIO()
    writer = csv.writer(sheet, lineterminator="\n")
    writer.writerow(["ID", "設問", "解答", *(f"{name}_{kind}" for name in CRITERIA for kind in ("得点", "根拠"))])
    for position, answer in enumerate(compose_answers(seed)):
        row = [f"{position + 1:03}", QUESTION, plain_text(answer)]
        for name in CRITERIA:
            quoted = quotations(answer, name)
            row += [str(len(quoted)), "|".join(quoted)] if position < MARKED else ["", ""]
        writer.writerow(row)
    return sheet.getvalue()


if __name__ == "__main__":
    # Japanese Excel needs the byte order mark.
    demo_sheet().write_text(compose_sheet(), encoding="utf-8-sig", newline="\n")
