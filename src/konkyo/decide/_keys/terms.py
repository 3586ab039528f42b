"""Judge an answer against a list of accepted terms.

Spelling may be just what a question tests, and a term that the key does not list may be a synonym that the examiner
did not think of. So unless the key says how strict to be, only a listed spelling and a pick among choices are settled.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Annotated, Self

import regex

from konkyo._core.keys import AnswerType, Judgement, Key, KeyField
from konkyo._core.messages import Text, join, tr
from konkyo._core.records import plain_number
from konkyo._core.rubric import Spelling
from konkyo._text.wording import in_one_width, visible
from konkyo._text.words import morphemes
from konkyo.decide._keys.answer_text import (
    Finding,
    Plain,
    core,
    doubt_in,
    doubtful,
    gives_up,
    in_hiragana,
    match,
    may_mean_giving_up,
    settled,
    unwrapped,
)
from konkyo.decide._keys.choices import AMONG, choices_of, series_of
from konkyo.decide._keys.units import read_unit

_LONGEST_TERM_IN_KANA = 24
_READING = 5
"""Its place in an entry of the Juman dictionary."""
# One key gives either of each pair, by the computer that it is pressed on.
_SAME_KEY = str.maketrans("’‘“”〜−", "''\"\"~-")
_QUOTED = regex.compile(r"(?|「([^「」]+)」|『([^『』]+)』|\"([^\"]+)\"|'((?:[^']|(?<=\w)'(?=\w))+)')")
_CLOSING_STOP = regex.compile(r"(?:。|(?<=[\p{Han}\p{Hiragana}\p{Katakana}ー」』])\.)\Z")
# The spaces in 1 1/2 and in ls -a are not mere spacing.
_SPACING = regex.compile(r"(?:(?<=\d)\s(?=\d)|(?<=\p{Latin})\s(?=[-/.]+\p{Latin}))(*SKIP)(*FAIL)|\s+")
_POWER = regex.compile(r"(?:\^|\*\*)(?|[({](-?\d+|\d?[+-]|\p{L})[)}]|())|の(\d+)乗")
_ALIKE = str.maketrans("〇◯", "○○")
_BRACED_POWER = regex.compile(r"(?<=\^)\{([^{}]+)\}")
_FRACTION = regex.compile(r"(\d+)分の(\d+)")
_SUBSCRIPT = regex.compile("[₀-₉]")
_CARET_AFTER_LETTER = regex.compile(r"(?<=\p{Latin})\^(?=\d|[+-])")
_CARET_OF_CHARGE = regex.compile(r"(?<=\p{Latin})\^(?=\d?[+-](?![\w(]))")
_DIGIT_AND_SIGN = regex.compile(r"\p{Latin}\d+[+-](?![\w(])")
_WORD = regex.compile(r"[\p{Latin}\p{Greek}]+")
_SIGN_OF_A_FORMULA = regex.compile(r"[=+/^*×·\p{Greek}]|\p{Latin}\d|\d\p{Latin}")
_SIGN_OF_CODE = regex.compile(r"\(\)|[_<>;]|\p{Latin}[.(\[]\p{Latin}{2}|\s-+\p{Latin}")
_SYMBOL = regex.compile(
    r".+\p{Lu}.*"  # NaCl, pH
    r"|(?i:[^aeiouy]+|(?:(.)\1)+|.?mol|k?cal)"  # km, the genotype aabb
)
_KANJI = regex.compile(r"\p{Han}")

# Terms among other words, and choices.
_NEAR = 0.6
_GLOSSED = regex.compile(r"([^()]+)\(([^()]+)\)")
_KEY_WRAPPING = regex.compile(r"(?|「([^「」]+)」|\(([^(),]+)\)|(.+?))[。.]?", regex.DOTALL)
_LIST = regex.compile(r"[、,/·&\n]|と(?!\p{Hiragana})|や(?!\p{Hiragana})|\band\b|[×-]□|□\ ?\(")
_SCRIPTS = [regex.compile(rf"[{script}]{{2}}") for script in (r"\p{Latin}\d", r"\p{Han}", r"\p{Katakana}ー")]
_CHOICES = (
    tuple("あいうえおかきくけこ"),
    tuple("abcdefgh"),
    tuple("123456789"),
    ("○〇◯", "×"),
    ("正", "誤"),
    (("true",), ("false",)),
    (("yes",), ("no",)),
)
"""Sets of choices, each with the ways to write it."""


_ACCEPT = KeyField(
    "terms",
    tr("Right answers"),
    tr("one a line"),
    tr("A match gets full marks at once. Width, quotation marks around it and a closing 。 make no difference."),
)
SPELLING = KeyField(
    "spelling",
    tr("Spelling"),
    options=(
        ("", tr("I decide each time"), tr("Any other spelling or term comes to you.")),
        (
            "exact",
            tr("Exactly as listed"),
            tr("Anything else gets the lowest score. For tests of spelling, and words copied from a passage."),
        ),
        (
            "loose",
            tr("Capitals and kana do not matter"),
            tr(
                "Katakana for hiragana, capitals and a closing です are all right. A misspelling or another term comes "
                "to you."
            ),
        ),
    ),
)
_PARTIAL = KeyField("scored_terms", tr("Answers for part of the points"), tr("one a line, as in “term: 1”"))
_REJECT = KeyField("terms", tr("Wrong answers"), tr("one a line; they get the lowest score at once"))


@dataclass(frozen=True)
class TermKey(Key):
    """A listed spelling gets the top score."""

    kind = "term"
    title = tr("A term or a choice")

    accept: Annotated[tuple[str, ...], _ACCEPT]
    spelling: Annotated[Spelling | None, SPELLING] = None
    """With None, an answer that is spelled otherwise goes to a person."""
    among: Annotated[tuple[str, ...], AMONG] = ()
    partial: Annotated[tuple[tuple[str, float], ...], _PARTIAL] = ()
    reject: Annotated[tuple[str, ...], _REJECT] = ()

    def compare(self, text: str, levels: Sequence[float]) -> Judgement:
        answer = Plain.of(text)
        return (_listed(self, answer) or _picked(self, answer) or _like_a_listed_term(self, answer)).on(levels)

    @property
    def answer_type(self) -> AnswerType:
        return "choice" if self.choices() else "term"

    @property
    def tests_spelling(self) -> bool:
        return self.spelling == "exact"

    def spellings(self) -> tuple[str, ...]:
        return (*self.accept, *dict(self.partial), *self.reject)

    def choices(self) -> tuple[str, ...]:
        return self.among or (() if self.tests_spelling else series_of(self.accept))

    def picks(self, text: str) -> tuple[str, ...] | None:
        return choices_of(self.choices()).picks(Plain.of(text)) if self.choices() else None

    def right_answer(self) -> str:
        return self.accept[0]

    def in_words(self) -> Text:
        partly = [tr("{term} earns {points}", term=term, points=plain_number(score)) for term, score in self.partial]
        wrong = [tr("not {term}", term=term) for term in self.reject]
        return with_conditions(either(self.accept), [*partly, *wrong], self.spelling)

    def implied_scores(self) -> set[float]:
        partly = {score for _, score in self.partial if score > 0}
        return {0, *partly, min(partly) + max(partly)} if partly else {0, 1}

    def faults(self, scores: Sequence[float]) -> Iterator[tuple[str, Text]]:
        if self.among and not any(map(choices_of(self.among).named, self.accept)):
            word = self.accept[0]
            yield "among", tr("The right answer “{word}” is not among the choices. Add it, or correct it.", word=word)
        seen = set(map(as_spelled, self.accept))
        for name, terms in (("partial", [term for term, _ in self.partial]), ("reject", self.reject)):
            for term in terms:
                if as_spelled(term) in seen:
                    yield name, tr("“{word}” is in the key twice. Keep one.", word=term)
                seen.add(as_spelled(term))
        for term, score in self.partial:
            if scores and score not in scores:
                points = plain_number(score)
                yield "partial", tr("“{word}” earns {points}, so add that to the scores.", word=term, points=points)

    def keeps_right_answer(self, old: Self) -> bool:
        return set(old.accept) <= set(self.accept)


def either(spellings: Sequence[str]) -> Text:
    return join(spellings, " or ", " または ")


def with_conditions(answer: Text, conditions: Sequence[Text], spelling: Spelling | None = None) -> Text:
    """Word a right answer, and after it how it is marked."""
    strictness = {"exact": tr("exactly as written"), "loose": tr("in any kana or capitals"), None: ""}[spelling]
    listed = join([*conditions, strictness], "; ", "・")
    return tr("{answer} ({conditions})", answer=answer, conditions=listed) if listed else answer


def _lesser(key: TermKey) -> list[tuple[str, float | None]]:
    """List the terms that do not get the top score, each with its score, or None if it is wrong."""
    return [*key.partial, *((term, None) for term in key.reject)]


def _scored(points: float | None, answer: Plain) -> Finding:
    return settled("rejected", "none", answer) if points is None else settled("partial", "part", answer, points)


def _listed(key: TermKey, answer: Plain) -> Finding | None:
    """Judge an answer that is spelled just as one of the key's terms is."""
    spelled = as_spelled(answer.source)
    if spelled in map(as_spelled, key.accept):
        return find_term(key, answer)
    return next((_scored(points, answer) for term, points in _lesser(key) if as_spelled(term) == spelled), None)


