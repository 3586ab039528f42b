"""Kato's experiment (section 3) and its tables: three networks, and whether variance foretells error."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, pvariance

import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure
from scipy.special import softmax
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from konkyo._core.messages import tr
from konkyo._core.records import Answer, plain_number
from konkyo._reports.plots import COLOURS, house_style, inline_svg
from konkyo.metrics._agreement import qwk
from konkyo.papers._experiments import Criterion, Design, Outcome, Plan, Split, Unit, make_plan
from konkyo.papers._experiments.results import (
    Cell,
    Claim,
    Entrant,
    Results,
    Row,
    Table,
    doubt_claims,
    entrants,
    interval,
    model_claims,
    training_seconds,
    write_csv,
    write_report,
)
from konkyo.papers._networks import MonteCarloDropout, variance_parts
from konkyo.papers._specs import BAYESIAN_CNN, CNN_ATTENTION, LSTM_ATTENTION, SPECS, spec_for
from konkyo.papers._tokens import Tokens
from konkyo.papers._trained_network import Classifier
from konkyo.papers._training import folds_of, seeded
from konkyo.scorers._base import Array

_Detection = tuple[str, str, float]
"""A method, a metric and its value."""

_FOLDS = 5
_MEMBERS = 3

_TRAINING_SHARES = {"25%": "epistemic_with_a_quarter", "50%": "epistemic_with_half", "100%": "epistemic"}

FILES = ("report.html", "results.csv", "answers.csv")
_Done = Sequence[tuple[Unit, Outcome]]

_PER_ANSWER = ("score", "predicted", "confidence", "epistemic", "aleatoric")
_PANELS_ACROSS = 4
_LEAST_COVERAGE = 0.1


def error_by_coverage(doubts: Array, errors: Array) -> Array:
    """The mean error of the n least doubtful answers, for each n. Answers of equal doubt share their mean error."""
    _, groups, sizes = np.unique(doubts, return_inverse=True, return_counts=True)
    shared = np.repeat(np.bincount(groups, errors) / sizes, sizes)
    return np.asarray(np.cumsum(shared) / np.arange(1, len(shared) + 1))


def doubt_figures(kind: str, chances: Array, chosen: Array, levels: Array, scores: Array) -> Iterator[_Detection]:
    """Measure how well each kind of doubt finds wrong marks, and answers to other questions.

    `chances` is [answers, draws, levels]: first the answers that have `scores`, and then the strangers.
    """
    epistemic, aleatoric = variance_parts(chances, levels)
    doubts = {"confidence": -chances.mean(axis=1)[np.arange(len(chosen)), chosen]}
    if chances.shape[1] > 1:
        doubts |= {"variance": epistemic + aleatoric, "epistemic": epistemic}
    is_stranger = np.arange(len(chosen)) >= len(scores)
    wrong = levels[chosen[~is_stranger]] != scores
    for name, doubt in doubts.items():
        yield kind + name, "wrong", float(wrong.mean())
        yield kind + name, "aurc", float(error_by_coverage(doubt[~is_stranger], wrong).mean())
        if is_stranger.any():
            yield kind + name, "auroc", float(roc_auc_score(is_stranger, doubt))


def _splits(criterion: Criterion, seeds: int) -> Iterator[Split]:
    """The folds of cross-validation, which each seed deals anew."""
    for seed in range(seeds):
        folds = folds_of(criterion.scores, _FOLDS, seed)
        for fold in range(_FOLDS):
            run = seed * _FOLDS + fold
            yield run, run, np.flatnonzero(folds != fold), np.zeros(0, int), np.flatnonzero(folds == fold)


def plan(answers: Sequence[Answer], sheet: str, design: Design) -> Plan:
    return make_plan(answers, sheet, design, [BAYESIAN_CNN.name, CNN_ATTENTION.name, LSTM_ATTENTION.name], _splits)


def _rivals(unit: Unit, classifier: Classifier, answers: Sequence[Tokens]) -> dict[str, Array]:
    """The usual ways to make a plain network doubt itself, as draws of its probabilities."""
    others = [unit.learn_network(member) for member in range(1, _MEMBERS)]
    ensemble = np.concatenate([member.draws(answers) for member in (classifier, *others)], axis=1)
    with seeded(unit.settings.seed):
        dropout = replace(classifier, network=MonteCarloDropout(classifier.network)).draws(answers)
    return {"dropout-": softmax(dropout, axis=-1), "ensemble-": softmax(ensemble, axis=-1)}


def _with_fewer_answers(unit: Unit, levels: Array) -> Iterator[_Detection]:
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
    for kind, drawn in others.items():
        figures += doubt_figures(kind, drawn, drawn.mean(axis=1).argmax(axis=1), levels, scores)
    if (unit.model, unit.loss) == (BAYESIAN_CNN.name, "uns"):
        figures += [("", "epistemic", float(epistemic.mean())), *_with_fewer_answers(unit, levels)]
    confidence = chances.mean(axis=1)[np.arange(tested), chosen[:tested]]
    columns = {"score": scores, "predicted": predicted, "confidence": confidence}
    columns |= {"epistemic": epistemic, "aleatoric": aleatoric}
    return {
        "figures": figures,
        "seconds": seconds,
        "answers": {key: column.tolist() for key, column in columns.items()},
    }


def _cell(results: Results) -> Cell:
    return Cell(results.mean, interval(results))


def _doubt_tables(results: Results, entrants: Mapping[str, Entrant]) -> Iterator[Table]:
    measures: dict[str, Results] = {}
    for name, (model, loss) in entrants.items():
        selected = results.where(model=model, loss=loss)
        methods = dict.fromkeys(row.method for row in selected.where(metric="aurc").rows)
        measures |= {f"{name}: {method}": selected.where(method=method) for method in methods}
    yield Table(
        title=tr("Finding wrong marks (↓)"),
        note=tr(
            "AURC is the area under the curve of the share of wrong marks against coverage. Chance gives the "
            "share of all marks that are wrong. “weights” leaves out the doubt about new words; an ensemble has "
            "{members} networks. ± is a 95 % interval over folds.",
            members=_MEMBERS,
        ),
        columns=["AURC", "Chance"],
        rows={name: [_cell(found.where(metric=m)) for m in ("aurc", "wrong")] for name, found in measures.items()},
        lower_is_better=True,
    )
    has_strangers = bool(results.where(metric="auroc").rows)
    yield Table(
        title=tr("Finding answers to other questions (↑)"),
        note=tr("Chance gives 0.5.")
        if has_strangers
        else tr("Not measured. Add another question's answers to the sheet; they need no marks."),
        columns=["AUROC"] * has_strangers,
        rows={name: [_cell(found.where(metric="auroc"))] for name, found in measures.items() if has_strangers},
    )
    if results.where(metric="epistemic").rows:
        yield Table(
            title=tr("Epistemic variance, by the share of training answers"),
            note=tr("The mean over the test answers, in squared points."),
            columns=list(_TRAINING_SHARES),
            rows={BAYESIAN_CNN.name: [_cell(results.where(metric=metric)) for metric in _TRAINING_SHARES.values()]},
            lower_is_better=True,
            best_of_row=True,
        )


def _pooled(done: _Done) -> dict[str, Array]:
    columns = {key: np.concatenate([outcome["answers"][key] for _, outcome in done]) for key in _PER_ANSWER}
    columns["variance"] = columns["epistemic"] + columns["aleatoric"]
    columns["error"] = (columns["score"] - columns["predicted"]) ** 2
    return columns


def _bayesian(done: _Done) -> _Done:
    """The Bayesian CNN's runs, under the first loss that it was trained with."""
    runs = [(unit, outcome) for unit, outcome in done if unit.model == BAYESIAN_CNN.name]
    return [(unit, outcome) for unit, outcome in runs if unit.loss == runs[0][0].loss]


