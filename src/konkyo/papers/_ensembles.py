"""A question's networks for real marking: cross-fitted on the marked answers, calibrated, and stored together."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from konkyo._core.errors import InputError
from konkyo._core.progress import Progress, portion
from konkyo._core.records import Answer, Reason, Span, neutral_level
from konkyo._text.words import join_spans
from konkyo.explain._explanation import best_threshold, flagged, of_the_weightiest, threshold_for_share
from konkyo.papers._networks import NewWords, variance_parts
from konkyo.papers._specs import NetworkSpec, Pretrained, Sources
from konkyo.papers._tokens import Tokens, Vocabulary
from konkyo.papers._trained_network import Classifier, Trainer, predictive
from konkyo.papers._training import Loss, folds_of, seeded
from konkyo.papers._word_vectors import Derivation
from konkyo.scorers._base import Array, Prediction, Settings, TrainingSet, under, within
from konkyo.scorers._encoder import learned_with
from konkyo.scorers._layers import pick_device

_LOG_BOUNDS = (-2.0, 5.0)

_FOLDS = 4
_DEV_FOLDS = 5
_FEWEST_FOR_DEV = 50
"""With fewer answers, a dev set would pick its epoch by chance, and they do more good in training."""
_TUNING_ANSWERS = 25

_QUESTION_BYTES = 90_000_000
_SPARE_VECTOR_BYTES = 10_000_000
_UNMARKED_FOR_AXES = 1000


def fit_temperature(draws: Array, targets: Array) -> float:
    """Find the temperature that calibrates held-out logits [answers, draws, levels].

    Targets are smoothed as Platt's are, so that a few answers, all right, do not pass for certainty.
    """
    count, _, levels = draws.shape
    wanted = (np.eye(levels)[targets] * count + 1) / (count + levels)

    def surprise(log_temperature: float) -> float:
        return float(-(wanted * np.log(predictive(draws, np.exp(log_temperature)) + 1e-300)).sum())

    return float(np.exp(minimize_scalar(surprise, bounds=_LOG_BOUNDS, method="bounded").x))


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
        return [np.mean(maps, axis=0)[:-1] for maps in zip(*each, strict=True)]

    def predict(self, answers: Sequence[Tokens], method: str | None) -> Prediction:
        """Predict, with evidence by `method`. The score decides whether there is any, and not the dummy token."""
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
    """Tune the span rule on each member's maps of credited answers that it did not learn from."""
    name, neutral = trainer.criterion, neutral_level(trainer.levels)
    credited = [[t for t in fold if t.answer.scores.get(name, neutral) != neutral] for fold in unseen]
    underlined = [[tokens for tokens in fold if tokens.answer.evidence.get(name)] for fold in credited]
    folds = [fold[:_TUNING_ANSWERS] for fold in (underlined if any(underlined) else credited)]
    gold = [flags for fold in folds for tokens in fold if (flags := tokens.underlined(name)) is not None]
    targets = [np.array([trainer.levels.index(t.answer.scores[name]) for t in fold], int) for fold in folds]
    thresholds = {}
    for method in trainer.spec.methods:
        each = zip(members, folds, targets, strict=True)
        maps = [weights[:-1] for member, fold, wanted in each for weights in member.maps(fold, wanted, method)]
        maps = list(map(of_the_weightiest, maps)) if trainer.spec.relative_spans else maps
        thresholds[method] = best_threshold(maps, gold) if any(underlined) else threshold_for_share(maps)
    return thresholds


def cross_fit(
    trainer: Trainer, answers: Sequence[Tokens], targets: Array, seed: int, progress: Progress
) -> tuple[Ensemble, Prediction]:
    """Learn an ensemble, and predict each answer by the member that was trained and tuned without it.

    `targets` is -1 for an answer with no score on this criterion.
    """
    folds, scored = folds_of(targets, min(_FOLDS, len(answers)), seed), targets >= 0
    count = int(folds.max()) + 1
    members, unseen, found = [], [], []
    for fold in range(count):
        others = [answers[row] for row in np.flatnonzero(scored & (folds != fold)).tolist()]
        part = portion(progress, fold / count, (fold + 1) / count)
        members.append(_learn_member(trainer, others, seed * _FOLDS + fold, part))
        unseen.append([answers[row] for row in np.flatnonzero(folds == fold).tolist()])
        found.append(members[fold].draws(unseen[fold]))
    draws = np.concatenate(found)[np.argsort(np.argsort(folds, kind="stable"))]
    probabilities = np.zeros((len(answers), len(trainer.levels)))
    for fold, member in enumerate(members):
        member.temperature = fit_temperature(draws[scored & (folds != fold)], targets[scored & (folds != fold)])
        probabilities[folds == fold] = predictive(found[fold], member.temperature)
    ensemble = Ensemble(trainer.levels, members, _thresholds(trainer, members, unseen), trainer.spec.relative_spans)
    return ensemble, Prediction(probabilities, probabilities.argmax(1))


def _packed(words: Sequence[str]) -> Array:
    return np.frombuffer(json.dumps(list(words)).encode(), np.uint8)


