"""The random sample: drawing one, and testing whether marked answers can serve as one.

The error budget holds only for answers that are like the sample. So marks must lie scattered over the sheet and its
classes, which is tested here, and the answers that have them must look like the rest, which `likeness` tests.
"""

from __future__ import annotations

import hashlib
import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, kolmogorov, ndtr

from konkyo._core.earlier import SAMPLE
from konkyo._core.error_budget import Budget
from konkyo._core.records import Answer
from konkyo._marking.likeness import word_counts, words_of
from konkyo._marking.readings import sharing_key
from konkyo._text.words import is_blank
from konkyo.decide._threshold import answers_needed

Array = NDArray[Any]
_Drawn = TypeVar("_Drawn", bound=Hashable)

Basis = Literal["drawn", "stated", "scattered", "unchecked", "together", "unlike", "unfinished"]
FAILED: tuple[Basis, ...] = ("together", "unlike", "unfinished")

_RISK = 0.001
"""The chance that one of the three tests here turns down a random sample."""

_SMALLEST, _LARGEST = 40, 300
FEWEST_FRESH = 30
"""The fewest scattered marks that can take the place of a sample that failed: most of the smallest draw."""
_BLOCK = 10
"""This many marked rows in a row are taken for a block, once a test has shown that there are blocks."""


class Sample(NamedTuple):
    """What is known of the marks that calibrate a question's error budget."""

    basis: Basis = "unchecked"
    fault: str = ""
    """For "together", the column that shows it, unless the order of the rows does. For "unlike", the trait."""
    lengths: Sequence[int] | None = None
    """Of its answers. None in a model folder older than version 3."""
    words: Mapping[int, int] | None = None
    """By a word's hash, how many of its answers have the word."""


