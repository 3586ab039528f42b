"""Tell from the order of a pile which pages belong together, where the order leaves no doubt.

A pile is given as the number of each page in the blank, with None for a page that could not be placed. Each function
gives runs of positions in that list.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Literal

Backs = Literal["after", "first", "same", "reversed"]
"""Each back lies after its front, or before it; or all the backs follow the fronts, in their order or reversed."""

_MOST_FAULTY, _MOST_DISORDERED = 0.5, 0.15
"""Of a pile's papers, the shares that may have lost pages, or lie out of order, before its order means nothing."""


def _stretches(sheets: Sequence[int | None], first: int, page_count: int) -> list[list[int]]:
    """Cut before each first page, and wherever enough unplaced pages lie to hide the start of another paper."""
    stretches: list[list[int]] = []
    unplaced = 0
    for position, sheet in enumerate(sheets):
        if sheet is None:
            unplaced += 1
            continue
        if sheet == first or not stretches or unplaced >= page_count:
            stretches.append([])
            unplaced = 0
        stretches[-1].append(position)
    return stretches


def _forwards(sheets: Sequence[int | None], pages: Sequence[int]) -> tuple[int, list[list[int]]]:
    """Read the pile as papers that each start with `pages[0]`. Give the number of faults, and the certain runs."""
    stretches = _stretches(sheets, pages[0], len(pages))
    held = [[pages.index(sheet) for at in stretch if (sheet := sheets[at]) is not None] for stretch in stretches]
    over = [len(set(ranks)) < len(ranks) or ranks[0] != 0 for ranks in held]
    short = [ranks[0] == 0 and len(set(ranks)) < len(pages) for ranks in held]
    mixed = [any(before > after for before, after in pairwise(ranks)) for ranks in held]
    faults = sum(map(any, zip(over, short, mixed, strict=True)))
    most = _MOST_DISORDERED if any(over) and any(short) else _MOST_FAULTY
    if faults > max(1, most * len(stretches)):
        return faults, []
    runs = []
    for index, stretch in enumerate(stretches):
        # A page too many, and later one too few: each page between them may have slipped by one paper.
        has_slipped = any(over[:index]) and any(short[index:])
        if not (over[index] or has_slipped or (short[index] and mixed[index])):
            runs.append(stretch)
    return faults, runs


def certain_runs(
    sheets: Sequence[int | None], expected: Collection[int], backs_first: bool | None = None
) -> list[list[int]]:
    """Give the runs of pages that are one paper each. `expected` has the pages that a whole paper has.

    A pile that was fed face down runs from the last page to the first. With two pages a paper, that looks just like a
    pile whose first page went to the end, so it takes a person's word: `backs_first`. So does a pile that reads as well
    in both directions, since it has lost a page at one end or the other.
    """
    pages, placed = sorted(expected), [position for position, sheet in enumerate(sheets) if sheet is not None]
    if len(placed) == len(pages) == len({sheets[at] for at in placed}) and len(sheets) < 2 * len(pages):
        return [placed]
    (faults, runs), (other_faults, other_runs) = _forwards(sheets, pages), _forwards(sheets[::-1], pages)
    if backs_first or (backs_first is None and len(pages) > 2 and other_faults + 1 < faults):
        return [[len(sheets) - 1 - position for position in reversed(run)] for run in other_runs]
    is_open = backs_first is None and len(pages) == 2 and faults == other_faults
    return runs if faults <= other_faults and not is_open else []


def interleaved(sheets: Sequence[int | None], is_reversed: bool) -> list[int] | None:
    """Put each back after its front, in a pile of all the fronts and then all the backs. None if they do not pair."""
    half = len(sheets) // 2
    fronts, backs = range(half), range(half, len(sheets))
    is_sorted = all(sheet is None or (sheet % 2 == 1) == (at < half) for at, sheet in enumerate(sheets))
    if len(sheets) % 2 or not is_sorted:
        return None
    return [at for pair in zip(fronts, backs[::-1] if is_reversed else backs, strict=True) for at in pair]
