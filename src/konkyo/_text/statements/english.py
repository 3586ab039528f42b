"""Find the statements of an English sentence, with no tagger."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import dropwhile, pairwise, takewhile
from typing import Literal, NamedTuple

from snowballstemmer.english_stemmer import EnglishStemmer

from konkyo._text.statements.record import ENGLISH, NO_WORDS, Statement, Words, ends_by_word, other_ends

_Role = Literal[
    "word", "label", "not", "no", "auxiliary", "modal", "the", "determiner", "pronoun", "preposition", "filler",
    "than", "and", "break", "if", "because", "so", "causes",
]  # fmt: skip

# Words, by the part that they play in a clause. No tagger is needed: the small words are a closed set.
_CONTRACTED = "do does did is are was were has have had ca wo would could should must need ai"
_ROLES: dict[_Role, str] = {
    "not": "not never cannot hardly scarcely barely rarely seldom unable " + _CONTRACTED.replace(" ", "nt ") + "nt",
    "no": "no none nothing nobody neither nor without lack lacks lacking lacked",
    "auxiliary": "am is are was were be been being do does did has have had having get gets got getting become becomes"
    " became stay stays stayed remain remains go goes went going seem seems able",
    "modal": "will would shall should can could may might must",
    "the": "the this these those its their his her our my your",
    "determiner": "a an some any each every all both another other one such many much",
    "pronoun": "i you he she it we they there them us me him itself themselves something anything everything",
    "preposition": "of in on at to by for from with within into onto through between among about as over under across"
    " along around during toward towards per off out like",
    "filler": "very too also really just still even only always ever quite actually then now yet anymore again well"
    " completely fully directly necessarily either usually often rather",
    "than": "than",
    "and": "and or",
    "break": "but however although though whereas while which who whom whose that what how why where instead , : ( )",
    "if": "if unless when whenever whether until once otherwise",
    "because": "because since cuz becuase due",
    "so": "so therefore thus hence",
    "causes": "cause causes caused causing",
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split()}
_NEGATIVE_PREFIX = re.compile(
    r"non-?(?=\w{4})|un(?!der|i[tfvoq]|less|til)(?=\w{4})|dis(?=agree|connect|appear|like|prove|obey|allow|honest|similar)"
    r"|in(?=complet|correct|solub|depend|visib|activ|accura|effect|effic|suffic|valid|abil|consist|direct|organic)"
    r"|im(?=possib|perm|pur|balanc|mobil)|ir(?=regular|relevan|revers)|il(?=legal)"
)
NEGATION = re.compile(
    rf"\b(?:(?:{'|'.join((_ROLES['not'] + ' ' + _ROLES['no']).split())}|false|fail\w*|from \w+ing)\b"
    rf"|{_NEGATIVE_PREFIX.pattern})|n\W?t\b(?<=\Wt)"
)
"""Every text in lower case that has a negation matches."""

_IRREGULAR = {
    "made": "make", "lit": "light", "knew": "know", "known": "know", "took": "take", "taken": "take", "gave": "give",
    "given": "give", "said": "say", "told": "tell", "ate": "eat", "eaten": "eat", "kept": "keep", "held": "hold",
    "stuck": "stick", "saw": "see", "seen": "see", "felt": "feel", "found": "find", "sent": "send", "ran": "run",
}  # fmt: skip
# Stemming would merge these with words that mean something else: position, difference, heat, close to.
_UNSTEMMED = frozenset(["positive", "negative", "heated", "acidic", "different", "later"])

# Clauses. With no tagger, any word but a small one may be what its clause says.
_TOKEN = re.compile(r"(?i:non-)?\w+(?:['’`´\"]\w+)?|[,:()]")
_VERBS = ("auxiliary", "modal", "not")
_CONTENT = ("word", "label")
_LIGHT_WORDS = "make create form contain need think believe allow let appear keep longer"
"""A negation reaches past these to the next word: "does not make a closed path"."""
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


class Entry(NamedTuple):
    role: _Role
    word: str
    senses: Words = NO_WORDS
    opposites: Words = NO_WORDS
    negative: bool = False
    """The word holds its own negation: incomplete."""


def _stem(word: str) -> str:
    # A stemmer keeps its word in itself, so threads cannot share one.
    return word if word in _UNSTEMMED else str(EnglishStemmer().stemWord(_IRREGULAR.get(word, word)))


@cache
def _ends() -> dict[str, Words]:
    return ends_by_word(ENGLISH, _stem)


@lru_cache(maxsize=1 << 16)
def entry(written: str) -> Entry:
    plain = re.sub("['’`´\"]", "'", unicodedata.normalize("NFKC", written).lower())
    plain = plain.replace("'", "") if plain.endswith("n't") else plain.partition("'")[0]
    if role := _ROLE_OF.get(plain):
        return Entry(role, plain)
    if len(plain) == 1 or plain[:1].isdigit():
        return Entry("label", plain)
    prefix = _NEGATIVE_PREFIX.match(plain)
    word = _stem(plain[prefix.end() :] if prefix else plain)
    ends = _ends().get(word, NO_WORDS)
    return Entry("word", word, ends | {word}, other_ends(ends), bool(prefix))


@cache
def _passed_through() -> Words:
    return frozenset(entry(word).word for word in _LIGHT_WORDS.split())


def _slips(word: str) -> list[str]:
    """The word, and the word less each letter but its first. Two spellings one slip apart have one in common."""
    return [word, *(word[:at] + word[at + 1 :] for at in range(1, len(word)))]


def spellings_in(text: str) -> dict[str, str]:
    """The longer words of a text, by their slips."""
    words = [word for word in re.findall(r"[a-z]{6,}", text.lower()) if entry(word).role == "word"]
    forms = {form: word for word in words for form in (word, _stem(word)) if len(form) >= 6}
    return {slip: word for form, word in forms.items() for slip in _slips(form)} | forms


def _respelled(written: str, spellings: Mapping[str, str]) -> Entry:
    """The entry of the word that is meant: "postive" is the rubric's "positive"."""
    as_written = entry(written)
    if not spellings or len(written) < 5 or as_written.role != "word" or as_written.opposites or as_written.negative:
        return as_written
    slips = [*_slips(written.lower()), as_written.word]
    return next((entry(spellings[slip]) for slip in slips if slip in spellings), as_written)


