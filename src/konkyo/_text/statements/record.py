"""Statements, and the general scales whose ends they may name.

Words at one end of a scale count as saying the same, so one with several meanings stands on several, or on none.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from konkyo._core.records import Span

Words = frozenset[str]
NO_WORDS: Words = frozenset()

EXISTS = "ある"
"""The word of a Japanese statement that something is there, however it is put: ある, いる, ない, なし."""

# General scales, each with the words for its two ends. JUMAN's 反義 adds single pairs in Japanese.
JAPANESE = {
    "level": "上がる 上げる 上昇 高い 高まる 高める 増える 増やす 増加 増大 増す 増 向上 上回る 大きい 強い"
    " 強まる 伸びる | 下がる 下げる 下降 降下 低下 下落 低い 減る 減らす 減少 低減 減 下回る 小さい"
    " 弱い 弱まる 落ち込む",
    "amount": "多い 増える 増やす 増加 豊富 十分 | 少ない 減る 減らす 減少 乏しい 不足",
    "size": "膨張 膨らむ 拡大 広がる 広い 伸びる 大きい | 収縮 縮む 縮小 縮まる 圧縮 しぼむ 狭い 小さい",
    "length": "長い 伸びる 延長 | 短い 縮む 短縮",
    "heat": "熱い 暑い 温かい 暖かい 温まる 暖まる 温める 暖める 加熱 熱する 高温 温暖"
    " | 冷たい 寒い 涼しい 冷える 冷やす 冷める 冷却 低温 寒冷",
    "pressure": "高圧 高気圧 加圧 | 低圧 低気圧 減圧",
    "speed": "速い 早い 速まる 早まる 加速 | 遅い 遅れる 減速",
    "weight": "重い | 軽い",
    "density": "濃い | 薄い 薄まる",
    "brightness": "明るい | 暗い",
    "distance": "遠い 遠ざかる 離れる | 近い 近づく",
    "moisture": "湿る 湿潤 濡れる | 乾く 乾燥",
    "opening": "開く 開ける | 閉じる 閉まる 閉める",
    "joining": "つながる つなぐ 接続 結合 | 切れる 途切れる 切断 分離",
    "floating": "浮く 浮かぶ | 沈む",
    "taking": "吸収 吸う 取り入れる 取り込む | 放出 排出 吐く",
    "melting": "溶ける 融解 | 凍る 固まる 凝固",
    "boiling": "蒸発 気化 | 凝結 凝縮 液化",
    "force": "引き合う | 反発 退け合う",
    "likeness": "同じ 等しい 一致 | 違う 異なる",
    "worth": "良い 改善 好調 有利 | 悪い 悪化 不調 低調 不利",
    "help": "促進 促す | 抑制 抑える 妨げる",
    "assent": "賛成 肯定 | 反対 否定",
    "need": "必要 要る | 不要",
    "price": "高い 高価 値上がり | 安い 安価 値下がり",
}  # fmt: skip

ENGLISH = {
    "level": "increase rise rose risen raise grow grew grown gain high higher highest more greater greatest larger"
    " bigger stronger up | decrease fall fell fallen drop reduce decline diminish lose lost low lower lowest less"
    " fewer smaller weaker down",
    "amount": "most maximum | least fewest minimum",
    "size": "big bigger biggest large larger largest expand expansion swell"
    " | small smaller smallest contract shrink shrank shrunk compress",
    "length": "longer longest lengthen taller tallest | short shorter shortest shorten",
    "heat": "hot hotter hottest warm warmer warmest heated | cold colder coldest cool cooler coolest",
    "speed": "fast faster fastest quick quicker quickly accelerate | slow slower slowest slowly decelerate",
    "weight": "heavy heavier heaviest | lighter lightest",
    "strength": "strong stronger strongest strengthen | weak weaker weakest weaken",
    "brightness": "bright brighter brightest | dim dimmer dimmest dark darker darkest",
    "hardness": "hard harder hardest | soft softer softest",
    "loudness": "loud louder loudest | quiet quieter quietest softer",
    "thickness": "thick thicker thickest wide wider widest | thin thinner thinnest narrow narrower",
    "tightness": "tight tighter tightest tighten | loose looser loosest loosen",
    "distance": "far farther farthest | near nearer nearest closer closest",
    "moisture": "wet wetter moist humid | dry drier",
    "opening": "open broken | closed shut complete",
    "joining": "connect attach join link | separate detach",
    "floating": "float | sink sank sunk",
    "taking": "absorb | release emit reflect",
    "melting": "melt thaw | freeze froze frozen solidify",
    "boiling": "evaporate | condense",
    "force": "attract | repel",
    "charge": "positive | negative",
    "likeness": "same equal identical | different",
    "worth": "good better best improve | bad worse worst worsen",
    "ease": "easy easier easiest | difficult harder hardest",
    "help": "allow permit enable | prevent inhibit",
    "success": "succeed | fail",
    "presence": "present | absent",
    "life": "alive survive | dead die",
    "height": "above | below",
    "place": "inside | outside",
    "time": "earlier | later",
    "acidity": "acidic | alkaline",
    "energy": "endothermic | exothermic",
}  # fmt: skip


@dataclass(slots=True)
class Statement:
    """What one word says, and of what. Words are in their dictionary form: a stem, or JUMAN's 代表表記."""

    word: str
    senses: Words
    """The word, and each end of a scale that it names, such as "+level"."""
    opposites: Words
    denied: bool
    span: Span
    """The word with its negation, and with what it is said of where that stands near."""
    clause: int
    """Where its clause starts in the text."""
    about: Words = NO_WORDS
    """What it is said of. Empty where the sentence has only a pronoun."""
    setting: Words = NO_WORDS
    """The clause's other words: whose, where and when."""
    than: Words = NO_WORDS
    """The other side of a comparison."""
    case: Words = NO_WORDS
    """The words that may confine it to one case among others: 平地では, "in the dark"."""
    supposed: bool = False
    """It is a condition or a question, or only picks a thing out, so the writer need not hold it true."""
    names: bool = False
    """It only picks a thing out: the hot water, 高い山."""
    modal: str = ""
    """The English modal verb that governs it."""
    effect: int | None = None
    """The clause that this one is said to bring about."""
    link: Literal["cause", "sequence"] = "cause"
    """A sequence (低く、下がる) only hints at a cause."""

    def means(self, other: Statement) -> bool:
        return not self.senses.isdisjoint(other.senses)

    def is_antonym_of(self, other: Statement) -> bool:
        opposed = not (self.senses.isdisjoint(other.opposites) and other.senses.isdisjoint(self.opposites))
        return opposed and not self.means(other)


def ends_by_word(scales: dict[str, str], dictionary_form: Callable[[str], str]) -> dict[str, Words]:
    """Each word's ends of scales, such as "+level"."""
    ends = defaultdict(set)
    for scale, words in scales.items():
        for sign, side in zip("+-", words.split("|"), strict=True):
            for word in side.split():
                ends[dictionary_form(word)].add(sign + scale)
    return {word: frozenset(found) for word, found in ends.items()}


def is_end(sense: str) -> bool:
    return sense.startswith(("+", "-"))


def other_ends(ends: Words) -> Words:
    return frozenset(("-" if end[0] == "+" else "+") + end[1:] for end in ends)


def words_at(end: str, scales: dict[str, str]) -> list[str]:
    return scales.get(end[1:], "|").split("|")[end[0] == "-"].split()
