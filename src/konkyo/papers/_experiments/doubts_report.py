"""The tables that set the Bayesian CNN's doubt beside its rivals'."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from konkyo.papers._experiments.pages import Cell, Entrant, Table, interval
from konkyo.papers._experiments.results import Results
from konkyo.papers._experiments.uncertainty import MEMBERS
from konkyo.papers._models.specs import BAYESIAN_CNN

_SHARES = {"25%": "epistemic_with_a_quarter", "50%": "epistemic_with_half", "100%": "epistemic"}


def _cell(results: Results) -> Cell:
    return Cell(results.mean, interval(results))


def doubt_tables(results: Results, entrants: Mapping[str, Entrant]) -> Iterator[Table]:
    measures: dict[str, Results] = {}
    for name, (model, loss) in entrants.items():
        own = results.where(model=model, loss=loss)
        methods = dict.fromkeys(row.method for row in own.where(metric="aurc").rows)
        measures |= {f"{name}: {method}": own.where(method=method) for method in methods}
    yield Table(
        title=("Finding wrong marks (↓)", "誤った採点の検出（↓）"),
        note=(
            "AURC is the area under the curve of the share of wrong marks against coverage. Chance gives the share of "
            f"all marks that are wrong. “weights” leaves out the doubt about new words; an ensemble has {MEMBERS} "
            "networks. ± is a 95 % interval over folds.",
            "AURC は、カバー率に対する誤り率の曲線の下の面積です。無作為に選ぶと全体の誤り率になります。"
            "weights は未知語の不確かさを除いた値、"
            f"ensemble は {MEMBERS} 個のネットワークです。± は分割間の 95 % 区間です。",
        ),
        columns=["AURC", "Chance"],
        rows={name: [_cell(own.where(metric=m)) for m in ("aurc", "wrong")] for name, own in measures.items()},
        lower_is_better=True,
    )
    has_strangers = bool(results.where(metric="auroc").rows)
    yield Table(
        title=("Finding answers to other questions (↑)", "別の設問の答案の検出（↑）"),
        note=("Chance gives 0.5.", "無作為なら 0.5 です。")
        if has_strangers
        else (
            "Not measured. Add another question's answers to the sheet; they need no marks.",
            "未測定です。別の設問の答案をシートに加えてください（採点は不要です）。",
        ),
        columns=["AUROC"] * has_strangers,
        rows={name: [_cell(own.where(metric="auroc"))] for name, own in measures.items() if has_strangers},
    )
    if results.where(metric="epistemic").rows:
        yield Table(
            title=("Epistemic variance, by the share of training answers", "学習データの割合ごとの認識的分散"),
            note=("The mean over the test answers, in squared points.", "評価データでの平均（得点の 2 乗）です。"),
            columns=list(_SHARES),
            rows={BAYESIAN_CNN.name: [_cell(results.where(metric=metric)) for metric in _SHARES.values()]},
            lower_is_better=True,
            best_of_row=True,
        )
