"""Find the statements of a Japanese sentence: each predicate, with its particles and its endings."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from konkyo._text.statements.record import EXISTS, JAPANESE, NO_WORDS, Statement, Words, ends_by_word, other_ends
from konkyo._text.words import morphemes

# Words as JUMAN's dictionary knows them: one form for every spelling, with its antonyms.
_STANDARD_FORM = re.compile(r"代表表記:([^/\s]+)/([ぁ-ゖー]+)")
_INTRANSITIVE = re.compile(r"自他動詞:自:([^/\s]+)")
_POTENTIAL_OF = re.compile(r"可能動詞:([^/\s]+)")
_ANTONYMS = re.compile(r"反義:(\S+)")
_NEGATIVE_PREFIX = re.compile(r"[不無非未](?=[一-鿿]{2})")
_KANA = re.compile(r"[ぁ-ゖー]+")
_BEING = frozenset(["ある", "有る", "在る", "いる", "居る", "おる", "存在"])
_LACKING = frozenset(["ない", "無い", "なし", "無し", "なくなる", "無くなる"])

# What follows a predicate: its negations, and how it joins the next clause.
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
_FORMAL_NOUNS = frozenset(
    ["こと", "事", "もの", "の", "ん", "わけ", "訳", "はず", "ため", "為", "せい", "ほど", "とき", "場合"]
)
_CLOSED = re.compile(r"(?:から|ので|ために?|けれど|けど|ば|たら|(?<!こ)と|[いるただ][がし])$")
_CONDITION = re.compile(
    r"(?:ば|たら|なら|(?<!こ)と|ほど|とき[はに]?|場合[はに]?|[てで]も|かどうか.?|ための|なし[でに]は?)$"
)
_CAUSE = re.compile(r"(?:から|ので|ため|為|せいで|ことで|ことに)(?:に|だ|で|です|である)?$")
_COPULA = re.compile(r"[にと][はも]?(?:な[るらりっれろ]|成)|で[はも]?(?:あ[るりっ]|な[いくかけ])|じゃ")

# The noun phrases before a predicate.
_PARTICLES = re.compile(
    r"(?P<than>よりも?|[にと](?:比べ|くらべ|比較し)て?)(?!、)|(?P<subject>の(?:方|ほう)が|が|も|しか|だけが)"
    r"|(?P<topic>は|について[はも])|(?P<object>を)|(?P<owner>の)|(?P<joined>と(?!は)|や|・|及び|および)"
)
_SINGLES_OUT = re.compile(r"[でに]?は|の(?:方|ほう)|だけ|のみ|なら|の(?:とき|時|場合)")
_AS_A_CAUSE = re.compile(r"によ[りっる]|のため|のせい|で(?![はも])")
_NOUN_PARTS = ("名詞", "接頭辞")
_FORMAL = ("形式名詞", "副詞的名詞")


class _Entry(NamedTuple):
    part: str
    kind: str
    form: str
    base: str
    word: str
    reading: str
    antonyms: tuple[str, ...]
    negative: bool
    """The word holds its own negation: 不十分, ない."""
    quantity: bool


class _Token(NamedTuple):
    start: int
    end: int
    text: str
    entry: _Entry


@lru_cache(maxsize=1 << 15)
def _entry(text: str, fields: str) -> _Entry:
    part, kind, _, form, base, reading, notes = fields.split(",", 6)
    base = unicodedata.normalize("NFKC", text if base == "*" else base).lower()
    word, reading = found.groups() if (found := _STANDARD_FORM.search(notes)) else (base, reading)
    # 温度を下げる says what 温度が下がる does, and 飛べない denies 飛ぶ.
    if found := _INTRANSITIVE.search(notes) or (None if "自他動詞" in notes else _POTENTIAL_OF.search(notes)):
        word = found[1]
    if part == "形容詞":
        word, reading = word.removesuffix("だ"), reading.removesuffix("だ")
    listed = found[1].split(";") if (found := _ANTONYMS.search(notes)) else []
    antonyms = tuple(item.rpartition(":")[2].partition("/")[0] for item in listed)
    negative = base in _LACKING
    if negative or base in _BEING:
        word, antonyms = EXISTS, ()
    elif _NEGATIVE_PREFIX.match(word):
        word, antonyms, negative = word[1:], (), True
    return _Entry(part, kind, form, base, word, reading, antonyms, negative, "数量" in notes)


@lru_cache(maxsize=1 << 13)
def _alone(word: str) -> tuple[str, str]:
    """A listed word's dictionary form and reading."""
    entries = [_entry(word[start:end], fields) for start, end, fields in morphemes(word, "juman")]
    return entries[0].word if len(entries) == 1 else word, "".join(entry.reading for entry in entries)


