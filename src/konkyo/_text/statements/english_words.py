"""English words by the part that they play in a clause. No tagger is needed: the small words are a closed set."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from snowballstemmer.english_stemmer import EnglishStemmer

from konkyo._text.statements.antonyms import ENGLISH, ends_by_word, other_ends
from konkyo._text.statements.record import NO_WORDS, Words

Role = Literal[
    "word", "label", "not", "no", "auxiliary", "modal", "the", "determiner", "pronoun", "preposition", "filler",
    "than", "and", "break", "if", "because", "so", "causes",
]  # fmt: skip

_CONTRACTED = "do does did is are was were has have had ca wo would could should must need ai"
_ROLES: dict[Role, str] = {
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


class Entry(NamedTuple):
    role: Role
    word: str
    senses: Words = NO_WORDS
    opposites: Words = NO_WORDS
    negative: bool = False
    """The word holds its own negation: incomplete."""


def stem(word: str) -> str:
    # A stemmer keeps its word in itself, so threads cannot share one.
    return word if word in _UNSTEMMED else str(EnglishStemmer().stemWord(_IRREGULAR.get(word, word)))


@cache
def _ends() -> dict[str, Words]:
    return ends_by_word(ENGLISH, stem)


@lru_cache(maxsize=1 << 16)
def entry(written: str) -> Entry:
    plain = re.sub("['’`´\"]", "'", unicodedata.normalize("NFKC", written).lower())
    plain = plain.replace("'", "") if plain.endswith("n't") else plain.partition("'")[0]
    if role := _ROLE_OF.get(plain):
        return Entry(role, plain)
    if len(plain) == 1 or plain[:1].isdigit():
        return Entry("label", plain)
    prefix = _NEGATIVE_PREFIX.match(plain)
    word = stem(plain[prefix.end() :] if prefix else plain)
    ends = _ends().get(word, NO_WORDS)
    return Entry("word", word, ends | {word}, other_ends(ends), bool(prefix))


def _slips(word: str) -> list[str]:
    """The word, and the word less each letter but its first. Two spellings one slip apart have one in common."""
    return [word, *(word[:at] + word[at + 1 :] for at in range(1, len(word)))]


def spellings_in(text: str) -> dict[str, str]:
    """The longer words of a text, by their slips."""
    words = [word for word in re.findall(r"[a-z]{6,}", text.lower()) if entry(word).role == "word"]
    forms = {form: word for word in words for form in (word, stem(word)) if len(form) >= 6}
    return {slip: word for form, word in forms.items() for slip in _slips(form)} | forms


def respelled(written: str, spellings: Mapping[str, str]) -> Entry:
    """The entry of the word that is meant: "postive" is the rubric's "positive"."""
    own = entry(written)
    if not spellings or len(written) < 5 or own.role != "word" or own.opposites or own.negative:
        return own
    slips = [*_slips(written.lower()), own.word]
    return next((entry(spellings[slip]) for slip in slips if slip in spellings), own)


def modal_in(word: str) -> str:
    """The modal verb in a small word, negative or not; else nothing."""
    plain = {"cannot": "can", "cant": "can", "wont": "will"}.get(word, word.removesuffix("nt"))
    return plain if _ROLE_OF.get(plain) == "modal" else ""


def beginnings(word: str) -> set[str]:
    """A text that holds the word in any form holds one of these."""
    root = stem(word)
    return {root[:-1] if root.endswith(("e", "i", "y")) and len(root) > 3 else root} | {
        form for form, base in _IRREGULAR.items() if base == root
    }
