"""A first rubric from a sheet's marks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from konkyo._core.records import Answer, by_question, neutral_level
from konkyo._core.rubric import Criterion, QuestionRubric, Rubric

_KEY_PHRASES = 5
_LONGEST_KEY_PHRASE = 60
_LONGEST_STATED_SCALE = 20


def draft_rubric(answers: Iterable[Answer]) -> Rubric:
    """Each question's criteria, with the scores that were given and the evidence that was quoted most often."""
    return Rubric({name: _question(group) for name, group in by_question(answers).items()})


def _question(answers: Sequence[Answer]) -> QuestionRubric:
    names = dict.fromkeys(name for answer in answers for name in (*answer.scores, *answer.out_of))
    return QuestionRubric(criteria={name: _criterion(name, answers) for name in names})


def _criterion(name: str, answers: Sequence[Answer]) -> Criterion:
    levels = {marks[name] for answer in answers for marks in (answer.scores, answer.second_scores) if name in marks}
    for most in {answer.out_of[name] for answer in answers if name in answer.out_of}:
        levels |= {0, most, *range(int(most) if most <= _LONGEST_STATED_SCALE else 0)}
    no_credit = neutral_level(levels)
    quoted = Counter(
        answer.text[start:end].strip()
        for answer in answers
        if answer.scores.get(name, no_credit) != no_credit
        for start, end in answer.evidence.get(name, ())
    )
    phrases = [
        phrase
        for phrase, times in quoted.most_common()
        if times > 1 and 0 < len(phrase) <= _LONGEST_KEY_PHRASE and phrase.isprintable()
    ]
    # One score is not a scale, and stating it would refuse every other.
    return Criterion(scores=tuple(sorted(levels)) if len(levels) > 1 else (), key_phrases=tuple(phrases[:_KEY_PHRASES]))
