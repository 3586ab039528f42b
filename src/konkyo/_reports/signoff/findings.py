"""The figures in plain words. A flag is a limit that is crossed; a warning is a reason to doubt the figures."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from konkyo._core.budget import Budget
from konkyo._core.records import LONE_CRITERION
from konkyo._reports.marking import Verdict
from konkyo._reports.signoff.cases import Oddity
from konkyo._reports.signoff.evidence import Faithfulness, Shortcuts
from konkyo._reports.signoff.measures import Automatic, Comparison, GroupAgreement

LIMITS = {"qwk": 0.70, "degradation": 0.10, "smd": 0.15, "dsm": 0.10}
FEWEST_TO_JUDGE = 30

VERDICTS: dict[Verdict, tuple[str, str]] = {
    "passed": ("No check raised a flag.", "基準を外れた項目はありません。"),
    "flagged": (
        "Some checks raised a flag. Read them before you sign.",
        "基準を外れた項目があります。署名の前にご確認ください。",
    ),
    "inconclusive": (
        "These answers cannot show whether the marks are sound.",
        "この答案からは、採点の妥当性を判断できません。",
    ),
}

_ODDITIES: dict[Oddity, tuple[str, str]] = {
    "learned_from": (
        "The model learned from {} of these answers, so the figures are too good. Evaluate on marked answers that it "
        "has not seen, or use `konkyo mark --report`.",
        "この答案のうち {} 件はモデルの学習に使われており、数値は実際より良く出ています。"
        "学習に使っていない採点済み答案で評価するか、`konkyo mark --report` を使ってください。",
    ),
    "same_text": (
        "{} of these answers repeat, word for word and under another id, a long answer that the model learned from. "
        "If they are the same students' answers, the figures are too good.",
        "この答案のうち {} 件は、ID は異なりますが、学習に使った長い答案と一字一句同じです。"
        "同じ生徒の答案であれば、数値は実際より良く出ています。",
    ),
    "unmarked": ("Left out for having no marks: {}.", "未採点の答案 {} 件は除きました。"),
    "unknown_criteria": (
        "Marks on criteria that the model has not learned were left out, in {} of the answers.",
        "モデルが学習していない観点の得点（答案 {} 件）は除きました。",
    ),
    "not_held_out": (
        "Left out for being blank, or marked after the model learned: {}.",
        "白紙、または学習の後に採点された答案 {} 件は除きました。",
    ),
    "picked": (
        "{} of these answers were reviewed after a model had sorted them, so the figures are not those of a random "
        "sample. For the marks that were given, use `konkyo mark --report`.",
        "この答案のうち {} 件は、モデルの判定を受けて人が採点したもので、無作為標本の数値ではありません。"
        "実際に付けた点については、`konkyo mark --report` を使ってください。",
    ),
    "not_random": (
        "Left out for having been picked as hard, not at random: {}.",
        "無作為ではなく、難しい答案として選ばれた {} 件は除きました。",
    ),
}


@dataclass(frozen=True)
class Finding:
    code: str
    message: str
    message_ja: str
    criterion: str | None = None
    """None where it concerns the total or the whole question."""
    group: str | None = None


def _shown(value: float, limit: float) -> str:
    """With enough digits to differ from the limit that it crosses."""
    digits = next((digits for digits in range(2, 6) if round(value, digits) != limit), 6)
    return f"{value:z.{digits}f}"


def _about(criterion: str | None, code: str, english: str, japanese: str, group: str | None = None) -> Finding:
    if criterion == LONE_CRITERION:
        return Finding(code, english, japanese, criterion, group)
    name, name_ja = ("Total", "合計") if criterion is None else (criterion, criterion)
    return Finding(code, f"{name}: {english}", f"{name_ja}: {japanese}", criterion, group)


def _group_flag(criterion: str | None, name: str, group: GroupAgreement) -> Iterator[Finding]:
    low, high = group.dsm_interval
    # Among many small groups, some would cross the limit by chance alone.
    if abs(group.dsm) > LIMITS["dsm"] and low * high > 0:
        size = _shown(abs(group.dsm), LIMITS["dsm"])
        yield _about(
            criterion,
            "group_difference",
            f"The model places {f'the group “{name}”' if name else 'students with no group'} "
            f"{'lower' if group.dsm < 0 else 'higher'} than the marker does, by {size} standard deviations. "
            f"The limit is {LIMITS['dsm']:.2f}.",
            f"モデルは{f'グループ「{name}」' if name else 'グループが空欄の生徒'}を採点者より"
            f"{'低く' if group.dsm < 0 else '高く'}評価しています"
            f"（標準偏差の {size} 倍、基準は {LIMITS['dsm']:.2f} 以内）。",
            name,
        )


def agreement_flags(criterion: str | None, figures: Comparison) -> Iterator[Finding]:
    if figures.qwk < LIMITS["qwk"]:
        kappa = _shown(figures.qwk, LIMITS["qwk"])
        yield _about(
            criterion,
            "low_qwk",
            f"The model agrees too little with the marker to mark every answer alone. QWK is {kappa}, and should be "
            f"at least {LIMITS['qwk']:.2f}.",
            "全答案をモデルだけで採点するには、採点者との一致が足りません"
            f"（QWK {kappa}、基準は {LIMITS['qwk']:.2f} 以上）。",
        )
    if figures.degradation is not None and -figures.degradation > LIMITS["degradation"]:
        gap = _shown(-figures.degradation, LIMITS["degradation"])
        yield _about(
            criterion,
            "degradation",
            f"The model agrees with the marker clearly less than a second marker does. Its QWK is {gap} lower, and "
            f"the limit is {LIMITS['degradation']:.2f}.",
            f"モデルと採点者の一致は、採点者どうしの一致を明らかに下回ります（QWK の差 {gap}、"
            f"基準は {LIMITS['degradation']:.2f} 以内）。",
        )
    if abs(figures.smd) > LIMITS["smd"]:
        size, points = _shown(abs(figures.smd), LIMITS["smd"]), abs(figures.machine_mean - figures.human_mean)
        yield _about(
            criterion,
            "mean_difference",
            f"The model is {'harsher' if figures.smd < 0 else 'more lenient'} than the marker, by {points:.2f} points "
            f"on average. That is {size} standard deviations, and the limit is {LIMITS['smd']:.2f}.",
            f"モデルは採点者より平均 {points:.2f} 点{'辛く' if figures.smd < 0 else '甘く'}採点しています"
            f"（標準偏差の {size} 倍、基準は {LIMITS['smd']:.2f} 以内）。",
        )
    for name, group in figures.groups.items():
        yield from _group_flag(criterion, name, group)


def agreement_warnings(criterion: str | None, figures: Comparison) -> Iterator[Finding]:
    if figures.answers < FEWEST_TO_JUDGE:
        yield _about(
            criterion,
            "few_answers",
            f"There are too few marked answers to judge by: {figures.answers}. It takes at least {FEWEST_TO_JUDGE}, "
            "and some hundreds for a narrow interval.",
            f"採点済みの答案が {figures.answers} 件では判断できません。最低 {FEWEST_TO_JUDGE} 件、"
            "区間を狭めるには数百件が必要です。",
        )
    elif math.isnan(figures.smd):
        yield _about(
            criterion,
            "one_score",
            "The marker gave every answer the same score, so agreement cannot be judged.",
            "採点者の得点がすべて同じため、一致の程度を判断できません。",
        )
    elif figures.qwk_interval[0] < LIMITS["qwk"] <= figures.qwk:
        low = _shown(figures.qwk_interval[0], LIMITS["qwk"])
        yield _about(
            criterion,
            "qwk_uncertain",
            f"QWK meets the limit on these answers, but over all students it could be as low as {low}.",
            f"この答案では QWK は基準を満たしますが、生徒全体では {low} まで低い可能性があります。",
        )


def budget_findings(automatic: Automatic, budget: Budget) -> Iterator[Finding]:
    """The budget holds on average, so one sample may pass it by chance. Only a clear excess is "over_budget"."""
    if not automatic.automatic:
        yield Finding(
            "nothing_automatic",
            "Nothing is automatic within this error budget, so a person must mark every answer.",
            "この許容誤り率では自動で確定できる答案がなく、すべて人が採点することになります。",
        )
    for rate, (low, _), limit, whole, whole_ja in (
        (automatic.wrong_of_all, automatic.wrong_of_all_interval, budget.max_error, "all answers", "全答案"),
        (
            automatic.wrong_of_automatic,
            automatic.wrong_of_automatic_interval,
            budget.max_auto_error,
            "the automatic ones",
            "自動採点した答案",
        ),
    ):
        if rate > limit:
            clear = low > limit
            yield Finding(
                "over_budget" if clear else "near_budget",
                f"Wrong automatic marks are {rate:.1%} of {whole}, and the budget is {100 * limit:g}%. "
                + (
                    "Chance does not explain this: these answers or their markers may differ from those learned from."
                    if clear
                    else "In a sample of this size, that can be chance."
                ),
                f"自動採点の誤りは{whole_ja}の {rate:.1%} で、許容誤り率 {100 * limit:g}% を超えています。"
                + (
                    "偶然では説明できません。答案や採点者が学習時と異なる可能性があります。"
                    if clear
                    else "この件数では、偶然の範囲内です。"
                ),
            )


def evidence_warnings(
    criterion: str, faithfulness: Faithfulness | None, shortcuts: Shortcuts | None
) -> Iterator[Finding]:
    if (
        faithfulness
        and faithfulness.answers >= FEWEST_TO_JUDGE
        and faithfulness.removal_ratio >= faithfulness.random_removal_ratio
    ):
        yield _about(
            criterion,
            "unfaithful_evidence",
            "Hiding the words that the model points to changes its score no sooner than hiding words at random.",
            "モデルが根拠とする語を隠しても、無作為に語を隠した場合より早く得点が変わることはありません。",
        )
    if shortcuts and shortcuts.answers >= FEWEST_TO_JUDGE and shortcuts.kept_without_evidence > shortcuts.answers / 2:
        kept, tested = shortcuts.kept_without_evidence, shortcuts.answers
        yield _about(
            criterion,
            "shortcuts",
            f"The model relies on other words than the markers do: {kept} of {tested} answers keep their score with "
            "the marker's evidence deleted.",
            f"モデルは採点者とは別の語に頼っています。採点者の根拠を消しても、{tested} 件中 {kept} 件は"
            "得点が変わりません。",
        )


def oddity_warnings(oddities: Mapping[Oddity, int]) -> Iterator[Finding]:
    for code, (english, japanese) in _ODDITIES.items():
        if count := oddities.get(code):
            yield Finding(code, english.format(f"{count:,}"), japanese.format(f"{count:,}"))


def unmarked_criterion(criterion: str) -> Finding:
    return _about(
        criterion,
        "criterion_unmarked",
        "No answer is marked on it, so it cannot be checked.",
        "この観点を採点した答案がないため、検証できません。",
    )


NO_TOTAL = Finding(
    "no_total",
    "No answer is marked on every criterion, so the total and the error rates cannot be checked.",
    "全観点を採点した答案がないため、合計と誤り率は検証できません。",
)


def question_left_out(question: str) -> Finding:
    return Finding(
        "question_left_out",
        f"The question {question} is not among the model's checks: it has no marks to compare with the model's.",
        f"設問 {question} は、モデルと比較できる得点がないため、モデルの検証に含まれません。",
    )
