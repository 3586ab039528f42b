"""What follows a Japanese predicate: its negations, and how it joins the next clause."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from konkyo._text.statements.japanese_words import Token, is_directed

NEGATION = re.compile(r"な[いくかけきしさ]|[ずぬ無不非未難]|ざる|ませ[んぬ]|にく|づら|がた[いく]|まい|[らわかさた]ん")
"""Every text with a negation matches, and some others."""

_NEGATIVE = frozenset(["ない", "無い", "ぬ", "まい"])
_HARD = frozenset(["にくい", "難い", "づらい", "がたい"])
_EASY = frozenset(["やすい", "易い"])
# Set phrases whose last negation denies nothing. Two that do, as in なければならない, cancel without a rule.
_NO_DENIAL = re.compile(
    r"(?:かも(?:しれ|知れ)|(?:だけ|ばかり|のみ)(?:で|では|じゃ|なら)|に(?:違い|ちがい|すぎ|過ぎ|ほかなら|他なら)"
    r"|(?:かかわら|関わら|問わ)|しか[^、。が]{0,12})(?:あり)?(?:ませ)?$"
)
_RHETORICAL = re.compile(r"(?:の|ん)?(?:だろう|でしょう|です)?か(?![らもっ])")
_HELPERS = frozenset(
    ["する", "なる", "成る", "ある", "いる", "おる", "ない", "無い", "できる", "出来る", "しまう",
     "くる", "いく", "いける",
     "得る", "える", "しれる", "知れる", "すぎる", "過ぎる", "違い", "違いない", "かかわる", "関わる"]
)  # fmt: skip
_REPORTING = frozenset(["いう", "言う", "いえる", "言える", "限る", "かぎる", "思う", "思える", "考える"])
_HAPPENING = frozenset(
    ["する", "できる", "出来る", "行う", "おこなう", "起こる", "起きる", "生じる", "見る", "みる", "ない"]
)
_FORMAL = frozenset(
    ["こと", "事", "もの", "の", "ん", "わけ", "訳", "はず", "ため", "為", "せい", "ほど", "とき", "場合"]
)
_CLOSED = re.compile(r"(?:から|ので|ために?|けれど|けど|ば|たら|(?<!こ)と|[いるただ][がし])$")
_CONDITION = re.compile(
    r"(?:ば|たら|なら|(?<!こ)と|ほど|とき[はに]?|場合[はに]?|[てで]も|かどうか.?|ための|なし[でに]は?)$"
)
_CAUSE = re.compile(r"(?:から|ので|ため|為|せいで|ことで|ことに)(?:に|だ|で|です|である)?$")
_COPULA = re.compile(r"[にと][はも]?(?:な[るらりっれろ]|成)|で[はも]?(?:あ[るりっ]|な[いくかけ])|じゃ")


class Ending(NamedTuple):
    end: int
    """The index after its last token."""
    denied: bool = False
    is_predicate: bool = False
    """False after a noun that only takes a particle."""
    of_ease: bool = False
    supposed: bool = False
    modifies: bool = False
    """It has the form that stands before a noun."""
    nominal: bool = False
    explained: bool = False
    link: Literal["cause", "sequence"] | None = None


def is_verbal_noun(token: Token) -> bool:
    return token.entry.kind == "サ変名詞"


def _makes_a_predicate(text: str, words: list[Token], at: int) -> bool:
    """Whether the noun at this index is what its clause says: 水滴になる, 蒸発する, 光合成が行われる."""
    following = words[at + 1 : at + 3]
    if not following:
        return False
    first = following[0]
    if first.entry.base in ("する", "できる", "出来る") or _COPULA.match(text, first.start):
        return True
    if first.entry.part == "判定詞":
        return first.text not in ("で", "の")
    if len(following) < 2 or first.text not in ("が", "は", "も", "を"):
        return False
    verb = following[1].entry.base
    return verb == "する" or (verb in _HAPPENING and (is_verbal_noun(words[at]) or is_directed(words[at].entry)))


def _belongs(token: Token, so_far: str, denied: bool, after_noun: bool) -> bool:
    entry = token.entry
    if entry.part in ("助詞", "助動詞", "判定詞") or (entry.part == "名詞" and entry.base in _FORMAL):
        return True
    if entry.base in _REPORTING:
        return so_far.endswith(("と", "とは", "とも"))
    if _CLOSED.search(so_far):
        return entry.base in ("なる", "いける") and (denied or after_noun)
    return entry.part == "接尾辞" or entry.base in _HELPERS or (after_noun and entry.base in _HAPPENING)


def ending_after(text: str, words: list[Token], at: int) -> Ending:
    """The ending of the verb, adjective or noun at this index."""
    head, end = words[at], at + 1
    is_noun = head.entry.part not in ("動詞", "形容詞") and not head.entry.negative
    if is_noun and not _makes_a_predicate(text, words, at):
        return Ending(end)
    denied = of_ease = False
    written = "" if is_noun else head.text
    while end < len(words):
        # The たら of 当たらない closes no clause.
        so_far = "" if words[end - 1].entry.form == "未然形" else written
        if not _belongs(words[end], so_far, denied or head.entry.negative, is_noun and end <= at + 2):
            break
        token = words[end]
        of_ease |= token.entry.base in _HARD | _EASY
        if token.entry.base in _HARD or (token.entry.base in _NEGATIVE and not _is_idle(text, token)):
            denied = not denied
        written += token.text
        end += 1
    if head.entry.negative and _is_idle(text, head):
        denied = not denied
    last = words[end - 1].entry
    supposed = bool(_CONDITION.search(written))
    link: Literal["cause", "sequence"] | None = None
    if _CAUSE.search(written) or (supposed and not written.endswith("も")):
        link = "cause"
    elif "連用" in last.form:
        link = "sequence"
    modifies = last.form in ("基本形", "タ形") or "連体" in last.form
    return Ending(end, denied, True, of_ease, supposed, modifies, False, written.endswith("のは"), link)


def _is_idle(text: str, negation: Token) -> bool:
    before = text[max(0, negation.start - 16) : negation.start]
    asks = before.endswith(("では", "じゃ")) and _RHETORICAL.match(text, negation.end)
    return bool(asks or _NO_DENIAL.search(before))