@cache
def _ends() -> dict[str, Words]:
    return ends_by_word(JAPANESE, lambda word: _alone(word)[0])


@cache
def _listed_spellings() -> dict[str, str]:
    listed = (_alone(word) for words in JAPANESE.values() for word in words.replace("|", "").split())
    return {reading: word for word, reading in reversed(list(listed))}


@lru_cache(maxsize=1 << 15)
def _meaning(entry: _Entry) -> tuple[Words, Words]:
    """A word's senses and their opposites."""
    ends = _ends().get(entry.word, NO_WORDS)
    return ends | {entry.word}, other_ends(ends) | {_alone(antonym)[0] for antonym in entry.antonyms}


def _is_directed(entry: _Entry) -> bool:
    return entry.word in _ends()


def _tokens(text: str, start: int, end: int, spellings: Mapping[str, str]) -> list[_Token]:
    """Cut a sentence into words. `spellings` says which word a reading stands for: ぼうちょう may be 傍聴 or 膨張."""
    found = []
    for first, last, fields in morphemes(text[start:end], "juman"):
        written = text[start + first : start + last]
        entry = _entry(written, fields)
        if written == "いま" and text.startswith("せん", start + last):
            entry = _entry("い", "動詞,*,*,基本連用形,いる,い,*")  # The dictionary reads いません as 今 and せん.
        elif written in ("上がったり", "あがったり"):
            entry = _entry(written, "動詞,*,*,タ系連用タリ形,上がる,あがる,*")  # It takes this for "out of business".
        elif entry.part in ("名詞", "動詞", "形容詞") and entry.word != EXISTS and _KANA.fullmatch(written):
            reading = entry.base.removesuffix("だ")
            meant = spellings.get(reading) or _listed_spellings().get(reading, entry.word)
            if meant != entry.word:
                entry = entry._replace(word=meant, antonyms=())
        found.append(_Token(start + first, start + last, written, entry))
    return found


def spellings_in(text: str) -> dict[str, str]:
    """The words of a text, and their antonyms, by their readings."""
    entries = [token.entry for token in _tokens(text, 0, len(text), {}) if not _KANA.fullmatch(token.text)]
    opposed = {reading: word for entry in entries for word, reading in map(_alone, entry.antonyms)}
    return opposed | {entry.reading: entry.word for entry in entries if entry.reading != "*"}


def beginnings(word: str) -> set[str]:
    """A text that holds the word, in any form and in kanji or kana, holds one of these."""
    if word == EXISTS:
        return {"ある", "あり", "あっ", "有", "在", "いる", "いま", "いた", "いて", "居"}
    reading = _alone(word)[1]
    if _KANA.fullmatch(word[-1]):
        return {word[0], reading[: min(2, len(reading) - 1)] or reading} - {"*"}
    return {word, reading} - {"*"}


class _Ending(NamedTuple):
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


def _is_verbal_noun(token: _Token) -> bool:
    return token.entry.kind == "サ変名詞"


def _makes_a_predicate(text: str, words: list[_Token], at: int) -> bool:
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
    return verb == "する" or (verb in _HAPPENING and (_is_verbal_noun(words[at]) or _is_directed(words[at].entry)))


def _belongs(token: _Token, so_far: str, denied: bool, after_noun: bool) -> bool:
    entry = token.entry
    if entry.part in ("助詞", "助動詞", "判定詞") or (entry.part == "名詞" and entry.base in _FORMAL_NOUNS):
        return True
    if entry.base in _REPORTING:
        return so_far.endswith(("と", "とは", "とも"))
    if _CLOSED.search(so_far):
        return entry.base in ("なる", "いける") and (denied or after_noun)
    return entry.part == "接尾辞" or entry.base in _HELPERS or (after_noun and entry.base in _HAPPENING)