def _curves(done: _Done) -> dict[str, Array]:
    curves = {}
    if bayesian := _bayesian(done):
        pooled = _pooled(bayesian)
        for part, label in (("variance", "predictive variance"), ("epistemic", "epistemic part")):
            curves[f"{BAYESIAN_CNN.name}: {label}"] = error_by_coverage(pooled[part], pooled["error"])
    for name, pair in entrants(unit for unit, _ in done).items():
        pooled = _pooled([(unit, outcome) for unit, outcome in done if (unit.model, unit.loss) == pair])
        curves[f"{name}: confidence"] = error_by_coverage(-pooled["confidence"], pooled["error"])
    return curves


def _histograms(criteria: Sequence[Criterion]) -> Markup:
    down = math.ceil(len(criteria) / _PANELS_ACROSS)
    with house_style():
        figure = Figure(figsize=(10, 1.9 * down), layout="constrained")
        for place, criterion in enumerate(criteria, 1):
            axes, counts = figure.add_subplot(down, _PANELS_ACROSS, place), Counter(criterion.scores)
            axes.bar(list(counts), list(counts.values()), width=0.8 * np.diff(criterion.levels).min())
            ticks = criterion.levels[:: math.ceil(len(criterion.levels) / 8)]
            axes.set_xticks(ticks, [str(plain_number(level)) for level in ticks])
            axes.set(title=criterion.name, xlabel="Score", ylabel="Answers")
    return inline_svg(figure, "How many answers have each score")