def _picked(key: TermKey, answer: Plain) -> Finding | None:
    """Judge an answer to a question that lists its choices. None leaves it to be compared as a term."""
    if not key.among or gives_up(answer.text):
        return None
    choices = choices_of(key.among)
    if (picks := choices.picks(answer)) is None:
        is_symbol = all(len(term) == 1 for term in key.accept)
        return doubtful("no_choice", "none", answer) if is_symbol else None
    right = set(map(choices.named, key.accept))
    if len(picks) > 1:
        return (doubtful if set(picks) <= right else settled)("several_choices", "none", answer)
    if picks[0] in right:
        return match(core(answer))
    partly = (_scored(points, answer) for term, points in key.partial if choices.named(term) == picks[0])
    return next(partly, settled("other_choice", "none", answer))


def _like_a_listed_term(key: TermKey, answer: Plain) -> Finding:
    found = find_term(key, answer)
    alike = {points for term, points in _lesser(key) if _loose_match(answer, _terms(TermKey((term,))))}
    if not alike or (key.tests_spelling and found.reason and found.reason.code == "key.not_exact"):
        return found
    # It may be a loose spelling of terms that earn different scores.
    if len(alike) > 1 or found.credit == "full":
        return doubtful("near_miss", "none", answer)
    points = alike.pop()
    is_certain = points is None or key.spelling == "loose"
    return _scored(points, answer) if is_certain else doubtful("spelling", "part", answer, points)


