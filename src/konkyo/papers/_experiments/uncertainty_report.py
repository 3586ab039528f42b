"""Kato's tables 1 and 2 and figures 1 to 4, and the view answer by answer."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, pvariance

import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure
from scipy.stats import spearmanr

from konkyo._core.records import plain_number
from konkyo._reports.plots import COLOURS, house_style, inline_svg
from konkyo.papers._experiments.claims import Claim, doubt_claims, model_claims
from konkyo.papers._experiments.design import Criterion
from konkyo.papers._experiments.doubts import error_by_coverage
from konkyo.papers._experiments.doubts_report import doubt_tables
from konkyo.papers._experiments.pages import Cell, Table, entrants, interval, training_seconds, write_report
from konkyo.papers._experiments.results import Results, Row, write_csv
from konkyo.papers._experiments.units import Outcome, Plan, Unit
from konkyo.papers._models.specs import BAYESIAN_CNN, spec_for
from konkyo.papers._networks.tokens import Tokens
from konkyo.scorers._base import Array

FILES = ("report.html", "results.csv", "answers.csv")
Done = Sequence[tuple[Unit, Outcome]]

_PER_ANSWER = ("score", "predicted", "confidence", "epistemic", "aleatoric")
_PANELS_ACROSS = 4
_LEAST_COVERAGE = 0.1


def _pooled(done: Done) -> dict[str, Array]:
    columns = {key: np.concatenate([outcome["answers"][key] for _, outcome in done]) for key in _PER_ANSWER}
    columns["variance"] = columns["epistemic"] + columns["aleatoric"]
    columns["error"] = (columns["score"] - columns["predicted"]) ** 2
    return columns


def _bayesian(done: Done) -> Done:
    """Under the first loss that it was trained with."""
    own = [(unit, outcome) for unit, outcome in done if unit.model == BAYESIAN_CNN.name]
    return [(unit, outcome) for unit, outcome in own if unit.loss == own[0][0].loss]


def _curves(done: Done) -> dict[str, Array]:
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


def _variance_plots(criteria: Sequence[Criterion], done: Done) -> Markup:
    with house_style():
        figure = Figure(figsize=(10, 3.6), layout="constrained")
        by_fold, by_answer = figure.subplots(1, 2, width_ratios=(1, 1.2))
        for criterion in criteria:
            folds = [_pooled([own]) for own in _bayesian(done) if own[0].criterion is criterion]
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


def _agreement_table(criteria: Sequence[Criterion], done: Done, results: Results) -> Table:
    rows = {}
    for name, (model, loss) in entrants(unit for unit, _ in done).items():
        own = results.where(metric="qwk", model=model, loss=loss)
        each = [own.where(criterion=criterion.name).values for criterion in criteria]
        cells = [Cell(fmean(values), f"({pvariance(values):.3f})") if values else Cell(None) for values in each]
        rows[name] = [*cells, Cell(own.mean, interval(own))]
    return Table(
        title=("Table 2. QWK (↑)", "表 2　QWK（↑）"),
        note=("The mean over folds, with the variance in brackets.", "交差検証の平均（分散）です。"),
        columns=[*(criterion.name for criterion in criteria), "Mean"],
        rows=rows,
    )


def _coverage_table(done: Done) -> Table:
    shares = (0.25, 0.5, 0.75, 1)
    rows = {
        label: [Cell(float(curve[math.ceil(share * len(curve)) - 1])) for share in shares]
        for label, curve in _curves(done).items()
    }
    return Table(
        title=("MSE by coverage (↓)", "カバー率ごとの MSE（↓）"),
        note=("Of the surest share of the answers, by each measure.", "各尺度で確信の高い順に選んだ答案の MSE です。"),
        columns=[f"{share:.0%}" for share in shares],
        rows=rows,
        lower_is_better=True,
    )


@dataclass(frozen=True)
class _Question:
    name: str
    criteria: Sequence[Criterion]
    done: Done
    results: Results

    def words(self) -> dict[str, float]:
        """For table 1."""
        widest = max(self.criteria, key=lambda criterion: len(criterion.answers))
        each = [Tokens.of(answer, widest.language, BAYESIAN_CNN.dictionary).words for answer in widest.answers]
        lengths, distinct = np.array([len(words) for words in each]), {word for words in each for word in words}
        return {"mean": lengths.mean(), "spread": lengths.std(), "vocabulary": len(distinct), "answers": len(each)}

    def variance(self) -> dict[str, float | None] | None:
        if not (bayesian := _bayesian(self.done)):
            return None
        pooled, folds = _pooled(bayesian), [_pooled([own]) for own in bayesian]
        return {
            "epistemic": pooled["epistemic"].mean(),
            "aleatoric": pooled["aleatoric"].mean(),
            "by_fold": _correlation(*([fold[key].mean() for fold in folds] for key in ("variance", "error"))),
            "by_answer": _correlation(pooled["variance"], pooled["error"]),
        }

    def tables(self) -> list[Table]:
        agreement = _agreement_table(self.criteria, self.done, self.results)
        return [agreement, _coverage_table(self.done), *doubt_tables(self.results, entrants(u for u, _ in self.done))]

    def histograms(self) -> Markup:
        return _histograms(self.criteria)

    def variance_plots(self) -> Markup:
        return _variance_plots(self.criteria, self.done)


def _correlation(first: Sequence[float] | Array, second: Sequence[float] | Array) -> float | None:
    return float(spearmanr(first, second).statistic) if np.ptp(first) and np.ptp(second) else None


def _variance_claim(done: Done) -> Claim:
    differences = []
    for own in _bayesian(done):
        fold = _pooled([own])
        high = fold["variance"] > np.median(fold["variance"])
        differences += [fold["error"][high].mean() - fold["error"][~high].mean()] if high.any() else []
    english = "Variance rises with error (MSE of a fold's more variable half, less that of the other)"
    return Claim((english, "分散が大きいほど誤差も大きい（分散の上位半数と下位半数の MSE の差）"), differences)


def _answer_rows(done: Done) -> Iterator[list[str | float]]:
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
    claims = [*model_claims(results, {name: own["mean"] for name, own in words.items()}), _variance_claim(done)]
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