def _variance_plots(criteria: Sequence[Criterion], done: _Done) -> Markup:
    with house_style():
        figure = Figure(figsize=(10, 3.6), layout="constrained")
        by_fold, by_answer = figure.subplots(1, 2, width_ratios=(1, 1.2))
        for criterion in criteria:
            folds = [_pooled([run]) for run in _bayesian(done) if run[0].criterion is criterion]
            variances, errors = ([fold[key].mean() for fold in folds] for key in ("variance", "error"))
            by_fold.plot(variances, errors, "o", label=criterion.name, clip_on=False)
        by_fold.set(xlabel="Predictive variance", ylabel="MSE", title="A point a fold")
        by_fold.legend(frameon=True)
        for index, (label, curve) in enumerate(_curves(done).items()):
            coverage = np.arange(1, len(curve) + 1) / len(curve)
            shown = coverage >= _LEAST_COVERAGE
            style = "--" if label.endswith("confidence") else "-"
            by_answer.plot(coverage[shown], curve[shown], style, color=COLOURS[index % len(COLOURS)], label=label)
        by_answer.set(xlabel="Coverage, surest answers first", ylabel="MSE", title="Answer by answer", ylim=(0, None))
        figure.legend(*by_answer.get_legend_handles_labels(), loc="outside right center")
    return inline_svg(figure, "Mean squared error against predictive variance, and against coverage")


def _agreement_table(criteria: Sequence[Criterion], done: _Done, results: Results) -> Table:
    rows = {}
    for name, (model, loss) in entrants(unit for unit, _ in done).items():
        selected = results.where(metric="qwk", model=model, loss=loss)
        each = [selected.where(criterion=criterion.name).values for criterion in criteria]
        cells = [Cell(fmean(values), f"({pvariance(values):.3f})") if values else Cell(None) for values in each]
        rows[name] = [*cells, Cell(selected.mean, interval(selected))]
    return Table(
        title=tr("Table 2. QWK (↑)"),
        note=tr("The mean over folds, with the variance in brackets."),
        columns=[*(criterion.name for criterion in criteria), "Mean"],
        rows=rows,
    )


def _coverage_table(done: _Done) -> Table:
    shares = (0.25, 0.5, 0.75, 1)
    rows = {
        label: [Cell(float(curve[math.ceil(share * len(curve)) - 1])) for share in shares]
        for label, curve in _curves(done).items()
    }
    return Table(
        title=tr("MSE by coverage (↓)"),
        note=tr("Of the surest share of the answers, by each measure."),
        columns=[f"{share:.0%}" for share in shares],
        rows=rows,
        lower_is_better=True,
    )