def as_spelled(text: str) -> str:
    """The text without what no question tests: width, outer spaces, quotation marks around it and a closing 。.

    >>> as_spelled(" 「ｶﾞﾗｽ」。"), as_spelled("ＮＯ³⁻"), as_spelled("I do.")
    ('ガラス', 'NO³⁻', 'I do.')
    """
    bare = regex.sub(r"[^\S\n]+", " ", in_one_width(visible(text)).translate(_SAME_KEY)).strip()
    inner = _CLOSING_STOP.sub("", bare).rstrip()
    while quoted := _QUOTED.fullmatch(inner):
        inner = _CLOSING_STOP.sub("", quoted[1].strip()).rstrip()
    return inner or bare


def _squeezed(text: str) -> str:
    """The text without spacing, with katakana as hiragana, and with one way to write a power or a fraction."""
    text = _POWER.sub(lambda power: f"^{power[1] or power[2] or ''}", _SPACING.sub("", text))
    return in_hiragana(_FRACTION.sub(r"\2/\1", _BRACED_POWER.sub(r"(\1)", text))).translate(_ALIKE)


def _is_loose_spelling_of(words: Plain, spelling: Plain) -> bool:
    """Whether they differ only in kana, spacing, the capitals of ordinary words, or how a power is typed."""
    given, wanted, case_counts = _squeezed(words.text), _squeezed(spelling.text), _case_counts(spelling.text)
    # In English a space parts words, and "everyday" is not "every day".
    if not case_counts and _WORD.findall(words.text.lower()) != _WORD.findall(spelling.text.lower()):
        return False
    if given == wanted:
        # The 2 of a key typed as Ca2+ may be a charge or a count.
        is_lowered = bool(_SUBSCRIPT.search(words.as_typed)) and not _SUBSCRIPT.search(spelling.as_typed)
        return not (is_lowered and _DIGIT_AND_SIGN.search(wanted))
    if "^" in wanted and "^" not in given:
        # cm3 and Ca2+ are how a keyboard writes cm³ and Ca²⁺, but x2 is not x².
        caret = _CARET_AFTER_LETTER if read_unit(spelling.text) else _CARET_OF_CHARGE
        return given == caret.sub("", wanted) and not _SUBSCRIPT.search(words.as_typed)
    if "^" in given and "^" not in wanted:
        # cm³ and Na⁺ will do for cm3 and Na+, but CO² and NO³⁻ are mistakes.
        caret = _CARET_AFTER_LETTER if given.islower() and read_unit(spelling.text) else _CARET_OF_CHARGE
        is_unclear = _SUBSCRIPT.search(spelling.as_typed) or _DIGIT_AND_SIGN.search(wanted)
        return wanted == caret.sub("", given) and not is_unclear
    return given.lower() == wanted.lower() and not case_counts


