"""The rules for two marks on one answer, or on equal or like texts: which is copied, and when a person must look."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from konkyo._core.earlier import MARKERS_DISAGREE
from konkyo._core.messages import join, tr
from konkyo._core.records import Answer, Reason, Result, plain_number
from konkyo._marking.audit import scores_as_text
from konkyo._marking.doubts import Scores, differing
from konkyo._marking.results import is_final
from konkyo._text.wording import fold

Standing = Literal["alone", "agreed", "disputed", "decided"]

SLIPPED_EVERY = 10
"""About one answer in this many has an agreed mark, where those are slipped into a marker's queue."""
_NEARLY_THE_SAME = 0.7
_NAMES_A_MARKER = re.compile(
    r"(?P<question>.*?)[ _:の-]*(?:(?P<second>second|2nd|第2|第二)|first|1st|第1|第一)?[ _-]*"
    r"(?:(?:marker|rater|grader|scorer|examiner|annotator)(?:[ _-]*(?:name|id))?|(?:marked|graded|scored)[ _-]*by"
    r"|(?:採点|評価|評定)(?:者|担当者?)(?:氏?名|id)?)"
)

DISPUTED_TEXT = Reason("disputed_text", tr("People have given the very same answer different marks."))
SAME_TEXT = Reason("same_text", tr("A person gave this mark to the very same answer."))


def as_first_marked(answer: Answer) -> Answer:
    """The answer with its first mark, which is what a model learns: a third person sees only the hard answers."""
    if not (answer.scores and answer.earlier and answer.earlier.first):
        return answer
    return replace(answer, scores=answer.earlier.first, earlier=replace(answer.earlier, first={}))


def names_a_marker(header: str) -> bool:
    return bool(_NAMES_A_MARKER.fullmatch(fold(header)))


def _named_in_columns(answer: Answer) -> tuple[str, str]:
    """The first and second marker, from the carried columns. One that is headed with the question goes first."""
    names = {
        (bool(match["second"]), match["question"]): " ".join(cell.split())
        for header, cell in answer.extra.items()
        if (match := _NAMES_A_MARKER.fullmatch(fold(header)))
    }
    first, second = (names.get((later, fold(answer.question))) or names.get((later, ""), "") for later in (False, True))
    return first, second


def marks_on(answer: Answer) -> list[tuple[str, Scores]]:
    """Every person's scores for an answer, with their names if known. A third person's deciding mark is last."""
    first, (by_first, by_second) = as_first_marked(answer).scores, _named_in_columns(answer)
    marks = list(answer.markers.items()) or [(by_first, first), (by_second, answer.second_scores)]
    if marks[0][1] != first:  # Somebody has overwritten it among the results.
        marks[0] = "", first
    if answer.earlier and answer.earlier.first:
        marks.append(("", answer.scores))
    return [(marker, scores) for marker, scores in marks if scores] if first else []


def gap_between_markers(answer: Answer) -> float | None:
    """The gap between two markers, summed over the criteria that both marked; None unless two did."""
    first, second = as_first_marked(answer).scores, answer.second_scores
    shared = first.keys() & second.keys()
    return plain_number(sum(abs(first[name] - second[name]) for name in shared)) if shared else None


def standing_of(scores: Scores, blind: Sequence[Scores], *, is_decided: bool) -> Standing:
    """What the `blind` second marks make of the mark that counts. It `is_decided` if somebody has looked since."""
    if blind and not any(differing(scores, second) for second in blind):
        return "agreed"
    return "decided" if is_decided else "disputed" if blind else "alone"


def awaits_a_third_mark(answer: Answer) -> bool:
    """Whether two markers differ, and no third has decided."""
    return bool(gap_between_markers(answer)) and not (answer.earlier and answer.earlier.first)


