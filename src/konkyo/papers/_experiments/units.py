"""An experiment is a list of units, each one model trained once and measured."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

import numpy as np

from konkyo._core.errors import InputError
from konkyo._core.records import Answer, Reason
from konkyo.explain._attributions import Objective
from konkyo.papers._experiments.design import Criterion, Design, choose_criteria, pairings
from konkyo.papers._models.classifier import Classifier, Trainer
from konkyo.papers._models.pretrained import Pretrained, Sources
from konkyo.papers._models.specs import SPECS, NetworkSpec, spec_for
from konkyo.papers._networks.tokens import Tokens
from konkyo.papers._training.losses import LOSSES
from konkyo.scorers._base import Array, Settings, TrainingSet
from konkyo.scorers._calibrated import CalibratedScorer
from konkyo.scorers._encoders.device import pick_device
from konkyo.scorers._registry import scorer_class

Outcome = dict[str, Any]
"""Plain JSON. "figures" lists [method, metric, value]; the rest is each experiment's own."""
Split = tuple[int, int, Array, Array, Array]
"""A run's number and seed, and its rows to train on, to tune on and to test on."""


@dataclass(frozen=True, kw_only=True)
class Unit:
    """It holds all that it needs, so it can run on another machine."""

    criterion: Criterion
    run: int
    model: str
    loss: str
    train: Sequence[Answer]
    dev: Sequence[Answer]
    test: Sequence[Answer]
    settings: Settings
    points: int
    objective: Objective
    kl_weight: float | None
    pretrained: Pretrained | None

    @property
    def label(self) -> str:
        return ", ".join(filter(None, [self.criterion.label, self.model, self.loss, f"run {self.run}"]))

    @property
    def spec(self) -> NetworkSpec:
        spec = spec_for(self.model, self.settings)
        if self.kl_weight is None or not spec.schedule.kl_weight:
            return spec
        return replace(spec, schedule=replace(spec.schedule, kl_weight=self.kl_weight))

    @property
    def key(self) -> str:
        """Changes with anything that would change the outcome, so that a stale one is never resumed from."""
        how = (self.spec, LOSSES[self.loss]) if self.model in SPECS else self.settings.encoder
        parts = [version("konkyo"), self.model, how, self.settings.seed, self.points, self.objective]
        dealt = self.train, self.dev, self.test, self.criterion.strangers
        answers = [[answer.to_record() for answer in part] for part in dealt]
        digest = hashlib.sha256(
            json.dumps([repr(parts), self.criterion.label, self.criterion.levels, answers]).encode()
        )
        if self.pretrained:
            digest.update(ascii(self.pretrained.words).encode() + self.pretrained.halves.tobytes())
        return digest.hexdigest()[:20]

    @property
    def effort(self) -> float:
        """A rough measure of its time, good enough to tell how much is left."""
        points = LOSSES[self.loss].points if self.loss else 0
        passes = self.spec.schedule.epochs * (3 + 1.5 * points if points else 1) if self.loss else 10
        return sum(len(answer.text) for answer in self.train) * (passes + self.points * bool(self.dev))

    def tokens(self, answers: Sequence[Answer]) -> list[Tokens]:
        return [Tokens.of(answer, self.criterion.language, self.spec.dictionary) for answer in answers]

    def learn_network(self, member: int = 0) -> Classifier:
        """Each `member` of an ensemble has a seed that no other run has."""
        trainer = Trainer(
            spec=self.spec,
            criterion=self.criterion.name,
            levels=self.criterion.levels,
            loss=replace(LOSSES[self.loss], objective=self.objective),
            pretrained=self.pretrained,
            device=pick_device(self.settings.device),
        )
        dev = self.tokens(self.dev) if self.spec.picks_epoch else []
        return trainer.learn(self.tokens(self.train), dev, self.settings.seed + (member << 16))

    @property
    def seen_levels(self) -> Array:
        return np.unique([answer.scores[self.criterion.name] for answer in (*self.train, *self.dev)]).astype(float)

    def learn_scorer(self) -> CalibratedScorer:
        """`standard` and `quick` tune themselves by cross-validation, so they learn from the dev answers too."""
        levels = {self.criterion.name: tuple(self.seen_levels.tolist())}
        data = TrainingSet(marked=[*self.train, *self.dev], levels=levels, language=self.criterion.language)
        return scorer_class(self.model).fit(data, replace(self.settings, epochs=None))


@dataclass(frozen=True, kw_only=True)
class Plan:
    sheet: str
    design: Design
    criteria: Sequence[Criterion]
    units: Sequence[Unit]
    notes: Sequence[Reason]


def _word_vectors(
    criterion: Criterion, models: Sequence[str], sources: Sources
) -> dict[str, tuple[Pretrained | None, Reason]]:
    """By model. They are made here, so that no worker needs the encoder."""
    made, found = {}, {}
    for spec in (spec_for(model, sources.settings) for model in models):
        if (kind := (spec.dictionary, spec.recipe)) not in made:
            own, strangers = (
                [Tokens.of(answer, criterion.language, spec.dictionary) for answer in answers]
                for answers in (criterion.answers, criterion.strangers)
            )
            pretrained, note = sources.vectors(spec, own, criterion.language)
            made[kind] = pretrained and pretrained.portable(strangers), note
        found[spec.name] = made[kind]
    return found


def make_plan(
    answers: Sequence[Answer],
    sheet: str,
    design: Design,
    own_models: Sequence[str],
    splits: Callable[[Criterion, int], Iterable[Split]],
) -> Plan:
    """Check everything that can be checked before the long work."""
    models = design.models(own_models)
    criteria, notes = choose_criteria(answers, design, sheet)
    sources, units = Sources(design.settings), []
    for criterion in criteria:
        pairs, left_out = pairings(criterion, models, design.losses)
        notes += left_out
        vectors = _word_vectors(criterion, [model for model in models if model in SPECS], sources)
        notes += [note for _, note in vectors.values()]
        for run, seed, *parts in splits(criterion, design.seeds):
            train, dev, test = ([criterion.answers[row] for row in rows] for rows in parts)
            for model, loss in pairs:
                unit = Unit(
                    criterion=criterion, run=run, model=model, loss=loss, train=train, dev=dev, test=test,
                    settings=replace(design.settings, seed=seed, vectors=None, corpus=None),
                    points=design.points, objective=design.objective, kl_weight=design.kl_weight,
                    pretrained=vectors[model][0] if model in vectors else None,
                )  # fmt: skip
                if model in SPECS or len(unit.seen_levels) > 1:
                    units.append(unit)
                else:
                    english = f"Skipped {unit.label}: its training answers all have the same score."
                    notes.append(Reason("skipped", english, f"{unit.label} は学習用の得点がすべて同じため省きました。"))
    notes = list(dict.fromkeys(notes))
    if not units:
        raise InputError("\n".join([f"Nothing in {sheet} can be run. Change --losses.", *(n.message for n in notes)]))
    return Plan(sheet=sheet, design=design, criteria=criteria, units=units, notes=notes)