def _case_counts(spelling: str) -> bool:
    """Whether capitals matter. In units, formulae and code they do; in ordinary words they do not."""
    words = _WORD.findall(spelling)
    return (
        bool(_SIGN_OF_A_FORMULA.search(spelling) or _SIGN_OF_CODE.search(spelling))
        or all(len(word) <= 2 for word in words)
        or any(_SYMBOL.fullmatch(word) for word in words if len(word) > 1)
    )


def _is_in_kana(text: str, spelling: str) -> bool:
    """Whether the text is the term with some or all of its kanji in kana, as 光ごうせい is."""
    given, kanji = _squeezed(text), iter(_KANJI.findall(spelling))
    if len(given) > _LONGEST_TERM_IN_KANA or not _KANJI.search(spelling) or not regex.search(r"\p{Hiragana}", given):
        return False
    if not all(char in kanji for char in _KANJI.findall(given)):
        return False
    # Kana stand for each kanji that is left out, so an answer that only drops some is shorter than the term.
    if len(given) < len(_squeezed(spelling)):
        return False
    pattern = ".+".join(map(regex.escape, regex.split(r"\p{Han}+", given)))
    return bool(regex.fullmatch(pattern, reading_of(spelling)))


def reading_of(term: str) -> str:
    """Write a term in hiragana, by the dictionary."""
    entries = ((term[start:end], entry.split(",")[_READING]) for start, end, entry in morphemes(term, "juman"))
    return in_hiragana("".join(word if reading == "*" else reading for word, reading in entries))


@lru_cache(maxsize=256)
def _terms(key: TermKey) -> tuple[Plain, ...]:
    """The accepted terms, without the brackets and the full stop that they were listed with."""
    listed = map(Plain.of, key.accept)
    return tuple(term[slice(*found.span(1))] for term in listed if (found := _KEY_WRAPPING.fullmatch(term.text)))


def find_term(key: TermKey, answer: Plain) -> Finding:
    terms, words = _terms(key), core(answer)
    spellings, loosely = tuple(term.text for term in terms), _loose_match(answer, terms)
    if as_spelled(answer.source) in map(as_spelled, key.accept):
        return match(loosely or words or answer)
    if loosely and (key.spelling == "loose" or _is_symbol_of(loosely.text, answer.text, spellings)):
        return match(loosely)
    if gives_up(answer.text) and not any(map(may_mean_giving_up, spellings)):
        return settled("blank", "none")
    if _is_other_choice(words.text, spellings) and not _mention(answer, spellings):
        return settled("other_choice", "none", words)
    # The a for a key's A may be the same choice.
    if key.spelling == "exact" and not (len(words.text) == 1 and _is_a_choice(words.text, spellings)):
        return settled("not_exact", "none", answer)
    return doubtful("spelling", "full", answer) if loosely else _unlisted(words, spellings)


