"""Read what a guide takes off for length, ending and required words, as the rubric's rules."""

from __future__ import annotations

import re
from dataclasses import dataclass

from konkyo._core.rubric import FullStop, LengthLimit, Penalty, RequiredEnding, RequiredWords, Rule
from konkyo._text.guides.layout import MARKS, NUMBER, QUOTED, in_plain_form, masked, number_of

_MINUS = re.compile(
    rf"(?:-|(?:▲|マイナス|減点) ?)({NUMBER}){MARKS}|({NUMBER})点(?:ずつ|を)?(?:減|引)|(?:^|[ (は])[-▲](\d)\)?$|\b"
    rf"(?:deduct|subtract|lose|loses|minus|take off|penali[sz]e(?: by)?|remove) ({NUMBER}|a\b)|({NUMBER}){MARKS} "
    r"(?:off|(?:is |are )?(?:deducted|lost))",
    re.I,
)
_ZERO = re.compile(
    r"(?<![\d.])0点|不可|不正解|誤答|採点(?:しない|対象外|の対象と?しない)|得点なし|無得点|×|\bno (?:marks?|credit"
    r"|points)\b|\b(?:scores?|gets?|earns?|receives?|award|give) (?:0|zero|nothing)\b|\b(?:0|zero) (?:marks|points)\b",
    re.I,
)
_VAGUE = re.compile(
    r"減点(?!しない|なし|せず|の対象と?しない|は(?:しない|なし))|(?<!not )\b(?:deduct|penali[sz]e)", re.I
)
_SIZE = r"(\d{1,4}|[一二三四五六七八九]?[十百][一二三四五六七八九十]{0,3})"
_UNIT = r" ?(?:文?字|語|words?|characters?)"
_ENDING = re.compile(r"文末|結び|結ん|で終わ|で終え|末尾|\bend(?:s|ing)? (?:with|in)\b", re.I)
_LACKS = re.compile(
    r"(?:使[っわ]|用い|含[まん]|入っ|使用[しさ])[ぁ-ん]*(?:ない|なけれ)|[がの](?:な|無)(?:い|けれ)|なし|未使用|不使用"
    r"|欠[けく落]|抜け|不足|\b(?:not (?:use|include|contain|appear)\w*|missing|omit\w*|without|lack\w*|absent"
    r"|fails? to)\b|\bmust\b.*\b(?:or|otherwise)\b",
    re.I,
)
_NAMES_WORDS = re.compile(
    r"指定(?:され[たる])?語|キーワード|」(?:という|の)(?:[2-5二三]つ?の?)?(?:語|言葉)|」を(?:必ず)?(?:使|用い)|\b"
    r"(?:words?|terms?|keywords?)\b"
)
_OTHERWISE = re.compile(
    r"^(?:そうでな|それ以外|これ以外|でな|な(?:い|けれ)|守|満たさ|違反|従)|\b(?:otherwise|if not|if it does not)\b",
    re.I,
)


def _size(text: str) -> int:
    if text.isdigit():
        return int(text)
    total = digit = 0
    for char in text:
        if char in "十百":
            total, digit = total + (digit or 1) * (10 if char == "十" else 100), 0
        else:
            digit = "一二三四五六七八九".index(char) + 1
    return total + digit


def _first_size(pattern: str, text: str) -> int | None:
    found = re.search(pattern, text, re.I)
    return _size(next(filter(None, found.groups()))) if found else None


def _limits(text: str) -> tuple[int | None, int | None]:
    """The least and the most that a text asks for."""
    least = _first_size(rf"{_SIZE}{_UNIT}以上|{_SIZE}(?:{_UNIT})?[~-]\d+{_UNIT}|at least {_SIZE}{_UNIT}", text)
    most = _first_size(
        rf"{_SIZE}{_UNIT}(?:以内|以下|まで| or (?:fewer|less)| max)|[~-]{_SIZE}{_UNIT}|(?:no more than|at most|up to"
        rf"|within|max(?:imum)?(?: of)?) {_SIZE}{_UNIT}|(?:word )?limit(?: is|:| of)? {_SIZE}",
        text,
    )
    return least, most


def penalty_in(text: str) -> Penalty | None:
    if found := _MINUS.search(text):
        return number_of(next(filter(None, found.groups()))) or None
    return "zero" if _ZERO.search(masked(text)) else None


def is_deduction(text: str) -> bool:
    return bool(_MINUS.search(text) or _VAGUE.search(masked(text)))


