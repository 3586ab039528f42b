"""Each criterion's scale, and the check that a person's marks lie on it."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import SupportsFloat

import numpy as np

from konkyo._core.errors import InputError
from konkyo._core.records import MAX_ANSWER_LENGTH, Answer, neutral_level, plain_number
from konkyo._core.rubric import QuestionRubric
from konkyo._text.words import is_blank
from konkyo.scorers._base import Array
from konkyo.scorers._calibrated import Prediction

MOST_LEVELS = 200


@dataclass(frozen=True)
class Scale:
    levels: tuple[float, ...]
    counts: tuple[int, ...]
    """How many marked answers, blanks apart, have each level."""

    @property
    def seen(self) -> tuple[float, ...]:
        return tuple(level for level, count in zip(self.levels, self.counts, strict=True) if count)

    @property
    def neutral(self) -> float:
        return neutral_level(self.levels)

    def base_rates(self, answers: int) -> Prediction:
        """The prediction where nothing can be learned: the commonest score, with the doubt that its count leaves."""
        rates = (np.array(self.counts) + 1) / (sum(self.counts) + max(2, len(self.levels)))
        commonest = np.argmax(self.counts) if any(self.counts) else self.levels.index(self.neutral)
        return Prediction(np.tile(rates, (answers, 1)), np.full(answers, commonest), [()] * answers)

    def widen(self, prediction: Prediction) -> Prediction:
        """From the levels that a model has seen to the whole scale. Unseen levels share the chance of a surprise."""
        columns: Array = np.flatnonzero(self.counts)
        if len(columns) == len(self.levels):
            return prediction
        surprise = 1 / (sum(self.counts) + 2)
        table = np.full((len(prediction.chosen), len(self.levels)), surprise / (len(self.levels) - len(columns)))
        table[:, columns] = prediction.probabilities * (1 - surprise)
        return Prediction(table, columns[prediction.chosen], prediction.evidence, prediction.epistemic)


def check_answer(answer: Answer, rubric: QuestionRubric) -> None:
    """Refuse what no model should learn from or pass on. Answers built in Python have met no sheet reader."""
    if len(answer.text) > MAX_ANSWER_LENGTH:
        raise InputError(
            f"{answer.where}: the answer has {len(answer.text):,} characters, and the limit is {MAX_ANSWER_LENGTH:,}. "
            "Check that it holds one answer only."
        )
    for name, score in (*answer.scores.items(), *answer.second_scores.items()):
        if not (isinstance(score, SupportsFloat) and math.isfinite(score)):
            raise InputError(f"{answer.where}: the score for {name} is {score}. Give a number, or leave it out.")
        allowed = rubric.criteria[name].scores if name in rubric.criteria else ()
        if allowed and score not in allowed:
            scale = ", ".join(str(plain_number(level)) for level in allowed)
            raise InputError(
                f"{answer.where}: the score {plain_number(score)} for {name} is off the rubric's scale ({scale}). "
                "Correct the mark, or add it to the criterion's scores in the rubric.",
                f"{answer.where}: {name} の得点 {plain_number(score)} は採点基準の配点（{scale}）にありません。"
                "得点を直すか、採点基準の scores に加えてください。",
            )
    for name, spans in answer.evidence.items():
        for start, end in spans:
            if not 0 <= start <= end <= len(answer.text):
                raise InputError(
                    f"{answer.where}: the evidence [{start}, {end}] for {name} lies outside the answer's "
                    f"{len(answer.text)} characters. Count in code points, from 0."
                )


def scales_of(answers: Sequence[Answer], rubric: QuestionRubric) -> dict[str, Scale]:
    """The rubric's scales where it gives them, and otherwise the scores that occur."""
    scales = {}
    for name in dict.fromkeys([*rubric.criteria, *(name for answer in answers for name in answer.scores)]):
        marked = [answer for answer in answers if name in answer.scores]
        given = rubric.criteria[name].scores if name in rubric.criteria else ()
        levels = tuple(sorted({float(score) for score in given or [a.scores[name] for a in marked] or [0]}))
        if len(levels) > MOST_LEVELS:
            raise InputError(
                f"{answers[0].where}: {name} has {len(levels)} different scores, and the limit is {MOST_LEVELS}. "
                "Check that this column holds marks, or round them."
            )
        counts = Counter(answer.scores[name] for answer in marked if not is_blank(answer.text))
        scales[name] = Scale(levels, tuple(counts[level] for level in levels))
    return scales
