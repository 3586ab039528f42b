"""Kato's experiment (section 3): three networks by cross-validation, and whether variance foretells error."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import softmax

from konkyo._core.records import Answer
from konkyo.metrics._agreement import qwk
from konkyo.papers._experiments.design import Criterion, Design
from konkyo.papers._experiments.units import Outcome, Plan, Split, Unit, make_plan
from konkyo.papers._models.specs import BAYESIAN_CNN, CNN_ATTENTION, LSTM_ATTENTION, SPECS
from konkyo.papers._networks.variance import variance_parts
from konkyo.papers._training.splits import folds_of

FOLDS = 5


def _splits(criterion: Criterion, seeds: int) -> Iterator[Split]:
    """Each seed deals the folds anew."""
    for seed in range(seeds):
        folds = folds_of(criterion.scores, FOLDS, seed)
        for fold in range(FOLDS):
            run = seed * FOLDS + fold
            yield run, run, np.flatnonzero(folds != fold), np.zeros(0, int), np.flatnonzero(folds == fold)


def plan(answers: Sequence[Answer], sheet: str, design: Design) -> Plan:
    return make_plan(answers, sheet, design, [BAYESIAN_CNN.name, CNN_ATTENTION.name, LSTM_ATTENTION.name], _splits)


def measure(unit: Unit) -> Outcome:
    name, started = unit.criterion.name, time.process_time()
    if unit.model in SPECS:
        classifier = unit.learn_network()
        seconds, levels = time.process_time() - started, np.array(unit.criterion.levels)
        chances = softmax(classifier.draws(unit.tokens(unit.test)), axis=-1)
        chosen = chances.mean(axis=1).argmax(axis=1)
    else:
        scorer = unit.learn_scorer()
        seconds, levels = time.process_time() - started, unit.seen_levels
        prediction = scorer.predict(unit.test, None)[name]
        chances, chosen = prediction.probabilities[:, None], prediction.chosen
    scores, predicted = np.array([answer.scores[name] for answer in unit.test]), levels[chosen]
    epistemic, aleatoric = variance_parts(chances, levels)
    figures = [
        ("", "qwk", qwk(scores, predicted)),
        ("", "variance", float((epistemic + aleatoric).mean())),
        ("", "mse", float(((scores - predicted) ** 2).mean())),
    ]
    confidence = chances.mean(axis=1)[np.arange(len(chosen)), chosen]
    columns = {"score": scores, "predicted": predicted, "confidence": confidence}
    columns |= {"epistemic": epistemic, "aleatoric": aleatoric}
    return {"figures": figures, "seconds": seconds, "answers": {key: own.tolist() for key, own in columns.items()}}
