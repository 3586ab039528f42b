"""An answer as a key reads it: in one width and notation, without the words around it, and with what is found in it."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import regex

from konkyo._core.keys import Judgement
from konkyo._core.messages import Text, tr
from konkyo._core.records import Reason, Span

_PIECE = regex.compile(
    r"(?P<space>\s+)|(?P<invisible>[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}])|(?P<ring>[º˚゜])"
    r"|(?P<power>\p{Decomposition_Type=Super}+)|(?P<base>(?<=\p{Nd})[₀-₉]+)"
    r"|(?P<fraction>[¼-¾⅐-⅞])|(?P<circled>[⓪①-⑳㉑-㉟㊱-㊿])|.[\p{Mn}ﾞﾟ]{0,3}",
    regex.DOTALL,
)
_LOOKALIKES = str.maketrans("−‐‑‒–⁄∕’‘〜✕✖⨯∗⋅∙•・〔〕【】", "-----//''~×××*····[][]", "\ufe0e\ufe0f")
_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}

# The words around an answer: those that change nothing, and those that put it in doubt.
ANNOUNCEMENT = (
    r"(?:[(\[](?:答え?|こたえ)[)\]]|(?:答え|こたえ|解答|回答|正解|答)(?:は、?|\s?[:.、=…]+|(?![\p{Hiragana}]))"
    r"|(?i:\b(?:(?:the|my)\s)?(?:final\s)?ans(?:wer)?\b(?:\sis\b)?\s?[:.=]?))"
)

_OPENING = regex.compile(
    rf"{ANNOUNCEMENT}|(?:それ|これ)は、?|A[.:]\s?(?=[^\x00-\x7f]|\d)|(?i:it(?:'s|\sis)(?:\scalled)?\s)"
)
_CLOSING = regex.compile(
    # After a lone letter or a digit, ! is a factorial; several dots say that a decimal goes on.
    r"(?:[。、,]|(?<!\.)\.|(?<=\p{L}\p{L})!+|です|でした|である|(?<!\p{Hiragana})だ|[にと]な(?:る|ります|った|りました)"
    r"|と(?:いう|言う|いいます|言います|[呼よ](?:ぶ|びます|ばれる|ばれます))|[….·]*\s?[(\[]答え?[)\]])\Z"
)
# Brackets around a comma are an interval or a point, and their shape matters.
_ENCLOSED = regex.compile(r"「[^「」]+」|『[^『』]+』|\"[^\"]+\"|“[^“”]+”|'[^']+'|\([^(),]+\)|\[[^\[\],]+\]")

_GIVING_UP = regex.compile(
    r"(?i)(?:(?:わか|分か|分|解|判)(?:りません(?:でした)?|らない(?:です)?|らなかった|らん)|忘れました|無回答|未回答"
    r"|(?:i\s)?(?:don'?t|do\snot)\sknow|idk|no\sidea)[。.!]*"
)
_OF_KNOWING = regex.compile(
    r"(?i)[知し][らり]|[分解判わ]か?[らり]|存じ|忘|わすれ|覚え|不[明知詳]|[未無][知回解]|know|idea|forg[eo]t|idk|\S+\s\S+\s"
)
_DOUBTS = {
    "negation": regex.compile(
        r"(?:では|じゃ|で)?(?:な[いく]|無[いく]|なかった|(?:あり)?ません)|以外|違[ういっ]|ちが[ういっ]|誤[りっ答]|不正解|≠|!="
        r"|(?i:\b(?:not|no|never|neither|nor|cannot|except|wrong|incorrect|false|\w+n't|isnt)\b)"
    ),
    "range": regex.compile(
        r"以[上下内]|未満|超え|より(?:大|小|多|少|高|低)|[<>≤≥≦≧±]|\+/?-|~|(?<=\d\D{0,6})から(?=\s?\d)"
        r"|(?i:\b(?:between|at\s(?:least|most)|(?:more|less|greater|fewer)\sthan|up\sto|(?<=\d\s)to(?=\s\d))\b)"
    ),
    "hedge": regex.compile(
        r"または|又は|もしくは|あるいは|どちらか|かも|かな(?!\p{Hiragana})|たぶん|多分|おそらく|と思[ういっ]|だろう|でしょう|\?"
        r"|(?<=\P{Hiragana})と?か(?!\p{Hiragana})"
        r"|(?i:\b(?:or|either|maybe|perhaps|probably|possibly|might|i\s(?:think|guess))\b)"
    ),
}

# What a key can find, in a teacher's words.
Credit = Literal["full", "part", "none"]
"""`part` is for such an answer as the right number with no unit or a wrong one."""

_LONGEST_QUOTATION = 40
_MESSAGES: dict[str, Callable[[str], Text]] = {
    "blank": lambda _: tr("No answer is given."),
    "long": lambda _: tr("The answer is too long to compare with the key."),
    "no_scale": lambda _: tr("The criterion has only one score. Give it its scores in the rubric, such as 0 and 1."),
    "negation": lambda words: tr("The answer denies something: “{words}”.", words=words),
    "hedge": lambda words: tr("The answer does not commit to one thing: “{words}”.", words=words),
    "range": lambda words: tr("The answer gives a range or a limit: “{words}”.", words=words),
    "extra_words": lambda words: tr("The answer has other words besides “{words}”.", words=words),
    "case": lambda words: tr("“{words}” differs from the key in its capital letters.", words=words),
    "spelling": lambda words: tr(
        "“{words}” is the key's term, written another way. Set the key's spelling to say whether that matters.",
        words=words,
    ),
    "not_exact": lambda words: tr("“{words}” is not written exactly as the key is.", words=words),
    "kana": lambda words: tr("“{words}” has kana where the key has kanji.", words=words),
    "near_miss": lambda words: tr("“{words}” is close to the key, but not the same.", words=words),
    "unlisted": lambda words: tr(
        "“{words}” is not in the key. If it is another way to say the right answer, add it.", words=words
    ),
    "other_choice": lambda words: tr("“{words}” is not the right choice.", words=words),
    "no_number": lambda _: tr("No number could be read in the answer."),
    "no_result": lambda words: tr("The working has no result: “{words}”.", words=words),
    "unreduced": lambda words: tr("The fraction “{words}” is not in its lowest terms.", words=words),
    "two_results": lambda words: tr("The answer has another value besides “{words}”.", words=words),
    "two_readings": lambda words: tr("“{words}” can be read as more than one number.", words=words),
    "rounding": lambda words: tr("“{words}” may differ from the key only by rounding.", words=words),
    "different_number": lambda words: tr("“{words}” is not the right value.", words=words),
    "other_unit": lambda words: tr("“{words}” is the right quantity in another unit.", words=words),
    "unclear_unit": lambda words: tr("It is not certain whether the unit of “{words}” will do.", words=words),
    "no_unit": lambda words: tr("The number “{words}” is right, but has no unit.", words=words),
    "wrong_unit": lambda words: tr("The number in “{words}” is right, but the unit is not.", words=words),
    "number_alone": lambda words: tr(
        "“{words}” has the right number without the right unit, and the rubric gives no score for that.", words=words
    ),
    "partial": lambda words: tr("“{words}” is listed in the key for part of the points.", words=words),
    "rejected": lambda words: tr("“{words}” is listed in the key as wrong.", words=words),
    "off_scale": lambda words: tr(
        "“{words}” earns part of the points, but that score is not on the scale.", words=words
    ),
    "no_choice": lambda words: tr("“{words}” could not be read as one of the choices.", words=words),
    "several_choices": lambda words: tr("“{words}” gives more than one choice.", words=words),
    "unclear_items": lambda words: tr(
        "Some of “{words}” could not be compared with the key's items for certain.", words=words
    ),
    "repeated": lambda words: tr("“{words}” gives the same item twice.", words=words),
    "too_many": lambda words: tr("“{words}” gives more items than were asked for.", words=words),
    "too_few": lambda words: tr("“{words}” leaves a place out, and it is not clear which.", words=words),
    "some_items": lambda words: tr("“{words}” has only some of the items right.", words=words),
    "other_items": lambda words: tr("“{words}” is not the right set of items.", words=words),
    "other_order": lambda words: tr("“{words}” is not in the right order.", words=words),
    "other_figures": lambda words: tr(
        "“{words}” has the right value, but not the significant figures that were asked for.", words=words
    ),
    "unclear_figures": lambda words: tr(
        "It is not certain how “{words}” should be marked for its significant figures.", words=words
    ),
    "no_formula": lambda words: tr("“{words}” could not be read as a formula.", words=words),
    "other_form": lambda words: tr("“{words}” may have the key's value, but is in another form.", words=words),
    "other_letters": lambda words: tr("“{words}” has a letter that the key does not.", words=words),
    "other_statement": lambda words: tr(
        "“{words}” is not set out as the key is, so their values were not compared.", words=words
    ),
    "unclear_formula": lambda words: tr(
        "“{words}” may be right, depending on how far a fraction, a root or a power reaches.", words=words
    ),
    "formula_unit": lambda words: tr("The formula “{words}” is right, but has no unit.", words=words),
}
"""By code: from the words that were compared to the reason."""


@dataclass(frozen=True, slots=True)
class Plain:
    """Text in one width and one notation, which remembers where each character was typed."""

    text: str
    places: tuple[Span, ...]
    source: str

    @classmethod
    def of(cls, source: str) -> Plain:
        pieces = [(_plain(piece), piece.span()) for piece in _PIECE.finditer(source)]
        places = tuple(span for text, span in pieces for _ in text)
        return cls("".join(text for text, _ in pieces), places, source).strip()

    def __bool__(self) -> bool:
        return bool(self.text)

    def __getitem__(self, part: slice) -> Plain:
        return Plain(self.text[part], self.places[part], self.source)

    def strip(self) -> Plain:
        return self[len(self.text) - len(self.text.lstrip()) : len(self.text.rstrip())]

    @property
    def span(self) -> Span:
        return self.places[0][0], self.places[-1][1]

    @property
    def as_typed(self) -> str:
        return self.source[slice(*self.span)] if self.text else ""


def _plain(piece: regex.Match[str]) -> str:
    """Normalise by NFKC, except where that would join digits into another number: 10³, 10₂, 2½ and ①5."""
    text = unicodedata.normalize("NFKC", piece[0]).translate(_LOOKALIKES)
    match piece.lastgroup:
        case "space":
            return "\n" if "\n" in text or "\r" in text else " "
        case "invisible":
            return ""
        case "power":
            return f"^({text})" if regex.search(r"\w[+-]\w", text) else f"^{text}"
        case "base":
            return f"_{text}"
        case "fraction":
            return f" {text}"
        case "circled":
            return f"({text})"
        case "ring":
            return "°"
    return text


def plain_text(text: str) -> str:
    return Plain.of(text).text


def in_hiragana(text: str) -> str:
    return text.translate(_HIRAGANA)


def unwrapped(answer: Plain) -> Iterator[Plain]:
    """The answer, and then what is left as each of 答え, です, a full stop and quotation marks comes off."""
    while answer:
        yield answer
        if _ENCLOSED.fullmatch(answer.text):
            answer = answer[1:-1].strip()
        elif closing := _CLOSING.search(answer.text):
            answer = answer[: closing.start()].strip()
        elif opening := _OPENING.match(answer.text):
            answer = answer[opening.end() :].strip()
        else:
            return


def core(answer: Plain) -> Plain:
    """The answer without any of the words around it."""
    return [answer, *unwrapped(answer)][-1]


def gives_up(text: str) -> bool:
    return bool(_GIVING_UP.fullmatch(text))


def may_mean_giving_up(term: str) -> bool:
    """Whether わかりません may be a right answer where this is one, as it is in a translation of "I don't know"."""
    return gives_up(term) or bool(_OF_KNOWING.search(term) or _DOUBTS["negation"].search(term))


def doubt_in(text: str) -> str | None:
    """The code of the first kind of doubt that the words raise."""
    return next((code for code, pattern in _DOUBTS.items() if pattern.search(text)), None)


@dataclass(frozen=True, slots=True)
class Finding:
    credit: Credit
    settled: bool
    reason: Reason | None
    words: Plain | None
    """The part of the answer that was compared with the key."""
    points: float | None = None
    """The score for part credit, if the key gives one."""

    def on(self, levels: Sequence[float]) -> Judgement:
        """Place the finding on a scale."""
        lowest = min(levels)
        part = self.points if self.points is not None and self.points in levels else None
        if self.credit == "part" and part is None:
            return Judgement(lowest, False, _reason("off_scale", self.words) if self.settled else self.reason)
        score = max(levels) if self.credit == "full" else lowest if part is None else part
        evidence = (self.words.span,) if self.words and score > lowest else ()
        return Judgement(score, self.settled, self.reason, evidence)


def match(words: Plain) -> Finding:
    return Finding("full", True, None, words)


def settled(code: str, credit: Credit, words: Plain | None = None, points: float | None = None) -> Finding:
    return Finding(credit, True, _reason(code, words), words, points)


def doubtful(code: str, credit: Credit, words: Plain | None = None, points: float | None = None) -> Finding:
    return Finding(credit, False, _reason(code, words), words, points)


def _reason(code: str, words: Plain | None) -> Reason:
    typed = "".join(char for char in " ".join(words.as_typed.split()) if char.isprintable()) if words else ""
    quoted = typed if len(typed) <= _LONGEST_QUOTATION else typed[:_LONGEST_QUOTATION] + "…"
    return Reason(f"key.{code}", _MESSAGES[code](quoted))
