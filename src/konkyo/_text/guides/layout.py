"""Cut a marking guide into its listed points and their sentences, and find the marks that stand beside them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

_COUNTS = {
    word: number
    for words in ("one two three four five six", "一 二 三 四 五 六", "a", "an", "ひと ふた")
    for number, word in enumerate(words.split(), start=1)
} | {"zero": 0, "no": 0, "half a": 0.5}
NUMBER = r"(?:\d{1,3}(?:\.\d{1,2})?|[一二三四五六]|\b(?:one|two|three|four|five|six|half a)\b)"
MARKS = r" ?(?:点|marks?\b|points?\b|pts?\b\.?)"
QUOTED = re.compile(r"「([^「」]+)」")
LABEL = (
    r"(?:[①-⑳]|\((?:\d|[a-hA-Hア-オ])\)|(?:(?i:mp|m(?:ark(?:ing)?)? ?point|point|mark(?= \d))|要素|観点) ?[\dA-H]|"
    r"(?<![A-Za-z])[A-H](?![A-Za-z\d])|\bM\d|(?<![ァ-ー])[アイウエオ](?![ァ-ー]))"
)

_ONE_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "\u3000\t\xa0\r『』“”‘｢｣〔〕【】〈〉〜−–—､｡･", "    「」「」「「」()[][]~---、。・"
)
_STRAIGHT_QUOTES = re.compile(r"\"([^\"\n]+)\"|(?<![A-Za-z])['「]([^'’「」\n]+(?:['’][a-z][^'’「」\n]*)?)['’](?![a-z])")
_MARKER = re.compile(
    r"(?P<circled>(?:要素|観点)?[①-⑳])[.:]?|(?:[(\[](?P<bracketed>[a-hA-Hア-オ]|i{1,3}|iv|\d{1,2})[)\]]|(?P<named>(?:"
    r"(?i:mp|point |mark )|M|要素|観点)[\dA-H])(?:[.:)]|(?= (?!is |depend|only|can|must|requ|need|and )))|"
    r"(?P<plain>\d{1,2}|[a-hA-Hア-オ]|i{1,3}|iv)(?:\)|[.:](?![\d]|[a-z]\.)|(?<=[a-hA-Hア-オ]) (?=[^ -~点]|\d[^ -~])|"
    r"(?<=^\d) (?=[^ -~点つ個字])))|(?P<bullet>[・•●○◯◎■□◆◇▪‣✓✔]|[-*](?= |[^ -~]))"
)
_REFERS = re.compile(
    r"[・、,と~+ ]*[①-⑳]|のみ|だけ|は[^ぁ-ん]|[がをに](?:でき|書|正|な[いくけ]|あ[るっ]|満た|触れ|前提)"
)
_LEADING_PRICE = re.compile(
    r"(?:(?:award|give|allow|score|for|(?:full|partial) (?:credit|marks)) )?"
    rf"[(\[]?(?:({NUMBER}|\ba\b){MARKS}|(?<=\[)(\d)|(?<=marks \()(\d)|(?<=score )(\d)|[BAC](\d)"
    r"(?= ))[)\]]?"
    r"(?: ?[:=…→,-]+ ?| (?:is (?:given|awarded) )?(?:for|if|when) | |(?<=[)\]]))",
    re.I,
)
_PRICE = re.compile(
    rf"[(\[] ?(?:各|each |配点:? ?|部分点)?\+?({NUMBER}){MARKS}(?: each|ずつ)? ?[)\]]|(?<=[^\s]) ?(?:\[(\d)\]|"
    rf"(?<=[A-Za-z.)」] )\((\d)\))|(?:(?: ?(?:[:…→=]+|・{{2,}}|\.{{2,}}| -) ?|、?さらに|[でに]、?|(?<=[ばらて])、?|、"
    r"| |(?<=もの)は?|(?<=場合)は?|"
    r"(?<=[るい」)]))"
    rf"(?:各|それぞれ)?\+?| (?:for|earns|gets|scores|is worth) )({NUMBER}){MARKS}(?: each|ずつ)?"
    r"(?:とする|を?与える|を加える|を?加点(?:する)?)?(?=$|[、,;/ (])",
    re.I,
)
_NOTE = re.compile(
    r"[可×]\)$|不可|同意|同義|同趣旨|でも?[よ良]い|てもよい|減点|問わ|不問|を含む|必須|[はでもらば]、?-?\d点|場合"
    r"|\d点[。、,]|marks?[;,]|\d marks? (?:for|if)|与えない|加点しない|-\d ?(?:点|mark)|のみ|順不同|満点|最大|上限"
    r"|点まで|\b(?:accept|allow|reject|ignore|not\b(?= 「| just)|owtte|ora|aw|oe|max|maximum|up to|only|depend\w*"
    r"|equivalent)\b",
    re.I,
)
_NEXT_NOTE = re.compile(
    r"(?:(?<=[^各]\d点)|(?<=可)|(?<=減点)|(?<=点減)|(?<=点とし)|(?<=可とし)|(?<=可だが))(?:[、,/]| (?=[^ -~]))|,? "
    r"(?:but |and )?(?=(?:do not|don't) (?:accept|allow|credit)\b|(?<=, )(?:accept|allow|reject|ignore)\b)|"
    r"(?<=[a-z)\]」]) (?=(?:ALLOW|ACCEPT|IGNORE|REJECT|DO NOT|NOT)\b)(?<!NOT )|(?:,| and|, and|, plus) (?="
    rf"(?:{NUMBER}|a further|another|a second){MARKS} (?:for|if)\b)"
)
_ABBREVIATION = re.compile(r"\b(?:e\.g|i\.e|etc|vs|cf|approx|max|min|Mrs?|Dr|St|[A-Z])$")


class Sentence(NamedTuple):
    text: str
    """In one width, with every kind of quotation mark as 「」."""
    words: str
    """As the teacher wrote it."""
    label: str | None
    """Of the listed point that it opens: "1" for ① or (1), and "" for a bullet."""
    opens_line: bool


def number_of(text: str) -> float:
    return _COUNTS[text.lower()] if text.lower() in _COUNTS else float(text)


def label_of(text: str) -> str:
    """Give one name to ①, (1), MP1 and 要素1."""
    plain = unicodedata.normalize("NFKC", text).lower()
    return re.sub(r"^(?:mp|m(?:ark(?:ing)?)? ?point|point|mark|m(?=\d)|要素|観点)|[\s()\[\].:]", "", plain)


def in_plain_form(text: str) -> str:
    """Fold widths and quotation marks, and keep every offset."""
    return _STRAIGHT_QUOTES.sub(lambda found: f"「{found[1] or found[2]}」", text.translate(_ONE_WIDTH))


def masked(text: str) -> str:
    """Hide what stands in quotation marks or brackets, and keep every offset."""
    shown = list(text)
    opened: list[int] = []
    for at, char in enumerate(text):
        if char in "「([":
            opened.append(at)
        elif char in "」)]" and opened:
            start = opened.pop()
            shown[start + 1 : at] = "_" * (at - start - 1)
    return "".join(shown)


def split_outside(pattern: str | re.Pattern[str], text: str) -> list[str]:
    """Split a text, but not inside quotation marks or brackets."""
    cuts = [0, *(edge for found in re.finditer(pattern, masked(text)) for edge in found.span()), len(text)]
    return [part for start, end in zip(cuts[::2], cuts[1::2], strict=True) if (part := text[start:end].strip())]


def _markers(line: str, seen: set[str]) -> Iterator[tuple[int, int, str]]:
    """Find where listed points begin. A label that was seen before, or stands inside a sentence, refers to a point."""
    hidden = masked(line)
    for found in _MARKER.finditer(line):
        before, after = line[: found.start()], line[found.end() :]
        label = "" if found["bullet"] else label_of(found[0])
        if hidden[found.start()] == "_" or not after.strip(" .;。") or (label and _REFERS.match(after)):
            continue
        if label in seen and re.match(r"[はがをとのもでにや]| ?(?:is|can|only|must|depends)\b", after):
            continue
        if re.search("[①-⑳][~・、,と]?$", before) or after.startswith("のうち"):
            continue
        is_first = not before.strip()
        if found["bullet"]:
            is_apart = before[-1:] in " 。:)" and found[0] != "-" and after[0] != "・"
            is_marker = is_first or found[0] in "•●" or (is_apart and found[0] not in "✓✔")
        elif found["circled"]:
            is_marker = is_first or (label not in seen and not re.match("[はがをとのもでに][^ぁ-ん]", after))
        else:
            follows = label in ("1", "a", "i", "ア") or _label_before(label) in seen
            # In English, (1) after a point is its mark.
            opens = re.search(r"(?:[。:;)\]、,/]|\. |[^ -~] ) ?$", before) or (before[-1:] == " " and label != "1")
            is_mark = found["bracketed"] and after.startswith(" (")
            is_marker = is_first or bool(opens and follows and label not in seen and not is_mark)
        if is_marker:
            seen.add(label) if label else None
            yield found.start(), found.end(), label


def _label_before(label: str) -> str:
    named = {"ii": "i", "iii": "ii", "iv": "iii", "イ": "ア", "ウ": "イ", "エ": "ウ", "オ": "エ"}
    return named.get(label) or label[:-1] + chr(ord(label[-1]) - 1)


def _sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    hidden, start = masked(text), 0
    for priced in re.finditer(r"点[)\]] (?![(と、をがに])", text):
        if hidden[priced.end() - 1] == " ":
            hidden = f"{hidden[: priced.end() - 1]}※{hidden[priced.end() :]}"
    for found in re.finditer(rf"[。;※]|(?<!\.)\.(?= |$|[^ -~])| \| |{_NEXT_NOTE.pattern}", hidden):
        is_priced_after = re.match(
            rf" ?(?:[(\[] ?(?:各|\+)?{NUMBER}(?:{MARKS}(?: each)? ?[)\]]|[)\]](?![^ -~]))|[…→]* ?\d点$)",
            text[found.end() :],
        )
        if not is_priced_after and not (found[0] == "." and _ABBREVIATION.search(text[: found.start()])):
            yield start, found.start()
            start = found.end()
    yield start, len(text)


def _with_asides(text: str, words: str) -> Iterator[tuple[str, str]]:
    """Give a sentence without its bracketed notes, and then each of those."""
    notes = [
        found.span()
        for found in re.finditer(r"\(_+\)|\[_+\]", masked(text))
        if _NOTE.search(inside := text[slice(*found.span())]) and not _PRICE.fullmatch(inside)
    ]
    edges = [0, *(edge for span in notes for edge in span), len(text)]
    yield "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)), words
    for start, end in notes:
        inner, written = text[start + 1 : end - 1], words[start + 1 : end - 1]
        yield from ((inner[first:last], written[first:last]) for first, last in _sentence_spans(inner))


def sentences_of(guide: str) -> Iterator[Sentence]:
    seen: set[str] = set()
    # A line that was only wrapped goes on in lower case, or after a comma.
    guide = re.sub(r"(?<=[、，,])\n[ \u3000]*(?=[^\s①-⑳・•(（*\d-])|(?<=[a-z] that)\n|(?<=\bthe)\n", " ", guide)
    for written in guide.split("\n"):
        line = in_plain_form(written)
        markers: list[tuple[int, int, str | None]] = [(0, 0, None), *_markers(line, seen), (len(line), 0, None)]
        opens_line = True
        for (_, start, label), (end, _, _) in pairwise(markers):
            for first, last in _sentence_spans(line[start:end]):
                part = slice(start + first, start + last)
                for text, words in _with_asides(line[part], written[part]):
                    if re.search(r"\w", text := " ".join(text.split()).strip("、,/ ✓✔")):
                        yield Sentence(text, words.strip(), label, opens_line)
                        label, opens_line = None, False


@lru_cache(maxsize=64)
def listed_points(guide: str) -> Mapping[str, str]:
    """Give each labelled point of a guide with the notes after it, by its label. Its opening is under ""."""
    points: dict[str, list[str]] = {"": []}
    for sentence in sentences_of(guide):
        if sentence.label:
            points.setdefault(sentence.label, [])
        points[sentence.label or next(reversed(points))].append("・" * (sentence.label == "") + sentence.text)
    return {label: "\n".join(lines) for label, lines in points.items()}


def leading_price(text: str) -> tuple[float, str] | None:
    """Read 「2点: …」 or "Award 1 mark for …" as its marks and the rest."""
    found = _LEADING_PRICE.match(re.sub(r"^(?:a further|another|a second) (?=mark)", "1 ", text))
    rest = found.string[found.end() :] if found else ""
    if not found or not rest:
        return None
    return number_of(next(filter(None, found.groups()))), rest


def priced_parts(text: str) -> Iterator[tuple[str, float | None, bool]]:
    """Give each stretch of a sentence, the marks that are written after it, and whether those are for each part."""
    position, hidden = 0, masked(text)
    for found in _PRICE.finditer(text):
        if hidden[found.start()] != "_":
            each = bool(re.search("各|each|ずつ|それぞれ", found[0]))
            yield text[position : found.start()], number_of(next(filter(None, found.groups()))), each
            position = found.end()
    if re.search(r"\w", text[position:]):
        yield text[position:], None, False
