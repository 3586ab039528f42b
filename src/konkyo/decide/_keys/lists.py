"""Keys that list several choices or terms: all of them in any order (順不同), or in one order (並べ替え)."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Annotated, ClassVar, Self

import regex

from konkyo._core.keys import AnswerType, Judgement, Key, KeyField
from konkyo._core.messages import Text, join, tr
from konkyo._core.records import plain_number
from konkyo._core.rubric import Spelling
from konkyo.decide._keys.answer_text import (
    Finding,
    Plain,
    doubt_in,
    doubtful,
    gives_up,
    match,
    may_mean_giving_up,
    plain_text,
    settled,
)
from konkyo.decide._keys.choices import AMONG, ARROW, Choices, choices_of, series_of
from konkyo.decide._keys.terms import SPELLING, TermKey, as_spelled, either, find_term, with_conditions

Items = tuple[tuple[str, ...], ...]
"""Each inner tuple holds the spellings of one item."""

_WRONG, _UNKNOWN = "wrong", "unknown"
_Given = tuple[str, ...] | str
"""What a part of an answer is: one of the key's items, certainly none of them, or unknown."""

_MOST_PARTS = 40
# These part two terms wherever they stand. The loose ones may be inside a term, as in ひとで and "carbon dioxide".
_FIRM = (
    r"[、;\n]|(?<!\d),|,(?!\d{3})|(?<![\d\p{Latin}])/|(?<=\P{ASCII})[ ·](?=\P{ASCII})|\ (?:and|&)\ "
    r"|(?<=\P{Hiragana})(?:と|および|及び)(?=\P{Hiragana})"
)
_LOOSE = r"[ ·と&]"
_QUOTED_IN_A_ROW = r"(?<=[」』])(?=[「『])"

_SEVERAL = tr("Separate them with commas or new lines. For an item with two spellings, write: oxygen | O2")
_EACH = KeyField("points", tr("Points for each"), tr("none: all must be right"))


@dataclass(frozen=True)
class _ListKey(Key):
    """What the two kinds share. Each declares the fields, since its own list comes first."""

    is_ordered: ClassVar[bool]

    @property
    @abstractmethod
    def _parts(self) -> tuple[Items, tuple[str, ...], float | None, Spelling | None]:
        """The items, `among`, `each` and `spelling`."""

    def compare(self, text: str, levels: Sequence[float]) -> Judgement:
        answer = Plain.of(text)
        if gives_up(answer.text) and not any(map(may_mean_giving_up, self.spellings())):
            return settled("blank", "none").on(levels)
        return self._scored(self._given(answer), answer).on(levels)

    def _given(self, answer: Plain) -> list[_Given]:
        items, _, _, spelling = self._parts
        if (choices := self._choices) and (picks := choices.picks(answer, ordered=self.is_ordered)):
            by_choice = {choices.named(word): item for item in items for word in item}
            return [by_choice.get(pick, _WRONG) for pick in picks]
        given: list[_Given] = [_UNKNOWN]
        if choices and all(len(word) == 1 for word in self.spellings()):
            return given
        firm = f"{ARROW}|{_FIRM}" if self.is_ordered else _FIRM
        for between in (f"{firm}|{_LOOSE}", firm):
            if 0 < len(parts := _split(answer, f"{between}|{_QUOTED_IN_A_ROW}", self.spellings())) <= _MOST_PARTS:
                given = [_item_in(part, items, spelling) for part in parts]
                if not any(isinstance(part, str) for part in given):
                    break
        if self.is_ordered and _names_its_blanks(answer, items) and _is_misplaced(given, items):
            return [_UNKNOWN]
        return given

    def _scored(self, given: list[_Given], answer: Plain) -> Finding:
        items, _, each, _ = self._parts
        if self.is_ordered:
            right = sum(part == item for part, item in zip(given, items, strict=False))
        else:
            right = len(set(given) & set(items))
        if right == len(items) == len(given):
            return match(answer)
        points = round(right * each, 9) if each and right < len(items) else None
        named = [part for part in given if not isinstance(part, str)]
        if _UNKNOWN in given:
            return doubtful("unclear_items", "part", answer, points)
        # Whether a repeat or an extra costs points is the teacher's to say.
        if not self.is_ordered and len(set(named)) < len(named) and (each or right == len(items)):
            return doubtful("repeated", "part", answer, points)
        if len(given) > len(items) and (each or not self._choices) and named:
            return doubtful("too_many", "none", answer)
        if self.is_ordered and each and len(given) < len(items) and named:
            return doubtful("too_few", "part", answer, points)
        if points:
            return settled("some_items", "part", answer, points)
        is_misplaced = self.is_ordered and sorted(named) == sorted(items) and len(given) == len(items)
        return settled("other_order" if is_misplaced else "other_items", "none", answer)

    @property
    def _choices(self) -> Choices | None:
        # Unless the key lists its choices, C and H may be elements, in which capitals matter.
        return choices_of(among, any_case=bool(self._parts[1])) if (among := self.choices()) else None

    def choices(self) -> tuple[str, ...]:
        # Unless the key lists its choices, 2 and 3 may be numbers, and then 23 is not both.
        series = series_of(self.spellings())
        return self._parts[1] or (() if "1" in series else series)

    def picks(self, text: str) -> tuple[str, ...] | None:
        return self._choices.picks(Plain.of(text), ordered=self.is_ordered) if self._choices else None

    def spellings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(chain(*self._parts[0])))

    @property
    def answer_type(self) -> AnswerType:
        return "choices" if self.choices() else "terms"

    @property
    def tests_spelling(self) -> bool:
        return self._parts[3] == "exact"

    def right_answer(self) -> str:
        words = [item[0] for item in self._parts[0]]
        return ("→" if self.is_ordered else ", " if "".join(words).isascii() else "、").join(words)

    def in_words(self) -> Text:
        items, _, each, spelling = self._parts
        listed = join(map(either, items), *((" → ", "→") if self.is_ordered else (", ", "、")))
        order = tr("in this order") if self.is_ordered else tr("in any order")
        points = tr("{points} for each", points=plain_number(each)) if each else tr("all needed")
        return with_conditions(listed, [order, points], spelling)

    def implied_scores(self) -> set[float]:
        items, _, each, _ = self._parts
        return {round(count * each, 9) for count in range(len(items) + 1)} if each else {0, 1}

    def faults(self, scores: Sequence[float]) -> Iterator[tuple[str, Text]]:
        items, among, each, _ = self._parts
        if len(items) < 2:
            yield self.kind, tr("List two or more items. One right answer is a term or a choice.")
        distinct = set(items) if self.is_ordered else items
        words = [word for item in distinct for word in {as_spelled(word) for word in item}]
        if twice := next((word for word in sorted(words) if words.count(word) > 1), None):
            yield self.kind, tr("“{word}” is in the key twice. Keep one.", word=twice)
        if among and (stray := next((item for item in items if not any(map(choices_of(among).named, item))), None)):
            yield (
                "among",
                tr("The right answer “{word}” is not among the choices. Add it, or correct it.", word=stray[0]),
            )
        if each and scores:
            needed = sorted(self.implied_scores())
            if not set(needed[1:-1]) <= set(scores) or needed[-2] >= max(scores):
                scale = join((str(plain_number(score)) for score in needed), ", ", "、")
                yield "each", tr("With these points for each item, the scores must be {scale}.", scale=scale)

    def keeps_right_answer(self, old: Self) -> bool:
        items, before = self._parts[0], old._parts[0]
        if len(items) != len(before):
            return False
        if self.is_ordered:
            return all(set(was) <= set(now) for was, now in zip(before, items, strict=True))
        return all(any(set(was) <= set(now) for now in items) for was in before)


