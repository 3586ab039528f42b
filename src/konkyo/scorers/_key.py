"""Criteria with an answer key. Nothing is learned, except where people have marked otherwise than the key."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from konkyo._core.messages import tr
from konkyo._core.progress import Progress
from konkyo._core.records import Answer, Reason
from konkyo._core.rubric import Criterion, QuestionRubric
from konkyo._files.rubrics import key_from_dict
from konkyo._files.rubrics.key_fields import key_to_data
from konkyo._text.batch import fingerprints
from konkyo._text.words import language_of, word_spans
from konkyo.decide._keys import judge
from konkyo.explain._explanation import METHODS
from konkyo.scorers._base import Array, CalibratedScorer, Prediction, Probe, Settings, TrainingSet
from konkyo.scorers._evidence import masked_texts
from konkyo.scorers._registry import ModelInfo

_SLIPS = 0.1
"""The share of a key's marks that people may give otherwise, before the key itself is in doubt."""


def keyed_criteria(rubric: QuestionRubric) -> dict[str, Criterion]:
    return {name: criterion for name, criterion in rubric.criteria.items() if criterion.key is not None}


def _disputed(name: str) -> Reason:
    return Reason(
        "key.disputed",
        tr("People have marked {name} otherwise than its answer key does. Correct the key, or those marks.", name=name),
    )


def _judged(criterion: Criterion, texts: Sequence[str]) -> Prediction:
    assert criterion.key is not None
    judgements, levels = [judge(criterion.key, criterion.scores, text) for text in texts], criterion.scores
    chosen = np.array([levels.index(judgement.score) for judgement in judgements], int)
    doubt = np.array([0.0 if judgement.settled else 0.9 for judgement in judgements])[:, None]
    reasons = [(judgement.settled, (judgement.reason,) if judgement.reason else ()) for judgement in judgements]
    return Prediction(
        probabilities=(1 - doubt) * np.eye(len(levels))[chosen] + doubt / len(levels),
        chosen=chosen,
        evidence=[judgement.evidence for judgement in judgements],
        objections=[() if settled else reason for settled, reason in reasons],
        remarks=[reason if settled else () for settled, reason in reasons],
    )


@dataclass(frozen=True)
class KeyScorer(CalibratedScorer):
    methods: ClassVar[tuple[str, ...]] = METHODS
    """Whichever is asked for, the evidence is the words that match the key."""
    info: ClassVar[ModelInfo] = ModelInfo(characters_a_second=50_000, retrain_after=(8, 0.2))

    criteria: Mapping[str, Criterion]
    disputed: Mapping[str, Array]
    """The fingerprints of the texts that people marked otherwise."""
    distrusted: Sequence[str]

    @classmethod
    def cross_fit(cls, data: TrainingSet, settings: Settings, progress: Progress) -> tuple[Self, dict[str, Prediction]]:
        criteria, texts = keyed_criteria(data.rubric), [answer.text for answer in data.marked]
        found = {name: _judged(criterion, texts) for name, criterion in criteria.items()}
        disputed, distrusted = {}, []
        for name, prediction in found.items():
            given = np.array([answer.scores.get(name, np.nan) for answer in data.marked])
            compared = ~np.isnan(given) & (prediction.probabilities.max(axis=1) == 1)
            differing = compared & (given != np.array(criteria[name].scores)[prediction.chosen])
            disputed[name] = np.unique(fingerprints(texts)[differing])
            # One spelling that the key forgot is one fault, however many wrote it.
            if len(disputed[name]) > max(1, _SLIPS * compared.sum()):
                distrusted.append(name)
        return cls(criteria, disputed, distrusted), found

    @classmethod
    def restore(cls, config: Mapping[str, Any], arrays: Mapping[str, Array], settings: Settings) -> Self:
        criteria = {
            name: Criterion(scores=tuple(scores), key=key_from_dict(key)) for name, scores, key in config["criteria"]
        }
        return cls(criteria, {name: arrays[f"disputed{i}"] for i, name in enumerate(criteria)}, config["distrusted"])

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        criteria = [
            [name, criterion.scores, key_to_data(criterion.key)]
            for name, criterion in self.criteria.items()
            if criterion.key
        ]
        arrays = {f"disputed{index}": texts for index, texts in enumerate(self.disputed.values())}
        return {"criteria": criteria, "distrusted": self.distrusted}, arrays

    @property
    def disputes(self) -> list[Reason]:
        return [_disputed(name) for name, texts in self.disputed.items() if len(texts)]

    def predict(self, answers: Sequence[Answer], method: str | None) -> dict[str, Prediction]:
        texts, predictions = [answer.text for answer in answers], {}
        for name, criterion in self.criteria.items():
            found = _judged(criterion, texts)
            doubted = np.isin(fingerprints(texts), self.disputed[name]) | (name in self.distrusted)
            objections = zip(found.objections or (), doubted, strict=True)
            predictions[name] = replace(
                found, objections=[reasons + (_disputed(name),) * int(d) for reasons, d in objections]
            )
        return predictions

    def probe(self, answer: Answer, criterion: str, method: str) -> Probe:
        text, keyed = answer.text, self.criteria[criterion]
        words = list(answer.words or word_spans(text, language_of([text])))
        (spans,) = _judged(keyed, [text]).evidence or [()]
        matching = np.array([any(start < last and first < end for first, last in spans) for start, end in words], float)
        return Probe(
            words,
            matching / max(1, matching.sum()),
            lambda keeps: _judged(keyed, masked_texts(text, words, keeps)).probabilities,
        )