@dataclass
class Demands:
    """What the question and its guide ask of an answer's form. A penalty often stands in a later sentence."""

    prompt: str
    stated: str = ""
    """The guide's last sentence that asked for a form and named no penalty."""

    def states_form(self, text: str) -> bool:
        """Whether a sentence with no penalty asks for a length, an ending or certain words."""
        asks = re.search(
            r"指定語|必ず|(?:使う|用いる|使用する)こと|\bmust (?:use|include|contain)|required (?:word|term)",
            text,
            re.I,
        )
        return bool(any(_limits(text)) or _ENDING.search(text) or (asks and _NAMES_WORDS.search(text)))

    def rules(self, text: str, penalty: Penalty) -> list[Rule]:
        """The rules that a sentence with this penalty lays down. None, if it takes a person to apply."""
        if self.stated and _OTHERWISE.search(text):
            text = (
                f"{self.stated} でない {text} 字数制限に反する"
                if any(_limits(self.stated))
                else f"{self.stated} がない {text}"
            )
        found = (self._length(text, penalty), self._ending(text, penalty), self._words(text, penalty))
        lacks_stop = re.search(r"句点|「。」|full stop|final period", text) and re.search(
            f"{_LACKS.pattern}|忘れ|\\bnot?\\b", text
        )
        return [rule for rule in (*found, FullStop(penalty) if lacks_stop else None) if rule]

    def _length(self, text: str, penalty: Penalty) -> Rule | None:
        if re.search(rf"{_UNIT}(?:につき|ごと)|(?:every|each|per) \d*{_UNIT} over", text):
            return None
        asked = f"{text} {self.stated} {in_plain_form(self.prompt)}"
        least, most = _limits(f"{self.stated} {in_plain_form(self.prompt)}")
        maximum = _first_size(
            rf"{_SIZE}{_UNIT}(?:を|より)?(?:超|こえ|越え|オーバー|多)|(?:over|(?:more|longer) than"
            rf"|exceed\w*) {_SIZE}{_UNIT}",
            text,
        )
        minimum = _first_size(
            rf"{_SIZE}{_UNIT}(?:未満|に満たな|に達しな|より少)|(?:under|(?:fewer|less|shorter) than) {_SIZE}{_UNIT}",
            text,
        )
        if re.search(
            r"(?:以[内上下]|字)(?:でな|になって|に収ま)|字数[がの]?(?:制限|指定|条件)?[にをの](?:反|守|満たさ|違反"
            r"|過不足|合わ)|範囲外|字数違反|\bmust\b.*\bor\b",
            text,
        ):
            minimum, maximum = _limits(text) if any(_limits(text)) else (least, most)
        elif over := _first_size(rf"{_SIZE}{_UNIT}以上(?:の|は|だ|な)", text):
            maximum = over - 1
        elif under := _first_size(rf"{_SIZE}{_UNIT}以下(?:の|は|だ|な)", text):
            minimum = under + 1
        if not maximum and re.search(
            r"超過|オーバー|(?:^|(?:字数|制限|以内)\)?を?)(?:超|こ|越)え|\blonger answers|(?:over|exceed\w*) the "
            r"(?:word )?limit|too long",
            text,
        ):
            maximum = _limits(text)[1] or most
        if not minimum and most and (part := re.search(r"(?:(\d)割|半分)(未満|以下|に満たな)", text)):
            minimum = -(-most * int(part[1] or 5) // 10) + (part[2] == "以下")
        if not minimum and re.search(r"字数不足|too short|\bshorter answers", text):
            minimum = least
        if not (minimum or maximum) or (minimum and maximum and minimum > maximum):
            return None
        if re.search(r"\d\d ?語|\d ?words?|word limit", asked):
            return LengthLimit(penalty, minimum, maximum, "words")
        is_bare = re.search("句読点[はを]?(?:字数に)?(?:含[まめ]な|除|数えな)", asked)
        return LengthLimit(penalty, minimum, maximum, "characters_without_punctuation" if is_bare else "characters")

    def _ending(self, text: str, penalty: Penalty) -> Rule | None:
        if not (
            _ENDING.search(text) and re.search(r"ない|なけれ|以外|不備|不適|誤|違|異な|\bnot\b|n't|\bmust\b", text)
        ):
            return None
        source = text if QUOTED.search(text) or not _ENDING.search(self.stated) else self.stated
        endings = [re.sub(r"^[~…・.]+|[。.]$", "", ending) for ending in QUOTED.findall(source)]
        # 「から」など leaves the list open, so the other usual endings of a reason are as good.
        if re.search("」(?:など|等)", source):
            if not {"から", "ため", "ので"} & set(endings):
                return None
            endings += ["から", "ため", "ので"]
        kept = tuple(dict.fromkeys(filter(None, endings)))
        return RequiredEnding(penalty, kept) if kept else None

    def _words(self, text: str, penalty: Penalty) -> Rule | None:
        follows = bool(_NAMES_WORDS.search(self.stated)) and _LACKS.match(re.sub(r"^[1一]\w(?:でも)?", "", text))
        if _ENDING.search(text) or not _LACKS.search(masked(text)) or not (follows or _NAMES_WORDS.search(text)):
            return None
        in_prompt = re.search(
            r"((?:「[^「」]+」[、・と, ]*)+)(?:という|の)?(?:[\d二三]つの)?(?:語句?|言葉)?を(?:必ず|すべて)?(?:使"
            r"|用い)|(?:words?|terms?) ((?:「[^「」]+」(?:,| |and)*)+)",
            in_plain_form(self.prompt),
        )
        unquoted = re.search(r"指定語句? ?[:(は] ?([^\s()]+[、・][^\s()]+|(?<=\()[^()]+)", f"{text} {self.stated}")
        words = (
            QUOTED.findall(text)
            or (QUOTED.findall(self.stated) if _NAMES_WORDS.search(self.stated) else [])
            or (re.split("[、・]", unquoted[1]) if unquoted else QUOTED.findall(in_prompt[0]) if in_prompt else [])
        )
        if not (words := [word for word in dict.fromkeys(words) if re.search(r"\w", word)]):
            return None
        each = (
            penalty != "zero"
            and len(words) > 1
            and bool(re.search(r"につき|ごと|各|ずつ|それぞれ|\b(?:each|per)\b", text))
        )
        is_any = re.search(r"」(?:または|か|,? or )「", text) and not re.search("いずれか|どちらか|either", text)
        return RequiredWords(
            penalty, (tuple(words),) if is_any else tuple((word,) for word in words), each and not is_any
        )
