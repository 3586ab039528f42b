"""Who was absent. An absent student has no total, so nothing of theirs is marked, learned, sampled or averaged."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from konkyo._core.messages import tr
from konkyo._core.records import LONE_CRITERION, Absence, Answer, Reason, Result
from konkyo._core.rubric import Criterion, QuestionRubric
from konkyo._text.attendance import says_absent
from konkyo._text.words import is_blank
from konkyo.decide._keys import judge

ABSENT = Reason("absent", tr("Absent, so there is no mark."))
_FEWEST_ALIKE = 3

Paper = Sequence[Answer]
"""One student's answers."""


def absent_result(answer: Answer) -> Result:
    return Result(
        id=answer.id, question=answer.question, total=math.nan, decision="absent", criteria={}, reasons=(ABSENT,)
    )


def with_absent_results(answers: Iterable[Answer], of_the_present: Iterable[Result]) -> list[Result]:
    """A result for every answer, given those of the answers that are not absent."""
    remaining = iter(of_the_present)
    return [absent_result(answer) if answer.absent else next(remaining) for answer in answers]


def as_unanswered(answer: Answer) -> Answer:
    """What a model may know of an answer: of an absent student's, nothing, not even the word 欠席."""
    if not answer.absent:
        return answer
    return replace(answer, text="", words=None, scores={}, second_scores={}, evidence={}, picked=False)


def with_marks_only(rubrics: Mapping[str, QuestionRubric], answers: Iterable[Answer]) -> dict[str, QuestionRubric]:
    """Each question's rubric. One has marks alone if nobody wrote anything and nothing says what is right."""
    written = {answer.question for answer in answers if is_written(answer)}

    def settled(name: str, rubric: QuestionRubric) -> QuestionRubric:
        is_described = rubric.model_answers or any(one.key or one.claims for one in rubric.criteria.values())
        if not rubric.marks_only and (name in written or is_described):
            return rubric
        return replace(rubric, marks_only=True, criteria=rubric.criteria or {LONE_CRITERION: Criterion()})

    return {name: settled(name, rubric) for name, rubric in rubrics.items()}


def is_written(answer: Answer) -> bool:
    return not (is_blank(answer.text) or says_absent(answer.text))


def _sat_for_certain(answer: Answer) -> bool:
    """A person has said so, or has signed for the mark."""
    earlier = answer.earlier
    return answer.absent is False or bool(earlier and earlier.finalised and earlier.total is not None)


def _really_answered(papers: Sequence[Paper], rubrics: Mapping[str, QuestionRubric]) -> set[tuple[str, str]]:
    """Each question and text where a word such as 欠席 is an answer, as it is in a test of kanji or of English.

    A key credits it; or a student who sat the test wrote it; or, on a paper of one question, a third of the class did.
    """
    found, lone, writers = set(), Counter[tuple[str, str]](), Counter[str]()
    for paper in papers:
        writers.update(answer.question for answer in paper if not is_blank(answer.text))
        for answer in (answer for answer in paper if says_absent(answer.text)):
            criteria = rubrics.get(answer.question, QuestionRubric()).criteria.values()
            is_credited = any(
                one.key and judge(one.key, one.scores or (0, 1), answer.text).score > 0 for one in criteria
            )
            if is_credited or any(map(is_written, paper)) or any(answer.scores.values()):
                found.add((answer.question, answer.text))
            lone[answer.question, answer.text] += len(paper) == 1
    return found | {key for key, count in lone.items() if count >= max(_FEWEST_ALIKE, writers[key[0]] / 3)}


def _absence(
    paper: Paper, listed_absent: bool | None, real: Collection[tuple[str, str]], marks_only: Collection[str]
) -> Absence | None:
    worded = [answer for answer in paper if says_absent(answer.text)]
    if any(map(_sat_for_certain, paper)):
        return None
    if any(answer.absent and is_written(answer) for answer in paper):
        return "stated"
    if any(is_written(answer) or any(answer.scores.values()) for answer in paper):
        return None
    if worded[1:] or listed_absent:
        return "stated"
    if worded:
        is_an_answer = (worded[0].question, worded[0].text) in real and not worded[0].absent
        return None if is_an_answer else "stated"
    if not paper:
        return "no_paper"
    if listed_absent is False:
        return None
    if any(answer.absent for answer in paper):
        return "stated"
    is_marked = any(answer.scores for answer in paper)
    return "inferred" if not is_marked and sum(answer.question not in marks_only for answer in paper) > 1 else None


def absences(
    papers: Sequence[Paper], listed_absent: Sequence[bool | None], rubrics: Mapping[str, QuestionRubric]
) -> list[Absence | None]:
    """Why each student has no total; None for one who sat the test.

    `listed_absent` is what a column of attendance says of each. It yields to a paper with work on it, which may have
    come late. Absence is inferred where a student answered none of several questions, unless a person has marked one:
    a lone blank is a blank, and a typed 0 is a true 0.
    """
    real = _really_answered(papers, rubrics)
    marks_only = {name for name, rubric in rubrics.items() if rubric.marks_only}
    return [_absence(paper, listed, real, marks_only) for paper, listed in zip(papers, listed_absent, strict=True)]
