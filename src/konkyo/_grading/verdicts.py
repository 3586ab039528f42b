"""Turn predictions into marks, with the reasons why an answer needs a person."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np

from konkyo._core import earlier
from konkyo._core.messages import tr
from konkyo._core.records import Mark, Reason, plain_number
from konkyo._grading.held_out import confidences
from konkyo._grading.scales import Scale
from konkyo._marking.results import Verdict
from konkyo.scorers._base import Array, Prediction

FEWEST_EXAMPLES = 3
"""A score given fewer times than this is never given automatically."""

MARKS_ONLY = Reason("marks_only", tr("This question has marks alone. Type the mark."))
NOTHING_LEARNED = Reason("not_learned", tr("The marked answers are too few or too alike to learn from."))
SUGGESTED = Reason("suggestion", tr("Suggested from the rubric alone, with no marks to check it against."))
NONE_AUTOMATIC = Reason(
    "budget", tr("The marked answers cannot show that any automatic mark would stay within the error budget.")
)
DRAWN = Reason(earlier.SAMPLE, tr("MARK NEXT: Konkyo drew this answer at random, to test the model on."))
HELD_BACK = Reason(
    earlier.HELD_BACK,
    tr("The marked answers do not stand for these, so nothing is automatic until a random sample of them is marked."),
)

_DIGITS = 4
_SUREST = 1 - 10**-_DIGITS


@lru_cache(maxsize=4096)
def doubtful(criterion: str, percent: int) -> Reason:
    return Reason(
        "low_confidence",
        tr(
            "Not sure enough to mark alone. The most doubtful criterion is {criterion} ({percent} % sure).",
            criterion=criterion,
            percent=percent,
        ),
    )


def rare_score(criterion: str, score: float, count: int) -> Reason:
    times = "once" if count == 1 else f"{count} times"
    return Reason(
        "rare_score",
        tr(
            "The score {score} on {criterion} was given only {times}, too seldom to give automatically.",
            score=plain_number(score),
            criterion=criterion,
            times=times,
            count=count,
        ),
    )


def unmarked_criterion(criterion: str) -> Reason:
    return Reason(
        "not_learned", tr("No answer is marked on {criterion}, so a person must mark it.", criterion=criterion)
    )


def scale_notes(scales: Mapping[str, Scale]) -> Iterator[Reason]:
    for name, scale in scales.items():
        if not scale.seen:
            yield unmarked_criterion(name)
        elif len(scale.seen) == 1:
            score = plain_number(scale.seen[0])
            yield Reason(
                "one_score",
                tr(
                    "Every marked answer has {score} on {name}, so no other score can be learned or given. Mark some "
                    "answers that deserve another.",
                    score=score,
                    name=name,
                ),
            )
        else:
            pairs = zip(scale.levels, scale.counts, strict=True)
            if rare := ", ".join(str(plain_number(level)) for level, count in pairs if count < FEWEST_EXAMPLES):
                yield Reason(
                    "rare_score",
                    tr(
                        "On {name}, fewer than {fewest_examples} marked answers have the score {rare}. Such a score "
                        "is never given automatically.",
                        name=name,
                        fewest_examples=FEWEST_EXAMPLES,
                        rare=rare,
                    ),
                )


def _marks(prediction: Prediction, scale: Scale, by_key: bool) -> list[Mark]:
    table, chosen = prediction.probabilities, prediction.chosen
    sure = np.minimum(table[np.arange(len(chosen)), chosen].round(_DIGITS), _SUREST).tolist()
    rows = (table / table.sum(axis=1, keepdims=True)).round(_DIGITS).tolist()
    levels, evidence, unmet = (
        scale.levels,
        prediction.evidence or [()] * len(rows),
        prediction.unmet or [()] * len(rows),
    )
    epistemic = [None] * len(chosen) if prediction.epistemic is None else prediction.epistemic.round(6).tolist()
    return [
        Mark(levels[level], confidence, dict(zip(levels, row, strict=True)), spans, False, variance, by_key, lacking)
        for level, confidence, row, spans, variance, lacking in zip(
            chosen.tolist(), sure, rows, evidence, epistemic, unmet, strict=True
        )
    ]


def _joined(
    first: Sequence[tuple[Reason, ...]], *more: Sequence[tuple[Reason, ...]] | None
) -> list[tuple[Reason, ...]]:
    """Each answer's reasons from every source. A guard speaks once."""
    joined = list(first)
    for source in more:
        for row, reasons in enumerate(source or ()):
            if reasons:
                spoken = {reason.code for reason in joined[row] if reason.code.startswith("guard.")}
                joined[row] += tuple(reason for reason in reasons if reason.code not in spoken)
    return joined


def verdicts_on(
    predictions: Mapping[str, Prediction],
    scales: Mapping[str, Scale],
    keyed: Collection[str],
    guarded: Sequence[tuple[Reason, ...]],
    always: tuple[Reason, ...],
    threshold: float | Array,
    tolerance: float,
) -> list[Verdict]:
    """`always` holds the reasons that stop every answer. The threshold does not apply to answer keys alone."""
    if not predictions:
        return [Verdict({}, 0.0, (NOTHING_LEARNED,), False)] * len(guarded)
    reasons = [(*doubts, *always) for doubts in _joined(guarded, *(found.objections for found in predictions.values()))]
    columns = {name: _marks(found, scales[name], name in keyed) for name, found in predictions.items()}
    sure = confidences(predictions, scales, tolerance)
    learned = [name for name in predictions if name not in keyed]
    if learned and not always:
        each = np.array([[mark.confidence for mark in column] for column in columns.values()])
        weakest, percents = each.argmin(axis=0).tolist(), (100 * each.min(axis=0)).astype(int).tolist()
        names = list(columns)
        for row in np.flatnonzero(sure <= threshold).tolist():
            reasons[row] += (doubtful(names[weakest[row]], percents[row]),)
        for name in learned:
            scale, chosen = scales[name], predictions[name].chosen
            for row in np.flatnonzero(np.array(scale.counts)[chosen] < FEWEST_EXAMPLES).tolist():
                reasons[row] += (rare_score(name, scale.levels[chosen[row]], scale.counts[chosen[row]]),)
    told = _joined(reasons, *(found.remarks for found in predictions.values()))
    rounded = np.minimum(sure.round(_DIGITS), _SUREST).tolist()
    return [
        Verdict(dict(zip(columns, marks, strict=True)), confidence, said, not why)
        for marks, confidence, why, said in zip(
            zip(*columns.values(), strict=True), rounded, reasons, told, strict=True
        )
    ]
