"""The statements of an English sentence. With no tagger, any word but a small one may be what its clause says."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import dropwhile, pairwise, takewhile
from typing import NamedTuple

from konkyo._text.statements.english_words import Entry, entry, modal_in, respelled
from konkyo._text.statements.record import NO_WORDS, Statement, Words

_TOKEN = re.compile(r"(?i:non-)?\w+(?:['’`´\"]\w+)?|[,:()]")
_VERBS = ("auxiliary", "modal", "not")
_CONTENT = ("word", "label")
# A negation reaches past these to the next word: "does not make a closed path".
_PASSED_THROUGH = frozenset(
    entry(word).word
    for word in [
        "make",
        "create",
        "form",
        "contain",
        "need",
        "think",
        "believe",
        "allow",
        "let",
        "appear",
        "keep",
        "longer",
    ]
)
_NO_DENIAL = re.compile(
    r"not (?:only|just|sure)\b|no (?:matter|doubt|wonder)\b|(?<=or )not\b(?! \w+ed\b)"
    r"|nothing but\b|no\s*(?:[,.!]|$|because|i\b)",
    re.IGNORECASE,
)
_DENIES_WHAT_FOLLOWS = re.compile(
    r"(?:(?:not|n\W?t) (?:true|the case|correct|think|believe|mean)|false|untrue|incorrect|wrong)(?: to say)? that$"
    r"|not because$",
    re.IGNORECASE,
)
_HINDERS = re.compile(r"\b(?:stop|prevent|keep|kept|block)\w*(?: \w+){1,4} $", re.IGNORECASE)
_FROM_DOING = re.compile(r"from \w+ing\b", re.IGNORECASE)
_LONGEST_CLAUSE = 40


class _Token(NamedTuple):
    start: int
    end: int
    entry: Entry


@dataclass
class _Clause:
    opener: str
    """The role of the word that opens it."""
    denied: bool = False
    tokens: list[_Token] = field(default_factory=list)


def _denies_a_verb(text: str, token: _Token, start: int) -> bool:
    """As in "fails to light", and "stops it from lighting"."""
    if token.entry.word == "from":
        return bool(_FROM_DOING.match(text, token.start) and _HINDERS.search(text, start, token.start))
    return token.entry.word == "fail" and text.startswith(" to ", token.end)


def _tokens(text: str, start: int, end: int, spellings: Mapping[str, str]) -> list[_Token]:
    tokens = [_Token(*match.span(), respelled(match[0], spellings)) for match in _TOKEN.finditer(text, start, end)]
    for at, token in enumerate(tokens):
        role, word = token.entry[:2]
        if role in ("not", "no") and _NO_DENIAL.match(text, token.start, end):
            tokens[at] = token._replace(entry=Entry("filler", word))
        elif _denies_a_verb(text, token, start):
            tokens[at] = token._replace(entry=Entry("not", word))
        elif word == "a" and at and tokens[at - 1].entry.role == "word":
            following = tokens[at + 1].entry.role if at + 1 < len(tokens) else "break"
            if following != "word" or text[token.start : token.end + 2].istitle() != text[token.start].isupper():
                tokens[at] = token._replace(entry=Entry("label", word))  # bulb A
    return tokens


def _clauses(text: str, tokens: list[_Token]) -> list[_Clause]:
    clauses = [_Clause("break")]
    for token in tokens:
        role, current = token.entry.role, clauses[-1]
        # "A and B are connected" is one clause, and "A is on and B is off" two.
        joins = role == "and" and any(
            t.entry.role in _VERBS or t.entry.opposites for t in current.tokens[2:] + current.tokens[1:2]
        )
        joins = joins and not any(t.entry.word == "between" for t in current.tokens[-6:])
        if joins or role in ("break", "if", "because", "so", "causes") or token.entry.word == "then":
            denied = bool(_DENIES_WHAT_FOLLOWS.search(text[max(0, token.end - 32) : token.end]))
            if denied:
                clauses.pop()
            if current.tokens or not clauses:
                clauses.append(_Clause(role, denied))
            elif role not in ("break", "and"):
                current.opener = role
            if role == "causes" and current.tokens and current.tokens[-1].entry.role == "not":
                clauses[-1].denied = True
        elif len(current.tokens) < _LONGEST_CLAUSE:
            current.tokens.append(token)
        else:
            clauses.append(_Clause("break", tokens=[token]))
    return [clause for clause in clauses if clause.tokens]


def _words(tokens: list[_Token]) -> Words:
    return frozenset(token.entry.word for token in tokens if token.entry.role in _CONTENT)


def _run(tokens: list[_Token], at: int) -> list[_Token]:
    """The next words that stand together, after any articles."""
    while at < len(tokens) and (tokens[at].entry.role in ("the", "determiner") or tokens[at].entry.word == "of"):
        at += 1
    end = at
    while end < len(tokens) and tokens[end].entry.role in _CONTENT:
        end += 1
    return tokens[at:end]


def _about(tokens: list[_Token], at: int, subject: Words) -> Words:
    """A direction is said of the words after it where there are any: "a closed path", "lowers the pressure"."""
    if tokens[at].entry.opposites:
        skips_in = at + 1 < len(tokens) and tokens[at + 1].entry.word == "in" and not subject
        run = dropwhile(lambda t: t.entry.opposites, _run(tokens, at + 1 + skips_in))
        if following := _words(list(takewhile(lambda t: not t.entry.opposites, run))):
            return following
    return subject


def _statements(clause: _Clause, carried: Words) -> tuple[list[Statement], Words]:
    """A clause's statements, and its subject."""
    tokens, roles = clause.tokens, [token.entry.role for token in clause.tokens]
    compared = roles.index("than") if "than" in roles else len(tokens)
    verb = next((at for at, role in enumerate(roles[:compared]) if role in _VERBS), None)
    everything, than = _words(tokens[:compared]), _words(tokens[compared:])
    # "Heats up faster than wood" compares how fast, and nothing else.
    measure = max((at for at in range(compared) if tokens[at].entry.opposites), default=None)
    if clause.opener != "and" or roles[0] in ("the", "determiner") or tokens[0].entry.word == "there":
        carried = NO_WORDS
    subject = carried if verb is None else _words(tokens[:verb]) or carried
    # "They cannot grow without light" holds only on a condition, as "if there is no light" does.
    conditional = clause.opener == "if" or ("not" in roles and any(t.entry.word == "without" for t in tokens))
    found: list[Statement] = []
    negation = tokens[0].start if clause.denied else None
    denied, in_scope, modal = clause.denied, False, ""
    for at, token in enumerate(tokens[:compared]):
        role, word, senses, opposites, negative = token.entry
        if role in ("not", "no"):
            # "can't get no light" and "neither … nor" deny once; "not without light" affirms.
            denied = not denied if role == "not" or word == "without" else True
            negation, in_scope = token.start if negation is None else negation, False
        modal = (modal_in(word) or modal) if role in _VERBS else modal
        if role != "word" or in_scope:
            continue
        in_subject = verb is not None and at < verb
        if in_subject and not opposites and not (denied and not clause.denied):
            continue
        own = subject if verb is not None and not in_subject else _words(tokens[:at]) or carried
        about = _about(tokens, at, own) - {word}
        picks_out = at > 0 and roles[at - 1] == "the" and not denied
        last = tokens[-1] if len(tokens) - at <= 4 else (_run(tokens, at)[:3] or [token])[-1]
        start = tokens[0].start if at <= 8 else token.start if negation is None else negation
        found.append(Statement(
            word, senses, opposites, denied != negative, (start, last.end), tokens[0].start, about,
            everything - about - {word}, than if at == measure else NO_WORDS,
            case=everything - {word}, supposed=conditional or picks_out, names=picks_out,
            modal="" if in_subject else modal,
        ))  # fmt: skip
        # The rest of a denied clause is neither affirmed nor denied.
        whole_clause = in_subject or (clause.denied and verb is None)
        in_scope = denied and word not in _PASSED_THROUGH and not whole_clause
    head = next((token for token in reversed(tokens[: verb or 0]) if token.entry.role == "word"), None)
    if denied and head and not any(t.entry.role == "word" and t.start > (negation or 0) for t in tokens):
        # "The reason is not": the negation has only its subject to fall on.
        word, span = head.entry.word, (tokens[0].start, tokens[-1].end)
        found.append(Statement(
            word, frozenset([word]), NO_WORDS, True, span, span[0], supposed=conditional, modal=modal
        ))  # fmt: skip
    return found, subject if verb is not None else _words(_run(tokens, 0)[:-1]) or carried


def english_statements(text: str, start: int, end: int, spellings: Mapping[str, str]) -> list[Statement]:
    clauses = _clauses(text, _tokens(text, start, end, spellings))
    groups, subject = [], NO_WORDS
    for clause in clauses:
        own, subject = _statements(clause, subject)
        groups.append(own)
    for at, (first, second) in enumerate(pairwise(clauses)):
        passive = second.opener == "causes" and second.tokens[0].entry.word == "by"
        if second.opener in ("because", "if") or passive:
            causes, effect = groups[at + 1], first
        elif second.opener in ("so", "causes") or first.opener == "if" or (at == 0 and first.opener == "because"):
            causes, effect = groups[at], second
        else:
            continue
        for cause in causes:
            cause.effect = effect.tokens[0].start
    return [statement for group in groups for statement in group]
