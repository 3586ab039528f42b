"""Tell what a guide's sentence says of its points: how many count, what else is accepted, and what earns less."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

from konkyo._text.guides.layout import LABEL, MARKS, NUMBER, label_of, masked, number_of

Kind = Literal["aside", "total", "list", "needs", "accept", "reject", "partly", "either", "all"]


@dataclass(frozen=True)
class Note:
    kind: Kind
    subject: str = ""
    points: float | None = None
    count: float | None = None
    """Of a list: how many of its points count."""
    most: float | None = None
    labels: tuple[str, ...] = ()


_SAME = (
    r"(?:同意|同義語?|同趣旨|同内容|同様の(?:内容|表現|趣旨)|類似の?表現|言い換え|別の表現|(?:内容|意味|文意|趣旨)が"
    r"(?:同じ|合って|あって))"
)
_FORM = (
    r"(?:ひらがな|平仮名|かな|仮名|カタカナ|漢字|誤字|脱字|表記|文末|句読点|順[序番]|語順|字数|表現|言い回し|つづり"
    r"|スペル|大文字|文法)"
)
_ASIDE = re.compile(
    rf"(?:(?:内容|表現|その他|ほか|いずれも|[①-⑳]+)[がはの、]?)?{_SAME}[^「」]{{0,14}}(?<!不)(?:可|よい|正解|正答"
    rf"|認める)(?:とする)?|{_SAME}|[^「」]{{0,10}}順不同(?:可)?|部分点(?:あり|を与える)"
    rf"|[^「」]{{0,12}}{_FORM}[^「」]{{0,18}}(?:(?<!不)可|よい|問わない|不問|許容(?:する)?|減点(?:は|の対象と)?"
    r"(?:しない|なし))(?:とする)?|[^「」]*(?:どちら|いずれ)[^「」]{0,8}も(?:よい|可)|[^「」]{0,24}(?:なくても(?:よい"
    r"|可)|の有無は問わない)|\[?(?:採点(?:基準|の(?:ポイント|観点)|上の注意|要領)|評価基準|正答の条件|減点(?:事項"
    r"|項目)?|加点(?:要素)?|部分点|配点|注意?|備考)\]?:?|(?:0点[:… ]*)?(?:無回答|無解答|白紙|空欄|上記以外|それ以外"
    r"|その他|(?:どちら|いずれ)も(?:書[かけ][ぁ-ん]*|触れ[ぁ-ん]*)?ない)"
    r"(?:[、・](?:無回答|無解答|白紙))?(?:の解答|のもの|もの|場合)?[はの:… ]*(?:0点|不可)?(?:とする)?|(?:both|all) "
    r"(?:needed|required)|otherwise,? (?:award |score )?(?:0|zero)(?: marks| points)?|owtte|ora|aw|oe|or "
    r"(?:equivalent|similar|reverse argument|words to that effect)"
    r"(?: wording)?|(?:in )?any order|(?:accept|allow|credit) (?:any )?(?:other )?(?:equivalent|similar|alternative"
    r"|phonetic|synonym|paraphrase|converse|reverse)[\w ]*|(?:ignore|do not penali[sz]e|no penalty for) (?:minor "
    r"|errors (?:in|of) )?(?:spelling|grammar|punctuation|capital)[\w ,]*|(?:spelling|grammar)[\w ,]* (?:not "
    r"(?:assessed|penali[sz]ed|important)|does not matter|(?:be|are|is) ignored)|\[?(?:mark(?:ing)? (?:scheme|guide"
    r"|points)|indicative content|(?:additional )?guidance|notes?|rubric|scoring"
    r"(?: guide)?)\]?:?|(?:score )?(?:0|zero|no)(?: marks?| points?| credit)?(?: ?[:=-] ?| for | if )(?:the |an? )?"
    r"(?:response |answer )?(?:is )?"
    r"(?:no |nothing|neither|blank|incorrect|irrelevant|off.topic|other|anything else|none)[\w ,/-]*",
    re.I,
)
_TOTAL = re.compile(
    r"(?:\[?(?:採点基準|配点)\]?:? ?)?[(\[]?(?:(?:配点|合?計|満点|最大|最高|上限|total|max(?:imum)?\.?(?: of)?|up to"
    r"(?: a maximum of)?|out of)"
    rf"[は: ]*)?({NUMBER})(?:{MARKS})?(?:満点|まで|を上限| in total| total| max(?:imum)?| available)?"
    r"(?:とする)?[)\]]?:?",
    re.I,
)
_MOST = re.compile(
    rf"(?:最大|最高|上限|max(?:imum)?\.?(?: of)?|up to(?: a maximum of)?)[は: ]*({NUMBER})(?!つ|個)|({NUMBER})点"
    r"(?:まで|満点|を上限)",
    re.I,
)
_EACH = re.compile(
    rf"(?:各|それぞれ|につき|ごとに|[1一](?:つ|個|項目)で?)、?({NUMBER})点|({NUMBER})点(?:ずつ|×)|({NUMBER}"
    rf"|\ba){MARKS} (?:each|per|for (?:each|every))|each[\w ]* (?:worth|earns|scores|gets) ({NUMBER})",
    re.I,
)
_ANY = re.compile(
    rf"(?:うち|から|中で|いずれか|どれか)、?(?:いずれか|どれか|任意の)?({NUMBER})(?:つ|個|項目|点(?=以上|[がをに]))"
    rf"|({NUMBER})(?:つ|個)まで|\b(?:any|at least) ({NUMBER})\b|({NUMBER}) (?:of|from) (?:the following|these)"
    r"|(いずれか|どれか|any of\b|either of\b)",
    re.I,
)
_OPENS_LIST = re.compile(
    r"(?:^|[は、 ])(?:次|以下|下記|上記)の?(?=[\d①-⑳二三四(]|[ア-オA-H][~・、]|うち|中|から|いずれ|各?(?:点|観点"
    r"|要素|内容|条件|項目|基準|ポイント))|^(?:各|それぞれ|[1一](?:つ|個|項目)(?:につき|で?\d点$)|いずれか"
    r"|[①-⑳][~・、①-⑳]+(?:の|は|から|各))|^\(?\d点(?:ずつ|×)|\bthe following\b(?! (?:day|year|week|morning))"
    rf"|\bany {NUMBER}\b|\bany of\b|^"
    rf"(?:award |give )?(?:{NUMBER}|a){MARKS} (?:each|per|for (?:each|every))|^each (?:point|correct)|(?:should|must"
    r"|may) (?:include|mention|state|say|explain|identify|show)(?: both)?(?: that)?:?$|^look for:?$",
    re.I,
)
_SOME = rf"(?:{LABEL}(?:[、・,と]| and |, )?)+"
_NEEDS = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"(?:(?P<own>{_SOME})(?:の得?点)?は、?)?(?P<other>{_SOME})(?:[がをに](?:正解|正答|正し|でき|書[けかい]|述べ"
        r"|含[むんま]|示[しさ]|満た|あ[るっ]|得点|触れ|ふれ)"
        r"[^、]{0,8}?(?:場合|とき|時|うえ|上|もの|こと)|の正[解答]|が前提|を前提)(?!.*(?:なくても|かかわらず)).{0,20}",
        rf"(?P<other>{_SOME})[がをにの][^、]{{0,8}}(?:な[いく]|なけれ|誤|不正解|0点)[^、]{{0,4}}?(?:場合|とき|ば|なら"
        rf"|もの)[はに]*、?(?P<own>{_SOME})?"
        r"(?:が[^、](?:[^、][^、]?[^、]?[^、]?[^、]?)ても、?)?[はもにの]*(?:得?点は?を?)?(?:0点|不可|与えない"
        r"|加点しない|採点しない|得点(?:に|と)?[ぁ-ん]*ない|認めない|無効).{0,4}",
        rf"(?P<own>{_SOME})(?:のみ|だけ)(?:で|の場合)?は(?:0点|不可|得点[ぁ-ん]*ない|加点しない)(?:とする)?",
        rf"(?:(?:only )?(?:award |give |credit )?(?:the )?(?P<own>{_SOME}|(?:second|third|last) (?:mark|point)|this"
        r"(?: mark| point)?) )?"
        r"(?:is |can |may |be |only |awarded |credited |allowed |earned |given |counts |scores |available )*"
        r"(?:dependent (?:up)?on|depends on|dep\.? on|requires|(?<=only )if|(?<=ed )if|(?<=counts )if|(?<=given )if|"
        r"(?:award|give|credit)"
        r"(?: only)? if|(?<=\d )if|conditional on) (?:the |gaining )?"
        rf"(?P<other>{_SOME}|(?:first|second|previous)(?: mark| point)?)"
        r"(?: (?:is|has|was|are|being)[\w ]*)?",
        rf"(?:do not award|no) (?P<own>{_SOME}) (?:without|unless) (?P<other>{_SOME})[\w ]*",
    )
]
_ONLY = r"(?:のみ|だけ|のまま|にとどまる|止まり)"
_CASE = (
    r"(?:(?:の|を?書いた|を?書いている|に触れている|を?述べている|が書けている|と書いた|とした|という|といった)?"
    r"(?:もの|場合|とき|解答|答案|記述|表現)|が書けていれば)?"
)
_JAPANESE = re.compile(
    rf"(?P<subject>.+?)(?P<only>(?:(?<=」)と)?{_ONLY}を?)?{_CASE}(?P<link>で?[はも]|なら|であれば|で|を|(?<=れば|のみ"
    r"|だけ)| ?[:…→]+ ?| |"
    r"(?=\())、?\(?"
    r"(?:(?P<zero>不可|×|誤[りっ答]|不正解|不十分|認めない|0点|(?:得点|加点|正解)[ぁ-ん]*ない|点を与えない)|"
    rf"(?:部分点|△)?各?(?P<points>{NUMBER})点|(?P<full>可|正解|正答|[よ良]い|○|OK|認める|許容(?:する)?|含む))\)?"
    r"(?:とする|とし|だが|を与える|扱い)?"
)
_JAPANESE_HEAD = re.compile(
    r"\[?(?:(?P<zero>不可|誤答例?|×|NG)|(?P<full>別解|許容(?:例|解答)?|可))(?:[\]:] ?| |(?=「))(?P<subject>.+)"
)
_EITHER = re.compile(
    r"の?(?:うち)?(?:(?:どちらか|いずれか)(?:一方|片方|[1一]つ)?|一方|片方|^[1一][つ点])(?:しか.*)?$|^(?:\w+ )?"
    r"(?:only |just )?(?:one|either)(?: of (?:these|them|the two|the above)(?: \w+)?| \w+)?(?: only| alone"
    r"| is given)?$",
    re.I,
)
_ALL = re.compile(
    r"(?:両方|[2-4二三]つ|すべて|全て|完答|[①-⑳][と・、①-⑳]+の?(?:両方)?)(?:とも)?[ぁ-ん書揃正解]*|both(?: \w+)?|all"
    r"(?: \w+)?",
    re.I,
)
_ENGLISH_REJECT = re.compile(
    r"(?:(?:do not|don't|never) (?:accept|allow|credit|(?:award|give)(?: (?:the |a |any )?(?:marks?|credit))?"
    r"(?: for)?)|reject|ignore|not(?= 「| just|:)|(?-i:NOT)|(?:no|0|zero) (?:marks?|credit|points?)(?: for|:)"
    r"|insufficient:|not accepted:):? "
    r"(?P<subject>.+)|(?P<before>.+?) (?:is |are )?(?:insufficient|not (?:enough|sufficient|accepted|acceptable"
    r"|creditworthy)|too vague|(?<=」 is )(?:incorrect|wrong)|(?:scores?|gets?|earns?|=) (?:0|zero|nothing|no)"
    r"(?: marks?| credit| points?)?)",
    re.I,
)
_ENGLISH_ALONE = r"\b(?:only|just|simply|merely|alone|on (?:its|their) own|by itself|unqualified)\b"
_IS_ALONE = re.compile(rf"{_ENGLISH_ALONE}(?:$| 「| \w+(?:s|ing)\b)|^(?:only|just) |\bonly (?:say|state)", re.I)
_ENGLISH_PARTLY = re.compile(
    rf"(?:(?:award|give|allow|max(?:imum)?\.?|partial credit:?) )*(?:only )?\(?(?P<points>{NUMBER})(?:{MARKS})?\)?"
    r"(?P<only> only| max)?"
    r"(?: for| if| when|:| [=-]) (?P<subject>.+)|(?:(?:accept|allow) )?(?P<before>.+?)(?:,? (?:scores?|gets?|earns?"
    r"|is worth|receives?|for|award|give|=|-)|:) "
    rf"(?:only )?(?P<after>{NUMBER})"
    rf"(?:{MARKS})?(?P<only2> only)?",
    re.I,
)


def _number(found: re.Match[str] | None) -> float | None:
    return number_of(next(filter(None, found.groups()))) if found else None


def labels_in(text: str) -> tuple[str, ...]:
    ordinal = {"first": "1", "second": "2", "third": "3"}.get(text.split(" ")[0].lower())
    return (ordinal,) if ordinal else tuple(map(label_of, re.findall(LABEL, text)))


def _list(text: str) -> Note | None:
    """Read the sentence that opens a list, or closes one. Its subject is any list that follows in the same sentence."""
    if not _OPENS_LIST.search(masked(text)):
        return None
    parts = re.split(
        r"(?<=\w)(?::|\b(?:of|from) (?!the following|these|\d)(?=.*[,/]))(?! ?\(?\d ?(?:mark|点))", text, maxsplit=1
    )
    head, rest = parts[0], "".join(parts[1:])
    if closing := re.search(rf"\({NUMBER}{MARKS}(?: each)?\)$", rest):
        head, rest = f"{head} {closing[0]}", rest[: closing.start()]
    counted, each, most = _ANY.search(head), _number(_EACH.search(head)), _number(_MOST.search(head))
    count = None if counted is None else 1 if counted[5] else _number(counted)
    price = _number(re.search(rf"({NUMBER}){MARKS}(?![のがをに]|以上|で採点)", head, re.I))
    if each is None and price and price != most:
        # "1 mark for any two of" prices each of them, and "2 marks for any two of" prices the two.
        each, most = (price / count if price >= count else price, most) if count else (None, price)
    return Note("list", rest.strip(), each, count, most)


def _without_frame(subject: str) -> str:
    subject = re.sub(_ENGLISH_ALONE, "", subject, flags=re.I)
    who = r"(?:the |an? )?(?:answers?|responses?|students?|candidates?) (?:that |which |who )?"
    frame = rf"^(?:if )?(?:{who}|they (?=say|state))?"
    return " ".join(re.sub(frame, "", subject.strip(), flags=re.I).split())


def _lesser(subject: str, points: float) -> Note:
    either = _EITHER.search(subject)
    return Note("either", subject[: either.start()], points) if either else Note("partly", subject, points)


def _japanese(text: str) -> Note | None:
    text = re.sub(r"^\[(?:準正答|部分点|部分正答)\] ?", "", text)
    if alone := re.fullmatch(rf"({_SOME})(?:のみ|だけ)[^「」\d]{{0,14}}([1-9])点\)?(?:とする)?", text):
        return Note("partly", alone[1], float(alone[2]))
    if alone := re.fullmatch(
        rf"((?:「[^「」]+」[、・や]?)+)と?(?:のみ|だけ)[^「」\d]{{0,12}}?({LABEL})[をは]([1-9])点(?:とする)?", text
    ):
        return Note("partly", f"{alone[2]}は{alone[1]}", float(alone[3]))
    if head := _JAPANESE_HEAD.fullmatch(text):
        return Note("reject" if head["zero"] else "accept", head["subject"])
    if part := re.fullmatch(rf"△ ?(.+?)[( …]+({NUMBER})点\)?", text):
        return Note("partly", part[1], number_of(part[2]))
    if same := re.fullmatch(rf"(「.+」)(?:など|等)?[もは]?{_SAME}?(?:も|で)?可", text):
        return Note("accept", same[1])
    if not (found := _JAPANESE.fullmatch(text)):
        return None
    subject = found["subject"]
    if not found["full"] and (alone := re.fullmatch(r"((?:「[^「」]+」[、・や]?)+)(?:だけ|のみ)で.+", subject)):
        return Note("partly", alone[1], number_of(found["points"])) if found["points"] else Note("reject", alone[1])
    if found["full"] and "「" not in subject and re.search("で(?:書い|答え|表し|示し|説明し)て$", subject):
        return Note("aside")
    if found["zero"] and (examples := re.fullmatch(r"((?:「[^「」]+」[、・や]?)+)(?:など|のよう).*", subject)):
        return Note("reject", examples[1])
    if found["zero"]:
        return Note("reject", subject)
    if found["full"]:
        is_other = (
            found["link"].endswith("も") or found["full"] == "含む" or (found["link"] == "は" and subject[0] == "「")
        )
        return Note("accept", subject) if is_other and not found["only"] else None
    points = number_of(found["points"])
    if _ALL.fullmatch(subject + found["link"]) or _ALL.fullmatch(subject):
        return Note("all", points=points)
    is_lesser = found["only"] or _EITHER.search(subject) or re.search("部分点|△", text)
    return _lesser(subject, points) if is_lesser or (found["link"] in ("は", "なら") and subject[0] == "「") else None


def _english(text: str) -> Note | None:
    if found := _ENGLISH_REJECT.fullmatch(text):
        return Note("reject", _without_frame(found["subject"] or found["before"]))
    if part := re.fullmatch(rf"partial(?: credit)?: (.+?)[ (-]+({NUMBER}){MARKS}\)?", text, re.I):
        return Note("partly", part[1], number_of(part[2]))
    if found := _ENGLISH_PARTLY.fullmatch(text):
        subject, points = found["subject"] or found["before"], number_of(found["points"] or found["after"])
        subject = re.sub(
            r"^the (?:response|answer|student) (?=\w+ (?:only |just )?(?:one|either)\b)", "", subject, flags=re.I
        )
        if _ALL.fullmatch(subject):
            return Note("all", points=points)
        is_alone = _IS_ALONE.search(subject)
        if (
            is_alone
            or _EITHER.search(subject)
            or found["only"]
            or found["only2"]
            or re.match("partial|max|allow|accept", text, re.I)
        ):
            return _lesser(subject if _EITHER.search(subject) else _without_frame(subject), points)
    found = re.fullmatch(
        r"(?:also )?(?:accept|allow|or):? (.+)|(.+) (?:is|are) (?:also )?(?:acceptable|accepted|allowed)", text, re.I
    )
    return Note("accept", found[1] or found[2]) if found else None


def priced_note(text: str, points: float, is_japanese: bool) -> Note | None:
    """Read what follows 「1点:」 or "1 mark:" as a note on a point before it."""
    note = note_in(f"{text}は{points:g}点" if is_japanese else f"{text} scores {points:g}", is_japanese)
    return note if note and note.kind in ("all", "reject", "partly", "either") else None


def note_in(text: str, is_japanese: bool) -> Note | None:
    """Read a sentence as a note on other points. None where it may be a point itself."""
    is_aside = _ASIDE.fullmatch(text) and not re.search("こと(?:[がをに]|について)", text)
    if is_aside or re.match(r"\[?(?:模範解答|解答例|正答例|(?:model|sample|example) answer)[\]:]", text, re.I):
        return Note("aside")
    if total := _TOTAL.fullmatch(text):
        return Note("total", text, number_of(total[1]))
    for pattern in _NEEDS:
        if found := pattern.fullmatch(text):
            return Note("needs", found["own"] or "", labels=labels_in(found.groupdict().get("other") or ""))
    return _list(text) or (_japanese(text) if is_japanese else _english(text))
