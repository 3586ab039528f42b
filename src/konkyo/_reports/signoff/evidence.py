"""Is the evidence that is shown what a marker would underline, and what the score rests on?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from konkyo._core.progress import Progress, silent
from konkyo._core.records import Answer, Span
from konkyo._reports.signoff.cases import Case
from konkyo._reports.signoff.effort import Effort, shuffled
from konkyo._text.words import is_blank, word_spans
from konkyo.metrics._agreement import Array
from konkyo.metrics._faithfulness import comprehensiveness, removal_ratio, sufficiency
from konkyo.metrics._plausibility import pooled_f1, word_flags
from konkyo.scorers._calibrated import Probe
from konkyo.scorers._ignoring import Trained

_FEWEST_PROBED, _MOST_PROBED = 2, 100


@dataclass(frozen=True)
class Faithfulness:
    """Means over a random sample of the answers that the model gave credit or a deduction."""

    answers: int
    removal_ratio: float
    random_removal_ratio: float
    comprehensiveness: float
    sufficiency: float


def words_of(answer: Answer, language: str) -> Sequence[Span]:
    return answer.words or word_spans(answer.text, language)


def annotated(cases: Sequence[Case], criterion: str) -> list[Case]:
    """The cases whose marker said where the evidence is, or that there is none; nothing unless some is underlined."""
    found = [case for case in cases if criterion in case.answer.evidence]
    return found if any(case.answer.evidence[criterion] for case in found) else []


def measure_span_f1(cases: Sequence[Case], criterion: str, language: str) -> float | None:
    gold, shown = [], []
    for case in annotated(cases, criterion):
        underlined, highlighted = case.answer.evidence[criterion], case.result.criteria[criterion].evidence
        if underlined or highlighted:
            words = words_of(case.answer, language)
            gold.append(word_flags(words, underlined))
            shown.append(word_flags(words, highlighted))
    return pooled_f1(gold, shown) if gold else None


@dataclass(frozen=True)
class _InSteps:
    """A probe that masks words in equal lots, weightiest first, so an essay takes no more trials than a sentence."""

    probe: Probe
    lots: Array
    weights: Array

    @classmethod
    def of(cls, probe: Probe, steps: int) -> _InSteps:
        ranks = np.argsort(np.argsort(-probe.weights, kind="stable"))
        steps = min(steps, len(ranks))
        return cls(probe, ranks * steps // len(ranks), np.arange(steps, 0, -1))

    def predict(self, keeps: Array) -> Array:
        return self.probe.predict(keeps[:, self.lots])


def _figures(probe: Probe, steps: int, seed: int) -> tuple[list[float], int]:
    """One answer's figures, and how many predictions they took."""
    trials = 0

    def counted(keeps: Array) -> Array:
        nonlocal trials
        trials += len(keeps)
        return probe.predict(keeps)

    real = replace(probe, predict=counted)
    control = replace(real, weights=np.random.default_rng(seed).random(len(probe.weights)))
    removals = [removal_ratio(_InSteps.of(each, steps)) for each in (real, control)]
    figures = [*removals, comprehensiveness(real), sufficiency(real)]
    return figures, trials


def measure_faithfulness(
    cases: Sequence[Case],
    criterion: str,
    neutral: float,
    scorer: Trained,
    method: str,
    effort: Effort,
    progress: Progress = silent,
) -> Faithfulness | None:
    credited = [c.answer for c in cases if c.machine(criterion) != neutral and not is_blank(c.answer.text)]
    rows: list[list[float]] = []
    spent = 0
    drawn = shuffled(credited)[: _MOST_PROBED if effort.sample is None else effort.sample]
    for answer in drawn:
        if effort.sample is None and spent >= effort.characters and len(rows) >= _FEWEST_PROBED:
            break
        probe = scorer.probe(replace(answer, scores={}, second_scores={}, evidence={}), criterion, method)
        if len(probe.weights):
            figures, trials = _figures(probe, effort.removal_steps, seed=len(rows))
            rows.append(figures)
            spent += trials * len(answer.text)
        used = spent / effort.characters if effort.sample is None else 0
        progress("Testing the evidence", min(1, max(used, len(rows) / len(drawn))))
    return Faithfulness(len(rows), *np.mean(rows, axis=0).tolist()) if rows else None