def usual_size(distinct: int, budget: Budget) -> int:
    """How many of `distinct` different answers to draw: twice what the budget needs, and more in a large cohort."""
    for_gain = min(_LARGEST, 10 * round(0.4 * math.sqrt(distinct)))
    return min(distinct, max(_SMALLEST, 10 * ((answers_needed(budget) or 0) // 5), for_gain))


def place_in_draw(answer: Answer) -> int:
    """An answer's place in a random order that the answers themselves fix, so that drawing again is no luckier."""
    named = f"{answer.id}\0{answer.text}".encode("utf-8", "surrogatepass")
    return int.from_bytes(hashlib.blake2b(named, digest_size=7).digest())


def first_place(answer: Answer) -> float:
    """The answer's row when it was first marked, which sorting an output for reviewing does not change."""
    return (answer.earlier and answer.earlier.place) or math.inf


def draw_number(answer: Answer) -> int:
    """Which of its question's draws picked the answer; 0 if none did."""
    return answer.earlier.drawn if answer.earlier else 0


def is_flagged(answer: Answer) -> bool:
    """Whether the last run asked for this answer to be marked next."""
    return answer.earlier is not None and answer.earlier.waits_for(SAMPLE)


def latest_draw(answers: Sequence[Answer]) -> list[Answer]:
    """Those of one question's answers that its latest draw picked."""
    latest = max(map(draw_number, answers), default=0)
    return [answer for answer in answers if latest and draw_number(answer) == latest]


def lacking_marks(drawn: Sequence[Answer], criteria: Collection[str]) -> list[Answer]:
    """The drawn answers that are still to mark. Leaving the hard ones out would flatter the model."""
    marked = {sharing_key(answer) for answer in drawn if is_marked(answer, criteria)}
    return [answer for answer in drawn if sharing_key(answer) not in marked and not is_blank(answer.text)]


def is_marked(answer: Answer, criteria: Collection[str]) -> bool:
    return bool(answer.scores) and all(name in answer.scores for name in criteria)


def calibrates(answer: Answer, criteria: Collection[str]) -> bool:
    """Whether an answer's marks test the model: it is marked in full, and was not picked for its doubt."""
    return is_marked(answer, criteria) and not answer.picked


def drawn_twice(draws: Iterable[_Drawn]) -> set[_Drawn]:
    """The texts, or groups of texts, that a sample holds more than once. They teach, but must not calibrate.

    A person's mark passes to every copy, so the model will mark only texts that are new to the sample. Testing it on a
    text that it learned from a copy would promise too much for those.
    """
    return {drawn for drawn, times in Counter(draws).items() if times > 1}


def repeated_texts(answers: Sequence[Answer], criteria: Collection[str]) -> set[str]:
    """The texts that are twice in a sheet's sample. Of two that were drawn, only one need have been marked."""
    sampled = [answer for answer in answers if calibrates(answer, criteria)]
    latest = max(map(draw_number, sampled), default=0)
    copies = [answer for answer in answers if latest and draw_number(answer) == latest and not answer.scores]
    return drawn_twice(answer.text for answer in (*sampled, *copies) if not answer.scan)


def with_draw_as_sample(answers: Sequence[Answer], criteria: Collection[str]) -> Sequence[Answer]:
    """Once a draw has been marked in full, it becomes the question's sample, and all other marks only teach."""
    drawn = latest_draw(answers)
    if not any(answer.picked for answer in drawn) or lacking_marks(drawn, criteria):
        return answers
    latest = draw_number(drawn[0])
    return [replace(answer, picked=bool(answer.scores) and draw_number(answer) != latest) for answer in answers]


def _order_shows_blocks(marked: Array) -> bool:
    """Whether marks lie in blocks, by their runs (Wald and Wolfowitz) or their spread (Kolmogorov and Smirnov)."""
    total, count = len(marked), int(marked.sum())
    others, runs = total - count, 1 + int((marked[1:] != marked[:-1]).sum())
    if runs == 2 and count >= _BLOCK:
        return True
    mean = 1 + 2 * count * others / total
    spread = math.sqrt((mean - 1) * (mean - 2) / (total - 1))
    gap = np.abs(np.cumsum(marked) / count - np.cumsum(~marked) / others).max()
    # The normal curve is too thin in the tail where one kind of row is rare, and the added run allows for that.
    is_clumped = spread > 0 and ndtr((runs + 1 - mean) / spread) < _RISK
    return bool(is_clumped or kolmogorov(gap * math.sqrt(count * others / total)) < _RISK)


def _grouping_columns(rows: Sequence[Answer], marked: Array) -> dict[str, list[str]]:
    """The carried columns that put students into groups, such as a class or a school."""
    columns = {}
    for header in dict.fromkeys(header for row in rows for header in row.extra):
        cells = [row.extra.get(header, "").strip() for row in rows]
        filled = np.array([bool(cell) for cell in cells])
        # A column that is filled in while marking, such as the marker's name, says nothing of the students.
        if min(filled[marked].mean(), filled[~marked].mean()) > 0.5 and 1 < len(set(cells)) <= len(rows) / 5:
            columns[header] = cells
    return columns


def _marked_shares(cells: Sequence[str], marked: Array) -> tuple[dict[str, float], float]:
    """Each group's share of marked rows, and the chance of shares so uneven in a random sample (Pearson's test)."""
    sizes, hits = Counter(cells), Counter(cell for cell, hit in zip(cells, marked, strict=True) if hit)
    share = float(marked.mean())
    # The test needs a few rows of each kind in every group, so the small groups count as one.
    small = {cell for cell, size in sizes.items() if size * min(share, 1 - share) < 2}
    groups = [(sizes[cell], hits[cell]) for cell in sizes.keys() - small]
    groups += [(sum(sizes[cell] for cell in small), sum(hits[cell] for cell in small))] * bool(small)
    statistic = sum((hit - size * share) ** 2 / (size * share * (1 - share)) for size, hit in groups)
    chance = float(chdtrc(len(groups) - 1, statistic)) if groups[1:] else 1.0
    return {cell: hits[cell] / size for cell, size in sizes.items()}, chance


def _blocks(rows: Sequence[Answer], marked: Array) -> tuple[str, Array] | None:
    """Where marks lie together: the column that shows it or "", and the marked rows that plainly belong to a block."""
    if marked.all() or not marked.any():
        return None
    columns = _grouping_columns(rows, marked)
    found = {}
    for header, cells in columns.items():
        shares, chance = _marked_shares(cells, marked)
        if chance < _RISK / len(columns):
            found[header] = marked & np.array([shares[cell] > 0.8 for cell in cells])
    if _order_shows_blocks(marked):
        runs = [(is_hit, len(list(run))) for is_hit, run in groupby(marked)]
        found[""] = np.repeat([is_hit and size >= _BLOCK for is_hit, size in runs], [size for _, size in runs])
    return (next(iter(found)), np.any(list(found.values()), axis=0)) if found else None


def scattered_marks(rows: Sequence[Answer], marked: Sequence[bool]) -> tuple[list[bool], str | None]:
    """Which of the marked rows lie scattered, and so may be a sample; or else the `Sample.fault` that shows otherwise.

    A first class beside enough scattered marks is left out, and does not spoil them.
    """
    hits = np.array(marked, bool)
    if (found := _blocks(rows, hits)) is None:
        return list(marked), None
    fault, in_block = found
    rest = [row for row, is_out in zip(rows, in_block, strict=True) if not is_out]
    left = hits[~in_block]
    if in_block.any() and FEWEST_FRESH <= left.sum() < len(left) and _blocks(rest, left) is None:
        return (hits & ~in_block).tolist(), None
    return list(marked), fault


def sample_of(answers: Sequence[Answer], criteria: Collection[str], basis: Basis, fault: str = "") -> Sample:
    """The record of a sample that consists of all the marks that were not picked."""
    texts = [a.text for a in answers if calibrates(a, criteria) and not is_blank(a.text)]
    return Sample(basis, fault, [len(text) for text in texts], word_counts(words_of(texts)))


def find_sample(
    answers: Sequence[Answer], criteria: Collection[str], *, stated: bool
) -> tuple[Sequence[Answer], Sample]:
    """Decide which of one question's marks calibrate, from where they lie. The others come back `picked`.

    The answers come in the sheet's order. `stated` is the user's word that the marks are a random sample.
    """
    answers = with_draw_as_sample(answers, criteria)
    rows = [answer for answer in answers if not is_blank(answer.text)]

    def sampled(among: Sequence[Answer]) -> list[bool]:
        return [calibrates(row, criteria) for row in among]

    def found(basis: Basis, fault: str = "") -> tuple[Sequence[Answer], Sample]:
        return answers, sample_of(answers, criteria, basis, fault)

    marked, drawn = sampled(rows), latest_draw(rows)
    if any(marked) and all(draw_number(row) for row, is_in in zip(rows, marked, strict=True) if is_in):
        return found("unfinished" if lacking_marks(drawn, criteria) else "drawn")
    if stated:
        return found("stated")
    if any(map(is_flagged, drawn)) and lacking_marks(drawn, criteria):
        return found("unfinished")
    if all(marked) or not any(marked):
        return found("unchecked")
    # Reviews were unmarked once, and count as such. But a first class that only teaches was never in the draw.
    unpicked = [row for row in rows if not row.picked]
    attempts = [rows] + [unpicked] * (len(unpicked) < len(rows) and not all(sampled(unpicked)))
    for among in attempts:
        scattered, fault = scattered_marks(among, sampled(among))
        if fault is None:
            aside = {id(row) for row, was, stays in zip(among, sampled(among), scattered, strict=True) if was > stays}
            answers = [replace(answer, picked=True) if id(answer) in aside else answer for answer in answers]
            return found("scattered")
    return found("together", fault or "")


class UploadedSample(NamedTuple):
    """The rows of an uploaded sheet that serve as its question's sample, if any, and why."""

    rows: list[int]
    basis: Basis
    fault: str = ""
    is_tested: bool = False
    """It need not be compared with the unmarked answers again."""


def uploaded_sample(
    answers: Sequence[Answer], criteria: Collection[str], budget: Budget, *, stated: bool
) -> UploadedSample:
    """Find the sample among one question's uploaded answers. Too few scattered marks are none: an exam draws more."""
    options = next((answer.earlier.options for answer in answers if answer.earlier and answer.earlier.options), None)
    stated = stated or bool(options and options.marks_are_random)
    # An uploaded audit stands on these, whatever has been drawn or added since.
    if audited := [row for row, a in enumerate(answers) if a.earlier and a.earlier.sample_scores and not a.picked]:
        is_drawn = all(draw_number(answers[row]) for row in audited)
        return UploadedSample(audited, "drawn" if is_drawn else "stated" if stated else "scattered", is_tested=True)
    order = sorted(range(len(answers)), key=lambda row: first_place(answers[row]))
    found, sample = find_sample([answers[row] for row in order], criteria, stated=stated)
    if sample.basis in ("drawn", "unfinished"):
        latest = max(map(draw_number, answers))
        return UploadedSample([row for row, answer in enumerate(answers) if draw_number(answer) == latest], "drawn")
    rows = [row for row, answer in zip(order, found, strict=True) if calibrates(answer, criteria)]
    size = usual_size(len({answer.text for answer in answers if not is_blank(answer.text)}), budget)
    serves = sample.basis == "stated" or (sample.basis == "scattered" and len(rows) >= size)
    return UploadedSample(rows if serves else [], sample.basis, sample.fault)


class SharedText(Protocol):
    """A text that is marked once for all who wrote it, `sampled` of whom are in the sample."""

    @property
    def id(self) -> int: ...
    @property
    def text(self) -> str: ...
    @property
    def done(self) -> bool: ...
    @property
    def sampled(self) -> int: ...
    @property
    def leader(self) -> int | None:
        """The text that it was marked along with."""


_Card = TypeVar("_Card", bound=SharedText)


class Roles(NamedTuple, Generic[_Card]):
    """The cards that a model learns from, and the numbers of those that also calibrate it."""

    teaching: list[_Card]
    calibrating: set[int]


def roles_of(cards: Sequence[_Card]) -> Roles[_Card]:
    """Choose the cards that teach, and those of them that calibrate. They must come in the random order.

    An answer outside the sample that was marked in a group does not teach, and a text teaches once: either would
    hand the model a near copy of an answer that it is then tested on.
    """
    draws = [card for card in cards for _ in range(card.sampled)]
    groups = [card.leader or card.id for card in draws]
    sampled_groups, teaching = set(groups), dict[str, _Card]()
    for card in cards:
        if card.done and (card.sampled or not (card.leader or card.id in sampled_groups)):
            teaching.setdefault(card.text, card)
    twice = drawn_twice([*groups, *(card.text for card in draws)])
    calibrating = {
        card.id for card in teaching.values() if card.sampled and twice.isdisjoint((card.text, card.leader or card.id))
    }
    return Roles(list(teaching.values()), calibrating)