def _loose_match(answer: Plain, terms: tuple[Plain, ...]) -> Plain | None:
    """The part of the answer that is a listed term, if the rest only frames it."""

    def is_listed(words: Plain) -> bool:
        return any(_is_loose_spelling_of(words, term) for term in terms)

    # The innermost match makes the best evidence.
    if found := next(filter(is_listed, reversed(list(unwrapped(answer)))), None):
        return found
    # 光合成（こうごうせい）
    glossed = _GLOSSED.fullmatch((words := core(answer)).text)
    return words if glossed and all(is_listed(words[slice(*glossed.span(n))].strip()) for n in (1, 2)) else None


def _is_symbol_of(symbol: str, answer: str, spellings: tuple[str, ...]) -> bool:
    """Whether the answer is the key's choice, read loosely.

    But a key's い may be the reading of 胃, for which イ and いです may not do.
    """
    if in_hiragana(symbol) in spellings and regex.match(r"\p{Hiragana}", in_hiragana(symbol)):
        return "".join(filter(str.isalpha, answer)) in spellings and _is_a_choice(symbol, spellings)
    return len(symbol) == 1 and _is_a_choice(symbol, spellings)


def _is_a_choice(text: str, spellings: tuple[str, ...]) -> bool:
    return any(
        (given := _choice(choices, text)) is not None and given in (_choice(choices, word) for word in spellings)
        for choices in _CHOICES
    )


def _is_other_choice(text: str, spellings: tuple[str, ...]) -> bool:
    for choices in _CHOICES:
        given, *right = (_choice(choices, word) for word in (text, *spellings))
        if given is not None and None not in right:
            return bool(right) and given not in right
    return False


def _choice(choices: tuple[str | tuple[str, ...], ...], word: str) -> int | None:
    return next((index for index, written in enumerate(choices) if in_hiragana(word).lower() in tuple(written)), None)


def _unlisted(words: Plain, spellings: tuple[str, ...]) -> Finding:
    folded = _squeezed(words.text).lower()
    if any(folded == _squeezed(spelling).lower() for spelling in spellings):
        is_spaced_alike = any(words.text.lower().split() == spelling.lower().split() for spelling in spellings)
        return doubtful("case" if is_spaced_alike else "near_miss", "none", words)
    if any(_is_in_kana(words.text, spelling) for spelling in spellings):
        return doubtful("kana", "full", words)
    if mention := _mention(words, spellings):
        start, end = mention
        # A term's own ない or "or" is no doubt.
        rest = f"{words.text[:start]}□{words.text[end:]}"
        if doubt := doubt_in(rest):
            return doubtful(doubt, "none", words)
        return doubtful("extra_words", "none" if _LIST.search(rest) else "full", words[start:end])
    if any(SequenceMatcher(None, folded, _squeezed(spelling).lower()).ratio() >= _NEAR for spelling in spellings):
        return doubtful("near_miss", "none", words)
    return doubtful("unlisted", "none", words)


def _mention(words: Plain, spellings: tuple[str, ...]) -> tuple[int, int] | None:
    """Where a listed term stands as a word of its own, as in 光合成をする but not in 光合成色素."""
    text = words.text
    for spelling in sorted(spellings, key=len, reverse=True):
        for found in regex.finditer(f"(?i){regex.escape(in_hiragana(spelling))}", in_hiragana(text)):
            edges = (text[max(edge - 1, 0) : edge + 1] for edge in found.span())
            if not any(script.fullmatch(edge) for edge in edges for script in _SCRIPTS):
                return found.span()
    return None