@dataclass(frozen=True)
class _Question:
    name: str
    criteria: Sequence[Criterion]
    done: _Done
    results: Results

    def words(self) -> dict[str, float]:
        """Count the answers' words, for table 1."""
        widest = max(self.criteria, key=lambda criterion: len(criterion.answers))
        each = [Tokens.of(answer, widest.language, BAYESIAN_CNN.dictionary).words for answer in widest.answers]
        lengths, distinct = np.array([len(words) for words in each]), {word for words in each for word in words}
        return {"mean": lengths.mean(), "spread": lengths.std(), "vocabulary": len(distinct), "answers": len(each)}

    def variance(self) -> dict[str, float | None] | None:
        if not (bayesian := _bayesian(self.done)):
            return None
        pooled, folds = _pooled(bayesian), [_pooled([run]) for run in bayesian]
        return {
            "epistemic": pooled["epistemic"].mean(),
            "aleatoric": pooled["aleatoric"].mean(),
            "by_fold": _correlation(*([fold[key].mean() for fold in folds] for key in ("variance", "error"))),
            "by_answer": _correlation(pooled["variance"], pooled["error"]),
        }

    def tables(self) -> list[Table]:
        agreement = _agreement_table(self.criteria, self.done, self.results)
        return [agreement, _coverage_table(self.done), *_doubt_tables(self.results, entrants(u for u, _ in self.done))]

    def histograms(self) -> Markup:
        return _histograms(self.criteria)

    def variance_plots(self) -> Markup:
        return _variance_plots(self.criteria, self.done)


def _correlation(first: Sequence[float] | Array, second: Sequence[float] | Array) -> float | None:
    return float(spearmanr(first, second).statistic) if np.ptp(first) and np.ptp(second) else None


def _variance_claim(done: _Done) -> Claim:
    differences = []
    for run in _bayesian(done):
        fold = _pooled([run])
        high = fold["variance"] > np.median(fold["variance"])
        differences += [fold["error"][high].mean() - fold["error"][~high].mean()] if high.any() else []
    wording = tr("Variance rises with error (MSE of a fold's more variable half, less that of the other)")
    return Claim(wording, differences)


def _answer_rows(done: _Done) -> Iterator[list[str | float]]:
    for unit, outcome in done:
        for answer, *values in zip(unit.test, *(outcome["answers"][key] for key in _PER_ANSWER), strict=True):
            yield [unit.criterion.question, unit.criterion.name, unit.run, unit.model, unit.loss, answer.id, *values]


def write(folder: Path, plan: Plan, outcomes: Sequence[Outcome]) -> None:
    results, done = Results.of(plan.units, outcomes), list(zip(plan.units, outcomes, strict=True))
    write_csv(folder / "results.csv", Row._fields, results.rows)
    write_csv(folder / "answers.csv", [*Row._fields[:5], "id", *_PER_ANSWER], _answer_rows(done))
    questions = [
        _Question(
            name,
            [criterion for criterion in plan.criteria if criterion.question == name],
            [(unit, outcome) for unit, outcome in done if unit.criterion.question == name],
            results.where(question=name),
        )
        for name in dict.fromkeys(unit.criterion.question for unit in plan.units)
    ]
    words = {question.name: question.words() for question in questions}
    claims = [*model_claims(results, {name: counts["mean"] for name, counts in words.items()}), _variance_claim(done)]
    write_report(
        folder / "report.html",
        "uncertainty.html",
        plan,
        questions=questions,
        words=words,
        claims=[*claims, *doubt_claims(results)],
        seconds=training_seconds(plan, outcomes),
        schedule=next((unit.spec.schedule for unit, _ in _bayesian(done)), None),
        epochs=spec_for(BAYESIAN_CNN.name, plan.design.settings).schedule.epochs,
    )
