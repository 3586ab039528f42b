"""An experiment as a list of units, each one model trained once and measured, and running those not yet done."""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch

from konkyo._core.errors import InputError
from konkyo._core.files import atomic_file
from konkyo._core.messages import tr
from konkyo._core.records import Answer, Reason, by_question, neutral_level
from konkyo._core.rubric import QuestionRubric
from konkyo._grading.scales import check_answer, scales_of
from konkyo._run.ray_cluster import Parcel, shipping
from konkyo._run.tasks import run_tasks
from konkyo._run.training import needs_of, pretrained_files
from konkyo._text.words import is_blank, language_of
from konkyo.explain._attributions import Objective
from konkyo.papers._specs import BILSTM_ATTENTION, SPECS, NetworkSpec, Pretrained, Sources, spec_for
from konkyo.papers._tokens import Tokens
from konkyo.papers._trained_network import Classifier, Trainer
from konkyo.papers._training import LOSSES, loss_named
from konkyo.scorers._base import Array, CalibratedScorer, Settings, TrainingSet
from konkyo.scorers._layers import pick_device
from konkyo.scorers._registry import scorer_class

_FEWEST_ANSWERS = 10
_STRANGERS = 100

Outcome = dict[str, Any]
"""Plain JSON. "figures" lists [method, metric, value]; the rest is each experiment's own."""
Split = tuple[int, int, Array, Array, Array]
"""A run's number and seed, and its rows to train on, to tune on and to test on."""


@dataclass(frozen=True, kw_only=True)
class Design:
    """The user's choices. None leaves the choice to the paper."""

    seeds: int
    losses: Sequence[str]
    more_models: Sequence[str] = ()
    criteria: Sequence[str] = ()
    keep_sparse: bool = True
    points: int = 50
    objective: Objective = "logit"
    kl_weight: float | None = None
    settings: Settings = field(default_factory=Settings)

    def models(self, published: Sequence[str]) -> list[str]:
        """The paper's own models and the added ones, once every choice is known to be usable."""
        models = list(dict.fromkeys([*published, *self.more_models]))
        accepted = {option for model in models for option in scorer_class(model).options}
        for option in ("vectors", "corpus"):
            if getattr(self.settings, option) is not None and option not in accepted:
                raise InputError(
                    f"None of {', '.join(models)} has a use for --{option}. Leave it out, or add a --model."
                )
        for name in self.losses:
            loss_named(name)
        BILSTM_ATTENTION.with_epochs(self.settings.epochs)
        return models


@dataclass(frozen=True, kw_only=True)
class Criterion:
    """One criterion of one question, with the answers that are marked on it."""

    question: str
    name: str
    language: str
    levels: tuple[float, ...]
    answers: Sequence[Answer]
    strangers: Sequence[Answer] = ()
    """A sample of the sheet's answers to other questions."""

    @property
    def label(self) -> str:
        return f"{self.question} / {self.name}"

    @property
    def scores(self) -> list[float]:
        return [answer.scores[self.name] for answer in self.answers]

    @property
    def is_underlined(self) -> bool:
        return any(answer.evidence.get(self.name) for answer in self.answers)


def _alone(answer: Answer, name: str) -> Answer:
    evidence = {name: answer.evidence[name]} if name in answer.evidence else {}
    scores = {name: answer.scores[name]}
    return Answer(id=answer.id, text=answer.text, words=answer.words, scores=scores, evidence=evidence)


def _strangers(answers: Sequence[Answer], of_question: Sequence[Answer]) -> list[Answer]:
    familiar = {answer.text for answer in of_question}
    others = [answer for answer in answers if answer.text not in familiar and not is_blank(answer.text)]
    drawn = np.random.default_rng(0).permutation(len(others))[:_STRANGERS].tolist()
    return [Answer(text=others[row].text, words=others[row].words) for row in drawn]