def _is_misplaced(given: Sequence[_Given], items: Items) -> bool:
    return any(part in items and (part,) != items[at : at + 1] for at, part in enumerate(given))


def _names_its_blanks(answer: Plain, items: Items) -> bool:
    """Whether it has an item after its blank's name, as in B:ア, so that its order may not be the blanks'."""
    labelled = (word for item in items for word in item[1:] if word.endswith(item[0]))
    return any(plain_text(word) in answer.text for word in labelled)


def _split(answer: Plain, between: str, spellings: Sequence[str]) -> list[Plain]:
    """Cut the answer at each separator that is not inside a listed term."""
    listed = "|".join(map(regex.escape, sorted(filter(None, map(plain_text, spellings)), key=len, reverse=True)))
    cuts = [found.span() for found in regex.finditer(f"(?i:{listed})(*SKIP)(*FAIL)|{between}", answer.text)]
    edges = [0, *chain(*cuts), len(answer.text)]
    parts = (answer[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True))
    return [Plain.of(part.as_typed) for part in parts if part]


def _item_in(part: Plain, items: Items, spelling: Spelling | None) -> _Given:
    findings = {item: find_term(TermKey(item, spelling), part) for item in items}
    spelled = [item for item in findings if as_spelled(part.source) in map(as_spelled, item)]
    if matched := spelled or [item for item, found in findings.items() if found.settled and found.credit == "full"]:
        return matched[0] if len(matched) == 1 else _UNKNOWN
    # A part that holds a listed term may have been cut in the wrong place, and one with no letters is no term.
    holds_one = any(plain_text(word) in part.text for word in chain(*items))
    is_plain = not (holds_one or doubt_in(part.text)) and any(map(str.isalnum, part.text))
    return _WRONG if is_plain and all(found.settled for found in findings.values()) else _UNKNOWN


@dataclass(frozen=True)
class AllOfKey(_ListKey):
    """Every item, in any order, gets the top score."""

    kind = "all_of"
    title = tr("Several, in any order")
    is_ordered = False

    all_of: Annotated[Items, KeyField("items", tr("Right answers"), tr("such as A, D"), _SEVERAL)]
    among: Annotated[tuple[str, ...], AMONG] = ()
    each: Annotated[float | None, _EACH] = None
    spelling: Annotated[Spelling | None, SPELLING] = None

    @property
    def _parts(self) -> tuple[Items, tuple[str, ...], float | None, Spelling | None]:
        return self.all_of, self.among, self.each, self.spelling


@dataclass(frozen=True)
class InOrderKey(_ListKey):
    """Every item, in the key's order, gets the top score. `each` is for an item in its right place."""

    kind = "in_order"
    title = tr("Several, in order")
    is_ordered = True

    in_order: Annotated[Items, KeyField("items", tr("The right order"), tr("such as B, D, A, C"), _SEVERAL)]
    among: Annotated[tuple[str, ...], AMONG] = ()
    each: Annotated[float | None, _EACH] = None
    spelling: Annotated[Spelling | None, SPELLING] = None

    @property
    def _parts(self) -> tuple[Items, tuple[str, ...], float | None, Spelling | None]:
        return self.in_order, self.among, self.each, self.spelling
