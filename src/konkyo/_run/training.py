"""Learn on Ray, one question a task; and what a model needs of a worker."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.progress import Progress
from konkyo._grading.learning import Job, learn_question
from konkyo._grading.question import QuestionModel
from konkyo._run.ray_cluster import Parcel, shipping
from konkyo._run.tasks import Needs, run_tasks
from konkyo.scorers import _hub
from konkyo.scorers._registry import ModelInfo


def needs_of(models: Iterable[ModelInfo], device: str) -> Needs:
    """Enough for the most demanding of them."""
    models = list(models)
    if any(info.asks_server for info in models):
        raise InputError(
            tr(
                "A language model's server does the work itself, and a worker's idea of an address is not "
                "yours. Leave out --ray; KONKYO_LLM_AT_ONCE sets how many requests run side by side."
            )
        )
    may_use_gpu = device == "auto" or device.startswith("cuda")
    return Needs(memory=max(info.memory for info in models), gpu=may_use_gpu and any(info.uses_gpu for info in models))


def pretrained_files(models: Iterable[ModelInfo], named: Mapping[str, str | None]) -> dict[str, tuple[str, Path]]:
    """By option: the name that a model folder records for each pretrained model, and its folder on this machine.

    `named` holds the options that are in use, with None for the default.
    """
    files = {}
    for info in dict.fromkeys(models):
        if any(named.get(option) for option in info.instead_of_downloads):
            continue
        for download in (download for download in info.downloads if download.option in named):
            name = named[download.option] or download.repository
            try:
                files[download.option] = _hub.recorded_name(name), _hub.local_folder(download, name)
            except InputError:
                if named[download.option] or not info.instead_of_downloads:
                    raise
    return files


def _renamed(config: Any, names: Mapping[str, str]) -> Any:
    if isinstance(config, dict):
        return {key: _renamed(value, names) for key, value in config.items()}
    if isinstance(config, list):
        return [_renamed(value, names) for value in config]
    return names.get(config, config) if isinstance(config, str) else config


def _learn_on_worker(files: Mapping[str, tuple[str, Parcel]], job: Job) -> tuple[dict[str, Any], bytes]:
    """`files` holds, by setting, the user's name for a file and its parcel."""
    here: dict[str, Any] = {setting: parcel.open() for setting, (_, parcel) in files.items()}
    config, weights = learn_question(replace(job, settings=replace(job.settings, **here))).pack()
    # The model must name the user's files, not this worker's passing copies.
    return _renamed(config, {here[setting]: name for setting, (name, _) in files.items()}), weights


def learn_on_ray(address: str, jobs: Sequence[Job], progress: Progress) -> dict[str, QuestionModel]:
    """A runner for `learn`. The jobs have one set of settings."""
    models, settings = [job.model.scorer.info for job in jobs], jobs[0].settings
    needs = needs_of(models, settings.device)
    named = {"vectors": settings.vectors, "corpus": settings.corpus}
    sources = {setting: (name, Path(name)) for setting, name in named.items() if name is not None}
    sources |= pretrained_files(models, asdict(settings))
    # Carried columns hold names and the like, which no worker needs.
    bare = [replace(job, answers=[replace(answer, extra={}, comment="") for answer in job.answers]) for job in jobs]
    # The workers may have a GPU that this machine lacks.
    at_home = replace(settings, device="cpu" if settings.device == "cpu" else "auto")
    learned: dict[int, QuestionModel] = {}
    progress(tr("Learning §progress"), 0)
    with shipping(address) as ship:
        files = {setting: (name, ship(setting, path)) for setting, (name, path) in sources.items()}
        function = partial(_learn_on_worker, files)
        with closing(run_tasks(function, bare, ray=address, needs=needs)) as finished:
            for index, (config, weights) in finished:
                learned[index] = QuestionModel.unpack(config, weights, at_home)
                progress(tr("Learning §progress"), len(learned) / len(jobs))
    return {job.question: learned[index] for index, job in enumerate(jobs)}
