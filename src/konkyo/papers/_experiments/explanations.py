"""Sato's experiment (section 3) and its tables: how plausible and how faithful each feature map is."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, groupby
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure

from konkyo._core.messages import Text, tr
from konkyo._core.records import Answer, Span, neutral_level
from konkyo._reports.page import Pen
from konkyo._reports.plots import COLOURS, house_style, inline_svg
from konkyo._text.words import word_spans
from konkyo.explain._explanation import best_threshold, flagged, of_the_weightiest, threshold_for_share
from konkyo.metrics._agreement import qwk
from konkyo.metrics._evidence import PredictMany, pooled_f1, probability_drops, removal_ratios, word_flags
from konkyo.papers._experiments import Criterion, Design, Outcome, Plan, Split, Unit, make_plan
from konkyo.papers._experiments.results import (
    LOWER_IS_BETTER,
    Cell,
    Results,
    Row,
    Table,
    entrants,
    explanation_claims,
    interval,
    training_seconds,
    write_csv,
    write_report,
)
from konkyo.papers._specs import BILSTM_ATTENTION, SPECS, spec_for
from konkyo.papers._trained_network import Classifier
from konkyo.papers._training import train_dev_test
from konkyo.scorers._base import Array, CalibratedScorer, Probe

_COMPARED = ("attention", "integrated-gradients")
_EXAMPLES = 3

FILES = ("report.html", "examples.html", "results.csv")
_MARKERS = "osD^vP*X"
_TABLES: dict[str, tuple[Text, Text]] = {
    "span_f1": (
        tr("Table 2. Span F1 (plausibility, ↑)"),
        tr("Agreement with the marker's evidence, over words. In the tuned settings, a score of 0 has no span."),
    ),
    "span_f1_papers_rule": (
        tr("The same maps, cut by the paper's rule (↑)"),
        tr("Its threshold is an absolute gap below the weightiest token, and the score has no say."),
    ),
    "removal_ratio": (
        tr("Table 3. Removal ratio (faithfulness, ↓)"),
        tr("The share of words masked when the score changes."),
    ),
    "sufficiency": (
        tr("Table 4. Sufficiency (faithfulness, ↓)"),
        tr("The fall in probability with only the top k % of words kept. Not comparable with the paper's table."),
    ),
    "comprehensiveness": (
        tr("Table 5. Comprehensiveness (faithfulness, ↑)"),
        tr("The fall in probability with the top k % of words masked."),
    ),
}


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
    """Scale the maps as marking does: the score, and not the dummy token, decides whether there is evidence."""
    earns = np.take(unit.criterion.levels, chosen) != neutral_level(unit.criterion.levels)
    return [np.append(of_the_weightiest(weights[:-1]) * earned, 0) for weights, earned in zip(maps, earns, strict=True)]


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
        threshold = best_threshold(tuning, gold) if tunable else threshold_for_share(tuning)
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
        return np.concatenate(
            [probes[owner].predict(np.array([keep for _, keep in trials])) for owner, trials in groups]
        )

    return predict


def _by_scorer(unit: Unit, scorer: CalibratedScorer, credited: Array) -> Iterator[_Explained]:
    """Explain the test answers by each method, with the evidence that `konkyo grade` would show."""
    name = unit.criterion.name
    words = [answer.words or word_spans(answer.text, unit.criterion.language) for answer in unit.test]
    for method in scorer.methods:
        evidence = scorer.predict(unit.test, method)[name].evidence or [()] * len(words)
        shown = [word_flags(places, spans) for places, spans in zip(words, evidence, strict=True)]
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
    if not explained.keys() >= set(_COMPARED):
        return []
    examples = []
    for place in np.argsort(-np.abs(ratios[_COMPARED[0]] - ratios[_COMPARED[1]]), kind="stable")[:_EXAMPLES]:
        row = int(credited[place])
        spans = {m: list(compress(explained[m].words[row], explained[m].shown[row])) for m in _COMPARED}
        maps = {method: {"spans": spans[method], "removal_ratio": float(ratios[method][place])} for method in _COMPARED}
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
    explained, ratios = {result.method: result for result in found}, {}
    figures = [("", "qwk", qwk([answer.scores[name] for answer in unit.test], levels[chosen]))]
    for method, result in explained.items():
        ratios[method] = removal_ratios(result.credited_maps, result.predict)
        figures.append((method, "span_f1", _plausibility(unit, result.words, result.shown)))
        if result.by_papers_rule is not None:
            figures.append((method, "span_f1_papers_rule", _plausibility(unit, result.words, result.by_papers_rule)))
        for metric, values in (
            ("removal_ratio", ratios[method]),
            ("comprehensiveness", probability_drops(result.credited_maps, result.predict, keep_top=False)),
            ("sufficiency", probability_drops(result.credited_maps, result.predict, keep_top=True)),
        ):
            figures += [(method, metric, float(values.mean()))] if len(values) else []
    examples = _examples(explained, ratios, credited, levels[chosen])
    return {"figures": figures, "seconds": seconds, "credited": len(credited), "examples": examples}


def _methods(results: Results) -> list[str]:
    return sorted(dict.fromkeys(row.method for row in results.rows if row.method), key=lambda name: name == "random")


def _cells(results: Results, units: Sequence[Unit], every: Sequence[Unit] = ()) -> list[Cell]:
    """A cell for each entrant. A mean that lacks some runs says so, since it is of other answers than the rest."""
    cells = []
    for model, loss in entrants(every or units).values():
        selected, runs = results.where(model=model, loss=loss), len({(u.criterion.label, u.run) for u in units})
        cells.append(
            Cell(selected.mean, f"{len(selected.rows)}/{runs}" if 0 < len(selected.rows) < runs else interval(selected))
        )
    return cells


def _tables(plan: Plan, results: Results) -> list[Table]:
    columns, agreement = list(entrants(plan.units)), results.where(metric="qwk")
    rows = {"QWK": _cells(agreement, plan.units)}
    for criterion in plan.criteria if len(plan.criteria) > 1 else ():
        selected = agreement.where(question=criterion.question, criterion=criterion.name)
        rows[criterion.label] = _cells(
            selected, [unit for unit in plan.units if unit.criterion is criterion], plan.units
        )
    title = tr("Table 1. QWK by loss (↑)")
    note = tr("Agreement with the marker's scores on the test answers.")
    tables = [Table(title=title, note=note, columns=columns, rows=rows, best_of_row=True)]
    for metric, (title, note) in _TABLES.items():
        if metric == "span_f1_papers_rule" and not results.where(metric=metric).rows:
            continue
        rows = {name: _cells(results.where(metric=metric, method=name), plan.units) for name in _methods(results)}
        tables.append(
            Table(title=title, note=note, columns=columns, rows=rows, lower_is_better=metric in LOWER_IS_BETTER)
        )
    return tables


def _plot(plan: Plan, results: Results) -> Markup:
    columns, methods = entrants(plan.units), _methods(results)
    with house_style():
        figure = Figure(figsize=(10, 3.2), layout="constrained")
        for axes, metric in zip(figure.subplots(1, 2), ("span_f1", "removal_ratio"), strict=True):
            for index, method in enumerate(methods):
                cells = _cells(results.where(metric=metric, method=method), plan.units)
                shift = 0.6 * (index + 0.5) / len(methods) - 0.3
                found = {place + shift: cell.value for place, cell in enumerate(cells) if cell.value is not None}
                colour = COLOURS[-1 if method == "random" else index % len(COLOURS)]
                label = method if metric == "span_f1" else None
                axes.plot(list(found), list(found.values()), _MARKERS[index], color=colour, label=label, clip_on=False)
            axes.set_xticks(range(len(columns)), list(columns), rotation=20 if len(columns) > 6 else 0)
            axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(0, None))
            axes.set_title("Span F1 ↑" if metric == "span_f1" else "Removal ratio ↓")
            axes.grid(axis="y", alpha=0.3)
        if methods:
            figure.legend(loc="outside lower center", ncols=len(methods))
    return inline_svg(figure, "Span F1 and removal ratio of each feature map under each loss")


@dataclass(frozen=True)
class _Case:
    """One criterion's examples, and each compared map's mean removal ratio over all its runs."""

    unit: Unit
    examples: Sequence[dict[str, Any]]
    ratios: dict[str, float]

    @property
    def gap(self) -> float:
        return abs(self.ratios[_COMPARED[0]] - self.ratios[_COMPARED[1]])


def _cases(plan: Plan, outcomes: Sequence[Outcome], results: Results) -> list[_Case]:
    """Each criterion's examples, the widest disagreement first; under the loss attn where it was run."""
    cases: dict[str, _Case] = {}
    done = zip(plan.units, outcomes, strict=True)
    for unit, outcome in sorted(
        done, key=lambda pair: (pair[0].model != BILSTM_ATTENTION.name, pair[0].loss != "attn")
    ):
        criterion = unit.criterion
        if outcome["examples"] and criterion.label not in cases:
            selected = results.where(
                question=criterion.question, criterion=criterion.name, model=unit.model, loss=unit.loss
            )
            ratios = selected.where(metric="removal_ratio", method=_COMPARED).means_by(lambda row: row.method)
            cases[criterion.label] = _Case(unit, outcome["examples"], ratios)
    return sorted(cases.values(), key=lambda case: -case.gap)


def write(folder: Path, plan: Plan, outcomes: Sequence[Outcome]) -> None:
    results = Results.of(plan.units, outcomes)
    write_csv(folder / "results.csv", Row._fields, results.rows)
    write_report(
        folder / "report.html",
        "explanations.html",
        plan,
        tables=_tables(plan, results),
        plot=_plot(plan, results),
        claims=list(explanation_claims(results)),
        seconds=training_seconds(plan, outcomes),
        sizes=dict.fromkeys(f"{len(unit.train)} / {len(unit.dev)} / {len(unit.test)}" for unit in plan.units),
        epochs=spec_for(BILSTM_ATTENTION.name, plan.design.settings).schedule.epochs,
    )
    pens = {name: Pen(f"c{index}", "") for index, name in enumerate(("gold", *_COMPARED))}
    write_report(folder / "examples.html", "examples.html", plan, cases=_cases(plan, outcomes, results), pens=pens)