def _unpacked(array: Array) -> list[str]:
    return list(json.loads(array.tobytes()))


def pretrained_arrays(pretrained: Pretrained | None) -> dict[str, Array]:
    if pretrained is None:
        return {}
    arrays = {"words": _packed(pretrained.words), "vectors": pretrained.halves}
    if derivation := pretrained.derivation:
        arrays |= {"centre": derivation.centre, "axes": derivation.axes, "size": np.array([derivation.size], float)}
    return arrays


def pretrained_from(config: Mapping[str, Any], arrays: Mapping[str, Array], settings: Settings) -> Pretrained | None:
    if "vectors" not in arrays:
        return None
    derivation = None
    if "axes" in arrays:
        encoder = learned_with(config, settings.encoder, settings.device)
        derivation = Derivation(encoder, arrays["centre"], arrays["axes"], float(arrays["size"][0]))
    return Pretrained(_unpacked(arrays["words"]), arrays["vectors"], derivation)


def classifier_arrays(classifier: Classifier, pretrained: Pretrained | None) -> dict[str, Array]:
    weights = {name: tensor.half().cpu().numpy() for name, tensor in classifier.network.state_dict().items()}
    words = {} if pretrained else {"words": _packed(classifier.vocabulary.words)}
    if new := classifier.new_words:
        counts, prior = np.array(list(new.counts.values()), np.int32), np.array([new.prior], float)
        words |= {"counted_words": _packed(list(new.counts)), "word_counts": counts, "new_word_prior": prior}
    return under("network", weights) | words | {"temperature": np.array([classifier.temperature])}


def classifier_from(
    arrays: Mapping[str, Array], spec: NetworkSpec, pretrained: Pretrained | None, levels: int, device: torch.device
) -> Classifier:
    with seeded(0):  # Loading a model must not use up the caller's random numbers.
        classifier = Classifier.untrained(spec, pretrained or Vocabulary(_unpacked(arrays["words"])), levels, device)
    classifier.network.load_state_dict({name: torch.tensor(a) for name, a in within("network", arrays).items()})
    classifier.temperature = float(arrays["temperature"][0])
    if "new_word_prior" in arrays:
        counts = dict(zip(_unpacked(arrays["counted_words"]), arrays["word_counts"].tolist(), strict=True))
        classifier.new_words = NewWords(float(arrays["new_word_prior"][0]), counts)
    return classifier


def _losses(spec: NetworkSpec, data: TrainingSet, name: str | None) -> dict[str, Loss]:
    """Each criterion's loss. One in which nothing is underlined learns from its scores alone."""
    loss = spec.loss(name or spec.default_loss)
    underlined = {c for c in data.levels if any(answer.evidence.get(c) for answer in data.marked)}
    if name and loss.needs_evidence and not underlined:
        raise InputError(
            f"{data.marked[0].where}: the loss {name} learns from evidence, and no marked answer to this "
            "question has any. Quote some in a column named evidence or 根拠, or give --loss uns."
        )
    return {criterion: loss if criterion in underlined else Loss() for criterion in data.levels}


def _word_vectors(spec: NetworkSpec, data: TrainingSet, settings: Settings) -> tuple[Pretrained | None, Reason]:
    sources = Sources(settings)
    # A file is not at hand in grading, so the model keeps every word of the sheet; the encoder is.
    unmarked = data.unmarked if sources.takes_file(spec) else data.unmarked[:_UNMARKED_FOR_AXES]
    answers = [*data.marked, *(Answer(text=text) for text in unmarked)]
    tokens = [Tokens.of(answer, data.language, spec.dictionary) for answer in answers]
    return sources.vectors(spec, tokens, data.language, _SPARE_VECTOR_BYTES)


def _size(arrays: Mapping[str, Array]) -> int:
    return sum(array.nbytes for array in arrays.values())


def learn_ensembles(
    spec: NetworkSpec, data: TrainingSet, settings: Settings, progress: Progress
) -> tuple[dict[str, Ensemble], tuple[Pretrained | None, Reason], dict[str, Prediction]]:
    """The ensembles, their word vectors with a note on where they are from, and the held-out predictions."""
    device, losses = pick_device(settings.device), _losses(spec, data, settings.loss)
    pretrained, source = _word_vectors(spec, data, settings)
    answers, count = [Tokens.of(answer, data.language, spec.dictionary) for answer in data.marked], len(data.levels)
    room = (_QUESTION_BYTES - _size(pretrained_arrays(pretrained))) // count
    ensembles, held_out = {}, {}
    for done, (name, levels) in enumerate(data.levels.items()):
        trainer = Trainer(
            spec=spec, criterion=name, levels=levels, loss=losses[name], pretrained=pretrained, device=device
        )
        part = portion(progress, done / count, (done + 1) / count)
        ensemble, held_out[name] = cross_fit(trainer, answers, data.targets(name), settings.seed, part)
        # Each member was calibrated alone, so a question with many criteria can do with fewer of them.
        largest = max(_size(classifier_arrays(member, pretrained)) for member in ensemble.members)
        ensembles[name] = replace(ensemble, members=ensemble.members[: max(1, room // largest)])
    return ensembles, (pretrained, source), held_out
