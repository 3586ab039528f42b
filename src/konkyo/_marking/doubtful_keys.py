"""Find the answer keys that look wrong, because the strongest students agree on something else.

A hard question can lure a whole class too, but it lures the weaker students more, and those who get it right are the
stronger ones. Under a wrong key it is the other way round.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from konkyo._core.keys import Key
from konkyo._core.messages import Text, tr
from konkyo._core.records import Answer, Result
from konkyo._core.rubric import QuestionRubric
from konkyo._text.wording import fold
from konkyo.decide._keys import InOrderKey

Paper = Mapping[str, tuple[str, Result]]
"""One student's text and result for each question."""

_FEWEST_STUDENTS = 12
FEWEST_OTHER_QUESTIONS = 4
"""Fewer marks than this say too little of who is strong."""
_STRONGEST = 1 / 3
_AGREEING = 0.55
"""The least share of the strongest who must give the same answer."""
_NEARLY_ALL = 0.85
"""Where this share of the strongest agree, too few are left to compare them with."""
_NOT_TELLING = str.maketrans("", "", " 、,。・()「」→⇒")


class DoubtfulKey(NamedTuple):
    """An answer that the key does not credit in full, though `agreeing` of the `strongest` students gave it."""

    text: str
    strongest: int
    agreeing: int
    right: int
    """How many of the strongest have full marks."""

    @property
    def warning(self) -> Text:
        return tr(
            "Check the key. Of the {strongest} students who did best on the rest of the test, {agreeing} answered "
            '"{text}", and {right} gave the right answer.',
            strongest=self.strongest,
            agreeing=self.agreeing,
            text=self.text,
            right=self.right,
        )


class _Response(NamedTuple):
    strength: float
    text: str
    is_right: bool


def _same_answer(key: Key, text: str) -> str:
    """Equal for two ways to write one answer, such as ウ and (う)."""
    if picks := key.picks(text):
        return " ".join(picks if isinstance(key, InOrderKey) else sorted(picks))
    return fold(text).translate(_NOT_TELLING).strip(".")


def _doubt(key: Key, responses: Sequence[_Response]) -> DoubtfulKey | None:
    least = sorted((response.strength for response in responses), reverse=True)[int(_STRONGEST * len(responses)) - 1]
    strongest = [response for response in responses if response.strength >= least]
    same = {text: _same_answer(key, text) for text in {response.text for response in responses}}
    wrong = Counter(same[response.text] for response in strongest if not response.is_right and same[response.text])
    if not wrong:
        return None
    ((answer, agreeing),), right = wrong.most_common(1), sum(response.is_right for response in strongest)
    if agreeing < max(math.ceil(_AGREEING * len(strongest)), 3 * right):
        return None
    rivals = [response for response in responses if not response.is_right and same[response.text] == answer]
    theirs, credited = fmean(r.strength for r in rivals), [r.strength for r in responses if r.is_right]
    if agreeing < _NEARLY_ALL * len(strongest) and theirs <= fmean(r.strength for r in responses):
        return None
    if len(credited) > 1 and theirs <= fmean(credited):
        return None
    ((text, _),) = Counter(response.text for response in rivals).most_common(1)
    return DoubtfulKey(text, len(strongest), agreeing, right)


def papers_in(
    answers: Sequence[Answer], results: Sequence[Result], positions: Iterable[Mapping[str, int]]
) -> Iterator[Paper]:
    """Each student's paper, from a sheet's answers, their results, and where each student's are, by question."""
    for student in positions:
        yield {question: (answers[at].text, results[at]) for question, at in student.items()}


def doubtful_keys(papers: Iterable[Paper], questions: Mapping[str, QuestionRubric]) -> dict[str, DoubtfulKey]:
    """By question, each key that looks wrong. A student's strength is their share of the points on the other questions.

    An answer that still awaits a person says nothing of strength. It agrees with the key if it is suggested full marks,
    as a handwritten kanji is.
    """
    full = {name: rubric.full_marks for name, rubric in questions.items() if rubric.full_marks and not rubric.award}
    keys = {name: [criterion.key for criterion in questions[name].criteria.values()] for name in full}
    keyed = {name: each[0] for name, each in keys.items() if each[0] and all(each)}
    responses: dict[str, list[_Response]] = {name: [] for name in keyed}
    for paper in papers:
        points = {name: r.total for name, (_, r) in paper.items() if name in full and r.decision in ("auto", "marked")}
        earned, possible = sum(points.values()), sum(map(full.__getitem__, points))
        for name in paper.keys() & responses.keys():
            if len(points) - (name in points) >= FEWEST_OTHER_QUESTIONS:
                strength = (earned - points.get(name, 0)) / (possible - full[name] * (name in points))
                text, result = paper[name]
                responses[name].append(_Response(round(strength, 9), text, result.total == full[name]))
    doubts = {name: _doubt(keyed[name], given) for name, given in responses.items() if len(given) >= _FEWEST_STUDENTS}
    return {name: doubt for name, doubt in doubts.items() if doubt}
