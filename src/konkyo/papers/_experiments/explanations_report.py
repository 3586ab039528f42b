"""Sato's tables 1 to 5, and a page of examples like table 6."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markupsafe import Markup
from matplotlib.figure import Figure

from konkyo._reports.evidence import Pen
from konkyo._reports.plots import COLOURS, house_style, inline_svg
from konkyo.papers._experiments.claims import Wording, explanation_claims
from konkyo.papers._experiments.explanations import COMPARED
from konkyo.papers._experiments.pages import Cell, Table, entrants, interval, training_seconds, write_report
from konkyo.papers._experiments.results import LOWER_IS_BETTER, Results, Row, write_csv
from konkyo.papers._experiments.units import Outcome, Plan, Unit
from konkyo.papers._models.specs import BILSTM_ATTENTION, spec_for

FILES = ("report.html", "examples.html", "results.csv")
_MARKERS = "osD^vP*X"
_TABLES: dict[str, tuple[Wording, Wording]] = {
    "span_f1": (
        ("Table 2. Span F1 (plausibility, ↑)", "表 2　根拠箇所の一致度（妥当性、↑）"),
        (
            "Agreement with the marker's evidence, over words. In the tuned settings, a score of 0 has no span.",
            "採点者の根拠箇所との単語単位の F1 値です。調整済みの設定では、0 点の答案に根拠を示しません。",
        ),
    ),
    "span_f1_papers_rule": (
        ("The same maps, cut by the paper's rule (↑)", "同じ特徴マップを論文の規則で切り出した場合（↑）"),
        (
            "Its threshold is an absolute gap below the weightiest token, and the score has no say.",
            "しきい値は最大の重みからの差で、得点は考慮しません。",
        ),
    ),
    "removal_ratio": (
        ("Table 3. Removal ratio (faithfulness, ↓)", "表 3　削除率（忠実性、↓）"),
        ("The share of words masked when the score changes.", "予測が変わるまでにマスクした単語の割合です。"),
    ),
    "sufficiency": (
        ("Table 4. Sufficiency (faithfulness, ↓)", "表 4　十分性（忠実性、↓）"),
        (
            "The fall in probability with only the top k % of words kept. Not comparable with the paper's table.",
            "上位 k % の単語だけを残したときの確率の低下です。論文の表とは比較できません。",
        ),
    ),
    "comprehensiveness": (
        ("Table 5. Comprehensiveness (faithfulness, ↑)", "表 5　包括性（忠実性、↑）"),
        (
            "The fall in probability with the top k % of words masked.",
            "上位 k % の単語をマスクしたときの確率の低下です。",
        ),
    ),
}


def _methods(results: Results) -> list[str]:
    return sorted(dict.fromkeys(row.method for row in results.rows if row.method), key=lambda name: name == "random")


def _cells(results: Results, units: Sequence[Unit], every: Sequence[Unit] = ()) -> list[Cell]:
    """A mean that lacks some runs says so, since it is then not of the same answers as its neighbours."""
    cells = []
    for model, loss in entrants(every or units).values():
        own, runs = results.where(model=model, loss=loss), len({(u.criterion.label, u.run) for u in units})
        cells.append(Cell(own.mean, f"{len(own.rows)}/{runs}" if 0 < len(own.rows) < runs else interval(own)))
    return cells


def _tables(plan: Plan, results: Results) -> list[Table]:
    columns, agreement = list(entrants(plan.units)), results.where(metric="qwk")
    rows = {"QWK": _cells(agreement, plan.units)}
    for criterion in plan.criteria if len(plan.criteria) > 1 else ():
        own = agreement.where(question=criterion.question, criterion=criterion.name)
        rows[criterion.label] = _cells(own, [unit for unit in plan.units if unit.criterion is criterion], plan.units)
    title = ("Table 1. QWK by loss (↑)", "表 1　損失関数ごとの QWK（↑）")
    note = ("Agreement with the marker's scores on the test answers.", "評価データでの採点者の得点との一致度です。")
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
        return abs(self.ratios[COMPARED[0]] - self.ratios[COMPARED[1]])


def _cases(plan: Plan, outcomes: Sequence[Outcome], results: Results) -> list[_Case]:
    """Under the loss attn where it was run, as in the paper; the widest disagreement first."""
    cases: dict[str, _Case] = {}
    done = zip(plan.units, outcomes, strict=True)
    for unit, outcome in sorted(done, key=lambda own: (own[0].model != BILSTM_ATTENTION.name, own[0].loss != "attn")):
        criterion = unit.criterion
        if outcome["examples"] and criterion.label not in cases:
            own = results.where(question=criterion.question, criterion=criterion.name, model=unit.model, loss=unit.loss)
            ratios = own.where(metric="removal_ratio", method=COMPARED).means_by(lambda row: row.method)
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
    pens = {name: Pen(f"c{index}", "") for index, name in enumerate(("gold", *COMPARED))}
    write_report(folder / "examples.html", "examples.html", plan, cases=_cases(plan, outcomes, results), pens=pens)
