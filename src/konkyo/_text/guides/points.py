"""Settle what each point of a guide is worth, and make claims of the points."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from konkyo._core.rubric import Claim, Level


@dataclass(eq=False)
class Listing:
    """Points under one heading, such as "any two of"."""

    each: float | None = None
    count: float | None = None
    most: float | None = None
    is_inline: bool = False
    """They stand in one sentence, so a note after it is about them all."""
    is_shared: bool = False
    """One sentence gives them `most` between them, so all are needed."""


@dataclass(eq=False)
class Point:
    wordings: list[str]
    points: float | None
    label: str | None
    among: Listing | None
    words: list[str]
    partly: list[Level] = field(default_factory=list)
    reject: list[str] = field(default_factory=list)
    needs: list[Point] = field(default_factory=list)


def _as_levels(points: list[Point], top: float | None) -> list[Point]:
    """Take "2 marks: …; 1 mark: …" for the levels of one point, where the first alone gives full marks."""
    prices = [point.points or 0 for point in points]
    if len(points) < 2 or not all(prices) or any(point.label or point.among for point in points):
        return points
    is_ladder = all(
        re.match(r"\W*(?:score )?[\d０-９]+ ?(?:点|marks?|points?)? ?[:：…]", point.words[0], re.I) for point in points
    )
    # A quoted answer with the same full marks is another wording.
    rivals = [point.points or 0 for point in points[1:] if not (point.points == top and point.words[0][0] in "「\"'“")]
    if prices[0] <= max(rivals, default=0) or not (prices[0] == top or (top is None and is_ladder)):
        return points
    for lesser in points[1:]:
        points[0].partly += [*(Level(text, lesser.points or 0) for text in lesser.wordings), *lesser.partly]
        points[0].reject += lesser.reject
        points[0].words += lesser.words
    return points[:1]


def _merged(points: list[Point]) -> list[Point]:
    """Make one point of the items of "any one of", which are its wordings."""
    kept: list[Point] = []
    for point in points:
        among = point.among
        is_one = among and (among.count == 1 or (among.each and among.each == among.most))
        same = next(
            (other for other in kept if (is_one and other.among is among) or other.wordings[0] == point.wordings[0]),
            None,
        )
        if same is None:
            kept.append(point)
        else:
            same.wordings += point.wordings
            same.partly += point.partly
            same.reject += point.reject
            same.words += point.words
    return kept


def _price_the_rest(points: list[Point], top: float | None) -> None:
    """Give each point with no marks of its own its list's, or an even share of what is left."""
    for point in points:
        if point.points is None and (among := point.among):
            members = [other for other in points if other.among is among]
            whole = among.most or (top if len(members) == len(points) else None)
            point.points = among.each or (whole and whole / (among.count or len(members)))
            if among.most and point.points and not (among.each or among.is_shared):
                point.points = max(point.points, min(1, among.most))
    unpriced = [point for point in points if point.points is None]
    lists = {id(point.among): point.among for point in points if point.among and point.points}
    spent = sum(point.points or 0 for point in points if not point.among)
    spent += sum(
        _cap(among, points) or sum(p.points or 0 for p in points if p.among is among) for among in lists.values()
    )
    if top and top >= 2 and len(unpriced) == len(points) > top and all(point.label is not None for point in points):
        # A scheme lists more points than it has marks, and any of them earns one.
        top = None
    counted = sum(1 / _spare(point, points) for point in unpriced)
    for point in unpriced:
        point.points = (
            max(0, top - spent) / counted if top else 1 + max((level.points for level in point.partly), default=0)
        )


def _spare(point: Point, points: Sequence[Point]) -> float:
    """How many items its list has for each that counts."""
    among = point.among
    return max(1, sum(other.among is among for other in points) / among.count) if among and among.count else 1


def _cap(among: Listing | None, points: Sequence[Point]) -> float | None:
    """The most that a list's points earn together, if that is less than their sum."""
    prices = sorted((point.points or 0 for point in points if point.among is among), reverse=True)
    most = among and (among.most or (among.count and sum(prices[: int(among.count)])))
    return most if most and most < sum(prices) - 1e-9 else None


def _claim(point: Point, points: Sequence[Point]) -> Claim:
    text, *also = dict.fromkeys(point.wordings)
    price, cap = round(point.points or 0, 9), _cap(point.among, points)
    lists = list(dict.fromkeys(id(other.among) for other in points if _cap(other.among, points)))
    # A level that is worth as much as the point is only another wording of it.
    also += [level.text for level in point.partly if level.points >= price and level.text != text]
    return Claim(
        text,
        price,
        also=tuple(dict.fromkeys(also)),
        partly=tuple(dict.fromkeys(level for level in point.partly if 0 < level.points < price and level.text != text)),
        reject=tuple(dict.fromkeys(point.reject)),
        only_if=tuple(place for place, other in enumerate(points, start=1) if any(other is one for one in point.needs)),
        group=chr(ord("A") + lists.index(id(point.among))) if cap else "",
        at_most=cap,
    )


def _distinct(words: Sequence[str]) -> list[str]:
    """Leave out a bracketed note, which its sentence shows already."""
    return [each for at, each in enumerate(words) if not any(each in earlier for earlier in words[:at])]


def settled(points: list[Point], top: float | None) -> tuple[dict[Claim, str], list[str]]:
    """Give each claim with the guide's words for it, and the words of the points for which no marks are left."""
    points = _merged(_as_levels(points, top))
    # Among priced points, a plain sentence with no marks is more likely a remark.
    is_priced = any(point.points for point in points)
    kept = [point for point in points if point.points or point.among or point.label is not None or top or not is_priced]
    _price_the_rest(kept, top)
    kept = [point for point in kept if point.points]
    claims = {_claim(point, kept): " / ".join(_distinct(point.words)) for point in kept}
    return claims, [words for point in points if point not in kept for words in point.words]