def _ending_after(text: str, words: list[_Token], at: int) -> _Ending:
    """The ending of the verb, adjective or noun at this index."""
    head, end = words[at], at + 1
    is_noun = head.entry.part not in ("動詞", "形容詞") and not head.entry.negative
    if is_noun and not _makes_a_predicate(text, words, at):
        return _Ending(end)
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
    return _Ending(end, denied, True, of_ease, supposed, modifies, False, written.endswith("のは"), link)


def _is_idle(text: str, negation: _Token) -> bool:
    """Whether a negation denies nothing, as in a set phrase or a rhetorical question."""
    before = text[max(0, negation.start - 16) : negation.start]
    asks = before.endswith(("では", "じゃ")) and _RHETORICAL.match(text, negation.end)
    return bool(asks or _NO_DENIAL.search(before))


@dataclass
class _Phrase:
    words: Words
    start: int
    last: int
    """The index of its last token, particle included."""
    owners: Words = NO_WORDS


@dataclass
class _Clause:
    """The noun phrases that wait for a predicate."""

    start: int
    roles: dict[str, _Phrase] = field(default_factory=dict)
    nouns: set[str] = field(default_factory=set)


def _is_nominal(token: _Token) -> bool:
    part, kind = token.entry.part, token.entry.kind
    if part == "名詞":
        return kind not in _FORMAL and token.entry.word != EXISTS
    return part == "接頭辞" or kind.startswith("名詞性名詞") or (part == "特殊" and token.text.isalnum())