def _all_criteria(answers: Sequence[Answer]) -> Iterator[Criterion]:
    for question, group in by_question(answers).items():
        for answer in group:
            check_answer(answer, QuestionRubric())
        language = language_of(answer.text for answer in group if answer.scores)
        strangers = _strangers(answers, group)
        for name, scale in scales_of(group, QuestionRubric()).items():
            marked = [_alone(answer, name) for answer in group if name in answer.scores and not is_blank(answer.text)]
            yield Criterion(
                question=str(question), name=name, language=language, levels=scale.seen, answers=marked,
                strangers=strangers,
            )  # fmt: skip


def _why_skipped(criterion: Criterion, keep_sparse: bool) -> Reason | None:
    label, count = criterion.label, len(criterion.answers)
    if count < _FEWEST_ANSWERS:
        return Reason(
            "skipped",
            tr(
                "Skipped {label}: it has {count} marked answers, and needs {fewest_answers}. Mark more.",
                label=label,
                count=count,
                fewest_answers=_FEWEST_ANSWERS,
            ),
        )
    if len(criterion.levels) < 2:
        return Reason(
            "skipped",
            tr("Skipped {label}: every answer has the same score. Mark some that deserve another.", label=label),
        )
    zeros = criterion.scores.count(neutral_level(criterion.levels))
    if not keep_sparse and 2 * zeros >= count:
        return Reason(
            "skipped",
            tr(
                "Skipped {label}: {zeros} of its {count} answers earn nothing. --keep-sparse keeps it.",
                label=label,
                zeros=zeros,
                count=count,
            ),
        )
    return None


def _choose_criteria(answers: Sequence[Answer], design: Design, sheet: str) -> tuple[list[Criterion], list[Reason]]:
    """The criteria to run, and a note on each that is skipped."""
    found = list(_all_criteria(answers))
    if not found:
        raise InputError(f"{sheet} has no marked answers. Give a sheet with scores, in a column named score or 得点.")
    names = dict.fromkeys(criterion.name for criterion in found)
    if unknown := [name for name in design.criteria if name not in names]:
        raise InputError(f"{sheet} has no criterion {unknown[0]!r}. Give --criteria some of: {', '.join(names)}.")
    wanted = [criterion for criterion in found if criterion.name in (design.criteria or names)]
    reasons = [_why_skipped(criterion, design.keep_sparse) for criterion in wanted]
    notes = [reason for reason in reasons if reason]
    if len(notes) == len(wanted):
        raise InputError("\n".join([f"{sheet} has no criterion to experiment on.", *(n.message for n in notes)]))
    return [criterion for criterion, reason in zip(wanted, reasons, strict=True) if not reason], notes


def _pairings(
    criterion: Criterion, models: Sequence[str], losses: Sequence[str]
) -> tuple[list[tuple[str, str]], list[Reason]]:
    """Each model with each loss that it can learn by here, and notes on the rest. `standard` and `quick` take none."""
    pairs, notes = [], []
    for model in models:
        for name in losses if model in SPECS else [""]:
            if name and not SPECS[model].can_learn(loss_named(name)):
                why = tr(
                    "{model} has no attention, so it was not trained with the loss {loss}.", model=model, loss=name
                )
                notes.append(Reason("skipped", why))
            elif name and loss_named(name).needs_evidence and not criterion.is_underlined:
                why = tr(
                    "{label} has no marked evidence, so only the loss uns can be used on it.", label=criterion.label
                )
                notes.append(Reason("skipped", why))
            else:
                pairs.append((model, name))
    return pairs, notes


