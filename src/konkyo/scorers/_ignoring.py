"""Mend a shortcut: a criterion's scorer never sees the words that the rubric tells it to ignore.

They are taken out before it learns, so that it must find the real reasons; and before it marks, so that they cannot
count by resembling other words. Criteria that ignore the same words share one scorer.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from konkyo._core.messages import join, tr
from konkyo._core.records import Answer, Reason
from konkyo._core.rubric import Criterion
from konkyo._text.ignored_words import Omission, absence, absent_words
from konkyo._text.words import is_blank
from konkyo.scorers._base import Array, CalibratedScorer, Prediction, Probe, Settings, TrainingSet, under, within

_NOTHING_LEFT = "."
"""A scorer is never given a blank."""


@dataclass(frozen=True)
class View:
    """The answers as some criteria see them."""

    language: str
    ignored: Sequence[str]
    criteria: Sequence[str]
    absent: Sequence[str] = ()
    """Those of `ignored` that no answer had when it learned."""
    keep_compounds: bool = False
    """False in model folders up to version 2, which learned from answers with 水 cut out of 水蒸気."""

    def omission(self, answer: Answer) -> Omission:
        return Omission.of(answer.text, self.ignored, self.language, answer.words, keep_compounds=self.keep_compounds)

    def of_data(self, data: TrainingSet) -> TrainingSet:
        return replace(
            data,
            marked=[_shortened(answer, self.omission(answer)) for answer in data.marked],
            unmarked=[_written(self.omission(Answer(text=text))) for text in data.unmarked],
            levels={name: levels for name, levels in data.levels.items() if name in self.criteria},
        )


def views_of(data: TrainingSet, readable: Collection[str]) -> list[View]:
    """A view for each set of ignored words, the one with most criteria first. None where nothing is ignored."""
    groups: dict[tuple[str, ...], list[str]] = {}
    for name in dict.fromkeys([*data.levels, *readable]):
        groups.setdefault(tuple(sorted({*data.rubric.criteria.get(name, Criterion()).ignore_words})), []).append(name)
    texts = [*(answer.text for answer in data.marked), *data.unmarked]
    views = [
        View(data.language, words, names, absent_words(words, texts, data.language), keep_compounds=True)
        for words, names in groups.items()
    ]
    return sorted(views, key=lambda view: -len(view.criteria)) if any(groups) else []


def _ignoring_note(criterion: str, words: Sequence[str]) -> Reason:
    quoted = join((tr("“{words}” §quoted", words=word) for word in words), ", ")
    return Reason("ignored_words", tr("{criterion} ignores {words}.", criterion=criterion, words=quoted))


def _written(omission: Omission) -> str:
    return _NOTHING_LEFT if is_blank(omission.text) else omission.text


def _shortened(answer: Answer, omission: Omission) -> Answer:
    if omission.text == answer.text:
        return answer
    if is_blank(omission.text):
        return replace(answer, text=_NOTHING_LEFT, words=None, evidence=dict.fromkeys(answer.evidence, ()))
    evidence = {name: omission.shortened(spans) for name, spans in answer.evidence.items()}
    return replace(answer, text=omission.text, words=omission.shortened(answer.words or ()) or None, evidence=evidence)


def _restored(found: Prediction, omissions: Sequence[Omission]) -> Prediction:
    if found.evidence is not None:
        found = replace(found, evidence=[o.restored(spans) for o, spans in zip(omissions, found.evidence, strict=True)])
    if found.unmet is not None:
        unmet = [
            tuple(replace(claim, contradicted_by=omission.restored(claim.contradicted_by)) for claim in claims)
            for omission, claims in zip(omissions, found.unmet, strict=True)
        ]
        found = replace(found, unmet=unmet)
    return found


@dataclass(frozen=True)
class Ignoring:
    """Stands in for one trained scorer, in the offsets of the untouched answers."""

    parts: Sequence[tuple[View, CalibratedScorer]]

    @property
    def pretrained_names(self) -> Mapping[str, str]:
        return {option: name for _, scorer in self.parts for option, name in scorer.pretrained_names.items()}

    @property
    def llm_name(self) -> str | None:
        return self.parts[0][1].llm_name

    @property
    def how_it_learned(self) -> Sequence[Reason]:
        notes = [_ignoring_note(name, view.ignored) for view, _ in self.parts if view.ignored for name in view.criteria]
        notes += dict.fromkeys(absence(word) for view, _ in self.parts for word in view.absent)
        return [*dict.fromkeys(note for _, scorer in self.parts for note in scorer.how_it_learned), *notes]

    def predict(self, answers: Sequence[Answer], method: str | None) -> dict[str, Prediction]:
        predictions: dict[str, Prediction] = {}
        for view, scorer in self.parts:
            omissions = [view.omission(answer) for answer in answers]
            found = scorer.predict(list(map(_shortened, answers, omissions)), method)
            predictions |= {name: _restored(found[name], omissions) for name in view.criteria}
        return predictions

    def probe(self, answer: Answer, criterion: str, method: str) -> Probe:
        view, scorer = next(part for part in self.parts if criterion in part[0].criteria)
        omission = view.omission(answer)
        found = scorer.probe(_shortened(answer, omission), criterion, method)
        if is_blank(omission.text):
            whole = [(0, len(answer.text))]
            return Probe(whole, np.zeros(1), lambda keeps: found.predict(np.ones((len(keeps), len(found.words)), bool)))
        places = omission.places.tolist()
        return replace(found, words=[(places[start], places[end - 1] + 1) for start, end in found.words])

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        views = []
        arrays: dict[str, Array] = {}
        for index, (view, scorer) in enumerate(self.parts):
            config, weights = scorer.state()
            fields = [view.language, list(view.ignored), list(view.criteria), list(view.absent), view.keep_compounds]
            views.append([*fields, config])
            arrays |= under(f"view{index}", weights)
        return {"views": views}, arrays

    @classmethod
    def restore(
        cls, kind: type[CalibratedScorer], config: Mapping[str, Any], arrays: Mapping[str, Array], settings: Settings
    ) -> Ignoring:
        return cls(
            [
                (View(*view), kind.restore(stored, within(f"view{index}", arrays), settings))
                for index, (*view, stored) in enumerate(config["views"])
            ]
        )


Trained = CalibratedScorer | Ignoring
