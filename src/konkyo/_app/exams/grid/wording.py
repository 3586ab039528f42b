"""All that can be said of a class's answers from their words and the rubric, with no model and no marks."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from konkyo._app.exams.exam import Transaction, to_json
from konkyo._app.exams.hints import rubric_suggestion
from konkyo._app.exams.views import SuggestedMark
from konkyo._core.records import Reason
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._files.rubrics import rubric_from_dict, rubric_to_dict
from konkyo._text.batch import Array
from konkyo._text.omission import Omission
from konkyo.decide._keys import Judgement, judge
from konkyo.decide._reversal_record import Reversal, reversal_reason
from konkyo.decide._reversals import Reversals
from konkyo.scorers._parts.likeness import likeness

_WEIGHTS_OF_TRAITS = (0.1, 0.3, 0.03)


class Wording:
    """Rows are one question's cards, in the order of their numbers."""

    def __init__(self, texts: Sequence[str], rubric: QuestionRubric, language: str) -> None:
        self.texts, self.rubric, self.language = texts, rubric, language

    @cached_property
    def likeness(self) -> Array:
        return likeness(self.texts, self.language)

    @cached_property
    def _without_ignored(self) -> dict[tuple[str, ...], Wording]:
        """For each criterion's list of words to ignore, the cards as it reads them."""
        return {
            words: Wording(
                [Omission.of(text, words, self.language).text for text in self.texts], self.rubric, self.language
            )
            for words in {own.ignore_words for own in self.rubric.criteria.values() if own.ignore_words}
        }

    @cached_property
    def hints(self) -> list[dict[str, SuggestedMark]]:
        found = (rubric_suggestion(self.rubric, text, self.language) for text in self.texts)
        return [own.criteria if own else {} for own in found]

    @cached_property
    def judgements(self) -> dict[str, list[Judgement]]:
        """For each criterion that has a key."""
        return {
            name: [judge(own.key, own.scores, text) for text in self.texts]
            for name, own in self.rubric.criteria.items()
            if own.key
        }

    @cached_property
    def _found_reversed(self) -> dict[str, list[Sequence[Reversal]]]:
        levels = {name: own.scores for name, own in self.rubric.criteria.items()}
        guard = Reversals.fit(self.rubric, levels, self.language)
        return {name: [guard.find(text, name) for text in self.texts] for name in levels}

    @cached_property
    def is_reversed(self) -> dict[str, list[bool]]:
        return {name: list(map(bool, own)) for name, own in self._found_reversed.items()}

    @cached_property
    def reversals(self) -> list[Reason | None]:
        found = ([one for own in row for one in own] for row in zip(*self._found_reversed.values(), strict=True))
        return [reversal_reason(text, own) if own else None for text, own in zip(self.texts, found, strict=True)]

    def kernel(self, criterion: str) -> Array:
        """[texts, texts]: how much a mark on one says of another. Besides their likeness, marks tell which scores
        are common, what a reversal costs, and whether longer answers earn more.
        """
        read = self._without_ignored.get(self.rubric.criteria[criterion].ignore_words, self)
        lengths = np.log1p([len(text) for text in read.texts])
        longer = (lengths - lengths.mean()) / (lengths.std() or 1)
        traits = np.array([np.ones_like(lengths), self.is_reversed[criterion], longer])
        return np.asarray(read.likeness + traits.T * _WEIGHTS_OF_TRAITS @ traits)


@lru_cache(maxsize=8)
def _wording(texts: tuple[str, ...], rubric: str, language: str) -> Wording:
    return Wording(texts, rubric_from_dict(json.loads(rubric)).questions["question"], language)


def wording_of(db: Transaction, question: int, cards: Sequence[Any]) -> Wording:
    """`cards` are all of the question's, by number. It is worked out once for each rubric."""
    rubric = to_json(rubric_to_dict(Rubric({"question": db.rubric_of(question)})))
    return _wording(tuple(card["text"] for card in cards), rubric, db.question(question)["language"])
