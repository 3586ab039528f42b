"""The words around an answer: those that change nothing, and those that put it in doubt."""

from __future__ import annotations

from collections.abc import Iterator

import regex

from konkyo.decide._keys.plain import Plain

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
