"""Prepare an answer for a key: one width and notation, without the words around it that change nothing."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

import regex

from konkyo._core.records import Span

# Text in one width and one notation, which remembers where each character was typed.


_PIECE = regex.compile(
    r"(?P<space>\s+)|(?P<invisible>[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}])|(?P<ring>[º˚゜])"
    r"|(?P<power>\p{Decomposition_Type=Super}+)|(?P<base>(?<=\p{Nd})[₀-₉]+)"
    r"|(?P<fraction>[¼-¾⅐-⅞])|(?P<circled>[⓪①-⑳㉑-㉟㊱-㊿])|.[\p{Mn}ﾞﾟ]{0,3}",
    regex.DOTALL,
)
_LOOKALIKES = str.maketrans("−‐‑‒–⁄∕’‘〜✕✖⨯∗⋅∙•・〔〕【】", "-----//''~×××*····[][]", "\ufe0e\ufe0f")
_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}


@dataclass(frozen=True, slots=True)
class Plain:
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
    """NFKC, except where it would join digits into another number: 10³, 10₂, 2½ and ①5."""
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
    return [answer, *unwrapped(answer)][-1]


def gives_up(text: str) -> bool:
    return bool(_GIVING_UP.fullmatch(text))


def may_mean_giving_up(term: str) -> bool:
    """Whether わかりません may be a right answer where this is one, as it is in a translation of "I don't know"."""
    return gives_up(term) or bool(_OF_KNOWING.search(term) or _DOUBTS["negation"].search(term))


def doubt_in(text: str) -> str | None:
    """The code of the first kind of doubt that the words raise."""
    return next((code for code, pattern in _DOUBTS.items() if pattern.search(text)), None)