def _modal_in(word: str) -> str:
    """The modal verb in a small word, negative or not; else nothing."""
    plain = {"cannot": "can", "cant": "can", "wont": "will"}.get(word, word.removesuffix("nt"))
    return plain if _ROLE_OF.get(plain) == "modal" else ""


def beginnings(word: str) -> set[str]:
    """A text that holds the word in any form holds one of these."""
    root = _stem(word)
    return {root[:-1] if root.endswith(("e", "i", "y")) and len(root) > 3 else root} | {
        form for form, base in _IRREGULAR.items() if base == root
    }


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
    """Whether the token serves as a negation, as in "fails to light" and "stops it from lighting"."""
    if token.entry.word == "from":
        return bool(_FROM_DOING.match(text, token.start) and _HINDERS.search(text, start, token.start))
    return token.entry.word == "fail" and text.startswith(" to ", token.end)


def _tokens(text: str, start: int, end: int, spellings: Mapping[str, str]) -> list[_Token]:
    tokens = [_Token(*match.span(), _respelled(match[0], spellings)) for match in _TOKEN.finditer(text, start, end)]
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
    """What a word is said of: the subject or, for a direction, any words after it ("lowers the pressure")."""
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
        modal = (_modal_in(word) or modal) if role in _VERBS else modal
        if role != "word" or in_scope:
            continue
        in_subject = verb is not None and at < verb
        if in_subject and not opposites and not (denied and not clause.denied):
            continue
        said_of = subject if verb is not None and not in_subject else _words(tokens[:at]) or carried
        about = _about(tokens, at, said_of) - {word}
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
        in_scope = denied and word not in _passed_through() and not whole_clause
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
        found, subject = _statements(clause, subject)
        groups.append(found)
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
