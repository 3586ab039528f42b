"""The statements of a Japanese sentence: each predicate, with the particles before it and the endings after it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from konkyo._text.statements.japanese_endings import Ending, ending_after, is_verbal_noun
from konkyo._text.statements.japanese_words import Token, is_directed, meaning, tokens
from konkyo._text.statements.record import EXISTS, NO_WORDS, Statement, Words

_PARTICLES = re.compile(
    r"(?P<than>よりも?|[にと](?:比べ|くらべ|比較し)て?)(?!、)|(?P<subject>の(?:方|ほう)が|が|も|しか|だけが)"
    r"|(?P<topic>は|について[はも])|(?P<object>を)|(?P<owner>の)|(?P<joined>と(?!は)|や|・|及び|および)"
)
_SINGLES_OUT = re.compile(r"[でに]?は|の(?:方|ほう)|だけ|のみ|なら|の(?:とき|時|場合)")
_AS_A_CAUSE = re.compile(r"によ[りっる]|のため|のせい|で(?![はも])")
_NOUN_PARTS = ("名詞", "接頭辞")
_FORMAL = ("形式名詞", "副詞的名詞")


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


def _is_nominal(token: Token) -> bool:
    part, kind = token.entry.part, token.entry.kind
    if part == "名詞":
        return kind not in _FORMAL and token.entry.word != EXISTS
    return part == "接頭辞" or kind.startswith("名詞性名詞") or (part == "特殊" and token.text.isalnum())


class _Sentence:
    def __init__(self, text: str, words: list[Token]) -> None:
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

    def _compound(self, at: int) -> tuple[list[Token], int]:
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
                at = at + 1 if is_particle else self._predicate(token, ending_after(self.text, self.words, at), at)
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
        ending = ending_after(self.text, self.words, end - 1)
        acts = is_verbal_noun(head) or is_directed(head.entry)
        prefixed = any(t.entry.part == "接頭辞" and t.text in "不無非未" for t in self.words[at:end])
        if ending.is_predicate or (acts and (is_directed(head.entry) or end == len(self.words))):
            if acts and inner.words and not head.entry.quantity and len(head.text) > 1:
                roles["owner"] = inner
            if not ending.is_predicate:
                causes = bool(_AS_A_CAUSE.match(self.text, self.words[end - 1].end))
                ending = Ending(end, link="cause" if causes else None, nominal=True)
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

    def _modified(self, ending: Ending) -> list[Token]:
        """The nouns that a predicate with this ending stands before, if any."""
        if ending.modifies and ending.end < len(self.words) and self.words[ending.end].entry.part in _NOUN_PARTS:
            return self._compound(ending.end)[0] or [self.words[ending.end]]
        return []

    def _subject(self, head: Token, ending: Ending, at: int) -> tuple[_Phrase | None, bool]:
        """What the predicate is said of, and whether it only describes the noun after it."""
        roles = self.clause.roles
        beside = next((p for role, p in roles.items() if role in ("subject", "owner") and p.last == at - 1), None)
        if nouns := self._modified(ending):
            described = _Phrase(frozenset(token.entry.word for token in nouns), head.start, at)
            if head.entry.part == "形容詞" and head.entry.word != EXISTS:
                return (beside, False) if beside and not nouns[-1].entry.quantity else (described, True)
            if not (beside or "subject" in roles or "object" in roles):
                return described, False
        own = beside or roles.get("object") or roles.get("subject") or roles.get("topic")
        return own or self.carried, False

    def _predicate(self, head: Token, ending: Ending, at: int) -> int:
        clause, roles = self.clause, self.clause.roles
        subject, describes = self._subject(head, ending, at)
        about = subject.words if subject else NO_WORDS
        than = roles["than"].words | roles["than"].owners if "than" in roles else NO_WORDS
        # 温まりやすい and 冷めやすい are both true of land.
        senses, opposites = (frozenset([head.entry.word]), NO_WORDS) if ending.of_ease else meaning(head.entry)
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

    def _close(self, statement: Statement, ending: Ending, subject: _Phrase | None) -> None:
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
    words = tokens(text, start, end, spellings)
    return _Sentence(text, words).read() if words else []