@dataclass
class Markers:
    """The answers that two people marked, counted by the gap between them."""

    gaps: Counter[float] = field(default_factory=Counter)
    decided: int = 0
    """By a third person."""

    @classmethod
    def of(cls, answers: Iterable[Answer]) -> Markers:
        markers = cls()
        for answer in answers:
            markers.add(answer)
        return markers

    def add(self, answer: Answer) -> None:
        if answer.second_scores and (gap := gap_between_markers(answer)) is not None:
            self.gaps[gap] += 1
            self.decided += bool(gap and answer.earlier and answer.earlier.first)


def with_second_marker(answer: Answer, result: Result, max_gap: float | None) -> Result:
    """Send a gap over `max_gap` to a third person. With none given, an answer that was sent earlier still waits."""
    gap, earlier = gap_between_markers(answer), answer.earlier
    if not gap or result.decision != "marked":
        return result
    first, second = scores_as_text(as_first_marked(answer).scores), scores_as_text(answer.second_scores)
    both = tr("The first marker gave {first}, and the second {second}.", first=first, second=second)
    if earlier and earlier.first:
        settled = Reason("third_mark", join([both, tr("A third person decided.")]))
        return replace(result, reasons=(settled, *result.reasons))
    must_wait = bool(earlier and earlier.waits_for(MARKERS_DISAGREE)) if max_gap is None else gap > max_gap
    if is_final(answer) or not must_wait:
        return result
    reason = Reason(MARKERS_DISAGREE, join([both, tr("A third person must decide.")]))
    criteria = {
        name: replace(mark, by_person=answer.second_scores.get(name, answer.scores[name]) == answer.scores[name])
        for name, mark in result.criteria.items()
    }
    return replace(result, decision="review", criteria=criteria, reasons=(reason, *result.reasons))


def _marks_that_count(answer: Answer) -> Sequence[Mapping[str, float]]:
    """An answer's marks. A third person's settles what two markers disputed."""
    if not answer.scores and answer.earlier and answer.earlier.is_automatic and answer.earlier.automatic:
        return [answer.earlier.automatic.scores]
    return [answer.scores] if answer.earlier and answer.earlier.first else [answer.scores, answer.second_scores]


def is_disputed(marked: Sequence[Answer]) -> bool:
    """Whether people differ on some criterion of one text, on one row or across rows. Its other copies then wait.

    A row's standing automatic mark counts too, so that an appeal's mark does not pass silently to an equal text.
    """
    given = {item for answer in marked for scores in _marks_that_count(answer) for item in scores.items()}
    return len(given) > len(dict(given))


def keeps_automatic_mark(answer: Answer) -> bool:
    """Whether an audit or a signature rests on a row's automatic mark, so that no equal text's mark may replace it."""
    earlier = answer.earlier
    return earlier is not None and earlier.is_automatic and bool(earlier.audited or earlier.finalised)


def marked_otherwise(
    scores: Mapping[int, Mapping[str, float]], likeness: NDArray[Any], equal: Iterable[tuple[int, int]] = ()
) -> Iterator[tuple[int, int, float, list[str]]]:
    """The pairs of like answers whose scores differ, the likest first, with their likeness and those criteria.

    `scores` has the marked answers, by their rows in `likeness`, which is the cosine of their rare runs of characters.
    Every pair of `equal` wording comes, and needs no row there. Otherwise an answer comes once, so that one slip among
    many like answers is one finding.
    """
    listed: set[int] = set()
    for one, other in equal:
        if criteria := differing(scores[one], scores[other]):
            listed |= {one, other}
            yield one, other, 1.0, criteria
    pairs = np.argwhere(np.triu(likeness >= _NEARLY_THE_SAME, 1))
    for one, other in pairs[np.argsort(-likeness[tuple(pairs.T)], kind="stable")].tolist():
        is_open = one in scores and other in scores and listed.isdisjoint((one, other))
        if is_open and (criteria := differing(scores[one], scores[other])):
            listed |= {one, other}
            # Only the same wording counts as 1.
            yield one, other, min(float(likeness[one, other]), 0.99), criteria
