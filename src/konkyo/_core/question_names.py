"""Read a question's name as its numbers, to find its 大問 and to pair names that are written differently."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import replace

from konkyo._core.rubric import QuestionRubric, Rubric

NamePath = tuple[int | str, ...]

_LONGEST_NAME = 60
_KANJI_DIGITS = "一二三四五六七八九"
_ROMAN = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII")
_FILLER = r"(?:[\s()\[\]【】〔〕〈〉<>《》.,、:_\-‐−–—ー・#□]|第|大問|中問|小問|設問|問題|問い?|番|の(?=[\d(])|(?i:(?:question|section|part|item|no|qn?)(?![a-z])))"  # noqa: E501
_PART = re.compile(
    rf"{_FILLER}*+(?:(?P<number>\d{{1,3}}(?!\d))|(?P<kanji>[{_KANJI_DIGITS}十]{{1,3}})"
    r"|(?P<letter>(?:[ivx]{2,4}|[IVX]{2,4}|[A-Za-z])(?![A-Za-z])|[ア-ン](?![ァ-ー])|[あ-こ](?![ぁ-ん])))"
)
_CLOSING = re.compile(rf"{_FILLER}*+")


def _plain(name: str) -> str:
    """In one width. ① keeps brackets, or 1① would be 11."""
    return unicodedata.normalize("NFKC", re.sub("[①-⑳❶-❿Ⅰ-ⅻ㋐-㋾]", r"(\g<0>)", name)).strip()


def _value(part: re.Match[str], is_first: bool) -> int | str:
    if part["number"]:
        return int(part["number"])
    if part["kanji"]:
        tens, ten, units = part["kanji"].rpartition("十")
        return 10 * bool(ten) * max(1, _KANJI_DIGITS.find(tens) + 1) + bool(units) * (_KANJI_DIGITS.find(units) + 1)
    return _ROMAN.index(part["letter"]) + 1 if is_first and part["letter"] in _ROMAN[:9] else part["letter"].lower()


def name_path(name: str) -> NamePath:
    """Give the numbers and letters that a name consists of, or none if it has other words.

    >>> name_path("問1-2"), name_path("大問１（２）"), name_path("Q3a"), name_path("要約")
    ((1, 2), (1, 2), (3, 'a'), ())
    """
    text, at = _plain(name[: _LONGEST_NAME + 1]), 0
    path: list[int | str] = []
    while part := _PART.match(text, at):
        path.append(_value(part, not path))
        at = part.end()
    return tuple(path) if len(name) <= _LONGEST_NAME and _CLOSING.fullmatch(text, at) else ()


def leading_path(name: str) -> NamePath:
    """Give the path of the number that leads a longer name, as in a form's "問1 光合成とは何か"."""
    if path := name_path(name):
        return path
    text = _plain(name[:_LONGEST_NAME])
    ends = [gap.end() for gap in re.finditer(r"[\s:、)】\]]|\.(?!\d)", text)]
    # Only a letter that is joined to the number belongs to it: "1. A cell has…" is question 1.
    paths = (name_path(text[:end]) for end in reversed(ends) if not re.search(r"\s[^\W\d]\s\Z", text[:end]))
    return next((path for path in paths if path and isinstance(path[0], int)), ())


def section_of(name: str, question: QuestionRubric | None = None) -> str:
    """Give a question's 大問: the rubric's, or else the first of its name's numbers. It is empty if there is none.

    >>> section_of("1(2)"), section_of("問1-2"), section_of("Q3a"), section_of("問4")
    ('1', '1', '3', '')
    """
    if question and question.section:
        return question.section
    path = leading_path(name)
    return str(path[0]).upper() if path[1:] else ""


def _pairs(theirs: Collection[str], ours: Collection[str], key: Callable[[str], Hashable]) -> dict[str, str]:
    """Pair the names whose key is that of exactly one name on each side."""
    their_keys, our_keys = ({name: key(name) for name in names} for names in (theirs, ours))
    their_counts, our_counts = Counter(their_keys.values()), Counter(our_keys.values())
    by_key = {
        found: name for name, found in our_keys.items() if found and our_counts[found] == their_counts[found] == 1
    }
    return {name: by_key[found] for name, found in their_keys.items() if found in by_key}


def match_names(theirs: Collection[str], ours: Collection[str]) -> dict[str, str]:
    """Map each of their names to the one of ours that certainly means the same question.

    >>> match_names(["1(1)", "1(2)", "2"], ["問1-1", "問1-2", "問3"])
    {'1(1)': '問1-1', '1(2)': '問1-2'}
    """
    matched = {name: name for name in theirs if name in ours}
    if len(matched) in (len(theirs), len(ours)):
        return matched
    for key in (lambda name: "".join(_plain(name).casefold().split()), name_path, leading_path):
        taken = set(matched.values())
        matched = {name: our for name, our in _pairs(theirs, ours, key).items() if our not in taken} | matched
    if not matched and len(theirs) == len(ours):
        # Questions that are numbered straight through may be named with their 大問 on one side only.
        by_last = _pairs(theirs, ours, lambda name: leading_path(name)[-1:])
        is_flat = any(all(len(leading_path(name)) == 1 for name in names) for names in (theirs, ours))
        has_sections = any(len({section_of(name) for name in names}) > 1 for names in (theirs, ours))
        matched = by_last if is_flat and has_sections and len(by_last) == len(ours) else {}
    return {name: matched[name] for name in theirs if name in matched}


def in_order_of(leading: Iterable[str], names: Iterable[str]) -> list[str]:
    """Put names in the order of `leading`, such as a rubric's. Those that it lacks keep their places.

    >>> in_order_of(["1", "2", "3", "4"], ["3", "essay", "1", "2"])
    ['1', 'essay', '2', '3']
    """
    places, names = {name: place for place, name in enumerate(leading)}, list(dict.fromkeys(names))
    ordered = iter(sorted((name for name in names if name in places), key=places.__getitem__))
    return [next(ordered) if name in places else name for name in names]


def under_names(rubric: Rubric, names: Collection[str]) -> Rubric:
    """Give the rubric with its questions called as a sheet calls them. The others keep their names."""
    matched = match_names(rubric.questions, names)
    return replace(rubric, questions={matched.get(name, name): each for name, each in rubric.questions.items()})