class _Sentence:
    def __init__(self, text: str, words: list[_Token]) -> None:
        self.text, self.words = text, words
        self.found: list[Statement] = []
        self.clause = _Clause(words[0].start)
        self.carried: _Phrase | None = None
        """What a clause with no subject of its own is about: the topic, or else the last subject."""
        self.has_topic = False
        self.case: Words = NO_WORDS
        """What the sentence has last singled out."""
        self.waiting: list[Statement] = []
        """Causes whose effect is still to come."""
        self.explained: int | None = None
        """The clause before のは, which the rest of the sentence explains."""

    def _compound(self, at: int) -> tuple[list[_Token], int]:
        """The nouns that are written together from here, and the index after them."""
        end = at
        while end < len(self.words) and _is_nominal(self.words[end]):
            end += 1
        run = self.words[at:end]
        return [t for t in run if t.entry.part != "接頭辞" and t.entry.kind != "数詞"] or run, end

    def read(self) -> list[Statement]:
        at = 0
        while at < len(self.words):
            token = self.words[at]
            if _is_nominal(token):
                at = self._noun(at)
            elif token.entry.form == "語幹" and self.text.startswith("さ", token.end):
                at += 2  # 重さ names a scale, and neither end of it.
            elif token.entry.part in ("動詞", "形容詞") or token.entry.word == EXISTS:
                is_particle = token.entry.base in ("よる", "つく", "おく") and self.text[token.start - 1] == "に"
                at = at + 1 if is_particle else self._predicate(token, _ending_after(self.text, self.words, at), at)
            else:
                if token.entry.kind in _FORMAL and at and _SINGLES_OUT.match(self.text, token.end):
                    self.case |= {token.entry.word}  # 暗いところでは
                at += 1
        return self.found

    def _noun(self, at: int) -> int:
        nouns, end = self._compound(at)
        head, roles = nouns[-1], self.clause.roles
        words = frozenset(token.entry.word for token in nouns)
        inner = _Phrase(words - {head.entry.word}, self.words[at].start, at - 1)
        if end < len(self.words) and self.words[end].entry.word == EXISTS and self.words[end].entry.part == "名詞":
            roles["subject"] = _Phrase(words, inner.start, end - 1)  # 酸素なしで
            return end
        ending = _ending_after(self.text, self.words, end - 1)
        acts = _is_verbal_noun(head) or _is_directed(head.entry)
        prefixed = any(t.entry.part == "接頭辞" and t.text in "不無非未" for t in self.words[at:end])
        if ending.is_predicate or (acts and (_is_directed(head.entry) or end == len(self.words))):
            if acts and inner.words and not head.entry.quantity and len(head.text) > 1:
                roles["owner"] = inner
            if not ending.is_predicate:
                causes = bool(_AS_A_CAUSE.match(self.text, self.words[end - 1].end))
                ending = _Ending(end, link="cause" if causes else None, nominal=True)
            return self._predicate(head, ending._replace(denied=ending.denied != prefixed), at)
        self.clause.nouns |= words
        phrase = _Phrase(words, self.words[at].start, end - 1)
        for role in ("owner", "joined"):
            if (before := roles.pop(role, None)) and before.last == at - 1:
                phrase.start, phrase.owners = before.start, before.owners | before.words
                phrase.words |= before.words if role == "joined" else NO_WORDS
        if _SINGLES_OUT.match(self.text, self.words[end - 1].end):
            self.case = phrase.words | phrase.owners
        if particle := _PARTICLES.match(self.text, self.words[end - 1].end):
            while end < len(self.words) and self.words[end].start < particle.end():
                end += 1
            phrase.last = end - 1
            roles[str(particle.lastgroup)] = phrase
        return end

    def _modified(self, ending: _Ending) -> list[_Token]:
        """The nouns that a predicate with this ending stands before, if any."""
        if ending.modifies and ending.end < len(self.words) and self.words[ending.end].entry.part in _NOUN_PARTS:
            return self._compound(ending.end)[0] or [self.words[ending.end]]
        return []

    def _subject(self, head: _Token, ending: _Ending, at: int) -> tuple[_Phrase | None, bool]:
        """What the predicate is said of, and whether it only describes the noun after it."""
        roles = self.clause.roles
        beside = next((p for role, p in roles.items() if role in ("subject", "owner") and p.last == at - 1), None)
        if nouns := self._modified(ending):
            described = _Phrase(frozenset(token.entry.word for token in nouns), head.start, at)
            if head.entry.part == "形容詞" and head.entry.word != EXISTS:
                return (beside, False) if beside and not nouns[-1].entry.quantity else (described, True)
            if not (beside or "subject" in roles or "object" in roles):
                return described, False
        stated = beside or roles.get("object") or roles.get("subject") or roles.get("topic")
        return stated or self.carried, False

    def _predicate(self, head: _Token, ending: _Ending, at: int) -> int:
        clause, roles = self.clause, self.clause.roles
        subject, describes = self._subject(head, ending, at)
        about = subject.words if subject else NO_WORDS
        than = roles["than"].words | roles["than"].owners if "than" in roles else NO_WORDS
        # 温まりやすい and 冷めやすい are both true of land.
        senses, opposites = (frozenset([head.entry.word]), NO_WORDS) if ending.of_ease else _meaning(head.entry)
        start = subject.start if subject and subject.start >= clause.start else self.words[at].start
        case = self.case | than | {token.entry.word for token in self._modified(ending)}
        statement = Statement(
            head.entry.word, senses, opposites, ending.denied != head.entry.negative,
            (start, self.words[ending.end - 1].end), clause.start, about,
            NO_WORDS if describes else frozenset(clause.nouns) - about - than, than, case,
            supposed=ending.supposed or (describes and not ending.denied), names=describes and not ending.denied,
            link=ending.link or "cause",
        )  # fmt: skip
        self.found.append(statement)
        if not describes:
            self._close(statement, ending, subject)
        return ending.end

    def _close(self, statement: Statement, ending: _Ending, subject: _Phrase | None) -> None:
        roles = self.clause.roles
        for cause in self.waiting:
            cause.effect = statement.clause
        self.waiting = []
        if self.explained is not None:
            statement.effect = self.explained if ending.link == "cause" else None
        elif ending.link:
            self.waiting = [statement]
        if ending.explained:
            self.explained = statement.clause
        if "topic" in roles:
            self.carried, self.has_topic = roles["topic"], "subject" not in roles or ending.link == "cause"
        if not self.has_topic and not ending.nominal:
            self.carried = roles.get("subject") or self.carried or subject
        # A clause inside a noun phrase leaves the outer subject waiting: 気圧が、標高の上昇で下がる.
        inside = ending.nominal or ending.modifies
        kept = {role: p for role, p in roles.items() if inside and p is not subject and role in ("subject", "than")}
        self.clause = _Clause(self.words[ending.end - 1].end, kept)


def japanese_statements(text: str, start: int, end: int, spellings: Mapping[str, str]) -> list[Statement]:
    words = _tokens(text, start, end, spellings)
    return _Sentence(text, words).read() if words else []
