"""Read the rubric form's fields as teachers type them. What could mean two things is asked about."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from konkyo._core.records import MAX_ANSWER_LENGTH, plain_number
from konkyo._core.rubric import Aspect, Counting, NumberKey, Spelling
from konkyo._files.rubrics.nodes import MAX_NUMBER, Node, Place
from konkyo._files.rubrics.writing import key_to_data
from konkyo._grading.scales import MOST_LEVELS
from konkyo._text.wording import bare_ending, fold
from konkyo._text.words import language_of
from konkyo.decide._keys import quantity_in

# A question's rubric as its form holds it: text as typed, in lists, since a browser sorts names like 2 and 1.


_MOST_ROWS = 500


class Fields(BaseModel):
    model_config = ConfigDict(extra="forbid", str_max_length=MAX_ANSWER_LENGTH, protected_namespaces=())


class ClaimForm(Fields):
    text: str = ""
    points: str = "1"


class KeyForm(Fields):
    kind: Literal["written", "term", "number"] = "written"
    accept: str = ""
    spelling: Spelling | Literal[""] = ""
    number: str = ""
    unit: str = ""
    tolerance: str = ""
    number_alone: str = ""
    any_unit: bool = False


class CriterionForm(Fields):
    id: int
    """What a rule knows it by, whatever its name becomes."""
    saved_as: str | None = None
    name: str = ""
    description: str = ""
    scores: str = ""
    phrases: str = ""
    ignored: str = ""
    aspect: Aspect | Literal[""] = ""
    claims: Annotated[list[ClaimForm], Field(max_length=_MOST_ROWS)] = []
    key: KeyForm = KeyForm()


class RuleForm(Fields):
    kind: Literal["length", "required_words", "ends_with", "full_stop", "only_if"]
    minimum: str = ""
    maximum: str = ""
    count: Counting = "characters"
    words: str = ""
    each: bool = False
    criterion: int | None = None
    requires: Annotated[list[int], Field(max_length=_MOST_ROWS)] = []
    at_least: str = ""
    zero: bool = False
    penalty: str = "1"


class QuestionForm(Fields):
    name: str
    prompt: str = ""
    model_answers: Annotated[list[str], Field(max_length=_MOST_ROWS)] = []
    aspect: Aspect | Literal[""] = ""
    criteria: Annotated[list[CriterionForm], Field(min_length=1, max_length=_MOST_ROWS)]
    rules: Annotated[list[RuleForm], Field(max_length=_MOST_ROWS)] = []


@dataclass(frozen=True)
class Mend:
    """A button that sets fields of the same row."""

    message: str
    message_ja: str
    changes: dict[str, object]


@dataclass(frozen=True)
class Remark:
    """What stands by a field. A fault stops the save; a note says how the field was understood."""

    field: str
    """A path such as criteria.0.scores."""
    level: Literal["fault", "warning", "note"]
    message: str
    message_ja: str
    mends: Sequence[Mend] = ()


class FieldError(Exception):
    def __init__(self, message: str, message_ja: str, *mends: Mend) -> None:
        super().__init__(message)
        self.message, self.message_ja, self.mends = message, message_ja, list(mends)


# Scores, points and quantities as teachers type them.


_MINUS = str.maketrans("−ー‐–—〜", "-----~")
_RANGE = re.compile(r"(-?[^-~]+)[-~](.+)")
_RANGE_SIGN = re.compile(r"\s*(?:~|から|\bto\b|\.{2,})\s*|\s+-\s+")


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).translate(_MINUS).strip()


def _number(text: str) -> float | None:
    number = Node(Place(""), _plain(text)).as_number()
    return round(number, 9) if number is not None and abs(number) <= MAX_NUMBER else None


def as_typed(numbers: Iterable[float], between: str = ", ") -> str:
    return between.join(str(plain_number(number)) for number in numbers)


def read_score(text: str) -> float:
    if (number := _number(text)) is None:
        raise FieldError("Enter a number, such as 1 or 0.5.", "1 や 0.5 のような数を入れてください。")
    return number


def read_points(text: str) -> float:
    if (points := read_score(text)) <= 0:
        raise FieldError("Enter more than 0 points.", "0 より大きい点を入れてください。")
    return points


def read_penalty(text: str) -> float:
    if not (points := abs(read_score(text))):
        raise FieldError(
            "Deducting 0 points does nothing. Enter the points to take off.",
            "0 点の減点では何も変わりません。引く点数を入れてください。",
            Mend("Give the answer 0 instead", "答案を 0 点にする", {"zero": True}),
        )
    return points


def read_length(text: str) -> int | None:
    if not text.strip():
        return None
    number = _number(re.sub(r"(?:以内|以下|以上|まで)\s*$", "", text))
    if number is None or number < 1 or not number.is_integer():
        raise FieldError("Enter a whole number, 1 or more.", "1 以上の整数を入れてください。")
    return int(number)


def read_scale(text: str) -> tuple[float, ...]:
    """0, 1, 2 with any separator, or a range of whole numbers such as 0〜3."""
    plain = _RANGE_SIGN.sub("~", re.sub(r"\s*(?:点|points?|marks?)|まで", "", _plain(text))).strip("[]()")
    # Among other separators, a slash is a fraction.
    parts = re.split(r"[\s,、;]+" if re.search(r"\w\s*[,、;]|\w\s+-?\w", plain) else r"\s*[・/]\s*", plain)
    scores = [score for part in parts if part for score in _scores_in(part)]
    if len(scores) == 1 and (top := scores[0]):
        every = range(min(0, int(top)), max(0, int(top)) + 1) if top.is_integer() and abs(top) <= 20 else ()
        choices = dict.fromkeys(as_typed(scale) for scale in (every, sorted((0, top))) if scale)
        mends = (Mend(choice, choice, {"scores": choice}) for choice in choices)
        raise FieldError("List every score that can be given.", "付けてよい点をすべて並べてください。", *mends)
    if len(set(scores)) < len(scores):
        raise FieldError(
            "A score is listed twice. Write a half as 0.5.", "同じ点が 2 回あります。小数は 0.5 のように書きます。"
        )
    if not 2 <= len(scores) <= MOST_LEVELS:
        raise _no_scale()
    return tuple(sorted(scores))


def _scores_in(part: str) -> list[float]:
    if (score := _number(part)) is not None:
        return [score]
    ends = [end for end in map(_number, found.groups()) if end is not None] if (found := _RANGE.fullmatch(part)) else []
    if len(ends) < 2 or not all(end.is_integer() for end in ends) or max(ends) - min(ends) >= MOST_LEVELS:
        raise _no_scale()
    return list(map(float, range(int(min(ends)), int(max(ends)) + 1)))


def _no_scale() -> FieldError:
    return FieldError(
        f"List from 2 to {MOST_LEVELS} scores, as in 0, 1, 2 or 0-3.",
        f"付けてよい点を「0、1、2」や「0〜3」のように入れてください（2〜{MOST_LEVELS} 個）。",
    )


def read_quantity(text: str) -> float:
    if (found := quantity_in(text)) is None:
        raise FieldError(
            "Enter one number, such as 2.5, 1/3 or 6.0×10^23.", "2.5、1/3、6.0×10^23 のような数を 1 つ入れてください。"
        )
    if found.unit:
        number = quantity_as_typed(found.number)
        raise FieldError(
            "The unit has a box of its own.",
            "単位は、単位の欄に入れてください。",
            Mend("Move it there", "単位の欄へ移す", {"number": number, "unit": found.unit}),
        )
    return found.number


def quantity_as_typed(number: float) -> str:
    return str(key_to_data(NumberKey(number))["number"])


def read_tolerance(text: str, number: float) -> float:
    found = quantity_in(_plain(text).removeprefix("±") or "0")
    if found is None or found.number < 0 or found.unit not in ("", "%"):
        raise FieldError(
            "Enter how far off an answer may be, such as 0.05 or 2%.", "許す誤差を 0.05 や 2% のように入れてください。"
        )
    return float(f"{abs(number) / 100 * found.number:.12g}") if found.unit else found.number


# A rule's words as teachers type them. What could mean two things is asked about: a wrong guess costs everyone.


Words = tuple[tuple[str, ...], ...]
"""Each inner tuple holds alternatives."""

_OPENERS, _CLOSERS = "「『｢“‘［[【〔", "」』｣”’］]】〕"
_TOKEN = re.compile(
    r'(?P<exact>"(?:[^"]|"")+")'
    rf"|[{re.escape(_OPENERS)}”](?P<bracketed>[^{re.escape(_CLOSERS)}]*)[{re.escape(_CLOSERS)}]"
    r"|(?P<comma>[、､，,;；\n])|(?P<either>[|｜]|または|又は|もしくは|(?<!\S)or(?!\S))|(?P<other>.)",
    re.DOTALL,
)
_KANJI_OR_KATAKANA = "[一-鿿ァ-ヶー]"
_UNCLEAR = re.compile(
    r"\s*[・･/／]\s*|\s+(?:[&＆+＋]\s+)?|(?<=\w)[&＆+＋](?=\w)|(?<=\w)(?=[①-⑳])"
    rf"|(?<={_KANJI_OR_KATAKANA})(?:[とやか]|および|及び)(?={_KANJI_OR_KATAKANA})|(?<=[ぁ-鿿])(?:or|and)(?=[ぁ-鿿])"
)
_BETWEEN_ENDINGS = re.compile(
    r"\s*[・･/／]\s*|\s+|(?<=[ぁ-鿿])or(?=[ぁ-鿿])|(?<=から|ため|ので|こと)[やか](?=〜?(?:から|ため|ので|こと))"
)
_BETWEEN_IGNORED = re.compile(rf'[、､，;；\n"{re.escape(_OPENERS + _CLOSERS.replace("’", ""))}]|(?<!\d),|,(?!\d)')
_LIST_MARKS = "・･①②③④⑤⑥⑦⑧⑨⑩"
_STRAY = re.compile(rf'[{re.escape(_OPENERS + _CLOSERS.replace("’", ""))}"＂()（）]|^[\'＇]')
_JOINTS = {"と": "comma", "and": "comma", "か": "either", "/": "either", "／": "either", "・": "comma", "･": "comma"}


def read_required_words(text: str) -> Words:
    groups = [[(word if is_exact else _bare(word), is_exact) for word, is_exact in own] for own in _groups(text)]
    for at, group in enumerate(groups):
        for word, is_exact in group:
            if not is_exact and len(parts := _UNCLEAR.split(word)) > 1:
                raise _one_or_several(groups, at, word, parts)
    return tuple(dict.fromkeys(tuple(dict.fromkeys(word for word, _ in group)) for group in groups))


def _bare(word: str) -> str:
    """Without the bullet or the full stop of the list that it was copied from."""
    return word.lstrip(_LIST_MARKS).rstrip("。").strip() or word


def read_ignored_words(text: str) -> tuple[str, ...]:
    """A space is no separator, since "of course" is one phrase. The form points out a word that no answer has."""
    words = (word.strip() for word in _BETWEEN_IGNORED.split(text))
    return tuple(dict.fromkeys(filter(fold, words)))


def read_endings(text: str) -> tuple[str, ...]:
    """Any ending will do, so every separator means "or"; but an English ending may be several words."""
    endings: list[str] = []
    for word, is_exact in (own for group in _groups(text) for own in group):
        parts = (_BETWEEN_ENDINGS if language_of([word]) == "ja" else re.compile(r"\s*/\s*")).split(word)
        endings += [word] if is_exact else [part.lstrip("〜～~…") for part in parts]
    if not all(map(bare_ending, endings)):
        raise FieldError(
            "Enter words, such as “because of it”. A full stop has a rule of its own.",
            "「から」「こと」などの語を入れてください。句点は「文末の句点」のルールで確かめます。",
        )
    return tuple(dict.fromkeys(endings))


def _groups(text: str) -> Iterator[list[tuple[str, bool]]]:
    """Each group of alternatives, and whether each was in straight quotes, which keep it as it is."""
    group: list[tuple[str, bool]] = []
    is_alternative = False
    for kind, word in _tokens(text):
        if kind in ("comma", "either"):
            is_alternative = kind == "either"
            continue
        if not fold(word) or (kind != "exact" and _STRAY.search(word)):
            raise FieldError(
                "Enter the words alone, with commas between them and “or” between alternatives.",
                "語だけを「、」で区切って入れてください。どちらでもよい語は「膨張 または ふくらむ」のように書きます。",
            )
        if group and not is_alternative:
            yield group
            group = []
        group.append((word, kind == "exact"))
        is_alternative = False
    if not group:
        raise FieldError("Enter at least one word, or remove the rule.", "語を入れるか、このルールを削除してください。")
    yield group


def _tokens(text: str) -> Iterator[tuple[str, str]]:
    loose, follows_bracket = "", False
    for found in [*_TOKEN.finditer(text), None]:
        kind = found and found.lastgroup
        if found and kind == "other":
            loose += found[0]
            continue
        if word := loose.strip():
            # 「気圧」と「露点」
            is_joint = follows_bracket and kind in ("bracketed", "exact") and word in _JOINTS
            yield (_JOINTS[word] if is_joint else "word"), word
            if not is_joint and (follows_bracket or kind in ("bracketed", "exact")):
                # 「気圧」という語 names one word, and not two.
                yield "word", ""
        if found and kind == "bracketed":
            yield from _tokens(found[kind])
        elif found and kind:
            yield kind, found[0][1:-1].replace('""', '"') if kind == "exact" else ""
        loose, follows_bracket = "", kind in ("bracketed", "exact")


def _one_or_several(groups: list[list[tuple[str, bool]]], at: int, word: str, parts: list[str]) -> FieldError:
    parts = [_bare(part) for part in parts if part]

    def retyped(*instead: Sequence[tuple[str, bool]]) -> dict[str, object]:
        every = [*groups[:at], *instead, *groups[at + 1 :]]
        return {
            "words": _joined([[_quoted(own) if exact else own for own, exact in group] for group in every if group])
        }

    others, several = [own for own in groups[at] if own[0] != word], [(part, False) for part in parts]
    each = [] if others else [Mend("All are required", "すべて必要", retyped(*([own] for own in several)))]
    return FieldError(
        f"Is “{word}” one term, or several?",
        f"「{word}」は 1 つの語ですか、別々の語ですか。",
        *each,
        Mend("Any one will do", "どれか 1 つでよい", retyped([*others, *several])),
        Mend("It is one term", "これで 1 語", retyped([*others, (word, True)])),
    )


def _quoted(word: str) -> str:
    return '"' + word.replace('"', '""') + '"'


def _joined(groups: Sequence[Sequence[str]]) -> str:
    comma, either = (
        ("、", " または ") if language_of(word for own in groups for word in own) == "ja" else (", ", " or ")
    )
    return comma.join(either.join(group) for group in groups)


def words_as_typed(words: Words) -> str:
    def typed(word: str) -> str:
        is_plain = word.isalnum() and word == _bare(word) and list(_tokens(word)) == [("word", word)]
        return word if is_plain and not (_UNCLEAR.search(word) or _BETWEEN_ENDINGS.search(word)) else _quoted(word)

    return _joined([list(map(typed, group)) for group in words])
