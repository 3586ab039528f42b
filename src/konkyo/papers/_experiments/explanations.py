"""Sato's experiment (section 3): how plausible and how faithful each feature map is, under each loss."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, groupby
from typing import Any

import numpy as np

from konkyo._core.records import Answer, Span, neutral_level
from konkyo._text.words import word_spans
from konkyo.explain._spans import best_threshold, flagged, of_the_weightiest, threshold_for_share
from konkyo.metrics._agreement import qwk
from konkyo.metrics._faithfulness import PredictMany, probability_drops, removal_ratios
from konkyo.metrics._plausibility import pooled_f1, word_flags
from konkyo.papers._experiments.design import Criterion, Design
from konkyo.papers._experiments.units import Outcome, Plan, Split, Unit, make_plan
from konkyo.papers._models.classifier import Classifier
from konkyo.papers._models.specs import BILSTM_ATTENTION, SPECS
from konkyo.papers._training.splits import train_dev_test
from konkyo.scorers._base import Array
from konkyo.scorers._calibrated import CalibratedScorer, Probe

COMPARED = ("attention", "integrated-gradients")
_EXAMPLES = 3
_SHARE_SHOWN = 0.2


def _splits(criterion: Criterion, seeds: int) -> Iterator[Split]:
    """One split for every seed, as in the paper: only the model's randomness varies."""
    parts = train_dev_test(len(criterion.answers), seed=0)
    return ((seed, seed, *parts) for seed in range(seeds))


def plan(answers: Sequence[Answer], sheet: str, design: Design) -> Plan:
    return make_plan(answers, sheet, design, [BILSTM_ATTENTION.name], _splits)


@dataclass(frozen=True)
class _Explained:
    """The test answers under one method."""

    method: str
    words: Sequence[Sequence[Span]]
    shown: Sequence[Array]
    credited_maps: Sequence[Array]
    """Of the answers that are not predicted to earn nothing: masking cannot take away what was never given."""
    predict: PredictMany
    by_papers_rule: Sequence[Array] | None = None
    """What that would show, where another rule is in use."""


def _as_in_marking(unit: Unit, maps: Sequence[Array], chosen: Array) -> list[Array]:
    """The score, and not the dummy token, decides whether there is evidence."""
    earns = np.take(unit.criterion.levels, chosen) != neutral_level(unit.criterion.levels)
    return [np.append(of_the_weightiest(weights[:-1]) * own, 0) for weights, own in zip(maps, earns, strict=True)]


def _by_network(unit: Unit, classifier: Classifier, chosen: Array, credited: Array) -> Iterator[_Explained]:
    name, test = unit.criterion.name, unit.tokens(unit.test)
    dev = [tokens for tokens in unit.tokens(unit.dev) if name in tokens.answer.evidence]
    gold = [word_flags(tokens.spans, tokens.answer.evidence[name]) for tokens in dev]
    tunable = any(flags.any() for flags in gold)
    dev = dev if tunable else unit.tokens(unit.dev)
    dev_chosen = classifier.probabilities(dev).argmax(1)

    def predict(owners: Sequence[int], keeps: Sequence[Array]) -> Array:
        return classifier.probabilities([test[credited[owner]] for owner in owners], keeps)

    def shown(tuning: Sequence[Array], maps: Sequence[Array]) -> list[Array]:
        threshold = best_threshold(tuning, gold) if tunable else threshold_for_share(tuning, _SHARE_SHOWN)
        return [flagged(weights, threshold)[:-1] for weights in maps]

    for method in unit.spec.methods:
        tuning = classifier.maps(dev, dev_chosen, method, unit.points, unit.objective)
        maps = classifier.maps(test, chosen, method, unit.points, unit.objective)
        found = _Explained(
            method, [t.spans for t in test], shown(tuning, maps), [maps[row][:-1] for row in credited], predict
        )
        if unit.spec.relative_spans:
            as_marked = shown(_as_in_marking(unit, tuning, dev_chosen), _as_in_marking(unit, maps, chosen))
            found = replace(found, shown=as_marked, by_papers_rule=found.shown)
        yield found