@dataclass(frozen=True, kw_only=True)
class Unit:
    """One model, trained once and measured. It holds all that it needs, so it can run on another machine."""

    criterion: Criterion
    run: int
    model: str
    loss: str
    train: Sequence[Answer]
    dev: Sequence[Answer]
    test: Sequence[Answer]
    settings: Settings
    points: int
    objective: Objective
    kl_weight: float | None
    pretrained: Pretrained | None

    @property
    def label(self) -> str:
        return ", ".join(filter(None, [self.criterion.label, self.model, self.loss, f"run {self.run}"]))

    @property
    def spec(self) -> NetworkSpec:
        spec = spec_for(self.model, self.settings)
        if self.kl_weight is None or not spec.schedule.kl_weight:
            return spec
        return replace(spec, schedule=replace(spec.schedule, kl_weight=self.kl_weight))

    @property
    def key(self) -> str:
        """A hash of all that would change the outcome, so that a stale one is never resumed from."""
        how = (self.spec, LOSSES[self.loss]) if self.model in SPECS else self.settings.encoder
        parts = [version("konkyo"), self.model, how, self.settings.seed, self.points, self.objective]
        dealt = self.train, self.dev, self.test, self.criterion.strangers
        answers = [[answer.to_record() for answer in part] for part in dealt]
        digest = hashlib.sha256(
            json.dumps([repr(parts), self.criterion.label, self.criterion.levels, answers]).encode()
        )
        if self.pretrained:
            digest.update(ascii(self.pretrained.words).encode() + self.pretrained.halves.tobytes())
        return digest.hexdigest()[:20]

    @property
    def effort(self) -> float:
        """A rough measure of its time, good enough to tell how much is left."""
        points = LOSSES[self.loss].points if self.loss else 0
        passes = self.spec.schedule.epochs * (3 + 1.5 * points if points else 1) if self.loss else 10
        return sum(len(answer.text) for answer in self.train) * (passes + self.points * bool(self.dev))

    def tokens(self, answers: Sequence[Answer]) -> list[Tokens]:
        return [Tokens.of(answer, self.criterion.language, self.spec.dictionary) for answer in answers]

    def learn_network(self, member: int = 0) -> Classifier:
        """Train the unit's network. Each `member` of an ensemble has a seed that no other run has."""
        trainer = Trainer(
            spec=self.spec,
            criterion=self.criterion.name,
            levels=self.criterion.levels,
            loss=replace(LOSSES[self.loss], objective=self.objective),
            pretrained=self.pretrained,
            device=pick_device(self.settings.device),
        )
        dev = self.tokens(self.dev) if self.spec.picks_epoch else []
        return trainer.learn(self.tokens(self.train), dev, self.settings.seed + (member << 16))

    @property
    def seen_levels(self) -> Array:
        return np.unique([answer.scores[self.criterion.name] for answer in (*self.train, *self.dev)]).astype(float)

    def learn_scorer(self) -> CalibratedScorer:
        """Train `standard` or `quick`. They tune themselves by cross-validation, so they get the dev answers too."""
        levels = {self.criterion.name: tuple(self.seen_levels.tolist())}
        data = TrainingSet(marked=[*self.train, *self.dev], levels=levels, language=self.criterion.language)
        return scorer_class(self.model).fit(data, replace(self.settings, epochs=None))


@dataclass(frozen=True, kw_only=True)
class Plan:
    sheet: str
    design: Design
    criteria: Sequence[Criterion]
    units: Sequence[Unit]
    notes: Sequence[Reason]


def _word_vectors(
    criterion: Criterion, models: Sequence[str], sources: Sources
) -> dict[str, tuple[Pretrained | None, Reason]]:
    """Make each model's word vectors here, so that no worker needs the encoder."""
    made, found = {}, {}
    for spec in (spec_for(model, sources.settings) for model in models):
        if (kind := (spec.dictionary, spec.recipe)) not in made:
            marked, strangers = (
                [Tokens.of(answer, criterion.language, spec.dictionary) for answer in answers]
                for answers in (criterion.answers, criterion.strangers)
            )
            pretrained, note = sources.vectors(spec, marked, criterion.language)
            made[kind] = pretrained and pretrained.portable(strangers), note
        found[spec.name] = made[kind]
    return found


