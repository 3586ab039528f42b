"""One criterion for real marking: networks cross-fitted on the marked answers, and kept together."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from konkyo._core.progress import Progress, portion
from konkyo._core.records import Span, neutral_level
from konkyo._text.words import join_spans
from konkyo.explain._spans import best_threshold, flagged, of_the_weightiest, threshold_for_share
from konkyo.papers._models.classifier import Classifier, Trainer, predictive
from konkyo.papers._models.temperature import fit_temperature
from konkyo.papers._networks.tokens import Tokens
from konkyo.papers._networks.variance import variance_parts
from konkyo.papers._training.splits import folds_of
from konkyo.scorers._base import Array
from konkyo.scorers._calibrated import Prediction

FOLDS = 4
_DEV_FOLDS = 5
_FEWEST_FOR_DEV = 50
"""With fewer answers, a dev set would pick its epoch by chance, and they do more good in training."""
_TUNING_ANSWERS = 25
_SHARE_SHOWN = 0.2


@dataclass(frozen=True)
class Ensemble:
    levels: tuple[float, ...]
    members: Sequence[Classifier]
    thresholds: Mapping[str, float]
    """Of the span rule, by method."""
    relative: bool
    """Whether they are shares of the weightiest word's weight."""

    def probabilities(self, answers: Sequence[Tokens], keeps: Sequence[Array] | None = None) -> Array:
        return np.asarray(np.mean([member.probabilities(answers, keeps) for member in self.members], axis=0))

    def maps(self, answers: Sequence[Tokens], targets: Array, method: str) -> list[Array]:
        """The members' mean map over each answer's words."""
        each = [member.maps(answers, targets, method) for member in self.members]
        return [np.mean(own, axis=0)[:-1] for own in zip(*each, strict=True)]

    def predict(self, answers: Sequence[Tokens], method: str | None) -> Prediction:
        """The score decides whether an answer has evidence, so the dummy token has no say in it here."""
        if not answers:
            return Prediction(np.zeros((0, len(self.levels))), np.zeros(0, int), [])
        each = [softmax(member.draws(answers) / member.temperature, axis=-1) for member in self.members]
        probabilities = np.mean([draws.mean(axis=1) for draws in each], axis=0)
        chosen, is_bayesian = probabilities.argmax(1), each[0].shape[1] > 1
        epistemic = variance_parts(np.concatenate(each, axis=1), self.levels)[0] if is_bayesian else None
        if method is None:
            return Prediction(probabilities, chosen, epistemic=epistemic)
        evidence: list[tuple[Span, ...]] = [()] * len(answers)
        rows = np.flatnonzero(np.array(self.levels)[chosen] != neutral_level(self.levels)).tolist()
        for row, weights in zip(rows, self.maps([answers[row] for row in rows], chosen[rows], method), strict=True):
            scaled = of_the_weightiest(weights) if self.relative else weights
            shown = np.flatnonzero(flagged(scaled, self.thresholds[method])).tolist()
            evidence[row] = join_spans(answers[row].answer.text, [answers[row].spans[word] for word in shown])
        return Prediction(probabilities, chosen, evidence, epistemic)


def _learn_member(trainer: Trainer, answers: Sequence[Tokens], seed: int, progress: Progress) -> Classifier:
    dev = np.zeros(len(answers), bool)
    if trainer.spec.picks_epoch and len(answers) >= _FEWEST_FOR_DEV:
        dev = folds_of([tokens.answer.scores[trainer.criterion] for tokens in answers], _DEV_FOLDS, seed) == 0
    train_rows, dev_rows = np.flatnonzero(~dev).tolist(), np.flatnonzero(dev).tolist()
    member = trainer.learn([answers[row] for row in train_rows], [answers[row] for row in dev_rows], seed, progress)
    # Weights are stored in half precision. Rounding now makes the saved model the one that was calibrated.
    for weights in member.network.parameters():
        weights.data.copy_(weights.data.half())
    return member


def _thresholds(
    trainer: Trainer, members: Sequence[Classifier], unseen: Sequence[Sequence[Tokens]]
) -> dict[str, float]:
    """Tuned on each member's maps of credited answers that it did not learn from. They never affect a score."""
    name, neutral = trainer.criterion, neutral_level(trainer.levels)
    credited = [[t for t in fold if t.answer.scores.get(name, neutral) != neutral] for fold in unseen]
    underlined = [[tokens for tokens in fold if tokens.answer.evidence.get(name)] for fold in credited]
    folds = [fold[:_TUNING_ANSWERS] for fold in (underlined if any(underlined) else credited)]
    gold = [flags for fold in folds for tokens in fold if (flags := tokens.underlined(name)) is not None]
    targets = [np.array([trainer.levels.index(t.answer.scores[name]) for t in fold], int) for fold in folds]
    thresholds = {}
    for method in trainer.spec.methods:
        each = zip(members, folds, targets, strict=True)
        maps = [weights[:-1] for member, fold, own in each for weights in member.maps(fold, own, method)]
        maps = list(map(of_the_weightiest, maps)) if trainer.spec.relative_spans else maps
        thresholds[method] = best_threshold(maps, gold) if any(underlined) else threshold_for_share(maps, _SHARE_SHOWN)
    return thresholds


def cross_fit(
    trainer: Trainer, answers: Sequence[Tokens], targets: Array, seed: int, progress: Progress
) -> tuple[Ensemble, Prediction]:
    """Also predict each answer by the member whose weights, epoch and temperature were all chosen without it.

    `targets` is -1 for an answer with no score on this criterion.
    """
    folds, scored = folds_of(targets, min(FOLDS, len(answers)), seed), targets >= 0
    count = int(folds.max()) + 1
    members, unseen, found = [], [], []
    for fold in range(count):
        others = [answers[row] for row in np.flatnonzero(scored & (folds != fold)).tolist()]
        own_progress = portion(progress, fold / count, (fold + 1) / count)
        members.append(_learn_member(trainer, others, seed * FOLDS + fold, own_progress))
        unseen.append([answers[row] for row in np.flatnonzero(folds == fold).tolist()])
        found.append(members[fold].draws(unseen[fold]))
    draws = np.concatenate(found)[np.argsort(np.argsort(folds, kind="stable"))]
    probabilities = np.zeros((len(answers), len(trainer.levels)))
    for fold, member in enumerate(members):
        member.temperature = fit_temperature(draws[scored & (folds != fold)], targets[scored & (folds != fold)])
        probabilities[folds == fold] = predictive(found[fold], member.temperature)
    ensemble = Ensemble(trainer.levels, members, _thresholds(trainer, members, unseen), trainer.spec.relative_spans)
    return ensemble, Prediction(probabilities, probabilities.argmax(1))
