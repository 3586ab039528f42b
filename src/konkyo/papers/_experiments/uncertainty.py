"""Kato's experiment (section 3): three networks by cross-validation, and whether variance foretells error."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from konkyo._core.records import Answer
from konkyo.metrics._agreement import qwk
from konkyo.papers._experiments.design import Criterion, Design
from konkyo.papers._experiments.doubts import Figure, doubt_figures
from konkyo.papers._experiments.units import Outcome, Plan, Split, Unit, make_plan
from konkyo.papers._models.classifier import Classifier
from konkyo.papers._models.specs import BAYESIAN_CNN, CNN_ATTENTION, LSTM_ATTENTION, SPECS
from konkyo.papers._networks.dropout import MonteCarloDropout
from konkyo.papers._networks.tokens import Tokens
from konkyo.papers._networks.variance import variance_parts
from konkyo.papers._training.loop import seeded
from konkyo.papers._training.splits import folds_of
from konkyo.scorers._base import Array

FOLDS = 5
MEMBERS = 3


def _splits(criterion: Criterion, seeds: int) -> Iterator[Split]:
    """Each seed deals the folds anew."""
    for seed in range(seeds):
        folds = folds_of(criterion.scores, FOLDS, seed)
        for fold in range(FOLDS):
            run = seed * FOLDS + fold
            yield run, run, np.flatnonzero(folds != fold), np.zeros(0, int), np.flatnonzero(folds == fold)


def plan(answers: Sequence[Answer], sheet: str, design: Design) -> Plan:
    return make_plan(answers, sheet, design, [BAYESIAN_CNN.name, CNN_ATTENTION.name, LSTM_ATTENTION.name], _splits)


def _rivals(unit: Unit, classifier: Classifier, answers: Sequence[Tokens]) -> dict[str, Array]:
    """The usual ways to make a plain network doubt itself, as draws of its probabilities."""
    others = [unit.learn_network(member) for member in range(1, MEMBERS)]
    ensemble = np.concatenate([member.draws(answers) for member in (classifier, *others)], axis=1)
    with seeded(unit.settings.seed):
        dropout = replace(classifier, network=MonteCarloDropout(classifier.network)).draws(answers)
    return {"dropout-": softmax(dropout, axis=-1), "ensemble-": softmax(ensemble, axis=-1)}


def _with_fewer_answers(unit: Unit, levels: Array) -> Iterator[Figure]:
    shuffled = [unit.train[row] for row in np.random.default_rng(unit.run).permutation(len(unit.train)).tolist()]
    for name, part in (("a_quarter", 4), ("half", 2)):
        classifier = replace(unit, train=shuffled[: len(shuffled) // part]).learn_network()
        chances = softmax(classifier.draws(unit.tokens(unit.test)), axis=-1)
        yield "", f"epistemic_with_{name}", float(variance_parts(chances, levels)[0].mean())


def measure(unit: Unit) -> Outcome:
    name, started = unit.criterion.name, time.process_time()
    answers, tested = [*unit.test, *unit.criterion.strangers], len(unit.test)
    others: dict[str, Array] = {}
    if unit.model in SPECS:
        classifier, tokens = unit.learn_network(), unit.tokens(answers)
        seconds, levels = time.process_time() - started, np.array(unit.criterion.levels)
        chances = softmax(classifier.draws(tokens), axis=-1)
        chosen = chances.mean(axis=1).argmax(axis=1)
        if classifier.new_words:
            others = {"weights-": softmax(replace(classifier, new_words=None).draws(tokens), axis=-1)}
        elif (unit.model, unit.loss) == (CNN_ATTENTION.name, "uns"):
            others = _rivals(unit, classifier, tokens)
    else:
        scorer = unit.learn_scorer()
        seconds, levels = time.process_time() - started, unit.seen_levels
        prediction = scorer.predict(answers, None)[name]
        chances, chosen = prediction.probabilities[:, None], prediction.chosen
    scores, predicted = np.array([answer.scores[name] for answer in unit.test]), levels[chosen[:tested]]
    epistemic, aleatoric = variance_parts(chances[:tested], levels)
    figures = [
        ("", "qwk", qwk(scores, predicted)),
        ("", "variance", float((epistemic + aleatoric).mean())),
        ("", "mse", float(((scores - predicted) ** 2).mean())),
        *doubt_figures("", chances, chosen, levels, scores),
    ]
    for kind, own in others.items():
        figures += doubt_figures(kind, own, own.mean(axis=1).argmax(axis=1), levels, scores)
    if (unit.model, unit.loss) == (BAYESIAN_CNN.name, "uns"):
        figures += [("", "epistemic", float(epistemic.mean())), *_with_fewer_answers(unit, levels)]
    confidence = chances.mean(axis=1)[np.arange(tested), chosen[:tested]]
    columns = {"score": scores, "predicted": predicted, "confidence": confidence}
    columns |= {"epistemic": epistemic, "aleatoric": aleatoric}
    return {"figures": figures, "seconds": seconds, "answers": {key: own.tolist() for key, own in columns.items()}}