def make_plan(
    answers: Sequence[Answer],
    sheet: str,
    design: Design,
    published: Sequence[str],
    splits: Callable[[Criterion, int], Iterable[Split]],
) -> Plan:
    """List the units to run, and check everything that can be checked before the long work."""
    models = design.models(published)
    criteria, notes = _choose_criteria(answers, design, sheet)
    sources, units = Sources(design.settings), []
    for criterion in criteria:
        pairs, left_out = _pairings(criterion, models, design.losses)
        notes += left_out
        vectors = _word_vectors(criterion, [model for model in models if model in SPECS], sources)
        notes += [note for _, note in vectors.values()]
        for run, seed, *parts in splits(criterion, design.seeds):
            train, dev, test = ([criterion.answers[row] for row in rows] for rows in parts)
            for model, loss in pairs:
                unit = Unit(
                    criterion=criterion, run=run, model=model, loss=loss, train=train, dev=dev, test=test,
                    settings=replace(design.settings, seed=seed, vectors=None, corpus=None),
                    points=design.points, objective=design.objective, kl_weight=design.kl_weight,
                    pretrained=vectors[model][0] if model in vectors else None,
                )  # fmt: skip
                if model in SPECS or len(unit.seen_levels) > 1:
                    units.append(unit)
                else:
                    why = tr("Skipped {label}: its training answers all have the same score.", label=unit.label)
                    notes.append(Reason("skipped", why))
    notes = list(dict.fromkeys(notes))
    if not units:
        raise InputError("\n".join([f"Nothing in {sheet} can be run. Change --losses.", *(n.message for n in notes)]))
    return Plan(sheet=sheet, design=design, criteria=criteria, units=units, notes=notes)


Measure = Callable[[Unit], Outcome]


def _on_one_thread(measure: Measure, pretrained: Mapping[str, Parcel], unit: Unit) -> Outcome:
    """Measure a unit on one thread. Sums depend on how many threads share them, and the figures should not."""
    here: dict[str, Any] = {option: parcel.open() for option, parcel in pretrained.items()}
    unit = replace(unit, settings=replace(unit.settings, **here))
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        return measure(unit)
    finally:
        torch.set_num_threads(threads)


def _finished(measure: Measure, units: Sequence[Unit], ray: str | None, workers: int) -> Generator[tuple[int, Outcome]]:
    settings, models = units[0].settings, [scorer_class(name).info for name in {unit.model for unit in units}]
    # Finding the encoder first also refuses a missing one before the long work.
    files = pretrained_files([info for info in models if not info.instead_of_downloads], asdict(settings))
    with ExitStack() as stack:
        ship = None if ray is None else stack.enter_context(shipping(ray))
        pretrained = {option: ship(option, folder) for option, (_, folder) in files.items()} if ship else {}
        function, needs = partial(_on_one_thread, measure, pretrained), needs_of(models, settings.device)
        yield from run_tasks(function, units, ray=ray, workers=min(workers, len(units)), needs=needs)


def _kept(path: Path) -> Outcome | None:
    try:
        outcome = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
    return outcome if isinstance(outcome, dict) and "figures" in outcome else None


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def run_units(
    measure: Measure, units: Sequence[Unit], folder: Path, say: Callable[[str], None], *, ray: str | None, workers: int
) -> list[Outcome]:
    """Each unit's outcome, in order. `folder` keeps them, so that the same command resumes after an interruption."""
    paths = [folder / f"{unit.key}.json" for unit in units]
    outcomes = {index: outcome for index, path in enumerate(paths) if (outcome := _kept(path))}
    waiting = [index for index in range(len(units)) if index not in outcomes]
    resumed = f"; resuming, as {len(outcomes)} are already done" if outcomes else ""
    say(f"{len(units)} models to train{resumed}.")
    if waiting:
        started, done, total = time.monotonic(), 0.0, sum(units[index].effort for index in waiting)
        with closing(_finished(measure, [units[index] for index in waiting], ray, workers)) as finished:
            for position, outcome in finished:
                index = waiting[position]
                outcomes[index] = outcome
                with atomic_file(paths[index]) as scratch:
                    scratch.write_text(json.dumps(outcome), encoding="ascii")
                done += units[index].effort
                left = (time.monotonic() - started) * max(0.0, total - done) / done
                say(f"[{len(outcomes)}/{len(units)}] {units[index].label}; about {_duration(left)} left")
    return [outcomes[index] for index in range(len(units))]
