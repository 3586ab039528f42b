"""Each criterion's scale, and the check that a person's marks lie on it."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import SupportsFloat

import numpy as np

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import LONE_CRITERION, MAX_ANSWER_LENGTH, Answer, neutral_level, plain_number
from konkyo._core.rubric import MOST_LEVELS, Criterion, QuestionRubric
from konkyo._text.claims import implied_scores
from konkyo._text.words import is_blank
from konkyo.scorers._base import Array, Prediction
from konkyo.scorers._key import keyed_criteria

_FEWEST_TO_LEARN = 4


@dataclass(frozen=True)
class Scale:
    levels: tuple[float, ...]
    counts: tuple[int, ...]
    """How many marked answers, blanks apart, have each level."""

    @property
    def seen(self) -> tuple[float, ...]:
        return tuple(level for level, count in zip(self.levels, self.counts, strict=True) if count)

    @property
    def is_learnable(self) -> bool:
        """From its marks alone."""
        return len(self.seen) > 1 and sum(self.counts) >= _FEWEST_TO_LEARN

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
        if prediction.probabilities.shape[1] == len(self.levels):
            return prediction
        surprise = 1 / (sum(self.counts) + 2)
        table = np.full((len(prediction.chosen), len(self.levels)), surprise / (len(self.levels) - len(columns)))
        table[:, columns] = prediction.probabilities * (1 - surprise)
        return replace(prediction, probabilities=table, chosen=columns[prediction.chosen])


def check_answer(answer: Answer, rubric: QuestionRubric) -> None:
    """Refuse what no model should learn from or pass on. Answers built in Python have met no sheet reader."""
    if len(answer.text) > MAX_ANSWER_LENGTH:
        raise InputError(
            tr(
                "{where}: the answer has {count:,} characters, and the limit is {max_answer_length:,}. Check "
                "that it holds one answer only.",
                where=answer.where,
                count=len(answer.text),
                max_answer_length=MAX_ANSWER_LENGTH,
            )
        )
    for name, score in (*answer.scores.items(), *answer.second_scores.items()):
        if not (isinstance(score, SupportsFloat) and math.isfinite(score)):
            raise InputError(
                tr(
                    "{where}: the score for {name} is {score}. Give a number, or leave it out.",
                    where=answer.where,
                    name=name,
                    score=score,
                )
            )
        allowed = rubric.criteria[name].scores if name in rubric.criteria else ()
        if allowed and score not in allowed:
            scale = ", ".join(str(plain_number(level)) for level in allowed)
            raise InputError(
                tr(
                    "{where}: the score {score} for {name} is off the rubric's scale ({scale}). Correct the mark, or "
                    "add it to the criterion's scores in the rubric.",
                    where=answer.where,
                    score=plain_number(score),
                    name=name,
                    scale=scale,
                )
            )
    for name, spans in answer.evidence.items():
        for start, end in spans:
            if not 0 <= start <= end <= len(answer.text):
                raise InputError(
                    tr(
                        "{where}: the evidence [{start}, {end}] for {name} lies outside the answer's {count} "
                        "characters. Count in code points, from 0.",
                        where=answer.where,
                        start=start,
                        end=end,
                        name=name,
                        count=len(answer.text),
                    )
                )


def _levels(name: str, rubric: QuestionRubric, given: set[float], reading: bool) -> set[float]:
    criterion = rubric.criteria.get(name, Criterion())
    if criterion.scores:
        return set(criterion.scores)
    implied = {0.0}
    if criterion.key is not None:
        implied |= criterion.key.implied_scores()
    elif reading:
        implied |= set(implied_scores(rubric, name))
    if len(implied) == 1:
        return given or implied
    return implied if given <= implied else given | {0} if len(given) == 1 else given


def scales_of(answers: Sequence[Answer], rubric: QuestionRubric, *, reading: bool = False) -> dict[str, Scale]:
    """The rubric's scales where it gives them, and otherwise the scores that occur.

    A key implies a scale too, and so do claims for a model that is `reading` them, until a mark says otherwise.
    """
    scales = {}
    names = list(dict.fromkeys([*rubric.criteria, *(name for answer in answers for name in answer.scores)]))
    for name in names or ([LONE_CRITERION] if reading and (rubric.model_answers or rubric.description) else []):
        marked = [answer for answer in answers if name in answer.scores]
        levels = tuple(sorted(map(float, _levels(name, rubric, {a.scores[name] for a in marked}, reading))))
        if len(levels) > MOST_LEVELS:
            raise InputError(
                tr(
                    "{where}: {name} has {count} different scores, and the limit is {most_levels}. Check that "
                    "this column holds marks, or round them.",
                    where=answers[0].where,
                    name=name,
                    count=len(levels),
                    most_levels=MOST_LEVELS,
                )
            )
        counts = Counter(answer.scores[name] for answer in marked if not is_blank(answer.text))
        scales[name] = Scale(levels, tuple(counts[level] for level in levels))
    return scales


def needed_criteria(scales: Mapping[str, Scale], rubric: QuestionRubric) -> Collection[str]:
    """What a person must mark for an answer to count as marked. Nobody need mark what a key marks."""
    return scales.keys() - keyed_criteria(rubric).keys() or scales.keys()


def with_scales(rubric: QuestionRubric, scales: Mapping[str, Scale]) -> QuestionRubric:
    """The rubric with every criterion, and each with its scores."""
    criteria = {name: replace(rubric.criteria.get(name, Criterion()), scores=s.levels) for name, s in scales.items()}
    return replace(rubric, criteria=criteria)
