"""Put the figures in plain words. A flag is a limit that is crossed; a warning is a reason to doubt the figures."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from konkyo._core.error_budget import Budget
from konkyo._core.messages import Figure, Text, join, tr
from konkyo._core.records import LONE_CRITERION
from konkyo._marking.record import Marking, Verdict
from konkyo._reports.signoff.cases import Oddity
from konkyo._reports.signoff.evidence import Faithfulness, Shortcuts
from konkyo._reports.signoff.measures import Automatic, Comparison, GroupAgreement

LIMITS = {"qwk": 0.70, "degradation": 0.10, "smd": 0.15, "dsm": 0.10}
_FEWEST_TO_JUDGE = 30

VERDICTS: dict[Verdict, Text] = {
    "passed": tr("No check raised a flag."),
    "flagged": tr("Some checks raised a flag. Read them before you sign."),
    "inconclusive": tr("These answers cannot show whether the marks are sound."),
}


@dataclass(frozen=True)
class Finding:
    """A flag or a warning. Its fields are keys of the JSON report."""

    code: str
    message: str
    message_ja: str
    criterion: str | None = None
    """None where it concerns the total or the whole question."""
    group: str | None = None

    @classmethod
    def of(cls, code: str, text: Text, criterion: str | None = None, group: str | None = None) -> Finding:
        return cls(code, str(text), text.ja, criterion, group)

    @property
    def text(self) -> Text:
        return Text(self.message, self.message_ja)


def next_step(marking: Marking) -> Text:
    """Say what to do about the verdict, and in which questions."""
    standing = marking.headline.code
    names = join([name for name, question in marking.questions.items() if question.standing == standing], ", ", "、")
    if standing in ("audit_failed", "audit_unproven"):
        return tr(
            "Before you sign, have a person confirm or overwrite the automatic marks of {names}. Or learn again, and "
            "audit the new marks.",
            names=names,
        )
    if standing == "unaudited":
        return tr("Before you sign, audit the automatic marks of {names}.", names=names)
    if standing == "unmarked":
        return tr("Mark the answers that are left in {names}, and write this report again.", names=names)
    if marking.started and not all(question.finalised for question in marking.questions.values()):
        return tr("Finalise the marks, write this report again, and sign it.")
    return tr("Read this page, and sign below.")


def _shown(value: float, limit: float) -> str:
    """With enough digits to differ from the limit that it crosses."""
    digits = next((digits for digits in range(2, 6) if float(f"{Figure(value):.{digits}f}") != limit), 6)
    return f"{Figure(value):z.{digits}f}"


def _about(criterion: str | None, code: str, text: Text, group: str | None = None) -> Finding:
    if criterion != LONE_CRITERION:
        text = join([tr("Total") if criterion is None else criterion, text], ": ", ": ")
    return Finding.of(code, text, criterion, group)


def _group_flag(criterion: str | None, name: str, group: GroupAgreement) -> Iterator[Finding]:
    low, high = group.dsm_interval
    # Among many small groups, some would cross the limit by chance alone.
    if abs(group.dsm) > LIMITS["dsm"] and low * high > 0:
        size = _shown(abs(group.dsm), LIMITS["dsm"])
        yield _about(
            criterion,
            "group_difference",
            tr(
                "The model places {group} {direction} than the marker does, by {size} standard deviations. The "
                "limit is {limit:.2f}.",
                group=tr("the group “{name}”", name=name) if name else tr("students with no group"),
                direction=tr("lower") if group.dsm < 0 else tr("higher"),
                size=size,
                limit=LIMITS["dsm"],
            ),
            name,
        )


def agreement_flags(criterion: str | None, figures: Comparison) -> Iterator[Finding]:
    if figures.qwk < LIMITS["qwk"]:
        kappa = _shown(figures.qwk, LIMITS["qwk"])
        yield _about(
            criterion,
            "low_qwk",
            tr(
                "The model agrees too little with the marker to mark every answer alone. QWK is {kappa}, and should "
                "be at least {qwk:.2f}.",
                kappa=kappa,
                qwk=LIMITS["qwk"],
            ),
        )
    if figures.degradation is not None and -figures.degradation > LIMITS["degradation"]:
        gap = _shown(-figures.degradation, LIMITS["degradation"])
        yield _about(
            criterion,
            "degradation",
            tr(
                "The model agrees with the marker clearly less than a second marker does. Its QWK is {gap} lower, and "
                "the limit is {degradation:.2f}.",
                gap=gap,
                degradation=LIMITS["degradation"],
            ),
        )
    if abs(figures.smd) > LIMITS["smd"]:
        size, points = _shown(abs(figures.smd), LIMITS["smd"]), abs(figures.machine_mean - figures.human_mean)
        yield _about(
            criterion,
            "mean_difference",
            tr(
                "The model is {direction} than the marker, by {points:.2f} points on average. That is {size} "
                "standard deviations, and the limit is {limit:.2f}.",
                direction=tr("harsher") if figures.smd < 0 else tr("more lenient"),
                points=points,
                size=size,
                limit=LIMITS["smd"],
            ),
        )
    for name, group in figures.groups.items():
        yield from _group_flag(criterion, name, group)


def agreement_warnings(criterion: str | None, figures: Comparison) -> Iterator[Finding]:
    if figures.answers < _FEWEST_TO_JUDGE:
        yield _about(
            criterion,
            "few_answers",
            tr(
                "There are too few marked answers to judge by: {answers}. It takes at least {fewest_to_judge}, and "
                "some hundreds for a narrow interval.",
                answers=figures.answers,
                fewest_to_judge=_FEWEST_TO_JUDGE,
            ),
        )
    elif math.isnan(figures.smd):
        yield _about(
            criterion, "one_score", tr("The marker gave every answer the same score, so agreement cannot be judged.")
        )
    elif figures.qwk_interval[0] < LIMITS["qwk"] <= figures.qwk:
        low = _shown(figures.qwk_interval[0], LIMITS["qwk"])
        yield _about(
            criterion,
            "qwk_uncertain",
            tr("QWK meets the limit on these answers, but over all students it could be as low as {low}.", low=low),
        )


def budget_findings(automatic: Automatic, budget: Budget) -> Iterator[Finding]:
    """The budget holds on average, so one sample may pass it by chance. Only a clear excess is "over_budget"."""
    if not automatic.automatic:
        yield Finding.of(
            "nothing_automatic",
            tr("Nothing is automatic within this error budget, so a person must mark every answer."),
        )
    for rate, (low, _), limit, whole in (
        (automatic.wrong_of_all, automatic.wrong_of_all_interval, budget.max_error, tr("all answers")),
        (
            automatic.wrong_of_automatic,
            automatic.wrong_of_automatic_interval,
            budget.max_auto_error,
            tr("the automatic ones"),
        ),
    ):
        if rate > limit:
            excess = tr(
                "Wrong automatic marks are {rate:.1%} of {whole}, and the budget is {limit:g}%.",
                rate=rate,
                whole=whole,
                limit=100 * limit,
            )
            if low > limit:
                why = tr(
                    "Chance does not explain this: these answers or their markers may differ from those learned from."
                )
            else:
                why = tr("In a sample of this size, that can be chance.")
            yield Finding.of("over_budget" if low > limit else "near_budget", join([excess, why]))


def evidence_warnings(
    criterion: str, faithfulness: Faithfulness | None, shortcuts: Shortcuts | None
) -> Iterator[Finding]:
    if (
        faithfulness
        and faithfulness.answers >= _FEWEST_TO_JUDGE
        and faithfulness.removal_ratio >= faithfulness.random_removal_ratio
    ):
        yield _about(
            criterion,
            "unfaithful_evidence",
            tr("Hiding the words that the model points to changes its score no sooner than hiding words at random."),
        )
    if shortcuts and shortcuts.answers >= _FEWEST_TO_JUDGE and shortcuts.kept_without_evidence > shortcuts.answers / 2:
        kept, tested = shortcuts.kept_without_evidence, shortcuts.answers
        yield _about(
            criterion,
            "shortcuts",
            tr(
                "The model relies on other words than the markers do: {kept} of {tested} answers keep their score "
                "with the marker's evidence deleted.",
                kept=kept,
                tested=tested,
            ),
        )


def _oddity_messages(count: int) -> dict[Oddity, Text]:
    return {
        "learned_from": tr(
            "The model learned from {count:,} of these answers, so the figures are too good. Evaluate on "
            "marked answers that it has not seen, or use `konkyo mark --report`.",
            count=count,
        ),
        "same_text": tr(
            "{count:,} of these answers repeat, word for word and under another id, a long answer that the "
            "model learned from. If they are the same students' answers, the figures are too good.",
            count=count,
        ),
        "unmarked": tr("Left out for having no marks: {count:,}.", count=count),
        "unknown_criteria": tr(
            "Marks on criteria that the model has not learned were left out, in {count:,} of the answers.", count=count
        ),
        "not_held_out": tr("Left out for being blank, or marked after the model learned: {count:,}.", count=count),
        "picked": tr(
            "{count:,} of these answers were reviewed after a model had sorted them, so the figures are not "
            "those of a random sample. For the marks that were given, use `konkyo mark --report`.",
            count=count,
        ),
        "not_random": tr("Left out for having been picked as hard, not at random: {count:,}.", count=count),
    }


def oddity_warnings(oddities: Mapping[Oddity, int]) -> Iterator[Finding]:
    for code in _oddity_messages(0):
        if count := oddities.get(code):
            yield Finding.of(code, _oddity_messages(count)[code])


def unmarked_criterion(criterion: str) -> Finding:
    return _about(criterion, "criterion_unmarked", tr("No answer is marked on it, so it cannot be checked."))


NO_TOTAL = Finding.of(
    "no_total", tr("No answer is marked on every criterion, so the total and the error rates cannot be checked.")
)


def question_left_out(question: str) -> Finding:
    return Finding.of(
        "question_left_out",
        tr(
            "The question {question} is not among the model's checks: it has no marks to compare with the model's.",
            question=question,
        ),
    )
