"""One question's networks: an ensemble a criterion, over word vectors that they share."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from konkyo._core.errors import InputError
from konkyo._core.progress import Progress, portion
from konkyo._core.records import Answer, Reason
from konkyo.papers._models import storage
from konkyo.papers._models.classifier import Trainer
from konkyo.papers._models.ensemble import Ensemble, cross_fit
from konkyo.papers._models.pretrained import Pretrained, Sources
from konkyo.papers._models.specs import NetworkSpec
from konkyo.papers._networks.tokens import Tokens
from konkyo.papers._training.losses import Loss
from konkyo.scorers._base import Array, Settings, TrainingSet
from konkyo.scorers._calibrated import Prediction
from konkyo.scorers._encoders.device import pick_device

_QUESTION_BYTES = 90_000_000
_SPARE_VECTOR_BYTES = 10_000_000
_UNMARKED_FOR_AXES = 1000


def _losses(spec: NetworkSpec, data: TrainingSet, name: str | None) -> dict[str, Loss]:
    """A criterion in which nothing is underlined learns from its scores alone."""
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
    room = (_QUESTION_BYTES - _size(storage.pretrained_arrays(pretrained))) // count
    ensembles, held_out = {}, {}
    for done, (name, levels) in enumerate(data.levels.items()):
        trainer = Trainer(
            spec=spec, criterion=name, levels=levels, loss=losses[name], pretrained=pretrained, device=device
        )
        own_progress = portion(progress, done / count, (done + 1) / count)
        ensemble, held_out[name] = cross_fit(trainer, answers, data.targets(name), settings.seed, own_progress)
        # Each member was calibrated alone, so a question with many criteria can do with fewer of them.
        largest = max(_size(storage.classifier_arrays(member, pretrained)) for member in ensemble.members)
        ensembles[name] = replace(ensemble, members=ensemble.members[: max(1, room // largest)])
    return ensembles, (pretrained, source), held_out