def _through(probes: Sequence[Probe]) -> PredictMany:
    def predict(owners: Sequence[int], keeps: Sequence[Array]) -> Array:
        groups = groupby(zip(owners, keeps, strict=True), key=lambda trial: trial[0])
        return np.concatenate([probes[owner].predict(np.array([keep for _, keep in own])) for owner, own in groups])

    return predict


def _by_scorer(unit: Unit, scorer: CalibratedScorer, credited: Array) -> Iterator[_Explained]:
    """With the evidence that `konkyo grade` would show."""
    name = unit.criterion.name
    words = [answer.words or word_spans(answer.text, unit.criterion.language) for answer in unit.test]
    for method in scorer.methods:
        evidence = scorer.predict(unit.test, method)[name].evidence or [()] * len(words)
        shown = [word_flags(own, spans) for own, spans in zip(words, evidence, strict=True)]
        probes = [scorer.probe(unit.test[row], name, method) for row in credited]
        yield _Explained(method, words, shown, [probe.weights for probe in probes], _through(probes))


def _plausibility(unit: Unit, words: Sequence[Sequence[Span]], shown: Sequence[Array]) -> float:
    rows = [row for row, answer in enumerate(unit.test) if unit.criterion.name in answer.evidence]
    gold = [word_flags(words[row], unit.test[row].evidence[unit.criterion.name]) for row in rows]
    return pooled_f1(gold, [shown[row] for row in rows]) if unit.criterion.is_underlined else np.nan


def _examples(
    explained: dict[str, _Explained], ratios: dict[str, Array], credited: Array, scores: Array
) -> list[dict[str, Any]]:
    """As in table 6: the answers on which the removal ratios of attention and Integrated Gradients differ most."""
    if not explained.keys() >= set(COMPARED):
        return []
    examples = []
    for place in np.argsort(-np.abs(ratios[COMPARED[0]] - ratios[COMPARED[1]]), kind="stable")[:_EXAMPLES]:
        row = int(credited[place])
        spans = {m: list(compress(explained[m].words[row], explained[m].shown[row])) for m in COMPARED}
        maps = {method: {"spans": spans[method], "removal_ratio": float(ratios[method][place])} for method in COMPARED}
        examples.append({"row": row, "predicted": float(scores[row]), "maps": maps})
    return examples


def measure(unit: Unit) -> Outcome:
    name, started = unit.criterion.name, time.process_time()
    model = unit.learn_network() if unit.model in SPECS else unit.learn_scorer()
    seconds = time.process_time() - started
    if isinstance(model, Classifier):
        levels, chosen = np.array(unit.criterion.levels), model.probabilities(unit.tokens(unit.test)).argmax(1)
    else:
        levels, chosen = unit.seen_levels, model.predict(unit.test, None)[name].chosen
    credited = np.flatnonzero(levels[chosen] != neutral_level(unit.criterion.levels))
    found = (
        _by_network(unit, model, chosen, credited)
        if isinstance(model, Classifier)
        else _by_scorer(unit, model, credited)
    )
    explained, ratios = {own.method: own for own in found}, {}
    figures = [("", "qwk", qwk([answer.scores[name] for answer in unit.test], levels[chosen]))]
    for method, own in explained.items():
        ratios[method] = removal_ratios(own.credited_maps, own.predict)
        figures.append((method, "span_f1", _plausibility(unit, own.words, own.shown)))
        if own.by_papers_rule is not None:
            figures.append((method, "span_f1_papers_rule", _plausibility(unit, own.words, own.by_papers_rule)))
        for metric, values in (
            ("removal_ratio", ratios[method]),
            ("comprehensiveness", probability_drops(own.credited_maps, own.predict, keep_top=False)),
            ("sufficiency", probability_drops(own.credited_maps, own.predict, keep_top=True)),
        ):
            figures += [(method, metric, float(values.mean()))] if len(values) else []
    examples = _examples(explained, ratios, credited, levels[chosen])
    return {"figures": figures, "seconds": seconds, "credited": len(credited), "examples": examples}
